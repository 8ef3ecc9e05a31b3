"""Sensations and valid actions as arrays of bits, for learners that take only numbers."""

from collections.abc import Callable, Iterable
from itertools import islice
from typing import Any, Self
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import Percept, Sensation, without_serial

MAX_BITS = 1_000_000
REMEMBERED = 4096
Bits = NDArray[np.int8]  # as Gymnasium wants both bits and masks


class Numbering(dict[str | Sensation, int]):
    """Numbers a world's commands or sensations by kind, and remembers those lately looked up.

    What is not listed shares the spare numbers, by the hashing trick (Weinberger et al., 2009).

    >>> numbering = Numbering(["get sword", "location troll Bridge"], spares=4)
    >>> numbering["get sword12"], numbering["location", ("troll3", "Bridge7")]
    (0, 1)
    >>> numbering.names[numbering["get axe5"]], numbering["get axe5"] == numbering["get axe6"]
    ('(spare 4)', True)
    """

    def __init__(
        self, names: Iterable[str], naming: Callable[[str], str] = without_serial, spares: int = 0
    ) -> None:
        listed = [*islice(names, MAX_BITS + 1), *(f"(spare {n})" for n in range(1, spares + 1))]
        if len(listed) > MAX_BITS:
            raise UserError(f"this world needs over {MAX_BITS:,} bits, the limit for a vector")
        self.names = tuple(dict.fromkeys(listed))
        self._places = {name: place for place, name in enumerate(self.names)}
        self._naming, self._spares = naming, spares

    def __missing__(self, key: str | Sensation) -> int:
        if len(self) >= REMEMBERED:
            self.clear()
        words = key.split() if isinstance(key, str) else (key[0], *key[1])
        name = " ".join(map(self._naming, words))
        if (place := self._places.get(name)) is None:
            if not self._spares:
                raise UserError(f"the world's plan lists commands and sensations, but not {name}")
            place = len(self.names) - self._spares + crc32(name.encode()) % self._spares
        self[key] = place
        return place

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class SensationVector:
    """A bit is set while any sensation of its kind is open. Then comes one for each achievement.

    >>> vector = SensationVector(Numbering(["air breeze", "troll troll"]))
    >>> vector.update([Percept(0, "+", "troll", (troll,)) for troll in ("troll1", "troll2")])
    array([0, 1], dtype=int8)
    >>> vector.update([Percept(1, "-", "troll", ("troll1",))])
    array([0, 1], dtype=int8)
    """

    def __init__(self, numbering: Numbering, achievements: Iterable[str] = ()) -> None:
        self.numbering = numbering
        self._achievements = {it: at for at, it in enumerate(achievements, len(numbering.names))}
        self.names = *numbering.names, *self._achievements
        self.clear()

    def clear(self) -> None:
        self._bits = np.zeros(len(self.names), np.int8)
        self._counts = [0] * len(self._bits)

    def credit(self, achievements: Iterable[str]) -> None:
        self._bits[len(self.numbering.names) :] = 0
        self._bits[[self._achievements[it] for it in achievements]] = 1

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
