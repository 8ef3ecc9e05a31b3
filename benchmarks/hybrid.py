"""The hybrid against the best of the other predictors, on worlds and seeds kept out of tuning.

The transformer on Sepsis is logicsponge-processmining's, which splits cases 70/15/15. We train on
70% and score the rest, ends included, with no feature columns. Our margin there is within the
spread between splits.
"""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

from benchmarks.measure import SCRATCH, cost, day, simulated, yardstick
from benchmarks.rows import Peer, Row
from review.core.options import Protocol, Reading
from review.evaluation.plan import plan
from review.evaluation.run import Run, run_all
from review.predictors.specs import parse_specs
from review.sources import read_stream

DAYS = (1001, 1002, 1003)
GENERATED = ((40, 1001), (200, 1002))  # rooms and seed
VOMM = "vomm:order=1..15"
BASELINES = (
    "kneser-ney:order=3,5,8,10,12,16",
    "ppm:order=2..5",
    "ctw:order=4,8,12,16",
    "pst:order=3,5,8",
    "lz-ms",
    "lz78",
)


def runs(path: Path, *models: str, format: str | None = None, **protocol: object) -> list[Run]:
    folds = plan(read_stream(path, Reading(format=format)), Protocol(**protocol))
    return [run for run, _ in run_all(parse_specs(models), folds)]


def best(key: str, contenders: list[Run]) -> float:
    values = [value for run in contenders if (value := run.scores()[key]) is not None]
    return min(values) if key == "bits" else max(values)


def world_bits(contenders: list[Run]) -> float:
    values = (run.scores()["by_origin"]["world"]["bits"] for run in contenders)
    return min(value for value in values if value is not None)


def lead(name: str, logs: list[Path], headline: str = "", **protocol: object) -> Row:
    """Compare bits on the world's percepts, since nothing can foresee a bot's own dice."""
    ours, theirs = (
        statistics.mean(world_bits(runs(log, *models, **protocol)) for log in logs)
        for models in (["hybrid"], BASELINES)
    )
    return Row(name, ours, "bits", peer=Peer("the best baseline", theirs), headline=headline)


def worlds() -> Iterator[Row]:
    days = [day(seed) for seed in DAYS]
    yield lead("Random bot", days, "Predicting the world, in the random bot's days")
    by_kind = "The same, with serial numbers dropped for every model"
    yield lead("Random bot, by kind", days[:1], by_kind, identity="kind")
    brawls = [simulated("--duration", "24h", "--seed", s, "--policy", "brawler") for s in DAYS]
    yield lead("Brawler", brawls, "Predicting the world, in the brawler's days")
    for rooms, seed in GENERATED:
        world = SCRATCH / f"{rooms}-rooms.toml"
        cost("mudserver", "generate", "--rooms", rooms, "--seed", seed, "--out", world)
        log = simulated("--world", world, "--duration", "24h", "--seed", seed)
        yield lead(f"The world, for the random bot in {rooms} rooms", [log])
    for policy in ("hunter", "explorer"):
        log = simulated("--duration", "24h", "--seed", DAYS[0], "--policy", policy)
        yield lead(f"The world, for the {policy}", [log])
    ours, theirs = (best("average_probability", runs(days[0], model)) for model in ("hybrid", VOMM))
    yield Row("Average probability over all of a day", ours, peer=Peer("the best vomm", theirs))
    games = simulated("--world", "wumpus", "--games", 2000, "--seed", DAYS[0])
    ours, onasi = (best("accuracy", runs(games, m, predict="actions")) for m in ("hybrid", "onasi"))
    yield Row("Accuracy on a Wumpus player's actions", ours, at_least=1, peer=Peer("onasi", onasi))


def markov_sources() -> Iterator[Row]:
    """The hardest case: there is nothing to learn but the counts."""
    random, figures = Random(DAYS[0]), []
    for size, order in (8, 0), (100, 1), (12, 2), (6, 3):
        weights = defaultdict(lambda size=size: [random.gammavariate(0.3, 1) for _ in range(size)])
        symbols = [0] * order
        for _ in range(50_000):
            symbols += random.choices(range(size), weights[tuple(symbols[len(symbols) - order :])])
        path = SCRATCH / "markov.txt"
        path.write_text("\n".join(map(str, symbols)))
        models = "hybrid", "kneser-ney", f"kneser-ney:order={order}"
        figures.append([best("bits", runs(path, model)) for model in models])
    ours, usual, told = zip(*figures, strict=True)
    what = "Markov sources of orders 0 to 3"
    yield Row(what, ours, "bits", at_most=1, peer=Peer("kneser-ney", usual))
    yield Row(what, ours, "bits", peer=Peer("kneser-ney, told the order", told))


def public_data(folder: Path) -> Iterator[Row]:
    for names, format in (("bib", "paper1", "progc"), "bytes"), (("bib",), "words"):
        ours, theirs = (
            [best("bits", runs(folder / "calgary" / name, model, format=format)) for name in names]
            for model in ("hybrid", "kneser-ney:order=1..8")
        )
        what = f"Calgary's {', '.join(names)}, as {format}"
        yield Row(what, ours, "bits", at_most=1, peer=Peer("the best kneser-ney", theirs))
    for name in ("helpdesk", "sepsis"):
        path = folder / f"{name}.csv"
        ours, theirs = (best("accuracy", runs(path, model)) for model in ("hybrid", VOMM))
        yield Row(
            f"Accuracy on {name}, online", ours, at_least=1, peer=Peer("the best vomm", theirs)
        )
    split = {"train": 0.7, "by_episode": True, "end": "score"}
    accuracies = [
        best("accuracy", runs(folder / "sepsis.csv", "hybrid", shuffle=seed, **split))
        for seed in range(1001, 1006)
    ]
    what, peer = "Accuracy on sepsis, five random splits", Peer("a published transformer", 0.658)
    yield Row(what, statistics.mean(accuracies), at_least=1, peer=peer)


def rows() -> Iterator[Row]:
    yield from worlds()
    yield from markov_sources()
    if folder := os.environ.get("PAPERVILLE_DATA"):
        yield from public_data(Path(folder))
    spent = min(cost("review", "run", day(), "--model", "hybrid").cpu for _ in range(3))
    yield Row("`review run --model hybrid` on a day", spent / yardstick(), "yardsticks", at_most=1)
