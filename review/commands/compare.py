"""`review compare`: set policies and logs side by side, by how often they get what is wanted."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mudserver.common.errors import printable
from mudserver.common.shell import shell_line
from review.commands.shared import Flag
from review.commands.study import simulate_and_record
from review.commands.sweep import set_up, write_report
from review.study.options import Experiment

if TYPE_CHECKING:
    from review.report.blocks import Table


def compare(
    *logs: str,
    out: Path = Path("comparison"),
    json: Flag = False,
    workers: int | None = None,
    experiment: Annotated[
        Experiment | None, Parameter(name="*", group="Experiment", negative=())
    ] = None,
) -> None:
    """Compare agents over worlds and seeds, with learning curves. Run it again to resume.

    Args:
        logs: Play to set beside the policies', a person's or a bot's. Logs that are given as
            NAME=LOG with one name are runs of one agent.
        out: A folder for report.html, the logs, figures and tables.
        json: Print one JSON object in place of the table.
        workers: How many processes to use. By default, one for each core.
    """
    from review.report.record import as_options
    from review.study.comparison import Comparison
    from review.study.comparison_report import comparison_report, rates

    experiment = experiment or Experiment()
    found = Comparison(experiment, out, logs)
    command = shell_line(["review", "compare", *logs, *as_options(experiment)])
    with set_up(out, workers, None) as bench:
        facts = simulate_and_record(found.recipes, experiment, command, bench)
        found.count()
        report = write_report(comparison_report(found, facts), bench)
    if json:
        print(dumps(found.as_json() | {"report": str(report)}))
    else:
        _print(rates(found))
        print(printable(str(report)))


def _print(table: "Table") -> None:
    from review.report.tables import shown_rows

    headings = [column.heading.rpartition(", ")[2] for column in table.columns]
    rows = [headings, *shown_rows(table)]
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    print(table.title)
    for name, *cells in rows:
        print(name.ljust(first), *map(str.rjust, cells, widths), sep="  ")
    print(printable(table.note))
