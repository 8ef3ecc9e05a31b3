"""What comes back to a place by itself, as a monster or a fruit does, and when."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf, sqrt

from mudserver.rules.facts import Fact
from review.core.tuning import FIRST_GUESS, LATER, SOONER
from review.worldmodel.places import Place

THING = "\0"  # in a description, for what it describes
MOST_STOCKS = 32  # in one place
MOST_SAMPLES = 4

Description = tuple[Fact, ...]


@dataclass(slots=True)
class Hope:
    """That something can happen. It stands until it has been let down a few times."""

    patience: int = 2
    is_proved: bool = False

    def __bool__(self) -> bool:
        return self.is_proved or self.patience > 0

    def note(self, came_true: bool) -> None:
        self.is_proved, self.patience = self.is_proved or came_true, self.patience - 1


@dataclass(slots=True)
class Stock:
    """Things of one kind in one place, or else one fact."""

    of_its_kind: Hope  # that any comes back, anywhere
    comes_back: Hope = field(default_factory=lambda: Hope(3))
    when_watched: Hope = field(default_factory=Hope)
    when_carried: Hope = field(default_factory=Hope)  # while the player still has the last
    samples: dict[Description, None] = field(default_factory=dict)  # the latest last
    members: dict[Hashable, Description] = field(default_factory=dict)
    brought: set[Hashable] = field(default_factory=set)  # of those, by the player
    carried: dict[str, Fact] = field(default_factory=dict)  # from here, each with its kind
    latest: Hashable = None  # the thing that came last by itself
    most: int = 0
    seen: float = 0.0
    gone: float | None = None  # since when it has been short
    put_off: float = 0.0  # till when, for it was overdue
    delay: float = FIRST_GUESS
    was_early: bool = False  # the player has ever been

    @property
    def short(self) -> int:
        return self.most - len(self.members.keys() - self.brought)

    @property
    def is_renewed(self) -> bool:
        """Whether it is of things, which others have been seen to replace."""
        return self.comes_back.is_proved and any(len(it) > 1 for it in self.samples)

    @property
    def is_held_up(self) -> bool:
        return bool(self.carried) and not self.when_carried

    @property
    def due(self) -> float:
        if not (self.of_its_kind and self.comes_back):
            return inf
        return max((self.seen if self.gone is None else self.gone) + self.delay, self.put_off)

    def see(
        self,
        members: dict[Hashable, Description],
        t: float,
        is_arrival: bool,
        is_done: bool,
        met: Container[Hashable],
    ) -> None:
        """`is_done` says that the player has brought about whatever has changed."""
        strayed = self.latest if self.latest in met else None  # which may come home
        new = [it for it in members if it not in self.members and (is_done or it != strayed)]
        was_due = self.gone is not None and t >= self.due and not self.is_held_up
        self.members = members
        if new or self.brought:
            brought = (it for it in new if is_done or it in met)
            self.brought = members.keys() & self.brought.union(brought)
        if new := [it for it in new if it not in self.brought]:
            self._restock([members[it] for it in new], t, is_arrival)
            self.latest = new[-1]
        elif was_due and (is_arrival or self.when_watched):
            self._miss(t, is_arrival)
        if not self.short:
            self.gone = None
        elif self.gone is None:
            self.gone = self.seen if is_arrival and not new else t
        self.seen = t

    def _restock(self, new: list[Description], t: float, is_arrival: bool) -> None:
        self.samples = dict.fromkeys(
            [*(it for it in self.samples if it not in new), *new][-MOST_SAMPLES:]
        )
        if self.most:
            since = self.gone if self.gone is not None else self.seen if is_arrival else -inf
            self._time(t - since if since >= 0 else inf, is_arrival)
            self._note(True, is_arrival)
        self.most = max(self.most, len(self.members.keys() - self.brought))
        self.gone, self.put_off = None, 0.0

    def _time(self, elapsed: float, is_arrival: bool) -> None:
        """On arrival, it is only known to have taken no longer."""
        if not 0 < elapsed < inf:
            return
        if not self.comes_back.is_proved:
            self.delay = min(elapsed, sqrt(self.delay * elapsed)) if is_arrival else elapsed
        elif elapsed < self.delay or not is_arrival:
            self.delay = sqrt(self.delay * elapsed)
        else:
            self.delay = min(self.delay, elapsed * (SOONER if self.was_early else 1 / 2))
        self.was_early |= not is_arrival

    def _miss(self, t: float, is_arrival: bool) -> None:
        """Put it off ever longer, so that nobody waits for ever."""
        overdue = t - (self.gone or 0) - self.delay
        if not self.comes_back.is_proved:
            self.delay = 4 * (self.delay + overdue)
        elif is_arrival and (self.when_carried.is_proved or not self.carried):
            self.delay, self.was_early = self.delay * LATER, True
        self.put_off = t + max(overdue, self.delay / 8)
        self._note(False, is_arrival)

    def _note(self, has_come: bool, is_arrival: bool) -> None:
        if self.comes_back.is_proved or has_come:  # or else it may just be slow
            for hope, applies in (
                (self.when_watched, not is_arrival),
                (self.when_carried, self.carried),
            ):
                if applies:
                    hope.note(has_come)
        self.comes_back.note(has_come)
        self.of_its_kind.note(has_come)


class Stocks:
    def __init__(self) -> None:
        self._places = defaultdict[Place, dict[str | Fact, Stock]](dict)
        self._hopes = defaultdict[str, Hope](lambda: Hope(6))
        self._kinds: dict[str, str] = {}  # of the things last in view
        self._carried: dict[str, Stock] = {}
        self._met: set[Hashable] = set()  # things, which are not new wherever they turn up

    def begin(self, is_same_map: bool) -> None:
        """A new game has a clock of its own, and nothing is missing from it yet."""
        self._carried.clear()
        self._met.clear()
        if not is_same_map:
            self._places.clear()
        for stocks in self._places.values():
            for it in stocks.values():
                it.members, it.carried, it.seen, it.put_off, it.latest = {}, {}, 0, 0, None
                it.most, it.gone = (it.most, -it.delay) if it.is_renewed else (0, None)

    def passing(self, place: Place) -> set[Hashable]:
        """Return the things there that another game will not have by the same names."""
        stocks = self._places.get(place, {}).values()
        return {word for it in stocks for word in (it.members if it.is_renewed else it.brought)}

    def look(
        self,
        place: Place,
        local: Sequence[Fact],
        in_view: Container[str],
        t: float,
        is_arrival: bool,
        is_done: bool,
    ) -> None:
        for word in [it for it in self._carried if it not in in_view]:
            stock = self._carried.pop(word)
            stock.gone = t if stock.is_held_up and stock.short else stock.gone
            stock.carried.pop(word, None)
            self._met.difference_update([word] * (not is_arrival))
        stocks, present = self._places[place], self._grouped(local)
        for key in present:
            if key not in stocks and len(stocks) < MOST_STOCKS:
                stocks[key] = Stock(self._hopes[key if isinstance(key, str) else key[0]])
        things = {word for stock in stocks.values() for word in stock.members}
        if not is_arrival:  # what has gone from under its eyes may come again by the same name
            self._met.difference_update(it for it in things if it not in in_view)
        for key, stock in [*stocks.items()]:
            if isinstance(key, str):
                for word in map(str, stock.members):
                    if word not in self._kinds and word in in_view:
                        self._carried[word], stock.carried[word] = stock, (key, (word,))
            elif key[1] and key[1][0] in things and key[1][0] not in self._kinds:
                del stocks[key]  # it has gone with its thing
                continue
            stock.see(present.get(key, {}), t, is_arrival, is_done, self._met)
        self._met.update(self._kinds)

    def note_made(self, words: Iterable[str]) -> None:
        """What a command has made is not new wherever it is put down."""
        self._met.update(words)

    def suppose_gone(self, place: Place, fact: Fact, t: float) -> None:
        if stock := self._places[place].get(fact):
            stock.members, stock.gone, stock.put_off = {}, t, 0.0

    def at(self, place: Place) -> Iterator[Stock]:
        return (it for it in self._places.get(place, {}).values() if it.samples)

    def _grouped(self, local: Sequence[Fact]) -> dict[str | Fact, dict[Hashable, Description]]:
        """A thing has several facts, and is known by the first of one word that it ever had."""
        about = defaultdict[str, list[Fact]](list)
        for fact in local:
            about[fact[1][0] if fact[1] else ""].append(fact)
        present = defaultdict[str | Fact, dict[Hashable, Description]](dict)
        known, self._kinds = self._kinds, {}
        for word, facts in about.items():
            kind = known.get(word) or next((name for name, args in facts if len(args) == 1), None)
            if kind and len(facts) > 1:
                self._kinds[word] = kind
                described = ((name, (THING, *args[1:])) for name, args in facts)
                present[kind][word] = tuple(described)
            for fact in facts:
                if fact[0] != self._kinds.get(word):
                    present[fact][fact] = (fact,)
        return present
