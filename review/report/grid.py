"""A sweep's results arranged for comparison: settings of models, each over the same logs."""

import math
from collections.abc import Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mudserver.percepts import KINDS
from review.core.options import Protocol
from review.report.charts import PALETTE
from review.report.counting import LEAST_PERCEPTS
from review.report.logs import copies, long_runs, truncated
from review.report.statistics import FEWEST, Estimate, TooFew, differences, estimate, mean
from review.sweep.results import Result

AVERAGE, ACCURACY, BITS, STATES = "average_probability", "accuracy", "bits", "states"
OWN, WORLD = "own", "world"
SCORE_NAMES = {
    AVERAGE: "Average probability",
    ACCURACY: "Accuracy",
    BITS: "Bits a percept",
    STATES: "States",
}
KIND_NAMES = {"A": "A attempts", "E": "E events", "+": "+ begins", "-": "- ends"}
USUAL_COLOURS = ("vomm", "hybrid", "lut", "ppm", "kneser-ney")  # in the palette's order


@dataclass(frozen=True, eq=False)
class Setting:
    """One model with one value for each parameter."""

    results: list[Result]  # on the logs that models are compared on
    all_results: list[Result]  # with a study's size series
    colour: str
    alike: bool  # whether its logs are of one source, and of much the same length

    @property
    def model(self) -> str:
        return self.results[0].model

    @property
    def name(self) -> str:
        return self.results[0].name

    @cached_property
    def percepts(self) -> int:
        return sum(result.percepts for result in self.results)

    @property
    def uncoded_share(self) -> float:
        return sum(result.measures.uncoded for result in self.results) / self.percepts

    def __getitem__(self, parameter: str) -> Any:
        return self.results[0].parameters.get(parameter)

    def values(self, score: str, kind: str | None = None) -> dict[Hashable, float]:
        """Return a score for each log or, where one log was cut into folds, for each fold.

        A `kind` is a kind of percept, OWN or WORLD.
        """
        parts: dict[Hashable, Any] = {each.file: each.measures.scores for each in self.results}
        folds = self.results[0].measures.scores.get("by_fold")
        if kind:
            grouping = "by_kind" if kind in KINDS else "by_origin"
            groups = {log: part.get(grouping, {}) for log, part in parts.items()}
            parts = {log: group[kind] for log, group in groups.items() if kind in group}
        elif folds and len(parts) == 1 and score != STATES:
            parts = dict(enumerate(folds))
        values = {unit: part[score] for unit, part in parts.items()}
        # Infinite bits on one log make the mean infinite.
        return {} if None in values.values() else values

    def score(self, score: str, kind: str | None = None) -> Estimate:
        """Return the mean, with an interval only if the logs are samples of one thing."""
        found = self._estimate(list(self.values(score, kind).values()))
        if not self.alike:
            return found._replace(deviation=None)
        return found.within(1 if score in (AVERAGE, ACCURACY) else math.inf)

    def mean(self, score: str, kind: str | None = None) -> float:
        return mean(self.values(score, kind).values())

    def lead(self, other: "Setting", score: str, kind: str | None = None) -> Estimate:
        """Return this score less the other's, paired by log."""
        return self._estimate(differences(self.values(score, kind), other.values(score, kind)))

    def _estimate(self, values: Sequence[float]) -> Estimate:
        are_folds = len(self.results) == 1 and len(values) > 1
        return estimate(values, 1 / (len(values) - 1) if are_folds else 0)


@dataclass(frozen=True, eq=False)
class Family:
    """The settings of one model."""

    name: str
    settings: list[Setting]

    @cached_property
    def parameters(self) -> list[str]:
        """Those that differ between settings."""
        names = dict.fromkeys(name for each in self.settings for name in each.results[0].parameters)
        return [name for name in names if len({each[name] for each in self.settings}) > 1]

    @property
    def numeric(self) -> list[str]:
        """Those of the parameters that can be put on an axis."""
        return [name for name in self.parameters if all(_is_number(s[name]) for s in self.settings)]

    def best(self, score: str, kind: str | None = None) -> Setting:
        return ranked(self.settings, score, kind)[0]

    def along(self, parameter: str, score: str) -> list[Setting]:
        """Return the longest series that differs in this parameter alone; of several, the best."""
        series: dict[tuple[Any, ...], dict[Any, Setting]] = {}
        for setting in ranked(self.settings, score):
            others = tuple(setting[name] for name in self.parameters if name != parameter)
            series.setdefault(others, {}).setdefault(setting[parameter], setting)
        longest = max(series.values(), key=len)
        return [longest[value] for value in sorted(longest)]

    def at(self, **parameters: object) -> Setting:
        for setting in self.settings:
            if all(setting[name] == value for name, value in parameters.items()):
                return setting
        wanted = ":".join(f"{name}={value}" for name, value in parameters.items())
        raise TooFew(f"{self.name}:{wanted} was not run")


