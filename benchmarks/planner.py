"""What the planner makes of worlds that it is told nothing about, and what that costs."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import review
from benchmarks import smithy
from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, simulated, yardstick
from benchmarks.rows import Peer, Row
from benchmarks.server_process import ServerProcess
from mudserver.game.wumpus import verbs as wumpus
from mudserver.percepts import Header, Percept, read_log, without_serial

SEEDS = range(REPORTED_SEED, REPORTED_SEED + 3)
PLANNER = "--policy", "planner", "--avoid", "E die SELF", "--want"
HALF_DAY = 12 * 3600
GAMES = 1000


def generated(*options: object) -> Path:
    path = SCRATCH / f"world{'-'.join(map(str, options))}.toml"
    cost("mudserver", "generate", *options, "--out", path)
    return path


def second_half(log: Path, event: str) -> Counter[str]:
    """Count the player's events of one name in hours 12 to 24, by the kind of their last word."""
    header, *percepts = read_log(log)
    assert isinstance(header, Header)
    return Counter(
        without_serial(each.args[-1])
        for each in percepts
        if isinstance(each, Percept) and each.t >= HALF_DAY
        if (each.kind, each.name, each.args[0]) == ("E", event, header.player)
    )


def dungeons() -> Iterator[Row]:
    seed = "--seed", REPORTED_SEED
    worlds = {
        "Paperville": ("paperville", SEEDS),
        "19 generated rooms": (generated("--rooms", 19, *seed), SEEDS[:2]),
        "40 generated rooms": (generated("--rooms", 40, *seed), SEEDS[:2]),
        "a world with 3 locks": (generated("--locks", 3, *seed), SEEDS[:2]),
    }
    deaths, costs = [], []
    for name, (world, seeds) in worlds.items():
        offers = []
        for seed in seeds:
            day, log = (
                ("--world", world, "--duration", "24h", "--seed", seed),
                SCRATCH / f"{name}-{seed}.jsonl",
            )
            costs.append(cost("wanderer", "simulate", *day, *PLANNER, "E offer SELF", "--out", log))
            hunt = simulated(*day, "--policy", "hunter")
            offers.append([second_half(each, "offer") for each in (log, hunt)])
            deaths.append(second_half(log, "die").total() / 12)
        ours, hunters = ([each.total() / 12 for each in side] for side in zip(*offers, strict=True))
        headline = "The planner's offers an hour, in the second half of its first day"
        yield Row(
            f"Offers an hour in {name}",
            ours,
            at_least=1,
            peer=Peer("the scripted hunter", hunters),
            headline=headline * (name == "Paperville"),
        )
    beyond = [len(ours.keys() - hunters.keys()) for ours, hunters in offers]
    yield Row("Kinds of treasure there that only it offers", beyond, at_least=1)
    yield Row("Deaths an hour, in all these", deaths, at_most=1)
    yield Row("A day", [each.cpu / yardstick() for each in costs], "yardsticks", at_most=10)
    yield Row("Its memory", [each.megabytes for each in costs], "MB", at_most=500)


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
    games = [("--world", "wumpus", "--games", GAMES, "--seed", seed) for seed in SEEDS]
    ours = [mean_score(simulated(*each, *PLANNER, "E grab SELF")) for each in games]
    peer = Peer("the rule-based player", [mean_score(simulated(*each)) for each in games])
    what = f"The planner's mean score in its first {GAMES:,} Wumpus games"
    yield Row(what, ours, at_least=0, peer=peer, headline=what)


def smithies() -> Iterator[Row]:
    ours, masters = [], []
    for explains, seed in product(("yes", "no"), range(REPORTED_SEED, REPORTED_SEED + 5)):
        factory = review.planner(smithy.WANT, verbs=smithy.VERBS)
        log = smithy.play(factory, seed, 6, f"explains={explains}")
        ours.append(smithy.sales_an_hour(log, 5, 6))
        masters.append(smithy.masters_rate(seed))
    what = "Sales in a smithy's sixth hour, whether or not it says why a command fails"
    yield Row(what, ours, at_least=0.6, peer=Peer("a master", masters))


def live() -> Iterator[Row]:
    """Its first two hours are its slowest, since it is learning the most."""
    with ServerProcess("--speed", 100) as server:
        began = time.perf_counter()
        options = "--port", server.port, "--duration", "2h", "--seed", REPORTED_SEED
        done = cost(
            "wanderer", "run", *options, *PLANNER, "E offer SELF", "--out", SCRATCH / "live"
        )
        speed = 7200 / (time.perf_counter() - began)
    yield Row("Live at speed 100: game seconds a second, with its start", speed, at_least=95)
    yield Row("Times that it was late", done.errors.count("was late"), at_most=0)


def rows() -> Iterator[Row]:
    simulated("--duration", "1m", *PLANNER, "E offer SELF")  # compiles the kernels
    yield from dungeons()
    yield from caves()
    yield from smithies()
    yield from live()
