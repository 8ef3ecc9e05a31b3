"""Writing logs, so that a kill or a full disk leaves a file that still reads."""

import gzip
import os
import sys
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

import msgspec

from mudserver.common.errors import UserError
from mudserver.common.files import written_whole
from mudserver.percepts.percept import Entry
from mudserver.percepts.reader import CHUNK_BYTES, LogParser, is_gzipped, open_bytes, read_chunks

_encoder = msgspec.json.Encoder()


def encode(entries: Sequence[Entry]) -> bytes:
    """Return the log's lines for these entries."""
    return _encoder.encode_lines(entries)


class LogWriter:
    """A log open for writing. It never overwrites; `append` first mends a cut tail.

    Entries are held until `flush`, or until they fill a chunk.
    """

    def __init__(self, path: str | os.PathLike[str], *, append: bool = False) -> None:
        self.path = Path(path)
        if append and self.path.is_file():
            with self.path.open("rb") as existing:
                _claim(existing.fileno(), self.path)
            _mend(self.path)
        try:
            self._file = self.path.open("ab" if append else "xb", buffering=0)
        except FileExistsError:
            raise UserError(f"{path} exists: choose another name, or give --append") from None
        _claim(self._file.fileno(), self.path)
        # Unlike GzipFile, this stamps no name or time, so that a seed decides every byte.
        self._gzip = zlib.compressobj(wbits=31) if is_gzipped(self.path) else None
        self._pending = bytearray()

    def write(self, entries: Sequence[Entry]) -> None:
        self._pending += encode(entries)
        if len(self._pending) >= CHUNK_BYTES:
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
        data, self._pending = bytes(self._pending), bytearray()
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
    parser = LogParser(str(path))
    size, unfinished_gzip = 0, False
    try:
        for chunk in read_chunks(path):
            parser.feed(chunk)
            size += len(chunk)
    except EOFError:
        unfinished_gzip = True
    ending = b""
    if parser.tail_is_cut():
        size -= len(parser.tail)
    elif parser.tail:
        ending = b"\n"
        parser.feed(ending)
    elif not unfinished_gzip:
        return
    if is_gzipped(path):
        _rewrite_gzip(path, size, ending)
    else:
        os.truncate(path, size)
        with path.open("ab") as file:
            file.write(ending)


def _rewrite_gzip(path: Path, size: int, ending: bytes) -> None:
    with (
        written_whole(path) as file,
        open_bytes(path) as old,
        gzip.GzipFile("", "wb", fileobj=file, mtime=0) as new,
    ):
        while size:
            size -= new.write(old.read1(min(size, CHUNK_BYTES)))
        new.write(ending)
