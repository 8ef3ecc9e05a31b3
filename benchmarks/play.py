"""Simulated play, as a log in memory."""

from collections.abc import Sequence
from pathlib import Path

from mudserver.percepts import Entry
from wanderer import PolicyFactory, simulate

HOUR = 3600
WORLDS = Path(__file__).with_name("worlds")


def played(
    policy: str | PolicyFactory,
    seed: int,
    hours: float,
    world: str | Path = "paperville",
    settings: Sequence[str] = (),
) -> list[Entry]:
    batches = simulate(world, seed=seed, policy=policy, duration=hours * HOUR, settings=settings)
    return [entry for batch in batches for entry in batch]
