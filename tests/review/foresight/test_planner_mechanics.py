"""Small worlds, each with one mechanic that the dungeon lacks."""

from collections import Counter

import pytest

import review
from benchmarks.play import WORLDS
from mudserver.percepts import Percept
from wanderer import simulate

TURNS, LATE = 6000, 1000


def late_events(world, *verbs, seed=1):
    planner = review.planner("E prize", "E starve", ["walk", *verbs])
    batches = simulate(WORLDS / f"{world}.toml", seed=seed, policy=planner, moves=TURNS)
    log = [entry for batch in batches for entry in batch if isinstance(entry, Percept)]
    since = [percept.t for percept in log if percept.kind == "A"][-LATE]
    return Counter(percept.name for percept in log if percept.kind == "E" and percept.t >= since)


@pytest.mark.parametrize(
    ("world", "least"), [("taxi", 150), ("taxi-by-landmark", 150), ("taxi-on-ice", 110)]
)
def test_it_takes_each_fare_where_it_is_bound(world, least):
    # Without ice, a fare takes 4.7 commands at best: 214 of them.
    assert late_events(world, "board", "alight")["prize"] >= least


def test_it_cures_a_danger_that_it_cannot_run_from():
    events = late_events("hunger", "eat", "dig")
    assert events["prize"] >= 500
    assert events["starve"] <= 2  # of 15, if it never ate
