"""Worlds with rooms: type this, read that."""

from random import Random

import pytest

from mudserver.building.trial import try_game
from mudserver.catalog import load_world
from mudserver.game.rules.sight import Player, Record

HOUSE = """
include = ["rooms"]
hidden = ["secret"]
senses = "sense goal fed cat   unless fed cat"
[things]
Hall = { is = "way north Vault, way down Cellar, locked north", description = "Draughty." }
Cellar = { is = "way east Pit, oneway east" }
cat = { is = "animal, location Hall, secret age", aliases = ["puss"] }
lever = { is = "lever, location Cellar", title = "rusty lever" }
bun = { is = "item, food, location Hall", title = "iced bun" }
red = { is = "item, location Hall", title = "red key" }
blue = { is = "item, location Hall", title = "blue key" }
[commands]
"give item animal" = { aliases = ["feed"], refusal = "No." }
"""
RULES = """
pull ?x   when lever ?x   then pull SELF ?x, clank Hall, - locked Hall north
    > ?x gives.
    >> SELF pulls ?x.
give ?x ?y   when food ?x, carrying SELF ?x, animal ?y   then give SELF ?x ?y, - ?x, + fed ?y
    > You give ?x to ?y. ?y eats it.
"""


@pytest.fixture
def house(play):
    return play(RULES, "location SELF Hall", HOUSE, names=("ann", "bob"))


def test_a_player_senses_its_room_and_nothing_hidden(house):
    sensed = house.sensed()
    assert {"exit north", "exit down", "animal cat", "location bob Hall", "goal fed cat"} < sensed
    assert not any(word in it for it in sensed for word in ("lever", "secret", "way ", "Vault"))
    assert house.game.header("ann86").usage == (
        *("pull lever", "give item animal", "go exit", "get item", "drop item"),
    )


def test_a_lever_works_out_of_sight(house):
    assert house.type("n") == ["A go ann north", "E fail ann go locked"]
    assert house.type("pull lever") == ["A pull ann lever", "E fail ann pull not_found"]
    house.type("d")
    assert house.prose("bob") == "Ann goes down."
    assert house.type("pull the lever") == ["A pull ann lever", "E pull ann lever"]
    assert house.prose() == "The rusty lever gives."
    assert house.percepts("bob") == ["E clank Hall", "- locked Hall north"]
    house.type("up")
    assert house.prose("bob") == "Ann is here."
    assert "+ location ann Vault" in house.type("north")


def test_the_way_back_comes_by_itself_unless_it_is_one_way(house):
    house.type("down")
    assert house.prose().endswith("You see a rusty lever. Exits: east, up")
    house.type("east")
    assert house.prose().endswith("Exits: none")


@pytest.mark.parametrize(
    "line",
    [
        *(
            "give bun cat",
            "give the bun to cat",
            "Give the iced bun to the Cat.",
            "give cat the bun",
        ),
        *("feed puss bun", "gi ic ca", "give bun", "  give   bun   to  cat "),
    ],
)
def test_a_command_may_be_typed_in_many_ways(house, line):
    house.type("pick up the bun")
    assert house.type(line)[:2] == ["A give ann bun cat", "E give ann bun cat"]
    assert house.prose() == "You give the iced bun to the cat. The cat eats it."
    assert "- goal fed cat" in house.percepts("bob")


@pytest.mark.parametrize(
    ("line", "percepts", "prose"),
    [
        ("get key", "A get ann; E fail ann get ambiguous", "the red key or the blue key?"),
        ("get bunn", "A get ann; E fail ann get not_found", "no bunn here. Did you mean bun?"),
        ("get cat", "A get ann cat; E fail ann get cannot", "That is not for taking."),
        ("get", "A get ann; E fail ann get usage", "Type `get ITEM`."),
        ("give bun to cat", "A give ann bun cat; E fail ann give cannot", "No."),
        ("west", "A go ann west; E fail ann go cannot", "no way through"),
        ("drop all", "A drop ann; E fail ann drop not_found", "nothing to drop"),
        ("gett bun", "A fumble ann; E fail ann fumble unknown_verb", "Did you mean get?"),
        ("get \x1b[2J", "A get ann; E fail ann get not_found", "no \\x1b[2j here"),
    ],
)
def test_a_refusal_says_why_and_its_percepts_hold_no_typed_text(house, line, percepts, prose):
    assert "; ".join(house.type(line)) == percepts
    assert prose in house.prose()


