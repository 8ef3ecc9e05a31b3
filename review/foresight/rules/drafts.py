"""A rule while it is being learned, and how it is then counted over the whole history."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.conditions import Conditions
from review.foresight.rules.frame import Frame
from review.foresight.rules.history import History
from review.foresight.rules.matching import Literal, Rows, attempts_like
from review.foresight.rules.rule import Count, Rule, Words

LETTERS = "xyzuvw"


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
            # First the literal that can multiply the rows least.
            literal = min(waiting, key=lambda it: len(set(it.variables) - set(rows.words)) > 0)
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
    hits: int  # and those in which `then` came
    entry: bool = False  # whether it is one of a table
    within: float | None = None

    @property
    def likely(self) -> bool:
        return 2 * self.hits.bit_count() > self.met.bit_count()

    def written(self) -> tuple[Context, list[Literal]]:
        """Return its context and effects, with the words that conditions fix put in place."""
        same = dict(feature.same for feature in self.conditions if feature.same)
        same = {variable: _resolved(variable, same) for variable in same}
        when = [*self.frame.anchors, *(need for f in self.conditions for need in f.needs)]
        unless, counts = [], []
        for feature, holds in self.conditions.items():
            if feature.holds and feature.at_least > 1:
                counts.append((feature.holds.replaced(same), feature.at_least, holds))
            elif feature.holds and holds:
                when.append(feature.holds)
            elif denied := feature.holds or feature.absent:
                # Its free variables may be terms elsewhere in the rule.
                bound = {*self.frame.on.args, *(arg for n in feature.needs for arg in n.args)}
                loose = {v: v - 10**9 for v in denied.variables if v not in bound}
                unless.append(denied.replaced(loose))
        when += self.frame.needs_of(arg for effect in self.then for arg in effect.args)

        def fixed(literals: Iterable[Literal]) -> tuple[Literal, ...]:
            return tuple(dict.fromkeys(literal.replaced(same) for literal in literals))

        context = Context(self.frame.on.replaced(same), fixed(when), fixed(unless), tuple(counts))
        return context, list(fixed(self.then))


class Counter:
    """Turns drafts into rules, with the exact chance and support of each as it is written."""

    def __init__(self, history: History, first_steps: int) -> None:
        self.history, self.first_steps = history, first_steps

    def rule(self, context: Context, then: list[Literal]) -> Rule:
        attempts, came = self._outcomes(context, then)
        steps = self.history.steps[attempts]
        borne_out, exceptions = (steps[side & (steps < self.first_steps)] for side in (came, ~came))
        first = int(borne_out[0]) if len(borne_out) else None
        later = exceptions[exceptions > (first or 0)]
        exception = next(map(int, chain(later, exceptions[::-1])), None)
        rule = self._spelled(context, then)
        chance = int(came.sum()) / max(len(came), 1)
        return replace(rule, chance=chance, support=len(came), first=first, exception=exception)

    def _outcomes(self, context: Context, then: list[Literal]) -> tuple[Indices, Mask]:
        rows = attempts_like(context.on)
        attempts, came = [], []
        for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // self.history.batch):
            fired = context.firings(rows[part])
            attempts.append(fired.attempts)
            came.append(fired.hold_together(then))
        return np.concatenate(attempts), np.concatenate(came)

    def _spelled(self, context: Context, then: list[Literal]) -> Rule:
        names: dict[int, str] = {}
        unused = _names()

        def words(literal: Literal) -> Words:
            relation, args = literal
            for variable in literal.variables:
                if variable not in names:
                    names[variable] = next(unused)
            spelled = (names[arg] if arg < 0 else self.history.words[arg] for arg in args)
            return (*filter(None, [relation.kind]), relation.name, *spelled)

        on = words(context.on)
        # What is said of the arguments comes before what is said of other things.
        direct = sorted(context.when, key=lambda it: not set(it.variables) <= set(context.on.args))
        when, unless = tuple(map(words, direct)), tuple(map(words, context.unless))
        effects = tuple(map(words, sorted(then, key=lambda it: "E-+".index(it.relation.kind))))
        counts = tuple(Count(words(literal), *bound) for literal, *bound in context.counts)
        return Rule(on, when, unless, effects, 0.0, 0, counts)


def _names() -> Iterator[str]:
    yield from (f"?{letter}" for letter in LETTERS)
    yield from (f"?x{number}" for number in count(len(LETTERS) + 1))


def _resolved(variable: int, same: dict[int, int]) -> int:
    while variable in same:
        variable = same[variable]
    return variable
