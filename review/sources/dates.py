"""Dates as people and programs spell them.

With its digits blanked, a column has only a few shapes. Each is matched once, to find the
`strptime` pattern by which pandas then reads its rows.
"""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mudserver.percepts import MICROS

Texts = NDArray[np.object_]
Moments = NDArray[np.datetime64]
Spelling = re.Match[str]

MAX_CHARACTERS = 64
TO_SHAPE = str.maketrans("123456789", "000000000")
ORDERS = {"day-first": "dmy", "month-first": "mdy", "year-first": "ymd"}
HOURS_EAST = {"z": 0, "utc": 0, "gmt": 0, "wet": 0, "west": 1, "bst": 1, "cet": 1, "cest": 2}
HOURS_EAST |= {"mez": 1, "mesz": 2}
HOURS_EAST |= {"eet": 2, "eest": 3, "aest": 10, "aedt": 11, "edt": -4, "est": -5, "cdt": -5}
HOURS_EAST |= {"cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}
NO_DATE = np.datetime64("1900-01-01")  # as strptime has it
NO_YEAR, LEAP_DAY = np.datetime64("1904"), 59  # a year with a 29 February, and which day that is
DAY = 86_400 * MICROS

# Groups are named by their strptime directives. What `first` to `third` are depends on the order.
_MONTH = r"(?P<b>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATES = (
    r"(?P<Y>0000)[-/. ](?P<m>00?)[-/. ](?P<d>00?)",
    r"(?P<Y>0000)(?P<m>00)(?P<d>00)",
    r"(?P<first>00?)[-/. ] ?(?P<second>00?)[-/. ] ?(?P<third>0000|00?)",
    r"(?P<first>00)(?P<second>00)(?P<third>00)",
    rf"(?P<d>00?)(?:st|nd|rd|th|\.)?[-/ ]?{_MONTH}[-/, ]*(?:(?P<Y>0000)|(?P<y>00))",
    rf"(?P<Y>0000)[-/ ]{_MONTH}[-/ ](?P<d>00?)",
    rf"{_MONTH} +(?P<d>00?)(?:st|nd|rd|th)?(?:,? (?P<Y>0000))?",
)
_CLOCK = (
    r"(?P<H>00?)(?P<mark>[:. ]|(?<=00))(?P<M>00)(?:(?P=mark)(?P<S>00)"
    r"(?:(?:[.,:]|(?<=0{6}))(?P<f>0+))?)? ?"
    r"(?P<p>[ap]m)? ?(?:(?P<z>[-+]00:?00)|(?P<zone>z|[a-z]{3,5}|(?:utc|gmt)?[-+]00?:?(?:00)?))?"
)
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?"
_SPELLINGS = (
    *(rf"{_WEEKDAY}{date}(?:(?:[t_:]|,? +(?:at )?|(?<=0{{8}})){_CLOCK})?" for date in _DATES),
    rf"{_WEEKDAY}{_MONTH} +(?P<d>00?) {_CLOCK} (?P<Y>0000)",  # of ctime and date
    rf"(?=00?:){_CLOCK}",
)


def spelling_of(text: str) -> Spelling | None:
    shape = text.translate(TO_SHAPE) if len(text) <= MAX_CHARACTERS else ""
    return next(filter(None, (re.fullmatch(each, shape, re.I) for each in _SPELLINGS)), None)


def fields_of(spelling: Spelling) -> dict[str, str]:
    return {name: part.lower() for name, part in spelling.groupdict().items() if part}


def read_dates(texts: Texts, spelling: Spelling, orders: Sequence[str]) -> Moments:
    """Return a row of times for each order, with NaT where there is no such time."""
    fields = fields_of(spelling)
    # What depends on the order is read apart, as is a zone that strptime lacks: each repeats much.
    cut = max(spelling.end(name) if name in fields else 0 for name in ("third", "y"))
    start, stop = spelling.span("zone") if "zone" in fields else [len(spelling.string)] * 2
    is_whole = not cut and start == stop
    rest = texts if is_whole else np.array([it[cut:start] + it[stop:] for it in texts], object)
    parts = _pattern_parts(spelling, orders[0])
    pattern = "".join(parts[cut:start] + parts[stop:])
    times = by_pattern(rest, pattern) if pattern else np.full(len(texts), NO_DATE, "M8[us]")
    if (odd := np.isnat(times)).any():  # strptime has neither 24:00 nor 0:30 AM
        hours = np.timedelta64({"am": 0, "pm": 12}.get(fields.get("p", ""), 24), "h")
        literal = pattern.replace("%H", "24").replace("%I", fields.get("H", ""))
        times[odd] = by_pattern(rest[odd], literal) + hours
    if "zone" in fields:
        codes, zones = pd.factorize(np.array([text[start:stop] for text in texts], object))
        times -= np.array([_minutes_east(zone) for zone in zones], "m8[m]")[codes]
    if not cut:
        return times
    codes, dates = pd.factorize(np.array([text[:cut] for text in texts], object))
    days = [by_pattern(dates, "".join(_pattern_parts(spelling, order)[:cut])) for order in orders]
    return np.array(days)[:, codes] + (times - NO_DATE)


def by_pattern(texts: Texts, pattern: str) -> Moments:
    if "%d" in pattern and not re.search("%[yYG]", pattern):  # which Python 3.15 refuses
        texts, pattern = texts + f" {NO_YEAR}", pattern + " %Y"
    times = pd.to_datetime(texts.tolist(), format=pattern, errors="coerce", utc=True)
    return np.array(times.tz_localize(None), "M8[us]")


def since_new_year(moments: Moments) -> NDArray[np.int64]:
    """Count times that lack a year, and perhaps a day. It is a leap year only if they show so."""
    has_day = moments > NO_YEAR - np.timedelta64(1, "Y")
    micros = (moments - np.where(has_day, NO_YEAR, NO_DATE)).view(np.int64)
    if LEAP_DAY not in (days := micros // DAY):
        micros[days > LEAP_DAY] -= DAY
    return micros


def _pattern_parts(spelling: Spelling, order: str) -> list[str]:
    """Return what stands in the pattern for each character of the shape."""
    fields, parts = fields_of(spelling), list(spelling.string)
    letters = ORDERS[order].replace("y", "Y" if fields.get("third") == "0000" else "y")
    directives = dict(zip(("first", "second", "third"), letters, strict=True))
    if "y" in fields and order == "year-first":  # 23-Dec-30
        directives |= {"d": "y", "y": "d"}
    directives["H"] = "I" if "p" in fields else "H"
    for name in fields.keys() - {"mark", "zone"}:
        start, stop = spelling.span(name)
        parts[start:stop] = [f"%{directives.get(name, name)}"] + [""] * (stop - start - 1)
    return parts


def _minutes_east(zone: str) -> int | None:
    if not (offset := re.search(r"([-+])(\d\d??):?(\d\d)?$", zone)):
        return 60 * HOURS_EAST.get(zone.lower(), 0)
    minutes = 60 * int(offset[2]) + int(offset[3] or 0)
    return int(f"{offset[1]}{minutes}") if minutes < 24 * 60 else None
