"""What a page notes of its log, so as to know that log again even when it has grown."""

from contextlib import suppress
from hashlib import blake2b, sha256
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mudserver.percepts.reader import read_chunks
from review.core.stream import Stream


class Origin(NamedTuple):
    # A file that grows at its end still begins with these bytes, however it is read.
    size: int
    bytes_digest: str
    # A pipe, or an export that grows anywhere, still has these percepts up to this time.
    latest_micros: int
    percepts_digest: str

    @classmethod
    def of(cls, file: Path, stream: Stream) -> "Origin":
        latest = int(stream.steps["micros"][stream.positions].max())
        return cls(*_beginning(file), latest, _percepts_until(stream, latest))

    def is_start_of(self, file: Path, stream: Stream) -> bool:
        return (self.size > 0 and _beginning(file, self.size)[1] == self.bytes_digest) or (
            _percepts_until(stream, self.latest_micros) == self.percepts_digest
        )


def _beginning(file: Path, most: int | None = None) -> tuple[int, str]:
    """Return the size and digest of a file's first bytes. A pipe cannot be read again."""
    size, digest = 0, sha256()
    with suppress(EOFError):  # a gzip file that is still being written
        for chunk in read_chunks(file) if file.is_file() else ():
            wanted = chunk if most is None else chunk[: most - size]
            digest.update(wanted)
            size += len(wanted)
            if size == most:
                break
    return size, digest.hexdigest()


def _percepts_until(stream: Stream, latest_micros: int) -> str:
    """Return a digest of the percepts and their times, in whatever order the cases come."""
    words = (str(symbol).encode(errors="backslashreplace") for symbol in stream.alphabet)
    hashes = np.frombuffer(b"".join(blake2b(it, digest_size=8).digest() for it in words), "<i8")
    micros = stream.steps["micros"][stream.positions]
    timed = (hashes[stream.symbols] + micros)[micros <= latest_micros]
    return sha256(np.sort(timed).tobytes()).hexdigest()
