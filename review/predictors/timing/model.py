"""The model of delays, as a predictor holds it.

Most predictors are never asked for a forecast, so steps wait in a backlog until one is, or until
the model is saved, or the backlog is full.
"""

import struct
from collections.abc import Hashable, Sequence
from typing import NamedTuple, Self

import numpy as np

from mudserver.percepts import Header, Percept, Sensation, Tracker
from review.core.kernel import Array, grown
from review.core.stream import BARE_HEADER, BEGIN, END, STEP, Steps
from review.predictors.contexts import Tree
from review.predictors.fields import Fields, check_within, columns, fill
from review.predictors.timers import RECENT_HEADS
from review.predictors.timing.delays import KEPT, LEVELS, take_steps
from review.predictors.timing.journal import MOST_STEPS, Journal
from review.predictors.timing.state import (
    EPISODE,
    FIRST_NUMBER,
    FIRST_STEP,
    LEARNED,
    LEARNING,
    MOST_FEATURES,
    NOTHING,
    NUMBERS,
    SCRATCH,
    UNKNOWN,
    Clock,
)

MAX_BACKLOG = STEP.itemsize << 20  # bytes
BLOCK = 1024  # steps
NODES_A_STEP = 2 + LEVELS + 2 * (1 + MOST_FEATURES)  # at most: a delay's bits, and the transitions
_packed = struct.Struct("=qii").pack


class Request(NamedTuple):
    """What is asked of a forecast's futures."""

    micros: int  # how far they look
    samples: int
    seed: int
    longest: int  # in steps; a longer one is cut
    player: str | None = None
    wait: bool = False
    silence: int = 0  # known to have passed since the latest percept
    first_steps: Array = np.zeros(0, FIRST_STEP)  # one for each future, if they are drawn already


class Sampler(NamedTuple):
    """All that a predictor needs to time its futures."""

    clock: Clock
    numbers: Array  # of each symbol in the alphabet
    open: dict[Sensation, int]  # each with the symbol that opened it
    idle: int  # a symbol, which counts only if the clock has its head


