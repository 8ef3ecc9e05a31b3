"""The Wumpus World's file. It gives only numbers: each game lays out a cave of its own."""

from collections.abc import Iterable
from typing import Annotated

from msgspec import Meta

from mudserver.game.world import Aims, Mistake, Plan, Table

Count = Annotated[int, Meta(ge=0, le=1000)]
Chance = Annotated[float, Meta(ge=0, le=1)]
DIRECTIONS = {"up": (0, 1), "right": (1, 0), "down": (0, -1), "left": (-1, 0)}
SHOTS = [f"shoot {direction}" for direction in DIRECTIONS]
SAFE_CELLS = 3  # the ladder's, and the two beside it


class Settings(Table, frozen=True):
    size: Annotated[int, Meta(ge=2, le=12)] = 4  # the largest fills a terminal's 80 columns
    pits: Count = 1
    obstacles: Count = 1
    wumpuses: Count = 2
    gold: Count = 2
    arrows: Count = 1
    miss: Chance = 0.1
    roam: Chance = 0.1


class WumpusPlan(Plan, frozen=True, kw_only=True):
    settings: Settings = Settings()

    @property
    def usual_aims(self) -> Aims:
        return Aims(want=("E grab SELF",), avoid=("E die SELF",))

    def commands(self) -> list[str]:
        return [*(f"go {direction}" for direction in DIRECTIONS), *SHOTS, "grab", "climb", "sit"]

    def sensations(self, player: str) -> Iterable[str]:
        for name, values in (
            *((direction, ("dark", "trodden", "rock")) for direction in DIRECTIONS),
            ("floor", ("ladder", "gold", "bare")),
            ("air", ("breeze", "still")),
            ("smell", ("stench", "damp")),
            (f"gold {player}", range(self.settings.gold + 1)),
            (f"arrows {player}", range(self.settings.arrows + 1)),
            ("player", (player,)),
        ):
            yield from (f"{name} {value}" for value in values)

    def mistakes(self) -> Iterable[Mistake]:
        settings = self.settings
        hazards = settings.pits + settings.obstacles + settings.wumpuses
        if hazards > (room := settings.size**2 - SAFE_CELLS):
            yield Mistake(
                ("settings", "size"),
                f"a cave of size {settings.size} has room for {room} pits, obstacles and "
                f"wumpuses in all, not {hazards}",
            )
