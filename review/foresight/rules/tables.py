"""Finds where a sensation's next word follows from its last and the arguments, as on a map.

Such a table has a rule for each entry, even one that was seen once.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from operator import and_

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.covering import meeting
from review.foresight.rules.bitsets import bitset_of, likely, mask_of, union
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.frame import Feature
from review.foresight.rules.matching import NOTHING, Literal
from review.foresight.rules.templates import FEW, NEARLY_ALL, Occurrences

LEAST_AGREEMENT = 0.75  # between the outcomes of one entry
MAX_UNCONFIRMED = 30  # entries of a table in which hardly any has come twice
CONVINCING = 20  # times that an effect has come with an entry, and never failed to


def table(search: Search, ended: Literal, begun: Occurrences, left: Mask) -> list[Draft]:
    """Return the entries that say what begins in place of a sensation that ends, or none."""
    frame = search.frame
    changing = [at for at, arg in enumerate(ended.args) if frame.needs.get(arg)]
    for at, arg in enumerate(ended.args):
        left = left if at in changing else left & begun.fit(at, arg)
    found = begun[left]
    old = [ended.args[at] for at in changing]
    if not 0 < len(old) == len(set(old)) or not 0 < len(found) == len(np.unique(found.rows)):
        return []
    if begun.plainly(left):
        return []
    values = np.array([found.words[at] for at in changing]).T
    if (key := _key(found, old, values)) is None:
        return []
    entries = []
    for words, (value, came) in _outcomes(found, key, values).items():
        if NOTHING not in words and frame.history.vocabulary.unambiguous[[*words, *value]].all():
            fixed = list(zip(key, words, strict=True))
            met = reduce(and_, (frame.equal(term, word) for term, word in fixed))
            conditions = {Feature(0, frame.needs[it[0]], same=it): True for it in fixed}
            new = dict(zip(old, value, strict=True))
            then = [Literal(begun.relation, ended.args).replaced(new)]
            entry = words[-len(old) :], words[: -len(old)], value
            entries.append(Draft(frame, conditions, then, met, came, entry=entry))
    return list(_guarded(search, entries))


def _key(found: Occurrences, old: list[int], values: Indices) -> list[int] | None:
    """Return the arguments and old terms that settle the values, if any do."""
    arguments = found.frame.on.variables
    choices = [[], *([argument] for argument in arguments), arguments]
    fits = [(*_agreement(found, [*chosen, *old], values), chosen) for chosen in choices]
    agreement, repeats, chosen = max(fits, key=lambda fit: fit[0] - 0.001 * len(fit[2]))
    if not repeats and len(arguments) == 1:
        chosen = arguments  # nothing yet shows that the argument does not matter
    frame = found.frame
    # A place is come back to, as a serial number is not.
    recurs = np.isin(frame.needs[old[0]][-1].relation.words, values).sum() > np.unique(values).size
    plausible = len(found) <= MAX_UNCONFIRMED and (arguments or recurs)
    if agreement < LEAST_AGREEMENT or not (repeats >= 0.1 * len(found) or plausible):
        return None
    # One value is a constant, unless just a few keys have led to it and others have not.
    few_ways = len(found) - repeats <= FEW and 2 * len(found) < len(frame.rows)
    return [*chosen, *old] if (values != values[0]).any() or few_ways else None


def _agreement(found: Occurrences, key: list[int], values: Indices) -> tuple[float, int]:
    """Return how often a key that comes again has its last value, and how often one comes again."""
    keys = np.array([found.frame.rows.words[term][found.rows] for term in key])
    order = np.lexsort(keys)
    again = np.count_nonzero(np.diff(keys[:, order]), axis=0) == 0
    agree = np.count_nonzero(np.diff(values[order], axis=0), axis=1) == 0
    return float(agree[again].mean()) if again.any() else 1.0, int(again.sum())


def _outcomes(
    found: Occurrences, key: list[int], values: Indices
) -> dict[tuple[int, ...], tuple[tuple[int, ...], int]]:
    """Return each key's commonest value, and the rows in which that came."""
    keys = zip(*(found.frame.rows.words[term][found.rows].tolist() for term in key), strict=True)
    rows: dict[tuple[int, ...], dict[tuple[int, ...], list[int]]] = {}
    for row, words, value in zip(found.rows.tolist(), keys, values.tolist(), strict=True):
        rows.setdefault(words, {}).setdefault(tuple(value), []).append(row)
    commonest = {words: max(its.items(), key=lambda it: len(it[1])) for words, its in rows.items()}
    marked = found.frame.rows.marked
    return {
        words: (value, bitset_of(marked(np.array(at)))) for words, (value, at) in commonest.items()
    }


