"""The few facts that matter to a question, found as it goes.

A question is "which word in this slot?" or "which head after this one?". While it is in doubt,
every fact has a tally, and its attribute earns merit where that tally foretells better than the
tally without it. The attribute of most merit is the question's first condition, and the second is
found in the same way, given the first.

That is done twice: from nothing, and given the kinds of the words in play. The right weapon depends
on the monster, so neither would earn any merit alone. So a question has two chains of DEPTH
conditions, which lie end to end. A condition's `given` names the contest for it, `given_key` names
the tally that it must improve on, and `key` names its own.
"""

import math

import numpy as np

from review.core.compiler import prefetch
from review.core.kernel import Array, Record, helper, mix, wide
from review.predictors.hybrid.facts import NAMES, aspect_of, list_facts, repeats_in
from review.predictors.hybrid.groups import CONDITIONS, DEPTH, FIRST_CONDITION
from review.predictors.hybrid.state import MAX_WORDS, State
from review.predictors.hybrid.tallies import holds, locate, tally_word, times_tallied

# Most questions are never in doubt, and an old one seldom changes, so those cost less.
LEAST_DOUBT = 0.04
DOUBT_RATE, FIRST_DOUBT_RATE = 0.01, 2.0  # the second falls with the visits
LEAST_GAIN = 0.02  # in nats a contest, for conditions to stay in use once the doubt has gone
VISITS_TO_THIN, RAREST_CONTEST = 1000, 16

MERIT_MEMORY = 1000.0  # contests
MARGIN, MARGIN_SHARE = 3.0, 0.05  # by which a challenger must lead
NAME_HANDICAP = 0.8  # a kind that does as well as a name will hold for the next thing too
UNTALLIED_CHANCE = 0.02
ABSENT = 0  # the value of an attribute that no fact has


@helper
def find_conditions(state: State, choice: Record, words: Array) -> None:
    """Give each of a choice's conditions its key, or leave it without facts."""
    choice.question = question_number(state, words, wide(choice.position))
    choice.fact_count, question = 0, question_at(state.learned, choice.question)
    worthwhile = question.doubt >= LEAST_DOUBT or question.gain >= LEAST_GAIN
    if not (worthwhile and _in_use(state.learned)):
        return
    kinds = list_facts(state, choice, words)
    for first in range(0, CONDITIONS, DEPTH):
        given = mix(choice.question, first)
        given_key = mix(given, kinds if first else 0)
        for index in range(first, first + DEPTH):
            condition, attribute = choice.conditions[index], question.winners[index].attribute
            value = _steadiest(state.learned, choice, given_key, attribute)
            condition.given, condition.given_key = given, given_key
            condition.key = _key(given_key, attribute, value)
            condition.nearest_key = _nearest_key(state.learned, given_key, attribute, value)
            given, given_key = mix(given, attribute), condition.key


@helper
def _nearest_key(learned: Record, given_key: int, attribute: int, value: int) -> int:
    """Return a fact's key or, if that has no tally, the key of the same with fewer repeats.

    What was due at the third blow, and did not come, is still due at the fourth.
    """
    key = _key(given_key, attribute, value)
    for _ in range(repeats_in(attribute, value)):
        if holds(locate(learned.condition_tallies, key), key):
            break
        value -= 1
        key = _key(given_key, attribute, value)
    return key


@helper
def question_number(state: State, words: Array, position: int) -> int:
    """Past 1,024 heads, questions share their winners, though not their tallies."""
    head = words[0] if position else state.episode.last_head
    return wide(state.words[head].weight_offset * MAX_WORDS + position)


@helper
def question_at(learned: Record, number: int) -> Record:
    return learned.questions[number & (len(learned.questions) - 1)]


@helper
def has_conditions(learned: Record, choice: Record) -> bool:
    return bool(choice.fact_count and question_at(learned, choice.question).gain >= LEAST_GAIN)


@helper
def _in_use(learned: Record) -> bool:
    in_use = False
    for index in range(CONDITIONS):
        in_use |= learned.in_use[FIRST_CONDITION + index] > 0
    return in_use


@helper
def _steadiest(learned: Record, choice: Record, given_key: int, attribute: int) -> int:
    """Return an attribute's value. Of several, as in "what it carries", the steadiest."""
    value, longest = wide(ABSENT), wide(-1)
    for place in range(choice.fact_count):
        fact = choice.facts[place]
        if fact.attribute == attribute:
            key = _key(given_key, attribute, fact.value)
            streak = _streak(locate(learned.condition_tallies, key), key)
            if streak > longest:
                value, longest = fact.value, streak
    return value


