"""Learns how long each sort of spell lasts and how it ends, where no timer says."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from typing import NamedTuple

from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule, is_whole_thing
from review.foresight.rollouts.situation import Effects, numbered
from review.foresight.rollouts.survival import Lifetime, Survival
from review.worldmodel.places import Place
from review.worldmodel.simulation import came
from review.worldmodel.steps import Effect
from review.worldmodel.timers import Timer

State = frozenset[Fact]  # all that is sensed about a thing
NOTHING: State = frozenset()


class Spell(NamedTuple):
    sort: Hashable
    earliest: float  # when it began
    latest: float
    events: frozenset[str] | None = None  # the names of those that began it, unless the game did
    state: State = NOTHING


class Ending(NamedTuple):
    earliest: float
    latest: float
    place: Place
    word: str  # the thing that changed or came
    changes: Sequence[Effect]  # to its facts, its kinds first
    beside: Sequence[Effect] = ()  # what was seen to come with them
    suspects: frozenset[str] = frozenset()  # the player's verbs that may have brought it about

    def effects(self) -> Effects:
        effects = sorted([*self.beside, *self.changes], key=lambda it: "AE-+".index(it[0]))
        return numbered(effects, (self.word,))


class Lifetimes:
    def __init__(
        self, timers: Sequence[Timer], is_side_effect: Callable[[Place, Effect], bool]
    ) -> None:
        self._timers, self._is_side_effect = timers, is_side_effect
        self._lifetimes = defaultdict[Hashable, list[Lifetime]](list)
        self._survivals: dict[Hashable, Survival] = {}
        self._longest: dict[Hashable, float] = {}
        self._heard, self._heard_at = Counter[Effect](), Counter[tuple[Effect, Hashable, float]]()
        # For each sort: the ways that no timer explains in which it has ended, with their suspects.
        self._untimed = defaultdict[Hashable, dict[tuple[Place, Effect], frozenset[str]]](dict)

    def end(self, spell: Spell, ending: Ending, is_news: bool = True) -> None:
        """Take an ending. Unless it is news, it tells only when such an ending comes."""
        least, most = max(ending.earliest - spell.latest, 0), ending.latest - spell.earliest
        is_seen = ending.earliest == ending.latest
        self._add(spell, Lifetime(least, most, ending.effects(), is_seen))
        if is_news:
            ways, way = self._untimed[spell.sort], (ending.place, ending.changes[0])
            ways[way] = ways.get(way, ending.suspects) & ending.suspects

    def hear(self, event: Effect, t: float, unseen: Sequence[tuple[Place, Spell]]) -> None:
        """An event from afar tells of a spell's end, if it mostly comes at the very same age."""
        if any(_foretells(it.rules[0], event) for it in self._timers):
            return
        self._heard[event] += 1
        for place, spell in unseen:
            age = round(t - spell.latest, 3)
            self._heard_at[event, spell.sort, age] += 1
            if self._heard_at[event, spell.sort, age] > max(1, self._heard[event] / 2):
                self._add(spell, Lifetime(age, age, (event,)))
                self._untimed[spell.sort][place, event] = frozenset()

    def cut_short(self, spell: Spell, t: float) -> None:
        if t > spell.latest:
            self._add(spell, Lifetime(t - spell.latest))

    def is_fruitful(self, sort: Hashable) -> bool:
        """Say whether it ends by itself: not with a timer, nor only ever after the same verb."""
        ways = self._untimed.get(sort, {}).items()
        return any(not (suspects or self._is_side_effect(*way)) for way, suspects in ways)

    def may_be_switched(self, sort: Hashable, verbs: frozenset[str]) -> bool:
        """Say whether it has ended out of sight only ever after verbs that are among these."""
        ways = self._untimed.get(sort, {}).items()
        return any(it and it <= verbs and not self._is_side_effect(*way) for way, it in ways)

    def is_heard(self, effect: Effect) -> bool:
        """Say whether it is an event that has come with nothing to see."""
        return effect in self._heard

    def longest(self, spell: Spell) -> float:
        """Return the seconds for which any like it is known to have lasted."""
        return self._longest.get(_likeness(spell), 0.0)

    def survival(self, sort: Hashable) -> Survival:
        if sort not in self._survivals:
            self._survivals[sort] = Survival(self._lifetimes[sort])
        return self._survivals[sort]

    def is_timed(self, spell: Spell, changes: Sequence[Effect]) -> bool:
        """Say whether a timer brings such a change, and would have been running."""
        kinds = {name for name, _ in spell.state} | {name for _, (name, _) in changes}
        for timer in self._timers:
            rule, is_for_a_lack = timer.rules[0], timer.cue[0] == "lacking"
            if not _foretells(rule, changes[0]) or (is_for_a_lack and spell.events is None):
                continue  # none runs for what has been lacking since the game began
            if not (spell.state or is_for_a_lack):
                return True  # it comes of another thing's spell
            is_given = all(name in (spell.events or ()) for _, name, *_ in rule.given)
            if is_given and kinds.issuperset(name for name, *args in rule.when if len(args) == 1):
                return True
        return False

    def _add(self, spell: Spell, lifetime: Lifetime) -> None:
        self._lifetimes[spell.sort].append(lifetime)
        self._survivals.pop(spell.sort, None)
        self._longest[_likeness(spell)] = max(self.longest(spell), lifetime.least)


def _likeness(spell: Spell) -> Hashable:
    """Things are alike, wherever they are, if their facts have the same names."""
    return frozenset(name for name, _ in spell.state) or spell.sort


def _foretells(rule: Rule, change: Effect) -> bool:
    """Say whether it names the change, or ends a whole thing where a thing's kind has ended."""
    sign, (_, words) = change
    if sign == "-" and len(words) == 1 and any(map(is_whole_thing, rule.then)):
        return True
    return any(came([(kind, (name, tuple(args)))], [change]) for kind, name, *args in rule.then)
