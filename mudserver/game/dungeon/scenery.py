"""What a player reads of the surroundings."""

from collections.abc import Collection, Iterator
from functools import lru_cache

from mudserver.game import chart
from mudserver.game.commands import either
from mudserver.game.dungeon.plan import Kind
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Creature, Monster, Player, Room, Thing
from mudserver.game.prose import Line, Style, line, paragraphs

MAX_NAMED = 8  # players in one description; the rest are counted


def a(thing: Thing | Kind) -> str:
    title = (thing.kind if isinstance(thing, Thing) else thing).title
    return f"{'an' if title[0].lower() in 'aeiou' else 'a'} {title}"


def the(thing: Thing) -> str:
    return thing.name if isinstance(thing, Player) else f"the {thing.kind.title}"


@lru_cache(maxsize=4096)
def prose(text: str, style: Style = "plain") -> tuple[Line, ...]:
    return tuple(line(paragraph, style) for paragraph in paragraphs(text))


def describe(game: Stage, player: Player, room: Room) -> Iterator[Line]:
    yield line(room.site.title, "title")
    yield from prose(room.site.description)
    if room.site.sign:
        yield line("There is a sign here to read.", "hint")
    if room.items:
        items = either(map(a, room.items.values()), "and")
        yield Line((("plain", "You see "), ("thing", items), ("plain", ".")))
    for monster in room.monsters.values():
        yield line(presence(monster, player), "danger")
    present = [thing.kind.id for thing in (*room.items.values(), *room.monsters.values())]
    for kind in room.site.holds:
        if kind not in present:
            yield line(f"The {game.kinds[kind].title} is gone for now.", "hint")
    others = [other for other in room.players.values() if other is not player]
    for other in others[:MAX_NAMED]:
        yield line(presence(other, player), "good")
    if len(others) > MAX_NAMED:
        yield line(f"The crowd holds {len(others) - MAX_NAMED} more.", "good")
    for sentence in locks(game, room, room.locked):
        yield line(sentence, "hint")
    ways = [f"{way} (locked)" if way in room.locked else way for way in room.exits]
    yield Line((("plain", "Exits: "), ("exit", ", ".join(ways) or "none")))


def locks(game: Stage, room: Room, ways: Collection[str]) -> list[str]:
    """Describe locked exits. Only prose tells which key fits."""
    return [
        f"The way {way} is locked, with a keyhole made for {a(game.kinds[key])}."
        for way, key in room.site.locks.items()
        if way in ways
    ]


def presence(creature: Creature, reader: Player) -> str:
    states = [] if creature.band == "healthy" else [creature.band]
    if isinstance(creature, Player) and creature.weapon:
        states.append(f"wielding {a(creature.weapon)}")
    if creature.foe:
        states.append(f"fighting {'you' if creature.foe is reader else the(creature.foe)}")
    elif creature.resting:
        states.append("resting")
    elif isinstance(creature, Monster) and creature.kind.fierce:
        states.append("about to attack")
    name = creature.name if isinstance(creature, Player) else f"A{a(creature)[1:]}"
    return f"{name} is here, {either(states, 'and')}." if states else f"{name} is here."


def local_map(game: Stage, player: Player, here: Room) -> list[Line]:
    """Draw the visited rooms nearby on this level, with `?` for those that they lead to."""

    def exits_of(room: str) -> chart.Exits:
        return game.rooms[room].exits if game.rooms[room].site.id in player.visited else {}

    def label(room: str) -> str:
        name = game.rooms[room].site.id
        return name if name in player.visited else "?"

    return chart.nearby(here.id, exits_of, label, lambda room: game.rooms[room].locked)
