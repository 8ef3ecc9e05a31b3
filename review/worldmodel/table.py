"""The terms by which a rule can speak of all its examples at once.

A term is an argument, or a deictic reference (Agre and Chapman, 1987): the word that some fact ties
to other terms, such as the weapon that the player wields or the cell beyond a box.
"""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments
from mudserver.rules.numbers import number
from review.worldmodel.columns import Columns
from review.worldmodel.experience import Example
from review.worldmodel.rows import Rows, union
from review.worldmodel.scene import Scene
from review.worldmodel.steps import shape_of

MOST_DEPTH = 4  # facts that link a term to the attempt
MOST_TERMS = 16  # at each depth
MOST_FAR = 2  # deictic terms and constants, in one literal
MOST_LITERALS = 600  # at one depth, for the search to go deeper
MOST_READINGS = 256  # of one fact, in terms
EVENT = "E "  # before the name of an event that stands among the facts

Slot = int | str | None  # a term's number, a constant, or any word
Match = tuple[Arguments, Rows]  # a fact's words, and the rows in which it fits a literal


class Literal(NamedTuple):
    name: str
    slots: tuple[Slot, ...]

    @property
    def terms(self) -> list[int]:
        return [slot for slot in self.slots if isinstance(slot, int)]

    @property
    def constants(self) -> list[str]:
        return [slot for slot in self.slots if isinstance(slot, str) and slot != SELF]


@dataclass
class Term:
    values: dict[str, Rows]
    source: Literal | None = None  # of a deictic reference: it is one of this fact's open slots
    position: int = 0
    depth: int = 0
    is_single: bool = True  # or else it stands for several words, as what is carried does

    @cached_property
    def defined(self) -> Rows:
        return union(self.values.values())

    @cached_property
    def is_number(self) -> bool:
        return all(number(word) is not None for word in self.values)


