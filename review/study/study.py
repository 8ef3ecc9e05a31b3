"""What every study has: logs to simulate, sweeps over them, and a report."""

from collections.abc import Mapping, Sequence
from typing import Protocol

from review.report.blocks import Report
from review.study.logs import Recipe
from review.sweep.sweep import Sweep


class Study(Protocol):
    @property
    def recipes(self) -> Sequence[Recipe]: ...

    def sweeps(self) -> Sequence[Sweep]:
        """Say what to run, if anything, once the logs exist. The first sweep is the main one."""

    def report(self, sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Report: ...
