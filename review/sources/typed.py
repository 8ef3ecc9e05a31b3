"""One time that a user typed, on the scale of a file's times."""

import re

import numpy as np

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.sources.times import BadTime, read_times
from review.sources.zones import instants_of


def read_typed_time(text: str, reading: Reading) -> int:
    """Take an ISO date whatever the file's format is, and a number in doubt as seconds."""
    column = [np.array([text], object)]
    try:
        times = read_times(column, reading.time_format)
    except BadTime as bad:
        is_iso = re.match(r"\d{4}-\d\d-\d\d", text)
        if not (is_iso or "seconds" in bad.formats):
            problem = bad if text else "the time is empty"
            raise UserError(f"{problem}; write it as 2024-01-31T09:30") from None
        times = read_times(column, None if is_iso else "seconds")
    return int(instants_of(times, reading.time_zone).early[0])
