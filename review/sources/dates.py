"""Dates as people and programs spell them.

With its digits blanked, a column has only a few shapes. Each is matched once, to learn where its
fields stand, and then a kernel reads the digits of every row.
"""

import re

import numpy as np

from mudserver.percepts import MICROS
from review.core.kernel import Array, Record, helper, kernel, record, wide

MAX_CHARACTERS = 64
INVALID = np.iinfo(np.int64).min
MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH_DAYS = (31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)

_NAME = rf"(?P<name>{'|'.join(MONTHS)})[a-z]*\.?"
_DATES = (
    r"(?P<year>0000)[-/.](?P<month>00?)[-/.](?P<day>00?)",
    r"(?P<year>0000)(?P<month>00)(?P<day>00)",
    r"(?P<day>00?)[-/.] ?(?P<month>00?)(?P<either>)[-/.] ?(?P<year>0000)",
    # With dashes, a short year could be first.
    r"(?P<day>00?)[/.](?P<month>00?)(?P<either>)[/.](?P<year>00)",
    rf"(?P<day>00?)(?:st|nd|rd|th|\.)?[-/ ]?{_NAME}[-/, ]*(?P<year>0000|00)",
    rf"{_NAME} (?P<day>00?)(?:st|nd|rd|th)?,? (?P<year>0000)",
)
_CLOCK = (
    r"(?P<hour>00?)(?P<mark>[:.]|(?<=00))(?P<minute>00)"
    r"(?:(?P=mark)(?P<second>00)(?:[.,:](?P<fraction>0{1,6})0*)?)? ?(?P<half>[ap]m)?"
    r" ?(?P<zone>(?:z|utc|gmt)|(?:utc|gmt)?(?P<sign>[-+])(?P<east>00?)(?::?(?P<east_minute>00))?)?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = [f"{_WEEKDAY}{date}(?:(?:[t_:]|,? +(?:at )?|(?<=0{{8}})){_CLOCK})?" for date in _DATES]
_SPELLINGS.append(f"(?=00?:){_CLOCK}")
TO_SHAPE = bytes.maketrans(b"123456789", b"000000000").lower()

SPANS = ("year", "month", "day", "hour", "minute", "second", "fraction", "east", "east_minute")
LAYOUT = record(
    **dict.fromkeys(SPANS, (np.uint8, 2)),  # where each number starts and stops
    named_month=np.int8,
    either=np.bool_,  # the day and the month could be the other way round
    half=np.int8,  # 1 for AM and 2 for PM
    sign=np.int8,  # of the offset from UTC; 0 where there is none
)


def layout_of(text: str) -> tuple[object, ...] | None:
    """Return where the fields stand in all dates of this one's shape, if it is known."""
    shape = text.encode().translate(TO_SHAPE).decode("latin-1")
    matches = (re.fullmatch(spelling, shape) for spelling in _SPELLINGS)
    match = next(filter(None, matches), None) if len(shape) <= MAX_CHARACTERS else None
    if match is None:
        return None
    found = {name: part for name, part in match.groupdict().items() if part is not None}
    return (
        *(match.span(name) if name in found else (0, 0) for name in SPANS),
        MONTHS.index(found.get("name", "jan")) + 1,
        "either" in found,
        (None, "am", "pm").index(found.get("half")),
        -1 if found.get("sign") == "-" else "zone" in found,
    )


@kernel
def read_dates(
    data: Array, spans: Array, shapes: Array, layouts: Record, month_first: bool, micros: Array
) -> None:
    """Fill in each row's microseconds since 1970, or INVALID if there is no such time."""
    for row in range(len(spans)):
        text, layout = data[spans[row, 0] : spans[row, 1]], layouts[shapes[row]]
        days, seconds = _days(text, layout, month_first), _seconds(text, layout)
        fraction = _number(text, layout.fraction)
        for _ in range(6 - wide(layout.fraction[1] - layout.fraction[0]) if fraction else 0):
            fraction *= 10
        valid = days != INVALID and seconds != INVALID
        micros[row] = (days * 86_400 + seconds) * MICROS + fraction if valid else INVALID


@helper
def _days(text: Array, layout: Record, month_first: bool) -> int:
    if not layout.year[1]:
        return 0
    year, day = _number(text, layout.year), _number(text, layout.day)
    month = _number(text, layout.month) if layout.month[1] else wide(layout.named_month)
    if layout.year[1] - layout.year[0] == 2:
        year += 2000 if year < 69 else 1900
    if month_first and layout.either:
        day, month = month, day
    if not (1 <= month <= 12 and 1 <= day <= MONTH_DAYS[month - 1]):
        return INVALID
    if month == 2 and day == 29 and (year % 4 or (year % 400 and not year % 100)):
        return INVALID
    if month <= 2:  # counted from March, a year ends with its leap day
        year, month = year - 1, month + 12
    leap_days = year // 4 - year // 100 + year // 400
    return 365 * year + leap_days + (153 * (month - 3) + 2) // 5 + day - 719_469


@helper
def _seconds(text: Array, layout: Record) -> int:
    hour, minute = _number(text, layout.hour), _number(text, layout.minute)
    second = _number(text, layout.second)
    east = _number(text, layout.east) * 60 + _number(text, layout.east_minute)
    if minute > 59 or second > 60 or hour * 60 + minute > 24 * 60 or east >= 24 * 60:
        return INVALID
    if layout.half:
        if hour > 12:
            return INVALID
        hour = hour % 12 + 12 * (layout.half - 1)
    return (hour * 60 + minute - east * wide(layout.sign)) * 60 + second


@helper
def _number(text: Array, span: Array) -> int:
    number = 0
    for position in range(span[0], span[1]):
        number = number * 10 + wide(text[position] & 15)
    return number
