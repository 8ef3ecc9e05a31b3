"""A verb's examples, with the terms that a rule can speak of and the features that it can test.

A term is the player, an argument, or the one word that a sensation ties to other terms, as
`at SELF ?room` does. With a column for each, conditions can be learned as from a plain table.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import count, islice
from math import inf

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.bitsets import bitset_of, mask_of
from review.foresight.rules.history import History
from review.foresight.rules.matching import NOTHING, PLAYER, Literal, Relation, Rows

FIRST_VARIABLE = -1_000_000  # those above it stand for arguments, by position
MAX_LIFTS = 200  # ways to write one relation's sensations around one term
CONSTANT_AFTER = 12  # times that a word has come, and no other
MAX_CONSTANTS = 24  # that are tried at one position of a relation
KIND_LEVEL = 2  # the most, which is that of `holds SELF ?y, is ?y axe`
COMPLEX = 2  # the level from which a feature is dropped if one as simple has the same column


@dataclass(frozen=True, eq=False)
class Feature:
    """A test of a row. Just one of `holds`, `absent` and `same` is given."""

    level: int  # how complex it is: 0 for a sensation of the arguments alone
    needs: tuple[Literal, ...] = ()  # which bind its terms
    holds: Literal | None = None
    absent: Literal | None = None
    same: tuple[int, int] | None = None  # a variable, and the word or variable that it equals
    at_least: int = 1  # how many sensations must match `holds`
    deniable: bool = False  # whether a rule can ask for the opposite
    family: tuple[object, ...] = ()  # where it gives a term's kind: that term, and how it is given

    @cached_property
    def shape(self) -> tuple[object, ...]:
        """What it shares with the same test of another verb's terms."""
        literals = (*self.needs, self.holds) if self.holds else ()
        return tuple(
            (it.relation, *(max(arg, FIRST_VARIABLE) for arg in it.args)) for it in literals
        )


Conditions = dict[Feature, bool]  # whether each must hold


@dataclass(frozen=True, eq=False)
class Match:
    """A literal with the rows and entries that match it."""

    literal: Literal
    rows: Indices
    entries: Indices


