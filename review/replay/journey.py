"""Where the player went, in a log that has a sensation for that."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from review.core.stream import BEGIN, Indices
from review.foresight.places import LEAST_AGREEMENT, PlaceFinder, Sensation, Shape, shape_of
from review.replay.log import Log, Words, shown

SAMPLE = 2000  # commands that are enough to tell which sensation names the place
LEAST_PLACES = 3
MOVES_FOR_THE_LEAST = 30  # with fewer, so few values may be scenery that has agreed by luck
Way = tuple[int, str, int]  # from a place, by a command, to a place


class Journey(NamedTuple):
    names: list[str]  # of the places, in the order of first arrival
    visits: list[int]  # the places in turn
    ways: list[Way]  # those commands that nearly always led to the same place
    commands: list[str]  # of the ways, in the order in which the log first has their last words
    places: Indices  # at each step, the number of the place from 1; 0 before any is known


def find_journey(log: Log) -> Journey | None:
    shape = _place_shape(log) if log.own.any() else None
    if shape is None:
        return None
    stream, ids, visits = log.stream, dict[str, int](), []
    outcomes = defaultdict[tuple[int, str], Counter[int]](Counter)
    arrivals, moves = np.where(stream.steps["role"] == BEGIN, 0, -1), []
    for row, name, command in _arrivals(log, shape):
        visits.append(place := ids.setdefault(name, len(ids)))
        arrivals[stream.positions[row]] = place + 1
        if command is not None and visits[-2] != place:
            verb, _, *arguments = _about_self(log, command)
            outcomes[visits[-2], shown(" ".join((verb, *arguments)))][place] += 1
            moves.append(command)
    least = LEAST_PLACES + (len(moves) < MOVES_FOR_THE_LEAST)
    if len(ids) < least or not _moves_with_scenery(log, moves):
        return None
    ways = [
        (origin, label, place)
        for (origin, label), counts in outcomes.items()
        for place, count in counts.items()
        if count >= LEAST_AGREEMENT * counts.total()
    ]
    mentions = {word: rank for rank, word in enumerate(dict.fromkeys(w[-1] for w in log.words))}
    labels = dict.fromkeys(label for _, label, _ in ways)
    commands = sorted(labels, key=lambda label: mentions.get(label.rpartition(" ")[2], 0))
    latest = np.maximum.accumulate(np.where(arrivals >= 0, np.arange(len(arrivals)), 0))
    return Journey(list(ids), visits, ways, commands, arrivals[latest])


def _arrivals(log: Log, shape: Shape) -> Iterator[tuple[int, str, int | None]]:
    """Yield each row that names a new place, the name, and the row of any command that did it."""
    opens = np.array([words[:2] == ("+", shape[0]) for words in log.words])
    rows = np.flatnonzero(opens[log.stream.symbols])
    commands = np.maximum.accumulate(np.where(log.own, np.arange(len(log)), -1))[rows]
    before = None
    for row, command in zip(rows.tolist(), commands.tolist(), strict=True):
        if shape_of(sensation := _about_self(log, row)) == shape:
            goes_on = before is not None and log.episodes[before] == log.episodes[row]
            caused = goes_on and before < command and log.instants[command] == log.instants[row]
            name = " ".join(word for word in sensation[1:] if word != SELF)
            yield row, shown(name), command if caused else None
            before = row


def _moves_with_scenery(log: Log, moves: list[int]) -> bool:
    """Say whether the commands that move the player seldom change sensations without doing so.

    If they often do, the sensation is only a part of the scenery, which many places share. The
    finder sees that only once a command is repeated in one place, which a short log may lack.
    """
    symbols = log.stream.symbols
    tries = log.own & np.isin(symbols, symbols[moves])
    changing = np.isin(log.instants[tries], log.instants[np.isin(log.kinds, ("+", "-"))])
    return bool(moves and len(moves) >= LEAST_AGREEMENT * changing.sum())


def _place_shape(log: Log) -> Shape | None:
    """Tell the finder what changed after each command, and at each instant without one."""
    commands = np.flatnonzero(log.own)
    stop = int(commands[SAMPLE]) if len(commands) > SAMPLE else len(log)
    begins, later = (np.diff(each[:stop], prepend=-1) > 0 for each in (log.episodes, log.instants))
    finder, is_open, kinds = PlaceFinder(), dict[Sensation, None](), log.kinds[:stop].tolist()
    for start, end in pairwise([*np.flatnonzero(later | log.own[:stop]).tolist(), stop]):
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
