import json
import math
import pickle
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import review
from benchmarks.play import played
from benchmarks.what_ifs import WALL, WATCHROOM, WORLDS, Trial, WhatIf, answers
from mudserver.percepts import Header, encode
from review.commands.forecast import forecast as command
from review.core.stream import Stream
from review.predictors.timing import Timing
from review.predictors.timing import model as timing
from tests.support import percept


@cache
def cellar(rounds=40):
    """A lamp burns for 30 s, and cannot be lit while it does. Nobody has lit the damp one."""
    log = [Header(1, "me", verbs=("light", "douse"))]
    log += map(percept, ("+ lamp old", "+ lamp damp", "+ dry old"))
    for t in range(10, 50 * rounds, 50):
        log += (percept(it, t) for it in ("A light me old", "E light me old", "+ lit old"))
        log += (percept(it, t + 3 + t % 7) for it in ("A light me old", "E fail me light lit"))
        log += (percept(it, t + 30) for it in ("E gutter old", "- lit old"))
    return tuple(log)


def taught(log):
    model = review.predictor("hybrid")
    model.replay(Stream.of(log), scoring=False)
    return model


def lit(model, *more, seconds=40):
    return model.forecast(seconds, after=["A light SELF old", *more], wait=True, samples=5)


def test_walls_ambushes_fights_and_decay_go_as_in_the_game(monkeypatch):
    monkeypatch.setattr("benchmarks.what_ifs.SAMPLES", 60)
    found = answers("paperville", played("brawler", 1, 6), WORLDS["paperville"][2][:12], 1, 60)
    for question, chance, truth in found:
        expected = math.nan if question == WALL else truth
        assert chance == pytest.approx(expected, abs=0.2, nan_ok=True), question


def test_the_tide_runs_on_and_a_lever_works_out_of_sight():
    model = taught(played("random", 1, 3, "lighthouse"))
    for before, supposed, seconds, pattern, truth in [
        ("5", "go west", 1, "E fail SELF go flooded", 1),
        ("55", "go west", 60, "E swept SELF", 1),
        ("20", "wait", 25, "E ebb sea", 0),
        ("go north, 60", "go south, go west", 1, "+ location SELF Causeway", 1),
        (f"{WATCHROOM}, pull lever, go down, go south", "go down", 1, "E go SELF down", 1),
        ("55", "go west", 60, "+ locked Jetty west", 1),  # where the tide sweeps the player
        # Neither does the ebb open the grating, nor does a goal keep its lamp in view.
        (f"{WATCHROOM}, pull lever, 46", "wait", 60, "E clang sea", 0),
        (f"5, {WATCHROOM}, pull lever, 50", "wait", 60, "E clang sea", 0),
        (f"{WATCHROOM}, go up", "go down", 1, "- burner lamp", 1),
        ("880", "wait", 600, "E ebb sea", 0),  # the game is lost first
    ]:
        trial = Trial("lighthouse", 1, WhatIf(before, supposed, seconds, pattern))
        model.replay(Stream.of(trial.log), learning=False, scoring=False)
        forecast = model.forecast(seconds, after=trial.truth(1)[0], wait=True, samples=5)
        assert forecast.chance(pattern) == truth, (before, supposed)


def test_listed_effects_are_not_applied_twice_and_the_rest_are_filled_in():
    model = taught(cellar())
    effects = ["E light me old", "+ lit old"]
    for count in range(3):
        (future, *_) = lit(model, *effects[:count]).futures
        assert [*map(str, future)] == [*effects[count:], "E gutter old", "- lit old"]
    assert lit(model, "E fail me light lit").futures[0] == []


def test_nothing_is_added_to_a_real_step_that_another_follows():
    model = taught([*cellar(), percept("A light me old", 3000), percept("E light me old", 3000)])
    assert lit(model).chance("+ lit old") == 1


