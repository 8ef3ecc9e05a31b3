"""What a policy is: it sees its percepts and nothing else, so it runs under either driver."""

from collections.abc import Callable
from random import Random
from typing import Protocol

from mudserver.common.errors import UserError, printable
from mudserver.percepts import Percept

SHORTEST_PAUSE, LONGEST_PAUSE = 0.001, 1e9  # so that time always passes, and stays countable
MAX_INTENTION = 400  # characters


class Policy(Protocol):
    """Plays one episode. A driver makes a new one at each header."""

    def perceive(self, percept: Percept) -> None: ...

    def pause(self) -> float:
        """Return the game seconds to wait before the next command."""
        ...

    def act(self) -> str:
        """Return a command, as a player would type it."""
        ...


# Called with the player's identifier and the run's seeded source of chance.
PolicyFactory = Callable[[str, Random], Policy]


def policy_random(seed: int) -> Random:
    """Return a policy's source of chance, unrelated to that of a game with the same seed."""
    return Random(f"policy {seed}")


def next_pause(policy: Policy) -> float:
    pause = policy.pause()
    if not (isinstance(pause, (float, int)) and 0 <= pause <= LONGEST_PAUSE):
        raise UserError(f"a policy's pause() must return a number of seconds, not {pause!r}")
    return pause if pause > SHORTEST_PAUSE else SHORTEST_PAUSE


def next_command(policy: Policy) -> str:
    command = policy.act()
    if not (isinstance(command, str) and command.strip() and command.isprintable()):
        raise UserError(f"a policy's act() must return one line to type, not {command!r}")
    return command


def intention_of(policy: Policy | None) -> str:
    """Return what a policy says that it is trying to do, as one short and printable line."""
    if not (intention := getattr(policy, "intention", None)):
        return ""
    text = printable(str(intention)[: MAX_INTENTION + 1])
    return text if len(text) <= MAX_INTENTION else f"{text[: MAX_INTENTION - 1]}…"
