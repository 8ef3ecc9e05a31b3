"""What puts a case's events of one time in order: a column of ranks, or when each began."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from review.core.options import Reading
from review.core.stream import Indices
from review.sources.digits import NUMBER
from review.sources.header import name_key
from review.sources.rows import Rows
from review.sources.times import TIME_OF_DAY, BadTime, read_times

_WHEN = "(at|on|date|time|stamp)*"
_START = re.compile(f"{_WHEN}(start|started|begin){_WHEN}")
_END = re.compile(f"{_WHEN}(end|ended|complete|completed|completion|finish|finished|stop){_WHEN}")
_RANK = re.compile("sort|seq|rank|index")
_PART_OF_TIME = re.compile("year|month|day|date|hour|time")


class Keys(NamedTuple):
    names: list[str]
    values: NDArray[Any]


def by_ends(rows: Rows, cases: Indices) -> Rows:
    """An event happens when it ends, so its start is the time only if no column has its end."""
    start, ends = rows.time[0], _named(rows, _END)
    if not (ends and _START.fullmatch(name_key(start))):
        return rows
    end = ends[-1]
    is_duration = len({not TIME_OF_DAY.match(rows.columns[name][0]) for name in (start, end)}) > 1
    if is_duration or not rows.varies_within(end, cases):  # as the end of a whole case does not
        return rows
    others = [name for name in (start, *rows.other_times) if name != end]
    return rows._replace(time=[end], other_times=others)


def set_rank_apart(rows: Rows, reading: Reading) -> Rows:
    """Take the last column that --time names for ranks, where it is no part of the time."""
    *time, last = rows.time
    if not time:
        return rows
    ranked, key = rows._replace(time=time, rank=last), name_key(last)
    is_number = NUMBER.fullmatch(rows.columns[last][0])
    if is_number and _PART_OF_TIME.search(key):
        return rows
    if is_number and _RANK.search(key):
        return ranked
    try:
        read_times([rows.columns[name] for name in rows.time], reading.time_format)
    except BadTime as bad:
        if not bad.formats and (is_number or _times(rows, [last], time, reading) is not None):
            return ranked
    return rows


def keys_of(rows: Rows, time: list[str], reading: Reading) -> Keys | None:
    """Return what settles ties in these columns of time, if anything does."""
    if rows.rank and NUMBER.fullmatch(rows.columns[rows.rank][0]):
        ranks = np.asarray(pd.to_numeric(rows.columns[rows.rank], errors="coerce"))
        if (unfit := np.isnan(ranks)).any():
            rows.refuse(unfit.argmax(), f"{rows.rank!r} settles ties, so it needs a number here")
        return Keys([rows.rank], ranks)
    names = [rows.rank] if rows.rank else _named(rows, _START)[-len(time) :]
    starts = _times(rows, names, time, reading) if names else None
    return None if starts is None else Keys(names, starts)


def _named(rows: Rows, pattern: re.Pattern[str]) -> list[str]:
    """Return the other times that are so named, with a date before a time of day."""
    names = [name for name in rows.other_times if pattern.fullmatch(name_key(name))]
    return sorted(names, key=lambda name: "time" in name_key(name))


def _times(rows: Rows, names: list[str], time: list[str], reading: Reading) -> NDArray[Any] | None:
    """Read columns as more of the time's own, which also fill their gaps, if they are alike."""
    pairs = (
        (rows.columns[name], rows.columns[own]) for name, own in zip(names, time, strict=False)
    )
    columns = [np.concatenate([own, np.where(it == "", own, it)]) for it, own in pairs]
    with suppress(BadTime):
        return read_times(columns, reading.time_format).micros[len(rows.lines) :]
    return None
