"""Which sensations may close or open next.

The scene that we are entering, or that this trigger led to last time, says which. They stand in a
queue, and each has a hazard: its learned chance of coming next, if none before it does.
"""

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import in_episode
from review.predictors.hybrid.memory import NOBODY, OPENS, Memory, age
from review.predictors.hybrid.scene import HEAD_SHIFT, STAYED, SYMBOL_BITS, in_turn, route

FIRST_HAZARD = 0.2
HAZARD_MEMORY = 500.0  # trials
NEGLIGIBLE = 0.002


@helper
def list_changes(memory: Memory) -> None:
    mind = memory.mind[0]
    mind.calm, mind.change_count = 1.0, 0
    arrived = mind.anchor != mind.origin and mind.anchor != NOBODY
    ahead = mind.anchor if arrived else mind.destinations[route(mind)] - 1
    start = memory.symbols[ahead].scene if ahead != NOBODY and ahead != mind.origin else 0
    scenes, mask = mind.scenes, len(mind.scenes) - 1
    remembered = start > max(0, mind.scenes_used - mask)
    first = start + 2
    end = first + scenes[start & mask] * remembered

    latest = memory.symbols[mind.recent[0]].sensation if mind.recent[0] != NOBODY else NOBODY
    reached = first
    for index in range(first, end):
        sensation = scenes[index & mask] & SYMBOL_BITS
        memory.symbols[sensation].expected = mind.look
        reached = index if sensation == latest and mind.phase == OPENS else reached

    for turn in range(0 if mind.phase == OPENS else mind.open_count):
        index = in_turn(mind, turn)
        entry = mind.open[index]
        if not entry.closed:
            passed = mind.cursor != NOBODY and (index < mind.cursor) != (mind.backward > 0)
            fate = (
                remembered + (memory.symbols[entry.sensation].expected == mind.look) + 32 * passed
            )
            head = wide(memory.words[entry.head].opposite)
            _expect(memory, head, wide(entry.sensation), mind.cause + fate + 4 * entry.survived)

    away = age(mind.micros - scenes[(start + 1) & mask]) >> 1
    for index in range(first, end):
        member = scenes[index & mask]
        if memory.symbols[member & SYMBOL_BITS].present != mind.look:
            state = arrived + 2 * (index < reached) + 4 * (member & STAYED > 0) + 8 * away
            _expect(memory, member >> HEAD_SHIFT, member & SYMBOL_BITS, state)


@helper
def _expect(memory: Memory, head: int, sensation: int, state: int) -> None:
    mind, spelling = memory.mind[0], memory.symbols[sensation]
    if mind.calm < NEGLIGIBLE:
        return
    key = mix(state, head << 16 | _ties(memory, spelling) << 2 | mind.phase)
    for position in range(1, spelling.length):
        key = mix(key, in_episode(memory, wide(spelling.words[position])).kind)
    change = mind.changes[mind.change_count]
    mind.change_count += 1
    change.head, change.sensation, change.hazard = head, sensation, key & (len(mind.hazards) - 1)
    change.chance = mind.calm * _chance(mind.hazards[change.hazard])
    mind.calm = max(0.0, mind.calm - change.chance)


@helper
def _ties(memory: Memory, spelling: Record) -> int:
    """Say whether a sensation's subject is present, and its place in the last percept and event."""
    mind = memory.mind[0]
    if spelling.length < 2:
        return 0
    word = spelling.words[1]
    ties = wide(memory.words[word].look == mind.look and memory.words[word].standing != 0)
    for symbol in wide(mind.recent[0]), mind.event:
        ties <<= 3
        for position in range(1, 0 if symbol == NOBODY else memory.symbols[symbol].length):
            if memory.symbols[symbol].words[position] == word:
                ties |= position
    return ties


@helper
def _chance(hazard: Record) -> float:
    return hazard.chance if hazard.trials else FIRST_HAZARD


@helper
def learn_hazards(mind: Record, came: Record) -> None:
    for index in range(mind.change_count):
        change = mind.changes[index]
        happened = change.sensation == came.sensation and change.head == came.words[0]
        hazard = mind.hazards[change.hazard]
        chance = _chance(hazard)
        hazard.trials = min(hazard.trials + 1, HAZARD_MEMORY)
        hazard.chance = chance + (happened - chance) / (hazard.trials + 0.3)
        if happened:
            break
