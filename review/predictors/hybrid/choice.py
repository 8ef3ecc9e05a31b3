"""The choice of one word, by a log-linear model over the candidates.

A candidate's score is the logarithm of its back-off estimate plus the weights of its features.
Each group of features is scaled by a gate that is learned for the circumstance, so the model can
trust a context while sensations are changing and ignore it while a player rolls dice. Where
features only add noise, as on a plain Markov source, the choice of head mixes in the back-off.

A model that is learning follows what has come lately. A frozen one must speak for all that it has
seen, so it takes each weight's mean.
"""

import math

import numpy as np

from review.core.compiler import prefetch
from review.core.kernel import Array, Record, helper, mix, routine, wide
from review.predictors.contexts import Tree
from review.predictors.hybrid.backoff import count_word, estimate, weigh_orders
from review.predictors.hybrid.candidates import list_candidates, slot_and_kind
from review.predictors.hybrid.conditions import find_conditions
from review.predictors.hybrid.features import describe
from review.predictors.hybrid.groups import BACKOFF, GATE_RATES, GROUP_COUNT, RATES, SHARED_RATES
from review.predictors.hybrid.hindsight import discount_a_last_run
from review.predictors.hybrid.state import FIRST_WORD, MAX_DRIVERS, NEW, REST, WEIGHTS, State
from review.predictors.hybrid.tallies import holds, list_keys, locate, tally_word
from review.predictors.numerics import averaged_step

NARROW_GATE_SHARE = 0.45  # of a group's gate rate
LEAST_FROZEN_BACKOFF = 0.5  # its gate
MIXTURE_RATE = 0.1
LEAST_LOGIT, MOST_LOGIT = -10.0, 3.0
LEAST_SCORE = -30  # below the highest, so that no candidate's probability is 0
SETTLED = 0.001  # an error too small to learn from
LEAST_MARGIN = 0.005  # a smaller one would be shown as 0
UNLEARNED = 1e-4  # stands in for the back-off estimate of a word that has only been sensed


@routine
def choose(state: State, choice: Record, words: Array, position: int) -> None:
    """Give probabilities to what may follow the first `position` words."""
    choice.epoch, choice.position = state.scratch.epoch, position
    choice.frozen = not state.episode.running
    state.scratch.choices_made += 1
    choice.slot = slot_of(words, position)
    choice.prefix = prefix_of(words, position)
    list_keys(state, choice, words)  # first, so that their tallies are fetched meanwhile
    weigh_orders(state, choice)
    find_conditions(state, choice, words)
    list_candidates(state, choice, words)
    describe(state, choice, words)
    _normalise(state.learned, choice, _score(state.learned, choice))
    if choice.frozen and not position:
        discount_a_last_run(state, choice)


@helper
def is_current(state: State, choice: Record, words: Array, position: int) -> bool:
    """Say whether a choice was made for these words, and nothing has happened since."""
    return bool(choice.epoch == state.scratch.epoch and choice.prefix == prefix_of(words, position))


@helper
def slot_of(words: Array, position: int) -> int:
    return mix(wide(words[0]) if position else 0, position)


@helper
def prefix_of(words: Array, position: int) -> int:
    prefix = wide(1)
    for before in range(position):
        prefix = mix(prefix, wide(words[before]))
    return prefix


@helper
def _score(learned: Record, choice: Record) -> np.float32:
    """Give each candidate its score, and return the highest."""
    weights, candidates, gates = learned.weights, choice.candidates, choice.gates
    for index in range(choice.feature_count):
        prefetch(weights, choice.features[index].weight)
    for index in range(choice.shared_count):
        first = choice.shared[index].weight
        for place in range(choice.candidate_count):
            prefetch(weights, (first + candidates[place].weight_offset) & (WEIGHTS - 1))
    for group in range(GROUP_COUNT):
        broad = learned.gates[choice.broad_circumstance, group]
        narrow = learned.gates[choice.narrow_circumstance, group]
        gate = 1 + _value(choice, broad) + _value(choice, narrow)
        gates[group] = gate if learned.in_use[group] else 0
    if choice.frozen:  # its counts cover all time, and make up for the tallies that are left out
        gates[BACKOFF] = max(gates[BACKOFF], LEAST_FROZEN_BACKOFF)
    for index in range(choice.feature_count):
        feature = choice.features[index]
        weight = _value(choice, weights[feature.weight])
        candidates[feature.candidate].score += weight * gates[feature.group]
    highest = np.float32(-1e30)
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        candidate.log_backoff = math.log(candidate.backoff or UNLEARNED)
        score = candidate.score + candidate.log_backoff * gates[BACKOFF]
        for index in range(choice.shared_count):
            feature = choice.shared[index]
            weight = _value(choice, _shared_weight(learned, feature, candidate))
            score += weight * gates[feature.group]
        candidate.score, highest = score, max(highest, score)
    return highest


@helper
def _normalise(learned: Record, choice: Record, highest: np.float32) -> None:
    total = 0.0
    for place in range(choice.candidate_count):
        candidate = choice.candidates[place]
        possible = place != REST or candidate.backoff > 0
        odds = math.exp(max(candidate.score - highest, np.float32(LEAST_SCORE)))
        candidate.softmax = possible * odds
        total += candidate.softmax
    mixture = 0.0 if choice.position else 1 / (1 + math.exp(-learned.mixture_logit))
    for place in range(choice.candidate_count):
        candidate = choice.candidates[place]
        candidate.softmax /= total
        candidate.probability = (1 - mixture) * candidate.softmax + mixture * candidate.backoff


