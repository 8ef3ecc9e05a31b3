import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial
from types import SimpleNamespace

import pytest

from tests.review.sweeping import REPEATER, contents, walks
from tests.support import installed, run

pytest.importorskip("distributed")

# Ends any process that is about to use an address other than the loopback.
LOOPBACK_ONLY = """
import os, sys

def guard(event, arguments):
    if event in ("socket.connect", "socket.bind", "socket.sendto", "socket.getaddrinfo"):
        address = arguments if event == "socket.getaddrinfo" else arguments[1]
        if isinstance(address, tuple) and address[0] != "127.0.0.1":
            print("refused", event, address, file=sys.stderr, flush=True)
            os._exit(86)

sys.addaudithook(guard)
"""
# On the worker that is to be killed, it says that it has begun, and never ends.
DOOMED = """
import os, pathlib, time

class Doomed(Repeater):
    def learn(self, percept):
        if "DOOMED" in os.environ:
            pathlib.Path("begun").touch()
            time.sleep(600)
        super().learn(percept)
"""
LOCAL = "--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.fixture
def cluster(tmp_path):
    """Start a scheduler. Workers run in `afar`, where the names in `home` mean nothing."""
    home, afar, site = (tmp_path / name for name in ("home", "afar", "site"))
    for folder in (home, afar, site):
        folder.mkdir()
    (site / "sitecustomize.py").write_text(LOOPBACK_ONLY)
    paths = filter(None, [str(site), os.environ.get("PYTHONPATH")])
    guarded = os.environ | {"PYTHONPATH": os.pathsep.join(paths)}
    with ExitStack() as processes:

        def start(*command, cwd=afar, stderr=subprocess.DEVNULL, **variables):
            process = subprocess.Popen(command, cwd=cwd, env=guarded | variables, stderr=stderr)
            processes.enter_context(process)
            processes.callback(process.kill)
            return process

        dask, note = (sys.executable, "-m", "dask"), afar / "scheduler.json"
        scheduler = start(*dask, "scheduler", *LOCAL, "--port=0", f"--scheduler-file={note}")
        until(lambda: note.exists() and note.read_text().endswith("}"))
        address = json.loads(note.read_text())["address"]
        worker = (*dask, "worker", address, *LOCAL, "--no-nanny", "--nthreads=1")
        sweep = installed("review"), "sweep", "--out=far", f"--cluster={address}"
        yield SimpleNamespace(
            home=home,
            afar=afar,
            scheduler=scheduler,
            worker=partial(start, *worker),
            sweep=partial(start, *sweep, cwd=home, stderr=subprocess.PIPE),
        )


def test_a_cluster_that_loses_a_worker_gives_the_local_results(cluster):
    home = cluster.home
    (home / "mine.py").write_text(REPEATER + DOOMED)
    (home / "bad.jsonl").write_text("nonsense\n")
    (home / ".bash_history").write_text("ls\ncd\n" * 9)  # only its name gives its format
    logs = [log.name for log in walks(home, 2)]
    words = [*logs, ".bash_history", "bad.jsonl", "--model=vomm:order=2", "--model=mine:Doomed"]
    doomed, sweep = cluster.worker(DOOMED="1"), cluster.sweep(*words)
    until((cluster.afar / "begun").exists)
    survivor = cluster.worker()
    doomed.kill()
    errors = sweep.communicate(timeout=120)[1].decode()
    assert (cluster.scheduler.poll(), survivor.poll(), sweep.returncode) == (None, None, 1), errors

    assert "2 of 8 runs failed:\n  bad.jsonl, line 1" in errors
    run("review", "sweep", *words, "--out=near", cwd=home, check=False)
    assert contents(home / "far") == contents(home / "near")
    assert "report.html" in contents(home / "far")


def test_a_worker_that_is_paused_for_memory_ends_the_sweep_with_its_limit(cluster):
    cluster.worker("--memory-limit=40MiB")
    sweep = cluster.sweep(*walks(cluster.home, 3), "--model=ipam")
    assert "--memory-limit of 40 MiB" in sweep.communicate(timeout=60)[1].decode()
    assert sweep.returncode == 1
