"""Commands that the game refused, as the rules said that it would."""

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.debrief.advice import Adviser
from review.debrief.findings import Verdict
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import Step, names_verb, shape_of


def is_foreseeable_refusal(model: LiveModel, step: Step, command: Fact) -> bool:
    """A refusal is bad luck where a rule said that the command might work."""
    is_refused = _refusal(step, command) and model.records[shape_of(command)].refusals
    return bool(is_refused and _rules(model, command) and not model.expect(command))


def of_refusal(model: LiveModel, step: Step, command: Fact, adviser: Adviser) -> Verdict | None:
    if not (advice := adviser.toward_aims(step.t)) or advice.command == command:
        return None
    verb, args = command
    cause = " ".join(it for it in _refusal(step, command) if it not in (SELF, verb, *args))
    wrong = "could not work" + f' ("{cause}")' * bool(cause)
    advice = advice._replace(because=_rules(model, command))
    return Verdict((verb, cause), wrong, advice, lost=1, is_plain_to_see=True)


def _refusal(step: Step, command: Fact) -> tuple[str, ...]:
    """Return the words of the event that refused it, if one did."""
    return next((it[1] for kind, it in step.effects if kind == "E" and names_verb(it, command)), ())


def _rules(model: LiveModel, command: Fact) -> list[str]:
    return [it.text for it in model.theory.schemas if it.verb == command[0] and it.proved]
