"""Commands that risked what is avoided, however they turned out."""

from mudserver.rules.facts import Fact
from review.core.tuning import DOUBT
from review.debrief.advice import Adviser
from review.debrief.findings import Verdict
from review.planner.aims import Aims
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import shape_of


def of_risk(
    model: LiveModel, aims: Aims, command: Fact, now: float, adviser: Adviser
) -> Verdict | None:
    if shape_of(command) in model.duratives:
        return None
    worst = aims.worst(model.expect(command))
    if not worst or worst.rule.chance < DOUBT:
        return None
    if not (advice := adviser.safely(now)) or advice.command == command:
        return None
    rule = worst.rule
    harm = next(it[1] for it in rule.then if aims.judge((it[0], it[1:]))[1])
    wrong = f'brings "{harm}" {rule.chance:.0%} of the time (of {rule.support:,})'
    advice = advice._replace(because=[worst.text, *advice.because])
    return Verdict(worst.text, wrong, advice, "That is safe.", risk=rule.chance)
