"""What holds of the percepts whatever several players do."""

import copy
import pickle
import re
from collections import defaultdict
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from mudserver.building.generator import generate
from mudserver.catalog import load_world
from mudserver.game.dungeon.engine import Dungeon
from mudserver.game.prose import Line
from mudserver.game.world import World
from mudserver.percepts import MICROS, Header, Percept, encode, without_serial

HECTIC = "respawn=15 restock=5 decay=10 wander=10 stray=5 ambush=3 stamina=15 health=12 capacity=3"
PAPERVILLE = load_world("paperville", HECTIC.split())
CROWDED = World(replace(generate(5, seed=3), settings=PAPERVILLE.plan.settings), Header(1), Dungeon)
NAMES = ["Ann", "Bob", "goblin", "sword2", "Eve"]
STRAY_COMMANDS = [
    *("get all", "drop all", "get 2.s", "offer", "flee", "rest", "up", "attack", "attack ann"),
    *("say xyzzy", "emote xyzzy", "tell bob xyzzy", "xyzzy", "get xyzzy", "help xyzzy", "x me"),
    *("map", "who", "score", "quest", "read", "i", "help", "go xyzzy", "equip all", "g"),
]


def play(game, seed, steps, reads=False, slices=1):
    """Have players come, act and go at random. Yield the output after each thing that happens."""
    random, kept = Random(seed), {}
    for _ in range(steps):
        name = random.choice(NAMES)
        player = f"{name.lower()}86"
        if player not in game.players:
            game.join(name, reads=reads, progress=kept.pop(name, None))
        elif random.random() < 0.01:
            if keeps := random.random() < 0.5:
                kept[name] = game.progress(player)
            game.leave(player, keeps=keeps)
        else:
            commands = STRAY_COMMANDS if random.random() < 0.3 else game.actions(player)
            game.command(player, random.choice(commands))
        yield game.collect()
        began, pause = game.now, random.randrange(2 * MICROS)
        for part in range(1, slices + 1):
            game.advance(began + pause * part // slices)
            yield game.collect()


def logs(outputs):
    entries = defaultdict(list)
    for collected in outputs:
        for player, output in collected.items():
            entries[player] += [entry for entry in output if not isinstance(entry, Line)]
    return {player: encode(log) for player, log in entries.items()}


def perceivable(game, me):
    """The table in docs/bots.md, worked out from the state of the world."""
    room = me.room
    treasures = {treasure.id for treasure in game.plan.treasures}
    facts = {f"place {room.id}", f"mood {me.id} {me.mood}"}
    facts |= {f"exit {direction}" for direction in room.site.exits}
    if room.site.id == game.plan.quest.room:
        facts.add(f"accepts {room.id} treasure")
    players = [player for player in game.players.values() if player.room is room]
    facts |= {f"player {player.id}" for player in players}
    facts |= {f"resting {player.id} {room.id}" for player in players if player.resting}
    facts |= {f"wielding {player.id} {player.weapon.id}" for player in players if player.weapon}
    facts |= {f"carrying {me.id} {item}" for item in me.carried}
    facts |= {f"location {thing} {room.id}" for thing in (*room.items, *room.monsters)}
    facts |= {f"location {player.id} {room.id}" for player in players}
    wielded = [player.weapon.id for player in players if player.weapon]
    for thing in (*room.monsters, *room.items, *me.carried, *wielded):
        kind = without_serial(thing)
        sort = (
            "monster" if thing in room.monsters else "treasure" if kind in treasures else "weapon"
        )
        facts |= {f"{kind} {thing}", f"class {thing} {sort}"}
    for creature in (*players, *room.monsters.values()):
        assert creature.health > 0
        band = ("dying", "hurt", "healthy")[(3 * creature.health - 1) // creature.max_health]
        facts.add(f"health {creature.id} {band}")
        if creature.foe:
            assert creature.foe.room is room
            facts.add(f"fighting {creature.id} {creature.foe.id}")
    return facts


@pytest.mark.parametrize("world", [PAPERVILLE, CROWDED], ids=["paperville", "crowded"])
@pytest.mark.parametrize("seed", [1, 2])
def test_open_sensations_equal_what_can_be_perceived(world, seed):
    game, opened, events = world.new_game(seed), {}, set()
    for collected in play(game, seed, 4000):
        for player, output in collected.items():
            for entry in output:
                if isinstance(entry, Header):
                    opened[player] = []
                    continue
                sensation = str(entry)[2:]
                assert "xyzzy" not in sensation
                if entry.kind == "+":
                    assert sensation not in opened[player]
                    opened[player].append(sensation)
                elif entry.kind == "-":
                    opened[player].remove(sensation)
                elif entry.kind == "E":
                    events.add(entry.name)
        for player in game.players.values():
            assert set(opened[player.id]) == perceivable(game, player)
            assert [str(percept)[2:] for percept in game.sensations(player.id)] == opened[player.id]
    assert events >= {
        "arrive",
        "decay",
        "die",
        "flee",
        "leave",
        "rested",
        "revive",
        "spawn",
        "tired",
    }


def test_each_instant_runs_attempt_events_ends_beginnings():
    for log in logs(play(CROWDED.new_game(5), 5, 3000)).values():
        for episode in log.decode().split("percept_log")[1:]:
            instants = defaultdict(str)
            for time, kind in re.findall(r'"t":([^,]+),"kind":"(.)"', episode):
                instants[float(time)] += kind
            assert list(instants) == sorted(instants)
            assert all(re.fullmatch(r"A?E*-*\+*", kinds) for kinds in instants.values())


def test_listed_actions_succeed_and_everyone_present_perceives_them():
    game, random = CROWDED.new_game(6), Random(6)
    for _ in play(game, 6, 1500):
        player = random.choice(list(game.players.values()))
        present = set(player.room.players)
        action = random.choice(game.actions(player.id))
        assert without_serial(action) in CROWDED.plan.commands()
        game.command(player.id, action)
        output = game.collect()
        attempt = output[player.id][0]
        assert (attempt.kind, attempt.name) == ("A", action.split()[0])
        assert all(percept.name != "fail" for percept in output[player.id])
        witnesses = {other for other, percepts in output.items() if attempt in percepts}
        assert witnesses == ({player.id} if attempt.name in ("look", "consider") else present)


@given(st.sampled_from([*PAPERVILLE.new_game(0).verbs(), "", "g"]), st.text(max_size=30))
def test_any_line_gives_one_attempt_and_leaks_nothing(verb, words):
    game = PAPERVILLE.new_game(0)
    player = game.join("Ann", reads=True)
    game.collect()
    game.command(player, f"{verb} {words}q")
    output = game.collect()[player]
    percepts = [entry for entry in output if isinstance(entry, Percept)]
    assert [percept.kind for percept in percepts].count("A") == 1
    assert all(re.fullmatch(r"[AE+-]( \w+)+", str(percept), re.ASCII) for percept in percepts)
    assert all(str(entry).isprintable() for entry in output)


def test_percepts_depend_on_neither_the_clock_nor_who_reads():
    plain = logs(play(PAPERVILLE.new_game(7), 7, 2000))
    assert logs(play(PAPERVILLE.new_game(7), 7, 2000, reads=True, slices=7)) == plain
    assert logs(play(PAPERVILLE.new_game(8), 7, 2000)) != plain


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda game: pickle.loads(pickle.dumps(game))])
@pytest.mark.parametrize("world", [PAPERVILLE, World(generate(2000, 1), Header(1), Dungeon)])
def test_a_copy_plays_on_as_the_original_does(world, clone):
    game = world.new_game(9)
    logs(play(game, 9, 500))
    twin = clone(game)
    assert logs(play(twin, 10, 500)) == logs(play(game, 10, 500))


def test_the_world_stays_the_same_size_over_weeks():
    game, sizes = load_world().new_game(11), []
    for day in range(21):
        logs(play(game, day, 600))
        for player in list(game.players):
            game.leave(player)
        game.advance(game.now + 86_400 * MICROS)
        game.collect()
        sizes.append(len(pickle.dumps(game)))
    assert max(sizes) < 1.05 * min(sizes)
    present = [thing for room in game.rooms.values() for thing in (*room.items, *room.monsters)]
    assert sorted(map(without_serial, present)) == sorted(
        kind for room in game.plan.rooms for kind in room.holds
    )


def test_no_thing_or_room_has_a_players_identifier():
    game = World(generate(400, 1), Header(1), Dungeon).new_game(0)
    names = [
        name for room in game.rooms.values() for name in (room.id, *room.items, *room.monsters)
    ]
    assert len(set(names)) == len(names) > 586
    assert not any(name.endswith("86") for name in names)
