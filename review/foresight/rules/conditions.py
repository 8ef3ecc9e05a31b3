"""Finds the conditions under which an effect comes, and makes each earn its place."""

from collections.abc import Collection, Iterator
from itertools import islice
from math import inf, log2

import numpy as np

from review.foresight.covering import evidence, meeting, refine
from review.foresight.rules.frame import Feature, Frame
from review.foresight.rules.matching import mask_of

Conditions = dict[Feature, bool]

MAX_RULES = 12  # for one effect
MAX_KINDS = 16  # that are tried as the first of two conditions which matter only together
LEAST_ODDS = 2.0  # by which a condition must multiply the odds of the effect
HINT_BITS = 1.0


class Search:
    """Prices a frame's features: a condition must save more bits than it takes to pick it out."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.columns = dict(sorted(frame.columns.items(), key=lambda item: item[0].level))
        rivals: set[int] = set()
        self._bits: dict[int, float] = {}
        for feature, column in self.columns.items():
            rivals.add(column)
            self._bits[feature.level] = log2(len(rivals)) + feature.level + 1

    def cover(
        self, examples: int, positives: int, hints: Collection[tuple[Feature, bool]] = ()
    ) -> Iterator[tuple[Conditions, int]]:
        """Yield conditions with the examples that meet them. Hinted conditions come cheap."""
        left, exceptions = examples, {}
        for _ in range(MAX_RULES):
            if not positives & left:
                return
            conditions = self.best(left, positives, hints)
            met = meeting(self.columns, examples, conditions or exceptions)
            # A rule is judged on all that it meets, and must not owe its chance to those before it.
            if likely(met, positives) <= likely(met & left, positives):
                yield conditions or exceptions, met
            if not conditions:
                return
            if len(conditions) == 1:
                exceptions |= {f: not holds for f, holds in conditions.items() if f.deniable}
            left &= ~met

    def best(
        self, examples: int, positives: int, hints: Collection[tuple[Feature, bool]] = ()
    ) -> Conditions:
        if not examples & ~positives:
            return {}
        margin = log2(examples.bit_count()) / 2

        def price(feature: Feature, holds: bool) -> float:
            if not (holds or feature.deniable):
                return inf
            if (feature, holds) in hints:
                return HINT_BITS
            return self._bits[feature.level] + margin + (not holds) / 2

        def pruned(conditions: Conditions) -> Conditions:
            while conditions:
                profit = {
                    feature: self._worth(conditions, feature, examples, positives)
                    - price(feature, holds)
                    for feature, holds in conditions.items()
                }
                worst = min(profit, key=profit.__getitem__)
                if profit[worst] > 0:
                    break
                conditions = {f: holds for f, holds in conditions.items() if f is not worst}
            return conditions

        if found := pruned(refine(self.columns, examples, positives, price)):
            return found
        # Where each kind of thing needs its own tool, neither says anything alone.
        for kind in islice(self._kinds(examples, positives), MAX_KINDS):
            rest = refine(self.columns, examples & self.columns[kind], positives, price)
            if rest and (found := pruned({kind: True} | rest)):
                return found
        return {}

    def _kinds(self, examples: int, positives: int) -> Iterator[Feature]:
        for feature, column in self.columns.items():
            args = feature.same or (feature.holds.args if feature.holds else ())
            about = not feature.needs and set(args) & set(self.frame.on.variables)
            if about and (column & examples & positives).bit_count() > 4 and examples & ~column:
                yield feature

    def _worth(self, conditions: Conditions, one: Feature, examples: int, positives: int) -> float:
        """Return the bits that one condition saves, given the others."""
        others = {feature: holds for feature, holds in conditions.items() if feature is not one}
        wider = meeting(self.columns, examples, others)
        met = meeting(self.columns, wider, {one: conditions[one]})
        hits, size, other_hits, other_size = (
            *counts(met, positives),
            *counts(wider & ~met, positives),
        )
        if hits * (other_size - other_hits) < LEAST_ODDS * other_hits * (size - hits):
            return 0.0
        saved = evidence(hits, size, hits + other_hits, size + other_size)
        return saved and saved / self._streakiness((met, wider & ~met), positives)

    def _streakiness(self, parts: tuple[int, int], positives: int) -> float:
        """Return how many examples are worth one, where a hidden cause makes outcomes come in runs."""
        came = mask_of(positives, len(self.frame.rows))
        expected = changes = 1.0
        for part in parts:
            outcomes = came[mask_of(part, len(came))]
            expected += 2 * int(outcomes.sum()) * (1 - float(outcomes.mean()))
            changes += int(np.count_nonzero(outcomes[1:] != outcomes[:-1]))
        return max(1.0, 2 * expected / changes - 1)


def counts(examples: int, positives: int) -> tuple[int, int]:
    return (examples & positives).bit_count(), examples.bit_count()


def likely(examples: int, positives: int) -> bool:
    return 2 * (examples & positives).bit_count() > examples.bit_count()
