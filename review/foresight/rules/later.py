"""Learns what a command leads to later: the end of a fight, or a seed that sprouts.

Each thing that the world does of itself is laid at the door of the latest attempt that names the
same word. It gets rules if that attempt foretells it better than the mere passing of time would.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from math import ceil, floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import MICROS
from review.core.stream import Indices
from review.foresight.rules.conditions import Conditions, Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.frame import Frame
from review.foresight.rules.history import Relation
from review.foresight.rules.matching import NOTHING, Literal, Rows, bits
from review.foresight.rules.templates import FEW, Occurrences

LEAST_TIMES = 5
MAX_REPEATS = 1.3  # after one attempt: more is a process that goes on, and not its outcome
MAX_COVERED = 0.4  # of the log's time, by the waits after attempts
IN_TIME = 0.95  # the share of delays that a rule allows for


class Sequel(NamedTuple):
    template: Literal
    delays: NDArray[np.float64]  # in microseconds


def later_drafts(search: Search, attempts: Rows, suggested: list[Conditions]) -> list[Draft]:
    """Return rules for the events that follow these attempts or, failing any, the sensations.

    What makes the difference to the game's own attempts, such as blows, is suggested for these.
    """
    frame = search.frame
    drafts: list[Draft] = []
    for kinds in ("E", "+-"):
        for relation in frame.history.percepts:
            if relation.kind in kinds:
                for sequel in _sequels(frame, attempts, relation):
                    drafts += _drafts(search, sequel, suggested)
        if drafts:
            break
    return drafts


def _sequels(frame: Frame, attempts: Rows, relation: Relation) -> Iterator[Sequel]:
    history = frame.history
    times, unasked = history.percepts[relation]
    ties: list[tuple[int | None, int]] = [(None, 0)]
    ties += [
        (variable, at)
        for variable in frame.on.variables
        for at, slot in enumerate(relation.slots)
        if frame.may_be(variable, slot)
    ]
    for variable, at in ties if unasked.sum() >= LEAST_TIMES else []:
        mine = attempts.words[variable] if variable else np.zeros(len(attempts), np.intp)
        its = relation.words[:, at] if variable else np.zeros(len(times), np.intp)
        entries = np.flatnonzero(unasked & np.isin(its, mine, kind="table"))
        causes = _latest(frame, mine * history.size + attempts.attempts, its, relation, entries)
        rows = np.searchsorted(frame.rows.attempts, causes) % len(frame.rows)
        kept = (frame.rows.attempts[rows] == causes) & (times[entries] > history.times[causes])
        if kept.sum() < LEAST_TIMES:
            continue
        found = Occurrences(frame, relation, rows[kept], entries[kept])
        for template, fits in islice(found.templates(np.ones(len(found), np.bool_)), FEW):
            about = set(template.args) & set(frame.on.variables)
            if (variable in about) if variable else not about:
                delays = times[found.entries[fits]] - history.times[causes[kept][fits]]
                once = LEAST_TIMES <= len(delays) <= MAX_REPEATS * len(np.unique(found.rows[fits]))
                like = template.fitting()
                # What commands also bring about at once counts only if it keeps time.
                low, middle, high = np.quantile(delays, [0.25, 0.5, 0.75])
                own_accord = unasked[like].mean() > (0.5 if high - low < middle / 2 else 0.9)
                once &= bool(variable) or len(delays) > 0.7 * (like & unasked).sum()
                if once and own_accord and _covered(frame, attempts, mine, 2 * high) < MAX_COVERED:
                    yield Sequel(template, delays)


def _latest(
    frame: Frame, attempts: Indices, words: Indices, relation: Relation, entries: Indices
) -> Indices:
    """Return the latest attempt of its episode with each entry's word. Attempts come as keys."""
    history, before = frame.history, relation.start[entries]
    keys = np.sort(np.append(attempts, NOTHING))
    base = words[entries] * history.size
    latest = keys[np.searchsorted(keys, base + before, side="right") - 1] - base
    return np.where(latest >= history.episode_start[before], latest, NOTHING)


def _covered(frame: Frame, attempts: Rows, words: Indices, wait: float) -> float:
    """Return the share of the time that lies within a wait after an attempt with a given word."""
    times = frame.history.times
    order = np.argsort(words, kind="stable")
    gaps = np.diff(times[attempts.attempts[order]], append=np.inf)
    gaps[:-1][np.diff(words[order]) != 0] = np.inf
    covered = np.bincount(words[order], np.minimum(gaps, wait))
    return float(covered[words].mean() / max(times[-1] - times[0], 1))


def _drafts(search: Search, sequel: Sequel, suggested: list[Conditions]) -> list[Draft]:
    frame, (percepts, args) = search.frame, sequel.template
    within = _rounded_up(np.quantile(sequel.delays, IN_TIME) / MICROS)
    template = Literal(frame.history.soon(percepts, within), args)
    examples = frame.defined(args)
    positives = bits(frame.rows.holds(template)) & examples
    drafts = []
    for conditions in suggested:
        if mine := search.borne_out(conditions, examples, positives):
            drafts.append(Draft.of(frame, mine, template, positives))
    for conditions in search.cover(examples, positives):
        draft = Draft.of(frame, conditions, template, positives)
        if draft.likely and all(other.met != draft.met for other in drafts):
            drafts.append(draft)
    return [replace(draft, within=within) for draft in drafts]


def _rounded_up(seconds: float) -> float:
    """Round up to two digits, or to one below 10.

    >>> [_rounded_up(seconds) for seconds in (0.42, 8.2, 30, 123.4)]
    [0.5, 9.0, 30.0, 130.0]
    """
    digits = floor(log10(seconds)) - (seconds >= 10)
    return round(ceil(seconds / 10.0**digits) * 10.0**digits, 6)
