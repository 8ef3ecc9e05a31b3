"""The hybrid against the best of the other predictors, on worlds and seeds kept out of tuning."""

import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Iterator
from math import log2
from pathlib import Path
from random import Random

from benchmarks.measure import SCRATCH, Row, cost, day, show, simulated, yardstick
from mudserver.percepts import Header, Percept, read_log
from review.core.options import Protocol, Reading
from review.evaluation.plan import plan
from review.evaluation.run import Run, run_all
from review.predictors.specs import parse_specs
from review.sources import read_stream
from wanderer.policies import policy_for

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


def dice_bits(path: Path, draws: int = 300, every: int = 20) -> float:
    """Estimate, from below, the bits a percept that the bot's own dice cost any predictor."""
    entropies, commands, percepts = [], 0, 0
    for entry in read_log(path):
        if isinstance(entry, Header):
            player, policy = (
                entry.player,
                policy_for(entry, entry.policy)[1](entry.player, Random(0)),
            )
            continue
        percepts += 1
        if is_command(entry, player):
            commands += 1
            if commands % every == 0:
                counts = Counter(policy.act() for _ in range(draws)).values()
                entropies.append(-sum(n / draws * log2(n / draws) for n in counts))
        policy.perceive(entry)
    return statistics.mean(entropies) * commands / percepts


def is_command(percept: Percept, player: str) -> bool:
    return percept.kind == "A" and percept.args[0] == player and percept.name != "strike"


def lead(name: str, logs: list[Path], targets: bool = True, **protocol: object) -> Iterator[Row]:
    figures = []
    for log in logs:
        ours, vomm = runs(log, "hybrid", **protocol), runs(log, VOMM, **protocol)
        theirs = best("bits", runs(log, *BASELINES, **protocol))
        average, vomm_average = (best("average_probability", side) for side in (ours, vomm))
        early = ours[0].probability[: len(ours[0].symbols) // 10].mean()
        figures.append((best("bits", ours), theirs, average, vomm_average, early))
    bits, theirs, average, vomm_average, early = map(statistics.mean, zip(*figures, strict=True))
    yield Row(
        f"{name}: hybrid's {bits:.3f} bits over the best baseline's {theirs:.3f}",
        bits / theirs,
        at_most=0.5 if targets else None,
    )
    yield Row(
        f"{name}: hybrid's average probability {average:.3f} less the best vomm's",
        average - vomm_average,
        at_least=0.12 if targets else None,
    )
    if targets:
        what = f"{name}: hybrid's average over the first tenth, less the best vomm's over the day"
        yield Row(what, early - vomm_average, at_least=0)
        floor = statistics.mean(map(dice_bits, logs))
        yield Row(
            f"{name}: the {floor:.3f} bits of the bot's dice over the best baseline's",
            floor / theirs,
        )


def worlds() -> Iterator[Row]:
    days = [day(seed) for seed in DAYS]
    yield from lead("Paperville", days)
    for rooms, seed in GENERATED:
        world = SCRATCH / f"{rooms}-rooms.toml"
        cost("mudserver", "generate", "--rooms", rooms, "--seed", seed, "--out", world)
        log = simulated("--world", world, "--duration", "24h", "--seed", seed)
        yield from lead(f"{rooms} rooms", [log])
    yield from lead("Paperville by kind", days[:1], targets=False, identity="kind")
    for policy in ("hunter", "explorer"):
        log = simulated("--duration", "24h", "--seed", DAYS[0], "--policy", policy)
        yield from lead(f"Paperville, {policy}", [log], targets=False)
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
