"""Where the player went, in a log whose world model has places."""

from typing import NamedTuple

import numpy as np

from review.core.stream import BEGIN, Indices
from review.replay.log import Log, shown
from review.worldmodel.places import REGULAR, Place
from review.worldmodel.scene import Scene
from review.worldmodel.steps import UNSPEAKABLE, effect_of, shape_of, without_player

LEAST_PLACES = 3
VISITS_FOR_THE_LEAST = 30  # with fewer, so few values may be scenery that has agreed by luck
Way = tuple[int, str, int]  # from a place, by a command, to a place


class Journey(NamedTuple):
    names: list[str]  # of the places, in the order of first arrival
    visits: list[int]  # the places in turn
    ways: list[Way]  # those commands that nearly always led to the same place
    commands: list[str]  # of the ways, in the order in which the log first has their last words
    places: Indices  # at each step, the number of the place from 1; 0 before any is known


def find_journey(log: Log, scene: Scene) -> Journey | None:
    if not (scene.place_shapes and log.own.any()):
        return None
    stream, ids, visits = log.stream, dict[Place, int](), []
    heads = [words[:2] for words in log.words]
    shape = min(scene.place_shapes, key=lambda it: heads.index(("+", it[0])))
    arrivals = np.where(stream.steps["role"] == BEGIN, 0, -1)
    opens = np.array([head == ("+", shape[0]) for head in heads])
    for row in np.flatnonzero(opens[stream.symbols]).tolist():
        _, fact = effect_of(log.words[stream.symbols[row]], log.player_of[log.episodes[row]])
        if shape_of(fact) == shape:
            visits.append(ids.setdefault(without_player(fact), len(ids)))
            arrivals[stream.positions[row]] = visits[-1] + 1
    if len(ids) < LEAST_PLACES + (len(visits) < VISITS_FOR_THE_LEAST):
        return None
    movers = scene.atlas.relations()
    ways = [
        (ids[origin], _spelled((command[0], *without_player(command))), ids[way.to])
        for origin, its in scene.atlas.chart().items()
        for command, way in its.items()
        if shape_of(command) in movers and way.agreed >= REGULAR * (way.taken - 1)
    ]
    mentions = {word: rank for rank, word in enumerate(dict.fromkeys(w[-1] for w in log.words))}
    labels = dict.fromkeys(label for _, label, _ in ways)
    commands = sorted(labels, key=lambda label: mentions.get(label.rpartition(" ")[2], 0))
    latest = np.maximum.accumulate(np.where(arrivals >= 0, np.arange(len(arrivals)), 0))
    return Journey([*map(_spelled, ids)], visits, ways, commands, arrivals[latest])


def _spelled(words: tuple[str, ...]) -> str:
    return shown(" ".join(word.removeprefix(UNSPEAKABLE) for word in words))
