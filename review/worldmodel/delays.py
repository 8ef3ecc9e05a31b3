"""The range of a delay, from waits that are each known only to lie between two bounds."""

from itertools import product
from math import floor, log10
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

STRAYS = 0.05  # the share of waits that may end at any time
TRIMS = (0, 0.02, 0.05, 0.1, 0.25)  # of the waits at either end, that a range may leave out
ALIKE = 4  # bits, within which the wider of two ranges is the safer
PRECISION = 0.03  # of a delay, within which two times are alike
LEAST_PRECISION = 0.1  # seconds

Seconds = NDArray[np.float64]


class Delay(NamedTuple):
    least: float
    most: float
    bits: float  # of evidence for a timer, against a steady chance at every moment


def fit(least: Seconds, most: Seconds) -> Delay:
    """Return the likeliest range. A wait that was cut short has no upper bound.

    >>> fit(np.array([30.0, 28, 33, 20, 5]), np.array([30.0, 28, 33, 90, np.inf]))[:2]
    (28.0, 33.0)
    """
    ended = np.isfinite(most)
    blur = max(PRECISION * float(np.median(least[ended])), LEAST_PRECISION) / 2
    low, high = np.maximum(least - blur, 0), most + blur
    rate = ended.sum() / np.where(ended, (low + high) / 2, low).sum()
    by_chance = np.maximum(np.exp(-rate * low) - np.exp(-rate * high), 1e-300)
    starts = np.unique(np.quantile(most[ended], TRIMS, method="nearest"))
    stops = np.unique(np.quantile(least[ended], 1 - np.array(TRIMS), method="nearest"))

    def delay(start: float, stop: float) -> Delay:
        overlap = np.minimum(high, stop + blur) - np.maximum(low, start - blur)
        by_timer = overlap.clip(0) / (stop - start + 2 * blur)
        bits = np.log2((1 - STRAYS) * by_timer / by_chance + STRAYS).sum()
        return Delay(start, stop, float(bits))

    ranges = (sorted(map(float, pair)) for pair in product(starts, stops))
    delays = [delay(*it) for it in ranges]
    best = max(delays, key=lambda it: it.bits)
    alike = (it for it in delays if it.bits > best.bits - ALIKE)
    return best if best.least == best.most else max(alike, key=lambda it: it.most - it.least)


def rounded_out(least: float, most: float) -> tuple[float, float]:
    """Widen a range to two or three figures.

    >>> rounded_out(90.4, 149.2), rounded_out(12.5, 12.5), rounded_out(44.999999, 45.000001)
    ((90.0, 150.0), (12.5, 12.5), (45.0, 45.0))
    """
    if most - least < 1e-3:
        return round(most, 3), round(most, 3)
    unit = 10.0 ** min(floor(log10(most)) - 1, max(floor(log10(most - least)), 0))
    return round(floor(least / unit + 1e-6) * unit, 6), round(-floor(-most / unit + 1e-6) * unit, 6)
