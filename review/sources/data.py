"""Whatever the Python interface takes as data, to a stream."""

from collections.abc import Hashable, Iterable, Iterator
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import BARE_HEADER, Stream
from review.sources import read_stream
from review.sources.lifecycle import named_alike

# A file's name, a DataFrame, a stream, lists of symbols, or any symbols, among which a `Header`
# begins an episode.
Data: TypeAlias = str | PathLike[str] | Stream | Iterable[Hashable | Iterable[Hashable]]


def streams_of(
    data: Iterable[Data], reading: Reading, learned: Iterable[Hashable] = ()
) -> list[Stream]:
    """Read all that one model will meet, with activities named alike and as it has `learned`."""
    return named_alike([stream_of(each, reading) for each in data], learned)


def stream_of(data: Data, reading: Reading) -> Stream:
    if isinstance(data, str | PathLike):
        return read_stream(data, reading)
    if hasattr(data, "columns"):  # whose iteration would give the columns' names
        from review.sources.frames import stream_of_frame  # which needs pandas

        return stream_of_frame(data, reading)
    if isinstance(data, Stream):
        return data
    stream = Stream.of(_entries(data))
    if any(isinstance(symbol, Stream) for symbol in stream.alphabet):
        raise UserError("give one stream; train, folds and by_episode choose among its episodes")
    return stream


def _entries(data: Iterable[Any]) -> Iterator[Hashable]:
    """Take each list or array as an episode. A tuple is hashable, and so is one symbol."""
    for item in data:
        is_sequence = type(item).__hash__ is None and hasattr(item, "__getitem__")
        if is_sequence and not isinstance(item, dict):
            yield BARE_HEADER
            yield from item.tolist() if isinstance(item, np.ndarray) else item
        else:
            yield item
