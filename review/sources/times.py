"""A column of times, to microseconds since 1970. Nothing is guessed that a row could refute."""

import re
from datetime import UTC, datetime, timedelta
from typing import NoReturn
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS
from mudserver.percepts.percept import MAX_SECONDS
from review.core.stream import Mask
from review.sources.cells import Cells, Codes
from review.sources.dates import INVALID, LAYOUT, MAX_CHARACTERS, TO_SHAPE, layout_of, read_dates
from review.sources.events import Place

Micros = NDArray[np.int64]

ORDERS = ("day-first", "month-first")
UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "days": 86_400.0}
SPREADSHEET_1970 = 25_569  # in days
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
# A number, but for a date such as 20240131.
_NUMBER = re.compile(r"(?!(19|20)\d\d[01]\d[0-3]\d(\d{4}|\d{6})?$)[-+]?\d*\.?\d+(e[-+]?\d+)?", re.I)


def is_time_of_day(cells: Cells) -> bool:
    return any(re.match(r"\d\d?:", text) for text in cells.texts(slice(1)))


def to_micros(cells: Cells, time_format: str | None, place: Place) -> Micros:
    """Read a column of times. Those with no offset from UTC are taken as they stand.

    >>> to_micros(Cells.of(["2/1/1970 00:00", "13/1/1970"]), None, str) // 86_400_000_000
    array([ 1, 12])
    """
    times = _Times(cells, place)
    if time_format and "%" in time_format:
        return times.by_pattern(time_format)
    if time_format and time_format not in (*ORDERS, *UNITS):
        raise UserError(
            f"--time-format is one of {', '.join((*ORDERS, *UNITS))}, or a pattern such as "
            f"%d%m%Y; got {time_format!r}"
        )
    if not len(cells.spans):
        return np.zeros(0, np.int64)
    if time_format in UNITS or (not time_format and _NUMBER.fullmatch(cells.texts([0])[0])):
        return times.as_numbers(time_format)
    return times.as_dates(time_format)


class _Times:
    def __init__(self, cells: Cells, place: Place) -> None:
        self.cells, self.place = cells, place

    def refuse(self, rows: int | Mask, problem: str) -> NoReturn:
        row = rows if isinstance(rows, int) else int(np.argmax(rows))
        text = self.cells.texts([row])[0][:MAX_CHARACTERS]
        cause = f"the time {text!r} {problem}" if text else "this event has no time"
        raise UserError(f"{self.place(row)}: {cause}")

    def by_pattern(self, pattern: str) -> Micros:
        micros = np.zeros(len(self.cells.spans), np.int64)
        for row, text in enumerate(self.cells.texts()):
            try:
                time = datetime.strptime(text, pattern)
            except (ValueError, re.error):
                self.refuse(row, f"does not fit --time-format {pattern}")
            micros[row] = (time.replace(tzinfo=time.tzinfo or UTC) - EPOCH) // timedelta.resolution
        return micros

    def as_numbers(self, unit: str | None) -> Micros:
        numbers = np.fromiter(map(_number, self.cells.texts()), np.float64)
        if not np.isfinite(numbers).all():
            self.refuse(~np.isfinite(numbers), "is not a number, such as 12.5")
        low, high = numbers.min(), numbers.max()
        if unit is None and low > SPREADSHEET_1970 and high < 3 * SPREADSHEET_1970:
            self.refuse(0, "may be a spreadsheet's date: give --time-format days, or seconds")
        # Clocks that count from 1970 in finer units are told by their size.
        scale = UNITS[unit] if unit else 1e-3 ** sum(low >= size for size in (1e11, 1e14, 1e17))
        if unit == "days":  # which spreadsheets keep to the millisecond
            numbers, scale = np.round((numbers - SPREADSHEET_1970) * scale * 1e3), 1e-3
        if (beyond := np.abs(numbers) > MAX_SECONDS / scale).any():
            self.refuse(beyond, f"is beyond the limit of {MAX_SECONDS:g} seconds")
        return np.round(numbers * (scale * MICROS)).astype(np.int64)

    def as_dates(self, order: str | None) -> Micros:
        shapes, layouts = self._layouts()
        orders = [order] if order else ORDERS[: 1 + int(layouts["either"].any())]
        readings = np.empty((len(orders), len(shapes)), np.int64)
        for name, micros in zip(orders, readings, strict=True):
            read_dates(*self.cells, shapes, layouts, name == "month-first", micros)
        invalid = readings == INVALID
        sound: list[Micros] = [readings[i] for i in np.flatnonzero(~invalid.any(axis=1))]
        if not sound:
            longest = int(np.argmax(np.argmax(invalid, axis=1)))
            how = f" when dates are {orders[longest]}" if layouts["either"].any() else ""
            self.refuse(invalid[longest], f"does not exist{how}")
        if len(sound) > 1 and (differ := sound[0] != sound[1]).any():
            self.refuse(differ, "is ambiguous: give --time-format day-first, or month-first")
        short_years = layouts["either"] & (np.diff(layouts["year"])[:, 0] == 2)
        if not order and short_years.any() and self._last_number_varies_most():
            self.refuse(0, "may begin with its year: give --time-format, such as %y/%m/%d")
        return sound[0]

    def _last_number_varies_most(self) -> bool:
        """Say whether the supposed years of 24/03/15 and the like look more like days."""
        sample = self.cells.texts(slice(None, None, len(self.cells.spans) // 1000 + 1))
        dates = filter(None, (re.search(r"(\d+)[/.]\d+[/.](\d+)", text) for text in sample))
        firsts, lasts = zip(("", ""), *(date.groups() for date in dates), strict=True)
        return len(set(lasts)) > len(set(firsts))

    def _layouts(self) -> tuple[Codes, NDArray[np.void]]:
        """Return each row's shape, and the layout of each shape."""
        shapes, firsts = self.cells.coded(TO_SHAPE)
        if not all(map(str.isascii, self.cells.texts(firsts))):  # such as a narrow space before PM
            self.cells = Cells.of([normalize("NFKC", text) for text in self.cells.texts()])
            shapes, firsts = self.cells.coded(TO_SHAPE)
        layouts = np.zeros(len(firsts), LAYOUT)
        for shape, text in enumerate(self.cells.texts(firsts)):
            if (layout := layout_of(text)) is None:
                self.refuse(
                    int(firsts[shape]),
                    "is not like 2024-01-31 09:30:00; mend it, or give its pattern as "
                    "--time-format, or give --time none for the file's order",
                )
            layouts[shape] = layout
        parts = {"an offset from UTC": layouts["sign"] != 0, "a date": layouts["year"][:, 1] != 0}
        for part, has in parts.items():
            if (has != has[0]).any():
                self.refuse(
                    has[shapes] != has[0], f"and the first must both have {part}, or neither"
                )
        return shapes, layouts


def _number(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        return np.nan
