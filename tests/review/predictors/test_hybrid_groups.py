"""The hybrid is worse without each group of its features, though it keeps all the others.

Some show that within a short game. The rest earn their place on long logs or public data, so each
has a trial that stands for those: a coin decides the last percept, and no other group can tell.
"""

import re
from functools import cache
from random import Random

import numpy as np
import pytest

from mudserver.percepts import Header
from review.core.stream import Stream
from review.predictors.hybrid import Hybrid
from review.predictors.hybrid.groups import GROUPS
from tests.support import percept
from wanderer.simulate import simulate

NAMES = [group.name for group in GROUPS]
LEAST_EARNED = 0.005  # of a game's bits
LIGHTHOUSE, BAKERY = ("lighthouse", "random", 6000), ("bakery", "random", 6000)
BRAWL = "paperville", "brawler", 12_000
GAMES = {
    "latest percept": LIGHTHOUSE,
    "route": LIGHTHOUSE,
    "heads in this burst": BAKERY,
    "latest with this head, and trigger": BAKERY,
    "expected changes": BAKERY,
    "role in recent percepts": BAKERY,
    "place in open sensations": BAKERY,
    "back-off": BAKERY,
    "timer": LIGHTHOUSE,
    "pace": BRAWL,
    "turn": BRAWL,
    "each open relation": BRAWL,
}

# Percepts are a second apart, but `&` joins a burst, and `wait` takes hours. `[this|that]` is a
# choice by the coin, and `draw` gives what stands in braces.
ANSWER = "E answer side{coin}"
NOISE = "E noise n{n}; "  # no literal context reaches past it
PAD = "E pad me; "  # no earlier symbol is weighed past it
HIDE = 16 * PAD
CLUTTER = "+ noise{n}; "  # no set of open sensations comes twice
TRIALS = {
    "latest 4 percepts": NOISE + "E cue{coin}; " + 3 * PAD + ANSWER,
    "latest 8 percepts": NOISE + "E cue{coin}; " + 7 * PAD + ANSWER,
    "latest 16 percepts": NOISE + "E cue{coin}; " + 15 * PAD + ANSWER,
    "open sensations": "+ left up{a}; + right in{b}; " + NOISE + ANSWER,
    "open sensations and latest percept": (
        "+ left up{a_xor_rare}; + right in{b}; " + NOISE + "E see thing{rare}; " + ANSWER
    ),
    "open sensations by kind": "+ left{a} a{n}; + right{b} b{n}; " + 2 * PAD + ANSWER,
    "latest with this head": "E answer other{coin}; " + NOISE + "A ask n{n} & " + ANSWER,
    "timing": "E hear side{other}; wait; E hear side{coin}; " + HIDE + ANSWER,
    "each open sensation": "{votes}" + CLUTTER + 2 * PAD + ANSWER,
    "each earlier symbol": "E cue{coin}; E noise{n}; E pad; E pad; " + ANSWER,
    "habit": NOISE + "E cue{coin} you; " + PAD + ANSWER,
    "one condition": "+ left up{coin}; " + CLUTTER + NOISE + ANSWER,
    "two conditions": "+ left up{mostly}; + right in{rare}; " + CLUTTER + NOISE + ANSWER,
    "kinds and one condition": (
        "+ left up{a}; " + CLUTTER + "A look n{n} & E see thing{b}; " + ANSWER
    ),
    "kinds and two conditions": (
        "+ left up{a_xor_rare}; + right in{rare}; " + CLUTTER + "E see thing{b}; " + ANSWER
    ),
    "age of a sensation": (
        "E pad; [wait; + lamp old|+ lamp old; wait]; + lamp new; " + HIDE + "[E glow|- lamp old]"
    ),
    "progress of the episode": "[|E remind; ]E remind; " + HIDE + "E answer{coin}",
    "calendar": "[|wait; ]E pad; E answer{coin}",
    "each open sensation and latest percepts": (
        "+ clerk clerk{clerk}; " + CLUTTER + NOISE + "E answer{coin}"
    ),
}
# A second condition is given the first, so it must go when that does.
SECOND = {"one condition": "two conditions", "kinds and one condition": "kinds and two conditions"}
LAST_RUN = "latest percept by kind"


def without(*names):
    hybrid = Hybrid()
    hybrid.never_forecast()
    hybrid._knowledge["in_use"] = [name not in names for name in NAMES]
    return hybrid


@cache
def played(world, policy, percepts):
    batches = simulate(world, seed=1, policy=policy, percepts=percepts)
    return Stream.of([entry for batch in batches for entry in batch])


@cache
def world_bits(game, *left_out):
    log = played(*game)
    outcomes, novel = without(*left_out).replay(log, ranking=False)
    return -np.log2(outcomes["probability"][~novel & ~log.own[log.positions]]).mean()


def earned(name, game):
    return world_bits(game, name) / world_bits(game) - 1


def draw(random):
    """Toss the coin, and make cues that tell it only in the way that a trial needs."""
    votes = [random.randrange(2) for _ in range(7)]
    coin, a, rare = int(sum(votes) > 3), random.randrange(2), int(random.random() < 0.25)
    return {
        "coin": coin,
        "other": 1 - coin,
        "votes": "".join(f"+ vote{number}is{vote}; " for number, vote in enumerate(votes)),
        "a": a,
        "b": coin ^ a,
        "rare": rare,
        "mostly": coin ^ rare,
        "a_xor_rare": a ^ rare,
        "clerk": 2 * random.randrange(6) + coin,
    }


def trials(script, count=300):
    """Return a log of trials, and the row of each one's last percept."""
    random, entries, answers = Random(0), [], []
    for number in range(count):
        cues, t = draw(random), 0
        entries.append(Header(1))
        chosen = re.sub(r"\[(.*?)\|(.*?)\]", rf"\{1 + cues['coin']}", script)
        for burst in chosen.format(n=number, **cues).split("; "):
            t += 10_000 if burst == "wait" else 1
            entries += [percept(text, t) for text in burst.split(" & ") if text != "wait"]
        answers.append(len(entries) - number - 2)
    return Stream.of(entries), answers


def test_every_group_has_something_to_show():
    assert sorted([*GAMES, *TRIALS, LAST_RUN]) == sorted(NAMES)


@pytest.mark.parametrize("name", GAMES)
def test_a_game_costs_more_bits_without_the_group(name):
    assert earned(name, GAMES[name]) > LEAST_EARNED


def test_a_group_with_no_bearing_on_a_game_would_fail():
    assert earned("calendar", BAKERY) < LEAST_EARNED


@pytest.mark.parametrize("name", TRIALS)
def test_no_other_group_can_pass_its_trial(name):
    log, answers = trials(TRIALS[name])

    def bits(hybrid):
        outcomes, _ = hybrid.replay(log, ranking=False)
        return -np.log2(outcomes["probability"][answers[-100:]]).mean()

    assert bits(without(name, SECOND.get(name))) - bits(without()) > 0.25  # of the coin's one


def test_only_its_tally_shows_a_frozen_model_a_last_run():
    cases = [["open", "check", "close"]] * 700 + [["open", "close"]] * 300
    log = Stream.of(entry for case in cases for entry in (Header(1), *case))

    def error(hybrid):
        hybrid.replay(log, scoring=False)
        hybrid.begin_episode()
        hybrid.observe("open")
        return abs(hybrid.probability("check") - 0.7)

    assert error(without()) < 0.06 < error(without(LAST_RUN))
