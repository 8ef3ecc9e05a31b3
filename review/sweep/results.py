"""What a sweep keeps of each run: its scores, and as much detail as the report draws."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from msgspec import Struct

from review.evaluation.summary import SummaryRow


class Progress(NamedTuple):
    """Totals over a run's first percepts."""

    percepts: int
    average_probability: float
    accuracy: float


class Reliability(NamedTuple):
    """Totals over the percepts whose first guess had a probability within one band."""

    percepts: int
    confidence: float
    credit: float


class Context(Struct):
    """A node of a context tree. Each child looks one percept further back."""

    percept: str  # the oldest of the context; empty at the root
    count: int
    followers: list[tuple[str, float]]
    children: list["Context"]


class Measures(Struct):
    scores: dict[str, Any]  # as `review run --json` gives them, less the files and the model
    uncoded: int  # the percepts that bits leave out, since they were novel
    progress: list[Progress]
    reliability: list[Reliability]
    summary: list[SummaryRow]  # its first rows
    errors: dict[str, float]  # of the costliest percepts, by kind and name alone
    tree: Context | None
    players: list[str]  # each policy and world that the log's headers name


class Result(Struct, eq=False):
    file: str
    log_digest: str
    model: str  # such as vomm:order=7
    name: str  # such as vomm
    parameters: Mapping[str, Any]
    measures: Measures
    warnings: list[str]  # from reading the log

    @property
    def is_cut(self) -> bool:
        return any(warning.startswith(f"{self.file} is cut short") for warning in self.warnings)

    @property
    def percepts(self) -> int:
        count: int = self.measures.scores["percepts"]
        return count
