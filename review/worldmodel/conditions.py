"""Every condition that a rule could have, with the rows that meet it and its price in bits."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations
from typing import Literal as OneOf
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments
from mudserver.rules.numbers import number
from review.worldmodel.rows import Rows, union
from review.worldmodel.steps import shape_of
from review.worldmodel.table import EVENT, Literal, Table, Term

MOST_COUNTED = 64
MOST_THRESHOLDS = 128  # for one number
MOST_KINDS = 40  # in one family
LUCK = 4  # bits that a condition must save, beyond what it takes to pick it from the others

Form = OneOf["when", "unless", "at least", "fewer than", "compare"]


class Condition(NamedTuple):
    form: Form
    literal: Literal  # of a comparison, its sign and its two sides
    number: int = 0  # of a count


Conjunction = tuple[Condition, ...]


class Conditions:
    """The simplest come first, so that among equals no choice depends on how a word is spelled."""

    def __init__(self, table: Table) -> None:
        self.table = table
        found = [*_facts(table), *_comparisons(table)]
        costs = {it: _cost(table, it) for it, _ in found}
        found.sort(key=lambda it: costs[it[0]])
        self.rows: dict[Condition, Rows] = dict(found)
        self.listed = [*self.rows]
        levels = np.array([costs[it] for it in self.listed])
        self.prices = np.log2(levels.searchsorted(levels, "right") + 1) + levels + LUCK
        self.price = dict(zip(self.listed, self.prices.tolist(), strict=True))
        self._bytes = (len(table.examples) + 63) // 64 * 8
        packed = b"".join(rows.to_bytes(self._bytes, "little") for rows in self.rows.values())
        self._matrix = np.frombuffer(packed, np.uint64).reshape(len(self.rows), self._bytes // 8)

    def count(self, rows: Rows) -> NDArray[np.int64]:
        """Return how many of these rows meet each condition."""
        words = np.frombuffer(rows.to_bytes(self._bytes, "little"), np.uint64)
        counts: NDArray[np.int64] = np.bitwise_count(self._matrix & words).sum(1, np.int64)
        return counts

    def meeting(self, conjunction: Iterable[Condition], rows: Rows) -> Rows:
        for condition in conjunction:
            rows &= self.rows[condition]
        return rows

    def common_to(self, rows: Rows) -> list[Condition]:
        """Return those that all of these rows meet: the most specific bound."""
        return [self.listed[at] for at in np.flatnonzero(self.count(rows) == rows.bit_count())]

    @cached_property
    def families(self) -> list[Conjunction]:
        """Sets of conditions that exclude one another, such as an argument's kinds."""
        groups = defaultdict[object, list[Condition]](list)
        for condition in self.listed:
            name, slots = literal = condition.literal
            if not all(self.table.terms[term].is_single for term in literal.terms):
                continue
            if condition.form == "when" and len(slots) == 1 and literal.terms:
                groups[slots].append(condition)
            elif (
                (condition.form == "when" or name == "=")
                and len(literal.constants) == 1
                and number(literal.constants[0]) is None
            ):
                groups[name, *(() if it in literal.constants else it for it in slots)].append(
                    condition
                )
        families = (self._exclusive(it) for it in groups.values() if 1 < len(it) <= 4 * MOST_KINDS)
        return [family for family in families if 1 < len(family) <= MOST_KINDS]

    def kinds(self, term: int) -> Conjunction:
        """Return the one-word sensations of which a term has one, such as `troll ?x`."""
        return next((it for it in self.families if it[0].literal.slots == (term,)), ())

    def _exclusive(self, group: list[Condition]) -> Conjunction:
        # A kind overlaps each state that its things are in, but a state overlaps many kinds.
        overlaps = {it: sum(bool(self.rows[it] & self.rows[to]) for to in group) for it in group}
        family, covered = [], 0
        for condition in sorted(group, key=overlaps.__getitem__):
            if not self.rows[condition] & covered:
                family.append(condition)
                covered |= self.rows[condition]
        return tuple(family)


