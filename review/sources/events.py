"""What tables and XES share: how rows become episodes of events, with sensations on the side."""

import warnings
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.kernel import Array, Record, helper, kernel, wide
from review.core.stream import BEGIN, PERCEPT, SENSE, STEP, Stream
from review.sources.cells import Cells, Codes

NO_COLUMN = "none"
SHORT_CASE = 100  # events; up to this many are sorted by insertion
NOTHING = -1
Place = Callable[[int], str]  # names the file and line of a row, for messages


@dataclass
class Events:
    """Rows in the file's order."""

    place: Place
    activities: Cells
    cases: Cells | None
    micros: NDArray[np.int64] | None
    features: Mapping[str, Cells]

    def stream(self, source: str) -> Stream:
        """Order cases by first appearance, and their events by time and then by row."""
        activities, firsts = self._filled(self.activities, "activity")
        names = self.activities.texts(firsts)
        if not names:
            raise UserError(f"{source} holds no events")
        _warn_of_near_twins(source, names)
        alphabet: list[Hashable] = [Percept(0.0, "E", name, ()) for name in names]
        openings = np.empty((len(self.features), len(activities)), np.int32)
        for opening, (name, cells) in zip(openings, self.features.items(), strict=True):
            codes, firsts = cells.coded()
            opening[:] = np.where(cells.empty, NOTHING, len(alphabet) + 2 * codes)
            for text in cells.texts(firsts):  # what ends a sensation comes just after it
                alphabet += Percept(0.0, "+", name, (text,)), Percept(0.0, "-", name, (text,))

        cases = self._filled(self.cases, "case")[0] if self.cases else np.zeros_like(activities)
        micros = np.zeros(0, np.int64) if self.micros is None else self.micros
        bounds = np.append(0, np.cumsum(np.bincount(cases)))
        order = np.empty_like(cases)
        _order(cases, micros, bounds, bounds.copy(), order)
        if len(micros):
            for case in np.flatnonzero(np.diff(bounds) > SHORT_CASE):
                rows = order[bounds[case] : bounds[case + 1]]
                rows[:] = rows[np.argsort(micros[rows], kind="stable")]
        most = len(bounds) + len(order) + 2 * np.count_nonzero(openings != NOTHING)
        steps, held = np.empty(most, STEP), np.empty(len(openings), np.int32)
        size = _lay_out(order, bounds, activities, micros, openings, held, steps)
        return Stream(source, alphabet, steps[:size])

    def _filled(self, cells: Cells, what: str) -> tuple[Codes, Codes]:
        if (empty := cells.empty).any():
            raise UserError(f"{self.place(int(np.argmax(empty)))}: this event has no {what}")
        return cells.coded()


def feature_names(given: Iterable[str], known: Iterable[str] = ()) -> list[str]:
    """Split lists such as `Age,Resource`, unless a column has that very name."""
    whole = set(known)
    parts = (part for text in given for part in ([text] if text in whole else text.split(",")))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def _warn_of_near_twins(source: str, names: Iterable[str]) -> None:
    firsts: dict[str, str] = {}
    for name in names:
        twin = firsts.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name and len(name) > 1:
            warnings.warn(f"{source}: {twin!r} and {name!r} count as two activities", stacklevel=2)
            return


@kernel
def _order(cases: Array, micros: Array, bounds: Array, free: Array, order: Array) -> None:
    """Gather the rows of each case between its bounds, in order of time if it is short."""
    for row in range(len(cases)):
        case = cases[row]
        place = free[case]
        free[case] += 1
        if len(micros) and bounds[case + 1] - bounds[case] <= SHORT_CASE:
            while place > bounds[case] and micros[order[place - 1]] > micros[row]:
                order[place] = order[place - 1]
                place -= 1
        order[place] = row


@kernel
def _lay_out(
    order: Array,
    bounds: Array,
    activities: Array,
    micros: Array,
    openings: Array,
    held: Array,
    steps: Record,
) -> int:
    """Fill in the steps, and return how many. An empty cell leaves its feature as it was."""
    size = wide(0)
    for case in range(len(bounds) - 1):
        size = _add(steps, size, wide(BEGIN), wide(0), wide(0))
        for feature in range(len(held)):
            held[feature] = NOTHING
        for place in range(bounds[case], bounds[case + 1]):
            row = order[place]
            time = micros[row] if len(micros) else (place - bounds[case] + 1) * MICROS
            size = _add(steps, size, wide(PERCEPT), wide(activities[row]), time)
            for feature in range(len(held)):
                old, new = held[feature], openings[feature, row]
                if new != NOTHING and new != old and old != NOTHING:
                    size = _add(steps, size, wide(SENSE), wide(old + 1), time)
            for feature in range(len(held)):
                old, new = held[feature], openings[feature, row]
                if new != NOTHING and new != old:
                    size = _add(steps, size, wide(SENSE), wide(new), time)
                    held[feature] = new
    return size


@helper
def _add(steps: Record, size: int, role: int, symbol: int, micros: int) -> int:
    step = steps[size]
    step.role, step.symbol, step.micros = role, symbol, micros
    return size + 1
