"""Times what happens by itself, from whatever may have set it going.

A wait begins when a fact opens or closes, with a command, or when the player comes to a thing or a
place. It ends with a happening, or is cut short: in the words of survival analysis, it is censored.
What changes out of sight is timed too, between the last visit and the next.
"""

from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Literal, NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.worldmodel.experience import Example, Experience, kinds_in, kinds_of
from review.worldmodel.happenings import happenings
from review.worldmodel.places import Place
from review.worldmodel.scene import USED_UP, Scene, Transition
from review.worldmodel.steps import Effect, Shape, shape_of, without_player
from review.worldmodel.table import EVENT

MOST_OPEN = 1000  # waits of each sort: past that, the oldest is cut short
MOST_CUES = 500
PATIENCE, NOW_AND_THEN = 1000, 7
EACH_CUT = 30  # like waits that are cut short, after which every second is kept, and so on

# `activity` is a command with all that it sets going, such as a fight, and `clock` is an event.
Sort = Literal["holding", "lacking", "presence", "command", "activity", "clock"]
Cue = tuple[Sort, Shape]
STAY = "\0stay"  # the key of the wait in the player's place


def is_stay(cue: Cue) -> bool:
    """Say whether it is presence in a place, and not beside a thing."""
    sort, (name, *_) = cue
    return sort == "presence" and bool(name)


@dataclass(slots=True)
class _Wait:
    sort: Sort
    about: Fact  # the fact, the command or the event
    start: Transition
    facts: Sequence[Fact]
    place: Place
    unseen_from: float = inf

    def example(self) -> Example:
        step, facts = self.start.step, self.facts
        if self.sort in ("holding", "lacking"):
            events = ((EVENT + it[0], it[1]) for kind, it in self.start.effects if kind == "E")
            facts = (*facts, *events)
        args = () if self.sort == "clock" else without_player(self.about)
        return Example(step.index, step.t, args, facts, place=self.place)


class Activity(NamedTuple):
    command: Fact
    example: Example  # with all the effects of its last step, and that step's shape as its ending


