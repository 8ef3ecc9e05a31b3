"""Works out what sort of thing each word and sensation is, from how they come and go."""

from collections import Counter, defaultdict
from functools import lru_cache
from typing import NamedTuple

from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from review.foresight.planner.places import Sensation, Shape, shape_of
from review.foresight.planner.steps import Step

kind_of = lru_cache(maxsize=1 << 12)(without_serial)


def is_identifier(word: str) -> bool:
    return word != kind_of(word)


def description(sensation: Sensation) -> str | None:
    """Return what a sensation says that a thing is, if it could be saying that.

    >>> description(("isa", "item4", "axe")), description(("in", "item4", "box2"))
    ('isa axe', None)
    """
    if len(sensation) < 2:
        return None
    name, thing, *rest = sensation
    plain = is_identifier(thing) and not any(word == SELF or is_identifier(word) for word in rest)
    return " ".join((name, *rest)) if plain else None


class Vocabulary(NamedTuple):
    place: Shape | None = None
    portable: frozenset[Shape] = frozenset()  # sensations that come along, with their things
    numbered: frozenset[Shape] = frozenset()  # those whose number is a name, and no quantity
    ambient: frozenset[Shape] = frozenset()  # those that change whatever the command
    addresses: frozenset[Shape] = frozenset()  # those that name a place wherever the player is
    places: frozenset[str] = frozenset()  # kinds that several places share, as room1 and room2 do
    lasting: frozenset[str] = frozenset()  # other kinds whose members differ, as levers may
    vague: frozenset[str] = frozenset()  # those, such as item, that a sensation must tell apart
    intransitive: frozenset[str] = frozenset()  # verbs that do the same with any argument or none


class Survey:
    """Gathers the evidence for a vocabulary, given which sensation names the place."""

    def __init__(self, place: Shape | None) -> None:
        self.place = place
        self._open: defaultdict[Shape, dict[Sensation, None]] = defaultdict(dict)
        self._visited: set[Sensation] = set()
        self._identifiers = _Identifiers()
        self._moves_with: Counter[Shape] = Counter()
        self._left_behind: Counter[Shape] = Counter()
        self._numbered: set[Shape] = set()
        self._addresses: set[Shape] = set()
        # The verbs that each shape has changed with, or None where that can be no coincidence.
        self._changed_with: defaultdict[Shape, Counter[str | None]] = defaultdict(Counter)
        self._changes_seen: set[tuple[str, Sensation, bool]] = set()  # by a verb; True if begun
        self._both_ways: defaultdict[Shape, set[str]] = defaultdict(set)  # verbs that did both
        self._transitive: set[str] = set()
        # What each other verb has changed, with an argument or without.
        self._effects: defaultdict[tuple[str, bool], set[Shape]] = defaultdict(set)

    def observe(self, step: Step) -> None:
        arrival = next((each for each in step.begun if shape_of(each) == self.place), None)
        first_sight = not self._open or (arrival is not None and arrival not in self._visited)
        self._identifiers.observe(step, first_sight, moved=arrival is not None)
        if arrival:
            self._visited.add(arrival)
        if step.command and not (step.opening or step.avoided):
            if arrival:
                self._note_move(step, arrival)
            else:
                self._note_stay(step)
        for sensation in step.ended:
            del self._open[shape_of(sensation)][sensation]
        for sensation in step.begun:
            alike = self._open[shape := shape_of(sensation)]
            if sensation[-1].isdecimal() and any(each[:-1] == sensation[:-1] for each in alike):
                self._numbered.add(shape)
            alike[sensation] = None

    def vocabulary(self) -> Vocabulary:
        places = Counter(kind_of(word) for place in self._visited for word in place[1:])
        ambient = frozenset(
            shape
            for shape, verbs in self._changed_with.items()
            # What one verb begins and another ends is their doing, and so is one verb's toggle.
            if len(self._both_ways.get(shape, ())) > 1
            if 2 * max(verbs.values()) <= verbs.total() > 8 * verbs[None]
        )
        return Vocabulary(
            place=self.place,
            portable=ambient | frozenset(filter(self._comes_along, self._moves_with)),
            numbered=frozenset(self._numbered),
            ambient=ambient,
            addresses=frozenset(self._addresses),
            places=frozenset(kind for kind, count in places.items() if count > 1 and kind != SELF),
            lasting=self._identifiers.lasting(),
            vague=self._identifiers.vague(),
            intransitive=frozenset(
                verb
                for (verb, given), shapes in self._effects.items()
                if given and verb not in self._transitive and shapes - ambient
                if shapes - ambient <= self._effects.get((verb, False), set())
            ),
        )

    def _comes_along(self, shape: Shape) -> bool:
        # Scenery, such as the ways out, is often the same in the next place by chance.
        return self._left_behind[shape] < self._moves_with[shape] / (2 if shape[2] else 12)

    def _note_move(self, step: Step, arrival: Sensation) -> None:
        self._transitive.add(step.command[0])
        about_me = (each for shape, alike in self._open.items() if shape[2] for each in alike)
        mine = {word for sensation in about_me for word in sensation[1:] if is_identifier(word)}
        self._moves_with.update(
            shape
            for shape, alike in self._open.items()
            # What is said of a carried thing comes along, and yet does not do the carrying.
            if any(shape[2] or mine.isdisjoint(sensation[1:2]) for sensation in alike)
        )
        self._left_behind.update(set(map(shape_of, step.ended)))
        new_place = set(arrival[1:]) - {SELF}
        mine = {SELF, *(mine - new_place)}
        self._addresses.update(
            shape
            for shape, alike in self._open.items()
            for sensation in alike
            if not (new_place.isdisjoint(sensation[2:]) or mine.isdisjoint(sensation[1:2]))
            if sensation not in step.ended
        )

    def _note_stay(self, step: Step) -> None:
        (verb, *arguments), changes = step.command, (*step.ended, *step.begun)
        if acts_on_it := any(word in each for word in arguments for each in changes):
            self._transitive.add(verb)
        else:
            self._effects[verb, bool(arguments)].update(map(shape_of, changes))
        for shape, each in {shape_of(each): each for each in changes}.items():
            meant = acts_on_it or SELF in each or any(map(is_identifier, each[1:]))
            self._changed_with[shape][None if meant else verb] += 1
        for began, sensations in (False, step.ended), (True, step.begun):
            for each in sensations:
                self._changes_seen.add((verb, each, began))
                if (verb, each, not began) in self._changes_seen:
                    self._both_ways[shape_of(each)].add(verb)


