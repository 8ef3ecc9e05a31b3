"""What rules mean. With no `see`, a player senses every fact."""

from collections import Counter
from random import Random

import pytest

import review
from mudserver.catalog import varied
from mudserver.common.errors import UserError
from mudserver.rules.rule import spelled
from review.worldmodel import page
from review.worldmodel.rulebook import printed
from wanderer import simulate


def test_all_rules_fire_on_the_facts_as_they_were(play):
    table = play(
        """swap when up ?x then - up ?x, + down ?x
        swap when down ?x then - down ?x, + up ?x
        swap then swap SELF, - kept, + kept""",
        "up a, up b, down c, kept",
    )
    assert table.type("swap")[:2] == ["A swap ann", "E swap ann"]
    assert table.sensed() == {"down a", "down b", "up c", "kept"}


def test_a_refusal_stops_the_rest_and_no_rule_is_a_failure(play):
    table = play(
        """eat ?x when food ?x then - ?x
        eat ?x when hot ?x then fail SELF eat hot
        eat ?x when hot ?x, food ?x then fail SELF eat later""",
        "food pie, hot pie, food bun, stone rock, on bun rock",
    )
    assert table.game.actions("ann86") == ["eat bun"]
    assert table.type("eat pie") == ["A eat ann pie", "E fail ann eat hot"]
    assert table.prose() == "You cannot eat pie: hot."
    assert table.type("eat rock") == ["A eat ann rock", "E fail ann eat cannot"]
    assert table.type("eat bun") == ["A eat ann bun", "- food bun", "- on bun rock"]


def test_new_things_are_named_by_their_kinds_and_never_as_players(play):
    table = play("bake then bake SELF ?x, + warm SELF ?x, + bun ?x", "bun bun2")
    table.type(*["bake"] * 100)
    buns = {it for it in table.sensed() if it.startswith("bun ")}
    assert len(buns) == 101 and "warm ann bun3" in table.sensed()
    assert not any(
        it.args[0].endswith("86") for it in table.game.sensations("ann86") if it.name == "bun"
    )


def test_numbers_are_compared_and_changed(play):
    rule = "bet ?n when coins SELF ?c, ?n <= ?c, ?n > 0 then - coins SELF ?c, + coins SELF ?c-?n"
    table = play(rule, "coins SELF 10")
    assert table.type("bet 2.5")[1:] == ["- coins ann 10", "+ coins ann 7.5"]
    assert table.type("bet 8")[1] == table.type("bet -1")[1] == "E fail ann bet cannot"
    assert table.game.vitals("ann86").condition == "coins 7.5"


@pytest.mark.parametrize(("tails", "both"), [(70, 0), (50, 0.15)])
def test_chances_that_make_a_whole_are_alternatives(play, tails, both):
    table = play(f"toss then heads (30%)\ntoss then tails ({tails}%)")
    tosses = [table.type("toss") for _ in range(2000)]
    assert sum("E heads" in it for it in tosses) / 2000 == pytest.approx(0.3, abs=0.03)
    assert sum(len(it) == 3 for it in tosses) / 2000 == pytest.approx(both, abs=0.03 * bool(both))


def test_a_refusal_may_be_one_of_the_alternatives(play):
    table = play("jump then land SELF (80%)\njump then fail SELF jump slip (20%)")
    outcomes = Counter(table.type("jump")[1] for _ in range(1000))
    assert outcomes["E land ann"] == pytest.approx(800, abs=40)
    assert table.game.actions("ann86") == ["jump"]


def test_given_sees_the_old_facts_in_an_attempt_and_the_new_by_itself(play):
    table = play(
        """hit ?x when foe ?x then die ?x, - foe ?x
        hit ?x when foe ?x given die ?x then drop ?x ?y, + gem ?y
        hit ?x given drop ?x ?y then + shiny ?y
        when count ?n given die ?x then - count ?n, + count ?n+1
        unless foe ?any given die ?x then peace""",
        "foe rat, foe bat, count 0",
    )
    assert table.type("hit rat")[1:3] == ["E die rat", "E drop rat gem1"]
    assert "E peace" in table.type("hit bat")
    assert table.sensed() == {"count 2", "gem gem1", "shiny gem1", "gem gem2", "shiny gem2"}


def test_a_later_effect_comes_on_time_unless_its_thing_is_used_up(play):
    table = play(
        "sow ?x when seed ?x then, after 30 s: + ripe ?x\neat ?x when seed ?x then - ?x",
        "seed a, seed b",
    )
    table.type("sow a", "sow b", "eat b")
    assert (table.wait(29.9), table.wait(0.2)) == ([], ["+ ripe a"])


def test_a_standing_timer_repeats_while_it_holds_and_starts_afresh(play):
    table = play("on then + lit\noff then - lit\nwhen lit then, after 10 s: hum")
    table.type("on")
    assert table.wait(25) == ["E hum"] * 2
    table.type("off", "on")
    assert (table.wait(9), table.wait(2)) == ([], ["E hum"])


