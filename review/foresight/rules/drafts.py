"""A rule while it is learned: conditions over a frame's features, and effects in its terms."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from review.foresight.covering import meeting
from review.foresight.rules.conditions import Conditions, likely
from review.foresight.rules.frame import Frame
from review.foresight.rules.matching import Literal, Rows, is_among

APART = 10**9  # moves a variable clear of all others
SURE = 0.95


class Context(NamedTuple):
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
    def peculiar(self) -> bool:
        """Whether an effect bears on an argument, or comes far more often than with other verbs."""
        on = self.frame.on
        mine, others = on.relation.start, self.frame.history.size - len(on.relation.start)
        for effect in self.then:
            named = {arg for it in (effect, *self.frame.needs_of(effect.args)) for arg in it.args}
            if named & set(on.variables):
                return True
            came = effect.relation.start[effect.fitting()]
            with_mine = int(is_among(came, mine).sum())
            if with_mine * others > 4 * len(mine) * (len(came) - with_mine + 1):
                return True
        return False

    def written(self) -> tuple[Context, list[Literal]]:
        """Return its context and effects, with the words that conditions fix put in place."""
        same = dict(feature.same for feature in self.conditions if feature.same)
        same |= self._implied()
        same = {variable: _resolved(variable, same) for variable in same}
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
                unless.append(
                    denied.replaced({v: v - APART for v in set(denied.variables) - bound})
                )
        given = [self.given] if self.given else []
        when += self.frame.needs_of(arg for effect in self.then + given for arg in effect.args)

        def fixed(literals: Iterable[Literal]) -> tuple[Literal, ...]:
            return tuple(dict.fromkeys(literal.replaced(same) for literal in literals))

        on = self.frame.on.replaced(same)
        return Context(on, fixed(when + given), fixed(unless), tuple(counts)), [*fixed(self.then)]

    def _implied(self) -> dict[int, int]:
        """Tie a term to what a condition says of the same sensation, which has only one match."""
        frame = self.frame
        same: dict[int, int] = {}
        asked = [
            f.holds for f, holds in self.conditions.items() if f.holds and holds and f.at_least == 1
        ]
        for needs in frame.needs.values():
            if not needs or needs[-1] in frame.anchors:
                continue
            relation, args = needs[-1]
            own = {arg for arg in args if frame.needs.get(arg) == needs}
            for literal in (it for it in asked if it.relation is relation):
                pairs = [
                    pair for pair in zip(args, literal.args, strict=True) if pair[0] != pair[1]
                ]
                if all(term in own for term, _ in pairs):
                    same |= {a: b for a, b in pairs if _resolved(b, same) != a}
        return same


def _resolved(variable: int, same: dict[int, int]) -> int:
    while variable in same:
        variable = same[variable]
    return variable
