"""Trying a game against the interface: a short play at random, which is then played again."""

import copy
import pickle
import time
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from random import Random
from typing import NamedTuple

import msgspec

from mudserver.building.audit import JUNK, Audit, Fault
from mudserver.common.errors import UserError
from mudserver.game.arguments import every_command
from mudserver.game.base import Game, Output, player_id
from mudserver.game.prose import Line
from mudserver.game.world import World
from mudserver.percepts import MICROS, encode

SEED = 1
MOST_STEPS, FEWEST_STEPS = 400, 40
PLAY_SECONDS = 0.15  # of CPU, past which a slow game takes only the fewest steps
PAUSES = (0, 1, 2, 5, 30)  # game seconds
VISIT = range(10, 30)  # the steps at which a second player is there
_FIRST, _SECOND = "Ann", "Bob"


class Step(NamedTuple):
    time: int
    name: str
    line: str | None  # with none, the player joins, or leaves if it is there

    def __str__(self) -> str:
        did = "joined or left" if self.line is None else f"typed {self.line[:40]!r}"
        return f"{self.name} {did} at {self.time / MICROS:g} s"


def try_game(world: World) -> str:
    """Raise a UserError that names the game's first fault, or else say what was tried."""
    began = time.process_time()
    with _blamed(lambda: "as it began"):
        game = world.new_game(SEED)
    is_large = time.process_time() - began > PLAY_SECONDS
    steps, percepts = _explore(game)
    if is_large:
        return f"It was played for {len(steps)} steps, and is too large to be copied and replayed."
    for circumstance, options in (
        ("in a second game. Use only its own `random`, and no shared state", {}),
        ("when nobody reads prose", {"reads": False}),
        ("when time passes in smaller steps", {"cuts": 3}),
        ("in a copy", {"clone": copy.deepcopy}),
        ("after pickling", {"clone": lambda game: pickle.loads(pickle.dumps(game))}),
    ):
        with _blamed(lambda: circumstance):  # noqa: B023 (called at once, if at all)
            for step, perceived in _replay(world.new_game(SEED), steps, **options):
                if perceived != percepts[step]:
                    raise Fault(f"the same seed gave other percepts, once {steps[step]}")
    return f"It was played for {len(steps)} steps, and replayed, copied and pickled."


def _explore(game: Game) -> tuple[list[Step], list[bytes]]:
    """Play at random under audit, and return the steps with the percepts of each."""
    random, deadline = Random(SEED), time.process_time() + PLAY_SECONDS
    audits: dict[str, Audit] = {}
    steps = [Step(0, _FIRST, None)]
    percepts: list[bytes] = []
    with _blamed(lambda: f"once {steps[-1]}"):
        while True:
            percepts.append(_audited(game, steps[-1], audits))
            count = len(steps)
            if count == MOST_STEPS or (count >= FEWEST_STEPS and time.process_time() > deadline):
                return steps, percepts
            name = random.choice([_FIRST, _SECOND]) if count in VISIT else _FIRST
            when = game.now + random.choice(PAUSES) * MICROS
            if count in (VISIT.start, VISIT.stop):
                steps.append(Step(when, _SECOND, None))
            else:
                steps.append(Step(when, name, _any_line(game, audits[player_id(name)], random)))


def _any_line(game: Game, audit: Audit, random: Random) -> str:
    verbs = [*game.verbs(), "help", "look"]
    junk = [" ", JUNK, f"{random.choice(verbs)} {JUNK}", f"{JUNK}\x1b{{0}}%s\u00e9 " * 50]
    offered = game.actions(audit.player)
    allowed = every_command(audit.header.usage, audit.sensed.open)
    guesses = every_command([random.choice(verbs) + form for form in ("", " *")], audit.sensed.open)
    return random.choice(random.choice([offered, offered, allowed, guesses, junk]) or verbs)


def _audited(game: Game, step: Step, audits: dict[str, Audit]) -> bytes:
    def hand_over() -> dict[str, list[Output]]:
        collected = game.collect()
        for player, audit in audits.items():
            audit.take(collected.get(player, ()), game)
        return collected

    player = player_id(step.name)
    game.advance(step.time)
    meanwhile = hand_over()
    if step.line is None:
        if not audits.pop(player, None):
            audits[player] = Audit(player)
        _act(game, step, reads=step.name == _FIRST)
        if set(game.players) != set(audits):
            raise Fault("`players` must hold those who have joined and not left, by `newcomer`")
        reply = hand_over()
    else:
        audit, chance = audits[player], game.random.getstate()
        is_promised, before = _is_promised(game, audit, step.line), audit.copy()
        _act(game, step, reads=True)
        reply = hand_over()
        is_certain = is_promised and game.random.getstate() == chance
        before.judge(step.line, reply.get(player, ()), must_succeed=is_certain)
    for player in audits:
        asked = game.vitals, game.place, game.map, game.shortcuts, game.score, game.progress
        msgspec.json.encode([method(player) for method in asked])  # as the server does
    return _percepts(meanwhile) + _percepts(reply)


def _is_promised(game: Game, audit: Audit, line: str) -> bool:
    """Say whether a game's own `actions` offers a line. The default knows only what is allowed."""
    actions = game.actions(audit.player)
    allowed = every_command(audit.header.usage, audit.sensed.open)
    return line in actions and not set(allowed) <= set(actions)


def _replay(
    game: Game,
    steps: Sequence[Step],
    *,
    reads: bool = True,
    cuts: int = 1,
    clone: Callable[[Game], Game] | None = None,
) -> Iterator[tuple[int, bytes]]:
    """Yield each step's number and percepts. A clone plays to the end before its original does."""

    def play(game: Game, numbers: range) -> Iterator[tuple[int, bytes]]:
        for number in numbers:
            step = steps[number]
            for left in range(cuts, 0, -1):
                game.advance(game.now + (step.time - game.now) // left)
            meanwhile = _percepts(game.collect())
            _act(game, step, reads=reads and step.name == _FIRST)
            yield number, meanwhile + _percepts(game.collect())

    fork = (VISIT.start + VISIT.stop) // 2
    yield from play(game, range(fork))
    for branch in [clone(game), game] if clone else [game]:
        yield from play(branch, range(fork, len(steps)))


def _act(game: Game, step: Step, *, reads: bool) -> None:
    player = player_id(step.name)
    if step.line is not None:
        game.command(player, step.line)
    elif player in game.players:
        game.leave(player)
    else:
        game.join(step.name, reads=reads)


def _percepts(collected: dict[str, list[Output]]) -> bytes:
    outputs = (output for player in sorted(collected) for output in collected[player])
    return encode([output for output in outputs if not isinstance(output, Line)])


@contextmanager
def _blamed(circumstance: Callable[[], str]) -> Iterator[None]:
    try:
        yield
    except (Fault, UserError) as fault:
        raise UserError(f"{fault} ({circumstance()})") from None
    except Exception as error:  # the game is the user's code
        frame = traceback.extract_tb(error.__traceback__)[-1]
        where = f"{frame.filename}:{frame.lineno}"
        raise UserError(f"{where}: {type(error).__name__}: {error} ({circumstance()})") from error
