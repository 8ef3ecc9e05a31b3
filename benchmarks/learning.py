"""What the planner's benchmarks share: five fresh seeds, and a record of a series of games."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple, TypeVar

from mudserver.percepts import Entry, Percept
from wanderer import PolicyFactory, simulate

SEEDS = range(10_001, 10_006)  # since those from each earlier thousand served in mending faults
Job, Result = TypeVar("Job"), TypeVar("Result")


class Record(NamedTuple):
    log: list[Entry]
    wins: int
    slowest: float  # game, in CPU seconds


def series(policy: PolicyFactory | str, worlds: Sequence[Path], seed: int, moves: int) -> Record:
    log, slowest = list[Entry](), 0.0
    for number, world in enumerate(worlds):
        began = time.process_time()
        for batch in simulate(world, seed=seed * 1000 + number, policy=policy, moves=moves):
            log += batch
        slowest = max(slowest, time.process_time() - began)
    wins = sum(isinstance(it, Percept) and (it.kind, it.name) == ("E", "win") for it in log)
    return Record(log, wins, slowest)


def in_parallel(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    with ProcessPoolExecutor() as pool:
        return [*pool.map(work, jobs)]
