"""A tiny TextWorld game, made and compiled here, and played beside TextWorld's own environment."""

import json
import os
import platform
import sys
from random import Random

import pytest

from mudserver.building.trial import try_game
from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from tests.mudserver.game.dungeon.test_playing import Client

if os.environ.get("CI") and platform.machine() == "x86_64":  # it has a wheel only there
    import textworld
else:
    textworld = pytest.importorskip("textworld")

KEY = "open chest; take Ann's old-key from chest"
DOOR = f"{KEY}; unlock oak door with Ann's old-key; open oak door"
APPLE = f"{DOOR}; go east; take apple from table"


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """A key in a chest leads to an apple, which must be eaten, and a pear, which must not."""
    maker = textworld.GameMaker()
    hall, larder = maker.new_room("hall"), maker.new_room("larder")
    door = maker.new_door(maker.connect(hall.east, larder.west), "oak door")
    names = {"chest": "c", "Ann's old-key": "k", "table": "s", "apple": "f", "pear": "f"}
    chest, key, table, apple, pear = (maker.new(kind, name) for name, kind in names.items())
    for fact in ("locked", door), ("closed", chest), ("match", key, door):
        maker.add_fact(*fact)
    hall.add(chest), chest.add(key), larder.add(table), table.add(apple, pear)
    maker.set_player(hall)

    def upon(*fact):
        return [textworld.generator.Event(conditions=[maker.new_fact(*fact)])]

    maker.quests = [
        textworld.generator.Quest(upon("eaten", apple)),
        textworld.generator.Quest(upon("in", key, maker.inventory)),
        textworld.generator.Quest(fail_events=upon("eaten", pear)),
    ]
    path = tmp_path_factory.mktemp("textworld") / "tiny.z8"
    maker.compile(str(path))
    return path


@pytest.fixture(params=[".json", ".z8"])
def file(request, story):
    return story.with_suffix(request.param)


@pytest.fixture
def ann(file):
    return Client(load_world(file).new_game(1))


def test_a_generated_games_own_walkthrough_wins(tmp_path):
    options = textworld.GameOptions()
    options.seeds, options.nb_rooms, options.nb_objects, options.quest_length = 1, 3, 8, 5
    game = textworld.generator.make_game(options)
    game.save(tmp_path / "game.json")
    ann = Client(load_world(tmp_path / "game.json").new_game(1))
    assert "You win!" in ann.type("; ".join(game.metadata["walkthrough"]))


def test_the_last_goal_is_sensed_as_the_game_is_won(ann):
    ann.type(APPLE)
    assert "A take ann86 apple table" in ann.percepts
    assert "You win!\n\nGame 2" in ann.type("eat apple")
    assert ann.percepts[:2] == ["A eat ann86 apple", "E win ann86"]
    assert {"- goal eaten apple", "+ eaten apple"} <= set(ann.percepts)
    assert ann.game.score(ann.id) == 2


def test_only_what_is_in_view_is_sensed(ann):
    assert "oak door" in ann.read()
    assert {percept[2:] for percept in ann.percepts} == {
        *("r hall", "at ann86 hall", "exit east", "door east oak_door"),
        *("d oak_door", "t oak_door", "locked oak_door"),
        *("c chest", "t chest", "at chest hall", "closed chest"),
        *("goal eaten apple", "goal in anns_old_key I"),
    }
    ann.type("open chest")
    assert {"+ k anns_old_key", "+ o anns_old_key", "+ match anns_old_key oak_door"} < {
        *ann.percepts
    }
    assert ann.type("take the key") == "Try `take Ann's old-key from chest`."
    assert ann.percepts == ["A take ann86 anns_old_key", "E fail ann86 take impossible"]
    ann.type("take anns_old_key chest; drop key")
    assert [each for each in ann.percepts if "goal" in each] == ["- goal in anns_old_key I"]
    assert {"go exit", "take o", "take o c", "unlock d k"} < {*ann.game.header(ann.id).usage}


