"""The choice of one word, by a log-linear model over the candidates.

A candidate's score is the logarithm of its back-off estimate plus the weights of its features.
Each group of features is scaled by a gate that is learned for the circumstance, so the model can
trust a context while sensations are changing and ignore it while a player rolls dice. Where
features only add noise, as on a plain Markov source, the choice of head leans back on the back-off.
"""

import math

import numpy as np

from review.core.kernel import Array, Record, helper, mix, routine, wide
from review.predictors.hybrid.backoff import count_word, descend, estimate, find_backoffs
from review.predictors.hybrid.candidates import admission, list_candidates
from review.predictors.hybrid.features import describe
from review.predictors.hybrid.memory import (
    BACKOFF,
    FIRST_WORD,
    GROUPS,
    NEW,
    REST,
    TALLIES,
    WEIGHTS,
    Memory,
)
from review.predictors.hybrid.tallies import tally_word

# Rates of learning: of a candidate's own features by group, of shared ones, and of gates by group.
RATES = np.array([0.1] * TALLIES + [0.4, 0.25, 0.25, 0.25, 0.05])
SHARED_RATE = 0.04
GATE_RATES = np.array([0.35] * BACKOFF + [0.17])
NARROW_GATE_SHARE = 0.45
LEAN_RATE = 0.1
LEAST_LEAN, MOST_LEAN = -10.0, 3.0
SETTLED = 0.001  # an error too small to learn from
UNLEARNED = 1e-4  # stands in for the back-off estimate of a word that has only been sensed


@routine
def choose(memory: Memory, choice: Record, words: Array, position: int) -> None:
    """Give probabilities to what may follow the first `position` words."""
    choice.look, choice.position = memory.mind[0].look, position
    choice.slot = mix(wide(words[0]) if position else 0, position)
    choice.prefix = prefix_of(words, position)
    find_backoffs(memory, choice)
    list_candidates(memory, choice, words)
    describe(memory, choice, words)
    _weigh(memory.mind[0], choice)


@helper
def prefix_of(words: Array, position: int) -> int:
    prefix = wide(1)
    for before in range(position):
        prefix = mix(prefix, wide(words[before]))
    return prefix


@helper
def _weigh(mind: Record, choice: Record) -> None:
    weights, candidates, gates = mind.weights, choice.candidates, choice.gates
    broad, narrow = choice.circumstances[0], choice.circumstances[1]
    for group in range(GROUPS):
        gates[group] = 1 + mind.gates[broad + group].value + mind.gates[narrow + group].value
    for index in range(choice.feature_count):
        feature = choice.features[index]
        candidates[feature.candidate].score += weights[feature.weight].value * gates[feature.group]
    highest = np.float32(-1e30)
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        candidate.log_backoff = math.log(candidate.backoff or UNLEARNED)
        score = candidate.score + candidate.log_backoff * gates[BACKOFF]
        for index in range(choice.shared_count):
            feature = choice.shared[index]
            score += _in_lane(mind, feature, candidate).value * gates[feature.group]
        candidate.score, highest = score, max(highest, score)
    total = 0.0
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        possible = place != REST or candidate.backoff > 0
        candidate.probability = possible * math.exp(max(candidate.score - highest, np.float32(-30)))
        total += candidate.probability
    plain = 0.0 if choice.position else 1 / (1 + math.exp(-mind.lean))
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        candidate.weighed = candidate.probability / total
        candidate.probability = (1 - plain) * candidate.weighed + plain * candidate.backoff


@helper
def _in_lane(mind: Record, shared: Record, candidate: Record) -> Record:
    return mind.weights[(shared.weight + candidate.lane) & (WEIGHTS - 1)]


@helper
def listed_place(choice: Record, word: int) -> int:
    for place in range(FIRST_WORD, choice.candidate_count):
        if choice.candidates[place].word == word:
            return place
    return REST


