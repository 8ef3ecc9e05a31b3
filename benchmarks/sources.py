"""Reading a million events, beside pandas.

pandas is told the dates' pattern, and only reads the table and its times. We also check each row,
sort the cases and number the events. The budget is half as long again as pandas, plus a second.
"""

import csv
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import review
from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, cpu_seconds
from benchmarks.rows import Peer, Row

EVENTS = 1_000_000
XES_EVENTS = 200_000
SMALL_EVENTS = 1000
_OURS = "import review, sys; review.read(sys.argv[1])"
_THEIRS = "import pandas as pd, sys; pd.to_datetime(pd.read_csv(sys.argv[1], dtype=str).time)"


def events() -> pd.DataFrame:
    """Return events in order of time, from cases of about ten that overlap."""
    random = np.random.default_rng(REPORTED_SEED)
    seconds = np.cumsum(random.integers(0, 120, EVENTS))
    return pd.DataFrame(
        {
            "case": np.arange(EVENTS) // 10 + random.integers(0, 500, EVENTS),
            "activity": random.integers(0, 30, EVENTS),
            "time": pd.Timestamp("2021-01-13") + pd.to_timedelta(seconds, "s"),
        }
    )


def beside_pandas(
    what: str, table: pd.DataFrame, pattern: str = "ISO8601", **style: Any
) -> Iterator[Row]:
    """Compare with pandas, which is told the dates' pattern, in time and in memory."""
    path = SCRATCH / "events.csv"
    table.to_csv(path, index=False, date_format=None if pattern == "ISO8601" else pattern, **style)

    def with_pandas() -> None:
        pd.to_datetime(pd.read_csv(path, dtype=str).time, format=pattern, utc=True)

    ours, theirs = cpu_seconds(partial(review.read, path)), cpu_seconds(with_pandas)
    budget = 1.5 + 1 / theirs  # half as long again, and a second
    yield Row(f"A million rows: {what}", ours, "s", at_most=budget, peer=Peer("pandas", theirs))


def memory(table: pd.DataFrame) -> Iterator[Row]:
    path = SCRATCH / "events.csv"

    def peak(rows: int, script: str) -> float:
        table[:rows].to_csv(path, index=False)
        return cost(sys.executable, "-c", script, path).megabytes

    idle, idle_pandas = peak(10, _OURS), peak(10, _THEIRS)
    half, whole = peak(EVENTS // 2, _OURS) - idle, peak(EVENTS, _OURS) - idle
    peer = Peer("pandas", peak(EVENTS, _THEIRS) - idle_pandas)
    yield Row("Memory that a million rows add", whole, "MB", peer=peer)
    yield Row("The same, over half a million", whole / half, "times", at_most=2.2)


def small_file(table: pd.DataFrame) -> Iterator[Row]:
    path = SCRATCH / "small.csv"
    table[:SMALL_EVENTS].to_csv(path, index=False)
    what = f"A CSV of {SMALL_EVENTS:,} rows"
    yield Row(what, 1000 * cpu_seconds(partial(review.read, path)), "ms")
    yield Row("The same in a new process", cost(sys.executable, "-c", _OURS, path).cpu, "s")


def write_xes(table: pd.DataFrame, path: Path) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.write("<log>\n")
        for _, trace in table.groupby(np.arange(len(table)) // 20):
            file.write("<trace>\n")
            file.writelines(
                f'<event><string key="concept:name" value="{activity}"/>'
                f'<date key="time:timestamp" value="{time.isoformat()}+01:00"/></event>\n'
                for activity, time in zip(trace.activity, trace.time, strict=True)
            )
            file.write("</trace>\n")
        file.write("</log>\n")


def rows() -> Iterator[Row]:
    numbered = events()
    named = numbered.assign(
        case="Case " + numbered.case.astype(str), activity="Step " + numbered.activity.astype(str)
    )
    yield from beside_pandas("numbers and ISO dates", numbered)
    yield from beside_pandas("names and ISO dates", named)
    offsets = np.where(named.time.dt.month.between(4, 10), ".000+02:00", ".000+01:00")
    zoned = named.assign(time=named.time.dt.strftime("%Y-%m-%dT%H:%M:%S") + offsets)
    yield from beside_pandas("names and mixed offsets", zoned)
    yield from beside_pandas("names and day-first dates", named, "%d/%m/%Y %H:%M:%S")
    yield from beside_pandas("names, in no order", named.sample(frac=1, random_state=REPORTED_SEED))
    yield from beside_pandas("every cell quoted", named, quoting=csv.QUOTE_ALL)
    others = {f"other {number}": named.activity for number in range(12)}
    yield from beside_pandas("15 columns", named.assign(**others))
    yield from memory(named)
    yield from small_file(named)
    path = SCRATCH / "events.xes"
    write_xes(named[:XES_EVENTS], path)
    yield Row("Reading XES", XES_EVENTS / cpu_seconds(partial(review.read, path), 1), "events/s")
