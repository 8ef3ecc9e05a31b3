"""Files to streams of percepts. A format is a function from a path and a `Reading` to a stream."""

import warnings
from importlib import import_module
from os import PathLike
from pathlib import Path
from typing import NamedTuple

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import Stream
from review.sources import log


class Format(NamedTuple):
    reader: str  # imported on demand, since some are compiled
    endings: tuple[str, ...] = ()  # of the names that choose it, before any .gz
    has_columns: bool = False


FORMATS = {
    "log": Format("log.read", (".jsonl",)),
    "csv": Format("table.read", (".csv",), has_columns=True),
    "tsv": Format("table.read", (".tsv", ".tab"), has_columns=True),
    "xes": Format("xes.read", (".xes",), has_columns=True),
    "lines": Format("text.read_lines", (".txt", ".text", "history")),
    "words": Format("text.read_words"),
    "bytes": Format("raw.read"),
}


def read_stream(path: str | PathLike[str], reading: Reading) -> Stream:
    """Read a file in the format asked for, or else the one that its name suggests."""
    file = Path(path)
    name = format_of(file, reading.format)
    chosen = FORMATS[name]
    if not chosen.has_columns and (
        reading.case or reading.activity or reading.time or reading.features
    ):
        warnings.warn(f"{file} is read as {name}, which has no columns to name", stacklevel=2)
    module, _, function = chosen.reader.partition(".")
    try:
        stream: Stream = getattr(import_module(f"{__name__}.{module}"), function)(file, reading)
    except UserError as error:
        guessed = name == "log" and not reading.format and not log.begins_as_log(file)
        if guessed and str(error).startswith(f"{file}, line 1:"):
            advice = f"If it is no log, give --format: {_choices()}. Save a spreadsheet as CSV."
            raise UserError(f"{error}\n{advice}") from None
        raise
    return stream


def format_of(file: Path, asked: str | None) -> str:
    if asked and asked.lower() in FORMATS:
        return asked.lower()
    ending = (f".{asked}" if asked else file.name).lower().removesuffix(".gz")
    name = next((name for name, known in FORMATS.items() if ending.endswith(known.endings)), None)
    if not asked:
        return "log" if name is None or log.begins_as_log(file) else name
    if name is None:
        raise UserError(f"unknown format {asked!r}; choose from {_choices()}")
    return name


def _choices() -> str:
    return ", ".join(FORMATS)
