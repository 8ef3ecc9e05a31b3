"""Following a file that grows, and that may be missing, mended or replaced at any moment."""

import os
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

from mudserver.common.errors import UserError
from mudserver.percepts import Entry, Header, Percept
from mudserver.percepts.reader import CHUNK_BYTES, LogFileParser, is_gzipped
from review.core.options import Protocol, Reading
from review.core.stream import Stream
from review.evaluation.plan import plan
from review.evaluation.views import find_player
from review.sources import read_stream

WITNESS_BYTES = 4096


class Replaced(Exception):
    """What was read is no longer what the file holds, so following must start again."""


class LogFollower:
    """Reads each part of a log once. The file is open only while it is being read."""

    def __init__(self, path: Path, protocol: Protocol) -> None:
        self.share_read = 0.0
        self._path, self._protocol = path, protocol
        self._parser = LogFileParser(path)
        self._offset = 0
        self._identity = 0
        self._witness = b""  # the bytes just before the offset
        self._header = Header(1)
        self._held: list[Entry] | None = None if protocol.player is None else []

    def news(self, last: bool = False) -> Stream | None:
        """Return the steps of the next part, if any has come. With `last`, no more will."""
        with self._path.open("rb") as file:
            data = self._read(file)
        parser = self._parser
        entries = [entry for text in parser.texts(data) for entry in parser.feed(text)]
        if last and self.share_read == 1 and parser.tail and not parser.tail_is_cut():
            entries += parser.feed(b"\n")
        if self._held is not None:
            entries = self._from_first_sight(entries, last and self.share_read == 1)
        return self._viewed(entries) if entries else None

    def _read(self, file: BinaryIO) -> bytes:
        status = os.fstat(file.fileno())
        file.seek(self._offset - len(self._witness))
        if self._offset and (
            status.st_ino != self._identity or file.read(len(self._witness)) != self._witness
        ):
            raise Replaced
        data = file.read(CHUNK_BYTES // 4 if is_gzipped(self._path) else CHUNK_BYTES * 4)
        self._identity, self._witness = status.st_ino, (self._witness + data)[-WITNESS_BYTES:]
        self._offset += len(data)
        self.share_read = self._offset / status.st_size if self._offset < status.st_size else 1
        return data

    def _from_first_sight(self, entries: list[Entry], is_all: bool) -> list[Entry]:
        """Hold the log back until the player is seen, since a name may lack its serial."""
        assert self._held is not None
        self._held += entries
        try:
            seen = Stream.of(self._held if is_all else entries, str(self._path))
            self._protocol = replace(
                self._protocol, player=find_player(seen, self._protocol.player)
            )
        except UserError:
            if is_all:
                raise
            return []
        entries, self._held = self._held, None
        return entries

    def _viewed(self, entries: list[Entry]) -> Stream:
        # A protocol takes whole logs, so the part is framed by its header and an action.
        headers = [self._header, *(entry for entry in entries if isinstance(entry, Header))]
        self._header = headers[-1]
        action = Percept(0.0, "A", "", (self._protocol.player or self._header.player or "",))
        framed = Stream.of([headers[0], *entries, action], str(self._path))
        return plan(framed, self._protocol)[0][0].stream[1:-1]


class WholeFileFollower:
    """Reads a file in another format whole whenever it changes: a new row may belong anywhere."""

    share_read = 1.0

    def __init__(self, path: Path, protocol: Protocol, reading: Reading) -> None:
        self._path, self._protocol, self._reading = path, protocol, reading
        self._version: tuple[int, int] | None = None

    def news(self, last: bool = False) -> Stream | None:
        status = self._path.stat()
        version = status.st_mtime_ns, status.st_size
        if self._version is None:
            self._version = version
            return plan(read_stream(self._path, self._reading), self._protocol)[0][0].stream
        if version != self._version:
            raise Replaced
        return None
