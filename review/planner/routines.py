"""Does again what it did before a wanted percept, for when its rules cannot say why that came.

It leaves out ever smaller parts, as in Zeller and Hildebrandt's delta debugging (2002). That also
shows up a step which a plan takes only for a false condition.
"""

from collections import deque
from collections.abc import Iterator
from math import inf
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import TRIES
from review.planner.execution import Execution, Purpose, steps_of
from review.planner.plans import Plans
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.scene import Transition
from review.worldmodel.steps import without_player

MOST_DEEDS = 32


class Deed(NamedTuple):
    place: Place
    command: Fact
    things: frozenset[str]  # its arguments that were sensed


Routine = tuple[Deed, ...]


class Routines:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self._recent = deque[Deed](maxlen=MOST_DEEDS)  # since the last wanted percept
        self._latest: Routine = ()  # that led to one
        self._best: Routine = ()
        self._is_habit = False  # the last two were the same
        self._misses = 0  # since the last wanted percept, by routines that were tried before
        self._tried: set[Routine] = set()
        self._left = deque[Deed]()  # of the one that is under way

    def note(self, command: Fact, change: Transition, is_wanted: bool) -> None:
        """Take a command that has worked."""
        if is_wanted or not change.moved:
            sensed = {word for _, args in change.before for word in args}
            things = frozenset(sensed.intersection(without_player(command)))
            self._recent.append(Deed(change.origin, command, things))
        if is_wanted:
            routine = tuple(self._recent)
            self._is_habit, self._latest = routine == self._latest, routine
            if self._is_habit or self._misses >= TRIES or not 0 < len(self._best) < len(routine):
                self._best = routine
            self._misses = 0
            self._recent.clear()
            self._left.clear()

    def next(self, plans: Plans, has_plan: bool) -> Routine | None:
        """With a plan, it only asks whether a habit has more to it than is needed."""
        if not self._best or self._misses >= TRIES or (has_plan and not self._is_habit):
            return None
        known = self._model.memory.recalled().mentions.keys()
        whole = tuple(it for it in self._best if known >= it.things and _is_in_reach(it, plans))
        if whole[-1:] != self._best[-1:]:
            return None
        untried = (it for it in _shortened(whole) if it not in self._tried)
        return next(untried, None if has_plan else whole)

    def begin(self, routine: Routine, plans: Plans) -> Execution | None:
        self._misses += routine in self._tried
        self._tried.add(routine)
        self._left, self._is_habit = deque(routine), False
        self._recent.clear()
        return self.go_on(plans)

    def go_on(self, plans: Plans) -> Execution | None:
        if not (self._left and _is_in_reach(self._left[0], plans)):
            self._left.clear()
            return None
        place, command, _ = self._left.popleft()
        return Execution(Purpose.REPEATING, steps_of(plans, plans.empty, place), command)


def _is_in_reach(deed: Deed, plans: Plans) -> bool:
    places, distances = plans.roads.places, plans.task.distances
    return deed.place in places and distances[places[plans.beliefs.here], places[deed.place]] < inf


def _shortened(routine: Routine) -> Iterator[Routine]:
    """Yield its last deed alone, then it without each half of the others, each quarter, etc."""
    means, size = routine[:-1], len(routine) - 1
    while size:
        for start in range(0, len(means), size):
            yield *means[:start], *means[start + size :], routine[-1]
        size //= 2
