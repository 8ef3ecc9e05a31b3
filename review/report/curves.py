"""Scores against a model's parameter and against the length of the log."""

from collections.abc import Collection, Sequence
from itertools import pairwise
from statistics import fmean
from typing import Any

from review.report.blocks import Cell, Column, Table
from review.report.charts import GREY, PALETTE, Axis, Plot, Series, shades
from review.report.grid import KIND_NAMES, SCORE_NAMES, STATES, Grid, Setting
from review.report.statistics import Estimate, holm
from review.sweep.results import Result

PARAMETER_NAMES = {"window": "Window (seconds)"}
LENGTH = "Number of percepts"
KIND_COLOURS = dict(zip(KIND_NAMES, (PALETTE[i] for i in (3, 4, 7, 10)), strict=True))


def title_of(parameter: str) -> str:
    return PARAMETER_NAMES.get(parameter, parameter.capitalize())


def averaged(
    x: Sequence[float], estimates: Sequence[Estimate], colour: str, label: str = "", **style: Any
) -> Series:
    """Return a line through means, in a band of their confidence intervals."""
    margins = [each.margin for each in estimates]
    return Series(x, [each.mean for each in estimates], colour, label, margins=margins, **style)


class Curve:
    """Settings of one model that differ in one parameter, in rising order."""

    def __init__(self, grid: Grid, settings: Sequence[Setting], parameter: str) -> None:
        self.grid, self.settings, self.parameter = grid, settings, parameter
        self.values: list[float] = [setting[parameter] for setting in settings]

    def only(self, values: Collection[float]) -> "Curve":
        kept = [setting for setting in self.settings if setting[self.parameter] in values]
        return Curve(self.grid, kept, self.parameter)

    def legible(self, *preferred: float) -> "Curve":
        """Keep few enough settings for a line each: these, if all of them were run."""
        chosen = preferred and set(preferred) <= set(self.values)
        return self.only(preferred if chosen else self.values[:: len(self.values) // 8 + 1])

    def by_log(self, score: str, kind: str | None = None, *, to_scale: bool = False) -> Plot:
        """Plot each log's score, and their mean."""
        axis, x = self._axis(to_scale)
        columns = [setting.values(score, kind) for setting in self.settings]
        colour = KIND_COLOURS[kind] if kind else self.settings[0].colour
        logs = [log for log in columns[0] if all(log in column for column in columns)]
        lines = [Series(x, [each[log] for each in columns], GREY, style="faint") for log in logs]
        mean = averaged(x, [setting.score(score, kind) for setting in self.settings], colour)
        label = f"{SCORE_NAMES[score]} of {kind} percepts" if kind else SCORE_NAMES[score]
        return Plot(axis, Axis(label), [*(lines if len(lines) > 1 else ()), mean])

    def by_kind(self) -> Plot:
        axis, x = self._axis()
        measure, series = self.grid.measure, []
        for kind in self.grid.kinds:
            scores = [setting.score(measure, kind) for setting in self.settings]
            series.append(averaged(x, scores, KIND_COLOURS[kind], KIND_NAMES[kind]))
        return Plot(axis, Axis(SCORE_NAMES[measure]), series)

    def by_length(self, *, all_logs: bool) -> Plot:
        """Plot a line for each setting, through the logs from the shortest to the longest."""
        measure, series = self.grid.measure, []
        for setting, colour in zip(self.settings, shades(len(self.settings)), strict=True):
            points: list[tuple[float, float]] = [_point(each, measure) for each in setting.results]
            if all_logs:
                x, y = zip(*points, strict=True)
                series.append(Series(x, y, colour, style="dots"))
                others = [each for each in setting.all_results if each not in setting.results]
                points = [(fmean(x), fmean(y)), *(_point(each, measure) for each in others)]
            x, y = zip(*sorted(points), strict=True)
            series.append(Series(x, y, colour, f"{self.parameter} {setting[self.parameter]:g}"))
        axis = Axis(f"{LENGTH} (log scale)", "log") if x[-1] > 10 * x[0] else Axis(LENGTH)
        return Plot(axis, Axis(SCORE_NAMES[measure]), series)

    def steps(self) -> list[Estimate]:
        """Return each setting's gain over the one before it, paired by log."""
        return [after.lead(before, self.grid.measure) for before, after in pairwise(self.settings)]

    def by_step(self) -> Plot:
        axis, (_, *x) = self._axis()
        zero = Series([x[0], x[-1]], [0, 0], GREY, style="dashed")
        gains = averaged(x, self.steps(), self.settings[0].colour)
        return Plot(axis, Axis(f"Gain over the previous {self.parameter}"), [zero, gains])

    def table(self) -> Table:
        name, measure = self.settings[0].name, self.grid.measure
        steps = self.steps()
        tests = zip([None, *steps], [None, *holm([step.p for step in steps])], strict=True)
        rows: list[Sequence[Cell]] = []
        for value, setting, gain in zip(self.values, self.settings, tests, strict=True):
            each = setting.values(measure).values()
            spread = max(each) - min(each) if len(each) > 1 else None
            rows.append((value, setting.score(measure), spread, *gain, round(setting.mean(STATES))))
        columns = [
            Column(title_of(self.parameter), "g"),
            Column(SCORE_NAMES[measure], ".4f"),
            Column("Range", ".4f"),
            Column("Gain over previous", "+.4f"),
            Column("p", "p"),
            Column("States", ","),
        ]
        # A column that these logs cannot fill is left out.
        kept = [at for at in range(len(columns)) if any(row[at] is not None for row in rows)]
        columns, rows = [columns[at] for at in kept], [[row[at] for at in kept] for row in rows]
        note = self.grid.intervals
        if any(step.p is not None for step in steps):
            note += " Gains are paired, and tested by t with Holm's correction."
        title = f"Scores at each {self.parameter}"
        return Table(f"{name}-at-each-{self.parameter}", title, columns, rows, note)

    def _axis(self, to_scale: bool = False) -> tuple[Axis, Sequence[float]]:
        """Values such as 0, 0.01 and 20 would fall on each other, so they get a step each."""
        gaps = [after - before for before, after in pairwise(self.values)]
        label = title_of(self.parameter)
        if to_scale or min(gaps, default=1) * 8 > max(gaps, default=1):
            return Axis(label), self.values
        ticks = [f"{value:g}" for value in self.values]
        return Axis(f"{label}, not to scale", ticks=ticks), range(len(ticks))


def _point(result: Result, score: str) -> tuple[float, float]:
    return result.percepts, result.measures.scores[score]
