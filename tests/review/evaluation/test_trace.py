"""A trace is written in blocks, and says what asking a model one percept at a time would."""

import json

import pytest

import review
from mudserver.percepts import Percept
from review.core.stream import Stream
from review.predictors.base import BLOCK, MAX_SHOWN
from tests.support import run


@pytest.mark.parametrize("name", ["vomm", "lut", "hybrid"])
def test_a_trace_agrees_with_the_model_and_leaves_the_scores_alone(name, tmp_path):
    log = tmp_path / "log.jsonl"
    run("wanderer", "simulate", "--percepts", BLOCK + 300, "--seed", 3, "--out", log)
    command = "review", "run", log, "--model", name, "--json"
    assert run(*command, "--trace", "--out", tmp_path).stdout == run(*command).stdout
    lines = (tmp_path / f"log.jsonl_{name}.trace.jsonl").read_text().splitlines()
    model, total, sensed = review.predictor(name), 0.0, {}
    for count, (percept, text) in enumerate(zip(review.read(log), lines, strict=True), 1):
        line, explanation = json.loads(text), model.explain(percept)
        total += model.probability(percept)
        assert (line["t"], line["came"]) == (percept.t, str(percept))
        assert line["running_average"] == pytest.approx(total / count)
        assert line["predicted"] == [[str(other), p] for other, p in model.predict(10).items()]
        assert line["context"] == explanation["context"]
        drivers = explanation.get("drivers", [])  # which stop at a word that it has never seen
        assert line.get("drivers", [])[: len(drivers)] == drivers
        assert line.get("sensations") == ([*sensed] if model.heeds_sensations else None)
        model.learn(percept)
        if percept.kind == "+":
            sensed[str(percept)[2:]] = None
        elif percept.kind == "-":
            del sensed[str(percept)[2:]]


def traced(spec, percepts):
    trace = {}
    review.predictor(spec).replay(Stream.of(percepts), trace=trace)
    return trace


def test_vomm_shows_what_it_holds_and_how_much_of_that_matched():
    start = "<start of episode>"
    assert traced("vomm:order=2", "ababa") == {
        "context": [[start], [start, "a"], ["a", "b"], ["b", "a"], ["a", "b"]],
        "depth": [0, 0, 0, 1, 2],
        "predicted": [[], [("a", 1)], [("a", 0.5), ("b", 0.5)], [("b", 1)], [("a", 1)]],
    }


def test_lut_shows_its_window_and_has_no_depth_in_a_new_situation():
    assert traced("lut:window=0.5", "aab") == {
        "context": [[], ["a"], ["a"]],
        "depth": [None, None, 1],
        "predicted": [[], [], [("a", 1)]],
    }


def test_a_long_window_is_shown_by_its_latest_percepts():
    burst = [Percept(0, "E", f"e{number}", ()) for number in range(MAX_SHOWN + 5)]
    assert traced("lut", burst)["context"][-1] == [*map(str, burst[4:-1])]
