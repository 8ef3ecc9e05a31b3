"""Finding the bindings under which a rule's conditions hold.

Each query is compiled once into nested loops over indexes, as a database would plan a join. A
rule's words reach that code only as string literals, and its variables only as numbers.
"""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Any

from mudserver.common.errors import UserError
from mudserver.rules.facts import Arguments, Facts, index_name
from mudserver.rules.numbers import VARIABLE, compare, is_sum, number, worked_out
from mudserver.rules.rule import Count, Rule, Words, is_variable

MAX_LOOPS = 16
MAX_WORK = 500_000  # facts looked at, in one query

Binding = tuple[str, ...]  # a word for each variable that was asked for
Query = Callable[[Facts, Arguments], list[Binding]]


def variables_in(words: Iterable[str]) -> list[str]:
    """Return the distinct variables in order, with those inside sums.

    >>> variables_in(["SELF", "bun", "?n-?m", "?n"])
    ['SELF', '?n', '?m']
    """
    found = (VARIABLE.findall(it) if is_sum(it) else [it] * is_variable(it) for it in words)
    return [*dict.fromkeys(variable for each in found for variable in each)]


def bound_by(rule: Rule) -> list[str]:
    """Return the variables that a match gives words to."""
    events = (word for event in rule.given for word in event[2:])
    facts = (word for fact in rule.when for word in fact[1:])
    named = (left for left, sign, _ in rule.comparisons if sign == "=" and not is_sum(left))
    return variables_in([*rule.on[2:], *events, *facts, *named])


def query(rule: Rule, given: Words, wanted: Iterable[str]) -> Query:
    """Compile a function of the facts and some words, which must fit the pattern `given`.

    >>> from mudserver.rules import parse_rule
    >>> facts = Facts()
    >>> for fact in ("on", ("b1", "b2")), ("on", ("b2", "b3")):
    ...     facts.add(fact)
    >>> under = parse_rule("when on ?x ?y, on ?y ?z then nothing")
    >>> query(under, ("?x",), ["?y", "?z"])(facts, ("b1",))
    [('b2', 'b3')]
    """
    code = _Code(set(bound_by(rule)))
    code.require(f"len(given) == {len(given)}")
    code.unpack(given, "{} = given")
    code.join(rule)
    code.say(f"found.append({code.row(wanted)})")
    opening = ["def match(facts, given):", f" found, held, work = [], facts.held, {MAX_WORK}"]
    return _function("\n".join([*opening, *code.lines, " return found"]))


def filler(patterns: Iterable[Words], variables: Iterable[str]) -> Callable[[Binding], list[Any]]:
    """Compile a function that writes a binding into patterns, as names and their arguments.

    >>> filler([("coins", "SELF", "?n-2")], ["SELF", "?n"])(("ann86", "5"))
    [('coins', ('ann86', '3'))]
    """
    code = _Code(set())
    code.unpack(tuple(variables), "{} = binding")
    filled = ", ".join(f"({name!r}, {code.row(words)})" for name, *words in patterns)
    return _function("\n".join(["def match(binding):", *code.lines, f" return [{filled}]"]))


def _too_much_work() -> None:
    raise UserError(
        f"its conditions match in too many ways: the limit is {MAX_WORK:,} facts to look at. "
        "Tie its variables to one another"
    )


@lru_cache(4096)
def _function(source: str) -> Callable[..., list[Any]]:
    names: dict[str, Any] = {
        "compare": compare,
        "number": number,
        "worked_out": worked_out,
        "too_much_work": _too_much_work,
    }
    exec(source, names)
    function: Callable[..., list[Any]] = names["match"]
    return function


