"""Where the player went, in a log that has a sensation for that."""

from collections import Counter, defaultdict
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from review.core.stream import BEGIN, Indices
from review.foresight.places import LEAST_AGREEMENT, PlaceFinder, Sensation, Shape, shape_of
from review.replay.log import Log, Words, shown

SAMPLE = 2000  # commands that are enough to tell which sensation names the place
LEAST_PLACES = 3
Way = tuple[int, str, int]  # from a place, by a command, to a place


class Journey(NamedTuple):
    names: list[str]  # of the places, in the order of first arrival
    visits: list[int]  # the places in turn
    ways: list[Way]  # those commands that nearly always led to the same place
    commands: list[str]  # those of the ways, as the log first mentions their last words
    places: Indices  # at each step, the number of the place from 1; 0 before any is known


def find_journey(log: Log) -> Journey | None:
    shape = _place_shape(log) if log.own.any() else None
    if shape is None:
        return None
    stream, ids, visits = log.stream, dict[str, int](), []
    opens = np.array([words[:2] == ("+", shape[0]) for words in log.words])
    rows = np.flatnonzero(opens[stream.symbols])
    latest_commands = np.maximum.accumulate(np.where(log.own, np.arange(len(log)), -1))[rows]
    outcomes = defaultdict[tuple[int, str], Counter[int]](Counter)
    arrivals = np.where(stream.steps["role"] == BEGIN, 0, -1)
    before = None
    for row, command in zip(rows.tolist(), latest_commands.tolist(), strict=True):
        sensation = _about_self(log, row)
        if shape_of(sensation) != shape:
            continue
        name = shown(" ".join(word for word in sensation[1:] if word != SELF))
        visits.append(place := ids.setdefault(name, len(ids)))
        arrivals[stream.positions[row]] = place + 1
        caused = before is not None and before < command and log.micros[command] == log.micros[row]
        if caused and log.episodes[before] == log.episodes[row] and visits[-2] != place:
            verb, _, *arguments = _about_self(log, command)
            outcomes[visits[-2], shown(" ".join((verb, *arguments)))][place] += 1
        before = row
    ways = [
        (origin, label, place)
        for (origin, label), counts in outcomes.items()
        for place, count in counts.items()
        if count >= LEAST_AGREEMENT * counts.total()
    ]
    if len(ids) < LEAST_PLACES:
        return None
    mentions = {word: index for index, word in enumerate(dict.fromkeys(w[-1] for w in log.words))}
    labels = dict.fromkeys(label for _, label, _ in ways)
    commands = sorted(
        labels, key=lambda label: mentions.get(label.rpartition(" ")[2], len(mentions))
    )
    latest = np.maximum.accumulate(np.where(arrivals >= 0, np.arange(len(arrivals)), 0))
    return Journey(list(ids), visits, ways, commands, arrivals[latest])


def _place_shape(log: Log) -> Shape | None:
    """Tell the finder of each instant, from each command to the next or to a later time."""
    stop = [*np.flatnonzero(log.own)[SAMPLE : SAMPLE + 1].tolist(), len(log)][0]
    begins = np.diff(log.episodes[:stop], prepend=-1) != 0
    later = np.diff(log.micros[:stop], prepend=0) != 0
    finder, is_open = PlaceFinder(), dict[Sensation, None]()
    kinds = [log.words[symbol][0] for symbol in log.stream.symbols[:stop].tolist()]
    for start, end in pairwise([*np.flatnonzero(begins | later | log.own[:stop]).tolist(), stop]):
        if begins[start]:
            finder.observe((), list(is_open), [])
            is_open.clear()
        ended, begun = (
            [_about_self(log, row) for row in range(start, end) if kinds[row] == kind]
            for kind in "-+"
        )
        finder.observe(_about_self(log, start) if log.own[start] else (), ended, begun)
        for sensation in ended:
            is_open.pop(sensation, None)
        is_open |= dict.fromkeys(begun)
    return finder.shape


def _about_self(log: Log, row: int) -> Words:
    """Return a percept's name and arguments, with SELF for its episode's player."""
    _, name, *arguments = log.words[log.stream.symbols[row]]
    player = log.player_of[log.episodes[row]]
    return name, *(SELF if word == player else word for word in arguments)
