"""What a player reads. Style travels beside the text, so that no text can carry markup."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Literal, NamedTuple

from mudserver.common.errors import printable
from mudserver.percepts import Sensation

Style = Literal[
    "plain", "title", "exit", "thing", "danger", "good", "speech", "hint", "command", "you"
]
Span = tuple[Style, str]

_COMMAND = re.compile("`([^`]+)`")


class Line(NamedTuple):
    """A paragraph of styled text, or one row of a drawing, which must not be wrapped."""

    spans: tuple[Span, ...]
    wraps: bool = True
    indent: int = 0  # of the rows after the first, when wrapped
    mapped: bool = False  # a row of the map, which a client that always shows the map can skip

    def __str__(self) -> str:
        return "".join(text for _, text in self.spans)


def line(text: str, style: Style = "plain", *, wraps: bool = True) -> Line:
    return Line(((style, text),), wraps)


@lru_cache(maxsize=2048)
def with_commands_styled(paragraph: Line) -> Line:
    """Set commands off by style instead of by backticks. What players say stays as it is.

    >>> with_commands_styled(line("Type `help`.")).spans
    (('plain', 'Type '), ('command', 'help'), ('plain', '.'))
    """
    spans: list[Span] = []
    for style, text in paragraph.spans:
        pieces = [text] if style == "speech" else _COMMAND.split(text)
        spans += [("command" if place % 2 else style, each) for place, each in enumerate(pieces)]
    return paragraph._replace(spans=tuple(spans))


def listing(facts: Iterable[Sensation], player: str) -> list[Line]:
    """Return a line for each name among sensations or events, for a game that has no prose.

    >>> facts = [("door", ("red",)), ("door", ("sky_blue",)), ("hungry", ("ann86",))]
    >>> [str(each) for each in listing(facts, "ann86")]
    ['door: red, sky blue', 'hungry: you']
    """
    named: dict[str, list[str]] = {}
    for name, args in facts:
        words = " ".join("you" if word == player else str(word) for word in args)
        named.setdefault(name, []).append(words.replace("_", " "))
    return [
        Line((("thing", name), ("plain", f": {', '.join(values)}" * any(values))))
        for name, values in named.items()
    ]


def paragraphs(text: str) -> list[str]:
    r"""Return a world file's prose as it is to be read: only an empty line is a break.

    >>> paragraphs("A long\n  road.\n\nA gate.\n")
    ['A long road.', 'A gate.']
    """
    return [
        printable(" ".join(part.split())) for part in re.split(r"\n\s*\n", text) if part.strip()
    ]
