"""Rules as a PDDL domain, as far as typed STRIPS with conditional effects can say them."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, count
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.matching import bound_by, variables_in
from mudserver.rules.numbers import is_sum
from mudserver.rules.rule import Rule, Words, is_whole_thing, spelled

ANY_TYPE = "object"
KEYWORDS = (
    "and or not when imply either exists forall oneof object define domain problem total-cost"
)
KEYWORDS += " assign increase decrease scale-up scale-down maximize minimize number"


class Action(NamedTuple):
    rule: Rule  # its attempt, its precondition and the effects that always come
    conditional: Sequence[Rule] = ()  # further effects, in the same variables
    types: Mapping[str, str] = {}  # of its variables


class Signature(NamedTuple):
    name: str
    predicates: Sequence[tuple[str, int]]  # each with its arity
    parents: Mapping[str, str]  # of each type
    types: Mapping[str, str]  # of each word that has one


def domain_text(signature: Signature, actions: Sequence[Action]) -> tuple[str, list[str]]:
    """Return a domain, and a line for each thing that it could not express.

    >>> from mudserver.rules import parse_rule
    >>> lift = parse_rule("lift ?x when light ?x, fewer than 2 of held ?y then + held ?x")
    >>> text, omissions = domain_text(Signature("gym", [("light", 1)], {}, {}), [Action(lift)])
    >>> text.splitlines()[-3:], omissions
    (['    :precondition (and (light ?x))', '    :effect (and (held ?x)))', ')'], \
['lift: the condition `fewer than 2 of held ?y`'])
    """
    domain = _Domain(signature, actions)
    bodies = [line for at, action in enumerate(actions) for line in domain.action(action, at)]
    text = "\n".join(bodies)
    needs = {
        ":strips": True,
        ":typing": bool(signature.parents),
        ":negative-preconditions": domain.negates,
        ":equality": "(= " in text,
        ":conditional-effects": "(when " in text,
    }
    declared = {
        "requirements": [it for it, is_needed in needs.items() if is_needed],
        "types": [
            f"{domain.name('type', a)} - {domain.name('type', b)}"
            for a, b in signature.parents.items()
        ],
        "constants": [
            domain.typed(name, signature.types.get(word)) for word, name in domain.constants.items()
        ],
        "predicates": [
            _list(name, *(f"?x{at + 1}" for at in range(arity)))
            for (_, arity), name in domain.predicates.items()
        ],
    }
    heading = (f"  (:{key} {' '.join(its)})" for key, its in declared.items() if its)
    lines = f"(define (domain {_symbol(signature.name)})", *heading, *bodies, ")"
    return "\n".join(lines) + "\n", [*dict.fromkeys(domain.omissions)]


def _symbol(word: str) -> str:
    symbol = re.sub(r"[^a-z0-9_-]", "_", word.lower())
    return symbol if symbol[:1].isalpha() else f"n{symbol}"


def _list(*words: str) -> str:
    return f"({' '.join(words)})"


class _Domain:
    def __init__(self, signature: Signature, actions: Sequence[Action]) -> None:
        self._is_typed = bool(signature.parents)
        self._names: dict[tuple[str, object], str] = {("type", ANY_TYPE): ANY_TYPE}
        self._taken = {
            (space, it)
            for it in KEYWORDS.split()
            for space in ("", "type", "action", "predicate", "constant")
        }
        for at, action in enumerate(actions):
            self.name("action", action.rule.on[1], at)
        self.predicates = {it: self.name("predicate", *it) for it in signature.predicates}
        self.constants: dict[str, str] = {}
        self.omissions: list[str] = []
        self.negates = False
        self._verb = ""
        self._variables: dict[str, str] = {}

    def name(self, space: str, word: str, variant: int | None = None) -> str:
        """Keep a word where PDDL allows it. Some readers want no two things named alike, but a
        typed domain must keep the names that its problems use."""
        if (key := (space, word if variant is None else (word, variant))) not in self._names:
            space, symbol = space * self._is_typed, _symbol(word)
            names = chain([symbol], (f"{symbol}-{n}" for n in count(2)))
            self._names[key] = next(it for it in names if (space, it) not in self._taken)
            self._taken.add((space, self._names[key]))
        return self._names[key]

    def typed(self, name: str, kind: str | None) -> str:
        return f"{name} - {self.name('type', kind or ANY_TYPE)}" if self._is_typed else name

    def action(self, action: Action, at: int) -> Iterator[str]:
        rule, self._verb, self._variables = action.rule, action.rule.on[1], {}
        on = [it for it in rule.on[2:] if it != SELF]
        # A word in the attempt is a parameter too, which must equal it.
        fixed = {f"?word{n}": it for n, it in enumerate(on) if not it.startswith("?")}
        arguments = [it if it.startswith("?") else f"?word{n}" for n, it in enumerate(on)]
        bound = [*dict.fromkeys([*arguments, *(it for it in bound_by(rule) if it != SELF)])]
        parameters = self._declared(bound, action.types)
        conditions = [*self._conditions(rule, bound), *(self._equal(*it) for it in fixed.items())]
        effects = [*self._effects(rule, bound)]
        for extra in action.conditional:
            own = [it for it in bound_by(extra) if it not in (SELF, *bound)]
            variables, omitted = self._declared(own, {}), len(self.omissions)
            when = _list("and", *self._conditions(extra, bound + own))
            if len(self.omissions) == omitted and (then := [*self._effects(extra, bound + own)]):
                effect = _list("when", when, _list("and", *then))
                effects.append(_list("forall", variables, effect) if own else effect)
        yield f"  (:action {self.name('action', self._verb, at)}"
        yield f"    :parameters {parameters}"
        yield f"    :precondition {_list('and', *conditions)}"
        yield f"    :effect {_list('and', *effects)})"

    def _declared(self, variables: Iterable[str], types: Mapping[str, str]) -> str:
        for it in variables:
            at = len(self._variables)
            self._variables.setdefault(it, f"?{'xyzuvw'[at]}" if at < 6 else f"?x{at + 1}")
        return _list(*(self.typed(self._variables[it], types.get(it)) for it in variables))

    def _conditions(self, rule: Rule, bound: list[str]) -> Iterator[str]:
        yield from map(self._atom, rule.when)
        for fact in rule.unless:
            if {*variables_in(fact[1:])} <= {SELF, *bound}:
                self.negates = True
                yield _list("not", self._atom(fact))
            else:
                self._omit(f"the condition `unless {spelled(fact)}`")
        for left, sign, right in rule.comparisons:
            if sign in ("=", "!="):
                self.negates |= sign == "!="
                yield (
                    self._equal(left, right)
                    if sign == "="
                    else _list("not", self._equal(left, right))
                )
            else:
                self._omit(f"the condition `{left} {sign} {right}`")
        for it in rule.counts:
            self._omit(f"the condition `{it}`")
        for event in rule.given:
            self._omit(f"what comes given `{spelled(event[1:])}`")

    def _effects(self, rule: Rule, bound: list[str]) -> Iterator[str]:
        for kind, *fact in rule.then:
            words = fact[1:] if not is_whole_thing((kind, *fact)) else [""]
            is_strips = all(it and not is_sum(it) for it in words) and {*variables_in(words)} <= {
                SELF,
                *bound,
            }
            if kind != "E" and is_strips:
                yield (
                    self._atom(tuple(fact))
                    if kind == "+"
                    else _list("not", self._atom(tuple(fact)))
                )
            elif kind != "E":
                self._omit(f"the effect `{kind} {spelled(tuple(fact))}`")

    def _equal(self, left: str, right: str) -> str:
        return _list("=", self._word(left), self._word(right))

    def _atom(self, fact: Words) -> str:
        key = fact[0], len(fact) - 1
        return _list(
            self.predicates.setdefault(key, self.name("predicate", *key)),
            *map(self._word, fact[1:]),
        )

    def _word(self, word: str) -> str:
        return self._variables.get(word) or self.constants.setdefault(
            word, self.name("constant", word)
        )

    def _omit(self, what: str) -> None:
        unnamed = (
            f"?{it}" for it in chain("yz", count(1)) if f"?{it}" not in self._variables.values()
        )
        names = dict(self._variables)
        what = re.sub(
            r"\?\w+", lambda it: names.get(it[0]) or names.setdefault(it[0], next(unnamed)), what
        )
        self.omissions.append(f"{self._verb}: {what}")
