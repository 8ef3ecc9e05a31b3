"""Whether a model can imagine a page's futures in good time.

The work is counted, not timed, so that a log gives the same page on any machine.
"""

import numpy as np

from mudserver.percepts import MICROS, Percept
from review.predictors.base import Predictor
from review.replay.log import Log

# Work is counted in percepts weighed, each of which takes a microsecond or two.
MOST_WORK = 150_000  # for one forecast; a page makes about ten
STEP_WORK = 50  # of a step, apart from its draw


def percepts_within(log: Log, seconds: int) -> float:
    """Return how many percepts follow one within so long, on average."""
    return float(np.mean(log.elapsed.searchsorted(log.elapsed + seconds) - np.arange(len(log))))


def can_imagine(model: Predictor, steps: float) -> bool:
    """With no sampler of its own, a model may weigh all that it predicts at each step."""
    if type(model)._sample is not Predictor._sample:
        return True
    # Futures soon stray from known contexts, and after a stranger its list is at its longest.
    with model.imagining():
        model.observe(Percept(model.micros / MICROS, "E", "\0", ()))
        breadth = len(model.predict())
    return steps * (STEP_WORK + breadth) <= MOST_WORK
