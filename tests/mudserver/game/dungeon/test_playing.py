"""Type this, read that."""

import json

import pytest

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.game.dungeon.lessons import next_tip
from mudserver.game.prose import Line
from mudserver.percepts import MICROS, Percept


class Client:
    def __init__(self, game, name="Ann", progress=None):
        self.game, self.id = game, game.join(name, reads=True, progress=progress)
        game.clients = [*getattr(game, "clients", []), self]
        self.output = []

    def read(self):
        for player, output in self.game.collect().items():
            next(c for c in reversed(self.game.clients) if c.id == player).output += output
        output, self.output = self.output, []
        self.percepts = [str(entry) for entry in output if isinstance(entry, Percept)]
        return "\n".join(str(entry) for entry in output if isinstance(entry, Line))

    def type(self, commands):
        """Type commands, or wait for a number of seconds, and return what is read meanwhile."""
        self.read()
        for command in commands.split(";"):
            if command.strip().isdigit():
                self.game.advance(self.game.now + int(command) * MICROS)
            else:
                self.game.command(self.id, command)
        return self.read()


def new_game(*settings):
    return load_world("paperville", ["wander=1e9", *settings]).new_game(1)


@pytest.fixture
def ann():
    return Client(new_game())


@pytest.mark.parametrize(
    ("commands", "reading"),
    [
        ("GET SWORD", "You pick up the red pen sword."),
        ("pick up the red sw", "You pick up the red pen sword."),
        ("get\tall; inv", "You carry a red pen sword."),
        ("get sword; wi; i", "You carry a red pen sword (wielded)."),
        ("get swrod", "Did you mean sword?"),
        ("get sword2", "You see nothing like that"),
        ("get 2.sword", "You see nothing like that"),
        ("get sword; drop", "Drop what?"),
        ("get sword; put down sword", "You drop the red pen sword."),
        ("get sword; PUT the sword DOWN", "You drop the red pen sword."),
        ("get sword; put down", "Drop what?"),
        ("get sword; wield; put sword away", "You put the red pen sword away."),
        ("get sword; put sword on the desk", "You carry no such treasure."),
        ("score", "Ann: 1 point\n"),
        ("n; score", "Ann: 2 points\n"),
        ("atack", "Did you mean attack?"),
        ("g", "Do you mean get, give or go?"),
        ("go nor", "The Library"),
        ("go north.", "The Library"),
        ("go to the North", "The Library"),
        ("north!", "The Library"),
        ("go to the", "Which way?"),
        ("w; k gob; flee to the east.", "You flee east!"),
        ("get the sword.", "You pick up the red pen sword."),
        ("get sword; put sword down.", "You drop the red pen sword."),
        ("look around.", "Exits:"),
        ("say Go north.", 'You say, "Go north."'),
        ("w; k gob; e", "You cannot go that way. You are in a fight!"),
        ("up", "You cannot go that way. You can go north, east, south or west."),
        ("look at the fountain", "part of the scenery"),
        ("read sign", "BY ORDER OF THE MAYOR"),
        ("w; x gob", "having been corrected before"),
        ("n; d; e; con silver", "would make pulp of you"),
        ("get sword; equip sword; w; consider", "You should beat the typo goblin easily."),
        ("w; attack goblin with my fists; e", "You could `flee`."),
        ("w; k gob; flee e", "You flee east!"),
        ("w; k gob; flee; 30", "You feel feisty again."),
        ("w; k gob; 9; flee; rest; 30", "as good as new"),
        ("rest", "You need no rest."),
        ("get sword; look", "The red pen sword is gone for now."),
        ("get sword; 40", "The red pen sword appears."),
        ("get sword; n; drop sword; 160", "The red pen sword crumbles away."),
        ("get sword; n; offer sword", "You carry no such treasure."),
        ("w; e; map", "[?]-----------[Lane]-------[* you *]---------[?]"),
        ("help k", "Usage: attack MONSTER"),
        ("say می\u200cشود", 'You say, "می\u200cشود"'),
        ("say a\x1b[2J", 'You say, "a\\x1b[2J"'),
    ],
)
def test_commands(ann, commands, reading):
    assert reading in ann.type(commands)


@pytest.mark.parametrize("typed", ["Bob, :) hi", "bob: :) hi", "bob,:) hi", "bob :) hi"])
def test_a_name_may_be_set_off_from_what_is_told(ann, typed):
    Client(ann.game, "Bob")
    assert ann.type(f"tell {typed}") == 'You tell Bob, ":) hi"'


def test_a_failure_names_its_cause(ann):
    ann.type("up; get hunter2; hunter2")
    assert ann.percepts == [
        *("A go ann86 up", "E fail ann86 go no_exit"),
        *("A get ann86", "E fail ann86 get not_found"),
        *("A fumble ann86", "E fail ann86 fumble unknown_verb"),
    ]


def test_every_verb_has_help(ann):
    for verb, help_ in ann.game.verbs().items():
        assert help_.split("\n")[0].endswith(".")
        assert ann.type(f"help {verb}") == help_
        assert f"\n{verb} " in "\n" + ann.type("help")


def test_picking_among_several():
    ann = Client(
        new_game('rooms.Paperville.holds=["sword","shears","sword","sword"]', "capacity=3")
    )
    swords = [item for item in ann.game.start.items if item.startswith("sword")]
    assert "Which do you mean: red pen sword or pair of shears?" in ann.type("get s")
    ann.type("get 2.sword")
    assert f"E get ann86 {swords[1]}" in ann.percepts
    assert ann.type("get all.sword").count("You pick up the red pen sword.") == 2
    assert "You can carry no more." in ann.type("get all")


