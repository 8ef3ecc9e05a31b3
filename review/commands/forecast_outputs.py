"""A forecast as JSON, as CSV and as a table for the terminal."""

import csv
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path
from typing import Any, NamedTuple

from rich.console import Console
from rich.table import Table

from mudserver.common.durations import spelled
from mudserver.common.errors import UserError, printable
from mudserver.common.files import write_whole
from review.core.stream import kind_of
from review.evaluation.summary import cell
from review.foresight.cases import CaseForecast, name_of
from review.foresight.forecast import QUANTILES, Forecast

MOST_PERCEPTS, MOST_CASES, MOST_STEPS = 20, 50, 6  # that the terminal shows
RANGE = "Times are medians, with the 10th and 90th percentiles."


class Sheet(NamedTuple):
    """A forecast in full for a spreadsheet, and in brief for a person."""

    columns: list[str]
    rows: list[list[Any]]
    title: str
    headings: list[str]
    shown: list[list[str]]
    legend: str


def of_percepts(forecast: Forecast, horizon: float, samples: int) -> tuple[dict[str, Any], Sheet]:
    found = forecast.likeliest()
    listed = [{"percept": name_of(it), "chance": p, "seconds": when} for it, p, when in found]
    result = {"within": horizon, "samples": samples, "cut": forecast.cut}
    result |= {"percepts": listed, "notes": forecast.notes}  # type: ignore[dict-item]
    # Sensations come by the dozen with each event, and would crowd the events out.
    told = [row for row in found if kind_of(row[0]) in "AE"] or found
    legend = f"Of {samples:,} imagined futures. {RANGE}"
    if len(found) > min(len(told), MOST_PERCEPTS):
        legend += f" --json and --out have all {len(found):,} percepts."
    return result, Sheet(
        ["percept", "chance", *_quantile_columns("seconds")],
        [[name_of(percept), chance, *when] for percept, chance, when in found],
        f"Within {spelled(horizon)}" + ", nothing is expected" * (not found),
        ["chance", "percept", "first in"],
        [[f"{p:.0%}", name_of(it), _interval(when)] for it, p, when in told[:MOST_PERCEPTS]],
        legend,
    )


def of_cases(cases: Sequence[CaseForecast]) -> Sheet:
    rows, shown, blanks = [], [], [""] * len(QUANTILES)
    for case in cases:
        activity, chance = next(iter(case["next"].items()), ("", 0.0))
        soon, left = case["next_seconds"] or blanks, case["remaining_seconds"] or blanks
        rest = case["rest"]
        rows.append([case["case"], activity, chance, *soon, " > ".join(rest), *left, case["cut"]])
        more = [f"{len(rest) - MOST_STEPS} more"] * (len(rest) > MOST_STEPS)
        steps = " > ".join(rest[:MOST_STEPS] + more)
        times = map(_interval, (case["next_seconds"], case["remaining_seconds"]))
        shown.append([case["case"], f"{activity} {chance:.0%}", next(times), steps, next(times)])
    columns = ["case", "next", "next_chance", *_quantile_columns("next_seconds"), "rest"]
    more_cases = f" These are the first {MOST_CASES}; --out and --json have all."
    return Sheet(
        [*columns, *_quantile_columns("remaining_seconds"), "cut"],
        rows,
        f"{len(cases):,} open case{'s' * (len(cases) != 1)}",
        ["case", "next", "in", "likely remainder", "time left"],
        shown[:MOST_CASES],
        f"{RANGE} They count from a case's latest event." + more_cases * (len(cases) > MOST_CASES),
    )


def show(sheet: Sheet) -> None:
    console = Console(markup=False, emoji=False, highlight=False)
    table = Table(box=None, pad_edge=False)
    for heading in sheet.headings:
        table.add_column(
            heading, justify="right" if heading == "chance" else "left", overflow="fold"
        )
    for row in sheet.shown:
        table.add_row(*map(printable, row))
    console.print(sheet.title, style="bold")
    if sheet.shown:
        console.print(table)
    console.print(sheet.legend, style="dim")


def check_free(out: Path, inputs: Iterable[Path], replace: bool) -> None:
    out.parent.stat()
    if out.is_dir() or (out.exists() and any(map(out.samefile, inputs))):
        raise UserError(f"--out {out} is a folder or one of the inputs: name a new CSV file")
    if out.exists() and not replace:
        raise UserError(f"{out} exists: choose another --out, or give --replace")


def write_csv(path: Path, sheet: Sheet) -> None:
    rows = ([cell(it) if isinstance(it, str) else it for it in row] for row in sheet.rows)
    csv.writer(text := StringIO(), lineterminator="\n").writerows([sheet.columns, *rows])
    write_whole(path, text.getvalue().encode(errors="backslashreplace"))


def _quantile_columns(name: str) -> list[str]:
    return [f"{name}_{quantile:.0%}".removesuffix("%") for quantile in QUANTILES]


def _interval(seconds: Sequence[float]) -> str:
    if not seconds:
        return "unknown"
    low, middle, high = map(spelled, seconds)
    return middle if low == high else f"{middle} ({low} to {high})"
