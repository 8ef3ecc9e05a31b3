"""The whole study, from no logs to the report, on two cores."""

import tempfile
from collections.abc import Iterator

from benchmarks.measure import SCRATCH, Cost, cost, yardstick
from benchmarks.rows import Row


def study(out: str, *options: object) -> Cost:
    return cost("review", "study", "--workers", 2, "--out", out, *options)


def rows() -> Iterator[Row]:
    warm, thesis_out, whole_out = (tempfile.mkdtemp(dir=SCRATCH) for _ in range(3))
    study(warm, "--days", 1, "--duration", "5m", "--sizes", "none")  # compiles the kernels
    thesis, whole = study(thesis_out, "--thesis-only"), study(whole_out)
    again = study(whole_out)
    unit = "yardsticks of wall time"
    yield Row("The whole study", whole.wall / yardstick(), unit, at_most=15)
    yield Row("The same", whole.wall, "s")
    yield Row("With `--thesis-only`", thesis.wall / yardstick(), unit, at_most=10)
    yield Row("Resumed with every run finished", again.wall, "s")
    yield Row("The largest process", max(thesis.megabytes, whole.megabytes), "MB", at_most=1000)
