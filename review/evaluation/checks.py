"""The properties that every predictor must have, ours and a user's own."""

import math
import pickle
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from itertools import pairwise
from operator import countOf
from random import Random
from typing import NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Entry, Header, Kind, Percept
from review.core.stream import BEGIN, PERCEPT, SENSE, Stream
from review.predictors.base import Outcomes, Predictor
from review.predictors.plugin import ROUNDING, Plugin
from review.predictors.specs import Spec, parse_specs

Build = Callable[[], Predictor]
TOP = 3
FIELDS = ("probability", "confidence", "ties")


class CheckFailed(UserError):
    """A model lacks a property."""


class _Inapplicable(Exception):
    """A model leaves out the optional method that a property is about."""


class Verdict(NamedTuple):
    name: str
    status: str  # "passed", "FAILED" or "skipped"
    reason: str = ""


def check(spec: str | Spec) -> None:
    """Raise CheckFailed, saying which properties fail and how, unless a model has them all.

    >>> check("vomm:order=2")
    """
    for one in parse_specs([spec]) if isinstance(spec, str) else [spec]:
        failed = [verdict for verdict in verdicts(one) if verdict.status == "FAILED"]
        if failed:
            lines = "".join(f"\n  {verdict.name}: {verdict.reason}" for verdict in failed)
            raise CheckFailed(
                f"{one.text} failed {len(failed)} of {len(PROPERTIES)} checks:{lines}"
            )


def verdicts(spec: Spec) -> Iterator[Verdict]:
    """Try each property in turn, on fresh models."""
    spec.build()  # a model that cannot be built is a mistake, not a verdict
    for name, holds in PROPERTIES.items():
        try:
            holds(spec.build)
        except _Inapplicable as reason:
            yield Verdict(name, "skipped", str(reason))
        except UserError as error:
            yield Verdict(name, "FAILED", str(error))
        else:
            yield Verdict(name, "passed")


def _repeatable(build: Build) -> None:
    stream = _sample(0)
    first, second = _outcomes(build(), stream), _outcomes(build(), stream)
    _same(first, second, "in one fresh model", "in another (seed it, and share no state)")


def _valid_distribution(build: Build) -> None:
    model, stream = build(), _sample(0)
    outcomes, novel = build().replay(stream)
    known: set[Hashable] = set()
    for row, percept in enumerate(_feed(model, stream)):
        where, prediction = f"before percept {row + 1}", model.predict()
        chances = list(prediction.values())
        _require(all(0 < p <= 1 + ROUNDING for p in chances), f"{where}, it gave {chances[:9]}")
        _require(sum(chances) <= 1 + ROUNDING, f"{where}, probabilities sum to {sum(chances)}")
        _require(all(a >= b for a, b in pairwise(chances)), f"{where}, the likeliest is not first")
        if novel[row]:
            total = outcomes["unseen"][row, 0] + sum(map(model.probability, known))
            _require(total <= 1 + ROUNDING, f"{where}, the seen and the unseen sum to {total}")
        top = model.predict(TOP)
        unlisted = [percept] if percept not in prediction and not model.searches else []
        for other, listed in [*prediction.items(), *top.items(), *((p, 0.0) for p in unlisted)]:
            given = model.probability(other)
            _require(
                _close(given, listed),
                f"{where}, `{other}` has {listed} from predict() and {given} from probability()",
            )
        _require(
            len(top) <= TOP if model.searches else list(top.values()) == chances[:TOP],
            f"{where}, predict(top={TOP}) gave {list(top.values())}, not {chances[:TOP]}",
        )
        known.add(percept)


def _one_at_a_time(build: Build) -> None:
    model, stream = build(), _sample(0)
    batch = _outcomes(build(), stream)
    singly = np.zeros_like(batch)
    for row, percept in enumerate(_feed(model, stream)):
        singly[row] = _outcome(model.predict(), model.probability(percept))
    fields = FIELDS[:1] if model.searches else FIELDS
    _same(batch, singly, "in a batch", "one at a time", fields)
    unranked = build().replay(stream, ranking=False)[0][:, 0]
    _same(batch, unranked, "with ranking", "without", FIELDS[:1])
    model, cut = build(), len(stream.steps) // 2
    halves = np.concatenate([_outcomes(model, stream[:cut]), _outcomes(model, stream[cut:])])
    _same(batch, halves, "in one batch", "in two")


def _asking_changes_nothing(build: Build) -> None:
    asked, unasked, stream = build(), build(), _sample(0)
    for percept in _feed(asked, stream):
        asked.predict()
        asked.predict(1)
        asked.probability(percept)
        asked.probability(Percept(0, "E", "never", ("comes1",)))
        asked.explain(percept)
    unasked.replay(stream, scoring=False)
    later = _sample(1)
    _same(_outcomes(asked, later), _outcomes(unasked, later), "after questions", "after none")


