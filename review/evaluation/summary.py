"""The thesis's summary file: how well each distinct percept, and each kind, was predicted."""

import csv
import io
import re
import zlib
from collections.abc import Hashable, Iterator, Sequence
from math import isnan
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import printable
from mudserver.percepts import KINDS, Percept
from review.core.stream import kind_of
from review.evaluation.run import Run
from review.predictors.base import Predictor

RECENT = 100
MAX_NAME_BYTES = 100


class SummaryRow(NamedTuple):
    scope: str  # all, kind or percept
    kind: str
    percept: str
    occurrences: int
    average_probability: float
    error: float
    last_100_average: float
    last_100_zeros: int


def summarise(run: Run) -> list[SummaryRow]:
    """Return a row for the whole run, for each kind, and for each percept, costliest first."""
    probability = run.probability
    whole = _tallies(np.zeros(len(probability), np.uint8), probability)
    rows = [SummaryRow("all", "", "", *tally) for _, tally in whole]
    rows += [SummaryRow("kind", KINDS[i], "", *t) for i, t in _tallies(run.kinds, probability)]
    percepts = []
    for index, tally in _tallies(run.symbols, probability):
        symbol = run.alphabet[index]
        percepts.append(SummaryRow("percept", kind_of(symbol), _words(symbol), *tally))
    return rows + sorted(percepts, key=lambda row: -row.error)


def _summary_csv(rows: list[SummaryRow]) -> str:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(SummaryRow._fields)
    writer.writerows((row.scope, row.kind, cell(row.percept), *row[3:]) for row in rows)
    return text.getvalue()


def _episodes_csv(run: Run) -> str:
    columns = {name: column.tolist() for name, column in run.episodes().items()}
    for name in columns.keys() & {"case", "surprise"}:
        columns[name] = [cell(_words(each)) for each in columns[name]]
    columns["bits"] = [None if isnan(bits) else bits for bits in columns["bits"]]
    writer = csv.writer(text := io.StringIO())
    writer.writerow(columns)
    writer.writerows(zip(*columns.values(), strict=True))
    return text.getvalue()


def texts_of(run: Run, summary: list[SummaryRow], model: Predictor) -> dict[str, str]:
    """Return the files that are kept of a run, by their endings."""
    texts = {"summary.csv": _summary_csv(summary), **model.export()}
    if len(run.legs[0].stream.origin[0].begins) > 1:
        texts["episodes.csv"] = _episodes_csv(run)
    return texts


def _words(symbol: Hashable) -> str:
    return " ".join((symbol.name, *symbol.args)) if isinstance(symbol, Percept) else str(symbol)


def cell(text: str) -> str:
    """Return text that a spreadsheet shows as text, and never runs as a formula.

    >>> cell("=1+1"), cell("-"), cell("go west")
    ("'=1+1", '-', 'go west')
    """
    text = printable(text)
    return f"'{text}" if len(text) > 1 and text.lstrip().startswith(tuple("=+-@")) else text


def file_stem(*parts: str) -> str:
    """Join a file's name and a model's into one that is safe on every system.

    >>> file_stem("day.jsonl", "vomm:order=7")
    'day.jsonl_vomm-order-7'
    """
    return "_".join(map(_safe, parts))


def _safe(text: str) -> str:
    name = re.sub(r"[^\w.-]+", "-", text).strip("-.").encode()
    if len(name) > MAX_NAME_BYTES:  # cut short, but still told apart by what was cut
        name = b"%s-%08x" % (name[: MAX_NAME_BYTES - 9], zlib.crc32(name))
    return name.decode(errors="ignore")


def distinct_names(files: Sequence[Path]) -> list[str]:
    """Name each file in the names of its outputs, by number too if any would clash."""
    names = [file_stem(file.name) for file in files]
    if len({name.lower() for name in names}) == len(names):
        return names
    return [f"{number}-{name}" for number, name in enumerate(names, 1)]


def _tallies(
    groups: NDArray[np.integer], probability: NDArray[np.float64]
) -> Iterator[tuple[int, tuple[int, float, float, float, int]]]:
    counts = np.bincount(groups)
    # numpy sorts narrow integers in linear time.
    order = np.argsort(groups.astype(np.min_scalar_type(len(counts))), kind="stable")
    kept = np.minimum(counts, RECENT)
    left_out = np.repeat((counts - kept).cumsum(), kept)  # of this group and the earlier ones
    recent = order[left_out + np.arange(len(left_out))]
    columns = (
        counts,
        np.bincount(groups, probability),
        np.bincount(groups[recent], probability[recent]),
        np.bincount(groups[recent], probability[recent] == 0),
    )
    lists = (column.tolist() for column in columns)
    for group, (count, total, lately, zeros) in enumerate(zip(*lists, strict=True)):
        if count:
            recently = lately / min(count, RECENT)
            yield group, (count, total / count, count - total, recently, int(zeros))
