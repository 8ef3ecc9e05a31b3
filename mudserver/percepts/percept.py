"""The two things that a log holds: percepts, and the headers that begin episodes."""

from typing import Annotated, Literal, Self, get_args

import msgspec

FORMAT_VERSION = 1
MICROS = 1_000_000
MAX_SECONDS = 1e12  # whole microseconds, and their differences, then fit 64 bits

Kind = Literal["A", "E", "+", "-"]
KINDS: tuple[Kind, ...] = get_args(Kind)


class Percept(msgspec.Struct, frozen=True, eq=False, gc=False):
    """An attempt (A), an event (E), or a sensation that begins (+) or ends (-), at `t` seconds.

    Time is no part of a percept's identity:

    >>> Percept(4.0, "E", "feisty", ("spock86",)) == Percept(9.5, "E", "feisty", ("spock86",))
    True
    """

    t: Annotated[float, msgspec.Meta(ge=-MAX_SECONDS, le=MAX_SECONDS)]
    kind: Kind
    name: str
    args: tuple[str, ...]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Percept)
            and self.args == other.args
            and self.name == other.name
            and self.kind == other.kind
        )

    def __ne__(self, other: object) -> bool:
        return not self == other

    def __hash__(self) -> int:
        return hash((self.kind, self.name, self.args))

    def __str__(self) -> str:
        return " ".join((self.kind, self.name, *self.args))


class Intended(Percept, frozen=True, eq=False, gc=False):
    """A player's own command, with what its policy meant by it. It equals the bare percept.

    >>> go = Percept(4.0, "A", "go", ("ann1", "west"))
    >>> Intended.of(go, "to get home") in {go}
    True
    """

    intention: str

    @classmethod
    def of(cls, percept: Percept, intention: str) -> Self:
        return cls(percept.t, percept.kind, percept.name, percept.args, intention)


class Source(msgspec.Struct, frozen=True):
    """A world or a file that a run has read, with a hash of its content."""

    name: str
    digest: str


class Simulation(msgspec.Struct, frozen=True, omit_defaults=True):
    """The options of a whole run of `wanderer simulate`, beyond those that its header has."""

    seed: int
    worlds: tuple[Source, ...]
    bots: tuple[tuple[str, str | None], ...]  # each name and policy; None for a game's default
    duration: float | None = None
    percepts: int | None = None
    games: int | None = None
    moves: int | None = None
    at: tuple[str, ...] = ()


class Header(msgspec.Struct, frozen=True, omit_defaults=True):
    """Begins an episode, and says what a repeat of it needs."""

    percept_log: int
    player: str | None = msgspec.field(default=None, name="self")
    world: str | None = None
    game: str | None = None
    seed: int | None = None
    world_hash: str | None = None
    # Patterns that the world suggests judging play by. `want` and `avoid` are a bot's own.
    world_want: tuple[str, ...] = ()
    world_avoid: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()  # the KEY=VALUE overrides of the world
    automatic: tuple[str, ...] = ()  # the attempts that the game makes for a player
    verbs: tuple[str, ...] = ()  # the commands that act on the world
    # Each form of each of those. An argument is named by the one-word sensation that lists its
    # candidates, or is `*` for any word.
    usage: tuple[str, ...] = ()
    policy: str | None = None
    policy_seed: int | None = None
    want: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    # These two may be long, so only a run's first header has them.
    learn: tuple[Source, ...] = ()
    simulation: Simulation | None = None
    version: str | None = None
    speed: float | None = None
    turns: bool = False  # from a server that will keep its client's time, given `pause SECONDS`


Entry = Header | Percept


def without_serial(identifier: str) -> str:
    """Return the kind in an identifier. A bare number is a value, and stays whole.

    >>> [without_serial(word) for word in ("goblin12", "west", "3", "0.25")]
    ['goblin', 'west', '3', '0.25']
    """
    stem = identifier.rstrip("0123456789")
    return stem if any(map(str.isalpha, stem)) else identifier
