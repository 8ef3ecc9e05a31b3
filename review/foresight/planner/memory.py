"""What each place held when it was last seen, and what comes back there unattended."""

from collections import deque
from dataclasses import dataclass, field
from statistics import median

from review.foresight.planner.operators import USUALLY, Example, Operator, usual_changes
from review.foresight.planner.situation import (
    HERE,
    LOCAL,
    Fact,
    Facts,
    Place,
    Situation,
    at,
    difference,
)
from review.foresight.planner.steps import WAIT

ASSUMED_DELAY = 120.0  # seconds for what is used up to come back, until that is measured
SIGHTINGS = 8  # that are kept of each renewal
MOST_CREDIT = 4


@dataclass
class _Renewal:
    """A change that comes by itself."""

    operator: Operator | None = None  # while it is believed in
    sightings: deque[Example] = field(default_factory=lambda: deque(maxlen=SIGHTINGS))
    delays: deque[float] = field(default_factory=lambda: deque(maxlen=SIGHTINGS))
    guess: float = ASSUMED_DELAY  # at the delay, until a sighting has timed it closely
    credit: int = 0  # sightings, less the times that it was overdue
    missed_at: float = 0.0


@dataclass
class Site:
    place: Place
    first: Facts  # what it held on the first visit
    facts: Facts = field(default_factory=dict)
    since: dict[Fact, float] = field(default_factory=dict)  # when each fact last changed, if ever
    looked: float = 0.0
    disturbed: bool = False  # by a mishap, whose traces are no renewal
    renewals: dict[tuple[Fact, bool], _Renewal] = field(default_factory=dict)

    def waiting_since(self, operator: Operator) -> float:
        return max(self.since.get(fact, 0.0) for fact, _, _ in operator.conditions)


class Memory:
    def __init__(self) -> None:
        self.sites: dict[Place, Site] = {}
        self.most: Facts = {}  # the most of each fact ever seen, where that is more than one
        # For the search, which takes these in and clears them.
        self.changed: dict[tuple[Place, Fact], None] = {}
        self.revised = False

    def operators(self) -> list[Operator]:
        renewals = (each for site in self.sites.values() for each in site.renewals.values())
        return [renewal.operator for renewal in renewals if renewal.operator]

    def look(self, situation: Situation, time: float, unattended: bool) -> None:
        """Take in a place. What has changed there was the player's doing, unless `unattended`."""
        facts = {fact: count for fact, count in situation.facts.items() if fact[0] == LOCAL}
        for fact, count in situation.facts.items():
            if count > 1 and count > self.most.get(fact, 0):
                self.most[fact] = count
        if site := self.sites.get(place := situation.place):
            changes = difference(site.facts, facts)
            for group in () if site.disturbed else _by_subject(changes):
                if unattended:
                    self._note_renewal(site, group, time)
                else:
                    self._assume_renewal(site, group)
            if unattended:
                self._doubt(site, facts, time)
            site.since.update(dict.fromkeys(changes, time))
        else:
            site, changes = self.sites.setdefault(place, Site(place, facts)), facts
        self.changed.update(((place, fact), None) for fact in changes)
        site.facts, site.looked, site.disturbed = facts, time, False

    def _assume_renewal(self, site: Site, changes: Facts) -> None:
        """Take it that what the player has used up will come back."""
        used = tuple((fact, -n) for fact, n in changes.items() if n < 0 and fact in site.first)
        if used and (aim := used[0][0], True) not in site.renewals:
            conditions = (at(site.place), 1, True), (aim, site.first[aim], False)
            operator = Operator(WAIT, conditions, used, delay=ASSUMED_DELAY)
            site.renewals[aim, True] = _Renewal(operator)
            self.revised = True

    def _note_renewal(self, site: Site, changes: Facts, time: float) -> None:
        aim = next((fact for fact, amount in changes.items() if amount > 0), next(iter(changes)))
        grows = changes[aim] > 0
        renewal = site.renewals.setdefault((aim, grows), _Renewal())
        sightings = renewal.sightings
        sightings.append(Example(WAIT, site.place, site.facts, changes))
        restores = grows and aim in site.first
        causes = [
            (fact, 1, True)
            for fact in dict.fromkeys(fact for each in sightings for fact in each.facts)
            if fact != aim and (fact in site.since or fact in changes)
            if not restores or _subject(fact) == _subject(aim)
            if sum(each.facts.get(fact, 0) > 0 for each in sightings) > USUALLY * len(sightings)
        ]
        most = site.first.get(aim) or max(e.facts.get(aim, 0) + e.changes[aim] for e in sightings)
        pending = (aim, most, False) if grows else (aim, 1, True)
        conditions = (at(site.place), 1, True), pending, *causes
        operator = Operator(WAIT, conditions, usual_changes(aim, sightings))
        # It came at some time between the last look and this one.
        began = site.waiting_since(operator)
        soonest, latest = site.looked - began, time - began
        if latest - soonest < max(latest / 2, ASSUMED_DELAY / 4):
            renewal.delays.append((soonest + latest) / 2)
        renewal.guess = min(renewal.guess, max(soonest, latest / 2))
        operator.delay = max(1.0, median(renewal.delays or [renewal.guess]))
        renewal.operator, renewal.credit = operator, min(renewal.credit + 1, MOST_CREDIT)
        self.revised = True

    def _doubt(self, site: Site, facts: Facts, time: float) -> None:
        """Give up on a change that keeps not coming, unless it would restore the place."""
        for (aim, grows), renewal in site.renewals.items():
            if not (operator := renewal.operator) or (grows and aim in site.first):
                continue
            if operator.applies(facts) and operator.applies(site.facts):
                waited = time - max(site.waiting_since(operator), renewal.missed_at)
                if waited > 1.5 * operator.delay:
                    renewal.credit, renewal.missed_at = renewal.credit - 1, time
                    if renewal.credit <= 0:
                        renewal.operator, self.revised = None, True


def _subject(fact: Fact) -> str:
    return next((word for word in fact[2:] if word != HERE), fact[1])


def _by_subject(changes: Facts) -> list[Facts]:
    """Group the changes that are about one thing, since those come together."""
    groups: dict[str, Facts] = {}
    for fact, amount in changes.items():
        groups.setdefault(_subject(fact), {})[fact] = amount
    return list(groups.values())
