"""When each kind of event first came, and when it became clearly more frequent.

In a learner's log these are its discoveries. A kind is an event with stars for serial numbers.
"""

import shlex
from collections import defaultdict
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from review.core.stream import Indices, first_occurrences
from review.replay.log import Log, Words, shown

MOST_NAMES, MOST_OF_A_NAME = 24, 14  # among the firsts; the commonest are kept
MOST_TURNS = 15
LEAST_EVIDENCE = 7  # nats
PARTS, LEAST_PART = 240, 20  # of the log, and its percepts; an event counts once in each part
BINS = 48  # of a picture


class First(NamedTuple):
    row: int
    arguments: str
    pattern: str  # for a search
    times: int


class Turn(NamedTuple):
    row: int
    text: str
    pattern: str
    first: int  # the row at which it first came, perhaps by luck
    before: int  # how many times it had come
    since: int
    spread: list[float]  # how often it came in each part of the log, over the most in any


def find_firsts(log: Log) -> dict[str, list[First]]:
    """For each name that events of several kinds share, return those kinds as they first came."""
    groups, kinds = log.event_kinds
    rows, times = first_occurrences(groups.astype(np.int32), len(kinds)), np.bincount(groups)
    named = defaultdict[str, list[First]](list)
    for row in sorted(rows[log.kinds[rows] == "E"].tolist(), key=lambda row: -times[groups[row]]):
        kind, count = kinds[groups[row]], int(times[groups[row]])
        if len(named[kind[1]]) < MOST_OF_A_NAME:
            arguments = shown(" ".join(kind[2:] or kind[1:]))
            named[kind[1]].append(First(row, arguments, _pattern(kind), count))
    varied = [name for name, firsts in named.items() if len(firsts) > 1][:MOST_NAMES]
    return {shown(name): sorted(named[name]) for name in sorted(varied)}


def find_turns(log: Log) -> list[Turn]:
    """Return the sharpest first."""
    groups, kinds = log.event_kinds
    turns = []
    for row in _sharpest_rises(groups, np.flatnonzero(log.kinds == "E")):
        rows, kind = np.flatnonzero(groups == groups[row]), kinds[groups[row]]
        before, since = int(np.sum(rows < row)), int(np.sum(rows >= row))
        counts = np.bincount(rows * BINS // len(log), minlength=BINS)
        spread = (counts / counts.max()).tolist()
        text, pattern = log.spelled(kind), _pattern(kind)
        turns.append(Turn(row, text, pattern, int(rows[0]), before, since, spread))
    return turns


def _pattern(kind: Words) -> str:
    return shown(" ".join(it if it.rstrip("*").isalnum() else shlex.quote(it) for it in kind))


def _sharpest_rises(groups: Indices, rows: Indices) -> list[int]:
    """Return at most one of these rows for each group: that from which its rate most rose."""
    size = min(PARTS, 1 + len(groups) // LEAST_PART)
    cells, firsts = np.unique(groups[rows] * size + rows * size // len(groups), return_index=True)
    group, part = np.divmod(cells, size)
    before, total = np.arange(len(cells)) - group.searchsorted(group), np.bincount(group)[group]
    evidence = (
        _log_likelihood(before, part)
        + _log_likelihood(total - before, size - part)
        - _log_likelihood(total, size)
    )
    rises = np.flatnonzero((evidence >= LEAST_EVIDENCE) & (before * size < total * part))
    rises = rises[np.argsort(-evidence[rises], kind="stable")]
    best = np.sort(np.unique(group[rises], return_index=True)[1])
    return [int(row) for row in rows[firsts[rises[best[:MOST_TURNS]]]]]


def _log_likelihood(hits: Indices, trials: Indices | int) -> NDArray[np.float64]:
    """Return the log likelihood of the trials, at their own rate."""
    shares = (
        count * np.log(np.maximum(count, 1) / np.maximum(trials, 1))
        for count in (hits, trials - hits)
    )
    return np.asarray(sum(shares))
