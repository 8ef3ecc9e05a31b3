"""When events come that no learned timer explains: a blow, a rare ambush, a pang of hunger.

A happening is put down to a cue: a fact that it ends, or one about a thing that it names, or else
the place. Its time is drawn from the waits of like cues, by the Kaplan-Meier estimate.
"""

from bisect import bisect_left, insort
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import inf
from operator import attrgetter
from random import Random
from typing import NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule
from review.foresight.rollouts.blows import Blows
from review.foresight.rollouts.reactions import MOST_OUTLASTED, Meeting, Meetings, reaction
from review.foresight.rollouts.situation import Effects, Situation, numbered
from review.worldmodel.delays import Delay, fit
from review.worldmodel.experience import kinds_of
from review.worldmodel.happenings import happenings
from review.worldmodel.outcomes import MOSTLY
from review.worldmodel.places import Place
from review.worldmodel.simulation import came
from review.worldmodel.steps import Effect, Step, shape_of
from review.worldmodel.timers import LEAST_BITS, Timer

HERE: Fact = ("", ())  # the cue of being in a place
FEW_WAITS = 10
_SECONDS = attrgetter("seconds")


class Wait(NamedTuple):
    """With no effects, it was cut short. They name the cue's words by their numbers."""

    seconds: float
    effects: Effects = ()
    beside: tuple[tuple[Effect, Place, Effects], ...] = ()  # the sign of each timer that rang then


