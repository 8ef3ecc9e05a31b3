"""CSV and TSV event logs: a row an event, a case an episode."""

import re
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import Mask, Stream
from review.sources.dates import Texts
from review.sources.decoding import decode, read_bytes
from review.sources.events import stream_of_rows
from review.sources.header import TableHeader, find_header, split_cells
from review.sources.ordering import SAMPLE_ROWS, could_be_time
from review.sources.rows import Rows

_AS_TEXT: Any = {"header": None, "dtype": object, "na_filter": False, "skipinitialspace": True}


def read(path: Path, reading: Reading) -> Stream:
    text = decode(read_bytes(path), path, reading.encoding)
    if (header := find_header(text, reading)) is None:
        raise UserError(f"{path} holds no events")
    roles = header.by_role(str(path), f", line {header.line}")
    data = text[header.start :].rstrip(" \t\r\n\x1a").encode() + b"\n"  # 1A ended a DOS file
    lines = _lines_of_rows(data, path, header)
    # Other columns are read only if they could be the time, and so cast doubt on it.
    taken = {*roles["activity"], *roles["case"], *roles["time"]}
    sample = _columns(data, header, {*header.cells} - {"", *taken}, SAMPLE_ROWS)
    other_times = [name for name, texts in sample.items() if could_be_time(name, texts[1:])]
    columns = _columns(data, header, set(other_times).union(*roles.values()), len(lines))
    is_event = _find_events(data, header, columns[roles["activity"][0]], lines)
    columns = {name: column[is_event] for name, column in columns.items()}
    rows = Rows(str(path), lines[is_event], columns, other_times=other_times, **roles)
    return stream_of_rows(rows, reading)


def _columns(data: bytes, header: TableHeader, names: set[str], rows: int) -> dict[str, Texts]:
    kept = {at: name for at, name in enumerate(header.cells) if name in names}
    options = _AS_TEXT | {"sep": header.separator, "usecols": [*kept], "nrows": rows}
    table = pd.read_csv(BytesIO(data), skip_blank_lines=False, **options)
    return {kept[at]: np.fromiter(map(str.strip, table[at].to_numpy()), object) for at in kept}


def _lines_of_rows(data: bytes, path: Path, header: TableHeader) -> NDArray[np.int32]:
    """Return where each row begins. Refuse the stray quotes and cells that pandas passes over."""
    mark, width = header.separator, len(header.cells)
    # With no quote and no run of too many separators, each line is a sound row.
    others = bytes(range(256)).translate(None, f'{mark}"\r\n'.encode())
    marks = data.replace(b"\r\n", b"\n").translate(None, others)
    lines = header.line + np.arange(marks.count(b"\n") + marks.count(b"\r"), dtype=np.int32)
    if b'"' not in marks and mark.encode() * width not in marks:
        return lines
    pad = " \t".replace(mark, "")
    # A cell is quoted, with any quotes in it doubled, or else does not begin with one.
    cell = rf' *+(?:"[^"]*+(?:""[^"]*+)*+"[{pad}]*+|(?![{pad}]*+")[^{mark}\r\n]*+)'
    empty = rf'(?:[{mark}][{pad}]*+(?:" *")?){{0,50}}+'  # few: pandas pads all later rows to match
    row = rf"{cell}(?:[{mark}]{cell}){{0,{width - 1}}}+{empty}(?:\r\n?|\n)"
    rows = re.findall(rf"({row})|(?s:.+)".encode(), data)  # the last is empty if it is unsound
    if len(rows) != len(lines):
        lines = lines[np.cumsum([0, *map(len, map(bytes.splitlines, rows[:-1]))])]
    if not rows[-1]:
        problem = 'a quote is not closed, or not doubled as "" in a cell; close or double it'
        if re.match(rf"{cell}(?:[{mark}]{cell})*+[\r\n]".encode(), data[sum(map(len, rows)) :]):
            problem = f"more cells than the header's {width}; quote a cell that holds {mark!r}"
        raise UserError(f"{path}, line {lines[-1]}: {problem}")
    return lines


def _find_events(data: bytes, header: TableHeader, names: Texts, lines: NDArray[np.int32]) -> Mask:
    """Pass over empty rows and the header, also where `cat` has left it again."""
    is_event: Mask = (names != "") & ((names != names[0]) | (len(header.cells) == 1))
    if len(doubted := np.flatnonzero(~is_event[1:]) + 1):
        heading, *texts = np.array(data.splitlines(), object)[lines[np.r_[0, doubted]] - lines[0]]
        holds_text = {it: any(split_cells(it.decode(), header.separator)) for it in set(texts)}
        is_event[doubted] = [holds_text[it] and it != heading for it in texts]
    is_event[0] = False
    return is_event
