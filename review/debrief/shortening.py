"""Shortens a greedy search's plan by rollout (Bertsekas, Tsitsiklis and Wu, 1997).

At each step in turn it tries the others that could be taken there, and searches on from each.
"""

from collections.abc import Sequence

import numpy as np

from review.core.tuning import LITTLE_EFFORT
from review.debrief.allowance import Allowance
from review.planner.plans import FEW_NODES, Plan, Plans

MOST_CHOICES = 12  # that are tried at one step


def shortened(plans: Plans, plan: Plan, conditions: Sequence[int], allowance: Allowance) -> Plan:
    # The larger the task, the fewer steps can be afforded, but always the first.
    searches = LITTLE_EFFORT / FEW_NODES / (len(plans.task.numbers) + 1)
    depth = 0
    while depth < len(plan.numbers) and (not depth or searches > 0):
        begun = plans.improved(plan.numbers[:depth], settled=depth)
        onward = plans.after(begun)
        for first in _choices(onward):
            searches -= 1
            allowance.spend_on(plans)
            rest = onward.to_reach_after(first, conditions)
            if rest and rest.cost < plan.cost:
                plan = Plan(begun.numbers + rest.numbers, begun.ready + rest.ready, rest.end)
        depth += 1
    return plan


def _choices(plans: Plans) -> list[int]:
    choices: list[int] = np.flatnonzero(plans.costs[1] <= 1)[:MOST_CHOICES].tolist()
    return choices
