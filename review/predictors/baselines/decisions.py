"""Symbols as binary decisions, each weighted over the contexts that have met it.

The first decision is whether the symbol is novel. The rest narrow down a range of ranks, where a
symbol's rank is its place in the order of first learning: an exponential Golomb code. A decision
with no learned symbol on one side is forced, and costs nothing.

Each context has a tree of forks, one for each decision that it has met twice. What it has met once
is implied by the rank that it saw, which saves most of the memory.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, Record, helper, kernel, record, wide
from review.predictors.baselines.shortlist import offer, worth_seeking

KNOWN, NOVEL = range(2)
ENDLESS = 1 << 62
FIRST_RANGE = 16
PRIOR = 0.5  # the weight of a context's own estimate until it has been tried
LONGEST = 64  # decisions in a symbol of any 32-bit rank
# Costs in bits are multiples of this, so that they add up exactly in any order, and ties are ties.
GRAIN = 2.0**-40

FORK = np.dtype(
    [
        ("counts", np.float32, 2),
        ("next", np.int32, 2),  # a fork; ~rank if just one symbol has gone that way; 0 if none has
        ("weight", np.float64),  # of its own estimate, against that of the longer contexts
    ]
)
FRAME = record(
    low=np.int64,
    high=np.int64,
    live=np.int64,  # how many of the contexts have met this range
    cost=np.float64,  # of the decisions that lead here
    bound=np.float64,  # on the probability of each symbol in the range
)
TALLY = record(
    forks=np.int64,
    learned=np.int64,  # symbols
    levels=np.int64,  # how many contexts there are now, the empty one included
    live=np.int64,  # how many of them have been met
    alpha=np.float64,
    switch=np.float64,
    memory=np.int64,
)


class Decisions(NamedTuple):
    forks: Array
    symbols: Array  # by rank
    peaks: Array  # by split: the least cost below it, where only the empty context has met it
    roots: Array  # each current context's first fork, shortest first
    frames: Array  # the stack of a walk
    cursors: Array  # by frame and context: its `next` on the way to that range
    tally: Array


@helper
def split(low: int, high: int) -> int:
    """Return the first rank of a range's upper part."""
    return 2 * low + FIRST_RANGE if high == ENDLESS else (low + high) >> 1


@helper
def new_fork(decisions: Decisions) -> int:
    tally = decisions.tally[0]
    tally.forks += 1
    decisions.forks[tally.forks].weight = PRIOR
    return wide(tally.forks)


@helper
def unseen_chance(decisions: Decisions) -> float:
    tally = decisions.tally[0]
    if not tally.learned:
        return 1.0
    return _chance(_cost(decisions, decisions.roots, tally.live, wide(0), wide(NOVEL)))


@helper
def chance_of(decisions: Decisions, rank: int) -> float:
    frame = _first_frame(decisions)
    while frame.high - frame.low > 1:
        _descend(decisions, wide(0), wide(0), wide(rank >= split(frame.low, frame.high)))
    return _chance(frame.cost)


@kernel
def search(decisions: Decisions, best: Array, rival: float) -> int:
    """Fill a shortlist. If `rival` is the highest probability, return how many symbols have it."""
    if not decisions.tally[0].learned:
        return 0
    frames, top, ties, turn = decisions.frames, wide(0), 0, wide(0)
    _first_frame(decisions)
    _set_bound(decisions, top)
    while top >= 0:
        frame = frames[top]
        if not worth_seeking(best, frame.bound, rival):
            top -= 1
        elif frame.high - frame.low == 1:
            ties += frame.bound == rival
            offer(best, wide(decisions.symbols[frame.low]), frame.bound, turn)
            top, turn = top - 1, turn + 1
        elif split(frame.low, frame.high) >= decisions.tally[0].learned:
            _descend(decisions, top, top, wide(0))
        else:
            for bit in range(2):
                _descend(decisions, top, top + 1 - bit, bit)
                _set_bound(decisions, top + 1 - bit)
            top += 1
            if frames[top].bound < frames[top - 1].bound:
                _swap(decisions, top)
    return ties


@helper
def learn(decisions: Decisions, rank: int) -> None:
    """Learn a symbol in every current context, all of which must have a root."""
    tally, frames, forks = decisions.tally[0], decisions.frames, decisions.cursors[0]
    live = tally.levels
    for level in range(live):
        forks[level] = decisions.roots[level]
    _update(decisions, forks, live, wide(rank == tally.learned))
    tally.learned = max(tally.learned, rank + 1)
    low, high, bit, steps = 0, ENDLESS, KNOWN, 0
    while high - low > 1:
        middle = split(low, high)
        live = _open(decisions, forks, live, bit, middle, rank)
        if not live:
            break
        bit = wide(rank >= middle)
        _update(decisions, forks, live, bit)
        steps += 1
        frames[steps].low, frames[steps].high, decisions.cursors[steps, 0] = low, high, forks[0]
        low, high = (middle, high) if bit else (low, middle)
    for step in range(steps, 0, -1):
        _set_peak(decisions, step)


