"""Finds the places that bear a kind of thing on a regular beat, however many are there already."""

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import pairwise
from math import floor
from statistics import median, mode
from typing import NamedTuple

from review.foresight.rollouts.situation import Effects
from review.worldmodel.delays import LEAST_PRECISION
from review.worldmodel.outcomes import SURE
from review.worldmodel.places import Place
from review.worldmodel.timers import LEAST_TIMES

BLUR = LEAST_PRECISION / 2


class Onset(NamedTuple):
    """A new thing that was seen to come."""

    game: int
    t: float  # since that game began
    vacancy: Hashable  # the sort that it ended
    effects: Effects


class Visit(NamedTuple):
    game: int
    start: float
    end: float


class Beat(NamedTuple):
    period: float
    offset: float | None  # from a game's beginning, if it is the same in all
    outcomes: Sequence[Effects]

    def ticks(self, phase: float, after: float, until: float) -> range:
        """Number those in a stretch of time, from the one at `phase`.

        >>> Beat(10, 0, ()).ticks(5, 15, 45)
        range(2, 5)
        """
        return range(*(floor((it + BLUR - phase) / self.period) + 1 for it in (after, until)))

    def is_in_phase(self, one: float, other: float) -> bool:
        return (one - other + BLUR) % self.period <= 2 * BLUR


class Beats:
    def __init__(self) -> None:
        self._onsets = defaultdict[tuple[Place, str], list[Onset]](list)
        self._visits = defaultdict[Place, list[Visit]](list)
        self._beats: dict[tuple[Place, str], Beat | None] = {}

    def note_onset(self, place: Place, kind: str, onset: Onset) -> None:
        self._onsets[place, kind].append(onset)
        self._beats.pop((place, kind), None)

    def note_visit(self, place: Place, visit: Visit) -> None:
        self._visits[place].append(visit)

    def found(self) -> dict[tuple[Place, str], Beat]:
        for key in self._onsets.keys() - self._beats.keys():
            self._beats[key] = beat_of(self._onsets[key], self._visits[key[0]])
        return {key: beat for key in self._onsets if (beat := self._beats[key])}


def beat_of(onsets: Sequence[Onset], visits: Sequence[Visit]) -> Beat | None:
    """Return a beat on which nearly all came, and that nearly always bore while it was watched."""
    gaps = [b.t - a.t for a, b in pairwise(onsets) if a.game == b.game and b.t > a.t + BLUR]
    # What only ever fills the same vacancy may be keeping time with the player's routine.
    if len(gaps) < LEAST_TIMES or len({it.vacancy for it in onsets}) == 1:
        return None
    commonest = mode(round(it / LEAST_PRECISION) for it in gaps) * LEAST_PRECISION
    periods = [it for it in gaps if abs(it - commonest) <= LEAST_PRECISION]
    beat = Beat(median(periods), None, [it.effects for it in onsets])
    phases = {it.game: it.t for it in onsets}
    hits = sum(beat.is_in_phase(it.t, phases[it.game]) for it in onsets)
    watched = sum(len(beat.ticks(phases[game], *its)) for game, *its in visits if game in phases)
    if len(periods) < LEAST_TIMES or hits < SURE * max(len(onsets), watched):
        return None
    is_fixed = all(beat.is_in_phase(it, onsets[-1].t) for it in phases.values())
    return beat._replace(offset=onsets[-1].t % beat.period if is_fixed else None)
