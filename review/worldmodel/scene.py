"""What is in view, and what is remembered of what is not.

When the player moves, most of what closes has not ended: it is scenery, which has gone out of
sight. So it is no effect of the move, and it is kept under the place that was left.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import islice
from operator import attrgetter

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts
from mudserver.rules.numbers import number
from review.worldmodel.atlas import Atlas
from review.worldmodel.places import Place
from review.worldmodel.steps import Effect, Shape, Step, names_verb, shape_of, without_player

GOAL = "goal"
WIN: Effect = ("E", ("win", (SELF,)))
USED_UP = "\0used up"  # `- USED_UP x` stands for `- x`: every fact that names x has ended
RECENT_PLACES = 32  # whose facts a rule may draw on


@dataclass(slots=True)
class Visit:
    """A place as the player last left it."""

    t: float
    believed: dict[Fact, None]  # all that was open then
    hidden: dict[Fact, None]  # of that, what closed as scenery
    ended: list[Fact]  # and what seemed to end, which is scenery after all if it comes back


@dataclass(slots=True)
class Transition:
    """A step, with its effects told apart from the scenery."""

    step: Step
    before: tuple[Fact, ...]
    origin: Place
    effects: list[Effect]
    fresh: tuple[str, ...] = ()  # words that this game had not shown before
    moved: bool = False
    hidden: list[Fact] = field(default_factory=list)
    shown: list[Fact] = field(default_factory=list)
    # On coming back to a place: when it was left, and how it has changed since.
    left: float | None = None
    news: list[Effect] = field(default_factory=list)
    is_refused: bool = False  # an event has named the verb, and nothing has changed


class Scene:
    def __init__(self, place_shapes: tuple[Shape, ...] = ()) -> None:
        self.place_shapes = place_shapes
        self._place_names = {name for name, *_ in place_shapes}
        self.names: dict[str, None] = {}  # of all sensations so far
        self.atlas = Atlas(self.names)
        # By shape: how often a fact that closed at a move was there on return, less how often not.
        self.returns = defaultdict[Shape, int](int)
        self._games = 0
        self._arrivals = defaultdict[Place, int](int)
        # What was in each place at first, and on how many visits.
        self._found: dict[Place, dict[Fact, int]] = {}
        self.begin()

    def begin(self) -> None:
        self.facts = Facts()
        self.open: tuple[Fact, ...] = ()
        self.goals: dict[Fact, None] = {}
        self.place: Place = ()
        self.visits: dict[Place, Visit] = {}  # of the other places, the latest last
        self.remembered: tuple[dict[Fact, None], ...] = ()  # of those lately seen
        self._words: set[str] = set()
        self._had_goals = False
        self._gone: set[Fact] = set()  # of what was found, the facts of things that are used up
        self._lapsing: dict[tuple[Place, Effect], float] = {}
        self.atlas.begin()

    def apply(self, step: Step) -> Transition:
        if step.is_opening:
            self.begin()
            self._games += 1
        change = Transition(step, self.open, self.place, [])
        ended: list[Fact] = []
        begun: list[Fact] = []
        for effect in step.effects:
            kind, fact = effect
            if kind == "E":
                if not (effect == WIN and self._had_goals):  # which the goals explain
                    change.effects.append(effect)
                change.is_refused |= bool(step.attempt and names_verb(fact, step.attempt))
            elif fact[0] == GOAL and fact[1]:
                self._note_goal(kind, (fact[1][0], fact[1][1:]))
            else:
                (begun if kind == "+" else ended).append(fact)
        if ended or begun:
            change.is_refused = False
            self._change(change, ended, begun)
        return change

    def skim(self, step: Step) -> None:
        """Apply a step to the open facts and the place, and remember nothing."""
        facts = self.facts
        for kind, fact in step.effects:
            if kind == "-" and fact in facts.held:
                facts.remove(fact)
            elif kind == "+" and (fact[0] != GOAL or not fact[1]):
                facts.add(fact)
                if fact[0] in self._place_names and shape_of(fact) == self.place_shapes[0]:
                    self.place = without_player(fact)

    def is_place(self, fact: Fact) -> bool:
        return fact[0] in self._place_names and shape_of(fact) in self.place_shapes

    def place_facts(self, place: Place) -> list[Fact]:
        """Return the facts that say that the player is there."""
        return [
            (name, (*place[: max(player, 0)], *[SELF] * (player >= 0), *place[max(player, 0) :]))
            for name, _, player in self.place_shapes
        ]

    def is_scenery(self, fact: Fact) -> bool:
        """Say whether facts like this are known to come back with their place."""
        return self.returns.get(shape_of(fact), 0) > 0

    def fixtures(self) -> dict[Place, list[Fact]]:
        """Return what each place, and no other, has held on most visits."""
        # In a log of one game, what has been used up is not coming back.
        gone = self._gone if self._games == 1 else set()
        usual = {
            place: [
                it
                for it, times in found.items()
                if 2 * times > self._arrivals[place] and it not in gone
            ]
            for place, found in self._found.items()
        }
        homes = Counter(fact for facts in usual.values() for fact in facts)
        exits = self.atlas.labels()
        return {
            place: [it for it in facts if homes[it] == 1 and it[1] not in exits]
            for place, facts in usual.items()
        }

    def assume(self, place: Place, effect: Effect, until: float) -> None:
        """Believe that something has changed out of sight, until it changes back."""
        visit = self.visits[place]
        visit.believed, visit.hidden = _with(visit.believed, *effect), _with(visit.hidden, *effect)
        self._lapsing[place, effect] = until
        self._recall()

    def advance(self, t: float) -> None:
        """Let the beliefs lapse whose time has come."""
        if not self._lapsing:
            return
        for place, (kind, fact) in [it for it, until in self._lapsing.items() if until < t]:
            del self._lapsing[place, (kind, fact)]
            if visit := self.visits.get(place):
                visit.hidden = _with(visit.hidden, "+" if kind == "-" else "-", fact)
                self._recall()

    def _recall(self) -> None:
        latest = islice(reversed(self.visits.values()), RECENT_PLACES)
        self.remembered = tuple(map(attrgetter("hidden"), latest))

    def _note_goal(self, kind: str, goal: Fact) -> None:
        self._had_goals = True
        if kind == "+":
            self.goals[goal] = None
        else:
            self.goals.pop(goal, None)

    def _change(self, change: Transition, ended: list[Fact], begun: list[Fact]) -> None:
        words, held = self._words, self.facts.held
        # What begins and ends at one time, as in a count that falls twice, has never held.
        fleeting = [fact for fact in ended if fact not in held and fact in begun]
        moves = any(map(self.is_place, begun))
        before, (shown, appeared) = (
            (held.copy(), self._parted(begun)) if moves else (held, ([], begun))
        )
        for name, args in begun:
            self.names[name] = None
            if not words.issuperset(args):
                change.fresh += tuple(word for word in args if word not in words)
                words.update(args)
        self.skim(change.step)
        self.open, change.moved = tuple(held), self.place != change.origin
        if change.moved:
            change.shown, begun, (change.hidden, ended) = shown, appeared, self._parted(ended)
            self._travel(change, before, ended)
        if fleeting:
            ended = [fact for fact in ended if fact not in fleeting]
            begun = [fact for fact in begun if fact not in fleeting or fact in held]
        if len(ended) > 1 and not change.moved:
            change.effects += self._used_up(ended)
        change.effects += [("-", fact) for fact in ended]
        change.effects += [("+", fact) for fact in begun]

    def _parted(self, facts: list[Fact]) -> tuple[list[Fact], list[Fact]]:
        """Part what changes at a move into scenery and the rest, while it is not open."""
        scenery, rest, in_view, names = [], [], self.facts.mentions, self._place_names
        for fact in facts:
            name, args = fact
            is_gone = (
                args and args[0] not in in_view and SELF not in args and number(args[0]) is None
            )
            if (is_gone or self.is_scenery(fact)) and not (name in names and self.is_place(fact)):
                scenery.append(fact)
            else:
                rest.append(fact)
        return scenery, rest

    def _travel(self, change: Transition, before: dict[Fact, None], ended: list[Fact]) -> None:
        step, held = change.step, self.facts.held
        if change.origin:
            doubtful = [fact for fact in ended if not self.is_place(fact)]
            self.visits[change.origin] = Visit(
                step.t, before, dict.fromkeys(change.hidden), doubtful
            )
            if step.is_command and step.attempt:
                self.atlas.note(change.origin, step.attempt, self.place)
            self._arrivals[self.place] += 1
            if (found := self._found.get(self.place)) is None:
                found = self._found[self.place] = dict.fromkeys(change.shown, 0)
            for fact in found.keys() & held.keys():
                found[fact] += 1
        if visit := self.visits.pop(self.place, None):
            for fact in visit.ended:
                self.returns[shape_of(fact)] += 1 if ("+", fact) in step.effects else -1
            change.left = visit.t
            if missing := [fact for fact in visit.hidden if fact not in held]:
                change.news = [*self._used_up(missing), *(("-", fact) for fact in missing)]
            change.news += [("+", fact) for fact in change.shown if fact not in visit.believed]
        self._recall()

    def _used_up(self, ended: list[Fact]) -> list[Effect]:
        """A thing has several facts, unlike a mere value, and is used up when all have ended."""
        subjects = dict.fromkeys(args[0] for _, args in ended if args)
        gone = [
            word
            for word in subjects
            if word not in self.facts.mentions
            and word != SELF
            and sum(word in args for _, args in ended) > 1
        ]
        if gone:
            self._gone.update(
                it for it in self._found.get(self.place, ()) if it[1] and it[1][0] in gone
            )
        return [("-", (USED_UP, (word,))) for word in gone]


def _with(facts: dict[Fact, None], kind: str, fact: Fact) -> dict[Fact, None]:
    """Return a changed copy, since examples keep the original."""
    return facts | {fact: None} if kind == "+" else {it: None for it in facts if it != fact}
