"""What is said of the situation. Each such feature has a weight for each word that might come."""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid import groups
from review.predictors.hybrid.state import CIRCUMSTANCES, NOBODY, WEIGHTS, State
from review.predictors.hybrid.turns import NO_QUEUE
from review.predictors.numerics import (
    HOUR,
    MONTH,
    SEASON,
    UPPER_BYTE,
    UPPER_HALF,
    WEEK,
    chance_bucket,
    log_bucket,
    time_bucket,
)

CASE_LENGTH = 256  # percepts; a longer episode is a stream, whose beginning no longer matters
UNSETTLED, SETTLED = 0.1, 0.9  # chances that no more sensations change in this burst
MOST_OPEN = 12
MOST_TIMES = 6  # as a bucket
# A fact is given finely and coarsely too, since a coarse one is learned sooner.
AGES_A_BAND, GAPS_A_BAND, HOURS_A_SHIFT = 4, 6, 4


@helper
def describe_situation(state: State, choice: Record, queues_run_out: int) -> None:
    episode, scratch = state.episode, state.scratch
    choice.shared_count = 0
    # The keys 0, below 0 and above 0 keep the first three apart.
    _add_shared(choice, groups.HABIT, wide(0))
    _add_shared(choice, groups.HABIT, -1 - episode.last_head)
    _add_shared(choice, groups.HABIT, 1 + episode.abstract[1])
    _add_shared(choice, groups.HABIT, mix(episode.cause, episode.phase))
    # The silence before this burst says whether a timer or a player began it.
    _add_shared(choice, groups.TIMING, UPPER_HALF * episode.gap + episode.last_head)
    # A burst is over when no more changes are expected.
    _add_shared(choice, groups.CHANGES, chance_bucket(scratch.p_no_change) // 2)
    _add_shared(choice, groups.TIMING, mix(episode.burst_heads, episode.gap // 4))
    # Bare symbols have no things to follow, so what each earlier one says is weighed by itself.
    for back in range(1, groups.RECENT):
        symbol = wide(episode.recent[back])
        if symbol == NOBODY or state.symbols[symbol].length > 1:
            break
        _add_shared(choice, groups.EACH_EARLIER, UPPER_BYTE * symbol + min(back, 3))
    for index in range(episode.open_count):
        if not episode.open[index].closed:
            _add_shared(choice, groups.EACH_SENSATION, scratch.each_open_abstract[index])
    if not choice.position and episode.recent[0] != NOBODY:
        if queues_run_out != NO_QUEUE:
            _add_shared(choice, groups.TURN, mix(episode.last_head, queues_run_out))
        if scratch.p_no_change > UNSETTLED:
            _describe_relations(state, choice)
        if episode.length < CASE_LENGTH:
            _describe_progress(state, choice)
        if episode.length < CASE_LENGTH or state.symbols[episode.recent[0]].length == 1:
            _describe_date(episode, choice)
            _describe_attributes(episode, choice)
    _set_circumstances(state, choice)


@helper
def _describe_relations(state: State, choice: Record) -> None:
    """Say how many sensations with each head are open, of those that relate two words."""
    episode = state.episode
    for index in range(episode.open_count):
        state.words[episode.open[index].head].scratch.open_count = 0
    for index in range(episode.open_count):
        state.words[episode.open[index].head].scratch.open_count += not episode.open[index].closed
    for index in range(episode.open_count):
        head = state.words[episode.open[index].head]
        if head.length > 2 and head.scratch.open_count:
            fact = UPPER_HALF * episode.open[index].head + min(head.scratch.open_count, MOST_OPEN)
            _add_shared(choice, groups.EACH_RELATION, fact)
            head.scratch.open_count = 0


@helper
def _describe_progress(state: State, choice: Record) -> None:
    episode = state.episode
    age = time_bucket(episode.micros - episode.began)
    _add_after_head(choice, episode, groups.PROGRESS, 0, age)
    _add_after_head(choice, episode, groups.PROGRESS, 1, age // AGES_A_BAND)
    _add_shared(choice, groups.PROGRESS, mix(episode.abstract[1], episode.gap // GAPS_A_BAND))
    for rank in range(min(episode.dials.head_count, groups.COUNTED_HEADS)):
        head = wide(episode.dials.heads[rank])
        times = min(log_bucket(wide(state.words[head].mentions.times)), MOST_TIMES)
        _add_shared(choice, groups.PROGRESS, mix(episode.last_head, UPPER_HALF * head + times))


@helper
def _describe_date(episode: Record, choice: Record) -> None:
    """The date is the latest percept's. What held only for a while is put down to that while."""
    days, hour = divmod(episode.micros // HOUR, 24)
    facts = hour, hour // HOURS_A_SHIFT, days % WEEK, days // MONTH, days // SEASON
    for scale in range(len(facts)):
        _add_after_head(choice, episode, groups.CALENDAR, scale, facts[scale])
    _add_shared(choice, groups.CALENDAR, days // WEEK)


@helper
def _describe_attributes(episode: Record, choice: Record) -> None:
    for index in range(episode.open_count):
        if not episode.open[index].closed:
            for history in wide(0), episode.last_head, episode.abstract[1]:
                fact = mix(history, wide(episode.open[index].sensation))
                _add_shared(choice, groups.SENSATION_AND_LATEST, fact)


@helper
def _set_circumstances(state: State, choice: Record) -> None:
    """Gates are learned for the slot, for whether changes are under way, and for the last head."""
    p_no_change, settled = state.scratch.p_no_change, 0
    if not choice.position:
        settled = (p_no_change > UNSETTLED) + (p_no_change > SETTLED)
    broad = mix(choice.slot, settled)
    choice.broad_circumstance = broad & (CIRCUMSTANCES - 1)
    choice.narrow_circumstance = mix(broad, state.episode.last_head) & (CIRCUMSTANCES - 1)


@helper
def _add_after_head(choice: Record, episode: Record, group: int, scale: int, fact: int) -> None:
    _add_shared(choice, group, mix(UPPER_HALF * scale + episode.last_head, fact))


@helper
def _add_shared(choice: Record, group: int, fact: int) -> None:
    if choice.shared_count == len(choice.shared):
        raise AssertionError("a group of features has outgrown its shared room")
    feature = choice.shared[choice.shared_count]
    choice.shared_count += 1
    feature.group = group
    feature.weight = mix(choice.slot + groups.SALTS[group], fact) & (WEIGHTS - 1)
