"""Things come, move, fight and go. These rules call one another through the game's agenda."""

from mudserver.game.chart import OPPOSITE
from mudserver.game.dungeon import doors, scenery
from mudserver.game.dungeon.plan import Species, Weapon
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Creature, Item, Monster, Player, Room

RESTING_SPEEDUP = 3

# Coming and going


def spawn(game: Stage, kind_id: str, home: str) -> None:
    kind, room, identifier = game.kinds[kind_id], game.rooms[home], game.identify(kind_id)
    thing = Monster(identifier, kind) if isinstance(kind, Species) else Item(identifier, kind)
    thing.home = home
    game.put(thing, room)
    game.event(room, "spawn", identifier)
    if isinstance(thing, Monster):
        alert(game, room)
        let_roam(game, thing)


def new_item(game: Stage, kind_id: str) -> Item:
    return Item(game.identify(kind_id), game.kinds[kind_id])


def take(game: Stage, player: Player, item: Item) -> None:
    if item.home:
        game.after(game.about(game.settings.restock), spawn, item.kind.id, item.home)
        item.home = None
    game.put(item, None)
    player.carry(item)
    game.touch(player)


def release(game: Stage, player: Player, item: Item) -> None:
    player.part_with(item)
    game.touch(player)


def let_fall(game: Stage, creature: Creature, room: Room, items: list[Item]) -> None:
    for item in items:
        if isinstance(creature, Player):
            release(game, creature, item)
        game.put(item, room)
        game.event(room, "drop", creature.id, item.id)
        item.drops += 1
        game.after(game.about(game.settings.decay), _decay, item, item.drops)


def _decay(game: Stage, item: Item, drops: int) -> None:
    if item.room and item.drops == drops:
        game.event(item.room, "decay", item.id)
        game.put(item, None)


# Moving


def walk(game: Stage, creature: Creature, room: Room, direction: str, manner: str = "go") -> None:
    beyond = game.rooms[room.exits[direction]]
    game.event(room, manner, creature.id, direction)
    if beyond.players:
        game.event(beyond, "arrive", creature.id, OPPOSITE[direction])
    enter(game, creature, beyond)


def enter(game: Stage, creature: Creature, room: Room) -> None:
    game.put(creature, room)
    creature.resting = False
    if room.monsters and room.players:
        alert(game, room)
    if isinstance(creature, Player):
        creature.visited[room.site.id] = None
        if creature.reads:
            game.show(creature, scenery.describe(game, creature, room))


def let_roam(game: Stage, monster: Monster) -> None:
    if monster.kind.roams and not monster.roaming:
        monster.roaming = True
        game.after(game.random.expovariate(1 / game.settings.wander), _wander, monster)


def _wander(game: Stage, monster: Monster) -> None:
    """Step next door, or back home. No monster wanders into the room where players start."""
    if not (room := monster.room) or (room.id == monster.home and not monster.kind.roams):
        monster.roaming = False
        return
    exits = doors.open_to_monsters(game, room) if game.has_locks else room.exits
    ways = [way for way, beyond in exits.items() if beyond == monster.home]
    ways = ways or [way for way, beyond in exits.items() if beyond != game.start.id]
    if ways and not monster.foe:
        direction = game.random.choice(ways)
        game.attempt(room, "go", monster.id, direction)
        walk(game, monster, room, direction)
        room = game.rooms[room.exits[direction]]
    stay = game.settings.wander if room.id == monster.home else game.settings.stray
    game.after(game.random.expovariate(1 / stay), _wander, monster)


# Fighting


def engage(game: Stage, attacker: Creature, target: Creature, room: Room) -> None:
    game.event(room, "attack", attacker.id, target.id)
    _face(game, attacker, target)
    if not target.foe:
        _face(game, target, attacker)


def disengage(game: Stage, creature: Creature, room: Room) -> None:
    """Take a creature out of its fight. Its foes turn on whoever else fights them."""
    if not creature.foe:
        return
    _face(game, creature, None)
    fighters = [other for other in (*room.monsters.values(), *room.players.values()) if other.foe]
    for fighter in fighters:
        if fighter.foe is creature:
            _face(game, fighter, next((other for other in fighters if other.foe is fighter), None))
    alert(game, room)


