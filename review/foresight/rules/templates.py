"""Writes effects in a frame's terms: `- at ann hall` as `- at SELF ?room`."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.frame import Frame
from review.foresight.rules.history import PLAYER, Relation
from review.foresight.rules.matching import Literal, Rows, bits

MAX_TEMPLATES = 40  # for one verb and relation
MAX_TRIES = 400  # in the search for one template
NEW = -999  # the variable for a new thing
ANCHOR_SAMPLE = 200


@dataclass(eq=False)
class Occurrences:
    """The entries of an effect's relation in a frame's rows."""

    frame: Frame
    relation: Relation
    rows: Indices
    entries: Indices

    @classmethod
    def of(cls, frame: Frame, relation: Relation) -> "Occurrences":
        return cls(frame, relation, *frame.rows.pairs(Literal(relation, ())))

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: Mask | Indices) -> "Occurrences":
        return Occurrences(self.frame, self.relation, self.rows[chosen], self.entries[chosen])

    @cached_property
    def words(self) -> list[Indices]:
        return [column[self.entries] for column in self.relation.words.T]

    @cached_property
    def new(self) -> list[Mask]:
        frame = self.frame
        new = [frame.history.is_new(words, frame.rows.attempts[self.rows]) for words in self.words]
        for at in range(len(new)):
            for variable in frame.on.variables:
                new[at] &= ~self.fit(at, variable)
        return new

    def fit(self, at: int, arg: int) -> Mask:
        """Say which have, at a position, the word that a term or constant stands for."""
        if arg == NEW:
            return self.new[at]
        fits: Mask = self.words[at] == (self.frame.rows.words[arg][self.rows] if arg < 0 else arg)
        return fits

    def fitting(self, template: Literal) -> Mask:
        fits = np.ones(len(self), np.bool_)
        for at, arg in enumerate(template.args):
            fits &= self.fit(at, arg)
        return fits

    def examples(self, chosen: Mask) -> int:
        return bits(self.frame.rows.marked(self.rows[chosen]))

    def templates(self, left: Mask, plain: bool = False) -> Iterator[tuple[Literal, Mask]]:
        """Yield the template that fits most of those left, with them, until none are left.

        A plain template has only terms.
        """
        left = left.copy()
        for _ in range(MAX_TEMPLATES):
            if not (template := self._best(left, plain)):
                return
            fits = self.fitting(template) & left
            left &= ~fits
            yield template, fits

    @cached_property
    def _terms(self) -> list[list[tuple[int, Mask]]]:
        """For each position, the terms that ever fit, the nearest to the attempt first."""
        frame = self.frame
        terms = sorted(frame.needs, key=lambda term: len(frame.needs[term]))
        fits = (
            [(term, self.fit(at, term)) for term in terms if frame.may_be(term, words)]
            for at, words in enumerate(self.words)
        )
        return [[(term, fit) for term, fit in options if fit.any()] for options in fits]

    def _best(self, left: Mask, plain: bool) -> Literal | None:
        """Search by branch and bound. Among equals the first wins, so variables beat constants."""
        best, most, tries = None, 0, 0
        stack: list[tuple[tuple[int, ...], Mask]] = [((), left)]
        while stack and tries < MAX_TRIES:
            args, fits = stack.pop()
            if (size := int(np.count_nonzero(fits))) <= most:
                continue
            tries += 1
            if len(args) == self.relation.arity:
                best, most = Literal(self.relation, args), size
                continue
            options = self._terms[len(args)] if plain else self._options(args, fits)
            narrower = [((*args, arg), fits & fit) for arg, fit in options]
            stack += reversed(sorted(narrower, key=lambda it: -np.count_nonzero(it[1])))
        return best

    def _options(self, args: tuple[int, ...], fits: Mask) -> list[tuple[int, Mask]]:
        at, frame = len(args), self.frame
        words, sizes = np.unique(self.words[at][fits], return_counts=True)
        lasting = frame.history.lasting[words]
        commonest = words[lasting][np.argsort(-sizes[lasting], kind="stable")[:3]].tolist()
        near = [it for it in self._terms[at] if len(frame.needs[it[0]]) <= len(frame.anchors) + 1]
        constants = [(word, self.fit(at, word)) for word in commonest if word != PLAYER]
        new = [] if NEW in args else [(NEW, self.new[at])]
        return [*near, *constants, *self._terms[at][len(near) :], *new]

    def anchor(self, left: Mask, sensation: Relation | None) -> Literal | None:
        """Return a sensation whose matches give the words that no one term does.

        For a sensation's end it is that sensation. Otherwise, of those that were open for nearly
        all of the effects, it is the one with the fewest matches.
        """
        frame, some = self.frame, self[np.flatnonzero(left)[:: 1 + left.sum() // ANCHOR_SAMPLE]]
        rows = frame.rows[some.rows]
        if sensation:
            return _bound(frame, sensation, rows, some.words)
        best, fewest = None, np.inf
        for words in some.words:
            if _term_for(frame, rows, words) is not None or (words == words[0]).all():
                continue
            probe = Rows(rows.attempts, rows.words | {NEW: words})
            for relation in frame.history.sensations:
                for at in range(relation.arity):
                    if np.isin(words, relation.slots[at]).mean() < 0.9:
                        continue
                    args = (
                        NEW if i == at else next(frame.variables) for i in range(relation.arity)
                    )
                    found, entries = probe.pairs(Literal(relation, tuple(args)))
                    if probe.marked(found).mean() >= 0.9:
                        columns = list(relation.words[entries].T)
                        anchor = _bound(frame, relation, rows[found], columns, found)
                        size = len(rows.pairs(anchor)[0]) / probe.marked(found).mean() ** 20
                        if size < fewest and frame.free(anchor):
                            best, fewest = anchor, size
        return best


def _bound(
    frame: Frame,
    relation: Relation,
    rows: Rows,
    columns: list[Indices],
    cases: Indices | None = None,
) -> Literal:
    """Return a literal with a term where one fits every case, and free variables elsewhere."""
    terms = (_term_for(frame, rows, words, cases) for words in columns)
    return Literal(relation, tuple(next(frame.variables) if t is None else t for t in terms))


def _term_for(frame: Frame, rows: Rows, words: Indices, cases: Indices | None = None) -> int | None:
    """Return the first term that is the word in some row of each case. By default a row is a case."""
    cases = np.arange(len(rows)) if cases is None else cases
    size = len(np.unique(cases))
    fitting = (t for t in frame.needs if len(np.unique(cases[rows.words[t] == words])) == size)
    return next(fitting, None)
