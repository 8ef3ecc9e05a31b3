"""What a debrief finds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from mudserver.percepts import Header
from mudserver.rules.facts import Fact
from review.worldmodel.steps import UNSPEAKABLE, without_player


def spelled(percept: Fact) -> str:
    """The player is left out, as the one who is spoken to."""
    return " ".join([percept[0], *(it.removeprefix(UNSPEAKABLE) for it in without_player(percept))])


class Moment(NamedTuple):
    step: int  # among the log's entries, headers included
    t: float
    episode: int


class Advice(NamedTuple):
    """A better command, as the first of a plan."""

    command: Fact
    line: str  # as it is typed
    because: Sequence[str]  # rules
    cost: float = 1.0  # of the whole plan, in commands
    is_move: bool = False
    deeds: Sequence[str] = ()  # the plan's lines, but for its moves

    @property
    def last(self) -> str:
        return self.deeds[-1] if self.deeds else self.line


class Verdict(NamedTuple):
    """Why a command was a mistake. Its sentences are of the log's own words."""

    habit: Hashable  # which like mistakes share
    wrong: str  # what follows the command, in a sentence about it
    advice: Advice
    gain: str = ""  # what the better command would have done
    risk: float = 0.0  # of what is avoided, or of a narrow escape from it
    lost: float = 0.0  # commands
    is_plain_to_see: bool = False  # to the player, once it has been made
    is_news: bool = False  # it rests on a gain such as the player had never had

    @property
    def better(self) -> str:
        return self.advice.line

    @property
    def because(self) -> Sequence[str]:
        return self.advice.because


@dataclass
class Mistake:
    when: Moment
    did: str  # nothing, if the mistake was to give no command
    verdict: Verdict
    told: Sequence[str] = ()  # of the command's things, in answer to the player just before
    way_out: str = ""  # of the activity that it began, which was not taken either
    harm: str | None = None  # the avoided percept that came of it
    has_ended_well: bool = False  # the activity that it began, for all its risk
    last_habit: Hashable = None  # that it would have been, with the tools that the harm found
    seen_at: Moment | None = None  # when the like had gone wrong before

    @property
    def gravity(self) -> tuple[bool, float, float]:
        return bool(self.harm), self.verdict.risk, self.verdict.lost

    def as_json(self) -> dict[str, Any]:
        return {
            "t": self.when.t,
            "episode": self.when.episode,
            "did": self.did,
            "better": self.verdict.better,
            "because": [*self.verdict.because],
            "harm": self.harm,
            "risk": self.verdict.risk,
            "lost": self.verdict.lost,
            "had_seen": bool(self.seen_at),
        }


@dataclass
class Debrief:
    want: Sequence[str]
    avoid: Sequence[str]
    has_lessons: bool
    headers: Sequence[Header]  # of each episode
    commands: int = 0
    unjudged: int = 0  # refusals, where no better command was known
    mistakes: list[Mistake] = field(default_factory=list)  # the gravest first
    # Each percept that was wanted, and each that was avoided, without serial numbers.
    gains: list[tuple[Moment, str]] = field(default_factory=list)
    harms: list[tuple[Moment, str]] = field(default_factory=list)
    feats: list[tuple[Moment, str]] = field(default_factory=list)  # activities that ended well

    @property
    def habits(self) -> list[list[Mistake]]:
        groups: dict[Hashable, list[Mistake]] = {}
        for it in self.mistakes:
            groups.setdefault(it.verdict.habit, []).append(it)
        return sorted(groups.values(), key=_gravity_in_all, reverse=True)

    def as_json(self) -> dict[str, Any]:
        def listed(outcomes: list[tuple[Moment, str]]) -> list[dict[str, Any]]:
            return [{"t": at.t, "episode": at.episode, "percept": it} for at, it in outcomes]

        return {
            "want": self.want,
            "avoid": self.avoid,
            "commands": self.commands,
            "wanted": listed(self.gains),
            "avoided": listed(self.harms),
            "mistakes": [it.as_json() for it in self.mistakes],
        }


def _gravity_in_all(habit: Sequence[Mistake]) -> tuple[int, float, float]:
    harms, risk, lost = map(sum, zip(*(it.gravity for it in habit), strict=True))
    return harms, risk, lost
