"""Logs as tables: the attempts in order, with what was open before each and what came after."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.stream import BEGIN, Indices, Mask, Steps, Stream
from review.foresight.rules.matching import PLAYER, Relation
from review.foresight.rules.vocabulary import Vocabulary

MAX_VERBS = 500
MAX_PAIRS = 2_000_000  # of an attempt and an open sensation
Symbol = tuple[str, str, tuple[int, ...]]


class History:
    """Attempts are numbered in order, and every other percept is placed by the attempt before it.

    Words are numbered as they first appear, so that nothing depends on their spelling.
    """

    def __init__(self, streams: Sequence[Stream]) -> None:
        words: dict[str | None, int] = {None: PLAYER}
        symbols: dict[Symbol | None, int] = {None: 0}  # 0 is a step that is no percept
        numbered = [_numbered(stream, words, symbols) for stream in streams]
        if not any(symbol and symbol[0] == "A" for symbol in symbols):
            sources = ", ".join(stream.source for stream in streams) or "an empty list"
            raise UserError(f"no attempts in {sources}: rules say what percepts of kind A lead to")
        self._symbols = [symbol or ("", "", ()) for symbol in symbols]
        self._symbol = symbol = np.concatenate(numbered)
        steps = np.concatenate([stream.steps for stream in streams])
        kinds = np.array([each[0] for each in self._symbols])[symbol]
        episode = np.cumsum(steps["role"] == BEGIN)
        is_attempt = kinds == "A"
        self.steps = np.flatnonzero(is_attempt)  # of each attempt
        self.size = len(self.steps)
        self._done = np.cumsum(is_attempt)  # at each step, the attempts so far
        self.episode_start = np.searchsorted(episode[self.steps], episode[self.steps])
        # One clock for all episodes, in microseconds.
        clock = np.diff(steps["micros"], prepend=0).clip(0).cumsum(dtype=float)
        self.times = clock[self.steps]

        latest = self.steps[self._done - 1]
        follows = (self._done > 0) & (episode[latest] == episode) & (symbol > 0) & ~is_attempt
        at_once = follows & (steps["micros"][latest] == steps["micros"])
        own = np.concatenate([s.own | (not s.has_player) for s in streams])
        # The player's commands, but for those that a header says do not act on the world.
        verbs = {verb for stream in streams for it in stream.headers for verb in it.verbs}
        acting = np.array([not verbs or each[1] in verbs for each in self._symbols])
        self.commands = (own & acting[symbol])[self.steps]
        self.by_others = ~own[self.steps]  # the attempts of the game, and of others
        self.attempts = [relation for relation, _ in self._instants(is_attempt)]
        if len(self.attempts) > MAX_VERBS:
            raise UserError(f"{len(self.attempts):,} verbs are past the limit of {MAX_VERBS:,}")
        # An effect counts once, however often its attempt repeats it.
        _, firsts = np.unique(self._done * len(symbols) + symbol, return_index=True)
        distinct = np.zeros(len(steps), np.bool_)
        distinct[firsts] = True
        self.effects = [relation for relation, _ in self._instants(at_once & distinct)]
        self.endings = {it.key: it for it in self.effects if it.kind == "-"}
        self.changing = np.zeros(self.size, np.bool_)  # whether each began or ended a sensation
        self.changing[self._done[at_once & (kinds != "E")] - 1] = True
        # All that is no attempt, with each entry's time and whether no command brought it at once.
        spontaneous = ~(at_once & own[latest])
        self.percepts = {it: (clock[at], spontaneous[at]) for it, at in self._instants(follows)}
        self.first_log_steps = len(streams[0].steps)
        self.sensations = list(self._sensations(steps, kinds))
        relations = [*self.attempts, *self.effects, *self.sensations]
        self.vocabulary = Vocabulary(list(words), relations, self.episode_start)
        held = sum(int((it.until - it.start).sum()) for it in self.sensations)
        # How many attempts to take at a time, so that memory does not grow with what is open.
        self.batch = max(MAX_PAIRS // max(held // self.size, 50), 500)

    def soon(self, percepts: Relation, seconds: float) -> Relation:
        """Return the percepts as a relation that holds for the attempts shortly before them."""
        times = self.percepts[percepts][0]
        start = np.searchsorted(self.times, times - round(seconds * MICROS))
        start = np.maximum(start, self.episode_start[percepts.start])
        stop = np.maximum(np.searchsorted(self.times, times), start)
        return Relation(percepts.kind, percepts.name, percepts.words, start, stop)

    @cached_property
    def background(self) -> dict[Relation, float]:
        """The changes that come now and then whatever is attempted, with the chance of each."""
        verb = np.zeros(self.size, np.intp)
        for number, relation in enumerate(self.attempts):
            verb[relation.start] = number
        tries, rates = np.bincount(verb), {}
        for relation in self.effects:
            came = np.bincount(verb[np.unique(relation.start)], minlength=len(tries))
            share = came / came.sum()
            even = (share - tries / self.size).max() < 0.5  # no verb has far more than its share
            widespread = np.count_nonzero(came) >= min(2, len(tries))
            unlikely = share @ (came / tries) < 0.5
            if relation.kind != "E" and even and widespread and unlikely:
                rates[relation] = came.sum() / self.size
        return rates

    def _instants(self, chosen: Mask) -> Iterator[tuple[Relation, Indices]]:
        steps = np.flatnonzero(chosen)
        for kind, name, words, at in self._by_relation(self._symbol[steps]):
            yield Relation(kind, name, words, self._done[steps[at]] - 1), steps[at]

    def _sensations(self, steps: Steps, kinds: NDArray[np.str_]) -> Iterator[Relation]:
        """Yield the sensations, each with the ranges of attempts before which it was open."""
        ids: dict[tuple[str, tuple[int, ...]], int] = {}
        sensation = [
            ids.setdefault((name, words), len(ids)) if kind in ("+", "-") else -1
            for kind, name, words in self._symbols
        ]
        starts, stops = sensation_spans(steps, np.array(sensation)[self._symbol])
        first, stop = self._done[starts], self._done[stops - 1]
        held = (kinds[starts] == "+") & (first < stop)
        first, stop = first[held], stop[held]
        for _, name, words, at in self._by_relation(self._symbol[starts[held]]):
            yield Relation("", name, words, first[at], stop[at])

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


def sensation_spans(steps: Steps, sensation: Indices) -> tuple[Indices, Indices]:
    """Return the steps that name a sensation, grouped by it, and the step until which each holds.

    That is the next to name the same one, or the end of the episode. `sensation` numbers the one
    that each step names, and is -1 for none.
    """
    starts = np.flatnonzero(sensation >= 0)
    starts = starts[np.argsort(sensation[starts], kind="stable")]
    episode_ends = np.append(np.flatnonzero(steps["role"] == BEGIN), len(steps))
    stops = episode_ends[episode_ends.searchsorted(starts, side="right")]
    again = np.flatnonzero(np.diff(sensation[starts]) == 0)
    stops[again] = np.minimum(stops[again], starts[again + 1])
    return starts, stops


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
