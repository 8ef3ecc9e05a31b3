"""What-ifs of things that come and go, on a beat or out of sight."""

import math
from random import Random

import pytest

import review
from benchmarks.play import WORLDS
from mudserver.percepts import Header
from review.core.stream import Stream
from review.foresight.rollouts.beats import Onset, Visit, beat_of
from review.foresight.rollouts.survival import Lifetime, Survival
from tests.review.foresight.test_untimed import asker
from tests.support import percept

pytestmark = pytest.mark.filterwarnings("ignore:no ground")
STOVE, BAKE = "stove oven", (3001, "A bake me dough99")


class House:
    """A log of a player who goes between a hall and a kitchen."""

    def __init__(self, *verbs):
        self.header, self.log = Header(1, "me", verbs=("go", *verbs)), []
        self.begin()

    def begin(self):
        self.log += self.header, percept("+ at me hall")

    def add(self, t, *lines):
        self.log += (percept(it, t) for it in lines)

    def enter(self, t, *facts):
        self._go(t, "hall", "kitchen", *(f"+ {it}" for it in (STOVE, *facts)))

    def leave(self, t, *facts):
        self._go(t, "kitchen", "hall", *(f"- {it}" for it in (STOVE, *facts)))

    def _go(self, t, old, new, *more):
        self.add(t, f"A go me {new}", f"E go me {new}", f"- at me {old}", f"+ at me {new}", *more)

    def asker(self, samples=20):
        model = review.predictor("hybrid")
        model.replay(Stream.of(self.log), scoring=False)

        def forecast(seconds, *after):
            after = [percept(line, t) for t, line in after]
            return model.forecast(seconds, after=after, wait=True, samples=samples)

        return forecast


def test_a_bush_bears_on_its_beat_in_view_and_out_of_it():
    chance = asker(str(WORLDS / "mechanics" / "berries.toml"), 0.2)
    assert chance("", "", 8, "+ berry", samples=3) == 0
    assert chance("50", "", 11, "+ berry", samples=3) == 1
    assert chance("5", "go east", 1, "+ berry", samples=3) == 0
    assert chance("15", "eat berry", 30, "E rot", samples=3) == 0


def test_a_beat_is_kept_by_nearly_all_and_its_phase_may_differ_between_games():
    def beat(*games, counts=3):
        timed = ((game, t) for game, times in enumerate(games) for t in times)
        onsets = [Onset(game, t, at % counts, ()) for at, (game, t) in enumerate(timed)]
        return beat_of(onsets, [Visit(game, 0, max(it)) for game, it in enumerate(games)])

    assert beat(range(3, 70, 7), range(3, 40, 7))[:2] == (7, 3)
    assert beat(range(3, 70, 7), range(5, 40, 7))[:2] == (7, None)
    assert not beat([*range(3, 40, 7), *range(50, 90, 7)])
    assert not beat([*range(3, 40, 7), *range(73, 110, 7)])
    assert not beat(range(3, 70, 7), counts=1)


def test_what_is_found_still_there_is_no_older_than_such_things_get():
    survival, random = Survival([Lifetime(30, 30, (("E", ("rot", ())),), True)]), Random(1)
    assert all(survival.draw_age(0, 3000, random) < 30 for _ in range(20))


def pantry(colours=("green",)):
    """A pear is taken, and there is another whenever the player looks again, 40 s or more later."""
    house = House("eat")
    for at, t in enumerate(range(100, 1300, 100)):
        pear = f"fruit pear{at}", f"pear pear{at}", f"{colours[at % len(colours)]} pear{at}"
        house.enter(t - at * 5 % 60, *pear)
        house.leave(t + 0.2, *pear)
        house.enter(t + 0.5, *pear)
        house.add(t + 1, f"A eat me pear{at}", *(f"- {it}" for it in pear))
        house.leave(t + 2)
    return house


def test_what_was_only_found_long_after_has_no_number_for_sooner():
    forecast = pantry().asker()
    soon, late = (forecast(1, (1202 + it, "A go me kitchen")) for it in (20, 90))
    assert math.isnan(soon.chance("+ pear"))
    assert "how soon" in soon.notes[0]
    assert soon.chance("E fail") == 0
    assert late.chance("+ pear pear*") == 1


def test_that_doubt_covers_each_form_that_it_may_take():
    colours = "green", "red", "yellow", "brown", "gold", "pink"
    forecast = pantry(colours).asker(samples=100)(1, (1222, "A go me kitchen"))
    assert all(math.isnan(forecast.chance(f"+ {it}")) for it in colours)


def test_what_comes_by_itself_need_not_be_there_sooner_than_any_game_has_looked():
    house = pantry()
    house.begin()
    forecast = house.asker()
    early = forecast(1, (5, "A go me kitchen"))
    assert math.isnan(early.chance("+ pear"))
    assert early.chance(f"+ {STOVE}") == 1
    assert forecast(1, (60, "A go me kitchen")).chance("+ pear") == 1


def bakehouse(burns):
    """Dough is a bun after 15 s. A watched bun is soon eaten, and another burns in 30 s."""
    house = House("bake", "eat")
    for at, t in enumerate(range(0, 3000, 250)):
        dough = f"dough dough{at}", f"inside dough{at} oven"
        bun = f"bun bun{at}", f"inside bun{at} oven"
        house.enter(t := t + 10 + at * at * 7 % 141, dough[0])
        house.add(t + 1, f"A bake me dough{at}", f"E bake me dough{at}", f"+ {dough[1]}")
        if burns and at % 3 == 1:
            house.leave(t + 2 + at % 7, *dough)
            house.add(t + 16, "E ding")
            house.add(t + 46, "E smoke")
        else:
            house.add(t + 16, "E ding", *(f"- {it}" for it in dough), *(f"+ {it}" for it in bun))
            house.leave(t + 17, *bun)
            house.enter(t + 18, *bun)
            house.add(t + 19 + at % 5, f"A eat me bun{at}", *(f"- {it}" for it in bun))
            house.leave(t + 25 + at % 7)
    house.enter(3000, "dough dough99")
    return house.asker()


def test_a_bell_from_afar_tells_of_what_a_timer_has_made_there():
    forecast = bakehouse(burns=True)
    assert forecast(60, BAKE).when("E smoke") == pytest.approx([45] * 3)
    away = [BAKE, (3002, "A go me hall")]
    assert forecast(60, *away).chance("E smoke") == 1
    assert forecast(1, *away, (3060, "A go me kitchen")).chance("+ bun") == 0


def test_what_outlasts_all_like_it_has_no_number():
    forecast = bakehouse(burns=False)
    assert forecast(18, BAKE).chance("E smoke") == 0
    assert math.isnan(forecast(60, BAKE).chance("E smoke"))
    assert forecast(60, BAKE).chance("+ bun") == 1


def test_words_that_work_in_one_order_are_not_said_to_fail_in_the_other():
    house = House("mix")
    house.add(0, "+ wet milk", "+ dry flour", "+ hard stone")
    for t in range(1, 120, 4):
        house.add(t, "A mix me flour milk", "E mix me")
        for at, words in enumerate(("stone milk", "flour stone", "stone stone"), 1):
            house.add(t + at, f"A mix me {words}", "E fail me mix cannot")
    forecast = house.asker()
    assert math.isnan(forecast(1, (200, "A mix me milk flour")).chance("E mix"))
    assert forecast(1, (200, "A mix me stone milk")).chance("E fail") == 1
