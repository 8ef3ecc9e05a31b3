"""A bot that finds out which weapon each monster fears, hunts with it, and retreats when hurt."""

from random import Random

from wanderer.policies.explorer import Explorer
from wanderer.policies.view import kind_of

PATIENCE = 240.0  # seconds before a room is worth another look


class Hunter(Explorer):
    def __init__(self, player: str, random: Random) -> None:
        super().__init__(player, random)
        self.fears: dict[str, str] = {}  # for each kind of monster, the weapon that it fears
        self._useless: set[tuple[str, str]] = set()  # kinds of monster and weapon
        self._lairs: dict[str, set[str]] = {}  # the kinds of monster seen in each room
        self._armouries: dict[str, set[str]] = {}  # and of weapon, when last there
        self._shrine: str | None = None
        self._capacity = float("inf")
        self._discarded: set[str] = set()  # in this room, to make space
        # What it carries and what is here, kept until the sensations that give them change.
        self._load, self._scene = self.open["carrying"].copy(), self.open["location"].copy()
        self._monsters: list[str] = []
        self._weapons: list[str] = []
        self._arsenal: dict[str, str] = {}

    def notice(self, event: str, details: tuple[str, ...]) -> None:
        if event == "hit":
            monster, force = details
            for weapon in map(kind_of, self.mine("wielding")):
                if force == "mighty":
                    self.fears[kind_of(monster)] = weapon
                else:
                    self._useless.add((kind_of(monster), weapon))
        elif event == "fail" and details == ("get", "overloaded"):
            self._capacity = len(self.mine("carrying"))
        else:
            super().notice(event, details)

    def survey(self) -> None:
        came_from = self.here
        super().survey()
        if self.here != came_from:
            self._discarded.clear()
        if self.open["accepts"]:
            self._shrine = self.here
        if self.open["carrying"] != self._load:
            self._load = self.open["carrying"].copy()
            self._arsenal = {kind_of(weapon): weapon for weapon in self.carried("weapon")}
        if self.open["location"] != self._scene:
            self._scene = self.open["location"].copy()
            self._monsters, self._weapons = self.around("monster"), self.around("weapon")
            self._lairs.setdefault(self.here, set()).update(map(kind_of, self._monsters))
            self._armouries[self.here] = set(map(kind_of, self._weapons))

    def decide(self) -> str:
        arsenal = self._arsenal
        for foe in self.mine("fighting"):
            return self._fight(foe, arsenal)
        if command := self._gather(arsenal) or self.recover():
            return command
        for monster in self._monsters:
            if weapon := self.choose_weapon(monster, arsenal):
                return self._armed(weapon, f"attack {monster}")
        if self._shrine and self.carried("treasure"):
            return "offer" if self.here == self._shrine else self.travel(self._shrine.__eq__)
        if not self._untried and self.now - next(iter(self.last_visit.values())) < PATIENCE:
            return self.travel(None)  # a search could find nothing
        return self.travel(lambda room: self.unexplored(room) or self._promising(room, arsenal))

    def _fight(self, foe: str, arsenal: dict[str, str]) -> str:
        weapon = self.choose_weapon(foe, arsenal)
        health = self.open["health"]
        losing = (self.me, "hurt") in health and (foe, "healthy") in health
        if not weapon or losing or (self.me, "dying") in health:
            return "flee"
        return self._armed(weapon, f"consider {foe}")

    def _armed(self, weapon: str, command: str) -> str:
        return command if (self.me, weapon) in self.open["wielding"] else f"equip {weapon}"

    def choose_weapon(self, monster: str, arsenal: dict[str, str]) -> str | None:
        """Return the weapon for a monster that is here, or None to avoid it.

        The arsenal has one carried weapon of each kind, by kind.
        """
        return self._weapon_for(kind_of(monster), arsenal)

    def _weapon_for(self, monster: str, arsenal: dict[str, str]) -> str | None:
        """Return the weapon known to work, or else one not yet tried, if it is carried."""
        if monster in self.fears:
            return arsenal.get(self.fears[monster])
        return next(
            (arsenal[kind] for kind in arsenal if (monster, kind) not in self._useless), None
        )

    def _gather(self, arsenal: dict[str, str]) -> str | None:
        if len(self._scene) == 1 + len(self._monsters):  # nothing lies here
            return None
        wanted = self.around("treasure") if self._shrine else []
        wanted += [weapon for weapon in self._weapons if kind_of(weapon) not in arsenal]
        for thing in wanted:
            if thing in self._discarded:
                continue
            if len(self.mine("carrying")) < self._capacity:
                return f"get {thing}"
            for oldest in self.carried("weapon"):
                self._discarded.add(oldest)
                return f"drop {oldest}"
        return None

    def _promising(self, room: str, arsenal: dict[str, str]) -> bool:
        if self.now - self.last_visit.get(room, self.now) < PATIENCE:
            return False
        has_prey = any(self._weapon_for(monster, arsenal) for monster in self._lairs[room])
        return has_prey or not self._armouries[room] <= arsenal.keys()
