"""The hybrid against the best of the other predictors, on worlds and seeds kept out of tuning."""

import os
import statistics
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from random import Random

import review
from benchmarks.measure import SCRATCH, Row, cost, day, show, simulated, yardstick
from review.core.options import Protocol, Reading
from review.evaluation.plan import plan
from review.evaluation.run import Run, run_all
from review.evaluation.scores import Scores
from review.predictors.hybrid import Hybrid
from review.predictors.hybrid.groups import BACKOFF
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


def first_release() -> Hybrid:
    """Return the hybrid as 0.1.0 had it, which is how a model that was saved then still runs."""
    model = Hybrid()
    model._knowledge["in_use"][0, BACKOFF + 1 :] = False
    model._knowledge["complete"] = False
    return model


def of_the_world(key: str, scores: list[Scores]) -> float:
    values = [each["by_origin"]["world"][key] for each in scores]
    values = [value for value in values if value is not None]
    return min(values) if key == "bits" else max(values)


def lead(
    name: str, logs: list[Path], against_first: bool = False, **protocol: object
) -> Iterator[Row]:
    """Compare scores on the world's percepts, since nothing can foresee a bot's own dice."""
    figures, shares = [], []
    for log in logs:
        ours, vomm, baselines = (
            [run.scores() for run in runs(log, *models, **protocol)]
            for models in (["hybrid"], [VOMM], BASELINES)
        )
        bits = [of_the_world("bits", side) for side in (ours, baselines)]
        figures.append([*bits, *(of_the_world("average_probability", s) for s in (ours, vomm))])
        if against_first:
            then = review.score(log, first_release()).to_dict("records")
            shares.append(bits[0] / of_the_world("bits", then))
    bits, theirs, average, vomm_average = map(statistics.mean, zip(*figures, strict=True))
    yield Row(f"{name}: {bits:.3f} bits, over the best baseline's {theirs:.3f}", bits / theirs)
    if against_first:
        yield Row("The same over 0.1.0's hybrid, on the worst day", max(shares), at_most=0.8)
    yield Row(f"{name}: average {average:.3f}, less the best vomm's", average - vomm_average)


def worlds() -> Iterator[Row]:
    days = [day(seed) for seed in DAYS]
    yield from lead("Random bot", days, against_first=True)
    brawls = [simulated("--duration", "24h", "--seed", s, "--policy", "brawler") for s in DAYS]
    yield from lead("Brawler", brawls, against_first=True)
    for rooms, seed in GENERATED:
        world = SCRATCH / f"{rooms}-rooms.toml"
        cost("mudserver", "generate", "--rooms", rooms, "--seed", seed, "--out", world)
        log = simulated("--world", world, "--duration", "24h", "--seed", seed)
        yield from lead(f"Random bot, {rooms} rooms", [log])
    yield from lead("Random bot, by kind", days[:1], identity="kind")
    for policy in ("hunter", "explorer"):
        log = simulated("--duration", "24h", "--seed", DAYS[0], "--policy", policy)
        yield from lead(policy.capitalize(), [log])
    games = simulated("--world", "wumpus", "--games", 2000, "--seed", DAYS[0])
    ours, onasi = (best("accuracy", runs(games, m, predict="actions")) for m in ("hybrid", "onasi"))
    yield Row(
        f"Wumpus actions: hybrid's accuracy {ours:.4f} less onasi's", ours - onasi, at_least=0
    )


def markov_sources() -> Iterator[Row]:
    """The hardest case: there is nothing to learn but the counts."""
    random = Random(DAYS[0])
    for size, order in (8, 0), (100, 1), (12, 2), (6, 3):
        weights = defaultdict(lambda size=size: [random.gammavariate(0.3, 1) for _ in range(size)])
        symbols = [0] * order
        for _ in range(50_000):
            symbols += random.choices(range(size), weights[tuple(symbols[len(symbols) - order :])])
        path = SCRATCH / "markov.txt"
        path.write_text("\n".join(map(str, symbols)))
        ours = best("bits", runs(path, "hybrid"))
        for rival, target in ("kneser-ney", 1), (f"kneser-ney:order={order}", None):
            what = f"A Markov source of order {order}: hybrid's bits over those of `{rival}`"
            yield Row(what, ours / best("bits", runs(path, rival)), at_most=target)


def public_data(folder: Path) -> Iterator[Row]:
    for name, format in ("bib", "bytes"), ("paper1", "bytes"), ("progc", "bytes"), ("bib", "words"):
        path = folder / "calgary" / name
        ours = best("bits", runs(path, "hybrid", format=format))
        theirs = best("bits", runs(path, "kneser-ney:order=1..8", format=format))
        what = f"{name} as {format}: hybrid's {ours:.3f} bits over the best kneser-ney's"
        yield Row(what, ours / theirs, at_most=1)
        then = review.score(path, first_release(), format=format)["bits"].item()
        yield Row("The same over 0.1.0's hybrid", ours / then, at_most=1)
    for name in ("helpdesk", "sepsis"):
        path = folder / f"{name}.csv"
        ours, theirs = (best("accuracy", runs(path, model)) for model in ("hybrid", VOMM))
        what = f"{name}, online: hybrid's accuracy {ours:.4f} less the best vomm's"
        yield Row(what, ours - theirs, at_least=0)
    split = {"train": 0.7, "by_episode": True, "end": "score"}
    accuracies = [
        best("accuracy", runs(folder / "sepsis.csv", "hybrid", shuffle=seed, **split))
        for seed in range(1001, 1006)
    ]
    what = "sepsis, five random splits: hybrid's accuracy, against the published transformer's"
    yield Row(what, statistics.mean(accuracies), at_least=0.658)


def rows() -> Iterator[Row]:
    yield from worlds()
    yield from markov_sources()
    if folder := os.environ.get("PAPERVILLE_DATA"):
        yield from public_data(Path(folder))
    spent = min(cost("review", "run", day(), "--model", "hybrid").cpu for _ in range(3))
    yield Row("`review run --model hybrid` on a day", spent / yardstick(), "yardsticks", at_most=1)


if __name__ == "__main__":
    show(rows())
