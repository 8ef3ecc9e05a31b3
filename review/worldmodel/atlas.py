"""The map, as ordinary facts such as `way Hall north Vault`, and whether it outlives a game."""

from collections import Counter, defaultdict
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import chain, count

from mudserver.rules.facts import Fact
from review.worldmodel.places import REGULAR, Place, Way
from review.worldmodel.steps import Shape, shape_of, without_player

Chart = dict[Place, dict[Fact, Way]]  # from each place, by each command

STRAYS = 0.02  # the share of ways that may differ between games, on a map that lasts


@dataclass
class _Mover:
    """A verb that moves the player."""

    moves: int = 0
    repeats: int = 0
    agreements: int = 0
    retaken: int = 0  # ways of an earlier game
    contradicted: int = 0
    ways: int = 0
    shared: int = 0  # of those, how many a command with other words takes too
    # For each other verb, how often it led to the same place by the same words, less how often not.
    likeness: Counter[Shape] = field(default_factory=Counter)


class Atlas:
    def __init__(self, sensed: Container[str]) -> None:
        self.this_game: Chart = {}
        self.places: dict[Place, None] = {}
        self._all_games: Chart = {}
        self._sensed = sensed  # the names of sensations, which the map's facts must not take
        self._movers = defaultdict[Shape, _Mover](_Mover)

    def begin(self) -> None:
        self.this_game = {}

    def note(self, origin: Place, command: Fact, to: Place) -> None:
        self.places[origin] = self.places[to] = None
        here, always = (it.setdefault(origin, {}) for it in (self.this_game, self._all_games))
        mover = self._movers[shape := shape_of(command)]
        mover.moves += 1
        if way := here.get(command):
            mover.repeats += 1
            mover.agreements += way.take(to)
        else:
            mover.ways += 1
            mover.shared += any(
                it.to == to and other[1] != command[1] for other, it in here.items()
            )
            for other, its in here.items():
                if other[1] == command[1] and without_player(command):
                    mover.likeness[shape_of(other)] += 1 if its.to == to else -1
                    self._movers[shape_of(other)].likeness[shape] += 1 if its.to == to else -1
            here[command] = Way(to)
        if earlier := always.get(command):
            agrees = earlier.take(to)
            mover.retaken += not way
            mover.contradicted += not (way or agrees)
        else:
            always[command] = Way(to)

    @property
    def lasts(self) -> bool:
        """Whether the usual verb's ways have held between games about as well as within one."""
        mover = max(self._movers.values(), key=lambda it: it.moves, default=_Mover())
        slips = 1 - mover.agreements / mover.repeats if mover.repeats else 0
        return mover.contradicted <= 1 + (2 * slips + STRAYS) * mover.retaken

    def chart(self, game: Chart | None = None) -> Chart:
        """Return what is known of a game's map, by default of this one's."""
        return self._all_games if self.lasts else self.this_game if game is None else game

    def labels(self) -> set[Place]:
        """Return the words that name exits, which mean another way in each place."""
        return {without_player(it) for ways in self._all_games.values() for it in ways} - {()}

    def relations(self) -> dict[Shape, str]:
        """Name the facts of each verb that moves regularly. Verbs that agree share them."""
        names: dict[Shape, str] = {}
        for shape, mover in sorted(self._movers.items(), key=lambda it: -it[1].moves):
            # A flight by any exit is regular in dead ends, but it is no way of its own.
            is_borrowed = names and 3 * mover.shared >= mover.ways
            if mover.agreements < REGULAR * mover.repeats or is_borrowed:
                continue
            if twin := next((it for it in names if mover.likeness[it] > 0), None):
                names[shape] = names[twin]
                continue
            name = "way" if not names and shape[1] > (shape[2] >= 0) else f"way_{shape[0]}"
            choices = chain(
                [name, name.replace("way", "leads", 1)], (f"{name}{n}" for n in count(2))
            )
            names[shape] = next(
                it for it in choices if it not in self._sensed and it not in names.values()
            )
        return names


def ways_out(chart: Chart, place: Place, relations: dict[Shape, str]) -> list[Fact]:
    ways: dict[Fact, Place] = {}
    for command, way in chart.get(place, {}).items():
        if name := relations.get(shape_of(command)):
            ways.setdefault((name, (*place, *without_player(command))), way.to)
    return [(name, (*words, *to)) for (name, words), to in ways.items()]
