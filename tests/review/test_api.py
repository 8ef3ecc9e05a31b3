import json
import subprocess
import sys
from collections import deque

import numpy as np
import pandas as pd
import pytest

import review
from review import Header, UserError
from tests.support import percept, run, write_log

WORDS = list("abracadabra" * 9)


def test_importing_the_package_or_its_command_loads_no_heavy_library():
    code = "import sys, review.cli; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_every_exported_name_resolves():
    assert all(callable(getattr(review, name)) for name in dir(review))
    assert not hasattr(review, "absent")


def test_scores_are_those_of_the_command(tmp_path):
    log = write_log(tmp_path / "day.jsonl", [percept(f"E {w} x{n}") for n, w in enumerate(WORDS)])
    options = ["--model", "vomm:order=2,1", "--identity", "kind", "--train", 0.5, "--json"]
    expected = json.loads(run("review", "run", log, *options).stdout)["runs"]
    for data in log, str(log), review.read(log):
        frame = review.score(data, "vomm:order=2,1", identity="kind", train=0.5)
        assert frame.replace({np.nan: None}).to_dict("records") == expected


def test_any_iterable_of_symbols_will_do():
    expected = review.score(WORDS, "vomm").accuracy[0]
    for data in iter(WORDS), pd.Series(WORDS), np.array(WORDS), [(word, 1) for word in WORDS]:
        assert review.score(data, "vomm").accuracy[0] == expected
    assert review.score(WORDS, "vomm", test=["z", "z"]).zero_share[0] == 1


def test_rows_of_percepts_follow_the_protocol():
    data = [Header(1), percept("A a", 1), percept("+ b", 2.5), Header(1), ("c", 1), ("d", 2)]
    rows = review.score_percepts(data, "vomm", skip=1)
    assert rows[["episode", "t", "kind", "percept", "novel"]].to_numpy().tolist() == [
        [0, 2.5, "+", percept("+ b"), True],
        [1, 2.0, "E", ("d", 2), True],
    ]


@pytest.mark.parametrize("protocol", [{}, {"train": 0.3}, {"folds": 4, "skip": 2}])
def test_rows_of_percepts_add_up_to_the_run(protocol):
    rows = review.score_percepts(WORDS, "vomm:order=1", **protocol)
    whole = review.score(WORDS, "vomm:order=1", **protocol).iloc[0]
    assert rows.percept.tolist() == WORDS[-whole.percepts :]
    assert rows.probability.mean() == pytest.approx(whole.average_probability)
    assert rows.accuracy.mean() == pytest.approx(whole.accuracy)


def test_an_instance_goes_on_learning_except_across_folds():
    model = review.predictor("vomm", order=3)
    assert review.score(WORDS, model, folds=3).equals(review.score(WORDS, "vomm:order=3", folds=3))
    assert model.states == 0
    assert review.score(WORDS, model).equals(review.score(WORDS, "vomm:order=3"))
    assert review.score(WORDS, model).novel_share[0] == 0


def test_instances_of_one_model_are_separate_runs():
    taught, fresh = review.predictor("vomm"), review.predictor("vomm")
    review.score(WORDS, taught)
    assert review.score(WORDS, taught, fresh).novel_share.tolist() == [0, 5 / 99]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: review.predictor("vomm:order=1..2"), "give one model"),
        (lambda: review.predictor("vomm", depth=2), "its parameters are: order"),
        (lambda: review.predictor("vomm", order=1.5), "a whole number"),
        (lambda: review.score(WORDS), "give a model"),
        (lambda: review.score(WORDS, 7), "has no predict"),
        (lambda: review.score([], "vomm"), "holds no percepts"),
        (lambda: review.score(WORDS, "vomm", fold=2), "unknown option 'fold'.*folds"),
        (lambda: review.score(pd.DataFrame({"a": WORDS}), "vomm"), "no activity column"),
        (lambda: review.read("day.jsonl", train=0.5), "unknown option"),
    ],
)
def test_mistakes_say_what_is_valid(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_a_slice_of_a_stream_begins_an_episode(tmp_path):
    stream = review.read(write_log(tmp_path / "a.jsonl", [percept(f"E {w}") for w in WORDS]))
    assert (
        review.score(stream[-20:], "vomm").accuracy[0]
        == review.score(WORDS[-20:], "vomm").accuracy[0]
    )
    with pytest.raises(UserError, match="give one stream"):
        review.score(stream.episodes(), "vomm")


@pytest.mark.parametrize("episode", [list, np.array, deque])
def test_lists_of_symbols_are_episodes(episode):
    frame = review.score_percepts([episode(["a", "b"]), episode(["a", "c"])], "vomm")
    assert frame[["episode", "position", "percept"]].to_numpy().tolist() == [
        *([0, 1, "a"], [0, 2, "b"], [1, 1, "a"], [1, 2, "c"])
    ]


@pytest.mark.parametrize("data", [[{"a": 1}], [[["a"]]], [{"a"}]])
def test_a_symbol_that_cannot_be_hashed_is_named(data):
    with pytest.raises(review.UserError, match="a symbol must be hashable"):
        review.score(data, "vomm")
