"""From a table's terms to rules. The rules of one verb share their variables until `tidied`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import chain, count

from mudserver.percepts.pattern import SELF
from mudserver.rules.matching import variables_in
from mudserver.rules.numbers import VARIABLE, compare, is_sum, worked_out
from mudserver.rules.rule import Count, Rule, Words
from review.worldmodel.conditions import Condition
from review.worldmodel.effects import New, Sum, Template
from review.worldmodel.scene import USED_UP
from review.worldmodel.table import EVENT, Literal, Table, Term

SINGLE, ANY = "?the", "?any"  # begin a variable that has one word at a time, and any other


class Writer:
    def __init__(self, table: Table, parent: "tuple[Writer, int] | None" = None) -> None:
        """The table of a `parent`'s term has that for its last argument."""
        self.table = table
        self.arguments = [f"?a{at}" for at in range(table.arity)]
        self._numbers: Iterator[int] = parent[0]._numbers if parent else count()
        self._sources: dict[object, Words] = parent[0]._sources if parent else {}
        self._anchor: list[Words] = []
        if parent:
            self.arguments[-1] = parent[0]._term(parent[1], self._anchor)

    def rule(
        self,
        conditions: Iterable[Condition] = (),
        then: Iterable[Template] = (),
        given: Iterable[Template] = (),
    ) -> Rule:
        when, unless, comparisons = list(self._anchor), list[Words](), list[Words]()
        counts = []
        for form, literal, number in sorted(
            conditions, key=lambda it: self.table.depth(it.literal)
        ):
            if form == "when":
                self._holding(literal, when)
            elif form == "unless":
                unless.append(self._words(literal, when))
            elif form == "compare":
                sign, left, right = self._words(literal, when)
                comparisons.append((left, sign, right))
            else:
                counts.append(Count(self._words(literal, when), number, form == "at least"))
        supposed, effects = ([self._effect(it, when) for it in its] for its in (given, then))
        supposed += (
            ("E", it[0].removeprefix(EVENT), *it[1:]) for it in when if it[0].startswith(EVENT)
        )
        return Rule(
            when=tuple(dict.fromkeys(it for it in when if not it[0].startswith(EVENT))),
            unless=tuple(unless),
            then=tuple(effects),
            counts=tuple(counts),
            given=tuple(supposed),
            comparisons=tuple(comparisons),
        )

    def _term(self, number: int, when: list[Words]) -> str:
        """Return a term's variable, and add the conditions that bind it."""
        term = self.table.terms[number]
        if word := self._always(term):
            return word
        return (
            self._holding(term.source, when)[1 + term.position]
            if term.source
            else self.arguments[number]
        )

    def _always(self, term: Term) -> str | None:
        """Return the one word that a deictic term has in every row, if it has."""
        (word, rows), *others = term.values.items()
        is_fixed = term.depth and not others and rows == self.table.all
        return word if is_fixed and word in self.table.constants else None

    def _holding(self, literal: Literal, when: list[Words]) -> Words:
        if terms := [it for it in self.table.terms if it.is_single and it.source == literal]:
            fixed = {1 + it.position: self._always(it) for it in terms}
            free = self._words(literal, when, SINGLE)
            name, *slots = words = tuple(fixed.get(at) or it for at, it in enumerate(free))
            known = tuple(
                w for w, slot in zip(slots, literal.slots, strict=True) if slot is not None
            )
            words = self._sources.setdefault(
                (name, known, *(it is None for it in literal.slots)), words
            )
        else:
            words = self._words(literal, when)
        when.append(words)
        matches = self.table.matches.get(literal, ())
        if len(matches) == 1 and not (literal.terms or SELF in literal.slots):
            only = matches[0][0]  # a fact that nothing else is like is best named outright
            when += [(literal.name, *only)] * self.table.constants.issuperset(only)
        return words

    def _words(self, literal: Literal, when: list[Words], prefix: str = ANY) -> Words:
        terms = {term: self._term(term, when) for term in dict.fromkeys(literal.terms)}
        return literal.name, *(
            f"{prefix}{next(self._numbers)}"
            if it is None
            else terms[it]
            if isinstance(it, int)
            else it
            for it in literal.slots
        )

    def _effect(self, template: Template, when: list[Words]) -> Words:
        name = () if template.name == USED_UP else (template.name,)
        return template.kind, *name, *(self._slot(it, when) for it in template.slots)

    def _slot(self, slot: int | str | New | Sum, when: list[Words]) -> str:
        if isinstance(slot, Sum):
            return f"{self._slot(slot.term, when)}{slot.sign}{self._slot(slot.other, when)}"
        if isinstance(slot, New):
            return f"?new{slot.ordinal}"
        return self._term(slot, when) if isinstance(slot, int) else slot


