"""What-ifs of what no learned timer or rule explains."""

import math
from random import Random

import pytest

import review
from benchmarks.play import WORLDS, played
from benchmarks.what_ifs import NET, Trial, WhatIf
from mudserver.percepts import Header
from review.core.stream import Stream
from review.foresight.rollouts.reactions import Meeting, Meetings, reaction
from review.foresight.rollouts.survival import Lifetime, Survival
from tests.support import percept

pytestmark = pytest.mark.filterwarnings("ignore:no ground")


def asker(world, hours, seed=1):
    """Learn a random bot's play, and return what gives a what-if's chance in a new game."""
    model = review.predictor("hybrid")
    model.replay(Stream.of(played("random", seed, hours, world)), scoring=False)

    def chance(*question, samples=20):
        trial = Trial(world, 1, question := WhatIf(*question))
        model.replay(Stream.of(trial.log), learning=False, scoring=False)
        after = trial.truth(1)[0]
        forecast = model.forecast(question.seconds, after=after, wait=True, samples=samples)
        return forecast.chance(question.pattern)

    return chance


def mechanic(name):
    return asker(str(WORLDS / "mechanics" / f"{name}.toml"), 2)


def test_what_has_been_lacking_since_the_game_began_comes_in_its_time():
    chance = asker("bakery", 4)
    assert chance("go north", "", 60, "E lay hen") == 1
    assert chance("go north", "", 20, "E lay hen") == 0
    assert chance("", "go north", 1, "+ egg") == 0
    assert chance("70", "go north", 1, "+ egg") == 1


def test_a_gate_shuts_out_of_sight_though_no_timer_is_learned():
    chance, there = mechanic("lever"), "go east, go north, go north"
    assert chance("go down, pull lever, go up", there, 1, "+ location SELF Vault") == 1
    assert chance("go down, pull lever, go up, 25", there, 1, "+ location SELF Vault") == 0
    # A game that finds it open soonest, after the lever, does not show how games begin.
    chance("go down, pull lever, go up, go east, go north, go south", "", 1, "E go", samples=1)
    assert chance("", there, 1, "+ location SELF Vault") == 0


def test_a_timer_with_no_event_brings_what_has_come_with_it():
    chance = mechanic("hours")
    assert chance("", "go south", 70, "+ day") == 1
    assert chance("go north, 70", "go east", 1, "+ open stall") == 1
    assert chance("go north, 130", "go east", 1, "+ open stall") == 0


def test_an_event_is_put_down_to_the_state_that_it_always_comes_in():
    chance = mechanic("hunger")
    assert chance("", "go east", 80, "E hurt SELF") > 0.85
    assert chance("", "go east", 55, "E hurt SELF") == 0
    # A pang that is observed, and not learned, begins the wait for the next too.
    assert chance("400", "go east", 10, "E hurt SELF") == 1


def test_a_parcel_comes_at_the_depot_and_not_where_it_is_addressed():
    chance = mechanic("deliveries")
    for house in "go north, go west", "go north, go east":
        assert chance(f"5, get parcel, {house}", "wait", 60, "+ parcel") == 0


def test_a_timer_makes_its_thing_where_it_has_and_not_where_it_was_set_off():
    chance = asker(str(WORLDS / "mechanics" / "keys.toml"), 6, 33)
    unlocking = "6, go west, get key, go east, go up, unlock door key"
    assert chance(f"{unlocking}, go north, 10", "go south", 30, "+ brass") == 0
    assert chance(f"{unlocking}, 10, go down", "go west", 1, "+ brass") == 1


def test_a_command_is_not_taken_to_do_from_afar_what_a_timer_does():
    chance = asker(str(WORLDS / "mechanics" / "hours.toml"), 6, 33)
    errands = "go north, go east, go west, 60, wait, fish, go south, go north, wait"
    assert chance(errands, "go east", 1, "+ open stall") == 1


def test_a_slip_leads_where_it_has_led():
    chance = mechanic("slips")
    slips = chance("", "go east", 1, "E slip SELF", samples=400)
    assert 0.1 < slips == chance("", "go east", 1, "+ location SELF Reeds", samples=400) < 0.4


def test_what_commands_do_by_no_known_rule_is_neither_timed_nor_denied():
    chance = mechanic("switches")
    assert chance("go east", "press red", 100, "- lit red") == 0
    pressed = "go east, press red, go west"
    assert chance(pressed, "go east", 1, "+ lit red") == 1
    assert math.isnan(chance(f"{pressed}, go north, press blue, go south", "go east", 1, "+ lit"))
    assert math.isnan(chance(f"{pressed}, go west", "press green", 1, "+ lit green"))


def test_a_verb_that_never_worked_fails_only_as_it_was_tried():
    log = [Header(1, "me", verbs=("mix",))]
    log += map(percept, ("+ wet milk", "+ dry flour", "+ wet egg"))
    for t in range(1, 120):
        log += (percept(it, t) for it in ("A mix me milk egg", "E fail me mix cannot"))
        log += (percept(it, t + 0.5) for it in ("A mix me flour flour", "E fail me mix cannot"))
    model = review.predictor("hybrid")
    model.replay(Stream.of(log), scoring=False)
    alike, unlike = (
        model.forecast(1, after=[f"A mix SELF {it} milk"], wait=True, samples=5).chance("E fail")
        for it in ("egg", "flour")
    )
    assert alike == 1
    assert math.isnan(unlike)


