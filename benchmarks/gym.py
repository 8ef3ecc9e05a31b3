"""The Gymnasium environments beside Minigrid's empty room, and a tabular learner."""

from collections.abc import Callable, Iterator
from doctest import DocTestParser
from functools import partial
from pathlib import Path
from random import Random
from statistics import mean
from typing import Any

import gymnasium

from benchmarks.measure import REPORTED_SEED, cpu_seconds
from benchmarks.rows import Row
from benchmarks.simulator import side_by_side
from wanderer.gym import EPISODE_STEPS, GameEnv

STEPS = 10_000
GAMES = 15_000
MANUAL = Path(__file__).parent.parent / "docs" / "gym.md"


def made_rate(name: str) -> float:
    """Return the steps a CPU second of the usual loop: `gymnasium.make`, then sampled actions."""
    env = gymnasium.make(name)

    def walk() -> None:
        env.reset(seed=REPORTED_SEED)
        env.action_space.seed(REPORTED_SEED)
        for _ in range(STEPS):
            _, _, terminated, truncated, _ = env.step(env.action_space.sample())
            if terminated or truncated:
                env.reset()

    return STEPS / cpu_seconds(walk)


def text_rate(world: str) -> float:
    """Return the steps a CPU second of an agent that takes valid actions, resets included."""
    env, random = GameEnv(world), Random(REPORTED_SEED)

    def walk() -> None:
        observation, _ = env.reset(seed=REPORTED_SEED)
        for step in range(1, STEPS + 1):
            observation, _, terminated, _, _ = env.step(random.choice(observation["actions"]))
            if terminated or step % EPISODE_STEPS == 0:
                observation, _ = env.reset()

    return STEPS / cpu_seconds(walk)


def vector_rate(world: str) -> float:
    """Return the same for an agent that gets vectors, and draws its actions from the mask."""
    env, random = GameEnv(world, observation="vector"), Random(REPORTED_SEED)

    def walk() -> None:
        env.reset(seed=REPORTED_SEED)
        for step in range(1, STEPS + 1):
            valid = env.action_masks().nonzero()[0].tolist()
            _, _, terminated, _, _ = env.step(random.choice(valid))
            if terminated or step % EPISODE_STEPS == 0:
                env.reset()

    return STEPS / cpu_seconds(walk)


def manuals_learner() -> Callable[[int, int], list[float]]:
    """Return the function `learn` of docs/gym.md, so that the figure is the example's own."""
    names: dict[str, Any] = {}
    for example in DocTestParser().get_examples(MANUAL.read_text("utf-8")):
        if example.source.startswith(("import ", "from ", "def learn")):
            exec(example.source, names)
    return names["learn"]


def rows() -> Iterator[Row]:
    made_minigrid = partial(made_rate, "minigrid:MiniGrid-Empty-8x8-v0")
    for world in ("paperville", "wumpus"):
        name = f"{world.title()}-v0"
        what = f"`{name}` from `gymnasium.make`, with sampled actions"
        yield side_by_side(what, partial(made_rate, name), 1, made_minigrid)
        yield side_by_side("With valid actions and no wrappers", partial(text_rate, world), 1)
        yield side_by_side("With the vector observation too", partial(vector_rate, world), 2)
    learn = manuals_learner()
    runs = [learn(GAMES, REPORTED_SEED + run) for run in range(5)]
    first, last = ([mean(run[part]) for run in runs] for part in (slice(1000), slice(-1000, None)))
    yield Row("The manual's Q-learner on five seeds: its first 1,000 Wumpus games", first, "points")
    yield Row(f"Its last 1,000 of {GAMES:,}", last, "points", at_least=360)
