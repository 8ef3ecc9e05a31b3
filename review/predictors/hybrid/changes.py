"""Which sensations may close or open next.

The scene that we are entering, or that this trigger usually leads to, says which. They stand in a
queue, and each has a hazard: its learned chance of coming next, if none before it does. A second,
broad hazard leaves out what kind of thing it is, and notes how that is held or placed instead.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import mentions_of
from review.predictors.hybrid.scene import (
    FIRST_MEMBER,
    HEAD_SHIFT,
    SCENE_TIME,
    STAYED_OPEN,
    SYMBOL_MASK,
    destination,
    in_turn,
    scene_item,
)
from review.predictors.hybrid.state import NOBODY, OPENS, State
from review.predictors.numerics import time_bucket

FIRST_HAZARD = 0.2
HAZARD_MEMORY = 500.0  # trials
NEGLIGIBLE = 0.002
BROAD_HAZARD_TRUST = 2.0
LEAST_VARIANCE, FIRST_VARIANCE = 0.002, 0.3  # of a hazard's outcomes; the second fades with trials

# What each fact is worth in the number that names a hazard's circumstance.
SURVIVED, PASSED_OVER = 4, 32  # for a sensation that may close
SKIPPED, STAYED, AWAY = 2, 4, 8  # for one that may open
HEAD, TIES = 1 << 16, 1 << 2  # for both, above the phase
POSITION_BITS = 3


@helper
def list_changes(state: State) -> None:
    episode, learned, scratch = state.episode, state.learned, state.scratch
    scratch.p_no_change, scratch.change_count = 1.0, 0
    arrived = episode.anchor != episode.origin and episode.anchor != NOBODY
    ahead = episode.anchor if arrived else destination(state)
    scene = state.symbols[ahead].learned.scene if ahead != NOBODY and ahead != episode.origin else 0
    remembered = scene > max(0, learned.scenes_used - (len(learned.scenes) - 1))
    first = scene + FIRST_MEMBER
    end = first + scene_item(learned, scene) * remembered

    latest = state.symbols[episode.recent[0]].sensation if episode.recent[0] != NOBODY else NOBODY
    reached = first  # how far the telling of that scene has come
    for index in range(first, end):
        sensation = scene_item(learned, index) & SYMBOL_MASK
        state.symbols[sensation].scratch.expected_in = scratch.epoch
        reached = index if sensation == latest and episode.phase == OPENS else reached

    if episode.phase != OPENS:  # within a burst, nothing closes after something has opened
        _list_closings(state, remembered)

    # The longer we were away, the less likely it is still there.
    time_away = time_bucket(episode.micros - scene_item(learned, scene + SCENE_TIME)) // 2
    for index in range(first, end):
        member = scene_item(learned, index)
        if state.symbols[member & SYMBOL_MASK].scratch.open_in != scratch.epoch:
            was_skipped, stayed_before = index < reached, member & STAYED_OPEN > 0
            facts = arrived + SKIPPED * was_skipped + STAYED * stayed_before
            narrow = facts + AWAY * time_away
            _add_change(state, member >> HEAD_SHIFT, member & SYMBOL_MASK, narrow, facts)


@helper
def _list_closings(state: State, scene_is_known: bool) -> None:
    """What the next scene holds too, or has outlasted other scenes, will probably stay."""
    episode, backward = state.episode, state.learned.closes_backward > 0
    for turn in range(episode.open_count):
        index = in_turn(state, turn)
        entry = episode.open[index]
        if entry.closed:
            continue
        in_next_scene = state.symbols[entry.sensation].scratch.expected_in == state.scratch.epoch
        passed = episode.last_closed != NOBODY and (index < episode.last_closed) != backward
        common, ahead = episode.cause + PASSED_OVER * passed, scene_is_known + in_next_scene
        narrow = common + ahead + SURVIVED * entry.survived
        # What lies here is left behind and what is carried is not, whatever the next scene held.
        broad = common + (0 if _places(state, state.symbols[entry.sensation]) else ahead)
        closing = wide(state.words[entry.head].opposite)
        _add_change(state, closing, wide(entry.sensation), narrow, broad)


@helper
def _add_change(state: State, head: int, sensation: int, narrow: int, broad: int) -> None:
    scratch, learned, spelling = state.scratch, state.learned, state.symbols[sensation]
    if scratch.p_no_change < NEGLIGIBLE:
        return
    ties, places = TIES * _ties(state, spelling) + state.episode.phase, _places(state, spelling)
    narrow = mix(narrow, HEAD * head + ties)
    for position in range(1, spelling.length):
        narrow = mix(narrow, mentions_of(state, wide(spelling.words[position])).kind)
    any_kind = -state.words[head].phase if places and spelling.length == 2 else head
    broad = mix(mix(broad, HEAD * any_kind + ties), places)
    change, mask = scratch.changes[scratch.change_count], len(learned.hazards) - 1
    scratch.change_count += 1
    change.head, change.sensation = head, sensation
    change.hazard, change.broad_hazard = narrow & mask, broad & mask
    change.chance = scratch.p_no_change * _pooled_chance(learned, change)
    scratch.p_no_change = max(0.0, scratch.p_no_change - change.chance)


@helper
def _places(state: State, spelling: Record) -> int:
    """Return the places of a sensation's subject among the open ones."""
    seen = state.words[spelling.words[1]].scratch
    return wide(seen.places) if spelling.length > 1 and seen.epoch == state.scratch.epoch else 0


@helper
def _ties(state: State, spelling: Record) -> int:
    """Say whether a sensation's subject is present, and its place in the last percept and event."""
    if spelling.length < 2:
        return 0
    subject = spelling.words[1]
    seen = state.words[subject].scratch
    ties = wide(seen.epoch == state.scratch.epoch and seen.relations != 0)
    for symbol in wide(state.episode.recent[0]), state.episode.event:
        ties <<= POSITION_BITS
        for position in range(1, 0 if symbol == NOBODY else state.symbols[symbol].length):
            if state.symbols[symbol].words[position] == subject:
                ties |= position
    return ties


@helper
def _chance(hazard: Record) -> float:
    return hazard.chance if hazard.trials else FIRST_HAZARD


@helper
def _pooled_chance(learned: Record, change: Record) -> float:
    """Weigh the two hazards of a change by how sure each is."""
    narrow, broad = learned.hazards[change.hazard], learned.broad_hazards[change.broad_hazard]
    weight = BROAD_HAZARD_TRUST * _precision(broad) * learned.complete
    share = weight / (weight + _precision(narrow)) if weight else 0.0
    return float(_chance(narrow) + share * (broad.chance - _chance(narrow)))


@helper
def _precision(hazard: Record) -> float:
    variance = hazard.chance * (1 - hazard.chance) + LEAST_VARIANCE
    return float(hazard.trials / (hazard.trials * variance + FIRST_VARIANCE))


@helper
def learn_hazards(state: State, came: Record) -> None:
    """Move each hazard toward what happened, down the queue as far as the change that came."""
    learned = state.learned
    for index in range(state.scratch.change_count):
        change = state.scratch.changes[index]
        happened = change.sensation == came.sensation and change.head == came.words[0]
        for hazard in learned.hazards[change.hazard], learned.broad_hazards[change.broad_hazard]:
            chance = _chance(hazard)
            hazard.trials = min(hazard.trials + 1, HAZARD_MEMORY)
            hazard.chance = chance + (happened - chance) / (hazard.trials + 0.3)
        if happened:
            break
