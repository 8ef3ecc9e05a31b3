"""What-ifs of events from afar, and of what keeps time from a game's beginning."""

from random import Random

import pytest

from benchmarks.play import played
from review.core.stream import Stream
from review.foresight.rollouts.echoes import with_echoes
from review.worldmodel.learning import learn
from review.worldmodel.steps import steps_of
from tests.review.foresight.test_endings import House
from tests.review.foresight.test_untimed import asker


def belfry(delay, seed=1):
    """A rope is pulled now and then, and a bell answers from a tower that nobody visits."""
    house, random, lines = House("pull", "sweep"), Random(seed), []
    for start in range(0, 6000, 200):
        t = start + random.uniform(0, 100)
        lines += (t, "A pull me rope"), (t, "E pull me rope"), (t + delay(t, random), "E toll")
        t = start + random.uniform(0, 200)
        lines += (t, "A sweep me"), (t, "E sweep me")
    for t, line in sorted(lines, key=lambda it: it[0]):
        house.add(t, line)
    house.add(6500, "A sweep me", "E sweep me")
    return house


@pytest.mark.parametrize("seed", range(3))
def test_an_event_follows_its_cause_wherever_the_player_goes_and_comes_of_nothing_else(seed):
    house = belfry(lambda t, random: random.uniform(40, 60), seed)
    house.enter(6501)
    house.leave(6502)
    forecast, pull = house.asker(), (6510, "A pull me rope")
    assert forecast(300, (6510, "A sweep me")).chance("E toll") == 0
    assert forecast(35, pull).chance("E toll") == 0
    assert forecast(65, pull).chance("E toll") == 1
    assert forecast(60, pull, (6515, "A go me kitchen")).chance("E toll") == 1
    assert forecast(60, pull, (6552, "E toll")).chance("E toll") == 0  # it has come already


@pytest.mark.parametrize("seed", range(10))
def test_an_event_that_comes_at_random_has_no_cause_and_is_never_overdue(seed):
    house = belfry(lambda t, random: random.uniform(0, 6000) - t, seed)
    assert not with_echoes([], steps_of([Stream.of(house.log)]))
    assert 0.25 < house.asker()(200, (6510, "A sweep me")).chance("E toll") < 0.95  # truly 0.63


def test_an_event_may_follow_the_beginning_of_a_game():
    house, random = House("sweep"), Random(1)
    for _ in range(40):
        house.add(random.uniform(60, 90), "E crow")
        house.add(random.uniform(200, 400), "A sweep me", "E sweep me")
        house.begin()
    forecast = house.asker()
    assert forecast(50, (1, "A sweep me")).chance("E crow") == 0
    assert forecast(95, (1, "A sweep me")).chance("E crow") == 1
    assert forecast(95, (100, "A sweep me")).chance("E crow") == 0


def test_a_state_that_a_game_begins_with_has_its_timer():
    book = learn([Stream.of(played("random", 1, 1, "croft"))])
    seasons = [it for it in book.by_themselves if ("season", "year", "spring") in it.when]
    assert [(it.after, it.then[0]) for it in seasons] == [(120, ("E", "turn", "year", "summer"))]


def test_a_crop_ripens_on_time_and_a_goat_does_not_munch_what_is_not_there():
    chance = asker("croft", 6, 33)
    assert chance("go north, go east, sow turnip, go east, 18", "go west", 15, "E ripen") > 0.8
    assert chance("go north", "go east", 120, "E munch goat") == 0


def test_an_event_that_names_what_a_thing_turns_into_comes_with_it():
    house, random = House("sow", "eat"), Random(1)
    house.enter(0)
    for at, t in enumerate(range(10, 4000, 400)):
        seed, bean = ([f"{it} {it}{at}", f"inside {it}{at} oven"] for it in ("seed", "bean"))
        house.add(t, "A sow me", "E sow me", *(f"+ {it}" for it in seed))
        changes = *(f"- {it}" for it in seed), *(f"+ {it}" for it in bean)
        house.add(t + random.expovariate(1 / 30), f"E sprout bean{at}", *changes)
        house.leave(t + 300, *bean)
        house.enter(t + 301, *bean)
        house.add(t + 310, f"A eat me bean{at}", *(f"- {it}" for it in bean))
    future = house.asker()(30, (4100, "A sow me"))
    assert future.chance("E sprout bean*") == future.chance("+ bean") > 0.2
