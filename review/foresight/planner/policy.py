"""The planner as a driver sees it: a factory of policies, which all share what it has learned."""

import warnings
from collections.abc import Iterable, Sequence
from os import PathLike
from random import Random

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept, read_log
from review.foresight.planner.agent import Agent
from review.foresight.planner.knowledge import Knowledge
from review.foresight.planner.learner import Learner
from review.foresight.planner.operators import Operator
from review.foresight.planner.plans import Plans
from review.foresight.planner.steps import PAUSE, WAIT, Steps
from review.foresight.planner.vocabulary import Vocabulary

Log = str | PathLike[str]
MAX_VERBS = 200
COMMANDS_SHOWN = 4  # commands of a plan, in a progress line


class Planner:
    """Called with a player and a source of chance, it begins an episode and plays it."""

    def __init__(
        self, want: Sequence[str], avoid: Sequence[str], verbs: Sequence[str], logs: Sequence[Log]
    ) -> None:
        if not want:
            raise UserError('say what the planner is to want, as in --want "E offer SELF"')
        self._given = _checked(verbs)
        self._header = Header(1)
        self._attempted: dict[str, None] = {}  # the verbs in the logs
        self._worlds: dict[str | None, Log] = {}  # that the logs are of
        self._learner = Learner()
        self._steps = Steps(want, avoid, self._learner.take)
        self._agent: Agent | None = None
        for log in logs:
            self._learn(log)
        self._learner.agent()  # so that the first command need not wait for the logs
        _compile()

    def begin(self, header: Header) -> None:
        """Take the header of the episode that is about to begin."""
        self._header = header
        for world, log in self._worlds.items():
            if world and header.world and world != header.world:
                warnings.warn(f"{log} is a log of {world}, not of {header.world}", stacklevel=2)
        self._worlds.clear()

    def __call__(self, player: str, random: Random) -> "Planner":
        self._verbs = self._given or _checked(self._header.verbs or list(self._attempted))
        if not self._verbs:
            raise UserError("the planner knows no verbs: the header names none, so give them")
        self._random = random
        self._steps.begin(player, self._header.automatic)
        return self

    def perceive(self, percept: Percept) -> None:
        self._steps.perceive(percept)

    def pause(self) -> float:
        return PAUSE

    def act(self) -> str:
        self._steps.flush()
        self._agent = self._learner.agent()
        words = self._agent.choose(self._verbs, self._random)
        self._steps.typing(words)
        return " ".join(words)

    @property
    def intention(self) -> str:
        """What it is trying to do, such as `planning: attack troll, get page, offer page`."""
        if not self._agent:
            return ""
        purpose, operators = self._agent.purpose, [each for each, _ in self._agent.plan]
        # Moves on the way would crowd out the rest.
        shown = [each for each in operators[:-1] if not each.to] + operators[-1:]
        commands = [" ".join(map(str.strip, each.command)) for each in shown if each.command]
        if len(commands) > COMMANDS_SHOWN:
            commands[COMMANDS_SHOWN:] = ["..."]
        return f"{purpose}: {', '.join(commands)}" if commands else purpose

    def _learn(self, log: Log) -> None:
        header, commands = Header(1), 0
        for entry in read_log(log):
            if isinstance(entry, Header):
                header = entry
                if not header.player:
                    raise UserError(f"{log} does not say whose percepts it holds: it has no `self`")
                self._steps.begin(header.player, header.automatic)
                self._worlds.setdefault(header.world, log)
                continue
            self._steps.perceive(entry)
            own = entry.kind == "A" and entry.args[:1] == (header.player,)
            if own and entry.name not in header.automatic:
                self._attempted[entry.name] = None
                commands += 1
        if not commands:
            raise UserError(f"{log} holds no commands of its player's to learn from")
        self._steps.flush()


def planner(
    want: str | Iterable[str] = (),
    avoid: str | Iterable[str] = (),
    verbs: str | Iterable[str] | None = None,
    learn: Log | Iterable[Log] = (),
) -> Planner:
    """Return a factory of policies that learn their world, and plan to bring about `want`.

    `want` and `avoid` are patterns, and `learn` is logs to start from. Without `verbs` it takes the
    header's, or else those that the player attempts in the logs.
    """
    logs = [learn] if isinstance(learn, str | PathLike) else list(learn or ())
    return Planner(_listed(want), _listed(avoid), _listed(verbs), logs)


def _listed(words: str | Iterable[str] | None) -> list[str]:
    return [words] if isinstance(words, str) else list(words or ())


def _checked(verbs: Sequence[str]) -> tuple[str, ...]:
    for verb in verbs:
        if not (isinstance(verb, str) and verb.isprintable() and verb.split() == [verb]):
            raise UserError(f"a verb is one word, and {verb!r:.80} is not")
    if len(verbs) > MAX_VERBS:
        raise UserError(f"the planner takes at most {MAX_VERBS} verbs; got {len(verbs):,}")
    return tuple(dict.fromkeys(verbs))


def _compile() -> None:
    """Make a plan now, so that a server is never kept waiting for the compiler."""
    Plans(Knowledge(Vocabulary())).to_reach([Operator(WAIT, value=1)])
