"""Scores as a table for the terminal."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table

from mudserver.common.errors import printable
from mudserver.percepts import KINDS
from review.evaluation.scores import Scores, spelled_bits


def print_scores(runs: Sequence[Scores]) -> None:
    """Print a table for each file: a row for each model, with a column for each kind of percept."""
    console = Console(markup=False, emoji=False, highlight=False)
    for _, group in groupby(runs, key=lambda run: run["file"]):
        rows = list(group)
        console.print(printable(_heading(rows[0])), style="bold", soft_wrap=True)
        console.print(_table(rows))
        if (origins := rows[0].get("by_origin", {})).keys() == {"own", "world"}:
            world, own = (origins[origin]["percepts"] for origin in ("world", "own"))
            heading = f"The world's {world:,} percepts, without the player's own {own:,} commands"
            console.print(heading, style="bold", soft_wrap=True)
            console.print(
                _table([{"model": run["model"], **run["by_origin"]["world"]} for run in rows])
            )
        notes = [f"{run['model']}: {note}" for run in rows for note in run.get("notes", ())]
        if any(spelled_bits(run) == "inf" for run in rows):
            notes.insert(0, "Bits are inf where a percept that had been learned got probability 0.")
        legend = "Average is the mean probability given to what came, over all and by kind."
        console.print("\n".join(map(printable, [legend, *notes])), style="dim")


def _heading(run: Scores) -> str:
    scored = f"{run['percepts']:,} percepts scored, {run['novel_share']:.1%} of them novel"
    if "test" in run:
        return f"{run['test']}: {scored}, after learning {run['file']}"
    return f"{run['file']}: {scored}"


def _table(runs: Sequence[Scores]) -> Table:
    rows = [_cells(run) for run in runs]
    table = Table(box=None, pad_edge=False, collapse_padding=True)
    table.add_column("model", overflow="fold")
    for heading in rows[0]:
        table.add_column(heading, justify="right", no_wrap=True)
    for run, row in zip(runs, rows, strict=True):
        table.add_row(printable(run["model"]), *row.values())
    return table


def _cells(run: Scores) -> dict[str, str]:
    by_kind = run.get("by_kind", {})
    kinds = [kind for kind in KINDS if kind in by_kind and len(by_kind) > 1]
    return {
        "average": f"{run['average_probability']:.4f}",
        **{kind: f"{by_kind[kind]['average_probability']:.3f}" for kind in kinds},
        "accuracy": f"{run['accuracy']:.4f}",
        "bits": spelled_bits(run),
        **({"states": f"{run['states']:,}"} if "states" in run else {}),
    }
