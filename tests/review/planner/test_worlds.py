"""Other people's worlds, and small ones with a mechanic that the dungeon lacks."""

from pathlib import Path
from statistics import median
from types import SimpleNamespace
from unittest.mock import patch

import pytest

import review
from benchmarks import mechanics, smithy, taxi
from benchmarks.ferry import ferry
from benchmarks.learning import series
from benchmarks.play import WORLDS
from mudserver.percepts import Header, encode
from review.planner.decisions import Decisions
from tests.review.planner.lives import QUARTER, so_far
from wanderer import simulate

TWISTS = Path(__file__).with_name("worlds")


def assert_masters(planner, path, hours, least, harm="hurt", **options):
    """Within these hours, there must come a spell with so many prizes an hour and no harm."""
    spell = QUARTER * (2 if harm in path.read_text("utf-8") else 1)  # harm can be rare
    spells = []
    for now, log in so_far(planner, path, hours, **options):
        if now >= spell:
            prizes, harms = (mechanics.rate(log, now - spell, now, it) for it in ("prize", harm))
            if prizes >= least and not harms:
                return
            spells.append((prizes, harms))
    pytest.fail(f"prizes and harms an hour were {spells}, where {least} and none would do")


def scripted(lines):
    def policy(*_):
        left = iter(lines)
        return SimpleNamespace(perceive=id, pause=lambda: 2.5, act=lambda: next(left, "wait"))

    return policy


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_small_problems_teach_it_to_win_a_large_one_in_few_moves(tmp_path, seed):
    planner = review.planner()
    assert series(planner, [ferry(tmp_path, 2), ferry(tmp_path, 3)], seed, 100).wins == 2
    assert series(planner, [ferry(tmp_path, 12)], seed, 48).wins == 1  # 36 at best
    assert series("random", [ferry(tmp_path, 12)], seed, 1000).wins == 0


@pytest.mark.parametrize("seed", [1, 2])
def test_told_only_to_win_it_drives_gymnasiums_taxi_by_the_shortest_way(seed):
    assert median(taxi.ratios(review.planner(), seed)) <= 1.05


@pytest.mark.parametrize("seed", [1, 11])
@pytest.mark.parametrize(
    ("world", "least"), [("taxi", 245), ("taxi-on-ice", 188), ("taxi-by-landmark", 216)]
)
def test_it_takes_each_fare_where_it_is_bound(world, least, seed):
    # Without ice, a fare takes 4.7 commands at best: 308 an hour.
    planner = review.planner("E prize", "E starve", ["walk", "board", "alight"])
    assert_masters(planner, WORLDS / f"{world}.toml", 1.75, least, seed=seed)


def test_it_cures_a_danger_that_it_cannot_run_from():
    planner = review.planner("E prize", "E starve", ["walk", "eat", "dig"])
    assert_masters(planner, WORLDS / "hunger.toml", 1.75, 720, harm="starve")


@pytest.mark.parametrize(
    "world",
    [
        *("lever", "recipe", "berries", "plots", "deliveries", "keys", "capacity", "switches"),
        *(f"counter {setting}" for setting in mechanics.COUNTERS),
    ],
)
def test_it_learns_a_mechanic_within_the_hour(world):
    name, *settings = world.split()
    best = mechanics.rate(mechanics.play(mechanics.expert(name), name, 1, 1.25, *settings), 1, 1.25)
    assert best > 0
    planner = review.planner(mechanics.WANT, mechanics.AVOID)
    assert_masters(planner, mechanics.world_path(name), 1.25, 0.7 * best, settings=settings)


@pytest.mark.parametrize(
    ("world", "hours", "best"),
    [
        ("thirst", 1, 610),
        ("post", 0.5, 240),
        ("mushrooms", 0.5, 300),
        ("tea", 1, 144),
        ("fishing", 1, 200),
        ("rations", 1, 960),
        ("lamp", 1, 720),
        ("keys-in-view", 0.5, 240),
        ("rummage", 0.5, 240),
        ("levers", 1.5, 160),
        ("barter", 0.5, 144),
        ("gong", 0.5, 180),
        ("cat", 1.5, 360),
        ("hive", 0.25, 205),
        ("drill", 0.25, 120),
    ],
)
def test_it_masters_a_world_with_a_twist(world, hours, best):
    planner = review.planner(mechanics.WANT, mechanics.AVOID)
    assert_masters(planner, TWISTS / f"{world}.toml", hours + 0.5, 0.7 * best)