def visits(random, reacts_at):
    """Return visits of 3 s, in pairs, to a thing that reacts when `reacts_at` each arrival says."""
    meetings = []
    for first in range(0, 20_000, 100):
        due = []
        for start in first, first + random.uniform(4, 60):
            due.append(reacts_at(start))
            end = min([it for it in due if start < it < start + 3], default=start + 3)
            meetings.append(Meeting(start, end, end < start + 3))
    return [Meetings.of(meetings)]


def test_short_visits_reveal_a_longer_delay():
    random = Random(1)
    delay = reaction(visits(random, lambda t: t + random.uniform(10, 14)), 30)
    assert delay[:2] == pytest.approx((10, 14), abs=1)


@pytest.mark.parametrize("seed", range(5))
def test_a_thing_that_reacts_at_random_or_seldom_has_no_sure_delay(seed):
    random = Random(seed)
    assert not reaction(visits(random, lambda t: t + random.expovariate(1 / 200)), 30)
    assert not reaction(visits(random, lambda t: t + (2 if random.random() < 0.1 else 1e6)), 30)


def test_a_spell_that_outlasts_all_that_ended_may_never_end():
    ended = (("E", ("rot", ())),)
    survival = Survival([Lifetime(10, 10, ended, True), Lifetime(5, 20, ended), Lifetime(30)])
    random = Random(1)
    lengths = [survival.draw(0, random)[0] for _ in range(300)]
    assert {*lengths} == {10, math.inf}
    assert lengths.count(10) / 300 == pytest.approx(2 / 3, abs=0.1)
    assert survival.draw(11, random).t == math.inf


def test_a_victim_that_was_left_wounded_teaches_nothing_of_a_fresh_one():
    """Each rat falls ill at its third blow, and half take the first two in an earlier bout."""
    log, t = [Header(1, "me", verbs=("attack", "go"), automatic=("strike",))], 0

    def add(*lines):
        nonlocal t
        t += 1
        log.extend(percept(it, t) for it in lines)

    def move(old, new, *more):
        add(f"A go me {new}", f"E go me {new}", f"- at me {old}", f"+ at me {new}", *more)

    add("+ at me yard")
    for serial in range(40):
        rat, bout = f"rat{serial}", f"fighting me rat{serial}"
        facts, foe = (f"rat {rat}", f"health {rat} well"), f"fighting {rat} me"
        attack, hit = (f"A attack me {rat}", f"+ {bout}", f"+ {foe}"), f"E hit me {rat}"
        move("yard", "barn", *(f"+ {it}" for it in facts))
        add(*attack)
        add(f"A strike me {rat}", hit)
        add(f"A strike me {rat}", hit)
        if serial % 2:
            move("barn", "yard", *(f"- {it}" for it in (*facts, bout, foe)))
            move("yard", "barn", *(f"+ {it}" for it in facts))
            add(*attack)
        add(f"A strike me {rat}", hit, f"- {facts[1]}", f"+ health {rat} ill")
        ends = (f"- {it}" for it in (facts[0], f"health {rat} ill", bout, foe))
        add(f"A strike me {rat}", hit, f"E die {rat}", *ends)
        move("barn", "yard")
    move("yard", "barn", "+ rat rat99", "+ health rat99 well")
    model = review.predictor("hybrid")
    model.replay(Stream.of(log), scoring=False)
    after = ["A attack SELF rat99", "+ fighting SELF rat99", "+ fighting rat99 SELF"]
    forecast = model.forecast(10, after=after, wait=True, samples=20)
    for future in forecast.futures:
        seen = [*map(str, future)]
        assert seen[: seen.index("+ health rat99 ill")].count("E hit me rat99") == 3


def test_a_bell_from_afar_times_what_was_never_watched_for_long():
    log = [Header(1, "me", verbs=("go", "boil")), percept("+ at me hall")]

    def go(t, old, new, *more):
        lines = f"A go me {new}", f"E go me {new}", f"- at me {old}", f"+ at me {new}", *more
        log.extend(percept(it, t) for it in lines)

    for t in range(100, 6000, 100):
        go(t, "hall", "kitchen", "+ pot kettle")
        if boils := t in (1000, 3000):
            log += (percept(it, t + 1) for it in ("A boil me", "E boil me", "+ hot kettle"))
        go(t + 3 + t % 7, "kitchen", "hall", "- pot kettle", *["- hot kettle"] * boils)
        log += [percept("E whistle", t + 41)] * boils
    go(6000, "hall", "kitchen", "+ pot kettle")
    model = review.predictor("hybrid")
    model.replay(Stream.of(log), scoring=False)
    forecast = model.forecast(120, after=["A boil SELF", "+ hot kettle"], wait=True, samples=40)
    assert forecast.when("E whistle", [0.5]) == pytest.approx([40])


def test_a_rare_command_has_its_chance_in_the_whole_log():
    log = played("random", 1007, 12, "lighthouse")  # whose sample gives 21%
    casts = [it.name for it in log[1:] if getattr(it, "name", "") in ("catch", "miss")]
    chance = asker("lighthouse", 12, seed=1007)(NET, "fish", 1, "E catch SELF", samples=600)
    assert chance == pytest.approx(casts.count("catch") / len(casts), abs=0.06)
