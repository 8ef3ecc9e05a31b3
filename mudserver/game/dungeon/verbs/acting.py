"""Verbs that change the world: moving, handling things and fighting."""

from mudserver.game.chart import OPPOSITE
from mudserver.game.commands import Refusal, either
from mudserver.game.dungeon import doors, life, quest, scenery
from mudserver.game.dungeon.plan import Key, Treasure, Weapon
from mudserver.game.dungeon.scenery import the
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Item, Player, Room
from mudserver.game.dungeon.verbs.table import VERBS, find, matching
from mudserver.game.lexicon import way_in, words_of

_DIRECTIONS = {way[:length]: way for way in OPPOSITE for length in range(1, len(way) + 1)}
_DOOR_WORDS = frozenset({"the", "to", "it", "door", "gate", "lock", "way", "exit"})
_NOT_CARRIED = "You are not carrying that."
_BARRED = "You cannot go that way."  # words by which Mudlet's mapper knows that a move has failed


@VERBS.verb(
    "go DIRECTION",
    *(f"{word}={way}" for way in OPPOSITE for word in (way[0], way)),
    acts=True,
    takes=["exit"],
)
def go(game: Stage, player: Player, room: Room, words: str) -> None:
    """Walk north, east, south, west, up or down.
    The direction alone will do, or its first letter."""
    direction = _direction(words, room)
    game.attempt(room, "go", player.id, direction)
    if player.foe:
        raise Refusal("fighting", f"{_BARRED} You are in a fight! You could `flee`.")
    _require_way(game, player, room, direction)
    life.walk(game, player, room, direction)
    life.exert(game, player)


@VERBS.verb("unlock [DIRECTION]", "open", acts=True, takes=["locked"])
def unlock(game: Stage, player: Player, room: Room, words: str) -> None:
    """Open a locked way with a key that you carry.
    You keep the key. The way is open to everyone, until it locks itself again."""
    door = f" {words.lower()}".partition(" with ")[0]
    named = " ".join(word for word in words_of(door) if word not in _DOOR_WORDS)
    fitting = player.can_unlock(room)
    ways = [_direction(named, room)] if named else fitting or sorted(room.locked)
    game.attempt(room, "unlock", player.id, *ways[:1])
    if not ways or ways[0] not in room.locked:
        raise Refusal("not_locked", f"Nothing is locked {'that way' if ways else 'here'}.")
    if ways[0] not in fitting:
        locks = " ".join(scenery.locks(game, room, ways))
        raise Refusal("no_key", f"You have no key that fits. {locks}")
    doors.unlock(game, player, room, ways[0])


@VERBS.verb("get THING", "take", "pick", acts=True, takes=["*"])
def get(game: Stage, player: Player, room: Room, words: str) -> None:
    """Pick something up.
    A thing goes by any word of its name, or the start of one: `get sw`.
    Among several, `2.sword` is the second, `all.sword` is every sword, and `all` is everything."""
    items = find(words, room.items, "Get what?", "You see nothing like that to pick up.")
    game.attempt(room, "get", player.id, _object(items))
    for item in items:
        if len(player.carried) >= game.settings.capacity:
            raise Refusal("overloaded", "You can carry no more. Drop something first.")
        life.take(game, player, item)
        game.event(room, "get", player.id, item.id)


@VERBS.verb("drop THING", "put down", acts=True, takes=["*"])
def drop(game: Stage, player: Player, room: Room, words: str) -> None:
    """Put something down.
    What is dropped soon crumbles away."""
    if not words:
        raise Refusal("no_object", "Drop what?")
    items = find(words, player.carried, "", _NOT_CARRIED)
    game.attempt(room, "drop", player.id, _object(items))
    life.let_fall(game, player, room, items)


@VERBS.verb("equip WEAPON", "wield", "use", "hold", acts=True, takes=["*"])
def equip(game: Stage, player: Player, room: Room, words: str) -> None:
    """Wield a weapon that you carry.
    Each monster fears one weapon, and shrugs off the rest. You can change in mid-fight."""
    item = find(words, player.carried, "Equip what?", _NOT_CARRIED)[0]
    game.attempt(room, "equip", player.id, item.id)
    if not isinstance(item.kind, Weapon):
        advice = " At its door, type `unlock`." if isinstance(item.kind, Key) else ""
        raise Refusal("not_a_weapon", f"You cannot fight with {the(item)}.{advice}")
    if player.weapon is item:
        raise Refusal("already", f"You are already wielding {the(item)}.")
    player.weapon = item
    game.touch(player)
    game.event(room, "equip", player.id, item.id)


