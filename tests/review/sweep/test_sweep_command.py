import json
import os
import signal
import subprocess
import time

import pytest

from tests.review.sweeping import REPEATER, contents, rows_of, walks
from tests.support import installed, run

TROUBLE = """
import os, pathlib, time

class Dies(Repeater):
    def learn(self, percept):
        os._exit(9)

class Raises(Repeater):
    def learn(self, percept):
        raise KeyError("lost")

class Stalls(Repeater):
    def __init__(self, share):
        super().__init__(share)
        with open("started", "a") as file:
            print(share, file=file)
        while share == 0.3 and not pathlib.Path("go").exists():
            time.sleep(0.02)
"""


@pytest.fixture
def folder(tmp_path):
    walks(tmp_path, 2)
    (tmp_path / "mine.py").write_text(REPEATER + TROUBLE)
    return tmp_path


def test_a_sweep_gives_the_scores_and_summaries_of_review_run(folder):
    asked = "0.jsonl", "1.jsonl", "--model=vomm:order=2", "--model=mine:Repeater", "--identity=kind"
    done = run("review", "sweep", *asked, "--out", "out", cwd=folder)
    expected = json.loads(run("review", "run", *asked, "--json", "--out", "run", cwd=folder).stdout)
    assert (folder / done.stdout.strip()).name == "report.html"
    rows = rows_of(folder / "out" / "runs.csv")
    for row, scores in zip(rows, expected["runs"], strict=True):
        for grouping in "by_kind", "by_origin":
            for name, part in scores.pop(grouping).items():
                scores |= {f"{grouping}.{name}.{key}": value for key, value in part.items()}
        assert {key: row[key] for key in scores} == {
            key: "" if value is None else str(value) for key, value in scores.items()
        }
    summaries = list((folder / "run").iterdir())
    assert len(summaries) == 4
    for summary in summaries:
        assert (folder / "out" / "summaries" / summary.name).read_bytes() == summary.read_bytes()


def test_bad_logs_and_models_are_named_and_cost_nothing_else(folder):
    (folder / "bad.jsonl").write_text('{"percept_log":1}\nnonsense\n')
    models = [f"--model=mine:{name}" for name in ("Dies", "Repeater", "Raises")]
    logs = "bad.jsonl", "0.jsonl", "absent.jsonl"
    done = run("review", "sweep", *logs, *models, "--out", "out", cwd=folder, check=False)
    assert "8 of 9 runs failed" in done.stderr
    assert done.stderr.count("bad.jsonl, line 2") == 1
    assert "absent.jsonl: No such file" in done.stderr
    assert "0.jsonl, mine:Dies: its process died with status 9" in done.stderr
    assert "KeyError" in done.stderr
    [row] = rows_of(folder / "out" / "runs.csv")
    assert (row["file"], row["model"]) == ("0.jsonl", "mine:Repeater")
    assert "bad.jsonl, line 2" in (folder / "out" / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["runs.csv", "report.html"])
def test_a_users_own_file_is_never_overwritten(folder, name):
    (folder / name).write_text("mine")
    words = "sweep", "0.jsonl", "--model=mine:Stalls:share=0.1", "--out=."
    done = run("review", *words, cwd=folder, check=False)
    assert f"{name} would be overwritten" in done.stderr
    assert (folder / name).read_text() == "mine"
    assert not (folder / "started").exists()


def test_a_run_is_done_again_once_its_models_data_file_has_changed(folder):
    (folder / "tabled.py").write_text(
        "GUESS = open('guess.txt').read()\n"
        "class Model:\n"
        "    def predict(self): return {GUESS: 1}\n"
        "    def learn(self, percept): open('diary.txt', 'a+').write('.')\n"
    )
    (folder / "words.txt").write_text("a\nb\na\n")
    words = "review", "sweep", "words.txt", "--model=tabled:Model", "--out=out", "--workers=1"
    for guess, said, average in (
        ("a", "1 done now", 2 / 3),
        (None, "1 reused", 2 / 3),
        ("b", "1 done now", 1 / 3),
    ):
        if guess:
            (folder / "guess.txt").write_text(guess)
        assert said in run(*words, cwd=folder).stderr
        [row] = rows_of(folder / "out" / "runs.csv")
        assert float(row["average_probability"]) == pytest.approx(average)


@pytest.mark.skipif(os.name == "nt", reason="sends Ctrl-C to a process group")
def test_an_interrupted_sweep_resumes(folder):
    words = "sweep", "0.jsonl", "--model=mine:Stalls:share=0.1,0.2,0.3", "--workers=1", "--out=out"
    started = folder / "started"
    started.touch()
    options = {"cwd": folder, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([installed("review"), *words], **options) as sweep:
        while sweep.poll() is None and (
            "0.3" not in started.read_text() or len(list(folder.glob("out/summaries/*.csv"))) < 2
        ):
            time.sleep(0.02)
        os.killpg(sweep.pid, signal.SIGINT)
        assert sweep.communicate(timeout=60)[1] == b""
        assert sweep.returncode == 130
    (folder / "go").touch()
    assert "1 done now, 2 reused" in run("review", *words, cwd=folder).stderr
    assert started.read_text().split() == ["0.1", "0.2", "0.3", "0.3"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--model nowhere:Model", "cannot load nowhere:Model"),
        ("--model lut --workers 0", "--workers"),
    ],
)
def test_mistakes_are_refused_before_any_run(folder, words, message):
    done = run("review", "sweep", "0.jsonl", *words.split(), "--out=out", cwd=folder, check=False)
    assert message in done.stderr
    assert not (folder / "out" / "runs.csv").exists()


def test_when_every_run_fails_no_earlier_report_is_left_to_mislead(folder):
    run("review", "sweep", "0.jsonl", "--model=ipam", "--out=out", "--workers=1", cwd=folder)
    assert (folder / "out" / "figures" / "headline.pdf").exists()
    run("review", "sweep", "absent.jsonl", "--model=ipam", "--out=out", cwd=folder, check=False)
    assert {name.partition("/")[0] for name in contents(folder / "out")} == {"summaries"}


def test_a_sweep_of_one_episode_leaves_no_scores_of_an_earlier_sweeps_cases(tmp_path):
    (tmp_path / "t.csv").write_text("case,activity\n1,a\n1,b\n2,a\n2,b\n")
    words = "review", "sweep", "t.csv", "--model=ipam", "--out=out", "--workers=1"
    for options, expected in ([], 1), (["--case=none"], 0):
        run(*words, *options, cwd=tmp_path)
        assert len(list(tmp_path.glob("out/summaries/*.episodes.csv"))) == expected
