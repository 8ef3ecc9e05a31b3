"""The plans that can be made from what is believed at one moment."""

from collections.abc import Callable, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from math import inf
from typing import Self

import numpy as np

from mudserver.rules.facts import Fact
from review.core.kernel import Array
from review.core.tuning import GREEDY_SHARE, PAUSE, PENALTY
from review.planner.aims import Aims
from review.planner.arrays import CLOCK, NOWHERE, PLACE, REWARD, RISK, TOTALS, Goal, State
from review.planner.encoding import Encoding
from review.planner.grounding import Grounding, Limit, Operator
from review.planner.heuristic import new_relaxation, survey
from review.planner.lifting import Lifted
from review.planner.precautions import Precautions
from review.planner.schedule import improve, new_scratch
from review.planner.search import FAILED, GREEDY, WEIGHTED, WIDE, new_tree, search
from review.worldmodel.beliefs import Beliefs
from review.worldmodel.experience import kinds_of
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.steps import without_player

MOST_STEPS, MOST_STOPS = 1024, 64
FEW_NODES, MOST_NODES = 300, 400_000
NOT = "not"  # before a goal that must not hold


@dataclass
class Plan:
    numbers: list[int]
    ready: list[float]  # when each step's conditions will hold, in commands from now
    end: State
    wait: float = 0.0  # by which its first step could be put off at no loss

    @property
    def cost(self) -> float:
        return float(self.end.totals[CLOCK] + PENALTY * self.end.totals[RISK])

    @property
    def risk(self) -> float:
        return float(self.end.totals[RISK])

    @property
    def reward(self) -> float:
        return float(self.end.totals[REWARD])

    @property
    def rate(self) -> float:
        return float(self.end.totals[REWARD]) / max(self.cost, 1)


