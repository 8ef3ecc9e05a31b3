"""Commands that risked what is avoided, however they turned out."""

from mudserver.rules.facts import Fact
from mudserver.rules.matching import filler
from review.core.tuning import DOUBT
from review.debrief.advice import Adviser
from review.debrief.findings import Verdict, spelled
from review.planner.aims import Aims
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import Schema
from review.worldmodel.steps import shape_of
from review.worldmodel.theory import Expectation


def of_risk(
    model: LiveModel, aims: Aims, command: Fact, now: float, adviser: Adviser
) -> Verdict | None:
    if shape_of(command) in model.duratives:
        return None
    expected = model.expect(command)
    worst = aims.worst(expected)
    if not worst or worst.rule.chance < DOUBT:
        return None
    if not (onward := adviser.toward_aims(now)) and adviser.is_needed(command, now):
        return None
    if not (advice := onward or adviser.safely(now, command)) or advice.command == command:
        return None
    rule = worst.rule
    harm = next(it[1] for it in rule.then if aims.judge((it[0], it[1:]))[1])
    signs = " and ".join(f'"{spelled(it)}"' for it in _signs(worst, expected))
    wrong = f'brings "{harm}" {rule.chance:.0%} of the time (of {rule.support:,})'
    wrong += f", given {signs}" * bool(signs)
    lesser = aims.worst(model.expect(advice.command))
    gain = f"Its risk is {lesser.rule.chance:.0%}." if lesser else "That is safe."
    gain += "" if onward else " No safe way to the aim is known from there."
    advice = advice._replace(because=[worst.text, *advice.because])
    return Verdict(worst.text, wrong, advice, gain, risk=rule.chance)


def _signs(feared: Schema, expected: Expectation) -> list[Fact]:
    """Return what that rule needs, beyond what the command needs to work at all."""
    needs = {it: filler(it.rule.when, it.variables)(binding) for it, binding in expected}
    usual = {fact for it, facts in needs.items() if it.proved for fact in facts}
    return [it for it in needs[feared] if it not in usual]
