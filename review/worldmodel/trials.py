"""What has been tried with each form of command, and so what another try might show."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from review.core.kernel import Array
from review.core.tuning import FIRST_TRY, HOPEFUL_TRIES, OTHER_WAY, RECENCY
from review.worldmodel.coverage import Prior, uncovered
from review.worldmodel.features import MOST_FEATURES, Codebook, Features
from review.worldmodel.priors import Hints, of_anything, of_precondition
from review.worldmodel.rows import members, union

MOST_KEPT = 512  # distinct attempts
MOST_ANSWERS = 16


class Chances(NamedTuple):
    """For each of some attempts."""

    of_working: Array
    of_a_first: Array  # that it works against all precedent
    of_new_effect: Array


@dataclass(slots=True)
class _Local:
    tries: int = 0
    seen: Features = 0
    has_worked: bool = False
    states: set[Features] = field(default_factory=set)  # of the player, at its tries


class Trials:
    def __init__(self) -> None:
        self.tries = self.successes = 0
        self._probes = 0  # tries that lacked something which every success had had
        self._columns: dict[Features, int] = {}  # the latest last
        self._together: set[Features] = set()  # what has held of the arguments, at some try
        self._tried = np.zeros((MOST_FEATURES, MOST_KEPT), np.uint8)
        self._times, self._failures = np.zeros((2, MOST_KEPT))
        self.needed, self.harmless = 0, 0  # in all the successes, and in any
        self._ever, self._always = 0, -1  # in the attempts that have been considered
        self._by_place = defaultdict[Features, _Local](_Local)
        self._fit_states: set[Features] = set()  # of the player, at its successes
        # How often each answer has come, and what then always held of the arguments.
        self._answers: dict[Hashable, tuple[int, Features]] = {}
        self._usual = 0.0  # the novelty of its latest attempts
        self._priors: tuple[object, Prior, Prior] | None = None

    def add(self, features: Features, worked: bool, said: Hashable, codebook: Codebook) -> None:
        """`said` is what the world answered, such as its reason for a refusal."""
        if said in self._answers or len(self._answers) < MOST_ANSWERS:
            times, common = self._answers.get(said, (0, codebook.of_arguments))
            self._answers[said] = times + 1, common & features
        self._probes += bool(self.needed & ~features)
        if not self.successes and self._priors:
            novelty = self._uncovered([features], self._priors[1], self._times)[0]
            self._usual += (novelty - self._usual) * (RECENCY if self._usual else 1)
        if (column := self._columns.pop(features, None)) is None:
            column = self._free_column(features)
            self._tried[[*members(features)], column] = 1
        self._columns[features] = column
        self._together.add(features & codebook.of_arguments)
        here = self._by_place[features & codebook.of_places]
        here.tries, here.seen, here.has_worked = (
            here.tries + 1,
            here.seen | features,
            here.has_worked or worked,
        )
        here.states.add(features & codebook.of_player)
        self._times[column] += 1
        self._failures[column] = 0 if worked else self._failures[column] + 1
        self._ever, self._always = self._ever | features, self._always & features
        if worked:
            self.needed = self.needed & features if self.successes else features
            self.harmless |= features
            self._fit_states.add(features & codebook.of_player)
        self.tries, self.successes = self.tries + 1, self.successes + worked

    def prospects(
        self, attempts: Sequence[Features], arity: int, codebook: Codebook, hints: Hints
    ) -> Chances:
        for features in attempts:
            self._ever, self._always = self._ever | features, self._always & features
        varying = self._ever & ~self._always
        key = varying, self.needed, self.harmless, hints.needed & varying
        if not self._priors or self._priors[0] != key:
            anything = of_anything(varying, arity, codebook, hints, self.harmless)
            self._priors = key, anything, of_precondition(anything, arity, codebook, self.needed)
        _, anything, precondition = self._priors
        novelties = self._uncovered(attempts, anything, self._times)
        if not self.successes:
            # It must work somewhere, so what matters is how an attempt compares with the last few.
            like = np.array([self._tries_like(it) for it in attempts])
            hope = FIRST_TRY / (1 + like / HOPEFUL_TRIES) ** 2
            chances = np.minimum(hope * novelties / (self._usual or novelties.max()), 1)
            # However many have failed, one on a new sort of thing has a chance.
            untried = codebook.of_arguments & ~codebook.of_words & ~union(self._columns)
            chances += [OTHER_WAY * FIRST_TRY * (it & untried).bit_count() for it in attempts]
            for twin in hints.twins:  # or just where another does
                if twin and not any(it & twin == twin for it in self._columns):
                    chances += [FIRST_TRY * (it & twin == twin) for it in attempts]
            return Chances(chances, chances, 0 * novelties)
        chances = self._uncovered([*attempts, self.needed], precondition, self._failures)
        chances = np.minimum(chances[:-1] / chances[-1], 1)
        # It may also work in quite another way, on something unlike all that it has been tried on.
        met = cache(lambda needs: union(it for it in self._columns if it & needs == needs))
        unmet = (it & ~met(it & self.needed & ~codebook.of_arguments) for it in attempts)
        chances += [OTHER_WAY * bool(it & codebook.of_arguments) for it in unmet]
        # Or on things that it has been tried on, but never together.
        chances += [
            OTHER_WAY / 2 ** (self.needed & ~it).bit_count() * (together not in self._together)
            for it in attempts
            for together in [it & codebook.of_arguments]
        ]
        is_unprecedented = np.array([self.needed & ~it != 0 for it in attempts])
        firsts = chances * is_unprecedented / (1 + self._probes / HOPEFUL_TRIES) ** 2
        if arity and (needed := self.needed & codebook.of_arguments):
            barren = (it for it in self._by_place.values() if not it.has_worked)
            places = sum(not needed & ~it.seen for it in barren) or 1
            firsts += [self._locally(it, needed, codebook) / places for it in attempts]
        elif not arity:
            firsts += [self._in_a_new_place(it, codebook) for it in attempts]
        return Chances(chances, firsts, chances * novelties / (1 + self.tries / HOPEFUL_TRIES))

    def _tries_like(self, features: Features) -> int:
        """A rare refusal may be a step nearer, so it is not worn out by all the other tries."""
        like = (times for times, common in self._answers.values() if not common & ~features)
        return min(like, default=self.tries)

    def _locally(self, features: Features, needed: Features, codebook: Codebook) -> float:
        """Where it fails with just the right arguments, it may need more, as a lock does."""
        here = self._by_place.get(features & codebook.of_places)
        if not here or here.has_worked:
            return 0.0
        is_promising = not needed & ~features and features & ~here.seen & codebook.of_player
        return bool(is_promising) / (1 + here.tries / HOPEFUL_TRIES) ** 2

    def _in_a_new_place(self, features: Features, codebook: Codebook) -> float:
        """What works in only some places may work in any where it has not had a fair try."""
        tried = {at: it for at, it in self._by_place.items() if it.states & self._fit_states}
        fertile = sum(it.has_worked for it in tried.values())
        is_new = features & codebook.of_places not in tried
        is_fair = features & codebook.of_player in self._fit_states
        return fertile / (len(tried) + 1) if is_new and is_fair and fertile < len(tried) else 0.0

    def _uncovered(self, attempts: Sequence[Features], prior: Prior, times: Array) -> Array:
        width = (self._ever | attempts[0]).bit_length() // 8 + 1
        packed = b"".join([it.to_bytes(width, "little") for it in attempts])
        rows = np.frombuffer(packed, np.uint8).reshape(-1, width)
        chances, size = np.empty(len(rows)), len(self._columns)
        uncovered(rows, prior, self._tried, times[:size], np.empty((2, size)), chances)
        return chances

    def _free_column(self, features: Features) -> int:
        """When it is full, forget the attempt that had least which this one lacks."""
        if len(self._columns) < MOST_KEPT:
            return len(self._columns)
        oldest = min(self._columns, key=lambda it: (it & ~features).bit_count())
        column = self._columns.pop(oldest)
        self._tried[[*members(oldest)], column] = self._times[column] = self._failures[column] = 0
        return column
