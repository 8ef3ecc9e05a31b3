"""The room that imagining needs, and its rows as percepts."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial

import numpy as np

from mudserver.percepts import without_serial
from review.core.kernel import Array, grown
from review.predictors.futures import Futures
from review.predictors.hybrid.groups import MAX_OPEN
from review.predictors.hybrid.imagine import (
    DESK,
    FUTURE,
    MAX_FRESH,
    ROW,
    SENSATION,
    Sketchpad,
    index_symbols,
)
from review.predictors.hybrid.state import MAX_WORDS, NOBODY
from review.predictors.hybrid.vocabulary import Vocabulary
from review.predictors.timing import Request, Sampler
from review.predictors.timing.state import UNKNOWN

SPARE_ROWS = 1 << 14  # beyond those of the longest future


class SpellingIndex:
    """Finds a symbol by its words. It is brought up to date only for a forecast."""

    def __init__(self) -> None:
        self.slots, self.size = np.zeros(2, np.int32), 0

    def extend(self, symbols: Array, size: int) -> None:
        if 2 * size > len(self.slots):
            self.slots, self.size = np.zeros(1 << (4 * size).bit_length(), np.int32), 0
        index_symbols(self.slots, symbols, self.size, size)
        self.size = size


def sketchpad(
    vocabulary: Vocabulary, index: SpellingIndex, sampler: Sampler, request: Request
) -> Sketchpad:
    """Give the vocabulary its spare rows, the last of which stay blank, and set out the rest."""
    symbol_count, word_count = len(sampler.numbers), vocabulary.sizes.words
    vocabulary.symbols = grown(vocabulary.symbols, symbol_count + request.longest + 3)
    vocabulary.symbols[-1:].view(np.uint8).fill(0)
    vocabulary.words = grown(vocabulary.words, word_count + MAX_FRESH + MAX_WORDS + 1)
    desk = np.zeros(1, DESK)
    desk["indexed"], desk["idle"] = index.size, sampler.idle
    desk["known_symbols"], desk["known_words"] = symbol_count, word_count

    numbers = np.full(word_count + MAX_FRESH, UNKNOWN, np.int32)
    heads = np.zeros(len(sampler.clock.commands), np.int32)
    spellings = vocabulary.symbols["words"][:symbol_count]
    numbers[spellings[:, 1]] = sampler.numbers["actor"]
    numbers[spellings[:, 0]] = sampler.numbers["head"]
    heads[sampler.numbers["head"]] = spellings[:, 0]
    sensations = np.zeros(len(vocabulary.symbols), SENSATION)
    opened = vocabulary.symbols["sensation"][list(sampler.open.values())]
    sensations["was_open"][opened[opened != NOBODY]] = True
    desk["crowded"] = len(opened) >= MAX_OPEN
    rows, futures = np.empty(request.longest + SPARE_ROWS, ROW), np.zeros(request.samples, FUTURE)
    return Sketchpad(desk, index.slots, numbers, heads, sensations, rows, futures)


def gather(
    pad: Sketchpad,
    imagine_from: Callable[[int], int],
    vocabulary: Vocabulary,
    alphabet: Sequence[Hashable],
) -> Futures:
    """Run the kernel until every future is done."""
    parts, done, row_count = list[Array](), 0, 0
    while not parts or done < len(pad.futures):
        first, done = done, imagine_from(done)
        parts.append(pad.rows[: pad.desk["rows"][0]].view(np.int64).copy())
        pad.futures["end"][first:done] += row_count
        row_count += pad.desk["rows"][0]
    rows = np.concatenate(parts).view(ROW)

    is_new = rows["symbol"] == NOBODY
    symbols = np.empty(len(rows), np.intp)
    known, symbols[~is_new] = np.unique(rows["symbol"][~is_new], return_inverse=True)
    new: dict[tuple[int, ...], int] = {}
    symbols[is_new] = [
        new.setdefault(words, len(known) + len(new))
        for words in map(tuple, rows["words"][is_new].tolist())
    ]
    percepts = [alphabet[symbol] for symbol in known.tolist()]
    name = partial(_fresh_name, vocabulary)
    percepts += [vocabulary.percept(words, name) for words in new]
    bounds = np.append(0, pad.futures["end"])
    return Futures(percepts, symbols, rows["micros"].copy(), bounds, pad.futures["cut"])


def _fresh_name(vocabulary: Vocabulary, code: int) -> str:
    """Call a new word after its like, with a serial number that no known word has."""
    like, number = divmod(~code, MAX_FRESH)
    word = vocabulary.shown(like)
    stem = without_serial(word) if without_serial(word) != word else "new"
    serial = vocabulary.sizes.words + number
    while f"{stem}{serial}" in vocabulary:
        serial += MAX_FRESH
    return f"{stem}{serial}"
