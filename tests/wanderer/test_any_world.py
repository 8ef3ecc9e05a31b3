"""Gymnasium environments of games that list neither their commands nor their sensations."""

import os
import pickle
import subprocess
import sys
from collections import defaultdict
from random import Random

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from tests.support import ROOT
from wanderer.gym import GameEnv

pytestmark = pytest.mark.filterwarnings("error")
BAKERY, VAULT = "tests.wanderer.games:Bakery", "tests.wanderer.games:Vault"


def named(names):
    return [name for name in names if not name.startswith("(spare")]


@pytest.mark.parametrize("observation", ["dict", "vector"])
def test_check_env_passes(observation):
    env = gymnasium.make("wanderer.gym:World-v0", world=BAKERY, observation=observation)
    check_env(env.unwrapped)
    assert pickle.loads(pickle.dumps(env)).unwrapped.commands == env.unwrapped.commands


def test_places_stay_apart_and_what_is_made_goes_by_kind():
    env = GameEnv(BAKERY, observation="vector")
    assert named(env.commands) == ["bake", "feed bun", "go room1", "go room2", "go room3", "wait"]
    assert {"food bun", "place room1", "place room3", "fed 2"} < set(env.sensations)


def test_what_the_survey_missed_can_be_sensed_and_done_by_a_spare_number():
    env = GameEnv(VAULT, observation="vector", pause=10_000)
    assert not env.reset(seed=1)[0].any()
    assert env.step(len(env.commands) - 1)[0].sum() == 2
    outcomes = set()
    for action in env.action_masks().nonzero()[0]:
        env.reset()
        env.step("wait")
        outcomes.add((env.commands[action][:6], *env.step(action)[1:3]))
    assert outcomes == {("wait", 0, False), ("(spare", 1, True), ("(spare", -1, True)}


def test_the_numbers_are_the_same_in_another_process():
    env = GameEnv(BAKERY, observation="vector")
    code = (
        f"from wanderer.gym import GameEnv; env = GameEnv('{BAKERY}', observation='vector'); "
        "print(env.commands, env.sensations, env._commands['pet cat'])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "1"}
    said = subprocess.check_output(
        [sys.executable, "-c", code], cwd=ROOT, env=environment, text=True
    )
    assert said == f"{env.commands} {env.sensations} {env._commands['pet cat']}\n"


def test_a_tabular_learner_finds_the_shortest_win():
    env = gymnasium.make("wanderer.gym:World-v0", world=BAKERY, observation="vector")
    random, table = Random(1), defaultdict(lambda: defaultdict(lambda: 1.0))
    for game in range(60):
        state, steps, over = env.reset(seed=game)[0].tobytes(), 0, False
        while not over:
            values, valid = table[state], env.unwrapped.action_masks().nonzero()[0].tolist()
            action = max(random.sample(valid, len(valid)), key=values.__getitem__)
            bits, reward, won, truncated, _ = env.step(action)
            state, steps, over = bits.tobytes(), steps + 1, won or truncated
            ahead = [table[state][each] for each in env.unwrapped.action_masks().nonzero()[0]]
            values[action] = reward + 0.9 * max(ahead, default=0)
    assert (won, reward, steps) == (True, 1, 18)
