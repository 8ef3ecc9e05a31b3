"""Finding a table's header, its separator, and the columns that matter."""

import csv
import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

from mudserver.common.errors import UserError
from review.core.options import Reading

NO_COLUMN = "none"
SEPARATORS = ",;\t|"
MAX_TITLE_LINES = 100
MAX_HEADER_CHARACTERS = 1 << 18
# What begins at each line. A heading that a spreadsheet wrapped holds a line break, within quotes.
_ROW = r'(?<![^\r\n])(?!(?<=\r)\n)(?=((?:[^"\r\n]+|(?<![^,;\t| \r\n])"(?:[^"]|""){0,200}+"|")*+))'
# The best first. They are compared by `name_key`.
USUAL_NAMES = {
    "activity": "concept:name activity activity_name activity_id event:concept:name event_name "
    "event_type event task_name task action",
    "case": "case:concept:name case_id case case_name case_key case_number case_no trace_id trace "
    "process_instance_id process_instance episode_id episode session_id session",
    "time": "time:timestamp complete_timestamp timestamp event:time:timestamp event_timestamp "
    "end_timestamp complete_time end_time event_time date_time time time_of_day "
    "start_timestamp start_time date event_date end_date start_date",
}
LIFECYCLE_NAMES = ("lifecycle:transition", "event:lifecycle:transition", "lifecycle")


class Headings:
    """The names of a table's columns, and what each is for."""

    def __init__(self, cells: list[str], reading: Reading) -> None:
        self.cells, self._reading = cells, reading
        self.width, self._keys = sum(map(bool, self.cells)), list(map(name_key, self.cells))
        self.roles = [role for role in USUAL_NAMES if self._matches(self._wanted(role))]

    def by_role(self, source: str, place: str = "") -> dict[str, Any]:
        """Return the columns of the case, activity, time, features and lifecycle."""
        roles = {role: self._columns(role, source, place) for role in (*USUAL_NAMES, "features")}
        return roles | {"lifecycle": self._matches(LIFECYCLE_NAMES)[:1]}

    def _columns(self, role: str, source: str, place: str) -> list[str]:
        given, wanted = getattr(self._reading, role), self._wanted(role)
        if role in ("case", "time") and role not in self.roles and given in (None, NO_COLUMN):
            if given is None and self.width > len(self.roles) + len(self._wanted("features")):
                how = "as one episode" if role == "case" else "in the file's order"
                advice = f"if it has a {role} column, give --{role}"
                warnings.warn(f"{source} is read {how}; {advice}", stacklevel=2)
            return []
        searches = [wanted] if given is None else [[name] for name in wanted]
        for names in searches:
            if len(found := self._matches(names)) != 1:
                what = f"{role} column" if given is None else f"column {names[0]!r}"
                problem = f"more than one {what}; rename one" if found else f"no {what}"
                shown = ", ".join(cell[:40] for cell in self.cells[:50])
                advice = f"--{role} can name one of: {shown}"
                raise UserError(f"{source}{place}: {problem}; {advice}")
        return list(dict.fromkeys(self._matches(names)[0] for names in searches))

    def _wanted(self, role: str) -> list[str]:
        if role == "features":
            return split_names(self._reading.features, self.cells)
        if (given := getattr(self._reading, role)) is None:
            return USUAL_NAMES[role].split()
        return split_names([given], self.cells) or [given]

    def _matches(self, names: Iterable[str]) -> list[str]:
        """Return the columns of the first of these names that has any."""
        for name in names:
            for wanted, among in (name, self.cells), (name_key(name), self._keys):
                if wanted and wanted in among:
                    return [self.cells[at] for at, cell in enumerate(among) if cell == wanted]
        return []


class TableHeader(Headings):
    """A line, split at one separator, that may be the header."""

    def __init__(self, line: int, row: re.Match[str], separator: str, reading: Reading) -> None:
        super().__init__(split_cells(row[1][:MAX_HEADER_CHARACTERS], separator), reading)
        self.line, self.start, self.separator = line, row.start(), separator


def find_header(text: str, reading: Reading) -> TableHeader | None:
    """Take the line and separator that show most of the wanted columns, past any title."""
    headers = [
        TableHeader(line, row, separator, reading)
        for line, row in enumerate(islice(re.finditer(_ROW, text), MAX_TITLE_LINES + 1), 1)
        if row[1].strip(f"{SEPARATORS} ")
        for separator in [mark for mark in SEPARATORS if mark in row[1]] or ","
    ]

    def merit(header: TableHeader) -> tuple[bool, int, int]:
        # Below a line as wide as itself, `17,Task` is more likely a row than the header.
        alike = (other for other in headers if other.separator == header.separator)
        is_below = any(other.line < header.line and other.width >= header.width for other in alike)
        if is_below and len(header.roles) < len(USUAL_NAMES):
            return False, 0, 0
        return "activity" in header.roles, len(header.roles), header.width

    return max(headers, key=merit, default=None)


def is_table(lines: Sequence[str]) -> bool:
    """Say whether lines have known headings, or else words above as many cells with digits."""
    if (header := find_header("\n".join(lines), Reading())) is None:
        return False
    first, *rows = filter(None, lines[header.line - 1 :])
    widths = {len(split_cells(row, header.separator)) for row in rows}
    is_even = len(header.cells) > 1 and widths == {len(header.cells)}
    is_headed = not re.search(r"\d", first) and all(re.search(r"\d", row) for row in rows)
    return len(header.roles) > 1 or (is_even and (is_headed or "activity" in header.roles))


def split_names(given: Iterable[str], known: Sequence[str] = ()) -> list[str]:
    """Split lists such as `Age,Resource`, unless a column has that very name."""
    parts = (part for text in given for part in ([text] if text in known else text.split(",")))
    return list(dict.fromkeys(filter(None, map(str.strip, parts))))


def name_key(name: str) -> str:
    """Return a column's name without letter case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def split_cells(line: str, separator: str) -> list[str]:
    try:
        return [*map(str.strip, *csv.reader([line], delimiter=separator, skipinitialspace=True))]
    except csv.Error:
        return []
