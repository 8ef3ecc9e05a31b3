"""The driver that does not wait: policies play games in this process, as fast as they can."""

import math
import warnings
from bisect import bisect
from collections.abc import Iterator, Mapping, Sequence
from itertools import cycle
from random import Random
from typing import Any, overload

from mudserver.common.durations import spelled
from mudserver.common.errors import UserError
from mudserver.game.base import player_id
from mudserver.percepts import MICROS, Entry, encode
from mudserver.percepts.percept import Header, Simulation
from mudserver.percepts.reader import MAX_LINE_BYTES
from wanderer.policies import Choice, Options, players
from wanderer.series import Series, Worlds
from wanderer.turns import NEVER, Bot, take_turns

NAME = "spock"
Batches = dict[str, list[Entry]]  # by each bot's name


@overload
def simulate(world: Worlds = ..., *, bots: None = ..., **rest: Any) -> Iterator[list[Entry]]: ...
@overload
def simulate(
    world: Worlds = ..., *, bots: Mapping[str, Choice], **rest: Any
) -> Iterator[Batches]: ...
def simulate(  # type: ignore[misc]
    world: Worlds = "paperville",
    *,
    seed: int,
    policy: Choice = None,
    bots: Mapping[str, Choice] | None = None,
    options: Options | None = None,
    duration: float | None = None,
    percepts: int | None = None,
    games: int | None = None,
    moves: int | None = None,
    settings: Sequence[str] = (),
    at: Sequence[str] = (),
) -> Iterator[list[Entry]] | Iterator[Batches]:
    """Return a log in batches, up to the first limit reached; `duration` is in game seconds.

    The policy is a name, with any `options` that it takes, or a factory. With `bots`, which gives
    each name its policy, the batches come in dicts, by name.
    Mistakes in the arguments are raised by the call, before any batch is asked for.

    >>> [header, *log] = next(simulate(seed=7, percepts=3))
    >>> header.player, [str(percept) for percept in log]
    ('spock86', ['+ place Paperville1', '+ exit north', '+ exit east'])
    """
    series, named = Series(world, settings, at), lineup(policy, [*(bots or {}).items()])
    run = Run(series, named, options or {}, seed, duration, percepts, games, moves)
    return iter(run) if bots else (batches[NAME] for batches in run)


def lineup(policy: Choice, bots: Sequence[tuple[str, Choice]]) -> dict[str, Choice]:
    """Return each bot's policy, from one policy or from pairs of a name and a policy."""
    if policy and bots:
        raise UserError("give --policy for one bot, or --bot NAME=POLICY for each, and not both")
    named = dict(bots or [(NAME, policy)])
    if len({player_id(name) for name in named}) < len(bots):
        raise UserError("each --bot needs a name of its own")
    return named


class Run:
    """A simulation that has been checked, and is played as its batches are asked for."""

    def __init__(
        self,
        series: Series,
        policies: Mapping[str, Choice],
        options: Options,
        seed: int,
        duration: float | None,
        percepts: int | None,
        games: int | None,
        moves: int | None,
    ) -> None:
        limits = {"duration": duration, "percepts": percepts, "games": games, "moves": moves}
        for option, limit in limits.items():
            if limit is not None and not 0 < limit < math.inf:
                raise UserError(f"--{option} must be more than 0")
        percepts, games, moves = (count and math.ceil(count) for count in (percepts, games, moves))
        self.seed, self._series, self._moves = seed, series, moves
        self._games = games or (math.inf if duration or percepts else len(series.worlds))
        self._end = NEVER if duration is None else round(duration * MICROS)
        self._now = 0  # the game time of all games together
        self._check_reach(bool(duration or percepts))
        hired = dict(zip(policies, players([*policies.values()], options), strict=True))
        self.bots = [
            Bot(name, player, _nth_seed("bot", number, seed), percepts or math.inf)
            for number, (name, player) in enumerate(hired.items())
        ]
        simulation = Simulation(
            seed=seed,
            worlds=series.loaded(),
            bots=tuple((name, player.reference) for name, player in hired.items()),
            duration=duration and float(duration),
            percepts=percepts,
            games=games,
            moves=moves,
            at=series.at,
        )
        for player in hired.values():
            player.first_keys["simulation"] = simulation
            for world in series.worlds:
                player.check(world.header)
        if len(encode([Header(1, **player.first_keys)])) > MAX_LINE_BYTES // 2:
            limit = MAX_LINE_BYTES >> 11
            raise UserError(f"the names of so many files fill over {limit} KiB, a header's limit")

    def __iter__(self) -> Iterator[Batches]:
        for _ in self._play():
            yield {bot.name: bot.hand_over() for bot in self.bots}
            if all(bot.percepts == bot.max_percepts for bot in self.bots):
                break
        else:
            yield {bot.name: bot.hand_over() for bot in self.bots}
        for bot in self.bots:
            bot.player.end()
        if (last := max(self._series.times, default=0)) > self._now:
            ended, due = spelled(self._now / MICROS), spelled(last / MICROS)
            warnings.warn(f"the run ended at {ended}, before the change at {due}", stacklevel=2)

    @property
    def share_done(self) -> float:
        percepts = min(bot.percepts / bot.max_percepts for bot in self.bots)
        games = min(bot.episodes - 1 for bot in self.bots) / self._games
        return max(self._now / self._end, percepts, games)

    def _check_reach(self, is_cut_off: bool) -> None:
        """Refuse a run that would never end, or never come to all that it was given."""
        worlds = self._series.worlds
        for number, world in enumerate(worlds, 1):
            if world.plan.endless and not self._moves:
                if number < len(worlds):
                    raise UserError(f"a game in {world.name} never ends: give --moves to go on")
                if not is_cut_off:
                    advice = "give --duration, --percepts or --moves"
                    raise UserError(f"a game in {world.name} never ends: {advice}")
        if max(self._series.times, default=-1) >= self._end:
            raise UserError("each --at must come before the end of --duration")

    def _play(self) -> Iterator[None]:
        series, lots = self._series, Random(f"turns {self.seed}")
        stops = [*series.times, self._end]
        # Left to itself, a lone world goes on to its next game, as it does on a server.
        goes_on = len(series.worlds) == 1 and not self._moves
        for number, versions in enumerate(cycle(series.versions)):
            began, changes = self._now, bisect(series.times, self._now)
            game = versions[changes].new_game(_nth_seed("game", number, self.seed))
            for bot in self.bots:
                bot.join(game, self._games if goes_on else 1, self._moves or math.inf)
            while True:
                for _ in take_turns(game, self.bots, stops[changes] - began, lots):
                    self._now = began + game.now
                    yield
                self._now = began + game.now
                if self._now >= self._end or all(bot.due == NEVER for bot in self.bots):
                    break
                changes += 1
                game.change(versions[changes].plan)
            if goes_on or self._now >= self._end or number + 1 == self._games:
                return


def _nth_seed(what: str, number: int, seed: int) -> int:
    """The first has the run's own seed. With `seed + number`, two runs would share their games."""
    return Random(f"{what} {number} of {seed}").getrandbits(53) if number else seed  # exact in JSON
