"""Turns a protocol into the legs that each fresh model walks: what it learns, what is scored."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from mudserver.common.errors import UserError
from review.core.options import Protocol
from review.core.stream import BEGIN, END, Indices, Mask, Stream, make_steps
from review.evaluation import views


class Leg(NamedTuple):
    stream: Stream
    learning: bool
    scored: Mask | None = None  # over the stream's percepts; None where none is


def plan(stream: Stream, protocol: Protocol, test: Stream | None = None) -> list[list[Leg]]:
    """Return the legs of each fold. Exactly one leg of a fold is scored."""
    stream = _viewed(stream, protocol)
    if test is not None:
        test = _viewed(test, protocol, shuffling=len(test.begins) > 1)
        folds = [[Leg(stream, True), Leg(test, False, _scored(test, protocol))]]
    elif protocol.train is None and protocol.folds is None:
        folds = [[Leg(stream, True, _scored(stream, protocol))]]
    else:
        folds = _held_out(stream, protocol)
    if not any(leg.scored is not None and leg.scored.any() for fold in folds for leg in fold):
        raise UserError(f"{(test or stream).source}: these options leave no percept to score")
    return folds


def _viewed(stream: Stream, protocol: Protocol, shuffling: bool = True) -> Stream:
    if not len(stream):
        raise UserError(f"{stream.source} holds no percepts")
    if stream.steps["role"][0] != BEGIN:  # a slice from within an episode
        stream = stream.inserted(np.array([0]), make_steps(BEGIN, 0, 0))
    if protocol.player is not None:
        stream = views.played_by(stream, views.find_player(stream, protocol.player))
    if protocol.predict == "actions":
        stream = views.own_actions(stream)
    if protocol.identity == "kind":
        stream = views.by_kind(stream)
    if protocol.shuffle is not None and shuffling:
        if len(stream.begins) < 2:
            raise UserError(f"{stream.source} has one episode, and --shuffle reorders episodes")
        stream = views.shuffled(stream, protocol.shuffle)
    return views.with_ends(stream) if protocol.end else stream


def _scored(stream: Stream, protocol: Protocol) -> Mask:
    firsts = np.searchsorted(stream.positions, stream.begins)
    place = np.arange(len(stream)) - np.repeat(firsts, np.diff(firsts, append=len(stream)))
    scored: Mask = place >= protocol.skip
    if protocol.end == "learn":
        scored &= stream.symbols != stream.alphabet.index(END)
    return scored


def _held_out(stream: Stream, protocol: Protocol) -> list[list[Leg]]:
    cuts = _cuts(stream, protocol)
    scored = _scored(stream, protocol)

    def test(start: int, stop: int) -> Leg:
        first, last = np.searchsorted(stream.positions, (start, stop))
        return Leg(stream[start:stop], False, scored[first:last])

    def lead_in(start: int) -> Leg:
        """Walk from the start of the episode, unlearned, to restore its open sensations."""
        return Leg(stream[int(stream.begins[stream.episode_at(start)]) : start], False)

    if protocol.folds is None:
        return [[Leg(stream[: cuts[1]], True), test(cuts[1], cuts[2])]]
    folds = []
    for start, stop in pairwise(cuts):
        after = [lead_in(stop), Leg(stream[stop:], True)] if stop < cuts[-1] else []
        folds.append([Leg(stream[:start], True), *after, lead_in(start), test(start, stop)])
    return folds


def _cuts(stream: Stream, protocol: Protocol) -> Indices:
    """Return the steps where parts begin, and the end of the last part."""
    units, unit = (
        (stream.begins, "episode") if protocol.by_episode else (stream.positions, "percept")
    )
    if protocol.folds is None:
        inner = np.array([round(protocol.share * len(units))])
    else:
        inner = np.arange(1, protocol.folds) * len(units) // protocol.folds
    if inner[0] == 0 or inner[-1] == len(units):
        raise UserError(
            f"{stream.source}: cannot cut {len(units)} {unit}(s) so that no part is empty"
        )
    return np.concatenate(([0], units[inner], [len(stream.steps)]))
