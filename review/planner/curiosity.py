"""Weighs a step on the frontier against an experiment, and either against what is known to pay."""

from math import inf
from random import Random
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import CURIOSITY, HORIZON, IDLE_CURIOSITY, KEEN, YOUTH
from review.planner.caution import Caution
from review.planner.execution import Execution, Purpose, steps_of
from review.planner.experiments import Experiment, Experiments
from review.planner.frontier import Frontier, Venture
from review.planner.outlook import Mood, Outlooks
from review.planner.setbacks import Retry
from review.planner.usage import Usage
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import without_player


class Prospect(NamedTuple):
    worth: float  # for each command that it costs
    cost: float
    execution: Execution
    source: Experiment | Venture

    @property
    def is_discovery(self) -> bool:
        """Whether it may show new places or things, and not just how a verb works."""
        return isinstance(self.source, Venture) and self.source.sort is None


class Curiosity:
    def __init__(self, model: LiveModel, outlooks: Outlooks, caution: Caution) -> None:
        self._model, self._outlooks, self._caution = model, outlooks, caution
        self.experiments, self._frontier = Experiments(model, caution), Frontier(model)
        self._found: tuple[object, Venture | None] = None, None  # and from which state
        self.has_plan = False  # for what it wants
        self._worth = inf  # of what it is on its way to, if that may be put off
        self._encores = Retry(model)
        self._look_at = 0  # when it will next ask what there is to explore, while it has a plan

    def begin(self, usage: Usage, random: Random) -> None:
        self._run: tuple[float, int, int] | None = None  # the least worth, and what must not change
        self.experiments.begin(usage, random)

    def another(self) -> Execution | None:
        """An experiment that has failed has changed nothing, so the next needs no new plans."""
        model, run, self._run = self._model, self._run, None
        if not run or model.worked or self.experiments.is_restless:
            return None
        model.schemas()
        if run[1:] != (model.version, model.news):
            return None
        here = self._prospect(self.experiments.here())
        if here.worth < run[0]:
            return None
        execution, self._run = self.take(here), run
        return execution

    def on_the_way(self) -> Execution | None:
        """Return an experiment here that is better than the one which it has set out for."""
        if self._worth == inf:
            return None
        here = self.experiments.here()
        if here.worth <= max(2 * self._worth, IDLE_CURIOSITY):
            return None
        self.experiments.take(here, self.has_plan)
        return self._prospect(here).execution

    def encore(self, command: Fact) -> Execution | None:
        """Now and then, give again a command that has just paid, though no rule says it will."""
        is_apt = self._model.scene.facts.mentions.keys() >= {*without_player(command)}
        if not (is_apt and self._encores.is_due(after_learning=False)) or self._model.expect(
            command
        ):
            return None
        self._encores.fail(0)
        return Execution(Purpose.TRYING, [], command)

    def instead(self, spare: float) -> Execution | None:
        """Return what is worth putting off a plan for, or what fits its `spare` commands."""
        model = self._model
        if model.commands < self._look_at:
            return None
        age = max(model.commands / YOUTH, 1)  # the longer it has played, the longer it expects to
        if (frontier := self.frontier(Mood.CURIOUS)) and _is_worth(frontier, spare, age):
            return self.take(frontier)
        if _is_worth(experiment := self._experiment(CURIOSITY), spare, 1):
            return self.take(experiment)
        self._look_at = model.commands + HORIZON + model.commands // 25
        return None

    def before_winning(self) -> Execution | None:
        """Return an experiment that promises much, since the next game may need what it shows."""
        if self._model.commands < self._look_at:
            return None
        if (experiment := self._experiment(KEEN)).worth > KEEN:
            return self.take(experiment)
        self._look_at = self._model.commands * 5 // 4
        return None

    def best(self, mood: Mood) -> Prospect:
        return max(
            filter(None, (self.frontier(mood), self._experiment(0))), key=lambda it: it.worth
        )

    def frontier(self, mood: Mood) -> Prospect | None:
        plans = self._outlooks.plans(mood)
        if self._found[0] is not plans.start:
            self._found = plans.start, self._frontier.best(plans)
        if not (it := self._found[1]) or it.plan.risk > self._caution.most_risk:
            return None
        return Prospect(
            it.value / it.cost, it.cost, Execution(Purpose.EXPLORING, steps_of(plans, it.plan)), it
        )

    def take(self, prospect: Prospect) -> Execution:
        if isinstance(prospect.source, Venture):
            self._worth = inf if self.has_plan or self._model.scene.goals else prospect.worth
            self._frontier.take(prospect.source)
            return prospect.execution
        self.experiments.take(prospect.source, self.has_plan)
        self._worth = prospect.worth
        if prospect.worth > IDLE_CURIOSITY:
            self._run = prospect.worth / 2, self._model.version, self._model.news
        return prospect.execution

    def _experiment(self, least: float) -> Prospect:
        return self._prospect(self.experiments.best(self._outlooks.plans, least))

    def _prospect(self, it: Experiment) -> Prospect:
        there = it.situation
        steps = steps_of(self._outlooks.plans(), there.plan, there.place) if there else []
        return Prospect(it.worth, it.cost, Execution(Purpose.TRYING, steps, it.attempt.command), it)


def _is_worth(prospect: Prospect, spare: float, age: float) -> bool:
    fits = 2 * prospect.cost - 1 <= spare  # there and back
    return prospect.worth > (IDLE_CURIOSITY if fits else CURIOSITY / age)
