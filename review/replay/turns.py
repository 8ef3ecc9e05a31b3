"""Turning points: where a kind of event that had been rare, or unknown, became regular.

In a learner's log these are its discoveries. A first success may be luck, so it is the rise in the
rate that is sought, by a likelihood ratio.
"""

import shlex
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from review.core.stream import Indices
from review.replay.log import Log, Words, shown

MOST_TURNS = 25
LEAST_EVIDENCE = 7  # nats
PARTS, LEAST_PART = 240, 20  # of the log, and its percepts; an event counts once in each part
BINS = 48  # of a picture


class Turn(NamedTuple):
    row: int
    text: str  # with stars for serial numbers
    pattern: str  # the same, for a search
    first: int  # the row at which it first came
    before: int  # how many times it had come
    since: int
    spread: list[float]  # how often it came in each part of the log, over the most in any


def find_turns(log: Log) -> list[Turn]:
    """Return the sharpest first."""

    def starred(word: str) -> str:
        stem = without_serial(word)
        return SELF if word in log.players else word if stem == word else f"{stem}*"

    def pattern(words: Words) -> Words:
        return (*words[:2], *map(starred, words[2:])) if words[0] == "E" else ()

    groups, patterns = log.grouped(pattern)
    turns = []
    for row in _sharpest_rises(groups, np.flatnonzero(log.kinds == "E")):
        (rows,) = np.nonzero(groups == groups[row])
        counts, words = np.bincount(rows * BINS // len(log), None, BINS), patterns[groups[row]]
        quoted = (word if word.rstrip("*").isalnum() else shlex.quote(word) for word in words)
        texts, before = (log.said(words), shown(" ".join(quoted))), int(rows.searchsorted(row))
        spread = (counts / counts.max()).tolist()
        turns.append(Turn(row, *texts, int(rows[0]), before, len(rows) - before, spread))
    return turns


def _sharpest_rises(groups: Indices, rows: Indices) -> list[int]:
    """Return at most one of these rows for each group: that from which its rate most rose."""
    size = min(PARTS, 1 + len(groups) // LEAST_PART)
    cells, firsts = np.unique(groups[rows] * size + rows * size // len(groups), return_index=True)
    group, part = np.divmod(cells, size)
    before, total = np.arange(len(cells)) - group.searchsorted(group), np.bincount(group)[group]
    evidence = _fit(before, part) + _fit(total - before, size - part) - _fit(total, size)
    rises = np.flatnonzero((evidence >= LEAST_EVIDENCE) & (before * size < total * part))
    rises = rises[np.argsort(-evidence[rises], kind="stable")]
    best = np.sort(np.unique(group[rises], return_index=True)[1])
    return [int(row) for row in rows[firsts[rises[best[:MOST_TURNS]]]]]


def _fit(hits: Indices, trials: Indices | int) -> NDArray[np.float64]:
    """Return the log likelihood of the trials, at their own rate."""
    shares = (
        count * np.log(np.maximum(count, 1) / np.maximum(trials, 1))
        for count in (hits, trials - hits)
    )
    return np.asarray(sum(shares))
