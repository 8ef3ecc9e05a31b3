"""A rule as people and programs read it."""

import re
import shlex
from dataclasses import dataclass
from typing import Any, NamedTuple

from mudserver.common.errors import printable
from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.numbers import is_sum

Words = tuple[str, ...]  # a percept's kind, name and arguments, or a sensation's name and arguments


COMPARISONS = ("=", "!=", "<", "<=", ">", ">=")
NOTHING = "nothing"  # the effect of a rule that has none
KEYWORDS = frozenset({"when", "unless", "given", "then", NOTHING, "+", "-", *COMPARISONS})
_PLAIN = re.compile(r"""[^\s,'"()#>][^\s,'"()]*""")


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
    """What an attempt leads to or, with no `on`, what happens by itself.

    A word that begins with `?` is a variable.

    >>> print(Rule(("A", "open", "SELF", "?x"), (("door", "?x"),), (("locked", "?x"),),
    ...            (("+", "ajar", "?x"),), chance=0.75, support=8))
    open ?x   when door ?x   unless locked ?x   then + ajar ?x   (75% of 8)
    """

    on: Words = ()
    when: tuple[Words, ...] = ()
    unless: tuple[Words, ...] = ()
    then: tuple[Words, ...] = ()
    chance: float = 1.0  # how often `then` came when the rule fired
    support: int = 0  # how often it fired, if it was learned
    counts: tuple[Count, ...] = ()
    given: tuple[Words, ...] = ()  # events of the same attempt, which it supposes
    within: float | None = None  # where `then` comes later, in how many seconds at most
    at_once: "Rule | None" = None  # of such a rule, what comes at the attempt's own time
    # Steps of the first stream: an attempt that first bore it out, and one that did not.
    first: int | None = None
    exception: int | None = None
    entry: Entry | None = None
    section: str | None = None  # its heading, if it is among the most useful
    comparisons: tuple[Words, ...] = ()  # such as ("?n", ">=", "5")
    after: float = 0.0  # and in how many seconds at least
    remembers: bool = False  # it names facts that are out of sight, such as the map's
    fails: bool = False  # it says what comes in place of a success
    is_lenient: bool = False  # an effect that was so already counts as having come
    restates: bool = False  # it repeats other rules in a plainer form, for programs
    since: int = 0  # the step from which it was counted, if the world changed then

    def __str__(self) -> str:
        is_sure = self.chance == 1 and not self.support
        return "   ".join([*self.clauses(), *[f"({self.record})"] * (not is_sure)])

    def clauses(self) -> list[str]:
        """Spell the attempt, its conditions and its effects."""
        kept = self.on[1:2] + self.on[3:] if self.on[2:3] == (SELF,) else self.on[1:]
        compared = (f"{spelled((a,))} {sign} {spelled((b,))}" for a, sign, b in self.comparisons)
        lists = {
            "when": [*map(spelled, self.when), *map(str, self.counts), *compared],
            "unless": [*map(spelled, self.unless)],
            "given": [*map(_effect, self.given)],
            self._then: [*map(_effect, self.then)] or [NOTHING],
        }
        clauses = (f"{key} {', '.join(it)}" for key, it in lists.items() if it)
        return [*filter(None, [spelled(kept), *clauses])]

    @property
    def _then(self) -> str:
        if self.within is None:
            return "then"
        least, most = (
            f"{seconds:f}".rstrip("0").rstrip(".") for seconds in (self.after, self.within)
        )
        if not self.after:
            return f"then, within {most} s:"
        return f"then, after {most} s:" if least == most else f"then, after {least} to {most} s:"

    @property
    def record(self) -> str:
        """The chance and support. Only a rule with no exception is said to hold 100%."""
        if not self.support:
            return f"{100 * self.chance:g}%"
        percent = 100 if self.chance == 1 else min(max(round(100 * self.chance), 1), 99)
        return f"{percent}% of {self.support:,}"

    @property
    def is_plain(self) -> bool:
        """Whether matching words against the open sensations is all that it takes to apply."""
        computes = any(is_whole_thing(it) or any(map(is_sum, it)) for it in self.then)
        needs_more = self.counts or self.given or self.comparisons or self.remembers
        return not (needs_more or computes or self.is_lenient)

    def mentions(self, word: str) -> bool:
        """Say whether it has a word, in any letter case, with or without its serial number."""
        percepts = (percept[1:] for percept in (self.on, *self.given, *self.then))
        sensations = (*self.when, *self.unless, *(count.of for count in self.counts))
        words = (it.casefold() for words in (*percepts, *sensations) for it in words)
        return any(word.casefold() in (it, without_serial(it)) for it in words)

    def as_json(self) -> dict[str, Any]:
        """Return the rule as `review rules --json` prints it."""
        outcome = {"then": [*map(list, self.then)], "chance": self.chance}
        delay = {"after": self.after} if self.after else {}
        delay |= {} if self.within is None else {"within": self.within}
        if self.at_once:
            return self.at_once.as_json() | {"later": outcome | delay}
        conditions = {"if": [*map(list, self.when)], "unless": [*map(list, self.unless)]}
        counts = [{"of": list(c.of), c.bound.replace(" ", "_"): c.number} for c in self.counts]
        more = {} if self.is_plain else {"counts": counts, "given": [*map(list, self.given)]}
        more |= {"comparisons": [*map(list, self.comparisons)]} if self.comparisons else {}
        more |= {"remembers": True} if self.remembers else {}
        record = outcome | delay | {"support": self.support}
        return {"on": list(self.on), **conditions, **more, **record}


def _effect(percept: Words) -> str:
    kind, words = percept[0], spelled(percept[1:])
    if kind != "E":
        return f"{kind} {words}"
    return f"''{words}" if words.startswith(("+", "-")) else words  # which is then no sign


def spelled(words: Words) -> str:
    """Join words, quoting those that would not read as one."""
    return printable(" ".join(map(_quoted, words)))


def _quoted(word: str) -> str:
    if _PLAIN.fullmatch(word) and word not in KEYWORDS:
        return word
    quoted = shlex.quote(word)
    return f"'{word}'" if quoted == word else quoted


def is_variable(word: str) -> bool:
    return word == SELF or word.startswith("?")


def is_whole_thing(effect: Words) -> bool:
    """`- ?x` ends every fact that names it."""
    return effect[0] == "-" and len(effect) == 2 and is_variable(effect[1])
