"""Writes what came in each example in terms, so that `- at ann Lane` is `- at SELF ?room`."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from decimal import Decimal
from heapq import heapify, heappop, heappush
from itertools import islice
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.numbers import number, worked_out
from review.worldmodel.rows import Rows, members, share, union
from review.worldmodel.scene import USED_UP
from review.worldmodel.steps import Effect
from review.worldmodel.table import MOST_READINGS, Literal, Table

MOST_VALUES = 8  # constants in one slot: more are a draw from many
SEVERAL = 3


class New(NamedTuple):
    """A thing that an example brings into being."""

    ordinal: int


class Sum(NamedTuple):
    term: int
    sign: str
    other: int | str  # a term, or a number


Slot = int | str | New | Sum
Position = tuple[str, str, int, int]  # an effect's kind, name and arity, and one of its slots


class Template(NamedTuple):
    kind: str
    name: str
    slots: tuple[Slot, ...]

    @property
    def terms(self) -> list[int]:
        parts = (part for it in self.slots for part in (it if isinstance(it, Sum) else [it]))
        return [part for part in parts if isinstance(part, int)]

    @property
    def new(self) -> list[New]:
        return [*dict.fromkeys(slot for slot in self.slots if isinstance(slot, New))]

    @property
    def makes(self) -> bool:
        return bool(self.new)

    def renumbered(self, by: int) -> "Template":
        slots = (New(it.ordinal + by) if isinstance(it, New) else it for it in self.slots)
        return self._replace(slots=tuple(slots))


class Effects:
    """The fewest templates that say what came in some rows, each with the rows in which it did.

    With `whole_things`, `- ?x` stands for all the facts of a thing that is used up.
    """

    def __init__(self, table: Table, rows: Rows, whole_things: bool = True) -> None:
        self.table = table
        self._rows = rows
        self._roles = table.roles(n for n, term in enumerate(table.terms) if term.is_single)
        self._came = {it: its for it, its in self._occurrences(whole_things) if its}
        self._slots = defaultdict[Position, dict[str, Rows]](lambda: defaultdict(int))
        for effect, these in self._came.items():
            for position, word in _positions(effect):
                self._slots[position][word] |= these
        self._new = self._new_things()
        self._options = {position: self._options_at(position) for position in self._slots}
        self.unexplained = dict(self._came)
        self.rows: dict[Template, Rows] = {}
        self._choose()

    def idle(self, template: Template) -> Rows:
        """Return the rows in which it could not show, since it held already or was undone."""
        kind, name, slots = template
        if kind == "E" or name == USED_UP or not all(isinstance(it, int | str) for it in slots):
            return 0
        held = self.table.holding(Literal(name, slots))  # type: ignore[arg-type]
        if kind == "+":
            return held
        undoing = (it for it in self.rows if it[:2] == ("+", name) and it.slots != slots)
        return self.table.all & ~held | union(self._same(template, it) for it in undoing)

    def is_toggled(self, template: Template) -> bool:
        """Say whether the same fact sometimes ends and sometimes begins."""
        return all(template._replace(kind=kind) in self.rows for kind in "+-")

    def _same(self, one: Template, other: Template) -> Rows:
        rows = self.table.all if len(one.slots) == len(other.slots) else 0
        for pair in zip(one.slots, other.slots, strict=False):
            these, those = (
                self.table.terms[it].values if isinstance(it, int) else {str(it): self.table.all}
                for it in pair
            )
            rows &= union(its & those.get(word, 0) for word, its in these.items())
        return rows

    def _occurrences(self, whole_things: bool) -> Iterator[tuple[Effect, Rows]]:
        came = self.table.came
        gone = {
            args[0]: rows & self._rows
            for (_, (name, args)), rows in came.items()
            if name == USED_UP and whole_things
        }
        for effect, rows in came.items():
            kind, (name, args) = effect
            if name == USED_UP:
                yield effect, gone.get(args[0], 0)
            else:
                implied = union(gone.get(word, 0) for word in args) if kind == "-" else 0
                yield effect, rows & self._rows & ~implied

    def _named(self, word: str) -> Rows:
        return union(rows for _, rows in self._roles.get(word, ()))

    def _new_things(self) -> dict[str, list[tuple[New, Rows]]]:
        """A slot makes things if its words are new to their games, and are not just its values."""
        made = defaultdict[str, Rows](int)
        for (kind, name, arity, at), words in self._slots.items():
            unnamed = {
                word: rows & ~self._named(word) for word, rows in words.items() if word != SELF
            }
            fresh = {
                w: it & self.table.fresh.get(w, 0) for w, it in unnamed.items() if number(w) is None
            }
            times, new = (sum(map(int.bit_count, it.values())) for it in (unnamed, fresh))
            replaces = ("-", name, arity, at) in self._slots and share(
                union(self._slots["-", name, arity, at].values()), union(words.values())
            ) > 0.5
            is_kind = arity == 1 and not replaces
            is_varied = 2 * self._distinct(fresh) >= times >= SEVERAL
            if kind == "+" and 3 * new >= 2 * times > 0 and (is_kind or is_varied):
                found = fresh
            else:  # or always has one of many, such as the place that a flight leads to
                is_drawn = times == union(unnamed.values()).bit_count() == self._rows.bit_count()
                found = unnamed if kind != "-" and is_drawn and self._is_open(unnamed) else {}
            for word, rows in found.items():
                made[word] |= rows
        numbered = defaultdict[str, dict[New, Rows]](lambda: defaultdict(int))
        for row in members(union(made.values())):
            facts = (self.table.renamed(fact) for _, fact in self.table.examples[row].effects)
            told = dict.fromkeys(word for _, args in facts for word in args)
            for ordinal, word in enumerate(it for it in told if made.get(it, 0) >> row & 1):
                numbered[word][New(ordinal)] |= 1 << row
        return {word: [*its.items()] for word, its in numbered.items()}

    def _distinct(self, words: dict[str, Rows]) -> int:
        """Return about how many different words these rows had, before some shared a name."""
        return sum(min(self.table.variety[it] or 1, rows.bit_count()) for it, rows in words.items())

    def _is_open(self, unnamed: dict[str, Rows]) -> bool:
        """Say whether a slot has too many words that no term names, for each to be a constant."""
        table = self.table
        words = {word: rows for word, rows in unnamed.items() if number(word) is None}
        things = {
            it: rows if it in table.places else rows & table.in_view.get(it, 0)
            for it, rows in words.items()
            if it in table.subjects or it in table.places
        }
        return self._distinct(words) > MOST_VALUES or self._distinct(things) >= SEVERAL

    def _options_at(self, position: Position) -> dict[str, list[tuple[Slot, Rows]]]:
        table, words = self.table, self._slots[position]
        options: dict[str, list[tuple[Slot, Rows]]] = {}
        # Many far terms that each name a few, as there is one for each kind, name none well.
        far = Counter[int]()
        for word, rows in words.items():
            far.update(
                {
                    n: (rows & it).bit_count()
                    for n, it in self._roles.get(word, ())
                    if n >= table.near
                }
            )
        best = {*range(table.near), *(term for term, _ in far.most_common(SEVERAL - 1))}
        unnamed = {
            word: rows & ~union(it for term, it in self._roles.get(word, ()) if term in best)
            for word, rows in words.items()
        }
        for word in self._new.keys() & unnamed.keys():
            unnamed[word] &= ~union(rows for _, rows in self._new[word])
        times, left = (sum(map(int.bit_count, it.values())) for it in (words, unnamed))
        is_open = self._is_open(unnamed)
        for word in words:
            is_value = word not in table.subjects and number(word) is None
            # Where terms leave much unnamed, a far one that has the right word has it by luck.
            by_luck = 10 * left > times and (is_value or is_open)
            roles = self._roles.get(word, ())
            options[word] = [it for it in roles if it[0] < table.near or not by_luck]
            options[word] += self._new.get(word, [])
            if word == SELF or (word in table.constants and word not in self._new):
                is_common = 2 * words[word].bit_count() > times
                options[word] += [(word, table.all)] * (word == SELF or is_common or not is_open)
        if position[0] == "+":
            for word, total, rows in self._sums(position):
                options[word].append((total, rows))
        return options

    def _sums(self, position: Position) -> Iterator[tuple[str, Sum, Rows]]:
        """Yield the ways to get a slot's number from the one that it replaces."""
        table, found = self.table, defaultdict[Sum, dict[str, Rows]](lambda: defaultdict(int))
        old, new = (_numbers(self._slots.get((kind, *position[1:]), {})) for kind in "-+")
        terms = {n: _numbers(it.values) for n, it in enumerate(table.terms) if it.is_single and old}
        for row, words in new.items():
            known = [(n, it[row][0]) for n, it in terms.items() if row in it]
            for word in (it for it in words if it == worked_out(it)):  # as a sum would spell it
                for term, value in (it for it in known if it[1] in old.get(row, ())):
                    rise = Decimal(word) - Decimal(value)
                    sign, size = "+" if rise >= 0 else "-", abs(rise)
                    others: list[int | str] = [
                        n for n, it in known if n != term and Decimal(it) == size
                    ]
                    for other in (*others, f"{size.normalize():f}"):
                        found[Sum(term, sign, other)][word] |= 1 << row
        for total, words_of in found.items():
            times = union(words_of.values()).bit_count()
            # With few values, and some that it misses, constants say it as well.
            if len(words_of) >= min(SEVERAL - (times == len(new)), times / 2):
                yield from ((word, total, rows) for word, rows in words_of.items())

    def _choose(self) -> None:
        """Greedy set cover, in which the simplest of equals wins."""
        fits = defaultdict[Template, list[tuple[Effect, Rows]]](list)
        for effect, rows in self._came.items():
            readings: list[tuple[tuple[Slot, ...], Rows]] = [((), rows)]
            for position, word in _positions(effect):
                readings = [
                    ((*slots, slot), both)
                    for slots, these in islice(readings, MOST_READINGS)
                    for slot, those in self._options[position][word]
                    if (both := these & those)
                ]
            for slots, these in readings:
                fits[Template(effect[0], effect[1][0], slots)].append((effect, these))

        def gain(template: Template) -> int:
            return sum((rows & self.unexplained[it]).bit_count() for it, rows in fits[template])

        templates = [*fits]
        queue = [(-gain(it), self._cost(it), at) for at, it in enumerate(templates)]
        heapify(queue)
        chosen = []
        while queue:
            promised, cost, at = heappop(queue)
            if (now := gain(templates[at])) < -promised:
                if now:
                    heappush(queue, (-now, cost, at))
                continue
            chosen.append(at)
            for effect, rows in fits[templates[at]]:
                self.unexplained[effect] &= ~rows
        self.rows = {
            templates[at]: union(it for _, it in fits[templates[at]]) for at in sorted(chosen)
        }
        self.unexplained = {effect: rows for effect, rows in self.unexplained.items() if rows}

    def _cost(self, template: Template) -> float:
        """Among equals, prefer an argument, a mere value, a near term, a thing, then a number."""
        terms = (self.table.terms[term] for term in template.terms)
        cost = sum(term.depth + 0.25 * bool(term.source) for term in terms)
        for slot in template.slots:
            if isinstance(slot, str) and slot != SELF:
                cost += (
                    5 if number(slot) is not None else 1.5 if slot in self.table.subjects else 0.5
                )
            elif isinstance(slot, Sum):
                cost += 3 * isinstance(slot.other, str)
            elif isinstance(slot, int) and template.kind == "+" and slot >= self.table.arity:
                cost += 4 * self.table.terms[slot].is_number
        return cost


def _positions(effect: Effect) -> Iterator[tuple[Position, str]]:
    kind, (name, args) = effect
    return (((kind, name, len(args), at), word) for at, word in enumerate(args))


def _numbers(words: dict[str, Rows]) -> dict[int, list[str]]:
    by_row = defaultdict[int, list[str]](list)
    for word, rows in words.items():
        for row in members(rows) if number(word) is not None else ():
            by_row[row].append(word)
    return by_row
