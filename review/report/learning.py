"""How the models learn, how far to trust their confidence, and where they go wrong."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean

from mudserver.percepts import KINDS
from review.report.blocks import Block, Figure, Heading, Notice
from review.report.charts import GREY, Axis, Plot, Series
from review.report.counting import counted
from review.report.curves import averaged
from review.report.errors import errors_chart, summary_table
from review.report.grid import SCORE_NAMES, Grid, Setting
from review.report.logs import long_runs
from review.report.statistics import Estimate, estimate
from review.report.winners import named_logs
from review.sweep.results import Progress, Result

FEWEST_IN_BAND = 30  # percepts, under which a share is mostly noise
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
    meaning = (
        "A percept's error is one less the probability that it was given, summed over the times "
        "that it came."
    )
    if grid.alike:
        yield f"{meaning} {_costliest_kind(grid, leaders[0])}"
        vomm = [setting for setting in leaders[1:] if setting.name == "vomm"]
        shown = [leaders[0], *(vomm or leaders[1:2])]
        yield from (errors_chart(setting, f"{setting.name}-errors") for setting in shown)
    else:
        yield meaning
        shown = [log.leaders(measure)[0] for log in named_logs(grid).values()]
    yield from (summary_table(setting.results[0]) for setting in shown)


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
