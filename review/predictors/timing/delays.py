"""The delay before a percept, as a few bits that are predicted in turn, the coarsest first.

The first says whether there is any delay. Six give its power of two, so that microseconds and
months cost the same, and four divide that. A tree counts the bits of each head's delays, and only
what it has seen can be drawn. Where both branches have been seen, a logistic model corrects their
counts by what has just happened, the clocks, the calendar and the features, as far as such
corrections have proved true there. A leaf keeps its latest few exact values.
"""

import math

import numpy as np

from review.core.kernel import NO, YES, Array, Record, helper, kernel, mix, record, wide
from review.core.stream import BEGIN, SENSE
from review.predictors.contexts import NONE, Tree, count, find, follow, follower, keyed
from review.predictors.numerics import (
    HOUR,
    MONTH,
    SEASON,
    WEEK,
    averaged_step,
    fine_time_bucket,
    log_bucket,
    time_bucket,
)
from review.predictors.timers import (
    BURST_MICROS,
    MOST_SPREAD,
    NO_TIMER,
    TIMER_COUNT,
    lateness,
    learn_timer,
    run_timers,
    stop_timers,
    timer_of,
)
from review.predictors.timing.paces import learn_pace
from review.predictors.timing.state import LEARNING, MOST_FEATURES, NOTHING, TRUSTS, WEIGHTS, Clock
from review.predictors.timing.transitions import learn_transition

POWER_BITS, FRACTION_BITS = 6, 4
POWER_MASK, FRACTION_MASK = (1 << POWER_BITS) - 1, (1 << FRACTION_BITS) - 1
LEVELS = 1 + POWER_BITS + FRACTION_BITS
MODELLED_LEVELS = LEVELS - 2  # the finest are only counted
KEPT = 16  # delays in a leaf: one in its own node, and the others in its followers
LEAF_BITS = 30  # in which a node keeps the rest of such a delay
RATE = 0.1
PRIOR_TRUST = 1.0
NEVER = -1
NO_DELAY = 0b10  # a prefix is a 1, and then the bits so far
BRANCH = record(node=np.int64, prefix=np.int64, level=np.int64, chance=np.float64)
DELAY = record(micros=np.int64, chance=np.float64)

SPREADS_TO_OVERDUE, LEAST_LATENESS = 3.0, 0.02
RING_MEMORY = 64  # rings and overruns, at which a timer's track record is halved


@kernel
def take_steps(clock: Clock, numbers: Array, steps: Array) -> None:
    learned, episode = clock.learned[0], clock.episode[0]
    for step in steps:
        role, learning = step.role & ~LEARNING, step.role & LEARNING > 0
        if role == BEGIN:
            _begin(episode)
        elif role == SENSE:
            _sense(episode, wide(numbers[step.symbol].sensation))
        else:
            head, actor = wide(numbers[step.symbol].head), wide(numbers[step.symbol].actor)
            delay = max(0, step.micros - episode.micros)
            if learning and episode.length:
                describe(clock, head, actor)
                _learn_delay(clock, head, delay)
                learn_transition(clock, head, delay)
                learned.precedents[precedent(clock, head, delay)] = True
                if delay >= BURST_MICROS:
                    _learn_timers(learned, episode, head, step)
                    if not is_own(clock, head, actor):
                        learn_pace(clock, head, actor, step.micros)
            advance(clock, head, actor, step.micros, learning)


@helper
def _begin(episode: Record) -> None:
    episode.length = episode.micros = episode.gap = episode.burst_length = 0
    episode.commanded, episode.feature_count = False, 0
    for back in range(len(episode.history)):
        episode.history[back] = 0
    for back in range(len(episode.onsets)):
        episode.onsets[back].head = NOTHING
    stop_timers(episode.dials)


@helper
def _sense(episode: Record, sensation: int) -> None:
    features, kept = episode.features, 0
    is_full = sensation > 0 and episode.feature_count == MOST_FEATURES
    for index in range(wide(is_full), episode.feature_count):
        if features[index] != abs(sensation):
            features[kept], kept = features[index], kept + 1
    if sensation > 0:
        features[kept], kept = sensation, kept + 1
    episode.feature_count = kept


