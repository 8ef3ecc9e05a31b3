"""Splits a rule by the kinds of its things, where it would claim some for which it fails.

Greedy covering misses this in two ways. Where each kind of thing needs its own tool, neither kind
says anything alone. And where the player nearly always picks the right tool, any seems to work.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from math import comb, log2
from typing import NamedTuple

from review.foresight.covering import bits_saved, counts, evidence, meeting
from review.foresight.rules.bitsets import likely, union
from review.foresight.rules.frame import Conditions, Feature

Family = list[Feature]  # kinds of one term, of which a thing has just one
Cell = tuple[Feature, ...]  # a kind, or a pair of kinds

MAX_FAMILIES = 8  # that are tried, the nearest to the attempt first
MAX_CELLS = 32  # into which a rule is split
LUCK_BITS = 6.0
FAILING = 0.25  # the chance below which a cell fails
MOST = 0.9  # of a rule's hits, which its cells must keep
SEVERAL = 3  # partners with which a kind has worked, and with none failed, for any to do


class Split(NamedTuple):
    profit: float  # in bits
    working: list[Cell]
    failing: list[Cell]


def paired(conditions: Conditions) -> list[Feature]:
    """Return the kinds that conditions ask for, if they are of more than one term."""
    kinds = [it for it, holds in conditions.items() if holds and it.family]
    return kinds if len({it.family[0] for it in kinds}) > 1 else []


class KindSplitter:
    """Judges the rules for one effect. The columns are the simplest first."""

    def __init__(self, columns: Mapping[Feature, int], examples: int, positives: int) -> None:
        self.columns, self.examples, self.positives = columns, examples, positives

    def split(self, rules: list[Conditions]) -> list[Conditions]:
        found: list[Conditions] = []
        for rule in rules:
            met = self._met(rule)
            if not likely(met, self.positives):  # it is for what the others leave
                met &= ~union(map(self._met, found))
            found += self._by(rule, self._cells(met))
        if pair := next(filter(None, map(paired, found)), None):
            found = [self._paired_like(pair, rule) for rule in found]
        return list({self._met(rule): rule for rule in found}.values())

    def _met(self, rule: Conditions) -> int:
        return meeting(self.columns, self.examples, rule)

    def _cells(self, met: int) -> list[Cell]:
        """Return the cells in which the effect comes, if it plainly fails in others."""
        if not met & self.positives or not met & ~self.positives:
            return []
        families = list(islice(self._families(met & self.positives), MAX_FAMILIES))
        pairs = ((a, b) for a, b in combinations(families, 2) if a[0].family[0] != b[0].family[0])
        splits = (self._split(met, by) for by in chain(zip(families), pairs))
        best = max(splits, key=lambda it: it.profit, default=None)
        cells = _widened(best) if best and best.profit > 0 else []
        return cells if len(cells) <= MAX_CELLS else []

    def _families(self, hits: int) -> Iterator[Family]:
        """Yield the families that give a kind to each of these examples."""
        candidates: dict[object, dict[Feature, int]] = {}
        for feature, column in self.columns.items():
            if feature.family and (part := column & hits):
                candidates.setdefault(feature.family, {})[feature] = part
        for parts in candidates.values():
            # A kind overlaps each state that its things are in, but a state overlaps many kinds.
            overlaps = {it: sum(bool(parts[it] & part) for part in parts.values()) for it in parts}
            family, covered = [], 0
            for feature in sorted(parts, key=lambda it: (overlaps[it], -parts[it].bit_count())):
                if not parts[feature] & covered:
                    family.append(feature)
                    covered |= parts[feature]
            if covered == hits:
                yield family

    def _split(self, met: int, families: Sequence[Family]) -> Split:
        cells: dict[Cell, int] = {(): met}
        for family in families:
            cells = {
                (*cell, kind): part
                for cell, rows in cells.items()
                for kind in family
                if (part := rows & self.columns[kind])
            }
        records = {cell: counts(rows, self.positives) for cell, rows in cells.items()}
        failing = [cell for cell, (hits, size) in records.items() if hits < FAILING * size]
        working = [cell for cell in cells if cell not in failing]
        hits, size = counts(union(cells[cell] for cell in working), self.positives)
        all_hits, all_size = counts(met, self.positives)
        if 2 * hits <= size or hits < MOST * all_hits:
            return Split(0, working, failing)
        # Of many small cells some fail by chance, so saying which has its price.
        price = log2((len(cells) + 1) * comb(len(cells), len(failing))) + LUCK_BITS
        price += sum(family[0].level + 1 for family in families)
        return Split(evidence(hits, size, all_hits, all_size) - price, working, failing)

    def _paired_like(self, pair: list[Feature], rule: Conditions) -> Conditions:
        """Where it takes a pair of kinds, a rule that has worked with only one says which."""
        met = self._met(rule)
        if paired(rule) or not likely(met, self.positives):
            return rule
        alike = {kind.family for kind in pair}
        families = self._families(met & self.positives)
        kinds = [kind for kind, *others in families if not others and kind.family in alike]
        return self._by(rule, [(*kinds,)])[0] if len(kinds) == len(alike) else rule

    def _by(self, rule: Conditions, cells: list[Cell]) -> list[Conditions]:
        """Return a rule for each cell, without the conditions that only stood in for the kinds."""
        if not cells:
            return [rule]
        kinds = [dict.fromkeys(cell, True) for cell in cells]
        within = union(map(self._met, kinds))
        for feature in list(rule):
            fewer = {it: holds for it, holds in rule.items() if it is not feature}
            met, wider = within & self._met(rule), within & self._met(fewer)
            if bits_saved(met, wider, self.positives) < LUCK_BITS and likely(wider, self.positives):
                rule = fewer
        return [cell | rule for cell in kinds]


def _widened(split: Split) -> list[Cell]:
    """Return the cells that work, with one in place of all those of a kind that always does."""
    partners = Counter(chain(*split.working))
    always = {kind for kind, times in partners.items() if times >= SEVERAL}
    always -= {*chain(*split.failing)}
    cells = (next(((it,) for it in cell if it in always), cell) for cell in split.working)
    return list(dict.fromkeys(cells))
