"""Commands that risked what is avoided, however they turned out, or that used the wrong tool."""

from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import DOUBT, LEAST_ENDINGS, PAUSE
from review.debrief.advice import Advice, Adviser
from review.debrief.findings import Verdict
from review.planner.aims import Aims
from review.worldmodel.durative import BAD, GIVEN_UP, Case, Kinds, Tools, case_of
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import LIKELY
from review.worldmodel.steps import Shape, shape_of, without_player


class Record(NamedTuple):
    """How some durative actions have ended."""

    times: int = 0
    lost: int = 0  # badly, or given up at a warning of that
    seconds: float = 0.0  # of the others, in all

    @classmethod
    def of(cls, case: Case) -> "Record":
        good = [it.most for it in case.examples if it.ending not in (BAD, GIVEN_UP)]
        return cls(len(case.examples), len(case.examples) - len(good), sum(good))

    @property
    def loss(self) -> float:
        return self.lost / self.times

    @property
    def duration(self) -> float:
        return self.seconds / (self.times - self.lost or 1)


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
        worst = self._aims.worst(self._model.expect(command))
        if not worst or worst.rule.chance < DOUBT:
            return None
        if not (advice := adviser.safely(now)) or advice.command == command:
            return None
        rule = worst.rule
        harm = next(it[1] for it in rule.then if self._aims.judge((it[0], it[1:]))[1])
        wrong = f'brings "{harm}" {rule.chance:.0%} of the time (of {rule.support:,})'
        better, because = adviser.typed(advice.command), [worst.text, *advice.because]
        gain = "That is safe."
        return Verdict(worst.text, wrong, better, gain, because, risk=rule.chance)

    def _of_tool(self, command: Fact, now: float, adviser: Adviser) -> Verdict | None:
        model = self._model
        kinds, tools = case_of(without_player(command), model.scene.open, model.duratives.relations)
        records = self._records.get((shape_of(command), kinds), {})
        proved = {
            each: it.duration / (1 - it.loss)
            for each, it in records.items()
            if it.times > LEAST_ENDINGS and it.loss < LIKELY
        }
        if not proved or (best := min(proved, key=proved.__getitem__)) == tools:
            return None
        # A tool that was never tried on this kind is judged by the others that are not the best.
        others = [it for each, it in records.items() if each != best]
        if tools not in records and len(others) < LEAST_ENDINGS:
            return None
        mine = records.get(tools) or Record(*map(sum, zip(*others, strict=True)))
        which = "That" if tools in records else "The like"
        good = records[best]
        risk = mine.loss * (1 - mine.loss < (1 - good.loss) / 2)  # if it ends well half as often
        lost = (mine.duration - good.duration) / PAUSE
        if risk:
            record = f"has ended badly, or been given up, in {mine.lost:,} of {mine.times:,} tries"
        elif mine.duration > 2 * good.duration:
            record = f"has taken {mine.duration:.0f} s, against {good.duration:.0f}"
        else:
            return None
        advice = self._with_a_good_tool(command, best, now, adviser) or adviser.safely(now)
        if not advice or advice.command == command:
            return None
        wrong = f"{_holding(tools)}. {which} {record}"
        gain = (
            f"Do it {_holding(best)}, which has ended well in {good.times - good.lost:,} "
            f"of {good.times:,} tries."
        )
        habit, better = (command[0], kinds, tools), adviser.typed(advice.command)
        return Verdict(habit, wrong, better, gain, advice.because, risk, 0 if risk else lost)

    def _with_a_good_tool(
        self, command: Fact, tools: Tools, now: float, adviser: Adviser
    ) -> Advice | None:
        plans, kinds = adviser.plans(now), {kind for _, kind in tools}
        targets = plans.where(
            lambda it: it.command == command and it.schema.seconds and kinds <= {*dict(it.needs)}
        )
        return adviser.begun(plans, plans.to_reach((), targets)) if targets.any() else None


def _holding(tools: Tools) -> str:
    return "while " + " and ".join(map(" ".join, tools)) if tools else "with nothing in hand"
