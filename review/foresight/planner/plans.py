"""Finds the plan that brings the most value a second, by a small search for each likely goal."""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from review.core.kernel import Array
from review.foresight.planner import layout, relaxation, search
from review.foresight.planner.encoding import Encoder
from review.foresight.planner.knowledge import Knowledge
from review.foresight.planner.operators import Operator
from review.foresight.planner.steps import WAIT

Plan = list[tuple[Operator, float]]  # with the seconds that each should take

MAX_NODES = 20_000
MAX_CHOICES = 1024
PATIENCE = 2000  # nodes to expand in the hope of beating a plan
MAX_GOALS = 6  # goals that get a search
PESSIMISM = 1.3  # by which an estimate may overstate what a goal costs
PARTNERS = 2  # other goals that the best may share its journey with
BATCH = 6  # times that it may be reached in one plan
LONGEST_BACK_OFF = 64  # chances to make a costly search, of which it takes at least one
DISTRUST, MOST_FAILURES = 3.0, 8  # each failure of a step, up to so many, divides its chance
SMALL_MAP = 64  # places
SHORT_PLAN = 4  # steps, in a plan that is not worth improving


class _Found(NamedTuple):
    rate: float = 0.0  # of value a second
    steps: Sequence[tuple[int, float]] = ()  # each operator's position, and its seconds

    def __bool__(self) -> bool:
        return bool(self.steps)