def joined(first: Rule, second: Rule) -> Rule:
    """Return the second, with the attempt and the conditions of the first too."""
    both = {
        part: tuple(dict.fromkeys((*getattr(first, part), *getattr(second, part))))
        for part in ("when", "unless", "counts", "given", "comparisons")
    }
    remembers = first.remembers or second.remembers
    return replace(second, on=first.on or second.on, remembers=remembers, **both)  # type: ignore[arg-type]


def substituted(rule: Rule, words: Mapping[str, str]) -> Rule:
    def word(it: str) -> str:
        if not is_sum(it):
            return words.get(it, it)
        total = VARIABLE.sub(lambda found: words.get(found[0], found[0]), it).removeprefix("0+")
        return total if "?" in total else worked_out(total)

    def each(patterns: Iterable[Words]) -> tuple[Words, ...]:
        return tuple(dict.fromkeys(tuple(map(word, it)) for it in patterns))

    return replace(
        rule,
        on=tuple(map(word, rule.on)),
        when=each(rule.when),
        unless=each(rule.unless),
        then=each(rule.then),
        given=each(rule.given),
        comparisons=tuple(it for it in each(rule.comparisons) if not _is_plainly_true(*it)),
        counts=tuple(it._replace(of=tuple(map(word, it.of))) for it in rule.counts),
    )


def _is_plainly_true(left: str, sign: str, right: str) -> bool:
    return (left == right or "?" not in left + right) and compare(left, sign, right)


def tidied(rule: Rule) -> Rule:
    """Put in what the conditions settle, and name the variables ?x, ?y and so on."""
    while settled := _settled(rule):
        rule = substituted(rule, settled)
    rule = _without_repeats(rule)
    patterns = rule.on, *rule.when, *(it.of for it in rule.counts), *rule.comparisons, *rule.unless
    variables = variables_in(chain(*patterns, *rule.given, *rule.then))
    names = (f"?{'xyzuvw'[at]}" if at < 6 else f"?x{at + 1}" for at in count())
    return substituted(rule, dict(zip((it for it in variables if it != SELF), names, strict=False)))


def _without_repeats(rule: Rule) -> Rule:
    """Drop a condition such as `on ?any ?x`, where another says which word that is."""
    others = (
        rule.on,
        *rule.unless,
        *rule.then,
        *rule.given,
        *rule.comparisons,
        *(it.of for it in rule.counts),
    )
    when = list(rule.when)
    for fact in rule.when:
        rest = [it for it in when if it != fact]
        free = {*variables_in(fact[1:])} - {SELF, *variables_in(chain(*others, *rest))}
        alike = (zip(fact, it, strict=True) for it in rest if len(it) == len(fact))
        if sum(map(fact.count, free)) == len(free) and any(
            all(a == b or a in free for a, b in it) for it in alike
        ):
            when = rest
    return replace(rule, when=tuple(when))


def _settled(rule: Rule) -> dict[str, str]:
    for left, sign, right in rule.comparisons:
        if sign == "=":
            return {left: right}
    seen: set[str] = set()
    for source in rule.when:  # the first to name a single term is the one that defines it
        own = {word for word in source if word.startswith(SINGLE)} - seen
        seen |= own
        for other in rule.when if own else ():
            if other != source and len(other) == len(source):
                differences = {a: b for a, b in zip(source, other, strict=True) if a != b}
                if own.issuperset(differences):
                    return differences
    return {}
