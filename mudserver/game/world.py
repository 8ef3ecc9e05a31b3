"""What every world file says, whichever game it is for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Any, Generic, NamedTuple, Self, TypeVar

import msgspec

from mudserver.common.errors import UserError
from mudserver.game.base import Game
from mudserver.percepts import Header
from mudserver.percepts.pattern import SELF, Pattern

WORLD_FORMAT = 1

Path = tuple[str | int, ...]  # keys and positions, such as ("rooms", 3, "exits")
# Few and short, since every header holds them.
Patterns = Annotated[
    tuple[Annotated[str, msgspec.Meta(max_length=200)], ...], msgspec.Meta(max_length=20)
]


class Mistake(NamedTuple):
    path: Path
    message: str
    quote: str = ""  # of the line, within a text of several


class Table(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A table of a world file. Those in a list have an `id`, by which `--set` finds them."""

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


class Aims(Table, frozen=True):
    """What a world suggests judging play by. It changes nothing in a game."""

    want: Patterns = ()
    avoid: Patterns = ()

    def __post_init__(self) -> None:
        for text in (*self.want, *self.avoid):
            Pattern(text, SELF)  # msgspec reports its ValueError with the table's path


class Plan(Table, frozen=True, kw_only=True):
    """A whole world file. Each game extends it, with a `settings` table for `--set KEY=VALUE`."""

    format: int
    game: str
    name: str
    aims: Aims | None = None

    @property
    def usual_aims(self) -> Aims:
        """Those of a file that names none."""
        return Aims()

    @property
    def endless(self) -> bool:
        """Whether a game goes on for as long as it is played."""
        return False

    def commands(self) -> list[str]:
        """Return every command that `Game.actions` can offer, with things named by kind."""
        raise NotImplementedError

    def sensations(self, player: str) -> Iterable[str]:
        """Return all that a lone player can sense, as words without serial numbers."""
        raise NotImplementedError

    def achievements(self) -> Iterable[str]:
        """Return all that `Game.achievements` can give."""
        return ()

    def mistakes(self) -> Iterable[Mistake]:
        """Return what is wrong beyond the types of the values."""
        return ()

    def draw(self) -> list[str]:
        """Return the rows of a map of the whole world; none if each game lays out its own."""
        return []


S = TypeVar("S")


class Variable(Plan, Generic[S], frozen=True, kw_only=True):
    """The plan of a game whose world file holds only settings."""

    settings: S


def require_same(old: Plan, new: Plan, *, but: Sequence[str]) -> None:
    """Refuse, by its name for `--set`, a change to any key that matches none of the patterns."""
    for key in _differences(msgspec.to_builtins(old), msgspec.to_builtins(new)):
        if not any(fnmatchcase(key, pattern) for pattern in but):
            raise UserError(f"{key} cannot be changed while {old.name} is played")


def _differences(old: Any, new: Any, *path: str) -> Iterator[str]:
    if old == new:
        return
    match old, new:
        case dict(), dict():
            for key in old | new:
                yield from _differences(old.get(key), new.get(key), *path, key)
        case [{"id": _}, *_], [*_] if [row["id"] for row in old] == [row["id"] for row in new]:
            for before, after in zip(old, new, strict=True):
                yield from _differences(before, after, *path, before["id"])
        case _:
            yield ".".join(path)


class World(NamedTuple):
    """A checked plan, with the header that names it in logs and the engine that plays it."""

    plan: Plan
    header: Header
    engine: Callable[[Any, Header], Game]  # takes the plan

    @property
    def name(self) -> str:
        return self.plan.name

    def new_game(self, seed: int) -> Game:
        return self.engine(self.plan, msgspec.structs.replace(self.header, seed=seed))
