"""Regret where wants are percepts: commands that put off a gain which was sure.

Another route or a purchase may gather more in the end, which no plan for one gain can tell. So the
only regret that counts is that of a command which must be undone, as when the player walks off
from what there was to do, or puts down what it needs.
"""

from review.debrief.advice import Adviser
from review.debrief.findings import Advice, Mistake, Moment, Verdict
from review.planner.aims import Aims
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import Step

UNDOING = 2  # commands lost: the lapse, and the one that takes it back


class Lapses:
    """Of one game."""

    def __init__(self, model: LiveModel, aims: Aims, adviser: Adviser) -> None:
        self._model, self._aims, self._adviser = model, aims, adviser
        self._doubted: Mistake | None = None  # until its command has been taken
        self._earners = {
            it.verb for it in model.schemas() if aims.worth((e[0], e[1:]) for e in it.rule.then)[0]
        }

    def before(self, step: Step, when: Moment, did: str, has_gained: bool) -> None:
        """Take a command that is about to be given."""
        if not self._is_worth_a_plan(step) or not (advice := self._adviser.sure_gain(step.t)):
            return
        is_route = advice.is_move and self._is_move(step)
        if advice.command != step.attempt and not is_route:
            wrong = f'put off "{advice.last}", which was sure'
            habit = did.split()[0], advice.last.split()[0]
            verdict = Verdict(habit, wrong, advice, lost=UNDOING, is_news=not has_gained)
            self._doubted = Mistake(when, did, verdict)

    def after(self) -> Mistake | None:
        """Return the latest command, now that the model has taken it, if it was a lapse."""
        it, self._doubted = self._doubted, None
        return it if it and _is_undoing(self._adviser.sure_gain(it.when.t), it.verdict) else None

    def _is_move(self, step: Step) -> bool:
        return any(kind == "+" and self._model.scene.is_place(it) for kind, it in step.effects)

    def _is_worth_a_plan(self, step: Step) -> bool:
        """It must end something and gain nothing, with a thing in view that could bring a gain."""
        model = self._model
        if self._aims.of_effects(step.effects)[0] or model.duratives.under_way():
            return False
        if not any(kind == "-" for kind, _ in step.effects):
            return False
        in_view = {"", *(name for name, args in model.scene.open if len(args) == 1)}
        sorts = (kinds for verb, *kinds in model.records.sorts if verb in self._earners)
        return any(map(in_view.issuperset, sorts))


def _is_undoing(then: Advice | None, verdict: Verdict) -> bool:
    """Say whether the best plan after a command is one step and then the best plan before it."""
    was = verdict.advice
    return bool(then and then.last == was.last and round(then.cost + 1 - was.cost) == UNDOING)
