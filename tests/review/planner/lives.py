"""The planner's play is the dearest thing that is tested, so it stops once it has shown enough."""

from itertools import chain, count, takewhile
from unittest.mock import patch

from benchmarks.play import HOUR
from mudserver.percepts import Percept
from wanderer import simulate, turns

QUARTER = 0.25  # hours


def so_far(policy, world, hours, seed=1, **options):
    """Yield the hour and the percepts until then, at each quarter, playing only as far as asked."""
    entries = chain.from_iterable(
        simulate(world, seed=seed, policy=policy, duration=hours * HOUR, **options)
    )
    log = []
    for now in takewhile(lambda it: it <= hours, count(QUARTER, QUARTER)):
        with patch.object(turns, "BATCH", 50):  # a whole one would play far ahead
            for entry in entries:
                log += [entry] * isinstance(entry, Percept)
                if log and log[-1].t >= now * HOUR:
                    break
        yield now, log
