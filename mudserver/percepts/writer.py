"""Writing logs, so that a kill or a full disk leaves a file that still reads."""

import gzip
import math
import os
import stat
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from io import FileIO
from pathlib import Path
from typing import Self

import msgspec

from mudserver.common.errors import UserError
from mudserver.common.files import written_whole
from mudserver.percepts.percept import Entry, Header, Percept
from mudserver.percepts.reader import LogFileParser, is_gzipped
from mudserver.percepts.sensations import Tracker

BATCH = 4096  # entries

_encoder = msgspec.json.Encoder()


def encode(entries: Sequence[Entry]) -> bytes:
    """Return the log's lines for these entries."""
    return _encoder.encode_lines(entries)


class LogWriter:
    """A log open for writing. It never overwrites; `append` first mends a cut tail.

    Entries are held until `flush`, or until they fill a batch. If the file is emptied meanwhile, as
    when logs are rotated, it begins again with the header and the open sensations.
    """

    def __init__(self, path: str | os.PathLike[str], *, append: bool = False) -> None:
        self.path = Path(path)
        if append and self.path.is_file():
            with self.path.open("rb") as existing:
                _claim(existing.fileno(), self.path)
            _mend(self.path)
        try:
            self._file = FileIO(self.path, "a" if append else "x", opener=_open_at_end)
        except FileExistsError:
            raise UserError(f"{path} exists: choose another name, or give --append") from None
        _claim(self._file.fileno(), self.path)
        self._size = self._size_now()
        self._gzip = self._compressor()
        self._pending: list[Entry] = []
        self._tracker = Tracker()  # as of the latest entry stored

    def write(self, entries: Sequence[Entry]) -> None:
        self._pending += entries
        if len(self._pending) >= BATCH:
            self.flush()

    def flush(self) -> None:
        """Hand everything written so far to the operating system."""
        if self._pending:
            self._store(zlib.Z_SYNC_FLUSH)

    def close(self) -> None:
        if not self._file.closed:
            self._store(zlib.Z_FINISH)
            self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _store(self, gzip_mode: int) -> None:
        entries, self._pending = self._pending, []
        if self._size_now() >= self._size:
            self._append(encode(entries), gzip_mode)
        while self._size_now() < self._size:  # emptied before that write, or during it
            self._size, self._gzip = self._file.truncate(0), self._compressor()
            self._append(encode([*self._opening(entries), *entries]), gzip_mode)
        self._tracker.follow(entries)

    def _append(self, data: bytes, gzip_mode: int) -> None:
        if self._gzip:
            data = self._gzip.compress(data) + self._gzip.flush(gzip_mode)
        stored = 0
        try:
            while stored < len(data):
                stored += self._file.write(data[stored:])
        except OSError as error:
            with self._file, suppress(OSError):
                if not self._gzip:
                    partial_line = stored - data.rfind(b"\n", 0, stored) - 1
                    self._file.truncate(self._file.tell() - partial_line)
            raise UserError(
                f"cannot write {self.path}: {error.strerror}; what was written is readable"
            ) from None
        self._size += stored

    def _size_now(self) -> float:
        """A pipe or a device has no size, and is never emptied."""
        status = os.fstat(self._file.fileno())
        return status.st_size if stat.S_ISREG(status.st_mode) else math.inf

    def _compressor(self) -> "zlib._Compress | None":
        # Unlike GzipFile, this stamps no name or time, so that a seed decides every byte.
        return zlib.compressobj(wbits=31) if is_gzipped(self.path) else None

    def _opening(self, entries: Sequence[Entry]) -> list[Entry]:
        """Return what must come before these entries in an empty file."""
        header, sensations = self._tracker.header, self._tracker.open
        if not (entries and header) or isinstance(entries[0], Header):
            return []
        return [header, *(Percept(entries[0].t, "+", *sensation) for sensation in sensations)]


def _open_at_end(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_APPEND, 0o666)


def _claim(descriptor: int, path: Path) -> None:
    """Keep other writers away while a file is open: to them, a live log would look cut."""
    if sys.platform != "win32" and path.is_file():
        import fcntl

        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise UserError(f"{path} is being written by another program") from None
        except OSError:
            pass  # some file systems have no locks


def _mend(path: Path) -> None:
    """Leave a log ending in a whole line. Anything but a log raises, and is left alone."""
    parser, size = LogFileParser(path), 0
    for text in parser.texts_of(path):
        parser.feed(text)
        size += len(text)
    ending = b""
    if parser.tail_is_cut():
        size -= len(parser.tail)
    elif parser.tail:
        ending = b"\n"
        parser.feed(ending)
    elif not parser.gzip_is_cut:
        return
    if is_gzipped(path):
        _rewrite_gzip(path, size, ending)
    else:
        os.truncate(path, size)
        with path.open("ab") as file:
            file.write(ending)


def _rewrite_gzip(path: Path, size: int, ending: bytes) -> None:
    with written_whole(path) as file, gzip.GzipFile("", "wb", fileobj=file, mtime=0) as new:
        for text in LogFileParser(path).texts_of(path):
            size -= new.write(text[:size])
        new.write(ending)
