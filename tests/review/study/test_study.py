import json
import re
import shlex

import pytest

from mudserver.common.errors import UserError
from review.study.findings import Findings
from review.study.logs import Recipe, make_logs
from review.study.options import Design
from review.study.thesis import Thesis
from review.sweep.ledger import carry_out
from review.sweep.store import Store
from tests.review.sweeping import InThisProcess, contents, rows_of
from tests.support import run


def verdicts(out):
    return {row["Finding"]: row["Verdict"] for row in rows_of(out / "tables" / "findings.csv")}


def reported(out, **design):
    """Return a study's report, undrawn."""
    study, store = Thesis(Design(**design), out), Store(out)
    make_logs(study.recipes, store, InThisProcess(), lambda count: None)
    sweeps = study.sweeps()
    carry_out(sweeps, store, InThisProcess().map)
    return study.report(sweeps, {})


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("small")
    options = "--days 3 --duration 20m --sizes 300,6000 --thesis-only"
    run("review", "study", *options.split(), cwd=folder)
    return folder / "study"


def test_the_report_has_every_figure_and_table_of_the_thesis(small):
    page = (small / "report.html").read_text("utf-8")
    assert sorted(map(int, re.findall(r"Thesis Figure (\d+)", page))) == list(range(1, 18))
    assert sorted(map(int, re.findall(r"Thesis Table (\d+)", page))) == list(range(1, 9))


def test_lut_is_regressed_on_the_days_alone_and_vomm_on_every_log(small):
    assert len(rows_of(small / "runs.csv")) == 5 * (14 + 10)
    [vomm], [lut] = (rows_of(small / f"tables/{n}-fit.csv") for n in ("vomm-order", "lut-window"))
    assert (vomm["Observations"], lut["Observations"]) == (str(5 * 14), str(3 * 10))


def test_verdicts_are_computed(small):
    found = verdicts(small)
    assert found["VOMM at high orders"] == "does not hold, calibrated"  # on days this short
    assert found["Over all settings, VOMM beats LUT"] == "holds"
    assert found["Percepts in a day"] == "not tested"


@pytest.mark.parametrize(("kind", "claim"), [("begin", "rise"), ("end", "fall")])
def test_a_change_is_judged_in_the_words_that_it_is_given_in(small, kind, claim):
    rows = rows_of(small / "tables" / "findings.csv")
    [row] = (each for each in rows if each["Finding"].endswith(f"that {kind} {claim}"))
    word, size, margin = re.fullmatch(r"a (\w+) of (\S+) ± (\S+)", row["Ours"]).groups()
    assert f"score {claim}s" in row["Holds if"]
    assert (row["Verdict"] == "holds") == (word == claim and float(size) > float(margin))


def test_the_recorded_command_repeats_the_study_to_the_byte(small, tmp_path):
    command = json.loads((small / "study.json").read_text())["command"]
    run(*shlex.split(command), "--out", tmp_path / "again", "--workers=1")
    assert contents(tmp_path / "again") == contents(small)


def test_the_report_leads_with_the_hybrid_and_gives_its_lead_by_kind(tmp_path):
    report = reported(tmp_path, days=2, duration="5m", sizes="none")
    lead, by_kind, *_ = report.sections[0].blocks
    assert lead.startswith("<b><code>hybrid</code>")
    assert "On the world's percepts alone" in lead
    assert "serial numbers dropped" in by_kind
    names = {row["model"].partition(":")[0] for row in rows_of(tmp_path / "by-kind/runs.csv")}
    assert names == {"vomm", "lut", "hybrid", "ppm", "kneser-ney"}
    [summary] = tmp_path.glob("by-kind/summaries/day-1001*hybrid*.csv")
    assert "go spock " in summary.read_text()