def test_a_timer_that_is_running_keeps_its_time():
    model = taught(cellar()[:-2])
    left = cellar()[-1].t - cellar()[-3].t
    assert model.forecast(60, wait=True).when("E gutter") == pytest.approx([left] * 3)


def test_a_failure_is_foretold_though_the_player_goes_on():
    forecast = taught(cellar()).forecast(1, after=["A light SELF old"] * 2, samples=5)
    assert {str(future[0]) for future in forecast.futures} == {"E fail me light lit"}


@pytest.mark.parametrize("wait", [False, True])
@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        ("light SELF damp", "shows only `light"),
        ("douse SELF old", "no such"),
        ("hop SELF", "no such"),
    ],
)
def test_with_no_precedent_there_is_no_number(attempt, reason, wait):
    with pytest.warns(UserWarning, match=f"no ground.*{reason}"):
        forecast = taught(cellar()).forecast(40, after=[f"A {attempt}"], wait=wait)
    assert math.isnan(forecast.chance(f"E {attempt}"))


def test_a_thing_that_has_stirred_but_was_never_watched_for_long_gets_no_number():
    log = [*cellar()]
    for t in range(3000, 3500, 10):
        log += percept(f"+ rat rat{t}", t), *[percept(f"E squeak rat{t}", t + 1)] * (t == 3100)
        log += (percept(it, t + 2) for it in (f"A douse me rat{t}", f"- rat rat{t}"))
    model = taught(log)
    assert model.forecast(3, after=["+ rat rat1"], wait=True).chance("E squeak") < 0.2
    with pytest.warns(UserWarning, match="rat rat1.*so long"):
        assert math.isnan(model.forecast(60, after=["+ rat rat1"], wait=True).chance("E squeak"))


@pytest.mark.filterwarnings("ignore:no ground")
def test_the_command_gives_null_and_says_why(tmp_path, capsys):
    (log := tmp_path / "cellar.jsonl").write_bytes(encode(cellar()))
    command([log], after=["A light SELF damp"], wait=True, json=True)
    result = json.loads(capsys.readouterr().out)
    assert result["percepts"] == [{"percept": "E light me damp", "chance": None, "seconds": []}]
    assert "no ground" in result["notes"][0]
    command([log], after=["A light SELF damp"], wait=True)
    assert "unknown  E light me damp" in capsys.readouterr().out


def test_learning_singly_saving_and_another_player_change_no_answer(tmp_path):
    model = review.predictor("hybrid")
    model.begin_episode(cellar()[0])
    for it in cellar()[1:]:
        model.learn(it)
    assert lit(model).when("E gutter") == [30] * 3
    review.save(model, tmp_path / "kept")
    model = pickle.loads(pickle.dumps(review.load(tmp_path / "kept")))
    assert lit(model).when("E gutter") == [30] * 3
    model.begin_episode(Header(1, "ann", verbs=cellar()[0].verbs))
    for it in cellar()[1:4]:
        model.learn(it)
    assert lit(model).chance("E light ann old") == 1


def test_a_full_journal_forgets_its_oldest_steps_but_not_what_is_open(monkeypatch):
    monkeypatch.setattr(timing, "MOST_STEPS", 200)
    model = taught(cellar())
    assert lit(model).chance("E gutter") == 1
    assert len(model._timing.journal.steps) <= 200 < len(cellar())


def test_a_forged_journal_is_refused():
    model = taught(cellar())
    fields = model._caught_up().dump()
    for name in "timing.journal.symbol", "timing.journal.role":
        with pytest.raises(ValueError, match="journal"):
            Timing.restored(fields | {name: np.full_like(fields[name], 99)}, model.alphabet)


def test_a_model_that_0_2_0_saved_says_that_it_has_no_rules():
    old = review.load(Path(__file__).parents[2] / "released" / "0.2.0" / "hybrid.model")
    with pytest.warns(UserWarning, match="heed no rules"):
        old.forecast(5, wait=True, samples=5)
