"""What there is to achieve: points, and the treasures that one room wants."""

from collections.abc import Iterator

from mudserver.game.commands import either
from mudserver.game.dungeon.scenery import prose
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room
from mudserver.game.prose import Line, line

POINTS_A_ROOM, POINTS_A_SPECIES, POINTS_A_TREASURE, POINTS_FOR_THE_QUEST = 1, 10, 25, 100


def complete(game: Stage, player: Player) -> bool:
    return 0 < len(player.offered) == len(game.plan.treasures)


def points(game: Stage, player: Player) -> int:
    return (
        POINTS_A_ROOM * len(player.visited)
        + POINTS_A_SPECIES * len(player.slain)
        + POINTS_A_TREASURE * len(player.offered)
        + POINTS_FOR_THE_QUEST * complete(game, player)
    )


def credit(game: Stage, player: Player, room: Room, treasure: str) -> None:
    if treasure in player.offered:
        game.write(player, "You had brought one of those already.")
        return
    player.offered[treasure] = None
    game.write(player, f"That makes {len(player.offered)} of {len(game.plan.treasures)}.", "good")
    if game.plan.quest and complete(game, player):
        game.event(room, "triumph", player.id)
        game.show(player, prose(game.plan.quest.ending, "good"))


def report(game: Stage, player: Player) -> Iterator[Line]:
    if not (quest := game.plan.quest):
        yield line("This world has no quest. See every place and slay every kind of monster.")
    elif complete(game, player):
        yield from prose(quest.ending, "good")
    else:
        yield from prose(quest.goal)
        missing = [
            f"the {kind.title}" for kind in game.plan.treasures if kind.id not in player.offered
        ]
        shrine = game.rooms[game.room_ids[quest.room]].site.title
        yield line(f"{shrine} still wants {either(missing or ['nothing'], 'and')}.", "hint")


def scorecard(game: Stage, player: Player) -> Iterator[Line]:
    plan, total = game.plan, points(game, player)
    yield line(f"{player.name}: {total} point{'s' * (total != 1)}", "title")
    yield line(f"You have {player.health} of {player.max_health} health, and feel {player.mood}.")
    for what, done, possible in (
        ("Places seen", player.visited, plan.rooms),
        ("Kinds of monster slain", player.slain, plan.monsters),
        ("Treasures offered", player.offered, plan.treasures if plan.quest else ()),
    ):
        if possible:
            yield line(f"{what}: {len(done)} of {len(possible)}")