def test_it_finds_that_a_habit_has_needless_steps():
    # On this seed, its first prize comes after ten turns of the crank, where three would do.
    log = mechanics.play(review.planner(mechanics.WANT), "counter", 3004, 1)
    assert mechanics.rate(log, 0.5, 1) >= 170


def test_it_begs_its_way_out_of_ruin():
    # On this seed it spends all that it has, and must beg with a sum that it has never had.
    log = mechanics.play(review.planner(mechanics.WANT, mechanics.AVOID), "market", 6001, 0.75)
    assert mechanics.rate(log, 0.5, 0.75) >= 40


@pytest.fixture(scope="module")
def trader():
    """On this seed it learns that it may buy only while fewer than four bales are in view."""
    planner = review.planner(mechanics.WANT, mechanics.AVOID)
    return planner, mechanics.play(planner, "market", 7003, 0.75)


def test_what_is_yet_to_be_restocked_does_not_fill_its_hands(trader):
    _, log = trader
    assert mechanics.rate(log, 0.25, 0.75) >= 60


def test_it_follows_a_long_plan_about_things_that_it_has_not_met(trader):
    planner, _ = trader
    with patch.object(Decisions, "decide", autospec=True, side_effect=Decisions.decide) as decide:
        log = mechanics.play(planner, "market", 2, 0.5)
    assert decide.call_count < mechanics.rate(log, 0, 0.5) / 2 > 20


def test_the_command_that_fills_a_wait_is_not_taken_for_its_cause():
    planner = review.planner(mechanics.WANT)
    batches = simulate(TWISTS / "bells.toml", seed=3, policy=planner, duration=3600)
    assert mechanics.rate([entry for batch in batches for entry in batch], 0.5, 1) >= 170


def test_a_game_may_fill_in_an_argument():
    planner = review.planner(mechanics.WANT, mechanics.AVOID)
    batches = simulate(TWISTS / "melons.toml", seed=1, policy=planner, duration=1800)
    assert mechanics.rate([entry for batch in batches for entry in batch], 0, 0.5) > 50


def test_a_masters_log_teaches_it_a_chain_of_crafts(tmp_path):
    masters = smithy.play(smithy.Master, 4, 0.6, *smithy.ALL_IN_VIEW)[1:]
    mimic = scripted([" ".join((it.name, *it.args[1:])) for it in masters if it.kind == "A"])
    (lesson := tmp_path / "log").write_bytes(encode(smithy.play(mimic, 4, 0.6)))
    log = smithy.play(review.planner(smithy.WANT, verbs=smithy.VERBS, learn=lesson), 4, 1.5)
    assert smithy.sales_an_hour(log, 1, 1.5) >= 0.6 * smithy.sales_an_hour(masters, 0, 0.6) > 20


@pytest.mark.parametrize("seed", [1, 7, 8])
def test_it_opens_a_door_and_tries_the_way_that_doors_have_always_barred(tmp_path, seed):
    ways = "east north east west north west west west east south north"
    tour = [f"go {way}" for way in ways.split()] * 3
    tour += "go east", "open gate", "go west", "go west", "open hatch"
    games = [TWISTS / "doors.toml"]
    (lesson := tmp_path / "log").write_bytes(encode(series(scripted(tour), games * 3, 1, 38).log))
    assert series(review.planner(learn=lesson), games, seed, 20).wins == 1


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_it_takes_a_feared_step_that_is_the_only_way_to_its_next_goal(seed):
    planner, games = review.planner(), [TWISTS / "fuse.toml"] * 30
    series(planner, games, seed, 20)
    assert series(planner, games, seed + 10, 2).wins >= 6  # of 9, on average


def test_a_game_that_is_cut_short_is_not_put_down_to_its_last_command():
    planner = review.planner(mechanics.WANT)
    batches = simulate(mechanics.world_path("lever"), seed=1, policy=planner, moves=60, games=12)
    log = [entry for batch in batches for entry in batch]
    last = log[max(at for at, it in enumerate(log) if isinstance(it, Header)) + 1 :]
    assert sum(it.name == "prize" for it in last) >= 3  # of 5
    assert not any(getattr(it, "intention", "").startswith("ending") for it in log)


def test_a_new_game_is_expected_to_be_as_the_last_was_found():
    planner, games = review.planner(), [TWISTS / "vault.toml"] * 3
    assert series(planner, games, 1, 30).wins == 3
    assert series(planner, games, 2, 5).wins == 3


def test_it_repeats_a_lucky_win_until_it_has_learned_why():
    planner, game = review.planner(), TWISTS / "oven.toml"
    series(planner, [game] * 14, 1, 200)
    assert series(planner, [game] * 2, 2, 20).wins == 2
