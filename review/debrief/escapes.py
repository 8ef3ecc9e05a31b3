"""Staying to the end of a losing activity, such as a fight, when a way out was at hand."""

from collections.abc import Hashable

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.tuning import PAUSE, SAFETY
from review.debrief.advice import Adviser
from review.debrief.findings import Advice, Mistake, Moment, Verdict, spelled
from review.debrief.tools import ToolRecords
from review.planner.dangers import ways_out
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import Step, without_player

REACTION = SAFETY * PAUSE  # seconds, that a player is allowed for getting out


class Escapes:
    def __init__(self, model: LiveModel, tools: ToolRecords, adviser: Adviser) -> None:
        self._model, self._tools, self._adviser = model, tools, adviser
        self._stay: Mistake | None = None  # which it will be, unless the player does something
        self.habit: Hashable = None  # of beginning the latest activity with its latest tools

    def after(self, step: Step, when: Moment) -> Mistake | None:
        """Take a step that the model has taken. Return a mistake, if it has ended one."""
        stay = self._stay
        if activity := self._model.duratives.under_way():
            if not stay or step.is_command:  # which may have changed the tool
                verdict = self._verdict(activity)
                self._stay = verdict and Mistake(stay.when if stay else when, "", verdict)
            return None
        self._stay = None
        return stay if stay and not step.is_command and when.t - stay.when.t > REACTION else None

    def _verdict(self, activity: Fact) -> Verdict | None:
        """Whoever began it, it is judged as if the player had."""
        model = self._model
        verbs = (verb for (verb, *_), it in model.duratives.items() if it.opens[0] == activity[0])
        prospect = self._tools.prospect((next(verbs), (SELF, *without_player(activity))))
        self.habit = prospect and prospect.habit
        if not (prospect and prospect.risk):
            return None
        for way_out in ways_out(model, activity):
            if rules := [it.text for it, _ in model.expect(way_out) if it.proved]:
                advice = Advice(way_out, self._adviser.typed(way_out), because=rules)
                wrong = f'stayed "{spelled(activity)}" {prospect.account}'
                habit = activity[0], prospect.kinds
                return Verdict(habit, wrong, advice, "That ends it.", prospect.risk)
        return None
