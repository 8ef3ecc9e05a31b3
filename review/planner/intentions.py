"""Says what the planner is after, and by which rule."""

from collections.abc import Container

from mudserver.rules.facts import Fact
from mudserver.rules.rule import spelled
from review.planner.aims import Aims
from review.planner.execution import Execution
from review.planner.grounding import Operator
from review.worldmodel.beliefs import STAND_IN


def intention(execution: Execution | None, aims: Aims, goals: Container[Fact]) -> str:
    if not execution:
        return "waiting"
    steps = execution.current, *execution.steps
    operators = [it.operator for it in steps if it and not it.is_road]
    if execution.experiment:
        verb, (_, *args) = execution.experiment
        aim = " " + " ".join([verb, *(it.partition(STAND_IN)[0].split(" ")[0] for it in args)])
    else:
        aim = next((f" for {it}" for each in operators if (it := _aim(each, aims, goals))), "")
    rules = (f", by {it.schema.text}" for it in operators if it.schema.rule.then or it.command)
    return execution.purpose + aim + next(rules, "")


def _aim(operator: Operator, aims: Aims, goals: Container[Fact]) -> str | None:
    if operator.is_wanted:
        return " or ".join(aims.want) or "a win"
    return next(
        (spelled((name, *args)) for name, args in operator.adds if (name, args) in goals), None
    )
