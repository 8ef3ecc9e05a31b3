"""How files are read and how runs are scored. The fields double as command-line options."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from mudserver.common.errors import UserError

MAX_FOLDS = 1000


@dataclass(frozen=True, kw_only=True)
class Reading:
    """How a file becomes a stream."""

    format: str | None = None
    """Such as log, csv, xes, history, sequences, lines, words or bytes. By default, by name."""
    case: str | None = None
    """The column that says which episode a row belongs to, several to join, or none."""
    activity: str | None = None
    """The column that names each event, or several to join, such as Step,Status."""
    time: str | None = None
    """The column that orders events, several to join, such as Date,Time or Date,Rank, or none."""
    features: tuple[str, ...] = ()
    """Columns that become sensations after each row's event, such as Age,Resource."""
    time_format: str | None = None
    """day-first, month-first, year-first, seconds, milliseconds, days, or a pattern: %d%m%Y."""
    time_zone: str | None = None
    """Where the clocks were, for dates with no offset from UTC, such as Europe/Berlin."""
    encoding: str = "utf-8"
    """Of a table or a text, such as cp1252 or utf-16."""

    def __post_init__(self) -> None:
        try:
            if self.time_zone:
                ZoneInfo(self.time_zone)
        except (LookupError, OSError, ValueError):
            known = "such as Europe/Berlin, America/New_York or UTC"
            raise UserError(f"--time-zone is a name {known}; got {self.time_zone!r}") from None


@dataclass(frozen=True, kw_only=True)
class Protocol:
    """What is predicted, learned and scored. By default each percept is predicted, then learned."""

    predict: Literal["percepts", "actions"] = "percepts"
    """Predict every percept, or the player's own actions from the sensations open at the time."""
    player: str | None = None
    """Predict the actions that this other player is seen to take, such as ann or ann86."""
    identity: Literal["literal", "kind"] = "literal"
    """With kind, drop serial numbers before any model sees them: goblin12 becomes goblin."""
    train: str | float | None = None
    """Learn from this first share, such as 0.5 or 2/3, then stop learning and score the rest."""
    test: Path | None = None
    """Learn from the whole of each file, then stop learning and score this one."""
    folds: int | None = None
    """Score each of this many parts after learning from the others."""
    by_episode: bool = False
    """Count and cut --train and --folds in whole episodes."""
    shuffle: int | None = None
    """Reorder the episodes with this seed."""
    skip: int = 0
    """Leave this many percepts at the start of each episode unscored."""
    end: Literal["learn", "score"] | None = None
    """Add a percept for the end of each episode, which is only learned, or scored too."""

    def __post_init__(self) -> None:
        if sum(option is not None for option in (self.train, self.test, self.folds)) > 1:
            raise UserError("give only one of --train, --test and --folds")
        if self.train is not None and not 0 < self.share < 1:
            raise UserError(f"--train is a share between 0 and 1, such as 0.5; got {self.train}")
        if self.folds is not None and not 2 <= self.folds <= MAX_FOLDS:
            raise UserError(f"--folds is from 2 to {MAX_FOLDS}; got {self.folds}")
        if self.skip < 0:
            raise UserError(f"--skip is 0 or more; got {self.skip}")
        if self.player is not None and self.predict != "actions":
            raise UserError("--player says whose actions to predict: give --predict actions too")
        choices = {
            "predict": ("percepts", "actions"),
            "identity": ("literal", "kind"),
            "end": (None, "learn", "score"),
        }
        for name, valid in choices.items():
            if getattr(self, name) not in valid:
                raise UserError(f"{name} is one of {valid}; got {getattr(self, name)!r}")

    @property
    def view(self) -> str:
        """The options that decide what a model sees, which must not change once it has learned."""
        return f"--predict {self.predict} --identity {self.identity}"

    @property
    def share(self) -> float:
        """The share to train on, or 0 where `train` is no number."""
        part, _, whole = str(self.train).partition("/")
        try:
            return float(part) / float(whole or 1)
        except (ValueError, ZeroDivisionError):
            return 0
