"""Open sensations, bursts, and the scenes that are remembered.

The anchor is the open sensation of the sort that comes one at a time amid the most other changes,
which in a MUD turns out to be the room. When it closes, all that was open is kept as its scene.
"""

from typing import NamedTuple

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.groups import MAX_OPEN
from review.predictors.hybrid.history import abstract_percept, count_kinds, list_thing
from review.predictors.hybrid.state import CLOSES, HAPPENS, NOBODY, OPENS, State
from review.predictors.numerics import bit_for, time_bucket
from review.predictors.timers import BURST_MICROS

MOST_SURVIVED = 4
MOST_BELIEF = 2  # in a route, either way
ANCHOR_MARGIN = 1.25  # keeps two sorts that always come together from taking turns as the anchor

# A scene is its length, its time, then its members. Each is one number: a head, whether the
# sensation stayed open as the scene ended, and its symbol.
SCENE_TIME, FIRST_MEMBER = 1, 2
HEAD_SHIFT, STAYED_OPEN, SYMBOL_MASK = 32, 1 << 31, (1 << 31) - 1


class Member(NamedTuple):
    head: int
    sensation: int
    stayed_open: bool


@helper
def begin_scene(episode: Record) -> None:
    episode.open_count = episode.phase = episode.event_count = 0
    episode.anchor = NOBODY
    _begin_burst(episode)


@helper
def change_scene(state: State, symbol: int, micros: int, learning: bool) -> None:
    """Take a percept into the current burst, or end that and begin the next."""
    episode, spelling = state.episode, state.symbols[symbol]
    head = wide(spelling.words[0])
    phase, silence = state.words[head].phase, micros - episode.micros
    if silence >= BURST_MICROS or phase < episode.phase or episode.open_count == MAX_OPEN:
        _end_burst(state, learning)
        episode.gap = time_bucket(silence) if episode.last_head else 0
    episode.phase, episode.micros = phase, micros
    episode.burst_heads += mix(head, head)
    if phase == OPENS:
        _open(episode, head, wide(spelling.sensation))
    elif phase == CLOSES:
        _close(state, wide(spelling.sensation), learning)
    else:
        if episode.event == episode.trigger:
            episode.cause = mix(episode.cause, head)
        if episode.trigger == NOBODY:
            episode.trigger = symbol
        episode.event = symbol
        if phase == HAPPENS:
            moment = episode.events[episode.event_count % len(episode.events)]
            moment.symbol, moment.micros = symbol, micros
            episode.event_count += 1


@helper
def survey_scene(state: State) -> None:
    """Hash the open sensations, and list the things in them with their relations."""
    episode, scratch = state.episode, state.scratch
    episode.anchor = _anchor(state)
    scratch.open_literal = scratch.open_abstract = 0
    for index in range(episode.open_count):
        entry = episode.open[index]
        if entry.closed:
            continue
        head, sensation = wide(entry.head), wide(entry.sensation)
        spelling, abstract = state.symbols[sensation], abstract_percept(state, head, sensation)
        spelling.scratch.open_in, scratch.each_open_abstract[index] = scratch.epoch, abstract
        # Sums, since the order of opening does not matter.
        scratch.open_literal += mix(sensation, head)
        scratch.open_abstract += mix(abstract, head)
        for position in range(1, spelling.length):
            beside = position + 1 if position + 1 < spelling.length else position - 1
            relation = mix(head, state.words[spelling.words[beside]].mentions.kind + position)
            seen = list_thing(state, wide(spelling.words[position]))
            seen.relations += relation
            if spelling.length > 2:  # two flags, so that few places clash
                seen.places |= bit_for(head, position) | bit_for(position, head)


@helper
def count_opened_kinds(state: State, counting: bool) -> None:
    """Count the kinds in what has opened. Sensations on the side wait for the next percept."""
    for index in range(state.episode.open_count):
        entry = state.episode.open[index]
        if counting and entry.uncounted:
            count_kinds(state, wide(entry.sensation))
        entry.uncounted = False


@helper
def in_turn(state: State, turn: int) -> int:
    """Return the entry of `open` that comes so many turns after the one that closed last."""
    last, open_count = state.episode.last_closed, state.episode.open_count
    if state.learned.closes_backward > 0:
        start = open_count if last == NOBODY else last
        index = start - 1 - turn
        return wide(index if index >= 0 else index + open_count)
    index = last + 1 + turn
    return wide(index if index < open_count else index - open_count)


@helper
def destination(state: State) -> int:
    """Return the anchor that this burst's trigger usually leads to from here, or NOBODY."""
    learned, (index, check) = state.learned, _route(state)
    route = learned.routes[index]
    is_believed = route.check == check and route.belief > 0
    return wide(learned.destinations[index]) - 1 if is_believed else NOBODY


@helper
def _learn_destination(state: State, moved: bool) -> None:
    """Most triggers lead nowhere or, like a blow, seldom. They must not crowd out the rest."""
    learned, (index, check) = state.learned, _route(state)
    route = learned.routes[index]
    if route.check != check and (moved or route.belief <= 0):
        route.check, route.belief = check, 0
    if route.check == check:
        vote = 1 if moved else -1
        route.belief = min(MOST_BELIEF, max(-MOST_BELIEF, route.belief + vote))
    if moved:
        learned.destinations[index] = state.episode.anchor + 1


