"""Columns of times, to microseconds since 1970. Nothing is guessed that a row could refute."""

import re
from collections.abc import Iterator, Sequence, Set
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts.percept import MAX_SECONDS, MICROS
from review.core.stream import UNDATED, Clock, Indices
from review.sources import dates, digits
from review.sources.dates import DAY, ORDERS, Texts
from review.sources.digits import NUMBER

Micros = NDArray[np.int64]

_NAMED_MONTH = r"(?i)^\D*\d+\W*[a-z]{2,}[a-z\W]*\d"  # 31-JAN-24
_SHORT_FOR = {"%F": "%Y-%m-%d", "%T": "%H:%M:%S", "%D": "%m/%d/%y", "%R": "%H:%M"}  # in shells
UNITS = {"seconds": 1.0, "milliseconds": 1e-3, "days": 86_400.0}
YEARS = {"Y", "y", "third"}  # the fields of a date that may hold one
SPREADSHEET_1970, HALF_A_CENTURY = 25_569, 50 * 365  # in days
# Spreadsheets and databases put the first day of their calendar before a bare time.
TIME_OF_DAY = re.compile(r"(\S{0,7}(?:1899|1900|1970)\S{0,6}[ T])?(?=\d\d?:)")


class Times(NamedTuple):
    micros: Micros
    how: str  # they were read, for the user
    dated: bool  # these are full dates, and not numbers or times of day
    zoned: bool  # they have offsets from UTC, or are counts that need none
    readings: Sequence[str] = ()  # the orders that all fit, where a short year reads two ways
    new_zone_at: int = 0  # the first row, if any, whose unknown zone is not the first row's

    @property
    def clock(self) -> Clock:
        return "calendar" if self.dated or self.micros.min() >= UNDATED else "relative"

    @property
    def is_local(self) -> bool:
        return not self.zoned and self.clock == "calendar"


class BadTime(UserError):
    """A time that cannot be read, or only with one of some values of --time-format."""

    def __init__(self, texts: Texts, row: int | np.integer, problem: str, *formats: str) -> None:
        self.row, self.formats, text = int(row), formats, texts[row][: dates.MAX_CHARACTERS]
        super().__init__(f"the time {text!r} {problem}" if text else "this event has no time")


