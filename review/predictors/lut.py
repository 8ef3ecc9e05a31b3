"""The thesis's look-up table.

A situation is known by a 63-bit fingerprint that is kept up in constant time, however many
sensations are open and however long the window. Among a million situations, the chance that any
two share one is about one in a million.
"""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import msgspec
import numpy as np

from mudserver.percepts import MICROS, Percept
from review.core.compiler import Direct
from review.core.kernel import NO, Array, Record, grown, helper, kernel, mix, record, wide
from review.core.stream import BEGIN, PERCEPT, STEP, Steps
from review.predictors.base import LEARN, MAX_SHOWN, MOVE, RANK, SCORE, Outcomes
from review.predictors.contexts import NONE, Tree, count, follow, keyed, score_frequency
from review.predictors.expectations import Expecting, note_earlier, note_likeliest
from review.predictors.fields import Fields, check_within, columns, fill, gathered

Window = Annotated[float, msgspec.Meta(ge=0, le=1e12, description="from 0 to 1e12 seconds")]

# The window's percepts are the digits of two numbers, each taken modulo a prime.
PRIMES = (2_147_483_647, 2_147_483_629)
BASE = 1_103_515_245
INVERSES = tuple(pow(BASE, -1, prime) for prime in PRIMES)

MEANING = record(sensation=np.int32, change=np.int32)  # change: 1 opens, -1 closes, 0 neither
SENSATION = record(
    episode=np.int64,  # the other fields hold for this episode only
    times_open=np.int32,  # above 1 where things that differ only by serial number are present
    times_recent=np.int32,  # its openings in the window
)
STATE = record(
    window=np.int64,
    recent_only=np.bool_,
    episode=np.int64,
    head=np.int64,
    tail=np.int64,
    sensed=np.int64,  # the fingerprint of the set of sensations
    situations=np.int64,
)
STORED = ["episode", "sensed", "situations"]  # of the state
DIGITS = record(value=np.int64, weight=np.int64)  # weight: of a digit before the oldest


class Situation(NamedTuple):
    state: Array
    digits: Array
    queue: Array  # the window's steps, from `head` to `tail`
    meanings: Array  # by symbol
    sensations: Array


class _Mark(NamedTuple):
    state: Array
    digits: Array
    window: Steps
    context: int
    journal_length: int
    symbol_count: int
    sensation_count: int


def _keep_only_the_window(old: Fields) -> Fields:
    new = {key.removeprefix("now."): value for key, value in old.items()}
    window = slice(new["state.head"].item(), new["state.tail"].item())
    return new | {f"window.{name}": new[f"queue.{name}"][window] for name in STEP.names or ()}


@dataclass(eq=False)
class Lut(Expecting):
    """Predicts what followed exactly this situation: open sensations, and the latest percepts.

    Poor (2007), An Analysis of Learning Algorithms in Complex Stochastic Environments, chapter IV.

    >>> model = Lut(window=0)
    >>> for kind, name in ("+", "rain"), ("E", "drip"), ("E", "drip"):
    ...     model.learn(Percept(0, kind, name, ()))
    >>> model.probability(Percept(0, "E", "drip", ()))
    1.0
    """

    window: Window = 0.01
    sensations: Literal["all", "recent"] = "all"

    heeds_sensations = True
    upgrades = (_keep_only_the_window,)

    def _start(self) -> None:
        self._tree = Tree.empty()
        self._sensation_ids: dict[Hashable, int] = {}
        self._context = NONE
        self._journal: list[tuple[Array, Array]] = []  # sensations as they were before imagining
        self._now = Situation(
            np.zeros(1, STATE),
            np.zeros(len(PRIMES), DIGITS),
            *(np.zeros(1, dtype) for dtype in (STEP, MEANING, SENSATION)),
        )
        self._now.state["window"] = round(self.window * MICROS)
        self._now.state["recent_only"] = self.sensations == "recent"

    @property
    def states(self) -> int:
        return int(self._now.state["situations"][0])

    def _window(self) -> Steps:
        state = self._now.state[0]
        return self._now.queue[state["head"] : state["tail"]]

    def _describe(self, symbol: int, percept: Hashable) -> None:
        now, ids = self._now, self._sensation_ids
        if symbol >= len(now.meanings):  # there are never more sensations than symbols
            now = self._now = now._replace(
                meanings=grown(now.meanings, symbol + 1),
                sensations=grown(now.sensations, symbol + 1),
            )
        if isinstance(percept, Percept) and percept.kind in "+-":
            sensation = ids.setdefault((percept.name, percept.args), len(ids))
            now.meanings[symbol] = sensation, 1 if percept.kind == "+" else -1

    def _reserve(self, steps: int) -> None:
        self._tree = self._tree.with_room(2 * steps)
        state, window = self._now.state[0], self._window()
        if state["tail"] + steps > len(self._now.queue):
            self._now = self._now._replace(queue=grown(window, len(window) + steps))
            state["head"], state["tail"] = 0, len(window)

    def _replay(self, steps: Steps, outcomes: Outcomes, mode: int, expectations: Array) -> None:
        if self._imagining:
            self._journal.append(self._sensations_in(steps))
        replay = _REPLAY_ONE.call if steps is self._step else _replay
        self._context = replay(self._tree, self._now, steps, outcomes, mode, expectations)

    def _sensations_in(self, steps: Steps) -> tuple[Array, Array]:
        indices = self._now.meanings["sensation"][steps["symbol"]]
        return indices, self._now.sensations.take(indices)

    def _mark(self) -> _Mark:
        now, window = self._now, self._window().copy()
        self._journal.append(self._sensations_in(window))  # which change as they leave it
        sizes = len(self._journal) - 1, len(self.alphabet), len(self._sensation_ids)
        return _Mark(now.state.copy(), now.digits.copy(), window, self._context, *sizes)

    def _rewind(self, mark: _Mark) -> None:
        while len(self._journal) > mark.journal_length:
            self._now.sensations.put(*self._journal.pop())
        while len(self._sensation_ids) > mark.sensation_count:
            self._sensation_ids.popitem()
        self._now.meanings[mark.symbol_count : len(self.alphabet)] = 0
        self._resume(mark.state, mark.digits, mark.window)
        self._context = mark.context

    def _resume(self, state: Array, digits: Array, window: Steps) -> None:
        queue = grown(self._now.queue, len(window) + self._room)
        queue[: len(window)], state["head"], state["tail"] = window, 0, len(window)
        self._now = self._now._replace(state=state, digits=digits, queue=queue)

    def _dump(self) -> Fields:
        now = self._now
        return {
            **self._tree.dump(),
            **columns("state", now.state[STORED]),
            **columns("digits", now.digits),
            **columns("window", self._window()),
            **columns("sensations", now.sensations[: len(self._sensation_ids)]),
        }

    def _restore(self, fields: Fields) -> None:
        now, symbols = self._now, range(len(self.alphabet))
        self._tree, window = Tree.restored(fields, symbols), gathered(fields, "window", STEP)
        check_within(window["symbol"], symbols, "a percept in the window")
        fill(fields, "state", now.state[STORED])
        fill(fields, "sensations", now.sensations[: len(self._sensation_ids)])
        self._resume(now.state, fill(fields, "digits", now.digits), window)

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        return () if self._context == NONE else self._tree.frequencies(self._context, limit)