class Waits:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._ended = defaultdict[Cue, Experience](Experience)
        self._cuts, self._tries = defaultdict[Hashable, int](int), defaultdict[Hashable, int](int)
        self._fruitful: set[tuple[Sort, str]] = set()
        self._holding: dict[Hashable, _Wait] = {}
        self._lacking: dict[Hashable, _Wait] = {}
        self._touched: dict[Hashable, _Wait] = {}  # by the word that a happening must name
        self._untied: dict[Hashable, _Wait] = {}  # by a command, the name of an event, or STAY
        self._undone: dict[Fact, float] = {}  # when a command last ended each
        self._left: dict[Place, float] = {}  # when each of the other places was
        self._now = 0.0
        self.finished: Activity | None = None  # by the latest step

    def examples(self) -> Iterator[tuple[Cue, list[Example]]]:
        """Yield the waits of each cue, those that are still going on among them."""
        going = defaultdict[Cue, list[Example]](list)
        for wait in self._open():
            going[wait.sort, shape_of(wait.about)].append(self._censored(wait))
        for cue, ended in self._ended.items():
            yield cue, sorted(ended.examples() + going[cue], key=lambda it: it.index)

    def note(self, change: Transition) -> None:
        step, self.finished = change.step, None
        if step.is_opening:
            for wait in [*self._open()]:
                self._cut_short(wait)
            self._holding, self._lacking, self._touched, self._untied = {}, {}, {}, {}
            self._undone, self._left = {}, {}
        self._now = step.t
        if change.moved:
            self._travel(change)
        if step.attempt and step.is_automatic:
            self._end_activity(change, step.attempt)
        elif not (step.is_opening or step.is_command or step.is_own):
            self._happen(change, change.effects, step.t)
        self._begin(change)

    def assume(self, change: Transition, place: Place, effect: Effect) -> None:
        """Time a change that a command is believed to have made out of sight."""
        (kind, fact), there = effect, (*self._scene.visits[place].believed,)
        if kind == "+":
            self._cut_short(self._lacking.pop(fact, None))
            self._start(
                self._holding, fact, _Wait("holding", fact, change, there, place, self._now)
            )
        else:
            self._cut_short(self._holding.pop(fact, None))
            self._start(self._lacking, fact, _Wait("lacking", fact, change, there, place))

    def _open(self) -> Iterator[_Wait]:
        for waits in self._holding, self._lacking, self._touched, self._untied:
            yield from waits.values()

    def _travel(self, change: Transition) -> None:
        self._left[change.origin] = self._now
        self._cut_short(self._untied.pop(STAY, None))
        self._stay(change)
        for fact in change.hidden:
            if wait := self._holding.get(fact):
                wait.unseen_from = self._now
            wait = self._touched.get(fact[1][0]) if len(fact[1]) == 1 else None
            if wait and wait.sort == "presence":
                self._cut_short(self._touched.pop(fact[1][0]))
        if change.news and change.left is not None:
            self._happen(change, change.news, change.left)
        self._left.pop(self._scene.place, None)
        for fact in change.shown:
            if wait := self._holding.get(fact):
                wait.unseen_from = inf
            if len(fact[1]) == 1:
                self._meet(change, fact)

    def _happen(self, change: Transition, effects: Sequence[Effect], earliest: float) -> None:
        parts = happenings(effects, self._scene.place)
        # An event that names nothing that changed may tell of any of the changes.
        loose = [it for part in parts if all(kind == "E" for kind, _ in part) for it in part]
        # What ends may have turned into a new thing, as dough does into bread.
        births = [it for part in parts if _is_birth(part, change) for it in part]
        for ordinal, part in enumerate(parts):
            for wait in filter(None, self._ended_by(change, part)):
                example = wait.example()
                example.least, example.most = max(earliest - example.t, 0), self._now - example.t
                example.effects = part + loose if wait.sort in ("holding", "lacking") else part
                if wait.sort == "holding" and all(kind != "+" for kind, _ in part):
                    example.effects, example.has_births = [*example.effects, *births], bool(births)
                example.fresh, example.ending = change.fresh, (change.step.index, earliest, ordinal)
                self._keep(wait, example)

    def _ended_by(self, change: Transition, happening: list[Effect]) -> Iterator[_Wait | None]:
        scene = self._scene
        for kind, fact in happening:
            if kind == "-":
                yield self._holding.pop(fact, None)
            elif kind == "E":
                yield from (self._touched.pop(it, None) for it in fact[1] if it not in change.fresh)
            elif fact[1] and fact[1][0] in change.fresh:
                yield self._lacking.pop(_vacancy(fact, kinds_of(fact[1][0], scene.facts)), None)
            else:
                yield self._lacking.pop(fact, None)
        if all(kind == "E" for kind, _ in happening):
            yield from self._untied.values()
            event = happening[0][1]
            self._untied = {event[0]: _Wait("clock", event, change, scene.open, scene.place)}
            self._stay(change)

    def _end_activity(self, change: Transition, attempt: Fact) -> None:
        """An activity is a fact that a command opened, and that the game's own attempts name."""
        for kind, fact in change.effects:
            held = self._holding.get(fact) if kind == "-" and {*attempt[1]} == {*fact[1]} else None
            if held and (step := held.start.step).is_command and step.attempt:
                # What the player has undone meanwhile, as by changing weapons, has not held.
                facts = [it for it in held.start.before if self._undone.get(it, -inf) < step.t]
                wait = _Wait("activity", step.attempt, held.start, facts, held.place)
                example = wait.example()
                example.least = example.most = self._now - step.t
                example.effects = [it for it in change.effects if it[0] == "E"] or change.effects
                example.fresh, example.ending = change.fresh, change.step.index
                self._keep(wait, example)
                self._fruitful.add(("holding", fact[0]))
                if all(it in facts for it in held.start.before if SELF in it[1]):
                    whole = replace(example, effects=change.effects, ending=shape_of(attempt))
                    self.finished = Activity(step.attempt, whole)
                return

    def _begin(self, change: Transition) -> None:
        step, scene = change.step, self._scene
        for kind, fact in change.effects:
            if kind == "E" or fact[0] == USED_UP or (change.moved and scene.is_place(fact)):
                continue
            if kind == "-":
                self._begin_lack(change, fact)
                continue
            if fact in self._lacking:
                self._cut_short(self._lacking.pop(fact))
            if SELF not in fact[1] or self._is_due("holding", fact[0]):
                wait = _Wait("holding", fact, change, scene.open, scene.place)
                self._start(self._holding, fact, wait)
            if len(fact[1]) == 1 and fact[1][0] in change.fresh:
                self._meet(change, fact)
        for fact in change.shown if step.is_opening else ():  # it begins with its game
            if ("holding", fact[0]) in self._fruitful:
                wait = _Wait("holding", fact, change, scene.open, scene.place)
                self._start(self._holding, fact, wait)
        if step.is_command and step.attempt and not (change.moved or change.is_refused):
            args = without_player(step.attempt)
            waits, key = (self._touched, args[0]) if args else (self._untied, step.attempt)
            self._cut_short(waits.pop(key, None))
            if self._is_due("command", step.attempt[0]):
                self._start(
                    waits, key, _Wait("command", step.attempt, change, change.before, scene.place)
                )

    def _is_due(self, sort: Sort, name: str) -> bool:
        """A cue that has long led to nothing is only tried now and then."""
        if (key := (sort, name)) in self._fruitful:
            return True
        tries = self._tries[key] = self._tries[key] + 1
        return tries < PATIENCE or tries % NOW_AND_THEN == 0

    def _begin_lack(self, change: Transition, fact: Fact) -> None:
        """Wait for the fact to hold again or, where a thing has gone, for another of its kind."""
        scene, args = self._scene, fact[1]
        self._cut_short(held := self._holding.pop(fact, None))
        if change.step.is_command:
            self._undone.pop(fact, None)
            self._undone[fact] = self._now
            if len(self._undone) > MOST_OPEN:
                del self._undone[next(iter(self._undone))]
        is_gone = (
            args
            and SELF not in args
            and (args[0] not in scene.facts.mentions or _places(fact, change))
        )
        if is_gone and (kinds := kinds_in(args[0], change.before)):
            # To take back what one has put somewhere leaves no vacancy.
            if _is_home(fact, change) and not (held and held.start.step.is_command):
                wait = _Wait("lacking", fact, change, change.before, change.origin)
                self._start(self._lacking, _vacancy(fact, kinds), wait)
        elif SELF in args and (change.moved or not self._is_due("lacking", fact[0])):
            return
        elif not _is_replaced(fact, change):
            wait = _Wait("lacking", fact, change, scene.open, change.origin)
            self._start(self._lacking, fact, wait)

    def _meet(self, change: Transition, fact: Fact) -> None:
        kind, thing = fact
        is_met = thing[0] in self._touched and self._touched[thing[0]].sort == "presence"
        if not is_met and self._is_due("presence", kind):
            wait = _Wait("presence", ("", thing), change, self._scene.open, self._scene.place)
            self._start(self._touched, thing[0], wait)

    def _stay(self, change: Transition) -> None:
        scene = self._scene
        for fact in scene.place_facts(scene.place)[:1]:
            if self._is_due("presence", fact[0]):
                self._untied[STAY] = _Wait("presence", fact, change, scene.open, scene.place)

    def _start(self, waits: dict[Hashable, _Wait], key: Hashable, wait: _Wait) -> None:
        if key in waits:
            self._cut_short(waits.pop(key))
        waits[key] = wait
        if len(waits) > MOST_OPEN:
            self._cut_short(waits.pop(next(iter(waits))))

    def _cut_short(self, wait: _Wait | None) -> None:
        if wait and wait.start.step.t < self._now:
            # Long waits say the most and are the rarest, so each length is thinned by itself.
            key = wait.sort, wait.about[0], int(self._now - wait.start.step.t).bit_length()
            cuts = self._cuts[key] = self._cuts[key] + 1
            every = 1 << (cuts // EACH_CUT).bit_length()
            if cuts % every == 0:
                example = self._censored(wait)
                example.stands_for = every
                self._keep(wait, example)

    def _censored(self, wait: _Wait) -> Example:
        """Return it with the time for which nothing is known to have come."""
        example, until = wait.example(), min(self._now, wait.unseen_from)
        if wait.sort == "lacking" and SELF not in wait.about[1]:
            until = self._left.get(wait.place, until)
        example.least, example.most = max(until - example.t, 0), inf
        return example

    def _keep(self, wait: _Wait, example: Example) -> None:
        cue = wait.sort, shape_of(wait.about)
        if cue in self._ended or len(self._ended) < MOST_CUES:
            kinds = kinds_in(example.args[0], example.facts) if example.args else ()
            if example.ending:
                self._fruitful.update((wait.sort, it) for it in (wait.about[0], *kinds))
            self._ended[cue].add(example, kinds, [name for _, (name, _) in example.effects])


def _is_birth(happening: list[Effect], change: Transition) -> bool:
    return any(it[0] == "+" and it[1][1][:1] and it[1][1][0] in change.fresh for it in happening)


def _places(fact: Fact, change: Transition) -> bool:
    """Say whether a fact puts its subject in the player's place."""
    return any(word in change.origin for word in fact[1][1:])


def _is_replaced(fact: Fact, change: Transition) -> bool:
    """Say whether it has given way to another value, which is then what is timed."""
    name, args = fact
    return any(
        kind == "+" and it[0] == name and it[1][:-1] == args[:-1] for kind, it in change.effects
    )


def _is_home(fact: Fact, change: Transition) -> bool:
    """Of the facts that a thing has lost, one stands for all: where it was, or else the first."""
    lost = [
        it
        for kind, it in change.effects
        if kind == "-" and it[0] != USED_UP and it[1][:1] == fact[1][:1]
    ]
    return fact == next((it for it in lost if _places(it, change)), lost[0])


def _vacancy(fact: Fact, kinds: tuple[str, ...]) -> Hashable:
    """Return what a like fact about another thing of the same kind has in common with this."""
    return fact[0], frozenset(kinds), fact[1][1:]
