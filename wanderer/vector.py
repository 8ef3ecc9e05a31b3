"""Sensations and valid actions as arrays of bits, for learners that take only numbers."""

from collections.abc import Iterable
from itertools import islice
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.game.senses import Sensation
from mudserver.percepts import Percept, without_serial

MAX_BITS = 1_000_000
REMEMBERED = 4096
Bits = NDArray[np.int8]  # as Gymnasium wants both bits and masks


class Numbering(dict[str | Sensation, int]):
    """Numbers a world's commands or sensations by kind, and remembers those lately looked up.

    >>> numbering = Numbering(["get sword", "location troll Bridge"])
    >>> numbering["get sword12"], numbering["location", ("troll3", "Bridge7")]
    (0, 1)
    """

    def __init__(self, names: Iterable[str]) -> None:
        listed = [*islice(names, MAX_BITS + 1)]
        if len(listed) > MAX_BITS:
            raise UserError(f"this world needs over {MAX_BITS:,} bits, the limit for a vector")
        self.names = tuple(dict.fromkeys(listed))
        self._places = {name: place for place, name in enumerate(self.names)}

    def __missing__(self, key: str | Sensation) -> int:
        if len(self) >= REMEMBERED:
            self.clear()
        words = key.split() if isinstance(key, str) else (key[0], *key[1])
        place = self[key] = self._places[" ".join(map(without_serial, words))]
        return place

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class SensationVector:
    """A bit is set while any sensation of its kind is open.

    >>> vector = SensationVector(["air breeze", "troll troll"])
    >>> vector.update([Percept(0, "+", "troll", (troll,)) for troll in ("troll1", "troll2")])
    array([0, 1], dtype=int8)
    >>> vector.update([Percept(1, "-", "troll", ("troll1",))])
    array([0, 1], dtype=int8)
    """

    def __init__(self, sensations: Iterable[str]) -> None:
        self.numbering = Numbering(sensations)
        self.clear()

    def clear(self) -> None:
        self._bits = np.zeros(len(self.numbering.names), np.int8)
        self._counts = [0] * len(self._bits)

    def update(self, percepts: Iterable[Percept]) -> Bits:
        """Take percepts, and return a new array."""
        places, bits, counts = self.numbering, self._bits, self._counts
        for percept in percepts:
            if (kind := percept.kind) == "+":
                place = places[percept.name, percept.args]
                counts[place] += 1
                bits[place] = 1
            elif kind == "-":
                place = places[percept.name, percept.args]
                counts[place] -= 1
                if not counts[place]:
                    bits[place] = 0
        return bits.copy()
