"""Reading logs: whole files, growing files and connections all go through one parser."""

import gzip
import math
import warnings
import zlib
from codecs import BOM_UTF8
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from os import PathLike
from pathlib import Path

import msgspec

from mudserver.common.errors import UserError
from mudserver.percepts.members import LOG_START, Members
from mudserver.percepts.percept import FORMAT_VERSION, MICROS, Entry, Header, Intended, Percept

MAX_LINE_BYTES = 1 << 20
CHUNK_BYTES = 1 << 18
INTENTION_KEY = b'"intention"'

_decode_percept = msgspec.json.Decoder(Percept).decode
_decode_intended = msgspec.json.Decoder(Intended).decode
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_UNDECODABLE = (msgspec.DecodeError, UnicodeDecodeError, RecursionError)


class LogParser:
    """Turns a log's bytes, in pieces of any size, into checked headers and percepts."""

    def __init__(self, source: str) -> None:
        self.source = source
        self.lines = 0
        self.tail = b""  # what follows the last line end
        self.cuts: set[int] = set()  # the lines at which an episode broke off
        self._latest: float | None = None  # None until the first header

    def feed(self, data: bytes) -> list[Entry]:
        """Return the entries on the lines that `data` completes."""
        *lines, self.tail = (self.tail + data).split(b"\n")
        entries: list[Entry] = []
        for line in lines:
            self.lines += 1
            try:
                entry = self._parse(line)
            except _UNDECODABLE as error:
                entries += self._joined(line, error)
                continue
            if entry is not None:
                entries.append(entry)
        if len(self.tail) > MAX_LINE_BYTES:
            self.lines += 1
            raise self._damage(f"longer than the limit of {MAX_LINE_BYTES:,} bytes")
        return entries

    def tail_is_cut(self) -> bool:
        """Say whether the input stops in the middle of a line, and not just before its end."""
        return self._is_cut(self.tail)

    def _joined(self, line: bytes, error: Exception) -> list[Entry]:
        """Read a line on which `cat` has put a header after a log that lacked its last line end."""
        ending, *headers = line.split(LOG_START)
        parts = deque([ending, *(LOG_START + header for header in headers)])
        entries = []
        try:
            while parts:
                part = parts.popleft()
                if parts and self._is_cut(part):
                    self.cuts.add(self.lines)
                elif entry := self._parse(part):
                    entries.append(entry)
        except _UNDECODABLE:
            raise self._damage(_explain(line, error)) from None
        return entries

    def _is_cut(self, line: bytes) -> bool:
        tail = line.removeprefix(BOM_UTF8).strip()
        if self._latest is None and not LOG_START.startswith(tail[: len(LOG_START)]):
            return False  # some other kind of file, which is an error and not a cut
        if tail.endswith(b"\0"):
            return True  # a crash can leave NULs where the last blocks should be
        # A number that is cut after its point, sign or `e` lacks a digit too.
        return tail.startswith(b"{") and (_is_unfinished(tail) or _is_unfinished(tail + b"0"))

    def _parse(self, line: bytes) -> Entry | None:
        if not line.startswith(b"{"):
            line = line.removeprefix(BOM_UTF8)  # on any line, since `cat` joins logs
            if not line.strip():
                return None
        if line.find(b'"percept_log"') >= 0 and "percept_log" in (keys := _decode_keys(line)):
            return self._begin_episode(line, bytes(keys["percept_log"]))
        percept = _decode_percept(line)
        latest = self._latest
        if latest is None:
            raise self._damage('a log must begin with a header, such as {"percept_log":1}')
        if percept.t < latest and round(percept.t * MICROS) < round(latest * MICROS):
            raise self._damage(f"time falls from {latest} to {percept.t} within an episode")
        self._latest = percept.t
        return percept

    def _begin_episode(self, line: bytes, version_text: bytes) -> Header:
        version = msgspec.json.decode(version_text)
        if type(version) is int and version > FORMAT_VERSION:
            raise self._damage(
                f"log format version {version} is newer than {FORMAT_VERSION}, "
                "the newest that this Paperville reads: upgrade it"
            )
        if version != FORMAT_VERSION or type(version) is not int:
            raise self._damage(f"percept_log must be a format version, such as {FORMAT_VERSION}")
        self._latest = -math.inf
        return msgspec.json.decode(line, type=Header)

    def _damage(self, cause: str) -> UserError:
        return UserError(f"{self.source}, line {self.lines}: {cause}")


