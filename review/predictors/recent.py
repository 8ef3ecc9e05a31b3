"""The latest percepts as nodes of a tree: `contexts[n]` is the last n, or NONE if never learned."""

from review.core.kernel import YES, Array, helper, wide
from review.predictors.contexts import NONE, ROOT, Tree, find, keyed
from review.predictors.fields import Fields, check_within, fill, require

START = "<start of episode>"


def restore(fields: Fields, tree: Tree, contexts: Array) -> None:
    check_within(fill(fields, "contexts", contexts), range(NONE, tree.size), "a context")
    require(contexts[0] == ROOT, "the shortest context is not empty")


@helper
def begin(tree: Tree, contexts: Array) -> None:
    """Leave the start of an episode as the only symbol in the context."""
    for length in range(len(contexts)):
        contexts[length] = NONE
    contexts[0] = ROOT
    contexts[1] = keyed(tree, wide(0), YES)


@helper
def move(tree: Tree, contexts: Array, symbol: int) -> None:
    """Extend each context by a symbol, as far as such contexts have been learned.

    So where learning resumes in mid-episode, as after a fold, a context that reaches back into
    what was only observed is counted only if it had been learned before.
    """
    for length in range(len(contexts) - 2, -1, -1):
        context = contexts[length]
        contexts[length + 1] = NONE if context == NONE else find(tree, context, symbol)
