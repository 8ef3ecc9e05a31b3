"""The player's states that come before an activity ends badly, as wounds do before death."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from statistics import fmean

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import LEAST_ENDINGS, LONGEST_RECOVERY
from review.worldmodel.outcomes import MOSTLY
from review.worldmodel.scene import Scene

RECOVERED: Fact = ("\0recovered", ())  # which only a belief can tell


class Precursors:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self.states: list[Fact] = []  # in the order that they come
        self._since: dict[Fact, float] = {}  # of those in the activity that is under way
        self._leads = defaultdict[Fact, list[float]](list)  # of each onset, before a bad ending
        self._endings = Counter[bool]()  # by whether they were bad
        self._times = Counter[tuple[Fact, bool]]()  # those that each state came before
        self._ended = self._cleared = 0.0  # when the latest activity did, and then its states
        self._is_ailing = False

    @property
    def is_alarming(self) -> bool:
        """Whether the last of them holds, so that it is time to give up."""
        return self._any_holds(self.states[-1:])

    def recovered_at(self, now: float) -> float:
        """A state is a rung on a hidden scale, so what it took to clear is allowed once more."""
        cleared = now + 1 if self._is_ailing else self._cleared
        return min(2 * cleared - self._ended, self._ended + LONGEST_RECOVERY)

    def go_on(self, t: float) -> None:
        """Take a step with which an activity begins or continues."""
        for fact in self._scene.facts.mentions[SELF]:
            if fact[1][0] == SELF:
                self._since.setdefault(fact, t)

    def end(self, t: float, is_bad: bool) -> None:
        """Take the ending of one that ran its course, or was given up at the last warning."""
        self._endings[is_bad] += 1
        began = min(self._since.values(), default=t)
        for fact, since in self._since.items():
            if since > began:
                self._leads[fact] += [t - since] * is_bad
            if fact in self._leads:
                self._times[fact, is_bad] += 1
        telling = {
            fact: fmean(leads)
            for fact, leads in self._leads.items()
            if len(leads) >= LEAST_ENDINGS
            if self._times[fact, True] >= MOSTLY * self._endings[True]
            if self._times[fact, False] <= MOSTLY * self._endings[False]
        }
        self.states = sorted(telling, key=lambda it: -telling[it])

    def rest(self, t: float) -> None:
        """Take a step with no activity under way."""
        if self._since or t < self._ended:  # as it is in a new game
            self._ended = self._cleared = t
            self._since.clear()
        if self._is_ailing:
            self._cleared = t
        self._is_ailing = self._any_holds(self.states)

    def _any_holds(self, states: Iterable[Fact]) -> bool:
        return any(it in self._scene.facts.held for it in states)