def test_the_tips_lead_to_a_first_kill(ann):
    assert "Type `get sword`." in ann.read()
    assert "Type `equip sword`" in ann.type("get sword")
    assert "To walk" in ann.type("equip sword")
    assert "then `attack goblin`." in ann.type("west")
    assert "Type `get preface`" in ann.type("attack goblin; 20")
    assert "Type `offer`" in ann.type("get preface; east; north")
    assert "That makes 1 of 6." in ann.type("give page to librarian")
    assert "Tip" not in ann.type("south; drop sword; get sword; west")


def test_the_quest_can_be_completed(ann):
    fight = "equip {}; attack; 25; drop {}; get page; rest; 30;"
    legs = {
        "sword": "get sword; w;",
        "sponge": "w; get mallet; s; get sponge; s; e;",
        "bucket": "e; n; e; get bucket; w; s; e; e;",
        "shears": "w; w; n; n; e; get shears; e; n;",
        "mallet": "s; w; w; n; offer; u; get torch; d; d; e;",
        "torch": "w; u; s; s; s; e; s;",
    }
    for weapon, way in legs.items():
        assert "mighty blow" in ann.type(way + fight.format(weapon, weapon))
    assert "thanking you by name" in ann.type("n; w; n; n; n; offer")
    assert "E triumph ann86" in ann.percepts
    assert ann.game.score(ann.id) == 19 + 6 * 10 + 6 * 25 + 100


def test_the_wrong_weapon_loses_and_the_dead_come_back(ann):
    reading = ann.type("get sword; equip sword; s; s; e; e; 60")
    assert "The origami dragon attacks you!" in reading
    assert "to little effect" in reading
    assert "You have died.\nYou drop the red pen sword.\nYou come to" in reading
    assert ann.game.place(ann.id).title == "Paperville"
    assert ann.game.vitals(ann.id).health == 30


def test_a_monster_comes_back_with_a_new_number():
    ann = Client(new_game("respawn=100"))
    ann.type("get sword; equip sword; w; attack; 70")
    [slain] = [percept.split()[-1] for percept in ann.percepts if percept.startswith("E die")]
    assert not ann.game.players[ann.id].room.monsters
    ann.type("80")
    [successor] = ann.game.players[ann.id].room.monsters
    assert successor != slain
    assert f"+ goblin {successor}" in ann.percepts


def test_players_see_and_hear_one_another(ann):
    bob = Client(ann.game, "Bob")
    assert "Bob unfolds into the world." in ann.read()
    assert "Ann is here." in bob.read()
    assert "Players do not fight" in ann.type("kill bob")
    ann.type("get sword; say hello; emote bows.; n; say unheard; tell bob psst")
    assert bob.read().split("\n") == [
        "Ann picks up the red pen sword.",
        'Ann says, "hello"',
        "* Ann bows.",
        "Ann goes north.",
        'Ann tells you, "psst"',
    ]
    assert " ".join(bob.type("who").split()) == "2 playing: Ann 2 The Library Bob 1 Paperville"
    with pytest.raises(UserError, match="already playing"):
        ann.game.join("BOB")


def test_what_is_told_to_someone_who_has_left_reaches_no_one_else(ann):
    robbie = Client(ann.game, "Robbie")
    robbie.read()
    assert "No one of that name is playing" in ann.type("tell rob the key is under the mat")
    assert "key" not in robbie.read()
    ann.type("tell Robbie, hello")
    assert 'Ann tells you, "hello"' in robbie.read()


def test_logging_out_and_in_keeps_everything_once(ann):
    game = ann.game
    ann.type("get sword; equip sword; w; attack; 20; get page")
    progress, score = json.loads(json.dumps(game.progress(ann.id))), game.score(ann.id)
    game.leave(ann.id, keeps=True)
    reading = (ann := Client(game, progress=progress)).type("look; i")
    assert "Margin Lane" in reading
    assert "You see" not in reading
    assert "You carry a red pen sword (wielded) and a preface page." in reading
    assert (game.progress(ann.id), game.score(ann.id)) == (progress, score)


def test_a_guest_leaves_things_behind(ann):
    ann.type("get sword")
    ann.game.leave(ann.id)
    assert "You see a red pen sword." in Client(ann.game).type("look")


def test_progress_survives_a_changed_world():
    progress = {
        "room": "Atlantis",
        "wounds": 500,
        "carried": ["trident", "goblin", "torch"],
        "wielding": "trident",
        "visited": ["Atlantis", "Den"],
        "offered": ["pearl"],
        "from_a_later_release": 1,
    }
    ann = Client(new_game(), progress=progress)
    assert ann.type("i") == "You carry a burning torch."
    assert (ann.game.score(ann.id), ann.game.vitals(ann.id).health) == (2, 1)


def test_only_a_player_who_is_losing_is_told_to_flee(ann):
    ann.type("west; attack goblin")
    player = ann.game.players["ann86"]
    player.health, player.foe.health = 15, 2
    assert next_tip(player, player.room) is None
    player.foe.health = 10
    assert "`flee`" in next_tip(player, player.room)


def test_newcomers_are_spread_once_the_start_is_crowded():
    game = load_world("paperville", ["crowd=5"]).new_game(1)
    places = [game.place(game.join(f"guest{number}")).id for number in range(40)]
    assert set(places[:5]) == {"Paperville1"}
    assert len(set(places[5:])) > 10


def test_waiting_changes_nothing_and_never_fails(ann):
    bob = Client(ann.game, "Bob")
    bob.type("w")
    assert ann.type("w; attack goblin; wait").endswith("Time passes.")
    assert ann.percepts[-1] == "A wait ann86"
    bob.read()
    assert "A wait ann86" not in bob.percepts
    assert {"go exit", "flee", "flee exit", "wait"} <= set(ann.game.header(ann.id).usage)
