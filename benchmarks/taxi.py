"""Gymnasium's Taxi (Dietterich, 2000) as a game, and how soon the planner takes the shortest trips.

To play it: mudserver --world benchmarks.taxi:Taxi
"""

from collections import deque
from collections.abc import Iterator
from functools import cache
from itertools import chain, islice
from random import Random
from statistics import median

from gymnasium.envs.toy_text import TaxiEnv

import review
from benchmarks.learning import SEEDS
from benchmarks.rows import Row
from mudserver.game.solo import Refusal, Solo, verb
from mudserver.percepts import Header
from wanderer import simulate
from wanderer.policies import PolicyFactory

PRACTICE = 265  # commands, half of what DOORMAX needs
FARES = 30
MOVES = 200  # Gymnasium's own limit on a fare

# The environment's numbers: its actions, the rider's place when aboard, and a reward.
WAYS = "south", "north", "east", "west"
PICKUP, DROPOFF = 4, 5
ABOARD = 4
ILLEGAL = -10

# Shuffled, so that a name says nothing of where its cell is.
CELLS = {divmod(at, 5): f"cell{n}" for at, n in enumerate(Random(0).sample(range(1, 26), 25))}


def facts(env: TaxiEnv, state: int) -> list[str]:
    row, column, rider, destination = env.decode(state)
    return [
        f"cell {CELLS[row, column]}",
        *(f"way {way}" for at, way in enumerate(WAYS) if env.action_mask(state)[at]),
        f"rider {'taxi' if rider == ABOARD else CELLS[env.locs[rider]]}",
        f"destination {CELLS[env.locs[destination]]}",
    ]


class Taxi(Solo):
    """Pick up the rider, and drop them off at their destination."""

    def begin(self) -> None:
        if not self.played:
            self.env = TaxiEnv()
        self.state, _ = self.env.reset(seed=self.random.getrandbits(32))

    def sense(self) -> list[str]:
        return facts(self.env, self.state)

    @verb("go way")
    def go(self, way: str) -> None:
        """Drive to the next cell."""
        self._step(WAYS.index(way))

    @verb("pickup")
    def pickup(self) -> None:
        """Take the rider aboard."""
        self._step(PICKUP)

    @verb("dropoff")
    def dropoff(self) -> None:
        """Set the rider down."""
        self._step(DROPOFF)

    @verb("wait", acts=False)  # Taxi has no such action, so the header must not offer it
    def wait(self) -> None:
        """Let time pass."""

    def _step(self, action: int) -> None:
        self.state, reward, delivered, _, _ = self.env.step(action)
        if reward == ILLEGAL:
            raise Refusal("illegal", "You cannot do that here.")
        if delivered:
            self.win("The rider has arrived.")


def shortest_trip(env: TaxiEnv, start: int) -> int:
    """Search the environment's own table of transitions, breadth first."""
    steps, frontier = {start: 0}, deque([start])
    while True:
        state = frontier.popleft()
        for _, after, _, delivered in chain.from_iterable(env.P[state].values()):
            if delivered:
                return steps[state] + 1
            if after not in steps:
                steps[after] = steps[state] + 1
                frontier.append(after)


@cache
def shortest_trips() -> dict[frozenset[str], int]:
    """Return the length of each start's shortest trip, by what is sensed there."""
    env = TaxiEnv()
    starts = map(int, env.initial_state_distrib.nonzero()[0])
    return {frozenset(facts(env, start)): shortest_trip(env, start) for start in starts}


def fares(factory: PolicyFactory | str, seed: int) -> Iterator[tuple[int, int]]:
    """Yield the commands that each fare took, and the fewest that it could have, without end."""
    run = simulate("benchmarks.taxi:Taxi", seed=seed, policy=factory, moves=MOVES, games=10**9)
    start: set[str] = set()
    commands = 0
    for entry in chain.from_iterable(run):
        if isinstance(entry, Header):
            if start:
                yield commands, shortest_trips()[frozenset(start)]
            start, commands = set(), 0
        elif entry.kind == "A":
            commands += 1
        elif not commands:
            start.add(" ".join((entry.name, *entry.args)))


def ratios(factory: PolicyFactory | str, seed: int) -> list[float]:
    """Return commands taken over the shortest trip, for the fares that begin after practice."""
    found: list[float] = []
    played, spent = fares(factory, seed), 0
    while len(found) < FARES:
        commands, shortest = next(played)
        if spent >= PRACTICE:
            found.append(commands / shortest)
        spent += commands
    return found


def mastery(factory: PolicyFactory, seed: int) -> int:
    """Return the step after which none of its first fares takes over twice the shortest trip."""
    spent = latest = 0
    for commands, shortest in islice(fares(factory, seed), 2 * FARES):
        spent += commands
        latest = spent if commands > 2 * shortest else latest
    return latest


def rows() -> Iterator[Row]:
    what = f"Median trip over the shortest, in the {FARES} fares after step {PRACTICE}"
    yield Row(what, [median(ratios(review.planner(), seed)) for seed in SEEDS], at_most=1.05)
    yield Row("The same for a random player", [median(ratios("random", seed)) for seed in SEEDS])
    what = f"The last step of a trip over twice the shortest, in its first {2 * FARES} fares"
    yield Row(what, [mastery(review.planner(), seed) for seed in SEEDS])
