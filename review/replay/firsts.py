"""Firsts: when each kind of event began. One that was slow to begin, and then kept coming, is
often something that the player had to work out."""

import shlex
from typing import NamedTuple

import numpy as np

from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from review.core.stream import first_occurrences
from review.replay.log import Log, Words, shown

MOST_FIRSTS = 100
LEAST_LATENESS = 3  # nats; of events that are spread evenly, one in twenty begins so late
PARTS = 240  # of the log; an event counts once in each, since many come in runs
BINS = 48  # of a picture


class First(NamedTuple):
    row: int
    text: str  # with stars for serial numbers
    pattern: str  # the same, for a search
    times: int
    spread: list[float]  # how often it came in each part of the log, over the most in any


def find_firsts(log: Log) -> list[First]:
    """Return the kinds that came again, the slowest to begin first; or none, if none was slow."""

    def starred(word: str) -> str:
        stem = without_serial(word)
        return SELF if word in log.players else word if stem == word else f"{stem}*"

    def pattern(words: Words) -> Words:
        return (*words[:2], *map(starred, words[2:])) if words[0] == "E" else ()

    groups, patterns = log.grouped(pattern)
    rows = first_occurrences(groups.astype(np.int32), len(patterns))
    rows = rows[log.kinds[rows] == "E"]
    parts = np.bincount(
        np.unique(groups * PARTS + np.arange(len(log)) * PARTS // len(log)) // PARTS
    )
    # How unlikely it is that all its returns would fall so late, if they could fall anywhere.
    lateness = (1 - parts[groups[rows]]) * np.log1p(-rows / len(log))
    if not (lateness >= LEAST_LATENESS).any():
        return []
    firsts = []
    for index in np.argsort(-lateness, kind="stable")[: min(MOST_FIRSTS, np.sum(lateness > 0))]:
        row = int(rows[index])
        (matches,) = np.nonzero(groups == groups[row])
        counts, words = np.bincount(matches * BINS // len(log), None, BINS), patterns[groups[row]]
        quoted = (word if word.rstrip("*").isalnum() else shlex.quote(word) for word in words)
        spread = (counts / counts.max()).tolist()
        firsts.append(First(row, log.said(words), shown(" ".join(quoted)), len(matches), spread))
    return firsts
