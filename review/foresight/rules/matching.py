"""Matches literals against a history, for many attempts at once."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from review.core.stream import Indices, Mask

PRIME = 1_000_003  # for hashing words, and for scattering
ATTEMPT_BITS, KEY_MASK = 31, (1 << 32) - 1  # a sort key is a hash of words, above an attempt
PLAYER = 0  # the number of the word SELF
NOTHING = -1  # in place of a word, where a variable has none


@dataclass(eq=False)
class Relation:
    """The percepts of one kind, name and length. Each entry holds for a range of attempts."""

    kind: str  # empty for open sensations
    name: str
    words: Indices  # a row for each entry
    start: Indices
    stop: Indices | None = None  # None where each holds for one attempt, and they are in order

    @property
    def arity(self) -> int:
        return int(self.words.shape[1])

    @property
    def until(self) -> Indices:
        return self.start + 1 if self.stop is None else self.stop

    @property
    def key(self) -> tuple[str, int]:
        """What a sensation shares with its beginnings and ends."""
        return self.name, self.arity

    @cached_property
    def slots(self) -> list[Indices]:
        """The distinct words at each position."""
        return [np.flatnonzero(np.bincount(column)) for column in self.words.T]

    def entries_at(self, attempts: Indices) -> tuple[Indices, Indices]:
        """Return the range of entries that each attempt has, where `stop` is None."""
        return self.start.searchsorted(attempts), self.start.searchsorted(attempts, side="right")


class Literal(NamedTuple):
    relation: Relation
    args: tuple[int, ...]  # words, and variables, which are negative

    @property
    def variables(self) -> list[int]:
        return [arg for arg in self.args if arg < 0]

    def fitting(self, entries: Indices | slice = slice(None)) -> Mask:
        """Say which entries have its constants, and repeat a word where it does."""
        words = self.relation.words
        fits = np.ones(len(self.relation.start[entries]), np.bool_)
        for at, arg in enumerate(self.args):
            if arg >= 0:
                fits &= words[:, at][entries] == arg
            elif (first := self.args.index(arg)) < at:
                fits &= words[:, at][entries] == words[:, first][entries]
        return fits

    def replaced(self, by: Mapping[int, int]) -> "Literal":
        return Literal(self.relation, tuple(by.get(arg, arg) for arg in self.args))


@dataclass(eq=False)
class Rows:
    """Bindings: each is an attempt, in order, with a word for each variable."""

    attempts: Indices
    words: dict[int, Indices] = field(default_factory=dict)
    _sorted: dict[tuple[int, ...], tuple[Indices, Indices]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.attempts)

    def __getitem__(self, rows: Indices | Mask) -> "Rows":
        return Rows(self.attempts[rows], {v: words[rows] for v, words in self.words.items()})

    def pairs(self, literal: Literal) -> tuple[Indices, Indices]:
        """Return each row and entry that match. A variable that rows lack matches any word."""
        relation, args = literal
        bound = [at for at, arg in enumerate(args) if arg < 0 and arg in self.words]
        if relation.stop is None:
            if len(self) < len(relation.start):  # look up the fewer among the more
                rows, entries = _ranges(*relation.entries_at(self.attempts))
            else:
                entries, rows = _ranges(*self._rows_during(relation))
            fits = literal.fitting(entries)
        else:
            # Among rows sorted by their bound words and then by attempt, an entry picks a range.
            order, keys = self._sorted_by(tuple(args[at] for at in bound))
            first, stop = self._rows_during(relation)
            entries = np.flatnonzero(literal.fitting() & (first < stop))  # spares most searching
            key = _key(relation.words[:, at][entries] for at in bound)
            low = np.searchsorted(keys, key + relation.start[entries])
            which, rows = _ranges(low, np.searchsorted(keys, key + relation.stop[entries]))
            rows, entries = order[rows], entries[which]
            if len(bound) < 2:  # the key is the word itself
                return rows, entries
            fits = np.ones(len(rows), np.bool_)
        for at in bound:
            fits &= relation.words[:, at][entries] == self.words[args[at]][rows]
        return rows[fits], entries[fits]

    def holds(self, literal: Literal) -> Mask:
        return self.marked(self.pairs(literal)[0])

    def marked(self, rows: Indices) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        mask[rows] = True
        return mask

    def joined(self, literal: Literal) -> tuple["Rows", Indices]:
        """Return a row for each way to match, and the row that each came from."""
        rows, entries = self.pairs(literal)
        order = np.argsort(rows, kind="stable")
        rows, entries = rows[order], entries[order]
        joined = self[rows]
        for arg, column in zip(literal.args, literal.relation.words.T, strict=True):
            if arg < 0 and arg not in joined.words:
                joined.words[arg] = column[entries]
        return joined, rows

    def hold_together(self, literals: Iterable[Literal]) -> Mask:
        """Say in which rows some words for the other variables make all the literals hold."""
        rows, origin = self, np.arange(len(self))
        for literal in literals:
            rows, came_from = rows.joined(literal)
            origin = origin[came_from]
        return self.marked(origin)

    def _rows_during(self, relation: Relation) -> tuple[Indices, Indices]:
        """Return the range of rows for whose attempts each entry holds."""
        before = self._before
        return before.take(relation.start, mode="clip"), before.take(relation.until, mode="clip")

    @cached_property
    def _before(self) -> Indices:
        """For each attempt, how many rows come before it."""
        return np.cumsum(np.bincount(self.attempts + 1, minlength=1))

    def _sorted_by(self, variables: tuple[int, ...]) -> tuple[Indices, Indices]:
        if variables not in self._sorted:
            keys = _key(self.words[variable] for variable in variables) + self.attempts
            order = np.argsort(keys, kind="stable")
            self._sorted[variables] = order, keys[order]
        return self._sorted[variables]


def attempts_like(on: Literal) -> Rows:
    """Return a row for each attempt that matches."""
    fits = on.fitting()
    columns = zip(on.args, on.relation.words.T, strict=True)
    return Rows(on.relation.start[fits], {arg: words[fits] for arg, words in columns if arg < 0})


def is_among(keys: Indices, ordered: Indices) -> Mask:
    """As `np.isin`, without sorting again."""
    found: Mask = ordered[np.searchsorted(ordered, keys) % len(ordered)] == keys
    return found


def _key(columns: Iterable[Indices]) -> Indices:
    key = np.zeros(1, np.intp)
    for column in columns:
        key = (key * PRIME + column) & KEY_MASK
    return key << ATTEMPT_BITS


def _ranges(low: Indices, high: Indices) -> tuple[Indices, Indices]:
    """Return every number in each range, beside the index of its range."""
    sizes = high - low
    which = np.repeat(np.arange(len(low)), sizes)
    return which, np.arange(len(which)) + (high - np.cumsum(sizes))[which]
