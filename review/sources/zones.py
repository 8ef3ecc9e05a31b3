"""A place's clock times, to UTC. When its clocks go back, an hour's times happen twice."""

from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from mudserver.common.errors import UserError
from review.core.stream import Indices
from review.sources.dates import DAY
from review.sources.times import Micros, Times


class ZoneError(UserError):
    def __init__(self, row: int | np.integer, message: str) -> None:
        super().__init__(message)
        self.row = int(row)


class Instants(NamedTuple):
    """The first and the last instant that each time may stand for."""

    early: Micros
    late: Micros

    def settled(self, rows: Indices, cases: Indices) -> Micros:
        """Take the first, unless the time would then fall from the row before in its case."""
        micros = self.early.copy()
        for at in np.flatnonzero((self.early != self.late)[rows[1:]]):
            before, row = rows[at], rows[at + 1]
            if cases[before] == cases[row] and micros[row] < micros[before] <= self.late[row]:
                micros[row] = self.late[row]
        return micros

    def run_backwards(self, rows: Indices, cases: Indices) -> bool:
        """Say whether times fall from row to row of a case far more often than in a shuffle."""
        early, late, is_same = self.early[rows], self.late[rows], np.diff(cases[rows]) == 0
        falls, rises = late[1:] < early[:-1], early[1:] > late[:-1]
        return bool(falls[is_same].sum() > 3 * rises[is_same].sum())


def instants_of(times: Times, zone: str | None) -> Instants:
    if not (zone and times.is_local):
        if times.new_zone_at and not zone:
            problem = "the zone here is not the first row's, and the offset between them is unknown"
            advice = "say where the clocks were, as in --time-zone Europe/Berlin"
            raise ZoneError(times.new_zone_at, f"{problem}; {advice}")
        return Instants(times.micros, times.micros)
    if (beyond := np.abs(times.micros) > pd.Timestamp.max.value // 1000).any():
        raise ZoneError(
            beyond.argmax(), "--time-zone needs a year from 1678 to 2261; mend this one"
        )
    local = pd.DatetimeIndex(times.micros.view("M8[us]"))
    # A day whose midnight was skipped still exists.
    skipped: Any = "NaT" if (times.micros % DAY).any() else "shift_forward"
    both = np.array(
        [
            local.tz_localize(ZoneInfo(zone), np.full(len(local), summer), skipped).tz_convert(None)
            for summer in (True, False)
        ],
        "M8[us]",
    )
    if (never := np.isnat(both[0])).any():
        problem = f"the clocks of {zone} skipped {local[never.argmax()]}"
        raise ZoneError(never.argmax(), f"{problem}; mend it, or give another --time-zone")
    return Instants(*np.sort(both.view(np.int64), axis=0))
