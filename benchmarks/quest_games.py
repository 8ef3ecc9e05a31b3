"""Makes games with TextWorld's own generators: the same ones on any machine."""

from collections.abc import Callable, Hashable, Iterator
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

MOST_STATES = 2000  # that the search for one quest may look at: on some maps it takes hours
MOST_STEPS = 200


class Level(NamedTuple):
    challenge: str
    settings: dict[str, object]


def cooking(ingredients: int, rooms: int) -> Level:
    skills = {"open": True, "cook": True, "cut": True, "drop": False, "recipe_seed": 0}
    return Level("tw-cooking", {"recipe": ingredients, "take": ingredients, "go": rooms, **skills})


def treasure_hunt(level: int) -> Level:
    return Level("tw-treasure_hunter", {"level": level})


def made(level: Level, split: str, seeds: Iterator[int], folder: Path) -> Iterator[Path]:
    from textworld import GameOptions
    from textworld.challenges import CHALLENGES
    from textworld.generator import QuestGenerationError
    from textworld.generator.game import ActionDependencyTree

    def flatten(tree: Any, whole: Any = ActionDependencyTree.flatten) -> Iterator[Any]:
        for number, action in enumerate(whole(tree)):
            if number > MOST_STEPS:  # the walkthrough of some quests goes round for ever
                raise TimeoutError
            yield action

    _, make, _ = CHALLENGES[level.challenge]
    for seed in seeds:
        options, path = GameOptions(), folder / f"{split}-{seed}.json"
        options.seeds = seed
        try:
            with (
                patch("textworld.generator.chaining._Chainer.check_state", _state_check()),
                patch.object(ActionDependencyTree, "flatten", flatten),
            ):
                game = make(level.settings | {"split": split}, options)
        except (QuestGenerationError, TimeoutError):  # some maps allow no quest of that length
            continue
        game.save(str(path))
        yield path


def _state_check() -> Callable[[Any, Any], bool]:
    """Return TextWorld's test of a state, with a limit. A constraint's verdict is remembered for
    the facts that it reads, which makes a long quest in seconds and not in minutes."""
    verdicts, states = dict[Hashable, bool](), count()

    def is_met(constraint: Any, state: Any) -> bool:
        names = {it.name for it in constraint.preconditions}
        key = constraint.name, frozenset(it for it in state.facts if it.name in names)
        if key not in verdicts:
            breaches = state.all_applicable_actions([constraint])
            verdicts[key] = all(it.name != "fail" for each in breaches for it in each.added)
        return verdicts[key]

    def check_state(chainer: Any, state: Any) -> bool:
        if next(states) > MOST_STATES:
            raise TimeoutError
        return all(is_met(it, state) for it in chainer.constraints)

    return check_state