@helper
def place_of(memory: Memory, choice: Record, word: int) -> int:
    """Return the candidate that stands for a word: its own, REST or NEW."""
    place = listed_place(choice, word)
    return place if place != REST or estimate(memory, choice, word) else NEW


@helper
def chance_of(memory: Memory, choice: Record, word: int) -> float:
    """Return the probability of a word. One that cannot be named has none of its own."""
    place = listed_place(choice, word)
    if place == REST:
        return share_of_rest(choice, estimate(memory, choice, word))
    return float(choice.candidates[place].probability)


@helper
def share_of_rest(choice: Record, backoff: float) -> float:
    """Return the probability of an unlisted word that has this back-off estimate."""
    rest = choice.candidates[REST]
    return float(rest.probability * min(1.0, backoff / rest.backoff)) if rest.backoff else 0.0


@helper
def learn_weights(mind: Record, choice: Record, came: int) -> None:
    candidates, slopes = choice.candidates, choice.slopes
    if not choice.position and candidates[came].backoff:
        evidence = math.log(candidates[came].backoff / candidates[came].weighed)
        mind.lean = min(MOST_LEAN, max(LEAST_LEAN, mind.lean + LEAN_RATE * evidence))
    if candidates[came].weighed > 1 - SETTLED:
        return
    for group in range(GROUPS):
        slopes[group] = 0
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        candidate.error = candidate.weighed - (place == came)
        slopes[BACKOFF] += candidate.error * candidate.log_backoff
        for index in range(choice.shared_count if abs(candidate.error) > SETTLED else 0):
            feature = choice.shared[index]
            _correct(choice, feature, _in_lane(mind, feature, candidate), candidate, SHARED_RATE)
    for index in range(choice.feature_count):
        feature = choice.features[index]
        candidate = candidates[feature.candidate]
        if abs(candidate.error) > SETTLED:
            _correct(choice, feature, mind.weights[feature.weight], candidate, RATES[feature.group])
    for group in range(GROUPS):
        slope, rate = np.float64(slopes[group]), GATE_RATES[group]
        descend(mind.gates[choice.circumstances[0] + group], slope, rate)
        descend(mind.gates[choice.circumstances[1] + group], slope, rate * NARROW_GATE_SHARE)


@helper
def _correct(
    choice: Record, feature: Record, weight: Record, candidate: Record, rate: float
) -> None:
    choice.slopes[feature.group] += candidate.error * weight.value
    descend(weight, np.float64(candidate.error * choice.gates[feature.group]), rate)


@helper
def learn_word(memory: Memory, choice: Record, word: int) -> None:
    mind = memory.mind[0]
    foreseen = choice.candidates[place_of(memory, choice, word)].probability > 1 - SETTLED
    count_word(memory, choice, word)
    for index in range(choice.tally_count):
        tally_word(mind, choice.keys[index], word, foreseen)
    if choice.position and memory.words[word].look == mind.look:
        mind.admitted[admission(mind, choice, memory.words[word])] = True


@helper
def attribute(mind: Record, choice: Record) -> None:
    """Note the favourite, and how far each group sets its score above the runner-up's."""
    candidates, pushes = choice.candidates, choice.slopes
    first, second = NEW, REST
    for place in range(1, choice.candidate_count):
        if candidates[place].probability > candidates[first].probability:
            first, second = place, first
        elif candidates[place].probability > candidates[second].probability:
            second = place
    choice.favourite, choice.mass = candidates[first].word, candidates[first].probability
    for group in range(GROUPS):
        pushes[group] = 0
    for place, sign in (first, 1), (second, -1):
        pushes[BACKOFF] += sign * candidates[place].log_backoff
        for index in range(choice.shared_count):
            feature = choice.shared[index]
            pushes[feature.group] += sign * _in_lane(mind, feature, candidates[place]).value
        for index in range(choice.feature_count):
            feature = choice.features[index]
            if feature.candidate == place:
                pushes[feature.group] += sign * mind.weights[feature.weight].value
    for group in range(GROUPS):
        pushes[group] *= choice.gates[group]
