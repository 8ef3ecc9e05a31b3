import copy
import pickle
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.game.prose import Line
from mudserver.percepts import Header, Percept, encode

WORLD = load_world("wumpus")
TYPED = [*WORLD.plan.commands(), "look", "score", "help", "help hunter2", "go hunter2", "hunter2"]


class Table:
    """Ada in a known cave: a pit at 1,3, rock at 2,2, a wumpus at 4,1 and gold at 2,1."""

    def __init__(self, *settings):
        self.game = load_world("wumpus", ["roam=0", "miss=0", *settings]).new_game(1)
        self.game.join("Ada", reads=True)
        self.cave = cave = self.game.players["ada86"].cave
        cave.floor = {(x, y) for x in range(1, 5) for y in range(1, 5)} - {(2, 2)}
        cave.pits, cave.wumpuses, cave.gold = {(1, 3)}, [(4, 1)], {(2, 1)}

    def type(self, *commands):
        """Return what Ada reads after the last command, and keep what she perceives."""
        for command in commands:
            self.game.collect()
            self.game.command("ada86", command)
        self.output = self.game.collect()["ada86"]
        self.percepts = [str(each) for each in self.output if isinstance(each, Percept)]
        return "\n".join(str(each) for each in self.output if isinstance(each, Line))


def play(game, commands, players=("ada86",)):
    log = []
    for number, command in enumerate(commands):
        game.advance(game.now + 1000)
        game.command(players[number % len(players)], command)
        outputs = game.collect()
        log += [out for player in players for out in outputs[player] if not isinstance(out, Line)]
    return encode(log)


def test_a_step_gives_the_attempt_the_event_and_what_changes():
    table = Table()
    assert "a pit is near" in table.type("u")
    assert table.percepts == [
        "A go ada86 up",
        "E go ada86 up",
        "- right dark",
        "- down rock",
        "- floor ladder",
        "- air still",
        "+ right rock",
        "+ down trodden",
        "+ floor bare",
        "+ air breeze",
    ]


@pytest.mark.parametrize("typed", ["go up.", "go to the north", "Up!"])
def test_a_direction_may_be_typed_as_a_sentence(typed):
    table = Table()
    table.type(typed)
    assert "E go ada86 up" in table.percepts


def test_the_grid_shows_only_what_has_been_sensed():
    assert Table().type("u", "d", "east", "r").splitlines()[:9] == [
        "+-----+-----+-----+-----+",
        "|  ?  |  ?  |  ?  |  ?  |",
        "+-----+-----+-----+-----+",
        "|  ?  |  ?  |  ?  |  ?  |",
        "+-----+-----+-----+-----+",
        "|  b  | ### |  ?  |  ?  |",
        "+-----+-----+-----+-----+",
        "|  H  |  $  | @s  |  ?  |",
        "+-----+-----+-----+-----+",
    ]


def test_gold_counts_once_it_is_brought_out():
    table = Table()
    assert "Gold glitters" in table.type("move right")
    table.type("grab")
    assert "+ gold ada86 1" in table.percepts
    assert "with 1 pot of gold! Your score is 996." in table.type("l", "climb")
    assert table.percepts[:2] == ["A climb ada86", "E climb ada86"]
    assert Header in map(type, table.output)

    progress = table.game.progress("ada86")
    table.game.leave("ada86", keeps=True)
    table.game.join("Ada", reads=True, progress=progress)
    assert table.type("score") == "Score 996. Games 1, pots of gold brought out 1, deaths 0."


@pytest.mark.parametrize(("steps", "cause"), [("uu", "pit"), ("rrr", "wumpus")])
def test_death_reveals_the_cave_and_begins_another(steps, cause):
    table = Table()
    text = table.type(*steps)
    assert f"E die ada86 {cause}" in table.percepts
    assert "The cave as it was" in text
    assert "Cave 2" in text
    assert table.game.score("ada86") == -1000 - len(steps)
    assert table.game.place("ada86").title == "Cell 1,1"


