"""Follows each thing's state, in view or out of it, for what changes where no timer says.

A spell is the time for which a thing stays in one state, as in a semi-Markov model. A new thing
ends a spell too, of a vacancy: of there being just so many of its kind in its place.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from copy import copy
from typing import NamedTuple, Self

from mudserver.percepts import without_serial
from mudserver.rules.facts import Fact
from review.foresight.rollouts.attempts import is_refused
from review.foresight.rollouts.beats import Beats, Onset, Visit
from review.foresight.rollouts.lifetimes import NOTHING, Ending, Lifetimes, Spell, State
from review.foresight.rollouts.situation import Effects, Situation, numbered
from review.worldmodel.places import Place, is_passing
from review.worldmodel.steps import Effect, Step

CARRIED: Place = ("\0carried",)


class Subject(NamedTuple):
    place: Place
    word: str  # a thing or, for a vacancy, a kind
    is_vacancy: bool = False

    def source(self) -> "Subject":
        """Return the vacancy that such a thing fills."""
        return Subject(self.place, without_serial(self.word), True)


class Change(NamedTuple):
    """When some spells gave way to others, and what is known of why."""

    earliest: float
    latest: float
    seen: Sequence[Effect] | None = ()  # or None, for how things were as the game began
    is_by_itself: bool = False

    def begins(self, sort: Hashable, state: State = NOTHING) -> Spell:
        events = frozenset(name for kind, (name, _) in self.seen or () if kind == "E")
        return Spell(sort, self.earliest, self.latest, None if self.seen is None else events, state)


class Spells:
    """Those that are running in a game. Its copies learn nothing."""

    def __init__(self, lifetimes: Lifetimes) -> None:
        self.lifetimes, self.beats, self.is_learning = lifetimes, Beats(), False
        self._homes = defaultdict[str, dict[Place, None]](dict)  # where each kind has appeared
        # For each vacancy: the most that were there as another came by itself, and how it came.
        self._fullest: dict[Subject, tuple[int, Effects]] = {}
        self._game = 0
        self._forget(0.0)

    def _forget(self, t: float) -> None:
        self._t = self._began = self._entered = t
        self.onsets: dict[Subject, float] = {}  # when each vacancy was last seen to be filled
        self._things: dict[Place, dict[str, Spell]] = {}
        self._vacancies: dict[Subject, Spell] = {}
        self._counts = Counter[tuple[Place | None, str]]()  # of each kind, by place and in all
        self._recounted: dict[str, float] = {}  # when each kind last was
        self._left: dict[Place, float] = {}  # when each place that is out of sight was last seen
        self._worked: dict[str, float] = {}  # when each of the player's verbs last did, but moves
        self._running: dict[Subject, Spell] | None = None

    def copy(self) -> Self:
        other = copy(self)
        other._things, other._vacancies = self._things.copy(), self._vacancies.copy()
        other._counts, other._left = self._counts.copy(), self._left.copy()
        other._running, other.onsets = self.running().copy(), self.onsets.copy()
        other._recounted, other._worked, other.is_learning = {}, self._worked.copy(), False
        return other

    def begin(self, now: Situation) -> None:
        for subject, spell in self._all():
            self._cut_short(subject.place, spell)
        self._forget(now.t)
        self._game += 1
        self._left, change = dict.fromkeys(now.away, now.t), Change(now.t, now.t, None)
        for place, facts in now.away.items():
            self._update(place, filter(now.is_scenery, facts), change)
        self._recount(self._homes, change)

    def follow(self, now: Situation, step: Step, origin: Place) -> None:
        """Take a step that has just been applied."""
        self._t, has_moved, attempt = step.t, now.place != origin, step.attempt
        if attempt and step.is_command and not (has_moved or is_refused(attempt, step.effects)):
            self._worked[attempt[0]] = step.t
        if self.is_learning and not attempt and [kind for kind, _ in step.effects] == ["E"]:
            unseen = [(at.place, it) for at, it in self._all() if self._is_left_running(at, it)]
            self.lifetimes.hear(step.effects[0], step.t, unseen)
            self._running = None
        if not (has_moved or any(kind != "E" and now.is_scenery(it) for kind, it in step.effects)):
            return
        is_by_itself = not (step.is_own or step.is_automatic or step.is_opening or has_moved)
        seen = [("A", attempt), *step.effects] if attempt else step.effects
        change = Change(step.t, step.t, seen, is_by_itself)
        here, carried = _parted(now, self._things.get(CARRIED, ()))
        self._update(CARRIED, carried, change)
        if has_moved:
            self._update(origin, filter(now.is_scenery, now.away.get(origin, ())), change)
            if self.is_learning:
                visit = Visit(self._game, self._entered - self._began, step.t - self._began)
                self.beats.note_visit(origin, visit)
            self._left[origin] = self._entered = step.t
            # At a first visit, what differs from other games need not have changed.
            left = self._left.setdefault(now.place, self._began)
            change = Change(left, step.t, is_by_itself=left > self._began)
            self._recognize(now.place, here, left)
        self._update(now.place, here, change)
        self._left.pop(now.place, None)

    def believe(self, now: Situation, place: Place, effects: Sequence[Effect], t: float) -> None:
        """Take a change to another place. It starts a spell afresh, even in the same state."""
        named = [word for kind, (_, args) in effects if kind != "E" for word in args[:1]]
        self._update(place, filter(now.is_scenery, now.away[place]), Change(t, t, effects), named)

    def running(self) -> dict[Subject, Spell]:
        """Return those of a sort that has ended by itself."""
        if self._running is None:
            is_fruitful = self.lifetimes.is_fruitful
            self._running = {subject: it for subject, it in self._all() if is_fruitful(it.sort)}
        return self._running

    def of(self, place: Place) -> dict[str, Spell]:
        return self._things.get(place, {})

    def unseen(self, place: Place) -> Iterator[Subject]:
        """Yield the things that only other games have shown there."""
        words = (word for word, spell in self.of(place).items() if spell.events is None)
        if self._left.get(place) == self._began:
            yield from (Subject(place, it) for it in words if is_passing(it, place))

    def unfilled(self, place: Place) -> Iterator[tuple[Subject, Spell, Effects]]:
        """Yield the vacancies there that are no fuller than some that have filled, and how."""
        for vacancy, (most, effects) in self._fullest.items():
            if vacancy.place == place and self._counts[place, vacancy.word] <= most:
                yield vacancy, self._vacancies[vacancy], effects

    def in_doubt(self, place: Place) -> Iterator[str]:
        """Yield what the player may have changed there from afar, though no rule says so."""
        left = self.last_seen(place)
        for word, spell in self.of(place).items():
            if self.lifetimes.may_be_switched(
                spell.sort, self._verbs_since(max(left, spell.latest))
            ):
                yield word

    def _recognize(self, place: Place, facts: Sequence[Fact], left: float) -> None:
        """Give what was only believed to have come there the name of a like thing that has."""
        old = self.of(place)
        if not (believed := [it for it, spell in old.items() if spell.latest > left]):
            return
        states, spells = _states(facts), old.copy()
        for word in (it for it in believed if it not in states):
            new = (it for it in states if it not in spells)
            for name in [it for it in new if _sort(place, it, states[it]) == old[word].sort][:1]:
                spells[name], self._running = spells.pop(word)._replace(state=states[name]), None
        self._things[place] = spells

    def _is_left_running(self, subject: Subject, spell: Spell) -> bool:
        """Say whether it is a thing's, that was seen to begin and is now out of sight."""
        return subject.place in self._left and bool(spell.events) and not subject.is_vacancy

    def _verbs_since(self, t: float) -> frozenset[str]:
        return frozenset(verb for verb, latest in self._worked.items() if latest > t)

    def last_seen(self, place: Place) -> float:
        return self._left.get(place, self._t)

    def _all(self) -> Iterator[tuple[Subject, Spell]]:
        for place, spells in self._things.items():
            yield from ((Subject(place, word), it) for word, it in spells.items())
        yield from self._vacancies.items()

    def _update(
        self, place: Place, facts: Iterable[Fact], change: Change, afresh: Collection[str] = ()
    ) -> None:
        old = self._things.get(place, {})
        states = dict.fromkeys(old, NOTHING) | _states(facts)
        changed = {
            word: state
            for word, state in states.items()
            if word not in old or word in afresh or state != old[word].state
        }
        if not changed:
            return
        come = [it for it in changed if it not in old and is_passing(it, place)]
        gone = [it for it in changed if not changed[it] and is_passing(it, place)]
        if change.is_by_itself and change.earliest == change.latest:
            self.onsets |= {Subject(place, it).source(): change.latest for it in come}
        if self.is_learning:
            self._learn_endings(place, changed, come, gone, change)
            self._learn_arrivals(place, {it: changed[it] for it in come}, gone, change)
        begun = {word: change.begins(_sort(place, word, it), it) for word, it in changed.items()}
        self._things[place] = {word: it for word, it in (old | begun).items() if word not in gone}
        for word, spell in begun.items():
            self._note_running(Subject(place, word), None if word in gone else spell)
        for word in *come, *gone:
            for where in place, None:
                self._counts[where, without_serial(word)] += 1 if word in come else -1
        self._recount(map(without_serial, [*come, *gone]), change)

    def _recount(self, kinds: Iterable[str], change: Change) -> None:
        for kind in kinds:
            self._recounted[kind] = change.latest
            for home in self._homes.get(kind, ()):
                vacancy, sort = Subject(home, kind, True), self._vacancy_sort(home, kind)
                if (old := self._vacancies.get(vacancy)) and old.sort == sort:
                    continue
                if old:
                    self._cut_short(home, old)
                self._vacancies[vacancy] = change.begins(sort)
                self._note_running(vacancy, self._vacancies[vacancy])

    def _note_running(self, subject: Subject, spell: Spell | None) -> None:
        """Keep them up to date, but for while it learns which sorts count."""
        if self._running is None or self.is_learning:
            self._running = None
        elif spell and self.lifetimes.is_fruitful(spell.sort):
            self._running[subject] = spell
        else:
            self._running.pop(subject, None)

    def _vacancy_sort(self, home: Place, kind: str) -> Hashable:
        """Some things are replaced when they leave their place, and some only when used up."""
        here = self._counts[home, kind]
        return home, kind, here, self._counts[None, kind] > here

    def _learn_endings(
        self,
        place: Place,
        changed: dict[str, State],
        come: Sequence[str],
        gone: Sequence[str],
        change: Change,
    ) -> None:
        old, lost = self._things.get(place, {}), {*map(without_serial, gone)}
        made = [it for it in come if gone and without_serial(it) not in lost]
        verbs = self._verbs_since(change.earliest)
        for word in (it for it in changed if it not in come):
            spell = old.get(word) or Spell(_sort(place, word, NOTHING), self._began, self._began)
            changes = _changes(spell.state, changed[word])
            if not change.is_by_itself or self.lifetimes.is_timed(spell, changes):
                self._cut_short(place, spell)
                continue
            heirs = made if word in gone and change.seen else []
            beside = _told_of({word, *heirs}, changed, change)
            beside += (it for each in heirs for it in _changes(NOTHING, changed[each]))
            # A state may be switched from afar, but things seldom vanish so.
            suspects = frozenset() if word in gone else verbs
            ending = Ending(change.earliest, change.latest, place, word, changes, beside, suspects)
            self.lifetimes.end(spell, ending)

    def _learn_arrivals(
        self, place: Place, come: dict[str, State], gone: Sequence[str], change: Change
    ) -> None:
        for word, state in come.items():
            kind, changes = without_serial(word), _changes(NOTHING, state)
            vacancy, lost = Subject(place, kind, True), {*map(without_serial, gone)}
            is_found_at_first = not change.seen and vacancy in self._vacancies and kind not in lost
            if not (change.is_by_itself or is_found_at_first):
                continue
            self._homes[kind][place] = None
            since = self._began, self._recounted.get(kind, self._began)
            spell = self._vacancies.pop(vacancy, Spell(self._vacancy_sort(place, kind), *since))
            # What comes as another kind goes may have been made of it.
            is_news = change.is_by_itself and lost <= {kind}
            is_news = is_news and not self.lifetimes.is_timed(spell, changes)
            beside = _told_of({word}, {*come, *gone}, change)
            ending = Ending(*change[:2], place, word, changes, beside)
            self.lifetimes.end(spell, ending, is_news)
            if is_news:
                arrival = self._counts[place, kind], ending.effects()
                self._fullest[vacancy] = max(arrival, self._fullest.get(vacancy, arrival))
            if is_news and change.earliest == change.latest:
                onset = Onset(self._game, change.latest - self._began, spell.sort, ending.effects())
                self.beats.note_onset(place, kind, onset)

    def _cut_short(self, place: Place, spell: Spell) -> None:
        if self.is_learning:
            self.lifetimes.cut_short(spell, self.last_seen(place))