def _guarded(search: Search, entries: list[Draft]) -> Iterator[Draft]:
    """Add the conditions under which entries hold, which are first learned from all together."""
    tried = union(entry.met for entry in entries)
    came = union(entry.hits for entry in entries)
    guards = [
        guard
        for guard in search.cover(tried, came)
        if likely(meeting(search.columns, tried, guard), came)
    ]
    if not likely(came, union(meeting(search.columns, came, it) for it in guards)):
        return
    hints = {condition for guard in guards for condition in guard.items()}
    learned = [search.cover(entry.met, entry.hits, hints) or [{}] for entry in entries]
    # What a third of the entries are seen to need, the others are taken to need too.
    needed = Counter(condition for found in learned for condition in found[0].items())
    shared = dict(it for it, times in needed.items() if 3 * times >= len(entries) > 3)
    for entry, found in zip(entries, learned, strict=True):
        for number, conditions in enumerate(found):
            met = meeting(search.columns, entry.met, conditions)
            if (narrower := meeting(search.columns, met, shared)) & entry.hits == met & entry.hits:
                conditions, met = shared | conditions, narrower
            if not number or likely(met, entry.hits):
                conditions = entry.conditions | conditions
                yield replace(entry, conditions=conditions, then=[*entry.then], met=met)


def fill(entries: list[Draft], left: dict[Occurrences, Mask]) -> None:
    """Give a table's entries each effect that depends on the entry alone, and mark it explained."""
    frame = entries[0].frame
    entry_of = np.full(len(frame.rows), NOTHING)
    known = frame.history.vocabulary.lasting.copy()
    firsts: dict[object, int] = {}  # of the drafts for one entry
    for number, draft in enumerate(entries):
        entry_of[mask_of(draft.came, len(entry_of))] = firsts.setdefault(draft.entry, number)
        known[[word for words in draft.entry or () for word in words]] = True
    for effect in left:
        chosen = left[effect] & (entry_of[effect.rows] >= 0)
        for words in effect.words:
            chosen &= known[words]
        tabulated = effect.relation.key == entries[0].then[0].relation.key
        is_background = effect.relation in frame.history.background and not tabulated
        settled = np.flatnonzero(chosen)[_settled(effect[chosen], entry_of, is_background)]
        left[effect][settled] = False
        numbers, first = entry_of[effect.rows[settled]], effect.entries[settled]
        cells = np.unique(np.column_stack([numbers, effect.relation.words[first]]), axis=0)
        literals: dict[int, list[Literal]] = {}
        for number, *words in cells.tolist():
            literals.setdefault(number, []).append(Literal(effect.relation, tuple(words)))
        for draft in entries:
            if draft.then[0].relation is effect.relation:
                left[effect] &= ~(effect.fitting(draft.then[0]) & effect.among(draft.came))
                if min(draft.then[0].args) < 0:
                    continue  # it is of an argument, which the constants would tie down
            draft.then += literals.get(firsts[draft.entry], [])


def _settled(found: Occurrences, entry_of: Indices, is_background: bool) -> Mask:
    """Say which always come with their entry, and not by chance.

    One that came with an entry just once is trusted if the same percept, or else its whole
    relation, always comes wherever it comes at all.
    """
    percept = np.zeros(len(found), np.intp)
    for words in found.words:
        percept = np.unique(percept * (words.max(initial=0) + 1) + words, return_inverse=True)[1]
    cells = percept * len(entry_of) + entry_of[found.rows]
    cells, cell_of, times = np.unique(cells, return_inverse=True, return_counts=True)
    percept, entry = np.divmod(cells, len(entry_of))
    sizes = np.bincount(entry_of[entry_of >= 0])[entry]
    came, tried = np.bincount(percept, times), np.bincount(percept, sizes)
    repeats, regular = np.bincount(percept, times - 1), came.sum() >= NEARLY_ALL * tried.sum()
    if is_background:
        confirmed = np.full(len(came), regular and repeats.sum() > FEW)
    else:
        confirmed = (repeats > 1) | regular
    trusted = ((came >= NEARLY_ALL * tried) & confirmed)[percept] | (times >= CONVINCING)
    settled: Mask = (trusted & (times == sizes))[cell_of]
    return settled
