"""Does again what it did before a wanted percept, for when its rules cannot say why that came.

Then it leaves out ever smaller parts, as in Zeller and Hildebrandt's delta debugging (2002). That
also shows up a step which a plan takes only for a false condition.
"""

from collections import deque
from collections.abc import Container, Iterator
from dataclasses import dataclass, field, replace
from math import inf

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import HORIZON, PAUSE, TRIES
from review.planner.execution import WAIT, Execution, Purpose, meant, steps_of
from review.planner.plans import Plans
from review.worldmodel.beliefs import STAND_IN
from review.worldmodel.experience import kinds_in
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.scene import Transition
from review.worldmodel.steps import shape_of

MOST_DEEDS = 64


@dataclass(frozen=True)
class Deed:
    place: Place
    command: Fact
    alike: tuple[str, ...] = field(compare=False)  # its words, with stand-ins for its things
    t: float = field(compare=False)


Routine = tuple[Deed, ...]


class Routines:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self._recent = deque[Deed](maxlen=MOST_DEEDS)
        self._since_want = 0  # how many of those have come since the last wanted percept
        self._left = deque[Deed]()  # of the routine under way, timed from its first deed
        self._since = inf  # when that was reached
        self._goals: list[Fact] = []  # as the first of those was done
        self._best_goals: list[Fact] = []
        self._latest: Routine = ()
        self._best: Routine = ()
        self._story: Routine = ()  # that, with all that it remembers doing before
        self._is_habit = False  # the latest was the same as the one before, with the same things
        self._has_paid = False  # again, when it was repeated
        self._is_repeating = False
        self._misses = 0  # in a row, of the best
        self._planned_until = 0  # plans are paying, though it may lack one for a moment
        self._tried: set[Routine] = set()

    def begin(self) -> None:
        self._recent.clear()
        self._left.clear()
        self._since_want, self._is_repeating = 0, False
        self._misses *= not self._has_paid  # the last game may have been spoilt

    def note(self, command: Fact, change: Transition, is_wanted: bool, is_planned: bool) -> None:
        """Take a command that has worked."""
        if not self._since_want:
            self._goals = [*self._model.scene.goals]
        if is_wanted or not change.moved:
            alike = tuple(_stand_in(word, change) for word in command[1])
            self._recent.append(Deed(change.origin, command, alike, change.step.t))
            self._since_want += 1
        if not is_wanted:
            return
        known = self._model.memory.recalled().mentions
        story = tuple(_lasting(it, known) for it in self._recent)
        routine = story[-self._since_want :]
        self._is_habit = routine == self._latest == tuple(self._recent)[-len(routine) :]
        self._latest = routine
        if is_planned:
            self._planned_until = self._model.commands + HORIZON
        is_again = self._is_habit or self._is_repeating
        is_stale = self._misses >= TRIES or self._goals != self._best_goals
        if is_again or is_stale or not 0 < len(self._best) < len(routine):
            self._best, self._has_paid, self._misses = routine, is_again, 0
            self._story, self._best_goals = story, self._goals
        self._since_want, self._is_repeating = 0, False
        self._left.clear()

    def next(self, plans: Plans, has_plan: bool) -> Routine | None:
        """With a plan, it only asks whether a habit has more to it than is needed."""
        best, model = self._best, self._model
        has_plan |= model.commands < self._planned_until
        if self._misses >= TRIES or (has_plan and not self._is_habit):
            return None
        if self._best_goals != plans.goals or any(
            plans.distance_to(it.place) == inf for it in best
        ):
            return None
        if any(shape_of(it.command) in model.duratives for it in self._story):
            return None  # a fight is too risky to do by rote
        is_tested = self._has_paid or self._misses > 1  # as it was, and with its story
        # A part that fails may spoil a game with goals, which the whole would win.
        parts = _shortened(best) if is_tested and not plans.goals else ()
        untried = (it for it in parts if it not in self._tried)
        return next(untried, None if has_plan else best)

    def repeat(self, routine: Routine, plans: Plans) -> Execution | None:
        if routine == self._best:
            if self._misses:  # the cause may lie before the want before
                routine = self._best = self._story
            self._misses += 1
        self._since_want = 0
        self._tried.add(routine)
        self._is_habit, self._is_repeating = False, True
        self._left.extend(replace(it, t=it.t - self._best[0].t) for it in routine)
        self._since = inf
        return self.go_on(plans)

    def go_on(self, plans: Plans) -> Execution | None:
        """Go to the next deed's place, and await its things for as long as they took before."""
        if not (self._left and plans.distance_to((deed := self._left[0]).place) < inf):
            self._left.clear()
            self._is_repeating = False
            return None
        if deed.place != plans.beliefs.here:
            return Execution(Purpose.REPEATING, steps_of(plans, plans.empty, deed.place))
        self._since = min(self._since, plans.now)
        is_ready = next(meant(deed.command[1], self._model.scene.facts), None) is not None
        if not is_ready and plans.now < self._since + min(2 * deed.t, HORIZON * PAUSE):
            return Execution(Purpose.REPEATING, [], WAIT)
        self._left.popleft()
        if not is_ready:
            return self.go_on(plans)
        return Execution(Purpose.REPEATING, [], deed.command)


def _lasting(deed: Deed, known: Container[str]) -> Deed:
    """A thing that is gone by now gives way to any that is like it."""
    verb, words = deed.command
    pairs = zip(words, deed.alike, strict=True)
    return replace(deed, command=(verb, tuple(a if a in known else b for a, b in pairs)))


def _stand_in(word: str, change: Transition) -> str:
    kinds = kinds_in(word, change.before)
    return f"{' '.join(kinds)}{STAND_IN}" if kinds and word != SELF else word


def _shortened(routine: Routine) -> Iterator[Routine]:
    """Yield its last deed alone, then it without each half of the others, each quarter, etc."""
    means, size = routine[:-1], len(routine) - 1
    while size > 0:
        for start in range(0, len(means), size):
            yield *means[:start], *means[start + size :], routine[-1]
        size //= 2
