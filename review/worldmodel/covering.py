"""Finds the fewest conditions under which something comes: covering by FOIL (Quinlan, 1990).

A condition must save more bits than it costs, which is Rissanen's minimum description length.
"""

from itertools import combinations, islice
from math import comb, log2
from typing import NamedTuple

import numpy as np

from review.worldmodel.conditions import LUCK, Condition, Conditions, Conjunction
from review.worldmodel.rows import Rows, bits, each_bits, evidence, members, share, union

MOST_CONDITIONS = 8
MOST_RULES = 32
MOST_FAMILIES = 10


class Cover(NamedTuple):
    rules: list[Conjunction]
    profit: float = 0.0  # the bits that they save, less their price
    is_by_kinds: bool = False  # each kind has about one partner


def cover(conditions: Conditions, rows: Rows, positives: Rows) -> Cover:
    """Return alternatives, of which the positives meet one: an empty one, if no other pays."""
    positives &= rows
    if positives == rows:
        return Cover([()])
    options = (
        Cover([()]),
        _greedily(conditions, rows, positives),
        _by_kinds(conditions, rows, positives),
    )
    return max(options, key=lambda it: it.profit)


def necessary(conditions: Conditions, rows: Rows, positives: Rows) -> Conjunction:
    """Return the conditions without which the positives never come, as few as will do."""
    common, rule = conditions.common_to(positives), list[Condition]()
    while common and len(rule) < MOST_CONDITIONS:
        gains = {
            it: evidence(conditions.rows[it], rows, positives) - conditions.price[it]
            for it in common
        }
        common = [it for it in common if gains[it] > 0]
        if common:
            rule.append(best := max(common, key=gains.__getitem__))
            rows &= conditions.rows[best]
    return tuple(rule)


def most_saved(conditions: Conditions, rows: Rows, positives: Rows) -> float:
    """Return the most bits that any one condition saves, whichever way it points."""
    all_hits, all_size = (rows & positives).bit_count(), rows.bit_count()
    hits, size = conditions.count(rows & positives), conditions.count(rows)
    lengths = each_bits(hits, size) + each_bits(all_hits - hits, all_size - size)
    return bits(all_hits, all_size) - float(lengths.min(initial=all_size))


def _greedily(conditions: Conditions, rows: Rows, positives: Rows) -> Cover:
    rules, left, profit = list[Conjunction](), rows, 0.0
    independence = _independence(rows, positives)
    while positives & left and len(rules) < MOST_RULES:
        if not (rule := _refined(conditions, left, positives & left, independence)):
            break
        met = conditions.meeting(rule, left)
        profit += evidence(met, left, positives) - sum(map(conditions.price.__getitem__, rule))
        rules.append(rule)
        left &= ~met
    return Cover(rules, profit)


def _refined(
    conditions: Conditions, rows: Rows, positives: Rows, independence: float
) -> Conjunction:
    """Add the best condition while one earns its price, then drop those that no longer do."""
    rule, met = list[Condition](), rows
    while len(rule) < MOST_CONDITIONS and met & ~positives:
        if not (best := _best(conditions, met, positives, independence)):
            break
        rule.append(best)
        met &= conditions.rows[best]
    for condition in rule[:-1]:
        wider = conditions.meeting((it for it in rule if it != condition), rows)
        if evidence(met, wider, positives) < conditions.price[condition]:
            rule.remove(condition)
            met = wider
    return tuple(rule)


def _best(
    conditions: Conditions, rows: Rows, positives: Rows, independence: float
) -> Condition | None:
    all_hits, all_size = (rows & positives).bit_count(), rows.bit_count()
    hits, size = conditions.count(rows & positives), conditions.count(rows)
    # It must be needed, or double the odds, or it is more likely to stand in for something unseen.
    doubles = hits * (all_size - all_hits) >= 2 * all_hits * (size - hits)
    at = np.flatnonzero((hits > 0) & (size < all_size) & (doubles | (hits == all_hits)))
    hits, size = hits[at], size[at]
    saved = bits(all_hits, all_size) - each_bits(hits, size)
    saved -= each_bits(all_hits - hits, all_size - size)
    is_exact = (hits == size) & (hits == all_hits)
    earns = np.where(is_exact, saved + LUCK, saved * independence) > conditions.prices[at]
    if not earns.any():
        return None
    best = np.where(earns, saved - conditions.prices[at], -np.inf).argmax()
    if not is_exact[best]:  # FOIL's gain overlooks the positives that are left for other rules
        gain = hits * np.log2(hits * all_size / (size * all_hits))
        best = np.where(earns, gain - conditions.prices[at], -np.inf).argmax()
    return conditions.listed[int(at[best])]


def _independence(rows: Rows, positives: Rows) -> float:
    """Outcomes that come in streaks count for less: by their runs, over those that chance gives."""
    outcomes = np.isin([*members(rows)], [*members(positives)])
    expected = 2 * outcomes.sum() * (~outcomes).sum() / len(outcomes)
    return float(min(1, max(0.25, (np.count_nonzero(np.diff(outcomes)) + 1) / expected)))


def _by_kinds(conditions: Conditions, rows: Rows, positives: Rows) -> Cover:
    """Find pairs that matter only together, as a weapon and the monster that fears it do.

    Greedy steps miss them, since neither helps alone.
    """
    families = (
        [it for it in family if conditions.rows[it] & rows] for family in conditions.families
    )
    fitting = (
        family
        for family in families
        if len(family) > 1
        and share(union(map(conditions.rows.__getitem__, family)), positives) > 0.9
    )
    pairs = combinations(islice(fitting, MOST_FAMILIES), 2)
    splits = (_split(conditions, rows, positives, *pair) for pair in pairs)
    return max(splits, key=lambda it: it.profit, default=Cover([]))


def _split(
    conditions: Conditions,
    rows: Rows,
    positives: Rows,
    kinds: list[Condition],
    others: list[Condition],
) -> Cover:
    parts = ((kind, rows & conditions.rows[kind]) for kind in kinds)
    cells = {
        (kind, other): cell
        for kind, part in parts
        for other in others
        if (cell := part & conditions.rows[other])
    }
    fruitful = {pair: cell for pair, cell in cells.items() if cell & positives}
    usual = sum(share(positives, it) * (it & positives).bit_count() for it in fruitful.values())
    working = [
        pair
        for pair, cell in fruitful.items()
        if 4 * share(positives, cell) * positives.bit_count() > usual
    ]
    met = union(cells[pair] for pair in working)
    if share(positives, met) <= 0.5 or len(working) > min(MOST_RULES, len(cells) - 1):
        return Cover([])
    price = log2(len(cells) * comb(len(cells), len(working)))
    price += conditions.price[kinds[0]] + conditions.price[others[0]] - LUCK
    return Cover(
        [*working],
        evidence(met, rows, positives) - price,
        len(working) <= max(len(kinds), len(others)),
    )
