"""Agents side by side: policies that play the same worlds and seeds, and logs that were given."""

import os
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

from mudserver.common.durations import seconds, spelled
from mudserver.common.errors import UserError
from mudserver.common.files import matches
from mudserver.common.privacy import note_input
from mudserver.percepts.pattern import SELF, Pattern
from review.evaluation.summary import file_stem
from review.report.counting import counted
from review.report.statistics import Estimate, estimate
from review.study.logs import Recipe
from review.study.options import Experiment
from review.study.tally import MEASURES, Tally
from wanderer.policies import Player
from wanderer.series import Series

WIN = "E win SELF"
PERIODS = 12  # into which a learning curve cuts a run


class Comparison:
    """Every mistake that can be found without playing is raised here. `count` needs the logs."""

    def __init__(self, experiment: Experiment, out: Path, logs: Sequence[str] = ()) -> None:
        if not (experiment.policy or logs):
            raise UserError("give a --policy or a log, for each agent to compare")
        if (experiment.duration is None) == (experiment.games is None):
            raise UserError("give either --duration or --games, for the length of a run")
        self.experiment, self.by_games = experiment, experiment.games is not None
        self._seconds = None if experiment.duration is None else seconds(experiment.duration)
        self.length = experiment.games or (self._seconds or 0) / 3600
        self.want, self.avoid = experiment.want or (WIN,), experiment.avoid
        self.patterns = {"wanted": self.want} | ({"avoided": self.avoid} if self.avoid else {})
        for text in (*self.want, *self.avoid):
            Pattern(text, SELF)
        self._series = Series(experiment.world or "paperville", experiment.set, ())
        endless = [world.name for world in self._series.worlds if world.plan.endless]
        if endless and experiment.policy and self.by_games and experiment.moves is None:
            raise UserError(f"a game in {endless[0]} never ends: --games needs --moves")
        self.recipes = [each for name in experiment.policy for each in self._recipes(name, out)]
        if experiment.learn and not any(recipe.learn for recipe in self.recipes):
            raise UserError("--learn needs a policy that takes it, such as planner")
        self.agents: dict[str, list[Tally]] = {policy: [] for policy in experiment.policy}
        self.cautions: list[str] = []
        given = [pair for log in logs for pair in _named(log)]
        _check_distinct(self.recipes, [path for _, path in given], experiment.learn or ())
        for name, path in given:
            self._admit(name, path)

    def count(self) -> None:
        for recipe in self.recipes:
            tally = self._tally(recipe.path)
            tally.length = self.length  # although its last moments may hold no percept
            self.agents[str(recipe.policy)].append(tally)
        suggested = [it for world in self._series.worlds for it in world.header.world_want]
        for text in self.want:
            if all(text in run.unmet for runs in self.agents.values() for run in runs):
                hint = f", such as {suggested[0]!r}" if suggested and text not in suggested else ""
                self.cautions.append(f"no agent ever got {text!r}: --want says what counts{hint}")
        for caution in self.cautions:
            warnings.warn(caution, stacklevel=2)

    @property
    def worlds(self) -> list[str]:
        return sorted({w for runs in self.agents.values() for run in runs for w in run.worlds})

    def spelled(self, length: float) -> str:
        return counted(int(length), "game") if self.by_games else spelled(length * 3600)

    def overall(self, agent: str, measure: str) -> Estimate:
        return estimate(run.overall(measure) for run in self.agents[agent])

    def late(self, run: Tally, measure: str) -> float | None:
        return run.rate(measure, self._edge(PERIODS // 2), self.length)

    def second_half(self, agent: str, measure: str) -> Estimate | None:
        return _mean([self.late(run, measure) for run in self.agents[agent]])

    def curve(self, agent: str, measure: str) -> dict[float, Estimate]:
        """Return the mean rate in each period that a run reaches, by the period's end."""
        periods = pairwise(sorted({*map(self._edge, range(PERIODS)), self.length}))
        rates = {b: [run.rate(measure, a, b) for run in self.agents[agent]] for a, b in periods}
        return {end: mean for end, each in rates.items() if (mean := _mean(each))}

    def as_json(self) -> dict[str, Any]:
        agents = [
            {"agent": agent, "runs": [{"log": str(r.log), "length": r.length} for r in runs]}
            | {measure: self._as_json(agent, measure) for measure in MEASURES}
            for agent, runs in self.agents.items()
        ]
        asked = {"want": self.want, "avoid": self.avoid, "length": self.length}
        return asked | {"unit": "game" if self.by_games else "hour", "agents": agents}

    def _as_json(self, agent: str, measure: str) -> dict[str, Any]:
        def interval(mean: Estimate) -> dict[str, float | None]:
            return {"mean": mean.mean, "margin": mean.margin, "runs": mean.size}

        late = self.second_half(agent, measure)
        return {
            "overall": interval(self.overall(agent, measure)),
            "second_half": late and interval(late),
            "curve": [{"end": end} | interval(y) for end, y in self.curve(agent, measure).items()],
        }

    def _edge(self, period: int) -> float:
        """Cut a series between rounds, or a period's rate would show which worlds fell in it."""
        edge, worlds = self.length * period / PERIODS, len(self._series.worlds)
        step = worlds if self.length >= 2 * worlds else 1
        return edge // step * step if self.by_games else edge

    def _recipes(self, policy: str, out: Path) -> Iterator[Recipe]:
        asked = self.experiment
        if not policy:
            raise UserError("--policy needs a name")
        options = {"want": asked.want, "avoid": asked.avoid, "learn": asked.learn or ()}
        given = {name: [*map(str, values)] for name, values in options.items() if values}
        taken: dict[str, Any] = {name: (*given[name],) for name in Player(policy, given).options}
        for seed in range(asked.seed, asked.seed + asked.seeds):
            yield Recipe(
                path=out / "logs" / f"{file_stem(policy)}-{seed}.jsonl.gz",
                world=tuple(self._series.sources),
                settings=asked.set,
                policy=policy,
                seed=seed,
                duration=self._seconds,
                games=asked.games,
                moves=asked.moves,
                **taken,
            )

    def _admit(self, name: str, log: Path) -> None:
        if name in self.experiment.policy:
            raise UserError(f"{name} is a --policy too: give {log} another name, as in NAME=LOG")
        if not (tally := self._tally(log)).length:
            raise UserError(f"{log} holds no play to compare")
        self.agents.setdefault(name, []).append(tally)
        if tally.length < self.length * (1 - 0.5 / PERIODS):
            played, asked = self.spelled(tally.length), self.spelled(self.length)
            self.cautions.append(f"{log} has only {played} of the {asked}")
        others = tally.worlds - {world.name for world in self._series.worlds}
        if others and self.recipes:
            self.cautions.append(f"{log} plays {min(others)}, which the policies do not")

    def _tally(self, log: Path) -> Tally:
        return Tally(log, self.want, self.avoid, self.length, self.by_games)


def _named(log: str) -> Iterator[tuple[str, Path]]:
    """Read `LOG` or `NAME=LOG`, with any wildcards."""
    name, _, pattern = log.partition("=")
    if not pattern or os.path.lexists(log):
        name, pattern = "", log
    for file in matches(pattern):
        note_input(Path(file))
        yield name or file, Path(file)


def _check_distinct(recipes: Sequence[Recipe], logs: Sequence[Path], learn: Sequence[Path]) -> None:
    written = {str(recipe.path.resolve()).lower() for recipe in recipes}  # as some systems see them
    if len(written) < len(recipes):
        raise UserError("each --policy needs a name of its own")
    if len({log.resolve() for log in logs}) < len(logs):
        raise UserError("a log is given twice, and would count twice")
    for log in (*logs, *learn):
        if str(log.resolve()).lower() in written:
            raise UserError(f"{log} would be overwritten: move it, or choose another --out")


def _mean(rates: Sequence[float | None]) -> Estimate | None:
    known = [rate for rate in rates if rate is not None]
    return estimate(known) if known else None