@helper
def _value(choice: Record, weight: Record) -> np.float32:
    value: np.float32 = weight.mean if choice.frozen else weight.value
    return value


@helper
def _shared_weight(learned: Record, feature: Record, candidate: Record) -> Record:
    return learned.weights[(feature.weight + candidate.weight_offset) & (WEIGHTS - 1)]


@helper
def listed_place(choice: Record, word: int) -> int:
    """Return a word's place among the candidates, or else REST."""
    for place in range(FIRST_WORD, choice.candidate_count):
        if choice.candidates[place].word == word:
            return place
    return REST


@helper
def place_of(tree: Tree, choice: Record, word: int) -> int:
    """Return the candidate that stands for a word: its own, REST or NEW."""
    place = listed_place(choice, word)
    return place if place != REST or estimate(tree, choice, word) else NEW


@helper
def chance_of(tree: Tree, choice: Record, word: int) -> float:
    """Return the probability of a word. One that cannot be named has none of its own."""
    place = listed_place(choice, word)
    if place == REST:
        return share_of_rest(choice, estimate(tree, choice, word))
    return float(choice.candidates[place].probability)


@helper
def share_of_rest(choice: Record, backoff: float) -> float:
    """Return the probability of an unlisted word that has this back-off estimate."""
    rest = choice.candidates[REST]
    return float(rest.probability * min(1.0, backoff / rest.backoff)) if rest.backoff else 0.0


@helper
def learn_weights(learned: Record, choice: Record, came: int) -> None:
    """Take a step down the gradient of -log(softmax), given the place of the word that came."""
    candidates, gradients = choice.candidates, choice.gate_gradients
    if not choice.position and candidates[came].backoff:
        evidence = math.log(candidates[came].backoff / candidates[came].softmax)
        logit = learned.mixture_logit + MIXTURE_RATE * evidence
        learned.mixture_logit = min(MOST_LOGIT, max(LEAST_LOGIT, logit))
    if candidates[came].softmax > 1 - SETTLED:
        return
    for group in range(GROUP_COUNT):
        gradients[group] = 0
    for place in range(choice.candidate_count):
        candidate = candidates[place]
        candidate.error = candidate.softmax - (place == came)
        gradients[BACKOFF] += candidate.error * candidate.log_backoff
        if abs(candidate.error) <= SETTLED:
            continue
        for index in range(choice.shared_count):
            feature = choice.shared[index]
            weight = _shared_weight(learned, feature, candidate)
            _correct(choice, feature, weight, candidate, SHARED_RATES[feature.group])
    for index in range(choice.feature_count):
        feature = choice.features[index]
        candidate, weight = candidates[feature.candidate], learned.weights[feature.weight]
        if abs(candidate.error) > SETTLED:
            _correct(choice, feature, weight, candidate, RATES[feature.group])
    for group in range(GROUP_COUNT):
        gradient, rate = np.float64(gradients[group]), GATE_RATES[group]
        if gradient:
            narrow_rate = rate * NARROW_GATE_SHARE
            averaged_step(learned.gates[choice.broad_circumstance, group], gradient, rate)
            averaged_step(learned.gates[choice.narrow_circumstance, group], gradient, narrow_rate)


@helper
def _correct(
    choice: Record, feature: Record, weight: Record, candidate: Record, rate: float
) -> None:
    choice.gate_gradients[feature.group] += candidate.error * weight.value
    averaged_step(weight, np.float64(candidate.error * choice.gates[feature.group]), rate)


@helper
def learn_word(state: State, choice: Record, word: int, error: float) -> None:
    """Count a word in the back-off and the tallies, and note that its kind fits this slot."""
    count_word(state, choice, word)
    for group in range(choice.tally_count):
        key = choice.tally_keys[group]
        tally = locate(state.learned.tallies, key)
        if holds(tally, key) or error >= SETTLED:  # else it is not worth a new tally
            state.learned.tallies_used += tally.check == 0
            tally_word(tally, key, word)
    if choice.position and state.words[word].scratch.epoch == state.scratch.epoch:
        state.learned.slot_takes_kind[slot_and_kind(state, choice, word)] = True


@helper
def explain(state: State, choice: Record, reason: Record) -> None:
    """Note the favourite, and the groups that set its score furthest above the runner-up's."""
    learned, candidates, margins = state.learned, choice.candidates, state.scratch.margins
    first, second = NEW, REST
    for place in range(1, choice.candidate_count):
        if candidates[place].probability > candidates[first].probability:
            first, second = place, first
        elif candidates[place].probability > candidates[second].probability:
            second = place
    reason.favourite, reason.probability = candidates[first].word, candidates[first].probability
    for group in range(GROUP_COUNT):
        margins[group] = 0
    for place, sign in (first, 1), (second, -1):
        candidate = candidates[place]
        margins[BACKOFF] += sign * candidate.log_backoff
        for index in range(choice.shared_count):
            feature = choice.shared[index]
            weight = _shared_weight(learned, feature, candidate)
            margins[feature.group] += sign * _value(choice, weight)
        for index in range(choice.feature_count):
            feature = choice.features[index]
            if feature.candidate == place:
                margins[feature.group] += sign * _value(choice, learned.weights[feature.weight])
    for group in range(GROUP_COUNT):
        margins[group] *= choice.gates[group]
    for rank in range(MAX_DRIVERS):
        greatest = 0
        for group in range(1, GROUP_COUNT):
            if margins[group] > margins[greatest]:
                greatest = group
        reason.groups[rank] = greatest
        reason.margins[rank] = margins[greatest] if margins[greatest] > LEAST_MARGIN else 0
        margins[greatest] = 0
