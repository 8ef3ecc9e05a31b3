"""The overview of a whole log. Each percept has the same width, so there are no empty stretches."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import MICROS
from review.core.stream import Mask
from review.replay.accounts import Account
from review.replay.log import Log
from review.report.counting import clock_face

MOST_BINS, LEAST_BINS, PERCEPTS_A_BIN = 240, 24, 100
MOST_TICKS = 8
MOST_BOUNDARIES = 100  # of episodes; more would hide the curves
ROUND_SECONDS = (1, 5, 15, 30, 60, 300, 600, 1800, 3600, 10_800, 21_600, 43_200)
ROUND_NUMBERS = tuple(digit * 10**power for power in range(13) for digit in (1, 2, 5))


class Tick(NamedTuple):
    share: float  # of the way along
    label: str


def curve(log: Log, account: Account) -> str:
    """Return SVG's points, in a square of side 100, for the probability kept from what came."""
    rows = log.world
    count = int(np.clip(len(rows) // PERCEPTS_A_BIN, LEAST_BINS, MOST_BINS))
    bins = rows * count // len(log)
    sizes = np.bincount(bins)
    x, y = (
        100 * np.bincount(bins, values)[sizes > 0] / sizes[sizes > 0]
        for values in ((rows + 0.5) / len(log), account.run.probability[rows])
    )
    points = zip([0, *x, 100], [y[0], *y, y[-1]], strict=True)
    return " ".join(f"{across:.2f},{down:.1f}" for across, down in points)


def boundaries(log: Log) -> list[float]:
    """Return where episodes begin, unless they are too many to draw."""
    rows = 1 + np.flatnonzero(np.diff(log.episodes))
    return (rows / len(log)).tolist() if len(rows) < MOST_BOUNDARIES else []


def axis(log: Log) -> tuple[str, list[Tick]]:
    """Return what the ticks count, and the ticks."""
    if len(log.stream.begins) > MOST_TICKS:
        return f"{log.episode_noun}s", _ticks(log.episodes, ROUND_NUMBERS, "{:,}".format)
    if log.clock == "elapsed" and log.elapsed[-1] >= 2:
        alone = log.episodes[0] == log.episodes[-1]
        seconds = log.micros / MICROS if alone else log.elapsed
        days = tuple(86_400 * number for number in ROUND_NUMBERS)
        return "" if alone else "in all", _ticks(seconds, ROUND_SECONDS + days, clock_face)
    return f"{log.noun}s", _ticks(np.arange(len(log)), ROUND_NUMBERS, "{:,}".format)


def _ticks(
    rising: NDArray[np.number], steps: tuple[int, ...], label: Callable[[int], str]
) -> list[Tick]:
    low, high = float(rising[0]), float(rising[-1])
    step = next(step for step in steps if (high - low) / step <= MOST_TICKS)
    ticks: list[Tick] = []
    for value in range(int(np.ceil(low / step)) * step, int(high) + 1, step):
        share = int(rising.searchsorted(value)) / len(rising)
        if share < 0.95 and (not ticks or share - ticks[-1].share > 0.09):
            ticks.append(Tick(share, label(value)))
    return ticks


def left_out(kept: Mask) -> list[tuple[float, float]]:
    """Return where each stretch of rows that are not kept begins, and its width, as shares."""
    starts, stops = np.flatnonzero(np.diff(kept, prepend=True, append=True)).reshape(-1, 2).T
    return list(zip(starts / len(kept), (stops - starts) / len(kept), strict=True))
