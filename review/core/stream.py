"""A stream: what predictors replay, with each distinct percept interned to an integer once."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Header, Percept

# A step begins an episode, is a percept to predict, or is a sensation that begins or ends on the
# side: models may heed that, but it is never predicted and is no part of the sequence.
BEGIN, PERCEPT, SENSE = range(3)
STEP = np.dtype([("micros", np.int64), ("symbol", np.int32), ("role", np.int32)], align=True)
MAX_STEPS = 100_000_000  # 870 days of play; it keeps every count within 32 bits
Steps = NDArray[np.void]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]


def make_steps(roles: ArrayLike, symbols: ArrayLike, micros: ArrayLike) -> Steps:
    steps = np.empty(np.broadcast(roles, symbols, micros).shape, STEP)
    steps["role"], steps["symbol"], steps["micros"] = roles, symbols, micros
    return steps


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """Episodes of percepts, or of any hashable symbols."""

    source: str  # names it in results and messages
    alphabet: Sequence[Hashable]  # distinct; percepts here have time 0
    steps: Steps  # `symbol` indexes `alphabet` or, in a BEGIN step, `players`
    players: Sequence[str | None] = (None,)
    closed_size: int | None = None  # how many symbols there can be, where that is known

    def __post_init__(self) -> None:
        check_length(len(self.steps), self.source)

    @classmethod
    def of(cls, entries: Iterable[Hashable], source: str = "stream") -> Self:
        """Intern percepts and headers, or other symbols, which count as one second apart."""
        ids: dict[Hashable, int] = {}
        alphabet: list[Hashable] = []
        players: dict[str | None, int] = {None: 0}
        symbols, times, begins = array("i"), array("q"), []
        micros = 0
        for entry in islice(entries, MAX_STEPS + 1):
            if isinstance(entry, Percept):
                # A tuple hashes in C. The type keeps it apart from a user's own tuples.
                key: Hashable = (Percept, entry.kind, entry.name, entry.args)
                micros = round(entry.t * MICROS)
            elif isinstance(entry, Header):
                begins.append(len(symbols))
                symbols.append(players.setdefault(entry.player, len(players)))
                times.append(micros := 0)
                continue
            else:
                key = entry
                micros += MICROS
            symbol = ids.get(key)
            if symbol is None:
                symbol = ids[key] = len(alphabet)
                alphabet.append(timeless(entry))
            symbols.append(symbol)
            times.append(micros)
        steps = make_steps(PERCEPT, symbols, times)
        steps["role"][begins] = BEGIN
        if begins[:1] != [0]:
            steps = np.insert(steps, 0, np.zeros(1, STEP))
        return cls(source, alphabet, steps, list(players))

    def __len__(self) -> int:
        return len(self.positions)

    def __iter__(self) -> Iterator[Hashable]:
        """Yield the percepts to predict, at their own times."""
        return (percept for role, percept in self.walk() if role == PERCEPT)

    def __repr__(self) -> str:
        return f"<Stream {self.source!r}: {len(self):,} percepts, {len(self.begins):,} episodes>"

    def episodes(self) -> Iterator[Self]:
        bounds = [*self.begins.tolist(), len(self.steps)]
        return (self[start:stop] for start, stop in pairwise(bounds))

    def __getitem__(self, steps: slice | Indices | Mask) -> Self:
        """Return the stream of some of these steps."""
        return replace(self, steps=self.steps[steps])

    @cached_property
    def positions(self) -> Indices:
        """Where the percepts to predict stand among the steps."""
        return np.flatnonzero(self.steps["role"] == PERCEPT)

    @cached_property
    def begins(self) -> Indices:
        """Where each episode begins among the steps."""
        return np.flatnonzero(self.steps["role"] == BEGIN)

    @cached_property
    def symbols(self) -> NDArray[np.int32]:
        """The percepts to predict, as indices into the alphabet."""
        symbols: NDArray[np.int32] = self.steps["symbol"][self.positions]
        return symbols

    def walk(self) -> Iterator[tuple[int, Hashable]]:
        """Yield each step's role, with its percept at its own time or its episode's player."""
        for start in range(0, len(self.steps), 4096):
            for micros, symbol, role in self.steps[start : start + 4096].tolist():
                yield (
                    role,
                    self.players[symbol] if role == BEGIN else timed(self.alphabet[symbol], micros),
                )


def check_length(steps: int, source: object) -> None:
    if steps > MAX_STEPS:
        raise UserError(f"{source} holds more than the limit of {MAX_STEPS:,} percepts")


def timed(symbol: Hashable, micros: int) -> Hashable:
    if isinstance(symbol, Percept):
        return Percept(micros / MICROS, symbol.kind, symbol.name, symbol.args)
    return symbol


def timeless(symbol: Hashable) -> Hashable:
    return timed(symbol, 0)


def kind_of(symbol: Hashable) -> str:
    """Return a percept's kind. Any other symbol counts as an event."""
    return symbol.kind if isinstance(symbol, Percept) else "E"


def first_occurrences(symbols: NDArray[np.int32], size: int) -> Indices:
    """Return, in order, the positions where a symbol occurs for the first time."""
    first = np.full(size, len(symbols))
    np.minimum.at(first, symbols, np.arange(len(symbols)))
    return np.sort(first[first < len(symbols)])