class Timing:
    def __init__(self, keeps_journal: bool = False) -> None:
        self.journal = Journal() if keeps_journal else None
        self.header = BARE_HEADER  # the latest that named a player, under the first one's name
        self.imagined: list[tuple[int, int, int]] = []  # steps that are to be undone
        self._backlog = bytearray()
        self._earlier: list[tuple[Header, bytearray]] = []  # backlogs under other headers
        self._room = MAX_BACKLOG
        self._numbering: dict[Hashable, int] = {}  # of heads and actors
        self._sensations: dict[Sensation, int] = {}  # their numbers
        self._symbols: dict[int, int] = {}  # the first with each head
        self._attempts: dict[int, str] = {}  # by head
        self._bare_attempts: dict[tuple[str, str], int] = {}  # symbols, by name and actor
        self._numbers, self._numbered = np.zeros(0, NUMBERS), 0
        self._open: dict[Sensation, int] = {}  # each with the symbol that opened it
        self._learned, self._episode = np.zeros(1, LEARNED), np.zeros(1, EPISODE)
        self._tree = Tree.empty()

    def note(self, micros: int, symbol: int, role: int, learning: bool) -> bool:
        """Add a step to the backlog, and say whether that is full."""
        self._backlog += _packed(micros, symbol, role | LEARNING * learning)
        return len(self._backlog) > self._room

    def note_all(self, steps: Steps, headers: Sequence[Header], learning: bool) -> bool:
        steps = steps.view(np.uint8).copy().view(STEP)
        begins = np.flatnonzero(steps["role"] == BEGIN) if any(h.player for h in headers) else ()
        steps["role"] |= LEARNING * learning
        start = 0
        for stop in begins:
            self._backlog += steps[start:stop].view(np.uint8).data
            self.begin(headers[steps["symbol"][stop]])
            start = int(stop)
        self._backlog += steps[start:].view(np.uint8).data
        return len(self._backlog) > self._room

    def begin(self, header: Header) -> None:
        """Say who plays the episode that is about to begin."""
        player = self.header.player or header.player  # the model knows them all by one name
        wanted = Header(1, player, automatic=header.automatic, verbs=header.verbs)
        if header.player and wanted != self.header:
            self._earlier.append((self.header, self._backlog))
            self._room -= len(self._backlog)
            self.header, self._backlog = wanted, bytearray()

    def catch_up(self, alphabet: Sequence[Hashable], size: int) -> None:
        """Learn the backlog. The first `size` symbols are those that were not only imagined."""
        self._number(alphabet, size)
        if not (self._backlog or self._earlier):
            return
        for header, backlog in (*self._earlier, (self.header, self._backlog)):
            steps = np.frombuffer(backlog, STEP)
            self._open = _open_after(steps, self._open, alphabet)
            if self.journal and header.verbs:  # which only a game has
                _keep(self.journal, header, steps, alphabet)
            clock = self._clock(self._episode, header.player, header)
            for start in range(0, len(steps), BLOCK):
                block = steps[start : start + BLOCK]
                self._tree = self._tree.with_room(NODES_A_STEP * len(block))
                take_steps(clock._replace(tree=self._tree), self._numbers, block)
        self._earlier, self._backlog, self._room = [], bytearray(), MAX_BACKLOG

    @property
    def count(self) -> int:
        """How many delays it has learned, once it has caught up."""
        return int(self._learned["count"][0])

    def numbers_of(self, symbol: Hashable) -> tuple[int, int]:
        head, actor = _head_and_actor(symbol)
        return self._numbering.get(head, UNKNOWN), self._numbering.get(actor, UNKNOWN)

    def symbol_with(self, head: int) -> int:
        return self._symbols[head]

    def present(self, player: str | None = None) -> Clock:
        """Return a copy of the clock, as it stands after the real steps. It has caught up."""
        return self._clock(self._episode.copy(), player, self.header)

    def sensations(self, alphabet: Sequence[Hashable]) -> dict[Sensation, int]:
        """Return those that are open, imagined steps included. It has caught up."""
        return _open_after(np.array(self.imagined, STEP), self._open, alphabet)

    def sampler(self, alphabet: Sequence[Hashable], now: int, request: Request) -> Sampler:
        """Set a copy of the clock to the present, imagined steps included. It has caught up."""
        extra = [(*self.numbers_of(symbol), NOTHING) for symbol in alphabet[self._numbered :]]
        numbers = np.concatenate((self._numbers[: self._numbered], np.array(extra, NUMBERS)))
        clock = self.present(request.player)._replace(first_steps=request.first_steps)
        take_steps(clock, numbers, np.array(self.imagined, STEP))
        clock.episode["micros"] = now

        scratch, idle = clock.scratch, self._idle_command(request.player)
        scratch["start"], scratch["sample"] = clock.episode, -1
        scratch["end"] = now + request.micros
        scratch["seed"], scratch["longest"] = request.seed % (1 << 63), request.longest
        scratch["last_head"] = self._numbering.get(_head_and_actor(END)[0], NOTHING)
        scratch["samples"], scratch["silence"] = request.samples, request.silence
        scratch["wait"] = request.wait
        if idle is not None:
            scratch["idle"] = numbers[idle]
        return Sampler(clock, numbers, self.sensations(alphabet), idle or 0)

    def dump(self) -> Fields:
        """Return its fields. It has caught up."""
        header = self.header
        fields: Fields = {"header": [header.player, header.automatic, header.verbs]}
        fields |= {"open": list(self._open.values())} | self._tree.dump()
        fields |= columns("learned", self._learned) | columns("episode", self._episode)
        fields |= self.journal.dump() if self.journal else {}
        return {f"timing.{name}": value for name, value in fields.items()}

    @classmethod
    def restored(cls, stored: Fields, alphabet: Sequence[Hashable]) -> Self:
        """Take up what was dumped. 0.1.0 saved nothing of this, and 0.2.0 no journal."""
        fields = {
            name.removeprefix("timing."): value
            for name, value in stored.items()
            if name.startswith("timing.")
        }
        self = cls()
        if not fields:
            return self
        self._number(alphabet, len(alphabet))
        if "journal.headers" in fields:
            self.journal = Journal.restored(fields, len(alphabet))
        player, automatic, verbs = fields["header"]
        self.header = Header(1, player, automatic=tuple(automatic), verbs=tuple(verbs))
        check_within(fields["open"], range(len(alphabet)), "an open sensation")
        self._open = {_sensation(alphabet[symbol]): symbol for symbol in fields["open"]}
        heads = range(FIRST_NUMBER + len(self._numbering))
        self._tree = Tree.restored(fields, range(max(KEPT, heads.stop)))
        if "learned.trusts.extra" not in fields:  # format 2, for which zeros change nothing
            fields |= columns("learned", self._learned[["trusts"]])
            fields |= columns("episode", self._episode[["features", "feature_count"]])
        learned = fill(fields, "learned", self._learned)
        episode = fill(fields, "episode", self._episode)
        check_within(episode["feature_count"], range(MOST_FEATURES + 1), "feature_count")
        check_within(learned["timing"]["timers"]["head"], heads, "a timer's head")
        check_within(learned["track_records"]["symbol"], range(len(alphabet) or 1), "a ring")
        check_within(episode["dials"]["head_count"], range(RECENT_HEADS + 1), "head_count")
        return self

    def _number(self, alphabet: Sequence[Hashable], size: int) -> None:
        numbering, rows = self._numbering, []
        for symbol in range(self._numbered, size):
            percept = alphabet[symbol]
            head, actor = (
                numbering.setdefault(word, FIRST_NUMBER + len(numbering))
                for word in _head_and_actor(percept)
            )
            rows.append((head, actor, self._sensation_number(percept)))
            self._symbols.setdefault(head, symbol)
            if isinstance(percept, Percept) and percept.kind == "A" and percept.args:
                self._attempts[head] = percept.name
                if len(percept.args) == 1:
                    self._bare_attempts[percept.name, percept.args[0]] = symbol
        self._numbers = grown(self._numbers, size)
        self._numbers[self._numbered : size], self._numbered = np.array(rows, NUMBERS), size

    def _sensation_number(self, percept: Hashable) -> int:
        if not (isinstance(percept, Percept) and percept.kind in "+-"):
            return NOTHING
        number = self._sensations.setdefault(_sensation(percept), 1 + len(self._sensations))
        return number if percept.kind == "+" else -number

    def _clock(self, episode: Array, player: str | None, header: Header) -> Clock:
        commands = np.zeros(FIRST_NUMBER + len(self._numbering), np.uint8)
        for head, name in self._attempts.items():
            commands[head] = name not in header.automatic
        scratch = np.zeros(1, SCRATCH)
        scratch["player"] = self._numbering.get(player, NOTHING) if player else NOTHING
        return Clock(self._learned, episode, scratch, commands, self._tree, np.zeros(0, FIRST_STEP))

    def _idle_command(self, player: str | None) -> int | None:
        """Return a command that only informs, where a header has said which ones act."""
        acting = {*self.header.verbs, *self.header.automatic}
        bare = self._bare_attempts.items() if self.header.verbs else ()
        return next((it for (name, by), it in bare if by == player and name not in acting), None)