@pytest.mark.parametrize(
    ("commands", "reading"),
    [
        (f"{DOOR}; e; take pear from the table; eat pear", "You lose."),
        (f"{KEY}; i", "old-key"),
        ("n", "You cannot go north."),
        ("x pear", "That names nothing here."),
    ],
)
def test_type_this_read_that(ann, commands, reading):
    *earlier, last = commands.split(";")
    ann.type(";".join(earlier))
    assert reading in ann.type(last)
    assert ("E lose ann86" in ann.percepts) == ("lose" in reading)


@pytest.mark.filterwarnings("ignore:Game .* is not fully supported")
def test_random_play_agrees_with_textworld(file):
    env = textworld.start(str(file), textworld.EnvInfos(admissible_commands=True, score=True))
    random, ann, state = Random(1), Client(load_world(file).new_game(1)), env.reset()
    guided = DOOR.split("; ")
    while not (state.won or state.lost):
        idle = "look", "inventory", "examine"
        valid = [each for each in state.admissible_commands if not each.startswith(idle)]
        assert len(valid) == len(ann.game.actions(ann.id)) - 1
        eating = [each for each in valid if each.startswith("eat")]
        command = guided.pop(0) if guided else random.choice(eating or valid)
        state, score, _ = env.step(command)
        ann.type(command)
        events = [each.split()[1] for each in ann.percepts if each[0] == "E"]
        assert (events, ann.game.score(ann.id)) == (
            ["win"] * state.won + ["lose"] * state.lost,
            score,
        )


def test_it_passes_the_trial_of_any_game(file, monkeypatch):
    monkeypatch.setattr("mudserver.building.trial.MOST_STEPS", 60)
    monkeypatch.setattr("mudserver.building.trial.PLAY_SECONDS", 60)
    assert "copied and pickled" in try_game(load_world(file))


def edited(story, folder, edit):
    game = json.loads(story.with_suffix(".json").read_text())
    edit(game)
    (folder / "edited.json").write_text(json.dumps(game))
    return folder / "edited.json"


def test_a_game_that_can_no_longer_be_won_is_lost(story, tmp_path):
    def want_the_pear_back(game):
        pear = game["quests"].pop()["fail_events"][0]["condition"]["preconditions"][0]["arguments"]
        wanted = {"name": "at", "arguments": [*pear, {"name": "r_0"}]}
        game["quests"][0]["win_events"][0]["condition"]["preconditions"] = [wanted]

    ann = Client(load_world(edited(story, tmp_path, want_the_pear_back)).new_game(1))
    assert "You lose" not in ann.type(f"{APPLE}; eat apple; take pear from table")
    assert "can no longer be won" in ann.type("eat pear")


@pytest.mark.parametrize(
    ("edit", "complaint"),
    [
        (lambda game: game.pop("quests"), "is not a TextWorld game: .*quests"),
        (lambda game: game["infos"].pop(), "cannot be played: it does not define"),
        (lambda game: game["KB"].update(logic="type {"), "cannot be played"),
        (lambda game: game["world"].clear(), "player must be in one room"),
    ],
)
def test_a_bad_file_is_refused(story, tmp_path, edit, complaint):
    with pytest.raises(UserError, match=complaint):
        load_world(edited(story, tmp_path, edit))


def test_what_is_missing_or_damaged_is_named(story, tmp_path, monkeypatch):
    (tmp_path / "edited.z8").write_bytes(story.read_bytes()[:100_000])
    (tmp_path / "a.toml").write_text('format = 1\ngame = "textworld"\nname = "a"\nstory = "CA=="')
    with pytest.raises(UserError, match=r"needs edited\.json beside it"):
        load_world(tmp_path / "edited.z8")
    with pytest.raises(UserError, match="is damaged"):
        load_world(edited(story, tmp_path, len).with_suffix(".z8"))
    with pytest.raises(UserError, match=r"give a TextWorld game's own \.json"):
        load_world(tmp_path / "a.toml")
    with pytest.raises(UserError, match="has no settings"):
        load_world(story, ["size=2"])
    monkeypatch.setitem(sys.modules, "textworld.logic", None)
    with pytest.raises(UserError, match="needs the extra textworld"):
        load_world(story)
