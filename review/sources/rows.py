"""What tables and XES are read into."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from review.core.stream import Indices
from review.sources.dates import Texts


class Rows(NamedTuple):
    """Events in the file's order, as columns of text, and which columns say what of them."""

    source: str
    lines: NDArray[np.int32]
    columns: Mapping[str, Texts]
    activity: list[str]
    case: list[str]
    time: list[str]
    features: list[str]
    lifecycle: Sequence[str] = ()  # the column of transitions, if there is one
    other_times: Sequence[str] = ()  # other columns that could be the time, or a part of it
    rank: str | None = None  # settles ties between times
    label: str | None = None  # names the cases, where their own columns do not

    def varies_within(self, name: str, cases: Indices) -> bool:
        return bool(len(set(zip(cases, self.columns[name], strict=True))) > cases.max() + 1)

    def refuse(self, row: int | np.integer, problem: str) -> NoReturn:
        raise UserError(f"{self.source}, line {self.lines[row]}: {problem}") from None


def quoted(names: Iterable[str]) -> str:
    return " + ".join(map(repr, names))