@helper
def learn_conditions(state: State, choice: Record, word: int, error: float) -> None:
    learned, question = state.learned, question_at(state.learned, choice.question)
    question.visits += 1
    rate = max(DOUBT_RATE, FIRST_DOUBT_RATE / (question.visits + 1))
    question.doubt += rate * (error - question.doubt)
    if not choice.fact_count:
        return
    if _is_contest_due(question):
        question.contests += 1
        question.gain = 0
        for index in range(CONDITIONS - 1, -1, -1):  # a new winner unseats those that are given it
            _hold_contest(state, choice, index, word)
            _name_winner(learned, choice, index)
    for index in range(CONDITIONS):
        if index % DEPTH == 0:
            _count(learned, choice.conditions[index].given_key, word)
        _count(learned, choice.conditions[index].key, word)


@helper
def _is_contest_due(question: Record) -> bool:
    rarity = min(RAREST_CONTEST, 1 + question.visits // VISITS_TO_THIN)
    lot = mix(question.visits, question.visits)  # a hash, so that no cycle keeps step with it
    return bool(question.doubt >= LEAST_DOUBT and lot % rarity == 0)


@helper
def _hold_contest(state: State, choice: Record, index: int, word: int) -> None:
    """Credit each attribute with what its fact foretold, and count the word under each rival."""
    learned, condition = state.learned, choice.conditions[index]
    tallies, given_key = learned.condition_tallies, condition.given_key
    for place in range(choice.fact_count):
        fact = choice.facts[place]
        prefetch(tallies, _key(given_key, fact.attribute, fact.value) & (len(tallies) - 1))
    without = _chance(locate(tallies, given_key), given_key, word, np.float64(UNTALLIED_CHANCE))
    for place in range(choice.fact_count):
        fact = choice.facts[place]
        key = _key(given_key, fact.attribute, fact.value)
        tally = locate(tallies, key)
        merit = _merit(learned, choice, index, fact.attribute)
        if _streak(tally, key) > merit.streak:  # only the steadiest of its facts counts
            merit.streak = _streak(tally, key)
            merit.latest = math.log(_chance(tally, key, word, without) / without)
        if key != condition.key:
            tally_word(tally, key, word)


@helper
def _name_winner(learned: Record, choice: Record, index: int) -> None:
    question = question_at(learned, choice.question)
    winner = question.winners[index]
    best = winner.attribute
    most = _worth(_merit(learned, choice, index, best), best)
    question.gain = max(question.gain, most / min(question.contests, MERIT_MEMORY))
    most += MARGIN + MARGIN_SHARE * abs(most)
    for place in range(choice.fact_count):
        attribute = choice.facts[place].attribute
        worth = _worth(_merit(learned, choice, index, attribute), attribute)
        if worth > most:
            best, most = attribute, worth
    if best != winner.attribute:
        key = mix(choice.conditions[index].given, winner.attribute)
        winner.merit.check = _check(key)
        learned.merits[key & (len(learned.merits) - 1)] = winner.merit
        winner.merit, winner.attribute = _merit(learned, choice, index, best), best
        end_of_chain = (index // DEPTH + 1) * DEPTH
        for later in range(index + 1, end_of_chain):
            unseated = question.winners[later]
            unseated.attribute = unseated.merit.total = unseated.merit.latest = 0


@helper
def _merit(learned: Record, choice: Record, index: int, attribute: int) -> Record:
    """Return an attribute's merit, brought up to the present contest."""
    question = question_at(learned, choice.question)
    merit = question.winners[index].merit  # kept there, where no other can displace it
    if attribute != question.winners[index].attribute:
        key = mix(choice.conditions[index].given, attribute)
        merit = learned.merits[key & (len(learned.merits) - 1)]
        if merit.check != _check(key):
            merit.check, merit.total, merit.latest, merit.contest = _check(key), 0, 0, 0
    if merit.contest != question.contests:
        kept = min(1.0, max(0.0, 1 - (question.contests - merit.contest) / MERIT_MEMORY))
        merit.total = kept * (merit.total + merit.latest)
        merit.contest, merit.latest, merit.streak = question.contests, 0, -1
    return merit


@helper
def _worth(merit: Record, attribute: int) -> float:
    return float(merit.total) * (NAME_HANDICAP if aspect_of(attribute) == NAMES else 1.0)


@helper
def _chance(tally: Record, key: int, word: int, prior: float) -> float:
    if not holds(tally, key):
        return prior
    return float((times_tallied(tally, word) + prior) / (tally.total + 1))


@helper
def _count(learned: Record, key: int, word: int) -> None:
    tally_word(locate(learned.condition_tallies, key), key, word)


@helper
def _streak(tally: Record, key: int) -> int:
    return wide(tally.streak) if holds(tally, key) else 0


@helper
def _key(given_key: int, attribute: int, value: int) -> int:
    return mix(given_key + attribute, value)


@helper
def _check(key: int) -> int:
    return key >> 48
