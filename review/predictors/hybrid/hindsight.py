"""What a frozen model makes of a run that came just before it stopped learning.

Means of weights undo most of what is recent, but not a long, unbroken run: before it, the model was
sure and took no steps. Such a run shows as a streak that chance could not give. Unless some
condition explains it, the context's counts over all time then speak in place of the features.
"""

import math

from review.core.kernel import Record, helper, wide
from review.predictors.contexts import NONE, Tree, find
from review.predictors.hybrid.conditions import has_conditions
from review.predictors.hybrid.groups import LATEST_1_BY_KIND
from review.predictors.hybrid.state import FIRST_WORD, REST, State
from review.predictors.hybrid.tallies import holds, locate, word_of

LEAST_SURPRISE = 12.0  # of a streak, in nats
COUNTS_SHARE = 0.95


@helper
def discount_a_last_run(state: State, choice: Record) -> None:
    if has_conditions(state.learned, choice) or not state.learned.in_use[LATEST_1_BY_KIND]:
        return
    key = choice.tally_keys[LATEST_1_BY_KIND]
    tally = locate(state.learned.tallies, key)
    context = wide(choice.orders[1].node)  # the back-off's for the same percept
    if context == NONE or not holds(tally, key):
        return
    usual = _frequency(state.tree, context, wide(word_of(tally.followers[0])))
    if usual and tally.streak * -math.log(usual) > LEAST_SURPRISE:
        _mix_in_counts(state.tree, choice, context)


@helper
def _mix_in_counts(tree: Tree, choice: Record, context: int) -> None:
    unlisted = 1.0
    for place in range(choice.candidate_count):
        candidate = choice.candidates[place]
        frequency = _frequency(tree, context, wide(candidate.word)) if place >= FIRST_WORD else 0.0
        candidate.probability += COUNTS_SHARE * (frequency - candidate.probability)
        unlisted -= frequency
    choice.candidates[REST].probability += COUNTS_SHARE * max(0.0, unlisted)


@helper
def _frequency(tree: Tree, context: int, word: int) -> float:
    node, nodes = find(tree, context, word), tree.nodes
    times = 0 if node == NONE else nodes[node].count + nodes[node].spare
    return float(times / (nodes[context].total + nodes[context].spare))
