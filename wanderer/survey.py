"""Finds the commands and sensations of a world that does not list them, by playing it a little."""

import math
import re
from collections.abc import Iterable
from itertools import product
from random import Random

import msgspec

from mudserver.game.world import World
from mudserver.percepts import MICROS, Header, Percept, without_serial
from wanderer.policies.view import MEAN_PAUSE
from wanderer.vector import Numbering

GAMES, MOVES = 10, 200
MAX_OFFERS = 20_000  # of commands, in one game: some games offer thousands at each move
MAX_COMBINATIONS = 5000  # of the arguments of one verb or sensation
MIN_SPARES = 16

Words = tuple[str, ...]
Columns = dict[tuple[str, int], list[set[str]]]  # by name and arity, the words for each argument


class Naming:
    """Tells a world's own names, which stay apart, from those of things made in play.

    Its own are those that its plan spells. Of a kind that the plan does not mention, they are all
    its own if a game begins with one in view, as with the cells of a grid.

    >>> naming = Naming({"lever1", "bun"}, at_start={"bun1", "cell4"})
    >>> [naming(word) for word in ("lever1", "bun1", "cell9", "arrow57")]
    ['lever1', 'bun', 'cell9', 'arrow']
    """

    def __init__(self, spelled: set[str], at_start: set[str]) -> None:
        self._spelled = spelled
        self._kinds = {kind for word in at_start if (kind := without_serial(word)) != word}

    def __call__(self, word: str) -> str:
        kind = without_serial(word)
        is_own = word.lower() in self._spelled or (
            kind in self._kinds and kind.lower() not in self._spelled
        )
        return word if is_own else kind


class Survey:
    """Always plays the same games, so a world's numbers are the same in every process."""

    def __init__(self, world: World, player: str) -> None:
        self._offered: set[str] = set()
        self._sensed: set[Words] = set()
        self._at_start: set[str] = set()
        self._usage: set[str] = set()
        for seed in range(GAMES):
            self._play(world, player, seed)
        plan = msgspec.json.encode(msgspec.structs.replace(world.plan, game="", name=""))
        text = re.sub(r"\\[nrt]", " ", plan.decode().lower())
        self._naming = Naming(set(re.findall(r"\w[\w-]*", text)), self._at_start)

    def commands(self) -> Numbering:
        listed: dict[str, set[str]] = {}
        for name, *args in self._sensed:
            if len(args) == 1:
                listed.setdefault(name, set()).add(self._naming(args[0]))
        columns: Columns = {}
        for verb, *arguments in map(str.split, self._usage):
            _widen(columns, verb, [listed.get(argument, ()) for argument in arguments])
        return self._numbering(map(str.split, self._offered), columns)

    def sensations(self) -> Numbering:
        return self._numbering(self._sensed, {})

    def _play(self, world: World, name: str, seed: int) -> None:
        game, random, offers = world.new_game(seed), Random(seed), 0
        player = game.join(name)
        for move in range(MOVES):
            for output in game.collect().get(player, ()):
                if isinstance(output, Header):
                    self._usage.update(output.usage)
                elif isinstance(output, Percept) and output.kind == "+":
                    self._sensed.add((output.name, *output.args))
                    self._at_start.update(() if move else output.args)
            actions = sorted(game.actions(player))
            self._offered.update(actions)
            if (offers := offers + len(actions)) > MAX_OFFERS:
                return
            if actions:
                game.command(player, random.choice(actions))
            game.advance(game.now + round(MEAN_PAUSE * MICROS))

    def _numbering(self, met: Iterable[Iterable[str]], columns: Columns) -> Numbering:
        """Number what was met, and each other combination of its arguments if they are few."""
        foreseen = {tuple(map(self._naming, words)) for words in met}
        spares = max(MIN_SPARES, len(foreseen))  # the more was met, the more may have been missed
        for name, *args in foreseen:
            _widen(columns, name, [(word,) for word in args])
        for (name, _), choices in columns.items():
            if math.prod(map(len, choices)) <= MAX_COMBINATIONS:
                foreseen.update(product([name], *choices))
        return Numbering(sorted(map(" ".join, foreseen)), self._naming, spares)


def _widen(columns: Columns, name: str, more: list[Iterable[str]]) -> None:
    known = columns.setdefault((name, len(more)), [set() for _ in more])
    for column, words in zip(known, more, strict=True):
        column.update(words)
