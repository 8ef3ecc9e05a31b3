"""The records that the hybrid's kernel works on. Each field has one of three lifetimes.

LEARNED changes only in learning. EPISODE changes with each percept, and is small enough to copy.
SCRATCH can be worked out from those two, and is never saved. What is kept for each symbol and each
word is divided in the same way.
"""

from typing import NamedTuple

import numpy as np

from review.core.kernel import Array, Record, many, record
from review.predictors.base import BLOCK, TRACED
from review.predictors.contexts import Tree
from review.predictors.hybrid.groups import (
    CONDITIONS,
    GROUP_COUNT,
    GROUPS,
    MAX_OPEN,
    RECENT,
    TALLIES,
)
from review.predictors.numerics import AVERAGED_WEIGHT, WEIGHT
from review.predictors.timers import DIALS, TIMERS

# A percept is spelled as its head (kind, name and number of arguments), then each argument.
MAX_WORDS = 8  # a longer percept is one word
MAX_CANDIDATES = 64  # for one word
MAX_FOUND = 256  # percepts in a prediction
MAX_WORK = 1 << 16  # of a search, in words weighed; a choice counts as MAX_CANDIDATES
KEPT_CHOICES = 64  # by a search, which comes back to one each time that it opens more of its REST
MAX_DRIVERS = 3  # groups of features in the reason for a word
ORDERS = 7  # of the back-off for a head
FOLLOWERS = 6  # in a tally
WEIGHTS = 1 << 21
CIRCUMSTANCES = 1 << 12
RECENT_EVENTS = 64
BINS = 32  # of a word's probability, for calibration

NOBODY = -1  # no symbol
NEVER = -1  # in place of the time since something came
NEW, REST = range(2)  # the candidates "a word never learned" and "any learned word not listed"
FIRST_WORD = 2
PHASES = "AE-+"  # the order in which one happening gives its percepts
HAPPENS, CLOSES, OPENS = map(PHASES.index, "E-+")


# What is learned. Its tables are indexed by hashes, and have fixed sizes.

TALLY = record(
    check=np.uint32,  # more bits of its context's hash
    total=np.uint16,
    streak=np.uint16,  # how many times in a row the latest follower has come
    followers=many(np.uint32, FOLLOWERS),  # each a word and its count, the latest first
)
SMOOTHING = record(
    discount=WEIGHT,
    log_escape=WEIGHT,  # of the factor on what an order leaves to the more general ones
    repeat_worth=WEIGHT,
    log_escape_by_size=many(WEIGHT, 256),
)
HAZARD = record(chance=np.float32, trials=np.float32)
POPULATION = record(members=np.int64, uses=np.int64)  # of a kind
SORT = record(  # of sensation: its head, with its subject's kind
    changes_beside=np.int64,  # in the bursts that opened the only one of this sort
    burst=np.int64,  # the latest in which any was open
    open_count=np.int64,  # at the end of that burst
)
MERIT = record(  # of an attribute: the nats by which it has lately improved a question's tally
    total=np.float32,
    contest=np.int32,  # the latest in which it took part
    latest=np.float32,  # its gain there, which is not yet in the total
    streak=np.int16,  # of the tally that gave that gain
    check=np.int16,
)
QUESTION = record(
    visits=np.int64,
    contests=np.int32,
    doubt=np.float32,  # the probability that has lately gone to wrong answers
    gain=np.float32,  # the best of its winners' merits, for each contest
    # An answer that has long been one word, or the same as an argument of the percept before.
    word=np.int32,
    word_streak=np.int32,
    echo=np.int32,  # that one's position
    echo_streak=np.int32,
    winners=many(record(attribute=np.int64, merit=MERIT), CONDITIONS),
)
LEARNED = record(
    tallies=many(TALLY, 1 << 21),  # first, so that each pair lies within a cache line
    condition_tallies=many(TALLY, 1 << 18),
    weights=many(AVERAGED_WEIGHT, WEIGHTS),
    gates=many(AVERAGED_WEIGHT, CIRCUMSTANCES, GROUP_COUNT),
    merits=many(MERIT, 1 << 18),
    questions=many(QUESTION, 1 << 13),
    timing=TIMERS,
    in_use=many(np.uint8, GROUP_COUNT),  # 0 for a group that is newer than it, or is left out
    smoothing=many(SMOOTHING, 2 * ORDERS),  # for heads, then for arguments
    mixture_logit=np.float64,  # of the share of a head's probability that is the back-off alone
    hazards=many(HAZARD, 1 << 16),
    broad_hazards=many(HAZARD, 1 << 16),
    kinds=many(POPULATION, 1 << 12),
    sorts=many(SORT, 1 << 12),
    slot_takes_kind=many(np.uint8, 1 << 16),
    precedents=many(np.uint8, 1 << 20),
    destinations=many(np.int32, 1 << 16),  # by origin and trigger: the next anchor, plus one
    routes=many(record(check=np.int16, belief=np.int16), 1 << 16),  # for each of those
    scenes=many(np.int64, 1 << 20),  # a ring: each is its length, its time, then its members
    scenes_used=np.int64,
    bursts=np.int64,
    anchor_sort=np.int64,
    closes_backward=np.int64,  # above 0 where sensations tend to close in reverse order of opening
    calibration=many(record(trials=np.int32, came=np.int32), 1 << 12, BINS),
    tallies_used=np.int64,
    node_limit=np.int64,
)

