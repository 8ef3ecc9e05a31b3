"""CSV and TSV event logs: a row an event, a case an episode.

Rows are split here, since `csv` takes ten times as long, and pandas passes over stray cells and
quotes that would change the meaning.
"""

from collections.abc import Iterable
from pathlib import Path

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS
from review.core.kernel import Array, helper, kernel
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.cells import Cells
from review.sources.events import Events, Place
from review.sources.header import TableHeader
from review.sources.text import read_utf8
from review.sources.times import is_time_of_day, to_micros

LF, CR, QUOTE, SPACE = b'\n\r" '
SOUND, STRAY_QUOTE, STRAY_CELL = range(3)
UNDATED = 100_000_000 * MICROS  # a time before 1973 is more likely no date at all


def read(path: Path, reading: Reading) -> Stream:
    data = read_utf8(path, reading)
    data.append(LF)
    header = TableHeader.find(data, str(path), reading)
    activity = header.column("activity", reading) or 0
    case, time = header.column("case", reading), header.column("time", reading)
    date = None if time is None else header.date_beside(time)
    features = header.features(reading)
    header.warn_of_missing(reading)
    columns, place = _columns(data, header, [activity, case, time, date, *features.values()])

    micros = None
    if time is not None and date is not None and is_time_of_day(columns[time]):
        micros = to_micros(columns[date], reading.time_format, place)
        micros += to_micros(columns[time], None, place)
    elif time is not None:
        micros = to_micros(columns[time], reading.time_format, place)
        if date is not None and not reading.time and (micros < UNDATED).any():
            # Such as 0930, or a duration: sorting by it alone would mix up the days.
            raise UserError(
                f"{path}: {header.cells[time]!r} holds neither dates nor times such as 09:30; "
                f"say with --time whether it or {header.cells[date]!r} orders the events"
            )
    return Events(
        place=place,
        activities=columns[activity],
        cases=None if case is None else columns[case],
        micros=micros,
        features={name: columns[index] for name, index in features.items()},
    ).stream(str(path))


def _columns(
    buffer: bytearray, header: TableHeader, wanted: Iterable[int | None]
) -> tuple[dict[int, Cells], Place]:
    data, width = np.frombuffer(buffer, np.uint8), len(header.cells)
    kept = list({index for index in wanted if index is not None})
    slots = np.full(width, -1)
    slots[kept] = range(len(kept))
    lines = np.empty(_count_lines(data), np.int32)
    spans = np.zeros((len(kept), len(lines), 2), np.int32)
    rows, fault = _split(
        data, *header.span, header.line, ord(header.separator), slots, spans, lines
    )

    def place(row: int) -> str:
        return f"{header.source}, line {lines[row]}"

    if fault == STRAY_QUOTE:
        raise UserError(f'{place(rows)}: a quote is not closed, or not doubled as "" in a cell')
    if fault == STRAY_CELL:
        raise UserError(
            f"{place(rows)}: more cells than the header's {width}; "
            f"put quotes around a cell that holds {header.separator!r}"
        )
    return {index: Cells(data, spans[slot, :rows]) for slot, index in enumerate(kept)}, place


@kernel
def _count_lines(data: Array) -> int:
    count = 1
    for at in range(len(data) - 1):
        count += _ends_line(data[at], data[at + 1])
    return count


@kernel
def _split(
    data: Array,
    header_start: int,
    header_stop: int,
    line: int,
    separator: int,
    slots: Array,
    spans: Array,
    lines: Array,
) -> tuple[int, int]:
    """Note the spans of the columns that have slots. Return the rows done, and any fault.

    Empty rows are passed over, as is the header where `cat` has left it again. Data ends in LF.
    """
    row, at, header = 0, header_stop, data[header_start:header_stop]
    while at < len(data):
        lines[row] = line = line + 1
        if len(slots) > 1 and _begins_with(data[at:], header):
            at += len(header)
            continue
        column, filled, last = 0, False, separator
        while last == separator:
            start = stop = at = _past_spaces(data, at, separator)
            if _byte(data, at) == QUOTE:
                stop, at, breaks = _unquote(data, at)
                line += breaks
                if at == len(data):
                    return row, STRAY_QUOTE
                at = _past_spaces(data, at, separator)
                if not _ends_cell(_byte(data, at), separator):
                    return row, STRAY_QUOTE
                while start < stop and _byte(data, start) <= SPACE:
                    start += 1
            else:
                while not _ends_cell(_byte(data, at), separator):
                    at += 1
                stop = at
            while start < stop and _byte(data, stop - 1) <= SPACE:
                stop -= 1
            if start < stop:
                filled = True
                if column >= len(slots):
                    return row, STRAY_CELL
                if slots[column] >= 0:
                    spans[slots[column], row, 0], spans[slots[column], row, 1] = start, stop
            column, last, at = column + 1, _byte(data, at), at + 1
        at += last == CR and _byte(data, at) == LF
        row += filled
    return row, SOUND


@helper
def _unquote(data: Array, at: int) -> tuple[int, int, int]:
    """Move a quoted text over its opening quote. Return its stop, what follows, and its breaks."""
    stop, at, breaks = at, at + 1, 0
    while at < len(data) - 1:
        if _byte(data, at) == QUOTE:
            at += 1
            if _byte(data, at) != QUOTE:
                return stop, at, breaks
        breaks += _ends_line(_byte(data, at), _byte(data, at + 1))
        data[stop] = _byte(data, at)
        stop, at = stop + 1, at + 1
    return stop, len(data), breaks


@helper
def _byte(data: Array, at: int) -> int:
    byte: int = data[np.uint64(at)]  # unsigned, so that numba does not test for a negative index
    return byte


@helper
def _past_spaces(data: Array, at: int, separator: int) -> int:
    while _byte(data, at) <= SPACE and not _ends_cell(_byte(data, at), separator):
        at += 1
    return at


@helper
def _ends_cell(byte: int, separator: int) -> bool:
    return byte == separator or (byte <= CR and (byte == LF or byte == CR))  # noqa: SIM109


@helper
def _ends_line(byte: int, following: int) -> bool:
    return (byte == LF) | ((byte == CR) & (following != LF))


@helper
def _begins_with(data: Array, start: Array) -> bool:
    same = 0
    while same < min(len(data), len(start)) and data[same] == start[same]:
        same += 1
    return same == len(start)
