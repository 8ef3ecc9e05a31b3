"""Describes an attempt by features: what holds of its arguments, and what holds beside."""

from collections import defaultdict
from collections.abc import Collection, Hashable, Iterable
from functools import cached_property
from itertools import combinations, product
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact
from mudserver.rules.numbers import number
from review.worldmodel.places import Place
from review.worldmodel.rows import union

Feature = tuple[str, bool, tuple[Hashable, ...]]  # in whose slots a number is an argument
Features = int  # a bit for each
MOST_FEATURES = 4096
RUNGS = 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64
HERE, OTHER = ("here",), ("other",)  # in a feature, for the place's words and for any thing
# Families that are no one relation
WORD, SAME, LINK, AFTER, PLACE = "\0word", "\0same", "\0link", "\0after", "\0place"


class Family(NamedTuple):
    relation: str
    is_of_arguments: bool


class Codebook(dict[Feature, Features]):
    """Gives a bit to each feature, which is a family and what stands in its slots."""

    def __init__(self) -> None:
        self.families: list[Family] = []  # of each bit
        self.arguments: list[int] = []  # that each names, as bits
        self.of_arguments = self.of_places = self.of_player = self.of_words = 0
        self._alike = defaultdict[Hashable, Features](int)
        self._scales: dict[str, list[float]] = {}  # each relation's first two numbers

    def of_any_argument(self, features: Features) -> Features:
        """Add those that say the same of another argument."""
        return union([features, *(it for it in self._alike.values() if it & features)])

    def degrees(self, name: str, value: float) -> list[Hashable]:
        """Describe a number by the rungs that it has passed, since its first value."""
        scale = self._scales.setdefault(name, [value])
        if value == scale[0]:
            return [0]
        if len(scale) == 1:
            scale.append(value)
        steps = round((value - scale[0]) / (scale[1] - scale[0]), 6)  # as tenths are inexact
        return [("past", it * (steps > 0) or -it) for it in RUNGS if it <= abs(steps)]

    def __missing__(self, feature: Feature) -> Features:
        if len(self) == MOST_FEATURES:
            return 0
        self.families.append(Family(*feature[:2]))
        self.arguments.append(sum({1 << it for it in feature[2] if type(it) is int}))
        bit = self[feature] = 1 << len(self)
        if self.arguments[-1].bit_count() == 1:
            self._alike[feature[0], *(type(it) is int or it for it in feature[2])] |= bit
        self.of_arguments |= bit * feature[1]
        self.of_places |= bit * (feature[0] == PLACE)
        self.of_words |= bit * (feature[0] == WORD)
        self.of_player |= bit * (SELF in feature[2])
        return bit


