"""Durative actions, such as fights, that were begun with the wrong tool."""

from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import LEAST_ENDINGS, PAUSE
from review.debrief.advice import Adviser
from review.debrief.findings import Advice, Verdict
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


class Prospect(NamedTuple):
    """Of one durative action with the tools in hand, beside the best tools for it."""

    kinds: Kinds
    tools: Tools
    record: Record
    is_tried: bool  # or else the record is that of all the other tools but the best
    best: Tools
    best_record: Record

    @property
    def risk(self) -> float:
        """Its chance of coming to no good, if it ends well under half as often as it might."""
        return self.record.loss * (1 - self.record.loss < (1 - self.best_record.loss) / 2)

    @property
    def account(self) -> str:
        """Finish a sentence about the action, and say how the like has gone."""
        mine, which = self.record, "That" if self.is_tried else "The like"
        if self.risk:
            how = f"has ended badly, or been given up, in {mine.lost:,} of {mine.times:,} tries"
        else:
            how = f"has taken {mine.duration:.0f} s, against {self.best_record.duration:.0f}"
        return f"{_holding(self.tools)}. {which} {how}"


class ToolRecords:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        # As they stand now, since the model is about to see the log for a second time.
        self._records: dict[tuple[Shape, Kinds], dict[Tools, Record]] = {
            (shape, kinds): {tools: Record.of(it) for tools, it in cases.items() if it.examples}
            for shape, durative in model.duratives.items()
            for kinds, cases in durative.cases.items()
        }

    def prospect(self, command: Fact) -> Prospect | None:
        """Return None unless a better tool is known than that in hand."""
        model = self._model
        if shape_of(command) not in model.duratives:
            return None
        kinds, tools = case_of(without_player(command), model.scene.open, model.duratives.relations)
        records = self._records.get((shape_of(command), kinds), {})
        proved = {
            each: it.duration / (1 - it.loss)
            for each, it in records.items()
            if it.times > LEAST_ENDINGS and it.loss < LIKELY
        }
        if not proved or (best := min(proved, key=proved.__getitem__)) == tools:
            return None
        others = [it for each, it in records.items() if each != best]
        if tools not in records and len(others) < LEAST_ENDINGS:
            return None
        mine = records.get(tools) or Record(*map(sum, zip(*others, strict=True)))
        return Prospect(kinds, tools, mine, tools in records, best, records[best])

    def verdict(self, command: Fact, now: float, adviser: Adviser) -> Verdict | None:
        if not (it := self.prospect(command)):
            return None
        mine, good = it.record, it.best_record
        if not (it.risk or mine.duration > 2 * good.duration):
            return None
        advice = _with_tools(command, it.best, now, adviser) or adviser.safely(now)
        if not advice or advice.command == command:
            return None
        gain = (
            f"Do it {_holding(it.best)}, which has ended well in {good.times - good.lost:,} "
            f"of {good.times:,} tries."
        )
        lost = 0 if it.risk else (mine.duration - good.duration) / PAUSE
        return Verdict((command[0], it.kinds, it.tools), it.account, advice, gain, it.risk, lost)


def _with_tools(command: Fact, tools: Tools, now: float, adviser: Adviser) -> Advice | None:
    plans, kinds = adviser.plans(now), {kind for _, kind in tools}
    targets = plans.where(
        lambda it: it.command == command and it.schema.seconds and kinds <= {*dict(it.needs)}
    )
    return adviser.begun(plans, plans.to_reach((), targets)) if targets.any() else None


def _holding(tools: Tools) -> str:
    return "while " + " and ".join(map(" ".join, tools)) if tools else "with nothing in hand"
