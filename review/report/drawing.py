"""Draws charts as SVG: the same bytes for the same chart, with text left as text."""

import io
import re
import warnings
from collections.abc import Sequence
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis as Scale
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullLocator

from mudserver.common.errors import printable
from review.report.charts import GREY, PALETTE, Axis, Bars, Drawing, Plot, Poster
from review.sweep.results import Context

# Sizes are in points. Margins are worked out from the text's length: a layout engine would
# double the time, and could not know which font the browser will use.
WIDTH, HEIGHT, TREE_WIDTH = 350, 240, 720
TEXT, LETTER, LINE = 9.5, 5.2, 11.5
MAX_LABEL = 22  # characters
INK, RULE = "#24292F", "#E4E7EB"
FONTS = "-apple-system, 'Segoe UI', Helvetica, Arial, sans-serif"
STYLE: dict[str, Any] = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "font.family": "DejaVu Sans",  # matplotlib brings it, so every machine lays out the same
    "font.size": TEXT,
    "text.color": INK,
    "axes.labelcolor": INK,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.xmargin": 0.03,
    "grid.color": RULE,
    "xtick.color": GREY,
    "xtick.labelcolor": "#57606A",
    "ytick.labelcolor": "#57606A",
    "ytick.left": False,
}
STROKES: dict[str, dict[str, Any]] = {
    "line": {"linewidth": 1.5},
    "marked": {"linewidth": 1.5, "marker": "o", "markersize": 3.2},
    "bold": {"linewidth": 2.6, "zorder": 3},
    "faint": {"linewidth": 0.7, "alpha": 0.35},
    "dashed": {"linewidth": 1, "linestyle": (0, (4, 3))},
    "dots": {"linestyle": "", "marker": "o", "markersize": 4, "markeredgewidth": 0, "alpha": 0.45},
}


def draw(poster: Poster) -> str:
    settings = STYLE | {"svg.hashsalt": poster.name}
    # A glyph that matplotlib's font lacks is no loss, since the browser draws the text.
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings(action="ignore"):
        figure = _laid_out(poster)
        text = io.StringIO()
        unstamped = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        figure.savefig(text, format="svg", metadata=unstamped)
    svg = text.getvalue()
    svg = re.sub(r'<g id="[^"]*"', "<g", svg[svg.index("<svg") :])  # they would repeat in a page
    return re.sub(r"\n +<", "\n<", svg).replace("'DejaVu Sans'", FONTS)


def _laid_out(poster: Poster) -> Figure:
    pad, top = (14, 58) if poster.title else (0, 0)
    sizes = [_size(panel, roomy=bool(poster.title)) for panel in poster.panels] or [(WIDTH, 0)]
    widths, heights = zip(*sizes, strict=True)
    width, height = sum(widths) + pad * (len(widths) + 1), max(heights) + top + pad
    figure = Figure(figsize=(width / 72, height / 72))
    if poster.title:
        left = pad / width
        figure.text(left, 1 - 26 / height, _short(poster.title, 100), size=13, weight="bold")
        figure.text(left, 1 - 43 / height, _short(poster.subtitle, 135), size=10, color="#57606A")
    for place, panel in enumerate(poster.panels):
        left, right, below, above = _margins(panel)
        x, tall = pad * (place + 1) + sum(widths[:place]) + left, max(heights) - below - above
        box = x / width, (pad + below) / height, (widths[place] - left - right) / width
        axes = figure.add_axes((*box, tall / height))
        if isinstance(panel, Plot):
            _plot(axes, panel, tall)
        elif isinstance(panel, Bars):
            _bars(axes, panel)
        else:
            _tree(axes, panel, tall)
    return figure


def _size(panel: Drawing, *, roomy: bool) -> tuple[float, float]:
    if isinstance(panel, Context):
        return TREE_WIDTH, 66 * _leaves(panel)
    if isinstance(panel, Bars):
        return WIDTH - 30 * roomy, max(HEIGHT, 45 + 16 * len(panel.bars))
    return WIDTH + 70 * roomy, HEIGHT


def _margins(panel: Drawing) -> tuple[float, float, float, float]:
    """Return the room to the left, to the right, below and above."""
    if isinstance(panel, Plot):
        return 56, 12 + _longest([series.label for series in panel.series]), 36, 8
    if isinstance(panel, Bars):
        return 12 + _longest([bar.label for bar in panel.bars]), 12, 36, 8
    return 0, 0, 0, 0


def _plot(axes: Axes, plot: Plot, height: float) -> None:
    axes.set_xscale(plot.x.scale)
    for series in plot.series:
        axes.plot(series.x, series.y, color=series.colour, **STROKES[series.style])
        if any(series.margins):
            low, high = np.subtract(series.y, series.margins), np.add(series.y, series.margins)
            axes.fill_between(series.x, low, high, color=series.colour, alpha=0.18, linewidth=0)
    # The band of two or three logs can be so wide that it would flatten the lines.
    values = [y for series in plot.series for y in series.y]
    bottom, top = axes.get_ylim()
    if slack := (max(values) - min(values)) / 2:
        bottom, top = max(bottom, min(values) - slack), min(top, max(values) + slack)
    bottom = 0 if plot.y.from_zero else bottom
    axes.set_ylim(bottom, top)
    axes.grid(axis="y")
    _scale(axes.xaxis, plot.x, whole=all(x % 1 == 0 for each in plot.series for x in each.x))
    _scale(axes.yaxis, plot.y)
    named = sorted((each for each in plot.series if each.label), key=lambda each: each.y[-1])
    ends = [(series.y[-1] - bottom) / (top - bottom) * height for series in named]
    for series, y in zip(named, _spread(ends, height), strict=True):
        look = {"color": _darker(series.colour), "va": "center"}
        weight = "bold" if series.style == "bold" else "normal"
        label = _short(series.label)
        axes.text(1.015, y / height, label, look, transform=axes.transAxes, weight=weight)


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


