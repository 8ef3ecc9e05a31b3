"""A bot that maps the world from its own steps, then patrols it, stalest neighbour first."""

import math
from collections.abc import Callable
from random import Random

from wanderer.policies.random import RandomPolicy
from wanderer.policies.view import kind_of

NOISE = 0.08  # the share of commands chosen at random


class Explorer(RandomPolicy):
    def __init__(self, player: str, random: Random) -> None:
        super().__init__(player, random)
        self.here = ""
        self.ways: dict[str, dict[str, str | None]] = {}  # where exits lead, once taken
        self.last_visit: dict[str, float] = {}  # the stalest first
        self._untried: set[str] = set()  # rooms with an exit not yet taken
        self._heading: str | None = None  # the exit just taken
        self._route: dict[str, str] = {}  # the exit to take from each room on the way
        self._examined: set[str] = set()

    def notice(self, event: str, details: tuple[str, ...]) -> None:
        if event in ("go", "flee"):
            self._heading = details[0]
        elif event == "die":
            self._heading = None

    def act(self) -> str:
        self.survey()
        return super().act() if self.random.random() < NOISE else self.decide()

    def survey(self) -> None:
        """Remember where the last step led, and what is here."""
        came_from = self.here
        self.here = next(iter(self.open["place"]), ("",))[0]
        if self._heading:
            self.ways[came_from][self._heading], self._heading = self.here, None
            if came_from in self._untried:
                self._cross_off(came_from)
        self.last_visit.pop(self.here, None)
        self.last_visit[self.here] = self.now
        if self.here not in self.ways:
            self.ways[self.here] = dict.fromkeys(sorted(self.exits()))
            self._untried.add(self.here)
        for (way,) in self.open["locked"]:  # it knows nothing of keys, so a lock is a wall
            if way in self.ways[self.here]:
                del self.ways[self.here][way]
                self._cross_off(self.here)
                self._route = {}

    def decide(self) -> str:
        if self.mine("fighting"):
            return "flee"
        for thing in self.around("monster", "weapon", "treasure"):
            if kind_of(thing) not in self._examined:
                self._examined.add(kind_of(thing))
                return f"examine {thing}"
        return self.recover() or self.travel(self.unexplored if self._untried else None)

    def recover(self) -> str | None:
        """Rest until well, if hurt, away from monsters."""
        if self.mine("resting"):
            return "score"
        if (self.me, "healthy") in self.open["health"]:
            return None
        return self._step_on() if self.around("monster") else "rest"

    def unexplored(self, room: str) -> bool:
        return room in self._untried

    def travel(self, worth_a_visit: Callable[[str], bool] | None) -> str:
        """Take an untried exit, or a step towards the nearest room worth a visit, or any step."""
        if self.here not in self._route:
            self._route = {}
            if worth_a_visit and not self.unexplored(self.here):
                self._route = self._plan(worth_a_visit)
        return f"go {self._route.pop(self.here)}" if self._route else self._step_on()

    def _cross_off(self, room: str) -> None:
        if None not in self.ways[room].values():
            self._untried.discard(room)

    def _step_on(self) -> str:
        command, stalest = "look", math.inf
        for way, beyond in self.ways[self.here].items():
            if (visited := self.last_visit[beyond] if beyond else -1) < stalest:
                command, stalest = f"go {way}", visited
        return command

    def _plan(self, worth_a_visit: Callable[[str], bool]) -> dict[str, str]:
        came_by = {self.here: ("", "")}
        frontier = [self.here]
        for room in frontier:
            if room != self.here and worth_a_visit(room):
                route = {}
                while room != self.here:
                    room, direction = came_by[room]
                    route[room] = direction
                return route
            for direction, beyond in self.ways.get(room, {}).items():
                if beyond and beyond not in came_by:
                    came_by[beyond] = (room, direction)
                    frontier.append(beyond)
        return {}
