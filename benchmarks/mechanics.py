"""The planner in small worlds of one mechanic each, beside scripts that know the rules."""

import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import review
from benchmarks.experts import SCRIPTS, Expert, ways_of
from benchmarks.learning import SEEDS
from benchmarks.measure import REPORTED_SEED
from benchmarks.play import HOUR, WORLDS, played
from benchmarks.rows import Peer, Row
from mudserver.percepts import Entry, Percept
from wanderer import PolicyFactory

NAMES = tuple(SCRIPTS)
HURTFUL = "berries", "hunger"
COUNTERS = "start=-3", "start=100", "step=0.1"  # the counter's other settings
WANT, AVOID = "E prize SELF", "E hurt SELF"
START, STOP = 4, 6  # the hours between which play is judged


class Run(NamedTuple):
    """The planner's prizes and hurts an hour, the prizes of its peers, and its CPU seconds."""

    prizes: float
    hurts: float
    expert: float
    random: float
    cpu: float

    @property
    def share(self) -> float:
        return self.prizes / self.expert


def world_path(name: str) -> Path:
    return WORLDS / "mechanics" / f"{name}.toml"


def expert(name: str) -> PolicyFactory:
    return partial(Expert, SCRIPTS[name], ways_of(world_path(name)))


def play(
    policy: str | PolicyFactory, name: str, seed: int, hours: float = STOP, *settings: str
) -> list[Entry]:
    return played(policy, seed, hours, world_path(name), settings)


def rate(
    log: Sequence[Entry], start_hour: float = START, stop_hour: float = STOP, event: str = "prize"
) -> float:
    """Return how often the event came, an hour."""
    times = (e.t for e in log if isinstance(e, Percept) and (e.kind, e.name) == ("E", event))
    return sum(start_hour * HOUR <= t < stop_hour * HOUR for t in times) / (stop_hour - start_hour)


def expert_rate(name: str, seed: int, *settings: str) -> float:
    return rate(play(expert(name), name, seed, STOP, *settings))


def random_rate(name: str, seed: int, *settings: str) -> float:
    return rate(play("random", name, seed, STOP, *settings))


def run(name: str, seed: int, *settings: str) -> Run:
    began = time.process_time()
    log = play(review.planner(WANT, AVOID), name, seed, STOP, *settings)
    cpu = time.process_time() - began
    peers = expert_rate(name, seed, *settings), random_rate(name, seed, *settings)
    return Run(rate(log), rate(log, event="hurt"), *peers, cpu)


def rows_of(title: str, runs: Sequence[Run]) -> Iterator[Row]:
    chance = fmean(each.random / each.expert for each in runs)
    yield Row(
        f"Prizes an hour in `{title}`, where random play has a share of {chance:.2f}",
        [each.prizes for each in runs],
        peer=Peer("its script", [each.expert for each in runs]),
    )
    if title in HURTFUL:
        yield Row("Hurts an hour there", [each.hurts for each in runs])


def rows() -> Iterator[Row]:
    play(review.planner(WANT, AVOID), NAMES[0], REPORTED_SEED, 0.1)  # compiles any kernels
    worlds = [(name,) for name in NAMES] + [("counter", setting) for setting in COUNTERS]
    with ProcessPoolExecutor(2) as pool:
        pending = {
            " ".join((name, *settings)): [pool.submit(run, name, seed, *settings) for seed in SEEDS]
            for name, *settings in worlds
        }
    runs = {title: [each.result() for each in futures] for title, futures in pending.items()}
    for title in runs:
        yield from rows_of(title, runs[title])
    # The counter counts once, so that each mechanic weighs the same.
    shares = [each.share for name in NAMES for each in runs[name]]
    what = f"The planner's mean share of a script's prizes, in {len(NAMES)} worlds of one mechanic"
    yield Row(what, fmean(shares), at_least=0.85)
    yield Row("The share of those runs under 0.5", fmean(it < 0.5 for it in shares), at_most=0.1)
    cpu, title = max((each.cpu, title) for title, alike in runs.items() for each in alike)
    yield Row(f"The slowest run, in `{title}`", cpu, "CPU seconds", at_most=60)
