"""Putting each case's rows in order of time. No row is ever moved by a guess."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple, NoReturn

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import UNDATED, Indices
from review.sources.dates import Texts, spelling_of
from review.sources.header import USUAL_NAMES, name_key
from review.sources.times import DAY, NUMBER, TIME_OF_DAY, BadTime, Times, read_times

NO_DATES = np.array(["0001", "1899-12-30", "1900", "1970"], "M8[us]").view(np.int64)  # stand-ins
CALENDAR = ("year", "month", "day", "date")
MAX_TRIED = 4  # other columns, in search of a way out
_TIME_KEYS = {*CALENDAR, *map(name_key, USUAL_NAMES["time"].split())}
_ANY_DATE = "date.*|.*date"
_SINCE_1970 = re.compile(r"1\d{9}(\d{3}|\.\d+)?")


class Rows(NamedTuple):
    """Events in the file's order, as columns of text, and which columns say what of them."""

    source: str
    lines: NDArray[np.int32]
    columns: Mapping[str, Texts]
    activity: list[str]
    case: list[str]  # the first tells cases apart, and the last names them
    time: list[str]
    features: list[str]
    other_times: Sequence[str] = ()  # other columns that could be the time, or a part of it

    def refuse(self, row: int | np.integer, problem: str) -> NoReturn:
        raise UserError(f"{self.source}, line {self.lines[row]}: {problem}") from None


def could_be_time(name: str, sample: Iterable[str]) -> bool:
    texts = [text for text in sample if re.search(r"\d", text)]
    fits = (_SINCE_1970.fullmatch(it) if NUMBER.fullmatch(it) else spelling_of(it) for it in texts)
    is_named_as_date = bool(texts and re.fullmatch(_ANY_DATE, name_key(name)))
    return name_key(name) in _TIME_KEYS or is_named_as_date or any(fits)


class Ordering:
    def __init__(self, rows: Rows, cases: Indices, reading: Reading) -> None:
        self._rows, self._cases, self._reading = rows, cases, reading
        self._in_file = np.argsort(cases * len(cases) + np.arange(len(cases)))  # by case, then row

    def sort(self) -> tuple[Indices, Times]:
        """Return the rows by case, then by time, then by line; and each row's time."""
        names = self._time_columns()
        try:
            times = self._read(names, self._reading.time_format)
        except BadTime as bad:
            self._refuse(bad.row, f"{bad}:" if bad.formats else f"{bad}; mend it, or", bad.formats)
        order = self._order(times)
        moved = self._moved_by(order)
        if len(moved) and times.readings:
            read = {choice: self._order(self._read(names, choice)) for choice in times.readings}
            if not self._reading.time or any((other != order).any() for other in read.values()):
                likeliest = sorted(read, key=lambda choice: len(self._moved_by(read[choice])))
                self._refuse(moved[0], "the two-digit years read two ways:", likeliest)
        if not self._may_move_rows(names, times):
            if not len(moved) and times.micros.min() < UNDATED:  # another column may know better
                dated = (self._order(other) for _, other in self._alternatives() if other.dated)
                moved = self._moved_by(next(dated, order))
            if len(moved):
                cause = f"{names[-1]!r} is no full date, so the place of this row is in doubt:"
                self._refuse(moved[0], cause, alone=names == self._rows.time)
        return order, times

    def _time_columns(self) -> list[str]:
        """The date, if there is a column of them, goes before a lone column of times of day."""
        time, *others = self._rows.time
        date, clock = self._date_beside(time), TIME_OF_DAY.match(self._rows.columns[time][0])
        is_bare_clock = clock and not clock[0]
        return [date, time] if date and is_bare_clock and not others else self._rows.time

    def _may_move_rows(self, names: list[str], times: Times) -> bool:
        """Trust a column that the user named, a full date, and a number that is the only time."""
        time, is_named = self._rows.time[0], bool(self._reading.time)
        if names != self._rows.time:  # the date beside it was our own choice
            return times.dated and (is_named or self._dates_the_events(*names))
        texts = self._rows.columns[time]
        is_clock = TIME_OF_DAY.match(texts[0]) and np.ptp(times.micros) < DAY
        if is_named or (times.dated and not is_clock and not np.isin(times.micros, NO_DATES).any()):
            return True
        if (date := self._date_beside(time)) and times.micros.min() < UNDATED:
            cause = f"{time!r} holds neither dates nor times such as 09:30, so say with --time"
            self._refuse(0, f"{cause} whether it or {date!r} orders the events:", alone=True)
        if self._rows.other_times or not NUMBER.fullmatch(texts[0]):
            return False
        return not re.search(r"\0[0]\d", "\0".join(["", *texts]))  # 0005 and 010224 are no counts

    def _moved_by(self, order: Indices) -> Indices:
        return self._in_file.compress(order != self._in_file)

    def _read(self, names: Sequence[str], time_format: str | None) -> Times:
        return read_times([self._rows.columns[name] for name in names], time_format)

    def _order(self, times: Times) -> Indices:
        ranks = self._cases * len(self._cases) + np.unique(times.micros, return_inverse=True)[1]
        return self._in_file[np.argsort(ranks[self._in_file], kind="stable")]  # outruns lexsort

    def _date_beside(self, time: str) -> str | None:
        """Return the column that would hold the date, if this one held only the time of day."""
        for pattern in name_key(time).replace("time", "date"), "date", "day", _ANY_DATE:
            for name in self._rows.other_times:
                if re.fullmatch(pattern, name_key(name)):
                    return name
        return None

    def _dates_the_events(self, date: str, time: str) -> bool:
        """Doubt a date that two clocks share, or an unusual one that is fixed, as a birth's is."""
        columns = self._rows.columns
        is_its_own = name_key(date) == name_key(time).replace("time", "date")
        other_clocks = (re.match(r"\d\d?:", columns[name][0]) for name in self._rows.other_times)
        if not is_its_own and any(other_clocks):
            return False
        pairs = set(zip(self._cases, columns[date], strict=True))
        return name_key(date) in _TIME_KEYS or len(pairs) > self._cases.max() + 1

    def _alternatives(self) -> Iterator[tuple[str, Times]]:
        """Yield the other options under which the times can be read, with what they give."""
        others = self._rows.other_times
        calendar = [name for part in CALENDAR for name in others if name_key(name) == part]
        singles = [(name,) for name in others[:MAX_TRIED]]
        joins = [(*before, *self._rows.time) for before in (calendar, *singles) if before]
        for names in dict.fromkeys([*joins, *singles]):
            option = f"--time {shlex.quote(','.join(names))}"
            try:
                yield option, self._read(names, self._reading.time_format)
            except BadTime as bad:
                for choice in bad.formats:
                    with suppress(BadTime):
                        yield f"{option} --time-format {choice}", self._read(names, choice)

    def _refuse(
        self, row: int, cause: str, formats: Sequence[str] = (), *, alone: bool = False
    ) -> NoReturn:
        """Name the ways out: these formats, or else the columns that were tried with success."""
        ways = [f"--time-format {choice}" for choice in formats]
        if not formats:
            ways = [option for option, times in self._alternatives() if times.dated]
            ways.append("--time none for the file's order")
            if alone and "," not in ways[0]:  # with no date to join it to
                ways.append(f"--time {shlex.quote(self._rows.time[0])} to sort by it alone")
        self._rows.refuse(row, f"{cause} give {', or '.join(ways)}")
