"""Open cases are a snapshot of one moment, and the finished ones are those that beat that moment.

So the finished ones are a biased sample: of the cases that began lately, only the quick are there.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from mudserver.common.durations import spelled
from mudserver.common.errors import UserError
from mudserver.percepts import MICROS
from review.core.options import Reading
from review.core.stream import BEGIN, Stream
from review.evaluation.views import shuffled, with_ends
from review.sources import read_time

OWN_TIMES = "case"  # for --now
MOST_COPIES = 5  # of one finished case
WEEK = 7 * 86_400 * MICROS


def snapshot_time(
    now: str | None, cases: Stream, finished: Sequence[Stream], reading: Reading
) -> int | None:
    """Return the moment at which the cases were open, or None where each has its own."""
    if not len(cases):
        raise UserError(f"{cases.source} holds no open cases")
    if now == OWN_TIMES:
        return None
    if untimed := [stream.source for stream in (cases, *finished) if stream.clock == "none"]:
        if now is not None:
            raise UserError(f"--now {now} needs times, and {untimed[0]} has none")
        return None
    starts, stops = _spans(cases)
    latest = int(stops.max())
    if now is None:
        return latest if starts.any() else None  # each may count from its own beginning
    try:
        moment = read_time(now, reading)
    except UserError as error:
        raise UserError(f"--now {now}: {error}, or give --now {OWN_TIMES}") from None
    if moment < latest:
        early = spelled((latest - moment) / MICROS)
        raise UserError(f"--now {now} is {early} before the latest event in {cases.source}")
    return moment


def as_finished(cases: Stream, now: int | None) -> Stream:
    """Return finished cases for learning: with their ends, and in no order that could mislead."""
    if not len(cases):
        raise UserError(f"{cases.source} holds no percepts")
    starts, stops = _spans(cases)
    if now is not None and stops.max() <= now:
        # Each is weighted by the inverse of its chance of being here (Horvitz and Thompson). That
        # goes by the stretch of time in which a case so long could have begun and yet be here.
        lengths = stops - starts
        earliest = np.maximum(starts.min(), stops.min() - lengths)
        stretches = 1 + np.minimum(starts.max(), now - lengths) - earliest
        cases = _repeated(cases, np.minimum(stretches.max() / stretches, MOST_COPIES))
    return with_ends(shuffled(cases if now is None else undated(cases), 0))


def undated(cases: Stream) -> Stream:
    """Move each case, by whole weeks, to begin in the first. Else a model would learn that the
    latest weeks are quick ones, and expect the same of the cases that outlasted them."""
    steps, shifts = cases.steps.copy(), np.zeros(len(cases.begins), np.int64)
    shifts[np.unique(cases.episode_at(cases.positions))] = _spans(cases)[0] // WEEK * WEEK
    timed = np.flatnonzero(steps["role"] != BEGIN)
    steps["micros"][timed] -= shifts[cases.episode_at(timed)]
    return replace(cases, steps=steps)


def _spans(cases: Stream) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the first and the last time of each case that has any percept."""
    micros, episodes = cases.steps["micros"][cases.positions], cases.episode_at(cases.positions)
    firsts = np.flatnonzero(np.diff(episodes, prepend=-2))
    return micros[firsts], micros[np.append(firsts[1:], len(micros)) - 1]


def _repeated(cases: Stream, weights: NDArray[np.float64]) -> Stream:
    """Take each case that has any percept as often as its weight, by systematic resampling."""
    episodes = np.unique(cases.episode_at(cases.positions))
    copies = np.diff(np.round(weights.cumsum()), prepend=0).astype(np.intp)
    chosen, bounds = np.repeat(episodes, copies), np.append(cases.begins, len(cases.steps))
    lengths = np.diff(bounds)[chosen]
    steps = np.repeat(bounds[chosen] - lengths.cumsum() + lengths, lengths)
    return cases[steps + np.arange(len(steps))]
