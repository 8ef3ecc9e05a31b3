"""Each group of the hybrid's features can, by itself, learn what it is there for.

In each trial, a coin decides a cue and then the last percept. Only the group sees the cue.
"""

import re
from random import Random

import numpy as np
import pytest

from mudserver.percepts import Header
from review.core.stream import Stream
from review.predictors.hybrid import Hybrid
from review.predictors.hybrid.groups import BACKOFF, GROUPS
from tests.support import percept

# `{c}` is the coin, 0 or 1, and `{o}` its other side. `{n}` is the trial's number. Percepts are a
# second apart, but `&` joins a burst, and `wait` takes hours if the coin shows 1.
# `[this|that]` is a choice by the coin.
# The back-off has no context for an argument, so the answer is one.
ANSWER = "E answer side{c}"
HIDE = "".join(f"E step{number}; " for number in range(16))
ROOM = "+ place room{c} & + rug rug1 & + rug rug2"
THINGS = "+ thing{c} a{n}; + thing{o} b{n}"
NOISY_CUE = "+ lever side{c}; + noise{n}; " + HIDE + ANSWER
TRIALS = {
    "latest percept": "E cue{c}; " + ANSWER,
    "latest 2 percepts": "E cue{c}; E pad; " + ANSWER,
    "latest 4 percepts": "E cue{c}; " + "E pad; " * 3 + ANSWER,
    "latest 8 percepts": "E cue{c}; " + "E pad; " * 7 + ANSWER,
    "latest 16 percepts": "E cue{c}; " + "E pad; " * 15 + ANSWER,
    "latest percept by kind": THINGS + "; E see a{n}; " + ANSWER,
    "latest 4 percepts by kind": THINGS + "; E see a{n}; " + "E pad; " * 3 + ANSWER,
    "open sensations": "+ cue{c}; " + HIDE + ANSWER,
    "open sensations and latest percept": "+ cue{c}; " + HIDE + ANSWER,
    "open sensations by kind": "+ thing{c} a{n}; " + HIDE + ANSWER,
    "route": "A cue{c} & E pad & " + ANSWER,
    "anchor": ROOM + "; + noise{n}; " + HIDE + ANSWER,
    "heads in this episode": "E cue{c}; " + HIDE + ANSWER,
    "elapsed time": "E pad; wait; E pad; " + ANSWER,
    "heads in this burst": "E cue{c} & " + "E pad & " * 16 + ANSWER,
    "latest with this head": ANSWER + "; " + HIDE + ANSWER,
    "latest with this head, and trigger": ANSWER + "; " + HIDE + "A ask & " + ANSWER,
    "expected changes": "+ lamp side{c}; " + HIDE + "- lamp side{c}",
    "role in recent percepts": "E meet side{c} side{o}; " + ANSWER,
    "place in open sensations": "+ holds side{c} side{o}; " + HIDE + ANSWER,
    "kind": "+ key side{c}; + rock side{o}; " + HIDE + ANSWER,
    "timing": "E hear side{c}; " + HIDE + ANSWER,
    "each open sensation": "+ cue{c}; + noise{n}; " + HIDE + "E answer{c}",
    "each earlier symbol": "E cue{c}; " + "E pad; " * 8 + "E ready; E answer{c}",
    "habit": "E cue{c}; " + ANSWER,
    "one condition": NOISY_CUE,
    "two conditions": NOISY_CUE,
    "kinds and one condition": NOISY_CUE,
    "kinds and two conditions": NOISY_CUE,
    "pace": "E pad; " + ANSWER + "; E answer side{o}; E pad; " + ANSWER,
    "timer": "E light{c}; " + HIDE + "E answer{c}",
    "age of a sensation": "+ lamp; wait; E pad; [E glow|- lamp]",
    "turn": "+ holds me side{c}; + holds me side{o}; E pad me; " + ANSWER,
    "progress of the episode": "E pad; wait; " + HIDE + "E answer{c}",
    "calendar": "wait; E pad; E answer{c}",
    "each open relation": "+ holds{c} me a{n}; " + HIDE + "E answer{c}",
    "each open sensation and latest percepts": "+ cue{c}; " + HIDE + "E answer{c}",
}


def chance_of_the_answer(trial, *in_use):
    """Return the mean probability of the last percept in the later trials, with these groups."""
    random, entries, answers = Random(0), [], []
    for number in range(200):
        coin, t = random.randrange(2), 0
        entries.append(Header(1))
        chosen = re.sub(r"\[(.*?)\|(.*?)\]", rf"\{1 + coin}", trial)
        for burst in chosen.format(c=coin, o=1 - coin, n=number).split("; "):
            t += 10_000 * coin if burst == "wait" else 1
            entries += [percept(text, t) for text in burst.split(" & ") if text != "wait"]
        answers.append(len(entries) - number - 2)
    hybrid = Hybrid()
    hybrid._knowledge["in_use"] = np.isin(range(len(GROUPS)), in_use)
    outcomes, _ = hybrid.replay(Stream.of(entries), ranking=False)
    return outcomes["probability"][answers[150:]].mean()


@pytest.mark.parametrize("name", [group.name for group in GROUPS if group.name != "back-off"])
def test_a_group_learns_what_the_back_off_cannot(name):
    assert name in TRIALS, "a new group needs a trial that only it can pass"
    group = [group.name for group in GROUPS].index(name)
    assert chance_of_the_answer(TRIALS[name], BACKOFF) < 0.55
    assert chance_of_the_answer(TRIALS[name], BACKOFF, group) > 0.95


def test_the_back_off_predicts_by_itself():
    trial = "E hear side{c}; E answer yes"
    assert chance_of_the_answer(trial) < 0.5 < 0.9 < chance_of_the_answer(trial, BACKOFF)
