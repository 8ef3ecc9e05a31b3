"""Paperville's own logs."""

from contextlib import suppress
from pathlib import Path

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks, read_log
from review.core.options import Reading
from review.core.stream import Stream


def read(path: Path, reading: Reading) -> Stream:
    return Stream.of(read_log(path), str(path))


def begins_as_log(path: Path) -> bool:
    """Say whether a file is a log, whatever it is called. A pipe cannot be read twice to see."""
    if path.is_file():
        with suppress(EOFError, UserError):
            start = next(read_chunks(path), b"").lstrip(b"\xef\xbb\xbf \t\r\n")
            return start.startswith(b"{") and b'"percept_log"' in start.partition(b"\n")[0]
    return False
