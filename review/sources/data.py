"""Whatever the Python interface takes as data, to a stream."""

from collections.abc import Hashable, Iterable, Iterator
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from mudserver.common.errors import UserError
from review.core.options import Reading
from review.core.stream import BARE_HEADER, Stream
from review.sources import read_stream

# A file's name, a stream, lists of symbols, or any symbols, where a `Header` begins an episode.
Data: TypeAlias = str | PathLike[str] | Stream | Iterable[Hashable | Iterable[Hashable]]


def stream_of(data: Data, reading: Reading) -> Stream:
    if isinstance(data, str | PathLike):
        return read_stream(data, reading)
    if hasattr(data, "columns"):  # whose iteration would give the columns' names
        raise UserError("give one column of a DataFrame, or save it as CSV to have cases and times")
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