class Table(Columns):
    """`focus` are the rows that a rule must be able to speak of, such as the successes."""

    def __init__(
        self, examples: Sequence[Example], focus: Rows, scene: Scene, depth: int = MOST_DEPTH
    ) -> None:
        super().__init__(examples, {word for place in scene.atlas.places for word in place})
        self.focus, self.arity = focus, len(self.arguments)
        self.terms = [*map(Term, self.arguments)]
        self.place_shapes = scene.place_shapes
        self.terms += self._place_terms()
        self.near = len(self.terms)  # the arguments and the place come before this
        self._find_terms(depth)
        self.matches = self._read(range(len(self.terms)), self.constants)

    def defined(self, terms: Iterable[int]) -> Rows:
        rows = self.all
        for term in terms:
            rows &= self.terms[term].defined
        return rows

    def depth(self, literal: Literal) -> int:
        return max((self.terms[term].depth for term in literal.terms), default=0)

    def roles(self, terms: Iterable[int]) -> dict[str, list[tuple[int, Rows]]]:
        roles: dict[str, list[tuple[int, Rows]]] = {}
        for term in terms:
            for word, rows in self.terms[term].values.items():
                roles.setdefault(word, []).append((term, rows))
        return roles

    def holding(self, literal: Literal) -> Rows:
        """Return the rows in which some fact matches."""
        return union(rows for _, rows in self.matches.get(literal, ()))

    def _place_terms(self) -> Iterable[Term]:
        for shape in self.place_shapes[:1]:
            name, arity, player = shape
            literal = Literal(name, tuple(SELF if at == player else None for at in range(arity)))
            matches = [(it[1], rows) for it, rows in self.held.items() if shape_of(it) == shape]
            yield from self._terms_of(literal, matches, 0)

    def _find_terms(self, most_depth: int) -> None:
        """Read the facts in the terms so far, and take new terms from the slots left open."""
        newest: Iterable[int] | None = None
        for depth in range(1, most_depth + 1):
            single = [n for n, term in enumerate(self.terms) if term.is_single]
            if len(found := self._read(single, (SELF,), newest)) > MOST_LITERALS and depth > 1:
                break  # the facts are so tangled that anything could be said
            terms = self._best_terms(found, depth)
            newest = [n for n, term in enumerate(terms, len(self.terms)) if term.is_single]
            self.terms += terms
            if not newest:
                break

    def _read(
        self, terms: Iterable[int], constants: Container[str], needing: Iterable[int] | None = None
    ) -> dict[Literal, list[Match]]:
        """Return the literals that some fact matches or, with `needing`, those with such a term."""
        roles, wanted = self.roles(terms), None if needing is None else set(needing)
        words = None if wanted is None else {w for n in wanted for w in self.terms[n].values}
        several = {n for n, term in enumerate(self.terms) if not term.is_single}
        options: dict[str, list[tuple[Slot, Rows, bool]]] = {}  # each with whether it is far
        found = defaultdict[tuple[Slot, ...], list[Match]](list)
        for (name, args), rows in self.held.items():
            if words is not None and words.isdisjoint(args):
                continue
            readings: list[tuple[tuple[Slot, ...], Rows, int]] = [((name,), rows, MOST_FAR)]
            for word in args:
                if word not in options:
                    options[word] = [(n, it, n >= self.near) for n, it in roles.get(word, ())]
                    options[word].append((None, self.all, False))
                    options[word] += [(word, self.all, word != SELF)] * (word in constants)
                readings = [
                    ((*slots, slot), both, spare - is_far)
                    for slots, these, spare in readings[:MOST_READINGS]
                    for slot, those, is_far in options[word]
                    if spare >= is_far and (both := these & those)
                ]
            for reading, these, _ in readings:
                found[reading].append((args, these))
        return {
            Literal(str(name), tuple(slots)): matches
            for (name, *slots), matches in found.items()
            if sum(it in several for it in slots) < 2 and not (wanted and wanted.isdisjoint(slots))
        }

    def _best_terms(self, found: Mapping[Literal, Sequence[Match]], depth: int) -> list[Term]:
        """Prefer those that name what changed, then those tied to the attempt and often there."""
        unnamed, ranked = self._unnamed_in_effects(), []
        for literal, matches in found.items():
            if None not in literal.slots:
                continue
            terms = [*self._terms_of(literal, matches, depth)]
            if any(_repeats(term, known) for term in terms for known in self.terms):
                continue  # it says more with that term in the slot
            is_tied = literal.slots.count(None) < len(literal.slots)
            for term in terms:
                names = any(unnamed[it] & term.values[it] for it in unnamed.keys() & term.values)
                # Far terms are of use only in effects, and a set of words only if it is near.
                reach = (MOST_DEPTH if names else 2) if term.is_single else 1 + names
                if depth <= reach and (
                    term.is_single or is_tied or (names and len(literal.slots) == 1)
                ):
                    there = (term.defined & self.focus).bit_count()
                    ranked.append(
                        ((term.is_single and names, is_tied, term.is_single, there), term)
                    )
        chosen: list[Term] = []
        for _, term in sorted(ranked, key=lambda it: it[0], reverse=True):
            if len(chosen) < MOST_TERMS and not any(
                _repeats(term, it) for it in self.terms + chosen
            ):
                chosen.append(term)
        return chosen

    def _terms_of(self, literal: Literal, matches: Sequence[Match], depth: int) -> Iterable[Term]:
        once = twice = 0
        for _, rows in matches:
            once, twice = once | rows, twice | (once & rows)
        if not once & self.focus or literal.name.startswith(EVENT):
            return
        # With arguments of the wrong sort, anything may match twice.
        judged = once & (self.focus if literal.terms else self.all)
        is_single = 50 * (twice & judged).bit_count() <= judged.bit_count()
        for position, slot in enumerate(literal.slots):
            if slot is None:
                values = defaultdict[str, Rows](int)
                for args, rows in matches:
                    values[args[position]] |= rows
                if values.get(SELF, 0) & self.focus != once & self.focus or not is_single:
                    yield Term(values, literal, position, depth, is_single)

    def _unnamed_in_effects(self) -> dict[str, Rows]:
        unnamed = defaultdict[str, Rows](int)
        for (_, (_, args)), rows in self.came.items():
            for word in args:
                unnamed[word] |= rows
        unnamed.pop(SELF, None)
        for term in self.terms:
            for word in term.values.keys() & unnamed.keys() if term.is_single else ():
                unnamed[word] &= ~term.values[word]
        return unnamed


def _repeats(term: Term, other: Term) -> bool:
    """Say whether another term already names each of its words."""
    if other.is_single != term.is_single or (not term.is_single and other.defined != term.defined):
        return False
    if not term.is_single:
        return term.values == other.values
    return all(not rows & ~other.values.get(word, 0) for word, rows in term.values.items())
