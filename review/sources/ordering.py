"""Putting each case's rows in order of time. No row is ever moved by a guess."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import NoReturn

import numpy as np

from mudserver.common.shell import shell_word
from review.core.options import Reading
from review.core.stream import UNDATED, Indices
from review.sources import ties
from review.sources.dates import DAY, spelling_of
from review.sources.digits import NUMBER, SINCE_1970
from review.sources.header import USUAL_NAMES, name_key
from review.sources.rows import Rows, quoted
from review.sources.times import TIME_OF_DAY, BadTime, Micros, Times, read_times
from review.sources.zones import Instants, ZoneError, instants_of

NO_DATES = np.array(["0001", "1899-12-30", "1900", "1970"], "M8[us]").view(np.int64)  # stand-ins
CALENDAR = ("year", "month", "day", "date")
SAMPLE_ROWS = 20  # in which other columns show that they hold times
MAX_TRIED = 4  # other columns, in search of a way out
_TIME_KEYS = {*CALENDAR, *map(name_key, USUAL_NAMES["time"].split())}
_ANY_DATE = "date.*|.*date"


def could_be_time(name: str, sample: Iterable[str]) -> bool:
    texts = [text for text in sample if re.search(r"\d", text)]
    fits = (SINCE_1970.fullmatch(it) if NUMBER.fullmatch(it) else spelling_of(it) for it in texts)
    is_named_as_date = bool(texts and re.fullmatch(_ANY_DATE, name_key(name)))
    return name_key(name) in _TIME_KEYS or is_named_as_date or any(fits)


class Ordering:
    def __init__(self, rows: Rows, cases: Indices, reading: Reading) -> None:
        self._cases, self._reading = cases, reading
        self._rows = (
            ties.set_rank_apart(rows, reading) if reading.time else ties.by_ends(rows, cases)
        )
        self._in_file = np.argsort(cases * len(cases) + np.arange(len(cases)))  # by case, then row

    def sort(self) -> tuple[Indices, Times]:
        """Return the rows by case, then by time, then as ties are settled; and each row's time."""
        rows, cases, zone = self._rows, self._cases, self._reading.time_zone
        names = self._time_columns()
        times, order, is_sure = self._by_time_alone(names)
        try:
            instants = instants_of(times, zone)
        except ZoneError as error:
            rows.refuse(error.row, str(error))
        how = f"time {quoted(names)} as {times.how}"
        if times.clock == "calendar":
            how += " in UTC" if times.zoned else f" in {zone}" if zone else " with no zone"
        keys = ties.keys_of(rows, names, self._reading) if is_sure else None
        written, in_file = self._in_file, np.arange(len(cases))
        clocks = [instants, Instants(keys.values, keys.values)] if keys else [instants]
        if len(self._moved_by(order)) and all(it.run_backwards(written, cases) for it in clocks):
            written, in_file, how = written[::-1], in_file[::-1], f"{how}, newest first"
        # In a file that is wholly in order of time, any case shows when the clocks went back.
        micros = instants.settled(in_file, np.zeros_like(cases))
        if zone and (np.diff(micros[in_file]) < 0).any():
            micros = instants.settled(written, cases)
        if keys:
            written = written[np.argsort(keys.values[written], kind="stable")]
            how += f", ties by {quoted(keys.names)}"
        if written is not self._in_file or zone:
            order = self._order(micros, written)
        return order, times._replace(micros=micros, how=how, zoned=times.zoned or bool(zone))

    def _by_time_alone(self, names: list[str]) -> tuple[Times, Indices, bool]:
        """Return the times, their order, and whether they are sure enough to move a row."""
        try:
            times = self._read(names, self._reading.time_format)
        except BadTime as bad:
            self._refuse(bad.row, f"{bad}:" if bad.formats else f"{bad}; mend it, or", bad.formats)
        order = self._order(times.micros)
        moved = self._moved_by(order)
        if len(moved) and times.readings:
            read = {it: self._order(self._read(names, it).micros) for it in times.readings}
            if not self._reading.time or any((other != order).any() for other in read.values()):
                likeliest = sorted(read, key=lambda choice: len(self._moved_by(read[choice])))
                self._refuse(moved[0], "the two-digit years read two ways:", likeliest)
        if not (is_sure := self._may_move_rows(names, times)):
            if not len(moved) and times.micros.min() < UNDATED:  # another column may know better
                dated = (self._order(it.micros) for _, it in self._alternatives() if it.dated)
                moved = self._moved_by(next(dated, order))
            if len(moved):
                cause = f"{names[-1]!r} is no full date, so the place of this row is in doubt:"
                self._refuse(moved[0], cause, alone=names == self._rows.time)
        return times, order, is_sure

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

    def _order(self, micros: Micros, written: Indices | None = None) -> Indices:
        rows = self._in_file if written is None else written
        ranks = self._cases * len(self._cases) + np.unique(micros, return_inverse=True)[1]
        return rows[np.argsort(ranks[rows], kind="stable")]  # outruns lexsort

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
        return name_key(date) in _TIME_KEYS or self._rows.varies_within(date, self._cases)

    def _alternatives(self) -> Iterator[tuple[str, Times]]:
        """Yield the other options under which the times can be read, with what they give."""
        others = self._rows.other_times
        calendar = [name for part in CALENDAR for name in others if name_key(name) == part]
        singles = [(name,) for name in others[:MAX_TRIED]]
        joins = [(*before, *self._rows.time) for before in (calendar, *singles) if before]
        for names in dict.fromkeys([*joins, *singles]):
            option = f"--time {shell_word(','.join(names))}"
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
                ways.append(f"--time {shell_word(self._rows.time[0])} to sort by it alone")
        self._rows.refuse(row, f"{cause} give {', or '.join(ways)}")
