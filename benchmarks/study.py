"""The whole study, from no logs to the report, on two cores."""

import tempfile
from collections.abc import Iterator

from benchmarks.measure import SCRATCH, Cost, Row, cost, show, yardstick


def study(out: str, *options: object) -> Cost:
    return cost("review", "study", "--workers", 2, "--out", out, *options)


def rows() -> Iterator[Row]:
    warm, thesis_out, whole_out = (tempfile.mkdtemp(dir=SCRATCH) for _ in range(3))
    study(warm, "--days", 1, "--duration", "5m", "--sizes", "none")  # compiles the kernels
    thesis, whole = study(thesis_out, "--thesis-only"), study(whole_out)
    again = study(whole_out)
    unit = "yardsticks of wall time"
    yield Row("Study, the thesis's models", thesis.wall / yardstick(), unit, at_most=10)
    added = (whole.wall - thesis.wall) / yardstick()
    yield Row("Study, added by hybrid, ppm, kneser-ney and the brawler", added, unit, at_most=15)
    yield Row("Study, in all", whole.wall, "s")
    yield Row("Study, resumed with every run finished", again.wall, "s")
    yield Row("Study, largest process", max(thesis.megabytes, whole.megabytes), "MB", at_most=1000)


if __name__ == "__main__":
    show(rows())
