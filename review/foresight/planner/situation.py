"""Open sensations as facts that recur: things go by their kind and are counted, and the place
where the player stands is HERE."""

import re
from collections.abc import Hashable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from review.foresight.planner.places import Sensation, shape_of
from review.foresight.planner.steps import Step
from review.foresight.planner.vocabulary import Vocabulary, description, is_identifier, kind_of

Fact = tuple[str, ...]  # OWN or LOCAL, then a name and its arguments
Facts = dict[Fact, int]
Place = Sensation
Sort = tuple[object, ...]  # what a word is: a thing held, a thing here, or a part of some sensation

# The space keeps these apart from a world's own words.
OWN, LOCAL = " own", " local"  # whether a fact comes along with the player, or stays in its place
HERE, ANY, NUMBER, AT, THING = " HERE", " *", " #", " at", " thing"
NOWHERE: Place = ()
_QUANTITY = re.compile(r"-?\d{1,9}(\.\d+)?")


class Subject(NamedTuple):
    """Something that a verb could be tried on."""

    label: tuple[str, ...]  # the command's argument, if any, with a thing's kind for its name
    sort: Sort
    facts: tuple[Fact, ...]  # about it
    key: Hashable  # equal for those that are alike, though a locked way differs from an open one


BARE = Subject((), (), (), ())  # of a verb that is given no argument


class _Reading(NamedTuple):
    counts: tuple[tuple[Fact, int], ...]  # a sensation's fact, and then any that counts its like
    words: tuple[tuple[str, str, Sort], ...]  # those that could be typed, each with its label


class Situation:
    def __init__(self, place: Place, readings: Sequence[_Reading]) -> None:
        self.place, self._readings = place, readings
        self.facts = facts = {at(place): 1}
        for reading in self._readings:
            for fact, count in reading.counts:
                facts[fact] = facts.get(fact, 0) + count

    @cached_property
    def digest(self) -> int:
        return hash(frozenset(self.facts.items()))

    @cached_property
    def subjects(self) -> dict[str, Subject]:
        """By the word to type."""
        found: dict[str, tuple[str, Sort, list[Fact]]] = {}
        for reading in self._readings:
            fact = reading.counts[0][0]
            for word, label, sort in reading.words:
                if not (known := found.get(word)):
                    found[word] = label, sort, [fact]
                elif THING in sort or (label != HERE and fact[2:3] == (label,)):
                    known[2].append(fact)
        return {word: _subject(label, sort, *facts) for word, (label, sort, facts) in found.items()}


@lru_cache(maxsize=1 << 12)
def _subject(label: str, sort: Sort, *facts: Fact) -> Subject:
    names = () if THING in sort else frozenset(fact[1] for fact in facts)
    return Subject((label,), sort, facts, (label, sort, names))


def at(place: Place) -> Fact:
    return LOCAL, AT, *place


def alike(fact: Fact) -> Fact:
    """Return the fact that counts all of this name, such as whatever the player carries."""
    return *fact[:2], *(word if word in (SELF, HERE, NUMBER) else ANY for word in fact[2:])


def difference(before: Facts, after: Facts) -> Facts:
    changes = {fact: change for fact, n in after.items() if (change := n - before.get(fact, 0))}
    changes.update((fact, -n) for fact, n in before.items() if n and fact not in after)
    return changes


class Senses:
    """Keeps the open sensations, and reads them as a vocabulary says."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._open: dict[Sensation, tuple[str, ...]] = {}  # with the things that each carries
        self._described: dict[str, str] = {}
        self._place = NOWHERE
        self._here: str | None = None  # the word for the place, if it has just one
        self._read = lru_cache(maxsize=1 << 14)(self._read_afresh)
        self.situation = Situation(NOWHERE, ())

    def update(self, step: Step) -> None:
        if not step.changed:
            return
        for sensation in step.ended:
            del self._open[sensation]
            said = description(sensation) if self._described else None
            if said and self._described.get(sensation[1]) == said:
                del self._described[sensation[1]]
        for sensation in step.begun:
            shape = shape_of(sensation)
            carried = sensation[1:] if shape in self._vocabulary.portable else ()
            self._open[sensation] = tuple(filter(is_identifier, carried))
            if self._vocabulary.vague and (said := description(sensation)):
                self._described.setdefault(sensation[1], said)
            if shape == self._vocabulary.place:
                words = [word for word in sensation[1:] if word != SELF]
                self._place, self._here = sensation, words[0] if len(words) == 1 else None
        held = {thing for things in self._open.values() for thing in things}
        here, read, are_held = self._here, self._read, held.__contains__
        readings = [
            read(each, tuple(filter(are_held, each)), here if here in each else None)
            for each in self._open
        ]
        self.situation = Situation(self._place, readings)

    def label(self, word: str) -> str:
        return HERE if word == self._here else self._label_anywhere(word)

    def _label_anywhere(self, word: str) -> str:
        kind, vocabulary = kind_of(word), self._vocabulary
        if kind in vocabulary.lasting or kind in vocabulary.places:
            return word
        return self._described.get(word, kind) if kind in vocabulary.vague else kind

    def _read_afresh(
        self, sensation: Sensation, held: tuple[str, ...], here: str | None
    ) -> _Reading:
        (name, *words), shape, vocabulary = sensation, shape_of(sensation), self._vocabulary
        portable, placeless = shape in vocabulary.portable, vocabulary.place is None
        if shape in vocabulary.addresses:  # a plan can go to a named place, but not to HERE
            here = None
        comes_along = not here and (portable or any(word in held for word in words[:1]))
        scope = OWN if SELF in words or comes_along or placeless else LOCAL
        labels = [HERE if word == here else self._label_anywhere(word) for word in words]
        count = 1
        names_by_number = shape in vocabulary.numbered or shape == vocabulary.place
        if words and not names_by_number and _QUANTITY.fullmatch(words[-1]):
            count, labels[-1] = max(0, round(float(words.pop()))), NUMBER
        facts = [(scope, name, *labels)]
        if (portable or shape[2] == 1) and alike(facts[0]) != facts[0]:
            facts.append(alike(facts[0]))
        typed: list[tuple[str, str, Sort]] = []
        for position, (word, label) in enumerate(zip(words, labels, strict=False)):
            if label == HERE:
                typed.append((word, label, (LOCAL, HERE)))
            elif is_identifier(word) and kind_of(word) not in vocabulary.places:
                typed.append((word, label, (OWN if word in held or placeless else LOCAL, THING)))
            elif word != SELF:
                typed.append((word, label, (scope, name, position)))
        if len(labels) <= 1 and labels == words and SELF not in words:
            typed.append((name, name, (scope, ANY)))  # as `up dark` names a way to go
        typeable = (each for each in typed if each[0].strip() and each[0].isprintable())
        return _Reading(tuple((fact, count) for fact in facts), tuple(typeable))
