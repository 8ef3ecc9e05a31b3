"""Chooses which of the many words that sensations tie to an attempt become terms."""

import numpy as np

from review.core.stream import Indices
from review.foresight.rules.frame import Frame, Match, is_constant, sample
from review.foresight.rules.matching import NOTHING, PLAYER, Literal, Rows, is_among

SAMPLE = 2000  # rows in which a term's words are looked for among the effects


class TermChooser:
    """First come those that name what the effects are about, and that no term names yet."""

    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self._sampled = sample(np.arange(len(frame.rows)), SAMPLE / len(frame.rows))
        rows = np.flatnonzero(self._sampled)
        some, keys = Rows(frame.rows.attempts[rows]), [np.array([NOTHING])]
        for relation in frame.history.effects:
            at, entries = some.pairs(Literal(relation, ()))
            keys.append(self._keys(relation.words[entries].T, rows[at]).ravel())
        self._unnamed = np.unique(np.concatenate(keys))
        self._named(list(frame.needs))
        self._with_constants: list[Match] = []

    def add(self, matches: list[Match], limit: int, spare: int) -> tuple[list[int], list[Match]]:
        """Add terms for the effects, and so many spare ones for conditions.

        Return them, and the matches left over whose words other sensations describe.
        """
        matches = [match for match in matches if self._is_novel(match)]
        plain = [match for match in matches if max(match.literal.args) <= PLAYER]
        single = [match for match in plain if self._is_single(match)]
        self._with_constants += [it for it in matches if it not in plain and self._is_single(it)]
        # A constant may stand in for a term that is yet to be found, so it is the last resort.
        terms = self._add_relevant(single, limit) or self._add_relevant(self._with_constants, 1)
        arguments = set(self.frame.on.variables)
        for match in sorted(single, key=lambda match: not self._is_described(match)):
            telling = self._is_described(match) or arguments & set(match.literal.args)
            if telling and len(terms) < spare and self._is_novel(match):
                terms += self._add(match)
        return terms, [it for it in plain if self._is_described(it) and self._is_novel(it)]

    def _add_relevant(self, matches: list[Match], limit: int) -> list[int]:
        terms: list[int] = []
        while len(terms) < limit:
            relevance = {match: named for match in matches if (named := self._relevance(match))}
            if not (matches := list(relevance)):
                break
            best = max(matches, key=relevance.__getitem__)
            terms += self._add(best)
            self.frame.make_central(best.literal)
        return terms

    def _add(self, match: Match) -> list[int]:
        terms = self.frame.add_term(match)
        self._named(terms)
        return terms

    def _named(self, terms: list[int]) -> None:
        rows = np.flatnonzero(self._sampled)
        words = np.array([self.frame.rows.words[term][rows] for term in terms])
        named = is_among(self._unnamed, np.sort(self._keys(words, rows).ravel()))
        self._unnamed = self._unnamed[~named | (self._unnamed == NOTHING)]

    def _relevance(self, match: Match) -> int:
        some = self._sampled[match.rows]
        words = match.literal.relation.words[match.entries[some]][:, self._positions(match)]
        named = words.T[is_among(self._keys(words.T, match.rows[some]), self._unnamed)]
        return 0 if is_constant(named) else len(named)

    def _keys(self, words: Indices, rows: Indices) -> Indices:
        return (words + 1) * len(self._sampled) + rows

    def _positions(self, match: Match) -> list[int]:
        return [match.literal.args.index(free) for free in self.frame.free(match.literal)]

    def _is_single(self, match: Match) -> bool:
        """Say whether a row all but never has two matches."""
        return bool(len(match.rows) <= 1.02 * self.frame.rows.marked(match.rows).sum())

    def _is_described(self, match: Match) -> bool:
        described = self.frame.history.vocabulary.described
        return any(described(match.literal.relation, at) for at in self._positions(match))

    def _is_novel(self, match: Match) -> bool:
        """Say whether its free words vary, and none is nearly always a term that we have."""
        frame, relation, positions = self.frame, match.literal.relation, self._positions(match)
        columns = (relation.words[:, at][match.entries] for at in positions)
        return any(len(relation.slots[at]) > 1 for at in positions) and not any(
            (words == frame.rows.words[term][match.rows]).mean() > 0.95
            for words in columns
            for term in frame.needs
            if frame.may_be(term, words[:1])
        )
