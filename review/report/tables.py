"""Tables as people read them, and as CSV and LaTeX. Text stays text in each."""

import csv
import io
import math
import re
from textwrap import wrap

from mudserver.common.errors import printable
from review.evaluation.summary import cell
from review.report.blocks import Cell, Figure, Table
from review.report.statistics import Estimate

MINUS, DASH = "\N{MINUS SIGN}", "\N{EN DASH}"
# In characters: past these, a LaTeX column and a heading wrap.
LONG_TEXT, HEADING = 30, 9
PAGE_WIDTH, PAGE_HEIGHT = 84, 45  # characters and lines
LATEX = str.maketrans(
    {character: f"\\{character}" for character in "#$%&_{}"}
    | {character: f"{{{character}}}" for character in "[]*-`'"}  # no options or ligatures
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "²": r"$^2$",
        "∞": r"$\infty$",
        MINUS: "$-$",
        DASH: "--",
    }
)


def shown(value: Cell, form: str) -> str:
    """Return a cell as a person reads it.

    >>> shown(0.61234, ".3f"), shown(1e-9, "p"), shown(115000, ".3f"), shown(math.inf, ".2f")
    ('0.612', '< 0.0001', '115,000', '∞')
    """
    if value is None or isinstance(value, str):
        return DASH if value is None else printable(value)
    if isinstance(value, Estimate):
        return value.spelled(form).replace("-", MINUS)
    if form == "p":
        return "< 0.0001" if value < 0.0001 else f"{value:.4f}"
    if value == math.inf:
        return "∞"
    return format(value, "," if isinstance(value, int) else form).replace("-", MINUS)


def shown_rows(table: Table) -> list[list[str]]:
    forms = [column.form for column in table.columns]
    return [list(map(shown, row, forms)) for row in table.rows]


def as_csv(table: Table) -> str:
    """Numbers are unrounded here, and margins have columns of their own."""
    columns: list[list[Cell]] = []
    for at, column in enumerate(table.columns):
        cells = [row[at] for row in table.rows]
        columns.append([column.heading, *(c.mean if isinstance(c, Estimate) else c for c in cells)])
        if any(isinstance(each, Estimate) for each in cells):
            margins = (each.margin if isinstance(each, Estimate) else None for each in cells)
            columns.append([f"{column.heading}, 95% margin", *margins])
    text = io.StringIO()
    for row in zip(*columns, strict=True):
        csv.writer(text).writerow(cell(each) if isinstance(each, str) else each for each in row)
    return text.getvalue()


def as_latex(table: Table) -> str:
    """Return a table for the booktabs package that fits an article's page, in parts if long."""
    rows = shown_rows(table)
    longest = [max((len(row[at]) for row in rows), default=0) for at in range(len(table.columns))]
    wrapping = [length > LONG_TEXT for length in longest]
    spare = PAGE_WIDTH - sum(max(length, HEADING) + 1 for length in longest if length <= LONG_TEXT)
    width = max(HEADING, spare // max(1, sum(wrapping)) - 2)
    sides = ["l" if column.form in ("", "verdict") else "r" for column in table.columns]
    layout = "".join(
        rf"p{{{width / PAGE_WIDTH:.2f}\linewidth}}" if wraps else side
        for side, wraps in zip(sides, wrapping, strict=True)
    )
    head = " & ".join(
        _stacked(column.heading, max(length, HEADING), side)
        for column, length, side in zip(table.columns, longest, sides, strict=True)
    )
    pages: dict[int, list[str]] = {}
    height = 0
    for row in rows:
        cells = list(zip(row, wrapping, strict=True))
        height += max(len(wrap(text, width)) if wraps else 1 for text, wraps in cells)
        line = " & ".join(_ragged(text) if wraps else _escaped(text) for text, wraps in cells)
        pages.setdefault(height // PAGE_HEIGHT, []).append(rf"{line} \\")
    lines = []
    for page, body in pages.items():
        lines += [
            r"\begin{table}",
            r"\centering\footnotesize\setlength{\tabcolsep}{3pt}",
            rf"\caption{{{_escaped(table.title)}{', continued' * bool(page)}}}",
            *([] if page else [rf"\label{{tab:{table.name}}}"]),
            rf"\begin{{tabular}}{{{layout}}}",
            *(r"\toprule", rf"{head} \\", r"\midrule", *body, r"\bottomrule"),
            r"\end{tabular}",
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def figure_as_latex(figure: Figure) -> str:
    """Return a float for the graphicx package, for a document that has `figures` beside it."""
    lines = [
        r"\begin{figure}",
        r"\centering",
        rf"\includegraphics[width=0.8\linewidth]{{figures/{figure.name}.pdf}}",
        rf"\caption{{{_escaped(f'{figure.title}. {figure.note}'.strip())}}}",
        rf"\label{{fig:{figure.name}}}",
        r"\end{figure}",
    ]
    return "\n".join(lines) + "\n"


def _stacked(heading: str, width: int, side: str) -> str:
    lines = r"\\".join(map(_escaped, wrap(heading, width, break_long_words=False)))
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{lines}\end{{tabular}}"


def _ragged(text: str) -> str:
    """Set a cell that wraps. A hash is too long for any line, so it may break."""
    breakable = re.sub(r"[0-9a-f]{16}(?=[0-9a-f])", r"\g<0>\\allowbreak{}", _escaped(text))
    return rf"\parbox[t]{{\hsize}}{{\raggedright {breakable}\strut}}"


def _escaped(text: str) -> str:
    return printable(text).translate(LATEX)
