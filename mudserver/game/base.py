"""What every game is: commands and elapsed time go in, and each observer's percepts come out."""

import heapq
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from random import Random
from typing import Any, NamedTuple, Protocol

import msgspec

from mudserver.common.errors import UserError
from mudserver.game.arguments import every_command
from mudserver.game.commands import Refusal, Verbs
from mudserver.game.prose import Line, line
from mudserver.game.senses import Senses
from mudserver.percepts import MICROS, Header, Percept

# A Header begins a new episode for its receiver. Only players who read get Lines.
Output = Percept | Header | Line
Progress = dict[str, Any]  # JSON

# Every player's identifier ends in this, and no other serial number does.
PLAYER_SERIAL = "86"
MAX_SHORTCUTS = 12
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,23}")


def player_id(name: str) -> str:
    """Return the identifier that follows from a player's name.

    >>> player_id("Spock")
    'spock86'
    """
    if not _NAME.fullmatch(name):
        raise UserError("A name is a letter, then up to 23 more letters, digits or underscores.")
    return name.lower() + PLAYER_SERIAL


class Vitals(NamedTuple):
    health: int | None = None  # in a game that has any
    max_health: int | None = None
    condition: str = ""  # a few words for the prompt


class Exit(NamedTuple):
    direction: str
    bearing: str  # as mappers have it: n, e, s, w, u or d
    beyond: int  # the number of the place that it leads to
    locked: bool = False


class Place(NamedTuple):
    id: str
    number: int  # the same in every game of a world
    title: str
    exits: tuple[Exit, ...]


class Observer(Protocol):
    reads: bool
    senses: Senses


class Game(ABC):
    """A seeded state machine with its own agenda. It can be copied and pickled.

    Time is whole microseconds. The same world, seed and timed commands give the same output,
    however the time between them is cut up and whoever reads prose.

    An engine is made from a plan and a header, keeps `players`, and writes `join`, `leave` and
    `command`. A game for one player is easier to write as a `Solo`.
    """

    players: Mapping[str, Observer]

    def __init__(self, header: Header) -> None:
        self.now = 0
        self.random = Random(header.seed)
        self.witnesses: Sequence[str] = ()  # of the attempt in hand, who learn if it fails
        self._header = header
        self._agenda: list[tuple[int, int, Callable[..., None], tuple[Any, ...]]] = []
        self._scheduled = 0
        self._outboxes: defaultdict[str, list[Output]] = defaultdict(list)

    @abstractmethod
    def join(self, name: str, *, reads: bool = False, progress: Progress | None = None) -> str:
        """Bring a player in and return its identifier. Its output begins with a Header."""

    @abstractmethod
    def leave(self, player: str, *, keeps: bool = False) -> None:
        """Take a player out. With `keeps`, what its `progress` holds leaves the world with it."""

    @abstractmethod
    def command(self, player: str, text: str) -> None:
        """Carry out one typed line now."""

    def actions(self, player: str) -> list[str]:
        """Return the commands that could succeed now: by default, all that `usage` allows."""
        return every_command(self._header.usage, self.players[player].senses.open)

    def shortcuts(self, player: str) -> list[str]:
        """Return the few commands that deserve a button now."""
        actions = self.actions(player)
        return actions if len(actions) <= MAX_SHORTCUTS else []

    def verbs(self) -> dict[str, str]:
        """Return the help on each verb, whose first line is its summary."""
        return dict.fromkeys(self._header.verbs, "")

    def vitals(self, player: str) -> Vitals:
        return Vitals()

    def place(self, player: str) -> Place | None:
        return None

    def map(self, player: str) -> Sequence[Line]:
        """Draw what the player knows of its surroundings."""
        return ()

    def score(self, player: str) -> int:
        return 0

    def achievements(self, player: str) -> Iterable[str]:
        """Return what the score has counted and will not count again, where no sensation says."""
        return ()

    def progress(self, player: str) -> Progress:
        """Return what a registered character keeps between visits, for `join`."""
        return {}

    def change(self, plan: Any) -> None:
        """Go on under a varied plan of the same world. Nobody is told.

        Whether a change is refused depends on the plans alone, so a fresh game can be asked first.
        """
        raise UserError(f"{self._header.world} cannot be changed while it is played")

    @property
    def title(self) -> str:
        name = self._header.world or ""
        return name[:1].upper() + name[1:]

    def newcomer(self, name: str) -> str:
        """Return the identifier of a player about to join, who must not be playing already."""
        if (player := player_id(name)) in self.players:
            raise UserError(f"{name} is already playing.")
        return player

    def dispatch(self, player: str, text: str, verbs: Verbs[Any], *context: object) -> None:
        """Call `rule(*context, words)` for a line's verb, and turn a Refusal into a failure.

        A rule sends its attempt once it knows its object. If it refuses sooner, the attempt is
        bare, so that no percept carries typed text.
        """
        outbox = self._outboxes[player]
        verb, before, self.witnesses = "fumble", len(outbox), (player,)
        try:
            verb, rule, words = verbs.parse(text)
            rule(*context, words)
        except Refusal as refusal:
            if not text.strip():
                return
            t = self.now / MICROS
            if len(outbox) == before:
                outbox.append(Percept(t, "A", verb, (player,)))
            failure = Percept(t, "E", "fail", (player, verb, refusal.cause))
            for witness in self.witnesses:
                self._outboxes[witness].append(failure)
            if self.players[player].reads:
                outbox.append(line(refusal.message))

    def set_reading(self, player: str, reads: bool) -> None:
        """Start or stop rendering prose for a player."""
        self.players[player].reads = reads

    def sensations(self, player: str) -> list[Percept]:
        """Return a `+` percept, timed now, for each open sensation, in the order opened."""
        opened = self.players[player].senses.open
        return [Percept(self.now / MICROS, "+", name, args) for name, args in opened]

    def header(self, player: str) -> Header:
        return msgspec.structs.replace(self._header, player=player)

    def schedule(self, seconds: float, action: Callable[..., None], *args: Any) -> None:
        """Call `action(*args)` after a delay. It must pickle: a method or a module's function."""
        self._scheduled += 1
        due = self.now + round(seconds * MICROS)
        heapq.heappush(self._agenda, (due, self._scheduled, action, args))

    def next_due(self) -> int | None:
        """Return when something next happens of its own accord."""
        return self._agenda[0][0] if self._agenda else None

    def advance(self, until: int) -> None:
        """Let time pass, carrying out all that falls due on the way."""
        while self._agenda and self._agenda[0][0] <= until:
            self.now, _, action, args = heapq.heappop(self._agenda)
            action(*args)
        if until > self.now:
            self.now = until

    def send(self, player: str, output: Output) -> None:
        self._outboxes[player].append(output)

    def collect(self) -> dict[str, list[Output]]:
        """Hand over each player's output since the last call, in order."""
        collected, self._outboxes = self._outboxes, defaultdict(list)
        return collected
