import gzip
import os
import signal
import subprocess
import sys
from random import Random
from threading import Timer

import pytest

import review
from mudserver.common.errors import UserError
from mudserver.percepts import Header, LogWriter, encode
from review.core.options import Protocol, Reading
from review.predictors.specs import parse_specs
from review.watch.watcher import Watcher
from tests.support import installed, percept, run, write_log

MODELS = ["lut:window=1", "kneser-ney:order=2", "vomm:order=2"]
TEXTS = ["+ goblin goblin{}", "A hit spock86 goblin{}", "A hit goblin{}", "- goblin goblin{}"]
DRAW = Random(1)
EPISODE = [percept(DRAW.choice(TEXTS).format(t % 3), t / 2) for t in range(150)]
LOG = encode([Header(1, "spock86"), *EPISODE])
posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and a pseudo-terminal")


def watcher(path, **protocol):
    return Watcher(path, parse_specs(MODELS), Protocol(**protocol), Reading())


def append(path, data):
    with path.open("ab") as file:
        file.write(data)


def assert_agrees_with_a_run(watching, path, **protocol):
    runs = review.score(path, *MODELS, **protocol).replace(float("nan"), None)
    for runner, (_, scores) in zip(watching.tally.runners, runs.iterrows(), strict=True):
        whole = runner.totals.scores()
        assert watching.tally.percepts == scores.percepts
        assert whole == pytest.approx({key: scores[key] for key in whole})
        if world := scores.get("by_origin", {}).get("world"):
            assert runner.world.scores() == pytest.approx(world)


@pytest.mark.parametrize(
    "protocol",
    [{}, {"predict": "actions", "identity": "kind"}, {"predict": "actions", "player": "goblin1"}],
)
@pytest.mark.parametrize("name", ["day.jsonl", "day.jsonl.gz"])
def test_a_log_that_appears_and_grows_in_pieces_scores_as_a_run_does(tmp_path, name, protocol):
    path = tmp_path / name
    content = (gzip.compress(LOG) if name.endswith(".gz") else LOG) * 2
    watching = watcher(path, **protocol)
    assert (watching.look(), watching.status) == ([], "waiting for the file to appear")
    for start in range(0, len(content), 97):
        append(path, content[start : start + 97])
        watching.look()
    assert_agrees_with_a_run(watching, path, **protocol)
    assert watching.tally.episodes == 2


@pytest.mark.parametrize("name", ["day.jsonl", "day.jsonl.gz"])
def test_a_mended_or_replaced_log_is_followed_from_its_start(tmp_path, name):
    path = tmp_path / name
    path.write_bytes((gzip.compress(LOG) if name.endswith(".gz") else LOG)[:-30])
    watching = watcher(path)
    watching.look()
    for replace in False, True:
        if replace:
            path.unlink()
        with LogWriter(path, append=True) as log:
            log.write([Header(1, "ann86"), *EPISODE[50:]])
        watching.look()
        assert_agrees_with_a_run(watching, path)


def test_a_live_log_that_is_rotated_is_followed_on(tmp_path):
    with LogWriter(path := tmp_path / "day.jsonl") as log:
        log.write([Header(1, "spock86"), *EPISODE[:100]])
        log.flush()
        watching = watcher(path)
        watching.look()
        os.truncate(path, 0)
        watching.look()
        log.write(EPISODE[100:])
    watching.look()
    assert_agrees_with_a_run(watching, path)


def test_a_table_is_read_again_when_it_changes(tmp_path):
    path = tmp_path / "events.csv"
    path.write_text("case,activity\n1,a\n2,a\n2,b\n")
    watching = watcher(path)
    watching.look()
    append(path, b"1,")
    for _ in range(2):
        watching.look()
        assert "line 5: this event has no activity" in watching.status
    append(path, b"b\n")
    watching.look()
    assert_agrees_with_a_run(watching, path)


def test_expectations_are_made_before_each_percept_and_surprises_are_misses(tmp_path):
    log = write_log(tmp_path / "day.jsonl", [percept(f"E {n}") for n in "abc" * 40 + "azabb"])
    watching = watcher(log)
    last = watching.look()[-1]
    assert (last.percept, last.expected[2], last.given[2]) == (
        percept("E b"),
        (percept("E c"), 1),
        0,
    )
    assert watching.tally.surprises[0][:3] == (0, 0, -124)
    assert percept("E z") not in [surprise.percept for surprise in watching.tally.surprises]


def test_damage_is_an_error_with_its_line(tmp_path):
    (tmp_path / "day.jsonl").write_bytes(LOG + b"oops\n")
    with pytest.raises(UserError, match="line 152"):
        watcher(tmp_path / "day.jsonl").look()


def test_once_shows_the_file_as_it_stands_and_its_text_stays_text(tmp_path):
    log = write_log(tmp_path / "day.jsonl", [*EPISODE, percept("E [red]\x1b[2J:smile:", 99)])
    log.write_bytes(log.read_bytes().rstrip())
    shown = run("review", "watch", log, "--once", "--model", "vomm").stdout
    assert "151 percepts" in shown
    assert "world only" in shown
    assert r"00:01:39  E [red]\x1b[2J:smile:" in shown
    assert "No such file" in run("review", "watch", tmp_path / "x", "--once", check=False).stderr


@posix
def test_in_a_pipe_each_new_percept_is_a_line(tmp_path):
    log = write_log(tmp_path / "day.jsonl", [percept("E tick")])
    words = [installed("review"), "watch", log, "--model", "vomm"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, encoding="utf-8") as process:
        deadline = Timer(60, process.kill)
        deadline.start()
        assert "time\tcame\tvomm\texpected\n" in process.stdout
        append(log, encode([percept("E tick", 61)]))
        line = process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        assert "2 percepts" in process.stdout.read()
        deadline.cancel()
    assert (line, process.returncode) == ("00:01:01\tE tick\t1.0000\tE tick\n", 0)


@posix
def test_on_a_terminal_one_screen_holds_it_all_and_follows(tmp_path):
    import pexpect
    import pyte

    log, screen = tmp_path / "day.jsonl", pyte.Screen(80, 24)
    words = ["watch", str(log), *(f"--model={model}" for model in MODELS)]
    environment = {"TERM": "xterm", "PYTHONUTF8": "1", "PATH": os.environ["PATH"]}
    child = pexpect.spawn(installed("review"), words, dimensions=(24, 80), env=environment)
    terminal = pyte.ByteStream(screen)

    def wait_for(*texts):
        while not all(text in "\n".join(screen.display) for text in texts):
            terminal.feed(child.read_nonblocking(65_536, timeout=60))

    with child:
        wait_for("waiting for the file")
        log.write_bytes(LOG)
        wait_for("150 percepts", "expects next", "greatest surprises to vomm:order=2")
        append(log, encode([percept("E thunder", 100)]))
        wait_for("151 percepts", "00:01:40  E thunder")
        child.sendintr()
        child.expect(pexpect.EOF)
    assert child.exitstatus == 0
