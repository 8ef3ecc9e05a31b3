"""Finds commands that change something out of sight, as a lever opens a far gate.

When a fact has changed between two visits, the cause is among the commands given in between. If
one survives every such time, and is seldom given otherwise, it is the cause. If none does, time is.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import nlargest
from math import inf, log2

from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule
from review.worldmodel.places import Place
from review.worldmodel.rows import bits
from review.worldmodel.scene import USED_UP, Scene, Transition
from review.worldmodel.steps import UNSPEAKABLE, Effect

MOST_COMMANDS = 200  # that are remembered, the latest
MOST_FACTS = 16  # that are watched in one place
MOST_LAPSES = 50
MOST_HUNCHES = 16
LEAST_TIMES = 5
LEAST_BITS = 6  # of evidence, beyond what it takes to name the command and the fact


@dataclass(slots=True)
class _Suspect:
    in_vain: int = 0  # times that it was given, and the fact was then found unchanged
    lapses: list[float] = field(default_factory=list)  # how soon after it, the soonest few
    lasted: float = 0.0  # the longest that the change has been seen to outlast it

    def lasts(self, times: int) -> float:
        """Estimate how long the change lasts, from the longest of so many sightings."""
        later = next((it for it in self.lapses if it > self.lasted), None)
        return inf if later is None else min(self.lasted * (1 + 1 / times), later)


@dataclass(slots=True)
class _Ages:
    """Of a state that is seen to begin, and whose timer may run through several absences."""

    began: float | None = None
    endings: int = 0
    youngest_ended: float = inf
    oldest_left: float = 0.0

    def note(self, has_ended: bool, now: float) -> None:
        if self.began is not None and has_ended:
            self.youngest_ended = min(self.youngest_ended, now - self.began)
            self.endings, self.began = self.endings + 1, None
        elif self.began is not None:
            self.oldest_left = max(self.oldest_left, now - self.began)

    def explain(self, endings: int) -> bool:
        return 2 * self.endings > endings and 0 < self.oldest_left < self.youngest_ended


@dataclass(slots=True)
class _Case:
    """A change that was found on coming back to a place."""

    suspects: dict[Fact, _Suspect]
    first: int
    price: float
    subject: str | None  # what must be there, for the fact to change
    solved: int = 0  # the step at which it first had a cause
    changed: int = 0
    unchanged: int = 0  # after an absence that has been long enough, so that time is no rival
    shortest: float = inf
    ages: _Ages = field(default_factory=_Ages)
    could_change: bool = True  # as the place was left
    cause: Fact | None = None

    def judge(
        self, has_changed: bool, absence: float, given: dict[Fact, float], now: float
    ) -> None:
        self.ages.note(has_changed, now)
        if has_changed:
            self.changed, self.shortest = self.changed + 1, min(self.shortest, absence)
        elif self.changed < 2:  # most changes never come again, and are not worth the watching
            return
        elif absence >= self.shortest:
            self.unchanged += 1
        for command, suspect in [*self.suspects.items()]:
            if (age := now - given.get(command, -inf)) >= absence:
                if has_changed:
                    del self.suspects[command]
            elif has_changed:
                suspect.lasted = max(suspect.lasted, age)
            else:
                suspect.in_vain += absence >= self.shortest
                suspect.lapses = sorted([*suspect.lapses, age])[:MOST_LAPSES]
        self.cause = min(self.suspects, key=lambda it: self.suspects[it].in_vain, default=None)
        if self.cause:
            tries = self.changed + self.suspects[self.cause].in_vain
            saved = bits(self.changed, self.changed + self.unchanged) - bits(self.changed, tries)
            is_shown = saved > self.price and self.changed >= LEAST_TIMES
            self.cause = self.cause if is_shown and not self.ages.explain(self.changed) else None


class Remote:
    def __init__(self) -> None:
        self._cases = defaultdict[Place, dict[Effect, _Case]](dict)
        self._opened = 0
        self.since = 0  # the step at which the latest cause was found, and beliefs became true
        self._given: dict[Fact, float] = {}  # when each command last worked
        self._causes = defaultdict[Fact, dict[tuple[Place, Effect], _Case]](dict)

    def note(self, scene: Scene, change: Transition, worked: bool) -> None:
        step = change.step
        if step.is_opening:
            self._given.clear()
            for cases in self._cases.values():
                for case in cases.values():
                    case.ages.began = None
        if not change.moved and (watched := self._cases.get(scene.place)):
            for kind, fact in change.effects:
                if opposite := watched.get(("+" if kind == "-" else "-", fact)):
                    opposite.ages.began = step.t
        if change.moved:
            for (kind, fact), case in self._cases.get(change.origin, {}).items():
                was_open = fact in scene.visits[change.origin].believed
                case.could_change = was_open == (kind == "-")
            if change.left is not None:
                self._come_back(scene, change, change.left)
        elif worked and step.attempt:
            self._given.pop(step.attempt, None)
            self._given[step.attempt] = step.t
            if len(self._given) > MOST_COMMANDS:
                del self._given[next(iter(self._given))]

    def apply(self, scene: Scene, command: Fact, t: float) -> list[tuple[Place, Effect]]:
        """Have a scene believe what a command does out of sight, and return that."""
        made, causes = [], self._causes.get(command, {})
        for place, effect in causes:
            # A command that has both effects is a switch, and then memory says which is due.
            visit, opposite = scene.visits.get(place), ("+" if effect[0] == "-" else "-", effect[1])
            is_switch = (place, opposite) in causes
            if visit and not (is_switch and (effect[1] in visit.hidden) == (effect[0] == "+")):
                made.append((place, effect))
        for place, effect in made:
            case = causes[place, effect]
            scene.assume(place, effect, t + case.suspects[command].lasts(case.changed))
        return made

    def rules(self) -> Iterator[Rule]:
        for command, cases in self._causes.items():
            for (_, effect), case in cases.items():
                suspect = case.suspects[command]
                # A change that had time to lapse before the next visit is no exception.
                support = case.changed + sum(it <= suspect.lasted for it in suspect.lapses)
                rule = _rule(command, effect, case.changed / support)
                yield replace(rule, support=support, first=case.first)

    def hunches(self) -> list[Rule]:
        """Return the likeliest causes of the changes that are not yet explained."""
        rules = (
            _rule(command, effect, case.changed / (case.changed + it.in_vain) / len(case.suspects))
            for cases in self._cases.values()
            for effect, case in cases.items()
            for command, it in case.suspects.items()
            if not case.cause
        )
        return nlargest(MOST_HUNCHES, rules, key=lambda it: it.chance)

    def ended_by(self, command: Fact) -> Iterator[tuple[Place, Fact]]:
        """Yield the facts that have only ever ended out of sight after this command."""
        for place, cases in self._cases.items():
            for (kind, fact), case in cases.items():
                if kind == "-" and case.changed > 1 and command in case.suspects:
                    yield place, fact

    def _come_back(self, scene: Scene, change: Transition, left: float) -> None:
        cases, now = self._cases[scene.place], change.step.t
        gone = {args[0] for _, (name, args) in change.news if name == USED_UP}
        for effect in change.news:
            words = effect[1][1]
            is_passing = any(
                w in gone or w in change.fresh or w[:1] == UNSPEAKABLE for w in words[:1]
            )
            if not is_passing and effect not in cases:
                if len(cases) == MOST_FACTS:
                    self._close(scene.place, min(cases, key=lambda it: cases[it].changed))
                suspects = {it: _Suspect() for it, t in self._given.items() if t > left}
                self._opened += 1
                others = (
                    scene.facts.mentions.get(words[0], {}).keys() - {effect[1]} if words else ()
                )
                was_there = (
                    words
                    and ("+", effect[1]) == effect
                    and any(("+", it) not in change.news for it in others)
                )
                subject = words[0] if others and (effect[0] == "-" or was_there) else None
                price = LEAST_BITS + log2(self._opened * len(suspects) + 1)
                cases[effect] = _Case(suspects, change.step.index, price, subject)
        for effect, case in cases.items():
            if case.could_change and case.suspects:
                if case.subject and case.subject not in scene.facts.mentions:
                    continue
                self._acquit(scene.place, effect)
                has_changed = (effect[1] in scene.facts.held) == (effect[0] == "+")
                case.judge(has_changed, now - left, self._given, now)
                if case.cause:
                    self._causes[case.cause][scene.place, effect] = case
                    case.solved = case.solved or change.step.index
                    self.since = max(self.since, case.solved)

    def _acquit(self, place: Place, effect: Effect) -> None:
        if cause := self._cases[place][effect].cause:
            del self._causes[cause][place, effect]

    def _close(self, place: Place, effect: Effect) -> None:
        self._acquit(place, effect)
        del self._cases[place][effect]


def _rule(command: Fact, effect: Effect, chance: float) -> Rule:
    (verb, args), (kind, (name, words)) = command, effect
    when, unless = (((name, *words),), ()) if kind == "-" else ((), ((name, *words),))
    return Rule(("A", verb, *args), when, unless, ((kind, name, *words),), chance, remembers=True)