@helper
def advance(clock: Clock, head: int, actor: int, micros: int, learning: bool) -> None:
    episode = clock.episode[0]
    episode.burst_length = episode.burst_length + 1 if micros == episode.micros else 1
    if learning:
        clock.learned[0].longest_burst = max(clock.learned[0].longest_burst, episode.burst_length)
    if not episode.length:
        episode.began = micros
    elif micros - episode.micros >= BURST_MICROS:
        episode.gap = micros - episode.micros
        for back in range(len(episode.onsets) - 1, 0, -1):
            episode.onsets[back] = episode.onsets[back - 1]
        onset = episode.onsets[0]
        onset.head, onset.actor, onset.micros = head, actor, micros
    if is_own(clock, head, actor):
        episode.commanded, episode.commanded_at = True, micros
    for back in range(len(episode.history) - 1, 0, -1):
        episode.history[back] = mix(episode.history[back - 1], head)
    episode.history[0], episode.micros = head, micros
    episode.length += 1
    run_timers(clock.learned[0].timing, episode.dials, head, micros, learning)


@helper
def is_own(clock: Clock, head: int, actor: int) -> bool:
    return bool(clock.commands[head] and actor == clock.scratch[0].player)


@helper
def precedent(clock: Clock, head: int, delay: int) -> int:
    """Return the slot that says whether this head, or else any pause, has followed the latest."""
    key = mix(clock.episode[0].history[0], wide(NOTHING) if delay else head)
    return key & (len(clock.learned[0].precedents) - 1)


