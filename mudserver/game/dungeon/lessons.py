"""The first minutes teach the game: each tip comes once, when it is first of use."""

from collections.abc import Callable

from mudserver.game.dungeon.plan import Treasure, Weapon
from mudserver.game.dungeon.things import Item, Player, Room, Thing


def _first(things: dict[str, Item], kind: type) -> Thing | None:
    for thing in things.values():
        if isinstance(thing.kind, kind):
            return thing
    return None


def _monster(room: Room) -> Thing | None:
    return next(iter(room.monsters.values()), None)


def _losing(player: Player, room: Room) -> bool:
    if not (foe := player.foe) or player.band == "healthy":
        return False
    return player.health / player.max_health < foe.health / foe.max_health


# In order of urgency: the tip, and what prompts it. A thing that does so fills in the {}.
_LESSONS: dict[str, tuple[str, Callable[[Player, Room], object]]] = {
    "flee": (
        "This is going badly. Type `flee` to get away, then `rest` to heal.",
        _losing,
    ),
    "attack": (
        "Each monster fears one weapon. Try `examine {0}` and `consider {0}`, then `attack {0}`.",
        lambda player, room: not player.foe and _monster(room),
    ),
    "loot": (
        "Type `get {}` before it crumbles. Then `quest` says where to take it.",
        lambda _, room: _first(room.items, Treasure),
    ),
    "offer": (
        "This is the place. Type `offer` to hand in your treasure.",
        lambda player, room: room.accepts_treasure and _first(player.carried, Treasure),
    ),
    "unlock": (
        "Your key fits. Type `unlock`, and go through before it locks itself again.",
        Player.can_unlock,
    ),
    "get": (
        "You will need a weapon. Type `get {}`.",
        lambda player, room: not player.carried and _first(room.items, Weapon),
    ),
    "equip": (
        "Type `equip {}` to hold it ready.",
        lambda player, _: not player.weapon and _first(player.carried, Weapon),
    ),
    "go": (
        "To walk, type an exit or its first letter. Type `read` at a sign, and `help` at any time.",
        lambda player, room: len(player.visited) == 1 and (player.weapon or not room.items),
    ),
    "map": (
        "Type `map` to see where you have been, and `quest` to see what you are here for.",
        lambda player, _: len(player.visited) > 3,
    ),
}


def next_tip(player: Player, room: Room) -> str | None:
    for lesson, (tip, prompts) in _LESSONS.items():
        if lesson not in player.lessons and (cause := prompts(player, room)):
            player.lessons[lesson] = None
            return "Tip: " + tip.format(cause.kind.id if isinstance(cause, Thing) else "")
    return None
