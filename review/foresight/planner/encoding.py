"""Lays out operators, and what the planner believes of each place, as arrays for the search."""

from collections.abc import Iterable, Sequence
from struct import Struct

import numpy as np

from review.core.kernel import Array, grown
from review.foresight.planner import layout
from review.foresight.planner.memory import Memory
from review.foresight.planner.operators import Operator
from review.foresight.planner.situation import AT, LOCAL, NUMBER, OWN, Fact, Place, Situation
from review.foresight.planner.steps import WAIT, Command

_HEAD = Struct("=iiifffffii")  # the fields of layout.OPERATOR before its lists
_CONDITIONS, _CHANGES = (layout.OPERATOR[name].itemsize for name in ("conditions", "changes"))
_MAX_COUNT = 10**9  # within an int32


class Encoder:
    def __init__(self) -> None:
        self._rows: dict[Place, int] = {}
        self._columns: dict[Fact, int] = {}
        self._commands: dict[Command, int] = {WAIT: 0}
        self._facts = np.zeros(64, layout.FACT)
        self._cells = np.zeros((16, 64), layout.CELL)
        self._places = np.zeros(16, layout.PLACE)

    @property
    def row_count(self) -> int:
        """One for each place, and the player's own."""
        return len(self._rows) + 1

    def arrays(self) -> tuple[Array, Array, Array]:
        return self._facts[: len(self._columns)], self._cells, self._places[: self.row_count]

    def update(self, memory: Memory, situation: Situation) -> None:
        for place, fact in memory.changed:
            if fact[1] != AT:
                site, cell = memory.sites[place], (self.row(place), self._column(fact))
                self._cells["count"][cell] = site.facts.get(fact, 0)
                self._cells["since"][cell] = site.since.get(fact, 0.0)
        memory.changed.clear()
        rows = list(map(self.row, memory.sites))
        self._places["looked"][rows] = [site.looked for site in memory.sites.values()]
        # A plan may count on one more of a thing than has been seen, if several have been.
        columns = list(map(self._column, memory.most))
        self._facts["most"][columns] = [min(most + 1, _MAX_COUNT) for most in memory.most.values()]
        own = {self._column(fact): n for fact, n in situation.facts.items() if fact[0] == OWN}
        counts = self._cells["count"][layout.OWN_ROW]
        counts[:], counts[list(own)] = 0, list(own.values())

    def packed(self, operators: Iterable[Operator]) -> bytearray:
        return bytearray().join([each.packed or self._pack(each) for each in operators])

    def row(self, place: Place) -> int:
        if (row := self._rows.get(place)) is None:
            row = self._rows[place] = self.row_count
            self._cells, self._places = grown(self._cells, row + 1), grown(self._places, row + 1)
        return row

    def _column(self, fact: Fact) -> int:
        if (column := self._columns.get(fact)) is None:
            if fact[1] == AT:
                return -self.row(fact[2:])
            column = self._columns[fact] = len(self._columns)
            if column == len(self._facts):
                self._facts = grown(self._facts, 2 * column)
                self._cells = np.hstack([self._cells, np.zeros_like(self._cells)])
            self._facts[column] = fact[0] == LOCAL, fact[-1] == NUMBER, 1
        return column

    def _pack(self, operator: Operator) -> bytes:
        conditions = operator.conditions[: layout.MAX_CONDITIONS]
        # What falls comes first, since a command may put a thing in the place of its like.
        changes = sorted(operator.changes[: layout.MAX_CHANGES], key=lambda change: change[1] > 0)
        places = [self.row(fact[2:]) for fact, _, enough in conditions if enough and fact[1] == AT]
        local = LOCAL in [*(each[0][0] for each in conditions), *(each[0][0] for each in changes)]
        head = _HEAD.pack(
            self._commands.setdefault(operator.command, len(self._commands)),
            places[0] if places else layout.SOMEWHERE if local else layout.ANYWHERE,
            0 if operator.to is None else self.row(operator.to),
            operator.chance,
            operator.value,
            operator.delay,
            operator.seconds,
            operator.risk,
            len(conditions),
            len(changes),
        )
        tests = [n for fact, *test in conditions for n in (self._column(fact), *test)]
        amounts = [n for fact, amount in changes for n in (self._column(fact), amount)]
        operator.packed = head + _padded(tests, _CONDITIONS) + _padded(amounts, _CHANGES)
        return operator.packed


def _padded(numbers: Sequence[int], size: int) -> bytes:
    return np.array(numbers, np.int32).tobytes().ljust(size, b"\0")
