"""Any world as a Gymnasium environment: `gymnasium.make("wanderer.gym:World-v0", world=...)`."""

import itertools
import operator
import os
import weakref
from collections.abc import Sequence
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, ClassVar, SupportsIndex

import numpy as np

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.game.base import Game, Output
from mudserver.game.prose import Line
from mudserver.percepts import MICROS, Header, LogWriter, Percept
from wanderer.policies.base import LONGEST_PAUSE
from wanderer.simulate import NAME
from wanderer.survey import Survey
from wanderer.vector import Bits, Numbering, SensationVector

try:
    import gymnasium
    from gymnasium import spaces
except ImportError as error:
    raise ImportError('wanderer.gym needs Gymnasium: pip install "paperville[gym]"') from error

from wanderer.spaces import Values

EPISODE_STEPS = 1000
Observation = Any  # a dict or an array, as the option `observation` says
Action = SupportsIndex | str


class GameEnv(gymnasium.Env[Observation, Action]):
    """One player in one world. The reward is the change in its score.

    Args:
        world: Anything that `--world` takes.
        settings: Overrides such as `respawn=60`, as for `--set`.
        observation: `dict`, or `vector` for a bit for each of `sensations`.
        pause: The game seconds that pass after each command.
        text: Whether to render prose. Without it, steps are faster.
        record: A new log file, or a folder in which each environment makes its own.

    >>> env = GameEnv("wumpus")
    >>> observation, _ = env.reset(seed=7)
    >>> observation, reward, *_ = env.step("go up")
    >>> print(observation["percepts"][0], reward)
    A go spock86 up -1.0
    """

    metadata: ClassVar[dict[str, Any]] = {"render_modes": ["ansi"], "render_fps": 4}  # type: ignore[misc]

    def __init__(
        self,
        world: str | os.PathLike[str] = "paperville",
        *,
        settings: Sequence[str] = (),
        observation: str = "dict",
        pause: float = 2.5,
        text: bool = True,
        record: str | os.PathLike[str] | None = None,
        render_mode: str | None = None,
    ) -> None:
        if not 0 <= pause <= LONGEST_PAUSE:
            raise UserError(f"pause is a number of seconds from 0; got {pause}")
        if observation not in ("dict", "vector"):
            raise UserError(f"observation is dict or vector; got {observation}")
        self.world = load_world(world, [settings] if isinstance(settings, str) else settings)
        plan, survey = self.world.plan, cache(partial(Survey, self.world, NAME))
        try:
            self._commands = Numbering(plan.commands())
        except NotImplementedError:
            self._commands = survey().commands()
        self.commands = self._commands.names
        # `make` warns of any other mode. It is no error, since stable-baselines3 asks for images.
        self.render_mode = render_mode if render_mode == "ansi" else None
        self.action_space: spaces.Space[Any] = spaces.Discrete(len(self.commands))
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            action_mask=spaces.MultiBinary(len(self.commands)),
            actions=Values(tuple[str, ...], ()),
            percepts=Values(tuple[Percept, ...], ()),
            text=Values(str, ""),
        )
        self.sensations: tuple[str, ...] = ()
        self._vector: SensationVector | None = None
        if observation == "vector":
            try:
                numbering = Numbering(plan.sensations(NAME))
            except NotImplementedError:
                numbering = survey().sensations()
            self._vector, text = SensationVector(numbering, plan.achievements()), False
            self.sensations = self._vector.names
            self.observation_space = spaces.MultiBinary(len(self.sensations))
        self._pause, self._reads, self._record = round(pause * MICROS), text, record
        self._only_percepts = plan.endless and not text  # no headers, and no prose
        self._offered: dict[int, str] = {}  # the valid actions, by their commands' numbers
        self._log: LogWriter | None = None
        self._game: Game | None = None  # between a reset and the end of its episode
        self._player, self._score, self._map = "", 0, ""

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """Begin the game that `wanderer simulate --seed` begins, or else the next of a series."""
        super().reset(seed=seed)
        if self._record is not None and self._log is None:
            self._log = _new_log(Path(self._record))
            weakref.finalize(self, self._log.close)
        if seed is None:
            seed = self.np_random.bit_generator.random_raw() >> 11  # exact as a JSON number
        game = self._game = self.world.new_game(seed)
        player = self._player = game.join(NAME, reads=self._reads)
        self._score = game.score(player)
        if self._vector:
            self._vector.clear()
            self._vector.credit(game.achievements(player))
        header, *outputs = game.collect()[player]
        if self._log and isinstance(header, Header):
            self._log.write([header])
        return self._observe(game, outputs), {}

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """Carry out one of `commands`, by its number, or any line that a player could type."""
        game, player = self._game, self._player
        if game is None:
            raise gymnasium.error.ResetNeeded("call reset() to begin an episode")
        game.command(player, action if isinstance(action, str) else self._numbered(action))
        game.advance(game.now + self._pause)
        before, self._score = self._score, game.score(player)
        if self._vector and self._score != before:
            self._vector.credit(game.achievements(player))
        observation = self._observe(game, game.collect().get(player, ()))
        return observation, float(self._score - before), self._game is None, False, {}

    def action_masks(self) -> Bits:
        """Return 1 for each of `commands` that could succeed now, and 0 for the rest."""
        mask = np.zeros(len(self.commands), np.int8)
        for place in self._offered:
            mask[place] = 1
        return mask

    def render(self) -> Any:
        """Return the player's map, as it last was in this episode."""
        return self._map if self.render_mode else None

    def close(self) -> None:
        if self._log:
            self._log.close()
            self._log = self._record = None

    def __getstate__(self) -> dict[str, Any]:
        # A copy's steps never happened in the original's episode, so they stay out of its log.
        return vars(self) | ({"_log": None, "_record": None} if self._log else {})

    def _numbered(self, action: SupportsIndex) -> str:
        try:
            if (place := operator.index(action)) >= 0:
                # Of two swords, take the one with which the command can succeed.
                return self._offered.get(place) or self.commands[place]
        except (TypeError, IndexError):
            pass
        last = len(self.commands) - 1
        raise UserError(f"an action is text, or a whole number from 0 to {last}; got {action!r}")

    def _sort(self, outputs: Sequence[Output]) -> tuple[Sequence[Percept], Sequence[Line]]:
        percepts, lines = [], []
        for output in outputs:
            if type(output) is Percept:
                percepts.append(output)
            elif type(output) is Line:
                lines.append(output)
            else:
                self._game = None  # the game has gone on to another episode
                break
        return percepts, lines

    def _observe(self, game: Game, outputs: Sequence[Any]) -> Observation:
        percepts, lines = (outputs, ()) if self._only_percepts else self._sort(outputs)
        if self._log:
            self._log.write(percepts)
            self._log.flush()
        actions = game.actions(self._player) if self._game else []
        offered = self._offered = {}
        for action in actions:
            offered[self._commands[action]] = action
        if self.render_mode and self._game:
            self._map = _text(game.map(self._player))
        if self._vector:
            return self._vector.update(percepts)
        return {
            "action_mask": self.action_masks(),
            "actions": tuple(actions),
            "percepts": tuple(percepts),
            "text": _text(lines),
        }


def _text(lines: Sequence[Line]) -> str:
    pieces = []
    for line in lines:
        for _, text in line.spans:
            pieces.append(text)
        pieces.append("\n")
    return "".join(pieces)


def _new_log(path: Path) -> LogWriter:
    if not path.is_dir():
        if path.exists():
            raise UserError(f"{path} exists: record to another name, or to a folder")
        return LogWriter(path)
    for number in itertools.count(1):
        with suppress(UserError):  # the name is taken
            return LogWriter(path / f"episodes-{number}.jsonl")
    raise AssertionError


for _id, _world in ("Paperville", "paperville"), ("Wumpus", "wumpus"), ("World", "paperville"):
    gymnasium.register(
        f"{_id}-v0",
        "wanderer.gym:GameEnv",
        max_episode_steps=EPISODE_STEPS,
        kwargs={"world": _world},
    )
