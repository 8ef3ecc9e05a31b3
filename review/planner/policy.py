"""The planner as a driver sees it: a factory of policies, which all share what it has learned."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from random import Random

from msgspec.structs import replace

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept, read_log
from review.core.tuning import PAUSE
from review.planner.agent import Agent, warm_up
from review.planner.aims import Aims
from review.planner.intentions import intention
from review.planner.usage import Usage
from review.worldmodel.live import LiveModel
from review.worldmodel.steps import typed_words

Log = str | PathLike[str]


class Planner:
    """Called with a player and a source of chance, it begins an episode and plays it."""

    def __init__(
        self, want: Sequence[str], avoid: Sequence[str], verbs: Sequence[str], logs: Sequence[Log]
    ) -> None:
        self._given = Usage(verbs, bare_takes_a_word=True)
        self._header = Header(1)
        self._attempted: dict[str, None] = {}  # the forms of command in the logs
        self._logs: dict[
            tuple[str | None, str | None], Log
        ] = {}  # by their worlds' names and hashes
        self._aims = Aims(want, avoid)
        self._model = LiveModel(is_bad=lambda effects: self._aims.of_effects(effects)[1])
        self._agent = Agent(self._model, self._aims)
        self._now: float | None = None  # of its latest command, or else of the episode's start
        self._typed: tuple[str, ...] = ()  # its latest command, until that is perceived
        for log in logs:
            self._learn(log)
        self._model.schemas()  # so that the first command need not wait for the logs
        warm_up()

    def begin(self, header: Header) -> None:
        """Take the header of the episode that is about to begin."""
        self._header, logs, self._logs = header, self._logs, {}
        for (world, digest), log in logs.items():
            if world and header.world and world != header.world:
                warnings.warn(f"{log} is a log of {world}, not of {header.world}", stacklevel=2)
            elif digest and header.world_hash and digest != header.world_hash:
                warnings.warn(f"{log} is a log of another version of {world}", stacklevel=2)
            else:
                continue
            self._model.forget_places()

    def end_run(self) -> None:
        """Take the end of the run."""
        for complaint in self._aims.complaints():
            warnings.warn(complaint, stacklevel=2)

    def __call__(self, player: str, random: Random) -> "Planner":
        header = self._header
        if not (usage := self._usage(header)).forms:
            raise UserError("the planner knows no verbs: the header names none, so give them")
        self._agent.review()
        self._player, self._now, self._typed = player, None, ()
        self._model.perceive(replace(header, player=player, verbs=(*header.verbs, *usage.verbs)))
        self._model.forms = usage.forms
        self._agent.begin(usage, random)
        return self

    def perceive(self, percept: Percept) -> None:
        if self._now is None:
            self._now = percept.t
        if percept.kind == "A" and self._typed[:2] == (percept.name, *percept.args[:1]):
            # A game leaves out the words that it cannot place, but those are what was tried.
            if len(percept.args) < len(self._typed) - 1:
                percept = replace(percept, args=self._typed[1:])
            self._now, self._typed = percept.t, ()
        self._aims.note(percept, self._player)
        self._model.perceive(percept)

    def pause(self) -> float:
        return PAUSE

    def act(self) -> str:
        self._model.flush()
        command = self._agent.choose(max((self._now or 0) + PAUSE, self._model.now))
        verb, *words = typed_words(command, self._player)
        self._typed = verb, self._player, *words
        return " ".join([verb, *words])

    @property
    def intention(self) -> str:
        return intention(self._agent.execution, self._aims, self._model.scene.goals)

    def _usage(self, header: Header) -> Usage:
        choices = (
            self._given,
            Usage(header.usage, bare_takes_a_word=False),
            Usage(header.verbs, bare_takes_a_word=True),
            Usage(self._attempted, bare_takes_a_word=False),
        )
        return next((it for it in choices if it.forms), self._given)

    def _learn(self, log: Log) -> None:
        header, commands = Header(1), 0
        for entry in read_log(log):
            self._model.perceive(entry)
            if isinstance(entry, Header):
                header, self._model.forms = entry, self._usage(entry).forms
                if not header.player:
                    raise UserError(f"{log} does not say whose percepts it holds: it has no `self`")
                self._logs.setdefault((header.world, header.world_hash), log)
                continue
            own = entry.kind == "A" and entry.args[:1] == (header.player,)
            if own and entry.name not in header.automatic:
                self._attempted[entry.name + " *" * (len(entry.args) - 1)] = None
                commands += 1
        if not commands:
            raise UserError(f"{log} holds no commands of its player's to learn from")
        self._model.flush()


def planner(
    want: str | Iterable[str] = (),
    avoid: str | Iterable[str] = (),
    verbs: str | Iterable[str] | None = None,
    learn: Log | Iterable[Log] = (),
) -> Planner:
    """Return a factory of policies that learn their world, and plan to bring about `want`.

    `want` and `avoid` are patterns, and `learn` is logs to start from. With no `want`, it plays to
    win. `verbs` are names or usages: by default the header's, or else those attempted in the logs.
    """
    logs = [learn] if isinstance(learn, str | PathLike) else list(learn or ())
    return Planner(_listed(want), _listed(avoid), _listed(verbs), logs)


def _listed(words: str | Iterable[str] | None) -> list[str]:
    return [words] if isinstance(words, str) else list(words or ())