def test_a_standing_rule_fires_once_each_time_that_it_comes_to_hold(play):
    table = play(
        """add then + stone ?x
        clear when stone ?x then - ?x
        when at least 2 of stone ?x then heap
        unless stone ?x then bare"""
    )
    events = [[it for it in table.type(line) if it[0] == "E"] for line in ["add"] * 3 + ["clear"]]
    assert events == [[], ["E heap"], [], ["E bare"]]
    assert "E heap" in table.type("add", "add")


def test_chance_picks_among_firings_that_undo_each_other(play):
    table = play(
        "deal then + dealing\nwhen dealing, card ?x then - dealing, draw ?x",
        "card a, card b, card c",
    )
    drawn = Counter(tuple(table.type("deal")[1:]) for _ in range(300))
    assert len(drawn) == 3 and min(drawn.values()) > 70


def test_goals_must_hold_together_and_a_win_begins_a_new_game(play):
    rules = "set ?x when off ?x then - off ?x, + on ?x\nunset ?x when on ?x then - on ?x, + off ?x"
    table = play(rules, "off a, on b", 'goals = "on a, not on b"', names=("ann", "bob"))
    start = table.sensed()
    assert {"goal on a", "goal not on b"} < start
    assert "E win ann" not in table.type("set a")
    assert table.type("unset b").index("NEW") > table.percepts().index("E win ann")
    assert table.sensed() == table.sensed("bob") == start
    assert (table.game.score("ann86"), table.game.progress("ann86")["wins"]) == (1, 1)


def test_a_loser_starts_afresh_in_the_others_game(play):
    table = play(
        "jump then lose SELF, + splash\n"
        "earn when points SELF ?n then - points SELF ?n, + points SELF ?n+5",
        "points SELF 0",
        names=("ann", "bob"),
    )
    assert "NEW" in table.type("earn", "jump")
    assert "NEW" not in table.percepts("bob")
    assert table.sensed() == table.sensed("bob") == {"splash", "points ann 0", "points bob 0"}
    assert table.game.score("ann86") == 5


def test_a_change_in_mid_game_keeps_the_facts_and_the_other_timers(play):
    rules = "use ?x when tool ?x, ?x = $tool then works\ntick then + ticked\nthen, after 10 s: bell"
    table = play(rules, "tool axe, tool saw, sky $sky", '[settings]\ntool = "axe"\nsky = "blue"')
    table.type("tick")
    table.wait(6)
    table.game.change(varied(table.world.plan, ["tool=saw", "sky=red"]))
    assert table.wait(5) == ["- sky blue", "+ sky red", "E bell"]
    assert [table.type(f"use {it}")[1] for it in ("axe", "saw")] == [
        "E fail ann use cannot",
        "E works",
    ]
    assert "ticked" in table.sensed()


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("go then + a\nwhen a then - a, + b\nwhen b then - b, + a", "without end"),
        ("go then ping\ngiven ping then ping", "without end"),
        ("go then + rabbit ?x\nwhen rabbit ?x then + rabbit ?y, + rabbit ?z", "without end"),
        ("go when n ?a, n ?b, n ?c, n ?d, n ?e then boom", "too many ways"),
        (
            "go when n ?a then + big ?a\nwhen big ?a then - big ?a, + big ?a*?a+2",
            "passed the limit",
        ),
        ("go when n ?a, word ?b then + n ?a+?b", "cat is no number"),
    ],
)
def test_a_rule_that_runs_away_is_named_and_the_game_goes_on(play, rules, message):
    facts = ", ".join(f"n {n}" for n in range(30))
    table = play(f"{rules}\nnod then nod SELF", f"{facts}, word cat")
    with pytest.raises(UserError, match=f"the rule `.*` cannot go on: .*{message}"):
        table.type("go")
    assert table.type("nod")[-2:] == ["A nod ann", "E nod ann"]


def test_a_game_that_is_over_at_once_is_refused(play):
    with pytest.raises(UserError, match="over as soon as it begins"):
        play("hop then hop", "done", 'goals = "done"')


HANOI = """
move ?disc ?to   when on ?disc ?from, clear ?disc, clear ?to, smaller ?disc ?to
    then move SELF ?disc ?to, - on ?disc ?from, - clear ?to, + on ?disc ?to, + clear ?from
"""


@pytest.mark.parametrize("width", [None, 60])
def test_a_page_of_learned_rules_plays_as_the_world_did(play, world_file, width):
    sizes = [f"smaller {a} {b}" for a in "ab" for b in "bxyz" if a != b]
    facts = ", ".join(["on a b, on b x, clear a, clear y, clear z", *sizes])
    path = world_file(HANOI, facts)
    true, log = (
        play(world=path),
        [it for batch in simulate(path, seed=1, duration=30_000) for it in batch],
    )
    text = "\n".join(line for line, _ in page.lines(printed(review.rules(log)), width))
    opening = "\n".join(spelled((it.name, *it.args)) for it in log[1:] if not it.t)
    learned, random = play(text, opening), Random(2)
    for _ in range(200):
        line = random.choice(true.game.actions("ann86"))
        assert sorted(learned.type(line)) == sorted(true.type(line))
