"""Locked exits: the rules, the proof that they are fair, and the bots."""

import hashlib
import pickle
from collections import Counter
from random import Random

import pytest

from mudserver.building.generator import as_toml, generate
from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.game.dungeon import locksmith
from mudserver.game.dungeon.locksmith import Layout
from mudserver.percepts import without_serial
from tests.mudserver.game.dungeon.test_playing import Client
from tests.support import run
from wanderer.gym import GameEnv
from wanderer.simulate import simulate

KEEP = """\
format = 1
game = "dungeon"
name = "keep"
start = "Hall"

[[rooms]]
id = "Hall"
title = "A hall"
exits = { north = "Vault", east = "Yard" }
locks = { north = "brass_key" }

[[rooms]]
id = "Yard"
title = "A yard"
exits = { west = "Hall" }
holds = ["brass_key", "iron_key"]

[[rooms]]
id = "Vault"
title = "A vault"
exits = { south = "Hall" }
holds = ["rat"]

[[keys]]
id = "brass_key"
title = "brass key"

[[keys]]
id = "iron_key"
title = "iron key"

[[monsters]]
id = "rat"
title = "rat"
"""
FETCH = "e; get brass; w"


@pytest.fixture
def keep(tmp_path):
    def save(text=KEEP):
        (tmp_path / "keep.toml").write_text(text)
        return tmp_path / "keep.toml"

    return save


@pytest.fixture
def ann(keep):
    return Client(load_world(keep()).new_game(1))


def test_a_key_opens_its_door_for_everyone_until_it_locks_itself(ann):
    bob = Client(ann.game, "Bob")
    assert "made for a brass key.\nExits: north (locked), east" in bob.read()
    assert {"+ exit north", "+ locked north"} <= set(bob.percepts)
    ann.type(FETCH)
    assert "+ class brass_key4 key" in ann.percepts
    assert {"go north", "unlock north"} & set(ann.game.actions(ann.id)) == {"unlock north"}
    bob.read()
    assert ann.type("unlock north") == "You unlock the way north."
    assert bob.read() == "Ann unlocks the way north."
    opening = ["A unlock ann86 north", "E unlock ann86 north", "- locked north"]
    assert ann.percepts == bob.percepts == opening
    assert "A vault" in bob.type("80; n")
    assert "locks itself again" in ann.type("80")
    assert ann.percepts == ["E relock north", "+ locked north"]
    assert "A hall" in bob.type("s")
    assert "A vault" in ann.type("unlock; n")


@pytest.mark.parametrize(
    ("commands", "failure", "reading"),
    [
        ("n", "go locked", "made for a brass key"),
        (f"{FETCH}; n", "go locked", "Type `unlock north`."),
        ("e; get iron; w; unlock n", "unlock no_key", "no key that fits"),
        (f"{FETCH}; unlock e", "unlock not_locked", "Nothing is locked that way."),
        (f"{FETCH}; unlock; unlock", "unlock not_locked", "Nothing is locked here."),
        (f"{FETCH}; unlock rat", "unlock no_direction", "Which way?"),
        (f"{FETCH}; use key", "equip not_a_weapon", "type `unlock`"),
        ("x door", "examine scenery", "made for a brass key"),
        ("un", "unequip unarmed", "not wielding"),
        ("o", "offer not_found", "no such treasure"),
    ],
)
def test_a_failure_has_its_cause(ann, commands, failure, reading):
    assert reading in ann.type(commands)
    assert ann.percepts[-1] == f"E fail ann86 {failure}"


@pytest.mark.parametrize(
    "command",
    ["unlock", "unlock door", "unl N with key", "unlock with brass key", "open the north door"],
)
def test_people_may_say_it_their_own_way(ann, command):
    assert "You unlock the way north." in ann.type(f"{FETCH}; {command}")


def test_no_one_flees_through_a_lock(keep):
    world = load_world(keep(), ['rooms.Hall.holds=["rat"]'])
    for seed in range(8):
        ann = Client(world.new_game(seed))
        ann.type("attack rat; flee north")
        assert ann.percepts[-1] == "E fail ann86 flee locked"
        assert "You flee east!" in ann.type("flee")


def test_monsters_keep_to_their_side_of_a_door(keep):
    settings = ["start=Yard", 'rooms.Yard.holds=["brass_key", "rat"]', "monsters.rat.roams=true"]
    ann = Client(load_world(keep(), [*settings, "wander=5", "stray=5"]).new_game(1))
    ann.type("get key; w; unlock; 600")
    arrivals = {percept.split()[-1] for percept in ann.percepts if percept.startswith("E arrive")}
    departures = {percept.split()[-1] for percept in ann.percepts if percept.startswith("E go rat")}
    assert "north" not in arrivals | departures
    assert "rat" in ann.type("unlock; n")


