"""Scores as a table for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table

from mudserver.common.errors import printable
from mudserver.percepts import KINDS
from review.evaluation.run import Scores


def print_scores(runs: Sequence[Scores]) -> None:
    """Print a table for each file: a row for each model, with a column for each kind of percept."""
    console = Console(markup=False, emoji=False, highlight=False)
    for file, group in groupby(runs, key=lambda run: run["file"]):
        rows = list(group)
        first = rows[0]
        console.print(
            f"{printable(file)}: {first['percepts']:,} percepts scored, "
            f"{first['novel_share']:.1%} of them novel",
            style="bold",
            soft_wrap=True,
        )
        console.print(_table(rows))
        notes = [f"{run['model']}: {note}" for run in rows for note in run.get("notes", ())]
        if any(_bits(run) == "inf" for run in rows):
            notes.insert(0, "Bits are inf where a percept that had been learned got probability 0.")
        legend = "Average is the mean probability given to what came, over all and by kind."
        console.print("\n".join(map(printable, [legend, *notes])), style="dim")


def _table(runs: Sequence[Scores]) -> Table:
    kinds = [kind for kind in KINDS if kind in runs[0]["by_kind"]]
    kinds = kinds if len(kinds) > 1 else []
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column("model", overflow="fold")
    for heading in ("average", *kinds, "accuracy", "bits", "states"):
        table.add_column(heading, justify="right", no_wrap=True)
    for run in runs:
        table.add_row(
            printable(run["model"]),
            f"{run['average_probability']:.4f}",
            *(f"{run['by_kind'][kind]['average_probability']:.3f}" for kind in kinds),
            f"{run['accuracy']:.4f}",
            _bits(run),
            f"{run['states']:,}",
        )
    return table


def _bits(run: Scores) -> str:
    if run["bits"] is not None:
        return f"{run['bits']:.3f}"
    return "-" if run["novel_share"] == 1 else "inf"
