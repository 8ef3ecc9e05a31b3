"""Finds the conditions under which an effect comes, and makes each earn its place."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from math import inf, log2

import numpy as np

from review.foresight.covering import Price, bits_saved, counts, evidence, meeting, refine
from review.foresight.rules.bitsets import likely, mask_of, union
from review.foresight.rules.frame import Conditions, Feature, Frame
from review.foresight.rules.kinds import KindSplitter
from review.foresight.rules.matching import Literal

Hints = Collection[tuple[Feature, bool]]

MAX_RULES = 32  # for one effect
# A condition must multiply the effect's odds strongly, or else fairly and remove some of the doubt.
STRONG_ODDS, LEAST_ODDS, LEAST_SHARE = 8.0, 2.0, 0.05
HINT_BITS = 1.0  # the price of a condition that there is a prior reason to expect
LUCK_BITS, SMALL = 4.0, 100  # the surcharge where a rule has fewer hits than that


class Search:
    """Prices a frame's features: a condition must save more bits than it takes to pick it out."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        simplest_first = sorted(frame.columns, key=lambda it: (it.level, len(it.needs)))
        self.columns = {feature: frame.columns[feature] for feature in simplest_first}
        self._tests: defaultdict[tuple[str, tuple[int, ...]], list[Feature]] = defaultdict(list)
        rivals: set[int] = set()
        self._bits: dict[int, float] = {}  # to pick out a feature of each level
        for feature, column in self.columns.items():
            rivals.add(column)
            self._bits[feature.level] = log2(len(rivals)) + feature.level + 1
            if literal := feature.holds or feature.absent:
                self._tests[literal.relation.name, literal.args].append(feature)

    def hints(self, effect: Literal, ended: Iterable[Literal] = ()) -> Hints:
        """Return the conditions to expect: only what is open ends, and only what is not begins."""
        expected = [(it, True) for it in ended]
        if effect.relation.kind != "E":
            expected.append((effect, effect.relation.kind == "-"))
        wanted = {(it.relation.name, it.args): holds for it, holds in expected}
        return {
            (feature, holds == bool(feature.holds))
            for sensation, holds in wanted.items()
            for feature in self._tests[sensation]
        }

    def cover(self, examples: int, positives: int, hints: Hints = ()) -> list[Conditions]:
        """Return conditions that cover the positives. Hinted ones come cheap."""
        found = list(self._cover(examples, positives, hints, 0))
        met = [meeting(self.columns, examples, conditions) for conditions in found]
        # Where chance plays a part, a small rule may be a run of luck.
        exact = union(met) == positives & examples
        if not exact and any(found) and any((it & positives).bit_count() < SMALL for it in met):
            found = list(self._cover(examples, positives, hints, LUCK_BITS))
        return KindSplitter(self.columns, examples, positives).split(found)

    def _cover(
        self, examples: int, positives: int, hints: Hints, surcharge: float
    ) -> Iterator[Conditions]:
        left = examples
        exceptions: Conditions = {}
        for _ in range(MAX_RULES):
            if not positives & left:
                return
            found = self._best(left, positives, self._prices(left, hints, surcharge))
            conditions = found or exceptions
            met = meeting(self.columns, examples, conditions)
            # A rule is judged on all that it meets, and must not owe its chance to those before it.
            borrowed = likely(met, positives) and not likely(met & left, positives)
            if not borrowed and all(self._worth(found, it, examples, positives) for it in found):
                yield conditions
            if not found:
                return
            if len(found) == 1:
                exceptions = exceptions | {f: not holds for f, holds in found.items() if f.deniable}
            left &= ~met

    def transferred(
        self, suggested: list[Conditions], examples: int, positives: int
    ) -> list[Conditions]:
        """Return another verb's rules for an effect in this frame's terms, if they help here too.

        They are judged together, since each alone may have been put to the test too seldom.
        """
        shapes = {feature.shape: feature for feature in reversed(self.columns) if feature.shape}
        translated = [
            {shapes[feature.shape]: True for feature in rule}
            for rule in suggested
            if all(holds and feature.shape in shapes for feature, holds in rule.items())
        ]
        saved = 0.0
        for rule in translated:
            # The last condition is judged among the examples that meet the rest.
            *first, _ = sorted(rule, key=lambda it: it.level)
            wider = meeting(self.columns, examples, dict.fromkeys(first, True))
            met = meeting(self.columns, wider, rule)
            saved += bits_saved(met, wider, positives)
        return translated if saved > 2 * HINT_BITS * len(translated) else []

    def _prices(self, examples: int, hints: Hints, surcharge: float) -> Price[Feature]:
        margin = log2(examples.bit_count()) / 2 + surcharge

        def price(feature: Feature, holds: bool) -> float:
            if not (holds or feature.deniable):
                return inf
            if (feature, holds) in hints:
                return HINT_BITS + surcharge
            return self._bits[feature.level] + margin + (not holds) / 2

        return price

    def _best(self, examples: int, positives: int, price: Price[Feature]) -> Conditions:
        if not examples & ~positives:
            return {}
        found = refine(self.columns, examples, positives, price)
        return self._pruned(found, examples, positives, price)

    def _pruned(
        self, conditions: Conditions, examples: int, positives: int, price: Price[Feature]
    ) -> Conditions:
        """Put simpler conditions in the place of others, and drop those not worth their price."""
        for feature, holds in list(conditions.items()):
            others = {f: value for f, value in conditions.items() if f is not feature}
            wider = meeting(self.columns, examples, others)
            # A denial counts as one level more.
            level = feature.level + (not holds or bool(feature.absent))
            simpler = (it for it in self.columns if it.level < level and it not in others)
            rivals = [(feature, holds), *((rival, True) for rival in simpler)]
            profits = [
                bits_saved(meeting(self.columns, wider, {f: value}), wider, positives)
                - price(f, value)
                for f, value in rivals
            ]
            conditions = others | dict([rivals[profits.index(max(profits))]])
        while conditions:
            profit = {
                feature: self._worth(conditions, feature, examples, positives)
                - price(feature, holds)
                for feature, holds in conditions.items()
            }
            worst = min(profit, key=profit.__getitem__)
            if profit[worst] > 0:
                break
            del conditions[worst]
        return conditions

    def _worth(self, conditions: Conditions, one: Feature, examples: int, positives: int) -> float:
        """Return the bits that one condition saves, given the others."""
        others = {feature: holds for feature, holds in conditions.items() if feature is not one}
        wider = meeting(self.columns, examples, others)
        met = meeting(self.columns, wider, {one: conditions[one]})
        rest = wider & ~met
        (hits, size), (rest_hits, rest_size) = counts(met, positives), counts(rest, positives)
        all_hits, all_size = counts(wider, positives)
        saved = evidence(hits, size, all_hits, all_size)
        doubt = evidence(all_hits, all_hits, all_hits, all_size)
        # A long log proves many slight ties, through causes that it does not show.
        least = LEAST_ODDS if saved >= LEAST_SHARE * doubt else STRONG_ODDS
        if not saved or hits * (rest_size - rest_hits) < least * rest_hits * (size - hits):
            return 0.0
        return saved / self._variance_inflation((met, rest), positives)

    def _variance_inflation(self, parts: tuple[int, int], positives: int) -> float:
        """Return how many examples are worth one, where a hidden cause brings outcomes in runs."""
        came = mask_of(positives, len(self.frame.rows))
        expected = changes = 1.0
        for part in parts:
            outcomes = came[mask_of(part, len(came))]
            expected += 2 * int(outcomes.sum()) * (1 - float(outcomes.mean()))
            changes += int(np.count_nonzero(outcomes[1:] != outcomes[:-1]))
        return max(1.0, 2 * expected / changes - 1)
