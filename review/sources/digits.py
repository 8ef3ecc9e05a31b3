"""Times in digits alone, which may be a count or a date: 28012024 is both."""

import re
from datetime import datetime

import numpy as np

from review.sources.dates import Moments, Texts, by_pattern

# A number, but for a date such as 20240131, with any time of day after it.
NUMBER = re.compile(
    r"(?!(19|20)\d\d(0\d|1[0-2])[0-3]\d(\d{4}|\d{6}(\d{3}|\d{6}|\.\d+)?)?$)"
    r"[-+]?(\d*[.,])?\d+([eE][-+]?\d+)?"
)
SINCE_1970 = re.compile(r"1\d{9}(\d{3}|\.\d+)?")
# The order of each, and its digits. Those with a whole year come first.
DATES = {
    "%Y%m%d": ("year-first", 8),
    "%d%m%Y": ("day-first", 8),
    "%m%d%Y": ("month-first", 8),
    "%y%m%d": ("year-first", 6),
    "%d%m%y": ("day-first", 6),
    "%m%d%y": ("month-first", 6),
    "%Y%m": ("year-first", 6),
}
CLOCK = "%H%M%S"  # a character for each digit
SAMPLE_SIZE = 100


def without_point_zero(texts: Texts) -> Texts:
    """pandas writes 20240131.0 throughout a column of whole numbers that has a gap."""
    if not re.fullmatch(r"\d{6,}\.0+", texts[0]):
        return texts
    return np.array(re.sub(r"\.0+(?=\0|$)", "", "\0".join(texts)).split("\0"), object)


def with_decimal_points(texts: Texts) -> Texts:
    """Take commas for points where some row shows that they mark no thousands."""
    column = "\0".join(texts)
    if "," not in column or "." in column or not re.search(r"\d{4},|\b0,|,(?!\d{3}\b)", column):
        return texts
    return np.array(column.replace(",", ".").split("\0"), object)


def by_padded_pattern(texts: Texts, pattern: str) -> Moments:
    """Give 1022024 the zero that a spreadsheet dropped, or strptime would read it as the tenth."""
    if texts[0].isdigit():
        width = len(datetime(2000, 1, 1).strftime(pattern))
        texts = np.array([f"0{it}" if len(it) == width - 1 else it for it in texts], object)
    return by_pattern(texts, pattern)


def date_patterns(texts: Texts, order: str | None) -> list[str]:
    """Return the patterns by which most of these numbers are dates too, or none."""
    sample = texts[:: len(texts) // SAMPLE_SIZE + 1]
    width = max(map(len, sample))
    if width < len("240131") or (not order and all(map(SINCE_1970.fullmatch, sample))):
        return []
    width += width % 2

    def misses(some: Texts, pattern: str) -> int:
        years = by_padded_pattern(some, pattern).astype("M8[Y]")
        is_date = (years >= np.datetime64("1900")) & (years < np.datetime64("2100"))
        return int(np.sum(~is_date | (np.fromiter(map(len, some), int) < width - 1)))

    patterns = (
        date + CLOCK[: width - size]
        for date, (its_order, size) in DATES.items()
        if order in (None, its_order) and size <= width <= size + len(CLOCK) * ("%d" in date)
    )
    fitting = [pattern for pattern in patterns if misses(sample, pattern) < len(sample) / 2]
    missed = {it: misses(texts, it) for it in [*filter(is_whole_date, fitting)] or fitting}
    return [pattern for pattern in missed if missed[pattern] == min(missed.values())]


def is_whole_date(pattern: str) -> bool:
    """Say whether a pattern asks so much of its digits that no count would fit it by chance."""
    return "%Y" in pattern and "%d" in pattern
