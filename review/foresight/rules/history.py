"""Logs as tables: the attempts in order, with what was open before each and what came after."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.stream import BEGIN, Indices, Mask, Stream
from review.foresight.rules.rule import SELF

PLAYER = 0  # the number of the word SELF
PERIODS = 16  # into which the attempts are divided, to see which words last
MAX_VERBS = 500
MAX_PAIRS = 2_000_000  # of an attempt and an open sensation
Symbol = tuple[str, str, tuple[int, ...]]


@dataclass(eq=False)
class Relation:
    """The percepts of one kind, name and length. Each entry holds for a range of attempts."""

    kind: str  # empty for open sensations
    name: str
    words: Indices  # a row for each entry
    start: Indices
    stop: Indices | None = None  # None where each holds for one attempt, and they are in order

    @property
    def arity(self) -> int:
        return int(self.words.shape[1])

    @property
    def until(self) -> Indices:
        return self.start + 1 if self.stop is None else self.stop

    @property
    def key(self) -> tuple[str, int]:
        """What a sensation shares with its beginnings and ends."""
        return self.name, self.arity

    @cached_property
    def slots(self) -> list[Indices]:
        """The distinct words at each position."""
        return [np.flatnonzero(np.bincount(column)) for column in self.words.T]


class History:
    """Words are numbered as they first appear, so that nothing depends on their spelling."""

    def __init__(self, streams: Sequence[Stream]) -> None:
        words: dict[str | None, int] = {None: PLAYER}
        symbols: dict[Symbol | None, int] = {None: 0}  # 0 is a step that is no percept
        numbered = [_numbered(stream, words, symbols) for stream in streams]
        if not any(symbol and symbol[0] == "A" for symbol in symbols):
            sources = ", ".join(stream.source for stream in streams) or "an empty list"
            raise UserError(f"no attempts in {sources}: rules say what percepts of kind A lead to")
        self.words = [SELF if word is None else word for word in words]
        self._symbols = [symbol or ("", "", ()) for symbol in symbols]
        self._symbol = symbol = np.concatenate(numbered)
        steps = np.concatenate([stream.steps for stream in streams])
        kinds = np.array([each[0] for each in self._symbols])[symbol]
        episode = np.cumsum(steps["role"] == BEGIN)
        is_attempt = kinds == "A"
        self.steps = np.flatnonzero(is_attempt)
        self.size = len(self.steps)
        self._done = np.cumsum(is_attempt)  # at each step, the attempts so far
        self.episode_start = np.searchsorted(episode[self.steps], episode[self.steps])
        # One clock for all episodes, in microseconds.
        self._clock = np.cumsum(
            np.diff(steps["micros"], prepend=0).clip(0) * (symbol > 0), dtype=float
        )
        self.times = self._clock[self.steps]

        latest = self.steps[self._done - 1]
        follows = (self._done > 0) & (episode[latest] == episode) & (symbol > 0) & ~is_attempt
        at_once = follows & (steps["micros"][latest] == steps["micros"])
        own = np.concatenate([s.own | (not s.has_player) for s in streams])
        # The player's commands, but for those that a header says do not act on the world.
        verbs = {verb for stream in streams for it in stream.headers for verb in it.verbs}
        acting = np.array([not verbs or each[1] in verbs for each in self._symbols])
        self.commands = (own & acting[symbol])[self.steps]
        self.attempts = [relation for relation, _ in self._instants(is_attempt)]
        if len(self.attempts) > MAX_VERBS:
            raise UserError(
                f"{len(self.attempts):,} different verbs are past the limit of {MAX_VERBS:,}"
            )
        self.effects = [relation for relation, _ in self._instants(at_once)]
        self.changing = np.zeros(self.size, np.bool_)  # whether each began or ended a sensation
        self.changing[self._done[at_once & (kinds != "E")] - 1] = True
        # All that is no attempt, with each entry's time and whether no command brought it at once.
        unasked = ~(at_once & own[latest])
        self.percepts = {it: (self._clock[at], unasked[at]) for it, at in self._instants(follows)}
        self.first_steps = len(streams[0].steps)
        self.sensations = list(self._intervals(kinds, episode))
        self.lasting = self._lasting()
        held = sum(int((it.until - it.start).sum()) for it in self.sensations)
        # How many attempts to take at a time, so that memory does not grow with what is open.
        self.batch = max(MAX_PAIRS // max(held // self.size, 50), 500)
        self._commonest: dict[tuple[Relation, int], list[int]] = {}

    def commonest(self, relation: Relation, at: int) -> list[int]:
        """Return the lasting words at a position, but for the player, the most frequent first."""
        if (relation, at) not in self._commonest:
            words = relation.slots[at]
            words = words[self.lasting[words] & (words != PLAYER)]
            order = np.argsort(-np.bincount(relation.words[:, at])[words], kind="stable")
            self._commonest[relation, at] = words[order].tolist()
        return self._commonest[relation, at]

    def soon(self, percepts: Relation, seconds: float) -> Relation:
        """Return the percepts as a relation that holds for the attempts shortly before them."""
        times = self.percepts[percepts][0]
        start = np.searchsorted(self.times, times - round(seconds * MICROS))
        start = np.maximum(start, self.episode_start[percepts.start])
        stop = np.maximum(np.searchsorted(self.times, times), start)
        return Relation(percepts.kind, percepts.name, percepts.words, start, stop)

    def described(self, relation: Relation, at: int) -> bool:
        """Say whether the words at a position of a sensation stand at some other too."""
        words = relation.slots[at]
        return bool((self._slots_held[words[words != PLAYER]] > 1).any())

    @cached_property
    def _slots_held(self) -> Indices:
        slots = [slot for relation in self.sensations for slot in relation.slots]
        return np.bincount(np.concatenate(slots), minlength=len(self.words))

    def is_new(self, words: Indices, attempts: Indices) -> Mask:
        """Say which words are things that have just come to be, which no open sensation named."""
        starts, reach = self._presence
        before = words * (self.size + 1)
        until = reach[np.searchsorted(starts, before + attempts, side="right") - 1] - before
        unseen = (until <= self.episode_start[attempts]) & self._sensed[words]
        new: Mask = (until <= attempts) & (unseen | ~self.lasting[words]) & (words != PLAYER)
        return new

    @cached_property
    def _presence(self) -> tuple[Indices, Indices]:
        """Each word's ranges laid end to end: their sorted starts, and the furthest stop so far."""
        ranges = [np.full((2, 1), -1)]
        for relation in self.sensations:
            bounds = np.array([relation.start, relation.until])
            ranges += [column * (self.size + 1) + bounds for column in relation.words.T]
        starts, stops = np.concatenate(ranges, axis=1)
        order = np.argsort(starts)
        return starts[order], np.maximum.accumulate(stops[order])

    @cached_property
    def _sensed(self) -> Mask:
        sensed = np.zeros(len(self.words), np.bool_)
        sensed[[w for kind, _, words in self._symbols if kind == "+" for w in words]] = True
        return sensed

    def _lasting(self) -> Mask:
        """Say which words may be constants: not those of things that come and go."""
        seen = np.zeros((len(self.words), PERIODS + 1), np.int32)
        mentions = np.zeros(len(self.words), np.intp)
        relations = [*self.attempts, *self.effects, *self.sensations]
        for relation in relations:
            last = relation.until - 1
            for column in relation.words.T:
                np.add.at(seen, (column, relation.start * PERIODS // self.size), np.int32(1))
                np.add.at(seen, (column, last * PERIODS // self.size + 1), np.int32(-1))
                np.add.at(mentions, column, 1 if relation.kind == "E" else -self.size)
        share = (seen.cumsum(axis=1) > 0).sum(axis=1) / min(PERIODS, self.size)
        passing = np.zeros(len(self.words), np.bool_)
        for slot in (slot for relation in relations for slot in relation.slots):
            passing[slot] |= len(slot) > 3 and np.median(share[slot]) < 0.25
        # A word that only events use, and use again, describes them and is no thing.
        lasting: Mask = ~passing | (share > 0.75) | (mentions > 1)
        lasting &= self.speakable
        return lasting

    @cached_property
    def speakable(self) -> Mask:
        """Which words would not be taken for a variable or the player in a rule."""
        return np.array([True, *(word != SELF and word[:1] != "?" for word in self.words[1:])])

    def _instants(self, chosen: Mask) -> Iterator[tuple[Relation, Indices]]:
        steps = np.flatnonzero(chosen)
        for kind, name, words, at in self._by_relation(self._symbol[steps]):
            yield Relation(kind, name, words, self._done[steps[at]] - 1), steps[at]

    def _intervals(self, kinds: NDArray[Any], episode: Indices) -> Iterator[Relation]:
        """A sensation is open from its `+` to its next change, or to the episode's end."""
        same: dict[tuple[str, tuple[int, ...]], int] = {}
        sensation = np.array([same.setdefault(each[1:], len(same)) for each in self._symbols])
        steps = np.flatnonzero((kinds == "+") | (kinds == "-"))
        steps = steps[np.argsort(sensation[self._symbol[steps]], kind="stable")]
        stop = np.searchsorted(episode[self.steps], episode[steps], side="right")
        again = np.flatnonzero(np.diff(sensation[self._symbol[steps]]) == 0)
        stop[again] = np.minimum(stop[again], self._done[steps[again + 1]])
        held = (kinds[steps] == "+") & (self._done[steps] < stop)
        steps, stop = steps[held], stop[held]
        for _, name, words, at in self._by_relation(self._symbol[steps]):
            yield Relation("", name, words, self._done[steps[at]], stop[at])

    def _by_relation(self, symbols: Indices) -> Iterator[tuple[str, str, Indices, Indices]]:
        """Yield each relation's kind, name and words, and where these stand among the symbols."""
        relation_of, row_of, tables = self._relations
        order = np.argsort(relation_of[symbols], kind="stable")
        for at in np.split(order, np.flatnonzero(np.diff(relation_of[symbols[order]])) + 1):
            if len(at):
                kind, name, _ = self._symbols[symbols[at[0]]]
                words = tables[relation_of[symbols[at[0]]]][row_of[symbols[at]]]
                yield kind, name, np.asfortranarray(words), at

    @cached_property
    def _relations(self) -> tuple[Indices, Indices, list[Indices]]:
        """Each symbol's relation and its row there, and the words of each relation's rows."""
        members: dict[tuple[str, str, int], list[int]] = {}
        for number, (kind, name, words) in enumerate(self._symbols):
            members.setdefault((kind, name, len(words)), []).append(number)
        relation_of, row_of = np.zeros((2, len(self._symbols)), np.intp)
        for relation, numbers in enumerate(members.values()):
            relation_of[numbers], row_of[numbers] = relation, range(len(numbers))
        tables = [np.array([self._symbols[n][2] for n in ns], np.intp) for ns in members.values()]
        return relation_of, row_of, tables


def _numbered(
    stream: Stream, words: dict[str | None, int], symbols: dict[Symbol | None, int]
) -> Indices:
    """Return each step's symbol, in which the player of its episode is SELF."""
    players = list(dict.fromkeys(header.player for header in stream.headers))
    player_of = np.array([players.index(header.player) for header in stream.headers])
    steps = np.flatnonzero(stream.steps["role"] != BEGIN)
    read = stream.steps["symbol"]
    pairs = player_of[read[stream.begins[stream.episode_at(steps)]]] * len(stream.alphabet)
    pairs, first, pair_at = np.unique(pairs + read[steps], return_index=True, return_inverse=True)
    numbers = np.zeros(len(pairs), np.intp)
    for index in np.argsort(first).tolist():
        player, letter = divmod(int(pairs[index]), len(stream.alphabet))
        if isinstance(percept := stream.alphabet[letter], Percept):
            me = players[player]
            args = tuple(
                [PLAYER if w == me else words.setdefault(w, len(words)) for w in percept.args]
            )
            numbers[index] = symbols.setdefault((percept.kind, percept.name, args), len(symbols))
    numbered = np.zeros(len(read), np.intp)
    numbered[steps] = numbers[pair_at]
    return numbered
