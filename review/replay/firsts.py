"""Firsts: events that began late and then kept coming, as when a player has found a way."""

from typing import NamedTuple

import numpy as np

from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from review.core.stream import first_occurrences
from review.replay.log import Log, Words

MOST_FIRSTS = 30
LEAST_TIMES = 5
BY_CHANCE = 0.001  # that any event is listed, were each spread evenly over the log
BINS = 48


class First(NamedTuple):
    row: int
    pattern: Words  # with stars for serial numbers
    times: int
    spread: list[float]  # how often it came in each part of the log, over the most in any


def find_firsts(log: Log) -> list[First]:
    """Return the least likely late starts, in the log's order."""

    def pattern(words: Words) -> Words:
        return (*words[:2], *map(starred, words[2:])) if words[0] == "E" else ()

    def starred(word: str) -> str:
        stem = without_serial(word)
        return SELF if word in log.players else word if stem == word else f"{stem}*"

    groups, patterns = log.grouped(pattern)
    rows = first_occurrences(groups.astype(np.int32), len(patterns))
    times = np.bincount(groups)[groups[rows]]
    log_chance = times * np.log1p(-rows / len(log))  # that all would fall so late
    late = (log_chance < np.log(BY_CHANCE / len(rows))) & (times >= LEAST_TIMES)
    ranked = [row for row in rows[late][np.argsort(log_chance[late])] if patterns[groups[row]]]
    firsts = []
    for row in sorted(ranked[:MOST_FIRSTS]):
        (matches,) = np.nonzero(groups == groups[row])
        counts = np.bincount(matches * BINS // len(log), minlength=BINS)
        spread = (counts / counts.max()).tolist()
        firsts.append(First(int(row), patterns[groups[row]], len(matches), spread))
    return firsts