@helper
def _route(state: State) -> tuple[int, int]:
    key = mix(state.episode.origin, state.episode.trigger)
    return key & (len(state.learned.destinations) - 1), key >> 48


@helper
def scene_length(learned: Record, scene: int) -> int:
    return _scene_item(learned, scene)


@helper
def scene_time(learned: Record, scene: int) -> int:
    return _scene_item(learned, scene + SCENE_TIME)


@helper
def scene_member(learned: Record, scene: int, rank: int) -> Member:
    item = _scene_item(learned, scene + FIRST_MEMBER + rank)
    return Member(item >> HEAD_SHIFT, item & SYMBOL_MASK, item & STAYED_OPEN > 0)


@helper
def _scene_item(learned: Record, index: int) -> int:
    return wide(learned.scenes[index & (len(learned.scenes) - 1)])


@helper
def _begin_burst(episode: Record) -> None:
    episode.origin = episode.anchor
    episode.trigger = episode.event = episode.last_closed = NOBODY
    episode.cause = episode.burst_heads = 0


@helper
def _open(episode: Record, head: int, sensation: int) -> None:
    entry = episode.open[episode.open_count]
    episode.open_count += 1
    entry.sensation, entry.head, entry.survived, entry.opened = sensation, head, 0, episode.micros
    entry.closed, entry.fresh, entry.uncounted = False, True, True


@helper
def _close(state: State, sensation: int, learning: bool) -> None:
    episode = state.episode
    for turn in range(episode.open_count):
        index = in_turn(state, turn)
        if episode.open[index].sensation == sensation and not episode.open[index].closed:
            if learning and episode.last_closed != NOBODY:
                state.learned.closes_backward += 1 if index < episode.last_closed else -1
            episode.open[index].closed, episode.last_closed = True, index
            return


@helper
def _end_burst(state: State, learning: bool) -> None:
    episode = state.episode
    episode.anchor = _anchor(state)
    moved = episode.origin != episode.anchor
    if learning and episode.origin != NOBODY:
        _learn_destination(state, moved)
        if moved:
            _store_scene(state)
    if learning and episode.phase == OPENS:
        _learn_anchor_sort(state.learned, episode)
    _drop_the_closed(episode, moved)
    _begin_burst(episode)


@helper
def _drop_the_closed(episode: Record, moved: bool) -> None:
    if episode.open_count == MAX_OPEN:  # the oldest gives way
        episode.open[0].closed = True
    kept = 0
    for index in range(episode.open_count):
        entry = episode.open[index]
        if not entry.closed:
            if moved and not entry.fresh:
                entry.survived = min(entry.survived + 1, MOST_SURVIVED)
            entry.fresh = False
            episode.open[kept] = entry
            kept += 1
    episode.open_count = kept


@helper
def _anchor(state: State) -> int:
    """Give sorts to the sensations that have just opened, and return the anchor."""
    learned, anchor = state.learned, NOBODY
    for index in range(state.episode.open_count):
        entry = state.episode.open[index]
        if entry.fresh:
            spelling = state.symbols[entry.sensation]
            subject = state.words[spelling.words[1]].mentions.kind if spelling.length > 2 else 0
            entry.sort = mix(wide(entry.head), subject) & (len(learned.sorts) - 1)
        if anchor == NOBODY and entry.sort == learned.anchor_sort and not entry.closed:
            anchor = entry.sensation
    return anchor


@helper
def _learn_anchor_sort(learned: Record, episode: Record) -> None:
    learned.bursts += 1
    changes = 0
    for index in range(episode.open_count):
        entry = episode.open[index]
        sort = learned.sorts[entry.sort]
        if sort.burst != learned.bursts:
            sort.burst, sort.open_count = learned.bursts, 0
        sort.open_count += not entry.closed
        changes += entry.fresh or entry.closed
    for index in range(episode.open_count):
        entry = episode.open[index]
        sort = learned.sorts[entry.sort]
        if entry.fresh and sort.open_count == 1:
            sort.changes_beside += changes
            to_beat = learned.sorts[learned.anchor_sort].changes_beside + changes
            if sort.changes_beside > ANCHOR_MARGIN * to_beat:
                learned.anchor_sort = entry.sort


@helper
def _store_scene(state: State) -> None:
    """Keep what was open before this burst as the scene of its origin."""
    learned, episode = state.learned, state.episode
    scenes, mask, scene = learned.scenes, len(learned.scenes) - 1, learned.scenes_used + 1
    length = 0
    for index in range(episode.open_count):
        entry = episode.open[index]
        if not entry.fresh:
            stayed = 0 if entry.closed else STAYED_OPEN
            member = wide(entry.head) << HEAD_SHIFT | stayed | entry.sensation
            scenes[(scene + FIRST_MEMBER + length) & mask] = member
            length += 1
    scenes[scene & mask], scenes[(scene + SCENE_TIME) & mask] = length, episode.micros
    state.symbols[episode.origin].learned.scene = scene
    learned.scenes_used += FIRST_MEMBER + length
