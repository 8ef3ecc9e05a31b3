"""A forecast as JSON, as CSV and as a table for the terminal."""

import csv
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from io import StringIO
from math import isnan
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
RANGE = "Ranges are from the 10th to the 90th percentile, beside the median."
URGENCY = ("overdue", "running", "finished")
TIMED_HEADINGS = ("silent", "in", "time left")


class Sheet(NamedTuple):
    """A forecast in full for a spreadsheet, and in brief for a person."""

    columns: list[str]
    rows: list[list[Any]]
    title: str
    headings: list[str]
    shown: list[list[str]]
    legend: str


def of_percepts(
    forecast: Forecast, horizon: float, samples: int, timed: bool, known: set[str]
) -> tuple[dict[str, Any], Sheet]:
    spell = spelled if timed else "{:.0f}".format  # symbols with no times are a second apart
    found = [(it, None if isnan(p) else p, when) for it, p, when in forecast.likeliest()]
    listed = [{"percept": name_of(it), "chance": p, "seconds": when} for it, p, when in found]
    result = {"within": horizon, "samples": samples, "cut": forecast.cut}
    result |= {"percepts": listed, "notes": forecast.notes}  # type: ignore[dict-item]
    # Sensations come by the dozen with each event, and would crowd the events out.
    told = [row for row in found if kind_of(row[0]) in "AE"] or found
    legend = f"Of {samples:,} imagined futures. {RANGE}"
    if len(found) > min(len(told), MOST_PERCEPTS):
        legend += f" --json and --out have all {len(found):,} percepts."
    shown, blank = told[:MOST_PERCEPTS], [""] * len(QUANTILES)
    words = (word for it, _, _ in shown for word in getattr(it, "args", ()))
    if new := next((it for it in words if it not in known), None):
        legend += (
            f" A name that is not in the log, such as {printable(new)}, is of an imagined thing."
        )
    return result, Sheet(
        ["percept", "chance", *_quantile_columns("seconds")],
        [[name_of(it), chance, *(when or blank)] for it, chance, when in found],
        f"Within {spell(horizon)}" + " steps" * (not timed) + ", nothing is expected" * (not found),
        ["chance", "percept", "first in" if timed else "first at step"],
        [[_percent(p), name_of(it), _interval(when, spell)] for it, p, when in shown],
        legend,
    )


def of_cases(cases: Sequence[CaseForecast], timed: bool) -> Sheet:
    """List the overdue first, the longest silent at their head, and the finished last."""

    def urgency(case: CaseForecast) -> tuple[int, float]:
        status = case["status"]
        return URGENCY.index(status), -case["silent_seconds"] if status == "overdue" else 0

    cases = sorted(cases, key=urgency)
    columns = ["case", "next", "next_chance", *_quantile_columns("next_seconds"), "rest"]
    columns += [*_quantile_columns("remaining_seconds"), "cut"]
    shown = [_case_in_brief(case) for case in cases[:MOST_CASES]]
    headings = [heading for heading in shown[0] if timed or heading not in TIMED_HEADINGS]
    counts = Counter(case["status"] for case in cases)
    legend = [f"Times count from now. {RANGE}"] * timed
    if len(cases) > MOST_CASES:
        legend.append(f"These are the first {MOST_CASES}; --out and --json have all.")
    return Sheet(
        [*columns, "status", "silent_seconds", "chance_ended"],
        [_case_in_full(case, timed) for case in cases],
        f"{len(cases):,} open case{'s' * (len(cases) != 1)}: "
        + ", ".join(f"{count:,} {status}" for status, count in counts.items()),
        headings,
        [[cells[heading] for heading in headings] for cells in shown],
        " ".join(legend),
    )


def _case_in_full(case: CaseForecast, timed: bool) -> list[Any]:
    activity, chance = next(iter(case["next"].items()), ("", ""))
    soon, left = (
        seconds if seconds and timed else [""] * len(QUANTILES)
        for seconds in (case["next_seconds"], case["remaining_seconds"])
    )
    foreseen = [activity, chance, *soon, " > ".join(case["rest"]), *left, case["cut"]]
    silence = case["silent_seconds"] if timed else ""
    return [case["case"], *foreseen, case["status"], silence, case["chance_ended"]]


def _case_in_brief(case: CaseForecast) -> dict[str, str]:
    """Return its cells by their headings. Only a running case has a forecast worth showing."""
    silence, rest, ended = case["silent_seconds"], case["rest"], case["chance_ended"]
    cells = {"case": case["case"], "status": case["status"], "silent": spelled(silence)}
    if case["status"] != "finished" and ended >= 0.5:
        cells["status"] += f", or ended {ended:.0%}"
    more = [f"{len(rest) - MOST_STEPS} more"] * (len(rest) > MOST_STEPS)
    foreseen = {
        "next": next((f"{it} {chance:.0%}" for it, chance in case["next"].items()), "unknown"),
        "in": _interval([seconds - silence for seconds in case["next_seconds"]]),
        "likely remainder": " > ".join(rest[:MOST_STEPS] + more),
        "time left": _interval([seconds - silence for seconds in case["remaining_seconds"]]),
    }
    return cells | (foreseen if case["status"] == "running" else dict.fromkeys(foreseen, ""))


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
    if sheet.legend:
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


def _percent(chance: float | None) -> str:
    return "unknown" if chance is None else f"{chance:.0%}"


def _interval(seconds: Sequence[float], spell: Callable[[float], str] = spelled) -> str:
    if not seconds:
        return "unknown"
    low, middle, high = map(spell, seconds)
    return middle if low == high else f"{middle} ({low} to {high})"
