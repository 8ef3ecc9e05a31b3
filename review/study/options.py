"""What a study or a comparison can be told. The fields double as command-line options."""

from dataclasses import dataclass
from typing import Annotated, Literal

from cyclopts import Parameter

from mudserver.common.command_line import Files
from mudserver.common.errors import UserError

SIZES = "1000,3000,10000,25000,50000,75000,485000"
MAX_DAYS = 1000  # the size series takes the seeds after these
MAX_SEEDS, MAX_GAMES = 1000, 10**9
ONLY_FOR = {
    **dict.fromkeys(("days", "sizes", "thesis_only", "baselines"), ("thesis",)),
    **dict.fromkeys(("policy", "model"), ("thesis", "onasi")),
    **dict.fromkeys(("lives", "want", "avoid"), ("planner",)),
    "games": ("onasi",),
}
Repeated = Annotated[tuple[str, ...], Parameter(show_default=False)]
# A pattern may begin with a dash, as `- locked north` does.
Patterns = Annotated[Repeated, Parameter(allow_leading_hyphen=True)]


@dataclass(frozen=True, kw_only=True)
class Design:
    paper: Literal["thesis", "onasi", "planner"] = "thesis"
    """Poor's thesis, Sandanayake and Cook's paper on a player's actions, or our planner."""
    world: str | None = None
    """A built-in world or a world file. By default paperville or, for onasi, wumpus."""
    set: Repeated = ()
    """KEY=VALUE, to override a setting of the world. Repeat it for more."""
    policy: str | None = None
    """Who plays: random, brawler, hunter, explorer or module:name. By default, the game's own."""
    seed: int = 1001
    """Of the first log; the others count on from it."""
    days: int = 15
    """How many logs the models are compared on."""
    duration: str = "24h"
    """The game time in each day or life or, for onasi, in each of the hunter's logs."""
    sizes: str = SIZES
    """The percepts in each log of the size series, or none."""
    games: int = 2000
    """How many games the onasi study plays."""
    lives: int = 3
    """How many times the planner starts from nothing."""
    want: Patterns = ()
    """A pattern for the planner to bring about. By default, offering treasure or grabbing gold."""
    avoid: Patterns = ()
    """One for it to keep from happening. By default, its death."""
    model: Repeated = ()
    """Run this in place of the usual models or, for onasi, of the hunter's. Repeat it for more."""
    thesis_only: bool = False
    """Run vomm and lut alone, without hybrid, ppm and kneser-ney."""
    baselines: bool = False
    """Run ctw, lz78, lz-ms and pst too."""

    def __post_init__(self) -> None:
        for name, papers in ONLY_FOR.items():
            if self.paper not in papers and getattr(self, name) != getattr(Design, name):
                option = name.replace("_", "-")
                raise UserError(f"--{option} is only for --paper {' or '.join(papers)}")
        if not 1 <= self.lives <= MAX_DAYS:
            raise UserError(f"--lives is from 1 to {MAX_DAYS}; got {self.lives}")
        if self.thesis_only and (self.model or self.baselines):
            raise UserError("--thesis-only cannot go with --model or --baselines")
        if not 1 <= self.days <= MAX_DAYS:
            raise UserError(f"--days is from 1 to {MAX_DAYS}; got {self.days}")
        if self.games < 20:
            raise UserError(f"--games is 20 or more, for 20 folds; got {self.games}")
        if not all(size.isdecimal() and len(size) < 12 and int(size) for size in self._sizes):
            raise UserError(f"--sizes is a list such as 1000,3000, or none; got {self.sizes}")

    @property
    def size_series(self) -> list[int]:
        return sorted({int(size) for size in self._sizes})

    @property
    def _sizes(self) -> list[str]:
        return [] if self.sizes == "none" else [size.strip() for size in self.sizes.split(",")]


@dataclass(frozen=True, kw_only=True)
class Experiment:
    policy: Repeated = ()
    """An agent: random, brawler, hunter, explorer, wumpus, planner or module:name. Repeat it."""
    world: Annotated[Repeated, Parameter(consume_multiple=1)] = ()
    """By default paperville. Repeat it, or use wildcards, for a game in each, round and round."""
    set: Repeated = ()
    """KEY=VALUE, to override a setting of the worlds. Repeat it for more."""
    seeds: int = 5
    """How many runs each policy has."""
    seed: int = 1001
    """Of the first run; the others count on from it."""
    duration: str | None = None
    """The game time in a run, such as 10m or 24h. Scores are then by the hour."""
    games: int | None = None
    """Or the games in a run. Scores are then by the game."""
    moves: int | None = None
    """Cut each game short after this many commands. Give it if a policy may never finish."""
    want: Patterns = ()
    """A pattern that counts, by default "E win SELF". Policies that take it are told of it."""
    avoid: Patterns = ()
    """A pattern to count apart, such as "E die SELF". Likewise."""
    learn: Files | None = None
    """A log for the policies that take one to learn from first. Repeat it for more."""

    def __post_init__(self) -> None:
        if not 1 <= self.seeds <= MAX_SEEDS:
            raise UserError(f"--seeds is a count, from 1 to {MAX_SEEDS}; got {self.seeds}")
        if self.games is not None and not 1 <= self.games <= MAX_GAMES:
            raise UserError(f"--games is from 1 to {MAX_GAMES:,}; got {self.games}")
