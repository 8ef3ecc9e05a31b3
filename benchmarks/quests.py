"""What the planner wins of TextWorld's games that it has never seen."""

import signal
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path
from typing import NamedTuple

import review
from benchmarks.learning import SEEDS, Record, in_parallel, series
from benchmarks.measure import SCRATCH
from benchmarks.rows import Row

PRACTICE, ROUNDS, UNSEEN, MOVES = 25, 4, 20, 100
MOST_SECONDS = 4  # to make a game: for some maps, TextWorld searches for hours


class Level(NamedTuple):
    challenge: str
    settings: dict[str, object]


def cooking(ingredients: int, rooms: int) -> Level:
    skills = {"open": True, "cook": True, "cut": True, "drop": False, "recipe_seed": 0}
    return Level("tw-cooking", {"recipe": ingredients, "take": ingredients, "go": rooms, **skills})


LEVELS = {
    "cooking 1 ingredient in 1 room": cooking(1, 1),
    "cooking 3 ingredients in 9 rooms": cooking(3, 9),
    **{
        f"treasure hunts of level {level}": Level("tw-treasure_hunter", {"level": level})
        for level in (10, 25)
    },
}


def made(level: Level, split: str, seeds: Iterator[int], folder: Path) -> Iterator[Path]:
    from textworld import GameOptions
    from textworld.challenges import CHALLENGES
    from textworld.generator import QuestGenerationError

    _, make, _ = CHALLENGES[level.challenge]
    signal.signal(signal.SIGALRM, _give_up)
    for seed in seeds:
        options, path = GameOptions(), folder / f"{split}-{seed}.json"
        options.seeds = seed
        try:
            signal.alarm(MOST_SECONDS)
            game = make(level.settings | {"split": split}, options)
        except (QuestGenerationError, TimeoutError):  # some maps allow no quest of that length
            continue
        finally:
            signal.alarm(0)
        game.save(str(path))
        yield path


def _give_up(*_: object) -> None:
    raise TimeoutError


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
