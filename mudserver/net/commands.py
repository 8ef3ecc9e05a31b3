"""The commands that concern the connection. Every other line is the game's."""

from collections.abc import Callable
from inspect import cleandoc

from mudserver.game.commands import Refusal
from mudserver.game.prose import Line, line
from mudserver.net import login
from mudserver.net.session import Session
from mudserver.net.view import View

LONGEST_PAUSE = 1_000_000


def _quit(session: Session, view: View, rest: str) -> None:
    """Leave the game. A guest's things stay behind: `register` first to keep them."""
    session.close("Farewell.")


def _again(session: Session, view: View, rest: str) -> None:
    """Repeat your last command."""
    if not session.last_command:
        raise Refusal("nothing_to_repeat", "There is no command to repeat yet.")
    run(session, view, session.last_command)


def _register(session: Session, view: View, rest: str) -> None:
    """Claim your name with a password and keep your progress, or change your password."""
    if not session.hub.characters:
        raise Refusal("no_data", "This server keeps no characters: it was started without --data.")
    if refusal := login.password_refusal(session.link):
        raise Refusal("in_clear", refusal)
    if rest or view.mode == "json":
        raise Refusal("usage", "Type `register` alone, and you will be asked for a password.")
    session.converse(login.register)


def _percepts(session: Session, view: View, rest: str) -> None:
    """Show what an agent would perceive: `percepts on`, `percepts off` or `percepts json`.

    A is an attempt, E is an event, and + and - begin and end a sensation. With `json`, the
    connection carries a percept log and nothing else.
    """
    mode = rest.lower()
    if mode not in ("on", "off", "json"):
        raise Refusal("usage", "Type `percepts on`, `percepts off` or `percepts json`.")
    session.hub.clock.tick()
    view.set_mode(mode)


def _colour(session: Session, view: View, rest: str) -> None:
    """Turn colour on or off: `colour on` or `colour off`."""
    if rest.lower() not in ("on", "off"):
        raise Refusal("usage", "Type `colour on` or `colour off`.")
    session.link.colour = rest.lower() == "on"
    view.show(line(f"Colour is {rest.lower()}.", "good"))


def _pause(session: Session, rest: str) -> None:
    try:
        seconds = float(rest)
    except ValueError:
        seconds = -1
    if not 0 <= seconds <= LONGEST_PAUSE:
        raise Refusal("usage", "")
    session.pause(seconds)


COMMANDS: dict[str, Callable[[Session, View, str], None]] = {
    "!": _again,
    "colour": _colour,
    "percepts": _percepts,
    "quit": _quit,
    "register": _register,
}
# Three letters, so that shorter beginnings are left to the game's verbs.
SPELLINGS = {name[:length]: name for name in COMMANDS for length in range(3, len(name))}
SPELLINGS |= {"color": "colour", "logout": "quit"}


def _command_named(word: str) -> str:
    return SPELLINGS.get(word.lower(), word.lower())


def _help(topic: str) -> list[Line]:
    paragraphs = cleandoc(COMMANDS[topic].__doc__ or "").split("\n\n")
    return [line(topic, "title"), *(line(text.replace("\n", " ")) for text in paragraphs)]


_ALSO = line(f"For your connection: {', '.join(COMMANDS)}. Each has its own help.", "hint")


def run(session: Session, view: View, text: str) -> None:
    word, _, rest = text.strip().partition(" ")
    word, rest = _command_named(word), rest.strip()
    try:
        if not word:
            view.show(prompting=True)
        elif word in COMMANDS:
            COMMANDS[word](session, view, rest)
        elif word == "pause" and view.mode == "json":
            _pause(session, rest)
        elif word == "help" and _command_named(rest) in COMMANDS:
            view.show(*_help(_command_named(rest)))
        else:
            session.last_command = text
            session.hub.play(view.player, text)
            view.show(*([_ALSO] if word == "help" and not rest else []), prompting=True)
    except Refusal as refusal:
        view.fail(word, refusal.cause, refusal.message)
