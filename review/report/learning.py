"""How the models learn, how far to trust their confidence, and where they go wrong."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from mudserver.percepts import KINDS
from review.report.blocks import Block, Column, Figure, Heading, Notice, Table
from review.report.charts import GREY, Axis, Bar, Bars, Plot, Series
from review.report.counting import counted
from review.report.curves import averaged
from review.report.grid import SCORE_NAMES, Grid, Setting
from review.report.logs import long_runs
from review.report.statistics import Estimate, estimate
from review.sweep.results import Progress, Result

FEWEST_IN_BAND = 30  # percepts, under which a share is mostly noise
COSTLIEST = 10
MAX_LINES = 6


def _comparable(setting: Setting) -> list[Result]:
    return setting.results if setting.alike else long_runs(setting.results)


def _checkpoints(setting: Setting) -> list[Sequence[Progress]]:
    """Return the logs' totals at each point that they all reach, and then at their ends."""
    runs = [result.measures.progress for result in _comparable(setting)]
    return [*zip(*(run[:-1] for run in runs), strict=False), [run[-1] for run in runs]]


def running_score(setting: Setting, score: str, label: str = "", *, bold: bool = False) -> Series:
    """Return the score over all the percepts so far, which ends at the score of the run."""
    points = _checkpoints(setting)
    x = [fmean(total.percepts for total in totals) for totals in points]
    y = [estimate(getattr(total, score) / total.percepts for total in totals) for totals in points]
    style = "marked" if len(x) == 1 else "bold" if bold else "line"
    return averaged(*_after_warm_up(x, y, 125), setting.colour, label, style=style)


def _recent_score(setting: Setting, score: str, label: str) -> Series:
    """Return the score over each stretch between checkpoints, at the stretch's end."""
    points = _checkpoints(setting)
    start = [Progress(0, 0, 0)] * len(points[0])
    x, y = [], []
    every_other = points[(len(points) - 1) % 2 :: 2]  # so that the last is among them
    for before, after in pairwise([start, *every_other]):
        pairs = list(zip(before, after, strict=True))
        x.append(fmean(total.percepts for total in after))
        gains = (
            (getattr(b, score) - getattr(a, score)) / (b.percepts - a.percepts) for a, b in pairs
        )
        y.append(estimate(gains))
    return averaged(*_after_warm_up(x, y, 1000), setting.colour, label)


def _after_warm_up(
    x: list[float], y: list[Estimate], span: int
) -> tuple[list[float], list[Estimate]]:
    """Leave out the first `1 / span` of a run or so, whose score is mostly noise."""
    start = min(max(x[-1] / span, 100), x[-1] / 5)
    first = next(at for at, count in enumerate(x) if count >= start)
    return x[first:], [each.within(1) for each in y[first:]]


def learning(grid: Grid) -> Iterator[Block]:
    leaders, measure = grid.leaders(grid.measure)[:MAX_LINES], grid.measure
    if len(grid.settings) > 1:
        which = "leading models, each at its best" if len(leaders) > 1 else "best setting"
        yield f"The {which}: {', '.join(each.model for each in leaders)}."
    if grid.online:
        runs = _comparable(leaders[0])
        along = Axis("Percepts so far (log scale)", "log")
        series = [_recent_score(setting, measure, setting.name) for setting in leaders]
        yield Figure(
            "learning-curves",
            "Learning curves",
            Plot(along, Axis(f"{SCORE_NAMES[measure]}, lately", from_zero=True), series),
            "Each dot scores only the percepts since the dot before it. "
            f"From {counted(len(runs), 'log') if len(runs) > 1 else runs[0].file}.",
        )
    yield from _calibration(leaders)
    yield Heading("The percepts that cost most")
    yield (
        "A percept's error is one less the probability that it was given, summed over the times "
        f"that it came. {_costliest_kind(grid, leaders[0])}"
    )
    vomm = [setting for setting in leaders[1:] if setting.name == "vomm"]
    shown = [leaders[0], *(vomm or leaders[1:2])]
    yield from map(_errors, shown)
    yield from (_summary(_comparable(setting)[0]) for setting in shown)


def _costliest_kind(grid: Grid, setting: Setting) -> str:
    rows = [row for result in setting.results for row in result.measures.summary]
    errors = {
        kind: sum(row.error for row in rows if (row.scope, row.kind) == ("kind", kind))
        for kind in KINDS
    }
    kind = max(errors, key=errors.__getitem__)
    if len(grid.kinds) < 2 or not errors[kind]:
        return ""
    share = errors[kind] / sum(errors.values())
    return f"Percepts of kind {kind} make {share:.0%} of the error of {setting.model}."


def _calibration(leaders: Sequence[Setting]) -> Iterator[Block]:
    series = []
    for setting in leaders:
        bands = zip(*(result.measures.reliability for result in setting.results), strict=True)
        totals = [list(map(sum, zip(*band, strict=True))) for band in bands]
        points = [(said / n, right / n) for n, said, right in totals if n >= FEWEST_IN_BAND]
        if points:
            x, y = zip(*points, strict=True)
            series.append(Series(x, y, setting.colour, setting.name))
    if not series:
        yield Notice(f"Too few percepts for calibration: a band needs {FEWEST_IN_BAND}.")
        return
    ideal = Series([0, 1], [0, 1], GREY, style="dashed")
    yield Figure(
        "calibration",
        "Calibration",
        Plot(
            Axis("Probability of the first guess"), Axis("Share that came true"), [ideal, *series]
        ),
        "A model below the dashed line is surer than it should be, which average probability "
        "rewards and bits punish. Guesses from all logs are pooled in ten bands.",
    )


def _errors(setting: Setting) -> Figure:
    errors: dict[str, float] = defaultdict(float)
    percepts = sum(result.percepts for result in setting.results)
    for result in setting.results:
        for name, error in result.measures.errors.items():
            errors[name] += 1000 * error / percepts
    costliest = sorted(errors.items(), key=lambda item: -item[1])[:COSTLIEST]
    bars = [Bar(name, error, None, setting.colour, f"{error:.1f}") for name, error in costliest]
    return Figure(
        f"{setting.name}-errors",
        f"Where {setting.model} loses most",
        Bars("Error in 1,000 percepts", bars),
        "Percepts that differ only in their arguments share a bar, over all logs.",
    )


def _summary(result: Result) -> Table:
    columns = [
        Column("Percept"),
        Column("Occurrences", ","),
        Column("Average probability", ".3f"),
        Column("Error", ",.1f"),
        Column("Average of last 100", ".3f"),
        Column("Zeros in last 100", ","),
    ]
    summary = result.measures.summary
    if result.measures.scores["by_kind"].keys() == {"E"}:  # the kind would say nothing
        summary = [row._replace(kind="") for row in summary if row.scope != "kind"]
    rows = [
        ((f"{row.kind} {row.percept}" if row.percept else f"All {row.kind}").strip(), *row[3:])
        for row in summary
    ]
    title = f"The top of the summary file for {result.model} on {result.file}"
    return Table(f"{result.name}-summary", title, columns, rows)
