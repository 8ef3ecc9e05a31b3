"""The properties that every predictor must have, ours and a user's own."""

import math
import pickle
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.stream import BEGIN, PERCEPT, SENSE, Stream
from review.evaluation import samples
from review.evaluation.scores import Totals
from review.predictors.base import Outcome, Outcomes, Predictor, first_place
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
    stream = samples.play(0)
    first, second = _outcomes(build(), stream), _outcomes(build(), stream)
    _same(first, second, "in one fresh model", "in another (seed it, and share no state)")


def _valid_distribution(build: Build) -> None:
    model, stream = build(), samples.play(0)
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
            list(top.values()) == chances[:TOP],
            f"{where}, predict(top={TOP}) gave {list(top.values())}, not {chances[:TOP]}",
        )
        known.add(percept)


def _one_at_a_time(build: Build) -> None:
    model, stream = build(), samples.play(0)
    batch = _outcomes(build(), stream)
    singly = np.zeros_like(batch)
    for row, percept in enumerate(_feed(model, stream)):
        singly[row] = _outcome(model.probability(percept), model.predict())
    _same(batch, singly, "in a batch", "one at a time")
    unranked = build().replay(stream, ranking=False)[0][:, 0]
    _same(batch, unranked, "with ranking", "without", FIELDS[:1])
    model, cut = build(), len(stream.steps) // 2
    halves = np.concatenate([_outcomes(model, stream[:cut]), _outcomes(model, stream[cut:])])
    _same(batch, halves, "in one batch", "in two")


def _asking_changes_nothing(build: Build) -> None:
    asked, unasked, stream = build(), build(), samples.play(0)
    for percept in _feed(asked, stream):
        asked.predict()
        asked.predict(1)
        asked.probability(percept)
        asked.probability(Percept(0, "E", "never", ("comes1",)))
        asked.explain(percept)
    unasked.replay(stream, scoring=False)
    later = samples.play(1)
    _same(_outcomes(asked, later), _outcomes(unasked, later), "after questions", "after none")


def _blind_to_the_future(build: Build) -> None:
    stream = samples.play(0)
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
        here = slice(row + 1)
        _same(whole[here], changed[here], "as it was", "when another came", ["confidence"])


def _first_place_is_earned(build: Build) -> None:
    for stream in samples.cards(150, 3), samples.cards(150, 3, as_arguments=True):
        model, batch = build(), _outcomes(build(), stream)
        known: set[Hashable] = set()
        for row, percept in enumerate(_feed(model, stream)):
            if batch["ties"][row] or row % 10 == 0:
                where, prediction = f"before card {row + 1}", model.predict()
                head = list(prediction)[:TOP]
                for top in 1, TOP:
                    _require(
                        list(model.predict(top)) == head[:top],
                        f"{where}, predict(top={top}) is not the head of predict()",
                    )
                if model.searches:
                    prediction |= {other: model.probability(other) for other in known}
                _, ties, _ = first_place(model.probability(percept), prediction)
                _require(
                    batch["ties"][row] == ties,
                    f"{where}, its score has {batch['ties'][row]} tied for first, and not {ties}",
                )
            known.add(percept)


def _learned_stays_possible(build: Build) -> None:
    if not build().smoothed:
        raise _Inapplicable("it does not say that it is smoothed")
    for stream in samples.long_runs(4000), samples.cards(500, 3):
        outcomes, novel = build().replay(stream, ranking=False)
        impossible = np.flatnonzero(~novel & (outcomes["probability"][:, 0] <= 0)) + 1
        _require(not len(impossible), f"it had learned percepts {impossible[:9]}, and gave them 0")


def _no_gain_on_noise(build: Build) -> None:
    length = 2000
    for size in 8, 200:
        outcomes, novel = build().replay(samples.noise(size, length))
        scores = Totals.of(outcomes[:, 0], novel, closed=False).scores()
        most = (1 + 4 * math.sqrt((size - 1) / length)) / size  # four standard errors above chance
        for key in "average_probability", "accuracy":
            found = f"{key.replace('_', ' ')} is {scores[key]:.3f}"
            _require(scores[key] <= most, f"{found} on {size} equally likely random symbols")


def _pickling_changes_nothing(build: Build) -> None:
    model, stream = build(), samples.play(0)
    cut = len(stream.steps) // 2
    model.replay(stream[:cut])
    try:
        copy = pickle.loads(pickle.dumps(model))
    except Exception as error:  # whatever a user's __getstate__ raises
        raise CheckFailed(f"it cannot be pickled: {error}") from error
    rest = stream[cut:]
    _same(_outcomes(model, rest), _outcomes(copy, rest), "in the original", "in its copy")


def _frozen_means_frozen(build: Build) -> None:
    exposed, sheltered, probe = build(), build(), samples.play(1)
    _require_observing(exposed)
    for model in (exposed, sheltered):
        model.replay(samples.play(0))
    exposed.replay(samples.play(2), learning=False)
    results = []
    for model in (exposed, sheltered):
        # The first pass gives both the same context, even if they ignore episodes.
        model.replay(probe, learning=False)
        results.append(model.replay(probe, learning=False)[0][:, 0])
    _same(results[0], results[1], "after observing more", "after observing less")


def _imagining_changes_nothing(build: Build) -> None:
    dreamer, stream = build(), samples.play(0)
    _require_observing(dreamer)
    dream, singly = list(samples.play(1))[:12], np.zeros_like(_outcomes(build(), stream))
    for row, percept in enumerate(_feed(dreamer, stream)):
        if row % 7 == 0:
            stranger = Percept(0, "+", f"omen{row}", (f"thing{row}",))
            with dreamer.imagining():
                for imagined in dream:
                    dreamer.observe(imagined)
                expected = dreamer.predict()
                with dreamer.imagining():
                    dreamer.sense(stranger)
                    dreamer.observe(stranger)
                _require(dreamer.predict() == expected, "an inner block left its mark on an outer")
        singly[row] = _outcome(dreamer.probability(percept), dreamer.predict(TOP))
    _same(_outcomes(build(), stream), singly, "as it was", "after imagining", FIELDS[:2])


def _outcome(given: float, prediction: dict[Hashable, float]) -> Outcome:
    confidence, ties, _ = first_place(given, prediction)
    return given, 0.0, confidence, ties, 0


def _require_observing(model: Predictor) -> None:
    if isinstance(model, Plugin) and not hasattr(model.model, "observe"):
        raise _Inapplicable("it has no observe(), so it cannot run under --train")


PROPERTIES: Mapping[str, Callable[[Build], None]] = {
    "repeatable": _repeatable,
    "a valid distribution": _valid_distribution,
    "one at a time equals batch": _one_at_a_time,
    "asking changes nothing": _asking_changes_nothing,
    "blind to the future": _blind_to_the_future,
    "first place is earned": _first_place_is_earned,
    "the learned stays possible": _learned_stays_possible,
    "no gain on noise": _no_gain_on_noise,
    "pickling changes nothing": _pickling_changes_nothing,
    "frozen means frozen": _frozen_means_frozen,
    "imagining changes nothing": _imagining_changes_nothing,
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
