"""Scripted bad play in real games."""

from functools import cache

import pytest

import review
from benchmarks import ferry, mechanics
from benchmarks.learning import series
from benchmarks.play import played
from review.core.stream import Stream
from review.debrief.judge import debrief
from review.debrief.sentences import lines
from tests.review.scripts import log_of
from wanderer import simulate

TO_THE_TROLL = "get sword", "equip sword", "east", "east", "north"
STANDING_BY = ("look",) * 20


def scripted(world, *commands, seed=1):
    return Stream.of(log_of(world, commands, seed))


def told(found):
    return "\n".join(lines(found))


def test_a_second_lost_fight_is_blamed_with_its_warning_and_the_way_out():
    death = *TO_THE_TROLL, "consider troll", "attack troll", *STANDING_BY
    log = scripted("paperville", *death, *death, *TO_THE_TROLL, "attack troll", "flee")
    found = debrief([log], [], (), ())  # by the aims in its header
    first, second, fled = (it for it in found.mistakes if it.verdict.risk)
    assert [(it.harm, it.way_out) for it in (first, second, fled)] == [
        ("die", "flee"),
        ("die", "flee"),
        (None, ""),
    ]
    assert (first.seen_at, second.seen_at) == (None, first.when)
    assert first.verdict.better == "go south"
    assert 'You had just been told "consider troll26 deadly".' in told(found)
    assert "could not yet have known" not in told(found)
    assert '--world paperville --policy planner --want "E offer SELF"' in told(found)


def test_a_death_warns_against_the_weapon_that_was_last_in_hand():
    death = *TO_THE_TROLL, "attack troll", *STANDING_BY
    bare = "get sword", *TO_THE_TROLL[2:], "attack troll", "equip sword", *STANDING_BY
    lesson = scripted(
        "paperville", *death, *death, *bare[:5], *STANDING_BY, *bare[:5], *STANDING_BY
    )
    found = debrief([scripted("paperville", *bare, *death)], [lesson], (), ())
    first, second = sorted((it for it in found.mistakes if it.harm), key=lambda it: it.when)
    assert first.verdict.habit != second.verdict.habit
    assert second.seen_at == first.when


def test_to_stand_and_be_eaten_is_a_mistake_and_to_flee_is_none():
    den = "south", "south", "east", "south"
    death = *den, "attack tiger", *STANDING_BY
    lesson = scripted("paperville", *death, *death, *den, "attack tiger", "flee north")
    (stay,) = debrief([scripted("paperville", *den, *STANDING_BY)], [lesson], (), ()).mistakes
    assert (stay.did, stay.verdict.better, stay.harm) == ("", "flee north", "die")
    fled = scripted("paperville", *den, *("look",) * 7, "flee north", *STANDING_BY)
    assert any(it.name == "flee" and it.kind == "E" for it in fled.alphabet)
    assert not debrief([fled], [lesson], (), ()).mistakes


@cache
def quarrying():
    return Stream.of(mechanics.play(review.planner(mechanics.WANT), "capacity", 1, 1 / 3))


def lapses(*commands):
    log = scripted(mechanics.world_path("capacity"), *commands)
    found = debrief([log], [quarrying()], [mechanics.WANT], ())
    return [(it.did.rstrip("0123456789"), it.verdict.better.split()[0]) for it in found.mistakes]


def test_what_must_be_undone_is_a_lapse_and_a_longer_way_is_none():
    to_the_wall = "west", "get stone", "east", "south", "north", "east", "east"
    assert not lapses(*to_the_wall, "lay stone")
    assert lapses(*to_the_wall, "west") == [("go west", "lay")]
    assert lapses(*to_the_wall[:3], "drop stone") == [("drop stone", "go")]


def test_only_what_has_been_accepted_is_thought_to_be_wanted():
    """Offers of a sword are logged without it, so no failure shows that it is no treasure."""
    errand = "get sword", "equip sword", "west", "attack goblin", *STANDING_BY[:6], "get all"
    elsewhere = scripted("paperville", *errand, *("offer", "east") * 3, "offer")
    lessons = [elsewhere, Stream.of(played("hunter", 1, 2 / 3))]
    log = scripted("paperville", *errand, "east", "north", "south", "north", "offer", "south")
    found = debrief([log], lessons, (), ())
    assert [it.verdict.better.rstrip("0123456789") for it in found.mistakes] == ["offer preface"]
    assert [it for _, it in found.feats] == ["attack goblin"]


