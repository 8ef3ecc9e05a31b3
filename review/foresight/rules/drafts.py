"""A rule while it is learned: conditions over a frame's features, and effects in its terms."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from math import log2
from typing import NamedTuple

import numpy as np

from review.foresight.covering import meeting
from review.foresight.rules.bitsets import likely
from review.foresight.rules.frame import Conditions, Frame
from review.foresight.rules.matching import Literal, Rows, is_among

APART = 10**9  # moves a variable clear of all others
SURE = 0.95
SPECIFIC_LIFT = 4  # times the rate of an effect with other verbs


class Body(NamedTuple):
    """All that decides whether a rule fires."""

    on: Literal
    when: tuple[Literal, ...]
    unless: tuple[Literal, ...]
    counts: tuple[tuple[Literal, int, bool], ...]

    def firings(self, rows: Rows) -> Rows:
        """Return a row for each binding under which it fires, of the attempts given."""
        waiting = list(self.when)
        while waiting:
            # A literal with no new variable can only make the rows fewer.
            literal = min(waiting, key=lambda it: not rows.words.keys() >= set(it.variables))
            waiting.remove(literal)
            rows = rows.joined(literal)[0]
        for literal in self.unless:
            rows = rows[~rows.holds(literal)]
        for literal, number, reached in self.counts:
            matches = np.bincount(rows.pairs(literal)[0], minlength=len(rows))
            rows = rows[(matches >= number) == reached]
        return rows


@dataclass(eq=False)
class Draft:
    frame: Frame
    conditions: Conditions
    then: list[Literal]
    met: int  # the frame's rows in which it fires
    came: int  # and those in which its first effect came, whether it fired or not
    entry: tuple[tuple[int, ...], ...] | None = None  # of a table: old words, arguments, new words
    given: Literal | None = None  # an event of the same attempt, which it supposes
    within: float | None = None

    @classmethod
    def of(cls, frame: Frame, conditions: Conditions, effect: Literal, came: int) -> "Draft":
        tests = {
            feature: holds for feature, holds in conditions.items() if feature in frame.columns
        }
        met = meeting(frame.columns, frame.defined(effect.args), tests)
        for feature in conditions.keys() - tests.keys():
            assert feature.same
            met &= frame.equal(*feature.same)
        return cls(frame, conditions, [effect], met, came)

    @property
    def hits(self) -> int:
        return self.met & self.came

    @property
    def likely(self) -> bool:
        return likely(self.met, self.came)

    @property
    def chance(self) -> float:
        return self.hits.bit_count() / max(self.met.bit_count(), 1)

    @property
    def sure(self) -> bool:
        return self.chance >= SURE

    @property
    def has_event(self) -> bool:
        return any(effect.relation.kind == "E" for effect in self.then)

    @property
    def changes(self) -> bool:
        return any(effect.relation.kind != "E" for effect in self.then)

    @property
    def thing(self) -> Literal | None:
        """The first of its effects that has a new thing, which gives that thing's kind."""
        return next((effect for effect in self.then if self.frame.free(effect)), None)

    @property
    def specific(self) -> bool:
        """Whether an effect bears on an argument, or comes far more often than with other verbs."""
        attempts = self.frame.on.relation.start
        other_attempts = self.frame.history.size - len(attempts)
        for effect in self.then:
            if self._bears_on_an_argument(effect):
                return True
            came = effect.relation.start if self.entry else effect.relation.start[effect.fitting()]
            here = int(is_among(came, attempts).sum())
            elsewhere = len(came) - here
            if here * other_attempts > SPECIFIC_LIFT * (elsewhere + 1) * len(attempts):
                return True
        return False

    @property
    def is_coincidence(self) -> bool:
        """Whether its first effect comes and goes anyway, and has come here too seldom to tell."""
        background, effect = self.frame.history.background, self.then[0]
        if effect.relation not in background or (
            self.likely and self._bears_on_an_argument(effect)
        ):
            return False
        anyway = min(2 * background[effect.relation], 0.9)  # it can come only half of the time
        saved = self.hits.bit_count() * log2(self.chance / anyway) if self.hits else 0
        return saved < 8 + 1.5 * log2(len(background))

    def _bears_on_an_argument(self, effect: Literal) -> bool:
        literals = effect, *self.frame.needs_of(effect.args)
        return any(arg in self.frame.on.variables for it in literals for arg in it.args)

    def written(self) -> tuple[Body, list[Literal]]:
        """Return its body and effects, with the words that conditions fix put in place."""
        same = _unified([*(it.same for it in self.conditions if it.same), *self._implied()])
        when = [*self.frame.anchors, *(need for f in self.conditions for need in f.needs)]
        unless, counts = [], []
        for feature, holds in self.conditions.items():
            if feature.holds and feature.at_least > 1:
                counts.append((feature.holds.replaced(same), feature.at_least, holds))
            elif feature.holds and holds:
                when.append(feature.holds)
            elif denied := feature.holds or feature.absent:
                # Its free variables may have become terms, which the rule binds elsewhere.
                bound = {*self.frame.on.args, *(arg for it in feature.needs for arg in it.args)}
                loose = {it: it - APART for it in denied.variables if it not in bound}
                unless.append(denied.replaced(loose))
        given = [self.given] if self.given else []
        when += self.frame.needs_of(arg for effect in self.then + given for arg in effect.args)

        def fixed(literals: Iterable[Literal]) -> tuple[Literal, ...]:
            return tuple(dict.fromkeys(literal.replaced(same) for literal in literals))

        on = self.frame.on.replaced(same)
        return Body(on, fixed(when + given), fixed(unless), tuple(counts)), [*fixed(self.then)]

    def _implied(self) -> Iterator[tuple[int, int]]:
        """Tie a term to what a condition says of the same sensation, which has only one match."""
        frame = self.frame
        asked = [it for it, holds in self.conditions.items() if holds and it.at_least == 1]
        for needs in filter(None, frame.needs.values()):
            relation, args = needs[-1]
            for literal in (it.holds for it in asked if needs[-1] not in frame.anchors):
                if literal and literal.relation is relation:
                    pairs = [(a, b) for a, b in zip(args, literal.args, strict=True) if a != b]
                    if all(frame.needs.get(term) == needs for term, _ in pairs):
                        yield from pairs


def _unified(pairs: Iterable[tuple[int, int]]) -> dict[int, int]:
    """Return what to put in the place of variables, so that each pair is the same."""
    same: dict[int, int] = {}
    for pair in pairs:
        variable, other = sorted(same.get(it, it) for it in pair)
        if variable < 0 and variable != other:
            same = {key: other if it == variable else it for key, it in same.items()}
            same[variable] = other
    return same
