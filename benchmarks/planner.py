"""What the planner makes of worlds that it is told nothing about, and what that costs."""

import time
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import review
from benchmarks import smithy
from benchmarks.measure import REPORTED_SEED, SCRATCH, Row, cost, show, simulated, yardstick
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


def dungeon(name: str, world: object, seeds: range) -> Iterator[Row]:
    ratios, rates, deaths, beyond, costs = [], [], [], [], []
    for seed in seeds:
        day = "--world", world, "--duration", "24h", "--seed", seed
        log = SCRATCH / f"{name}-{seed}.jsonl"
        costs.append(cost("wanderer", "simulate", *day, *PLANNER, "E offer SELF", "--out", log))
        ours, hunters = (
            second_half(log, "offer"),
            second_half(simulated(*day, "--policy", "hunter"), "offer"),
        )
        ratios.append(ours.total() / hunters.total())
        rates.append(ours.total() / 12)
        deaths.append(second_half(log, "die").total() / 12)
        beyond.append(len(ours.keys() - hunters.keys()))
    yield Row(f"{name}: offers an hour, in hours 12 to 24", fmean(rates))
    yield Row(f"{name}: over the hunter's, worst of {len(seeds)}", min(ratios), at_least=1)
    yield Row(f"{name}: deaths an hour then, worst", max(deaths), at_most=1)
    if "lock" in name:
        yield Row(f"{name}: kinds of treasure that only it offers, fewest", min(beyond), at_least=1)
    slowest = max(each.cpu for each in costs) / yardstick()
    yield Row(f"{name}: a day, slowest", slowest, "yardsticks", at_most=10)
    yield Row(f"{name}: its memory", max(each.megabytes for each in costs), "MB", at_most=500)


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
    yield Row(
        f"Wumpus World: mean score of its first {GAMES:,} games, worst of 3", min(ours), at_least=0
    )
    yield Row("The same, mean of 3", fmean(ours))
    yield Row("The rule-based player's", fmean(mean_score(simulated(*each)) for each in games))


def smithies() -> Iterator[Row]:
    for explains, name in (True, "The smithy"), (False, "One that gives no reason for a failure"):
        shares = []
        for seed in range(REPORTED_SEED, REPORTED_SEED + 5):
            factory = review.planner(smithy.WANT, verbs=smithy.VERBS)
            log = smithy.play(smithy.Smithy(seed, explains), factory, 6)
            shares.append(smithy.sales_an_hour(log, 5, 6) / smithy.masters_rate(seed))
        yield Row(
            f"{name}: sixth hour, over a master's rate, worst of 5", min(shares), at_least=0.6
        )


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
    cost(
        "wanderer",
        "simulate",
        "--duration",
        "1m",
        *PLANNER,
        "E offer SELF",
        "--out",
        SCRATCH / "warm",
    )
    yield from dungeon("Paperville", "paperville", SEEDS)
    yield from dungeon("19 rooms", generated("--rooms", 19, "--seed", REPORTED_SEED), SEEDS[:2])
    yield from dungeon("40 rooms", generated("--rooms", 40, "--seed", REPORTED_SEED), SEEDS[:2])
    yield from dungeon("3 locks", generated("--locks", 3, "--seed", REPORTED_SEED), SEEDS[:2])
    yield from caves()
    yield from smithies()
    yield from live()


if __name__ == "__main__":
    show(rows())
