"""A paper's findings beside ours, each with a verdict that follows from a stated test."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from review.report.blocks import Column, Table, said
from review.report.statistics import TooFew

Evidence = TypeVar("Evidence")
Outcome = tuple[str, bool]  # ours in words, and whether the finding holds
Check = Callable[[Evidence], Outcome]

HOLDS, FAILS, UNTESTED = "holds", "does not hold", "not tested"


class Verdict(NamedTuple):
    claim: str
    theirs: str
    ours: str
    test: str
    verdict: str
    calibrated: bool


class Findings(Generic[Evidence]):
    def __init__(self) -> None:
        self._checks: list[tuple[str, str, str, bool, Check[Evidence]]] = []

    def add(
        self, claim: str, theirs: str, test: str, *, calibrated: bool = False
    ) -> Callable[[Check[Evidence]], Check[Evidence]]:
        """Register a check. It is `calibrated` if the built-in world was tuned to pass it."""

        def register(check: Check[Evidence]) -> Check[Evidence]:
            self._checks.append((claim, theirs, test, calibrated, check))
            return check

        return register

    def judge(self, evidence: Evidence, *, tuned_world: bool) -> list[Verdict]:
        verdicts = []
        for claim, theirs, test, calibrated, check in self._checks:
            try:
                ours, holds = check(evidence)
                verdict = HOLDS if holds else FAILS
            except TooFew as reason:
                ours, verdict = str(reason), UNTESTED
            tuned = calibrated and tuned_world and verdict != UNTESTED
            verdicts.append(Verdict(claim, theirs, ours, test, verdict, tuned))
        return verdicts


def tally(verdicts: Sequence[Verdict], paper: str) -> str:
    counts = Counter(each.verdict for each in verdicts)
    tuned = sum(each.calibrated and each.verdict == HOLDS for each in verdicts)
    return said(
        "Of the {}'s {} findings, <b>{} held here and {} did not</b>{}.{}",
        paper,
        len(verdicts),
        counts[HOLDS],
        counts[FAILS],
        f"; {counts[UNTESTED]} could not be tested" * bool(counts[UNTESTED]),
        f" We had tuned to {tuned} of those that held, marked calibrated." * bool(tuned),
    )


def verdict_table(verdicts: Sequence[Verdict], paper: str) -> Table:
    columns = [*map(Column, ("Finding", paper.capitalize(), "Ours", "Holds if"))]
    rows = [(*each[:4], each.verdict + ", calibrated" * each.calibrated) for each in verdicts]
    note = f"The tests and their tolerances are ours, not the {paper}'s."
    title = f"Each finding of the {paper} beside ours"
    return Table("findings", title, [*columns, Column("Verdict", "verdict")], rows, note)