class Plans:
    def __init__(
        self,
        model: LiveModel,
        beliefs: Beliefs,
        places: Sequence[Place],
        schemas: Sequence[Lifted],
        aims: Aims,
    ) -> None:
        self.goals = [*model.scene.goals]
        self._regrowths = beliefs.regrowths
        self.grounding = Grounding(model, beliefs, places, schemas, aims)
        ends = {it: without_player(it) for it in self.goals if model.scene.is_place(it)}
        self._encoding = encoding = Encoding(
            self.grounding,
            beliefs,
            [*map(_limit, self.goals)],
            places[:MOST_STOPS],
            {*ends.values()},
        )
        for goal, place in ends.items():
            if place in encoding.roads.places:
                at = encoding.task.first_place + encoding.roads.places[place]
                encoding.goals[self.goals.index(goal)] = [at]
        self.task, self.operators, self.roads = encoding.task, encoding.operators, encoding.roads
        self.atoms = encoding.atoms
        self._fixed = beliefs.where.keys() - self.atoms.keys()
        self._precautions = Precautions(self.task, self.operators, self.grounding)
        self._work = new_relaxation(self.task)
        self._plan = np.empty(MOST_STEPS, np.int64)
        self._scratch = new_scratch(self.task, self._state(), MOST_STEPS)

    def covers(self, beliefs: Beliefs) -> bool:
        """Say whether the same operators would do for these beliefs."""
        if beliefs.here not in self.roads.places or beliefs.regrowths != self._regrowths:
            return False
        atoms = self.atoms.keys()
        if beliefs.where.keys() - atoms != self._fixed or beliefs.due.keys() - atoms:
            return False
        known = self.grounding.where
        return all(
            not places or places == known[fact] or {*places}.issubset(known[fact] or ())
            for fact, places in beliefs.where.items()
        )

    def begin(
        self,
        model: LiveModel,
        beliefs: Beliefs,
        now: float,
        is_barred: Callable[[Operator], bool] | None,
    ) -> None:
        self.beliefs, self.now, self.start = beliefs, now, self._state()
        self.start.totals[PLACE] = self.roads.places[beliefs.here]
        self.start.holds[:] = [it in beliefs.where for it in self.atoms]
        times = [beliefs.due.get(it) or model.memory.changed.get(it, 0.0) for it in self.atoms]
        self.start.changed[:] = (np.array(times) - now) / PAUSE
        self.allowed = np.ones(len(self.operators), np.bool_)
        if is_barred:
            self.allowed &= ~self.where(is_barred)
        self.__dict__.pop("costs", None)

    def after(self, plan: Plan) -> Self:
        """Return the plans that can be made from where this one ends."""
        onward = copy(self)
        onward.start = plan.end
        onward.__dict__.pop("costs", None)  # which were reckoned from the old start
        return onward

    @cached_property
    def costs(self) -> tuple[Array, Array]:
        """What each condition and each operator would cost, were nothing used up."""
        survey(self.task, self.start, self.allowed, self._work)
        return self._work.costs.copy(), self._work.operator_costs.copy()

    def where(self, test: Callable[[Operator], object]) -> Array:
        return np.array([bool(test(it)) for it in self.operators], np.bool_)

    def conditions(self, goals: Iterable[Fact]) -> list[int] | None:
        """Return None if some goal is out of reach."""
        found = [self._encoding.goals[self.goals.index(it)] for it in goals]
        conditions = [number for its in found for number in its or ()]
        return None if None in found or inf in self.costs[0][conditions] else conditions

    def to_reach(
        self, conditions: Sequence[int] = (), targets: Array | None = None, effort: float = 0
    ) -> Plan | None:
        goal = self._goal(conditions, targets)
        numbers = self._search(self.start, goal, effort)
        return None if numbers is None else self.improved(numbers, goal)

    def to_reach_after(self, first: int, conditions: Sequence[int]) -> Plan | None:
        goal, begun = self._goal(conditions, None), self.improved([first], settled=1)
        more = self._search(begun.end, goal, 0)
        return None if more is None else self.improved((begun.numbers + more)[:MOST_STEPS], goal)

    def is_likely(self, plan: Plan) -> bool:
        return bool(self.task.operators["is_likely"][plan.numbers].all())

    def distance_to(self, place: Place) -> float:
        """Return the commands that it takes from here, by the roads."""
        places = self.roads.places
        if place not in places:
            return inf
        return float(self.task.distances[places[self.beliefs.here], places[place]])

    def place_after(self, plan: Plan) -> Place:
        return [*self.roads.places][int(plan.end.totals[PLACE])]

    def extended(
        self, plan: Plan, targets: Array, may_reorder: bool = False, effort: float = 0
    ) -> Plan | None:
        more = self._search(plan.end, self._goal((), targets), effort) if targets.any() else None
        if more is None or len(numbers := plan.numbers + more) > MOST_STEPS:
            return None
        return self.improved(numbers, settled=len(plan.numbers if may_reorder else numbers))

    @property
    def empty(self) -> Plan:
        return Plan([], [], self.start)

    def kinds(self, word: str) -> tuple[str, ...]:
        return kinds_of(word, self.grounding.reachable)

    def is_sensed(self, fact: Fact, place: Place) -> bool:
        places = self.beliefs.where.get(fact, True) and self.grounding.where[fact]
        return not places or place in places

    def is_within(self, limit: Limit) -> bool:
        """Say whether it is believed to hold now."""
        pattern, least, most, place = limit
        count = sum(it in self.beliefs.where for it in self.grounding.matching(pattern, place))
        return least <= count <= most

    def _goal(self, conditions: Sequence[int], targets: Array | None) -> Goal:
        # A strided array, such as a field of the operators, would compile the search once more.
        marked = self.allowed if targets is None else np.ascontiguousarray(targets)
        return Goal(np.array(conditions, np.int32), marked, targets is not None, self.allowed)

    def _search(self, start: State, goal: Goal, effort: float) -> list[int] | None:
        """No goal leads to a precaution, so that is looked for once a plan is found to need it."""
        numbers, at = self._first_found(start, goal, effort), 0
        while numbers and at < len(numbers):
            for precautions in self._precautions[numbers[at]]:
                if safer := self._guarded(start, goal, numbers, at, precautions):
                    at, numbers = safer
            at += 1
        return numbers

    def _guarded(
        self, start: State, goal: Goal, numbers: list[int], at: int, precautions: Array
    ) -> tuple[int, list[int]] | None:
        """Take one of them before a step. If that pays, return the step's place and the plan."""
        onward = self.after(Plan([], [], start))

        def followed(steps: list[int]) -> Plan:
            return onward.improved(steps, settled=len(steps))

        before, step = followed(numbers[:at]), numbers[at]
        if followed(numbers[: at + 1]).risk <= before.risk:
            return None
        needs = self.task.numbers[slice(*self.task.operators[step]["needs"])].tolist()
        if not (way := self._first_found(before.end, self._goal(needs, precautions), 0)):
            return None
        begun = [*numbers[:at], *way, step]
        if (taken := followed(begun[:MOST_STEPS])).numbers != begun:
            return None
        is_done = goal.has_targets and goal.targets[step] and not goal.conditions.size
        rest = [] if is_done else self._first_found(taken.end, goal, 0)
        if rest is None or len(safer := begun + rest) > MOST_STEPS:
            return None
        return (len(begun) - 1, safer) if followed(safer).cost < followed(numbers).cost else None

    def _first_found(self, start: State, goal: Goal, effort: float) -> list[int] | None:
        """What defeats one strategy is often easy for another, so it tries them in turn."""
        nodes = min(int(effort / (len(self.task.numbers) + 1)), MOST_NODES)
        harder = [(int(nodes * GREEDY_SHARE), GREEDY), (nodes, WIDE)]
        for size, strategy in (FEW_NODES, WEIGHTED), *(it for it in harder if it[0] > FEW_NODES):
            tree = new_tree(self.task, size, strategy)
            length = search(
                self.task, start, goal, self._scratch.state, tree, self._work, self._plan
            )
            if length != FAILED:
                numbers: list[int] = self._plan[:length].tolist()
                return numbers
        return None

    def improved(self, numbers: list[int], goal: Goal | None = None, settled: int = 0) -> Plan:
        """Return the plan of these steps, all bettered but the first `settled`."""
        self._plan[: len(numbers)], scratch, task = numbers, self._scratch, self.task
        goal = goal or self._goal((), None)
        length = improve(task, self.start, goal, self._plan, len(numbers), settled, scratch)
        end = State(*(it.copy() for it in scratch.state))
        plan = Plan(self._plan[:length].tolist(), scratch.ready[:length].tolist(), end)
        for number, ready in zip(plan.numbers, plan.ready, strict=True):
            if task.operators[number]["duration"]:
                here, place = int(self.start.totals[PLACE]), task.operators[number]["place"]
                plan.wait = ready - (task.distances[here, place] if place != NOWHERE else 0)
                break
        return plan

    def _state(self) -> State:
        return State(
            np.zeros(self.task.atoms, np.uint8), np.zeros(self.task.atoms), np.zeros(TOTALS)
        )


def _limit(goal: Fact) -> Limit:
    name, words = goal
    if name == NOT and words:
        return (words[0], words[1:]), 0, 0, None
    return goal, 1, 1, None
