"""Forecasts of sources whose true chances are known. A bell rings beside each, every 40 seconds.

The error is the largest gap, over a source's events, between the chance within 60 s by 200 futures
and that which the log's own rate gives.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from random import Random

import review
from benchmarks.measure import REPORTED_SEED
from benchmarks.rows import Row
from mudserver.percepts import Percept

SECONDS, HORIZON, SEEDS = 40_000, 60, 8
GAPS = {"tick": 2, "tock": 30, "boom": 300}
Source = tuple[list[Percept], dict[str, float]]  # a log, and the chance of each pattern after it


def _arrivals(random: Random, gap: float) -> Iterator[float]:
    t = 0.0
    while (t := t + random.expovariate(1 / gap)) < SECONDS:
        yield round(t, 6)


def _event(t: float, words: str) -> Percept:
    name, *args = words.split()
    return Percept(t, "E", name, tuple(args))


def _chance(count: int, seconds: float = SECONDS) -> float:
    return 1 - math.exp(-count / seconds * HORIZON)


def poisson(random: Random, gaps: Mapping[str, float] = GAPS) -> Source:
    """Events at random, with these mean gaps."""
    times = {name: [*_arrivals(random, gap)] for name, gap in gaps.items()}
    log = [_event(t, name) for name in gaps for t in times[name]]
    return log, {f"E {name}": _chance(len(times[name])) for name in gaps}


def arguments(random: Random) -> Source:
    """Only an argument tells them apart."""
    return poisson(random, {"ping north": 2, "ping east": 30, "ping south": 300})


def bustle(random: Random) -> Source:
    """The rare one is among so many others that few long contexts recur."""
    return poisson(random, {"tick": 2, "tack": 3, "tock": 5, "boom": 300})


def consequence(random: Random) -> Source:
    """A press, every two seconds or so, clicks. One in 150 breaks something."""
    log = []
    for t in _arrivals(random, 2):
        log += _event(t, "press"), _event(t, "crack" if random.random() < 1 / 150 else "click")
    return log, {"E crack": _chance(sum(it.name == "crack" for it in log))}


def weather(random: Random) -> Source:
    """Storms last ten minutes or so, and bring thunder every minute. It ends early in one."""
    log, stormy, start = [_event(t, "tick") for t in _arrivals(random, 2)], False, 0.0
    thunder, spans = [*_arrivals(random, 60)], []
    while start < SECONDS:
        stop = start + random.uniform(400, 800)
        spans += [(start, stop)] * (stormy and stop < SECONDS - 100)
        stormy, start = not stormy, stop
    ends = [Percept(t, kind, "storm", ()) for it in spans for t, kind in zip(it, "+-", strict=True)]
    heard = [t for t in thunder if any(start < t < stop for start, stop in spans)]
    log += *ends, Percept(SECONDS - 30, "+", "storm", ()), *(_event(t, "thunder") for t in heard)
    return log, {"E thunder": _chance(len(heard), sum(stop - start for start, stop in spans))}


def worst_error(source: Callable[[Random], Source], spec: str, seed: int) -> float:
    log, truths = source(Random(seed))
    bells = [_event(t, "bell") for t in range(40, SECONDS, 40)]
    model = review.predictor(spec)
    model.replay(review.Stream.of(sorted(log + bells, key=lambda it: it.t)), scoring=False)
    forecast = model.forecast(HORIZON)
    return max(abs(forecast.chance(pattern) - truth) for pattern, truth in truths.items())


def rows() -> Iterator[Row]:
    seeds = range(REPORTED_SEED, REPORTED_SEED + SEEDS)
    for what, source, spec in (
        ("three Poisson events", poisson, "hybrid"),
        ("the same, told apart by an argument", arguments, "hybrid"),
        ("a rare result of a common event", consequence, "hybrid"),
        ("a rare event among three common ones", bustle, "hybrid"),
        ("an event that needs a sensation, just after that opens", weather, "hybrid"),
        ("three Poisson events, by `ppm`", poisson, "ppm"),
        ("a rare event among three common ones, by `ppm`", bustle, "ppm"),
    ):
        errors = [worst_error(source, spec, seed) for seed in seeds]
        yield Row(f"Error in chance: {what}", errors, at_most=0.07)
