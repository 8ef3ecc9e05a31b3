"""Simulated days in Paperville beside Poor (2007), whose figures the world is calibrated to."""

import json
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

from benchmarks.measure import REPORTED_SEED, cost, day
from benchmarks.rows import Row

ORDERS = range(2, 16)
WINDOWS = (0, 0.01, 0.1, 1, 2.5, 5, 10, 20)
FALLING_WINDOWS = (0.01, 1, 2.5, 5, 10, 20)


def figures(log: Path) -> list[Row]:
    """Return one day's figures, each with the band that it must fall in."""
    models = [f"vomm:order={order}" for order in ORDERS] + [f"lut:window={w}" for w in WINDOWS]
    options = [word for model in models for word in ("--model", model)]
    runs = json.loads(cost("review", "run", log, "--json", *options).output)["runs"]
    scores = [run["average_probability"] for run in runs]
    vomm = dict(zip(ORDERS, scores, strict=False))
    lut = dict(zip(WINDOWS, scores[len(ORDERS) :], strict=True))
    high = [vomm[order] for order in ORDERS if order >= 7]
    lead = lut[0.01] - max(score for window, score in lut.items() if window != 0.01)
    falls = [lut[short] - lut[long] for short, long in pairwise(FALLING_WINDOWS)]
    return [
        Row("Percepts in 24 hours", runs[0]["percepts"], "", 105_000, 135_000),
        Row("VOMM, order 2", vomm[2], "", 0.42, 0.54),
        Row("VOMM, order 7", vomm[7], "", 0.57, 0.65),
        Row("VOMM, order 15", vomm[15], "", 0.57, 0.65),
        Row(
            "VOMM, most gained by an order past 7",
            max(b - a for a, b in pairwise(high)),
            at_most=0.004,
        ),
        Row("LUT, window 0.01 s", lut[0.01], "", 0.5, 0.65),
        Row("LUT, lead of 0.01 s over the next best window", lead, at_least=1e-6),
        Row("LUT, least fall between windows from 0.01 s to 20 s", min(falls), at_least=1e-6),
        Row("LUT, window 20 s", lut[20], at_most=0.05),
    ]


def rows() -> Iterator[Row]:
    days = [figures(day(seed)) for seed in range(REPORTED_SEED, REPORTED_SEED + 5)]
    for same in zip(*days, strict=True):
        yield same[0]._replace(value=[row.value for row in same])
