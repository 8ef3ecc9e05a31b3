"""Lengths of time, as people type and read them."""

import re

from mudserver.common.errors import UserError

_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_SPAN = (
    r"([0-9]{1,9}(?:\.[0-9]+)?) *(s|sec|seconds?|m|min|minutes?|h|hours?|d|days?|w|weeks?)(?![a-z])"
)


def seconds(duration: str, option: str = "--duration") -> float:
    """Read a duration. A bare number is seconds.

    >>> seconds("24h"), seconds("1h30m"), seconds("2 days"), seconds("90")
    (86400.0, 5400.0, 172800.0, 90.0)
    """
    text = duration.strip().lower()
    text += "s" if re.fullmatch(r"[0-9.]+", text) else ""
    total = 0.0
    if re.fullmatch(f"(?:{_SPAN} *)+", text):
        total = sum(float(number) * _UNITS[unit[0]] for number, unit in re.findall(_SPAN, text))
    if not total:
        raise UserError(f"{option} {duration}: give a time above 0, such as 90s, 10m, 24h or 7d")
    return total


def spelled(length: float) -> str:
    """Round seconds for reading.

    >>> [spelled(length) for length in (0, 1.26, 40, 5400, 1e7)]
    ['0s', '1.3s', '40s', '1.5h', '116d']
    """
    unit = next((unit for unit in "dhm" if length >= 1.5 * _UNITS[unit]), "s")
    number = length / _UNITS[unit]
    return f"{round(number, 1) if number < 10 else round(number):g}{unit}"
