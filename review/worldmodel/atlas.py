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
        self.version = 0  # of the chart
        self._guessed: tuple[int, dict[Place, dict[Fact, Place]]] = -1, {}
        self._labels: set[Place] = set()
        self._undoes = defaultdict[Fact, Counter[Fact]](Counter)

    def begin(self) -> None:
        self.this_game = {}
        self.version += 1

    def forget(self) -> None:
        self._all_games, self.places = {}, {}

    def note(self, origin: Place, command: Fact, to: Place) -> None:
        self.places[origin] = self.places[to] = None
        here, always = (it.setdefault(origin, {}) for it in (self.this_game, self._all_games))
        mover = self._movers[shape := shape_of(command)]
        mover.moves += 1
        self._labels.update(filter(None, [without_player(command)]))
        known = self.chart().get(origin, {}).get(command)
        self.version += not known or known.to != to or command not in here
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
            self._note_ways_back(origin, command, to)
        if earlier := always.get(command):
            agrees = earlier.take(to)
            mover.retaken += not way
            mover.contradicted += not (way or agrees)
        else:
            always[command] = Way(to)

    def has_moved(self, verb: Shape) -> bool:
        return verb in self._movers

    def _note_ways_back(self, origin: Place, command: Fact, to: Place) -> None:
        for other, way in self.this_game.get(to, {}).items():
            vote = 1 if way.to == origin else -2 * (other in self._undoes[command])
            if vote:
                self._undoes[command][other] += vote
                self._undoes[other][command] += vote

    def with_ways_back(self) -> dict[Place, dict[Fact, Place]]:
        """Return where each command leads, or should since it has undone another elsewhere."""
        if self._guessed[0] != self.version:
            known = self.chart()
            chart = {place: {by: it.to for by, it in ways.items()} for place, ways in known.items()}
            backs = {it: (+votes).most_common(1) for it, votes in self._undoes.items()}
            for place, ways in known.items():
                for command, way in ways.items():
                    for back, _ in backs.get(command, ()):
                        chart.setdefault(way.to, {}).setdefault(back, place)
            self._guessed = self.version, chart
        return self._guessed[1]

    def nearest(self, start: Place) -> dict[Place, Place]:
        """Return the places that can be reached, the nearest first, each with the one before."""
        chart, queue, before = self.with_ways_back(), [start], {start: start}
        for place in queue:
            for to in chart.get(place, {}).values():
                if to not in before:
                    before[to] = place
                    queue.append(to)
        return before

    @property
    def lasts(self) -> bool:
        """Whether the usual verb's ways have held between games about as well as within one."""
        if not any(it.contradicted for it in self._movers.values()):
            return True
        mover = max(self._movers.values(), key=lambda it: it.moves)
        slips = 1 - mover.agreements / mover.repeats if mover.repeats else 0
        return mover.contradicted <= 1 + (2 * slips + STRAYS) * mover.retaken

    def chart(self, game: Chart | None = None) -> Chart:
        """Return what is known of a game's map, by default of this one's."""
        return self._all_games if self.lasts else self.this_game if game is None else game

    def labels(self) -> set[Place]:
        """Return the words that name exits, which mean another way in each place."""
        return self._labels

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
