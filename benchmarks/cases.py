"""Forecasts of open cases on the six process logs, against what followed the last three steps.

The baseline is the median time left, and the commonest remainder, after the last three activities.
The delays were tuned on the same two logs as the hybrid.
"""

import os
import statistics
import warnings
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from random import Random

import pandas as pd
from rapidfuzz.distance import DamerauLevenshtein

import review
from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, yardstick
from benchmarks.rows import Peer, Row

DAY = 86_400
PREFIXES_A_FOLD = 400
PUBLISHED_DAYS = {  # the least mean error of twelve methods, by Rama-Maneiro, Vidal and Lama
    "helpdesk": 8.19,
    "sepsis": 33.97,
    "env-permit": 4.11,
    "bpi-2013-closed": 159.2,
    "bpi-2012-w-complete": 8.19,
    "bpi-2012-a": 7.77,
}
LONG_CASES = ("sepsis", "bpi-2012-w-complete")


def prefixes(table: pd.DataFrame) -> Iterator[tuple[range, tuple, tuple, float]]:
    """Yield each unfinished prefix: its rows, its activities, the rest, and the seconds left."""
    activities, times = table["activity"].tolist(), table["seconds"].tolist()
    starts = [*table.reset_index().drop_duplicates("case").index, len(table)]
    for start, stop in pairwise(starts):
        for cut in range(start + 1, stop):
            done, rest = tuple(activities[start:cut]), tuple(activities[cut:stop])
            yield range(start, cut), done, rest, times[stop - 1] - times[cut - 1]


class Baseline:
    """The median time left and the commonest remainder after the last three activities."""

    def __init__(self, table: pd.DataFrame) -> None:
        seen = defaultdict(list)
        for _, done, rest, left in prefixes(table):
            for context in {done[-3:], done[-2:], done[-1:], ()}:
                seen[context].append((rest, left))
        self._answers = {
            context: (statistics.mode(r for r, _ in it), statistics.median(s for _, s in it))
            for context, it in seen.items()
        }

    def __call__(self, done: tuple) -> tuple[tuple, float]:
        contexts = done[-3:], done[-2:], done[-1:], ()
        return next(self._answers[each] for each in contexts if each in self._answers)


def write_fold(table: pd.DataFrame, fold: str, size: int, seed: int) -> tuple[Path, Path, list]:
    """Write the other folds as finished cases, and some prefixes of this one as open cases."""
    finished, running = SCRATCH / "finished.csv", SCRATCH / "open.csv"
    table[table["fold"] != fold].drop(columns="seconds").to_csv(finished, index=False)
    tested = table[table["fold"] == fold]
    every = list(prefixes(tested))
    chosen = Random(seed).sample(every, min(size, len(every)))
    rows = tested.iloc[[row for each, *_ in chosen for row in each]].drop(columns="seconds")
    names = [number for number, (each, *_) in enumerate(chosen) for _ in each]
    rows.assign(case=names).to_csv(running, index=False)
    return finished, running, chosen


def read(log: Path) -> pd.DataFrame:
    table = pd.read_csv(log, dtype=str, keep_default_na=False)
    times = pd.to_datetime(table["timestamp"], utc=True, format="ISO8601")
    return table.assign(seconds=(times - times.min()).dt.total_seconds())


def measure(
    table: pd.DataFrame, size: int = PREFIXES_A_FOLD, seed: int = REPORTED_SEED
) -> pd.Series:
    rows, every_error, like = [], [], DamerauLevenshtein.normalized_similarity
    for fold in table["fold"].unique():
        finished, running, chosen = write_fold(table, fold, size, seed)
        baseline = Baseline(table[table["fold"] != fold])
        forecasts = review.forecast_cases(finished, running, now="case", seed=seed).itertuples()
        for (_, done, rest, left), ours in zip(chosen, forecasts, strict=True):
            (low, middle, high), (commonest, median) = ours.remaining_seconds, baseline(done)
            errors = abs(middle - left) / DAY, abs(median - left) / DAY
            rows.append(
                (*errors, like(ours.rest, rest), like(commonest, rest), low <= left <= high)
            )
        everyone = prefixes(table[table["fold"] == fold])
        every_error += [abs(baseline(done)[1] - left) / DAY for _, done, _, left in everyone]
    columns = "error", "their_error", "likeness", "their_likeness", "held"
    means = pd.DataFrame(rows, columns=columns).mean()
    # Errors have long tails, so the sample's is corrected by what the baseline's is off by.
    means["whole_error"] = means.error - means.their_error + statistics.mean(every_error)
    return means


def rows() -> Iterator[Row]:
    if not (folder := os.environ.get("PAPERVILLE_DATA")):
        return
    warnings.filterwarnings("ignore", "no finished case has")  # a rare activity, in one fold only
    logs = (read(Path(folder, "process", f"{name}.csv.gz")) for name in PUBLISHED_DAYS)
    found = pd.DataFrame(map(measure, logs), index=list(PUBLISHED_DAYS))
    for name, published in PUBLISHED_DAYS.items():
        error, peer = found.whole_error[name], Peer("the best published", published)
        headline = "Error in the time that a case has left, in Sepsis" * (name == "sepsis")
        yield Row(
            f"Error in time left, {name}", error, "days", at_most=1, peer=peer, headline=headline
        )
    peer = Peer("the baseline", found.their_error)
    yield Row(
        "Error in time left, on the samples of all six", found.error, "days", at_most=1, peer=peer
    )
    peer = Peer("the baseline", found.their_likeness)
    yield Row("The remainder's likeness", found.likeness, at_least=1, peer=peer)
    leads = (found.likeness - found.their_likeness)[list(LONG_CASES)]
    yield Row("Its lead in the two logs of long cases", leads, at_least=0.04)
    yield Row("Times left that the 80% interval holds", 100 * found.held, "%", 72, 88)
    finished, running, _ = write_fold(read(Path(folder, "process", "sepsis.csv.gz")), "0", 1000, 1)
    command = "review", "forecast", finished, "--open", running, "--now=case"
    spent = min(cost(*command).cpu for _ in range(2))
    yield Row(
        "`review forecast` of 1,000 open cases of Sepsis",
        spent / yardstick(),
        "yardsticks",
        at_most=3,
    )
