"""Prose as a terminal shows it: wrapped to the window, and in colour."""

import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from mudserver.game.prose import Line, Style, with_commands_styled

# Only the basic sixteen, which every client has and each theme keeps readable.
_COLOURS: dict[Style, str] = {
    "title": "1;36",
    "exit": "32",
    "thing": "33",
    "danger": "1;31",
    "good": "1;32",
    "speech": "35",
    "hint": "36",
    "command": "1;4",
    "you": "1;36",
}
# Wrapped speech is indented, so that what a player says can never begin a row.
_SPEECH_INDENT = 2


@lru_cache(maxsize=2048)
def render(line: Line, width: int, colour: bool) -> bytes:
    r"""Return a line's rows, with no line end after the last.

    >>> render(Line((("plain", "A big "), ("danger", "cave troll"))), 12, True)
    b'A big \x1b[1;31mcave\x1b[0m\r\n\x1b[1;31mtroll\x1b[0m'
    """
    if colour:
        line = with_commands_styled(line)
    text = str(line)
    spoken = any(style == "speech" for style, _ in line.spans)
    indent = " " * min(max(line.indent, _SPEECH_INDENT * spoken), width // 2)
    rows = _rows(text, width, len(indent)) if line.wraps else [(0, len(text))]
    painted = (_paint(line, start, end) if colour else text[start:end] for start, end in rows)
    return f"\n{indent}".join(painted).replace("\n", "\r\n").encode(errors="replace")


def _rows(text: str, width: int, indent: int) -> Iterator[tuple[int, int]]:
    """Yield where each row starts and ends, breaking at spaces where there are any."""
    start = 0
    while True:
        end = _fitting(text, start, width - indent if start else width)
        if (newline := text.find("\n", start, end + 1)) >= 0:
            end = newline
        elif end == len(text):
            yield start, end
            return
        elif (space := text.rfind(" ", start + 1, end + 1)) >= 0:
            end = space
        yield start, end
        start = end + (text[end] in " \n")


def _fitting(text: str, start: int, cells: int) -> int:
    """Return where the longest piece that fits in `cells` columns ends."""
    if text.isascii():
        return min(start + cells, len(text))
    for end in range(start, len(text)):
        if not unicodedata.combining(text[end]):
            cells -= 2 if unicodedata.east_asian_width(text[end]) in "WF" else 1
        if cells < 0:
            return end
    return len(text)


def _paint(line: Line, start: int, end: int) -> str:
    pieces = []
    for style, text in line.spans:
        if piece := text[max(start, 0) : max(end, 0)]:
            pieces.append(f"\x1b[{_COLOURS[style]}m{piece}\x1b[0m" if style in _COLOURS else piece)
        start, end = start - len(text), end - len(text)
    return "".join(pieces)
