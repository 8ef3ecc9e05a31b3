"""The steps that should work, but of which it is not known what they will show: an exit that was
never taken, a box never opened, a condition never tested, a weapon never tried in a fight."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from mudserver.rules.facts import Fact
from review.core.tuning import (
    DOUBT,
    FAMILIAR,
    IDLE_CURIOSITY,
    LEAST_FINDING,
    MASTERED,
    NEW_PLACE,
    NEW_TOOL,
    PENALTY,
    REPEATED,
    SIDE_EFFECT,
    TRIES,
    YOUTH,
)
from review.planner.grounding import UNKNOWN, Operator
from review.planner.plans import Plan, Plans
from review.worldmodel.durative import Durative, Kinds, Tools, case_of
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import Shape, shape_of

KindsOf = Callable[[str], tuple[str, ...]]


class Appraisal(NamedTuple):
    value: float = 0.0
    price: float = 0.0  # of its unknown risk, in commands
    sort: Hashable = None  # of which one step would do for all


class Venture(NamedTuple):
    plan: Plan
    value: float
    cost: float
    sort: Hashable


class Frontier:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self._taken, self._forget_at = Counter[Hashable](), YOUTH

    def take(self, venture: Venture) -> None:
        self._wear(venture.sort)

    def _wear(self, sort: Hashable) -> None:
        self._taken[sort] += sort is not None

    def best(self, plans: Plans) -> Venture | None:
        if self._model.commands >= self._forget_at:  # what came to nothing may have been bad luck
            self._taken, self._forget_at = Counter(), self._model.commands * 3 // 2
        appraisals = [*self._appraisals(plans)]
        prices = np.array([it.price for it in appraisals])
        values = np.array([it.value * REPEATED ** self._taken[it.sort] for it in appraisals])
        values = np.maximum(values - prices * IDLE_CURIOSITY / REPEATED, 0)
        rates = values / (plans.costs[1] + prices)
        for _ in range(TRIES):
            if not rates.any():
                break
            targets = (values == values[best := rates.argmax()]) & (prices == prices[best])
            if plan := plans.to_reach((), targets):
                sort = appraisals[plan.numbers[-1]].sort
                return Venture(plan, values[best], plan.cost + prices[best], sort)
            rates[targets] = 0
            self._wear(appraisals[best].sort)  # or it would stand in the way of the rest for ever
        return None

    def _appraisals(self, plans: Plans) -> Iterator[Appraisal]:
        model, kinds_of = self._model, cache(plans.kinds)
        new_place = NEW_PLACE / (1 + len(model.scene.visits) * NEW_PLACE)
        new_place /= 1 + model.dull_places * NEW_PLACE
        operators = *plans.operators, *plans.roads.moves
        known = {(it.command, it.place) for it in operators if not it.schema.is_guess}

        @cache
        def bout(shape: Shape, kinds: Kinds) -> Callable[[Tools], Appraisal]:
            return _bout(kinds, model.duratives[shape])

        for it in plans.operators:
            schema, command = it.schema, it.command
            if command and schema.is_probe:
                kinds, tools = _case_of(it, model.duratives.relations, kinds_of)
                yield bout(shape_of(command), kinds)(tools)
            elif not (command and schema.proved) or model.records[shape_of(command)].ends_games:
                yield Appraisal()
            elif schema.is_guess and (command, it.place) not in known:
                sort = schema.verb, schema.rule.when, *(kinds_of(word)[:1] for word in it.arguments)
                price = PENALTY * DOUBT * (shape_of(command) in model.duratives)
                yield Appraisal(FAMILIAR * schema.rule.chance, price, sort)
            elif schema.walks:
                yield Appraisal(new_place * (it.lands is UNKNOWN))
            elif schema.is_guess:
                yield Appraisal()
            else:
                yield self._first_use(it, command, plans, kinds_of)

    def _first_use(self, it: Operator, command: Fact, plans: Plans, kinds_of: KindsOf) -> Appraisal:
        """Appraise a verb on a thing that may hide others, or on a new kind of thing."""
        model, verb = self._model, command[0]
        record = model.records[verb, len(it.arguments) + 1, 0]
        finds = record.findings / (record.searches + 1)
        is_done = model.given[command] or (it.adds and plans.beliefs.where.keys() >= {*it.adds})
        if finds > LEAST_FINDING and not (is_done or it.schema.new):
            return Appraisal(finds)
        sort = verb, *(next(iter(kinds_of(word)), "") for word in it.arguments)
        if plans.goals or sort in model.records.sorts:
            return Appraisal()
        return Appraisal(FAMILIAR * SIDE_EFFECT, 0, sort)


def _case_of(probe: Operator, relations: Sequence[str], kinds_of: KindsOf) -> tuple[Kinds, Tools]:
    tools = [it for it in probe.needs if it[0] in relations]
    words = *probe.arguments, *(args[-1] for _, args in tools)
    kinds = [(kind, (word,)) for word in words for kind in kinds_of(word)]
    return case_of(probe.arguments, [*tools, *kinds], relations)


def _bout(kinds: Kinds, durative: Durative) -> Callable[[Tools], Appraisal]:
    """Another tool is worth trying in proportion to what is still lost with the best so far."""
    cases = durative.cases[kinds]
    risks = {tools: it.risk for tools, it in cases.items()}
    loss = min((it.loss for it in cases.values()), default=1)
    value = NEW_TOOL * min(max(loss, MASTERED) / DOUBT, 1) ** 2
    best = max((it.headway for it in cases.values()), default=0)
    usual = (sum(risks.values()) + DOUBT) / (len(risks) + 1)

    def appraisal(tools: Tools) -> Appraisal:
        size, lag = (cases[tools].size, best - cases[tools].headway) if tools in cases else (0, 0)
        sort = kinds, tools, size, durative.changes[kinds]
        return Appraisal(
            value / (1 + size + size * lag) ** 2, PENALTY * risks.get(tools, usual), sort
        )

    return appraisal
