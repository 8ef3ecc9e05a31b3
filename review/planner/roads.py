"""The ways that are always open. A search takes a whole journey along them as part of one step."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from review.planner.grounding import Operator
from review.worldmodel.places import Place


class Roads:
    """`stops` are the places at which something may be done."""

    def __init__(self, stops: Sequence[Place], moves: Sequence[Operator]) -> None:
        self.places = {place: at for at, place in enumerate(stops)}
        self.moves = moves
        self._all = dict(self.places)
        self._moves: dict[tuple[int, int], Operator] = {}
        for it in sorted(moves, key=lambda it: it.schema.rule.chance):
            origin, to = (
                self._all.setdefault(at or (), len(self._all)) for at in (it.place, it.lands)
            )
            self._moves[origin, to] = it
        size = len(stops)
        if not self._moves:
            self.distances = np.where(np.eye(size), 0.0, np.inf)
            return
        lengths = [1 / it.schema.rule.chance for it in self._moves.values()]
        ends = tuple(np.array([*self._moves], np.int32).T)
        graph = csr_array((lengths, ends), shape=(len(self._all),) * 2)
        found, self._before = dijkstra(graph, indices=range(size), return_predecessors=True)
        self.distances = np.ascontiguousarray(found[:, :size])

    def route(self, origin: Place, to: Place) -> list[Operator]:
        start, at, moves = self.places[origin], self.places[to], []
        while at != start:
            moves.append(self._moves[before := int(self._before[start, at]), at])
            at = before
        return moves[::-1]
