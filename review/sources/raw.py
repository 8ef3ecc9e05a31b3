"""Any file, as symbols from an alphabet of 256."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts import MICROS
from review.core.options import Reading
from review.core.stream import BEGIN, MAX_STEPS, PERCEPT, Steps, Stream, check_length, make_steps


def read(path: Path, reading: Reading) -> Stream:
    with path.open("rb") as file:
        data = file.read(MAX_STEPS + 1)
    check_length(len(data), path)
    steps = one_episode(np.frombuffer(data, np.uint8))
    return Stream(str(path), list(range(256)), steps, closed_size=256)


def one_episode(symbols: NDArray[np.integer]) -> Steps:
    """Return the steps of symbols that come one second apart."""
    steps = make_steps(PERCEPT, np.insert(symbols, 0, 0), np.arange(len(symbols) + 1) * MICROS)
    steps["role"][0] = BEGIN
    return steps
