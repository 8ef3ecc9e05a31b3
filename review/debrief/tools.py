"""Durative actions, such as fights, that were begun with the wrong tool."""

from collections.abc import Hashable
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
    def won(self) -> int:
        return self.times - self.lost

    @property
    def loss(self) -> float:
        return self.lost / self.times

    @property
    def duration(self) -> float:
        return self.seconds / (self.won or 1)

    @property
    def pace(self) -> float:
        """The seconds that it takes for each good ending."""
        return self.duration / (1 - self.loss)


class Prospect(NamedTuple):
    """Of one durative action with the tools in hand, beside the best tools for it."""

    verb: str
    kinds: Kinds
    tools: Tools
    record: Record
    is_tried: bool  # or else the record is that of all the other tools but the best
    best: tuple[Tools, Record] | None  # if any are known to end well

    @property
    def habit(self) -> Hashable:
        return self.verb, self.kinds, self.tools

    @property
    def risk(self) -> float:
        """Its chance of coming to no good, if it ends well under half as often as it might."""
        might = 1 - self.best[1].loss if self.best else 1
        return self.record.loss * (1 - self.record.loss < might / 2)

    @property
    def delay(self) -> float:
        """The seconds that it loses, if it takes over twice as long as it might."""
        mine, least = self.record.duration, (self.best[1] if self.best else self.record).duration
        return (mine - least) * (mine > 2 * least)

    @property
    def account(self) -> str:
        """Finish a sentence about the action, and say how the like has gone."""
        mine, which = self.record, "That" if self.is_tried else "The like"
        if self.risk:
            how = f"has ended badly, or been given up, {_share(mine.lost, mine)}"
        else:
            how = f"has taken {mine.duration:.0f} s, against {mine.duration - self.delay:.0f}"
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
        """Return None if the tools in hand are the best, or too little is known of them."""
        model = self._model
        if shape_of(command) not in model.duratives:
            return None
        kinds, tools = case_of(without_player(command), model.scene.open, model.duratives.relations)
        records = self._records.get((shape_of(command), kinds), {})
        mine, best = records.get(tools), _best(records)
        if best and best[0] == tools:
            return None
        if mine and (best or mine.times >= LEAST_ENDINGS):
            return Prospect(command[0], kinds, tools, mine, True, best)
        others = [it for each, it in records.items() if best and each != best[0]]
        if len(others) < LEAST_ENDINGS:
            return None
        pooled = Record(*map(sum, zip(*others, strict=True)))
        return Prospect(command[0], kinds, tools, pooled, False, best)

    def verdict(self, command: Fact, now: float, adviser: Adviser) -> Verdict | None:
        if not (it := self.prospect(command)) or not (it.risk or it.delay):
            return None
        advice, gain = None, "No better tool is known."
        if it.best:
            best, good = it.best
            advice = _with_tools(command, best, now, adviser)
            gain = f"Done {_holding(best)}, it has ended well {_share(good.won, good)}."
        advice = advice or adviser.toward_aims(now) or adviser.safely(now, command)
        if not advice or advice.command == command:
            return None
        lost = 0 if it.risk else it.delay / PAUSE
        return Verdict(it.habit, it.account, advice, gain, it.risk, lost)


def _best(records: dict[Tools, Record]) -> tuple[Tools, Record] | None:
    """Return the quickest to end well. So few tries may be luck that they count only last."""
    proved = [
        (tools, it)
        for tools, it in records.items()
        if it.times >= LEAST_ENDINGS and it.loss < LIKELY
    ]
    return min(proved, key=lambda it: (it[1].times <= LEAST_ENDINGS, it[1].pace), default=None)


def _with_tools(command: Fact, tools: Tools, now: float, adviser: Adviser) -> Advice | None:
    plans, kinds = adviser.plans(now), {kind for _, kind in tools}
    targets = plans.where(
        lambda it: it.command == command and it.schema.seconds and kinds <= {*dict(it.needs)}
    )
    return adviser.begun(plans, plans.to_reach((), targets)) if targets.any() else None


def _holding(tools: Tools) -> str:
    return "while " + " and ".join(map(" ".join, tools)) if tools else "with nothing in hand"


def _share(times: int, record: Record) -> str:
    return f"in {times:,} of {record.times:,} tries" if record.times > 1 else "on its one try"
