"""Going on under a varied plan."""

from random import Random

import pytest

from mudserver.building.generator import as_toml, generate
from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, encode
from tests.mudserver.game.dungeon.test_locks import FETCH, KEEP
from tests.mudserver.game.dungeon.test_playing import Client


class Witness(Client):
    def __init__(self, world, *settings):
        self.world, self.settings = world, settings
        super().__init__(load_world(world, settings).new_game(1))

    def after(self, *changes):
        self.read()
        self.game.change(load_world(self.world, [*self.settings, *changes]).plan)
        assert not self.read()
        return self


@pytest.fixture
def keep(tmp_path):
    (tmp_path / "keep.toml").write_text(KEEP)
    return Witness(tmp_path / "keep.toml")


@pytest.mark.parametrize("name", ["paperville", "wumpus", "locks"])
def test_a_change_to_the_same_values_changes_no_percept(name, tmp_path):
    (tmp_path / "locks").write_text(as_toml(generate(8, 1, 2)))
    source = tmp_path / name if name == "locks" else name
    world, same = load_world(source), load_world(source).plan

    def play(changing):
        game, random = world.new_game(1), Random(1)
        player = game.join("Ann")
        for _ in range(1500):
            game.advance(game.now + 4 * MICROS)
            game.command(player, random.choice(game.actions(player)))
            if changing:
                game.change(same)
        return encode(game.collect()[player])

    assert play(True) == play(False)


def test_a_living_monster_and_a_carried_weapon_change_in_mid_fight():
    ann = Witness("paperville", "wander=1e9", "accuracy=1", "monsters.goblin.health=1000")
    assert "mighty" in ann.type("get sword; equip sword; west; attack goblin; 3")
    assert "to little effect" in ann.after("monsters.goblin.weakness=[]").type("3")
    assert "goblin dies" in ann.after("weapons.sword.damage=1000").type("3")


def test_creatures_keep_their_share_of_health():
    ann = Witness("paperville")
    ann.game.players[ann.id].health = 15
    assert ann.after("health=100").game.vitals(ann.id)[:2] == (50, 100)


def test_a_monster_takes_up_and_drops_its_habits(keep):
    keep.type(f"{FETCH}; unlock; n")
    keep.after("monsters.rat.fierce=true")
    assert "attacks" not in keep.after().type("60")
    assert "attacks" in keep.after("monsters.rat.fierce=true").type("20")

    ann = Witness("paperville", "wander=5", "stray=5", "monsters.goblin.roams=false")
    assert "goblin goes" not in ann.type("west; 100")
    assert "goblin goes" in ann.after("monsters.goblin.roams=true").type("100")
    ann.after().type("100")
    assert "goblin" not in ann.type("100")
    assert "goblin is here" in ann.type("look")


def test_exits_and_locks_come_and_go(keep):
    assert keep.after("rooms.Hall.exits.up=Yard").percepts == ["+ exit up"]
    assert keep.after("rooms.Hall.locks={}").percepts == ["- locked north", "- exit up"]
    assert keep.after().percepts == ["+ locked north"]
    keep.type(f"{FETCH}; unlock")
    assert keep.after().percepts == []
    assert keep.after("rooms.Hall.locks={}").type("300") == ""


def test_the_wumpus_world_changes_from_the_next_cave():
    ann = Witness("wumpus").after("arrows=5")
    assert ann.game.vitals(ann.id).condition == "gold 0, arrows 1"
    ann.type("climb")
    assert "+ arrows ann86 5" in ann.percepts


@pytest.mark.parametrize(
    ("world", "setting", "key"),
    [
        ("paperville", "rooms.Paperville.holds=[]", "rooms.Paperville.holds"),
        ("paperville", "keys=[{id='key',title='key'}]", "keys"),
        ("wumpus", "name=other", "name"),
    ],
)
def test_what_cannot_change_is_refused_by_name(world, setting, key):
    with pytest.raises(UserError, match=f"^{key} cannot be changed while {world} is played"):
        Witness(world).after(setting)


def test_a_world_with_no_locks_gains_none(keep):
    with pytest.raises(UserError, match=r"rooms\.Hall\.locks\.north cannot be changed"):
        load_world(keep.world, ["rooms.Hall.locks={}"]).new_game(1).change(keep.game.plan)
