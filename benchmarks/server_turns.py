"""On a fast server and a busy machine, bots must give as many commands as in a simulation."""

import os
import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import review
from benchmarks.measure import REPORTED_SEED, SCRATCH, installed, simulated
from benchmarks.rows import Row
from benchmarks.server_process import ServerProcess

DURATION = "4h"
LONGEST_PAUSE = 4.7  # of the random policy


def commands(log: Path) -> list[float]:
    stream = review.read(log)
    return (stream.steps["micros"][stream.own] / 1e6).tolist()


def played(bots: int, stopped_seconds: float) -> Iterator[tuple[float, float]]:
    """Yield each bot's commands over a simulation's, and its longest pause between two."""
    seeds = range(REPORTED_SEED, REPORTED_SEED + bots)
    logs = {seed: SCRATCH / f"turns-{bots}-{seed}.jsonl" for seed in seeds}
    with ExitStack() as running:

        def start(*words: object) -> subprocess.Popen[bytes]:
            process = subprocess.Popen(list(map(str, words)), stderr=subprocess.DEVNULL)
            running.enter_context(process)
            running.callback(process.kill)
            return process

        server = running.enter_context(ServerProcess("--speed", 1000, "--seed", REPORTED_SEED))
        for _ in range(os.cpu_count() or 1):
            start(sys.executable, "-c", "while True: pass")
        play = installed("wanderer"), "run", "--port", server.port, "--duration", DURATION
        players = [
            start(*play, "--name", f"bot{seed}", "--seed", seed, "--out", log)
            for seed, log in logs.items()
        ]
        time.sleep(5)
        players[0].send_signal(signal.SIGSTOP)
        time.sleep(stopped_seconds)
        players[0].send_signal(signal.SIGCONT)
        assert not any(player.wait(600) for player in players)
    for seed, log in logs.items():
        times, expected = commands(log), commands(simulated("--duration", DURATION, "--seed", seed))
        yield len(times) / len(expected), max(map(float.__sub__, times[1:], times))


def rows() -> Iterator[Row]:
    for what, bots, stopped in ("Four bots", 4, 0), ("Two bots, one stopped for 15 s", 2, 15):
        shares, pauses = zip(*played(bots, stopped), strict=True)
        yield Row(f"{what}: commands over a simulation's", shares, "", 0.98, 1.02)
        yield Row("Their longest pause", max(pauses), "game s", at_most=LONGEST_PAUSE)
