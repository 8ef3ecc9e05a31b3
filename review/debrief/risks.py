"""Commands that risked what is avoided, however they turned out."""

from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import DOUBT, LEAST_ENDINGS
from review.debrief.advice import Advice, Adviser
from review.debrief.findings import Verdict
from review.planner.aims import Aims
from review.worldmodel.durative import BAD, GIVEN_UP, Case, Kinds, Tools, case_of
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import LIKELY
from review.worldmodel.steps import Shape, shape_of, without_player


class Record(NamedTuple):
    """How one sort of durative action has ended."""

    times: int
    bad: int
    given_up: int  # at a warning of a bad ending

    @classmethod
    def of(cls, case: Case) -> "Record":
        endings = [it.ending for it in case.examples]
        return cls(len(endings), endings.count(BAD), endings.count(GIVEN_UP))

    @property
    def loss(self) -> float:
        return (self.bad + self.given_up) / self.times


class Risks:
    def __init__(self, model: LiveModel, aims: Aims) -> None:
        self._model, self._aims = model, aims
        # As they stand now, since the model is about to see the log for a second time.
        self._records: dict[tuple[Shape, Kinds], dict[Tools, Record]] = {
            (shape, kinds): {tools: Record.of(it) for tools, it in cases.items() if it.examples}
            for shape, durative in model.duratives.items()
            for kinds, cases in durative.cases.items()
        }

    def verdict(self, command: Fact, now: float, adviser: Adviser) -> Verdict | None:
        if shape_of(command) in self._model.duratives:
            return self._of_tool(command, now, adviser)
        feared = (
            schema
            for schema, binding in self._model.expect(command)
            if self._aims.worth(schema.effects(binding, schema.new))[1]
        )
        worst = max(feared, key=lambda it: it.rule.chance, default=None)
        if not worst or worst.rule.chance < DOUBT:
            return None
        if not (advice := adviser.toward_aims(now)) or advice.command == command:
            return None
        rule = worst.rule
        harm = next(it[1] for it in rule.then if self._aims.judge((it[0], it[1:]))[1])
        wrong = f'brings "{harm}" {rule.chance:.0%} of the time (of {rule.support:,})'
        better, because = adviser.typed(advice.command), [worst.text, *advice.because]
        gain = "It leads safely toward what is wanted."
        return Verdict(worst.text, wrong, better, gain, because, risk=rule.chance)

    def _of_tool(self, command: Fact, now: float, adviser: Adviser) -> Verdict | None:
        model = self._model
        kinds, tools = case_of(without_player(command), model.scene.open, model.duratives.relations)
        records = self._records.get((shape_of(command), kinds), {})
        if not (mine := records.get(tools)) or mine.loss <= LIKELY:
            return None
        good = {
            tools: it
            for tools, it in records.items()
            if it.times > LEAST_ENDINGS and it.loss < LIKELY / 2
        }
        advice = self._with_a_good_tool(command, now, adviser) if good else None
        if advice and advice.command != command:
            best = min(good, key=lambda it: good[it].loss)
            gain = (
                f"{_holding(best).capitalize()}, it ends well {1 - good[best].loss:.0%} "
                f"of the time (of {good[best].times:,})."
            )
        elif mine.bad and (advice := adviser.toward_aims(now)) and advice.command != command:
            gain = "It leads safely toward what is wanted."
        else:
            return None
        ends = "badly or is given up" if mine.bad and mine.given_up else "badly"
        ends = f"ends {ends}" if mine.bad else "has to be given up"
        wrong = f"{_holding(tools)} {ends} {mine.loss:.0%} of the time (of {mine.times:,})"
        habit, better = (command[0], kinds, tools), adviser.typed(advice.command)
        return Verdict(habit, wrong, better, gain, advice.because, risk=mine.loss)

    def _with_a_good_tool(self, command: Fact, now: float, adviser: Adviser) -> Advice | None:
        plans = adviser.plans(now)
        targets = plans.where(
            lambda it: (
                it.command == command and it.schema.seconds and it.schema.rule.chance > LIKELY
            )
        )
        return adviser.begun(plans, plans.to_reach((), targets)) if targets.any() else None


def _holding(tools: Tools) -> str:
    return "while " + " and ".join(map(" ".join, tools)) if tools else "with nothing in hand"