def _bars(axes: Axes, chart: Bars) -> None:
    values = [0, *(bar.value for bar in chart.bars)]
    span = max(values) - min(values) or 1
    for row, bar in enumerate(chart.bars):
        axes.barh(row, bar.value, height=0.62, color=bar.colour)
        ends = bar.value - (bar.margin or 0), bar.value + (bar.margin or 0)
        axes.plot(ends, (row, row), color=INK, linewidth=1.2, solid_capstyle="butt")
        # Above an interval that is too long to follow.
        x, y = (ends[1], row) if ends[1] - bar.value < span / 12 else (bar.value, row - 0.25)
        axes.text(max(0, x) + span / 50, y, bar.text, va="center_baseline")
    axes.set_yticks(range(len(chart.bars)), [_short(bar.label) for bar in chart.bars], color=INK)
    spare = max(0, 4 - len(chart.bars)) / 2  # so that a few bars are not drawn as slabs
    axes.set_xlim(min(values), min(values) + span * 1.25)
    axes.set_ylim(len(chart.bars) - 0.4 + spare, -0.6 - spare)
    _scale(axes.xaxis, Axis(chart.label))


def _scale(scale: Scale, axis: Axis, whole: bool = False) -> None:
    scale.set_label_text(_short(axis.label, 48))
    if axis.ticks:
        step = len(axis.ticks) // 12 + 1
        scale.set_ticks(range(0, len(axis.ticks), step), axis.ticks[::step])
        return
    low, high = scale.get_view_interval()
    if axis.scale == "log" and high > 10 * low:
        scale.set_major_locator(LogLocator(numticks=7, subs=(1,) if high > 100 * low else (1, 3)))
    else:
        scale.set_major_locator(MaxNLocator(7, steps=(1, 2, 5, 10), integer=whole))
    scale.set_minor_locator(NullLocator())
    ticks = [tick for tick in scale.get_majorticklocs() if min(low, high) <= tick <= max(low, high)]
    scale.set_ticks(ticks, _tick_labels(ticks))


def _tick_labels(ticks: Sequence[float]) -> list[str]:
    """Shorten thousands, and give fractions the same number of places.

    >>> _tick_labels([0.5, 0.55]), _tick_labels([100, 1500, 2e6])
    (['0.50', '0.55'], ['100', '1.5k', '2M'])
    """
    places = next((n for n in range(9) if all(abs(round(t, n) - t) < 1e-10 for t in ticks)), 9)
    labels = []
    for tick in ticks:
        size, suffix = (1e6, "M") if tick >= 1e6 else (1e3, "k")
        label = f"{tick / size:g}{suffix}" if tick >= 1e3 else f"{tick:z.{places}f}"
        labels.append(label.replace("-", "\N{MINUS SIGN}"))
    return labels


def _tree(axes: Axes, root: Context, height: float) -> None:
    wide, gap, row = 220, 28, height / _leaves(root)
    axes.set(xlim=(-2, TREE_WIDTH - 2), ylim=(height, 0))
    axes.set_axis_off()

    def box(context: Context, depth: int, first_row: int) -> float:
        x, middle = depth * (wide + gap), (first_row + _leaves(context) / 2) * row
        top = middle - 30
        axes.barh(middle, wide, 60, x, color="#F6F8FA", edgecolor="#D0D7DE", linewidth=0.7)
        title = ("overall", "after ", "and before it ")[depth] + context.percept
        axes.text(x + 7, top + 14, _short(title, 36), size=8.5, weight="bold")
        axes.text(x + wide - 6, top + 14, f"{context.count:,}", size=7.5, ha="right", color=GREY)
        for line, (percept, share) in enumerate(context.followers):
            y = top + 26 + 12.5 * line
            axes.barh(y, (wide - 10) * share, 11, x + 5, color=PALETTE[0], alpha=0.2, linewidth=0)
            axes.text(x + 7, y, _short(percept, 40), size=8.5, va="center")
            axes.text(x + wide - 7, y, f"{share:.2f}", size=8.5, va="center", ha="right")
        for child in context.children:
            end, bend = box(child, depth + 1, first_row), x + wide + gap / 2
            path = (x + wide, bend, bend, x + wide + gap), (middle, middle, end, end)
            axes.plot(*path, color=GREY, linewidth=0.9)
            first_row += _leaves(child)
        return middle

    box(root, 0, 0)


def _leaves(context: Context) -> int:
    return sum(map(_leaves, context.children)) or 1


def _short(text: str, limit: int = MAX_LABEL) -> str:
    """Cut out the middle, since a model's name and its last parameter both matter.

    >>> _short("onasi:history=0:split=0:merge=0.9")
    'onasi:histo…:merge=0.9'
    """
    text = printable(text)
    return text if len(text) <= limit else f"{text[: limit // 2]}…{text[1 - (limit + 1) // 2 :]}"


def _longest(labels: Sequence[str]) -> float:
    return LETTER * max((len(_short(label)) for label in labels), default=0)


def _darker(colour: str) -> str:
    """Return a colour dark enough to read as text."""
    return "#" + bytes(int(part * 0.8) for part in bytes.fromhex(colour[1:])).hex()
