"""What holds at a moment of a game: the facts in view, and each other place as it was left."""

from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from math import inf
from typing import Self

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact, Facts
from review.worldmodel.experience import kinds_of
from review.worldmodel.places import Place
from review.worldmodel.scene import GOAL, USED_UP, Scene
from review.worldmodel.steps import Effect, Step, without_player

Effects = tuple[Effect, ...]
Blow = tuple[Fact, frozenset[Fact]]  # its sign, such as a mighty hit, and its actor's state


def renamed(effects: Iterable[Effect], names: dict[str, str]) -> Effects:
    return tuple((kind, (it, tuple(map(names.get, args, args)))) for kind, (it, args) in effects)


def numbered(effects: Iterable[Effect], words: Arguments) -> Effects:
    """Put numbers for these words, so that the effects can be `filled` with others."""
    return renamed(effects, {word: f"\0{at}" for at, word in enumerate(words)})


def filled(effects: Iterable[Effect], words: Arguments) -> Effects:
    return renamed(effects, {f"\0{at}": word for at, word in enumerate(words)})


def named(effects: Sequence[Effect], serials: Iterator[object]) -> list[Effect]:
    """Name each new thing after its kind."""
    kinds: dict[str, str] = {}
    for kind, (name, args) in effects:
        if kind == "+" and len(args) == 1 and args[0][:1] == "?":
            kinds.setdefault(args[0], name)
    unknown = dict.fromkeys(it for _, (_, args) in effects for it in args if it[:1] == "?")
    names = {it: f"{kinds.get(it, 'new')}{next(serials)}" for it in unknown}
    return [*renamed(effects, names)] if names else [*effects]


def change(facts: Facts, effects: Iterable[Effect]) -> list[Effect]:
    """Apply effects, and return those that would be perceived."""
    done = []
    for kind, fact in effects:
        if fact[0] == USED_UP:
            done += change(facts, [("-", it) for it in facts.mentions.get(fact[1][0], ())])
        elif kind == "E" or (kind == "-") == (fact in facts.held):
            done.append((kind, fact))
            if kind != "E":
                (facts.add if kind == "+" else facts.remove)(fact)
    return done


class Situation:
    """Unlike a scene, it learns next to nothing, and is cheap to copy for each future."""

    def __init__(self, scene: Scene, scenery: set[str]) -> None:
        self.is_place = scene.is_place
        self.scenery = scenery  # names of facts that stay behind when the player moves
        self._at_first: dict[Place, tuple[Fact, ...]] = {}
        self.soonest: dict[Place, float] = {}  # that any game has come to each
        self.begin(0.0)

    def begin(self, t: float) -> None:
        self.t, self.facts, self.away = t, Facts(), dict(self._at_first)
        self.began = t
        self.place: Place = ()
        self.disturbed = frozenset[Place]()  # by a command from afar
        self.waits: dict[Fact, tuple[object, float]] = {}  # each cue's sort, and since when
        # What each victim has taken in this bout, and None at each change.
        self.blows: dict[str, tuple[Blow | None, ...]] = {}
        self.scars: dict[str, float] = {}  # until when a state may hide an earlier bout's blows

    def copy(self) -> Self:
        other = copy(self)
        other.facts, other.away = Facts(self.facts.held), self.away.copy()
        other.waits, other.blows = self.waits.copy(), self.blows.copy()
        return other

    def about(self, word: str) -> list[Fact]:
        return [it for it in self.facts.mentions.get(word, ()) if it[1][0] == word]

    def is_scenery(self, fact: Fact) -> bool:
        return fact[0] in self.scenery and SELF not in fact[1] and not self.is_place(fact)

    def used_up(self, words: Arguments, effects: Sequence[Effect]) -> list[Effect]:
        """Say which things these effects end, since a like thing may have other facts to lose."""
        things = (it for it in words if it != SELF and kinds_of(it, self.facts))
        gone = (it for it in things if all(("-", f) in effects for f in self.facts.mentions[it]))
        return [("-", (USED_UP, (it,))) for it in gone]

    def destination(self, effects: Iterable[Effect]) -> Place | None:
        places = (without_player(it) for kind, it in effects if kind == "+" and self.is_place(it))
        return next((it for it in places if it != self.place), None)

    def local(self) -> list[Fact]:
        """Return the facts in view that would not come along."""
        along = {word for _, args in self.facts.mentions.get(SELF, ()) for word in args}
        along.difference_update(self.place)
        return [it for it in self.facts.held if self.is_scenery(it) and along.isdisjoint(it[1][:1])]

    def seen_from(self, place: Place) -> Facts:
        """Return what is believed to hold in another place."""
        local = {*self.local()}
        along = (it for it in self.facts.held if it not in local and not self.is_place(it))
        return Facts([*along, *self.away.get(place, ())])

    def apply(self, t: float, effects: Sequence[Effect]) -> list[Effect]:
        self.t, place = t, self.destination(effects)
        if place is None:
            return change(self.facts, effects)
        before, local = [*self.facts.held], {*self.local()}
        done = change(self.facts, effects)
        left = (it for it in before if it in local or it not in self.facts.held)
        if self.place:
            self.away[self.place] = tuple(
                it for it in left if SELF not in it[1] and not self.is_place(it)
            )
        self.away.pop(place, None)
        self.place = place
        return done

    def note_move(self, step: Step, origin: Place) -> None:
        """Learn from a real move what scenery is, and how a place is found at the soonest."""
        if step.is_command:
            left, mentions = self.away.get(origin, ()), self.facts.mentions
            self.scenery.update(
                name
                for name, args in left
                # A goal may name what is out of view.
                if args and name != GOAL and all(it == GOAL for it, _ in mentions.get(args[0], ()))
            )
        age = step.t - self.began
        if age <= self.soonest.get(self.place, inf) and self.place not in self.disturbed:
            self.soonest[self.place] = age
            shown = (it for kind, it in step.effects if kind == "+" and SELF not in it[1])
            found = {it: None for it in shown if origin and not self.is_place(it)}
            self._at_first[self.place] = (*(found | dict.fromkeys(self.local())),)


def scenery_in(steps: Iterable[Step], scene: Scene) -> set[str]:
    """Find it first of all, or facts would seem to begin just as their names are learned."""
    now = Situation(scene, set())
    for step in steps:
        if step.is_opening:
            now.begin(step.t)
        origin = now.place
        now.apply(step.t, step.effects)
        if now.place != origin:
            now.note_move(step, origin)
    return now.scenery
