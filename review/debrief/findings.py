"""What a debrief finds."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Moment(NamedTuple):
    step: int  # among the log's entries, headers included
    t: float
    episode: int


class Verdict(NamedTuple):
    """Why a command was a mistake. Its sentences are of the log's own words."""

    habit: Hashable  # which like mistakes share
    wrong: str  # what follows the command, in a sentence about it
    better: str
    gain: str  # what the better command would have done
    because: Sequence[str]  # rules
    risk: float = 0.0  # of what is avoided, or of a narrow escape from it
    lost: float = 0.0  # commands
    is_plain_to_see: bool = False  # to the player, once it has been made


@dataclass
class Mistake:
    when: Moment
    did: str
    verdict: Verdict
    harm: str | None = None  # the avoided percept that came of it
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
    episodes: int
    commands: int = 0
    unjudged: int = 0  # refusals, where no better command was known
    mistakes: list[Mistake] = field(default_factory=list)  # the gravest first
    # Each percept that was wanted, and each that was avoided, without serial numbers.
    gains: list[tuple[Moment, str]] = field(default_factory=list)
    harms: list[tuple[Moment, str]] = field(default_factory=list)

    @property
    def habits(self) -> list[list[Mistake]]:
        groups: dict[Hashable, list[Mistake]] = {}
        for it in self.mistakes:
            groups.setdefault(it.verdict.habit, []).append(it)
        return [*groups.values()]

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
