"""PDDL problems as games: whether they play as in unified-planning, and how fast beside PDDLGym.

PAPERVILLE_DATA names a folder that holds amlgym/DOMAIN/learning and amlgym/DOMAIN/solving.

Half the commands are valid, a quarter are any of the right types, and a quarter are valid but for
one word. Success, all that is sensed and the win are compared at every step, and the valid commands
at every fiftieth. For speed, both sides repeat one random walk through PDDLGym's own problems, with
loading and grounding left out.
"""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from random import Random
from typing import Any

from benchmarks.agreement import Disagreement, compare
from benchmarks.measure import REPORTED_SEED, SCRATCH, cpu_seconds
from benchmarks.rows import Row
from benchmarks.simulator import side_by_side
from mudserver.catalog import load_world
from mudserver.percepts import Header

STEPS, LIST_EVERY = 500, 50  # in each problem
RACES = {"blocks": "blocks_operator_actions", "depot": "depot"}  # PDDLGym's own files
RACE_STEPS = 300  # in each problem


def agreement(folder: Path) -> Iterator[Row]:
    problems, agreed, tally = sorted(folder.glob("*/*/p*.pddl")), 0, Counter[str]()
    for seed, path in enumerate(problems, REPORTED_SEED):
        try:
            tally += compare(path, seed, STEPS, LIST_EVERY)
            agreed += 1
        except Disagreement as disagreement:
            print(disagreement, file=sys.stderr)
    what = f"AMLGym's problems that agree with unified-planning at each of {STEPS} steps"
    yield Row(f"{what}, of {len(problems)}", agreed, at_least=len(problems))
    yield Row("Commands that succeeded in those", 100 * tally["successes"] / tally["steps"], "%")
    yield Row("Lists of valid commands that were compared", tally["lists"])
    yield Row("Wins", tally["wins"], at_least=1)


class Race:
    """A random walk of valid commands through one problem, which each side then repeats."""

    def __init__(self, environment: Any, number: int) -> None:
        self.environment, self.number = environment, number
        state, files = self._reset()
        self.world = load_world(files["problem_file"], [f"domain={files['domain_file']}"])
        self.walk, random = [], Random(REPORTED_SEED)
        for _ in range(RACE_STEPS):
            action = random.choice(sorted(environment.action_space.all_ground_literals(state)))
            line = " ".join(it.name for it in (action.predicate, *action.variables))
            self.walk.append((action, line))
            state, _, won, _, _ = environment.step(action)
            state = self._reset()[0] if won else state
        if any(not isinstance(it, Header) and it.name == "fail" for it in self.ours(False)):
            raise RuntimeError(f"we refuse a command that PDDLGym allows, in {files}")

    def _reset(self) -> Any:
        self.environment.fix_problem_index(self.number)
        return self.environment.reset()

    def ours(self, lists: bool) -> list[Any]:
        game, log = self.world.new_game(REPORTED_SEED), []
        me = game.join("me")
        for _, line in self.walk:
            if lists:
                game.actions(me)
            game.command(me, line)
            log += game.collect()[me]
        return log

    def theirs(self, lists: bool) -> None:
        state, environment = self._reset()[0], self.environment
        for action, _ in self.walk:
            if lists:
                environment.action_space.all_ground_literals(state)
            state, _, won, _, _ = environment.step(action)
            state = self._reset()[0] if won else state


def speed() -> Iterator[Row]:
    from pddlgym import core, spaces

    spaces.TMP_PDDL_DIR = str(SCRATCH)  # it leaves its files behind
    folder = Path(core.__file__).with_name("pddl")
    for name, stem in RACES.items():
        options = {"operators_as_actions": True, "dynamic_action_space": True}
        made = partial(core.PDDLEnv, str(folder / f"{stem}.pddl"), str(folder / stem), **options)
        # With an environment each, PDDLGym grounds a problem just once, and that is not timed.
        races = [Race(made(), number) for number in range(len(made().problems))]
        for lists, how in (False, ""), (True, ", listing the valid ones at each step"):
            ours, theirs = (partial(rate, side, races, lists) for side in (Race.ours, Race.theirs))
            yield side_by_side(f"Valid commands in {name}{how}", ours, 3, theirs, "PDDLGym")


def rate(side: Any, races: list[Race], lists: bool) -> float:
    return RACE_STEPS * len(races) / cpu_seconds(lambda: [side(it, lists) for it in races])


def rows() -> Iterator[Row]:
    if (folder := Path(os.environ.get("PAPERVILLE_DATA", "."), "amlgym")).is_dir():
        yield from agreement(folder)
    else:
        print("Skipping AMLGym: set PAPERVILLE_DATA to the folder that holds it.", file=sys.stderr)
    if find_spec("pddlgym"):
        yield from speed()
    else:
        print("Skipping PDDLGym, which is installed only under Python 3.11.", file=sys.stderr)
