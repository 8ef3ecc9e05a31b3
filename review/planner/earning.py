"""Plans for as many wanted percepts a second as it can find."""

from review.core.tuning import HORIZON, LITTLE_EFFORT, WORTH_CHANGING
from review.planner.lifting import UNLIMITED
from review.planner.plans import Plan, Plans


def earning(plans: Plans, most: int, most_risk: float) -> Plan | None:
    """Plan for one wanted percept after another, each with no more than that risk."""
    return _chained(plans, plans.empty, most, most_risk)


def lightened(plans: Plans, plan: Plan, most: int, most_risk: float) -> Plan | None:
    """Return a better plan that begins by putting something down, if there is one."""
    other = (start := _unburdened(plans, plan)) and _chained(plans, start, most, most_risk)
    return other if other and other.rate > plan.rate * WORTH_CHANGING else None


def _chained(plans: Plans, plan: Plan, most: int, most_risk: float) -> Plan | None:
    wanted = plans.task.operators["is_wanted"].copy()
    while plan.reward < (most if plan.cost < HORIZON else most // 2):
        effort = 0 if plan.reward else LITTLE_EFFORT
        if not (longer := plans.extended(plan, wanted, may_reorder=True, effort=effort)):
            break
        # Another source may be worked while this one is awaited.
        others = wanted.copy()
        others[plan.numbers] = False
        if not others[longer.numbers].any():
            other = plans.extended(plan, others, may_reorder=True)
            longer = other if other and other.rate >= longer.rate else longer
        if longer.risk - plan.risk > most_risk or longer.reward <= plan.reward:
            break
        plan = longer
    return plans.improved(plan.numbers) if plan.reward else None


def _unburdened(plans: Plans, plan: Plan) -> Plan | None:
    """Return a plan to be rid of something that takes up room, and of which this makes no use."""
    operators = [plans.operators[it] for it in plan.numbers]
    limits = dict.fromkeys(limit for it in operators for limit in it.limits)
    counted = (
        plans.grounding.matching(it, at) for it, _, most, at in limits if 0 < most < UNLIMITED
    )
    burdens = {it for facts in counted for it in facts if it in plans.beliefs.where}
    burdens.difference_update(fact for it in operators for fact in it.needs)
    if not burdens:
        return None
    return plans.extended(plans.empty, plans.where(lambda it: not burdens.isdisjoint(it.deletes)))
