"""What the smoothed models share: a prediction blended from the counts of nested contexts.

A model weighs its contexts into levels, shortest first. Whatever has followed one level's context
has followed those before it too. Probability, rank and explanation all come from the levels.
"""

from abc import abstractmethod
from collections.abc import Hashable, Iterable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from review.core.kernel import Array, Record, helper, kernel, record, wide
from review.core.stream import Steps
from review.predictors import recent
from review.predictors.base import LEARN, RANK, Order, Outcomes, Predictor
from review.predictors.baselines.shortlist import likeliest_first, offer, shortlist, worth_seeking
from review.predictors.contexts import NONE, ROOT, Tree, find, follow, follower, ranked_above
from review.predictors.fields import Fields
from review.predictors.recent import START

LEVEL = record(
    context=np.int64,
    weight=np.float64,  # the probability that each count is worth
    cursor=np.int64,  # how many of its followers a search has passed
)
WHOLE = record(
    depth=np.int64,  # how many levels are in use
    unseen=np.float64,
    exclusive=np.bool_,  # a symbol takes the share of its longest context, not the sum of all
)
# Learning breaks a tie. A frozen model would count the same one again and again, so it keeps them.
TIE = record(context=np.int64, chance=np.float64, ties=np.int64, symbol=np.int64)
TIES_KEPT = 251
CLASSES = 3  # a follower is discounted as one seen once, twice, or more often


class Blend(NamedTuple):
    levels: Array
    discounts: Array  # by level and class
    whole: Array
    first: Array  # a shortlist of one
    tied: Array  # the widest tie at each remainder of the longest context


@dataclass(eq=False)
class Blended(Predictor):
    """A model whose kernel leaves `blend` weighed for the next percept."""

    order: Order = 5

    smoothed = True
    exclusive: ClassVar[bool] = False

    def _start(self) -> None:
        self.tree = Tree.empty()
        self._contexts = np.zeros(self.order + 2, np.int64)  # the latest percepts, by length
        self.blend = Blend(
            np.zeros(self.order + 2, LEVEL),
            np.zeros((self.order + 2, CLASSES)),
            np.array([(0, 1, self.exclusive)], WHOLE),
            shortlist(1),
            np.zeros(TIES_KEPT, TIE),
        )

    @property
    def states(self) -> int:
        return int(np.count_nonzero(self.tree.nodes["total"][: self.tree.size]))

    def _explain(self, percept: Hashable) -> dict[str, Any]:
        depth, unseen, _ = self.blend.whole.item()
        context = self._spelled(self.blend.levels["context"].item(depth - 1)) if depth else []
        shares = np.zeros(depth)
        _shares(self.tree, self.blend, self._ids.get(percept, NONE), shares)
        return {
            "context": context,
            "depth": len(context),
            "shares": shares.tolist(),
            "unseen": unseen,
        }

    def _spelled(self, context: int) -> list[str]:
        symbols = self.tree.sequence(context)
        return [START if symbol == NONE else str(self.alphabet[symbol]) for symbol in symbols]

    def _reserve(self, steps: int) -> None:
        self.tree = self.tree.with_room(steps * (self.order + 1))

    def _run(self, steps: Steps, outcomes: Outcomes, mode: int) -> None:
        if mode & LEARN:
            self.blend.tied["ties"] = 0
        self._run_kernel(steps, outcomes, mode)

    @abstractmethod
    def _run_kernel(self, steps: Steps, outcomes: Outcomes, mode: int) -> None: ...

    def _position(self) -> list[Array]:
        """Return the arrays that say where in its contexts the model stands."""
        return [self._contexts]

    def _mark(self) -> list[Array]:
        return [array.copy() for array in self._position()]

    def _rewind(self, mark: list[Array]) -> None:
        for array, marked in zip(self._position(), mark, strict=True):
            array[:] = marked
        self._catch_up()

    def _dump(self) -> Fields:
        return self.tree.dump() | {"contexts": self._contexts}

    def _restore(self, fields: Fields) -> None:
        self.tree = Tree.restored(fields, range(len(self.alphabet)))
        recent.restore(fields, self.tree, self._contexts)

    def _likeliest(self, limit: int) -> Iterable[tuple[int, float]]:
        best = shortlist(limit)
        if limit:
            _search(self.tree, self.blend, best, 0.0)
        return likeliest_first(best)


@helper
def line_up(tree: Tree, contexts: Array, blend: Blend) -> int:
    """Give a level to each context that has been followed, and return how many there are."""
    depth = 0
    for length in range(len(contexts) - 1):
        if contexts[length] == NONE or not tree.nodes[contexts[length]].total:
            break
        blend.levels[length].context = contexts[length]
        depth += 1
    blend.whole[0].depth = depth
    return depth


@helper
def extend(tree: Tree, contexts: Array, symbol: int) -> int:
    """Extend each context by a symbol, with count 0 where that is new. Return the longest."""
    longest = 0
    for length in range(len(contexts) - 1, 0, -1):
        context = contexts[length - 1]
        contexts[length] = NONE if context == NONE else follow(tree, context, symbol)
        longest += context != NONE
    return longest


