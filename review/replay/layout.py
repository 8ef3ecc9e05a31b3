"""A map, laid out without knowing what any command means.

Two commands that undo each other are taken for opposite directions, and each such pair is given an
axis. Least squares then makes every way as near to one step along its axis as the loops allow.
Where most ways have no direction, places are only kept as far apart as they are in the graph.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from review.replay.journey import Journey, Way

MAX_PLACES = 600
AXES = (((0, -1), "↑", "↓"), ((1, 0), "→", "←"), ((0.5, -0.5), "↗", "↙"), ((-0.5, -0.5), "↖", "↘"))
ROUNDS = 60
ROOMY = 1.4  # the length of a way, where none has a direction
SLACK = 1e-4  # the weight of a move that no command explains; it only holds the map together
Points = NDArray[np.float64]
Pair = tuple[int, int]
Offset = tuple[float, float]
Spring = tuple[float, float]  # its weight and its length


class Layout(NamedTuple):
    names: list[str]
    points: list[list[float]]  # one apart across, and at least a half down
    roads: dict[Pair, list[str]]  # the commands that lead either way between two places
    compass: dict[str, str]  # the arrow of each command that has a direction


def lay_out(journey: Journey) -> Layout:
    roads = defaultdict[Pair, list[str]](list)
    known: dict[Pair, Offset] = {}
    directions, compass = _directions(journey)
    for origin, label, place in journey.ways:
        pair, sign = ((origin, place), 1) if origin < place else ((place, origin), -1)
        roads[pair].append(label)
        if label in directions:
            known[pair] = sign * directions[label][0], sign * directions[label][1]
    moves = [(min(pair), max(pair)) for pair in pairwise(journey.visits) if len({*pair}) > 1]
    springs = dict.fromkeys(moves, (SLACK, 1.0)) | dict.fromkeys(roads, (1.0, 1.0))
    if 2 * len(known) < len(roads):
        springs, known, compass = _all_pairs(len(journey.names), list(springs)), {}, {}
    points = _snapped(_solved(len(journey.names), springs, known))
    return Layout(journey.names, points, dict(roads), compass)


def _directions(journey: Journey) -> tuple[dict[str, Offset], dict[str, str]]:
    """The two commonest pairs get the main axes. The first that the log mentions points up."""
    uses, mention = Counter(label for _, label, _ in journey.ways), journey.commands.index
    pairs = [sorted(pair, key=mention) for pair in _opposites(journey.ways, uses)]
    pairs.sort(key=lambda pair: (-uses[pair[0]] - uses[pair[1]], mention(pair[0])))
    pairs[:2] = sorted(pairs[:2], key=lambda pair: mention(pair[0]))
    directions, compass = dict[str, Offset](), dict[str, str]()
    for (there, back), ((x, y), arrow, arrow_back) in zip(pairs, AXES, strict=False):
        directions |= {there: (x, y), back: (-x, -y)}
        compass |= {there: arrow, back: arrow_back}
    return directions, compass


def _opposites(ways: list[Way], uses: Counter[str]) -> Iterator[tuple[str, str]]:
    labels = defaultdict[Pair, list[str]](list)
    for origin, label, place in ways:
        labels[origin, place].append(label)
    # A command that leads to one place from several names a goal, and is no direction.
    ends = Counter((label, place) for _, label, place in ways)
    taken = {label for (label, _), count in ends.items() if count > 1 and 2 * count > uses[label]}
    undoings = Counter(
        (there, back)
        for origin, there, place in ways
        for back in labels.get((place, origin), ())
        if there != back
    )
    # Where counts are few, two uses of one verb are the better guess.
    verbs = {pair: len({label.partition(" ")[0] for label in pair}) for pair in undoings}
    for pair in sorted(undoings, key=lambda pair: (-undoings[pair], verbs[pair])):
        if taken.isdisjoint(pair) and 3 * undoings[pair] >= min(uses[label] for label in pair):
            taken.update(pair)
            yield pair


def _all_pairs(size: int, neighbours: list[Pair]) -> dict[Pair, Spring]:
    """Return the springs of Kamada and Kawai, whose lengths are distances in the graph."""
    distances = np.full((size, size), float(size))
    tails, heads = np.array(neighbours).T
    distances[tails, heads] = distances[heads, tails] = 1
    for via in range(size):
        np.minimum(distances, distances[:, [via]] + distances[via], out=distances)
    rows = distances.tolist()
    pairs = combinations(range(size), 2)
    return {(a, b): (rows[a][b] ** -2, ROOMY * rows[a][b]) for a, b in pairs}


def _solved(size: int, springs: dict[Pair, Spring], known: dict[Pair, Offset]) -> Points:
    """Majorise the stress. A spring whose offset is not known may point any way."""
    tails, heads = np.array(list(springs)).T
    weights, lengths = np.array(list(springs.values())).T
    laplacian = np.zeros((size, size))
    laplacian[tails, heads] = laplacian[heads, tails] = -weights
    laplacian[np.diag_indices(size)] = -laplacian.sum(axis=1)
    inverse = np.linalg.inv(laplacian + 1 / size)  # which pins the centre
    # Begin from the graph's two smoothest modes, jittered so that twins can part.
    points = np.linalg.eigh(laplacian)[1][:, 1:3]
    points = points + np.random.default_rng(0).normal(0, 1e-3, points.shape)
    fixed = np.array([known.get(pair, (np.nan, np.nan)) for pair in springs]).T
    for _ in range(ROUNDS):
        spans = (points[heads] - points[tails]).T
        free = spans * lengths / np.maximum(np.hypot(*spans), 1e-9)
        pulls = weights * np.where(np.isnan(fixed), free, fixed)
        forces = [np.bincount(heads, it, size) - np.bincount(tails, it, size) for it in pulls]
        points = inverse @ np.transpose(forces)
    solved: Points = points - points[0]
    return solved


def _snapped(points: Points) -> list[list[float]]:
    """Give each place the nearest free spot in a wall of bricks, so that no two labels overlap."""
    reach = 2 + int(np.sqrt(len(points)))
    x, y = np.mgrid[-reach : reach + 1, -reach : reach + 1].reshape(2, -1)
    spots = np.concatenate([np.c_[x, y], np.c_[x, y] + 0.5])
    taken: dict[Offset, None] = {}
    for point in points:
        near = spots + np.round(point)
        nearest_first = (
            tuple(near[each].tolist()) for each in np.hypot(*(near - point).T).argsort()
        )
        taken[next(spot for spot in nearest_first if spot not in taken)] = None
    snapped: list[list[float]] = (np.array(list(taken)) - np.min(list(taken), axis=0)).tolist()
    return snapped