def _facts(table: Table) -> Iterator[tuple[Condition, Rows]]:
    for literal, matches in table.matches.items():
        if not (rows := table.holding(literal)) or _may_be_the_players_place(table, literal):
            continue
        yield Condition("when", literal), rows
        if literal.name.startswith(EVENT):
            continue
        if all(table.terms[term].is_single for term in literal.terms):
            defined = table.defined(literal.terms)
            if defined & ~rows:
                yield Condition("unless", literal), defined & ~rows
            if None in literal.slots and len(matches) > 1 and not table.depth(literal):
                for count, reached in enumerate(_at_least(matches)[1:], 2):
                    yield Condition("at least", literal, count), reached
                    yield Condition("fewer than", literal, count), defined & ~reached


def _may_be_the_players_place(table: Table, literal: Literal) -> bool:
    """`location ?any Hall` is a misleading way to say where the player is."""
    return None in literal.slots and any(
        shape_of((literal.name, args)) in table.place_shapes
        and literal.slots[args.index(SELF)] is None
        for args, _ in table.matches[literal]
        if SELF in args
    )


def _at_least(matches: Sequence[tuple[Arguments, Rows]]) -> list[Rows]:
    """Return the rows with at least one match, those with at least two, and so on."""
    reached: list[Rows] = []
    for _, rows in matches:
        for count, these in enumerate(reached):
            reached[count], rows = these | rows, these & rows
            if not rows:
                break
        if rows and len(reached) < MOST_COUNTED:
            reached.append(rows)
    return reached


def _comparisons(table: Table) -> Iterator[tuple[Condition, Rows]]:
    def both(left: int, signs: tuple[str, str], right: int | str, rows: Rows, among: Rows) -> None:
        for sign, these in zip(signs, (rows, among & ~rows), strict=True):
            if these:
                found.append((Condition("compare", Literal(sign, (left, right))), these))

    found: list[tuple[Condition, Rows]] = []
    arguments = [*enumerate(table.terms[: table.arity])]
    for at, term in arguments:
        for word in term.values:
            if word in table.constants:
                both(at, ("=", "!="), word, term.values[word], table.all)
    for (at, term), (other_at, other) in combinations(arguments, 2):
        if same := union(rows & other.values.get(word, 0) for word, rows in term.values.items()):
            both(at, ("=", "!="), other_at, same, table.all)
    numbers = {
        at: _reaching(term)
        for at, term in enumerate(table.terms)
        if term.is_single and term.is_number
    }
    for at, reaching in numbers.items():
        for word in [*reaching][1 :: len(reaching) // MOST_THRESHOLDS + 1]:
            both(at, (">=", "<"), word, reaching[word], table.terms[at].defined)
        for other_at in numbers.keys() - {at}:
            rows = union(
                rows & next((it for w, it in reaching.items() if _value(w) >= _value(word)), 0)
                for word, rows in table.terms[other_at].values.items()
            )
            both(at, (">=", "<"), other_at, rows, table.defined([at, other_at]))
    return iter(found)


def _reaching(term: Term) -> dict[str, Rows]:
    """Return each of a number's values, from the least, with the rows that reach it."""
    reaching, rows = {}, 0
    for word in sorted(term.values, key=_value, reverse=True):
        reaching[word] = rows = rows | term.values[word]
    return dict(reversed(reaching.items()))


def _value(word: str) -> float:
    return float(number(word) or 0)


def _cost(table: Table, condition: Condition) -> float:
    """Rank conditions as a person would guess them: first those on the arguments and the place."""
    form, literal, count = condition
    terms = [table.terms[term] for term in literal.terms]
    cost = sum(it.depth + bool(it.source) / 4 + (not it.is_single) / 2 for it in terms)
    for word in literal.constants:
        is_near = literal.name == "=" or word in table.places
        cost += 0.75 if is_near else 2 if word in table.subjects else 1.25
    cost += 0.75 * literal.slots.count(None) + (not terms and SELF not in literal.slots)
    cost += (form == "compare" and literal.name != "=") + 1.5 * (
        bool(count) or literal.name.startswith(EVENT)
    )
    # To deny something of a far term is also to say that there is one.
    return cost + (0.75 + table.depth(literal)) * (form == "unless" or literal.name == "!=")