@helper
def _open(decisions: Decisions, forks: Array, live: int, bit: int, middle: int, rank: int) -> int:
    """Step each context to its next fork, and return how many have met that decision before."""
    met = 0
    for level in range(live):
        parent = decisions.forks[forks[level]]
        cursor = wide(parent.next[bit])
        if cursor == 0:
            parent.next[bit] = ~rank
            continue
        if cursor < 0:
            lone, side = cursor, wide(~cursor >= middle)
            cursor = parent.next[bit] = new_fork(decisions)
            decisions.forks[cursor].counts[side], decisions.forks[cursor].next[side] = 1, lone
        forks[level] = cursor
        met += 1
    return met


@helper
def _update(decisions: Decisions, forks: Array, live: int, bit: int) -> None:
    tally, mixed = decisions.tally[0], 0.5
    for level in range(live - 1, -1, -1):
        fork = decisions.forks[forks[level]]
        own, weight = _estimate(decisions, forks[level], level, wide(0), bit)
        mixed = weight * own + (1 - weight) * mixed
        fork.weight = (1 - tally.switch) * weight * own / mixed + tally.switch * PRIOR
        fork.counts[bit] += 1
        if fork.counts[bit] >= tally.memory:
            fork.counts[0] /= 2
            fork.counts[1] /= 2


@helper
def _estimate(
    decisions: Decisions, cursor: int, level: int, middle: int, bit: int
) -> tuple[float, float]:
    """Return a context's own probability for a decision, and the weight of that."""
    tally = decisions.tally[0]
    if cursor < 0:
        times, total, weight = 1.0 * ((~cursor >= middle) == bit), 1.0, PRIOR
    else:
        fork = decisions.forks[cursor]
        times, weight = 1.0 * fork.counts[bit], fork.weight
        total = times + fork.counts[1 - bit]
    own = (times + tally.alpha) / (total + 2 * tally.alpha)
    return own, (1.0 if level == tally.levels - 1 else weight)


@helper
def _cost(decisions: Decisions, cursors: Array, live: int, middle: int, bit: int) -> float:
    mixed = 0.5
    for level in range(live - 1, -1, -1):
        own, weight = _estimate(decisions, cursors[level], level, middle, bit)
        mixed = weight * own + (1 - weight) * mixed
    cost: float = np.ceil(-np.log2(mixed) / GRAIN) * GRAIN
    return cost


@helper
def _chance(cost: float) -> float:
    chance: float = np.exp2(-cost)
    return chance


@helper
def _first_frame(decisions: Decisions) -> Record:
    """Start a walk with all the known symbols."""
    frame, live = decisions.frames[0], decisions.tally[0].live
    frame.low, frame.high, frame.live = 0, ENDLESS, live
    frame.cost = _cost(decisions, decisions.roots, live, wide(0), wide(KNOWN))
    for level in range(live):
        decisions.cursors[0, level] = decisions.forks[decisions.roots[level]].next[KNOWN]
    return frame


@helper
def _descend(decisions: Decisions, source: int, target: int, bit: int) -> None:
    """Take one decision from a frame, into the same frame or another."""
    frame, cursors = decisions.frames[source], decisions.cursors[source]
    middle, cost, live = split(frame.low, frame.high), frame.cost, 0
    if middle < decisions.tally[0].learned:
        cost += _cost(decisions, cursors, frame.live, middle, bit)
    for level in range(frame.live):
        cursor = cursors[level]
        if cursor > 0:
            cursor = decisions.forks[cursor].next[bit]
        elif (~cursor >= middle) != bit:
            cursor = 0
        if not cursor:
            break
        decisions.cursors[target, level] = cursor
        live += 1
    into = decisions.frames[target]
    into.low, into.high = (middle, frame.high) if bit else (frame.low, middle)
    into.cost, into.live, into.bound = cost, live, frame.bound


@helper
def _peak(decisions: Decisions, low: int, high: int) -> float:
    peak: float = decisions.peaks[split(low, high)] if high - low > 1 else 0.0
    return peak


@helper
def _set_peak(decisions: Decisions, step: int) -> None:
    low, high = decisions.frames[step].low, decisions.frames[step].high
    middle = split(low, high)
    peak = _peak(decisions, low, middle)
    if middle < decisions.tally[0].learned:
        cursors = decisions.cursors[step]
        peak += _cost(decisions, cursors, wide(1), middle, wide(0))
        upper = _cost(decisions, cursors, wide(1), middle, wide(1))
        peak = min(peak, upper + _peak(decisions, middle, high))
    decisions.peaks[middle] = peak


@helper
def _set_bound(decisions: Decisions, index: int) -> None:
    frame = decisions.frames[index]
    below = _peak(decisions, frame.low, frame.high) if frame.live == 1 else 0.0
    frame.bound = _chance(frame.cost + below)


@helper
def _swap(decisions: Decisions, top: int) -> None:
    """Exchange the two topmost frames, by way of the free one above them."""
    for source, target in ((top, top + 1), (top - 1, top), (top + 1, top - 1)):
        decisions.frames[target] = decisions.frames[source]
        for level in range(decisions.frames[source].live):
            decisions.cursors[target, level] = decisions.cursors[source, level]
