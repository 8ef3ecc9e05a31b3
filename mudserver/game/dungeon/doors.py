"""Locked exits: a key opens one for everyone, and after a while it locks itself again."""

from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room


def unlock(game: Stage, player: Player, room: Room, direction: str) -> None:
    game.event(room, "unlock", player.id, direction)
    _turn(game, room, room.locked - {direction})
    game.after(game.about(game.settings.relock), _relock, room.id, direction)


def open_to_monsters(game: Stage, room: Room) -> dict[str, str]:
    """Return the exits with no lock on either side, so that none is ever shut out of its lair."""

    def leads_back_by_a_lock(beyond: Room) -> bool:
        return any(beyond.exits[way] == room.id for way in beyond.site.locks)

    return {
        way: beyond
        for way, beyond in room.exits.items()
        if way not in room.site.locks and not leads_back_by_a_lock(game.rooms[beyond])
    }


def _relock(game: Stage, room_id: str, direction: str) -> None:
    room = game.rooms[room_id]
    if direction in room.site.locks.keys() - room.locked:  # the plan may have changed
        game.event(room, "relock", direction)
        _turn(game, room, room.locked | {direction})


def _turn(game: Stage, room: Room, locked: frozenset[str]) -> None:
    room.set_locked(locked)
    for player in room.players.values():
        game.touch(player)
