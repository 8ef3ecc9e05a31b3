"""The dungeon as its drivers see it."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from mudserver.game.base import Exit, Place, Progress, Vitals
from mudserver.game.commands import commands_for
from mudserver.game.dungeon import changes, character, life, quest, scenery
from mudserver.game.dungeon.plan import DungeonPlan, Treasure, Weapon
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room
from mudserver.game.dungeon.verbs import VERBS
from mudserver.game.prose import Line
from mudserver.percepts import Header


class Dungeon(Stage):
    plan_type = DungeonPlan

    def __init__(self, plan: DungeonPlan, header: Header) -> None:
        # A world with no locks lists no `unlock`, in its header or its help.
        self._unlisted = () if plan.locked_ways() else ("unlock",)
        acting = tuple(verb for verb in VERBS.acting() if verb not in self._unlisted)
        usage = tuple(form for form in VERBS.usage() if form.split()[0] in acting)
        super().__init__(plan, replace(header, automatic=("strike",), verbs=acting, usage=usage))
        for room in self.rooms.values():
            for kind in room.site.holds:
                life.spawn(self, kind, room.id)
        self.settle()

    def join(self, name: str, *, reads: bool = False, progress: Progress | None = None) -> str:
        player = Player(
            self.newcomer(name), name[0].upper() + name[1:], self.settings.health, reads
        )
        room = character.restore(self, player, progress) if progress else self._landing()
        self.players[player.id] = player
        self.send(player.id, self.header(player.id))
        if not progress:
            self.show(player, scenery.prose(self.plan.welcome, "good"))
        self.event(room, "join", player.id)
        life.enter(self, player, room)
        self.settle()
        return player.id

    def leave(self, player: str, *, keeps: bool = False) -> None:
        leaver, room = self._locate(player)
        self.put(leaver, None)
        life.disengage(self, leaver, room)
        if not keeps:
            life.let_fall(self, leaver, room, list(leaver.carried.values()))
        self.event(room, "leave", player)
        self.settle()
        del self.players[player]

    def command(self, player: str, text: str) -> None:
        actor = self.players[player]
        try:
            self.dispatch(player, text, VERBS, self, actor, actor.room)
        finally:
            if self._changed:
                self.settle()

    def actions(self, player: str) -> list[str]:
        actor, room = self._locate(player)
        carried = actor.carried.values()
        actions = [*commands_for("flee" if actor.foe else "go", room.open_ways)]
        if room.locked:
            actions += [f"unlock {direction}" for direction in actor.can_unlock(room)]
        if len(carried) < self.settings.capacity:
            for identifier in room.items:
                actions.append(f"get {identifier}")
        for identifier in actor.carried:
            actions.append(f"drop {identifier}")
        for item in carried:
            if item is actor.weapon:
                actions.append("unequip")
            elif isinstance(item.kind, Weapon):
                actions.append(f"equip {item.id}")
            elif room.accepts_treasure and isinstance(item.kind, Treasure):
                actions.append(f"offer {item.id}")
        for monster in room.monsters.values():
            actions.append(f"consider {monster.id}")
            if monster is not actor.foe:
                actions.append(f"attack {monster.id}")
        if not (actor.foe or actor.resting or actor.fresh):
            actions.append("rest")
        actions.append("look")
        return actions

    def shortcuts(self, player: str) -> list[str]:
        actor, room = self._locate(player)
        if actor.foe:
            return [*commands_for("flee", room.open_ways)]
        return [f"{'unlock' if way in room.locked else 'go'} {way}" for way in room.exits]

    def verbs(self) -> dict[str, str]:
        return {verb: text for verb, text in VERBS.help().items() if verb not in self._unlisted}

    def vitals(self, player: str) -> Vitals:
        actor = self.players[player]
        states = ["tired"] if actor.mood == "tired" else []
        if actor.foe:
            states.append(f"fighting {actor.foe.kind.id}: {actor.foe.band}")
        elif actor.resting:
            states.append("resting")
        return Vitals(actor.health, actor.max_health, ", ".join(states))

    def place(self, player: str) -> Place:
        room = self._locate(player)[1]
        exits = (
            Exit(way, way[0], self.rooms[beyond].number, way in room.locked)
            for way, beyond in room.exits.items()
        )
        return Place(room.id, room.number, room.site.title, tuple(exits))

    def map(self, player: str) -> Sequence[Line]:
        return list(scenery.local_map(self, *self._locate(player)))

    def score(self, player: str) -> int:
        return quest.points(self, self.players[player])

    def achievements(self, player: str) -> Iterator[str]:
        it = self.players[player]
        for deed, names in ("visited", it.visited), ("slain", it.slain), ("offered", it.offered):
            yield from (f"{deed} {name}" for name in names)

    def progress(self, player: str) -> Progress:
        return character.save(*self._locate(player))

    def change(self, plan: DungeonPlan) -> None:
        changes.change(self, plan)

    def _landing(self) -> Room:
        """Spread a crowd, since all in a room perceive one another and its cost is their square."""
        if len(self.start.players) < self.settings.crowd:
            return self.start
        return self.random.choice(list(self.rooms.values()))

    def _locate(self, player: str) -> tuple[Player, Room]:
        found = self.players[player]
        assert found.room, "a player is always somewhere between happenings"
        return found, found.room