# This episode so far.

OPEN_SENSATION = record(
    sensation=np.int32,
    head=np.int32,
    closed=np.bool_,  # in this burst; it goes when the burst ends
    fresh=np.bool_,  # opened in this burst
    uncounted=np.bool_,  # in the populations of its words' kinds
    survived=np.int16,  # changes of scene
    sort=np.int16,
    opened=np.int64,  # when
)
MOMENT = record(symbol=np.int64, micros=np.int64)
EPISODE = record(
    number=np.int64,
    running=np.bool_,  # the latest percept was learned; this outlasts the episode
    length=np.int64,  # in percepts
    began=np.int64,
    micros=np.int64,
    gap=np.int64,  # the time bucket of the silence before the latest burst
    recent=many(np.int32, RECENT),  # symbols, the latest first
    literal=many(np.int64, RECENT),  # hashes of the latest 1, 2, ... percepts
    abstract=many(np.int64, RECENT),  # likewise, with passing things replaced by their kinds
    last_head=np.int64,
    dials=DIALS,
    onsets=many(MOMENT, 8),  # the latest first
    events=many(MOMENT, RECENT_EVENTS),  # a ring of the latest E percepts
    event_count=np.int64,
    open=many(OPEN_SENSATION, MAX_OPEN),
    open_count=np.int64,
    # A burst is one happening's percepts: an attempt, its events, and the sensations that change.
    phase=np.int64,
    trigger=np.int64,  # its first A or E
    event=np.int64,  # its latest A or E
    cause=np.int64,  # the hash of the heads of its first two
    burst_heads=np.int64,  # the hash of its heads, in any order
    last_closed=np.int64,  # an index into `open`
    origin=np.int64,  # the anchor when it began
    anchor=np.int64,
    # While imagining, each change to a word's MENTIONS goes into the journal, to be undone.
    imagining=np.bool_,
    journal_length=np.int64,
)
MENTIONS = record(  # of one word
    episode=np.int64,  # the other fields hold for this one only
    micros=np.int64,  # of the latest
    latest=np.int64,  # of a head: its latest symbol, plus one
    kind=np.int64,
    times=np.int32,
    named=np.bool_,  # a sensation gave its kind; else that is the slot where it first came
)
JOURNAL_ENTRY = record(word=np.int64, mentions=MENTIONS)

# Scratch. An epoch is the time between two steps: what is worked out in one is stamped with it.

