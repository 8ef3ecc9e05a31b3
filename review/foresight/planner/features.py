"""The terms of the planner's rules: facts in which a command's arguments are variables."""

from bisect import bisect
from collections.abc import Iterator, Mapping
from functools import lru_cache
from math import log2

from review.foresight.planner.covering import Price
from review.foresight.planner.operators import Condition, Example
from review.foresight.planner.situation import AT, Fact, Place, at
from review.foresight.planner.steps import Command

Feature = tuple[Fact, int]  # at least so many of a fact

ARGUMENTS = tuple(f" ?{number}" for number in range(1, 10))
LEVELS = (*range(1, 11), 12, 15, 20, 25, 30, 40, 50, 75, 100, 150, 200, 300, 500, 1000)
_COMMAND = " command"


def features_of(example: Example) -> Iterator[Feature]:
    for fact in dict.fromkeys(example.described):
        yield from levels(lift(fact, example.command), example.facts[fact])
    for fact, count in example.facts.items():
        yield from levels(fact, count)
    yield being(example.command)
    yield being(example.command, example.place)


def being(command: Command, place: Place | None = None) -> Feature:
    """Return the feature of being this very command, by which a rule can make an exception."""
    return (_COMMAND, *command, *(() if place is None else (AT, *place))), 1


@lru_cache(maxsize=1 << 14)
def levels(fact: Fact, count: int) -> tuple[Feature, ...]:
    return tuple((fact, least) for least in LEVELS[: bisect(LEVELS, count)])


@lru_cache(maxsize=1 << 14)
def lift(fact: Fact, command: Command) -> Fact:
    variables = dict(zip(command[1:], ARGUMENTS, strict=False))
    return tuple(variables.get(word, word) for word in fact)


def ground(fact: Fact, command: Command) -> Fact:
    labels = dict(zip(ARGUMENTS, command[1:], strict=False))
    return tuple(labels.get(word, word) for word in fact)


def grounded(conditions: Mapping[Feature, bool], command: Command) -> tuple[Condition, ...] | None:
    """Return what a rule asks of this command, or None if it cannot hold of it."""
    asked = []
    for (fact, least), enough in conditions.items():
        if fact[0] != _COMMAND:
            asked.append((ground(fact, command), least, enough))
            continue
        end = fact.index(AT) if AT in fact else len(fact)
        if fact[1:end] == command and AT in fact:
            asked.append((at(fact[end + 1 :]), 1, enough))
        elif (fact[1:end] == command) != enough:
            return None
    return tuple(asked)


def price_given(successes: int) -> Price[Feature]:
    """With few successes a guess at their cause is worth trying; with many it needs evidence.

    What is said of the argument is preferred, and what is there to what is not.
    """
    base = min(8.0, 1 + 1.2 * log2(successes))

    def price(feature: Feature, enough: bool) -> float:
        fact, least = feature
        remote = (ARGUMENTS[0] not in fact) + (fact[0] == _COMMAND or fact[1] == AT)
        return base + 0.3 * remote + 0.5 * (least > 1) + (not enough)

    return price
