"""Finding a table's header, its separator, and the columns that matter."""

import csv
import re
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import islice

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.sources.events import NO_COLUMN, feature_names

SEPARATORS = ",;\t|"
_BLANK = f"{SEPARATORS} \r\n"
_LINE = re.compile(rb"[^\r\n]*(?:\r\n?|\n)")
# A heading that was wrapped in a spreadsheet holds a line break, within quotes.
_ROW = re.compile(rb'(?:[^"\r\n]+|(?<![^,;\t| \r\n])"(?:[^"]|""){0,200}+"|")*+(?:\r\n?|\n)')
MAX_TITLE_LINES = 100
MAX_HEADER_BYTES = 1 << 18
# The best first. Letter case, spaces and punctuation do not count.
USUAL_NAMES = {
    "case": "case:concept:name case_id case case_name case_key case_number case_no trace_id trace "
    "process_instance_id process_instance episode_id episode session_id session",
    "activity": "concept:name activity activity_name activity_id event:concept:name event_name "
    "event_type event task_name task action",
    "time": "time:timestamp complete_timestamp timestamp event:time:timestamp event_timestamp "
    "end_timestamp complete_time end_time event_time date_time time time_of_day "
    "start_timestamp start_time date event_date end_date start_date",
}


@dataclass(frozen=True)
class TableHeader:
    source: str
    line: int  # its last
    span: tuple[int, int]  # in bytes
    separator: str
    cells: Sequence[str]

    @classmethod
    def find(cls, data: bytearray, source: str, reading: Reading) -> "TableHeader":
        """Take the line and separator that show most of the wanted columns, past any title."""
        lines = islice(_LINE.finditer(data), MAX_TITLE_LINES + 1)
        rows = (_ROW.match(data, line.start()) or line for line in lines)
        headers = [
            cls(
                source,
                above + len(row[0].splitlines()),
                row.span(),
                separator,
                _split(text, separator),
            )
            for above, row in enumerate(rows)
            if (text := row[0][:MAX_HEADER_BYTES].decode(errors="ignore")).strip(_BLANK)
            for separator in [mark for mark in SEPARATORS if mark in text] or ","
        ]
        if not headers:
            raise UserError(f"{source} holds no events")

        def merit(header: TableHeader) -> tuple[bool, int, int]:
            found = [role for role in USUAL_NAMES if header.matches(_wanted(role, reading))]
            # Below a line as wide as itself, `17,Task` is more likely a row than the header.
            if len(found) < len(USUAL_NAMES) and any(map(header._could_follow, headers)):
                return False, 0, 0
            return "activity" in found, len(found), header._width

        return max(headers, key=merit)

    def matches(self, names: Iterable[str]) -> list[int]:
        """Return the columns of the first of these names that has any."""
        for name in names:
            for wanted, among in (name, self.cells), (_key(name), self._keys):
                if wanted and wanted in among:
                    return [index for index, cell in enumerate(among) if cell == wanted]
        return []

    def column(self, role: str, reading: Reading) -> int | None:
        """Return where the case, the activity or the time stands, if the table has it."""
        given, found = getattr(reading, role), self.matches(_wanted(role, reading))
        if role != "activity" and not found and given in (None, NO_COLUMN):
            return None
        return self._only(found, f"column {given!r}" if given else f"{role} column", role)

    def date_beside(self, time: int) -> int | None:
        """Return the column that would hold the date, if this one held only the time of day."""
        dated = (key for key in self._keys if key.startswith("date") or key.endswith("date"))
        names = [self._keys[time].replace("time", "date"), "date", "day", *dated]
        return next(iter(self.matches(name for name in names if name != self._keys[time])), None)

    def features(self, reading: Reading) -> dict[str, int]:
        names = feature_names(reading.features, self.cells)
        found = (self._only(self.matches([name]), f"column {name!r}", "features") for name in names)
        return {self.cells[index]: index for index in found}

    def warn_of_missing(self, reading: Reading) -> None:
        """Point out a case or a time that may be there under an unusual name."""
        found = {role: self.column(role, reading) for role in USUAL_NAMES}
        used = {*found.values(), *self.features(reading).values()}
        if any(cell for index, cell in enumerate(self.cells) if index not in used):
            for role, so in ("case", "as one episode"), ("time", "in the file's order"):
                if found[role] is None and getattr(reading, role) is None:
                    message = (
                        f"{self.source} is read {so}; if it has a {role} column, give --{role}"
                    )
                    warnings.warn(message, stacklevel=2)

    @cached_property
    def _keys(self) -> list[str]:
        return list(map(_key, self.cells))

    @cached_property
    def _width(self) -> int:
        return sum(map(bool, self.cells))

    def _could_follow(self, other: "TableHeader") -> bool:
        alike = other.separator == self.separator
        return alike and other.line < self.line and other._width >= self._width

    def _only(self, found: Sequence[int], what: str, option: str) -> int:
        if len(found) == 1:
            return found[0]
        shown = ", ".join(cell[:40] for cell in self.cells[:50])
        problem = f"more than one {what}; rename one" if found else f"no {what}"
        raise UserError(
            f"{self.source}, line {self.line}: {problem}; --{option} can name one of: {shown}"
        )


def _wanted(role: str, reading: Reading) -> list[str]:
    given: str | None = getattr(reading, role)
    return USUAL_NAMES[role].split() if given is None else [given]


@lru_cache
def _key(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


def _split(line: str, separator: str) -> list[str]:
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return []
    return [cell.strip() for cell in cells]
