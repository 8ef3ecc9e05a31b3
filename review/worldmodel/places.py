"""Finds the sensation that says where the player is, from the percepts alone.

It always has one value, the next value mostly follows from the last and the command, and a change
of it brings words into view that nothing had named.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, field

from mudserver.percepts import without_serial
from mudserver.rules.facts import Arguments, Fact
from mudserver.rules.numbers import number
from review.worldmodel.steps import Shape, Step, shape_of, without_player

Place = Arguments  # the words of that sensation, or none where no place is known

REGULAR = 0.7  # the share of repeated moves that must end where they mostly have
CONVICTION = 4  # moves that must go elsewhere, at most, before a way is taken to have changed
UNCONFIRMED = 30  # moves, by which some place must have been come back to


def is_passing(word: str, places: Container[str]) -> bool:
    """Say whether its serial number suggests a thing that comes and goes. A place has one too."""
    return without_serial(word) != word and word not in places


@dataclass(slots=True)
class Way:
    """Where a command mostly leads, by Boyer and Moore's majority vote."""

    to: Place
    lead: int = 1
    taken: int = 1
    agreed: int = 0  # of the times after the first

    def take(self, to: Place) -> bool:
        agrees = to == self.to
        self.taken, self.agreed = self.taken + 1, self.agreed + agrees
        self.lead = min(self.lead + (1 if agrees else -1), CONVICTION)
        if self.lead < 0:
            self.to, self.lead = to, 1
        return agrees


@dataclass
class _Candidate:
    ways: dict[tuple[Place, Fact], Way] = field(default_factory=dict)  # in this episode
    onward: defaultdict[Place, set[Place]] = field(default_factory=lambda: defaultdict(set))
    moves: int = 0
    repeats: int = 0
    agreements: int = 0
    lapses: int = 0  # changes that left it with no value, or with several
    revealing: int = 0  # moves that brought a new word into view
    scenery: int = 0  # other changes that came with its moves
    by_verb: Counter[str] = field(default_factory=Counter)  # its moves
    stays: Counter[str] = field(default_factory=Counter)  # while others took new values
    is_steered: bool = False  # by a command's arguments

    def note(self, old: Place, command: Fact, new: Place) -> None:
        if way := self.ways.get((old, command)):
            self.repeats += 1
            self.agreements += way.take(new)
        elif old != new:
            self.ways[old, command] = Way(new)
        if old != new:
            self.moves += 1
            self.by_verb[command[0]] += 1
            self.onward[old].add(new)
            self.is_steered |= bool(without_player(command))

    @property
    def is_plausible(self) -> bool:
        if not self.moves or self.agreements < REGULAR * self.repeats:
            return False
        verb, moves = self.by_verb.most_common(1)[0]
        if 4 * self.stays[verb] > moves:  # it is a part of the scenery, which many places share
            return False
        places = {*self.onward, *(to for its in self.onward.values() for to in its)}
        recurs = len(places) <= self.moves
        is_young = self.moves <= UNCONFIRMED and (self.is_steered or self.scenery > 0)
        # A number that moves count up and down looks like a place, but it has no scenery.
        is_counter = all(len(it) == 1 and number(it[0]) is not None for it in places)
        return (
            10 * self.lapses <= self.moves <= 2 * self.revealing
            and (recurs or is_young)
            and (len(places) > 2 or self.scenery > 0 or self.is_steered)
            and not (is_counter and (self.scenery <= self.moves or not self._branches))
        )

    @property
    def _branches(self) -> bool:
        return any(len(its) > 1 for its in self.onward.values())


class PlaceFinder:
    def __init__(self) -> None:
        self._candidates: defaultdict[Shape, _Candidate] = defaultdict(_Candidate)
        self.commands = 0  # that have changed something

    def observe(self, step: Step, before: Sequence[Fact]) -> None:
        if step.is_opening:
            for candidate in self._candidates.values():
                candidate.ways.clear()
        ended, begun = ([it for kind, it in step.effects if kind == sign] for sign in "-+")
        if not (step.is_command and step.attempt and (ended or begun)):
            return
        self.commands += 1
        counts, held = Counter(map(shape_of, before)), {shape_of(it): it for it in before}
        old, new = Counter(map(shape_of, ended)), {shape_of(it): it for it in begun}
        named = {word for _, args in before for word in args}
        if len(ended) + len(begun) <= 2:  # a setting that the command names, and nothing more
            named.update(step.attempt[1])
        reveals = any(word not in named for _, args in begun for word in args)
        others = (args for shape, (_, args) in new.items() if shape in old and args)
        is_replacing = any(number(args[-1]) is None for args in others)
        for shape in dict.fromkeys([*old, *new, *self._candidates]):
            candidate = self._candidates[shape]
            if counts[shape] == old[shape] == 1 and shape in new:
                candidate.note(
                    without_player(held[shape]), step.attempt, without_player(new[shape])
                )
                candidate.revealing += reveals
                candidate.scenery += len(ended) + len(begun) - 2
            elif shape in old or shape in new:
                candidate.lapses += 1
            elif counts[shape] == 1 and (reveals or is_replacing):  # the player may have moved
                place = without_player(held[shape])
                candidate.note(place, step.attempt, place)
                candidate.stays[step.attempt[0]] += is_replacing

    @property
    def shapes(self) -> tuple[Shape, ...]:
        """The shape of the sensation that names the place, and then any that say the same."""
        plausible = {shape: it for shape, it in self._candidates.items() if it.is_plausible}
        ranked = sorted(plausible, key=lambda it: (-plausible[it].scenery, it[2] < 0))
        return tuple(it for it in ranked if plausible[it].onward == plausible[ranked[0]].onward)
