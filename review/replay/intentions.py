"""What a bot meant by its commands. It is read apart from the stream, which the models see."""

import warnings
from itertools import islice
from pathlib import Path

from mudserver.percepts import Intended, read_log
from mudserver.percepts.reader import INTENTION_KEY, LogFileParser
from review.core.stream import Stream


def read_intentions(file: Path, stream: Stream) -> dict[int, str]:
    """Return them by step. Only a log has a player, and a pipe cannot be read twice."""
    if not (stream.has_player and file.is_file() and _mentions_any(file)):
        return {}
    with warnings.catch_warnings(action="ignore"):  # the first reading has warned of any cut
        entries = islice(read_log(file, intentions=True), len(stream.steps))  # it may have grown
        return {step: it.intention for step, it in enumerate(entries) if isinstance(it, Intended)}


def _mentions_any(file: Path) -> bool:
    tail = b""
    for text in LogFileParser(file).texts_of(file):
        if INTENTION_KEY in (text := tail + text):
            return True
        tail = text[-len(INTENTION_KEY) :]
    return False
