"""What the planner wins of TextWorld's games that it has never seen."""

from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

import review
from benchmarks.learning import SEEDS, Record, in_parallel, series
from benchmarks.measure import SCRATCH
from benchmarks.quest_games import cooking, made, treasure_hunt
from benchmarks.rows import Row

PRACTICE, ROUNDS, UNSEEN, MOVES = 25, 4, 20, 100
LEVELS = {
    "cooking 1 ingredient in 1 room": cooking(1, 1),
    "cooking 2 ingredients in 6 rooms": cooking(2, 6),
    "cooking 3 ingredients in 9 rooms": cooking(3, 9),
    **{f"treasure hunts of level {it}": treasure_hunt(it) for it in (10, 20, 25, 30)},
}


def games(name: str, first_seed: int, folder: Path) -> tuple[list[Path], list[Path]]:
    """Return the games to practise in, and the unseen ones."""
    folder.mkdir(parents=True)
    seeds = count(first_seed)
    practice, unseen = (made(LEVELS[name], it, seeds, folder) for it in ("train", "test"))
    return [*islice(practice, PRACTICE)], [*islice(unseen, UNSEEN)]


def level_of(name: str) -> tuple[list[Record], list[Record], Record]:
    practice, unseen = games(name, SEEDS[0], SCRATCH / name)
    before, after = [], []
    for seed in SEEDS:
        planner = review.planner()
        before.append(series(planner, practice * ROUNDS, seed, MOVES))
        after.append(series(planner, unseen, seed, MOVES))
    return before, after, series("random", unseen, SEEDS[0], MOVES)


def rows() -> Iterator[Row]:
    slowest = 0.0
    for name, (before, after, at_random) in zip(LEVELS, in_parallel(level_of, LEVELS), strict=True):
        won, beside = [100 * it.wins / UNSEEN for it in after], 100 * at_random.wins / UNSEEN
        yield Row(f"Unseen games won, {name} (at random, {beside:.0f}%)", won, "%", at_least=90)
        slowest = max(slowest, *(it.slowest for it in before + after))
    yield Row("The slowest of these games", slowest, "s", at_most=60)