@helper
def describe(clock: Clock, head: int, actor: int) -> None:
    """List what bears on the delay before this percept."""
    episode, scratch, timing = clock.episode[0], clock.scratch[0], clock.learned[0].timing
    now, latest = episode.micros, episode.history[0]
    # The player's commands keep one clock, and each actor's blows or steps another.
    since_command = fine_time_bucket(now - episode.commanded_at) if episode.commanded else NEVER
    since_same, timer = NEVER, timer_of(timing, head)
    for back in range(len(episode.onsets) - 1, -1, -1):
        onset = episode.onsets[back]
        if onset.head == head and onset.actor == actor:
            since_same = fine_time_bucket(now - onset.micros)
    own = is_own(clock, head, actor)
    running = timer != NO_TIMER and episode.dials.running[timer]
    since_set = fine_time_bucket(now - episode.dials.set_at[timer]) if running else NEVER
    gap, age = time_bucket(episode.gap), time_bucket(now - episode.began)
    days, hour = divmod(now // HOUR, 24)

    for_this_head = (
        *(wide(0), latest, episode.history[1], episode.history[2]),
        *(since_command, since_same, since_set, mix(since_same, since_command // 4)),
        *(mix(latest, gap // 4), mix(latest, age // 2), log_bucket(episode.length)),
        *(hour, mix(days % WEEK, hour // 6), days // MONTH, mix(latest, days // SEASON)),
    )
    for_any_head = (
        *(latest, gap // 2, age // 2, hour, days % WEEK, days // WEEK),
        *(days // MONTH, 2 * since_command + own),
    )
    facts = for_this_head + for_any_head
    scratch.fact_count = len(facts) + 2 * episode.feature_count
    for index in range(scratch.fact_count):
        fact = scratch.facts[index]
        if index < len(facts):
            fact.key, fact.shared = mix(facts[index], index), index >= len(for_this_head)
        else:
            place, shared = divmod(index - len(facts), 2)
            fact.key, fact.shared = mix(wide(episode.features[place]), ~shared), shared


@helper
def _weight(clock: Clock, index: int, node: int, prefix: int) -> Record:
    fact = clock.scratch[0].facts[index]
    return clock.learned[0].weights[(fact.key + (prefix if fact.shared else node)) & (WEIGHTS - 1)]


@helper
def _chance_of_one(clock: Clock, node: int, prefix: int, level: int) -> float:
    zero, one = find(clock.tree, node, wide(0)), find(clock.tree, node, wide(1))
    if zero == NONE or one == NONE:
        return 1.0 if zero == NONE else 0.0
    logit = _counted_logit(clock, node)
    if level < MODELLED_LEVELS:
        logit += (1 + _trust(clock, node).extra) * _corrections(clock, node, prefix)[1]
    return _logistic(logit)


@helper
def _learn_bit(clock: Clock, node: int, prefix: int, bit: int) -> None:
    """Step the weights, and learn by Newton's method how far their means can be trusted."""
    logit, trust = _counted_logit(clock, node), _trust(clock, node)
    latest, mean = _corrections(clock, node, prefix)
    error = _logistic(logit + latest) - bit
    for index in range(clock.scratch[0].fact_count):
        averaged_step(_weight(clock, index, node, prefix), error, np.float64(RATE))
    chance = _logistic(logit + (1 + trust.extra) * mean)
    trust.information += chance * (1 - chance) * mean * mean
    trust.extra = max(-1, trust.extra + (bit - chance) * mean / (trust.information + PRIOR_TRUST))


@helper
def _counted_logit(clock: Clock, node: int) -> float:
    tree = clock.tree
    zero, one = find(tree, node, wide(0)), find(tree, node, wide(1))
    return math.log(tree.nodes[one].count / tree.nodes[zero].count)


@helper
def _corrections(clock: Clock, node: int, prefix: int) -> tuple[float, float]:
    """Return what the facts add to a logit: by the latest weights, and by their means."""
    latest = mean = 0.0
    for index in range(clock.scratch[0].fact_count):
        weight = _weight(clock, index, node, prefix)
        latest, mean = latest + weight.value, mean + weight.mean
    return latest, mean


@helper
def _trust(clock: Clock, node: int) -> Record:
    return clock.learned[0].trusts[node & (TRUSTS - 1)]


@helper
def _logistic(logit: float) -> float:
    return 1 / (1 + math.exp(-logit))


@helper
def _code(delay: int) -> int:
    """Return a delay's bits: whether there is any, its power of two, and its fraction."""
    power = 0
    while delay >> power > 1:
        power += 1
    if power < FRACTION_BITS:
        leading = delay << (FRACTION_BITS - power)
    else:
        leading = delay >> (power - FRACTION_BITS)
    return ((delay > 0) << (LEVELS - 1)) | (power << FRACTION_BITS) | (leading & FRACTION_MASK)


@helper
def _learn_delay(clock: Clock, head: int, delay: int) -> None:
    learned, tree = clock.learned[0], clock.tree
    learned.count, learned.latest_delay = learned.count + 1, delay
    code = _code(delay)
    node, prefix = keyed(tree, mix(head, head), YES), wide(1)
    for level in range(LEVELS if delay else 1):
        bit = (code >> (LEVELS - 1 - level)) & 1
        if level < MODELLED_LEVELS and tree.nodes[node].distinct > 1:
            _learn_bit(clock, node, prefix, bit)
        node, prefix = follow(tree, node, bit), 2 * prefix + bit
        count(tree, node)
    if delay:
        least, unit_bits = _leaf(prefix)
        turn = (tree.nodes[node].count - 1) % KEPT
        tree.nodes[follow(tree, node, turn) if turn else node].spare = (delay - least) >> unit_bits


@helper
def is_instant(clock: Clock, head: int) -> bool:
    """Say whether a head has always come at once."""
    node = keyed(clock.tree, mix(head, head), NO)
    return node != NONE and find(clock.tree, node, wide(1)) == NONE


@helper
def draw_delay(clock: Clock, head: int, quantile: float) -> int:
    """Return the delay at a quantile, for a percept that has been described."""
    tree = clock.tree
    node, prefix = keyed(tree, mix(head, head), NO), wide(1)
    for level in range(LEVELS):
        if node == NONE or not tree.nodes[node].distinct:  # it has only ever begun episodes
            return wide(clock.learned[0].latest_delay)
        chance_of_zero = 1 - _chance_of_one(clock, node, prefix, level)
        bit = wide(quantile >= chance_of_zero and chance_of_zero < 1)
        if not (level or bit):
            return 0
        if bit:
            quantile = (quantile - chance_of_zero) / (1 - chance_of_zero)
        else:
            quantile /= chance_of_zero
        node, prefix = find(tree, node, bit), 2 * prefix + bit
    kept = 1 + tree.nodes[node].distinct
    return _kept_delay(tree, node, prefix, min(int(quantile * kept), kept - 1))


def delays_of(clock: Clock, head: int, actor: int) -> tuple[Array, Array]:
    """Return each delay that this percept may have, if it comes next, and their chances."""
    branches, found = np.empty(2 << LEVELS, BRANCH), np.empty(KEPT << LEVELS, DELAY)
    found = found[: _list_delays(clock, head, actor, branches, found)]
    return found["micros"], found["chance"]


@kernel
def _list_delays(clock: Clock, head: int, actor: int, branches: Array, found: Array) -> int:
    """Walk a head's tree breadth first, and return how many delays it holds."""
    describe(clock, head, actor)
    tree, root = clock.tree, branches[0]
    root.node, root.prefix, root.level, root.chance = keyed(tree, mix(head, head), NO), 1, 0, 1
    if root.node == NONE:  # it has only ever begun episodes
        found[0].micros, found[0].chance = clock.learned[0].latest_delay, 1
        return 1
    walked, listed, total = 0, 1, 0
    while walked < listed:
        branch, walked = branches[walked], walked + 1
        if branch.prefix == NO_DELAY:
            found[total].micros, found[total].chance, total = 0, branch.chance, total + 1
        elif branch.level == LEVELS:
            kept = min(KEPT, 1 + tree.nodes[branch.node].distinct)
            for index in range(kept):
                found[total].micros = _kept_delay(tree, branch.node, branch.prefix, index)
                found[total].chance, total = branch.chance / kept, total + 1
        else:
            chance_of_one = _chance_of_one(clock, branch.node, branch.prefix, branch.level)
            for bit in range(2):
                child = branches[listed]
                child.node, child.prefix = find(tree, branch.node, bit), 2 * branch.prefix + bit
                child.level = branch.level + 1
                child.chance = branch.chance * (chance_of_one if bit else 1 - chance_of_one)
                listed += child.node != NONE
    return total


@helper
def _kept_delay(tree: Tree, leaf: int, prefix: int, index: int) -> int:
    least, unit_bits = _leaf(prefix)
    node = follower(tree, leaf, index - 1) if index else leaf
    return least + (wide(tree.nodes[node].spare) << unit_bits)


@helper
def _leaf(prefix: int) -> tuple[int, int]:
    """Return a leaf's least delay, and the unit in which it keeps what each adds to that."""
    shift = ((prefix >> FRACTION_BITS) & POWER_MASK) - FRACTION_BITS
    leading = (1 << FRACTION_BITS) | (prefix & FRACTION_MASK)
    least = leading << shift if shift > 0 else leading >> -shift
    return least, max(0, shift - LEAF_BITS)


@helper
def is_overdue(learned: Record, episode: Record, index: int, micros: int) -> bool:
    spread = MOST_SPREAD - learned.timing.timers[index].steadiness
    allowed = SPREADS_TO_OVERDUE * spread + LEAST_LATENESS
    return bool(lateness(learned.timing, episode.dials, index, micros) > allowed)


@helper
def _learn_timers(learned: Record, episode: Record, head: int, step: Record) -> None:
    """Keep each timer's track record, since a future obeys only those that seldom fail."""
    for index in range(TIMER_COUNT):
        kept = learned.track_records[index]
        if not episode.dials.running[index] or is_overdue(learned, episode, index, episode.micros):
            continue
        if is_overdue(learned, episode, index, step.micros):
            kept.overruns += 1
        elif learned.timing.timers[index].head == head:
            kept.rings, kept.symbol = kept.rings + 1, step.symbol
            late = lateness(learned.timing, episode.dials, index, step.micros)
            kept.jitter += (abs(late) - kept.jitter) / kept.rings
        if kept.rings + kept.overruns == RING_MEMORY:
            kept.rings, kept.overruns = kept.rings // 2, kept.overruns // 2
    new = learn_timer(learned.timing, episode.dials, head, step.micros)
    if new != NO_TIMER:
        learned.track_records[new].rings = learned.track_records[new].overruns = 0