class Plans:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.out_of_reach: list[Operator] = []  # goals that seemed near, and had no plan
        self._encoder = Encoder()
        self._known: list[Operator] | None = None  # None once the model has changed
        self._query = np.zeros(1, search.QUERY)
        self._nodes = np.zeros(MAX_NODES, search.NODE)
        self._choices = np.zeros(MAX_CHOICES, layout.CHOICE)
        self._scratch = search.scratch(MAX_NODES)
        self._searches = 0
        self._since_paid: Counter[Hashable] = Counter()  # by the kind of search

    def study(self) -> None:
        if self.knowledge.model.study(self.knowledge.initial_facts):
            self._known = None

    def to_win(self) -> Plan:
        """Plan for what is wanted."""
        if not (ranked := self._prepare(())):
            return []
        best = _Found()
        for goal, estimate in ranked:
            if PESSIMISM * estimate > best.rate:
                best = self._improved(best, [goal])
        if not best:
            best = self._while_it_pays("thorough", best, [ranked[0][0]], thorough=True)
        elif len(best.steps) > SHORT_PLAN:
            best = self._with_more_goals(best, [goal for goal, _ in ranked])
        return [(self._operators[number], seconds) for number, seconds in best.steps]

    def to_reach(self, goals: Sequence[Operator]) -> Plan:
        best, self.out_of_reach = _Found(), []
        for goal, estimate in self._prepare(goals) if goals else ():
            if estimate > best.rate:
                best = self._improved(best, [goal])
                if not best:
                    self.out_of_reach.append(self._operators[goal])
        return [(self._operators[number], seconds) for number, seconds in best.steps]

    def _prepare(self, goals: Sequence[Operator]) -> list[tuple[int, float]]:
        """Lay out the arrays that the searches will read, and rank the goals by the relaxation.

        Return the best of these goals, or else of the wanted, with their estimated rates.
        """
        knowledge, encoder = self.knowledge, self._encoder
        model, memory = knowledge.model, knowledge.memory
        if self._known is None:
            commands = dict.fromkeys((WAIT, *(each.command for each in model.operators)))
            hazards = encoder.packed(each for c in commands for each in model.hazards(c))
            self._hazards = np.frombuffer(hazards, layout.OPERATOR)
        if self._known is None or memory.revised:
            self._known, memory.revised = [*model.operators, *memory.operators()], False
            self._packed_known = encoder.packed(self._known)
            self._positions: dict[Hashable, list[int]] = {}
            for position, operator in enumerate(self._known):
                self._positions.setdefault(operator.purpose, []).append(position)
        self._operators = [*self._known, *goals]
        self._packed = np.frombuffer(self._packed_known + encoder.packed(goals), layout.OPERATOR)
        for purpose, failures in knowledge.failed_steps.items():
            distrust = DISTRUST ** min(failures, MOST_FAILURES)
            self._packed["chance"][self._positions.get(purpose, [])] /= distrust
        values = self._packed["value"]
        if goals:
            values[: len(self._known)] = 0
        encoder.update(memory, knowledge.situation)
        self._here = encoder.row(knowledge.situation.place)
        self._supports = np.empty(len(self._packed), layout.SUPPORT)
        arrays = self._packed, self._hazards, *encoder.arrays(), self._supports
        relaxation.relax(*arrays, self._here, knowledge.now, knowledge.tolerance)
        reachable = np.flatnonzero((values > 0) & (self._supports["cost"] < layout.UNREACHABLE))
        estimates = values[reachable] / self._supports["cost"][reachable]
        order = np.argsort(-estimates, kind="stable")[:MAX_GOALS]
        return list(zip(reachable[order].tolist(), estimates[order].tolist(), strict=True))

    def _with_more_goals(self, best: _Found, goals: list[int]) -> _Found:
        first, operators = best.steps[-1][0], self._operators
        others = [each for each in goals if operators[each].command != operators[first].command]
        for other in others[:PARTNERS]:
            pair = operators[first].purpose, operators[other].purpose
            best = self._while_it_pays(pair, best, [first, other], times=2)
        return self._while_it_pays("batch", best, [first], times=BATCH, gain=1.05)

    def _while_it_pays(
        self,
        key: Hashable,
        best: _Found,
        goals: list[int],
        times: int = 1,
        thorough: bool = False,
        gain: float = 1.0,
    ) -> _Found:
        """Make a costly kind of search, but ever more seldom until it finds a better plan."""
        self._since_paid[key] += 1
        if self._since_paid[key].bit_count() == 1 or not self._since_paid[key] % LONGEST_BACK_OFF:
            found = self._improved(best, goals, times, thorough)
            if found.rate > gain * best.rate:
                best, self._since_paid[key] = found, 0
        return best

    def _improved(
        self, best: _Found, goals: list[int], times: int = 1, thorough: bool = False
    ) -> _Found:
        """Return a better plan that reaches these goals up to so many times, if there is one."""
        self._choices[: len(goals)] = [(goal, self._supports["place"][goal]) for goal in goals]
        arrays = self._packed, *self._encoder.arrays(), self._supports, self._choices
        count = relaxation.choose(*arrays, len(goals), times > len(goals), thorough)
        useful = self._with_moves(self._choices[:count])
        if times > 1:
            best = self._search(useful, times, search.EXACT, best.rate) or best
            if times > len(goals):  # which can be too many states to tell apart
                best = self._search(useful, times, search.PAIRS, best.rate) or best
            return best
        # Where everything is tried, a search fills whatever room it has, so it starts small.
        found = self._search(useful, 1, search.PAIRS, 0.0, MAX_NODES // 16) if thorough else None
        found = found or self._search(useful, 1, search.PAIRS, best.rate)
        return found or best or self._search(useful, 1, search.EXACT, 0.0)

    def _with_moves(self, choices: Array) -> Array:
        """Return the chosen operators and all moves or, on a large map, those along their way."""
        origins, ends = self._packed["at"], self._packed["to"]
        chosen = ends > 0
        if self._encoder.row_count > SMALL_MAP:
            passed = np.zeros(self._encoder.row_count, bool)
            passed[choices["place"]] = passed[ends[choices["operator"]]] = True
            chosen &= passed[origins] & passed[ends]
        chosen[choices["operator"]] = True
        return np.flatnonzero(chosen)

    def _by_place(self, useful: Array) -> tuple[Array, Array]:
        """List the operators that could apply in each place, and where each list begins."""
        count, at = self._encoder.row_count, self._packed["at"][useful]
        is_unplaced = (at == layout.ANYWHERE) | (at == layout.SOMEWHERE)
        rows, positions = np.nonzero(is_unplaced | (at == np.arange(count)[:, None]))
        return useful[positions], np.searchsorted(rows, np.arange(count + 1))

    def _search(
        self, useful: Array, times: int, width: int, rate: float, room: int = MAX_NODES
    ) -> _Found:
        self._searches += 1
        now, tolerance = self.knowledge.now, self.knowledge.tolerance
        asked = self._here, now, tolerance, rate, times, width, PATIENCE, self._searches
        self._query[0] = *asked, 0, 0, 0, 0, 0  # the rest of its fields are the search's own
        number = search.search(
            self._query,
            self._packed,
            self._hazards,
            *self._encoder.arrays(),
            self._nodes[:room],
            *self._scratch,
            *self._by_place(useful),
        )
        if not number:
            return _Found()
        rate, steps = self._nodes[number]["value"] / self._nodes[number]["cost"], []
        parents, chosen, times_at = (self._nodes[name] for name in ("parent", "operator", "time"))
        while number:
            steps.append((int(chosen[number]), float(times_at[number] - times_at[parents[number]])))
            number = parents[number]
        return _Found(float(rate), steps[::-1])