def test_a_detour_is_seen_where_a_greedy_plan_is_no_shorter(tmp_path):
    lesson = series(review.planner(), [ferry.ferry(tmp_path, 3)], 1, 100).log
    log = scripted(ferry.ferry(tmp_path, 6), "sail p0 p2", "load c2 p2")
    (it,) = debrief([log], [Stream.of(lesson)], (), ()).mistakes
    assert (it.did, it.verdict.better.split()[0]) == ("sail p0 p2", "load")


QUEST = '''
format = 1
game = "rules"
name = "supper"
facts = "food egg, food ham, raw egg, raw ham"
senses = """
sense goal fried egg   unless fried egg
sense goal boiled ham   unless boiled ham
"""
rules = """
fry ?x   when raw ?x   then - raw ?x, + fried ?x
boil ?x   when raw ?x   then - raw ?x, + boiled ?x
cool ?x   when fried ?x   then - fried ?x, + raw ?x
cool ?x   when boiled ?x   then - boiled ?x, + raw ?x
when boiled egg   then lose SELF
when fried egg, boiled ham   then win SELF
"""
[commands]
"fry food" = {}
"boil food" = {}
"cool food" = {}
'''


def test_in_a_quest_any_order_will_do_but_not_a_step_astray(tmp_path):
    (world := tmp_path / "supper.toml").write_text(QUEST)
    rehearsal = "boil ham", "cool ham", "fry ham", "cool ham", "fry egg", "cool egg"
    lessons = [scripted(world, *rehearsal * 4, "boil ham", "fry egg")]
    assert not debrief([scripted(world, "boil ham", "fry egg")], lessons, (), ()).mistakes
    (it,) = debrief([scripted(world, "boil egg")], lessons, (), ()).mistakes
    assert (it.did, it.verdict.better, it.harm) == ("boil egg", "fry egg", "lose")


MINE = '''
format = 1
game = "rules"
name = "mine"
facts = "shift SELF"
goals = "rich SELF"
rules = """
dress   unless helmeted SELF   then + helmeted SELF
dig   unless laden SELF   then + laden SELF
dig   unless laden SELF GUARD   then lose SELF   (50%)
sell   when laden SELF   then - laden SELF, + rich SELF
"""
[commands]
dress = {}
dig = {}
sell = {}
'''


def in_the_mine(folder, guard):
    (world := folder / "mine.toml").write_text(MINE.replace(" GUARD", guard))
    lesson = [it for batch in simulate(world, seed=1, policy="random", games=150) for it in batch]
    lucky = scripted(world, "sell", "sell", "dig", "sell", seed=2)
    return debrief([lucky], [Stream.of(lesson)], (), ())


@pytest.mark.parametrize(("guard", "remedies"), [(", helmeted SELF", ["dress"]), ("", [])])
def test_a_risk_is_a_mistake_only_if_a_precaution_would_have_spared_it(tmp_path, guard, remedies):
    found = in_the_mine(tmp_path, guard)
    assert [it.verdict.better for it in found.mistakes if it.verdict.risk] == remedies


def test_a_refusal_that_the_later_play_shows_needless_is_not_also_called_unjudged(tmp_path):
    found = in_the_mine(tmp_path, guard="")
    assert ([it.did for it in found.mistakes], found.unjudged) == (["sell", "sell"], 0)


def test_a_gain_that_has_come_only_twice_is_not_sure():
    there_and_back = "west", "get stone", "east", "lay stone", "east", "east"
    trip = *there_and_back, "lay stone", "west", "west"
    world = mechanics.world_path("capacity")
    log = scripted(world, *there_and_back, "west")

    def is_blamed(trips):
        found = debrief([log], [scripted(world, *trip * trips)], [mechanics.WANT], ())
        return "go west" in (it.did for it in found.mistakes)

    assert (is_blamed(2), is_blamed(24)) == (False, True)
