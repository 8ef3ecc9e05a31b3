"""A game for one player, which needs only its rules. Each player gets an instance of its own."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache, partial
from inspect import cleandoc
from typing import Any, ClassVar, NamedTuple, TypeVar

from msgspec.structs import replace

from mudserver.game.arguments import candidates, every_command, understand
from mudserver.game.base import MAX_SHORTCUTS, Game, Output, Place, Progress, Vitals
from mudserver.game.commands import Refusal, Verbs
from mudserver.game.prose import Line, Style, line, listing
from mudserver.game.senses import Sensations, Senses
from mudserver.game.world import Plan, Table, require_same
from mudserver.percepts import MICROS, Header, Percept

__all__ = ["Refusal", "Solo", "Table", "verb"]

Method = TypeVar("Method", bound=Callable[..., None])
_HINT = line("Type `help` for the commands, and `look` to look again.", "hint")


class Syntax(NamedTuple):
    forms: tuple[str, ...]  # as in a header's `usage`
    aliases: Sequence[str] = ()
    acts: bool = True
    wording: str = ""  # for help. A player may type its words too.


def verb(*forms: str, aliases: Sequence[str] = (), acts: bool = True) -> Callable[[Method], Method]:
    """Make a method a command, such as `open door`. Its docstring is its help.

    The attempt is sent for it, and it is called with the arguments that the player named.
    """

    def mark(method: Method) -> Method:
        vars(method)["syntax"] = Syntax(forms, aliases, acts)
        return method

    return mark


class Solo(ABC):
    """Write `begin`, `sense`, and a method under `@verb` for each command."""

    title: ClassVar[str] = ""  # by default, the world's name
    vocabulary: Collection[str] = ()  # what `*` can be, beside the words that are sensed

    def __init__(self, game: "Solos", player: str, reads: bool) -> None:
        self.game, self.id, self.reads = game, player, reads
        self.random = game.random
        self.settings: Any = getattr(game.plan, "settings", None)
        self.senses = Senses()
        self.points = self.played = 0
        self.over = False  # the next game then begins, once this happening is done
        self.time = 0.0  # of the happening in hand
        self.output: list[Output] = []

    # The rules.

    @abstractmethod
    def begin(self) -> None:
        """Lay out a new game."""

    def sense(self) -> Iterable[str]:
        """Return all that the player can sense now, each as words: `door red`."""
        return ()

    # What the rules call.

    def attempt(self, name: str, *args: str) -> None:
        self.output.append(Percept(self.time, "A", name, (self.id, *args)))

    def event(self, name: str, *args: str) -> None:
        self.output.append(Percept(self.time, "E", name, (self.id, *args)))

    def tell(self, text: str, style: Style = "plain") -> None:
        if self.reads:
            self.output.append(line(text, style))

    def win(self, text: str = "You win!", points: int = 1) -> None:
        self._end("win", points, text, "good")

    def lose(self, text: str = "You lose.", points: int = -1) -> None:
        self._end("lose", points, text, "danger")

    def after(self, seconds: float, method: Callable[..., None], *args: object) -> None:
        """Call a method after a delay, unless this game has ended."""
        self.game.schedule(seconds, self.game.wake, self, self.played, method, args)

    # What a game may do better. Most are `Game`'s methods, for this one player.

    def describe(self) -> Iterable[Line]:
        """Return what the player reads of its surroundings."""
        return listing(self.senses.open, self.id)

    def welcome(self) -> Iterable[Line]:
        paragraphs = cleandoc(type(self).__doc__ or "").split("\n\n")
        return [line(text.replace("\n", " ")) for text in paragraphs if text]

    def opening(self) -> Iterable[Line]:
        if self.played:
            return line(""), line(f"Game {self.played + 1}", "title"), *self.describe()
        return line(self.game.title, "title"), *self.welcome(), *self.describe(), _HINT

    def actions(self) -> list[str]:
        return every_command(self.game.verb_table.usage(), self.senses.open, self.vocabulary)

    def shortcuts(self) -> list[str]:
        return actions if len(actions := self.actions()) <= MAX_SHORTCUTS else []

    def vitals(self) -> Vitals:
        return Vitals(condition=f"score {self.score():,}")

    def place(self) -> Place | None:
        return None

    def map(self) -> Sequence[Line]:
        return ()

    def score(self) -> int:
        return self.points

    def progress(self) -> Progress:
        return {"points": self.points}

    def restore(self, progress: Progress) -> None:
        """Take up what `progress` returned at an earlier visit, which for a newcomer is empty."""
        self.points = progress.get("points", 0)

    # The verbs that every game has.

    @verb("wait")
    def wait(self) -> None:
        """Let time pass."""
        self.tell("Time passes.")

    def look(self, words: str) -> None:
        """Look around."""
        self.attempt("look")
        if self.reads:
            self.output += self.describe()

    def explain(self, words: str) -> None:
        """List the verbs, or explain one."""
        self.attempt("help")
        lines = self.game.verb_table.explain(words)
        if self.reads:
            self.output += lines

    # The workings.

    @classmethod
    def engine(cls, plan: Plan, header: Header) -> Game:
        return Solos(cls, plan, header)

    @classmethod
    def verb_table(cls, plan: Any) -> Verbs[Any]:
        return table_of(cls)

    def sensations(self) -> Sensations:
        return {(name, tuple(args)): None for name, *args in map(str.split, self.sense())}

    def perceive(self) -> None:
        self.output += self.senses.update(self.sensations(), self.time)

    def settle(self, since: int) -> None:
        """Sense what a happening has changed. If it has told nothing, put its percepts in words."""
        self.perceive()
        news = self.output[since:]
        if self.reads and not any(isinstance(output, Line) for output in news):
            percepts = [output for output in news if isinstance(output, Percept)]
            events = [(each.name, each.args) for each in percepts if each.kind == "E"]
            self.output += listing(events, self.id)
            if any(each.kind in "+-" for each in percepts):
                self.output += self.describe()
            elif percepts and not events:
                self.tell("Nothing changes.")

    def _end(self, event: str, points: int, text: str, style: Style) -> None:
        self.event(event)
        self.points += points
        self.over = True
        self.tell(text, style)


@cache
def table_of(solo: type[Solo], *more: tuple[Syntax, Callable[..., None]]) -> Verbs[Any]:
    """Return a class's verbs, after any more that are given. The first of a name is the one."""
    marked = (
        (method.syntax, getattr(solo, name))
        for ancestor in solo.__mro__
        for name, method in vars(ancestor).items()
        if isinstance(getattr(method, "syntax", None), Syntax)
    )
    table: Verbs[Any] = Verbs()
    for (forms, aliases, acts, wording), method in (*more, *marked):
        name, takes = forms[0].split()[0], [form.split()[1:] for form in forms]
        if name not in table.help():
            wording = wording or ", ".join(" ".join((name, *map(str.upper, it))) for it in takes)
            rule = partial(_perform, name, takes, wording, method)
            rule.__doc__ = None if isinstance(method, partial) else method.__doc__
            table.verb(wording, *aliases, acts=acts, takes=[*map(" ".join, takes)])(rule)
    for usage, alias, free in ("look", "l", solo.look), ("help [VERB]", "?", solo.explain):
        if usage.split()[0] not in table.help():
            table.verb(usage, alias)(free)
    return table


