"""What the planner would do in the player's place."""

from collections.abc import Hashable
from math import inf
from random import Random

import numpy as np

from mudserver.percepts import Header
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import DOUBT, LITTLE_EFFORT
from review.debrief.allowance import Allowance
from review.debrief.findings import Advice
from review.debrief.shortening import shortened
from review.planner.aims import Aims
from review.planner.earning import earning
from review.planner.execution import Execution, Purpose, steps_of
from review.planner.grounding import Operator
from review.planner.outlook import Outlooks
from review.planner.plans import Plan, Plans
from review.planner.setbacks import Setbacks
from review.planner.situations import at_hand
from review.planner.usage import Usage
from review.worldmodel.beliefs import STAND_IN
from review.worldmodel.live import LiveModel
from review.worldmodel.outcomes import FEW
from review.worldmodel.places import Place
from review.worldmodel.steps import typed_words


class Adviser:
    def __init__(self, model: LiveModel, aims: Aims, header: Header, allowance: Allowance) -> None:
        self._allowance = allowance
        self._model, self._aims, self._player = model, aims, header.player or SELF
        self._setbacks, self._outlooks = Setbacks(model), Outlooks(model, aims)
        verbs = dict.fromkeys(it.verb for it in model.schemas() if it.verb)
        self._outlooks.begin(Usage(header.usage or verbs, False), self._setbacks)
        self._toward_goals: dict[Hashable, Advice | None] = {}  # by state

    def typed(self, command: Fact) -> str:
        return " ".join(map(_named, typed_words(command, self._player)))

    def plans(self, now: float) -> Plans:
        self._outlooks.now = now
        plans = self._outlooks.plans()
        # Nothing corrects a rule that is too broad, as play would. So a gain needs a precedent.
        for number in np.flatnonzero(plans.task.operators["is_wanted"]):
            plans.allowed[number] &= self._has_precedent(plans.operators[number], plans)
        return plans

    @property
    def has_goals(self) -> bool:
        return self._aims.wants_to_win and bool(self._model.scene.goals)

    def state(self, now: float) -> Hashable:
        """Return all that a plan for goals depends on."""
        beliefs = self.plans(now).beliefs
        return beliefs.here, frozenset(beliefs.where), tuple(self._model.scene.goals)

    def toward_aims(self, now: float) -> Advice | None:
        plans = self.plans(now)
        if not self.has_goals:
            self._allowance.spend_on(plans)
            return self.begun(plans, earning(plans, 1, DOUBT))
        if (state := self.state(now)) not in self._toward_goals:
            self._allowance.spend_on(plans)
            conditions, plan = plans.conditions(self._model.agenda), None
            if conditions is not None and (plan := plans.to_reach(conditions, None, LITTLE_EFFORT)):
                plan = shortened(plans, plan, conditions, self._allowance)
            self._toward_goals[state] = self.begun(plans, plan)
        return self._toward_goals[state]

    def cost_after(self, command: Fact, now: float) -> float | None:
        """Return that of a plan for the next goals that begins so, if the rules allow the command.

        None too if it meets any goal, since a later one counts for nothing in such a plan.
        """
        plans = self.plans(now)
        is_ready = plans.where(lambda it: it.command == command) & (plans.costs[1] < inf)
        firsts = np.flatnonzero(is_ready).tolist()
        adds = {fact for number in firsts for fact in plans.operators[number].adds}
        conditions = plans.conditions(self._model.agenda)
        if not firsts or conditions is None or not adds.isdisjoint(plans.goals):
            return None
        found = (plans.to_reach_after(it, conditions) for it in firsts)
        return min((it.cost for it in found if it and it.numbers[0] in firsts), default=inf)

    def sure_gain(self, now: float) -> Advice | None:
        """Return a step toward the nearest wanted percept, if that takes no luck, risk or wait.

        A rule that has held only a few times may be luck too.
        """
        plans = self.plans(now)
        self._allowance.spend_on(plans)
        plan = plans.extended(plans.empty, plans.task.operators["is_wanted"])
        if not plan or plan.risk or not plans.is_likely(plan):
            return None
        for it in (plans.operators[number] for number in plan.numbers):
            is_awaited = it.schema.is_unseen or any(fact in plans.beliefs.due for fact in it.needs)
            if is_awaited or not it.command or it.schema.rule.support <= FEW:
                return None
        return self.begun(plans, plan)

    def is_needed(self, command: Fact, now: float) -> bool:
        """Say whether the best plan for the goals has it, however risky that is."""
        plans = self.plans(now)
        conditions = plans.conditions(self._model.agenda) if self.has_goals else None
        plan = None if conditions is None else plans.to_reach(conditions)
        return bool(plan and any(plans.operators[it].command == command for it in plan.numbers))

    def safely(self, now: float, instead: Fact) -> Advice | None:
        """Return a step with no risk: away, or with the same verb."""
        near = at_hand(plans := self.plans(now), self._model.records.final, Random(0))
        is_unlike = plans.where(lambda it: it.schema.verb != instead[0])
        near.sort(key=lambda it: (is_unlike[it.plan.numbers].any(), it.cost))
        safe = (it for it in near if not it.plan.risk)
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
        operators = [it.operator for it in steps]
        deeds = [self.typed(it.command) for it in operators if it.command and not it.lands]
        rules = dict.fromkeys(operators[at].schema.text for at in (0, -1))
        is_move = bool(operators[0].lands)
        return Advice(command, self.typed(command), [*rules], plan.cost, is_move, deeds)

    def _has_precedent(self, operator: Operator, plans: Plans) -> bool:
        """Say whether its verb has ever worked on things of those kinds."""
        if not operator.command or operator.lands:
            return True
        kinds = [{operator.command[0]}, *({*plans.kinds(it)} or {""} for it in operator.arguments)]
        sorts = (it for it in self._model.records.sorts if len(it) == len(kinds))
        return any(all(map(set.__contains__, kinds, it)) for it in sorts)


def _named(word: str) -> str:
    """A thing that is only expected is called by its kind."""
    kinds, is_stand_in, _ = word.partition(STAND_IN)
    return kinds.split(" ")[0] if is_stand_in else word
