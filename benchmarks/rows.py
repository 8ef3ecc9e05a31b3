"""What a benchmark reports, and its tables."""

from collections.abc import Iterable, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np

Figures = float | Sequence[float]  # several are shown as their range
Cells = dict[str, str]  # by column

SLACK = 1.5  # over linear growth, for tables that outgrow the processor's caches


class Peer(NamedTuple):
    name: str
    value: Figures


class Row(NamedTuple):
    """A figure, with any bounds that it must keep. Beside a peer, they bound the ratio to that."""

    what: str
    value: Figures
    unit: str = ""
    at_least: float | None = None
    at_most: float | None = None
    peer: Peer | None = None
    headline: str = ""  # how the opening table words it, if it stands there

    @property
    def judged(self) -> np.ndarray:
        return np.divide(self.value, self.peer.value if self.peer else 1)

    @property
    def met(self) -> bool:
        return (self.at_least is None or self.judged.min() >= self.at_least) and (
            self.at_most is None or self.judged.max() <= self.at_most
        )

    def cells(self) -> Cells:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        target = ", ".join(f"{sign} {_number(it)}" for sign, it in bounds if it is not None)
        return {
            "What": self.what,
            "Ours": f"{_range(self.value)} {self.unit}".strip(),
            "Peer": f"{_range(self.peer.value)} ({self.peer.name})" if self.peer else "",
            "Ratio": _range(self.judged, "#.3g") if self.peer else "",
            "Target": target + ("" if self.met else " **missed**"),
        }


class Growth(NamedTuple):
    """What a command costs at several sizes."""

    what: str
    sizes: Sequence[int]
    seconds: Sequence[float]
    megabytes: Sequence[float]
    headline: str = ""

    def cells(self) -> Cells:
        steps = (each[-1] / each[-2] for each in (self.seconds, self.megabytes))
        of_linear = max(steps) * self.sizes[-2] / self.sizes[-1]
        return {
            "What": self.what,
            "Sizes": " / ".join(f"{size:,}" for size in self.sizes),
            "CPU seconds": " / ".join(f"{seconds:.1f}" for seconds in self.seconds),
            "MB": " / ".join(f"{megabytes:,.0f}" for megabytes in self.megabytes),
            "Of linear": f"{of_linear:.2f}" + ("" if of_linear <= SLACK else " **missed**"),
        }


def tables(rows: Iterable[Row | Growth]) -> str:
    """Return a table for each run of like rows, without the columns that it leaves empty."""
    texts = []
    for _, alike in groupby(rows, type):
        cells = [row.cells() for row in alike]
        columns = [column for column in cells[0] if any(row[column] for row in cells)]
        lines = [columns, ["---"] * len(columns), *([row[c] for c in columns] for row in cells)]
        texts.append("".join(f"| {' | '.join(line)} |\n" for line in lines))
    return "\n".join(texts)


def _range(figures: Figures | np.ndarray, form: str = ".4g") -> str:
    ends = (_number(end(figures), form) for end in (np.min, np.max))
    return " to ".join(dict.fromkeys(ends))


def _number(value: float, form: str = ".4g") -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else format(value, form).removesuffix(".")
