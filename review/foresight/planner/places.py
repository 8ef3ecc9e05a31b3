"""Finds the sensation that says where the player is, from the percepts alone.

It always has one value, its next value mostly follows from its last and the player's command, and
more of the scenery changes with it than with any other such sensation.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from mudserver.percepts.pattern import SELF

Sensation = tuple[str, ...]  # a name and its arguments, with SELF for the player
Shape = tuple[str, int, int]  # a name, how many arguments, and where SELF stands, or 0

LEAST_AGREEMENT = 0.9  # of repeated moves, those that must end where they did before
MANY_PLACES = 6


def shape_of(sensation: Sensation) -> Shape:
    return sensation[0], len(sensation) - 1, sensation.index(SELF) if SELF in sensation else 0


@dataclass
class _Candidate:
    leads_to: dict[tuple[Sensation, Hashable], Sensation] = field(default_factory=dict)
    ways_out: dict[tuple[Sensation, str], set[Sensation]] = field(default_factory=dict)
    value: Sensation = ()
    moves: int = 0
    repeats: int = 0
    agreements: int = 0
    lapses: int = 0  # changes that left it with no value, or with several
    scenery: int = 0  # other changes that came with its moves
    # A number that each move counts down looks like a place, except that it never branches.
    branches: bool = False
    numeric: bool = True

    def note(self, old: Sensation, command: Sequence[str], new: Sensation) -> None:
        self.moves, self.value = self.moves + 1, new
        if before := self.leads_to.get((old, tuple(command))):
            self.repeats += 1
            self.agreements += before == new
        self.leads_to[old, tuple(command)] = new
        ways = self.ways_out.setdefault((old, command[0]), set())
        ways.add(new)
        self.branches |= len(ways) > 1
        self.numeric &= new[-1].isdecimal()

    @property
    def plausible(self) -> bool:
        return (
            (self.agreements >= LEAST_AGREEMENT * self.repeats or self._is_slippery_map)
            and self.lapses <= (1 - LEAST_AGREEMENT) * self.moves
            and (self.branches or not self.numeric)
        )

    @property
    def _is_slippery_map(self) -> bool:
        """Moves may go astray, if there are many values and each leads only to a few."""
        values = {each for ways in self.ways_out.values() for each in ways}
        return (
            not self.numeric
            and len(values) >= MANY_PLACES
            and 2 * self.agreements >= self.repeats
            and 2 * fmean(map(len, self.ways_out.values())) <= len(values)
        )


class PlaceFinder:
    """Is told each change of the open sensations, with the player's command if that caused it.

    >>> finder = PlaceFinder()
    >>> finder.observe((), [], [("in", "hall"), ("door", "a")])
    >>> finder.observe(("use", "a"), [("in", "hall"), ("door", "a")], [("in", "yard")])
    >>> finder.shape
    ('in', 1, 0)
    """

    def __init__(self) -> None:
        self._open: Counter[Shape] = Counter()
        self._candidates: defaultdict[Shape, _Candidate] = defaultdict(_Candidate)

    def observe(
        self, command: Sequence[str], ended: Sequence[Sensation], begun: Sequence[Sensation]
    ) -> None:
        old, new = ({shape_of(each): each for each in side} for side in (ended, begun))
        self._open.subtract(map(shape_of, ended))
        self._open.update(map(shape_of, begun))
        for shape, candidate in self._candidates.items():
            if shape in new:
                candidate.value = new[shape]
            elif begun and (candidate.value, tuple(command)) in candidate.leads_to:
                candidate.repeats += 1  # the command did something, but not what it did before
        for shape in old | new if command else ():
            candidate = self._candidates[shape]
            if self._open[shape] == 1 and shape in old and shape in new:
                candidate.note(old[shape], command, new[shape])
                candidate.scenery += len(ended) + len(begun) - 2
            else:
                candidate.lapses += 1

    @property
    def shape(self) -> Shape | None:
        """The shape of the sensation that names the place, if any does."""
        scenery = {
            shape: candidate.scenery
            for shape, candidate in self._candidates.items()
            if candidate.scenery and candidate.plausible
        }
        return max(scenery, key=scenery.__getitem__, default=None)
