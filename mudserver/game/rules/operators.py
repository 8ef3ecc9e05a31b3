"""Rules, compiled: operators have the effects, and those with the same conditions share a match."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any, Self

from mudserver.percepts.pattern import SELF
from mudserver.rules.matching import Query, bound_by, filler, query, variables_in
from mudserver.rules.parser import Passage
from mudserver.rules.rule import Rule, is_whole_thing

PLAYERS = "SELF"  # the relation that lists them, which no rule can spell
EVENT = "E "  # before the name of an event, while it stands among the facts for `given`
FAIL, WIN, LOSE, JOIN, LEAVE = "fail", "win", "lose", "join", "leave"
NO_RULE = "cannot"  # the cause of a failure that no rule explains
ROUNDING = 0.005  # of each chance that is printed


def conditions_of(rule: Rule) -> Rule:
    """Return all that must match. Where no attempt says who SELF is, it is any player."""
    everything = (*rule.when, *rule.unless, *(it.of for it in rule.counts), *rule.comparisons)
    when = rule.when
    if rule.on:
        when += tuple((EVENT + name, *words) for _, name, *words in rule.given)
    elif any(SELF in words for words in (*everything, *rule.given, *rule.then)):
        when += ((PLAYERS, SELF),)
    return Rule(
        rule.on,
        when,
        rule.unless,
        counts=rule.counts,
        given=rule.given,
        comparisons=rule.comparisons,
    )


class Operator:
    def __init__(self, rule: Rule, passage: Passage) -> None:
        self.rule, self.passage = rule, passage
        bound = bound_by(conditions_of(rule))
        named = variables_in(word for effect in rule.then for word in effect[2:])
        new = [variable for variable in named if variable not in bound]
        kinds = {it[2]: it[1] for it in reversed(rule.then) if it[0] == "+" and len(it) == 3}
        self.new_kinds = [kinds.get(variable, "thing") for variable in new]
        self.variables = [*bound, *new]
        self.used_up = [self.variables.index(it[1]) for it in filter(is_whole_thing, rule.then)]
        effects = [effect for effect in rule.then if not is_whole_thing(effect)]
        self.events, self.ends, self.begins = (
            filler([effect[1:] for effect in effects if effect[0] == kind], self.variables)
            for kind in "E-+"
        )
        self.refuses = rule.within is None and any(it[:2] == ("E", FAIL) for it in rule.then)

    def __reduce__(self) -> tuple[Any, ...]:
        return Operator, (self.rule, self.passage)

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Choice:
    """Operators with the same conditions and delay. Chances that sum to 100% are alternatives."""

    def __init__(self, key: str, operators: Sequence[Operator]) -> None:
        rule = operators[0].rule
        self.key, self.text = key, operators[0].passage.first_line
        self.conditions, self.after, self.within = conditions_of(rule), rule.after, rule.within
        self.variables = bound_by(self.conditions)
        self.operators = operators
        self.refuses = any(operator.refuses for operator in operators)
        self.surely_refuses = any(it.refuses and it.rule.chance == 1 for it in operators)
        self._sure = [operator for operator in operators if operator.rule.chance == 1]
        self._unsure = [operator for operator in operators if operator.rule.chance < 1]
        self._chances = [operator.rule.chance for operator in self._unsure]
        self._are_alternatives = len(self._unsure) > 1 and (
            abs(sum(self._chances) - 1) <= ROUNDING * len(self._unsure)
        )
        # It is matched against an attempt, an event, or else a binding that may hold.
        given = rule.on[2:] or (rule.given[0][2:] if rule.given else tuple(self.variables))
        self.match = query(self.conditions, given, self.variables)

    def draw(self, random: Random) -> list[Operator]:
        if not self._unsure:
            return self._sure
        if self._are_alternatives:
            return self._sure + random.choices(self._unsure, self._chances)
        return self._sure + [it for it in self._unsure if random.random() < it.rule.chance]

    @cached_property
    def everywhere(self) -> Query:
        """Finds all of its bindings."""
        return query(self.conditions, (), self.variables)


def choices_of(operators: Iterable[Operator]) -> list[Choice]:
    groups: dict[str, list[Operator]] = {}
    for operator in operators:
        rule = operator.rule
        key = replace(conditions_of(rule), after=rule.after, within=rule.within)
        groups.setdefault(str(key), []).append(operator)
    return [Choice(key, group) for key, group in groups.items()]


# Each query comes with its choice; or with None, if it finds the players whose view may change.
Triggered = dict[str, list[tuple[Query, Choice | None]]]


class Triggers:
    """For each relation, the queries that find the bindings on which one of its facts bears.

    This is Miranker's TREAT: no partial match is kept, and a change is joined with the rest.
    """

    def __init__(self) -> None:
        self.needing: Triggered = {}
        self.counting: Triggered = {}  # or negating

    def add(self, conditions: Rule, wanted: Sequence[str], choice: Choice | None) -> None:
        naming = tuple(it for it in conditions.comparisons if it[1] == "=")
        counted = (*conditions.unless, *(count.of for count in conditions.counts))
        for facts, triggers in (conditions.when, self.needing), (counted, self.counting):
            for fact in facts:
                others = tuple(it for it in conditions.when if it is not fact)
                rest = Rule(when=others, comparisons=naming)
                if set(wanted) <= {*fact[1:]}:  # so only a test of who is a player need narrow it
                    rest = Rule(when=tuple(it for it in others if it[0] == PLAYERS))
                triggers.setdefault(fact[0], []).append((query(rest, fact[1:], wanted), choice))
