"""What the planner makes of our own worlds, which it is told nothing about, and what that costs."""

import time
import tomllib
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from benchmarks.learning import SEEDS
from benchmarks.measure import REPORTED_SEED, SCRATCH, Cost, cost, simulated, yardstick
from benchmarks.rows import Peer, Row
from benchmarks.server_process import ServerProcess
from mudserver.game.wumpus import verbs as wumpus
from mudserver.percepts import Header, Percept, read_log

PLANNER = "--policy", "planner", "--avoid", "E die SELF", "--want"
HOUR = 3600
GAMES = 1000


class Life(NamedTuple):
    log: Path
    cost: Cost


def generated(*options: object) -> Path:
    path = SCRATCH / f"world{'-'.join(map(str, options))}.toml"
    cost("mudserver", "generate", *options, "--out", path)
    return path


def hourly(log: Path, event: str, start: int = 12, stop: int = 24) -> float:
    """Return how often the player had an event, an hour, between those hours."""
    header, *percepts = read_log(log)
    assert isinstance(header, Header)
    times = (
        it.t
        for it in percepts
        if isinstance(it, Percept) and (it.kind, it.name, it.args[0]) == ("E", event, header.player)
    )
    return sum(start * HOUR <= t < stop * HOUR for t in times) / (stop - start)


def lives(name: str, *options: object) -> list[Life]:
    def life(seed: int) -> Life:
        log = SCRATCH / f"{name}-{seed}.jsonl"
        log.unlink(missing_ok=True)
        return Life(log, cost("wanderer", "simulate", *options, "--seed", seed, "--out", log))

    with ThreadPoolExecutor(2) as pool:
        return [*pool.map(life, SEEDS)]


def dungeons() -> Iterator[Row]:
    worlds = {
        "Paperville": "paperville",
        "40 generated rooms": generated("--rooms", 40, "--seed", REPORTED_SEED),
        "a world with 3 locks": generated("--locks", 3, "--seed", REPORTED_SEED),
    }
    everywhere: list[Life] = []
    for name, world in worlds.items():
        day = partial(lives, name, "--world", world, "--duration", "24h")
        at_random, hunters = (
            [hourly(it.log, "offer") for it in day("--policy", policy)]
            for policy in ("random", "hunter")
        )
        everywhere += (ours := day(*PLANNER, "E offer SELF"))
        offers, what = [hourly(it.log, "offer") for it in ours], f"Offers an hour in {name}"
        if "locks" in name:
            yield Row(f"{what} (the hunter, {max(hunters):.0f})", offers, at_least=75)
        else:
            headline = "The planner's offers an hour, in the second half of its first day"
            peer = Peer("the scripted hunter", hunters)
            yield Row(
                what, offers, at_least=1, peer=peer, headline=headline * (name == "Paperville")
            )
        yield Row(f"A random player's, in {name}", at_random)
        yield Row(f"Deaths an hour in {name}", [hourly(it.log, "die") for it in ours], at_most=1)
    home, others = (
        [it.cost.cpu / yardstick() for it in its] for its in (everywhere[:5], everywhere[5:])
    )
    yield Row("A day in Paperville", home, "yardsticks", at_most=12)
    yield Row("A day in the others", others, "yardsticks")
    yield Row("Its memory", [it.cost.megabytes for it in everywhere], "MB", at_most=500)


def rotation() -> Iterator[Row]:
    monsters = tomllib.loads(files("worlds").joinpath("paperville.toml").read_text())["monsters"]
    changes = [
        f"--at=12h:monsters.{it['id']}.weakness={other['weakness']}"
        for it, other in zip(monsters, [*monsters[1:], monsters[0]], strict=True)
    ]
    ours = lives("rotation", "--duration", "15h", *changes, *PLANNER, "E offer SELF")
    shares = [hourly(it.log, "offer", 14, 15) / hourly(it.log, "offer", 9, 12) for it in ours]
    what = "Its third hour after all six weaknesses are rotated, over its three hours before"
    yield Row(what, shares, at_least=0.8)


def mean_score(log: Path) -> float:
    """Add up a Wumpus log by the game's own tariff."""
    total = games = bag = 0
    for entry in read_log(log):
        if isinstance(entry, Header):
            games, bag = games + 1, 0
        elif entry.kind == "E" and entry.name != "fail":
            bag += entry.name == "grab"
            points = {"die": wumpus.DEATH_POINTS, "climb": wumpus.GOLD_POINTS * bag}
            points |= dict.fromkeys(("kill", "miss"), wumpus.ARROW_POINTS)
            total += points.get(entry.name, 0) + wumpus.TURN_POINTS * (entry.name != "die")
    return total / games


def caves() -> Iterator[Row]:
    games = partial(lives, "caves", "--world", "wumpus", "--games", GAMES)
    theirs, at_random, ours = (
        [mean_score(it.log) for it in games(*options)]
        for options in ((), ("--policy", "random"), (*PLANNER, "E grab SELF"))
    )
    what = f"The planner's mean score in its first {GAMES:,} Wumpus games"
    yield Row(what, ours, at_least=350, headline=what)
    yield Row("The rule-based player's mean score in Wumpus games", theirs)
    yield Row("A random player's", at_random)


def live() -> Iterator[Row]:
    """Its first two hours are its slowest, since it is learning the most."""
    with ServerProcess("--speed", 100) as server:
        began = time.perf_counter()
        options = "--port", server.port, "--duration", "2h", "--seed", SEEDS[0]
        done = cost(
            "wanderer", "run", *options, *PLANNER, "E offer SELF", "--out", SCRATCH / "live"
        )
        speed = 7200 / (time.perf_counter() - began)
    yield Row("Live at speed 100: game seconds a second, with its start", speed, at_least=95)
    yield Row("Times that it was late", done.errors.count("was late"), at_most=0)


def rows() -> Iterator[Row]:
    simulated("--duration", "1m", *PLANNER, "E offer SELF")  # compiles the kernels
    yield from dungeons()
    yield from rotation()
    yield from caves()
    yield from live()
