"""All that keep the open sensations of a log read an untidy one in the same way."""

import os
from random import Random

import pytest

import review
from mudserver.percepts import Header, LogWriter, Tracker, read_log
from review.core.stream import Stream
from review.worldmodel.scene import Scene
from review.worldmodel.steps import steps_of
from tests.support import percept
from wanderer import DungeonPolicy

HEADER = Header(1, "ann")


def by_the_tracker(log, folder):
    return Tracker(log).open


def by_a_rotated_log(log, folder):
    with LogWriter(path := folder / "log.jsonl") as writer:
        writer.write(log)
        writer.flush()
        os.truncate(path, 0)
        writer.write([percept("E thunder", 99.0)])
    _, *opening, _ = read_log(path)
    return [(it.name, it.args) for it in opening]


def by_a_policy(log, folder):
    for entry in log:
        if entry is HEADER:
            policy = DungeonPolicy("ann", Random(1))
        else:
            policy.perceive(entry)
    return [(name, args) for name, its in policy.open.items() for args in its]


def by_the_world_model(log, folder):
    scene = Scene()
    for step in steps_of([Stream.of(log)]):
        scene.apply(step)
    return scene.open


def by_a_forecast(log, folder):
    model = review.predictor("vomm")
    model.replay(Stream.of(log), scoring=False)
    return [(it.name, it.args) for it in model.open_sensations]


@pytest.mark.parametrize(
    "keep", [by_the_tracker, by_a_rotated_log, by_a_policy, by_the_world_model, by_a_forecast]
)
@pytest.mark.parametrize(
    "lines",
    [
        ["+ rain", "+ sun", "+ rain", "- rain"],
        ["- sun", "- rain", "+ sun"],
        ["+ rain", HEADER, "+ sun"],
    ],
    ids=["opened twice", "closed unopened", "a new episode"],
)
def test_the_open_sensations_are_a_set_that_each_header_empties(keep, lines, tmp_path):
    entries = (it if it is HEADER else percept(it, float(t)) for t, it in enumerate(lines))
    assert [*keep([HEADER, *entries], tmp_path)] == [("sun", ())]