def blow(game: Stage, striker: Creature, target: Creature) -> tuple[int, str]:
    """Return the damage that a blow does if it lands, and the word for it."""
    if isinstance(striker, Monster):
        return striker.kind.damage, "solid"
    assert isinstance(striker, Player) and isinstance(target, Monster)
    damage, force = 1, "weak"
    if striker.weapon and isinstance(weapon := striker.weapon.kind, Weapon):
        damage = weapon.damage
        if weapon.id in target.kind.weakness:
            damage, force = damage * game.settings.advantage, "mighty"
    return (damage + 1) // 2 if striker.mood == "tired" else damage, force


def alert(game: Stage, room: Room) -> None:
    for monster in room.monsters.values():
        if monster.kind.fierce and room.players and not monster.alert:
            monster.alert = True
            game.after(game.about(game.settings.ambush), _ambush, monster)


def _ambush(game: Stage, monster: Monster) -> None:
    monster.alert = False
    if (room := monster.room) and room.players and monster.kind.fierce and not monster.foe:
        victim = game.random.choice(list(room.players.values()))
        game.attempt(room, "attack", monster.id, victim.id)
        engage(game, monster, victim, room)


def _face(game: Stage, creature: Creature, foe: Creature | None) -> None:
    creature.foe, creature.resting = foe, False
    game.touch(creature)
    if foe and not creature.swinging:
        creature.swinging = True
        game.after(game.about(game.settings.blow), _strike, creature)


def _strike(game: Stage, striker: Creature) -> None:
    target, room = striker.foe, striker.room
    if not (target and room):
        striker.swinging = False
        return
    game.after(game.about(game.settings.blow), _strike, striker)
    game.attempt(room, "strike", striker.id, target.id)
    if game.random.random() < game.settings.accuracy:
        damage, force = blow(game, striker, target)
        game.event(room, "hit", striker.id, target.id, force)
        set_health(game, target, target.health - damage)
    else:
        game.event(room, "miss", striker.id, target.id)
    if target.health <= 0:
        _die(game, target, room)
    if isinstance(striker, Player):
        exert(game, striker)


def _die(game: Stage, creature: Creature, room: Room) -> None:
    game.event(room, "die", creature.id)
    if isinstance(creature, Monster):
        for player in room.players.values():
            if player.foe is creature:
                player.slain[creature.kind.id] = None
        let_fall(game, creature, room, [new_item(game, kind) for kind in creature.kind.drops])
        game.put(creature, None)
        disengage(game, creature, room)
        game.after(game.about(game.settings.respawn), spawn, creature.kind.id, creature.home)
    elif isinstance(creature, Player):
        let_fall(game, creature, room, list(creature.carried.values()))
        game.put(creature, None)
        disengage(game, creature, room)
        creature.health = creature.max_health
        game.event_for([*game.start.players.values(), creature], "revive", creature.id)
        enter(game, creature, game.start)


# Health and mood


def set_health(game: Stage, creature: Creature, health: int) -> None:
    band, creature.health = creature.band, min(health, creature.max_health)
    if creature.band != band:
        game.touch(creature)
    if health < creature.max_health and not creature.healing:
        creature.healing = True
        game.after(game.about(game.settings.heal), _heal, creature)


def _heal(game: Stage, creature: Creature) -> None:
    creature.healing = False
    if not creature.room:
        return
    tenths = 0 if creature.foe else RESTING_SPEEDUP if creature.resting else 1
    set_health(game, creature, creature.health + (tenths * creature.max_health + 9) // 10)
    if isinstance(creature, Player):
        _rise_if_rested(game, creature)


def exert(game: Stage, player: Player, effort: int = 1) -> None:
    player.exertion += effort
    if player.exertion >= game.settings.stamina and player.mood != "tired":
        _feel(game, player, "tired")
        game.after(game.about(game.settings.recovery), _recover, player)


def _recover(game: Stage, player: Player) -> None:
    if player.room:
        player.exertion = 0
        _feel(game, player, "feisty")
        _rise_if_rested(game, player)


def _feel(game: Stage, player: Player, mood: str) -> None:
    player.mood = mood
    game.event_for([player], mood, player.id)
    game.touch(player)


def _rise_if_rested(game: Stage, player: Player) -> None:
    if player.resting and player.fresh and player.room:
        player.resting = False
        game.event(player.room, "rested", player.id)
        game.touch(player)
