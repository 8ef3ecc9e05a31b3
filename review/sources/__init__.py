"""Files to streams of percepts. A format is a function from a path and a `Reading` to a stream."""

import sys
import warnings
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mudserver.common.errors import UserError, printable
from review.core.options import Reading
from review.core.stream import Stream
from review.sources import log


class Format(NamedTuple):
    module: str  # whose `read` is imported on demand, since some need pandas
    endings: tuple[str, ...] = ()  # of the names that choose it, before any .gz
    has_columns: bool = False


FORMATS = {
    "log": Format("log"),
    "csv": Format("table", (".csv",), has_columns=True),
    "tsv": Format("table", (".tsv", ".tab"), has_columns=True),
    "jsonl": Format("frames", (".jsonl", ".ndjson"), has_columns=True),
    "xes": Format("xes", (".xes",), has_columns=True),
    "zsh": Format("history", ("zsh_history", "zhistory", "histfile", ".history")),
    "powershell": Format("history", ("host_history.txt",)),
    "history": Format("history", ("history",)),
    "sequences": Format("sequences"),
    "spmf": Format("sequences", (".spmf",)),
    "text": Format("text", (".txt", ".text")),
    "lines": Format("text"),
    "words": Format("text"),
    "bytes": Format("raw"),
}
_CHOICES = ", ".join(FORMATS)
_AS_CSV = "save it as CSV, or give `review.read` a DataFrame"
# What files that we cannot read begin with, whatever their names.
_FOREIGN = {
    b"PK\x03\x04": "a zip: unpack it, or save a spreadsheet as CSV",
    b"PAR1\x15": f"Parquet: {_AS_CSV}",
    b"ARROW1\0": f"Arrow or Feather: {_AS_CSV}",
    b"SQLite format 3\0": f"an SQLite database: query a table and {_AS_CSV}",
    b"\xd0\xcf\x11\xe0": "an old Office file: save a spreadsheet as CSV",
    b"BZh91AY": "packed by bzip2: unpack it",
    b"\xfd7zXZ": "packed by xz: unpack it",
    b"\x28\xb5\x2f\xfd": "packed by zstd: unpack it",
}


def read_stream(path: str | PathLike[str], reading: Reading) -> Stream:
    """Read a file in the format asked for, or else the one that its name suggests."""
    file = Path(path)
    name = format_of(file, reading.format)
    reader = import_module(f"{__name__}.{FORMATS[name].module}")
    try:
        stream: Stream = reader.read(file, replace(reading, format=name))
    except UserError as error:
        guessed = name == "log" and not reading.format and not log.begins_as_log(file)
        if guessed and str(error).startswith(f"{file}, line 1:"):
            advice = f"If it is no log, give --format: {_CHOICES}. Save a spreadsheet as CSV."
            raise UserError(f"{error}\n{advice}") from None
        raise
    names_columns = reading.case or reading.activity or reading.time or reading.features
    if names_columns and not FORMATS[name].has_columns:
        warnings.warn(f"{file} is read as {name}, which has no columns to name", stacklevel=2)
    return stream


def say_how_read(name: object, how_read: str) -> None:
    """Tell the user of a command which columns were taken, where a file has any."""
    if how_read:
        print(printable(f"Read {name}: {how_read}."), file=sys.stderr)


def read_time(text: str, reading: Reading) -> int:
    """Return a time that a user typed, in microseconds, as a file's would be read.

    >>> read_time("2.1.1970", Reading(time_format="day-first")), read_time("90", Reading())
    (86400000000, 90000000)
    """
    from review.sources.typed import read_typed_time  # which needs pandas

    return read_typed_time(text.strip(), reading)


def format_of(file: Path, asked: str | None) -> str:
    name = asked.lower() if asked and asked.lower() in FORMATS else None
    ending = (f".{asked}" if asked else file.name).lower().removesuffix(".gz")
    name = name or next((it for it in FORMATS if ending.endswith(FORMATS[it].endings)), None)
    if asked and name is None:
        raise UserError(f"unknown format {asked!r}; choose from {_CHOICES}")
    if name != "bytes" and file.is_file():  # a pipe can be read only once
        _refuse_foreign(file)
    if name == "jsonl" and not asked:  # as logs are named too, even damaged ones
        return name if log.holds_other_json(file) else "log"
    may_be_log = not asked or name == "jsonl"
    return "log" if name is None or (may_be_log and log.begins_as_log(file)) else name


def _refuse_foreign(file: Path) -> None:
    with file.open("rb") as content:
        beginning = content.read(max(map(len, _FOREIGN)))
    for signature, kind in _FOREIGN.items():
        if beginning.startswith(signature):
            raise UserError(f"{file} is {kind}")