def _is_unfinished(line: bytes) -> bool:
    try:
        _decode_keys(line)
    except _UNDECODABLE as error:
        return "truncated" in str(error)
    return False


def _explain(line: bytes, error: Exception) -> str:
    try:
        line.decode()
    except UnicodeDecodeError:
        return "not UTF-8 text (save it as UTF-8; the name of a gzipped log must end in .gz)"
    if b"\r" in line.strip():
        return "lines end in a bare CR; save the log with LF or CRLF line ends"
    return f"not a percept or a header: {error}"


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def open_bytes(path: Path) -> BufferedIOBase:
    """Open a file for reading, through gzip when its name ends in .gz."""
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def read_chunks(path: Path) -> Iterator[bytes]:
    """Yield a file's content. A cut gzip file yields all that it can, then raises EOFError."""
    line = 1
    with open_bytes(path) as file:
        try:
            while chunk := file.read1(CHUNK_BYTES):
                line += chunk.count(b"\n") if is_gzipped(path) else 0
                yield chunk
        except (gzip.BadGzipFile, zlib.error) as error:
            if str(error).endswith(r"(b'\x1f')"):  # cut within the two bytes that mark gzip
                raise EOFError from None
            raise UserError(f"{path}, line {line}: not a sound gzip file: {error}") from None


class LogFileParser(LogParser):
    """Takes the bytes of a file, which are gzipped if its name ends in .gz."""

    def __init__(self, path: Path, source: str | None = None) -> None:
        super().__init__(source or str(path))
        self.members = Members() if is_gzipped(path) else None

    def texts(self, data: bytes, last: bool = False) -> Iterator[bytes]:
        """Yield the text to `feed`. With `last`, no more bytes will come."""
        if self.members is None:
            yield data
            return
        try:
            cuts = self.members.cuts
            for text in self.members.inflate(data, last):
                if self.members.cuts > cuts:
                    cuts = self.members.cuts
                    self.cuts.add(self.lines + 1)
                yield text
        except zlib.error as error:
            self.lines += 1
            raise self._damage(f"not a sound gzip file, here or further on: {error}") from None

    def texts_of(self, path: Path) -> Iterator[bytes]:
        with path.open("rb") as file:
            while data := file.read1(CHUNK_BYTES):
                yield from self.texts(data)
        yield from self.texts(b"", last=True)

    @property
    def gzip_is_cut(self) -> bool:
        return self.members is not None and self.members.unfinished


class _IntentionParser(LogFileParser):
    def _parse(self, line: bytes) -> Entry | None:
        entry = super()._parse(line)
        if isinstance(entry, Percept) and entry.kind == "A" and INTENTION_KEY in line:
            with suppress(*_UNDECODABLE):  # what is not text is an unknown key, as it always was
                return _decode_intended(line.removeprefix(BOM_UTF8))
        return entry


def read_log(path: str | PathLike[str], *, intentions: bool = False) -> Iterator[Entry]:
    """Yield a log's headers and percepts. A cut log is read up to the cut, with a warning.

    Intentions are left out, so that nothing learns from them. With `intentions`, a command that
    has one comes as an `Intended`.
    """
    parser = (_IntentionParser if intentions else LogFileParser)(Path(path), str(path))
    for text in parser.texts_of(Path(path)):
        yield from parser.feed(text)
    if parser.gzip_is_cut or parser.tail_is_cut():
        parser.cuts.add(parser.lines + 1)
    last_line = parser.lines + 1
    if not parser.tail_is_cut():
        yield from parser.feed(b"\n")
    for line in sorted(parser.cuts):
        rest = "up to the cut" if line == last_line else "on from the next header"
        warnings.warn(f"{path} is cut short at line {line}; read {rest}", stacklevel=2)
