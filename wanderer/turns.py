"""Bots take turns in a simulated game, each as a client does: perceive, pause, perceive, act."""

from collections.abc import Iterator, Sequence
from random import Random

from mudserver.game.base import Game, Output
from mudserver.percepts import MICROS, Entry, Header, Percept
from wanderer.intentions import Intentions
from wanderer.policies import Player, Policy
from wanderer.policies.base import intention_of, next_command, next_pause, policy_random

BATCH = 4096  # entries
NEVER = 1 << 200  # a time, and whole like the others, which compare faster for it


class Bot:
    """A player in one game after another, with the part of its log that is not yet handed over."""

    def __init__(self, name: str, player: Player, seed: int, max_percepts: float) -> None:
        self.name, self.player = name, player
        self.batch: list[Entry] = []
        self._headers = 0  # in the batch
        self.percepts = self.episodes = 0  # handed over
        self.max_percepts = max_percepts
        self.policy: Policy
        self.intentions: Intentions
        self.has_intention = False  # for the command whose percepts come next
        self._seed, self._random = seed, policy_random(seed)

    def join(self, game: Game, episodes: float, moves: float) -> None:
        """After so many moves it only watches, and after so many episodes it sits out."""
        self.id = game.join(self.name)
        self.due: int | None = None  # its next command's time, once it has said
        self.moves_left, self._episodes_left = moves, episodes

    def perceive(self, outputs: Sequence[Output]) -> None:
        if self._episodes_left < 0:
            return
        marks, self.has_intention = self.has_intention, False
        for output in outputs:
            if isinstance(output, Percept):
                self.batch.append(self.intentions.marked(output) if marks else output)
                self.policy.perceive(output)
            elif isinstance(output, Header):
                self._episodes_left -= 1
                if self._episodes_left < 0:
                    self.due = NEVER
                    return
                self.policy, self.due = self.player.begin(output, self._random), None
                self.intentions = Intentions(output)
                self.batch.append(self.player.signed(output, self._seed))
                self._headers += 1

    def hand_over(self) -> list[Entry]:
        """Return the entries since the last call, up to the last percept that the log may hold."""
        batch, self.batch = self.batch, []
        room = self.max_percepts - self.percepts
        percepts, self._headers = len(batch) - self._headers, 0
        if percepts >= room:
            ends = [end for end, entry in enumerate(batch, 1) if isinstance(entry, Percept)]
            percepts = int(room)
            del batch[[0, *ends][percepts] :]
        self.percepts += percepts
        self.episodes += len(batch) - percepts
        return batch


def take_turns(game: Game, bots: Sequence[Bot], until: int, lots: Random) -> Iterator[None]:
    """Play until that time, or until no bot has a turn to come. Yield when a batch is full."""
    while True:
        outputs, due = game.collect(), NEVER
        for bot in bots:
            if outputs and bot.id in outputs:
                bot.perceive(outputs[bot.id])
                if len(bot.batch) >= BATCH:
                    yield
            if bot.due is None:
                bot.due = game.now + round(next_pause(bot.policy) * MICROS)
            if bot.due < due:
                due = bot.due
        if due == NEVER or game.now >= until:
            return
        if game.now < due:
            game.advance(due if due < until else until)
            continue
        if len(bots) > 1:
            bot = lots.choice([bot for bot in bots if bot.due == due])
        command = next_command(bot.policy)
        if intention := intention_of(bot.policy):
            bot.intentions.waiting.clear()  # every earlier command has had its answer
            bot.intentions.waiting.append(intention)
            bot.has_intention = True
        game.command(bot.id, command)
        bot.moves_left -= 1
        bot.due = None if bot.moves_left else NEVER
