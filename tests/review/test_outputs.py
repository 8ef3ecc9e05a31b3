"""What the commands write is private, whole, and leaves no litter."""

import os
import stat
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import installed, percept, run, write_log

pytestmark = pytest.mark.skipif("os.name == 'nt'", reason="it has no modes, signals or limits")

# A user's own model, which stops in mid-run until its standard input closes.
WAITER = """
import sys

class Waiter:
    def predict(self):
        return {}

    def learn(self, percept):
        print(flush=True)
        sys.stdin.read()
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    umask = os.umask(0o022)
    yield
    os.umask(umask)


def log(name, letters="abcabc", mode=0o644):
    Path(name).parent.mkdir(exist_ok=True)
    percepts = [percept(f"E {letter}", t) for t, letter in enumerate(letters)]
    write_log(Path(name), percepts, percepts).chmod(mode)
    return Path(name)


def modes(*paths):
    return {stat.S_IMODE(Path(path).stat().st_mode) for path in paths}


def files_in(name):
    return {path: path.is_file() and path.read_bytes() for path in Path(name).rglob("*")}


def with_room_for(size):
    import resource

    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))}


@pytest.mark.parametrize(
    "command",
    [
        "replay secret --model=ipam --out=out",
        "run open --test=secret --model=ipam --out=out/deep --trace --save=out/model",
        "forecast open --open=secret --model=ipam --out=out",
    ],
)
def test_outputs_are_as_private_as_the_most_private_input(command):
    log("open"), log("secret", mode=0o600)
    run("review", *command.split())
    assert modes("out", *files_in("out")) <= {0o600, 0o700}


def test_a_sweep_closes_what_it_wrote_once_its_log_is_private():
    words = "sweep", log("a"), "--model=ipam", "--out=out", "--workers=1"
    run("review", *words)
    files = [path for path, content in files_in("out").items() if content]
    assert modes(*files) == {0o644}
    Path("a").chmod(0o600)
    assert "1 reused" in run("review", *words).stderr
    assert modes(*files) == {0o600}


@pytest.mark.parametrize(
    ("of_folder", "of_file", "out", "expected"),
    [
        (0o755, 0o644, "out", 0o644),
        (0o700, 0o644, "out", 0o600),
        (0o700, 0o644, "in/out", 0o644),  # that folder guards it too
        (0o750, 0o644, "out", 0o640),
        (0o755, 0o640, "out", 0o640),
        (0o755, 0o604, "out", 0o600),
    ],
)
def test_who_can_read_an_input_depends_on_its_folders_too(of_folder, of_file, out, expected):
    Path("link").symlink_to(log("in/a", mode=of_file))
    Path("in").chmod(of_folder)
    Path(out).write_text("an earlier output")
    assert copied("link", out) == {expected}


def test_one_groups_input_is_not_opened_to_another():
    others = {1} if os.geteuid() == 0 else {*os.getgroups()} - {Path().stat().st_gid}
    if not others:
        pytest.skip("this user is in only one group")
    os.chown(log("a", mode=0o640), -1, others.pop())
    assert copied("a", "out") == {0o600}


def test_a_pipe_is_taken_as_private():
    os.mkfifo("pipe")
    assert copied("pipe", "out") == {0o600}


def copied(source, out):
    """Name an input and write an output, as any command does, and return the output's mode."""
    script = (
        "from mudserver.common import command_line, files;"
        f"command_line.only_match({source!r}); files.write_whole(files.Path({out!r}), b'new')"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
    return modes(out)


def test_a_full_disk_changes_none_of_a_runs_files():
    words = "run", "a", "--model=ipam", "--out=out", "--replace"
    log("a", "ab")
    run("review", *words, "--trace")
    before = files_in("out")
    log("a", [f"name{number}" for number in range(99)])
    failed = run("review", *words, check=False, **with_room_for(1000))
    assert "out/a_ipam.summary.csv: File too large" in failed.stderr
    run("review", *words, "--save=model", check=False, **with_room_for(8000))
    assert files_in("out") == before
    run("review", *words)
    assert len(files_in("out")) == 2


def test_a_full_disk_leaves_no_half_of_a_world():
    run("mudserver", "generate", "--out=world.toml", check=False, **with_room_for(1000))
    assert not files_in(".")
    run("mudserver", "generate", "--out=world.toml")
    assert "exists" in run("mudserver", "generate", "--out=world.toml", check=False).stderr


def test_a_killed_runs_litter_is_cleared_and_a_live_run_is_left_alone():
    Path("waiter.py").write_text(WAITER)

    def waiting(file):
        words = installed("review"), "run", file, "--model=waiter:Waiter", "--out=out", "--trace"
        process = subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        process.stdout.readline()
        return process

    Path("out").mkdir()
    Path("out/.1.mine.partial").touch()
    with waiting(log("live")) as live:
        kept = {*Path("out").iterdir()}
        with waiting(log("killed")) as killed:
            killed.kill()
        (litter,) = {*Path("out").iterdir()} - kept
        assert modes(litter) == {0o700}
        run("review", "run", log("next"), "--model=ipam", "--out=out")
        assert {*Path("out").glob(".*")} == kept
        live.communicate()
    assert live.returncode == 0
    assert len(Path("out/live_waiter-Waiter.trace.jsonl").read_text().splitlines()) == 12
    assert [*Path("out").glob(".*")] == [Path("out/.1.mine.partial")]
