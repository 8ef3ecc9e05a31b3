"""The predictor: it follows the situation, counts, and says when to split and to merge."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from math import inf
from operator import itemgetter
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta

from review.predictors.base import MAX_SHOWN, Order, Outcome, Share
from review.predictors.fields import Fields, check_within, require
from review.predictors.onasi import export, record
from review.predictors.onasi.features import Description, Features, Moment
from review.predictors.onasi.graph import START, Graph, Part, State
from review.predictors.onasi.merge import merge
from review.predictors.onasi.split import split
from review.predictors.stepwise import Stepwise

Count = Annotated[int, Meta(ge=1, description="a whole number from 1")]
FeatureLimit = Annotated[
    Annotated[int, Meta(ge=0)] | Literal["all"], Meta(description="a whole number from 0, or all")
]
SMALL_MODEL = 1000  # states: up to this size, no merge is put off


@dataclass(eq=False)
class Onasi(Stepwise):
    """Predicts what was done before in this state: the open sensations and the latest actions.

    Sandanayake and Cook, ONASI: On-line Agent Modeling Using a Scalable Markov Model.

    >>> from mudserver.percepts import Percept
    >>> model = Onasi(history=0)
    >>> for floor, action in [("gold", "grab"), ("ladder", "climb"), ("gold", "grab")]:
    ...     model.begin_episode()
    ...     model.sense(Percept(0.0, "+", "floor", (floor,)))
    ...     print(model.predict())
    ...     model.learn(action)
    {}
    {}
    {'grab': 1.0}
    """

    history: Order = 1
    split: Share = 0.5  # A_max
    visits: Count = 10  # V_min
    merge: Share = 0.9  # M_min
    every: Count = 100
    features: FeatureLimit = "all"

    heeds_sensations = True
    upgrades = (itemgetter("dump"),)  # version 1 kept all its fields in that one

    def _start(self) -> None:
        self.graph = Graph()
        self._features = Features(self.history, inf if self.features == "all" else self.features)
        self._came = record.Came()
        self._schedule = record.Schedule()
        self._found: tuple[Description, State | None] | None = None

    @property
    def states(self) -> int:
        return sum(1 for _ in self.graph.parts())

    @property
    def feature_names(self) -> list[str]:
        """The features of sensations in use, in order of first appearance."""
        return list(self._features.names)

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        situation, state = self._here()
        part = self._part()
        return {
            "match": "none" if state is None else "merged" if state.merged else "exact",
            "state": None if state is None else state.id,
            "visits": part.visits if part else 0,
            "features": {feature: value for feature, (value,) in situation[:MAX_SHOWN]},
        }

    def export(self) -> dict[str, str]:
        labels = self._features.labels
        return {
            "dot": export.dot(self.graph, labels),
            "overview.dot": export.dot(self.graph, labels, export.OVERVIEW),
            "rules.txt": export.rules(self.graph, labels),
        }

    def _describe(self, symbol: int, percept: Hashable) -> None:
        self._features.describe(symbol, percept)

    def _begin(self) -> None:
        self._features.begin()
        self._came, self._found = record.Came(), None
        schedule = self._schedule
        schedule.games += schedule.playing
        schedule.playing = False
        if self.merge and schedule.games >= self.every and schedule.owed <= 0:
            merge(self.graph, self.merge)
            schedule.games, schedule.owed = 0, self._merging_cost() - SMALL_MODEL

    def _merging_cost(self) -> int:
        """Estimate, in steps, the work that the next merge will repeat.

        It waits for that many more, so that time stays linear however large the model grows.
        """
        states = self.graph.states.values()
        values = sum(len(v) for state in states if state.merged for _, v in state.description)
        return len(states) + (values + sum(len(part.paths) for part in self.graph.parts())) // 16

    def _sense(self, symbol: int, micros: int) -> None:
        self._features.sense(symbol)
        self._found = None

    def _distribution(self) -> Mapping[int, float]:
        part = self._part()
        return {action: n / part.visits for action, n in part.counts.items()} if part else {}

    def _outcome_of(self, symbol: int) -> Outcome:
        part = self._part()
        if part is None:
            return 0.0, 0.0, 0.0, 0, 0
        count = part.counts.get(symbol, 0)
        ties, favourite = (part.ties, 0) if count == part.top else (0, part.preferred)
        return count / part.visits, 0.0, part.top / part.visits, ties, favourite

    def _take(self, symbol: int, micros: int, learning: bool) -> None:
        (situation, state), came = self._here(), self._came
        if learning:
            # What a merged state gets wrong may be an exception, which an exact state can hold.
            if state is None or (state.merged and not self._outcome_of(symbol)[3]):
                state = self.graph.add(situation)
            part, depth = state.whole.leaf(came.situation)
            part.add((came.state, came.action, symbol))
            if self.split:
                split(self.graph, part, depth, self.visits, self.split)
            self._schedule.playing = True
            self._schedule.owed -= 1
        self._came = record.Came(situation, state.id, symbol) if state else record.Came(situation)
        self._features.act(symbol)
        self._found = None

    def _here(self) -> tuple[Description, State | None]:
        if self._found is None:
            situation = self._features.situation()
            self._found = situation, self.graph.find(situation)
        return self._found

    def _part(self) -> Part | None:
        state = self._here()[1]
        return state.whole.leaf(self._came.situation)[0] if state else None

    def _mark(self) -> tuple[record.Came, Moment]:
        return self._came, self._features.mark()

    def _rewind(self, mark: tuple[record.Came, Moment]) -> None:
        self._came, self._found = mark[0], None
        self._features.rewind(mark[1])

    def _dump(self) -> Fields:
        episode = self._features.recent, self._features.open
        kept = record.Record(record.pack(self.graph), self._came, self._schedule, *episode)
        fields: Fields = msgspec.to_builtins(kept)
        return fields

    def _restore(self, fields: Fields) -> None:
        kept = msgspec.convert(fields, record.Record)
        self.graph = record.unpack(kept.states)
        self._came, self._schedule, self._found = kept.came, kept.schedule, None
        self._features.resume(kept.recent, kept.open)
        paths = [path for part in self.graph.parts() for path in part.paths]
        previous = [(kept.came.state, kept.came.action), *(path[:2] for path in paths)]
        known = {START, *self.graph.states}
        require(all(state in known for state, _ in previous), "a path leads from no state")
        check_within([led for _, led in previous], range(START, len(self.alphabet)), "an action")
        taken = [*kept.recent, *(action for *_, action in paths)]
        check_within(taken, range(len(self.alphabet)), "an action")
