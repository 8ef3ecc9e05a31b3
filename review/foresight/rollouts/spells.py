"""How things change by themselves where no learned timer says, whether in view or out of it.

A spell is the time for which a thing stays in one state, as in a semi-Markov model. What brings a
new thing is a spell too, of a vacancy: of there being so many of its kind in its place.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, Self

from mudserver.percepts import without_serial
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule, is_whole_thing
from review.foresight.rollouts.lifetimes import Lifetime, Survival
from review.foresight.rollouts.situation import Effects, Situation, numbered
from review.worldmodel.places import Place
from review.worldmodel.simulation import came
from review.worldmodel.steps import Effect, Step
from review.worldmodel.timers import Timer

CARRIED: Place = ("\0carried",)
State = frozenset[Fact]  # all that is sensed about a thing
NOTHING: State = frozenset()


class Spell(NamedTuple):
    sort: Hashable
    earliest: float  # when it began
    latest: float
    events: frozenset[str] = frozenset()  # the names of those that it began with
    state: State = NOTHING


class Subject(NamedTuple):
    place: Place
    word: str  # a thing or, for a vacancy, a kind
    is_vacancy: bool = False


class Change(NamedTuple):
    """When some spells gave way to others, and what is known of why."""

    earliest: float
    latest: float
    effects: Sequence[Effect] = ()
    is_by_itself: bool = False
    untimed: Sequence[Effect] = ()  # of what was seen to come by itself

    @property
    def is_seen(self) -> bool:
        return bool(self.effects)

    def begins(self, sort: Hashable, state: State = NOTHING) -> Spell:
        events = frozenset(name for kind, (name, _) in self.effects if kind == "E")
        return Spell(sort, self.earliest, self.latest, events, state)


class Spells:
    """Those that are running in a game. Its copies share what it has learned of their lengths."""

    def __init__(
        self, timers: Sequence[Timer], is_side_effect: Callable[[Place, Effect], bool]
    ) -> None:
        self.is_learning = False
        self._timers, self._is_side_effect = timers, is_side_effect
        self._lifetimes = defaultdict[Hashable, list[Lifetime]](list)
        # How each sort has ended by itself, with no timer to say so.
        self._untimed = defaultdict[Hashable, set[tuple[Place, Effect]]](set)
        self._survivals: dict[Hashable, Survival] = {}
        self._homes = defaultdict[str, dict[Place, None]](dict)  # where each kind has appeared
        self._things: dict[Place, dict[str, Spell]] = {}
        self._vacancies: dict[Subject, Spell] = {}
        self._counts = Counter[tuple[Place | None, str]]()  # of each kind, by place and in all
        self._changed: dict[str, float] = {}  # when each of those counts last did
        self._left: dict[Place, float] = {}  # when each place that is out of sight was last seen
        self._running: dict[Subject, Spell] | None = None
        self._t = self._began = 0.0

    def copy(self) -> Self:
        self.running()
        other = copy(self)
        other._things, other._vacancies = self._things.copy(), self._vacancies.copy()
        other._counts, other._left = self._counts.copy(), self._left.copy()
        other._changed, other.is_learning = self._changed.copy(), False
        return other

    def begin(self, now: Situation) -> None:
        for subject, spell in self._all():
            self._cut_short(subject, spell)
        self._things, self._vacancies, self._counts, self._t = {}, {}, Counter(), now.t
        self._left, self._running = dict.fromkeys(now.away, now.t), None
        self._began, self._changed = now.t, {}
        for place in now.away:
            self.believe(now, place, (), now.t)
        self._recount(self._homes, Change(now.t, now.t))

    def follow(self, now: Situation, step: Step, origin: Place, untimed: Sequence[Effect]) -> None:
        """Take a step that has just been applied."""
        self._t, has_moved = step.t, now.place != origin
        if not (has_moved or any(kind != "E" and now.is_scenery(it) for kind, it in step.effects)):
            return
        is_by_itself = not (step.is_own or step.is_automatic or step.is_opening or has_moved)
        change = Change(step.t, step.t, step.effects, is_by_itself, untimed)
        local, carried = _parted(now)
        self._update(CARRIED, carried, change)
        if has_moved:
            self._update(origin, filter(now.is_scenery, now.away.get(origin, ())), change)
            self._left[origin] = step.t
            # At a first visit, what differs from other games need not have changed.
            left = self._left.setdefault(now.place, now.began)
            change = Change(left, step.t, is_by_itself=left > now.began)
        self._update(now.place, local, change)
        self._left.pop(now.place, None)

    def believe(self, now: Situation, place: Place, effects: Sequence[Effect], t: float) -> None:
        """Take a change to another place. It starts a spell afresh, even in the same state."""
        named = [word for kind, (_, args) in effects if kind != "E" for word in args[:1]]
        self._update(place, filter(now.is_scenery, now.away[place]), Change(t, t, effects), named)

    def running(self) -> dict[Subject, Spell]:
        """Return those of a sort that has ended by itself."""
        if self._running is None:
            self._running = {key: it for key, it in self._all() if self._is_fruitful(it.sort)}
        return self._running

    def last_seen(self, place: Place) -> float:
        return self._left.get(place, self._t)

    def survival(self, sort: Hashable) -> Survival:
        if sort not in self._survivals:
            self._survivals[sort] = Survival(self._lifetimes[sort])
        return self._survivals[sort]

    def _is_fruitful(self, sort: Hashable) -> bool:
        return not all(self._is_side_effect(*it) for it in self._untimed.get(sort, ()))

    def _all(self) -> Iterator[tuple[Subject, Spell]]:
        for place, spells in self._things.items():
            yield from ((Subject(place, word), it) for word, it in spells.items())
        yield from self._vacancies.items()

    def _update(
        self, place: Place, facts: Iterable[Fact], change: Change, afresh: Collection[str] = ()
    ) -> None:
        old, states = self._things.get(place, {}), _states(facts)
        changed = {
            word: states.get(word, NOTHING)
            for word in old | states
            if word in afresh
            or (old[word].state if word in old else NOTHING) != states.get(word, NOTHING)
        }
        if not changed:
            return
        come = [it for it in changed if it not in old and _is_passing(it, place)]
        gone = [it for it in changed if not changed[it] and _is_passing(it, place)]
        if self.is_learning:
            lasting = (it for it in changed if it not in come)
            ended = {it: old.get(it) or self._unsensed(Subject(place, it)) for it in lasting}
            self._learn_endings(place, ended, changed, change)
            self._learn_arrivals(place, {it: states[it] for it in come}, gone, change)
        begun = {word: change.begins(_sort(place, word, it), it) for word, it in changed.items()}
        self._things[place] = {word: it for word, it in (old | begun).items() if word not in gone}
        for word in *come, *gone:
            for where in place, None:
                self._counts[where, without_serial(word)] += 1 if word in come else -1
        self._recount(map(without_serial, [*come, *gone]), change)

    def _recount(self, kinds: Iterable[str], change: Change) -> None:
        self._running = None
        for kind in kinds:
            self._changed[kind] = change.latest
            for home in self._homes.get(kind, ()):
                vacancy, sort = Subject(home, kind, True), self._vacancy_sort(home, kind)
                if not (old := self._vacancies.get(vacancy)) or old.sort != sort:
                    self._cut_short(vacancy, old)
                    self._vacancies[vacancy] = change.begins(sort)

    def _vacancy_sort(self, home: Place, kind: str) -> Hashable:
        """Some things are replaced when they leave their place, and some only when used up."""
        here = self._counts[home, kind]
        return home, kind, here, self._counts[None, kind] > here

    def _unsensed(self, subject: Subject) -> Spell:
        """Return the spell of what has not been followed, which may have begun at any time."""
        place, word, is_vacancy = subject
        sort = self._vacancy_sort(place, word) if is_vacancy else _sort(place, word, NOTHING)
        return Spell(sort, self._began, self._changed.get(word, self._began))

    def _learn_endings(
        self, place: Place, ended: dict[str, Spell], states: dict[str, State], change: Change
    ) -> None:
        for word in sorted(ended, key=lambda it: -ended[it].latest):
            spell = ended[word]
            changes = _changes(word, spell.state, states[word])
            if not change.is_by_itself:
                self._cut_short(Subject(place, word), spell)
                continue
            if change.is_seen:  # what comes together is put down to the latest spell that it ends
                is_its_own = changes[0] in change.untimed and not self._is_timed(changes, spell)
                effects, untimed = [*change.untimed, *changes], change.untimed
                change = change._replace(untimed=() if is_its_own else untimed)
            else:
                is_its_own, effects = not self._is_timed(changes, spell), changes
            if is_its_own:
                self._record(spell, change, numbered(dict.fromkeys(effects), (word,)))
                self._untimed[spell.sort].add((place, changes[0]))
            else:
                self._cut_short(Subject(place, word), spell)

    def _learn_arrivals(
        self, place: Place, come: dict[str, State], gone: Sequence[str], change: Change
    ) -> None:
        """What comes as another thing goes may have been made of it."""
        for word, state in come.items():
            kind = without_serial(word)
            vacancy, changes = Subject(place, kind, True), _changes(word, NOTHING, state)
            is_found_at_first = not change.is_seen and vacancy in self._vacancies
            if kind in map(without_serial, gone) or not (change.is_by_itself or is_found_at_first):
                continue
            self._homes[kind][place] = None
            spell = self._vacancies.pop(vacancy, None) or self._unsensed(vacancy)
            told = [it for it in change.effects if it[0] in "AE" and word in it[1][1]]
            self._record(spell, change, numbered([*told, *changes], (word,)))
            if change.is_by_itself and not gone and not self._is_timed(changes, spell):
                self._untimed[spell.sort].add((place, changes[0]))

    def _is_timed(self, changes: Sequence[Effect], spell: Spell) -> bool:
        """Say whether a timer brings such a change, and what began the spell would set it off."""
        is_arrival = not spell.state and all(kind == "+" for kind, _ in changes)
        kinds = {name for name, _ in spell.state} | {name for _, (name, _) in changes}
        for timer in self._timers:
            rule, is_for_a_lack = timer.rules[0], timer.cue[0] == "lacking"
            if not _foretells(rule, changes) or (is_for_a_lack and spell.latest == self._began):
                continue  # no timer runs for what has been lacking since the game began
            if is_arrival and not is_for_a_lack:
                return True  # another thing's spell has led to it
            is_given = spell.events.issuperset(name for _, name, *_ in rule.given)
            if is_given and kinds.issuperset(name for name, *args in rule.when if len(args) == 1):
                return True
        return False

    def _record(self, spell: Spell, change: Change, effects: Effects) -> None:
        least, most = max(change.earliest - spell.latest, 0), change.latest - spell.earliest
        self._lifetimes[spell.sort].append(Lifetime(least, most, effects, change.is_seen))
        self._survivals.pop(spell.sort, None)

    def _cut_short(self, subject: Subject, spell: Spell | None) -> None:
        if (
            spell
            and self.is_learning
            and (least := self.last_seen(subject.place) - spell.latest) > 0
        ):
            self._lifetimes[spell.sort].append(Lifetime(least))
            self._survivals.pop(spell.sort, None)


def _parted(now: Situation) -> tuple[list[Fact], list[Fact]]:
    """Part the scenery into what is here, and what the player has but is nowhere."""
    scenery = [it for it in now.facts.held if now.is_scenery(it)]
    placed = (it for it in scenery if any(word in now.place for word in it[1]))
    here = {args[:1] for _, args in (*now.local(), *placed)}
    return [it for it in scenery if it[1][:1] in here], [
        it for it in scenery if it[1][:1] not in here
    ]


def _states(facts: Iterable[Fact]) -> dict[str, State]:
    about = defaultdict[str, list[Fact]](list)
    for fact in facts:
        about[fact[1][0] if fact[1] else fact[0]].append(fact)
    return {word: frozenset(its) for word, its in about.items()}


def _is_passing(word: str, place: Place) -> bool:
    """Say whether it is one of a kind that comes and goes, as its serial number suggests."""
    return without_serial(word) != word and word not in place


def _sort(place: Place, word: str, state: State) -> Hashable:
    return place, without_serial(word), frozenset(numbered((("+", it) for it in state), (word,)))


def _changes(word: str, before: State, after: State) -> list[Effect]:
    """Return them with a thing's kinds first."""
    ended, begun = (
        sorted(it, key=lambda f: (len(f[1]), f)) for it in (before - after, after - before)
    )
    return [*(("-", it) for it in ended), *(("+", it) for it in begun)]


def _foretells(rule: Rule, changes: Sequence[Effect]) -> bool:
    """Say whether it names the first of these changes, or ends a thing whose kind has ended."""
    first = changes[0]
    if first[0] == "-" and len(first[1][1]) == 1 and any(map(is_whole_thing, rule.then)):
        return True
    return any(came([(kind, (name, tuple(args)))], [first]) for kind, name, *args in rule.then)