class Precedents:
    def __init__(self, timers: Sequence[Timer]) -> None:
        self._timed = [rule for timer in timers for rule in timer.rules if rule.then]
        self.blows = Blows(self._timed)
        self._waits = defaultdict[object, list[Wait]](list)  # the shortest first
        self._is_learning = False
        self.fruitful: set[object] = set()  # the sorts of cue of which anything has come
        self._meetings = defaultdict[object, list[Meeting]](list)  # with each sort of thing
        self._deeds = defaultdict[object, list[Effects]](list)  # and what it has done at them
        self._reactions: dict[object, Delay | None] = {}
        self._memoryless: dict[object, bool] = {}
        self._earlier_games = self._latest = 0.0  # seconds
        self._held_at = Counter[tuple[str, object]]()  # each happening's name, with a sort of cue
        self._rang = Counter[tuple[Effect, Place]]()
        self._beside = defaultdict[Effect, Counter[tuple[Place, Effects]]](Counter)

    def note(self, step: Step, now: Situation, learning: bool) -> None:
        """Take a real step that is about to be applied. It ends a wait, even if not learned."""
        self._is_learning = learning
        if step.is_opening:
            self._earlier_games += max(self._latest - step.t, 0)
        self._latest = step.t
        attempt = [("A", step.attempt)] if step.attempt else []
        if step.is_automatic and step.attempt:
            if learning:
                self.blows.note(step.attempt, step.effects, now)
            for fact in [it for it in now.waits if it[1] == step.attempt[1] and it != HERE][:1]:
                self.blows.bouts.update(fact[:1] * learning)
                self._end(fact, Wait(step.t, tuple(attempt)), now)
        elif not (step.is_own or step.is_opening):
            self._note_happenings([*attempt, *step.effects], step.t, now)

    def follow(self, now: Situation, effects: Sequence[Effect], learning: bool) -> None:
        """End and begin the waits on which some effects, just applied, have a bearing."""
        cues = {fact: None for kind, fact in effects if kind != "E"}
        for name, args in [*cues]:
            if now.is_place((name, args)):
                cues[HERE] = None
            if name in self.blows.bouts:  # all goes otherwise for those who fight
                cues |= {it: None for word in args for it in now.about(word)}
        for cue in cues if HERE in now.waits else [HERE, *cues]:
            sort, since = now.waits.pop(cue, (None, now.t))
            if learning and since < now.t:
                self._keep(cue, sort, since, Wait(now.t - since))
            if cue in now.facts.held or cue == HERE:
                now.waits[cue] = self._sort(cue, now), now.t

    def draw(self, sort: object, age: float, random: Random) -> Wait:
        """Draw a wait that lasts so long. One that was cut short gives way to a longer one.

        Past the longest, nothing is known: the wait ends with nothing, and begins again.
        """
        if sort in self._deeds and (steady := self._reaction(sort)) and age < steady.most:
            seconds = random.uniform(max(steady.least, age), steady.most)
            return Wait(seconds, random.choice(self._deeds[sort]))
        waits = self._waits[sort]
        # The few that lasted so long would only say when they happened to end.
        longer = len(waits) - bisect_left(waits, age, key=_SECONDS)
        if age and longer < FEW_WAITS and self._is_memoryless(sort):
            wait = self.draw(sort, 0, random)
            return wait._replace(seconds=age + wait.seconds)
        while (at := bisect_left(waits, age, key=_SECONDS)) < len(waits):
            wait = waits[random.randrange(at, len(waits))]
            if wait.effects and not any(self._goes_with(*it) for it in wait.beside):
                return wait
            age = wait.seconds + 1e-6
        return Wait(max(age, 1.0))

    def side_effects(self, sign: Effect) -> Iterator[tuple[Place, Effects]]:
        """Yield what comes in each place with a timer's sign, as the tide floods a path."""
        return (it for it in self._beside.get(sign, ()) if self._goes_with(sign, *it))

    def is_side_effect(self, place: Place, effect: Effect) -> bool:
        known = (it for sign in self._beside for it in self.side_effects(sign))
        return any(where == place and effect in effects for where, effects in known)

    def is_heard(self, effect: Effect, place: Place) -> bool:
        return effect[0] == "E" and (effect, place) in self._rang

    def _note_happenings(self, effects: list[Effect], t: float, now: Situation) -> None:
        if now.destination(effects):
            effects = [it for it in effects if not now.is_scenery(it[1])]
        parts = [*map(tuple, happenings(effects, now.place))]
        timed = [it for it in parts if self._is_timed(it, now)]
        rang = [(sign, part) for part in timed for sign in _signs(part)]
        beside = [(sign, now.place, it) for sign, own in rang for it in parts if it != own]
        if self._is_learning:
            self._rang.update((sign, now.place) for sign, _ in rang)
            for sign, place, part in beside:
                self._beside[sign][place, part] += 1
        rest = [it for it in effects if not any(it in part for part in timed)]
        if not rest or any(kind in "+-" and now.is_scenery(it) for kind, it in rest):
            return  # what changes the scenery is left to the spells
        cue = self._cue_of(rest, now)
        rest += now.used_up(cue[1][:1], effects)
        self._end(cue, Wait(t, tuple(rest), tuple(it for it in beside if it[2] not in timed)), now)

    def _cue_of(self, happening: Sequence[Effect], now: Situation) -> Fact:
        """Of the cues that have most often held when it came, take a thing's kind or the latest."""
        waits, (_, (name, args)) = now.waits, happening[0]
        if ended := [fact for kind, fact in happening if kind == "-" and fact in waits]:
            return max(ended, key=lambda it: (waits[it][1], len(it[1])))
        named = (it for word in args[:1] for it in now.about(word) if not now.is_place(it))
        cues = [it for it in (*named, HERE) if it in waits]
        if self._is_learning:
            self._held_at.update({(name, waits[it][0]) for it in cues})

        def merit(cue: Fact) -> tuple[int, bool, float]:
            sort, since = waits[cue]
            return self._held_at[name, sort], len(cue[1]) == 1 and SELF not in cue[1], since

        return max(cues, key=merit, default=HERE)

    def _is_timed(self, part: Effects, now: Situation) -> bool:
        kinds = {it for _, (_, args) in part for word in args for it in kinds_of(word, now.facts)}
        kinds.update(name for _, (name, _) in part)
        return any(
            came(_first_changes(rule), part)
            and all(it[0] in kinds for it in rule.when if len(it) == 2)
            for rule in self._timed
        )

    def _end(self, cue: Fact, ending: Wait, now: Situation) -> None:
        """End a cue's wait at that time, and begin the next."""
        if cue in now.waits:
            (sort, since), (t, effects, beside) = now.waits[cue], ending
            if self._is_learning:
                self._keep(cue, sort, since, Wait(t - since, numbered(effects, cue[1]), beside))
                self.fruitful.add(sort)
            now.waits[cue] = sort, t

    def _keep(self, cue: Fact, sort: object, since: float, wait: Wait) -> None:
        insort(self._waits[sort], wait, key=_SECONDS)
        self._memoryless.pop(sort, None)
        if len(cue[1]) == 1:
            start = self._earlier_games + since
            self._meetings[sort].append(Meeting(start, start + wait.seconds, bool(wait.effects)))
            if wait.effects:
                self._deeds[sort].append(wait.effects)
                self._reactions.clear()

    def _reaction(self, sort: object) -> Delay | None:
        """Things that all do the same are taken to share a delay, since each seldom shows it."""
        if sort not in self._reactions:
            firsts = {it: {deed[0] for deed in deeds} for it, deeds in self._deeds.items()}
            alike = [Meetings.of(self._meetings[it]) for it in firsts if firsts[it] == firsts[sort]]
            longest = MOST_OUTLASTED * max(it.longest for it in alike)
            self._reactions[sort] = reaction(alike, longest) if len(firsts[sort]) == 1 else None
        return self._reactions[sort]

    def _is_memoryless(self, sort: object) -> bool:
        """Say whether it has often come, and as if by a steady chance at every moment."""
        if sort not in self._memoryless:
            waits = [(it.seconds, it.seconds if it.effects else inf) for it in self._waits[sort]]
            is_common = sum(most < inf for _, most in waits) >= FEW_WAITS
            self._memoryless[sort] = is_common and fit(*np.array(waits).T).bits < LEAST_BITS
        return self._memoryless[sort]

    def _goes_with(self, sign: Effect, place: Place, effects: Effects) -> bool:
        return self._beside[sign][place, effects] > MOSTLY * self._rang[sign, place]

    def _sort(self, cue: Fact, now: Situation) -> object:
        name, args = cue
        if name in self.blows.bouts:
            return shape_of(cue)
        words = tuple([kinds_of(it, now.facts) or it for it in args])
        is_busy = bool(args) and self.blows.is_fighting(args[0], now)
        return name, words, is_busy, now.place if cue == HERE or name in now.scenery else ()


def _first_changes(rule: Rule) -> list[Effect]:
    """Return its first effect, with the value that takes the place of one that it ends."""
    first = rule.then[0]
    effects = (it for it in rule.then if it == first or (first[0] == "-" and it[1:3] == first[1:3]))
    return [(kind, (name, tuple(args))) for kind, name, *args in effects]


def _signs(happening: Effects) -> Sequence[Effect]:
    """Return its events or, if it has none, its first change."""
    return [it for it in happening if it[0] == "E"] or happening[:1]
