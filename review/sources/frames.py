"""Tables whose cells are not yet text: a DataFrame, and JSON lines."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.dates import Texts
from review.sources.decoding import LINE_END, decode, plain, read_bytes
from review.sources.events import stream_of_rows
from review.sources.header import Headings
from review.sources.ordering import SAMPLE_ROWS, could_be_time
from review.sources.rows import Rows

_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # which JSON can spell, and a file of text cannot
# Numbers stay as they are written, or a long one could lose the digits that tell it apart.
_decode_json = json.JSONDecoder(
    parse_int=str, parse_float=str, parse_constant=lambda _: None
).decode


def read(path: Path, reading: Reading) -> Stream:
    lines = LINE_END.split(decode(read_bytes(path), path, reading.encoding))
    records = {at: _record(line, path, at) for at, line in enumerate(lines, 1) if line.strip()}
    return _stream(pd.json_normalize([*records.values()]), str(path), [*records], reading)


def stream_of_frame(frame: Any, reading: Reading) -> Stream:
    if not isinstance(frame, pd.DataFrame):
        raise UserError("a table must be a DataFrame of pandas; try its to_pandas()")
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return _stream(frame.reset_index(named), "DataFrame", np.arange(len(frame)) + 1, reading)


def _record(line: str, path: Path, number: int) -> dict[str, Any]:
    try:
        if isinstance(record := _decode_json(line), dict):
            return record
    except (ValueError, RecursionError):
        pass
    raise UserError(f"{path}, line {number}: not one whole JSON object; mend it, or remove it")


def _stream(frame: pd.DataFrame, source: str, lines: ArrayLike, reading: Reading) -> Stream:
    if not (is_event := frame.notna().any(axis=1).to_numpy()).any():
        raise UserError(f"{source} holds no events")
    frame, names = frame[is_event], [*_texts(pd.Series([*frame.columns], dtype=object))]
    roles, places = Headings(names, reading).by_role(source), {n: at for at, n in enumerate(names)}
    other_times = [
        name
        for name, at in places.items()
        if name not in ("", *roles["activity"], *roles["case"], *roles["time"])
        and could_be_time(name, _texts(frame.iloc[:SAMPLE_ROWS, at]))
    ]
    wanted = set(other_times).union(*roles.values())
    columns = {name: _texts(frame.iloc[:, places[name]]) for name in wanted}
    numbers = np.asarray(lines, np.int32)[is_event]
    return stream_of_rows(Rows(source, numbers, columns, other_times=other_times, **roles), reading)


def _texts(column: "pd.Series[Any]") -> Texts:
    """Return cells as a CSV file would best hold them. A missing one is empty."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object).infer_objects()
    if column.dtype.kind == "m":
        column = column.dt.total_seconds()
    elif column.dtype.kind == "M" and column.dt.tz:
        column = column.dt.tz_convert("UTC")
    elif column.dtype.kind == "O":  # text, or anything: lists, or both 1 and True
        column = column.map(lambda cell: _NO_TEXT.sub("\ufffd", str(cell)), na_action="ignore")
    codes, values = pd.factorize(column)
    ending = ".0" if column.dtype.kind == "f" else ""  # whole numbers become floats beside a gap
    texts = (plain(text).strip().removesuffix(ending) for text in values.astype(str).tolist())
    return np.array([*texts, ""], object)[codes]