def read_times(columns: Sequence[Texts], time_format: str | None) -> Times:
    """Read a column, or several that are joined. Times with no zone are taken as they stand."""
    *days, last = columns
    if not days:
        return _read_column(last, time_format)
    clock = TIME_OF_DAY.match(last[0])
    if not clock or re.search("%[HIX]", time_format or "") or re.fullmatch(r"\d{6}", days[0][0]):
        rows = zip(*map(_padded, columns), strict=True)
        return _read_column(np.array([" ".join(row) for row in rows], object), time_format)
    # Otherwise the last column is a time of day, to add to a date or to a count of days.
    date = read_times(days, time_format)
    is_count = not time_format and days[-1][0].isdigit() and 0 <= date.micros.max() < DAY
    clocks = _as_dates(np.array([text.removeprefix(clock[0]) for text in last], object), None)
    micros = date.micros * (DAY // MICROS if is_count else 1) + clocks.micros
    dated = date.dated and not np.ptp(date.micros % DAY)
    how = f"{'days' if is_count else date.how} and times of day"
    return clocks._replace(micros=micros, how=how, dated=dated, readings=date.readings)


def _padded(texts: Texts) -> list[str]:
    """Give 930, among times such as 1415, the zero that a spreadsheet dropped."""
    width = min(max(map(len, texts)), len("235959"))
    return [text.zfill(width + width % 2) if text.isdigit() else text for text in texts]


def _read_column(texts: Texts, time_format: str | None) -> Times:
    if time_format in UNITS:
        return _as_numbers(texts, time_format)
    texts = digits.without_point_zero(texts)
    if time_format and "%" in time_format:
        return _by_pattern(texts, time_format)
    if time_format and time_format not in ORDERS:
        raise UserError(f"--time-format is one of {', '.join([*ORDERS, *UNITS])}, or like %d%m%Y")
    if NUMBER.fullmatch(texts[0]):
        if patterns := digits.date_patterns(texts, time_format):
            return _as_digits(texts, patterns[:1] if time_format else patterns, bool(time_format))
        if not time_format:
            return _as_numbers(texts, None)
    return _as_dates(texts, time_format)


def _as_digits(texts: Texts, patterns: Sequence[str], is_asked: bool) -> Times:
    if not (is_asked or digits.is_whole_date(patterns[0])):
        as_count = [] if any(text.startswith("0") for text in texts) else ["seconds"]
        raise BadTime(texts, 0, "may be a date", *patterns, *as_count)
    chosen, *others = (_by_pattern(texts, pattern) for pattern in patterns)
    if others and (differ := chosen.micros != others[0].micros).any():
        raise BadTime(texts, differ.argmax(), "is ambiguous", "day-first", "month-first")
    return chosen


def _by_pattern(texts: Texts, pattern: str) -> Times:
    pattern = re.sub("%.", lambda it: _SHORT_FOR.get(it[0], it[0]), pattern)
    try:
        moments = digits.by_padded_pattern(texts, pattern)
    except (ValueError, re.error) as error:
        raise BadTime(texts, 0, f"does not fit --time-format {pattern}: {error}") from None
    if (unfit := np.isnat(moments) | (texts == "now") | (texts == "today")).any():  # pandas's words
        raise BadTime(texts, unfit.argmax(), f"does not fit --time-format {pattern}")
    has_year = re.search("%[cxyYG]", pattern)
    micros = (
        moments.view(np.int64) if has_year or "%j" in pattern else dates.since_new_year(moments)
    )
    dated = bool(has_year and re.search("%[cxdjuw]", pattern))
    return Times(micros, pattern, dated, zoned="%z" in pattern.lower())


def _as_numbers(texts: Texts, unit: str | None) -> Times:
    numbers = np.asarray(pd.to_numeric(digits.with_decimal_points(texts), errors="coerce"), float)
    if (unfit := ~np.isfinite(numbers)).any():
        raise BadTime(texts, unfit.argmax(), "is not a number, such as 12.5")
    low, high = numbers.min(), numbers.max()
    if unit is None and low > SPREADSHEET_1970 and high < 3 * SPREADSHEET_1970:
        raise BadTime(texts, 0, "may be a spreadsheet's date", "days", "seconds")
    # Clocks that count from 1970 in finer units are told by their size.
    fineness = sum(low >= size for size in (1e11, 1e14, 1e17))
    scale = UNITS[unit] if unit else 1e-3**fineness
    how = unit or ("seconds", "milliseconds", "microseconds", "nanoseconds")[fineness]
    if is_date := unit == "days":  # which spreadsheets keep to the millisecond
        numbers, scale = np.round((numbers - SPREADSHEET_1970) * scale * 1e3), 1e-3
    if (beyond := np.abs(numbers) > MAX_SECONDS / scale).any():
        raise BadTime(texts, beyond.argmax(), f"is beyond the limit of {MAX_SECONDS:g} seconds")
    micros = np.round(numbers * (scale * MICROS)).astype(np.int64)
    return Times(micros, "a spreadsheet's dates" if is_date else how, is_date, zoned=not is_date)


def _as_dates(texts: Texts, order: str | None) -> Times:
    if not all(map(str.isascii, texts)):  # such as a narrow space before PM
        texts = np.array([normalize("NFKC", text) for text in texts], object)
    shapes = dict(_spellings(texts))
    # The shape of each date's last field, where the order decides what that is.
    lasts = {it.get("third", it.get("y")) for it in map(dates.fields_of, shapes)} - {None}
    orders = [order] if order else _possible_orders(lasts)
    moments = np.empty((len(orders), len(texts)), "M8[us]")
    for spelling, rows in shapes.items():
        moments[:, rows] = dates.read_dates(texts[rows], spelling, orders)
    invalid = np.isnat(moments)
    sound = {name: moments[at] for at, name in enumerate(orders) if not invalid[at].any()}
    if not sound:
        longest = invalid.argmax(axis=1).argmax()
        how = f" when dates are {orders[longest]}" if lasts else ""
        raise BadTime(texts, invalid[longest].argmax(), f"does not exist{how}")
    chosen, *others = sound.values()
    if "year-first" in sound and not order:
        # A short year is taken to be last only as in 31/01/24, and unless it varies as days do.
        days = pd.DatetimeIndex(pd.unique(chosen.astype("M8[D]")))
        if not (others and re.search(rf"{_NAMED_MONTH}|\d[/.] ?\d+[/.]", texts[0])):
            raise BadTime(texts, 0, "is not like 2024-01-31", *reversed(sound))
        if days.year.nunique() > days.day.nunique():
            raise BadTime(texts, 0, "may begin with its year, as in %y/%m/%d", *reversed(sound))
    if {"day-first", "month-first"} <= sound.keys() and (differ := chosen != others[0]).any():
        raise BadTime(texts, differ.argmax(), "is ambiguous", *sound)
    first = next(iter(shapes))
    fields = dates.fields_of(first)
    dated = bool(fields.keys() & YEARS)
    micros = chosen.view(np.int64) if dated else dates.since_new_year(chosen)
    how = "dates" if dated else "dates with no year" if "d" in fields else "times of day"
    how = f"{next(iter(sound))} {how}" if lasts else how
    if lasts == {"00"} and np.ptp(micros) >= HALF_A_CENTURY * DAY:  # the century is unsure
        dated = False
    if re.search(_NAMED_MONTH, texts[0]):  # there the year is last, unless first fits better
        others = [it for it in others if np.ptp(it) < np.ptp(chosen)]
    readings = list(sound) if any((chosen != it).any() for it in others) else ()
    elsewhere = (int(rows[0]) for it, rows in shapes.items() if _zone(it) != _zone(first))
    return Times(micros, how, dated, _zone(first) is None, readings, next(elsewhere, 0))


def _zone(spelling: dates.Spelling) -> str | None:
    """Return the name of the zone, which may be empty, or None if its offset is known."""
    fields = dates.fields_of(spelling)
    zone = fields.get("z") or fields.get("zone", "")
    return None if zone in dates.HOURS_EAST or "0" in zone else zone


def _possible_orders(last_fields: Set[str | None]) -> list[str]:
    if not last_fields:
        return ["day-first"]  # every order reads these alike
    return ["day-first", "month-first"] if last_fields == {"0000"} else list(ORDERS)


def _spellings(texts: Texts) -> Iterator[tuple[dates.Spelling, Indices]]:
    """Yield each spelling with its rows, in order of first appearance."""
    shapes = pd.Series("\0".join(texts).translate(dates.TO_SHAPE).split("\0"), dtype=object)
    first: dict[str, object] = {}
    for rows in shapes.groupby(shapes, sort=False).indices.values():
        if (spelling := dates.spelling_of(texts[rows[0]])) is None:
            problem = "is not like 2024-01-31 09:30:00 (--time-format takes any other pattern)"
            raise BadTime(texts, rows[0], problem)
        has_offset, has_year = (
            _zone(spelling) is None,
            bool(dates.fields_of(spelling).keys() & YEARS),
        )
        for part, kind in ("a known offset from UTC", has_offset), ("a date", has_year):
            if kind != first.setdefault(part, kind):
                raise BadTime(texts, rows[0], f"and the first must both have {part}, or neither")
        yield spelling, np.asarray(rows)
