"""Next-activity accuracy on six public event logs, by the five folds of a published comparison."""

import os
import statistics
from collections.abc import Iterator
from pathlib import Path

import pandas as pd

import review
from benchmarks.measure import SCRATCH
from benchmarks.rows import Peer, Row
from review.predictors.hybrid import Hybrid
from review.predictors.hybrid.groups import CALENDAR

# Rama-Maneiro, Vidal and Lama's figures: Tax's LSTM, and the best of twelve methods on each log.
PUBLISHED = {
    "helpdesk": (84.19, 85.20),
    "sepsis": (64.22, 65.59),
    "env-permit": (85.71, 87.66),
    "bpi-2013-closed": (64.01, 67.53),
    "bpi-2012-w-complete": (69.79, 74.20),
    "bpi-2012-a": (79.53, 81.19),
}
TUNED_ON = ("bpi-2013-closed", "bpi-2012-w-complete")


class WithoutCalendar(Hybrid):
    def _start(self) -> None:
        super()._start()
        self._knowledge["in_use"][0, CALENDAR] = False


def accuracy(log: Path, model: str | type, features: tuple[str, ...] = ()) -> float:
    """Learn four folds in the file's order, stop, and score the fifth from each second event."""
    table, scores = pd.read_csv(log, dtype=str, keep_default_na=False), []
    learned, tested = SCRATCH / "learned.csv", SCRATCH / "tested.csv"
    for fold in table["fold"].unique():
        table[table["fold"] != fold].to_csv(learned, index=False)
        table[table["fold"] == fold].to_csv(tested, index=False)
        first, second = (review.read(path, features=features) for path in (learned, tested))
        scores += review.score(first, model, test=second, skip=1, end="score")["accuracy"].tolist()
    return 100 * statistics.mean(scores)


def rows() -> Iterator[Row]:
    if not (folder := os.environ.get("PAPERVILLE_DATA")):
        return
    figures = []
    for name, (tax, _) in PUBLISHED.items():
        log = Path(folder, "process", f"{name}.csv.gz")
        plain, with_resources = accuracy(log, "hybrid"), accuracy(log, "hybrid", ("resource",))
        others = (accuracy(log, model) for model in (WithoutCalendar, "kneser-ney"))
        figures.append((plain, with_resources, *others))
        name += " (tuned on)" if name in TUNED_ON else ""
        least = 1 - 0.3 / tax
        yield Row(name, plain, "%", at_least=least, peer=Peer("Tax's LSTM", tax))
    plain, with_resources, undated, kneser_ney = map(statistics.mean, zip(*figures, strict=True))
    tax, best = map(statistics.mean, zip(*PUBLISHED.values(), strict=True))
    lstm, rivals = Peer("Tax's LSTM", tax), Peer("the best of twelve methods on each", best)
    what = "Naming the next activity, on six process logs"
    yield Row(what, plain, "%", at_least=75.2 / tax, peer=lstm, headline=what)
    what = "The same, given who did each"
    yield Row(what, with_resources, "%", at_least=76.9 / best, peer=rivals, headline=what)
    yield Row("The mean, without the calendar's features", undated, "%", peer=lstm)
    yield Row("The mean of `kneser-ney`", kneser_ney, "%", peer=lstm)
