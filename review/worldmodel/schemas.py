"""Learned rules in the form that is planned with: one for each outcome, with all that it needs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from typing import Any

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Facts
from mudserver.rules.matching import Binding, Query, bound_by, filler, query, variables_in
from mudserver.rules.rule import Rule, Words
from review.worldmodel.operators import Operator
from review.worldmodel.timers import Timer
from review.worldmodel.writing import joined, substituted, tidied

LIKELY = 0.5  # above which an outcome is expected, and not just hoped or feared


@dataclass(eq=False)
class Schema:
    """All the schemas of a command whose conditions hold fire together. With no command, it is
    something that happens by itself."""

    rule: Rule
    proved: Rule | None = None  # of the schema that says when the command works at all
    seconds: float = 0.0  # that a durative action takes
    far: Sequence[Words] = ()  # conditions that need not be in view
    is_remote: bool = False  # its effects are out of sight
    words: Sequence[Sequence[str]] = field(default=(), repr=False)  # that each argument has been
    walks: bool = False  # the map says where it leads
    made: Sequence[str] = field(
        default=(), repr=False
    )  # its new things' names, the commonest first
    is_probe: bool = False  # it begins a durative action, and says nothing of how that ends
    is_guess: bool = False
    is_long_shot: bool = False  # a guess that is worth trying only to meet a goal
    risk: float = 0.0  # that a durative action ends otherwise, and badly

    @cached_property
    def verb(self) -> str | None:
        return self.rule.on[1] if self.rule.on else None

    @property
    def is_durative(self) -> bool:
        return bool(self.seconds) or self.is_probe

    @property
    def is_unseen(self) -> bool:
        """Whether only a later step will show that it has come true."""
        return bool(self.delay) or self.is_remote

    @cached_property
    def text(self) -> str:
        return " ".join(str(tidied(self.rule)).split())

    @cached_property
    def delay(self) -> float:
        rule = self.rule
        return 0.0 if rule.within is None else (rule.after + rule.within) / 2

    @cached_property
    def arguments(self) -> Words:
        return self.rule.on[3:] if SELF in self.rule.on else self.rule.on[2:]

    @cached_property
    def variables(self) -> list[str]:
        return variables_in([SELF, *bound_by(self.rule)])

    @cached_property
    def new(self) -> list[str]:
        """The variables of things that it makes."""
        named = variables_in(chain(*(it[1:] for it in self.rule.then)))
        return [it for it in named if it not in self.variables]

    def matches(self, facts: Facts, arguments: Arguments) -> list[Binding]:
        return self._query(facts, (SELF, *arguments))

    def effects(self, binding: Binding, new: Iterable[str]) -> list[tuple[str, Words]]:
        """Return each effect's kind and words."""
        return self._effects((*binding, *new))

    @cached_property
    def _query(self) -> Query:
        return query(self.rule, (SELF, *self.arguments), self.variables)

    @cached_property
    def _effects(self) -> Callable[[Binding], list[Any]]:
        return filler(self.rule.then, [*self.variables, *self.new])


def of_operator(operator: Operator) -> Iterator[Schema]:
    always = operator.always
    main = operator.merged(always)
    yield Schema(main, operator.proved)
    for outcome in operator.outcomes:
        if outcome in always:
            continue
        rule = outcome.rule
        # What is given an event comes when that does.
        told = (it.rule for it in operator.outcomes if rule.given and rule.given[0] in it.rule.then)
        for cause in [*told] or [Rule()]:
            whole = joined(operator.cautious, joined(cause, rule))
            chance = cause.chance * rule.chance
            yield Schema(bound(replace(whole, given=(), chance=chance)))


def of_timer(timer: Timer, mains: Sequence[Schema]) -> Iterator[Schema]:
    for rule in timer.rules:
        if rule.on:
            yield from after_command(rule, mains)
        elif timer.cue[0] != "clock":
            schema = Schema(bound(replace(rule, given=(), then=_own_effects(rule))))
            if not (timer.cue[0] == "lacking" and schema.new):  # which a place's stocks foresee
                yield schema


def _own_effects(rule: Rule) -> tuple[Words, ...]:
    """Of a rule about any thing, leave out what has come to some one thing at the same time."""
    general = {effect[:2] for effect in rule.then if variables_in(effect)}
    return tuple(it for it in rule.then if variables_in(it) or it[:2] not in general)


def after_command(rule: Rule, mains: Sequence[Schema], is_far: bool = False) -> Iterator[Schema]:
    """Give a rule about what a command brings later, or elsewhere, all that the command needs."""
    far = (*rule.when, *rule.unless) * is_far
    arguments = (it for it in rule.on[2:] if it != SELF)
    names = {it: f"?a{at}" for at, it in enumerate(arguments) if it[0] == "?"}
    rule = apart(substituted(replace(rule, given=()), names))
    for main in mains:
        if main.proved and (main.rule.on[1], len(main.rule.on)) == (rule.on[1], len(rule.on)):
            words = {a: b for a, b in zip(main.rule.on, rule.on, strict=True) if a[0] == "?"}
            whole = bound(joined(substituted(main.rule, words), rule))
            yield Schema(whole, far=(*far, *main.far), is_remote=is_far)


def apart(rule: Rule) -> Rule:
    """Rename a rule's variables, but for its command's, so that another's cannot clash."""
    own = variables_in(chain(*rule.when, *rule.unless, *rule.then, *rule.comparisons))
    return substituted(rule, {it: f"{it}_" for it in own if it != SELF and it not in rule.on})


def without(rule: Rule, conditions: Iterable[object]) -> Rule:
    """Leave out conditions, and then the effects on words that only those named."""
    gone, before = {*conditions}, {*bound_by(rule)}
    kept = {
        part: tuple(it for it in getattr(rule, part) if it not in gone)
        for part in ("when", "unless", "counts", "comparisons")
    }
    rule = bound(replace(rule, **kept))  # type: ignore[arg-type]
    lost = before.difference(bound_by(rule))
    then = tuple(it for it in rule.then if lost.isdisjoint(variables_in(it)))
    unless = tuple(it for it in rule.unless if lost.isdisjoint(it))
    return replace(rule, then=then, unless=unless)


def bound(rule: Rule) -> Rule:
    """Leave out comparisons of what no condition names."""
    known = {SELF, *bound_by(replace(rule, comparisons=()))}
    kept = (it for it in rule.comparisons if known.issuperset(variables_in(it[::2])))
    return replace(rule, comparisons=tuple(kept))
