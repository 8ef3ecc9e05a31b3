"""What has directly followed each head, how often, and after how long at most.

This is kept for the head alone, and for it with each feature that was open. It tells a case that
is finished, or overdue, from one that is running.
"""

import numpy as np

from review.core.kernel import NO, YES, Array, helper, kernel, mix, wide
from review.predictors.contexts import NONE, Tree, count, follow, keyed
from review.predictors.timing.state import NOTHING, Clock

TRANSITION = np.dtype([("head", np.int64), ("count", np.int64), ("longest", np.float64)])


@helper
def learn_transition(clock: Clock, head: int, delay: int) -> None:
    episode, tree = clock.episode[0], clock.tree
    for index in range(-1, episode.feature_count):
        feature = wide(episode.features[index] if index >= 0 else NOTHING)
        node = follow(tree, keyed(tree, _key(episode.history[0], feature), YES), head)
        count(tree, node)
        # The bits of a float keep the order of the delays, in the room that a node has.
        tree.nodes[node].spare = max(tree.nodes[node].spare, np.float32(delay).view(np.int32))


@helper
def _key(latest: int, feature: int) -> int:
    return mix(~latest, feature)


@kernel
def _root(tree: Tree, latest: int, feature: int) -> int:
    return keyed(tree, _key(latest, feature), NO)


def transitions(clock: Clock, feature: int = NOTHING) -> Array:
    """Return what has followed the latest head, where this feature was open too."""
    root = _root(clock.tree, int(clock.episode["history"][0, 0]), feature)
    nodes = clock.tree.nodes[clock.tree.children(np.array([root] * (root != NONE), np.intp))]
    found = np.empty(len(nodes), TRANSITION)
    found["head"], found["count"] = nodes["symbol"], nodes["count"]
    found["longest"] = np.nextafter(nodes["spare"].view(np.float32), np.inf)  # it was rounded
    return found
