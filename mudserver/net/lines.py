"""Turning what a client sends into bounded lines of plain text."""

import re
import unicodedata

from mudserver.common.errors import JOINERS

ERASE_CHARACTER, ERASE_LINE = b"\b", b"\x15"  # as Backspace and Ctrl-U send them

_LINE_END = re.compile(rb"\r\n?|\n")
_ESCAPE_SEQUENCE = re.compile(
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]?|\x1b\][^\x07\x1b]*|\x1bO.|\x1b[ -/]*[0-~]?"
)


def plain(text: str) -> str:
    r"""Apply Backspace and Ctrl-U, and drop all that a terminal would obey or hide.

    >>> plain("x\blook \x1b[31mtroll\u202e")
    'look troll'
    """
    if text.isprintable():
        return text
    kept: list[str] = []
    for character in _ESCAPE_SEQUENCE.sub("", text):
        if character in "\b\x7f":
            del kept[-1:]
        elif character == ERASE_LINE.decode():
            kept.clear()
        elif character.isspace():
            kept.append(" ")
        elif character in JOINERS or unicodedata.category(character) not in ("Cc", "Cf"):
            kept.append(character)
    return "".join(kept)


class LineSplitter:
    """Splits at LF, CR, CR LF or CR NUL, however the bytes are cut into packets."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._partial: bytes | None = b""  # None while the rest of a long line goes by
        self._after_cr = False
        self.wasted = 0  # bytes that were part of no line, for the caller to charge and reset

    def feed(self, data: bytes) -> list[str | None]:
        """Return the lines that `data` completes, with None for each that passes the limit."""
        size = len(data)
        data = data.replace(b"\0", b"")
        self.wasted += size - len(data)
        if not data:
            return []
        continues_line_end = self._after_cr and data.startswith(b"\n")
        self._after_cr = data.endswith(b"\r")
        *ended, rest = _LINE_END.split(data[1:] if continues_line_end else data)
        lines: list[str | None] = []
        for piece in ended:
            self._extend(piece, lines)
            if self._partial is not None:
                lines.append(plain(self._partial.decode(errors="replace")))
            self._partial = b""
        if rest:
            self._extend(rest, lines)
        return lines

    def finish(self) -> list[str | None]:
        """Return a last line that had no end."""
        return self.feed(b"\n") if self._partial else []

    def _extend(self, piece: bytes, lines: list[str | None]) -> None:
        if self._partial is not None and len(self._partial) + len(piece) > self._limit:
            self._partial = None
            lines.append(None)
        if self._partial is None:
            self.wasted += len(piece)
        else:
            self._partial += piece
