"""Cuts percepts into steps: each command with what it did at once, and each wait in between."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from mudserver.percepts import Percept
from mudserver.percepts.pattern import SELF, Pattern
from review.foresight.planner.places import Sensation

Command = tuple[str, ...]  # a verb and its arguments
WAIT: Command = ()
PAUSE = 2.5  # seconds between the planner's commands


@dataclass(slots=True)
class Step:
    command: Command
    time: float  # on a clock that runs on from one episode to the next
    typed: Command | None = None  # where the attempt said otherwise
    ended: list[Sensation] = field(default_factory=list)
    begun: list[Sensation] = field(default_factory=list)
    events: list[tuple[str, ...]] = field(default_factory=list)
    wanted: bool = False
    avoided: bool = False
    opening: bool = False  # whether it ends in a new episode

    @property
    def changed(self) -> bool:
        return bool(self.ended or self.begun)


class Steps:
    """An episode's first sensations end the step before it, so a plan can count on a new start."""

    def __init__(
        self, want: Sequence[str], avoid: Sequence[str], take: Callable[[Step], None]
    ) -> None:
        self._want_texts, self._avoid_texts, self._take = want, avoid, take
        self._open: dict[Sensation, None] = {}
        self._step = Step(WAIT, 0.0)
        self._typed: Command | None = None  # and not yet attempted
        self._now = self._next_turn = 0.0
        self.begin(SELF)

    def begin(self, player: str, automatic: Sequence[str] = ()) -> None:
        self._player, self._automatic = player, automatic
        self._want = [Pattern(text, player) for text in self._want_texts]
        self._avoid = [Pattern(text, player) for text in self._avoid_texts]
        for sensation in list(self._open):
            self._end(sensation)
        self._latest: float | None = None  # the episode's own time
        self._opening = self._step.opening = True

    def perceive(self, percept: Percept) -> None:
        if passed := 0 if self._latest is None else max(0, percept.t - self._latest):
            self._now += passed
            self._opening = False
        self._latest, kind, player = percept.t, percept.kind, self._player
        words = (percept.name, *[SELF if word == player else word for word in percept.args])
        if kind == "A" and words[1:2] == (SELF,) and words[0] not in self._automatic:
            self._attempt((words[0], *words[2:]))
        elif passed and self._step.command:
            self._hand_over()
        if kind == "+":
            self._begin(words)
        elif kind == "-":
            self._end(words)
        if self._opening:
            return
        step = self._step
        if kind == "E":
            step.events.append(words)
        for pattern in self._want:
            step.wanted |= pattern.matches(percept)
        for pattern in self._avoid:
            step.avoided |= pattern.matches(percept)

    def flush(self) -> None:
        """Hand over all that has been perceived, since a command is about to be chosen."""
        if self._typed:  # the game gave no attempt for it
            self._step.command, self._typed = self._typed, None
        if self._step.command:
            self._hand_over()
        if self._latest is not None and (unperceived := self._next_turn - self._now) > 0:
            self._now, self._latest = self._next_turn, self._latest + unperceived
        self._hand_over()

    def typing(self, command: Command) -> None:
        self._typed, self._next_turn = command, self._now + PAUSE

    def _attempt(self, command: Command) -> None:
        typed, self._typed, self._opening = self._typed, None, False
        # On a live server, more can happen between choosing a command and its attempt.
        if typed is None or self._step.changed or self._step.events:
            self.flush()
        self._step = Step(command, self._now, None if typed == command else typed)

    def _hand_over(self) -> None:
        step, self._step = self._step, Step(WAIT, self._now)
        if not step.command:
            step.time = self._now
        self._take(step)

    def _begin(self, sensation: Sensation) -> None:
        if sensation not in self._open:
            self._open[sensation] = None
            _note(sensation, self._step.begun, self._step.ended)

    def _end(self, sensation: Sensation) -> None:
        if sensation in self._open:
            del self._open[sensation]
            _note(sensation, self._step.ended, self._step.begun)


def _note(sensation: Sensation, changes: list[Sensation], opposites: list[Sensation]) -> None:
    if sensation in opposites:
        opposites.remove(sensation)
    else:
        changes.append(sensation)
