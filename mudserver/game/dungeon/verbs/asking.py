"""Verbs that only inform. No one else perceives them."""

import re
from bisect import bisect
from collections.abc import Iterator

from mudserver.game.commands import Refusal, either
from mudserver.game.dungeon import odds, quest, scenery
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Creature, Player, Room, Thing
from mudserver.game.dungeon.verbs.table import VERBS, find, matching, nouns
from mudserver.game.prose import Line, Style, line

MAX_LISTED = 50
_RISKS = (0.02, 0.25, 0.6)  # of death, which divide the verdicts
_VERDICTS: tuple[tuple[str, Style, str], ...] = (
    ("easy", "good", "You should beat {} easily."),
    ("even", "plain", "You should beat {}, but a few misses could be the end of you."),
    ("even", "plain", "A fight with {} could go either way."),
    ("deadly", "danger", "As you are now, {} would make pulp of you."),
)


@VERBS.verb("look", "l", "exits")
def look(game: Stage, player: Player, room: Room, words: str) -> None:
    """Look around."""
    if words and nouns(words) not in (["around"], ["here"], ["room"]):
        examine(game, player, room, words)
        return
    game.attempt_unseen(player, "look")
    if player.reads:
        game.show(player, scenery.describe(game, player, room))


@VERBS.verb("examine THING", "x")
def examine(game: Stage, player: Player, room: Room, words: str) -> None:
    """Look closely at a thing, a monster or a player.
    A monster's looks often give away what it fears."""
    wanted = nouns(words)
    if not wanted:
        raise Refusal("no_object", "Examine what?")
    if wanted == ["sign"] and room.site.sign:
        return read(game, player, room, "")
    if wanted[-1] in ("door", "lock", "keyhole") and room.locked:
        raise Refusal("scenery", " ".join(scenery.locks(game, room, room.locked)))
    things: dict[str, Thing] = {**room.monsters, **room.items, **player.carried, **room.players}
    words = player.id if wanted in (["me"], ["self"]) else words
    if not matching(words, things) and wanted[-1] in re.findall(
        r"\w+", room.site.description.lower()
    ):
        raise Refusal("scenery", "It is just as it looks, and part of the scenery.")
    thing = find(words, things, "", "You see nothing like that here.")[0]
    game.attempt_unseen(player, "examine", thing.id)
    return game.show(player, _close_up(thing, player))


@VERBS.verb("read")
def read(game: Stage, player: Player, room: Room, words: str) -> None:
    """Read the sign here, or something that you name."""
    if words and "sign" not in words.lower():
        return examine(game, player, room, words)
    game.attempt_unseen(player, "read")
    if not room.site.sign:
        raise Refusal("not_found", "There is no sign here.")
    return game.show(player, scenery.prose(room.site.sign, "thing"))


@VERBS.verb("consider MONSTER")
def consider(game: Stage, player: Player, room: Room, words: str) -> None:
    """Judge how a fight would go with the weapon that you wield now."""
    monster = find(words, room.monsters, "Consider what?", "You see no such monster.")[0]
    game.attempt_unseen(player, "consider", monster.id)
    verdict, style, prose = _VERDICTS[bisect(_RISKS, odds.risk(game, player, monster))]
    game.event_for([player], "consider", player.id, monster.id, verdict)
    game.write(player, prose.format(scenery.the(monster)), style)


@VERBS.verb("inventory", "i")
def inventory(game: Stage, player: Player, room: Room, words: str) -> None:
    """List what you carry."""
    game.attempt_unseen(player, "inventory")
    if player.reads:
        items = [
            scenery.a(item) + (" (wielded)" if item is player.weapon else "")
            for item in player.carried.values()
        ]
        game.write(player, f"You carry {either(items or ['nothing'], 'and')}.")


@VERBS.verb("map", "m")
def map_(game: Stage, player: Player, room: Room, words: str) -> None:
    """Draw the places nearby that you have seen.
    A ? is a place that you have yet to visit; ^ and v are ways up and down; # is a lock."""
    game.attempt_unseen(player, "map")
    game.show(player, scenery.local_map(game, player, room))


@VERBS.verb("quest")
def quest_(game: Stage, player: Player, room: Room, words: str) -> None:
    """Recall what there is to achieve, and how far you have come."""
    game.attempt_unseen(player, "quest")
    game.show(player, quest.report(game, player))


@VERBS.verb("score")
def score(game: Stage, player: Player, room: Room, words: str) -> None:
    """Show your health and your points.
    Points come from each new place, each new kind of monster slain, and the quest."""
    game.attempt_unseen(player, "score")
    game.show(player, quest.scorecard(game, player))


@VERBS.verb("who")
def who(game: Stage, player: Player, room: Room, words: str) -> None:
    """List who is playing, best first."""
    game.attempt_unseen(player, "who")
    game.show(player, _roll_call(game))


@VERBS.verb("help [VERB]", "?", "commands")
def help_(game: Stage, player: Player, room: Room, words: str) -> None:
    """List the commands, or explain one.
    Any command can be cut short while it stays unambiguous."""
    game.attempt_unseen(player, "help")
    rows, listed = VERBS.explain(words), game.verbs()
    game.show(player, (row for row in rows if words or str(row).split()[0] in listed))


def _close_up(thing: Thing, reader: Player) -> Iterator[Line]:
    yield from scenery.prose(thing.kind.description)
    if isinstance(thing, Creature):
        yield line(scenery.presence(thing, reader))
    elif not thing.kind.description:
        yield line(f"It is {scenery.a(thing)}.")


def _roll_call(game: Stage) -> Iterator[Line]:
    yield line(f"{len(game.players)} playing:", "title")
    ranked = sorted(game.players.values(), key=lambda player: -game.score(player.id))
    for player in ranked[:MAX_LISTED]:
        where = player.room.site.title if player.room else ""
        yield line(f"{player.name:<25}{game.score(player.id):>5}  {where}", wraps=False)
    if len(ranked) > MAX_LISTED:
        yield line(f"and {len(ranked) - MAX_LISTED} more")
