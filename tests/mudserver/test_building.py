from importlib.resources import files

import pytest

from mudserver.building.generator import as_toml, generate
from mudserver.catalog import built_in_worlds, load_world
from mudserver.common.errors import UserError
from tests.support import run

HUT = """\
format = 1
game = "dungeon"
name = "hut"
start = "Hut"

[[rooms]]
id = "Hut"
title = "A hut"
exits = { east = "Yard" }

[[rooms]]
id = "Yard"
title = "A yard"
exits = { west = "Hut" }
holds = ["rat"]

[[monsters]]
id = "rat"
title = "rat"
"""


@pytest.fixture
def saved(tmp_path):
    def save(text, encoding="utf-8"):
        path = tmp_path / "hut.toml"
        path.write_bytes(text.encode(encoding))
        return path

    return save


@pytest.mark.parametrize("name", built_in_worlds())
def test_built_in_worlds_name_themselves_in_the_header(name):
    game = load_world(name).new_game(5)
    player = game.join("Ann")
    header = game.collect()[player][0]
    assert (header.world, header.seed, header.player) == (name, 5, "ann86")


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('title = "A yard"', 'titel = "A yard"', ":13: unknown key 'titel'. Did you mean title?"),
        ('title = "A yard"', "", ":11: rooms: missing key 'title'"),
        ('["rat"]', '"rat"', ":15: holds: expected a list, got text"),
        ('["rat"]', '["rats"]', ":15: there is no kind of thing 'rats'. Did you mean rat?"),
        ('west = "Hut"', 'west = "Hat"', ":14: Yard has an exit to nowhere"),
        (
            'exits = { west = "Hut" }',
            '[rooms.exits]\nwest = "Hat"\n[x]',
            ":15: Yard has an exit to",
        ),
        ("west =", "left =", ":14: an exit goes north, east, south, west, up or down, not 'left'"),
        ('exits = { east = "Yard" }', "", ":12: the room Yard is unreachable"),
        ('exits = { west = "Hut" }', "", ":11: the room Yard is a trap"),
        ('id = "Yard"', 'id = "Hut"', ":12: the id Hut is used twice"),
        ('id = "rat"', 'id = "rat2"', ":18: the id 'rat2' must be"),
        ('id = "rat"', 'id = "exit"', ":18: the id exit is a word that the rules use"),
        ('title = "rat"', 'title = "\\u001b"', ":19: a title is one line of plain text"),
        ('title = "rat"', 'title = "rat"\nhealth = 0', ":20: health: expected a whole number >= 1"),
        ('title = "rat"', 'title = "rat"\nweakness = ["cat"]', ":20: there is no weapon 'cat'"),
        ('start = "Hut"', 'start = "Hut"\n[quest]\nrom = "Hut"', ":6: unknown key 'rom'"),
        ("format = 1", "format = 2", ":1: format 2 needs a newer release"),
        ("format = 1", "", ":1: a world file begins with: format = 1"),
        ('"dungeon"', '"chess"', ":2: game must be 'dungeon'"),
        ('"A hut"', '"A hut', "line 8"),
    ],
)
def test_a_mistake_is_reported_with_its_line(saved, old, new, complaint):
    with pytest.raises(UserError) as raised:
        load_world(saved(HUT.replace(old, new)))
    assert complaint in str(raised.value)


def test_check_reports_mistakes_of_several_kinds_at_once(saved):
    path = saved(HUT.replace("holds", "colour").replace('east = "Yard"', 'east = "Moon"'))
    report = run("mudserver", "check", path, check=False).stderr
    assert all(words in report for words in ("unknown key", "to nowhere", "unreachable"))
    assert "no mistakes" in run("mudserver", "check", saved(HUT)).stdout


def test_how_a_file_is_saved_changes_nothing(saved):
    text = (files("worlds") / "paperville.toml").read_text("utf-8")
    assert load_world(saved(text.replace("\n", "\r\n"), "utf-8-sig")) == load_world()
    with pytest.raises(UserError, match="save it as UTF-8"):
        load_world(saved(text, "utf-16"))
    with pytest.raises(UserError, match=r"no world papervile: give .*paperville"):
        load_world("papervile")


def test_set_varies_any_value():
    settings = ["respawn=60", "monsters.troll.fierce=true", "start = Library"]
    world = load_world("paperville", settings)
    assert (world.plan.settings.respawn, world.plan.start) == (60, "Library")
    assert world.plan.kinds()["troll"].fierce
    assert world.header.settings == tuple(settings)
    assert world.header.world_hash != load_world().header.world_hash


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("respawn", "write KEY=VALUE"),
        ("respwan=1", "Did you mean respawn?"),
        ("respawn=soon", "expected a number, got text"),
        ("respawn=nan", "expected a number >= 0.1"),
        ("monsters.trol.health=1", "Did you mean troll?"),
        ("monsters.troll=1", "write monsters.troll.KEY=VALUE"),
        ("monsters.troll.drops=[]", "the quest needs forecast"),
    ],
)
def test_a_bad_setting_says_what_is_wrong(setting, complaint):
    with pytest.raises(UserError) as raised:
        load_world("paperville", [setting])
    assert complaint in str(raised.value)


def test_the_map_shows_every_room_and_what_it_cannot_draw():
    plan = load_world("paperville", ["rooms.Peak.exits.north=Lane"]).plan
    drawing = "\n".join(plan.draw())
    assert all(drawing.count(f"[{room.id}") == 1 for room in plan.rooms)
    assert "[Mill]-------[Inkwell]" in drawing
    assert "Library: up to Belfry" in drawing
    assert "Peak: north to Lane" in drawing


@pytest.mark.parametrize("rooms", [2, 3, 5, 19, 300])
def test_a_generated_world_is_an_ordinary_file(saved, rooms):
    for seed in range(4):
        plan = generate(rooms, seed)
        assert len(plan.rooms) == rooms
        assert load_world(saved(as_toml(plan))).plan == plan
        assert "\n".join(plan.draw()).count("[") == rooms


def test_seeds_give_different_weapons_and_monsters():
    assert generate(50, 1) == generate(50, 1)
    assert generate(50, 1).kinds().keys() != generate(50, 2).kinds().keys()


def test_generate_writes_once_and_map_draws_it(tmp_path):
    command = ["mudserver", "generate", "--rooms", 12, "--seed", 1, "--out", tmp_path / "w.toml"]
    run(*command)
    assert "exists" in run(*command, check=False).stderr
    assert run("mudserver", "map", "--world", tmp_path / "w.toml").stdout.count("[") == 12
