"""What a dungeon's world file says, and the mistakes that it can hold."""

import re
from collections.abc import Collection, Iterator
from typing import Annotated

from msgspec import Meta

from mudserver.game import chart
from mudserver.game.commands import did_you_mean, either
from mudserver.game.dungeon import locksmith
from mudserver.game.world import Aims, Mistake, Path, Plan, Table

Seconds = Annotated[float, Meta(ge=0.1, le=1e9)]
Amount = Annotated[int, Meta(ge=1, le=1_000_000)]
Title = Annotated[str, Meta(min_length=1, max_length=60)]

# A thing's kind is the name of a sensation, so it must not be one of the rules' own.
RESERVED = """
    accepts all carrying class exit fighting health location mood place player resting wielding
"""
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


class Settings(Table, frozen=True):
    respawn: Seconds = 180.0  # from a monster's death to its successor
    restock: Seconds = 30.0  # from taking what a room holds to its replacement
    decay: Seconds = 120.0  # that a dropped thing lasts
    wander: Seconds = 1800.0  # that a roaming monster stays at home, on average
    stray: Seconds = 60.0  # that it stays next door, on average
    ambush: Seconds = 12.0  # before a fierce monster attacks, on average
    blow: Seconds = 2.0  # between blows, on average
    heal: Seconds = 5.0  # to regain a tenth of full health
    recovery: Seconds = 20.0  # from tired to feisty
    stamina: Amount = 100  # steps and blows that make a player tired
    health: Amount = 30
    capacity: Annotated[int, Meta(ge=1, le=100)] = 8  # things that a player can carry
    crowd: Amount = 64  # players in the starting room, past whom newcomers start anywhere
    accuracy: Annotated[float, Meta(gt=0, le=1)] = 0.8  # the share of blows that land
    advantage: Amount = 5  # multiplies the damage of the right weapon
    relock: Seconds = 120.0  # that an unlocked exit stays open


class Kind(Table, frozen=True):
    id: str
    title: Title
    description: str = ""


class Treasure(Kind, frozen=True):
    pass


class Key(Kind, frozen=True):
    pass


class Weapon(Kind, frozen=True):
    damage: Amount = 2


class Species(Kind, frozen=True):
    health: Amount = 30
    damage: Amount = 2
    weakness: tuple[str, ...] = ()
    drops: tuple[str, ...] = ()
    fierce: bool = False
    roams: bool = False


CLASSES: dict[type[Kind], str] = {
    Weapon: "weapon",
    Treasure: "treasure",
    Key: "key",
    Species: "monster",
}


class Site(Table, frozen=True):
    id: str
    title: Title
    description: str = ""
    sign: str = ""
    exits: dict[str, str] = {}  # noqa: RUF012 (msgspec copies it)
    holds: tuple[str, ...] = ()
    locks: dict[str, str] = {}  # noqa: RUF012 (the key to each locked exit)


class Quest(Table, frozen=True):
    room: str
    goal: str = "Offer one of every treasure."
    ending: str = "The quest is complete."


