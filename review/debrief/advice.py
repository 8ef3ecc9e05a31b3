"""What the planner would do in the player's place."""

from random import Random
from typing import NamedTuple

import numpy as np

from mudserver.percepts import Header
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import DOUBT, LITTLE_EFFORT
from review.planner.aims import Aims
from review.planner.earning import earning
from review.planner.execution import Execution, Purpose, steps_of
from review.planner.outlook import Outlooks
from review.planner.plans import Plan, Plans
from review.planner.setbacks import Setbacks
from review.planner.situations import at_hand
from review.planner.usage import Usage
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.steps import typed_words

MOST_FIRST_STEPS = 12


class Advice(NamedTuple):
    command: Fact
    cost: float  # of the whole plan, in commands
    because: list[str]  # the rules of its first and last steps


class Adviser:
    def __init__(self, model: LiveModel, aims: Aims, header: Header) -> None:
        self._model, self._aims, self._player = model, aims, header.player or SELF
        self._setbacks, self._outlooks = Setbacks(model), Outlooks(model, aims)
        verbs = dict.fromkeys(it.verb for it in model.schemas() if it.verb)
        self._outlooks.begin(Usage(header.usage or verbs, False), self._setbacks)

    def typed(self, command: Fact) -> str:
        return " ".join(typed_words(command, self._player))

    def plans(self, now: float) -> Plans:
        self._outlooks.now = now
        return self._outlooks.plans()

    @property
    def has_goals(self) -> bool:
        return self._aims.wants_to_win and bool(self._model.scene.goals)

    def toward_aims(self, now: float) -> Advice | None:
        plans = self.plans(now)
        if not self.has_goals:
            return self.begun(plans, earning(plans, 1, DOUBT))
        conditions = plans.conditions(self._model.agenda)
        if conditions is None or not (plan := plans.to_reach(conditions, None, LITTLE_EFFORT)):
            return None
        # A greedy search may begin badly, so it is made again after each of a few first steps.
        firsts = np.flatnonzero(plans.costs[1] <= 1)[:MOST_FIRST_STEPS].tolist()
        others = (plans.to_reach_after(it, conditions) for it in firsts)
        return self.begun(plans, min([plan, *filter(None, others)], key=lambda it: it.cost))

    def safely(self, now: float) -> Advice | None:
        """Return a step toward its aims, or else the cheapest that has no risk."""
        if advice := self.toward_aims(now):
            return advice
        near = at_hand(plans := self.plans(now), self._model.records.final, Random(0))
        safe = (it for it in sorted(near, key=lambda it: it.cost) if not it.plan.risk)
        return next(filter(None, (self.begun(plans, it.plan, it.place) for it in safe)), None)

    def begun(self, plans: Plans, plan: Plan | None, last: Place | None = None) -> Advice | None:
        """Return a plan's first command, unless there is none to give at once."""
        if not plan or plan.risk > DOUBT:
            return None
        steps = [it for it in steps_of(plans, plan, last) if it.operator.command]
        for step in steps[:1]:
            step.ready = min(step.ready, plans.now)
        command = Execution(Purpose.PLANNING, steps).next(self._model, plans.now, self._setbacks)
        if not (command and command[0]):
            return None
        rules = dict.fromkeys(steps[at].operator.schema.text for at in (0, -1))
        return Advice(command, plan.cost, [*rules])
