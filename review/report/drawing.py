"""Draws charts: the same bytes for the same chart, with text left as text."""

import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axis import Axis as Ruler
from matplotlib.ticker import EngFormatter, LogLocator, MaxNLocator, NullLocator

from review.report.canvas import INK, SOFT, STYLE, Canvas, Frame, fitted, width_of
from review.report.charts import GREY, PALETTE, Axis, Bars, Drawing, Plot, Poster
from review.sweep.results import Context

# Sizes are in points.
WIDTH, HEIGHT, TREE_WIDTH = 350, 240, 720
LINE, LINE_LABEL, BAR_LABEL = 11.5, 115, 160
PITCH = 40  # from bar to bar at most, so that a few are not slabs
BOLD = 1.15  # how much wider bold letters are
STROKES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "marked": {"linewidth": 1.5, "marker": "o", "markersize": 3.2},
    "bold": {"linewidth": 2.6, "zorder": 3},
    "faint": {"linewidth": 0.7, "alpha": 0.35},
    "dashed": {"linewidth": 1, "linestyle": (0, (4, 3))},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4, "markeredgewidth": 0, "alpha": 0.45},
}


def draw(poster: Poster) -> tuple[str, bytes]:
    """Return the poster as SVG and as PDF."""
    settings: dict[str, Any] = STYLE | {"svg.hashsalt": poster.name}
    # matplotlib warns of each glyph that its font lacks, although the browser draws the text.
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings(action="ignore"):
        canvas = _laid_out(poster)
        return canvas.svg(), canvas.pdf()


def _laid_out(poster: Poster) -> Canvas:
    pad, top = (14, 58) if poster.title else (0, 0)
    sizes = [_size(panel, roomy=bool(poster.title)) for panel in poster.panels] or [(WIDTH, 0)]
    widths, heights = zip(*sizes, strict=True)
    width = max(sum(widths) + pad * (len(widths) + 1), TREE_WIDTH * bool(poster.title))
    height = max(heights) + top + pad
    canvas = Canvas(width, height)
    if poster.title:
        room = width - 2 * pad
        canvas.text(pad, height - 22, fitted(poster.title, room, 13 * BOLD), 13, weight="bold")
        canvas.text(pad, height - 40, fitted(poster.subtitle, room, 10), 10, color=SOFT)
    for place, panel in enumerate(poster.panels):
        left = pad * (place + 1) + sum(widths[:place])
        frame = Frame(left, left + widths[place], pad, height - top)
        if isinstance(panel, Plot):
            _plot(canvas, panel, frame)
        elif isinstance(panel, Bars):
            _bars(canvas, panel, frame)
        else:
            _tree(canvas, panel, frame)
    return canvas


def _size(panel: Drawing, *, roomy: bool) -> tuple[float, float]:
    if isinstance(panel, Context):
        return TREE_WIDTH, 66 * _leaves(panel)
    if isinstance(panel, Bars):
        return WIDTH, max(min(HEIGHT, 45 + PITCH * len(panel.bars)), 45 + 16 * len(panel.bars))
    return WIDTH + 70 * roomy, HEIGHT


def _plot(canvas: Canvas, plot: Plot, outer: Frame) -> None:
    named = sorted((each for each in plot.series if each.label), key=lambda each: each.y[-1])
    labels = [fitted(series.label, LINE_LABEL) for series in named]
    bold = [BOLD if series.style == "bold" else 1 for series in named]
    right = outer.right - 8 - np.max(np.multiply([*map(width_of, labels)], bold), initial=0)
    frame = Frame(outer.left + 56, right, outer.bottom + 36, outer.top - 8)
    axes = canvas.axes(frame)
    axes.set(xscale=plot.x.scale, xmargin=0.03)
    axes.grid(axis="y")
    for series in plot.series:
        axes.plot(series.x, series.y, color=series.colour, clip_on=False, **STROKES[series.style])
        if series.margins:
            y, margins = np.array([series.y, series.margins], float)  # None leaves a gap
            axes.fill_between(series.x, y - margins, y + margins, fc=series.colour, alpha=0.18)
    values, (bottom, top) = [y for series in plot.series for y in series.y], axes.get_ylim()
    # The band of a few logs can be so wide that it would flatten the lines.
    if slack := (max(values) - min(values)) / 2:
        bottom, top = max(bottom, min(values) - slack), min(top, max(values) + slack)
    axes.set_ylim(0 if plot.y.from_zero else bottom, top)
    _mark(axes.xaxis, plot.x, whole=all(x % 1 == 0 for series in plot.series for x in series.x))
    _mark(axes.yaxis, plot.y)
    axes.set_ylabel(fitted(plot.y.label, frame.top - frame.bottom + 12))
    axes.yaxis.set_label_coords(-42 / (frame.right - frame.left), 0.5)  # however long the ticks
    _title(canvas, plot.x.label, frame, outer)
    ends = [axes.transData.transform((it.x[-1], it.y[-1]))[1] - frame.bottom for it in named]
    heights = _spread(ends, frame.top - frame.bottom)
    for series, label, y in zip(named, labels, heights, strict=True):
        colour, weight = _darker(series.colour), "bold" if series.style == "bold" else "normal"
        canvas.text(frame.right + 4, frame.bottom + y, label, color=colour, weight=weight)