def test_all_and_the_one_that_can_work(house):
    house.type("get red key")
    assert house.type("get key")[0] == "A get ann blue"
    assert [it for it in house.type("drop all") if it[0] == "A"] == [
        "A drop ann red",
        "A drop ann blue",
    ]


def test_one_who_leaves_drops_everything_and_others_hear_speech(house):
    house.type("get bun", "say Mine!", by="bob")
    assert 'Bob says, "Mine!"' in house.prose()
    house.game.leave("bob86")
    house.wait(0)
    assert "location bun Hall" in house.sensed()
    assert not any("bob" in it for it in house.sensed())


@pytest.mark.parametrize("world", ["lighthouse", "bakery", "croft"])
def test_what_is_sensed_bit_by_bit_is_what_a_fresh_look_finds(play, world):
    table, random = play(world=world, names=("ann", "bob")), Random(1)
    game = table.game
    for _ in range(600):
        name = random.choice(["ann", "bob"])
        table.type(random.choice(game.actions(f"{name}86")), by=name)
        table.wait(random.uniform(0, 3))
        for player in game.players.values():
            stranger = Player(player.id, "", False, Record())
            game._sight.survey(game.plan.book, game.mechanics.facts, stranger, 0)
            assert stranger.senses.open.keys() == player.senses.open.keys()
    assert try_game(load_world(world)).startswith("It was played")


def test_events_and_failures_can_be_hidden(play):
    rules = "eat ?x when food ?x then munch SELF, - ?x"
    table = play(rules, "food bun, rock flint", 'hidden = ["munch", "fail"]')
    assert table.type("eat flint", "eat air", "eat bun") == [
        *("A eat ann flint", "A eat ann", "A eat ann bun", "- food bun"),
    ]
    assert try_game(table.world).startswith("It was played")


def test_a_game_is_not_used_up_while_nobody_is_there(play):
    table = play(world="lighthouse", names=())
    for _ in range(2):
        table.wait(2000)
        table.game.join("ann")
        assert "miles boat 15" in table.sensed()
        table.wait(100)
        table.game.leave("ann86")


def test_a_button_names_what_was_made_by_its_kind(play):
    table = play(world="bakery")
    table.wait(60)
    table.type("north")
    assert "get egg" in table.game.shortcuts("ann86")


WALKTHROUGHS = {
    "lighthouse": """n; e; get all; w; u; pull lever; d; s; d; get oil; u; fish; fish; fish; fish;
        fish; fish; 40; w; w; get rope; cut rope; e; e; n; give fish to cat; get matches; u; u;
        put wick in lamp; pour oil; close shutter; light lamp""",
    "bakery": """s; w; buy flour; e; n; knead flour; bake dough; 15; get bun; give bun to cat; s; w;
        buy flour; buy sugar; e; n; 30; n; get egg; s; mix egg with sugar; mix froth and flour;
        bake batter; 40; get cake; s; e; sell cake to mayor; w; w; buy flour; buy sugar; e; n; n;
        get egg; s; mix egg sugar; mix froth flour; bake batter; 45; get cake; s; e;
        sell cake to the mayor; w; w; sweep; 20; sweep; e; n; pay bailiff""",
    "croft": """n; e; sow pumpkin; sow pumpkin; sow pumpkin; guard 95; get all; w; d; drop all; u;
        e; sow pumpkin; guard 15; w; d; eat pumpkin; u; 110; d; eat pumpkin; u; w; gather; gather;
        gather; gather; e; 100; d; eat pumpkin; u; burn stick; 45; burn stick; eat nut; 45;
        burn stick; 40; s; board ferry""",
}


@pytest.mark.parametrize("world", WALKTHROUGHS)
def test_each_world_can_be_won_and_is_lost_by_doing_nothing(play, world):
    table = play(world=world)
    for step in map(str.strip, WALKTHROUGHS[world].split(";")):
        for _ in range(int(step.split()[1]) // 5 if step.startswith("guard") else 0):
            table.wait(5)
            table.type("shoo goat")
        table.wait(int(step) if step.isdigit() else 1)
        if not (step.isdigit() or step.startswith("guard")):
            table.type(step)
    assert "E win ann" in table.percepts(), table.prose()
    assert "E lose ann" in table.wait(1000)
