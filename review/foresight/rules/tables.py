"""Finds where a sensation's next word follows from its last and the arguments, as on a map.

Such a table has a rule for each entry, even one that was seen once.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.covering import meeting
from review.foresight.rules.conditions import Conditions, Search, counts, likely
from review.foresight.rules.drafts import Draft
from review.foresight.rules.frame import Feature
from review.foresight.rules.matching import NOTHING, Literal, bits
from review.foresight.rules.templates import Occurrences

LEAST_AGREEMENT = 0.75  # between the outcomes of one entry
MAX_UNCONFIRMED = 30  # entries of a table in which hardly any has come twice


def table(search: Search, ended: Literal, begun: Occurrences, left: Mask) -> list[Draft]:
    """Return the entries that say what begins in place of a sensation that ends, or none."""
    frame = search.frame
    changing = [at for at, arg in enumerate(ended.args) if frame.needs.get(arg)]
    for at, arg in enumerate(ended.args):
        left = left if at in changing else left & begun.fit(at, arg)
    found = begun[left]
    if not changing or not 0 < len(found) == len(np.unique(found.rows)):
        return []
    _, named = next(found.templates(np.ones(len(found), np.bool_), plain=True), (None, left[:0]))
    if named.sum() > 0.9 * len(found):
        return []
    old = [ended.args[at] for at in changing]
    values = np.array([found.words[at] for at in changing]).T
    arguments = frame.on.variables
    choices = [[], *([argument] for argument in arguments), arguments]
    fits = [(*_agreement(found, [*old, *chosen], values), chosen) for chosen in choices]
    agreement, repeats, chosen = max(fits, key=lambda fit: fit[0] - 0.001 * len(fit[2]))
    confirmed = repeats >= 0.1 * len(found) or (chosen and len(found) <= MAX_UNCONFIRMED)
    if agreement < LEAST_AGREEMENT or not confirmed:
        return []
    key = [*chosen, *old]
    entries = []
    for words, (value, came) in _entries(found, key, values).items():
        if NOTHING not in words and frame.history.speakable[[*words, *value]].all():
            rows = np.logical_and.reduce(
                [frame.rows.words[t] == w for t, w in zip(key, words, strict=True)]
            )
            conditions = {
                Feature(0, frame.needs[term], same=(term, word)): True
                for term, word in zip(key, words, strict=True)
            }
            effect = Literal(begun.relation, ended.args).replaced(
                dict(zip(old, value, strict=True))
            )
            entries.append(Draft(frame, conditions, [effect], bits(rows), came, entry=True))
    return list(_guarded(search, entries))


def _agreement(found: Occurrences, key: list[int], values: Indices) -> tuple[float, int]:
    """Return how often a key that comes again has the value that it last had, and how often it comes."""
    keys = np.array([found.frame.rows.words[term][found.rows] for term in key])
    order = np.lexsort(keys)
    again = ~np.diff(keys[:, order]).any(axis=0)
    agree = ~np.diff(values[order], axis=0).any(axis=1)
    return float(agree[again].mean()) if again.any() else 1.0, int(again.sum())


def _entries(
    found: Occurrences, key: list[int], values: Indices
) -> dict[tuple[int, ...], tuple[tuple[int, ...], int]]:
    """Return each key's commonest value, and the rows in which that came."""
    keys = zip(*(found.frame.rows.words[term][found.rows].tolist() for term in key), strict=True)
    rows: dict[tuple[tuple[int, ...], tuple[int, ...]], list[int]] = {}
    for row, words, value in zip(found.rows.tolist(), keys, values.tolist(), strict=True):
        rows.setdefault((words, tuple(value)), []).append(row)
    entries = dict.fromkeys((words for words, _ in rows), ((0,), 0))
    for (words, value), at in rows.items():
        if len(at) > entries[words][1].bit_count():
            entries[words] = value, bits(found.frame.rows.marked(np.array(at)))
    return entries


def _guarded(search: Search, entries: list[Draft]) -> Iterator[Draft]:
    """Add the conditions under which the entries hold, which are learned from them all together."""
    tried = came = 0
    for entry in entries:
        tried, came = tried | entry.met, came | entry.hits
    guards = [conditions for conditions, met in search.cover(tried, came) if likely(met, came)]
    covered = 0
    for guard in guards:
        covered |= meeting(search.columns, came, guard)
    if 2 * covered.bit_count() < came.bit_count():
        return
    hints = [condition for guard in guards for condition in guard.items()]
    learned = [list(search.cover(entry.met, entry.hits, hints)) for entry in entries]
    # What many entries are seen to need, the others are taken to need too.
    needed = Counter(
        it for found in learned for conditions, _ in found[:1] for it in conditions.items()
    )
    shared: Conditions = dict(it for it, times in needed.items() if 3 * times >= len(entries) > 3)
    for entry, found in zip(entries, learned, strict=True):
        good = [(conditions, met) for conditions, met in found if likely(met, entry.hits)]
        for conditions, met in good or [({}, entry.met)]:
            narrower = meeting(search.columns, met, shared)
            if counts(narrower, entry.hits)[0] == counts(met, entry.hits)[0]:
                conditions, met = shared | conditions, narrower
            yield Draft(
                entry.frame,
                entry.conditions | conditions,
                [*entry.then],
                met,
                met & entry.hits,
                True,
            )
