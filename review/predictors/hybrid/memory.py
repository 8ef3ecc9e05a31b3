"""The records that the hybrid's kernel works on.

All that has a fixed size lies in one record, MIND, which compiled code passes as one pointer.
"""

from typing import Any, NamedTuple

import numpy as np

from review.core.kernel import Array, helper, record
from review.predictors.contexts import Tree

# A percept is spelled as its head (kind, name and number of arguments), then each argument.
MAX_WORDS = 8  # a longer percept is one word
MAX_OPEN = 128  # beyond this, the oldest sensations are forgotten
MAX_CANDIDATES = 64
MAX_FEATURES = 1024
MAX_FOUND = 256
RECENT = 16
BACKOFFS = 7
TALLIES = 17
FOLLOWERS = 6
WEIGHTS = 1 << 21

NOBODY = -1
NEW, REST = range(2)  # the candidates "a word never learned" and "any learned word not listed"
FIRST_WORD = 2
CLOSES, OPENS = 2, 3  # phases, after those of A and E

# Features come in groups: one for each tally, then these. Each group has a gate.
GROUPS = TALLIES + 9
CHANGES, ROLE, STANDING, KIND, TIMING, SENSATIONS, EARLIER, HABIT, BACKOFF = range(TALLIES, GROUPS)


def _many(dtype: Any, length: int) -> Any:
    return dtype, (length,)


SYMBOL = record(
    words=_many(np.int32, MAX_WORDS),
    length=np.int32,
    sensation=np.int32,  # of a + and its -, the symbol that stands for both; NOBODY in A and E
    scene=np.int64,  # where its scene lies in `scenes`, if it has been an anchor
    expected=np.int64,  # the latest look at which it was in the expected scene
    present=np.int64,  # the latest look at which it was open
)
WORD = record(
    # Of a head:
    length=np.int16,
    phase=np.int16,  # its kind's place in A, E, -, +: the order in which one happening gives them
    opposite=np.int32,  # the + of a -, and the - of a +
    lane=np.int32,  # heads are numbered densely, so that their weights lie together
    # Of an argument:
    counted=np.int32,  # a bit for each way of having a kind in which it has been counted
    # Within one episode:
    times=np.int32,
    episode=np.int64,
    micros=np.int64,
    latest=np.int64,  # of a head, its latest symbol plus one
    kind=np.int64,
    named=np.bool_,  # a sensation gave its kind; else that is the slot where it first came
    # Within one look at the situation:
    look=np.int64,
    role=np.int64,  # where it last stood among the recent percepts
    standing=np.int64,  # the hash of its places in the open sensations
    # Within one choice:
    choice=np.int64,
    candidate=np.int64,
)
OPEN = record(
    sensation=np.int32,
    head=np.int32,
    closed=np.bool_,  # in this burst; it goes when the burst ends
    fresh=np.bool_,  # opened in this burst
    uncounted=np.bool_,
    survived=np.int16,  # changes of scene
    sort=np.int16,  # the hash of its head and its subject's kind
    abstract=np.int64,
)
CHANGE = record(sensation=np.int32, head=np.int32, hazard=np.int32, chance=np.float32)
HAZARD = record(chance=np.float32, trials=np.float32)
POPULATION = record(members=np.int64, uses=np.int64)
SORT = record(
    company=np.int64,  # how many changes have come in bursts that opened the only one of this sort
    burst=np.int64,
    present=np.int64,  # at the end of that burst
)
WEIGHT = record(value=np.float32, squares=np.float32)
TALLY = record(
    check=np.uint32,
    total=np.uint16,
    streak=np.uint16,
    followers=_many(np.uint32, FOLLOWERS),  # word << 8 | count, the latest first
)
TUNING = record(discount=WEIGHT, doubt=WEIGHT, repeats=WEIGHT, doubt_by_size=_many(WEIGHT, 256))
LEVEL = record(
    key=np.int64,
    node=np.int64,
    size=np.int64,
    discount=np.float64,
    repeats=np.float64,  # what a repeat counts for
    whole=np.float64,  # its counts, and what it keeps for the levels below
    trust=np.float64,  # the share of that which its own followers get
    scale=np.float64,  # the probability that one count is worth
)
CANDIDATE = record(
    word=np.int32,
    lane=np.int32,
    backoff=np.float64,
    log_backoff=np.float32,
    expected=np.float32,  # the chance that the likely changes give it
    score=np.float32,
    error=np.float32,
    weighed=np.float64,  # its probability by the log-linear model alone
    probability=np.float64,
)
FEATURE = record(weight=np.int32, candidate=np.int16, group=np.int16)
CHOICE = record(
    look=np.int64,
    position=np.int64,
    slot=np.int64,  # the hash of the head and the position
    prefix=np.int64,  # the hash of the words so far
    levels=_many(LEVEL, BACKOFFS),  # of the back-off, the most general first
    level_count=np.int64,
    escape=np.float64,
    keys=_many(np.int64, TALLIES),
    tally_count=np.int64,
    candidates=_many(CANDIDATE, MAX_CANDIDATES),
    candidate_count=np.int64,
    features=_many(FEATURE, MAX_FEATURES),
    feature_count=np.int64,
    shared=_many(FEATURE, MAX_OPEN + RECENT + 12),  # each has a weight for every candidate's lane
    shared_count=np.int64,
    circumstances=_many(np.int64, 2),  # where the gates of a broad one and a narrow one begin
    gates=_many(np.float32, GROUPS),
    slopes=_many(np.float32, GROUPS),
    favourite=np.int64,  # in an explanation, which also fills `slopes` and `mass`
    mass=np.float64,  # in a search, the probability of the words so far
)
FOUND = record(words=_many(np.int32, MAX_WORDS), probability=np.float64)

