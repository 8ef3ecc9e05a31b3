"""What a report is made of: sections of text, figures and tables."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from markupsafe import Markup

from mudserver.common.errors import printable
from review.report.charts import Drawing, Poster
from review.report.statistics import Estimate, TooFew

Cell = str | float | Estimate | None


class Column(NamedTuple):
    heading: str
    form: str = ""  # a format spec, "p" for a p-value, "verdict", or none for text


@dataclass(frozen=True)
class Table:
    name: str  # of its files
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    source: str = ""  # its counterpart in a paper
    folded: bool = False  # closed until the reader opens it


@dataclass(frozen=True)
class Figure:
    name: str
    title: str
    drawing: Drawing
    note: str = ""
    source: str = ""


class Heading(NamedTuple):
    text: str


class Notice(NamedTuple):
    text: str


class Aside(NamedTuple):
    text: str


Block = str | Heading | Notice | Aside | Table | Figure


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]


class Report(NamedTuple):
    title: str
    subtitle: str
    sections: Sequence[Section]
    headline: Poster
    warnings: Sequence[str] = ()  # shown before anything else


def or_notice(what: str, blocks: Iterable[Block]) -> list[Block]:
    """Return as many blocks as the results allow, and then say what is missing."""
    made: list[Block] = []
    try:
        for block in blocks:
            made.append(block)
    except TooFew as reason:
        made.append(Notice(f"Too few runs for {what}: {reason}."))
    return made


def titled(subject: str, blocks: Iterable[Block]) -> list[Block]:
    """Put a subject before each caption, so that it can be read outside its section."""
    return [
        replace(block, title=f"{subject}: {block.title[0].lower()}{block.title[1:]}")
        if isinstance(block, Figure | Table)
        else block
        for block in blocks
    ]


def said(template: str, *values: object) -> str:
    """Fill in a sentence that has markup. The values stay text."""
    return Markup(template).format(*(printable(v) if type(v) is str else v for v in values))


def paragraph(sentences: Iterable[str]) -> str:
    return Markup(" ").join(filter(None, sentences))
