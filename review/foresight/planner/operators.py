"""What a plan is made of: a command, or a wait, with what it needs and what it brings."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from review.foresight.planner.situation import OWN, Fact, Facts, Place
from review.foresight.planner.steps import Command

Condition = tuple[Fact, int, bool]  # whether there must be at least so many of a fact, or fewer
Change = tuple[Fact, int]

# A step brings these as it brings facts.
WANTED: Fact = (OWN, " wanted")
AVOIDED: Fact = (OWN, " avoided")
MOVED: Fact = (OWN, " moved")
RESTARTED: Fact = (OWN, " restarted")
MILESTONES = (WANTED, AVOIDED, MOVED, RESTARTED)
USUALLY = 0.7


class Example(NamedTuple):
    """A step, in facts."""

    command: Command
    place: Place
    facts: Facts  # before it
    changes: Facts
    to: Place | None = None
    seconds: float = 0.0  # that it went on for
    described: Sequence[Fact] = ()  # the arguments' own facts: others of their kind may differ


@dataclass(slots=True, eq=False)
class Operator:
    command: Command
    conditions: tuple[Condition, ...] = ()
    changes: tuple[Change, ...] = ()  # the first is its aim, and the rest come with that
    chance: float = 1.0  # of the aim, at each try or in each pause
    to: Place | None = None
    value: float = 0.0  # to a plan that ends in it
    delay: float = 0.0  # of a change that comes unattended, from when its conditions were met
    seconds: float = 0.0  # for which it goes on after the command
    risk: float = 0.0  # of what is avoided, in that time
    packed: bytes = field(default=b"", repr=False)  # as the search reads it

    @property
    def purpose(self) -> tuple[Command, Fact, Place | None]:
        return self.command, self.changes[0][0], self.to

    def applies(self, facts: Facts) -> bool:
        return holds(self.conditions, facts)

    def achieved(self, changes: Facts) -> bool:
        aim, amount = self.changes[0]
        return changes.get(aim, 0) * amount > 0


def holds(conditions: Iterable[Condition], facts: Facts) -> bool:
    return all((facts.get(fact, 0) >= least) == enough for fact, least, enough in conditions)


def usual_changes(aim: Fact, examples: Sequence[Example]) -> tuple[Change, ...]:
    """Return what usually came. A fact can fall only where it was, so only that counts for it."""
    seen: dict[tuple[Fact, bool], Counter[int]] = {}
    for example in examples:
        for fact, amount in example.changes.items():
            seen.setdefault((fact, amount > 0), Counter())[amount] += 1
    changes = [
        (fact, amounts.most_common(1)[0][0])
        for (fact, grows), amounts in seen.items()
        if amounts.total() >= USUALLY * sum(grows or fact in each.facts for each in examples)
    ]
    return tuple(sorted(changes, key=lambda change: change[0] != aim))
