"""Who perceives what. The rules change things here and announce what happens."""

from collections.abc import Callable, Iterable
from itertools import filterfalse
from typing import Any

from mudserver.game.base import PLAYER_SERIAL, Game
from mudserver.game.dungeon.lessons import next_tip
from mudserver.game.dungeon.narration import narrate
from mudserver.game.dungeon.plan import DungeonPlan
from mudserver.game.dungeon.things import Player, Room, Thing
from mudserver.game.prose import Line, Style, line
from mudserver.percepts import MICROS, Header, Percept, Sensation, without_serial


class Stage(Game):
    """Attempts and events are sent at once, and sensations by `settle`: so A, E, `-`, `+`."""

    def __init__(self, plan: DungeonPlan, header: Header) -> None:
        super().__init__(header)
        self.plan = plan
        self.settings = plan.settings
        self.kinds = plan.kinds()
        self.has_locks = bool(plan.locked_ways())
        self.players: dict[str, Player] = {}
        self._serial = 0
        self._changed: dict[Thing, None] = {}
        self.room_ids = {site.id: self.identify(site.id) for site in plan.rooms}
        rooms = (Room(site, self.room_ids, plan.shrine) for site in plan.rooms)
        self.rooms = {room.id: room for room in rooms}
        self.start = self.rooms[self.room_ids[plan.start]]

    def identify(self, kind: str) -> str:
        """Return a new identifier, which no player can have."""
        self._serial += 1
        if str(self._serial).endswith(PLAYER_SERIAL):
            self._serial += 1
        return f"{kind}{self._serial}"

    def after(self, seconds: float, rule: Callable[..., None], *args: Any) -> None:
        """Call `rule(game, *args)` after a delay."""
        self.schedule(seconds, self._happen, rule, args)

    def about(self, seconds: float) -> float:
        """Vary a delay by up to a quarter, so that nothing keeps in step."""
        return seconds * (0.75 + 0.5 * self.random.random())

    def touch(self, thing: Thing) -> None:
        """Note that what is perceived of a thing, or by a player, may have changed."""
        self._changed[thing] = None

    def put(self, thing: Thing, room: Room | None) -> None:
        if thing.room:
            del thing.among(thing.room)[thing.id]
        if room:
            thing.among(room)[thing.id] = thing
        thing.room = room
        self._changed[thing] = None

    def attempt(self, room: Room, name: str, *args: str) -> None:
        if not room.players:
            return
        self.witnesses = [*room.players]
        percept = Percept(self.now / MICROS, "A", name, args)
        for observer in room.players:
            self._outboxes[observer].append(percept)

    def attempt_unseen(self, player: Player, name: str, *args: str) -> None:
        self._outboxes[player.id].append(Percept(self.now / MICROS, "A", name, (player.id, *args)))

    def event(self, room: Room, name: str, *args: str) -> None:
        if room.players:
            self._announce(room.players.values(), Percept(self.now / MICROS, "E", name, args))

    def event_for(self, observers: Iterable[Player], name: str, *args: str) -> None:
        self._announce(observers, Percept(self.now / MICROS, "E", name, args))

    def write(self, player: Player, text: str, style: Style = "plain") -> None:
        if player.reads:
            self._outboxes[player.id].append(line(text, style))

    def show(self, player: Player, lines: Iterable[Line]) -> None:
        """Send prose. Given a generator, it does no work for a player who does not read."""
        if player.reads:
            self._outboxes[player.id].extend(lines)

    def settle(self) -> None:
        """Bring everyone's open sensations up to date with the things touched.

        Only a touched player looks at a whole room again; bystanders share one difference.
        """
        changed, self._changed = self._changed, {}
        t = self.now / MICROS
        watched: dict[Room, tuple[list[Sensation], list[Sensation]]] = {}
        for thing in changed:
            left, room, before = thing.shown_in, thing.room, thing.shown
            thing.shown_in, thing.shown = room, thing.outward(room) if room else {}
            if left and len(left.players) > (thing.id in left.players):  # anyone else is there
                watched.setdefault(left, ([], []))[0].extend(before)
            if room and len(room.players) > (thing.id in room.players):
                watched.setdefault(room, ([], []))[1].extend(thing.shown)
        for thing in changed:
            if isinstance(thing, Player) and thing.room:
                self._outboxes[thing.id] += thing.senses.update(thing.perceivable(thing.room), t)
                if thing.reads and (tip := next_tip(thing, thing.room)):
                    self.write(thing, tip, "hint")
        for room in watched:
            if bystanders := [*filterfalse(changed.__contains__, room.players.values())]:
                self._tell(bystanders, *watched[room])

    def _tell(self, bystanders: list[Player], old: list[Sensation], new: list[Sensation]) -> None:
        t = self.now / MICROS
        ended = [sensation for sensation in old if sensation not in new]
        begun = {sensation: None for sensation in new if sensation not in old}
        percepts = [Percept(t, "-", *sensation) for sensation in ended]
        percepts += [Percept(t, "+", *sensation) for sensation in begun]
        if percepts:
            for player in bystanders:
                player.senses.apply(ended, begun)
                self._outboxes[player.id] += percepts

    def _announce(self, observers: Iterable[Player], event: Percept) -> None:
        readings: dict[str | None, Line | None] = {}  # all bystanders read the same
        for observer in observers:
            outbox = self._outboxes[observer.id]
            outbox.append(event)
            if observer.reads:
                you = observer.id if observer.id in event.args else None
                if you not in readings:
                    readings[you] = narrate(event, you, self._title)
                if reading := readings[you]:
                    outbox.append(reading)

    def _happen(self, rule: Callable[..., None], args: tuple[Any, ...]) -> None:
        rule(self, *args)
        if self._changed:
            self.settle()

    def _title(self, word: str) -> str:
        """Return how prose refers to a percept's argument."""
        if word in self.players:
            return self.players[word].name
        kind = self.kinds.get(without_serial(word)) if word[-1].isdigit() else None
        return f"the {kind.title}" if kind else word
