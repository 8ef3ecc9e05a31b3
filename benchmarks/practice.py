"""Logs of a player who uses every verb, as a random bot seldom manages to."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path
from random import Random

from mudserver.catalog import load_world
from mudserver.game.arguments import candidates
from mudserver.game.base import Game
from mudserver.percepts import MICROS, Entry, Header

PAUSE = 2.3  # seconds


def practice(
    worlds: Iterable[str | Path], seed: int, commands: int, valid: float = 0.5, once: bool = False
) -> list[Entry]:
    """Give so many commands in each world or, with `once`, as many as its first game takes.

    A share of them are valid, and those favour the verbs that have worked least.
    """
    random, used, log = Random(seed), Counter[str](), list[Entry]()
    for world in worlds:
        game = load_world(world).new_game(random.getrandbits(32))
        me = game.join("me")
        for number in range(1, commands + 1):
            game.advance(round(number * PAUSE * MICROS))
            game.command(me, _command(game, me, valid, used, random))
        entries = game.collect()[me]
        later = [at for at, entry in enumerate(entries) if isinstance(entry, Header)][1:]
        log += entries[: later[0]] if once and later else entries
    return log


def _command(game: Game, me: str, valid: float, used: Counter[str], random: Random) -> str:
    by_verb = defaultdict[str, list[str]](list)
    for line in game.actions(me) if random.random() < valid else ():
        by_verb[line.split()[0]].append(line)
    if by_verb:
        (verb,) = random.choices([*by_verb], [(used[it] + 1) ** -0.5 for it in by_verb])
        used[verb] += 1
        return random.choice(by_verb[verb])
    listed = candidates((it.name, it.args) for it in game.sensations(me) if it.name != "goal")
    verb, *form = random.choice(game.header(me).usage).split()
    return " ".join([verb, *(random.choice([*listed.get(it, listed["*"])]) for it in form)])
