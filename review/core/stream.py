"""A stream: what predictors replay, with each distinct percept interned to an integer once."""

from array import array
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice, pairwise
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Header, Percept

# A step begins an episode, is a percept to predict, or is a sensation that begins or ends on the
# side: models may heed that, but it is never predicted and is no part of the sequence.
BEGIN, PERCEPT, SENSE = range(3)
STEP = np.dtype([("micros", np.int64), ("symbol", np.int32), ("role", np.int32)], align=True)
MAX_STEPS = 100_000_000  # 870 days of play; it keeps every count within 32 bits
BARE_HEADER = Header(1)
END = Percept(0.0, "E", "<end of episode>", ())  # where ends are learned
# With no clock, symbols are put one second apart. The calendar counts from 1970, in UTC.
Clock = Literal["none", "relative", "calendar"]
UNDATED = 3 * 365 * 86_400 * MICROS  # a count that begins before 1973 is more likely no date at all
Steps = NDArray[np.void]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
# Columns: `episode` from 0, `position` in it from 1 where there are several, and `case` and `line`
# where a file has them. A step that was not read, such as an added end, has position and line 0.
Places = dict[str, NDArray[Any]]


def make_steps(roles: ArrayLike, symbols: ArrayLike, micros: ArrayLike) -> Steps:
    steps = np.empty(np.broadcast(roles, symbols, micros).shape, STEP)
    steps["role"], steps["symbol"], steps["micros"] = roles, symbols, micros
    return steps


@dataclass(frozen=True, eq=False, repr=False)
class Stream:
    """Episodes of percepts, or of any hashable symbols."""

    source: str  # names it in results and messages
    alphabet: Sequence[Hashable]  # distinct; percepts here have time 0
    steps: Steps  # `symbol` indexes `alphabet` or, in a BEGIN step, `headers`
    headers: Sequence[Header] = (BARE_HEADER,)
    closed_size: int | None = None  # how many symbols there can be, where that is known
    clock: Clock = "relative"  # what `micros` counts
    # Of a stream as it was read, where its file has them:
    cases: Sequence[str] = ()  # each episode's name
    lines: NDArray[np.int32] | None = None  # each step's line in the file
    how_read: str = ""  # which columns were taken, and how their times were read
    is_local: bool = False  # its dates have no zone, and were taken for UTC as they stand
    transitions: Sequence[str] = ()  # of its lifecycle; where there are several, names show them
    # Of a part or a view: the stream as it was read, and where each step stands in that.
    taken_from: "tuple[Stream, NDArray[np.int32]] | None" = None

    def __post_init__(self) -> None:
        check_length(len(self.steps), self.source)

    @classmethod
    def of(cls, entries: Iterable[Hashable], source: str = "stream") -> Self:
        """Intern percepts and headers, or other symbols, which count as one second apart."""
        ids: dict[Hashable, int] = {}
        alphabet: list[Hashable] = []
        headers = {BARE_HEADER: 0}
        symbols, times, begins = array("i"), array("q"), []
        micros = 0
        for entry in islice(entries, MAX_STEPS + 1):
            if isinstance(entry, Percept):
                # A tuple hashes in C. The type keeps it apart from a user's own tuples.
                key: Hashable = (Percept, entry.kind, entry.name, entry.args)
                micros = round(entry.t * MICROS)
            elif isinstance(entry, Header):
                begins.append(len(symbols))
                symbols.append(headers.setdefault(entry, len(headers)))
                times.append(micros := 0)
                continue
            else:
                key = entry
                micros += MICROS
            try:
                symbol = ids.get(key)
            except TypeError:
                raise UserError(f"a symbol must be hashable, and {entry!r:.80} is not") from None
            if symbol is None:
                symbol = ids[key] = len(alphabet)
                alphabet.append(timeless(entry))
            symbols.append(symbol)
            times.append(micros)
        steps = make_steps(PERCEPT, symbols, times)
        steps["role"][begins] = BEGIN
        if begins[:1] != [0]:
            steps = np.insert(steps, 0, np.zeros(1, STEP))
        is_timed = any(isinstance(symbol, Percept) for symbol in alphabet)
        return cls(source, alphabet, steps, list(headers), clock="relative" if is_timed else "none")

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
        whole, places = self.origin
        return replace(self, steps=self.steps[steps], taken_from=(whole, places[steps]))

    def inserted(self, before: Indices, steps: Steps) -> Self:
        """Add steps that were not read. Each is placed at the beginning of its episode."""
        whole, places = self.origin
        episodes = whole.episode_at(places[np.maximum(before - 1, 0)])
        places = np.insert(places, before, whole.begins[episodes])
        return replace(self, steps=np.insert(self.steps, before, steps), taken_from=(whole, places))

    @property
    def origin(self) -> "tuple[Stream, NDArray[np.int32]]":
        """The stream as it was read, and where each of these steps stands in it."""
        return self.taken_from or (self, self._step_numbers)

    @cached_property
    def _step_numbers(self) -> NDArray[np.int32]:
        return np.arange(len(self.steps), dtype=np.int32)

    def episode_at(self, steps: ArrayLike) -> Indices:
        """Return the number, from 0, of the episode that holds each of these steps."""
        return np.asarray(np.searchsorted(self.begins, np.asarray(steps), side="right") - 1)

    def places(self, steps: ArrayLike) -> Places:
        """Say where these steps stood in the stream as it was read."""
        whole, numbers = self.origin
        at = numbers[np.asarray(steps, np.intp)]
        episodes = whole.episode_at(at)
        places: Places = {"episode": episodes}
        if len(whole.begins) > 1:
            before = np.searchsorted(whole.positions, whole.begins[episodes])
            places["position"] = np.searchsorted(whole.positions, at, side="right") - before
        if whole.cases:
            places["case"] = whole._case_names[episodes]
        if whole.lines is not None:
            places["line"] = whole.lines[at]
        return places

    @cached_property
    def _case_names(self) -> NDArray[np.object_]:
        return np.array(self.cases, object)

    @property
    def has_player(self) -> bool:
        return any(header.player for header in self.headers)

    @cached_property
    def own(self) -> Mask:
        """Which steps are the player's own commands. Every other percept is the world's."""
        whole, places = self.origin
        # Asked of the whole, since a view may have made the player and a namesake one.
        return _own_commands(self) if whole is self else whole.own[places]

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
                if role == BEGIN:
                    yield role, self.headers[symbol].player
                else:
                    yield role, timed(self.alphabet[symbol], micros)


def _own_commands(stream: Stream) -> Mask:
    own = np.zeros(len(stream.steps), np.bool_)
    if not stream.has_player:
        return own
    attempts = {
        index: symbol
        for index, symbol in enumerate(stream.alphabet)
        if isinstance(symbol, Percept) and symbol.kind == "A" and symbol.args
    }
    steps = stream.positions[np.isin(stream.symbols, list(attempts))]
    symbols, size = stream.steps["symbol"], len(stream.alphabet)
    headers = symbols[stream.begins[stream.episode_at(steps)]].astype(np.int64)
    # Each distinct attempt is judged once under each header.
    pairs, pair_at = np.unique(headers * size + symbols[steps], return_inverse=True)
    judged = ((stream.headers[pair // size], attempts[pair % size]) for pair in pairs.tolist())
    verdicts = [
        attempt.args[0] == header.player and attempt.name not in header.automatic
        for header, attempt in judged
    ]
    own[steps] = np.array(verdicts, np.bool_)[pair_at]
    return own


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
