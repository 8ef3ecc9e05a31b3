"""Learns what a command leads to later: the end of a fight, or a seed that sprouts.

Each thing that the world does of itself is put down to the latest attempt that names the
same word. It gets rules if that attempt foretells it better than the mere passing of time would.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import ceil, floor, log10

import numpy as np

from mudserver.percepts import MICROS
from review.core.stream import Indices
from review.foresight.covering import evidence
from review.foresight.rules.bitsets import bitset_of, likely
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.frame import Conditions, Frame
from review.foresight.rules.history import History
from review.foresight.rules.matching import (
    NOTHING,
    PLAYER,
    PRIME,
    Literal,
    Relation,
    Rows,
    is_among,
)
from review.foresight.rules.selection import merged
from review.foresight.rules.templates import FEW, NEW, Occurrences

Suggested = dict[Literal, list[Conditions]]  # for each effect

LEAST_TIMES = 5
MAX_REPEATS = 1.3  # after one attempt: more is a process that goes on, and not its outcome
LEAST_LIFT, LEAST_BITS = 2, 16  # by which attempts must beat arbitrary moments
LEAST_GAIN = 0.15  # in chance, that a condition must bring
LEAST_SHARE = 0.05  # of the attempts, that must bear out a rule which is not sure
IN_TIME = 0.95  # the share of delays that a rule allows for


def later_drafts(search: Search, attempts: Rows, suggested: Suggested) -> list[Draft]:
    """Return rules for the events that follow these attempts or, failing any, the sensations.

    What makes the difference to the game's own attempts, such as blows, is suggested for these.
    """
    frame = search.frame
    effective = is_among(frame.rows.attempts, attempts.attempts)
    drafts: list[Draft] = []
    for kinds in ("E", "+-"):
        for relation, (_, spontaneous) in frame.history.percepts.items():
            if relation.kind in kinds and spontaneous.sum() >= LEAST_TIMES:
                for (_, args), within in _delayed_effects(frame, attempts, relation):
                    soon = frame.renewed(Literal(frame.history.soon(relation, within), args))
                    if _is_foretold(frame.rows[effective], soon, frame.history.size):
                        found = _drafts(search, soon, bitset_of(effective), suggested)
                        drafts += [replace(draft, within=within) for draft in found]
        if drafts:
            break
    return merged(drafts)


def _delayed_effects(
    frame: Frame, attempts: Rows, relation: Relation
) -> Iterator[tuple[Literal, float]]:
    """Yield what tends to come once after an attempt, with the seconds that it takes."""
    history = frame.history
    times, spontaneous = history.percepts[relation]
    ties = [
        (variable, attempts.words[variable], relation.words[:, at])
        for variable in frame.on.variables
        for at, slot in enumerate(relation.slots)
        if frame.may_be(variable, slot)
    ]
    entries = np.flatnonzero(spontaneous)
    sampled = is_among(attempts.attempts, frame.rows.attempts).mean()
    # Last, every percept is put down to the latest attempt, whatever their words.
    untied = PLAYER, np.zeros(len(attempts), np.intp), np.zeros(len(times), np.intp)
    for variable, attempt_words, percept_words in [*ties, untied]:
        keys = attempt_words * history.size + attempts.attempts
        causes = _latest(history, keys, percept_words[entries], relation.start[entries])
        rows = np.searchsorted(frame.rows.attempts, causes) % len(frame.rows)
        kept = (frame.rows.attempts[rows] == causes) & (times[entries] > history.times[causes])
        if kept.sum() < LEAST_TIMES:
            continue
        found = Occurrences(frame, relation, rows[kept], entries[kept])
        for template, fits in islice(found.templates(np.ones(len(found), np.bool_)), FEW):
            delays = times[found.entries[fits]] - history.times[causes[kept][fits]]
            like = template.fitting()
            # It must account for most of what is like it, and for more where no word ties them.
            if variable == PLAYER:
                tied = set(template.variables) <= {NEW}
                needed = 0.7 * (like & spontaneous).sum()
            else:
                tied = variable in template.args
                needed = 0.5 * (like & spontaneous & (percept_words != PLAYER)).sum()
            most = MAX_REPEATS * len(np.unique(found.rows[fits]))
            if not tied or not max(LEAST_TIMES, needed * sampled) <= len(delays) <= most:
                continue
            low, middle, high, longest = np.quantile(delays, [0.25, 0.5, 0.75, IN_TIME])
            spread = (high - low) / middle
            # Only its keeping time can speak for what commands also bring about at once, or for
            # what neither names an argument nor befalls the player.
            unprompted = spontaneous[like].mean() > (0.5 if spread < 0.5 else 0.9)
            personal = variable != PLAYER or (relation.kind == "E" and PLAYER in template.args)
            if unprompted and (personal or spread < 0.1):
                yield template, _rounded_up(longest / MICROS)


def _latest(history: History, keys: Indices, words: Indices, before: Indices) -> Indices:
    """Return the latest attempt of the same episode with each word. A key is a word and attempt."""
    keys = np.sort(np.append(keys, NOTHING))
    base = words * history.size
    latest = keys[np.searchsorted(keys, base + before, side="right") - 1] - base
    return np.where(latest >= history.episode_start[before], latest, NOTHING)


def _is_foretold(rows: Rows, soon: Literal, attempts: int) -> bool:
    """Say whether it comes far more often after the attempts than after arbitrary moments."""
    moments = np.arange(len(rows)) * PRIME % attempts
    order = np.argsort(moments)
    control = Rows(moments[order], rows[order].words)
    hits, anyway = int(rows.holds(soon).sum()), int(control.holds(soon).sum())
    saved = evidence(hits, len(rows), hits + anyway, 2 * len(rows))
    return hits > LEAST_LIFT * anyway and saved > (LEAST_BITS if anyway else LEAST_BITS / 2)


def _drafts(search: Search, template: Literal, effective: int, suggested: Suggested) -> list[Draft]:
    frame, args = search.frame, template.args
    examples = frame.defined(args)
    positives = bitset_of(frame.rows.holds(template)) & examples
    drafts = [
        Draft.of(frame, conditions, template, positives)
        for rules in suggested.values()
        for conditions in search.transferred(rules, examples, positives)
    ]
    drafts = [draft for draft in drafts if draft.likely]
    for conditions in search.cover(examples, positives):
        draft = Draft.of(frame, conditions, template, positives)
        # Much happens in between, so a condition stays only if it plainly raises the chance.
        for feature in reversed(conditions):
            fewer = {it: holds for it, holds in draft.conditions.items() if it is not feature}
            wider = Draft.of(frame, fewer, template, positives)
            draft = wider if wider.chance > draft.chance - LEAST_GAIN else draft
        size = draft.met.bit_count()
        is_new = all(10 * (other.met ^ draft.met).bit_count() > size for other in drafts)
        matters = draft.sure or draft.hits.bit_count() > LEAST_SHARE * effective.bit_count()
        if is_new and matters and draft.likely and likely(draft.hits, effective):
            drafts.append(draft)
    return [draft for draft in drafts if draft.hits.bit_count() >= LEAST_TIMES]


def _rounded_up(seconds: float) -> float:
    """Round up to two digits, or to one below 10.

    >>> [_rounded_up(seconds) for seconds in (0.42, 8.2, 30, 123.4)]
    [0.5, 9.0, 30.0, 130.0]
    """
    digits = floor(log10(seconds)) - (seconds >= 10)
    return round(ceil(seconds / 10.0**digits) * 10.0**digits, 6)
