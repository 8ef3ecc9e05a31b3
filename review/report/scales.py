"""From a chart's values to places on the sheet, with ticks at round numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.ticker import LogLocator, MaxNLocator
from numpy.typing import ArrayLike, NDArray

from review.report.charts import Axis

TICK_ROOM = 30  # points


class Scale(NamedTuple):
    axis: Axis
    low: float
    high: float
    start: float  # where `low` is on the sheet
    end: float

    def at(self, values: ArrayLike) -> NDArray[np.float64]:
        warp = np.log if self.axis.scale == "log" else np.asarray
        low, high = warp([self.low, self.high])
        places = self.start + (warp(values) - low) / (high - low) * (self.end - self.start)
        return np.asarray(places, np.float64)

    def ticks(self, whole: bool = False) -> list[tuple[float, str]]:
        """Return the place and the label of each tick."""
        if names := self.axis.ticks:
            step = len(names) // 12 + 1
            return list(zip(self.at(range(0, len(names), step)), names[::step], strict=True))
        low, high = self.low, self.high
        if self.axis.scale == "log" and high > 10 * low:
            found = LogLocator(numticks=7, subs=(1,) if high > 100 * low else (1, 3))
            values = found.tick_values(low, high)
        else:
            most = min(7, round((self.end - self.start) / TICK_ROOM))
            values = MaxNLocator(most, steps=(1, 2, 5, 10), integer=whole).tick_values(low, high)
        shown = [value for value in values if low <= value <= high]
        return list(zip(self.at(shown), _labels(shown), strict=True))


def padded(values: Sequence[float], share: float, scale: str = "linear") -> tuple[float, float]:
    """Return limits a little wider than the values, even if those are all the same.

    >>> padded([0, 10], 0.1), padded([20], 0.1)
    ((-1.0, 11.0), (18.0, 22.0))
    """
    if scale == "log":
        low, high = np.exp(padded(np.log(values).tolist(), share))
        return low, high
    low, high = min(values), max(values)
    is_flat = high - low <= 1e-9 * abs(high)
    pad = share * ((abs(high) or 1) if is_flat else high - low)
    return low - pad, high + pad


def _labels(ticks: Sequence[float]) -> list[str]:
    """Shorten thousands, and give fractions the same number of places.

    >>> _labels([0.5, 0.55]), _labels([100, 1500, 2e6])
    (['0.50', '0.55'], ['100', '1.5k', '2M'])
    """
    places = next((n for n in range(9) if all(abs(round(t, n) - t) < 1e-10 for t in ticks)), 9)
    labels = []
    for tick in ticks:
        size, suffix = (1e6, "M") if tick >= 1e6 else (1e3, "k")
        label = f"{tick / size:g}{suffix}" if tick >= 1e3 else f"{tick:z.{places}f}"
        labels.append(label.replace("-", "\N{MINUS SIGN}"))
    return labels