def _parted(now: Situation, carried: Collection[str]) -> tuple[list[Fact], list[Fact]]:
    """Part the scenery into what is here, and what the player has but is nowhere."""
    scenery = [it for it in now.facts.held if now.is_scenery(it)]
    # What was carried may name a place that it is not in, as a parcel does its address.
    placed = (it for it in scenery if any(word in now.place for word in it[1]))
    placed = (it for it in placed if it[1][0] not in carried)
    subjects = {args[:1] for _, args in (*now.local(), *placed)}
    here = [it for it in scenery if it[1][:1] in subjects]
    return here, [it for it in scenery if it[1][:1] not in subjects]


def _states(facts: Iterable[Fact]) -> dict[str, State]:
    about = defaultdict[str, list[Fact]](list)
    for fact in facts:
        about[fact[1][0] if fact[1] else fact[0]].append(fact)
    return {word: frozenset(its) for word, its in about.items()}


def _sort(place: Place, word: str, state: State) -> Hashable:
    return place, without_serial(word), frozenset(numbered((("+", it) for it in state), (word,)))


def _changes(before: State, after: State) -> list[Effect]:
    changes = [*(("-", it) for it in before - after), *(("+", it) for it in after - before)]

    def order(change: Effect) -> tuple[bool, int, bool, Fact]:
        """A new thing is named after its first kind, so that is the one that its name has."""
        kind, (name, args) = change
        return kind == "+", len(args), name not in map(without_serial, args), (name, args)

    return sorted(changes, key=order)


def _told_of(words: set[str], changed: Collection[str], change: Change) -> list[Effect]:
    """Return the attempt and events that name one or, like a timer's bell, nothing that changed."""
    told = (it for it in change.seen or () if it[0] in "AE")
    return [it for it in told if words & {*it[1][1]} or {*it[1][1]}.isdisjoint(changed)]
