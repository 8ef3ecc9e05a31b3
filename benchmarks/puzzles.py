"""Logs of random play in five small deterministic worlds from the planning literature."""

from collections.abc import Iterator
from functools import cache
from random import Random

from benchmarks.play import WORLDS
from mudserver.catalog import load_world
from mudserver.game.arguments import every_command
from mudserver.game.base import Game
from mudserver.percepts import MICROS, Entry, Header, Percept

PUZZLES = "blocks", "logistics", "hanoi", "sokoban", "lift"

_world = cache(load_world)


def play(
    puzzle: str,
    seed: int,
    episodes: int = 20,
    steps: int = 40,
    failures: float = 0.0,
    anonymous: bool = False,
    omens: int = 0,
) -> list[Entry]:
    random, world, log = Random(seed), _world(WORLDS / f"{puzzle}.toml"), list[Entry]()
    for _ in range(episodes):
        game = world.new_game(random.getrandbits(32))
        header, *percepts = at_random(game, steps, failures, random)
        percepts = [*with_omens(without_hints(percepts, header), omens, random)]
        log += [Header(1), *map(without_actor, percepts)] if anonymous else [header, *percepts]
    return log


def at_random(game: Game, steps: int, failures: float, random: Random) -> list[Entry]:
    """Give a command a second, and draw that share of them from those that must fail."""
    me = game.join("me")
    opening = [(it.name, it.args) for it in game.sensations(me)]
    commands = every_command(game.header(me).usage, opening)
    for second in range(1, steps + 1):
        game.advance(second * MICROS)
        choices = valid = game.actions(me)
        if random.random() < failures:
            choices = [it for it in commands if it not in valid]
        game.command(me, random.choice(choices or commands))
    return game.collect()[me]


def without_hints(episode: list[Percept], header: Header) -> list[Percept]:
    """Leave the learner to work out which attempts have failed, and what type each word is."""
    hints = {"fail", *(kind for usage in header.usage for kind in usage.split()[1:])}
    return [percept for percept in episode if percept.name not in hints]


def without_actor(it: Percept) -> Percept:
    return Percept(it.t, it.kind, it.name, it.args[1:]) if it.kind == "A" else it


def with_omens(episode: list[Percept], omens: int, random: Random) -> Iterator[Percept]:
    """Add sensations that come and go between attempts, and mean nothing."""
    start, shown = [it for it in episode if it.t == 0], set()
    for percept in episode:
        for n in random.sample(range(omens), omens // 4) if percept.kind == "A" else ():
            thing = random.choice(start)
            omen = f"omen{n}", random.choice([(), ("red",), (thing.name, *thing.args)[-1:]])
            yield Percept(percept.t - 0.5, "-" if omen in shown else "+", *omen)
            shown ^= {omen}
        yield percept