def test_an_arrow_flies_straight_until_it_meets_rock():
    table = Table("arrows=2")
    table.cave.wumpuses.append((2, 4))
    table.type("r", "shoot up")
    assert "E miss ada86 up" in table.percepts
    assert "scream" in table.type("shoot r")
    assert table.cave.wumpuses == [(2, 4)]
    assert table.type("shoot r") == "You have no arrows left."


def test_arrows_miss_and_wumpuses_roam_by_chance():
    table = Table("miss=1", "roam=1")
    table.type("shoot right")
    assert "E miss ada86 right" in table.percepts
    lairs = set()
    for _ in range(500):
        table.type("sit")
        lairs.update(table.cave.wumpuses)
    assert len(lairs) > 8
    assert lairs <= table.cave.floor - {(1, 1), (1, 3)}


@given(st.integers(0, 999), st.lists(st.sampled_from(TYPED), max_size=60))
def test_percepts_keep_the_rules(seed, commands):
    game = WORLD.new_game(seed)
    player, sensed = game.join("Ada"), set()
    for command in [None, *commands]:
        if command:
            could = game.actions(player)
            game.advance(game.now + 1)
            game.command(player, command)
        outputs = game.collect()[player]
        for output in outputs:
            if isinstance(output, Header):
                sensed.clear()
            elif output.kind in "+-":
                assert ((output.name, output.args) in sensed) == (output.kind == "-")
                sensed ^= {(output.name, output.args)}
        assert sensed == set(game.players[player].cave.sense(player))
        assert sensed == {(each.name, each.args) for each in game.sensations(player)}
        if command:
            percepts = [each for each in outputs if isinstance(each, Percept)]
            kinds = "".join(each.kind for each in percepts)
            assert kinds == "".join(sorted(kinds, key="AE-+".index))
            assert kinds.count("A") == 1
            assert {each.t for each in percepts} == {game.now / 1e6}
            assert b"hunter2" not in encode(percepts)
            if command in WORLD.plan.commands():
                assert any(each.name == "fail" for each in percepts) == (command not in could)


def test_play_is_the_same_when_read_copied_or_pickled():
    commands, players = Random(1).choices(TYPED, k=600), ("ada86", "bob86")
    games = [WORLD.new_game(seed) for seed in (5, 5, 6)]
    for game, reads in zip(games, (True, False, False), strict=True):
        game.join("Ada", reads=reads), game.join("Bob")
    read, unread, other = (play(game, commands, players) for game in games)
    assert read == unread != other
    copies = [copy.deepcopy(games[0]), pickle.loads(pickle.dumps(games[0])), *games[:2]]
    assert len({play(game, commands, players) for game in copies}) == 1


@pytest.mark.parametrize("settings", [(), ("pits=6", "obstacles=5"), ("size=12", "pits=60")])
def test_the_first_move_is_safe_and_all_gold_can_be_reached(settings):
    world = load_world("wumpus", settings)
    for seed in range(50):
        game = world.new_game(seed)
        cave = game.players[game.join("Ada")].cave
        safe, reached = cave.floor - cave.pits, {(1, 1)}
        assert {(1, 1), (1, 2), (2, 1)} <= safe - set(cave.wumpuses)
        for _ in safe:
            steps = ((0, 1), (1, 0), (0, -1), (-1, 0))
            reached |= {(x + dx, y + dy) for x, y in reached for dx, dy in steps} & safe
        assert len(cave.gold & reached) == 2


def test_mistakes_are_named():
    with pytest.raises(UserError, match="room for 13 pits, obstacles and wumpuses in all, not 23"):
        load_world("wumpus", ["pits=20"])
    with pytest.raises(UserError, match="already playing"):
        Table().game.join("ADA")


def test_help_fits_a_terminal():
    assert max(map(len, Table().type("help").splitlines())) < 80