def _mark(ruler: Ruler, axis: Axis, whole: bool = False) -> None:
    low, high = ruler.get_view_interval()
    ruler.set_minor_locator(NullLocator())
    if axis.ticks:
        step = len(axis.ticks) // 12 + 1
        ruler.set_ticks(range(0, len(axis.ticks), step), axis.ticks[::step])
        return
    if axis.scale == "log" and high > 10 * low:
        ruler.set_major_locator(LogLocator(numticks=7, subs=(1,) if high > 100 * low else (1, 3)))
    else:
        ruler.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10), integer=whole))
    if high >= 1000:
        ruler.set_major_formatter(EngFormatter(sep=""))
    elif axis.scale == "log":
        ruler.set_major_formatter("{x:g}")


def _spread(places: Sequence[float], height: float) -> list[float]:
    """Move rising labels apart until none overlaps, and keep them between 0 and the height.

    >>> _spread([0, 50, 50, 95, 100], 100)
    [0.0, 44.25, 55.75, 88.5, 100.0]
    """
    room = LINE * np.arange(len(places))
    rest = np.array(places) - room
    pushed_up, pushed_down = np.maximum.accumulate(rest), np.minimum.accumulate(rest[::-1])[::-1]
    highest = height - LINE * (len(places) - 1)
    spread: list[float] = (np.clip((pushed_up + pushed_down) / 2, 0, highest) + room).tolist()
    return spread


def _bars(canvas: Canvas, chart: Bars, outer: Frame) -> None:
    labels = [fitted(bar.label, BAR_LABEL) for bar in chart.bars]
    left = outer.left + 8 + max(map(width_of, labels), default=0)
    frame = Frame(left, outer.right - 12, outer.bottom + 36, outer.top - 8)
    values = [0, *(bar.value for bar in chart.bars)]
    span = max(values) - min(values) or 1
    axes, middle = canvas.axes(frame), (len(chart.bars) - 1) / 2
    reach = max(len(chart.bars), (frame.top - frame.bottom) / PITCH) / 2
    axes.set(xlim=(min(values), min(values) + span * 1.25), ylim=(middle + reach, middle - reach))
    axes.set_yticks(range(len(labels)), labels, color=INK)
    _mark(axes.xaxis, Axis(chart.label))
    _title(canvas, chart.label, frame, outer)
    for row, bar in enumerate(chart.bars):
        axes.barh(row, bar.value, 0.62, color=bar.colour, xerr=bar.margin or None, ecolor=INK)
        tips = 0, bar.value, bar.value + (bar.margin or 0)
        (zero, y), (end, _), (high, _) = axes.transData.transform([(it, row) for it in tips])
        # Above an interval that is too long to follow.
        is_crowded = bar.margin and high + 3 + width_of(bar.text) > outer.right
        x, y = (end, y + 6) if is_crowded else (high, y)
        canvas.text(min(max(zero, x) + 3, outer.right - width_of(bar.text)), y, bar.text)


def _title(canvas: Canvas, label: str, frame: Frame, outer: Frame) -> None:
    """Name the horizontal axis. That may run under the labels to either side."""
    title = fitted(label, outer.right - outer.left)
    half = width_of(title) / 2
    middle = np.clip((frame.left + frame.right) / 2, outer.left + half, outer.right - half)
    canvas.text(middle, frame.bottom - 26, title, ha="center")


def _tree(canvas: Canvas, root: Context, frame: Frame) -> None:
    wide, gap, row = 220, 28, (frame.top - frame.bottom) / _leaves(root)

    def box(context: Context, depth: int, first_row: int) -> float:
        x = frame.left + 2 + depth * (wide + gap)
        middle = frame.top - (first_row + _leaves(context) / 2) * row
        canvas.box(x, middle, wide, 60, "#F6F8FA", edgecolor="#D0D7DE", linewidth=0.7)
        title = ("overall", "after ", "and before it ")[depth] + context.percept
        count = f"{context.count:,}"
        room = wide - 16 - width_of(count, 7.5)
        canvas.text(x + 7, middle + 19, fitted(title, room, 8.5 * BOLD), 8.5, weight="bold")
        canvas.text(x + wide - 6, middle + 19, count, 7.5, ha="right", color=GREY)
        for line, (percept, share) in enumerate(context.followers):
            y = middle + 4 - 12.5 * line
            canvas.box(x + 5, y, (wide - 10) * share, 11, PALETTE[0], alpha=0.2)
            canvas.text(x + 7, y, fitted(percept, wide - 36, 8.5), 8.5)
            canvas.text(x + wide - 7, y, f"{share:.2f}", 8.5, ha="right")
        for child in context.children:
            end, bend = box(child, depth + 1, first_row), x + wide + gap / 2
            path = (x + wide, bend, bend, x + wide + gap), (middle, middle, end, end)
            canvas.line(*path, GREY, linewidth=0.9)
            first_row += _leaves(child)
        return middle

    box(root, 0, 0)


def _leaves(context: Context) -> int:
    return sum(map(_leaves, context.children)) or 1


def _darker(colour: str) -> str:
    """Return a colour dark enough to read as text."""
    return "#" + bytes(int(part * 0.8) for part in bytes.fromhex(colour[1:])).hex()