def test_keys_are_kept_and_an_open_door_can_be_pickled(ann):
    ann.type(f"{FETCH}; unlock")
    assert "go north" in pickle.loads(pickle.dumps(ann.game)).actions(ann.id)
    assert "brass key" in Client(ann.game, "Bob", ann.game.progress(ann.id)).type("i")


def test_maps_help_and_gymnasium_show_locks(keep, ann):
    assert "#" in ann.type("map")
    assert "#" not in ann.type(f"{FETCH}; unlock; map")
    assert "unlock [DIRECTION]" in ann.type("help")
    assert "unlock" in ann.game.header(ann.id).verbs
    assert "Hall: north needs brass_key" in load_world(keep()).plan.draw()
    env = GameEnv(keep())
    env.reset(seed=1)
    for command in ("go east", "get brass_key", "go west", "unlock north", "go north"):
        observation, *_ = env.step(env.commands.index(command))
    assert "A vault" in observation["text"]


def test_worlds_without_locks_are_as_they_were_released():
    ann = Client(load_world().new_game(1))
    header = ann.game.header(ann.id)
    assert header.world_hash == "6d2f427ab0f1f4e1"
    assert "unlock" not in header.verbs
    assert "unlock" not in ann.type("help")
    assert hashlib.sha256(as_toml(generate(40, 5)).encode()).hexdigest()[:16] == "69c43ce01192d1fd"


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("locks = { north", "locks = { west", ":10: a lock needs an exit, and Hall has no exit"),
        ('= "brass_key" }', '= "bras_key" }', ":10: [[keys]] has no key 'bras_key'. Did you mean"),
        ('["brass_key", ', "[", ":10: the lock north of Hall can never be opened: brass_key is no"),
        (
            '["rat"]',
            '["rat"]\nlocks = { south = "iron_key" }',
            ":23: the lock south of Vault traps",
        ),
        ('["rat"]', '["locked"]\n[[keys]]\nid = "locked"\ntitle = "x"', ":24: the id locked is a"),
        ('{ north = "brass_key" }', '{ east = "iron_key" }', "iron_key lies only beyond locks"),
    ],
)
def test_check_names_the_line_of_a_bad_lock(keep, old, new, complaint):
    with pytest.raises(UserError) as raised:
        load_world(keep(KEEP.replace(old, new)))
    assert complaint in str(raised.value)


def test_a_monster_may_hold_the_way_out(keep):
    text = KEEP.replace('["rat"]', '["rat"]\nlocks = { south = "iron_key" }')
    ann = Client(load_world(keep(text + 'drops = ["iron_key"]\nhealth = 1')).new_game(1))
    assert "A hall" in ann.type(f"{FETCH}; unlock; n; attack rat; 20; get iron; unlock; s")


def states(rooms, origin):
    """Every room and ring of keys that real steps lead to."""
    seen = [(origin, frozenset(rooms[origin].yields))]
    for room, ring in seen:
        for way, beyond in rooms[room].exits.items():
            state = (beyond, ring | set(rooms[beyond].yields))
            if rooms[room].locks.get(way) in {None, *ring} and state not in seen:
                seen.append(state)
    return seen


def random_layouts(count):
    random = Random(0)
    for _ in range(count):
        rooms = {}
        for room in range(5):
            exits = {"on": str((room + 1) % 5), "off": str(random.randrange(5))}
            locks = {way: random.choice("abc") for way in exits if random.random() < 0.4}
            rooms[str(room)] = Layout(exits, locks, random.sample("abc", random.randrange(3)))
        yield rooms


def test_the_proof_agrees_with_trying_every_step():
    verdicts = Counter()
    for rooms in random_layouts(1500):
        reached = states(rooms, "0")
        is_fair = all("0" in dict(states(rooms, room)) for room in rooms) and all(
            any(room == name and key in ring for room, ring in reached)
            for name, layout in rooms.items()
            for key in layout.locks.values()
        )
        assert is_fair == (not list(locksmith.mistakes(rooms, "0"))), rooms
        verdicts[is_fair] += 1
    assert min(verdicts[True], verdicts[False]) > 300


def one_hand_opens_every_door(rooms):
    """Try every step of a player who holds one key at a time, while doors stay open."""
    doors = frozenset((room, way) for room in rooms for way in rooms[room].locks)
    seen, frontier = set(), [("0", None, doors)]
    while frontier:
        room, key, shut = state = frontier.pop()
        if not shut:
            return True
        if state not in seen:
            seen.add(state)
            exits, locks, yields = rooms[room]
            shut -= {(room, way) for way in locks if locks[way] == key}
            frontier += [(exits[way], key, shut) for way in exits if (room, way) not in shut]
            frontier += [(room, other, shut) for other in (key, *yields)]
    return False


