"""Runs: one model over one stream, from nothing learned, under a protocol."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import KINDS
from mudserver.percepts.pattern import words_of
from review.core.stream import Indices, Mask, Places, kind_of
from review.evaluation.plan import Leg
from review.evaluation.scores import Scores, Totals, credit, is_rare, origins, per_episode
from review.evaluation.trace import Tracer
from review.predictors.base import Outcomes, Predictor
from review.predictors.specs import Spec, build_together, passes


@dataclass(frozen=True)
class Run:
    """What one model made of each scored percept."""

    file: str
    test: str | None  # the file that was scored, if that is another
    spec: Spec
    states: int
    notes: Sequence[str]  # what a reader of the scores must know
    alphabet: Sequence[Hashable]
    symbols: NDArray[np.int32]
    outcomes: Outcomes
    novel: Mask  # not yet learned when it came
    own: Mask | None  # the player's own commands, where the stream has a player
    closed: bool  # novel percepts have probabilities of their own, and count in `bits`
    legs: Sequence[Leg]  # the scored one of each fold

    @cached_property
    def places(self) -> Places:
        """Where each percept stood in its file."""
        parts = [leg.stream.places(leg.stream.positions[leg.scored]) for leg in self.legs]
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    @cached_property
    def kinds(self) -> NDArray[np.uint8]:
        """Each percept's kind, as an index into KINDS."""
        kinds = [KINDS.index(kind_of(symbol)) for symbol in self.alphabet]
        return np.array(kinds, np.uint8)[self.symbols]

    @property
    def probability(self) -> NDArray[np.float64]:
        return np.ascontiguousarray(self.outcomes["probability"])

    @property
    def credit(self) -> NDArray[np.float64]:
        return credit(self.outcomes)

    def over(self, part: slice | Indices) -> Scores:
        # An index would copy records field by field, and `take` copies them whole.
        outcomes = self.outcomes[part] if isinstance(part, slice) else self.outcomes.take(part)
        return Totals.of(outcomes, self.novel[part], self.closed).scores()

    def episodes(self) -> dict[str, NDArray[Any]]:
        """Return columns with a row for each episode: its scores, and its least likely percept."""
        _, numbers = np.unique(self.places["episode"], return_inverse=True)
        by_probability = np.lexsort((self.probability, numbers))
        worst = by_probability[np.flatnonzero(np.diff(numbers[by_probability], prepend=-1))]
        place = {name: column[worst] for name, column in self.places.items()}
        return {
            **{name: place.pop(name) for name in ("episode", "case") if name in place},
            **per_episode(numbers, self.outcomes, self.novel, self.closed),
            "surprise": np.fromiter(self.alphabet, object, len(self.alphabet))[self.symbols[worst]],
            "surprise_probability": self.probability[worst],
            **{f"surprise_{name}": column for name, column in place.items()},
            "unprecedented": np.bincount(numbers, self._unprecedented(numbers)).astype(np.intp),
        }

    def _unprecedented(self, episodes: Indices) -> Mask:
        """Which percepts were novel, and not just because the model had hardly begun to learn."""
        if not self.legs[0].learning:
            return self.novel
        ids: dict[Hashable, int] = {}
        names = np.array([ids.setdefault(words_of(it)[:2], len(ids)) for it in self.alphabet])
        return self.novel & is_rare(names[self.symbols], episodes)

    def scores(self) -> Scores:
        """Return the run as `review run --json` prints it."""

        def over_each(parts: Mapping[str, Mask]) -> Scores:
            return {
                name: self.over(np.flatnonzero(part)) for name, part in parts.items() if part.any()
            }

        scores = {
            "file": self.file,
            **({"test": self.test} if self.test else {}),
            "model": self.spec.text,
            **self.over(slice(None)),
            "states": self.states,
            "by_kind": over_each({kind: self.kinds == index for index, kind in enumerate(KINDS)}),
        }
        if self.own is not None:
            scores["by_origin"] = over_each(origins(self.own))
        if len(self.legs) > 1:
            sizes = [np.count_nonzero(leg.scored) for leg in self.legs if leg.scored is not None]
            parts = zip(np.cumsum(sizes), sizes, strict=True)
            scores["by_fold"] = [self.over(slice(end - size, end)) for end, size in parts if size]
        if self.notes:
            scores["notes"] = list(self.notes)
        return scores


def run_all(
    specs: Sequence[Spec],
    folds: Sequence[Sequence[Leg]],
    advance: Callable[[float], object] = lambda runs: None,
    keeping: bool = False,
    tracer: Tracer | None = None,
) -> Iterator[tuple[Run, Predictor]]:
    """Yield each run with the model that it ended with, pass by pass and not in the order given.

    `advance` hears of progress, counted in runs. Models learn delays only for `keeping`.
    A tracer follows one run, so it comes with one spec.
    """
    for together in passes(specs):
        yield from _run_pass(together, folds, advance, keeping, tracer)


def _run_pass(
    specs: Sequence[Spec],
    folds: Sequence[Sequence[Leg]],
    advance: Callable[[float], object],
    keeping: bool,
    tracer: Tracer | None,
) -> Iterator[tuple[Run, Predictor]]:
    runs_a_step = len(specs) / sum(len(leg.stream.steps) for fold in folds for leg in fold)
    scored_parts, sizes = [], []
    for fold in folds:
        model = build_together(specs)
        if not keeping and type(specs[0]) is Spec:  # else it may be the user's own instance
            model.never_forecast()
        for leg in fold:
            replay = partial(
                model.replay,
                learning=leg.learning,
                scoring=leg.scored is not None,
                advance=lambda steps: advance(steps * runs_a_step),
            )
            outcomes, novel = tracer.follow(model, leg, replay) if tracer else replay(leg.stream)
            if leg.scored is not None:
                stream = leg.stream
                kept = slice(None) if leg.scored.all() else leg.scored
                columns = stream.symbols, outcomes, novel, stream.own[stream.positions]
                scored_parts.append([column[kept] for column in columns])
        sizes.append(model.sizes())
    symbols, outcomes, novel, own = (
        np.concatenate(parts) if len(parts) > 1 else parts[0]
        for parts in zip(*scored_parts, strict=True)
    )
    learned = folds[0][0].stream
    for column, (spec, states) in enumerate(zip(specs, np.mean(sizes, axis=0), strict=True)):
        run = Run(
            file=learned.source,
            test=None if stream.origin[0] is learned.origin[0] else stream.source,
            spec=spec,
            states=round(states),
            notes=model.notes,
            alphabet=stream.alphabet,
            symbols=symbols,
            outcomes=np.ascontiguousarray(outcomes[:, column]),
            novel=novel,
            own=own if stream.has_player else None,
            closed=stream.closed_size is not None,
            legs=[leg for fold in folds for leg in fold if leg.scored is not None],
        )
        yield run, model
