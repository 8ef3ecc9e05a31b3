"""Steps that nothing needs, but that rule out a harm: fetching a helmet, or washing off oil."""

from collections.abc import Iterator, Sequence

import numpy as np

from mudserver.rules.facts import Fact
from review.core.kernel import Array
from review.planner.arrays import Task
from review.planner.grounding import Grounding, Operator
from review.planner.lifting import UNLIMITED
from review.worldmodel.outcomes import SURE


class Precautions(dict[int, list[Array]]):
    """For an operator's number: for each harm of its command, those that may rule it out."""

    def __init__(self, task: Task, operators: Sequence[Operator], grounding: Grounding) -> None:
        self._task, self._operators, self._grounding = task, operators, grounding

    def __missing__(self, number: int) -> list[Array]:
        self[number] = [it for it in self._found(number) if it.any()]
        return self[number]

    def _found(self, number: int) -> Iterator[Array]:
        step, task = self._operators[number], self._task
        siblings = task.numbers[slice(*task.operators[number]["siblings"])]
        feared = [self._operators[it] for it in siblings[task.operators["is_avoided"][siblings]]]
        if not feared:
            return
        means = [(at, it) for at, it in enumerate(self._operators) if _may_guard(it, step)]
        for harm in feared:
            causes, bars = {*harm.needs}.difference(step.needs), set[Fact]()
            for pattern, least, most, place in {*harm.limits}.difference(step.limits):
                facts = self._grounding.matching(pattern, place)
                causes.update(facts if least else ())
                bars.update(facts if most < UNLIMITED else ())
            marks = np.zeros(len(self._operators), np.bool_)
            for at, it in means:
                marks[at] = not (causes.isdisjoint(it.deletes) and bars.isdisjoint(it.adds))
            yield marks


def _may_guard(operator: Operator, step: Operator) -> bool:
    """A step waits for nothing that it does not need, and a like one only moves the danger on."""
    schema = operator.schema
    return schema.verb != step.schema.verb and schema.rule.chance >= SURE and not schema.delay
