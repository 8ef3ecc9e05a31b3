"""The log of a player who types given commands."""

from functools import partial

from benchmarks.experts import Expert
from wanderer import simulate


def log_of(world, commands, seed=1):
    policy = partial(Expert, lambda _: iter([*commands, "look"]), {})
    batches = simulate(world, seed=seed, policy=policy, moves=len(commands))
    return [entry for batch in batches for entry in batch]
