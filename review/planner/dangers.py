"""What will bring harm if nothing is done: a fight that it did not pick, or hunger."""

from collections.abc import Iterator
from itertools import islice, product
from math import inf

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import ATTEMPTS, PATIENCE, PAUSE, SAFETY
from review.planner.grounding import Operator
from review.planner.plans import Plan, Plans
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import LIKELY, Schema, bound


class Dangers:
    def __init__(self) -> None:
        self.next_check = inf
        self.is_helpless = False  # against a harm that it foresees

    def escape(self, model: LiveModel, plans: Plans, now: float) -> Plan | None:
        """Return a plan, if it is time for one."""
        self.next_check, self.is_helpless = inf, False
        if not (doom := _doom(model, plans, now)):
            return None
        when, roots, stages = doom

        def averts(it: Operator) -> bool:
            ends_a_root = any(root in it.deletes and root not in it.adds for root in roots)
            return bool(it.command) and ends_a_root and stages.isdisjoint(it.adds)

        plan = plans.to_reach((), plans.where(averts))
        self.is_helpless = not plan
        spare = when - now - PAUSE * (SAFETY * (plan.cost if plan else 0) + PATIENCE)
        if spare < 0 and plan:
            return plan
        self.next_check = now + max(spare / 2, PAUSE * PATIENCE / 2)
        return None


def ways_out(model: LiveModel, activity: Fact) -> Iterator[Fact]:
    """Yield the commands that have ended such an activity, unless a proved condition is lacking."""
    for schema in model.theory.schemas:
        if schema.proved and any(it[:2] == ("-", activity[0]) for it in schema.rule.then):
            needs = Schema(bound(schema.proved))
            for arguments in islice(product(*map(reversed, schema.words)), ATTEMPTS):
                if needs.matches(model.scene.facts, arguments):
                    yield str(schema.verb), (SELF, *arguments)


def _doom(model: LiveModel, plans: Plans, now: float) -> tuple[float, set[Fact], set[Fact]] | None:
    """Run the timers on. Return when harm comes, and the present and later facts behind it."""
    timers = [it for it in plans.operators if not it.command and it.schema.delay]
    timers = [it for it in timers if it.schema.rule.chance > LIKELY]
    if not any(it.is_avoided for it in timers):
        return None
    timers = [it for it in timers if all(map(plans.is_within, it.limits))]
    times = {
        it: (model.memory.changed.get(it, 0.0), {it}, set[Fact]())
        for it in plans.beliefs.where
        if plans.is_sensed(it, plans.beliefs.here)
    }
    while due := [
        (max((times[fact][0] for fact in it.needs), default=now) + it.schema.rule.after, n)
        for n, it in enumerate(timers)
        if all(fact in times for fact in it.needs)
    ]:
        when, at = min(due)
        timer = timers.pop(at)
        roots = {root for it in timer.needs for root in times[it][1]}
        stages = {stage for it in timer.needs for stage in times[it][2]}
        if timer.is_avoided:
            return when, roots, stages
        for fact in timer.adds:
            times.setdefault(fact, (when, roots, stages | {fact}))
    return None
