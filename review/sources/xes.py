"""XES, the process-mining standard (IEEE 1849): a trace is an episode."""

from pathlib import Path
from sys import intern
from typing import NoReturn
from xml.parsers import expat

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts.reader import read_chunks
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.decoding import plain
from review.sources.events import stream_of_rows
from review.sources.header import NO_COLUMN, split_names
from review.sources.rows import Rows

MAX_DEPTH = 100
MAX_TAG_BYTES = 1 << 24
NAME, LIFECYCLE, TIME = "concept:name", "lifecycle:transition", "time:timestamp"
TRACE = "<trace>"  # the key of a trace's number, which its name need not be
TRACE_NAME = f"case:{NAME}"


def read(path: Path, reading: Reading) -> Stream:
    activity = split_names([reading.activity or NAME]) or [NAME]
    time = [] if reading.time == NO_COLUMN else split_names([reading.time or TIME])
    case = [] if reading.case == NO_COLUMN else split_names([reading.case or TRACE])
    features, label = split_names(reading.features), TRACE_NAME if case == [TRACE] else None
    # A default for these would make many events one activity or one case, or move them to 1970.
    own = {activity[0], *case, *time, TRACE_NAME}
    log = _Log(path, [*own, *activity, LIFECYCLE, *features], own)
    log.parse()
    for key in (*activity, *case, *(time if reading.time else ()), *features):
        if key not in log.keys and log.lines:
            known = ", ".join(sorted(log.keys - {TRACE})[:50])
            raise UserError(f"{path}: no event has the attribute {key!r}; name one of: {known}")
    columns = {key: np.array(column, object) for key, column in log.columns.items()}
    time = [key for key in time if key in log.keys]
    lines = np.array(log.lines, np.int32)
    rows = Rows(str(path), lines, columns, activity, case, time, features, [LIFECYCLE], label=label)
    if label and (astray := columns[TRACE] == "").any():
        advice = "put it in one, or name its case's attribute with --case, or give --case none"
        rows.refuse(astray.argmax(), f"this event is in no trace; {advice}")
    return stream_of_rows(rows, reading)


class _Log:
    """Collects the wanted attributes of each event. Those of its trace have keys in `case:`."""

    def __init__(self, path: Path, keys: list[str], without_default: set[str]) -> None:
        self.columns: dict[str, list[str]] = {key: [] for key in keys}
        self.lines: list[int] = []  # where each event begins
        self.keys: set[str] = set()  # of every attribute met, wanted or not
        self._path, self._parser = path, expat.ParserCreate()
        self._without_default = without_default
        self._open: list[dict[str, str] | None] = []  # where each open element's attributes go
        self._events: list[dict[str, str]] = []  # of the open trace
        self._trace: dict[str, str] = {}
        self._globals: dict[str, dict[str, str]] = {"trace": {}, "event": {}}

    def parse(self) -> None:
        parser, size = self._parser, 0
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.StartDoctypeDeclHandler = self._doctype
        try:
            for chunk in read_chunks(self._path):
                parser.Parse(chunk)
                size += len(chunk)
                if size - parser.CurrentByteIndex > MAX_TAG_BYTES:
                    self._refuse(f"a tag is longer than the limit of {MAX_TAG_BYTES:,} bytes")
            parser.Parse(b"", True)
        except EOFError:
            self._refuse("the gzip file is cut short; copy or pack it again")
        except expat.ExpatError as error:
            self._refuse(f"damaged or cut XML: {expat.ErrorString(error.code)}; mend it")
        except UserError:
            raise
        except (LookupError, ValueError) as error:
            self._refuse(f"{error}; save it as UTF-8")

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        depth, own = len(self._open), None
        if "key" in attributes and depth:
            if (owner := self._open[-1]) is not None:
                owner[attributes["key"]] = attributes.get("value", "")
        elif (tag := tag.rpartition(":")[2]) == "event":
            self._events.append(own := {})
            self.lines.append(self._parser.CurrentLineNumber)
        elif tag == "trace":
            self._take_events(in_trace=False)
            own = self._trace
        elif tag == "global":
            own = self._globals.get(attributes.get("scope", "event"), {})
        elif not depth and tag != "log":
            self._refuse(f"XES begins with <log>, and this with <{tag}>; export it as XES or CSV")
        if depth >= MAX_DEPTH:
            self._refuse(f"elements nest deeper than the limit of {MAX_DEPTH}")
        self._open.append(own)

    def _end(self, tag: str) -> None:
        if (in_trace := self._open.pop() is self._trace) or not self._open:
            self._take_events(in_trace)

    def _take_events(self, in_trace: bool) -> None:
        trace, self._trace = self._trace, {}
        events, self._events = self._events, []
        if events:
            shared = {
                key: value
                for key, value in (
                    self._globals["event"] | _of_case(self._globals["trace"])
                ).items()
                if key not in self._without_default and value != "__INVALID__"
            }
            shared |= _of_case(trace) | {TRACE: str(len(self.lines)) if in_trace else ""}
            self.keys.update(shared, *events)
            for key, column in self.columns.items():
                fallback = shared.get(key, "")
                column += [intern(plain(event.get(key, fallback)).strip()) for event in events]

    def _doctype(self, name: str, system: str | None, public: str | None, inner: bool) -> None:
        if inner or system:
            self._refuse("XES has no DOCTYPE, and entities are never expanded; remove it")

    def _refuse(self, cause: str) -> NoReturn:
        raise UserError(f"{self._path}, line {self._parser.CurrentLineNumber}: {cause}") from None


def _of_case(attributes: dict[str, str]) -> dict[str, str]:
    return {f"case:{key}": value for key, value in attributes.items()}