class Grid:
    """Every setting here has a result for the same logs: no copy, truncated log or size series."""

    def __init__(
        self,
        results: Sequence[Result],
        protocol: Protocol,
        size_series: Collection[str] = (),
        colours: dict[str, str] | None = None,
    ) -> None:
        self.measure = ACCURACY if protocol.predict == "actions" else AVERAGE
        self.online = (protocol.train, protocol.test, protocol.folds) == (None, None, None)
        by_model: dict[str, list[Result]] = {}
        left_out = copies(results).keys() | truncated(results)
        self._results = [each for each in results if each.file not in size_series]
        self._protocol = protocol
        for result in results:
            if result.file not in left_out:
                by_model.setdefault(result.model, []).append(result)
        logs = [frozenset(result.file for result in runs) for runs in by_model.values()]
        compared = _shared_logs([each.difference(size_series) or each for each in logs])
        self._colours = colours or _colours(result.name for result in results)
        a_run_each = list({each.file: each for each in results if each.file in compared}.values())
        self.alike = not compared or len(long_runs(a_run_each)) == len(compared)
        self.settings: list[Setting] = []
        for runs in by_model.values():
            kept = [result for result in runs if result.file in compared]
            with_sizes = [
                each for each in runs if each.file in compared or each.file in size_series
            ]
            if len(kept) == len(compared):
                colour = self._colours[runs[0].name]
                self.settings.append(Setting(kept, with_sizes, colour, self.alike))
        self.logs = len(compared)
        self.unit = "fold" if self.logs == 1 and protocol.folds else "log"
        self.families = {
            name: Family(name, [setting for setting in self.settings if setting.name == name])
            for name in dict.fromkeys(setting.name for setting in self.settings)
        }
        self.kinds = [kind for kind in KINDS if all(s.values(AVERAGE, kind) for s in self.settings)]
        self.has_origins = all(
            result.measures.scores.get("by_origin", {}).keys() == {OWN, WORLD}
            for setting in self.settings
            for result in setting.results
        )

    @property
    def is_too_small(self) -> bool:
        return self.settings[0].percepts < LEAST_PERCEPTS

    def family(self, name: str) -> Family:
        if name not in self.families:
            raise TooFew(f"{name} was not run")
        return self.families[name]

    def leaders(self, score: str) -> list[Setting]:
        """Return each model's best setting, best first. Those with infinite bits are left out."""
        families = self.families.values()
        scored = (f for f in families if any(setting.values(score) for setting in f.settings))
        leaders = [family.best(score) for family in scored]
        return ranked(leaders, score) if leaders else []

    def contenders(self, score: str) -> list[Setting]:
        """Return each model's best setting or, where there is one model, its best settings."""
        leaders = self.leaders(score)
        return ranked(self.settings, score)[:8] if leaders and len(self.families) == 1 else leaders

    @cached_property
    def apart(self) -> "dict[str, Grid]":
        """Each log alone, by its name, those that are not compared included."""
        logs: dict[str, list[Result]] = {}
        for result in self._results:
            logs.setdefault(result.file, []).append(result)
        return {file: Grid(runs, self._protocol, (), self._colours) for file, runs in logs.items()}

    @property
    def intervals(self) -> str:
        """Say what the intervals in a chart or table are."""
        size = len(self.settings[0].values(self.measure))
        if size == 1:
            return "One log gives no confidence intervals."
        if not self.alike:
            return f"Means over {size} unlike logs, which give no confidence intervals."
        if size < FEWEST:
            return f"Means over {size} {self.unit}s, too few for confidence intervals."
        widened = ", widened for their overlap" * (self.unit == "fold")
        return f"Means over {size} {self.unit}s, with 95% confidence intervals{widened}."


def ranked(settings: Iterable[Setting], score: str, kind: str | None = None) -> list[Setting]:
    scored = [setting for setting in settings if setting.values(score, kind)]
    if not scored:
        raise TooFew("no run has this score")
    return sorted(scored, key=lambda setting: setting.mean(score, kind), reverse=score != BITS)


def _shared_logs(logs: Sequence[frozenset[str]]) -> frozenset[str]:
    """Return the logs that all settings finished or, with none, those that keep the most runs."""

    def runs_kept(chosen: frozenset[str]) -> int:
        return len(chosen) * sum(chosen <= each for each in logs)

    if not logs:
        return frozenset()
    return frozenset.intersection(*logs) or max(dict.fromkeys(logs), key=runs_kept)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and abs(value) < 1e100


def _colours(names: Iterable[str]) -> dict[str, str]:
    """Give the usual models their usual colours, and the others what is left."""
    present = list(dict.fromkeys(names))
    usual = zip(USUAL_COLOURS, PALETTE, strict=False)
    colours = {name: colour for name, colour in usual if name in present}
    spare = [colour for colour in PALETTE if colour not in colours.values()]
    others = [name for name in present if name not in colours]
    return colours | {name: spare[place % len(spare)] for place, name in enumerate(others)}
