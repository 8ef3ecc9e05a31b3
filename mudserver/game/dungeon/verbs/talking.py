"""Speech. Percepts say who spoke; the words are in the prose alone."""

import re

from mudserver.common.errors import printable
from mudserver.game.base import PLAYER_SERIAL
from mudserver.game.commands import Refusal
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room
from mudserver.game.dungeon.verbs.table import VERBS


@VERBS.verb("say WORDS", "talk")
def say(game: Stage, player: Player, room: Room, words: str) -> None:
    """Speak to everyone here."""
    speech = _utter(game, player, room, "say", words)
    for listener in room.players.values():
        speaker = "You say" if listener is player else f"{player.name} says"
        game.write(listener, f'{speaker}, "{speech}"', "speech")


@VERBS.verb("emote ACTION", "me")
def emote(game: Stage, player: Player, room: Room, words: str) -> None:
    """Act something out: `emote bows`."""
    action = _utter(game, player, room, "emote", words)
    for listener in room.players.values():
        # The star keeps an emote from passing for something that really happened.
        game.write(listener, f"* {player.name} {action}", "speech")


@VERBS.verb("tell PLAYER WORDS", "whisper")
def tell(game: Stage, player: Player, room: Room, words: str) -> None:
    """Speak to one player, by their whole name, wherever they are."""
    name, *speech = re.split(r"\s*[,:]\s+|[\s,:]\s*", words, maxsplit=1)
    if not any(speech):
        raise Refusal("no_object", "Tell whom what?")
    # Only by the whole name: its beginning may be the name of someone who has just left.
    listener = game.players.get(name.lower() + PLAYER_SERIAL)
    if not listener:
        raise Refusal("not_found", "No one of that name is playing. Type `who` to see who is.")
    if listener is player:
        raise Refusal("no_object", "You knew that already.")
    game.attempt_unseen(player, "tell", listener.id)
    game.event_for([player, listener], "tell", player.id, listener.id)
    said = printable(speech[0])
    game.write(player, f'You tell {listener.name}, "{said}"', "speech")
    game.write(listener, f'{player.name} tells you, "{said}"', "speech")


def _utter(game: Stage, player: Player, room: Room, verb: str, words: str) -> str:
    if not words:
        raise Refusal("no_object", f"{verb.capitalize()} what?")
    game.attempt(room, verb, player.id)
    game.event(room, verb, player.id)
    return printable(words)
