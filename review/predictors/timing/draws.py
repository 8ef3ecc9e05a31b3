"""Random numbers for futures, as a Latin hypercube (McKay, Beckman and Conover).

Each future is as random as any. But the same draw at the same step falls, over all of them, once in
each equal part of the scale, so a rare percept comes in close to its share of them.
"""

from review.core.kernel import Record, helper, mix, wide

ROUNDS = 3  # of shuffling


@helper
def uniform(scratch: Record) -> float:
    key = mix(mix(scratch.seed, scratch.steps), scratch.draws)
    scratch.draws += 1
    within = (mix(key, ~scratch.sample) >> 23) / 2.0**40
    return float((_shuffled(scratch.sample, scratch.samples, key) + within) / scratch.samples)


@helper
def _shuffled(index: int, count: int, key: int) -> int:
    """Permute the numbers below a power of two, again until this one falls below `count`."""
    bits = 1
    while 1 << bits < count:
        bits += 1
    while True:
        for turn in range(ROUNDS):
            index = ((index + (key >> 10 * turn)) * (key >> 30 + 8 * turn | 1)) & ((1 << bits) - 1)
            index ^= index >> (bits + 1) // 2
        if index < count:
            return wide((index + mix(key, count) % count) % count)
