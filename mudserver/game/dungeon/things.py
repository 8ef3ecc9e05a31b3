"""What a dungeon holds, and the sensations that each thing gives."""

from typing import Any

from mudserver.game.chart import OPPOSITE
from mudserver.game.dungeon.plan import CLASSES, Kind, Site, Species
from mudserver.game.senses import Sensations, Senses


class Room:
    def __init__(self, site: Site, ids: dict[str, str], shrine: str | None) -> None:
        self.site, self.locked = site, frozenset(site.locks)
        self.id = ids[site.id]
        self.number = int(self.id.removeprefix(site.id))
        self.items: dict[str, Item] = {}
        self.monsters: dict[str, Monster] = {}
        self.players: dict[str, Player] = {}
        self.lay_out(site, ids, shrine)

    def lay_out(self, site: Site, ids: dict[str, str], shrine: str | None) -> None:
        opened = self.site.locks.keys() - self.locked
        self.site, self.accepts_treasure = site, site.id == shrine
        # Identifiers rather than rooms, or copying a large world would recurse too deeply.
        self.exits = {way: ids[site.exits[way]] for way in OPPOSITE if way in site.exits}
        self.set_locked(frozenset(site.locks.keys() - opened))

    def set_locked(self, locked: frozenset[str]) -> None:
        self.locked = locked
        self.open_ways = tuple(way for way in self.exits if way not in locked)
        self.sensations: Sensations = {("place", (self.id,)): None}
        for way in self.exits:
            self.sensations["exit", (way,)] = None
        if locked:
            self.sensations |= {("locked", (way,)): None for way in self.exits if way in locked}
        if self.accepts_treasure:
            self.sensations["accepts", (self.id, "treasure")] = None


class Thing:
    def __init__(self, identifier: str, kind: Kind) -> None:
        self.id = identifier
        self.kind = kind
        self.room: Room | None = None  # none while carried, and once gone
        self.home: str | None = None  # the room that gets a new one when this one goes
        self.nature: Sensations = {(kind.id, (identifier,)): None}
        # What those around it were last told of it, and where they were.
        self.shown: Sensations = {}
        self.shown_in: Room | None = None

    def among(self, room: Room) -> dict[str, Any]:
        """Return the room's collection of things like this one."""
        raise NotImplementedError

    def outward(self, room: Room) -> Sensations:
        """Return what anyone in the room perceives of it."""
        return {**self.nature, ("location", (self.id, room.id)): None}


class Item(Thing):
    def __init__(self, identifier: str, kind: Kind) -> None:
        super().__init__(identifier, kind)
        self.nature["class", (identifier, CLASSES[type(kind)])] = None
        self.drops = 0  # tells a timer whether it has been dropped again since

    def among(self, room: Room) -> "dict[str, Item]":
        return room.items


class Creature(Thing):
    def __init__(self, identifier: str, kind: Kind, health: int) -> None:
        super().__init__(identifier, kind)
        self.health = self.max_health = health
        self.foe: Creature | None = None  # whoever is fought has a foe too
        self.resting = False
        # Whether a timer is on the agenda, so that there is never a second.
        self.swinging = self.healing = False

    @property
    def band(self) -> str:
        thirds = 3 * self.health / self.max_health
        return "healthy" if thirds > 2 else "hurt" if thirds > 1 else "dying"

    def outward(self, room: Room) -> Sensations:
        me, shown = self.id, self.nature.copy()
        shown["location", (me, room.id)] = shown["health", (me, self.band)] = None
        if self.foe:
            shown["fighting", (me, self.foe.id)] = None
        elif self.resting:
            shown["resting", (me, room.id)] = None
        return shown


class Monster(Creature):
    kind: Species

    def __init__(self, identifier: str, kind: Species) -> None:
        super().__init__(identifier, kind, kind.health)
        self.nature["class", (identifier, CLASSES[Species])] = None
        self.alert = self.roaming = False  # whether each timer is on the agenda

    def among(self, room: Room) -> "dict[str, Monster]":
        return room.monsters


class Player(Creature):
    def __init__(self, identifier: str, name: str, health: int, reads: bool) -> None:
        super().__init__(identifier, Kind("player", name), health)
        self.name = name
        self.reads = reads
        self.senses = Senses()
        self.carried: dict[str, Item] = {}
        self._of_carried: Sensations = {}
        self.weapon: Item | None = None
        self.exertion = 0
        self.mood = "feisty"
        self.visited: dict[str, None] = {}  # rooms, as the world file names them
        self.slain: dict[str, None] = {}
        self.offered: dict[str, None] = {}
        self.lessons: dict[str, None] = {}  # those already given

    @property
    def fresh(self) -> bool:
        return self.health == self.max_health and self.mood == "feisty"

    def carry(self, item: Item) -> None:
        self.carried[item.id] = item
        self._of_carried |= self._feel(item)

    def part_with(self, item: Item) -> None:
        del self.carried[item.id]
        for sensation in self._feel(item):
            del self._of_carried[sensation]
        if self.weapon is item:
            self.weapon = None

    def can_unlock(self, room: Room) -> list[str]:
        """Return the locked exits to which it carries the key."""
        if not room.locked:
            return []
        kinds = {item.kind.id for item in self.carried.values()}
        return [way for way, key in room.site.locks.items() if way in room.locked and key in kinds]

    def among(self, room: Room) -> "dict[str, Player]":
        return room.players

    def outward(self, room: Room) -> Sensations:
        shown = Creature.outward(self, room)
        if self.weapon:
            shown |= self.weapon.nature
            shown["wielding", (self.id, self.weapon.id)] = None
        return shown

    def perceivable(self, room: Room) -> Sensations:
        sensations = room.sensations.copy()
        for group in (room.players, room.monsters, room.items):
            if group:
                for thing in group.values():
                    sensations |= thing.shown
        sensations["mood", (self.id, self.mood)] = None
        sensations |= self._of_carried
        return sensations

    def _feel(self, item: Item) -> Sensations:
        return {**item.nature, ("carrying", (self.id, item.id)): None}