@kernel
def _replay(
    tree: Tree, now: Situation, steps: Record, outcomes: Record, mode: int, expectations: Array
) -> int:
    """Carry out the steps, and return the node of the situation that they leave, or NONE."""
    row = 0
    for step in steps:
        if step.role == BEGIN:
            _begin(now)
            continue
        if step.role == PERCEPT:
            if len(expectations):
                _expect(tree, now, expectations[row])
            symbol = wide(step.symbol)
            context = keyed(tree, _fingerprint(now), mode & LEARN > 0)
            known = context != NONE and tree.nodes[context].total > 0
            if mode & SCORE and known:
                score_frequency(tree, context, symbol, outcomes[row, 0], mode & RANK > 0)
            if mode & LEARN:
                now.state[0].situations += not known
                count(tree, follow(tree, context, symbol))
            row += 1
        if mode & MOVE:
            _take(now, step)
    return keyed(tree, _fingerprint(now), NO)


_REPLAY_ONE = Direct(_replay)


@helper
def _fingerprint(now: Situation) -> int:
    return mix(now.state[0].sensed, now.digits[0].value << 31 | now.digits[1].value)


@helper
def _expect(tree: Tree, now: Situation, expectation: Record) -> None:
    state, context = now.state[0], keyed(tree, _fingerprint(now), NO)
    note_likeliest(tree, context, expectation)
    expectation.recent_count = 0
    for back in range(min(state.tail - state.head, MAX_SHOWN)):
        step = now.queue[state.tail - 1 - back]
        if step.role == PERCEPT:
            note_earlier(wide(step.symbol), expectation)
    expectation.depth = NONE if context == NONE else expectation.recent_count


@helper
def _begin(now: Situation) -> None:
    state = now.state[0]
    state.episode += 1
    state.head = state.tail = state.sensed = 0
    for digits in now.digits:
        digits.value, digits.weight = 0, 1


@helper
def _take(now: Situation, step: Record) -> None:
    state = now.state[0]
    change = now.meanings[step.symbol].change
    if change:
        _change_sensation(now, step, change, max(change, 0))
    now.queue[state.tail] = step
    state.tail += 1
    if step.role == PERCEPT:
        for index in range(len(PRIMES)):
            digits = now.digits[index]
            digits.value = (digits.value * BASE + _digit(step, index)) % PRIMES[index]
            digits.weight = digits.weight * BASE % PRIMES[index]
        while (
            state.head < state.tail and step.micros - now.queue[state.head].micros >= state.window
        ):
            _drop_oldest(now)


@helper
def _drop_oldest(now: Situation) -> None:
    state = now.state[0]
    step = now.queue[state.head]
    state.head += 1
    if now.meanings[step.symbol].change > 0:
        _change_sensation(now, step, 0, -1)
    if step.role == PERCEPT:
        for index in range(len(PRIMES)):
            digits = now.digits[index]
            digits.weight = digits.weight * INVERSES[index] % PRIMES[index]
            digits.value = (digits.value - digits.weight * _digit(step, index)) % PRIMES[index]


@helper
def _digit(step: Record, index: int) -> int:
    return (mix(index + 1, wide(step.symbol)) >> 33) + 1


@helper
def _change_sensation(now: Situation, step: Record, opens: int, recent: int) -> None:
    state, index = now.state[0], wide(now.meanings[step.symbol].sensation)
    sensation = now.sensations[index]
    if sensation.episode != state.episode:
        sensation.episode = state.episode
        sensation.times_open = sensation.times_recent = 0
    counted = _is_in_situation(state, sensation)
    sensation.times_open = max(0, sensation.times_open + opens)
    sensation.times_recent += recent
    if counted != _is_in_situation(state, sensation):
        state.sensed ^= mix(index + 1, index)


@helper
def _is_in_situation(state: Record, sensation: Record) -> bool:
    return bool(sensation.times_open > 0 and (sensation.times_recent > 0 or not state.recent_only))
