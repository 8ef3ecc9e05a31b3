"""A file's bytes, as text."""

import re
from pathlib import Path
from unicodedata import normalize

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks

MAX_BYTES = 2_000_000_000
LINE_END = re.compile(r"\r\n?|\n")  # `str.splitlines` would break at a form feed too


def read_bytes(path: Path) -> bytearray:
    data, size = bytearray(), path.stat().st_size
    try:
        for chunk in read_chunks(path):
            data += chunk
            if max(size, len(data)) > MAX_BYTES:
                raise UserError(f"{path} holds more than the limit of {MAX_BYTES:,} bytes of text")
    except EOFError:
        raise UserError(f"{path}: the gzip file is cut short; copy or pack it again") from None
    return data


def decode(data: bytes | bytearray, path: Path, encoding: str) -> str:
    """Return the text, plainly spelled and without byte-order marks."""
    try:
        text = plain(data.decode(encoding).replace("\ufeff", ""))
        if "\0" not in text:
            return text
        above, problem = text.count("\n", 0, text.index("\0")), "holds a NUL, which text does not"
    except UnicodeDecodeError as error:
        above, problem = data.count(b"\n", 0, error.start), f"not {encoding} text"
    except (LookupError, UnicodeError):
        raise UserError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
    advice = "mend it, or give the file's --encoding, such as cp1252 or utf-16"
    raise UserError(f"{path}, line {above + 1}: {problem}; {advice}")


def plain(text: str) -> str:
    """Give one spelling to texts that look the same."""
    return text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")