def test_the_brawlers_days_are_reported_apart_from_the_thesis(tmp_path):
    design = {"days": 2, "duration": "30m", "sizes": "none", "model": ("hybrid", "lut")}
    report = reported(tmp_path, **design)
    assert all("day-" in row["file"] for row in rows_of(tmp_path / "runs.csv"))
    runs = [row for row in rows_of(tmp_path / "brawler/runs.csv") if row["model"] == "lut"]
    assert [row["file"] for row in runs] == [f"logs/brawler-{s}.jsonl.gz" for s in (1001, 1002)]
    lut = sum(float(row["average_probability"]) for row in runs) / 2
    assert re.search(rf"lut</code> from \S+ to <b>{lut:.2f}", report.sections[0].blocks[2])
    assert len(Thesis(Design(**design, policy="hunter"), tmp_path).recipes) == 2


@pytest.mark.parametrize(
    "design",
    [{"thesis_only": True}, {"model": ("ppm",)}, {"world": "wumpus", "model": ("lut:window=0,1",)}],
)
def test_a_study_too_small_for_a_finding_says_so(tmp_path, design):
    report = reported(tmp_path, days=1, duration="5m", sizes="none", **design)
    found = {row[0]: row[-1] for row in report.sections[1].blocks[-1].rows}
    assert (
        found["Days differ little under VOMM"] == found["More percepts help VOMM"] == "not tested"
    )


def test_only_the_tuned_world_gives_calibrated_findings():
    findings = Findings()
    findings.add("Positive", "1", "above 0", calibrated=True)(lambda value: ("", value > 0))
    assert findings.judge(1, tuned_world=True)[0][-2:] == ("holds", True)
    assert findings.judge(-1, tuned_world=False)[0][-2:] == ("does not hold", False)


def test_a_log_is_simulated_again_only_if_it_or_its_recipe_has_changed(tmp_path):
    path = tmp_path / "day.jsonl"

    def made(*settings):
        recipe = Recipe(path=path, world="paperville", seed=1, percepts=50, settings=settings)
        make_logs([recipe], Store(tmp_path), InThisProcess(), lambda count: None)
        return path.read_bytes(), path.stat().st_mtime_ns

    first = made()
    assert made() == first
    assert made("respawn=5")[0] != first[0]
    assert made()[0] == first[0]


def test_a_users_own_log_is_never_overwritten(tmp_path):
    (tmp_path / "logs").mkdir()
    (mine := tmp_path / "logs" / "day-1002.jsonl.gz").write_text("a day of recording")
    with pytest.raises(UserError, match=r"day-1002\.jsonl\.gz would be overwritten"):
        reported(tmp_path, days=2, duration="5m", sizes="none")
    assert mine.read_text() == "a day of recording"


def test_a_bad_cluster_is_refused_before_any_log_is_made(tmp_path):
    done = run("review", "study", "--cluster", "tcp://127.0.0.1:port", cwd=tmp_path, check=False)
    assert "--cluster is an address" in done.stderr
    assert not list(tmp_path.iterdir())


def test_the_onasi_study_repeats_the_paper(tmp_path):
    options = "--paper onasi --games 60 --duration 5m --model onasi --model vomm:order=1..2"
    run("review", "study", *options.split(), "--out", tmp_path)
    found = verdicts(tmp_path)
    assert found["Moves in a game"] == "holds, calibrated"
    assert found["The initial model's accuracy"] == "does not hold, calibrated"  # in 60 games
    assert "not tested" not in found.values()
    paper, ours, _ = rows_of(tmp_path / "tables" / "onasi-t-test.csv")
    assert (paper["t"], ours["Degrees of freedom"]) == ("26.6", "19")
    assert len(rows_of(tmp_path / "hunter" / "runs.csv")) == 9
    assert "Too few runs" not in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("design", "message"),
    [
        ({"days": 0}, "--days"),
        ({"sizes": "1e3"}, "--sizes"),
        ({"games": 100}, "only for --paper onasi"),
        ({"world": "nowhere"}, "no world nowhere"),
        ({"policy": "nobody"}, "no policy nobody"),
    ],
)
def test_mistakes_are_refused_before_any_log_is_made(tmp_path, design, message):
    with pytest.raises(UserError, match=message):
        reported(tmp_path, **design)
    assert not (tmp_path / "logs").exists()
