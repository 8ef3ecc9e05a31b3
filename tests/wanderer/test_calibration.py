import os

import pytest

from benchmarks.calibration import figures
from benchmarks.measure import REPORTED_SEED, day


@pytest.mark.skipif(not hasattr(os, "wait4"), reason="the benchmarks' runner needs Unix")
@pytest.mark.parametrize("seed", range(REPORTED_SEED, REPORTED_SEED + 2))  # the benchmark has five
def test_a_simulated_day_has_the_figures_of_the_thesis(seed):
    assert [str(row) for row in figures(day(seed)) if not row.met] == []
