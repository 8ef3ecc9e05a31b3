"""The simulator beside Minigrid, and how it and the building commands grow with a world."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, cpu_seconds
from benchmarks.rows import Peer, Row
from mudserver.percepts import Percept, encode
from wanderer.simulate import simulate

DAY = 86_400
MINIGRID_STEPS = 10_000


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
    what: str, ours: Callable[[], float], least: float, theirs: Callable[[], float] = minigrid_rate
) -> Row:
    """Measure two rates in turn, since a machine's speed drifts, and keep the median pair."""
    pairs = sorted(((ours(), theirs()) for _ in range(3)), key=lambda pair: pair[0] / pair[1])
    rate, peers = pairs[1]
    return Row(what, rate, "steps/s", at_least=least, peer=Peer("Minigrid", peers))


def simulator_rate(world: str | Path, policy: str) -> float:
    """Return commands a CPU second over a day, with loading, the policy and encoding the log."""

    def play() -> None:
        for batch in simulate(world, seed=REPORTED_SEED, policy=policy, duration=DAY):
            encode(batch)

    commands = sum(
        isinstance(entry, Percept)
        and entry.kind == "A"
        and entry.args[0] == "spock86"
        and entry.name != "strike"  # blows follow by themselves
        for batch in simulate(world, seed=REPORTED_SEED, policy=policy, duration=DAY)
        for entry in batch
    )
    return commands / cpu_seconds(play)


def built(rooms: int) -> tuple[Path, float]:
    """Return a generated world, and the CPU time to generate, check and draw it."""
    path = SCRATCH / f"rooms-{rooms}.toml"
    generate = cost(
        "mudserver", "generate", "--rooms", rooms, "--seed", REPORTED_SEED, "--out", path
    )
    check, draw = cost("mudserver", "check", path), cost("mudserver", "map", "--world", path)
    return path, generate.cpu + check.cpu + draw.cpu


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
