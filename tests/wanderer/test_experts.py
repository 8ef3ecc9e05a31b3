"""The scripts that the planner is measured against, in the worlds of one mechanic."""

import pytest

from benchmarks.mechanics import COUNTERS, NAMES, expert, play, rate

HOURS = 1 / 6


@pytest.mark.parametrize("world", [*NAMES, *(f"counter {setting}" for setting in COUNTERS)])
def test_a_script_is_never_hurt_and_earns_far_more_than_random_play(world):
    name, *settings = world.split()
    scripted, random = (play(each, name, 1, HOURS, *settings) for each in (expert(name), "random"))
    assert rate(scripted, 0, HOURS) > 2 * rate(random, 0, HOURS)
    assert rate(scripted, 0, HOURS, "hurt") == 0
