"""The Wumpus World as its drivers see it. Each player has a cave of its own."""

from collections.abc import Sequence

import msgspec

from mudserver.game.base import Exit, Game, Place, Progress, Vitals
from mudserver.game.commands import Refusal, commands_for
from mudserver.game.prose import Line, line
from mudserver.game.senses import Senses
from mudserver.game.wumpus import scenery
from mudserver.game.wumpus.cave import LADDER, Cave, around
from mudserver.game.wumpus.plan import SHOTS, WumpusPlan
from mudserver.game.wumpus.verbs import COMPASS, VERBS, Caver, Record
from mudserver.percepts import MICROS, Header


class WumpusWorld(Game):
    title = scenery.TITLE

    def __init__(self, plan: WumpusPlan, header: Header) -> None:
        super().__init__(msgspec.structs.replace(header, verbs=VERBS.acting()))
        self.settings = plan.settings
        self.players: dict[str, Caver] = {}

    def join(self, name: str, *, reads: bool = False, progress: Progress | None = None) -> str:
        player = self.newcomer(name)
        cave, record = Cave(self.settings, self.random), msgspec.convert(progress or {}, Record)
        caver = self.players[player] = Caver(
            player, self.settings, self.random, cave, record, reads
        )
        self._begin(caver, scenery.WELCOME)
        return player

    def leave(self, player: str, *, keeps: bool = False) -> None:
        del self.players[player]

    def command(self, player: str, text: str) -> None:
        if not text.strip():
            return
        caver, verb = self.players[player], "fumble"
        caver.time, caver.output = self.now / MICROS, self._outboxes[player]
        before = len(caver.output)
        try:
            verb, rule, words = VERBS.parse(text)
            rule(caver, words)
        except Refusal as refusal:
            if len(caver.output) == before:
                caver.attempt(verb)
            caver.event("fail", verb, refusal.cause)
            caver.tell(refusal.message)
        if caver.finished:
            caver.cave, caver.senses = Cave(self.settings, self.random), Senses()
            caver.finished = False
            self._begin(caver, (line(""), line(f"Cave {caver.record.games + 1}", "title")))

    def actions(self, player: str) -> list[str]:
        cave = self.players[player].cave
        actions = [*commands_for("go", cave.trodden[cave.at].ways)]
        if cave.arrows:
            actions += SHOTS
        if cave.at in cave.gold:
            actions.append("grab")
        if cave.at == LADDER:
            actions.append("climb")
        actions.append("sit")
        return actions

    def shortcuts(self, player: str) -> list[str]:
        return [action for action in self.actions(player) if action not in (*SHOTS, "sit")]

    def verbs(self) -> dict[str, str]:
        return VERBS.help()

    def vitals(self, player: str) -> Vitals:
        cave = self.players[player].cave
        return Vitals(1, 1, f"gold {cave.bag}, arrows {cave.arrows}")

    def place(self, player: str) -> Place:
        cave = self.players[player].cave
        (x, y), number = cave.at, cave.number(cave.at)
        exits = (
            Exit(way, point[0], cave.number(around(cave.at)[way]))
            for point, way in COMPASS.items()
            if way in cave.trodden[cave.at].ways
        )
        return Place(f"cell{number}", number, f"Cell {x},{y}", tuple(exits))

    def map(self, player: str) -> Sequence[Line]:
        return scenery.explored(self.players[player].cave)

    def score(self, player: str) -> int:
        return self.players[player].record.points

    def progress(self, player: str) -> Progress:
        return msgspec.structs.asdict(self.players[player].record)

    def _begin(self, caver: Caver, opening: Sequence[Line]) -> None:
        caver.time, caver.output = self.now / MICROS, self._outboxes[caver.id]
        caver.output.append(self.header(caver.id))
        caver.sense()
        if caver.reads:
            caver.output += (*opening, *scenery.view(caver.cave), scenery.KEY)