class _Identifiers:
    """Tells the kinds whose members are replaced by their like from those whose members last."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        self._mentions: Counter[str] = Counter()  # of each identifier, in open sensations
        self._in_view: Counter[str] = Counter()  # the members of each kind
        self._together: set[str] = set()  # kinds of which several have been in view at once
        self._births: Counter[str] = Counter()  # new members, where the player had been before
        self._comebacks: Counter[str] = Counter()  # old ones, in the place of their like
        self._described: dict[str, str] = {}  # each identifier in view, as it first was
        self._descriptions: defaultdict[str, set[str]] = defaultdict(set)  # of each kind
        self._changeable: set[str] = set()  # kinds whose members outlast their descriptions

    def observe(self, step: Step, first_sight: bool, moved: bool) -> None:
        ended, begun = (
            [word for sensation in side for word in sensation[1:] if is_identifier(word)]
            for side in (step.ended, step.begun)
        )
        for word in begun:
            if word not in self._mentions:
                self._in_view[kind := kind_of(word)] += 1
                if word in self._known:
                    self._comebacks[kind] += not moved and self._in_view[kind] > 1
                else:
                    self._births[kind] += not first_sight
                    self._known.add(word)
            self._mentions[word] += 1
        for word in ended:
            self._mentions[word] -= 1
            if not self._mentions[word]:
                del self._mentions[word]
                self._in_view[kind_of(word)] -= 1
        self._together.update(kind for kind in map(kind_of, begun) if self._in_view[kind] > 1)
        for sensation in step.begun:
            if (said := description(sensation)) and sensation[1] not in self._described:
                self._described[sensation[1]] = said
                self._descriptions[kind_of(sensation[1])].add(said)
        for sensation in step.ended:
            if (said := description(sensation)) and self._described.get(sensation[1]) == said:
                del self._described[sensation[1]]
                if sensation[1] in self._mentions:
                    self._changeable.add(kind_of(sensation[1]))

    def vague(self) -> frozenset[str]:
        several = (kind for kind, said in self._descriptions.items() if len(said) > 1)
        return frozenset(several) - self._changeable

    def lasting(self) -> frozenset[str]:
        births, comebacks = self._births, self._comebacks
        recurring = {kind for kind, count in comebacks.items() if count > 2 * births[kind] + 2}
        return frozenset(recurring | {kind for kind in self._together if not births[kind]})
