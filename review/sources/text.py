"""Plain text, a symbol a line or a word."""

from pathlib import Path

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.cells import Cells, check_size, plain
from review.sources.raw import one_episode


def read_lines(path: Path, reading: Reading) -> Stream:
    lines = read_utf8(path, reading).decode().replace("\r", "\n").split("\n")
    return _stream(path, list(filter(None, map(str.strip, lines))))


def read_words(path: Path, reading: Reading) -> Stream:
    return _stream(path, read_utf8(path, reading).decode().split())


def read_utf8(path: Path, reading: Reading) -> bytearray:
    """Return a file's text, plainly spelled and without byte-order marks."""
    advice = "save it as UTF-8, or give --encoding, such as cp1252 or utf-16"
    check_size(path.stat().st_size, path)
    data = bytearray()
    try:
        for chunk in read_chunks(path):
            data += chunk
            check_size(len(data), path)
        if reading.encoding != "utf-8" or not data.isascii():
            data = bytearray(plain(data.decode(reading.encoding).replace("\ufeff", "")), "utf-8")
    except EOFError:
        raise UserError(f"{path}: the gzip file is cut short") from None
    except LookupError:
        raise UserError(f"unknown encoding {reading.encoding!r}; try cp1252 or utf-16") from None
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{path}, line {line}: not {reading.encoding} text; {advice}") from None
    if 0 in data:
        line = data.count(b"\n", 0, data.index(0)) + 1
        raise UserError(f"{path}, line {line}: holds a NUL, which text does not; {advice}")
    check_size(len(data), path)
    return data


def _stream(path: Path, symbols: list[str]) -> Stream:
    cells = Cells.of(symbols)
    codes, firsts = cells.coded()
    return Stream(str(path), cells.texts(firsts), one_episode(codes))
