"""What the benchmarks share: timing, the yardstick, and the rows that they report."""

import gc
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from mudserver.percepts import Percept, read_log

REPORTED_SEED = 1001  # seeds under 1000 are for tuning
_scratch = tempfile.TemporaryDirectory(prefix="paperville-")
SCRATCH = Path(_scratch.name)


class Cost(NamedTuple):
    cpu: float
    wall: float
    megabytes: float  # the peak of the largest process
    output: str
    errors: str


def installed(command: str) -> str:
    return shutil.which(command, path=Path(sys.executable).parent) or command


# A child starts with its parent's peak memory as its own, so a small process launches it.
_LAUNCHER = """
import resource, subprocess, sys, time
began = time.perf_counter()
status = subprocess.call(sys.argv[1:])
wall, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
print("\\n", used.ru_utime + used.ru_stime, wall, used.ru_maxrss, end="", file=sys.stderr)
sys.exit(status)
"""


def cost(command: str, *args: object, succeeds: bool = True, **options: Any) -> Cost:
    """Run a whole process, which must succeed, or else fail with no traceback."""
    words = [installed(command), *map(str, args)]
    launch = [sys.executable, "-S", "-c", _LAUNCHER, *words]
    done = subprocess.run(launch, capture_output=True, encoding="utf-8", **options)
    if (done.returncode == 0) != succeeds or "Traceback" in done.stderr:
        raise RuntimeError(f"{words} ended with {done.returncode}: {done.stderr}")
    errors, _, figures = done.stderr.rpartition("\n")
    cpu, wall, peak = figures.split()
    megabytes = int(peak) / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(float(cpu), float(wall), megabytes, done.stdout, errors)


def cpu_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """Return the least CPU time of several runs in this process."""

    def times() -> Iterator[float]:
        for _ in range(repeats):
            began = time.process_time()
            work()
            yield time.process_time() - began

    return min(times())


@cache
def simulated(*options: object) -> Path:
    """Return a log from `wanderer simulate` with these options."""
    path = Path(tempfile.mkdtemp(dir=SCRATCH), "log.jsonl")
    cost("wanderer", "simulate", *options, "--out", path)
    return path


def day(seed: int = REPORTED_SEED) -> Path:
    return simulated("--duration", "24h", "--seed", seed)


@cache
def day_symbols() -> list[str]:
    return [str(entry) for entry in read_log(day()) if isinstance(entry, Percept)]


def nltk_seconds(model_name: str, order: int, symbols: Sequence[Hashable]) -> float:
    """Return the CPU time that one of nltk's models takes to score and learn each symbol."""
    import nltk.lm

    model = getattr(nltk.lm, model_name)(order + 1, vocabulary=nltk.lm.Vocabulary(symbols))

    def replay() -> None:
        for position, symbol in enumerate(symbols):
            context = tuple(symbols[max(0, position - order) : position])
            model.score(symbol, context)
            gram = (*context, symbol)
            model.counts.update([[gram[start:] for start in range(len(gram))]])

    # Else the collector would charge nltk for walking whatever earlier benchmarks left behind.
    gc.collect()
    gc.freeze()
    spent = cpu_seconds(replay, repeats=1)
    gc.unfreeze()
    return spent


@cache
def yardstick() -> float:
    """Return the CPU time of nltk's online MLE at order 10 over a day's percepts."""
    return min(nltk_seconds("MLE", 10, day_symbols()) for _ in range(3))
