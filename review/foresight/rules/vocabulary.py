"""Which words last, and so may be constants, and which name things that come and go."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts.pattern import SELF
from review.core.stream import Indices, Mask
from review.foresight.rules.matching import PLAYER, Relation

PERIODS = 16  # into which the attempts are divided, to see which words last
MANY = 30  # words that each began once, for them to be taken as serial numbers


class Vocabulary:
    """The first word, None, is the player. `episode_start` is that of each attempt."""

    def __init__(
        self, words: list[str | None], relations: list[Relation], episode_start: Indices
    ) -> None:
        self.words = [SELF if word is None else word for word in words]
        # Not those that a rule's reader would take for a variable or the player.
        self.unambiguous = np.array([it is None or (it != SELF and it[:1] != "?") for it in words])
        self._relations, self._episode_start = relations, episode_start
        self._size = len(episode_start)
        slots = [slot for it in relations if not it.kind for slot in it.slots]
        self._slots_held = np.bincount(np.concatenate([[PLAYER], *slots]), minlength=len(words))
        self._sensed = self._slots_held > 0
        for slot in (slot for it in relations if it.kind == "+" for slot in it.slots):
            self._sensed[slot] = True
        self.lasting = self._lasting() & self.unambiguous
        self._commonest: dict[tuple[Relation, int], list[int]] = {}
        self._fixed: dict[tuple[Relation, int], bool] = {}

    def __len__(self) -> int:
        return len(self.words)

    def commonest(self, relation: Relation, at: int) -> list[int]:
        """Return the lasting words at a position, but for the player, the most frequent first."""
        if (relation, at) not in self._commonest:
            words = relation.slots[at]
            words = words[self.lasting[words] & (words != PLAYER)]
            order = np.argsort(-np.bincount(relation.words[:, at])[words], kind="stable")
            self._commonest[relation, at] = words[order].tolist()
        return self._commonest[relation, at]

    def described(self, relation: Relation, at: int) -> bool:
        """Say whether the words at a position of a sensation stand at some other too."""
        words = relation.slots[at]
        return bool((self._slots_held[words[words != PLAYER]] > 1).any())

    def is_fixed(self, relation: Relation, at: int) -> bool:
        """Say whether a sensation all but always says the same of a word, within an episode."""
        if (relation, at) not in self._fixed:
            things = self._episode_start[relation.start] * len(self) + relation.words[:, at]
            facts = np.unique(things * len(self) + relation.words[:, 1 - at])
            self._fixed[relation, at] = len(facts) <= 1.1 * len(np.unique(things))
        return self._fixed[relation, at]

    def is_new(self, words: Indices, attempts: Indices) -> Mask:
        """Say which words no open sensation had, and that are passing or new to the episode."""
        starts, reach = self._presence
        before = words * (self._size + 1)
        until = reach[np.searchsorted(starts, before + attempts, side="right") - 1] - before
        unseen = (until <= self._episode_start[attempts]) & self._sensed[words]
        new: Mask = (until <= attempts) & (unseen | ~self.lasting[words]) & (words != PLAYER)
        return new

    @cached_property
    def _presence(self) -> tuple[Indices, Indices]:
        """Each word's ranges laid end to end: their sorted starts, and the furthest stop so far."""
        ranges = [np.full((2, 1), -1)]
        for relation in (it for it in self._relations if not it.kind):
            bounds = np.array([relation.start, relation.until])
            ranges += [column * (self._size + 1) + bounds for column in relation.words.T]
        starts, stops = np.concatenate(ranges, axis=1)
        order = np.argsort(starts)
        return starts[order], np.maximum.accumulate(stops[order])

    def _lasting(self) -> Mask:
        """A word passes if most that stand where it does are soon gone, unless it stays long."""
        attempts, start = np.arange(self._size), self._episode_start
        length = np.searchsorted(start, start, side="right") - start
        # Within episodes too, since each may number its things from the beginning.
        periods = attempts * PERIODS // self._size, (attempts - start) * PERIODS // length
        share = np.minimum(*map(self._share, periods))
        passing = np.zeros(len(self), np.bool_)
        in_events = np.zeros(len(self), np.intp)
        elsewhere = np.zeros(len(self), np.bool_)
        for relation in self._relations:
            for slot in relation.slots:
                passing[slot] |= len(slot) > 3 and np.median(share[slot]) < 0.25
                elsewhere[slot] |= relation.kind != "E"
            if relation.kind == "E":
                np.add.at(in_events, relation.words.ravel(), 1)
        # A word that only events use, and use again, describes them and is no thing.
        lasting: Mask = ~passing | (share > 0.9) | ((in_events > 1) & ~elsewhere)
        return lasting & ~self._serial()

    def _serial(self) -> Mask:
        """Say which words are of things made one after another, however long those are kept."""
        serial, again = np.zeros((2, len(self)), np.bool_)
        for words in (words for it in self._relations if it.kind == "+" for words in it.words.T):
            times = np.bincount(words, minlength=len(self))
            again |= times > 1
            if (times == 1).sum() > max(MANY, 0.9 * len(words)):
                serial |= times == 1
        return serial & ~again

    def _share(self, period: Indices) -> NDArray[np.float64]:
        """Return the share of periods in which each word is about, given each attempt's period."""
        seen = np.zeros((len(self), PERIODS + 1), np.int32)
        for relation in self._relations:
            first, last = period[relation.start], period[relation.until - 1]
            for column in relation.words.T:
                np.add.at(seen, (column, first), np.int32(1))
                np.add.at(seen, (column, last + 1), np.int32(-1))
        used = np.unique(period)
        return np.asarray((seen.cumsum(axis=1)[:, used] > 0).mean(axis=1))
