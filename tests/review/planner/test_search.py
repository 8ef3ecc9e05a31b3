import numpy as np
import pytest

import review
from benchmarks.ferry import ferry
from benchmarks.learning import series
from review.planner import plans
from review.planner.arrays import CONDITION, NOWHERE, OPERATOR, TOTALS, Goal, State, Task
from review.planner.schedule import improve, new_scratch
from review.planner.search import GREEDY, WIDE

THING, GUARD, UNGUARDED = range(3)


def can_take(thing_due, guard_due):
    """Its one step needs a thing, and that no guard has come."""
    take = np.zeros(1, OPERATOR)
    take["needs"], take["duration"], take["chance"] = (0, 2), 1, 1
    take["amount"] = take["place"] = take["lands"] = NOWHERE
    conditions = np.zeros(4, CONDITION)
    conditions["members"][UNGUARDED] = 2, 3
    numbers = np.array([THING, UNGUARDED, GUARD], np.int32)
    task = Task(take, conditions, numbers, np.zeros((1, 1)), 2, 3, 0.0)
    start, end = (
        State(np.ones(2, np.uint8), np.array([thing_due, guard_due], float), np.zeros(TOTALS))
        for _ in range(2)
    )
    goal = Goal(np.zeros(0, np.int32), np.ones(1, bool), False, np.ones(1, bool))
    return improve(task, start, goal, np.zeros(4, np.int64), 1, 1, new_scratch(task, end, 4)) == 1


def test_a_step_is_barred_by_what_will_have_come_when_its_wait_is_over():
    assert can_take(thing_due=5, guard_due=9)
    assert not can_take(thing_due=5, guard_due=5)


@pytest.mark.parametrize("strategy", [GREEDY, WIDE])
def test_each_strategy_for_hard_searches_wins_by_itself(tmp_path, monkeypatch, strategy):
    planner, new_tree = review.planner(), plans.new_tree
    series(planner, [ferry(tmp_path, 2), ferry(tmp_path, 3)], 1, 100)
    monkeypatch.setattr(plans, "new_tree", lambda task, nodes, _: new_tree(task, nodes, strategy))
    assert series(planner, [ferry(tmp_path, 12)], 1, 60).wins == 1