@helper
def weigh_over_root(tree: Tree, blend: Blend, context: int, escape: float) -> None:
    """Blend one context's frequencies with a share, `escape`, of those that heed no context."""
    whole, root = blend.whole[0], tree.nodes[ROOT]
    whole.depth, whole.unseen = 0, 1.0
    if not root.total:
        return
    if context == ROOT:
        whole.depth, escape = 1, 1.0
    else:
        whole.depth = 2
        blend.levels[1].context = context
        blend.levels[1].weight = (1 - escape) / tree.nodes[context].total
    blend.levels[0].weight = escape / (root.total + root.distinct)
    whole.unseen = blend.levels[0].weight * root.distinct


@helper
def share(blend: Blend, level: int, times: int) -> float:
    """Return what a level gives to a symbol that has followed its context so many times."""
    given: float = blend.levels[level].weight * (
        times - blend.discounts[level, min(times, CLASSES) - 1]
    )
    return given


@helper
def score(tree: Tree, blend: Blend, symbol: int, outcome: Record, mode: int) -> None:
    chance, _ = _chance(tree, blend, symbol)
    outcome.probability, outcome.unseen = chance, blend.whole[0].unseen
    if mode & RANK and blend.whole[0].depth:
        first = blend.first[0]
        first.chance, first.symbol = chance, symbol
        ties = _first_place(tree, blend, chance, mode)
        outcome.confidence, outcome.favourite = first.chance, first.symbol
        outcome.ties = ties if first.chance == chance else 0


@helper
def _first_place(tree: Tree, blend: Blend, chance: float, mode: int) -> int:
    """Put any likelier symbol in `blend.first`. If there is none, return how many have `chance`."""
    if chance > 0.501:  # past a half, with room for rounding, it has no rival
        return 1
    context = blend.levels[blend.whole[0].depth - 1].context
    kept, best = blend.tied[context % TIES_KEPT], blend.first[0]
    if kept.ties and kept.context == context:
        best.chance, best.symbol = kept.chance, kept.symbol
        return wide(kept.ties)
    ties = _search(tree, blend, blend.first, chance)
    if best.chance == chance and ties > max(kept.ties, 1) and not mode & LEARN:
        kept.context, kept.chance, kept.ties, kept.symbol = context, chance, ties, best.symbol
    return ties


@helper
def _chance(tree: Tree, blend: Blend, symbol: int) -> tuple[float, bool]:
    """Return a symbol's probability, and whether a search has passed it at any level."""
    chance, passed = 0.0, False
    for level in range(blend.whole[0].depth):
        node = find(tree, blend.levels[level].context, symbol)
        if node == NONE:
            break
        given = share(blend, level, wide(tree.nodes[node].count))
        chance = given if blend.whole[0].exclusive else chance + given
        passed |= tree.nodes[node].rank < blend.levels[level].cursor
    return chance, passed


@helper
def _bound(tree: Tree, blend: Blend) -> float:
    """Return the most that a symbol can have if the search has not passed it.

    This adds in the same order as `_chance`, so rounding cannot put a symbol above it.
    """
    bound = 0.0
    for level in range(blend.whole[0].depth):
        context, cursor = blend.levels[level].context, blend.levels[level].cursor
        if cursor == tree.nodes[context].distinct:
            break
        given = share(blend, level, wide(tree.nodes[follower(tree, context, cursor)].count))
        bound = max(bound, given) if blend.whole[0].exclusive else bound + given
    return bound


@kernel
def _search(tree: Tree, blend: Blend, best: Array, rival: float) -> int:
    """Fill a shortlist. If `rival` is the highest probability, return how many symbols have it.

    This is Fagin's threshold algorithm: go down all the levels' sorted followers in turn, until
    none of the rest can matter.
    """
    depth, ties, turn = blend.whole[0].depth, 0, wide(0)
    for level in range(depth):
        blend.levels[level].cursor = 0
    level = depth - 1
    while worth_seeking(best, _bound(tree, blend), rival):
        at = blend.levels[level]
        if at.cursor < tree.nodes[at.context].distinct:
            node = tree.nodes[follower(tree, at.context, at.cursor)]
            chance, passed = _chance(tree, blend, wide(node.symbol))
            if depth == 1 and chance == rival:
                return ranked_above(tree, at.context, wide(node.count - 1))
            at.cursor += 1
            if not passed:
                ties += chance == rival
                offer(best, wide(node.symbol), chance, turn)
                turn += 1
        level = (level or depth) - 1
    return ties


@kernel
def _shares(tree: Tree, blend: Blend, symbol: int, shares: Array) -> None:
    for level in range(len(shares)):
        node = find(tree, blend.levels[level].context, symbol)
        if node != NONE:
            shares[level] = share(blend, level, wide(tree.nodes[node].count))
            if level and blend.whole[0].exclusive:
                shares[level - 1] = 0
