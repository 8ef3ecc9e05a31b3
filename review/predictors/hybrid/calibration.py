"""How often each word has really come, when it was given about this probability.

Thousands of weights leave noise in the probability of a rare word. That costs a score next to
nothing, but a forecast multiplies it by every step. So a future draws a word by its track record
(histogram binning, after Zadrozny and Elkan), which keeps what the features know, and no more.
"""

import math

from review.core.kernel import Record, helper, mix, wide
from review.predictors.hybrid.history import is_a_name
from review.predictors.hybrid.state import BINS, FIRST_WORD, State

# A word has one record anywhere, and one for the open sensations where those are few, and so recur.
FEW_OPEN = 4
PRIOR_SURPRISES = (1.0, 5.0)  # for each: the estimate so far is worth the trials that give so many
EVEN_ODDS = BINS * 2 // 3  # their bin


@helper
def learn_calibration(state: State, choice: Record, came: int) -> None:
    for place in range(choice.candidate_count):
        for level in range(_record_count(state, choice, place)):
            record = _record(state, choice, place, level)
            record.trials += 1
            record.came += place == came


@helper
def calibrate(state: State, choice: Record) -> None:
    for place in range(choice.candidate_count):
        chance = choice.candidates[place].probability
        for level in range(_record_count(state, choice, place)):
            record = _record(state, choice, place, level)
            weight = record.trials * min(chance, 1 - chance) / PRIOR_SURPRISES[level]
            chance = (weight * record.came / max(record.trials, 1) + chance) / (weight + 1)
        choice.candidates[place].probability = chance


@helper
def _record_count(state: State, choice: Record, place: int) -> int:
    candidate = choice.candidates[place]
    is_argument = choice.position > 0 and place >= FIRST_WORD
    if not candidate.probability or (is_argument and not is_a_name(state, wide(candidate.word))):
        return 0
    return 2 if state.episode.open_count <= FEW_OPEN else 1


@helper
def _record(state: State, choice: Record, place: int, level: int) -> Record:
    candidate, records = choice.candidates[place], state.learned.calibration
    context = mix(choice.slot, state.scratch.open_abstract) if level else choice.slot
    row = mix(context, wide(candidate.word)) & (len(records) - 1)
    # Each bin spans a doubling of the odds.
    _, power = math.frexp(candidate.probability / max(1 - candidate.probability, 2.0**-BINS))
    return records[row, min(BINS - 1, max(0, power + EVEN_ODDS))]
