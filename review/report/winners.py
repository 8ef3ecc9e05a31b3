"""Each log's own scores and winner, which a mean over unlike logs would hide."""

from collections import Counter
from collections.abc import Iterator

from markupsafe import Markup

from review.report.blocks import Cell, Column, Table, said
from review.report.counting import counted
from review.report.grid import BITS, SCORE_NAMES, Grid, Setting

MAX_MODELS, MAX_NAMED, MAX_UNFOLDED = 6, 4, 8


def winner(grid: Grid, score: str) -> Setting | None:
    """Return the best setting, unless it has no rival or is level with one."""
    first = grid.contenders(score)[:2]
    if len(grid.settings) < 2 or not first:
        return None
    return first[0] if len({each.mean(score) for each in first}) == len(first) else None


def each_log(grid: Grid) -> Iterator[Table]:
    if len(grid.apart) < 2:
        return
    for score in (grid.measure, BITS):
        scored = {each.name for log in grid.apart.values() for each in log.leaders(score)}
        names = [each.name for each in grid.leaders(grid.measure) if each.name in scored]
        names = names[:MAX_MODELS]
        rows: list[list[Cell]] = []
        for file, log in grid.apart.items():
            run = log.settings[0].results[0]
            scores = {setting.name: setting.mean(score) for setting in log.leaders(score)}
            best = winner(log, score)
            name = f"{file} (cut short)" if run.is_cut else file
            rows.append([name, best.model if best else None, run.percepts, *map(scores.get, names)])
        columns = [Column("Log"), Column("Best"), Column("Percepts", ",")]
        if names:
            yield Table(
                f"each-log-{score.replace('_', '-')}",
                f"{SCORE_NAMES[score]} on each log",
                [*columns, *(Column(name, ".4f") for name in names)],
                rows,
                "Each model is at its best setting for that log.",
                folded=score == BITS or len(rows) > MAX_UNFOLDED,
            )


def winners_in_words(grid: Grid) -> Iterator[str]:
    """Open a report on unlike logs."""
    measure, logs = grid.measure, longest_first(grid)
    winners = (winner(log, measure) for log in logs.values())
    wins = Counter(best.name if len(grid.families) > 1 else best.model for best in winners if best)
    if wins:
        (first, count), *others = wins.most_common(MAX_NAMED)
        yield said(
            "<b><code>{}</code></b> predicted best on {} of the {} logs{}.",
            first,
            "each" if count == len(logs) else count,
            len(logs),
            Markup().join(said(", <code>{}</code> on {}", *other) for other in others),
        )
    for file, log in list(logs.items())[:MAX_NAMED]:
        best = log.leaders(measure)[0]
        yield said(
            "On {} ({}), <code>{}</code> had an {} of <b>{:.3f}</b>.",
            file,
            counted(best.results[0].percepts, "percept"),
            best.model,
            SCORE_NAMES[measure].lower(),
            best.mean(measure),
        )
    yield "These logs differ in source or in length, so a mean over them stands for none of them."


def longest_first(grid: Grid) -> dict[str, Grid]:
    """Return each log that the models are compared on, alone."""
    runs = sorted(grid.settings[0].results, key=lambda result: -result.percepts)
    return {run.file: grid.apart[run.file] for run in runs}
