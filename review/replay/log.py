"""A stream as the page speaks of it: its words, its clock, and which percepts are the world's.

A `row` counts the percepts that are predicted, from 0. A `step` counts all of `stream.steps`.
"""

from collections.abc import Callable, Hashable, Mapping
from datetime import UTC, datetime
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from mudserver.common.errors import printable
from mudserver.percepts import MICROS, without_serial
from mudserver.percepts.pattern import SELF, words_of
from review.core.stream import Indices, Stream
from review.report.counting import clock_face, counted

MAX_TEXT = 400  # characters of a percept or a name
DATES = (1e8, 2e11)  # seconds, from 1973 to the year 8307; other times count from a log's own zero
UNITS = (("year", 31_557_600), ("day", 86_400), ("hour", 3600), ("minute", 60), ("second", 1))
Words = tuple[str, ...]


class Log:
    def __init__(self, stream: Stream, intentions: Mapping[int, str] | None = None) -> None:
        self.stream = stream
        self.intentions = intentions or {}  # by step
        self.words: list[Words] = [*map(words_of, stream.alphabet)]
        self.micros = stream.steps["micros"][stream.positions]
        self.episodes = stream.episode_at(stream.positions)
        self.own = stream.own[stream.positions]
        # Where all are commands, they are all that there is to foresee.
        self.world = np.flatnonzero(~self.own | self.own.all())
        headers = stream.steps["symbol"][stream.begins].tolist()
        self.player_of = [stream.headers[header].player for header in headers]  # each episode
        self.players = set(filter(None, self.player_of))
        self.has_sensations = any(words[0] in "+-" for words in self.words)
        self.kinds = np.array([words[0] for words in self.words])[stream.symbols]
        self.noun = "percept" if self.players or (self.kinds != "E").any() else "event"
        self.episode_noun = "case" if stream.cases else "episode"

    def __len__(self) -> int:
        return len(self.stream)

    @property
    def subject(self) -> str:
        """What the models are judged on."""
        return f"the world's {self.noun}s" if len(self.world) < len(self) else f"the {self.noun}s"

    @cached_property
    def clock(self) -> Literal["none", "elapsed", "date"]:
        if DATES[0] < self.micros.min() / MICROS and self.micros.max() / MICROS < DATES[1]:
            return "date"
        return "none" if self.stream.clock == "none" else "elapsed"

    @cached_property
    def elapsed(self) -> NDArray[np.float64]:
        """The seconds before each percept, with the episodes end to end."""
        gaps = np.where(np.diff(self.episodes) == 0, np.diff(self.micros), 0)
        return np.append(0, np.cumsum(gaps / MICROS))

    @cached_property
    def instants(self) -> Indices:
        """For each percept, a number that it shares with those of the same time and episode."""
        moved_on = (np.diff(self.micros) != 0) | (np.diff(self.episodes) != 0)
        return np.append(0, np.cumsum(moved_on))

    @cached_property
    def event_kinds(self) -> tuple[Indices, list[Words]]:
        """The events, grouped with stars for serial numbers and SELF for a player."""

        def starred(word: str) -> str:
            stem = without_serial(word)
            return SELF if word in self.players else word if stem == word else f"{stem}*"

        return self.grouped(lambda it: (*it[:2], *map(starred, it[2:])) if it[0] == "E" else ())

    def grouped(self, key: Callable[[Words], Words]) -> tuple[Indices, list[Words]]:
        """Return an index for each percept into the distinct keys, and those."""
        ids: dict[Words, int] = {}
        groups = np.array([ids.setdefault(key(words), len(ids)) for words in self.words])
        return groups[self.stream.symbols], list(ids)

    def row_at(self, step: int) -> int:
        """Return the percept at this step, or else the nearest after it."""
        return min(int(self.stream.positions.searchsorted(step)), len(self) - 1)

    def spelled(self, words: Words) -> str:
        """Spell a percept for a reader. Where all are events, the kind says nothing."""
        return shown(" ".join(words[self.noun == "event" and words[0] == "E" :]))

    def spelled_symbol(self, symbol: Hashable) -> str:
        return self.spelled(words_of(symbol))

    def spelled_row(self, row: int) -> str:
        return self.spelled(self.words[self.stream.symbols[row]])

    def time(self, row: int) -> str:
        seconds = int(self.micros[row]) // MICROS
        if self.clock == "date":
            return f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M:%S}"
        return clock_face(seconds) if self.clock == "elapsed" else ""

    def spot(self, row: int) -> str:
        """Say where a percept stands in its episode: by line, by time, or else by number."""
        if self.stream.lines is not None:
            return f"line {self.stream.lines[self.stream.positions[row]]:,}"
        return self.time(row) or f"{self.noun} {row + 1:,}"

    def episode_name(self, row: int) -> str:
        episode = self.episodes[row]
        return shown(self.stream.cases[episode]) if self.stream.cases else f"{episode:,}"

    def where(self, row: int) -> str:
        if self.stream.cases or len(self.stream.begins) > 1:
            return f"{self.episode_noun} {self.episode_name(row)}, {self.spot(row)}"
        return self.spot(row)

    def span_before(self, row: int) -> str:
        """Say how much of the log had passed, in the unit that suits it."""
        if len(self.stream.begins) > 1 and self.episodes[row] > 2:
            return counted(int(self.episodes[row]), self.episode_noun)
        if self.clock != "none" and self.elapsed[row] >= 1:
            return in_words(self.elapsed[row])
        return counted(row, self.noun)


def shown(text: str) -> str:
    """Spell out what a page would obey or hide, and cut what it has no room for."""
    return printable(text if len(text) <= MAX_TEXT else f"{text[:MAX_TEXT]}…")


def in_words(seconds: float) -> str:
    """
    >>> [in_words(length) for length in (1, 300, 5400, 86_398, 1e7)]
    ['1 second', '5 minutes', '1.5 hours', '24 hours', '116 days']
    """
    unit, size = next((each for each in UNITS if seconds >= 1.5 * each[1]), UNITS[-1])
    number = round(float(seconds) / size, 1 if seconds < 10 * size else 0)
    return f"{number:,g} {unit}{'s' * (number != 1)}"


def percent(share: float) -> str:
    """Never round to certainty. The page's script spells shares in the same way.

    >>> [percent(share) for share in (1, 0.9997, 0.948, 0.00004, 1e-9, 0)]
    ['100%', '>99.9%', '94.8%', '1 in 25,000', '<1 in a million', '0%']
    """
    if share in (0, 1):
        return f"{share:.0%}"
    if share < 0.001:
        return f"1 in {float(f'{1 / share:.2g}'):,.0f}" if share >= 1e-6 else "<1 in a million"
    return ">99.9%" if share > 0.999 else f"{share:.1%}"