def _perform(
    name: str,
    forms: list[list[str]],
    wording: str,
    method: Callable[..., None],
    solo: Solo,
    words: str,
) -> None:
    listed = candidates(solo.senses.open, solo.vocabulary)
    if (args := understand(words, forms, listed, wording.split()[1:])) is None:
        cause, trouble = ("not_found", "That names nothing here. ") if words else ("no_object", "")
        raise Refusal(cause, f"{trouble}Usage: {wording}")
    solo.attempt(name, *args)
    if not any(
        len(form) == len(args)
        and all(word in listed.get(argument, ()) for argument, word in zip(form, args, strict=True))
        for form in forms
    ):
        raise Refusal("unsuitable", f"You cannot {name} {' '.join(args).replace('_', ' ')}.")
    method(solo, *args)


class Solos(Game):
    """Any number of players, each in its own Solo, who share a clock and a source of chance."""

    def __init__(self, solo: type[Solo], plan: Any, header: Header) -> None:
        self.solo, self.plan, self.verb_table = solo, plan, solo.verb_table(plan)
        verbs, usage = self.verb_table.acting(), self.verb_table.usage()
        super().__init__(replace(header, verbs=verbs, usage=usage))
        self.players: dict[str, Solo] = {}

    @property
    def title(self) -> str:
        return self.solo.title or super().title

    def join(self, name: str, *, reads: bool = False, progress: Progress | None = None) -> str:
        solo = self.solo(self, self.newcomer(name), reads)
        solo.restore(progress or {})
        self._attend(solo)
        self._begin(solo)
        self.players[solo.id] = solo
        return solo.id

    def leave(self, player: str, *, keeps: bool = False) -> None:
        del self.players[player]

    def command(self, player: str, text: str) -> None:
        solo = self.players[player]
        since = self._attend(solo)
        self.dispatch(player, text, self.verb_table, solo)
        solo.settle(since)
        if solo.over:
            self._begin(solo)

    def wake(self, solo: Solo, played: int, method: Callable[..., None], args: Any) -> None:
        if solo.played == played and self.players.get(solo.id) is solo:
            since = self._attend(solo)
            method(*args)
            solo.settle(since)
            if solo.over:
                self._begin(solo)

    def change(self, plan: Any) -> None:
        require_same(self.plan, plan, but=["settings.*"])
        self.plan = plan
        for solo in self.players.values():
            solo.settings = getattr(plan, "settings", None)

    def actions(self, player: str) -> list[str]:
        return self.players[player].actions()

    def shortcuts(self, player: str) -> list[str]:
        return self.players[player].shortcuts()

    def verbs(self) -> dict[str, str]:
        return self.verb_table.help()

    def vitals(self, player: str) -> Vitals:
        return self.players[player].vitals()

    def place(self, player: str) -> Place | None:
        return self.players[player].place()

    def map(self, player: str) -> Sequence[Line]:
        return self.players[player].map()

    def score(self, player: str) -> int:
        return self.players[player].score()

    def progress(self, player: str) -> Progress:
        return self.players[player].progress()

    def _attend(self, solo: Solo) -> int:
        """Begin a happening, and return where its output starts."""
        solo.time, solo.output = self.now / MICROS, self._outboxes[solo.id]
        return len(solo.output)

    def _begin(self, solo: Solo) -> None:
        solo.senses, solo.over, solo.played = Senses(), False, solo.played + solo.over
        solo.output.append(self.header(solo.id))
        solo.begin()
        solo.perceive()
        if solo.reads:
            solo.output += solo.opening()
