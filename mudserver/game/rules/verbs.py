"""A world's table of verbs: its own, and those that every world has unless it takes their names."""

from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import Protocol

from mudserver.common.errors import printable
from mudserver.game.base import Output
from mudserver.game.commands import Refusal, Verbs
from mudserver.game.lexicon import words_of
from mudserver.game.prose import Line, line
from mudserver.game.rules.book import Book, Form
from mudserver.game.rules.naming import Names
from mudserver.game.rules.reading import usage_of
from mudserver.game.rules.scenery import Scenery
from mudserver.game.rules.sight import Player
from mudserver.percepts import MICROS, Percept


class Stage(Protocol):
    now: int
    players: dict[str, Player]

    def obey(self, actor: Player, forms: list[Form], words: str) -> None: ...

    def names(self) -> Names: ...

    def scenery(self, reader: Player) -> Scenery: ...

    def send(self, player: str, output: Output) -> None: ...

    def score(self, player: str) -> int: ...


WAIT = "wait"
Deed = Callable[[Stage, Player, str], None]


@lru_cache(64)
def verbs_of(book: Book) -> Verbs[Deed]:
    verbs, grouped = Verbs[Deed](), dict[str, list[Form]]()
    for form in book.forms.values():
        grouped.setdefault(form.verb, []).append(form)
    aliases = {
        verb: [it for form in grouped[verb] for it in form.command.aliases] for verb in grouped
    }
    taken = {*grouped, *(alias.partition("=")[0] for its in aliases.values() for alias in its)}
    for verb, forms in grouped.items():
        takes = [" ".join(form.kinds) for form in forms]
        its = (alias for alias in aliases[verb] if alias.partition("=")[0] not in grouped)
        verbs.verb(" / ".join(map(usage_of, forms)), *its, acts=True, takes=takes)(_obeying(forms))

    def explain(game: Stage, player: Player, words: str) -> None:
        """List the verbs, or explain one."""
        _inform(game, player, "help", verbs.explain(words))

    for deed, usage, *others in (
        (wait, WAIT, "z"),
        (look, "look [THING]", "l", "examine", "x", "read"),
        (inventory, "inventory", "i"),
        (score, "score", "goals", "quest"),
        (map_, "map"),
        (say, "say WORDS"),
        (explain, "help [VERB]", "?"),
    ):
        if usage.split()[0] not in taken:
            acts = deed is wait and book.takes_time
            verbs.verb(usage, *(it for it in others if it not in taken), acts=acts)(deed)
    return verbs


def _obeying(forms: list[Form]) -> Deed:
    def deed(game: Stage, player: Player, words: str) -> None:
        game.obey(player, forms, words)

    deed.__doc__ = printable(" ".join(form.command.help for form in forms))
    return deed


def _inform(game: Stage, player: Player, verb: str, lines: Iterable[Line]) -> None:
    game.send(player.id, Percept(game.now / MICROS, "A", verb, (player.id,)))
    for each in lines if player.reads else ():
        game.send(player.id, each)


def wait(game: Stage, player: Player, words: str) -> None:
    """Let time pass."""
    _inform(game, player, WAIT, [line("Time passes.")])


def look(game: Stage, player: Player, words: str) -> None:
    """Look around, or at one thing."""
    typed = [word for word in words_of(words) if word != "around"]
    readings = game.names().lexicon(player).readings(typed, 1) if typed else []
    if typed and not readings:
        raise Refusal("not_found", "You see no such thing.")
    sights = game.scenery(player)
    _inform(game, player, "look", sights.examine(readings[0][0]) if typed else sights.look())


def inventory(game: Stage, player: Player, words: str) -> None:
    """List what you carry."""
    _inform(game, player, "inventory", [game.scenery(player).inventory()])


def score(game: Stage, player: Player, words: str) -> None:
    """Show your goals and your score."""
    record = player.record
    tally = f"Score {game.score(player.id):,}. Games won: {record.wins:,} of {record.games:,}."
    _inform(game, player, "score", [*game.scenery(player).goals(), line(tally)])


def map_(game: Stage, player: Player, words: str) -> None:
    """Draw the rooms nearby that you have visited."""
    _inform(game, player, "map", game.scenery(player).map() or [line("There is no map here.")])


def say(game: Stage, player: Player, words: str) -> None:
    """Speak to all who can see you."""
    if not words:
        raise Refusal("no_object", "Say what?")
    for listener in (it for it in game.players.values() if it.sees(player.id)):
        game.send(listener.id, Percept(game.now / MICROS, "A", "say", (player.id,)))
        if listener.reads:
            speaker = "You say" if listener is player else f"{player.name} says"
            game.send(listener.id, line(f'{speaker}, "{printable(words)}"', "speech"))
