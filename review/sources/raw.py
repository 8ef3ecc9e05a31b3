"""Any file, as symbols from an alphabet of 256."""

from pathlib import Path

import numpy as np

from mudserver.percepts import MICROS
from review.core.options import Reading
from review.core.stream import BEGIN, MAX_STEPS, PERCEPT, Stream, check_length, make_steps


def read(path: Path, reading: Reading) -> Stream:
    with path.open("rb") as file:
        symbols = np.frombuffer(file.read(MAX_STEPS + 1), np.uint8)
    check_length(len(symbols), path)
    steps = make_steps(PERCEPT, np.insert(symbols, 0, 0), np.arange(len(symbols) + 1) * MICROS)
    steps["role"][0] = BEGIN
    return Stream(str(path), list(range(256)), steps, closed_size=256, clock="none")
