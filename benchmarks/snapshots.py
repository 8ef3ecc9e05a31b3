"""Open cases as users meet them: all that were running on one date, some of them long silent.

The date is that by which 70% of the cases had begun, and only cases finished by then are learned.
The baseline is the median time left after the last three activities, among prefixes that stayed
silent at least as long. The method was chosen on other dates of the three logs that have targets.
In the other three, many open cases outlast every finished one.
"""

import os
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import review
from benchmarks.cases import DAY, PUBLISHED_DAYS, prefixes, read
from benchmarks.measure import REPORTED_SEED, SCRATCH
from benchmarks.rows import Peer, Row

BEGUN = 0.7  # the share of cases that have, by the date of the snapshot
LEAST_ALIKE = 5  # for the baseline to take a median
JUDGED = ("helpdesk", "bpi-2012-w-complete", "bpi-2012-a")


class Baseline:
    """The median time left after the last three activities, among prefixes at least as silent."""

    def __init__(self, table: pd.DataFrame) -> None:
        seen, times = defaultdict(list), table["seconds"].tolist()
        for rows, done, _, left in prefixes(table):
            for context in {done[-3:], done[-2:], done[-1:], ()}:
                seen[context].append((times[rows.stop] - times[rows.stop - 1], left))
        self._seen = {context: np.transpose(pairs) for context, pairs in seen.items()}

    def __call__(self, done: tuple, silence: float) -> float:
        for context in done[-3:], done[-2:], done[-1:], ():
            gaps, lefts = self._seen.get(context, np.zeros((2, 0)))
            if np.count_nonzero(gaps >= silence) >= LEAST_ALIKE:
                return np.median(lefts[gaps >= silence])
        return silence


def measure(table: pd.DataFrame, begun: float = BEGUN, **options: object) -> pd.Series:
    """Learn the cases that had finished by a date, and forecast those that were open then."""
    spans = table.groupby("case")["seconds"]
    now, ends = spans.min().quantile(begun), spans.transform("max")
    finished, running = table[ends <= now], table[(ends > now) & (table["seconds"] <= now)]
    paths = SCRATCH / "finished.csv", SCRATCH / "open.csv"
    for part, path in zip((finished, running), paths, strict=True):
        part.drop(columns="seconds").to_csv(path, index=False)
    date = pd.to_datetime(table["timestamp"][table["seconds"].idxmin()]) + pd.Timedelta(now, "s")
    forecasts = review.forecast_cases(*paths, now=date.ceil("ms"), seed=REPORTED_SEED, **options)
    baseline, rows = Baseline(finished), []
    for (_, case), ours in zip(
        running.groupby("case", sort=False), forecasts.itertuples(), strict=True
    ):
        latest = case["seconds"].max()
        left, median = ends[case.index[0]] - latest, baseline(tuple(case["activity"]), now - latest)
        low, middle, high = ours.remaining_seconds
        errors = abs(middle - left) / DAY, abs(median - left) / DAY
        rows.append((*errors, low <= left <= high, left > high, ours.status == "overdue"))
    found = pd.DataFrame(rows, columns=["error", "their_error", "held", "late", "overdue"])
    return pd.Series({"cases": len(found), **found.mean()})


def rows() -> Iterator[Row]:
    if not (folder := os.environ.get("PAPERVILLE_DATA")):
        return
    warnings.filterwarnings("ignore", "no finished case has|.*are overdue")
    for name in PUBLISHED_DAYS:
        found, judged = measure(read(Path(folder, "process", f"{name}.csv.gz"))), name in JUDGED
        what = f"Error in time left, {name}: {found.cases:,.0f} open, {found.overdue:.0%} overdue"
        peer = Peer("the baseline", found.their_error)
        yield Row(what, found.error, "days", at_most=1 if judged else None, peer=peer)
        yield Row(
            "Times left that its 80% interval holds", 100 * found.held, "%", *(70, 90) * judged
        )
