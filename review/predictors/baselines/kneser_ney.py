"""Interpolated, modified Kneser-Ney smoothing, with discounts that are fitted as it goes."""

from dataclasses import dataclass
from typing import Annotated, NamedTuple

import msgspec
import numpy as np

from review.core.kernel import Array, Record, grown, helper, kernel, wide
from review.core.stream import BEGIN, PERCEPT, Steps
from review.predictors.base import LEARN, MOVE, SCORE, Outcomes, Share
from review.predictors.baselines.blend import CLASSES, Blend, Blended, extend, line_up, score, share
from review.predictors.contexts import ROOT, Tree, count
from review.predictors.fields import Fields, fill
from review.predictors.recent import begin, move

MARGIN = 0.001  # keeps each discount above 0, and each count worth more than the one before
STEEPEST = 20.0  # one freak gradient must not stall AdaGrad for good
BATCH = 16  # percepts to a step, which costs more than a percept does
Discount = Annotated[float, msgspec.Meta(gt=0, lt=1, description="a number between 0 and 1")]


class Fit(NamedTuple):
    slopes: Array  # each discount's gradient, summed since the last step
    squares: Array  # of those sums, at every step so far
    percepts: Array  # how many have been learned


@dataclass(eq=False)
class KneserNey(Blended):
    """Takes a discount from each count, and hands it to the next shorter context.

    A shorter context counts a symbol only when the longer one had not seen it. Each length has
    three discounts, for counts of 1, 2 and more. They start at `discount` and climb the likelihood
    of the percepts that have come; `rate=0` holds them still.

    Chen and Goodman (1998), An Empirical Study of Smoothing Techniques for Language Modeling.

    >>> model = KneserNey(order=1, discount=0.5, rate=0)
    >>> for letter in "xyx":
    ...     model.learn(letter)
    >>> {letter: round(chance, 3) for letter, chance in model.predict().items()}
    {'y': 0.583, 'x': 0.25}
    """

    discount: Discount = 0.75
    rate: Share = 0.1

    def _start(self) -> None:
        super()._start()
        self.blend.discounts[:] = self.discount
        shape = self.blend.discounts.shape
        self._fit = Fit(np.zeros(shape), np.ones(shape), np.zeros(1, np.int64))
        self._classes = np.zeros((0, CLASSES), np.int32)  # each context's followers in each class

    def _reserve(self, steps: int) -> None:
        super()._reserve(steps)
        self._classes = grown(self._classes, len(self.tree.nodes))

    def _fitted(self) -> Fields:
        fit = {f"fit.{name}": array for name, array in self._fit._asdict().items()}
        return fit | {"blend.discounts": self.blend.discounts}

    def _dump(self) -> Fields:
        return super()._dump() | self._fitted()

    def _restore(self, fields: Fields) -> None:
        super()._restore(fields)
        for name, array in self._fitted().items():
            fill(fields, name, array)
        nodes = self.tree.nodes[1 : self.tree.size]
        counted = nodes[(nodes["parent"] >= ROOT) & (nodes["count"] > 0)]
        self._classes = np.zeros((self.tree.size, CLASSES), np.int32)
        np.add.at(self._classes, (counted["parent"], np.minimum(counted["count"], CLASSES) - 1), 1)

    def _run_kernel(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        fitting = self._classes, self._fit, self.rate
        _replay(self.tree, self._contexts, self.blend, *fitting, steps, outcomes, mode)


@kernel
def _replay(
    tree: Tree,
    contexts: Array,
    blend: Blend,
    classes: Array,
    fit: Fit,
    rate: float,
    steps: Record,
    outcomes: Record,
    mode: int,
) -> None:
    row = 0
    for step in steps:
        symbol = wide(step.symbol)
        if step.role == BEGIN:
            begin(tree, contexts)
        elif step.role == PERCEPT:
            if mode & SCORE:
                score(tree, blend, symbol, outcomes[row, 0], mode)
            if mode & LEARN:
                longest = extend(tree, contexts, symbol)
                _add_slopes(tree, contexts, blend, classes, fit)
                fit.percepts[0] += 1
                if rate and fit.percepts[0] % BATCH == 0:
                    _climb(blend.discounts, fit, rate)
                _count(tree, contexts, classes, longest)
            elif mode & MOVE:
                move(tree, contexts, symbol)
            row += 1
        _weigh(tree, contexts, blend, classes)


@helper
def _weigh(tree: Tree, contexts: Array, blend: Blend, classes: Array) -> None:
    left = 1.0
    for level in range(line_up(tree, contexts, blend) - 1, -1, -1):
        weight = blend.levels[level].weight = left / tree.nodes[contexts[level]].total
        left = weight * _discounted(blend, classes, level)
    blend.whole[0].unseen = left


@helper
def _discounted(blend: Blend, classes: Array, level: int) -> float:
    """Return the sum of what is taken from a level's counts."""
    taken = 0.0
    for kind in range(CLASSES):
        taken += blend.discounts[level, kind] * classes[blend.levels[level].context, kind]
    return taken


@helper
def _add_slopes(tree: Tree, contexts: Array, blend: Blend, classes: Array, fit: Fit) -> None:
    """Add the gradient of the log probability of the symbol that `contexts` end in."""
    depth, chance = blend.whole[0].depth, 0.0
    for level in range(depth):
        chance += _given(blend, level, wide(tree.nodes[contexts[level + 1]].count))
    below = 0.0 if chance else blend.whole[0].unseen  # what came has this from shorter contexts
    chance += below
    if not chance:  # too small for a float
        return
    for level in range(depth):
        at, times = blend.levels[level], wide(tree.nodes[contexts[level + 1]].count)
        # A discount gains through the shorter contexts, and loses if it is what came's own.
        gain, loss = below / (chance * _discounted(blend, classes, level)), at.weight / chance
        for kind in range(CLASSES):
            slope = gain * classes[at.context, kind] - loss * (kind + 1 == min(times, CLASSES))
            fit.slopes[level, kind] += max(-STEEPEST, min(slope, STEEPEST))
        below += _given(blend, level, times)


@helper
def _climb(discounts: Array, fit: Fit, rate: float) -> None:
    """Take one step of AdaGrad."""
    for level in range(len(discounts)):
        most = 1 - MARGIN
        for kind in range(CLASSES):
            slope, fit.slopes[level, kind] = fit.slopes[level, kind], 0
            fit.squares[level, kind] += slope * slope
            discount = discounts[level, kind] + rate * slope / np.sqrt(fit.squares[level, kind])
            discounts[level, kind] = max(MARGIN, min(discount, most))
            most = discounts[level, kind] + 1 - MARGIN


@helper
def _given(blend: Blend, level: int, times: int) -> float:
    return share(blend, level, times) if times else 0.0


@helper
def _count(tree: Tree, contexts: Array, classes: Array, longest: int) -> None:
    for length in range(longest, 0, -1):
        node = contexts[length]
        context, times = tree.nodes[node].parent, tree.nodes[node].count
        count(tree, node)
        if times < CLASSES:
            classes[context, times] += 1
            if times:
                classes[context, times - 1] -= 1
        if times:
            break
