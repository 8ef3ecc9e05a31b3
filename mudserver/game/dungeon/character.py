"""What a registered character keeps between visits."""

import msgspec

from mudserver.game.base import Progress
from mudserver.game.dungeon import life
from mudserver.game.dungeon.plan import Key, Species, Treasure, Weapon
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room


class Character(msgspec.Struct):
    """Names things by kind and rooms as the world file does, since serial numbers do not last."""

    room: str = ""
    wounds: int = 0
    carried: list[str] = msgspec.field(default_factory=list)
    wielding: str | None = None
    visited: list[str] = msgspec.field(default_factory=list)
    slain: list[str] = msgspec.field(default_factory=list)
    offered: list[str] = msgspec.field(default_factory=list)
    lessons: list[str] = msgspec.field(default_factory=list)


def save(player: Player, room: Room) -> Progress:
    character = Character(
        room.site.id,
        player.max_health - player.health,
        [item.kind.id for item in player.carried.values()],
        player.weapon.kind.id if player.weapon else None,
        list(player.visited),
        list(player.slain),
        list(player.offered),
        list(player.lessons),
    )
    return msgspec.structs.asdict(character)


def restore(game: Stage, player: Player, progress: Progress) -> Room:
    """Give a player all that still has a meaning in this world, and return where it stands."""
    character = msgspec.convert(progress, Character)

    def known(names: list[str], *kinds: type) -> list[str]:
        return [name for name in names if isinstance(game.kinds.get(name), kinds)]

    for kind in known(character.carried, Weapon, Treasure, Key):
        item = life.new_item(game, kind)
        player.carry(item)
        if kind == character.wielding and isinstance(item.kind, Weapon):
            player.weapon = item
    player.visited = {room: None for room in character.visited if room in game.room_ids}
    player.slain = dict.fromkeys(known(character.slain, Species))
    player.offered = dict.fromkeys(known(character.offered, Treasure))
    player.lessons = dict.fromkeys(character.lessons)
    life.set_health(game, player, max(1, player.max_health - character.wounds))
    return game.rooms[game.room_ids.get(character.room, game.start.id)]
