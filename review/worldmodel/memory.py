"""What a player in mid-game keeps in mind of each place, and so believes of the whole world."""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from itertools import islice
from math import inf

from mudserver.rules.facts import Fact, Facts
from review.worldmodel.beliefs import Beliefs
from review.worldmodel.pairings import Pairings
from review.worldmodel.places import Place
from review.worldmodel.portability import Portability
from review.worldmodel.remote import Remote
from review.worldmodel.scene import Scene, Transition, Visit
from review.worldmodel.stocks import Stocks

NEAR_PLACES = 48
MOST_ALIKE = 4  # things in one place, that are kept in mind
FAR_DOORS = 4  # places with an exit that was never taken


class Memory:
    def __init__(self, scene: Scene, remote: Remote) -> None:
        self._scene, self._remote = scene, remote
        self.portability, self._stocks = Portability(scene), Stocks()
        self.pairings = Pairings(scene)
        self._scenery: dict[Place, tuple[object, list[Fact]]] = {}  # with what it was made from
        self._as_found: dict[Place, list[Fact]] = {}  # in this game
        self.changed: dict[Fact, float] = {}  # when each fact last began or ended

    def begin(self) -> None:
        self.changed.clear()
        self.pairings.begin()
        # A new game is likelier to be as the last was found than as it was left.
        self._scenery |= {place: (None, facts) for place, facts in self._as_found.items()}
        self._as_found = {}
        for place, (source, facts) in self._scenery.items():
            passing = self._stocks.passing(place)
            self._scenery[place] = source, [it for it in facts if passing.isdisjoint(it[1][:1])]
        self._stocks.begin(self._scene.atlas.lasts)
        if not self._scene.atlas.lasts:
            self._scenery.clear()

    def forget(self) -> None:
        self._scenery, self._as_found = {}, {}
        self._stocks.begin(is_same_map=False)

    def note(self, change: Transition) -> None:
        step = change.step
        self.portability.note(change)
        self.pairings.note(change)
        for kind, fact in (*change.effects, *change.news):
            if kind != "E":
                self.changed[fact] = step.t
        is_done = bool(step.attempt) and not change.moved
        self._look(step.t, change.moved, is_done)
        if change.moved and change.left is None:
            self._as_found[self._scene.place] = self.scenery(self._scene.place)
        self._stocks.note_made(change.fresh if is_done else ())

    def note_success(self, command: Fact, t: float) -> None:
        for place, fact in self._remote.ended_by(command):
            self._stocks.suppose_gone(place, fact, t)

    def recalled(self) -> Facts:
        """Return what is open together with what is remembered."""
        scene = self._scene
        labels = scene.atlas.labels()
        remembered = (it for facts in scene.remembered for it in facts if it[1] not in labels)
        return Facts(dict.fromkeys((*scene.open, *remembered)))

    def scenery(self, place: Place) -> list[Fact]:
        """Return what a place held when it was last seen: on a map that lasts, in any game."""
        scene = self._scene
        visit = scene.visits.get(place)
        source = scene.open if place == scene.place else visit and visit.hidden
        known, facts = self._scenery.get(place, (None, []))
        if source is not None and source is not known:
            facts = self._left_behind(visit) if visit else self.portability.local(scene.open)
            self._scenery[place] = source, facts
        return facts

    def in_mind(self) -> list[Place]:
        """Return the near places, those beyond that have something more, and the ways there."""
        scene = self._scene
        before, chart = scene.atlas.nearest(scene.place), scene.atlas.with_ways_back()
        if len(before) <= NEAR_PLACES:  # then those that it knows no way to may be kept too
            return [*dict.fromkeys([*before, *islice(chart, NEAR_PLACES)])]
        kept, labels = dict.fromkeys(islice(before, NEAR_PLACES)), scene.atlas.labels()
        wanted, names, doors = {word for _, args in scene.goals for word in args}, set[str](), 0
        between: dict[Place, None] = {}
        for place in before:
            facts, ways = self.scenery(place), len(chart.get(place, ()))
            is_frontier = doors < FAR_DOORS and sum(args in labels for _, args in facts) > ways
            news = [it for it, args in facts if it not in names or not wanted.isdisjoint(args)]
            doors += is_frontier
            names.update(news)
            if news or is_frontier:
                kept[place] = None
                while (place := before[place]) not in kept and place not in between:
                    between[place] = None
        return [*kept | between]

    def beliefs(
        self, places: Sequence[Place], now: float, timed: Container[set[str]], is_hopeful: bool
    ) -> Beliefs:
        """`timed` are the relations of each fact or thing that rules foretell, so no stock need."""
        scene, labels = self._scene, self._scene.atlas.labels()
        beliefs, local = Beliefs(scene.place), {*self.scenery(scene.place)}
        along = [it for it in scene.open if it not in local and not scene.is_place(it)]
        beliefs.where |= dict.fromkeys(along)
        beliefs.claim(("",), (it for it in along if it[1] not in labels))
        self._look(now, is_arrival=False, is_done=False)
        wanted = {word for _, args in scene.goals for word in args}
        seen = {it: visit.t for it in places if (visit := scene.visits.get(it))} | {
            scene.place: inf
        }
        for place in sorted(places, key=lambda it: -seen.get(it, -inf)):
            beliefs.add(
                place,
                _thinned(self.scenery(place), wanted) if place else self.scenery(place),
                labels,
            )
        for place in places:
            for stock in self._stocks.at(place):
                names = {name for name, _ in next(iter(stock.samples))}
                is_expected = stock.due < inf and (stock.comes_back.is_proved or is_hopeful)
                if is_expected and names not in timed:
                    beliefs.expect(place, stock)
        return beliefs

    def _left_behind(self, visit: Visit) -> list[Fact]:
        unsure = {words[1:] for rule in self._remote.rules() for words in rule.then}
        shared = (it for it in self.portability.local(visit.believed) if it not in visit.ended)
        return [*{it: None for it in shared if (it[0], *it[1]) not in unsure} | visit.hidden]

    def _look(self, t: float, is_arrival: bool, is_done: bool) -> None:
        scene = self._scene
        in_view = self.scenery(scene.place) if scene.place_shapes else ()
        self._stocks.look(scene.place, in_view, scene.facts.mentions, t, is_arrival, is_done)


def _thinned(facts: list[Fact], wanted: Container[str]) -> list[Fact]:
    """Leave out the things that are just like several others, since any of them would do."""
    if len(facts) <= 2 * MOST_ALIKE:
        return facts
    about, alike = defaultdict[str, list[Fact]](list), Counter[frozenset[Fact]]()
    named = {word for _, args in facts for word in args[1:]}
    for name, args in facts:
        if args and args[0] not in named and args[0] not in wanted:
            about[args[0]].append((name, args[1:]))
    spare = set()
    for word, description in about.items():
        alike[key := frozenset(description)] += 1
        if len(description) > 1 and alike[key] > MOST_ALIKE:
            spare.add(word)
    return [it for it in facts if not (it[1] and it[1][0] in spare)] if spare else facts
