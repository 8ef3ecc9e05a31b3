"""XES, the process-mining standard (IEEE 1849): a trace is an episode."""

from array import array
from pathlib import Path
from typing import NoReturn
from xml.parsers import expat

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.cells import Cells, plain
from review.sources.events import NO_COLUMN, Events, feature_names
from review.sources.times import to_micros

MAX_DEPTH = 100
MAX_TAG_BYTES = 1 << 24
TRACE = "<trace>"  # the key of a trace's number, which its name need not be


def read(path: Path, reading: Reading) -> Stream:
    activity, time = reading.activity or "concept:name", reading.time or "time:timestamp"
    case, features = reading.case or TRACE, feature_names(reading.features)
    log = _Log(path, [activity, case, time, *features])
    log.parse()
    for key in (activity, reading.case, reading.time, *features):
        if key and key not in log.keys and key != NO_COLUMN and log.lines:
            known = ", ".join(sorted(log.keys - {TRACE})[:50])
            raise UserError(f"{path}: no event has the attribute {key!r}; there are: {known}")
    columns = {key: Cells.ended_by_nul(column) for key, column in log.columns.items()}
    return Events(
        place=log.place,
        activities=columns[activity],
        cases=None if case == NO_COLUMN else columns[case],
        micros=to_micros(columns[time], reading.time_format, log.place)
        if time in log.keys
        else None,
        features={key: columns[key] for key in features},
    ).stream(str(path))


class _Log:
    """Collects the wanted attributes of each event. Those of its trace have keys in `case:`."""

    def __init__(self, path: Path, keys: list[str]) -> None:
        self.columns = {key: bytearray() for key in keys}
        self.lines = array("q")
        self.keys: set[str] = set()
        self._path = path
        self._open: list[dict[str, str] | None] = []  # where each open element's attributes go
        self._events: list[dict[str, str]] = []  # of the open trace
        self._trace: dict[str, str] = {}
        self._traces = 0
        self._parser = expat.ParserCreate()

    def parse(self) -> None:
        parser = self._parser
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._doctype
        size = 0
        try:
            for chunk in read_chunks(self._path):
                parser.Parse(chunk)
                size += len(chunk)
                if size - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    self._refuse(f"a tag is longer than the limit of {MAX_TAG_BYTES:,} bytes")
            parser.Parse(b"", True)
        except EOFError:
            self._refuse("the gzip file is cut short")
        except expat.ExpatError as error:
            self._refuse(f"damaged or cut XML: {expat.ErrorString(error.code)}")
        except UserError:
            raise
        except (LookupError, ValueError) as error:
            self._refuse(f"{error}; save it as UTF-8")

    def place(self, row: int) -> str:
        return f"{self._path}, line {self.lines[row]}"

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        depth, own = len(self._open), None
        if "key" in attributes and depth:
            owner = self._open[-1]
            if owner is not None:
                owner[attributes["key"]] = attributes.get("value", "")
        elif (tag := tag.rpartition(":")[2]) == "event":
            self._events.append(own := {})
            self.lines.append(self._parser.CurrentLineNumber)
        elif tag == "trace":
            self._take_events()  # any that stand outside a trace
            own = self._trace
        elif not depth and tag != "log":
            self._refuse(f"XES begins with <log>, and this with <{tag}>")
        if depth >= MAX_DEPTH:
            self._refuse(f"elements nest deeper than the limit of {MAX_DEPTH}")
        self._open.append(own)

    def _end(self, tag: str) -> None:
        if self._open.pop() is self._trace or not self._open:
            self._take_events()

    def _take_events(self) -> None:
        events, self._events = self._events, []
        shared = {f"case:{key}": value for key, value in self._trace.items()}
        shared[TRACE] = str(self._traces)
        self._trace = {}
        if events:
            self._traces += 1
            self.keys.update(shared, *events)
            for key, column in self.columns.items():
                fallback = shared.get(key, "")
                cells = [f"{event.get(key, fallback).strip()}\0" for event in events]
                column += plain("".join(cells)).encode()

    def _doctype(self, name: str, system: str | None, public: str | None, inner: bool) -> None:
        if inner or system:
            self._refuse("XES has no DOCTYPE, and entities are never expanded; remove it")

    def _refuse(self, cause: str) -> NoReturn:
        raise UserError(f"{self._path}, line {self._parser.CurrentLineNumber}: {cause}") from None
