"""Forecasts in the dungeon: whether their chances come true, and whether a bot can act on them.

A band is a tenth of the scale of chances that holds 50 forecasts or more. Its error is the gap
between their mean chance and how often the thing happened.
"""

import doctest
import statistics
import sys
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from random import Random

import numpy as np

import review
from benchmarks.measure import REPORTED_SEED, SCRATCH, cpu_seconds, yardstick
from benchmarks.play import HOUR, played
from benchmarks.rows import Peer, Row
from mudserver.percepts import Entry, Percept, Tracker
from review.core.stream import Stream

HORIZON = 30
LEAST_IN_A_BAND = 50


def stops(model: review.Predictor, log: Sequence[Entry], places: list[int]) -> Iterator[int]:
    """Teach a log, and pause just after each of these places."""
    stream, taught = Stream.of(log), 0
    for place in places:
        model.replay(stream[taught : place + 1], scoring=False)
        taught = place + 1
        yield place


def incoherent(futures: list[list[Percept]], at_first: Tracker) -> int:
    """Count the closings of what is not open, and the openings of what is."""
    count = 0
    for future in futures:
        sensed = at_first.copy()
        for percept in future:
            count += not sensed.is_coherent(percept)
            sensed.follow([percept])
    return count


def fights(seed: int, hours: float = 24, samples: int = 100) -> dict[str, float]:
    """Learn a day of the brawler, and then forecast from each of its attacks for some hours."""
    log, model = played("brawler", seed, 24 + hours), review.predictor("hybrid")
    me, end = log[0].player, log[-1].t - HORIZON
    attacks = [
        place
        for place, it in enumerate(log[1:], 1)
        if (it.kind, it.name, it.args[:1]) == ("A", "attack", (me,)) and 24 * HOUR < it.t < end
    ]
    rows, sensed, followed, imagined, wrong, cut = [], Tracker(), 1, 0, 0, 0
    for place in stops(model, log, attacks):
        sensed.follow(log[followed : place + 1])
        followed, forecast = place + 1, model.forecast(HORIZON, samples=samples, seed=place)
        real = [it for it in log[place : place + 1000] if it.t <= log[place].t + HORIZON]
        rows.append([_deaths(forecast.futures, me), _deaths([real], me)])
        imagined += sum(map(len, forecast.futures))
        wrong, cut = wrong + incoherent(forecast.futures, sensed), cut + forecast.cut
    found = {"coherent": 1 - wrong / imagined, "cut": cut / samples / len(rows)}
    for what, (chances, came) in zip(("kill", "death"), np.transpose(rows, (2, 1, 0)), strict=True):
        bands = np.minimum(chances * 10, 9).astype(int)
        full = [bands == band for band in range(10) if (bands == band).sum() >= LEAST_IN_A_BAND]
        found[f"{what} gaps"] = [chances[it].mean() - came[it].mean() for it in full]
        found[f"{what} brier"] = np.mean((chances - came) ** 2), came.var()
    return found


def _deaths(futures: list[list[Percept]], me: str) -> list[float]:
    dead = [{it.args[0] for it in future if it.name == "die"} for future in futures]
    return [
        statistics.mean(bool(each - {me}) for each in dead),
        statistics.mean(me in each for each in dead),
    ]


def bell_error(seed: int, wait: bool, hours: float = 6) -> float:
    """Ring a bell every 40 s over the brawler's play, and ask whether it will within 10 s."""
    header, *percepts = played("brawler", seed, hours)
    bells = [Percept(t, "E", "bell", ()) for t in np.arange(40.0, hours * HOUR, 40).tolist()]
    log = [header, *sorted(percepts + bells, key=lambda percept: percept.t)]
    ends = [at for at in range(len(log) * 3 // 4, len(log) - 200) if log[at].t < log[at + 1].t]
    model, errors = review.predictor("hybrid"), []
    for place in stops(model, log, sorted(Random(seed).sample(ends, 100))):
        chance = model.forecast(10, samples=50, wait=wait).chance("E bell")
        errors.append(abs(chance - (log[place].t % 40 >= 30)))
    return statistics.mean(errors)


def kills_by_imagining(seed: int, hours: float) -> tuple[int, int]:
    """Return the kills of the manual's bot that imagines, and of the hunter."""
    manual = Path(__file__).parents[1] / "docs" / "forecasts.md"
    page = manual.read_text().partition("## Running cases")[0]
    examples = doctest.DocTestParser().get_examples(page)
    (SCRATCH / "imaginer.py").write_text("".join(example.source for example in examples))
    sys.path.insert(0, str(SCRATCH))
    logs = (played(policy, seed, hours) for policy in ("imaginer:Imaginer", "hunter"))
    ours, theirs = (
        sum(it.name == "die" and it.args != (log[0].player,) for it in log[1:]) for log in logs
    )
    return ours, theirs


def seconds_a_forecast(policy: str) -> float:
    log, model = played(policy, REPORTED_SEED, 24), review.predictor("hybrid")
    places = sorted(Random(0).sample(range(len(log) * 9 // 10, len(log)), 20))
    return statistics.mean(
        cpu_seconds(lambda: model.forecast(HORIZON)) for _ in stops(model, log, places)
    )


def rows() -> Iterator[Row]:
    warnings.filterwarnings("ignore", ".*were cut short")  # they are counted
    # These come first, while no other row's objects are there for the collector to walk.
    for policy in "random", "brawler":
        share = seconds_a_forecast(policy) / yardstick()
        yield Row(
            f"200 futures of 30 s, after a day of `{policy}`", share, "yardsticks", at_most=0.05
        )
    found = fights(REPORTED_SEED)
    for what in "kill", "death":
        worst, (brier, base) = max(map(abs, found[f"{what} gaps"])), found[f"{what} brier"]
        event, peer = f"a {what} within 30 s of an attack", Peer("the base rate", base)
        headline = f"Brier score in forecasting {event}" * (what == "kill")
        yield Row(f"Brier score for {event}", brier, at_most=0.8, peer=peer, headline=headline)
        yield Row(f"The worst band's error for {event}", worst, at_most=0.1)
    yield Row("Imagined percepts that are coherent", 100 * found["coherent"], "%", at_least=99)
    yield Row("Futures that are cut", 100 * found["cut"], "%")
    errors = [bell_error(REPORTED_SEED, wait=wait) for wait in (False, True)]
    yield Row("Error in the chance of a 40 s bell within 10 s", errors, at_most=0.1)
    ours, theirs = kills_by_imagining(REPORTED_SEED, hours=4)
    what = "Kills in four hours by imagining each weapon"
    yield Row(what, ours, at_least=0.9, peer=Peer("the hunter", theirs))
