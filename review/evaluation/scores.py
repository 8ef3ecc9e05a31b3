"""What each score means. Totals add up, so a watcher and a whole run share them."""

from collections.abc import Mapping
from dataclasses import astuple, dataclass
from math import inf, isfinite
from operator import add
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from review.core.stream import Mask
from review.predictors.base import Outcomes

Scores = dict[str, Any]
RARE = 0.01  # of the episodes


def credit(outcomes: Outcomes) -> NDArray[np.float64]:
    """Return what each percept adds to accuracy: 1/k where it was among k tied for first."""
    ties = np.ascontiguousarray(outcomes["ties"])
    return np.where(ties > 0, 1.0 / np.maximum(ties, 1), 0.0)


def origins(own: Mask) -> Mapping[str, Mask]:
    """Tell the player's own commands from the world's percepts."""
    return {"own": own, "world": ~own}


@dataclass(frozen=True)
class Totals:
    percepts: int = 0
    probability: float = 0.0
    credit: float = 0.0
    zeros: int = 0
    novel: int = 0
    escape_bits: float = 0.0  # of the novel percepts
    coded: int = 0  # the percepts that count in `bits`
    bits: float = 0.0

    @classmethod
    def of(cls, outcomes: Outcomes, novel: Mask, closed: bool) -> Self:
        """Sum up outcomes. In a `closed` alphabet, novel percepts count in bits."""
        given = np.ascontiguousarray(outcomes["probability"])
        coded = given if closed else given[~novel]
        return cls(
            percepts=len(given),
            probability=float(given.sum()),
            credit=float(credit(outcomes).sum()),
            zeros=int(np.count_nonzero(given == 0)),
            novel=int(np.count_nonzero(novel)),
            escape_bits=_bits(outcomes["unseen"][novel]),
            coded=len(coded),
            bits=_bits(coded),
        )

    def __add__(self, other: Self) -> Self:
        return type(self)(*map(add, astuple(self), astuple(other)))

    def scores(self) -> Scores:
        """Return the means. One is None where it is infinite, or has nothing to be the mean of."""
        return {
            "percepts": self.percepts,
            "average_probability": _mean(self.probability, self.percepts),
            "accuracy": _mean(self.credit, self.percepts),
            "bits": _mean(self.bits, self.coded),
            "escape_bits": _mean(self.escape_bits, self.novel),
            "zero_share": _mean(self.zeros, self.percepts),
            "novel_share": _mean(self.novel, self.percepts),
        }


def per_episode(
    episodes: NDArray[np.intp], outcomes: Outcomes, novel: Mask, closed: bool
) -> dict[str, NDArray[Any]]:
    """Return the main scores as columns, for episodes that are numbered from 0 without gaps."""
    given, percepts = outcomes["probability"], np.bincount(episodes)
    coded = closed | ~novel
    with np.errstate(divide="ignore", invalid="ignore"):  # bits may be infinite, or have no mean
        bits = np.bincount(episodes, np.where(coded, np.abs(np.log2(given)), 0))
        return {
            "percepts": percepts,
            "average_probability": np.bincount(episodes, given) / percepts,
            "accuracy": np.bincount(episodes, credit(outcomes)) / percepts,
            "bits": bits / np.bincount(episodes, coded),
            "novel_share": np.bincount(episodes, novel) / percepts,
        }


def is_rare(names: NDArray[np.intp], episodes: NDArray[np.intp]) -> Mask:
    """Say of each percept whether hardly any other episode has its name.

    >>> is_rare(np.array([0, 1, 1, 0]), np.array([0, 0, 0, 1])).tolist()
    [False, True, True, False]
    """
    count = int(episodes.max()) + 1
    having = np.bincount(np.unique(names * count + episodes) // count)
    return np.asarray(having - 1 < RARE * count)[names]


def spelled_bits(scores: Scores) -> str:
    if scores["bits"] is not None:
        return f"{scores['bits']:.3f}"
    return "-" if scores["novel_share"] == 1 else "inf"


def _bits(probabilities: NDArray[np.float64]) -> float:
    return abs(float(np.log2(probabilities).sum())) if probabilities.all() else inf


def _mean(total: float, count: int) -> float | None:
    return total / count if count and isfinite(total) else None