def _blind_to_the_future(build: Build) -> None:
    stream = _sample(0)
    whole = _outcomes(build(), stream)
    strangers = [Percept(0, "E", f"word{n}", (f"thing{n}",)) for n in range(len(stream.steps))]
    for row in range(5, len(stream), len(stream) // 7):
        place, steps = stream.positions[row], stream.steps.copy()
        # Time must not fall within an episode, so all that follows is delayed too.
        steps["micros"][place:] += 1000 * MICROS
        delayed = _outcomes(build(), replace(stream, steps=steps)[: place + 1])
        _same(whole[: row + 1], delayed, "as it was", "when it came later and nothing followed")
        steps = stream.steps.copy()
        later = place + np.flatnonzero(steps["role"][place:] == PERCEPT)
        steps["symbol"][later] = len(stream.alphabet) + later
        alphabet = [*stream.alphabet, *strangers]
        changed = _outcomes(build(), replace(stream, steps=steps, alphabet=alphabet))
        _same(whole[:row], changed[:row], "as it was", "when later percepts changed")
        if not build().searches:
            here = slice(row + 1)
            _same(whole[here], changed[here], "as it was", "when another came", ["confidence"])


def _no_gain_on_noise(build: Build) -> None:
    size, length, random = 8, 2000, Random(0)
    names = (f"noise{'abcdefgh'[random.randrange(size)]}" for _ in range(length))
    outcomes = _outcomes(build(), Stream.of(Percept(t, "E", n, ()) for t, n in enumerate(names)))
    most = (1 + 4 * math.sqrt((size - 1) / length)) / size  # four standard errors above chance
    ties = outcomes["ties"]
    scores = {
        "average probability": outcomes["probability"].mean(),
        "accuracy": (1 / ties[ties > 0]).sum() / length,
    }
    for name, value in scores.items():
        _require(value <= most, f"{name} is {value:.3f} on {size} equally likely random symbols")


def _pickling_changes_nothing(build: Build) -> None:
    model, stream = build(), _sample(0)
    cut = len(stream.steps) // 2
    model.replay(stream[:cut])
    try:
        copy = pickle.loads(pickle.dumps(model))
    except Exception as error:  # whatever a user's __getstate__ raises
        raise CheckFailed(f"it cannot be pickled: {error}") from error
    rest = stream[cut:]
    _same(_outcomes(model, rest), _outcomes(copy, rest), "in the original", "in its copy")


def _frozen_means_frozen(build: Build) -> None:
    exposed, sheltered, probe = build(), build(), _sample(1)
    if isinstance(exposed, Plugin) and not hasattr(exposed.model, "observe"):
        raise _Inapplicable("it has no observe(), so it cannot run under --train")
    for model in (exposed, sheltered):
        model.replay(_sample(0))
    exposed.replay(_sample(2), learning=False)
    results = []
    for model in (exposed, sheltered):
        # The first pass gives both the same context, even if they ignore episodes.
        model.replay(probe, learning=False)
        results.append(model.replay(probe, learning=False)[0][:, 0])
    _same(results[0], results[1], "after observing more", "after observing less")


PROPERTIES: Mapping[str, Callable[[Build], None]] = {
    "repeatable": _repeatable,
    "a valid distribution": _valid_distribution,
    "one at a time equals batch": _one_at_a_time,
    "asking changes nothing": _asking_changes_nothing,
    "blind to the future": _blind_to_the_future,
    "no gain on noise": _no_gain_on_noise,
    "pickling changes nothing": _pickling_changes_nothing,
    "frozen means frozen": _frozen_means_frozen,
}


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise CheckFailed(otherwise)


def _close(first: float, second: float, tolerance: float = 1e-9) -> bool:
    return math.isclose(first, second, rel_tol=tolerance)


def _same(
    first: Outcomes, second: Outcomes, one_way: str, other_way: str, fields: Sequence[str] = FIELDS
) -> None:
    for field in fields:
        tolerance = ROUNDING if field == "confidence" else 1e-9  # it has single precision
        for row, (a, b) in enumerate(
            zip(first[field].tolist(), second[field].tolist(), strict=True)
        ):
            _require(
                _close(a, b, tolerance),
                f"percept {row + 1} has {field} {a:.10g} {one_way}, and {b:.10g} {other_way}",
            )


def _outcomes(model: Predictor, stream: Stream) -> Outcomes:
    return model.replay(stream)[0][:, 0]


def _outcome(prediction: Mapping[Hashable, float], given: float) -> tuple[float, float, float, int]:
    best = max(prediction.values(), default=0.0)
    return given, 0.0, best, countOf(prediction.values(), best) if given == best else 0


def _feed(model: Predictor, stream: Stream) -> Iterator[Hashable]:
    """Teach a stream one step at a time, and yield each percept just before it is learned."""
    for role, percept in stream.walk():
        if role == BEGIN:
            model.begin_episode()
        elif role == SENSE:
            model.sense(percept)
        else:
            yield percept
            model.learn(percept)


@cache
def _sample(seed: int) -> Stream:
    """Return three short episodes, with patterns, chance, novelty and sensations on the side."""
    random = Random(seed)
    stream = Stream.of(entry for _ in range(3) for entry in _episode(random))
    aside = [n for n, percept in enumerate(stream.alphabet) if "weather" in str(percept)]
    steps = stream.steps.copy()
    steps["role"][(steps["role"] == PERCEPT) & np.isin(steps["symbol"], aside)] = SENSE
    return replace(stream, steps=steps)


def _episode(random: Random) -> Iterator[Entry]:
    t, room = 0.0, 0

    def percept(kind: Kind, name: str, *args: str) -> Percept:
        return Percept(t, kind, name, args)

    yield Header(1, "ann1")
    yield percept("+", "place", "room0")
    for _ in range(20):
        t += random.choice([0.005, 0.5, 4])
        weather = random.choice(["rain", "sun"])
        yield percept("+", "weather", weather)
        if random.random() < 0.6:
            way = random.choice(["east", "west"])
            yield percept("A", "go", "ann1", way)
            yield percept("-", "place", f"room{room}")
            room = (room + (1 if way == "east" else -1)) % 3
            yield percept("+", "place", f"room{room}")
        else:
            bird = f"bird{random.randrange(12)}"
            yield percept("+", "bird", bird)
            yield percept("E", "sing" if weather == "sun" else "hide", bird)
            yield percept("-", "bird", bird)
        yield percept("-", "weather", weather)
