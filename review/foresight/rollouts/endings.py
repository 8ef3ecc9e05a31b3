"""When and how the spells of one future end, and where the log cannot say."""

from collections.abc import Iterator
from math import inf
from random import Random
from typing import NamedTuple

from mudserver.rules.facts import Fact
from review.foresight.rollouts.attempts import NoGroundError
from review.foresight.rollouts.beats import Beat
from review.foresight.rollouts.lifetimes import Spell
from review.foresight.rollouts.present import Present
from review.foresight.rollouts.reactions import MOST_OUTLASTED
from review.foresight.rollouts.situation import Effects, filled
from review.foresight.rollouts.spells import CARRIED, Subject
from review.foresight.rollouts.survival import Draw, Survival
from review.worldmodel.places import Place

MOST_DOUBT = 0.1  # the share of futures with no ground, that still leaves a chance worth giving


class Unsure(NamedTuple):
    """What may be perceived in a future, or may not."""

    effects: Effects
    reason: str


class Endings:
    def __init__(self, present: Present, random: Random) -> None:
        self._present, self._spells, self._random = present, present.spells, random
        self._start = present.now.t
        self._drawn: dict[tuple[Subject, Spell], Draw] = {}  # on the game's clock
        self._over: set[tuple[Subject, Spell]] = set()
        self._only_heard: set[tuple[Subject, Spell]] = set()  # of those, with no change known
        self._beats: dict[Subject, Beat] = {}
        self._ticks: dict[Subject, float] = {}  # the next of each
        self._births: set[tuple[Subject, int]] = set()  # the ticks to which things are put down

    def start_beats(self) -> None:
        """Take each one's phase from what it last bore in this game, or else from other games."""
        spells = self._spells
        for (place, kind), beat in spells.beats.found().items():
            subject, seen = Subject(place, kind, True), spells.last_seen(place)
            offset = self._random.uniform(0, beat.period) if beat.offset is None else beat.offset
            phase = spells.onsets.get(subject, self._present.now.began + offset)
            self._beats[subject] = beat
            self._ticks[subject] = phase + beat.period * beat.ticks(phase, seen, seen).start
            self._present.forget_borne(subject, self._ticks[subject])

    def due(self) -> dict[Subject, float]:
        running = (it for it in self._spells.running().items() if it not in self._over)
        return {
            it[0]: self._draw(*it).t for it in running if it[0] not in self._beats
        } | self._ticks

    def take(self, subject: Subject) -> Effects:
        """Return what comes of one that is due."""
        if beat := self._beats.get(subject):
            self._ticks[subject] += beat.period
            effects = self._random.choice(beat.outcomes)
        else:
            self._over.add(key := (subject, self._spells.running()[subject]))
            if self._present.is_foretold(subject):
                self._drawn[key] = Draw()
            effects = self._drawn[key].effects
            if {kind for kind, _ in effects} == {"E"}:
                self._only_heard.add(key)
        return _of(subject, effects)

    def unknown(self, place: Place, t: float) -> Iterator[tuple[str, str]]:
        """Yield each thing of which it cannot be said if it is in that other place, and why."""
        now, spells = self._present.now, self._spells
        for word, spell in spells.of(place).items():
            if (Subject(place, word), spell) in self._only_heard:
                yield word, f"what becomes of {word} has been heard, but never seen"
        age, soonest = t - now.began, now.soonest.get(place, 0)
        for thing in spells.unseen(place) if age < soonest else ():
            sort, lifetimes = (place, thing.source().word, 0, False), spells.lifetimes
            comes = lifetimes.is_fruitful(sort) and lifetimes.survival(sort).chance(age, soonest)
            if comes > MOST_DOUBT:
                yield thing.word, f"{thing.word} may be yet to come: no game was there so early"

    def unsure(self, t: float) -> Iterator[Unsure]:
        """Yield the changes in view that may have come by then, for all that the log shows."""
        for subject, draw in self._unsettled(t):
            yield Unsure(
                _of(subject, draw.possible), "it comes, but the log does not show how soon"
            )
        for vacancy, spell, effects in self._spells.unfilled(self._present.now.place):
            if self._outlasts(vacancy, spell, t):
                yield Unsure(_of(vacancy, effects), "the log never shows so few there for so long")

    def check_settled(self, attempt: Fact, t: float) -> None:
        """An attempt may depend on anything in view."""
        for (_, word, is_vacancy), _ in self._unsettled(t):
            if not is_vacancy:
                raise NoGroundError(
                    ("A", attempt), f"the log does not show how soon {word} changes"
                )

    def check_lasting(self, t: float) -> None:
        """Anything may come of what has changed in this game, once it outlasts all like it."""
        for place in self._present.now.place, CARRIED:
            for word, spell in self._spells.of(place).items():
                if spell.events and spell.state and self._outlasts(Subject(place, word), spell, t):
                    fact = min(spell.state, key=lambda it: (len(it[1]), it))
                    raise NoGroundError(("+", fact), "the log never shows it so for so long")

    def _unsettled(self, t: float) -> Iterator[tuple[Subject, Draw]]:
        """Yield the spells in view whose ends are known only to lie between bounds around then."""
        running, in_view = self._spells.running(), (self._present.now.place, CARRIED)
        for (subject, spell), draw in self._drawn.items():
            if draw.earliest < t < draw.latest and subject.place in in_view:
                counts = (subject, spell) in self._over or running.get(subject) == spell
                if counts and not self._present.is_foretold(subject):
                    yield subject, draw

    def _outlasts(self, subject: Subject, spell: Spell, t: float) -> bool:
        """Its own age is a precedent too."""
        own = MOST_OUTLASTED * (self._start - spell.latest)
        is_long = t - spell.latest > max(self._spells.lifetimes.longest(spell), own)
        return is_long and not (subject in self._beats or self._present.is_foretold(subject))

    def _draw(self, subject: Subject, spell: Spell) -> Draw:
        """Draw when and how it ends, given that it had not when its place was last seen."""
        if (subject, spell) not in self._drawn:
            survival = self._spells.lifetimes.survival(spell.sort)
            seen = max(self._spells.last_seen(subject.place), spell.latest)
            age = self._age(subject, spell, survival, seen)
            self._drawn[subject, spell] = survival.draw(age, self._random).after(seen - age)
        return self._drawn[subject, spell]

    def _age(self, subject: Subject, spell: Spell, survival: Survival, seen: float) -> float:
        """Draw it for one that began out of sight. What a beat bore has a tick to itself."""
        source = subject.source()
        if (beat := self._beats.get(source)) and spell.earliest < spell.latest:
            phase = self._ticks[source] % beat.period
            ticks = beat.ticks(phase, spell.earliest, spell.latest)
            ages = {it: seen - phase - it * beat.period for it in ticks}
            odds = {
                it: survival.chance(age, inf)
                for it, age in ages.items()
                if (source, it) not in self._births
            }
            if any(odds.values()):
                (tick,) = self._random.choices([*odds], [*odds.values()])
                self._births.add((source, tick))
                return ages[tick]
        return survival.draw_age(seen - spell.latest, seen - spell.earliest, self._random)


def _of(subject: Subject, effects: Effects) -> Effects:
    return filled(effects, (f"?{subject.word}" if subject.is_vacancy else subject.word,))
