"""The text of a gzipped log, which `cat` may have joined from sound members and cut ones."""

import zlib
from collections.abc import Iterator

MAGIC = b"\x1f\x8b\x08"
LOG_START = b'{"percept_log"'
PROOF_BYTES = 1024  # hold any member's name and code tables, and the beginning of its text
PIECE_BYTES = 1 << 18


class Members:
    """Inflates bytes as they come. A member that was never finished ends where a log begins."""

    def __init__(self) -> None:
        self.cuts = 0  # unfinished members that others follow
        self._member: zlib._Decompress | None = None
        self._held = b""  # what may prove to begin a log

    @property
    def unfinished(self) -> bool:
        return bool(self._member or self._held)

    def inflate(self, data: bytes, last: bool = False) -> Iterator[bytes]:
        """Yield the text in bounded pieces, or raise zlib.error. With `last`, no more will come."""
        data, start, place = self._held + data, 0, -1
        while (place := data.find(MAGIC[:1], place + 1)) >= 0:
            if not MAGIC.startswith(data[place : place + len(MAGIC)]):
                continue
            begins_log = _begins_log(data[place : place + PROOF_BYTES])
            if begins_log is None and not last:
                break
            if begins_log:
                yield from self._text(data[start:place])
                self.cuts += self._member is not None
                self._member, start = None, place
        stop = len(data) if place < 0 else place
        self._held = data[stop:]
        yield from self._text(data[start:stop])

    def _text(self, data: bytes) -> Iterator[bytes]:
        text = b""
        while data or text:
            if self._member is None:
                if not (data := data.lstrip(b"\0")):  # padding, as gzip itself allows
                    return
                self._member = zlib.decompressobj(wbits=31)
            text = self._member.decompress(data, PIECE_BYTES)
            data = self._member.unconsumed_tail
            if self._member.eof:
                data, self._member = self._member.unused_data, None
            yield text


def _begins_log(data: bytes) -> bool | None:
    """Say whether a member with a log's header begins here; None if it is too soon to tell."""
    member = zlib.decompressobj(wbits=31)
    try:
        text = member.decompress(data, len(LOG_START))
    except zlib.error:
        return False
    undecided = len(text) < len(LOG_START) and len(data) < PROOF_BYTES and not member.eof
    return None if undecided else text == LOG_START
