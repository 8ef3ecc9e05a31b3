"""What the planner wins of AMLGym's problems, and how true the rules of its play are.

PAPERVILLE_DATA names a folder that holds amlgym/DOMAIN/learning and amlgym/DOMAIN/solving.
"""

import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple
from unittest.mock import patch

import review
from benchmarks.domains import atoms
from benchmarks.learning import SEEDS, in_parallel, series
from benchmarks.measure import SCRATCH, cost
from benchmarks.rows import Row
from mudserver.percepts import encode
from mudserver.rules.pddl import read_task
from review.worldmodel.live import LiveModel
from review.worldmodel.schemas import Schema

PRACTICE_MOVES, MOVES = 100, 1000


class Run(NamedTuple):
    wins: int
    precision: float
    recall: float
    slowest: float


def problems(domain: Path, part: str) -> list[Path]:
    return sorted((domain / part).glob("p*.pddl"))


def from_nothing(job: tuple[Path, int]) -> Run:
    (domain, seed), planner = job, review.planner()
    practice = series(planner, problems(domain, "learning"), seed, PRACTICE_MOVES)
    trial = series(planner, problems(domain, "solving"), seed, MOVES)
    (log := SCRATCH / f"{domain.name}-{seed}.jsonl").write_bytes(encode(practice.log + trial.log))
    texts = (
        cost("review", "rules", log, "--pddl").output,
        (domain / "learning/domain.pddl").read_text(),
    )
    ours, true = (atoms(it, problems(domain, "learning")[0]) for it in texts)
    right, slowest = len(ours & true), max(practice.slowest, trial.slowest)
    return Run(trial.wins, right / len(ours), right / len(true), slowest)


def by_others(domain: Path) -> tuple[int, int]:
    """Return the wins of the same search with the true rules, and of random play."""
    paths = problems(domain, "solving")
    task = read_task((domain / "solving/domain.pddl").read_text(), paths[0].read_text(), "", "")
    schemas = [Schema(rule, proved=rule) for rule in task.rules]
    with patch.object(LiveModel, "schemas", lambda _: schemas):
        informed = series(review.planner(), paths, SEEDS[0], MOVES)
    return informed.wins, series("random", paths, SEEDS[0], MOVES).wins


def rows() -> Iterator[Row]:
    folder = Path(os.environ.get("PAPERVILLE_DATA", ""), "amlgym")
    if not (domains := sorted(it.parent for it in folder.glob("*/learning"))):
        return
    review.planner()  # compiles the kernels
    runs = in_parallel(from_nothing, product(domains, SEEDS))
    by_seed = [runs[at :: len(SEEDS)] for at in range(len(SEEDS))]
    total, (informed, at_random) = (
        10 * len(domains),
        zip(*in_parallel(by_others, domains), strict=True),
    )
    wins = [sum(it.wins for it in its) for its in by_seed]
    headline = f"AMLGym's problems that the planner wins from nothing, of {total}"
    yield Row("Problems won", wins, at_least=0.9 * total, headline=headline)
    yield Row("Won by the same search with the true domains", sum(informed))
    yield Row("Won by a random player", sum(at_random))
    for at, domain in enumerate(domains):
        if min(its := [each[at].wins for each in by_seed]) < 10:
            yield Row(f"Won in {domain.name}, of 10 (with its true domain, {informed[at]})", its)
    precisions, recalls = ([fmean(it[at] for it in its) for its in by_seed] for at in (1, 2))
    yield Row("Mean precision of `review rules --pddl` on its logs", precisions, at_least=0.92)
    yield Row("Mean recall", recalls, at_least=0.98)
    yield Row("The slowest game", max(it.slowest for it in runs), "s", at_most=60)
