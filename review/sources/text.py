"""Plain text, a symbol a line or a word."""

import re
from array import array
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS
from review.core.options import Reading
from review.core.stream import BEGIN, PERCEPT, UNDATED, Clock, Stream, make_steps
from review.sources.decoding import LINE_END, decode, read_bytes
from review.sources.header import MAX_TITLE_LINES, is_table

Entry = tuple[str, int, int | None]  # a symbol, its line, and its time in seconds if it has one
SPMF = r"(?=.*\s-1\s).*\s-2($|\s+SUtility)"
NUMBER = re.compile(r"\s*(\d{1,9})(?:\* | {2}|\t)\s*(?=\S)")  # as a shell lists its history
_DATE = r"\d{4}[-/.]\d\d[-/.]\d\d|\d\d?[-/.]\w{1,3}[-/.](\d\d){1,2}|1\d{9}(\d{3})?"
_TIMED = rf".*?(\d:\d\d:\d\d|(?<![\d.])({_DATE})(?!\.?\d))"  # a line with a time anywhere
STAMPED = rf"(.{{0,30}}?(?<!\d)[0-2]?\d:[0-5]\d(?!\d)|\W?({_DATE}|\d{{8}})).*\s"  # or at its start
_MARKS = {"history": r"#\+?\d{9,11}$|: \d{9,11}:\d+;|- cmd: ", "spmf": rf"@ITEM=|{SPMF}"}


def read(path: Path, reading: Reading) -> Stream:
    lines = [*map(str.strip, LINE_END.split(decode(read_bytes(path), path, reading.encoding)))]
    if reading.format == "text":  # as which any kind of file may have been saved
        start = lines[: 2 * MAX_TITLE_LINES]
        marked = (name for name in _MARKS for line in start if re.match(_MARKS[name], line))
        shaped = "csv" if is_table(start) else "history" if is_numbered(start) else None
        if other := next(marked, shaped):
            advice = f"give --format {other}, or --format lines to take each line as a symbol"
            raise UserError(f"{path} looks like more than plain lines: {advice}")
        if most_of(start, _TIMED):
            problem = "has a time in most lines, which would make each a new symbol"
            header = "put a header such as time,activity above its columns and give --format csv"
            raise UserError(f"{path} {problem}: {header}, or --format lines to take each as it is")
    entries = (
        (symbol, number, None)
        for number, line in enumerate(lines, 1)
        for symbol in (line.split() if reading.format == "words" else [line])
        if symbol
    )
    return stream_of_entries(path, [entries])


def most_of(lines: Iterable[str], pattern: str) -> bool:
    matches = [bool(re.match(pattern, line)) for line in lines if line]
    return sum(matches) > len(matches) / 2


def is_numbered(lines: list[str]) -> bool:
    """Say whether the first line and most others begin with rising numbers."""
    written = [line for line in lines if line.strip()]
    if not (written and NUMBER.match(written[0])):
        return False
    numbers = [int(found[1]) for found in map(NUMBER.match, written) if found]
    rises = sum(earlier < later for earlier, later in pairwise(numbers))
    return 2 * rises >= len(written)


def stream_of_entries(path: Path, episodes: Iterable[Iterable[Entry]]) -> Stream:
    """Keep the symbols' order: one whose time would fall takes the time of the one before."""
    ids: dict[str, int] = {}
    steps = array("q")
    clock: Clock = "none"
    for episode in episodes:
        latest = 0
        steps.extend((BEGIN, 0, 0, 0))
        for symbol, line, time in episode:
            latest = latest + MICROS if time is None else max(latest, time * MICROS)
            if time is not None and clock == "none":
                clock = "calendar" if latest >= UNDATED else "relative"
            steps.extend((PERCEPT, ids.setdefault(symbol, len(ids)), latest, line))
    *fields, lines = np.asarray(steps).reshape(-1, 4).T
    lines = lines.astype(np.int32)
    return Stream(str(path), list(ids), make_steps(*fields), clock=clock, lines=lines)
