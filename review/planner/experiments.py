"""Chooses a command to give just to see what it does, and the way to where it would show most.

It stays where it is until that yields less than it last found elsewhere, as a forager does by
Charnov's marginal value theorem (1976).
"""

from collections.abc import Callable, Iterator
from itertools import accumulate
from math import inf
from random import Random
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from review.core.tuning import CURIOSITY, DOUBT, HORIZON, PATIENCE
from review.planner.attempts import Appraiser, Attempt, Pool
from review.planner.caution import Caution
from review.planner.plans import Plans
from review.planner.situations import Situation, Situations, suited, view_of
from review.planner.usage import Usage
from review.worldmodel.features import View
from review.worldmodel.live import LiveModel
from review.worldmodel.records import Form


class Experiment(NamedTuple):
    worth: float  # for each command that it costs
    cost: float
    attempt: Attempt
    view: View
    situation: Situation | None = None  # unless it is the present one


class Experiments:
    def __init__(self, model: LiveModel, caution: Caution) -> None:
        self._model, self._caution = model, caution
        self.appraiser, self._situations = Appraiser(model, caution), Situations()
        self._elsewhere, self._version, self._since_look = inf, -1, 0
        self._pools: tuple[View | None, dict[Form, Pool]] = None, {}

    def begin(self, usage: Usage, random: Random) -> None:
        self._usage, self._random, self._elsewhere = usage, random, inf
        self._pools = None, {}

    def take(self, experiment: Experiment, has_plan: bool) -> None:
        self.appraiser.take(experiment.attempt, experiment.cost * has_plan)
        self._situations.note(experiment.view)
        self._since_look += 1

    @property
    def is_restless(self) -> bool:
        return self._since_look >= PATIENCE

    def here(self) -> Experiment:
        self.appraiser.refresh()
        if self._pools[0] is not (view := self._model.view):
            self._pools = view, {it: Pool(it, view) for it in self._usage.forms}
        bare = Attempt(0, 1, (self._usage.verbs[0], (SELF,)), 0)
        attempt, *_ = *self._attempts(self._pools[1]), bare
        return Experiment(attempt.worth, attempt.price, attempt, view)

    def best(self, plans: Callable[[], Plans], least: float) -> Experiment:
        """One that is here will do if it is worth the `least`."""
        here, version = self.here(), self._model.version
        is_settled = self._version == version and not self.is_restless
        if is_settled and here.worth >= max(self._elsewhere, least):
            return here
        best = max([here, *self._imagined(plans())], key=lambda it: it.worth)
        self._elsewhere, self._version, self._since_look = best.worth / 2, version, 0
        return best

    def _imagined(self, plans: Plans) -> Iterator[Experiment]:
        model, random, trials = self._model, self._random, self._model.records.trials
        unworked = [it for it in self._usage.forms if not trials[it].successes]
        drawn = self._situations.drawn(plans, self._caution.harms, model.records.final, random)
        for it in (*drawn, *suited(plans, unworked, model.records.codebook, random)):
            if it.plan.risk >= DOUBT or max(it.plan.ready, default=0) > HORIZON / 2:
                continue
            view = view_of(it, plans, model)
            handled = tuple(w for at in it.plan.numbers for w in plans.operators[at].arguments)
            pools = {
                form: Pool(form, view, it.arguments * (form == it.form), handled)
                for form in self._usage.forms
            }
            if attempts := self._attempts(pools):
                # Once there, it can try them all.
                harm = self._caution.penalty * CURIOSITY * it.plan.risk
                values = accumulate((each.value for each in attempts), initial=-harm)
                costs = accumulate((each.price for each in attempts), initial=it.cost)
                worth = max([a / b for a, b in [*zip(values, costs, strict=True)][1:]])
                yield Experiment(worth, it.cost + attempts[0].price, attempts[0], view, it)

    def _attempts(self, pools: dict[Form, Pool]) -> list[Attempt]:
        """Return the best of each form, the best of all first."""
        found = (self.appraiser.best(it, self._random) for it in pools.values())
        return sorted(filter(None, found), key=lambda it: -it.worth)
