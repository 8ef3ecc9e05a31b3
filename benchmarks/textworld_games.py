"""TextWorld's games through our adapter, beside TextWorld's own environment.

Each side makes 500 random valid moves, listing the valid ones and giving the facts at each. With a
`.z8`, both give prose too.
"""

import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from random import Random

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost, cpu_seconds
from benchmarks.rows import Peer, Row
from mudserver.catalog import load_world
from mudserver.game.base import Game

MOVES = 500
GAMES = {
    "cooking in 9 rooms": "tw-cooking --recipe 3 --take 3 --go 9 --open --cook --cut",
    "a treasure hunt of level 30": "tw-treasure_hunter --level 30",
    "coin collector of level 120": "tw-coin_collector --level 120",
    "a simple game": "tw-simple --rewards dense --goal brief",
    "a custom game": "custom --world-size 8 --nb-objects 20 --quest-length 8",
}


def made(number: int, options: str) -> Path:
    path = SCRATCH / f"textworld-{number}.z8"
    cost("tw-make", *options.split(), "--seed", REPORTED_SEED, "--output", path, "--silent")
    return path


def ours(path: Path) -> Callable[[], None]:
    """Load and begin a game, and return a walk of random valid commands in it."""
    game, player = _joined(path)

    def walk() -> None:
        random = Random(REPORTED_SEED)
        for _ in range(MOVES):
            game.command(player, random.choice(game.actions(player)[:-1]))  # any but `wait`
            game.collect()

    return walk


def theirs(path: Path) -> Callable[[], None]:
    import textworld

    env = textworld.start(str(path), textworld.EnvInfos(admissible_commands=True, facts=True))
    env.reset()

    def walk() -> None:
        random, state = Random(REPORTED_SEED), env.state
        for _ in range(MOVES):
            idle = "look", "inventory", "examine"
            acting = [each for each in state.admissible_commands if not each.startswith(idle)]
            state, _, done = env.step(random.choice(acting))
            if done:
                state = env.reset()

    return walk


def is_won(path: Path) -> bool:
    game, player = _joined(path)
    for command in json.loads(path.with_suffix(".json").read_text())["metadata"]["walkthrough"]:
        game.command(player, command)
    return f"E win {player}" in map(str, game.collect()[player])


def _joined(path: Path) -> tuple[Game, str]:
    game = load_world(path).new_game(REPORTED_SEED)
    return game, game.join("Spock", reads=path.suffix == ".z8")


def rows() -> Iterator[Row]:
    stories = {what: made(number, GAMES[what]) for number, what in enumerate(GAMES)}
    files = [path.with_suffix(ending) for path in stories.values() for ending in (".json", ".z8")]
    yield Row("Walkthroughs that win", sum(map(is_won, files)), f"of {len(files)}", len(files))
    for what, story in list(stories.items())[:2]:
        for path in story.with_suffix(".json"), story:
            rate, peers = (MOVES / cpu_seconds(load(path), repeats=1) for load in (ours, theirs))
            peer = Peer("TextWorld", peers)
            yield Row(f"Playing {what}, as `{path.suffix}`", rate, "steps/s", 1, peer=peer)
        path = story.with_suffix(".json")
        spent, peers = (1000 * cpu_seconds(partial(load, path)) for load in (ours, theirs))
        peer = Peer("TextWorld", peers)
        yield Row(f"Loading {what}, after another", spent, "ms", at_most=1, peer=peer)
    first = cost("python", "-c", f"import mudserver.catalog as c; c.load_world({str(files[0])!r})")
    yield Row("Starting Python and loading a first game", first.cpu, "s")
