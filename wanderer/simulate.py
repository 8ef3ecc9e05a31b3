"""The driver that does not wait: a policy plays a game in this process, as fast as it can."""

import math
import os
from collections.abc import Iterator, Sequence

import msgspec

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.game.base import Game
from mudserver.percepts import MICROS, Entry, Header, Percept
from wanderer.policies import Options, Player, Policy, PolicyFactory
from wanderer.policies.base import next_command, next_pause, policy_random

NAME = "spock"
BATCH = 4096  # entries


def simulate(
    world: str | os.PathLike[str] = "paperville",
    *,
    seed: int,
    policy: str | PolicyFactory | Player | None = None,
    options: Options | None = None,
    duration: float | None = None,
    percepts: int | None = None,
    games: int | None = None,
    settings: Sequence[str] = (),
) -> Iterator[list[Entry]]:
    """Return a log in batches, up to the first limit reached; `duration` is in game seconds.

    The policy is a name, with any `options` that it takes, or a factory.
    Mistakes in the arguments are raised by the call, before any batch is asked for.

    >>> [header, *log] = next(simulate(seed=7, percepts=3))
    >>> header.player, [str(percept) for percept in log]
    ('spock86', ['+ place Paperville1', '+ exit north', '+ exit east'])
    """
    limits = {"duration": duration, "percepts": percepts, "games": games}
    if all(limit is None for limit in limits.values()):
        raise UserError("say how long to play: give --duration, --percepts or --games")
    for option, limit in limits.items():
        if limit is not None and not 0 < limit < math.inf:
            raise UserError(f"--{option} must be more than 0")
    loaded = load_world(world, settings)
    if loaded.plan.endless and not (duration or percepts):
        raise UserError(f"a game in {loaded.name} never ends: give --duration or --percepts")
    player = policy if isinstance(policy, Player) else Player(policy, options)
    name = player.check(loaded.header)
    end = math.inf if duration is None else round(duration * MICROS)
    batches = _play(loaded.new_game(seed), name, player, seed, end, games or math.inf)
    return _first(percepts, batches) if percepts else batches


def _play(
    game: Game, name: str, bot: Player, seed: int, end: float, games: float
) -> Iterator[list[Entry]]:
    """Go round as a client does: perceive, pause, perceive, act."""
    random = policy_random(seed)
    player = game.join(NAME)
    batch: list[Entry] = []
    policy: Policy
    paused = False
    while True:
        for output in game.collect().get(player, ()):
            if isinstance(output, Header):
                if (games := games - 1) < 0:
                    end = 0
                    break
                batch.append(msgspec.structs.replace(output, policy=name, policy_seed=seed))
                policy, paused = bot.begin(output, random), False
            elif isinstance(output, Percept):
                batch.append(output)
                policy.perceive(output)
        if game.now >= end:
            yield batch
            return
        if len(batch) >= BATCH:
            yield batch
            batch = []
        if paused:
            game.command(player, next_command(policy))
        else:
            game.advance(int(min(end, game.now + round(next_pause(policy) * MICROS))))
        paused = not paused


def _first(percepts: int, batches: Iterator[list[Entry]]) -> Iterator[list[Entry]]:
    for batch in batches:
        for position, entry in enumerate(batch):
            percepts -= isinstance(entry, Percept)
            if not percepts:
                yield batch[: position + 1]
                return
        yield batch
