"""Decides what to do next, in one order for every world.

A danger comes first: an escape, or now and then an experiment that may show one. Then a plan on the
rules that it trusts, a step on the frontier, a plan on guesses, an experiment, and any safe step.
"""

from collections.abc import Container, Sequence
from math import inf
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.garbage import collector_paused
from review.core.tuning import (
    CURIOSITY,
    EFFORT,
    HORIZON,
    IDLE_CURIOSITY,
    LITTLE_EFFORT,
    MOST_RISK,
    PATIENCE,
    THRIFT,
    WANTS_AHEAD,
)
from review.planner.aims import Aims
from review.planner.caution import Caution
from review.planner.curiosity import Curiosity
from review.planner.dangers import Dangers, ways_out
from review.planner.earning import earning, lightened
from review.planner.execution import WAIT, Execution, Purpose, steps_of
from review.planner.outlook import Mood, Outlooks
from review.planner.plans import Plan, Plans
from review.planner.routines import Routines
from review.planner.setbacks import Retry, Setbacks
from review.planner.situations import at_hand
from review.planner.usage import Usage
from review.worldmodel.beliefs import STAND_IN
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import Shape, shape_of


class Decisions:
    def __init__(self, model: LiveModel, aims: Aims) -> None:
        self._model, self._aims = model, aims
        self._outlooks = Outlooks(model, aims)
        self.caution = Caution(model, aims)
        self.curiosity = Curiosity(model, self._outlooks, self.caution)
        self.routines = Routines(model)
        self._stir_until = self._lighten_at = 0

    def begin(self, usage: Usage, random: Random) -> None:
        model, self._random = self._model, random
        self.setbacks, self._dangers = Setbacks(model), Dangers()
        self.routines.begin()
        self._guessing, self._hard_search, self._seeking_cure = (Retry(model) for _ in range(3))
        self._rethink_at, self._news, self._effort = inf, 0, EFFORT
        self._outlooks.begin(usage, self.setbacks)
        self.caution.begin()
        self.curiosity.begin(usage, random)

    def warm_up(self) -> None:
        """Call every kernel, so that none is compiled or loaded while a live game waits."""
        plans = self._outlooks.plans()
        plans.to_reach(plans.conditions(()) or ())
        self.curiosity.experiments.here()

    def is_due(self, now: float, purpose: Purpose) -> bool:
        """Say whether to decide again: for a danger, or after news if that can be afforded."""
        overdue = self._model.commands - self._rethink_at
        has_news = self._model.news + self.caution.gains != self._news
        is_stale = purpose == Purpose.PLANNING and overdue >= (0 if has_news else HORIZON)
        return is_stale or now >= self._dangers.next_check

    @collector_paused()
    def decide(self, now: float) -> Execution:
        model, self._outlooks.now = self._model, now
        self._rethink_at, self._news = inf, model.news + self.caution.gains
        if activity := model.duratives.under_way():
            return Execution(Purpose.ESCAPING, [], self._way_out(activity))
        if now < self._dangers.next_check and (found := self.curiosity.another()):
            return found
        plans = self._outlooks.plans()
        if plan := self._dangers.escape(model, plans, now):
            return Execution(Purpose.ESCAPING, steps_of(plans, plan))
        if self._dangers.is_helpless and self._seeking_cure.is_due(after_learning=False):
            self._seeking_cure.fail(len(plans.operators))
            return self.curiosity.take(self.curiosity.best(Mood.CURIOUS))
        if found := self.routines.go_on(plans):
            return found
        if self._aims.wants_to_win and model.scene.goals:
            return self._for_goals(plans) or self._afresh(plans) or self._last_resort(plans)
        return self._for_wants(plans) or self._last_resort(plans)

    def _way_out(self, activity: Fact) -> Fact:
        if known := [*ways_out(self._model, activity)]:
            return self._random.choice(known)
        self.curiosity.experiments.take(here := self.curiosity.experiments.here(), has_plan=False)
        return here.attempt.command

    def _for_goals(self, plans: Plans) -> Execution | None:
        goals, agenda = [*self._model.scene.goals], self._model.agenda
        is_all_in_reach = plans.conditions(goals) is not None
        if is_all_in_reach and (experiment := self.curiosity.before_winning()):
            return experiment
        if is_all_in_reach and (plan := self._reach(plans, agenda)):
            return self._for_certain(plans, plan, agenda)
        if frontier := self.curiosity.frontier(Mood.CURIOUS):
            return self.curiosity.take(frontier)
        if not is_all_in_reach and (plan := self._reach(plans, agenda)):
            return self._for_certain(plans, plan, agenda)
        if routine := self.routines.next(plans, has_plan=False):
            return self.routines.repeat(routine, plans)
        return self._guess(agenda)

    def _for_certain(self, plans: Plans, plan: Plan, goals: Sequence[Fact]) -> Execution:
        """Before it risks harm just to meet a condition, it tests whether that is needed."""
        if self._has_risky_means(plans, plan, goals):
            bold = self._outlooks.plans(Mood.BOLD)
            if (guess := self._reach(bold, goals)) and len(guess.numbers) < len(plan.numbers):
                return Execution(Purpose.GUESSING, steps_of(bold, guess))
        return Execution(Purpose.PLANNING, steps_of(plans, plan))

    def _has_risky_means(self, plans: Plans, plan: Plan, goals: Sequence[Fact]) -> bool:
        steps = (plans.operators[it] for it in plan.numbers)
        return any(
            it.schema.verb in self.caution.harms and not {*it.adds} & {*goals} for it in steps
        )

    def _reach(self, plans: Plans, goals: Sequence[Fact]) -> Plan | None:
        if (conditions := plans.conditions(goals)) is None:
            return None
        is_hard = not self._model.goals_close and self._hard_search.is_due(after_learning=False)
        plan = plans.to_reach(conditions, None, self._effort if is_hard else LITTLE_EFFORT)
        if is_hard and not plan:
            self._hard_search.fail(len(plans.operators))
            self._effort = max(self._effort / 2, LITTLE_EFFORT)  # which bounds their sum, in a game
        if not (plan and plan.numbers):
            return None
        # A goal must be met however that is feared, and only meeting it can show a fear false.
        is_unavoidable = not self._has_risky_means(plans, plan, goals)
        return plan if plan.risk <= MOST_RISK or is_unavoidable else None

    def _for_wants(self, plans: Plans) -> Execution | None:
        model = self._model
        most = 1 if self._aims.wants_to_win or model.records.final else WANTS_AHEAD
        plan = earning(plans, most, self.caution.most_risk)
        if plan and model.commands >= self._lighten_at:
            lighter = lightened(plans, plan, most, self.caution.most_risk)
            plan, self._lighten_at = lighter or plan, 0 if lighter else model.commands + HORIZON
        self.curiosity.has_plan = bool(plan)
        if not (plan and plans.is_likely(plan)) and (found := self._afresh(plans)):
            return found
        is_promising = bool(plan and plan.wait <= HORIZON and not self.caution.is_starved)
        if most > 1 and (routine := self.routines.next(plans, is_promising)):
            self.curiosity.has_plan = True
            return self.curiosity.instead(spare=0) or self.routines.repeat(routine, plans)
        if not plan or plan.wait > HORIZON:
            frontier = self.curiosity.frontier(Mood.CURIOUS)
            is_starved = self.caution.is_starved and self._random.random() < 1 / 2
            is_put_off = is_starved or (frontier and frontier.worth > CURIOSITY)
            return None if is_put_off else self._guess(())
        if found := self.curiosity.instead(spare=plan.wait - 1):
            return found
        pause = len(plans.grounding.operators) ** 2 // THRIFT**2  # till it can afford to rethink
        if pause < plan.wait and (patrol := self._patrol(plans, plan.wait)):
            return patrol
        self._rethink_at = model.commands + pause
        return Execution(Purpose.PLANNING, steps_of(plans, plan))

    def _patrol(self, plans: Plans, spare: float) -> Execution | None:
        """Spend a wait on looking for things that may be back early, in the stalest place."""
        beliefs = plans.beliefs
        things = (it for it in beliefs.due if STAND_IN in "".join(it[1]))
        expected = {place for it in things for place in beliefs.where[it] or ()}
        for place in self._model.scene.visits:
            if place in expected and 2 * plans.distance_to(place) < spare:
                return Execution(Purpose.WANDERING, steps_of(plans, plans.empty, place))
        return None

    def _guess(self, goals: Sequence[Fact]) -> Execution | None:
        """Plan on untested conditions too: for what is wanted, or else just to test one."""
        if not self._guessing.is_due(after_learning=True):
            return None
        plans = self._outlooks.plans(Mood.BOLD)
        if not goals:
            plan = earning(plans, 1, self.caution.most_risk)
        else:
            conditions = plans.conditions(goals)
            plan = None if conditions is None else plans.to_reach(conditions)
        if plan and plan.numbers and plan.wait < HORIZON and plan.risk <= self.caution.most_risk:
            return Execution(Purpose.GUESSING, steps_of(plans, plan))
        best = self.curiosity.frontier(Mood.BOLD)
        if best and not (goals and best.is_discovery):
            best = self.curiosity.best(Mood.BOLD)
        if not (best and best.execution.purpose == Purpose.EXPLORING):
            self._guessing.fail(len(plans.operators))
        return best and self.curiosity.take(best)

    def _afresh(self, plans: Plans) -> Execution | None:
        """When a game has nothing more to give, end it."""
        if not (self.caution.is_stuck and (final := self._model.records.final)):
            return None
        if self._aims.was_met and self.caution.is_starved and self._random.random() < 1 / 2:
            return None  # a false rule may be in the way, which only an experiment can show
        targets = plans.where(lambda it: it.command and shape_of(it.command) in final)
        plan = plans.to_reach((), targets) if targets.any() else None
        back = self._model.trail.way_back()
        if back and not (plan and plans.is_likely(plan)) and self.caution.allows(back):
            return Execution(Purpose.ENDING, [], back)
        # A plan that needs luck may only lead in circles, which chance steps will break.
        is_heeded = plan and (plans.is_likely(plan) or self._random.random() < 1 / 2)
        if plan and is_heeded and plan.risk <= self.caution.idle_risk:
            return Execution(Purpose.ENDING, steps_of(plans, plan))
        if not self._aims.was_met:
            return None
        if not plan and self._random.random() < 1 / 2:  # its rule may ask too much
            return Execution(Purpose.ENDING, [], self._any_use(final))
        return self._wandering(plans)

    def _any_use(self, shapes: Container[Shape]) -> Fact | None:
        """Draw a command of one of these shapes, with words that it has worked on."""
        for it in self._model.theory.schemas:
            command = str(it.verb), (SELF, *(self._random.choice(words) for words in it.words))
            if shape_of(command) in shapes:
                return command
        return None

    def _last_resort(self, plans: Plans) -> Execution:
        """Where no experiment promises anything, stir things up for a while."""
        if self._model.commands < self._stir_until:
            return self._wandering(plans)
        best = self.curiosity.best(Mood.CURIOUS)
        if best.worth < IDLE_CURIOSITY:
            self._stir_until = self._model.commands + PATIENCE // 2
        return self.curiosity.take(best)

    def _wandering(self, plans: Plans) -> Execution:
        near = at_hand(plans, self._model.records.final, self._random)
        safe = (it for it in near if it.plan.risk <= self.caution.idle_risk)
        if safest := min(safe, key=lambda it: it.plan.risk, default=None):
            return Execution(Purpose.WANDERING, steps_of(plans, safest.plan, safest.place))
        if self._model.trail.is_fresh and (back := self._model.trail.way_back()):
            return Execution(Purpose.ESCAPING, [], back)  # it was safe there just now
        return Execution(Purpose.WAITING, [], WAIT)