@dataclass(eq=False)
class Frame:
    history: History
    on: Literal
    rows: Rows  # with a column for each term; the player's is under the word PLAYER
    needs: dict[int, tuple[Literal, ...]]  # the literals that bind each term
    variables: Iterator[int] = field(default_factory=lambda: count(FIRST_VARIABLE, -1))
    columns: dict[Feature, int] = field(default_factory=dict)
    anchors: tuple[Literal, ...] = ()  # where a row is one of several for its attempt
    central: tuple[Literal, ...] = ()  # those of `needs` that name what the effects are about

    def __post_init__(self) -> None:
        self.all = (1 << len(self.rows)) - 1
        self._words_of: dict[int, Mask] = {}
        self._defined: dict[int, int] = {}
        self._levels = {0: 0, self.all: 0}  # the lowest of any feature with that column

    def needs_of(self, args: Iterable[int]) -> tuple[Literal, ...]:
        return tuple(dict.fromkeys(need for arg in args for need in self.needs.get(arg, ())))

    def defined(self, args: Iterable[int]) -> int:
        """Return the rows in which all these terms have a word."""
        rows = self.all
        for arg in args:
            if self.needs.get(arg):
                if arg not in self._defined:
                    self._defined[arg] = bitset_of(self.rows.words[arg] != NOTHING)
                rows &= self._defined[arg]
        return rows

    def equal(self, term: int, other: int) -> int:
        """Return the rows in which a term is a word, or the same as another term."""
        return bitset_of(self.rows.words[term] == self.rows.words.get(other, other))

    def may_be(self, term: int, words: Indices) -> bool:
        """Say whether a term is ever one of these words."""
        if term not in self._words_of:
            self._words_of[term] = np.zeros(len(self.history.vocabulary) + 1, np.bool_)
            self._words_of[term][self.rows.words[term]] = True
        return bool(self._words_of[term][words].any())

    def add(self, feature: Feature, column: int) -> None:
        """Add a feature, unless it is complex and one as simple has the same column."""
        lowest = self._levels.get(column, inf)
        if feature.level < lowest or (feature.level < COMPLEX and column not in (0, self.all)):
            self._levels[column] = int(min(lowest, feature.level))
            self.columns[feature] = column

    def add_literal(self, literal: Literal, matches: Indices, at_least: int = 1) -> None:
        """Add features for a sensation's being open, and not, from its matches in each row."""
        needs = self.needs_of(literal.args)
        constants = sum(arg > PLAYER for arg in literal.args)
        apart = not any(arg < 0 and arg in self.needs for arg in literal.args)
        vague = self.free(literal) and (
            matches.max() > 1 or constants or (apart and PLAYER not in literal.args)
        )
        level = sum(need not in self.central for need in needs)
        level += bool(constants) + apart + bool(vague) + 2 * (at_least > 1)
        column, defined = bitset_of(matches >= at_least), self.defined(literal.args)
        family = self._family(literal) if level <= KIND_LEVEL else ()
        deniable = defined == self.all
        feature = Feature(
            level, needs, literal, at_least=at_least, deniable=deniable, family=family
        )
        self.add(feature, column)
        if column and not feature.deniable and at_least == 1:
            self.add(Feature(level, needs, absent=literal), defined & ~column)

    def _family(self, literal: Literal) -> tuple[object, ...]:
        """`troll ?x` and `is ?x troll` give a kind, and so does `holds SELF axe`."""
        relation, args = literal
        terms = [arg for arg in args if arg <= PLAYER]
        if len(terms) != 1 or terms[0] not in self.needs or len(args) > 2:
            return ()
        if len(args) == 1:
            return (*terms,) if terms != [PLAYER] else ()
        at, vocabulary = args.index(terms[0]), self.history.vocabulary
        if terms == [PLAYER]:
            return (PLAYER, relation) if vocabulary.described(relation, 1 - at) else ()
        return (*terms, relation) if vocabulary.is_fixed(relation, at) else ()

    def add_term(self, match: Match) -> list[int]:
        """Make terms of a literal's free variables, and return them."""
        literal = match.literal
        needs = (*self.needs_of(literal.args), literal)
        free = self.free(literal)
        for variable in free:
            self.rows.words[variable] = self.words_of(match, variable)
            self.needs[variable] = needs
        return free

    def make_central(self, literal: Literal) -> None:
        """Note that a term's literal names what effects are about, so is cheap as a condition."""
        self.central += (literal,)
        needs = tuple(need for need in self.needs_of(literal.args) if need != literal)
        self.add(Feature(0, needs, literal), self.defined(literal.args))

    def free(self, literal: Literal) -> list[int]:
        return [arg for arg in literal.variables if arg not in self.needs]

    def words_of(self, match: Match, variable: int) -> Indices:
        relation, args = match.literal
        words = np.full(len(self.rows), NOTHING)
        words[match.rows] = relation.words[:, args.index(variable)][match.entries]
        return words

    def around(self, term: int) -> Iterator[Match]:
        """Yield the literals that have this term, and no later one."""
        terms = list(self.needs)
        earlier = terms[: terms.index(term)]
        for relation in self.history.sensations:
            for at, slot in enumerate(relation.slots):
                if self.may_be(term, slot):
                    args = [
                        term if i == at else next(self.variables) for i in range(relation.arity)
                    ]
                    literal = Literal(relation, tuple(args))
                    match = Match(literal, *self.rows.pairs(literal))
                    yield from islice(self._lifts(match, 0, earlier), MAX_LIFTS)

    def _lifts(self, match: Match, at: int, terms: list[int]) -> Iterator[Match]:
        """Yield each way to fill the free positions from here on, with terms and one constant."""
        relation, args = match.literal
        if not len(match.rows):
            return
        if at == len(args):
            yield Match(self.renewed(match.literal), match.rows, match.entries)
            return
        if args[at] not in self.needs:
            words = relation.words[:, at][match.entries]
            options = [term for term in terms if self.may_be(term, relation.slots[at])]
            if max(args) <= PLAYER:
                options += self.constants(relation, at)
            for option in options:
                fits = words == (self.rows.words[option][match.rows] if option < 0 else option)
                literal = match.literal.replaced({args[at]: option})
                narrower = Match(literal, match.rows[fits], match.entries[fits])
                yield from self._lifts(narrower, at + 1, terms)
        yield from self._lifts(match, at + 1, terms)

    def constants(self, relation: Relation, at: int) -> list[int]:
        return self.history.vocabulary.commonest(relation, at)[:MAX_CONSTANTS]

    def renewed(self, literal: Literal) -> Literal:
        """Give a literal free variables that no other has."""
        return literal.replaced({free: next(self.variables) for free in self.free(literal)})

    def for_each(self, anchor: Literal, limit: int) -> tuple["Frame", Indices]:
        """Return a frame with a row for each match of the anchor, and the row that each came from.

        Past the limit, it takes a sample of the attempts.
        """
        rows, origin = self.rows.joined(anchor)
        if len(rows) > limit:
            kept = sample(origin - origin[0], limit / len(rows))
            rows, origin = rows[kept], origin[kept]
        anchors = (*self.needs_of(anchor.args), anchor)
        needs = self.needs | dict.fromkeys(self.free(anchor), anchors)
        central = self.central + anchors
        frame = replace(self, rows=rows, needs=needs, columns={}, anchors=anchors, central=central)
        return frame, origin

    def inherit(self, parent: "Frame", origin: Indices) -> None:
        """Add the parent's features, given the row of it that each of ours came from."""
        packed = np.packbits(parent.matrix[origin].T, axis=1, bitorder="little")
        for feature, column in zip(parent.columns, packed, strict=True):
            self.add(feature, int.from_bytes(column.tobytes(), "little"))

    @cached_property
    def matrix(self) -> Mask:
        matrix = np.zeros((len(self.columns), len(self.rows)), np.bool_)
        for row, column in zip(matrix, self.columns.values(), strict=True):
            row[:] = mask_of(column, len(self.rows))
        return np.ascontiguousarray(matrix.T)


def is_constant(words: Indices) -> bool:
    """Say whether a word has come so often, and no other, that no term need explain it."""
    return len(words) >= CONSTANT_AFTER and bool((words == words[0]).all())


def sample(numbers: Indices, share: float) -> Mask:
    """Choose a share of the numbers, evenly but with no period that a log could share."""
    golden = (5**0.5 - 1) / 2
    return numbers * golden % 1 < share