class DungeonPlan(Plan, frozen=True, kw_only=True):
    start: str
    welcome: str = ""
    settings: Settings = Settings()
    quest: Quest | None = None
    rooms: tuple[Site, ...]
    weapons: tuple[Weapon, ...] = ()
    monsters: tuple[Species, ...] = ()
    treasures: tuple[Treasure, ...] = ()
    keys: tuple[Key, ...] = ()

    @property
    def usual_aims(self) -> Aims:
        return Aims(want=("E offer SELF",) if self.quest else (), avoid=("E die SELF",))

    @property
    def endless(self) -> bool:
        return True

    @property
    def shrine(self) -> str | None:
        return self.quest.room if self.quest else None

    def kinds(self) -> dict[str, Kind]:
        kinds = (*self.weapons, *self.monsters, *self.treasures, *self.keys)
        return {kind.id: kind for kind in kinds}

    def locked_ways(self) -> list[str]:
        """Return the directions in which some room has a lock."""
        locked = {way for site in self.rooms for way in site.locks}
        return [way for way in chart.OPPOSITE if way in locked]

    def commands(self) -> list[str]:
        commands = [f"{verb} {way}" for verb in ("go", "flee") for way in self._ways()]
        for verbs, kinds in (
            (("get", "drop", "equip"), self.weapons),
            (("get", "drop", "offer"), self.treasures),
            (("attack", "consider"), self.monsters),
            (("get", "drop"), self.keys),
        ):
            commands += [f"{verb} {kind.id}" for verb in verbs for kind in kinds]
        commands += [f"unlock {way}" for way in self.locked_ways()]
        return [*commands, "unequip", "rest", "look"]

    def sensations(self, player: str) -> Iterator[str]:
        yield from (f"player {player}", f"mood {player} feisty", f"mood {player} tired")
        yield from (f"exit {way}" for way in self._ways())
        yield from (f"locked {way}" for way in self.locked_ways())
        if self.quest:
            yield f"accepts {self.quest.room} treasure"
        for creature in player, *(species.id for species in self.monsters):
            yield from (f"health {creature} {band}" for band in ("healthy", "hurt", "dying"))
        anywhere = [player]
        for name, kind in self.kinds().items():
            yield from (f"{name} {name}", f"class {name} {CLASSES[type(kind)]}")
            if isinstance(kind, Species):
                yield from (f"fighting {player} {name}", f"fighting {name} {player}")
            else:
                yield f"carrying {player} {name}"
            if isinstance(kind, Weapon):
                yield f"wielding {player} {name}"
            if not isinstance(kind, Species) or kind.roams:
                anywhere.append(name)
        for site in self.rooms:
            yield from (f"place {site.id}", f"resting {player} {site.id}")
            yield from (f"location {name} {site.id}" for name in (*anywhere, *site.holds))

    def achievements(self) -> Iterator[str]:
        yield from (f"visited {site.id}" for site in self.rooms)
        yield from (f"slain {species.id}" for species in self.monsters)
        yield from (f"offered {kind.id}" for kind in self.treasures)

    def draw(self) -> list[str]:
        exits = {site.id: site.exits for site in self.rooms}
        return chart.atlas(exits, {site.id: site.locks for site in self.rooms}, self.start)

    def mistakes(self) -> Iterator[Mistake]:
        is_sound = True
        for mistake in self._plain_mistakes():
            is_sound = False
            yield mistake
        if is_sound and self.locked_ways():
            layouts = {
                site.id: locksmith.Layout(site.exits, site.locks, kinds)
                for site, kinds in zip(self.rooms, self._yields(), strict=True)
            }
            yield from locksmith.mistakes(layouts, self.start)

    def _ways(self) -> list[str]:
        return [way for way in chart.OPPOSITE if any(way in site.exits for site in self.rooms)]

    def _plain_mistakes(self) -> Iterator[Mistake]:
        yield from self._bad_names()
        for path, name, known, complaint in self._references():
            if name not in known:
                yield Mistake(path, f"{complaint} {name!r}.{did_you_mean(name, known)}")
        yield from self._stranded_rooms()
        yield from self._lost_treasures()

    def _bad_names(self) -> Iterator[Mistake]:
        rooms: set[str] = set()
        kinds: set[str] = set()
        reserved = RESERVED.split() + (["locked"] if self.locked_ways() else [])
        for table in ("rooms", "weapons", "monsters", "treasures", "keys"):
            taken, letters = (rooms, "A-Za-z") if table == "rooms" else (kinds, "a-z")
            for index, entry in enumerate(getattr(self, table)):
                path = (table, index, "id")
                if not re.fullmatch(f"[{letters}][{letters}_]{{0,39}}", entry.id):
                    rule = f"up to 40 letters ({letters}) or underscores; the game adds a number"
                    yield Mistake(path, f"the id {entry.id!r} must be {rule}")
                elif entry.id in taken:
                    yield Mistake(path, f"the id {entry.id} is used twice")
                elif entry.id in reserved:
                    yield Mistake(path, f"the id {entry.id} is a word that the rules use")
                if _CONTROL.search(entry.title):
                    yield Mistake((table, index, "title"), "a title is one line of plain text")
                taken.add(entry.id)

    def _references(self) -> Iterator[tuple[Path, str, Collection[str], str]]:
        """Yield each use of a name, with the names allowed there and what to say of another."""
        rooms, kinds = {site.id: site for site in self.rooms}, self.kinds()
        weapons = {weapon.id: weapon for weapon in self.weapons}
        keys = {key.id: key for key in self.keys}
        items = {item.id: item for item in (*self.weapons, *self.treasures, *self.keys)}
        yield ("start",), self.start, rooms, "there is no room"
        if self.quest:
            yield ("quest", "room"), self.quest.room, rooms, "there is no room"
        for index, site in enumerate(self.rooms):
            for way, room in site.exits.items():
                path = ("rooms", index, "exits", way)
                yield path, way, chart.OPPOSITE, f"an exit goes {either(chart.OPPOSITE)}, not"
                yield path, room, rooms, f"{site.id} has an exit to nowhere: there is no room"
            for way, key in site.locks.items():
                path = ("rooms", index, "locks", way)
                yield path, way, site.exits, f"a lock needs an exit, and {site.id} has no exit"
                yield path, key, keys, "[[keys]] has no key"
            for kind in site.holds:
                yield ("rooms", index, "holds"), kind, kinds, "there is no kind of thing"
        for index, species in enumerate(self.monsters):
            for kind in species.weakness:
                yield ("monsters", index, "weakness"), kind, weapons, "there is no weapon"
            for kind in species.drops:
                complaint = "there is no weapon, treasure or key"
                yield ("monsters", index, "drops"), kind, items, complaint

    def _stranded_rooms(self) -> Iterator[Mistake]:
        onward = {site.id: list(site.exits.values()) for site in self.rooms}
        if self.start not in onward:
            return
        backward: dict[str, list[str]] = {}
        for room, neighbours in onward.items():
            for neighbour in neighbours:
                backward.setdefault(neighbour, []).append(room)
        reached, returning = (
            set(locksmith.spread(self.start, links, set())) for links in (onward, backward)
        )
        for index, site in enumerate(self.rooms):
            if site.id not in reached:
                message = f"the room {site.id} is unreachable: no path leads from {self.start}"
                yield Mistake(("rooms", index, "id"), message)
            elif site.id not in returning:
                message = f"the room {site.id} is a trap: no path leads back to {self.start}"
                yield Mistake(("rooms", index, "exits"), message)

    def _lost_treasures(self) -> Iterator[Mistake]:
        placed = {kind for kinds in self._yields() for kind in kinds}
        for index, treasure in enumerate(self.treasures):
            if self.quest and treasure.id not in placed:
                message = f"the quest needs {treasure.id}, but no room or monster in one has it"
                yield Mistake(("treasures", index, "id"), message)

    def _yields(self) -> Iterator[list[str]]:
        """Yield, for each room, what it holds and what its monsters drop."""
        drops = {species.id: species.drops for species in self.monsters}
        for site in self.rooms:
            yield [kind for held in site.holds for kind in (held, *drops.get(held, ()))]
