import gzip
import re
import shlex
from random import Random

import pytest

import review
from mudserver.common.errors import UserError
from review.commands.replay import replay
from review.core.options import Reading
from tests.support import percept, run, write_log


@pytest.fixture
def log(tmp_path):
    return write_log(tmp_path / "log.jsonl", [percept("E tick"), percept("E tock", 1)])


def test_a_run_names_a_command_that_works(tmp_path):
    (tmp_path / "-it's $HOME.txt").write_text("a b\na b\n")
    options = "--model=vomm", "--format=words", "--json"
    done = run("review", "run", "./-it's $HOME.txt", *options, cwd=tmp_path)
    command = shlex.split(done.stderr.splitlines()[-1].partition(": ")[2])
    run(*command, "--model=vomm", cwd=tmp_path, afresh=True)
    assert "holds 4 events." in (tmp_path / "-it's $HOME.html").read_text()


def test_only_its_own_pages_are_replaced_unasked(log, tmp_path):
    (out := tmp_path / "mine.html").write_text("<p>Mine</p>")
    with pytest.raises(UserError, match="give --replace"):
        replay(log, out=out)
    assert out.read_text() == "<p>Mine</p>"
    replay(log, out=out, model=["vomm"], replace=True)
    replay(log, out=out, model=["lut"])
    assert "</i>lut<" in out.read_text()


def test_a_bad_out_is_refused_before_the_log_is_read(log, tmp_path):
    log.write_text("no log")
    (link := tmp_path / "link.html").symlink_to(log)
    for out in log, link, tmp_path, tmp_path / "absent" / "page.html":
        with pytest.raises(UserError, match="--out"):
            replay(log, out=out, replace=True)
    assert log.read_text() == "no log"


def test_too_many_models_and_too_few_percepts(log, tmp_path):
    with pytest.raises(UserError, match="room for 8 models"):
        replay(log, out=tmp_path / "page.html", model=["vomm:order=1..9"])
    with pytest.raises(UserError, match="holds no percepts"):
        replay(write_log(log, []), out=tmp_path / "page.html")


def test_damage_is_named_on_the_page(log, tmp_path):
    log.write_bytes(log.read_bytes()[:-9])
    with pytest.warns(match="cut"):
        replay(log, out=(out := tmp_path / "page.html"), model=["vomm"])
    assert f'<p class="notice">{log}' in out.read_text()


def test_another_log_of_the_same_name_keeps_its_page(log, tmp_path):
    replay(log, out=(out := tmp_path / "log.html"), model=["vomm"])
    page = out.read_bytes()
    write_log(log, [percept("E tock"), percept("E tick", 1), percept("E tock", 2)])
    with pytest.raises(UserError, match=r"another log.*--replace"):
        replay(log, out=out, model=["vomm"])
    assert out.read_bytes() == page
    replay(log, out=out, model=["vomm"], replace=True)
    assert "holds 3 percepts" in out.read_text()


@pytest.mark.parametrize(
    ("name", "before", "after", "reading"),
    [
        ("a.txt.gz", "a b\n", "a b\nc\n", Reading(format="words")),
        (
            "a.csv",
            "case,activity,time\n1,open,2024-03-01\n2,open,2024-03-02\n",
            "case,activity,time\n1,open,2024-03-01\n1,shut,2024-03-05\n2,open,2024-03-02\n",
            Reading(),
        ),
    ],
    ids=["at its end, and read another way", "in its middle"],
)
def test_a_log_that_has_grown_takes_its_page_again(tmp_path, name, before, after, reading):
    packed = gzip.compress if name.endswith(".gz") else bytes
    (log := tmp_path / name).write_bytes(packed(before.encode()))
    replay(log, out=(out := tmp_path / "a.html"), model=["vomm"])
    log.write_bytes(packed(after.encode()))
    replay(log, out=out, model=["vomm"], reading=reading)
    assert "holds 3 events" in out.read_text()


@pytest.mark.parametrize("model", ["hybrid", "vomm"])
def test_cases_with_activities_never_seen_before_lead(tmp_path, model):
    random = Random(0)
    cases = [["Open", "Check", random.choice(["Pay", "Refuse"]), "Close"] for _ in range(200)]
    for number in range(9, 200, 9):  # new in the tenth case, but quite ordinary
        cases[number][1:1] = "Ask", "Answer"
    cases[120] += ["Wire"]
    cases[150] = ["Override", "Erase"]
    rows = [f"C{number},{step}" for number, case in enumerate(cases) for step in case]
    (log := tmp_path / "claims.csv").write_text("\n".join(["case,activity", *rows]))
    replay(log, out=(out := tmp_path / "claims.html"), model=[model])
    listed = re.findall(r">(C\d+)</a>", out.read_text().partition('id="episodes"')[2])
    assert listed[:2] == ["C150", "C120"]
    for options in {}, {"train": 0.5}:
        counts = review.score_episodes(log, model, **options).set_index("case").unprecedented
        assert counts[counts > 0].to_dict() == {"C120": 1, "C150": 2}
