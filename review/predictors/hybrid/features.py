"""What is said of each candidate. A feature is the hash of a few facts, and indexes a weight."""

from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.backoff import estimate
from review.predictors.hybrid.candidates import LEAST_CHANGE, add_feature, agrees
from review.predictors.hybrid.history import in_episode, stand_in
from review.predictors.hybrid.memory import (
    CHANGES,
    CLOSES,
    EARLIER,
    FIRST_WORD,
    HABIT,
    KIND,
    NEW,
    NOBODY,
    OPENS,
    RECENT,
    REST,
    ROLE,
    SENSATIONS,
    STANDING,
    TIMING,
    WEIGHTS,
    Memory,
    age,
    level,
)

NAMES = (  # of the groups that follow the tallies
    "expected changes",
    "role in recent percepts",
    "place in open sensations",
    "kind",
    "timing",
    "each open sensation",
    "each earlier symbol",
    "habit",
    "back-off",
)
LEAST_REST = 1e-12  # a smaller one is lost in rounding, but its words must stay possible
CHANGE_WEIGHTS = 1 << 16  # just past those that all slots share for tallies


@helper
def describe(memory: Memory, choice: Record, words: Array) -> None:
    """Give each candidate its back-off estimate and its features."""
    mind, candidates = memory.mind[0], choice.candidates
    expected = LEAST_CHANGE if choice.position else mind.calm
    for place in range(FIRST_WORD, choice.candidate_count):
        expected += candidates[place].expected
    rest, root = 1 - choice.escape, choice.levels[0].node
    unlisted = 0 if root == NOBODY else memory.tree.nodes[root].distinct
    for place in range(FIRST_WORD, choice.candidate_count):
        candidate = candidates[place]
        candidate.backoff = estimate(memory, choice, wide(candidate.word))
        rest -= candidate.backoff
        unlisted -= candidate.backoff > 0
        odds = 1 + _odds(candidate.expected / expected) if candidate.expected else 0
        if odds:
            add_feature(choice, place, CHANGES, CHANGE_WEIGHTS + 64 * (choice.position > 0) + odds)
        entry = in_episode(memory, wide(candidate.word))
        waited = age(mind.micros - entry.micros) if entry.times else -1
        if choice.position:
            _describe_argument(memory, choice, place, words, (odds + 3) >> 2, waited)
        else:
            _describe_head(mind, entry, choice, place, (odds + 3) >> 2, waited)
    candidates[NEW].backoff = choice.escape
    candidates[REST].backoff = max(rest, LEAST_REST) if unlisted > 0 else 0.0
    _describe_situation(mind, memory.symbols, choice)


@helper
def _describe_head(
    mind: Record, head: Record, choice: Record, place: int, odds: int, waited: int
) -> None:
    word = wide(choice.candidates[place].word)
    choice.candidates[place].lane = head.lane
    opening, present = word if head.phase == OPENS else head.opposite, 0
    for index in range(mind.open_count if head.phase >= CLOSES else 0):
        present += mind.open[index].head == opening and not mind.open[index].closed
    _note(choice, place, STANDING, word, min(present, 4) << 8 | odds)
    _note(choice, place, TIMING, word, waited)
    _note(choice, place, TIMING, word | mind.last_head << 32, waited >> 1)
    _note(choice, place, TIMING, -word, level(wide(head.times)))


@helper
def _describe_argument(
    memory: Memory, choice: Record, place: int, words: Array, odds: int, waited: int
) -> None:
    mind, candidate, position = memory.mind[0], choice.candidates[place], choice.position
    word = wide(candidate.word)
    entry = memory.words[word]
    candidate.lane = stand_in(memory, word) & (WEIGHTS - 1)
    role, standing = (entry.role, entry.standing) if entry.look == mind.look else (0, 0)
    before = stand_in(memory, wide(words[position - 1])) if position > 1 else 0
    fit = odds << 4 | _fit(memory, words, position, word)
    slot, after = choice.slot, mix(choice.slot, mind.last_head)
    _note(choice, place, CHANGES, slot, fit)
    _note(choice, place, CHANGES, wide(memory.words[words[0]].phase), fit)
    _note(choice, place, ROLE, slot, role & 0xFF)
    _note(choice, place, ROLE, after, role)
    _note(choice, place, STANDING, slot, standing)
    _note(choice, place, STANDING, -slot, (standing != 0) + 2 * (candidate.backoff > 0))
    _note(choice, place, STANDING, after + before, standing)
    _note(choice, place, KIND, slot + before, entry.kind)
    _note(choice, place, TIMING, slot, waited >> 1)


@helper
def _note(choice: Record, place: int, group: int, where: int, what: int) -> None:
    add_feature(choice, place, group, mix(where, what + (group << 56)))


@helper
def _fit(memory: Memory, words: Array, position: int, word: int) -> int:
    """Say whether a word repeats an argument, and whether it goes on spelling an open sensation."""
    mind, head = memory.mind[0], memory.words[words[0]]
    fit = 0
    for before in range(1, position):
        fit |= words[before] == word
    opening = words[0] if head.phase == OPENS else head.opposite
    for index in range(mind.open_count if head.phase >= CLOSES else 0):
        entry = mind.open[index]
        if entry.head == opening:
            spelling = memory.symbols[entry.sensation]
            if spelling.words[position] == word and agrees(spelling, words, position):
                fit |= 2 << entry.closed
    return fit


@helper
def _describe_situation(mind: Record, symbols: Array, choice: Record) -> None:
    """List the features that all candidates share, and the circumstances that set the gates."""
    choice.shared_count = 0
    for habit in 0, -mind.last_head - 1, mind.abstract[1] + 1, mix(mind.cause, mind.phase):
        _share(choice, HABIT, habit)
    _share(choice, TIMING, mind.gap << 32 | mind.last_head)
    _share(choice, CHANGES, _odds(mind.calm) >> 1)
    _share(choice, TIMING, mix(mind.burst_heads, mind.gap >> 2))
    # Bare symbols have no things to follow, so what each earlier one says is weighed by itself.
    for back in range(1, RECENT):
        if mind.recent[back] == NOBODY or symbols[mind.recent[back]].length > 1:
            break
        _share(choice, EARLIER, wide(mind.recent[back]) << 8 | min(back, 3))
    for index in range(mind.open_count):
        if not mind.open[index].closed:
            _share(choice, SENSATIONS, mind.open[index].abstract)
    calm = 0 if choice.position else (mind.calm > 0.1) + (mind.calm > 0.9)
    broad = mix(choice.slot, calm)
    choice.circumstances[0] = broad << 5 & (len(mind.gates) - 1)
    choice.circumstances[1] = mix(broad, mind.last_head) << 5 & (len(mind.gates) - 1)


@helper
def _share(choice: Record, group: int, key: int) -> None:
    feature = choice.shared[choice.shared_count]
    choice.shared_count += 1
    feature.weight, feature.group = mix(choice.slot + group, key) & (WEIGHTS - 1), group


@helper
def _odds(chance: float) -> int:
    """Return a coarse probability, from 0 to 33, that is finest near the ends."""
    if chance < 0.5:
        return level(int(chance * 512))
    return 33 - level(int(max(0.0, 1 - chance) * 512))
