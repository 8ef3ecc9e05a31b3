"""Follows a plan step by step, and notices when it has gone wrong."""

from collections import deque

from review.foresight.planner.induction import LONG_SHOT
from review.foresight.planner.knowledge import Knowledge
from review.foresight.planner.operators import WANTED, Operator, holds
from review.foresight.planner.plans import Plan
from review.foresight.planner.situation import Facts, difference
from review.foresight.planner.steps import PAUSE, WAIT

TRIAL_PAUSES = 14  # pauses that a trial is given to play out
QUIET_PAUSES = 3  # quiet pauses, after which an eventful activity is over
LONGEST_WAIT = 60.0  # seconds, after which it plans again
WATCH = Operator(WAIT)  # a pause that is no step of the plan, to see a sequel out
RELIABLE = 0.8  # a command that is likelier than this is not simply given again when it fails


class Execution:
    def __init__(self, plan: Plan, knowledge: Knowledge) -> None:
        self._steps, self._knowledge = deque(plan), knowledge
        self._given = False  # whether the first step is a command that has just been given
        self._spent = 0  # tries or pauses, on the first step
        self._before: Facts = {}  # the facts when that was begun
        self._watched: Operator | None = None  # a command whose sequel is awaited
        self._lingered = 0
        self._last: Operator | None = None  # the step before

    def next(self) -> Operator | None:
        """Return what to do now, or None if the plan is finished or has gone wrong."""
        if self._given and not self._went_well():
            return None
        if self._is_lingering():
            self._lingered += 1
            return WATCH
        self._watched = None
        knowledge = self._knowledge
        facts = knowledge.situation.facts | {WANTED: knowledge.wins}
        self._pass_finished_waits(facts)
        if not self._steps:
            return None
        operator, seconds = self._steps[0]
        overdue = self._spent * PAUSE > min(2 * seconds + PAUSE, LONGEST_WAIT)
        # The first step was chosen in the knowledge of its risk.
        unsafe = self._before and operator.command and not knowledge.is_safe(operator.command)
        if not operator.applies(facts):
            if self._last and self._last.changes and not self._last.to:
                # The step before did not do all that it promised.
                knowledge.failed_steps[self._last.purpose] += 1
            return None
        if overdue or unsafe:
            return None
        if not self._spent:
            self._before = facts
        self._spent, self._given = self._spent + 1, bool(operator.command)
        return operator

    def _went_well(self) -> bool:
        self._given = False
        operator, outcome = self._steps[0][0], self._knowledge.outcome
        if operator.seconds or not operator.changes:
            self._watched, self._lingered = operator if outcome else None, 0
        elif not operator.achieved(outcome):
            if not outcome and LONG_SHOT < operator.chance < RELIABLE:
                return True  # the step stays, to be given again
            self._knowledge.failed_steps[operator.purpose] += 1
            return False
        self._drop(1)
        return True

    def _is_lingering(self) -> bool:
        """Stay for a sequel, for as long as something stirs, or at length after something new."""
        operator, activity = self._watched, self._knowledge.activity
        if not (operator and activity):
            return False
        expected = round(2 * operator.seconds / PAUSE)
        unknown = TRIAL_PAUSES if activity.novel and not operator.changes else 0
        quiet = max(unknown, QUIET_PAUSES if activity.eventful else expected)
        return activity.quiet <= quiet and self._lingered < max(TRIAL_PAUSES, expected)

    def _pass_finished_waits(self, facts: Facts) -> None:
        """Among waits in a row, a later one may be over before an earlier."""
        changes = difference(self._before, facts) if self._spent else {}
        finished = 0
        for position, (operator, _) in enumerate(self._steps):
            if operator.command:
                break
            if not operator.changes:  # a goal, which only asks that something hold
                over = position == finished and operator.applies(facts)
            else:
                aim = operator.changes[0][0]
                pending = (each for each in operator.conditions if each[0] == aim)
                came_meanwhile = operator.delay and not holds(pending, facts)
                over = bool(came_meanwhile) or operator.achieved(changes)
            finished = position + 1 if over else finished
        self._drop(finished)

    def _drop(self, steps: int) -> None:
        for _ in range(steps):
            self._last, _ = self._steps.popleft()
            self._spent = 0