def test_what_the_proof_passes_needs_only_one_hand():
    passed = [rooms for rooms in random_layouts(1500) if not list(locksmith.mistakes(rooms, "0"))]
    assert len(passed) > 300
    assert all(map(one_hand_opens_every_door, passed))


def test_a_player_who_can_carry_one_thing_passes_two_locks_in_a_row(keep):
    text = KEEP.replace('{ south = "Hall" }', '{ south = "Hall", down = "Crypt" }')
    text = text.replace('holds = ["rat"]', 'locks = { down = "iron_key" }')
    text += '[[rooms]]\nid = "Crypt"\ntitle = "A crypt"\nexits = { up = "Vault" }'
    ann = Client(load_world(keep(text), ["capacity=1"]).new_game(1))
    assert "carry no more" in ann.type("e; get brass; get iron")
    assert "A crypt" in ann.type("w; unlock; drop brass; e; get iron; w; n; unlock; d")


def test_the_proof_visits_each_cell_of_a_long_prison_a_few_times():
    class Counting(dict):
        visits = 0

        def __getitem__(self, room):
            self.visits += 1
            return super().__getitem__(room)

    rooms = Counting()
    for n in reversed(range(2000)):
        exits = {"in": str(min(n + 1, 1999)), "out": str(max(n - 1, 0))}
        rooms[str(n)] = Layout(exits, dict.fromkeys(exits, f"key{n}"), [f"key{n}"])
    assert not list(locksmith.mistakes(rooms, "0"))
    assert rooms.visits < 10 * len(rooms)


def treasures_without(plan, lost_keys):
    drops = {monster.id: monster.drops for monster in plan.monsters}
    rooms = {
        site.id: Layout(site.exits, site.locks, {*site.holds} - lost_keys) for site in plan.rooms
    }
    found = {kind for room in locksmith._walk(rooms, plan.start) for kind in rooms[room].yields}
    return {drop for kind in found for drop in drops.get(kind, ())}, found


@pytest.mark.parametrize(("rooms", "locks"), [(2, 1), (3, 1), (5, 3), (19, 2), (17, 15), (200, 6)])
def test_the_quest_needs_every_generated_lock(keep, rooms, locks):
    for seed in range(5):
        plan = generate(rooms, seed, locks)
        assert load_world(keep(as_toml(plan))).plan == plan
        keys = {key.id for key in plan.keys}
        assert sorted(key for site in plan.rooms for key in site.locks.values()) == sorted(keys)
        assert len(keys) == locks == plan.settings.capacity - 8
        for key in keys:
            assert len(treasures_without(plan, {key})[0]) < len(plan.treasures)
        free, found = treasures_without(plan, keys)
        assert len(free) == len(plan.treasures) - locks >= (rooms > 2)
        assert found >= {weapon.id for weapon in plan.weapons}
        is_chained = any(len(keys - treasures_without(plan, {key})[1]) > 1 for key in keys)
        assert is_chained == (locks > 1)


def test_generate_says_how_many_locks_fit(tmp_path):
    command = ["mudserver", "generate", "--rooms", 6, "--out", tmp_path / "w.toml", "--locks"]
    assert "from 0 to 4 for 6 rooms" in run(*command, 5, check=False).stderr
    run(*command, 4)
    assert len(load_world(tmp_path / "w.toml").plan.keys) == 4


def own_events(keep, policy):
    world = keep(as_toml(generate(19, 3, locks=2)))
    batches = simulate(world, seed=1, policy=policy, duration=3 * 3600)
    log = [entry for batch in batches for entry in batch][1:]
    return [(p.name, *p.args[1:]) for p in log if p.kind == "E" and p.args[0] == "spock86"]


@pytest.mark.parametrize("policy", ["explorer", "hunter"])
def test_a_bot_that_knows_no_keys_gives_up_on_a_lock(keep, policy):
    events = own_events(keep, policy)
    assert events.count(("fail", "go", "locked")) < 0.01 * len(events)
    offered = {without_serial(event[1]) for event in events if event[0] == "offer"}
    assert len(offered) == (2 if policy == "hunter" else 0)


def test_the_brawlers_log_teaches_locks(keep):
    events = own_events(keep, "brawler")
    assert {("fail", "go", "locked"), ("fail", "unlock", "no_key")} <= set(events)
    assert sum(event[0] == "unlock" for event in events) >= 3
