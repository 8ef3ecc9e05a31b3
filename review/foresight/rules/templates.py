"""Writes effects in a frame's terms: `- at ann hall` as `- at SELF ?room`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import islice
from operator import or_

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.bitsets import bitset_of, mask_of
from review.foresight.rules.frame import FIRST_VARIABLE, Frame, is_constant
from review.foresight.rules.matching import PLAYER, Literal, Relation, is_among

MAX_TEMPLATES = 40  # for one verb and relation
MAX_TRIES = 400  # in the search for one template
NEW = FIRST_VARIABLE + 1  # the variable for a new thing
FEW, NEARLY_ALL = 3, 0.97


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
        """For each position, which of its words name a new thing."""
        frame = self.frame
        new = [
            frame.history.vocabulary.is_new(words, frame.rows.attempts[self.rows])
            for words in self.words
        ]
        # A lasting word that takes another's place is a new value, and not a new thing.
        replacing = np.zeros(len(self), np.bool_)
        if ended := frame.history.endings.get(self.relation.key):
            replacing = is_among(frame.rows.attempts[self.rows], ended.start)
        for at, words in enumerate(self.words):
            new[at] &= ~(replacing & frame.history.vocabulary.lasting[words])
            for variable in frame.on.variables:
                new[at] &= ~self.fit(at, variable)
        return new

    @cached_property
    def any_new(self) -> Mask:
        return reduce(or_, self.new, np.zeros(len(self), np.bool_))

    def among(self, examples: int) -> Mask:
        return mask_of(examples, len(self.frame.rows))[self.rows]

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
        return bitset_of(self.frame.rows.marked(self.rows[chosen]))

    def templates(
        self, left: Mask, plain: bool = False, first: Sequence[int] = ()
    ) -> Iterator[tuple[Literal, Mask]]:
        """Yield the template that fits most of those left, with them, until none are left.

        A plain template has only terms. Of terms that fit as well, those given come first.
        """
        left = left.copy()
        for _ in range(MAX_TEMPLATES):
            if not (template := self._best(left, plain, first)):
                return
            fits = self.fitting(template) & left
            left &= ~fits
            yield template, fits

    def plainly(self, left: Mask) -> list[tuple[Literal, Mask]]:
        """Return some templates with no constants, if those are the best and fit nearly all."""
        plain = list(islice(self.templates(left, plain=True), max(FEW, min(left.sum() // 10, 8))))
        enough = plain and sum(fits.sum() for _, fits in plain) >= NEARLY_ALL * left.sum()
        return plain if enough and next(self.templates(left))[0] == plain[0][0] else []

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

    def _best(self, left: Mask, plain: bool, first: Sequence[int]) -> Literal | None:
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
            narrower.sort(key=lambda it: (-np.count_nonzero(it[1]), it[0][-1] not in first))
            stack += reversed(narrower)
        return best

    def _options(self, args: tuple[int, ...], fits: Mask) -> list[tuple[int, Mask]]:
        at, frame = len(args), self.frame
        words, sizes = np.unique(self.words[at][fits], return_counts=True)
        lasting = frame.history.vocabulary.lasting[words]
        commonest = words[lasting][np.argsort(-sizes[lasting], kind="stable")[:3]].tolist()
        near = [it for it in self._terms[at] if len(frame.needs[it[0]]) <= len(frame.anchors) + 1]
        if self.relation.kind != "-" and is_constant(self.words[at][fits]):
            near = [it for it in near if not frame.needs[it[0]]]
        constants = [(word, self.fit(at, word)) for word in commonest if word != PLAYER]
        new = [] if NEW in args else [(NEW, self.new[at])]
        return [*near, *constants, *self._terms[at][len(near) :], *new]
