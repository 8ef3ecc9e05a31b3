"""`--record`: a percept log of each visit."""

import asyncio
import time
from collections.abc import Callable, Sequence
from itertools import count
from pathlib import Path

import structlog

from mudserver.common.errors import UserError
from mudserver.percepts import Entry, LogWriter

FLUSH_SECONDS = 0.25

log = structlog.get_logger()


class Recording:
    """A failure ends the recording, and never the player's visit."""

    def __init__(self, folder: Path, player: str) -> None:
        # An identifier holds only letters, digits and underscores, so it cannot leave the folder.
        stem = f"{player}-{time.strftime('%Y%m%d-%H%M%S', time.gmtime())}"
        paths = (folder / f"{stem}{f'_{n}' if n else ''}.jsonl" for n in count())
        self._writer: LogWriter | None = None
        self._flush_due = False
        try:
            self._writer = LogWriter(next(path for path in paths if not path.exists()))
        except (OSError, UserError) as error:
            log.error("not recording", player=player, cause=str(error))

    def write(self, entries: Sequence[Entry]) -> None:
        self._attempt(lambda writer: writer.write(entries))
        if not self._flush_due:
            self._flush_due = True
            asyncio.get_running_loop().call_later(FLUSH_SECONDS, self._flush)

    def close(self) -> None:
        self._attempt(LogWriter.close)
        self._writer = None

    def _flush(self) -> None:
        self._flush_due = False
        self._attempt(LogWriter.flush)

    def _attempt(self, step: Callable[[LogWriter], None]) -> None:
        try:
            if self._writer:
                step(self._writer)
        except UserError as error:
            self._writer = None
            log.error("recording stopped", cause=str(error))
