"""The simulator beside Minigrid, and how it and the building commands grow with a world.

The large world of rules is a ring of rooms, each with a stone, a tree and a lamp on a timer. Its
step is the median of five days, after loading. A timer costs nothing while it waits, but costs its
work when it rings, even out of sight.
"""

import gc
import shutil
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random

import numpy as np

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, cpu_seconds
from benchmarks.play import WORLDS
from benchmarks.rows import Peer, Row
from mudserver.percepts import Entry, Percept, encode
from wanderer.simulate import simulate

DAY = 86_400
MINIGRID_STEPS = 10_000
ORCHARD_ROOMS = 1000


def minigrid_rate() -> float:
    """Return the steps a CPU second of a random agent in Minigrid's empty room."""
    from minigrid.envs import EmptyEnv

    environment, random = EmptyEnv(size=8), Random(REPORTED_SEED)
    environment.reset(seed=REPORTED_SEED)

    def walk() -> None:
        for _ in range(MINIGRID_STEPS):
            _, _, terminated, truncated, _ = environment.step(random.randrange(7))
            if terminated or truncated:
                environment.reset()

    return MINIGRID_STEPS / cpu_seconds(walk)


def side_by_side(
    what: str,
    ours: Callable[[], float],
    least: float,
    theirs: Callable[[], float] = minigrid_rate,
    peer: str = "Minigrid",
) -> Row:
    """Measure two rates in turn, since a machine's speed drifts, and keep the median pair."""
    pairs = sorted(((ours(), theirs()) for _ in range(3)), key=lambda pair: pair[0] / pair[1])
    rate, peers = pairs[1]
    return Row(what, rate, "steps/s", at_least=least, peer=Peer(peer, peers))


def commands_in(batches: Iterable[list[Entry]]) -> int:
    return sum(
        isinstance(entry, Percept)
        and entry.kind == "A"
        and entry.args[0] == "spock86"
        and entry.name != "strike"  # blows follow by themselves
        for batch in batches
        for entry in batch
    )


def simulator_rate(world: str | Path, policy: str) -> float:
    """Return commands a CPU second over a day, with loading, the policy and encoding the log."""

    def play() -> None:
        for batch in simulate(world, seed=REPORTED_SEED, policy=policy, duration=DAY):
            encode(batch)

    commands = commands_in(simulate(world, seed=REPORTED_SEED, policy=policy, duration=DAY))
    return commands / cpu_seconds(play)


def built(rooms: int) -> tuple[Path, float]:
    """Return a generated world, and the CPU time to generate, check and draw it."""
    path = SCRATCH / f"rooms-{rooms}.toml"
    generate = cost(
        "mudserver", "generate", "--rooms", rooms, "--seed", REPORTED_SEED, "--out", path
    )
    check, draw = cost("mudserver", "check", path), cost("mudserver", "map", "--world", path)
    return path, generate.cpu + check.cpu + draw.cpu


def orchard(rooms: int) -> Path:
    """Write a world of rules: a ring of rooms, each with a stone, a tree and a lamp."""
    facts = "".join(
        f"way room{n} east room{(n + 1) % rooms}, item stone{n}, tree tree{n}, ripe tree{n}, "
        f"lamp lamp{n}, location stone{n} room{n}, location tree{n} room{n}, "
        f"location lamp{n} room{n}\n"
        for n in range(rooms)
    )
    shutil.copy(WORLDS / "orchard.part.toml", SCRATCH)
    (path := SCRATCH / f"orchard-{rooms}.toml").write_text(
        'format = 1\ngame = "rules"\nname = "orchard"\ninclude = ["rooms", "orchard.part.toml"]\n'
        f'facts = """\nlocation SELF room0\n{facts}"""\n'
        "settings = { lamp = 1_000_000_000 }\n"  # so that the lamps' timers only wait
    )
    return path


def start_and_step(world: Path, settings: Sequence[str]) -> tuple[float, float]:
    """Return the CPU time up to a day's first batch, and then that of each random command."""
    gc.collect()
    began = time.process_time()
    batches = simulate(world, seed=REPORTED_SEED, duration=DAY, settings=settings)
    next(batches)
    loaded, steps = time.process_time(), commands_in(batches)
    return loaded - began, (time.process_time() - loaded) / steps


def orchards() -> Iterator[Row]:
    worlds = orchard(ORCHARD_ROOMS), orchard(10 * ORCHARD_ROOMS)

    def medians(*settings: str) -> np.ndarray:
        return np.median([[start_and_step(it, settings) for it in worlds] for _ in range(5)], 0).T

    def beside(what: str, costs: np.ndarray, unit: str, at_most: float | None = None) -> Row:
        peer = Peer(f"{ORCHARD_ROOMS:,} rooms", costs[0])
        return Row(what, costs[1], unit, at_most=at_most, peer=peer)

    starts, steps = medians()
    yield beside(f"A step in {10 * ORCHARD_ROOMS:,} rooms of rules", steps * 1e6, "µs", 1.2)
    yield beside("Loading and starting that world", starts, "s")
    _, steps = medians(f"lamp={DAY // 3}")
    yield beside("A step, where each room's lamp changes six times a day", steps * 1e6, "µs")


def rows() -> Iterator[Row]:
    large, large_seconds = built(2000)
    for what, world, policy in (
        ("random bot in Paperville", "paperville", "random"),
        ("random bot in 2,000 rooms", large, "random"),
        ("explorer in Paperville", "paperville", "explorer"),
        ("hunter in Paperville", "paperville", "hunter"),
    ):
        row = side_by_side(f"Simulating the {what}", partial(simulator_rate, world, policy), 2)
        is_extreme = world == "paperville" and policy != "explorer"
        yield row._replace(headline=row.what * is_extreme)
    yield Row("Generating, checking and mapping 2,000 rooms", large_seconds, "s")
    yield Row("Ten times the rooms", built(20_000)[1] / large_seconds, "times", at_most=12)
    for world in "lighthouse", "bakery", "croft":
        what = f"Simulating the random bot in the {world}"
        yield side_by_side(what, partial(simulator_rate, world, "random"), 1)
    yield from orchards()
