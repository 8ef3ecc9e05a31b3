import json
import re
import shlex
from types import SimpleNamespace

import pytest
from scipy import stats

from mudserver.common.errors import UserError
from mudserver.percepts import read_log
from review.report.grid import Setting
from review.study import onasi_findings, thesis_findings
from review.study.findings import Findings
from review.study.logs import Recipe, make_logs
from review.study.options import Design
from review.study.thesis import Thesis
from review.sweep.ledger import carry_out
from review.sweep.store import Store
from tests.review.sweeping import InThisProcess, contents, rows_of
from tests.support import run

COUNTS = ("Figure", 17), ("Table", 8)


def verdicts(out):
    return {row["Finding"]: row["Verdict"] for row in rows_of(out / "tables" / "findings.csv")}


class Stub(Setting):
    """A setting with these scores, a log each."""

    def __init__(self, scores):
        super().__init__(scores, scores, "", True)

    def values(self, score, kind=None):
        return dict(enumerate(self.results))


def judged(check, evidence):
    return "holds" if check(evidence)[1] else "does not hold"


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
    index = dict(re.findall(r"<tr><td>Thesis (\w+ \d+)</td>(.*)</tr>", page))
    figures, tables = ([f"{word} {n + 1}" for n in range(count)] for word, count in COUNTS)
    assert list(index) == figures + tables
    links = {source: re.findall(r'href="([^#]+?)"', row) for source, row in index.items()}
    assert all((small / link).is_file() for each in links.values() for link in each)
    _, pdf, figure = (small / link for link in links["Figure 9"])
    assert pdf.read_bytes().startswith(b"%PDF")
    assert f"{{figures/{pdf.name}}}\n\\caption{{vomm: leverage of number of" in figure.read_text()
    assert "\\label{fig:vomm-order-leverage-of-length}" in figure.read_text()
    table = (small / links["Table 6"][-1]).read_text()
    assert "\\caption{lut: summary of fit}\n\\label{tab:lut-window-fit}" in table


def test_lut_is_regressed_on_the_days_alone_and_vomm_on_every_log(small):
    assert len(rows_of(small / "runs.csv")) == 5 * (14 + 10)
    [vomm], [lut] = (rows_of(small / f"tables/{n}-fit.csv") for n in ("vomm-order", "lut-window"))
    assert (vomm["Observations"], lut["Observations"]) == (str(5 * 14), str(3 * 10))


def test_verdicts_are_computed(small):
    found = verdicts(small)
    assert found["VOMM at high orders"] == "does not hold, calibrated"  # on days this short
    assert found["Over all settings, VOMM beats LUT"] == "holds"
    assert found["Percepts in a day"] == "not tested"


@pytest.mark.parametrize(("after", "verdict"), [(0.763, "does not hold"), (0.85, "holds")])
def test_a_rise_that_is_sure_but_slight_is_not_steep(after, verdict):
    def lut(window):
        scores = [(after + day / 1000 if window else 0.74) for day in range(3)]
        return Stub(scores)

    assert judged(thesis_findings._beginnings_rise, SimpleNamespace(lut=lut)) == verdict


@pytest.mark.parametrize(("states", "verdict"), [(30, "does not hold"), (50, "holds")])
def test_about_half_is_not_seven_tenths(monkeypatch, states, verdict):
    monkeypatch.setattr(onasi_findings, "model", lambda *_, **__: Stub([states]))
    evidence = SimpleNamespace(online=None, improved=Stub([100]))
    assert judged(onasi_findings._merging_shrinks, evidence) == verdict


def test_a_change_is_judged_in_the_words_that_it_is_given_in(small):
    rows, claim = rows_of(small / "tables" / "findings.csv"), "fall"
    [row] = (each for each in rows if each["Finding"].endswith("that end fall"))
    word, size, margin = re.fullmatch(r"a (\w+) of (\S+) ± (\S+)", row["Ours"]).groups()
    assert f"score {claim}s" in row["Holds if"]
    assert (row["Verdict"] == "holds") == (word == claim and float(size) > float(margin))


def test_the_recorded_command_repeats_the_study_to_the_byte(small, tmp_path):
    command = json.loads((small / "study.json").read_text())["command"]
    run(*shlex.split(command), "--out", tmp_path / "again", "--workers=1", afresh=True)
    assert contents(tmp_path / "again") == contents(small)


def test_the_report_leads_with_the_hybrid_and_gives_its_lead_by_kind(tmp_path):
    report = reported(tmp_path, days=2, duration="5m", sizes="none")
    lead, _, by_kind, *_ = report.sections[0].blocks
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
    assert re.search(rf"lut</code> from \S+ to <b>{lut:.2f}", report.sections[0].blocks[3])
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
    ratio = float(ours["Mean difference, points"]) / float(ours["Standard deviation"])
    assert float(ours["t"]) == pytest.approx(ratio * 20**0.5)  # as the paper has it
    assert float(ours["Allowing for overlap"]) == pytest.approx(
        stats.t.sf(ratio / (1 / 20 + 1 / 19) ** 0.5, 19)
    )
    assert "That gain comes from splitting" in found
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


def test_the_planner_study_counts_what_its_logs_hold(tmp_path):
    options = "--paper planner --lives 1 --duration 1h --seed 1"
    done = run("review", "study", *options.split(), "--out", tmp_path)
    assert done.stdout.strip() == str(tmp_path / "report.html")
    rows = rows_of(tmp_path / "tables" / "rates.csv")
    rates = {row["Agent"]: float(row["Wanted, second half"]) for row in rows}
    assert rates.keys() == {"planner", "hunter", "brawler"}
    for bot, rate in rates.items():
        _, *percepts = read_log(tmp_path / "logs" / f"{bot}-1.jsonl.gz")
        assert rate / 2 == sum(p.t > 1800 and str(p).startswith("E offer") for p in percepts) > 0
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"{max(rates.values()):.2f} times an hour" in page
    assert "What attempts lead to" in page
