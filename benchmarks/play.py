"""Simulated play, as a log in memory."""

from pathlib import Path

from mudserver.percepts import Entry
from wanderer import simulate

HOUR = 3600


def played(policy: str, seed: int, hours: float, world: str | Path = "paperville") -> list[Entry]:
    batches = simulate(world, seed=seed, policy=policy, duration=hours * HOUR)
    return [entry for batch in batches for entry in batch]