@VERBS.verb("unequip", "un", "remove", "put away", acts=True, takes=["", "*"])
def unequip(game: Stage, player: Player, room: Room, words: str) -> None:
    """Put your weapon away."""
    if not (weapon := player.weapon):
        raise Refusal("unarmed", "You are not wielding anything.")
    game.attempt(room, "unequip", player.id, weapon.id)
    player.weapon = None
    game.touch(player)
    game.event(room, "unequip", player.id, weapon.id)


@VERBS.verb("attack MONSTER", "kill", "k", "hit", "fight", acts=True, takes=["*"])
def attack(game: Stage, player: Player, room: Room, words: str) -> None:
    """Start a fight.
    Blows then follow by themselves until one of you dies or you flee.
    If you die, you drop what you carry and come back where you began."""
    if words and not matching(words, room.monsters) and matching(words, room.players):
        raise Refusal("peace", "Players do not fight one another here.")
    monster = find(words, room.monsters, "Attack what?", "You see no such monster.")[0]
    game.attempt(room, "attack", player.id, monster.id)
    if player.foe is monster:
        raise Refusal("already", f"You are already fighting {the(monster)}.")
    life.engage(game, player, monster, room)


@VERBS.verb("flee [DIRECTION]", "run", acts=True, takes=["", "exit"])
def flee(game: Stage, player: Player, room: Room, words: str) -> None:
    """Run from a fight.
    It leaves you tired. With no direction, you take any way out."""
    chosen = [_direction(words, room)] if words else []
    game.attempt(room, "flee", player.id, *chosen)
    if not player.foe:
        raise Refusal("not_fighting", "There is nothing to flee from.")
    direction = game.random.choice(chosen or room.open_ways or list(room.exits) or [""])
    _require_way(game, player, room, direction)
    life.disengage(game, player, room)
    life.walk(game, player, room, direction, "flee")
    life.exert(game, player, game.settings.stamina)


@VERBS.verb("rest", "sleep", "sit", acts=True)
def rest(game: Stage, player: Player, room: Room, words: str) -> None:
    """Sit down, and heal three times as fast.
    You get up when you are well, or when you walk on."""
    game.attempt(room, "rest", player.id)
    if player.foe:
        raise Refusal("fighting", "Not in the middle of a fight!")
    if player.resting:
        raise Refusal("already", "You are already resting.")
    if player.fresh:
        raise Refusal("fresh", "You need no rest.")
    player.resting = True
    game.touch(player)
    game.event(room, "rest", player.id)


@VERBS.verb("offer TREASURE", "o", "give", "return", "put", acts=True, takes=["*"])
def offer(game: Stage, player: Player, room: Room, words: str) -> None:
    """Hand in a treasure, at the place that wants it.
    Type `quest` to see where, and what is still missing."""
    treasures = {
        key: item for key, item in player.carried.items() if isinstance(item.kind, Treasure)
    }
    items = find(words or "all", treasures, "", "You carry no such treasure.")
    game.attempt(room, "offer", player.id, _object(items))
    if not room.accepts_treasure:
        raise Refusal("wrong_place", "Nothing here wants it. Type `quest` to see where to take it.")
    for item in items:
        life.release(game, player, item)
        game.event(room, "offer", player.id, item.id)
        quest.credit(game, player, room, item.kind.id)


@VERBS.verb("wait", acts=True)
def wait(game: Stage, player: Player, room: Room, words: str) -> None:
    """Let time pass."""
    game.attempt_unseen(player, "wait")
    game.write(player, "Time passes.")


def _object(items: list[Item]) -> str:
    return items[0].id if len(items) == 1 else "all"


def _direction(words: str, room: Room) -> str:
    if direction := _DIRECTIONS.get(words) or _DIRECTIONS.get(way_in(words)):
        return direction
    raise Refusal("no_direction", f"Which way? {_ways_out(room)}")


def _require_way(game: Stage, player: Player, room: Room, direction: str) -> None:
    if direction not in room.exits:
        raise Refusal("no_exit", f"{_BARRED} {_ways_out(room)}")
    if direction in room.locked:
        advice = f" Type `unlock {direction}`." if direction in player.can_unlock(room) else ""
        raise Refusal("locked", f"{_BARRED} {scenery.locks(game, room, [direction])[0]}{advice}")


def _ways_out(room: Room) -> str:
    return f"You can go {either(room.exits or ['nowhere'])}."
