"""A column of text, held as spans of one buffer: a million rows make no million strings."""

from collections.abc import Sequence
from typing import NamedTuple, Self
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import UserError
from review.core.kernel import Array, helper, kernel, mix, wide

MAX_BYTES = 2_000_000_000  # so that spans fit 32 bits
AS_IT_IS = bytes(range(256))
Codes = NDArray[np.int32]


class Cells(NamedTuple):
    data: Array  # UTF-8
    spans: Array  # a start and a stop for each row

    @classmethod
    def of(cls, texts: Sequence[str]) -> Self:
        return cls.ended_by_nul(bytearray("\0".join([*texts, ""]).encode()))

    @classmethod
    def ended_by_nul(cls, buffer: bytearray) -> Self:
        check_size(len(buffer), "a column")
        data = np.frombuffer(buffer, np.uint8)
        stops = np.flatnonzero(data == 0)
        return cls(data, np.column_stack((np.append(0, stops + 1)[:-1], stops)).astype(np.int32))

    @property
    def empty(self) -> NDArray[np.bool_]:
        return np.equal(self.spans[:, 0], self.spans[:, 1])

    def texts(self, rows: slice | Sequence[int] | Codes = slice(None)) -> list[str]:
        data, (starts, stops) = self.data.data, self.spans[rows].T.tolist()
        return [str(data[start:stop], "utf-8") for start, stop in zip(starts, stops, strict=True)]

    def coded(self, fold: bytes = AS_IT_IS) -> tuple[Codes, Codes]:
        """Number the distinct texts as they come. Return each row's number, and each first row.

        Texts count as the same if they are after `bytes.translate(fold)`.
        """
        codes, firsts = np.empty((2, len(self.spans)), np.int32)
        slots = np.zeros(2 << len(codes).bit_length(), np.int32)
        count = _number(self.data, self.spans, np.frombuffer(fold, np.uint8), slots, codes, firsts)
        return codes, firsts[:count]


def plain(text: str) -> str:
    """Give one spelling to texts that look the same."""
    return text if text.isascii() else normalize("NFC", text).replace("\xa0", " ")


def check_size(size: int, what: object) -> None:
    if size > MAX_BYTES:
        raise UserError(f"{what} holds more than the limit of {MAX_BYTES:,} bytes of text")


@kernel
def _number(
    data: Array, spans: Array, fold: Array, slots: Array, codes: Array, firsts: Array
) -> int:
    count, mask = 0, len(slots) - 1
    for row in range(len(spans)):
        text = data[spans[row, 0] : spans[row, 1]]
        if row and alike(text, data[spans[row - 1, 0] : spans[row - 1, 1]], fold):
            codes[row] = codes[row - 1]
            continue
        digest = 0
        for index in range(len(text)):
            digest = digest * 1_099_511_628_211 + wide(fold[text[index]])
        slot = mix(digest, len(text)) & mask
        while slots[slot]:
            first = firsts[slots[slot] - 1]
            if alike(text, data[spans[first, 0] : spans[first, 1]], fold):
                break
            slot = (slot + 1) & mask
        if not slots[slot]:
            firsts[count] = row
            slots[slot] = count = count + 1
        codes[row] = slots[slot] - 1
    return count


@helper
def alike(one: Array, other: Array, fold: Array) -> bool:
    if len(one) != len(other):
        return False
    differences = 0
    for index in range(len(one)):
        differences |= fold[one[index]] ^ fold[other[index]]
    return differences == 0
