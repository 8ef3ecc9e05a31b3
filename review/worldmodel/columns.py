"""Examples as columns: for each fact, effect and argument, the rows that have it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import groupby

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.numbers import number
from review.worldmodel.experience import Example
from review.worldmodel.places import is_passing
from review.worldmodel.rows import Rows, rows_where, union
from review.worldmodel.steps import UNSPEAKABLE, Effect

MOST_STATES = 6


class Columns:
    """Things that come and go share a few names, as variables share a processor's registers.

    No rule may name them anyway, so a thousand swords then cost no more than three.
    """

    def __init__(self, examples: Sequence[Example], places: set[str]) -> None:
        self.examples, self.places = examples, places
        self.all: Rows = (1 << len(examples)) - 1
        self.held: dict[Fact, Rows] = defaultdict(int)
        self.came: dict[Effect, Rows] = defaultdict(int)
        self.fresh: dict[str, Rows] = defaultdict(int)
        self.arguments: list[dict[str, Rows]] = [defaultdict(int) for _ in examples[0].args]
        self._fill()
        self.in_view = _by_word(self.held.items())
        self.subjects = {args[0] for _, args in self.held if args}
        told = _by_word((fact, rows) for (_, fact), rows in self.came.items())
        lasting, passing = self._sorted_out(told)
        lasting -= self._replaceable()
        self.constants = {SELF, *places, *(it for it in lasting if not it.startswith(UNSPEAKABLE))}
        self.aliases = self._aliases(passing, told)
        self.variety = Counter(self.aliases.values())  # how many things each name stands for
        if self.aliases:
            self._rename()

    def renamed(self, fact: Fact) -> Fact:
        return fact[0], tuple(map(self.aliases.get, fact[1], fact[1]))

    def weight(self, rows: Rows) -> int:
        """Return how many examples these stand for."""
        return sum(weight * (rows & its).bit_count() for weight, its in self._by_weight.items())

    @cached_property
    def _by_weight(self) -> dict[int, Rows]:
        weights = {it.weight for it in self.examples}
        return {w: rows_where(it.weight == w for it in self.examples) for w in weights}

    def _fill(self) -> None:
        held, bit = self.held, 1
        # Attempts that change nothing leave one situation, which is then read once.
        for _, alike in groupby(self.examples, lambda it: id(it.facts)):
            rows = 0
            for example in alike:
                for words, word in zip(self.arguments, example.args, strict=True):
                    words[word] |= bit
                for effect in example.effects:
                    self.came[effect] |= bit
                for word in example.fresh:
                    self.fresh[word] |= bit
                rows, bit = rows | bit, bit << 1
            for fact in example.facts:
                held[fact] |= rows

    def _sorted_out(self, told: dict[str, Rows]) -> tuple[set[str], list[list[str]]]:
        """Return the words that last, and the things that pass, in groups of one kind.

        A thing passes if it is soon gone, or if most things just like it are.
        """
        kinds, size = defaultdict[str, set[str]](set), len(self.examples)
        for name, args in [*self.held, *(fact for kind, fact in self.came if kind == "+")]:
            if args and (args[0] in self.subjects or args[0] in self.fresh):
                its = kinds[args[0]]
                if len(args) == 1:
                    its.add(name)
        alike = defaultdict[frozenset[str], list[str]](list)
        for word, its in kinds.items():
            alike[frozenset(its)].append(word)
        lasting = {*self.in_view, *told, *(it for words in self.arguments for it in words)}
        quarters = [(1 << size * (n + 1) // 4) - (1 << size * n // 4) for n in range(4)]
        passing = []
        for kind, words in alike.items():
            named = {word: self.in_view.get(word, 0) | told.get(word, 0) for word in words}
            met = {w for w in words if sum(not q or named[w] & q > 0 for q in quarters) > 2}
            if len(kind) == 1 and len(words) <= MOST_STATES and self._is_state(min(kind), met):
                continue
            gone = [it for it in words if it not in met or (kind and 2 * len(met) < len(words))]
            if len(gone) > 1 or self.subjects.issuperset(gone):
                lasting.difference_update(gone)
                passing.append(
                    [
                        it
                        for it in gone
                        if it != SELF and it not in self.places and number(it) is None
                    ]
                )
        return lasting, passing

    def _replaceable(self) -> set[str]:
        """Return the numbered things that the player has had, however long: another would do."""
        had = {word for _, args in self.held if SELF in args for word in args} & self.subjects
        return {it for it in had if is_passing(it, self.places)}

    def _is_state(self, kind: str, lasting: set[str]) -> bool:
        """Say whether it always has one value, and some that last: then a rare one does too."""
        rows = {fact[1]: it for fact, it in self.held.items() if fact[0] == kind}
        has_lasting = any(args and (args[0] in lasting or args[0] in self.places) for args in rows)
        return has_lasting and sum(rows.values()) == union(rows.values()) == self.all

    def _aliases(self, groups: Iterable[list[str]], told: dict[str, Rows]) -> dict[str, str]:
        named = defaultdict(int, told)
        for words in *self.arguments, self.in_view, self.fresh:
            for word, rows in words.items():
                named[word] |= rows
        aliases = {}
        for words_alike in groups:
            taken: dict[str, Rows] = {}
            for word in words_alike:
                alias = next((it for it, rows in taken.items() if not rows & named[word]), word)
                aliases[word], taken[alias] = alias, taken.get(alias, 0) | named[word]
        return aliases

    def _rename(self) -> None:
        held, came = defaultdict[Fact, Rows](int), defaultdict[Effect, Rows](int)
        for fact, rows in self.held.items():
            held[self.renamed(fact)] |= rows
        for (kind, fact), rows in self.came.items():
            came[kind, self.renamed(fact)] |= rows
        self.held, self.came, self.in_view = held, came, _by_word(held.items())
        self.subjects = {args[0] for _, args in held if args}
        self.fresh, *self.arguments = (
            _by_word((self.renamed(("", (word,))), rows) for word, rows in words.items())
            for words in (self.fresh, *self.arguments)
        )


def _by_word(facts: Iterable[tuple[Fact, Rows]]) -> dict[str, Rows]:
    words = defaultdict[str, Rows](int)
    for (_, args), rows in facts:
        for word in args:
            words[word] |= rows
    return words
