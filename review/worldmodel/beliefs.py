"""All that is believed to hold: what is in view, what is remembered, and what is expected."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.core.tuning import SOON
from review.worldmodel.experience import kinds_in
from review.worldmodel.places import Place
from review.worldmodel.stocks import THING, Stock

STAND_IN = "\0"  # in the name of a thing that is expected, after the kinds that it will be of
MOST_STAND_INS = 3  # for one stock


class Regrowth(NamedTuple):
    """Some facts will hold of a place, so many seconds after some others have all ended."""

    place: Place
    facts: list[Fact]
    bars: list[Fact]
    delay: float
    needs_absence: bool


@dataclass
class Beliefs:
    here: Place
    # For each fact, the places from which it can be sensed, or None for any.
    where: dict[Fact, list[Place] | None] = field(default_factory=dict)
    due: dict[Fact, float] = field(default_factory=dict)  # of those that do not hold yet
    regrowths: list[Regrowth] = field(default_factory=list)
    # Of stand-ins that will come only once others have gone, and so never add to their number.
    successors: set[Fact] = field(default_factory=set)
    _owners: dict[str, Place] = field(default_factory=dict)

    def add(self, place: Place, facts: Sequence[Fact], labels: set[Place]) -> None:
        """Add places from the latest to the earliest, for a thing is as it was last seen."""
        where, owners = self.where, self._owners
        for fact in facts:
            if places := where.get(fact):
                places.append(place)
            elif fact not in where and (not fact[1] or owners.get(fact[1][0], place) == place):
                where[fact] = [place]
        self.claim(place, (it for it in facts if it[1] not in labels))

    def claim(self, place: Place, facts: Iterable[Fact]) -> None:
        for _, args in facts:
            if len(args) == 1:
                self._owners.setdefault(args[0], place)

    def expect(self, place: Place, stock: Stock) -> None:
        """Believe in a fact that is due, or in stand-ins for the things that are."""
        is_quick = stock.comes_back.is_proved and stock.delay < SOON
        is_thing = len(next(iter(stock.samples))) > 1
        count = MOST_STAND_INS if is_quick else stock.short
        count = min(count, MOST_STAND_INS if is_thing and stock.when_carried else 1)
        needs_absence = not stock.when_watched
        for number, sample in enumerate(islice(cycle(reversed(stock.samples)), count)):
            kinds = kinds_in(THING, sample)
            stand_in = f"{' '.join(kinds)}{STAND_IN}{' '.join(place)} {number}"
            facts = [
                (name, tuple(stand_in if it == THING else it for it in args))
                for name, args in sample
            ]
            self.successors.update(facts if is_thing and number >= stock.short else ())
            is_one_of_many = stock.when_carried.is_proved or (stock.when_carried and stock.most > 1)
            is_due = stock.short or is_one_of_many
            is_due = is_due and not (stock.is_held_up or (needs_absence and place == self.here))
            for fact in facts if is_due else ():
                if fact not in self.where:
                    self.where[fact], self.due[fact] = [place], stock.due + number * stock.delay
            if is_quick or not is_due:
                things = [(facts[0][0], (str(it),)) for it in stock.members] * is_thing
                bars = [
                    facts[0],
                    *([] if stock.when_carried else [*stock.carried.values(), *things]),
                ]
                self.regrowths.append(Regrowth(place, facts, bars, stock.delay, needs_absence))
