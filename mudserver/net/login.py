"""Names and passwords: the dialogues that let a player in, and that register a character."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import structlog

from mudserver.common.errors import UserError
from mudserver.game.base import player_id
from mudserver.game.prose import Line, line
from mudserver.net.link import Link, is_loopback
from mudserver.net.session import Session

NAME_TRIES = 10
PASSWORD_TRIES = 3
SHORTEST_PASSWORD = 8

_HTTP_REQUEST = re.compile(r"[A-Z]+ \S+ HTTP/\d")
_IN_CLEAR = "A password would cross the network in clear: connect with TLS, or through ssh."
_RECORDING = "This server records your play for research, but never your speech or password."

log = structlog.get_logger()


class _NameRefused(UserError):
    """A person can try another."""


async def log_in(session: Session) -> None:
    try:
        name, player = await _claim_name(session)
    except UserError as refusal:
        session.refuse(str(refusal))
        return
    hub = session.hub
    notes = [line("Your play is now being recorded.", "hint")] if hub.record else []
    advice = []
    if hub.characters and hub.is_registered(player):
        name = hub.characters.spelling(player, name)
        notes.insert(0, line(f"Welcome back, {name}.", "good"))
    elif hub.characters and not password_refusal(session.link):
        advice.append(line("You are a guest. Type `register` to keep your progress.", "hint"))
    if holder := hub.playing.get(player):
        holder.refuse("Another connection has taken over your character.", "taken_over")
    session.enter(name, player, notes, advice)


async def register(session: Session) -> None:
    view, characters = session.view, session.hub.characters
    assert view and characters
    with _typing_hidden(session.link):
        password = await _choose_password(session)
    if not password:
        view.show(line("Nothing has changed."))
        return
    await characters.register(view.player, session.name, password)
    session.hub.keep(view.player)
    log.info("registered", player=view.player)
    view.show(line("You are registered: the name is yours, and your progress is kept.", "good"))


def password_refusal(link: Link) -> str | None:
    return None if link.encrypted or is_loopback(link.address) else _IN_CLEAR


async def _choose_password(session: Session) -> str:
    """Return nothing if the player cancels."""
    advice = f"Choose a password of {SHORTEST_PASSWORD} or more characters."
    while password := await session.ask("Password: ", line(f"{advice} A blank line cancels.")):
        if len(password) < SHORTEST_PASSWORD:
            advice = f"That is under {SHORTEST_PASSWORD} characters."
        elif (again := await session.ask("Password again: ")) in (password, ""):
            return again
        else:
            advice = "Those differ: try again."
    return ""


async def _claim_name(session: Session) -> tuple[str, str]:
    lines: list[Line] = [line("Welcome to Paperville, where agents learn to anticipate.", "title")]
    if session.hub.record:
        lines.append(line(_RECORDING, "hint"))
    for _ in range(NAME_TRIES):
        name = (await session.ask("What is your name? ", *lines)).strip()
        if _HTTP_REQUEST.match(name):
            raise UserError("This port speaks telnet, not HTTP.")
        if name.lower() == "quit":
            raise UserError("Farewell.")
        try:
            player = player_id(name)
        except UserError as mistake:
            lines = [line(str(mistake), "danger")] if name else []
            continue
        check = _check_password if session.hub.is_registered(player) else _wait_for_guest_name
        try:
            await check(session, player)
            return name, player
        except _NameRefused as refusal:
            if session.typed_ahead:  # a script, whose next command would be taken for a name
                raise
            lines = [line(f"{refusal} Choose another.", "danger")]
    raise UserError("Too many tries at a name.")


async def _check_password(session: Session, player: str) -> None:
    link, hub = session.link, session.hub
    assert hub.characters
    if refusal := password_refusal(link):
        raise UserError(f"That name is registered. {refusal}")
    lines = [line("That name is registered. If it is not yours, give a blank line.", "hint")]
    with _typing_hidden(link):
        for _ in range(PASSWORD_TRIES):
            password = await session.ask("Password: ", *lines)
            if not password:
                raise _NameRefused("That name is taken.")
            if password == "percepts json":  # a bot, which must not spend the owner's attempts
                raise UserError("That name is registered: choose another.")
            if not hub.attempts.admit(link.address, player):
                raise UserError("Too many wrong passwords: try again in five minutes.")
            if await hub.characters.has_password(player, password):
                hub.attempts.clear(link.address, player)
                return
            log.warning("wrong password", player=player, address=link.address)
            lines = [line("Wrong password.", "danger")]
        raise UserError("Wrong password. That was the last try.")


async def _wait_for_guest_name(session: Session, player: str) -> None:
    """Return once the name is free, or its holder has shown no sign of life."""
    holder = session.hub.playing.get(player)
    if holder is None:
        return
    # A bare client cannot answer for its player, so only its own address may try for the name.
    if holder.link.answers_probes or holder.link.address == session.link.address:
        notice = line("That name is in use. Asking whether it is still wanted.")
        session.link.show([notice], None, ())
        if (
            not await holder.is_alive()
            and session.hub.playing.get(player, holder) is holder
            and not session.hub.is_registered(player)
        ):
            return
    raise _NameRefused("Someone is already playing under that name.")


@contextmanager
def _typing_hidden(link: Link) -> Iterator[None]:
    link.hide_typing(True)
    try:
        yield
    finally:
        link.hide_typing(False)