def _keep(journal: Journal, header: Header, steps: Steps, alphabet: Sequence[Hashable]) -> None:
    journal.add(header, steps)
    if len(journal.steps) > MOST_STEPS:
        count = len(journal.steps) - MOST_STEPS * 3 // 4
        still_open = _open_after(journal.steps[:count], {}, alphabet)
        journal.forget(count, still_open.values())


def _head_and_actor(symbol: Hashable) -> tuple[Hashable, Hashable]:
    if isinstance(symbol, Percept):
        return (symbol.kind, symbol.name, len(symbol.args)), symbol.args[0] if symbol.args else None
    return (symbol,), None


def _sensation(percept: Hashable) -> Sensation:
    if not isinstance(percept, Percept):
        raise ValueError("a sensation is no percept")
    return percept.name, percept.args


def _open_after(
    steps: Steps, before: dict[Sensation, int], alphabet: Sequence[Hashable]
) -> dict[Sensation, int]:
    (begins,) = np.nonzero(steps["role"] & ~LEARNING == BEGIN)
    if len(begins):
        before, steps = {}, steps[begins[-1] + 1 :]
    # Only the last time that each symbol came can matter.
    latest = dict.fromkeys(reversed([*before.values(), *steps["symbol"].tolist()]))
    symbols = {alphabet[symbol]: symbol for symbol in reversed(latest)}
    return {sensation: symbols[it] for sensation, it in Tracker(symbols).open.items()}
