"""Going on under a varied plan. Timers that are already running keep their times."""

from mudserver.game.dungeon import life
from mudserver.game.dungeon.plan import DungeonPlan, Species
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Creature, Monster, Room
from mudserver.game.world import require_same

CHANGEABLE = (
    *(f"{table}.*" for table in ("settings", "quest", "weapons", "monsters", "treasures", "keys")),
    *(f"rooms.*.{key}" for key in ("title", "description", "sign", "exits.*")),
    "start",
    "welcome",
)


def change(game: Stage, plan: DungeonPlan) -> None:
    # Without locks at the start, the header has not listed `unlock`.
    require_same(game.plan, plan, but=[*CHANGEABLE, *["rooms.*.locks.*"] * game.has_locks])
    game.plan, game.settings, game.kinds = plan, plan.settings, plan.kinds()
    game.start = game.rooms[game.room_ids[plan.start]]
    for site, room in zip(plan.rooms, game.rooms.values(), strict=True):
        room.lay_out(site, game.room_ids, plan.shrine)
        items = [*room.items.values()]
        for player in room.players.values():
            items += player.carried.values()
            _resize(game, player, plan.settings.health)
            game.touch(player)
        for item in items:
            item.kind = game.kinds[item.kind.id]
        for monster in room.monsters.values():
            _retrain(game, monster, room)
    game.settle()


def _retrain(game: Stage, monster: Monster, room: Room) -> None:
    was, species = monster.kind, game.kinds[monster.kind.id]
    assert isinstance(species, Species)
    monster.kind = species
    _resize(game, monster, species.health)
    life.let_roam(game, monster)
    if species.fierce and not was.fierce:
        life.alert(game, room)


def _resize(game: Stage, creature: Creature, full: int) -> None:
    """Keep the same share of full health, rounded up."""
    creature.health = -(-creature.health * full // creature.max_health)
    creature.max_health = full
    game.touch(creature)