class View:
    """A situation, real or imagined. `deed` is the latest command that worked to no visible end."""

    def __init__(
        self, facts: Collection[Fact], place: Place, deed: Fact | None, codebook: Codebook
    ) -> None:
        self.facts, self.place, self.deed, self._codebook = facts, place, deed, codebook
        self.mentions = defaultdict[str, list[Fact]](list)
        self.kinds = defaultdict[str, list[str]](list)
        for fact in facts:
            name, args = fact
            for word in args:
                self.mentions[word].append(fact)
            if len(args) == 1:
                self.kinds[args[0]].append(name)
        self._singles: dict[tuple[str, int], Features] = {}
        self._joints: dict[tuple[str, int, str, int], Features] = {}

    @cached_property
    def words(self) -> list[str]:
        """All that a command might name: the arguments, and then sensations that are no kinds."""
        states = (name for name, args in self.facts if not args or args[0] in self._values)
        words = dict.fromkeys([*self.mentions, *states])
        return [it for it in words if it != SELF]

    @cached_property
    def _values(self) -> set[str]:
        """The words that stand in no relation, as `dark` does in `up dark`."""
        return {word for word in self.kinds if all(len(it[1]) == 1 for it in self.mentions[word])}

    @cached_property
    def relations(self) -> dict[str, list[Arguments]]:
        relations = defaultdict[str, list[Arguments]](list)
        for name, args in self.facts:
            relations[name].append(args)
        return relations

    def of_kind(self, kind: str) -> list[str]:
        return [args[0] for args in self.relations.get(kind, ()) if len(args) == 1]

    @cached_property
    def context(self) -> Features:
        """What holds whatever the arguments are, with each thing known by its kinds."""
        codebook = self._codebook
        features = codebook[PLACE, False, self.place]
        for name, args in self.facts:
            if SELF in args or len(args) < 2 or any(it in self.place for it in args):
                for roles in product(*(self._kinds(name, it) for it in args)):
                    # The place is an argument that every command has, and these are its kinds.
                    features |= codebook[name, roles == (HERE,), roles]
        return features | codebook[AFTER, False, (self.deed and self.deed[0],)]

    def arguments(self, args: Arguments) -> Features:
        features = 0
        for at, word in enumerate(args):
            features |= self._single(word, at)
        for (at, word), (other_at, other) in combinations(enumerate(args), 2):
            if word == other:
                features |= self._codebook[SAME, True, (at, other_at)]
            elif other in self._links.get(word, ()):
                features |= self._joint(word, at, other, other_at)
        for word in args if len(args) > 2 else ():
            for name, words in self._wide.get(word, ()):
                roles = ([at for at, it in enumerate(args) if it == word] for word in words)
                for each in product(*roles):
                    features |= self._codebook[name, True, each]
        return features

    def _single(self, word: str, at: int) -> Features:
        if (features := self._singles.get((word, at))) is None:
            features = self._lifted(self.mentions.get(word, ()), {word: at})
            for name, args in self.mentions.get(word, ()):
                for other in self._of_place.get(args[-1], ()) if args[-1] != word else ():
                    features |= self._codebook[LINK, True, (at, name, other)]
            if word not in self.kinds or len(self.mentions[word]) == 1:
                features |= self._codebook[WORD, True, (at, word)]
            self._singles[word, at] = features
        return features

    def _joint(self, word: str, at: int, other: str, other_at: int) -> Features:
        if (features := self._joints.get(key := (word, at, other, other_at))) is None:
            facts = self._links[word][other]
            features = self._joints[key] = self._lifted(facts, {word: at, other: other_at})
        return features

    @cached_property
    def _of_place(self) -> dict[str, list[str]]:
        """The values that the place has, as in `takes shop coins`, each with its relations."""
        values = defaultdict[str, list[str]](list)
        for name, args in self.mentions.get(self.place[0], ()) if self.place else ():
            if len(args) > 1 and args[-1] not in self.place:
                values[args[-1]].append(name)
        return values

    @cached_property
    def _links(self) -> dict[str, dict[str, list[Fact]]]:
        links = defaultdict[str, dict[str, list[Fact]]](dict)
        for fact in self.facts:
            for word, other in combinations(fact[1], 2):
                if word != other:
                    links[word].setdefault(other, []).append(fact)
                    links[other].setdefault(word, []).append(fact)
        return links

    @cached_property
    def _wide(self) -> dict[str, list[Fact]]:
        wide = defaultdict[str, list[Fact]](list)
        for fact in self.facts:
            if len(fact[1]) > 2:
                wide[fact[1][0]].append(fact)
        return wide

    def _lifted(self, facts: Iterable[Fact], roles: dict[str, int]) -> Features:
        features = 0
        for name, args in facts:
            slots = ([roles[it]] if it in roles else self._widely(name, it) for it in args)
            for lifted in product(*slots):
                features |= self._codebook[name, True, lifted]
        return features

    def _roles(self, name: str, word: str) -> Collection[Hashable]:
        if word in self.place:
            return (HERE,)
        if (value := number(word)) is not None:
            return [("number", it) for it in self._codebook.degrees(name, float(value))]
        return (OTHER if word in self.kinds and word != SELF else word,)

    def _widely(self, name: str, word: str) -> Collection[Hashable]:
        """A value is also just some word."""
        roles = self._roles(name, word)
        return (word, OTHER) if roles == (word,) and word != SELF else roles

    def _kinds(self, name: str, word: str) -> Collection[Hashable]:
        if (roles := self._roles(name, word)) != (OTHER,):
            return roles
        # A word that one fact alone names, as `sky grey` does, is a value and not a thing.
        return (word,) if len(self.mentions[word]) == 1 else self.kinds[word]
