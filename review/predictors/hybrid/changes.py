"""Which sensations may close or open next.

The scene that we are entering, or that this trigger led to last time, says which. They stand in a
queue, and each has a hazard: its learned chance of coming next, if none before it does.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import mentions_of
from review.predictors.hybrid.numerics import time_bucket
from review.predictors.hybrid.scene import (
    FIRST_MEMBER,
    HEAD_SHIFT,
    SCENE_TIME,
    STAYED_OPEN,
    SYMBOL_MASK,
    in_turn,
    route,
    scene_item,
)
from review.predictors.hybrid.state import NOBODY, OPENS, State

FIRST_HAZARD = 0.2
HAZARD_MEMORY = 500.0  # trials
NEGLIGIBLE = 0.002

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
    ahead = episode.anchor if arrived else learned.destinations[route(state)] - 1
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
            facts = arrived + SKIPPED * was_skipped + STAYED * stayed_before + AWAY * time_away
            _add_change(state, member >> HEAD_SHIFT, member & SYMBOL_MASK, facts)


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
        facts = scene_is_known + in_next_scene + SURVIVED * entry.survived + PASSED_OVER * passed
        closing = wide(state.words[entry.head].opposite)
        _add_change(state, closing, wide(entry.sensation), episode.cause + facts)


@helper
def _add_change(state: State, head: int, sensation: int, circumstance: int) -> None:
    scratch, hazards, spelling = state.scratch, state.learned.hazards, state.symbols[sensation]
    if scratch.p_no_change < NEGLIGIBLE:
        return
    key = mix(circumstance, HEAD * head + TIES * _ties(state, spelling) + state.episode.phase)
    for position in range(1, spelling.length):
        key = mix(key, mentions_of(state, wide(spelling.words[position])).kind)
    change = scratch.changes[scratch.change_count]
    scratch.change_count += 1
    change.head, change.sensation, change.hazard = head, sensation, key & (len(hazards) - 1)
    change.chance = scratch.p_no_change * _chance(hazards[change.hazard])
    scratch.p_no_change = max(0.0, scratch.p_no_change - change.chance)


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
def learn_hazards(state: State, came: Record) -> None:
    """Move each hazard toward what happened, down the queue as far as the change that came."""
    for index in range(state.scratch.change_count):
        change = state.scratch.changes[index]
        happened = change.sensation == came.sensation and change.head == came.words[0]
        hazard = state.learned.hazards[change.hazard]
        chance = _chance(hazard)
        hazard.trials = min(hazard.trials + 1, HAZARD_MEMORY)
        hazard.chance = chance + (happened - chance) / (hazard.trials + 0.3)
        if happened:
            break
