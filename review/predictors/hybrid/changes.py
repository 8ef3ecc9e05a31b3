"""Which sensations may close or open next.

The scene that we are entering, or that this trigger usually leads to, says which. They stand in a
queue, and each has a hazard: its learned chance of coming next, if none before it does. A second,
broad hazard leaves out what kind of thing it is, and notes how that is held or placed instead.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import is_sensed, mentions_of
from review.predictors.hybrid.scene import (
    destination,
    in_turn,
    scene_length,
    scene_member,
    scene_time,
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
    episode, scratch = state.episode, state.scratch
    scratch.p_no_change, scratch.change_count = 1.0, 0
    arrived = episode.anchor != episode.origin and episode.anchor != NOBODY
    scene = _scene_of(state, episode.anchor if arrived else destination(state))
    if scene:
        _mark_expected(state, scene)
    if episode.phase != OPENS:  # within a burst, nothing closes after something has opened
        _list_closings(state, scene > 0)
    if scene:
        _list_openings(state, scene, arrived)


@helper
def _scene_of(state: State, anchor: int) -> int:
    """Return where the scene that we would enter at an anchor begins, or 0 if none is known."""
    if anchor in (wide(NOBODY), state.episode.origin):
        return 0
    scene = wide(state.symbols[anchor].learned.scene)
    has_given_way = scene <= state.learned.scenes_used - (len(state.learned.scenes) - 1)
    return 0 if has_given_way else scene


@helper
def _mark_expected(state: State, scene: int) -> None:
    for rank in range(scene_length(state.learned, scene)):
        sensation = scene_member(state.learned, scene, rank).sensation
        state.symbols[sensation].scratch.expected_in = state.scratch.epoch


@helper
def _list_openings(state: State, scene: int, arrived: bool) -> None:
    """The longer we were away, the less likely it is that each is still there."""
    time_away = time_bucket(state.episode.micros - scene_time(state.learned, scene)) // 2
    reached = _rank_reached(state, scene)
    for rank in range(scene_length(state.learned, scene)):
        member = scene_member(state.learned, scene, rank)
        if state.symbols[member.sensation].scratch.open_in != state.scratch.epoch:
            was_skipped = rank < reached
            broad = arrived + SKIPPED * was_skipped + STAYED * member.stayed_open
            _add_change(state, member.head, member.sensation, broad + AWAY * time_away, broad)


@helper
def _rank_reached(state: State, scene: int) -> int:
    """Return how far the telling of a scene has come."""
    episode, reached = state.episode, 0
    if episode.phase == OPENS and episode.recent[0] != NOBODY:
        latest = state.symbols[episode.recent[0]].sensation
        for rank in range(scene_length(state.learned, scene)):
            if scene_member(state.learned, scene, rank).sensation == latest:
                reached = rank
    return reached


@helper
def _list_closings(state: State, scene_is_known: bool) -> None:
    """What the next scene holds too, or has outlasted other scenes, will probably stay."""
    episode, backward = state.episode, state.learned.closes_backward > 0
    for turn in range(episode.open_count):
        index = in_turn(state, turn)
        entry = episode.open[index]
        if entry.closed:
            continue
        spelling = state.symbols[entry.sensation]
        in_next_scene = spelling.scratch.expected_in == state.scratch.epoch
        ahead = scene_is_known + in_next_scene
        passed = episode.last_closed != NOBODY and (index < episode.last_closed) != backward
        common = episode.cause + PASSED_OVER * passed
        narrow = common + ahead + SURVIVED * entry.survived
        # What lies here is left behind and what is carried is not, whatever the next scene held.
        broad = common if _places(state, spelling) else common + ahead
        closing = wide(state.words[entry.head].opposite)
        _add_change(state, closing, wide(entry.sensation), narrow, broad)


@helper
def _add_change(state: State, head: int, sensation: int, narrow: int, broad: int) -> None:
    scratch, spelling = state.scratch, state.symbols[sensation]
    if scratch.p_no_change < NEGLIGIBLE:
        return
    change = scratch.changes[scratch.change_count]
    scratch.change_count += 1
    change.head, change.sensation = head, sensation
    ties = TIES * _ties(state, spelling) + state.episode.phase
    change.hazard = _narrow_hazard(state, spelling, mix(narrow, HEAD * head + ties))
    change.broad_hazard = _broad_hazard(state, spelling, head, broad, ties)
    change.chance = scratch.p_no_change * _pooled_chance(state.learned, change)
    scratch.p_no_change = max(0.0, scratch.p_no_change - change.chance)


@helper
def _narrow_hazard(state: State, spelling: Record, key: int) -> int:
    for position in range(1, spelling.length):
        key = mix(key, mentions_of(state, wide(spelling.words[position])).kind)
    return key & (len(state.learned.hazards) - 1)


@helper
def _broad_hazard(state: State, spelling: Record, head: int, facts: int, ties: int) -> int:
    places = _places(state, spelling)
    if places and spelling.length == 2:  # its head is its subject's kind, which is left out
        head = -wide(state.words[head].phase)
    key = mix(mix(facts, HEAD * head + ties), places)
    return key & (len(state.learned.broad_hazards) - 1)


@helper
def _places(state: State, spelling: Record) -> int:
    """Return the places of a sensation's subject among the open ones."""
    if spelling.length < 2:
        return 0
    seen = state.words[spelling.words[1]].scratch
    return wide(seen.places) if seen.epoch == state.scratch.epoch else 0


@helper
def _ties(state: State, spelling: Record) -> int:
    """Say whether a sensation's subject is present, and its place in the last percept and event."""
    if spelling.length < 2:
        return 0
    subject = spelling.words[1]
    ties = wide(is_sensed(state, wide(subject)))
    for symbol in wide(state.episode.recent[0]), state.episode.event:
        ties <<= POSITION_BITS
        if symbol == NOBODY:
            continue
        for position in range(1, state.symbols[symbol].length):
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
    weight = BROAD_HAZARD_TRUST * _precision(broad)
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