class _Code:
    def __init__(self, shared: set[str]) -> None:
        self.lines: list[str] = []
        self._shared = shared  # any other variable is a wildcard, in a negation or a count
        self._names: dict[str, str] = {}  # of the variables that are bound so far
        self._depth = 0

    def say(self, line: str) -> None:
        self.lines.append(" " * (self._depth + 1) + line)

    def require(self, condition: str) -> None:
        self.say(f"if not ({condition}): {'continue' if self._depth else 'return found'}")

    def word(self, word: str) -> str:
        if is_sum(word):
            values = ", ".join(self._names[it] for it in VARIABLE.findall(word))
            return f"worked_out({word!r}, {values})"
        return self._names[word] if is_variable(word) else repr(word)

    def row(self, words: Iterable[str]) -> str:
        return f"({''.join(f'{self.word(word)}, ' for word in words)})"

    def unpack(self, pattern: Words, statement: str, checked: Iterable[int] = ()) -> None:
        """Bind a row's new variables. Its other words must agree, unless an index has `checked`."""
        targets = [f"w{len(self.lines)}_{place}" for place in range(len(pattern))]
        self.say(statement.format(f"[{', '.join(targets)}]"))
        self._depth += statement.startswith("for")
        for place, (word, target) in enumerate(zip(pattern, targets, strict=True)):
            if not self._knows([word]):
                self._names[word] = target
            elif place not in checked:
                self.require(f"{target} == {self.word(word)}")

    def join(self, rule: Rule) -> None:
        """Make each test as soon as it can be made, and loop next where most is known."""
        facts, comparisons = list(rule.when), list(rule.comparisons)
        counts = [*(Count(it, 1, False) for it in rule.unless), *rule.counts]
        while True:
            for left, sign, right in comparisons * len(comparisons):  # one may name another's
                is_new = not (self._knows([left]) or is_sum(left))
                if sign == "=" and is_new and self._knows([right]):
                    self._require_numbers([right])
                    self.unpack((left,), f"{{}} = {self.row([right])}")
            for fact in _taken(facts, lambda it: self._knows(it[1:])):
                self.require(f"({fact[0]!r}, {self.row(fact[1:])}) in held")
            for left, sign, right in _taken(comparisons, lambda it: self._knows(it[::2])):
                self._require_numbers([left, right])
                self.require(f"compare({self.word(left)}, {sign!r}, {self.word(right)})")
            for count in _taken(counts, lambda it: self._knows(self._shared & {*it.of[1:]})):
                self._count(count)
            if not facts:
                break
            fact = max(facts, key=lambda it: len(self._known_places(it)))
            facts.remove(fact)
            self._loop(fact)
        if comparisons:
            unbound = [it for it in variables_in(comparisons[0][::2]) if it not in self._names]
            raise UserError(f"{unbound[0]} is compared, but no condition says what it is")

    def _require_numbers(self, words: Iterable[str]) -> None:
        for variable in variables_in(filter(is_sum, words)):
            self.require(f"number({self._names[variable]}) is not None")

    def _loop(self, fact: Words) -> None:
        if self._depth == MAX_LOOPS:
            raise UserError(f"its conditions need over the limit of {MAX_LOOPS} searches")
        known = self._known_places(fact)
        self.say(f"rows = {self._rows(fact)}")
        self.say("if (work := work - len(rows)) < 0: too_much_work()")
        self.unpack(fact[1:], "for {} in rows:", known)

    def _count(self, count: Count) -> None:
        name, *words = count.of
        twins = [
            f"row[{words.index(word)}] == row[{place}]"
            for place, word in enumerate(words)
            if words.index(word) < place and not self._knows([word])
        ]
        if self._knows(words):
            matches = f"(({name!r}, {self.row(words)}) in held)"
        elif twins:
            self.say(f"rows = {self._rows(count.of)}")
            self.say("if (work := work - len(rows)) < 0: too_much_work()")
            matches = f"sum({' and '.join(twins)} for row in rows)"
        else:
            matches = f"len({self._rows(count.of)})"
        self.require(f"{matches} {'>=' if count.reached else '<'} {count.number}")

    def _rows(self, fact: Words) -> str:
        known = self._known_places(fact)
        key = [fact[1 + place] for place in known]
        index = index_name(fact[0], len(fact) - 1, known)
        return f"facts[{index!r}].get({self.word(*key) if len(key) == 1 else self.row(key)}, ())"

    def _known_places(self, fact: Words) -> list[int]:
        return [place for place, word in enumerate(fact[1:]) if self._knows([word])]

    def _knows(self, words: Iterable[str]) -> bool:
        return all(variable in self._names for variable in variables_in(words))


def _taken(items: list[Any], is_ready: Callable[[Any], bool]) -> list[Any]:
    ready = [*filter(is_ready, items)]
    items[:] = [item for item in items if item not in ready]
    return ready
