"""The latest steps of a game, kept as they came, so that a what-if can learn rules from them."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np

from mudserver.percepts import Header
from review.core.stream import BEGIN, PERCEPT, SENSE, STEP, Steps, timed
from review.predictors.fields import Fields, check_within, columns, gathered
from review.predictors.timing.state import LEARNING

MOST_STEPS = 1 << 20  # three days of play


class Journal:
    """As in a stream, the symbol of a step that begins an episode is its header's number."""

    def __init__(self) -> None:
        self.headers: list[Header] = []
        self.cuts = 0  # how often it has forgotten its oldest steps
        self._bytes = bytearray()

    @property
    def steps(self) -> Steps:
        """A view, which must be let go before more are added."""
        return np.frombuffer(self._bytes, STEP)

    def add(self, header: Header, steps: Steps) -> None:
        if header not in self.headers:
            self.headers.append(header)
        start = len(self.steps)
        self._bytes += steps.tobytes()
        added = self.steps[start:]
        added["symbol"][added["role"] & ~LEARNING == BEGIN] = self.headers.index(header)

    def forget(self, count: int, still_open: Iterable[int]) -> None:
        """Put an episode that opens with these sensations in place of so many steps."""
        old, kept = self.steps[:count], self.steps[count:]
        micros, header = old["micros"][-1], old["symbol"][old["role"] & ~LEARNING == BEGIN][-1]
        opening = [(0, header, BEGIN), *((micros, it, SENSE) for it in still_open)]
        self._bytes = bytearray(np.array(opening, STEP).tobytes() + kept.tobytes())
        self.cuts += 1

    def entries(self, alphabet: Sequence[Hashable], start: int) -> Iterator[tuple[Any, bool]]:
        """Yield each header or percept from there on, and whether it is there to be learned."""
        for micros, symbol, role in self.steps[start:].tolist():
            is_header = role & ~LEARNING == BEGIN
            entry = self.headers[symbol] if is_header else timed(alphabet[symbol], micros)
            yield entry, role != PERCEPT

    def dump(self) -> Fields:
        headers = [[it.player, it.automatic, it.verbs] for it in self.headers]
        return {"journal.headers": headers} | columns("journal", self.steps.copy())

    @classmethod
    def restored(cls, fields: Fields, symbols: int) -> Self:
        self, steps = cls(), gathered(fields, "journal", STEP)
        for player, automatic, verbs in fields["journal.headers"]:
            self.headers.append(Header(1, player, automatic=tuple(automatic), verbs=tuple(verbs)))
        begins = steps["role"] & ~LEARNING == BEGIN
        check_within(begins[:1], range(1, 2), "the journal's first step")
        check_within(steps["symbol"][begins], range(len(self.headers)), "a header of the journal")
        check_within(steps["symbol"][~begins], range(symbols), "a percept of the journal")
        self._bytes += steps.tobytes()
        return self
