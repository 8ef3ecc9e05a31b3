"""Open sensations, bursts, and the scenes that are remembered.

The anchor is the open sensation of the sort that comes one at a time amid the most other changes,
which in a MUD turns out to be the room. When it closes, all that was open is kept as its scene.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import abstracted, count_kinds, thing
from review.predictors.hybrid.memory import CLOSES, MAX_OPEN, NOBODY, OPENS, Memory, age

BURST_MICROS = 10_000
# In a scene, a sensation is one number: its head, whether it stayed open, and its symbol.
HEAD_SHIFT, STAYED, SYMBOL_BITS = 32, 1 << 31, (1 << 31) - 1


@helper
def begin_scene(mind: Record) -> None:
    mind.open_count = mind.phase = 0
    mind.anchor = NOBODY
    _begin_burst(mind)


@helper
def _begin_burst(mind: Record) -> None:
    mind.origin = mind.anchor
    mind.trigger = mind.event = mind.cursor = NOBODY
    mind.cause = mind.burst_heads = 0


@helper
def change_scene(memory: Memory, symbol: int, micros: int, learning: bool) -> None:
    """Take a percept into the current burst, or end that and begin the next."""
    mind, spelling = memory.mind[0], memory.symbols[symbol]
    head = wide(spelling.words[0])
    phase = memory.words[head].phase
    apart = micros - mind.micros >= BURST_MICROS
    if apart or phase < mind.phase or mind.open_count == MAX_OPEN:
        _end_burst(memory, learning)
        mind.gap = age(micros - mind.micros) if mind.last_head else 0
    mind.phase, mind.micros = phase, micros
    mind.burst_heads += mix(head, head)
    if phase == OPENS:
        _open(mind, head, wide(spelling.sensation))
    elif phase == CLOSES:
        _close(mind, wide(spelling.sensation), learning)
    else:
        if mind.event == mind.trigger:
            mind.cause = mix(mind.cause, head)
        mind.trigger, mind.event = symbol if mind.trigger == NOBODY else mind.trigger, symbol


@helper
def _open(mind: Record, head: int, sensation: int) -> None:
    entry = mind.open[mind.open_count]
    mind.open_count += 1
    entry.sensation, entry.head, entry.survived = sensation, head, 0
    entry.closed, entry.fresh, entry.uncounted = False, True, True


@helper
def _close(mind: Record, sensation: int, learning: bool) -> None:
    for turn in range(mind.open_count):
        index = in_turn(mind, turn)
        if mind.open[index].sensation == sensation and not mind.open[index].closed:
            if learning and mind.cursor != NOBODY:
                mind.backward += 1 if index < mind.cursor else -1
            mind.open[index].closed, mind.cursor = True, index
            return


@helper
def in_turn(mind: Record, turn: int) -> int:
    """Return the entry of `open` that comes so many turns after the one that closed last."""
    if mind.backward > 0:
        index = (mind.open_count if mind.cursor == NOBODY else mind.cursor) - 1 - turn
        return wide(index + mind.open_count * (index < 0))
    index = mind.cursor + 1 + turn
    return wide(index - mind.open_count * (index >= mind.open_count))


@helper
def _end_burst(memory: Memory, learning: bool) -> None:
    mind = memory.mind[0]
    mind.anchor = _anchor(memory)
    moved = mind.origin != mind.anchor
    if learning and mind.origin != NOBODY and moved:
        _store_scene(memory)
    if learning and mind.origin != NOBODY:
        mind.destinations[route(mind)] = mind.anchor + 1
    if learning and mind.phase == OPENS:
        _learn_sorts(mind)
    kept = 0
    for index in range(1 if mind.open_count == MAX_OPEN else 0, mind.open_count):
        entry = mind.open[index]
        if not entry.closed:
            entry.survived += moved and not entry.fresh and entry.survived < 4
            entry.fresh = False
            mind.open[kept] = entry
            kept += 1
    mind.open_count = kept
    _begin_burst(mind)


@helper
def _anchor(memory: Memory) -> int:
    """Sort the sensations that have just opened, and return the anchor."""
    mind, anchor = memory.mind[0], NOBODY
    for index in range(mind.open_count):
        entry = mind.open[index]
        if entry.fresh:
            spelling = memory.symbols[entry.sensation]
            subject = memory.words[spelling.words[1]].kind if spelling.length > 2 else 0
            entry.sort = mix(wide(entry.head), subject) & (len(mind.sorts) - 1)
        if anchor == NOBODY and entry.sort == mind.anchor_sort and not entry.closed:
            anchor = entry.sensation
    return anchor


@helper
def _learn_sorts(mind: Record) -> None:
    mind.bursts += 1
    changes = 0
    for index in range(mind.open_count):
        entry = mind.open[index]
        sort = mind.sorts[entry.sort]
        sort.present = (sort.present if sort.burst == mind.bursts else 0) + (not entry.closed)
        sort.burst = mind.bursts
        changes += entry.fresh or entry.closed
    for index in range(mind.open_count):
        entry = mind.open[index]
        sort = mind.sorts[entry.sort]
        if entry.fresh and sort.present == 1:
            sort.company += changes
            # The margin keeps two sorts that always come together from taking turns.
            if sort.company > 1.25 * (mind.sorts[mind.anchor_sort].company + changes):
                mind.anchor_sort = entry.sort


@helper
def route(mind: Record) -> int:
    return mix(mind.origin, mind.trigger) & (len(mind.destinations) - 1)


@helper
def _store_scene(memory: Memory) -> None:
    mind, scenes = memory.mind[0], memory.mind[0].scenes
    mask, start = len(scenes) - 1, mind.scenes_used + 1
    end = start + 1
    for index in range(mind.open_count):
        entry = mind.open[index]
        if not entry.fresh:
            end += 1
            stayed = 0 if entry.closed else STAYED
            scenes[end & mask] = wide(entry.head) << HEAD_SHIFT | stayed | entry.sensation
    scenes[start & mask], scenes[(start + 1) & mask] = end - start - 1, mind.micros
    memory.symbols[mind.origin].scene, mind.scenes_used = start, end


@helper
def count_opened_kinds(memory: Memory, counting: bool) -> None:
    """Count the kinds in what has opened. Sensations on the side wait for the next percept."""
    mind = memory.mind[0]
    for index in range(mind.open_count):
        if counting and mind.open[index].uncounted:
            count_kinds(memory, wide(mind.open[index].sensation))
        mind.open[index].uncounted = False


@helper
def look_at_scene(memory: Memory) -> None:
    """Hash the open sensations, and list the things in them."""
    mind = memory.mind[0]
    mind.anchor = _anchor(memory)
    mind.open_literal = mind.open_abstract = 0
    for index in range(mind.open_count):
        entry = mind.open[index]
        if entry.closed:
            continue
        head, sensation = wide(entry.head), wide(entry.sensation)
        spelling = memory.symbols[sensation]
        spelling.present = mind.look
        entry.abstract = abstracted(memory, head, sensation)
        mind.open_literal += mix(sensation, head)
        mind.open_abstract += mix(entry.abstract, head)
        for position in range(1, spelling.length):
            beside = position + 1 if position + 1 < spelling.length else position - 1
            company = memory.words[spelling.words[beside]].kind
            thing(memory, wide(spelling.words[position])).standing += mix(head, company + position)
