"""Paperville's own logs."""

import json
from contextlib import suppress
from pathlib import Path

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks, read_log
from review.core.options import Reading
from review.core.stream import Stream

_PERCEPT_KEYS = ('"t"', '"kind"', '"name"')


def read(path: Path, reading: Reading) -> Stream:
    return Stream.of(read_log(path), str(path))


def begins_as_log(path: Path) -> bool:
    """Say whether a file is a log, whatever it is called."""
    start = _start(path)
    return start.startswith(b"{") and b'"percept_log"' in start.partition(b"\n")[0]


def holds_other_json(path: Path) -> bool:
    """Say whether a file begins with a JSON object, and shows neither a header nor a percept."""
    lines = _start(path).decode(errors="replace").split("\n")
    if any('"percept_log"' in it or all(key in it for key in _PERCEPT_KEYS) for it in lines):
        return False
    with suppress(ValueError, RecursionError):
        return isinstance(json.JSONDecoder().raw_decode(lines[0])[0], dict)
    return False


def _start(path: Path) -> bytes:
    """A pipe cannot be read twice, so it shows nothing."""
    if path.is_file():
        with suppress(EOFError, UserError):
            return next(read_chunks(path), b"").lstrip(b"\xef\xbb\xbf \t\r\n")
    return b""
