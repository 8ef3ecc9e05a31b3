"""A rule as people and programs read it."""

import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

from mudserver.common.errors import printable
from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF

Words = tuple[str, ...]  # a percept's kind, name and arguments, or a sensation's name and arguments


class Count(NamedTuple):
    """A condition on how many open sensations match."""

    of: Words
    number: int
    reached: bool  # at least that many, or else fewer

    @property
    def bound(self) -> str:
        return "at least" if self.reached else "fewer than"

    def __str__(self) -> str:
        return f"{self.bound} {self.number} of {spelled(self.of)}"


class Entry(NamedTuple):
    """A rule's place in a table, such as a map."""

    old: Words
    arguments: Words
    new: Words


@dataclass(frozen=True)
class Rule:
    """What an attempt leads to. A word that begins with `?` is a variable.

    >>> print(Rule(("A", "open", "SELF", "?x"), (("door", "?x"),), (("locked", "?x"),),
    ...            (("+", "ajar", "?x"),), chance=0.75, support=8))
    open ?x   when door ?x   unless locked ?x   then + ajar ?x   (75% of 8)
    """

    on: Words
    when: tuple[Words, ...]
    unless: tuple[Words, ...]
    then: tuple[Words, ...]
    chance: float  # how often `then` came when the rule fired
    support: int  # how often it fired
    counts: tuple[Count, ...] = ()
    given: tuple[Words, ...] = ()  # events of the same attempt, which it supposes
    within: float | None = None  # where `then` comes later, in how many seconds
    at_once: "Rule | None" = None  # of such a rule, what comes at the attempt's own time
    # Steps of the first stream: an attempt that first bore it out, and one that did not.
    first: int | None = None
    exception: int | None = None
    entry: Entry | None = None
    section: str | None = None  # its heading, if it is among the most useful

    def __str__(self) -> str:
        return "   ".join([*self.clauses(), f"({self.record})"])

    def clauses(self) -> list[str]:
        """Spell the attempt, its conditions and its effects."""
        kept = self.on[1:2] + self.on[3:] if self.on[2:3] == (SELF,) else self.on[1:]
        then = "then" if self.within is None else f"then, within {self.within:g} s:"
        lists = {
            "when": [*map(spelled, self.when), *map(str, self.counts)],
            "unless": [*map(spelled, self.unless)],
            "given": [*map(_effect, self.given)],
            then: [*map(_effect, self.then)],
        }
        return [spelled(kept), *(f"{key} {', '.join(it)}" for key, it in lists.items() if it)]

    @property
    def record(self) -> str:
        """The chance and support. Only a rule with no exception is said to hold 100%."""
        percent = 100 if self.chance == 1 else min(max(round(100 * self.chance), 1), 99)
        return f"{percent}% of {self.support:,}"

    @property
    def is_plain(self) -> bool:
        """Whether `on`, `when` and `unless` say all of its conditions."""
        return not (self.counts or self.given)

    def mentions(self, word: str) -> bool:
        """Say whether it has a word, in any letter case, with or without its serial number."""
        percepts = (percept[1:] for percept in (self.on, *self.given, *self.then))
        sensations = (*self.when, *self.unless, *(count.of for count in self.counts))
        words = (it.casefold() for words in (*percepts, *sensations) for it in words)
        return any(word.casefold() in (it, without_serial(it)) for it in words)

    def as_json(self) -> dict[str, Any]:
        """Return the rule as `review rules --json` prints it."""
        outcome = {"then": [*map(list, self.then)], "chance": self.chance}
        if self.at_once:
            return self.at_once.as_json() | {"later": outcome | {"within": self.within}}
        conditions = {"if": [*map(list, self.when)], "unless": [*map(list, self.unless)]}
        counts = [{"of": list(c.of), c.bound.replace(" ", "_"): c.number} for c in self.counts]
        more = {} if self.is_plain else {"counts": counts, "given": [*map(list, self.given)]}
        return {"on": list(self.on), **conditions, **more, **outcome, "support": self.support}


def _effect(percept: Words) -> str:
    return spelled(percept[1:] if percept[0] == "E" else percept)


def spelled(words: Words) -> str:
    """Join words, quoting those that would not read as one."""
    plain = (word if word and not set(word) & set(" ,'\"") else shlex.quote(word) for word in words)
    return printable(" ".join(plain))