CHANGE = record(
    sensation=np.int32, head=np.int32, hazard=np.int32, broad_hazard=np.int32, chance=np.float32
)
ORDER = record(  # one context of the back-off
    key=np.int64,
    node=np.int64,
    size=np.int64,  # buckets of its total and of its distinct followers
    discount=np.float64,
    repeat_worth=np.float64,
    whole=np.float64,  # its counts, and what it leaves to the more general orders
    trust=np.float64,  # the share of that which its own followers get
    scale=np.float64,  # the probability that one count is worth
)
CANDIDATE = record(
    word=np.int32,
    weight_offset=np.int32,  # of its own weight, from where a shared feature's weights begin
    backoff=np.float64,
    log_backoff=np.float32,
    p_change=np.float32,  # the chance that the expected changes give it
    score=np.float32,
    error=np.float32,
    softmax=np.float64,
    probability=np.float64,
)
FEATURE = record(weight=np.int32, candidate=np.int16, group=np.int16)
FACT = record(attribute=np.int64, value=np.int64)
CONDITION = record(
    given=np.int64,  # the hash of the question and the earlier conditions' attributes
    given_key=np.int64,  # of the tally for their values
    key=np.int64,  # of the tally for those and its own
    nearest_key=np.int64,  # the same or, if that has no tally, with fewer repeats
)
CHOICE = record(  # of one word
    epoch=np.int64,
    frozen=np.bool_,
    position=np.int64,
    slot=np.int64,  # the hash of the head and the position
    prefix=np.int64,  # the hash of the words so far
    orders=many(ORDER, ORDERS),  # the most general first
    order_count=np.int64,
    escape=np.float64,  # what the back-off leaves for a new word
    tally_keys=many(np.int64, TALLIES),
    tally_count=np.int64,
    question=np.int64,
    facts=many(FACT, 3 * MAX_OPEN + 4 * MAX_WORDS),
    fact_count=np.int64,
    conditions=many(CONDITION, CONDITIONS),
    candidates=many(CANDIDATE, MAX_CANDIDATES),
    candidate_count=np.int64,
    features=many(FEATURE, MAX_CANDIDATES * sum(group.room for group in GROUPS)),
    feature_count=np.int64,
    shared=many(FEATURE, sum(group.shared_room for group in GROUPS)),
    shared_count=np.int64,
    broad_circumstance=np.int64,
    narrow_circumstance=np.int64,
    gates=many(np.float32, GROUP_COUNT),
    gate_gradients=many(np.float32, GROUP_COUNT),
)
PREFIX = record(words=many(np.int32, MAX_WORDS), length=np.int64, probability=np.float64)
REASON = record(  # for one choice
    favourite=np.int64,
    probability=np.float64,
    groups=many(np.int32, MAX_DRIVERS),  # that most raised it over the runner-up
    margins=many(np.float32, MAX_DRIVERS),  # by how much; 0 where there are no more
)
EXPLANATION = record(  # of one percept
    recent=many(np.int32, RECENT),
    length=np.int64,
    reasons=many(REASON, MAX_WORDS),
    likeliest=many(PREFIX, TRACED),
)
BRANCH = record(mass=np.float64, prefix=np.int32, word=np.int32)  # ~word: REST, from that rank on
SEARCH = record(
    wanted=np.int64,
    floor=np.float64,
    work=np.int64,
    choices=many(CHOICE, KEPT_CHOICES),  # by the hash of the words so far
    prefixes=many(PREFIX, MAX_WORK // MAX_CANDIDATES + 2 * MAX_WORDS),
    prefix_count=np.int64,
    # A heap. The last step of a search may double its work.
    branches=many(BRANCH, 2 * MAX_WORK + 2 * MAX_WORDS * MAX_CANDIDATES),
    branch_count=np.int64,
    found=many(PREFIX, MAX_FOUND),  # the likeliest first
    tied=np.int64,  # for first place
    unseen=np.float64,
)
SCRATCH = record(
    epoch=np.int64,
    surveyed=np.bool_,  # the fields down to `contexts` hold for the present epoch
    open_literal=np.int64,  # the hash of the set of open sensations
    open_abstract=np.int64,
    each_open_abstract=many(np.int64, MAX_OPEN),
    things=many(np.int32, 256),  # the words that an argument may name
    thing_count=np.int64,
    changes=many(CHANGE, 2 * MAX_OPEN),
    change_count=np.int64,
    p_no_change=np.float64,
    contexts=many(np.int64, TALLIES),
    repeat_times=many(np.int64, RECENT_EVENTS),  # when the latest event has lately come
    repeat_count=np.int64,
    choices=many(CHOICE, MAX_WORDS),  # for the percept that came
    choices_made=np.int64,
    at_hand_only=np.bool_,  # in imagining: list no word but those in `things`
    margins=many(np.float32, GROUP_COUNT),
    explanations=many(EXPLANATION, BLOCK),
    search=SEARCH,
    favourites=many(PREFIX, BLOCK),  # for each percept of a block; it holds where that was missed
    pause_below=np.float64,  # stop, unlearned, at a percept that gets less than this but above 0
)

# What is kept for each symbol and each word. Interning gives the fields before `learned`.

SYMBOL = record(
    words=many(np.int32, MAX_WORDS),
    length=np.int32,
    sensation=np.int32,  # of a + and its -, the symbol that stands for both; NOBODY in A and E
    learned=record(scene=np.int64),  # where its scene begins, if it has been an anchor
    scratch=record(expected_in=np.int64, open_in=np.int64),  # the latest such epochs
)
WORD = record(
    # Of a head:
    length=np.int16,  # of its percepts; 0 in an argument
    phase=np.int16,
    opposite=np.int32,  # the + of a -, and the - of a +
    weight_offset=np.int32,  # heads are numbered densely, so that their weights lie together
    learned=record(counted=np.int32),  # of an argument: in which populations, as flags
    mentions=MENTIONS,
    scratch=record(
        epoch=np.int64,
        role=np.int64,  # where it last stood among the recent percepts
        relations=np.int64,  # the hash of its places in the open sensations
        places=np.int64,  # a flag for each of those that it shares with another word
        choice=np.int64,  # the latest that listed it, by `choices_made`
        place=np.int64,  # among that one's candidates
        open_count=np.int64,  # of a head
        part=record(choice=np.int64, role=np.int64, links=np.int64),  # in its facts
        turn=record(choice=np.int64, queues=np.int64),
    ),
)


class State(NamedTuple):
    learned: Record
    episode: Record
    scratch: Record
    symbols: Array
    words: Array
    journal: Array
    tree: Tree  # the back-off's counts, which are learned
