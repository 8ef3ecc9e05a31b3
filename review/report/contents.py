"""The report of a sweep, whatever models and logs it holds."""

from collections.abc import Mapping

from review.report.blocks import Block, Report, Section
from review.report.comparison import comparison
from review.report.counting import counted
from review.report.grid import Grid
from review.report.learning import learning
from review.report.models import model_sections
from review.report.overview import errors_of_each_log, glossary, headline, lead_in_words, poster
from review.report.record import caveats, record
from review.report.winners import each_log
from review.sweep.sweep import Sweep

FOUND, COMPARED, LEARNING, METHOD = (
    "What was found",
    "Models compared",
    "Learning and error",
    "Method",
)


def sweep_report(sweep: Sweep, facts: Mapping[str, str]) -> Report:
    grid = Grid(sweep.results, sweep.protocol)
    figures = headline(grid)
    scope = f"{counted(len(grid.settings), 'setting')} of {counted(len(grid.families), 'model')}"
    logs = counted(len({result.file for result in sweep.results}), "log")
    subtitle = f"{counted(len(sweep.results), 'run')}: {scope} over {logs}"
    subtitle += f", each scored on {sweep.protocol.test}" if sweep.protocol.test else ""
    who, compared = "each model", COMPARED
    if len(grid.families) == 1:
        who = grid.settings[0].name
        compared = "Settings compared" if len(grid.settings) > 1 else "Scores"
    opening: list[Block] = [lead_in_words(grid), *errors_of_each_log(grid), glossary(grid)]
    sections = [
        Section(FOUND, [*opening, *figures, *each_log(grid)]),
        Section(compared, list(comparison(grid))),
        *model_sections(grid, regress_all=True),
        Section(LEARNING, list(learning(grid))),
        Section(METHOD, list(record([sweep], facts))),
    ]
    chart = poster(grid, figures, subtitle)
    return Report(f"How well {who} predicts", subtitle, sections, chart, caveats([sweep]))
