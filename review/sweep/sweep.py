"""What a sweep asks for, and what came of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from review.core.options import Protocol, Reading
from review.predictors.specs import Spec
from review.sweep.results import Result


@dataclass(eq=False)
class Sweep:
    """Models over logs under one protocol, with a folder for the files and a place for results."""

    folder: Path
    specs: Mapping[Path, Sequence[Spec]]  # for each log
    protocol: Protocol = field(default_factory=Protocol)
    reading: Reading = field(default_factory=Reading)
    root: Path | None = None  # logs are named from here, and otherwise as given

    results: list[Result] = field(init=False, default_factory=list)  # in the order asked
    failures: list[str] = field(init=False, default_factory=list)
    how_read: dict[str, str] = field(init=False, default_factory=dict)  # by each table's name
    reused: int = field(init=False, default=0)

    def __len__(self) -> int:
        return sum(len(set(specs)) for specs in self.specs.values())
