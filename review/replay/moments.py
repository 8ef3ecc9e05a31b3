"""Key moments: the world's greatest surprises, each with the forecast made just before it."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mudserver.percepts import MICROS
from mudserver.percepts.pattern import words_of
from review.core.stream import Indices, first_occurrences
from review.evaluation.scores import credit
from review.foresight.forecast import Forecast
from review.predictors.base import Outcomes, Predictor
from review.predictors.timing import Request
from review.replay.affordable import can_imagine, percepts_within
from review.replay.learning import judge_learning
from review.replay.log import Log

MOST_MOMENTS = 8
MOST_NEWCOMERS = 3  # of those; no probability can rank names that had never come
UNLIKELY = 0.05  # a surprise got less than this
ODDS = 5  # and the favourite at least this many times more
CHECKPOINTS = (16, 8, 4)  # has learning settled after a 16th of the log, or an 8th, or a quarter?
SETTLED = 3  # it has, once it has held for this many times as long as it took
FUTURES, LONGEST_FUTURE = 50, 200
HORIZONS = (1, 2, 5, 10, 30, 60, 300, 1800, 3600, 21_600, 86_400, 604_800, 2_592_000)  # seconds
MOST_FORESEEN = 4
BEFORE, AFTER = 5, 2  # percepts of context


class SurpriseFinder:
    """Keeps the greatest surprises so far: one for each name, and none in the wake of another.

    A sensation that changes along with something else is only a consequence, and is passed over.
    A forecast must be made before the model learns what came. So it picks as the replay goes, from
    the first checkpoint by which learning has settled, or else from halfway.
    """

    def __init__(self, log: Log, forecasting: bool) -> None:
        self.log, self.floor = log, UNLIKELY
        self.picked: dict[int, float] = {}  # the probability given to each row
        self.forecasts: dict[int, Forecast] = {}
        self.horizon = _horizon(log) if forecasting else None
        self.too_slow = False  # the model proved so, and there are no forecasts
        length = min(LONGEST_FUTURE, percepts_within(log, self.horizon)) if self.horizon else 0
        self._imagined_steps = FUTURES * length  # in one forecast
        self.start = int(log.world[len(log.world) // 2])
        self._eligible = np.isin(log.kinds, ("A", "E")) | (np.diff(log.instants, prepend=-1) > 0)
        self._eligible &= np.isin(np.arange(len(log)), log.world, kind="table")
        names, distinct = log.grouped(lambda words: words[1:2])
        firsts = first_occurrences(names.astype(np.int32), len(distinct))
        firsts = firsts[self._eligible[firsts] & (firsts > 0)]
        self.newcomers: list[int] = firsts[-MOST_NEWCOMERS:].tolist()
        self._checkpoints = [len(log.world) // part for part in CHECKPOINTS]

    def consider(self, row: int, outcomes: Outcomes) -> bool:
        given, _, confidence, *_ = outcomes.item(row)
        self.settle(row, outcomes)
        if row < self.start or not self._eligible[row] or confidence < ODDS * given:
            return False
        repeats = [other for other in self.picked if self._repeats(row, other)]
        if any(self.picked[other] <= given for other in repeats):
            return False
        self.picked[row] = given
        ranked = sorted(self.picked.keys() - repeats, key=lambda row: (self.picked[row], row))
        self.picked = {each: self.picked[each] for each in ranked[:MOST_MOMENTS]}
        if len(self.picked) == MOST_MOMENTS:
            self.floor = max(self.picked.values())
        return row in self.picked

    @property
    def is_looking(self) -> bool:
        return bool(self.horizon)

    def look(self, row: int, model: Predictor) -> None:
        log = self.log
        begins_episode = log.episodes[row] != log.episodes[row - 1]
        if not self.horizon or begins_episode:
            return
        if not can_imagine(model, self._imagined_steps):
            self.too_slow, self.horizon, self.forecasts = True, None, {}
            return
        if not model.delays_learned:
            return
        request = Request(self.horizon * MICROS, FUTURES, 0, LONGEST_FUTURE, model.player)
        wanted = self.forecasts.keys() & {*self.picked, *self.newcomers}
        self.forecasts = {each: self.forecasts[each] for each in wanted}
        self.forecasts[row] = Forecast(model.sample(request), model.micros, model.player, [])

    def settle(self, row: int, outcomes: Outcomes) -> None:
        """Bring `start` forward, if learning had settled by a checkpoint before this row."""
        world = self.log.world
        while self._checkpoints and world[self._checkpoints[0]] <= row:
            count = self._checkpoints.pop(0)
            rows = world[:count]
            learning = judge_learning(credit(outcomes[rows]), self.log.stream.symbols[rows])
            if learning and learning.learned_by and SETTLED * learning.learned_by <= count:
                self.start, self._checkpoints = int(world[count]), []

    def chosen(self, learned_at: int, missed: Indices) -> list[int]:
        """Return the key moments in order, with none from before learning turned out to settle."""
        rows: list[int] = []
        for row in (*self.newcomers, *self.picked):
            is_surprise = row >= max(self.start, learned_at) and row in missed
            if is_surprise and not any(self._repeats(row, other) for other in rows):
                rows.append(row)
        return sorted(rows[:MOST_MOMENTS])

    def _repeats(self, row: int, other: int) -> bool:
        log, symbols = self.log, self.log.stream.symbols
        same_name = log.words[symbols[row]][1] == log.words[symbols[other]][1]
        at_once = bool(log.instants[row] == log.instants[other])
        return same_name or at_once or abs(row - other) <= AFTER


def _horizon(log: Log) -> int | None:
    """Return a round number of seconds in which a few things usually happen."""
    gaps = np.diff(log.elapsed)
    if log.clock == "none" or not gaps.any():
        return None
    wanted = 2 * np.quantile(gaps[gaps > 0], 0.75)
    return next((seconds for seconds in HORIZONS if seconds >= wanted), HORIZONS[-1])


class Foreseen(NamedTuple):
    text: str
    chance: float
    came: str  # within the horizon: yes or no, or later for the surprise itself


class Moment(NamedTuple):
    row: int
    context: range  # the rows around it, in its episode
    foreseen: list[Foreseen]
    cut: int  # futures that stopped short of the horizon


def key_moments(surprises: SurpriseFinder, learned_at: int, missed: Indices) -> Iterator[Moment]:
    log = surprises.log
    for row in surprises.chosen(learned_at, missed):
        first, stop = log.episodes.searchsorted([log.episodes[row], log.episodes[row] + 1])
        context = range(max(first, row - BEFORE), min(stop, row + AFTER + 1))
        forecast, foreseen = surprises.forecasts.get(row), []
        if forecast and surprises.horizon:
            end = log.micros[row - 1] + surprises.horizon * MICROS
            stop = row + log.micros[row:stop].searchsorted(end, "right")
            foreseen = _foreseen(log, forecast, row, stop)
        yield Moment(row, context, foreseen, forecast.cut if forecast else 0)


def _foreseen(log: Log, forecast: Forecast, row: int, stop: int) -> list[Foreseen]:
    """Return the likeliest events, or other percepts if there are none, and the surprise itself."""
    surprise = log.words[log.stream.symbols[row]]
    came = {surprise: "later"} | {log.words[it]: "yes" for it in log.stream.symbols[row:stop]}
    chances = {words_of(percept): chance for percept, chance, _ in forecast.likeliest()}
    likeliest = [words for words in chances if words[0] == "E"] or list(chances)
    listed = dict.fromkeys([*likeliest[:MOST_FORESEEN], surprise])
    return [Foreseen(log.spelled(it), chances.get(it, 0), came.get(it, "no")) for it in listed]