MIND = record(
    # Tables that are indexed by hash. Tallies come first, to lie within cache lines.
    tallies=_many(TALLY, 1 << 21),
    weights=_many(WEIGHT, WEIGHTS),
    gates=_many(WEIGHT, 1 << 17),
    tunings=_many(TUNING, 2 * BACKOFFS),
    lean=np.float64,  # the log-odds that the back-off alone predicts heads better
    hazards=_many(HAZARD, 1 << 16),
    kinds=_many(POPULATION, 1 << 12),
    sorts=_many(SORT, 1 << 12),
    admitted=_many(np.uint8, 1 << 16),  # a slot has taken a word of a kind
    destinations=_many(np.int32, 1 << 16),  # the anchor that a trigger led to from an origin
    scenes=_many(np.int64, 1 << 20),  # a ring: each is its length, its time, then its sensations
    scenes_used=np.int64,
    bursts=np.int64,
    anchor_sort=np.int64,
    backward=np.int64,  # above 0 where sensations tend to close in the reverse of their opening
    tallies_used=np.int64,
    node_limit=np.int64,
    # This episode so far.
    episode=np.int64,
    micros=np.int64,
    gap=np.int64,  # before the latest burst
    recent=_many(np.int32, RECENT),  # symbols, the latest first
    literal=_many(np.int64, RECENT),  # hashes of the latest 1, 2, ... percepts
    abstract=_many(np.int64, RECENT),  # likewise, with passing things replaced by their kinds
    last_head=np.int64,
    heads_seen=np.int64,  # the hash of the set of its heads
    open=_many(OPEN, MAX_OPEN),
    open_count=np.int64,
    # A burst is one happening's percepts: an attempt, its events, and the sensations that change.
    phase=np.int64,
    trigger=np.int64,  # its first A or E
    event=np.int64,  # its latest A or E
    cause=np.int64,  # the hash of the heads of its first two
    burst_heads=np.int64,  # the hash of its heads, in any order
    cursor=np.int64,  # the entry of `open` that closed last
    origin=np.int64,  # the anchor when it began
    anchor=np.int64,
    # What a look at the situation gives.
    look=np.int64,
    stale=np.bool_,
    open_literal=np.int64,
    open_abstract=np.int64,
    things=_many(np.int32, 256),
    thing_count=np.int64,
    changes=_many(CHANGE, 2 * MAX_OPEN),
    change_count=np.int64,
    calm=np.float64,  # the chance that none of the changes comes next
    contexts=_many(np.int64, TALLIES),
    # Room to work.
    choices=_many(CHOICE, 2 * MAX_WORDS),  # for the percept that came, then for a search
    choices_made=np.int64,
    found=_many(FOUND, MAX_FOUND + 1),  # the likeliest first; the last is the path under way
    tied=np.int64,  # for first place in `found`
    fetched=np.int64,
)


MAX_WORK = 1 << 16  # of a search, in words weighed; a choice counts as MAX_CANDIDATES
PREFIX = record(words=_many(np.int32, MAX_WORDS), length=np.int64, probability=np.float64)
BRANCH = record(mass=np.float64, prefix=np.int32, word=np.int32)  # ~word: REST, from that rank on
SEARCH = record(
    wanted=np.int64,
    floor=np.float64,
    work=np.int64,
    prefixes=_many(PREFIX, MAX_WORK // MAX_CANDIDATES + 2 * MAX_WORDS),
    prefix_count=np.int64,
    # A heap. The last step of a search may double its work.
    branches=_many(BRANCH, 2 * MAX_WORK + 2 * MAX_WORDS * MAX_CANDIDATES),
    branch_count=np.int64,
    found=_many(PREFIX, MAX_FOUND),  # the likeliest first
    tied=np.int64,  # for first place
    unseen=np.float64,
)


class Memory(NamedTuple):
    mind: Array  # one MIND
    symbols: Array
    words: Array
    tree: Tree


@helper
def level(value: int) -> int:
    """Return a coarse size: 0 to 3 stay, and each doubling above them adds two."""
    steps = 0
    while value > 3:
        value >>= 1
        steps += 2
    return steps + value


@helper
def age(micros: int) -> int:
    """Return a coarse length of time, in which only 0 is 0."""
    return 0 if micros <= 0 else 1 + level(micros >> 18)
