"""Files to streams of percepts. A format is a function from a path and a `Reading` to a stream."""

import warnings
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from zipfile import is_zipfile

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import Stream
from review.sources import log


class Format(NamedTuple):
    module: str  # whose `read` is imported on demand, since some need pandas
    endings: tuple[str, ...] = ()  # of the names that choose it, before any .gz
    has_columns: bool = False


FORMATS = {
    "log": Format("log", (".jsonl",)),
    "csv": Format("table", (".csv",), has_columns=True),
    "tsv": Format("table", (".tsv", ".tab"), has_columns=True),
    "xes": Format("xes", (".xes",), has_columns=True),
    "zsh": Format("history", ("zsh_history", "zhistory", "histfile", ".history")),
    "history": Format("history", ("history",)),
    "sequences": Format("sequences"),
    "spmf": Format("sequences", (".spmf",)),
    "text": Format("text", (".txt", ".text")),
    "lines": Format("text"),
    "words": Format("text"),
    "bytes": Format("raw"),
}
_CHOICES = ", ".join(FORMATS)


def read_stream(path: str | PathLike[str], reading: Reading) -> Stream:
    """Read a file in the format asked for, or else the one that its name suggests."""
    file = Path(path)
    name = format_of(file, reading.format)
    reader = import_module(f"{__name__}.{FORMATS[name].module}")
    try:
        stream: Stream = reader.read(file, replace(reading, format=name))
    except UserError as error:
        if file.is_file() and is_zipfile(file):
            raise UserError(f"{file} is a zip: unpack it, or save a spreadsheet as CSV") from None
        guessed = name == "log" and not reading.format and not log.begins_as_log(file)
        if guessed and str(error).startswith(f"{file}, line 1:"):
            advice = f"If it is no log, give --format: {_CHOICES}. Save a spreadsheet as CSV."
            raise UserError(f"{error}\n{advice}") from None
        raise
    names_columns = reading.case or reading.activity or reading.time or reading.features
    if names_columns and not FORMATS[name].has_columns:
        warnings.warn(f"{file} is read as {name}, which has no columns to name", stacklevel=2)
    return stream


def read_time(text: str, reading: Reading) -> int:
    """Return a time that a user typed, in microseconds, as a file's would be read.

    >>> read_time("2.1.1970", Reading(time_format="day-first")), read_time("90", Reading())
    (86400000000, 90000000)
    """
    from review.sources.times import read_typed_time  # which needs pandas

    return read_typed_time(text.strip(), reading)


def format_of(file: Path, asked: str | None) -> str:
    if asked and asked.lower() in FORMATS:
        return asked.lower()
    ending = (f".{asked}" if asked else file.name).lower().removesuffix(".gz")
    name = next((name for name, known in FORMATS.items() if ending.endswith(known.endings)), None)
    if asked and name is None:
        raise UserError(f"unknown format {asked!r}; choose from {_CHOICES}")
    return "log" if name is None or (not asked and log.begins_as_log(file)) else name
