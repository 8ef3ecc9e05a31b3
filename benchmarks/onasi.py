"""ONASI's findings on 2,000 games of the Wumpus World, and what they cost."""

import json
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, cpu_seconds, day, simulated, yardstick
from benchmarks.rows import Peer, Row
from mudserver.percepts import Header, LogWriter, Percept, read_log
from review.core.stream import Stream
from review.predictors.onasi import Onasi

GAMES = 2000
SEEDS = range(REPORTED_SEED, REPORTED_SEED + 5)


def scores(log: Path, *models: str) -> list[tuple[float, int]]:
    """Return each model's accuracy on the player's actions, in percent, and its states."""
    options = [word for model in models for word in ("--model", model)]
    done = cost("review", "run", log, "--predict", "actions", "--json", *options)
    return [(100 * run["accuracy"], run["states"]) for run in json.loads(done.output)["runs"]]


def findings() -> Iterator[Row]:
    models = "onasi:history=0:split=0:merge=0", "onasi:split=0:merge=0", "onasi:split=0", "onasi"
    by_seed = []
    for seed in SEEDS:
        log = simulated("--world", "wumpus", "--games", GAMES, "--seed", seed)
        (initial, _), (improved, states), (merged, left), (full, _), (ipam, _) = scores(
            log, *models, "ipam"
        )
        by_seed.append(
            (initial, improved - initial, 100 - 100 * left / states, merged - improved, full, ipam)
        )
    initial, history, removed, change, full, ipam = zip(*by_seed, strict=True)
    yield Row("The initial model's accuracy (paper: 88.97)", initial, "%", at_least=85)
    yield Row("Gain from the previous action (paper: 3.79)", history, "points", at_least=2)
    yield Row("States that merging removes (paper: about 50)", removed, "%", at_least=45)
    yield Row("Gain from merging", change, "points", at_least=-0.5)
    yield Row("Accuracy with its defaults", full, "%", peer=Peer("ipam", ipam))


def gain_from_splitting() -> float:
    """An agent enters a hall by one of two doors, and mostly paints it that door's colour."""
    log, random = SCRATCH / "doors.jsonl", Random(REPORTED_SEED)
    with LogWriter(log) as writer:
        for _ in range(GAMES):
            door, other = random.sample(["red", "blue"], 2)
            paint = door if random.random() < 0.9 else other
            writer.write(
                [
                    Header(1, "me"),
                    Percept(0, "+", "at", (door,)),
                    Percept(1, "A", "enter", ("me",)),
                    Percept(1, "-", "at", (door,)),
                    Percept(1, "+", "at", ("hall",)),
                    Percept(2, "A", "paint", ("me", paint)),
                ]
            )
    (whole, _), (split, _) = scores(log, "onasi:split=0,0.6")
    return split - whole


def simulate_and_review(games: int) -> float:
    log = SCRATCH / f"wumpus-{games}.jsonl"
    options = "--world", "wumpus", "--games", games, "--seed", REPORTED_SEED, "--out", log
    simulating = cost("wanderer", "simulate", *options)
    return (
        simulating.cpu + cost("review", "run", log, "--predict", "actions", "--model", "onasi").cpu
    )


def rows() -> Iterator[Row]:
    yield from findings()
    what = "Gain from `split=0.6` where the action depends on the previous state"
    yield Row(what, gain_from_splitting(), "points", at_least=10)
    once, tenfold = simulate_and_review(GAMES), simulate_and_review(10 * GAMES)
    what = "Simulating 2,000 games and reviewing them with `onasi`"
    yield Row(what, once / yardstick(), "yardsticks", at_most=1.5)
    yield Row("Ten times the games", tenfold / once, "times", at_most=12)
    stream = Stream.of(read_log(day()))
    seconds = cpu_seconds(lambda: Onasi().replay(stream), repeats=1)
    yield Row("`onasi` on every percept of a Paperville day", len(stream) / seconds, "percepts/s")
