from collections import Counter

import pytest

from mudserver.building.generator import as_toml, generate
from mudserver.catalog import load_world
from mudserver.percepts import without_serial
from wanderer.simulate import simulate


@pytest.fixture(params=["paperville", "generated"])
def world(request, tmp_path):
    if request.param == "paperville":
        return "paperville"
    (tmp_path / "world.toml").write_text(as_toml(generate(40, seed=5)))
    return tmp_path / "world.toml"


def percepts(world, policy, hours, settings=()):
    batches = simulate(world, seed=2, policy=policy, duration=3600 * hours, settings=settings)
    return [entry for batch in batches for entry in batch][1:]


def own_events(log):
    return Counter(p.name for p in log if p.kind == "E" and p.args[0] == "spock86")


def test_the_random_bot_does_a_bit_of_everything():
    events = own_events(percepts("paperville", "random", 6))
    assert events.keys() >= {"go", "get", "drop", "equip", "hit", "flee", "die", "tired", "feisty"}


def test_the_brawler_kills_with_every_weapon_and_is_seldom_idle():
    log, weapon, pairs = percepts("paperville", "brawler", 24), None, set()
    for p in log:
        if p.name == "wielding":
            weapon = without_serial(p.args[1]) if p.kind == "+" else None
        elif weapon and p.name == "hit" and p.args[0] == "spock86":
            pairs.add((weapon, without_serial(p.args[1])))
    commands = Counter(p.name for p in log if p.kind == "A" and p.args[0] == "spock86")
    del commands["strike"]
    header, _ = next(simulate(seed=2, percepts=1))
    deeds = sum(commands[verb] for verb in header.verbs)
    assert len(pairs) == 6 * 6
    assert sum(p.name == "die" and p.args != ("spock86",) for p in log) >= 100
    assert own_events(log)["offer"] > 50
    assert deeds > 0.85 * commands.total()


def test_the_explorer_soon_sees_every_room(world):
    rooms = len(load_world(world).plan.rooms)
    arrivals = [
        p.args for p in percepts(world, "explorer", 1) if p.kind == "+" and p.name == "place"
    ]
    assert len(set(arrivals[: 5 * rooms])) == len(set(arrivals[-12 * rooms :])) == rooms


def test_the_explorer_is_not_caught_by_an_exit_that_leads_back():
    log = percepts("paperville", "explorer", 0.2, ["rooms.Paperville.exits.down=Paperville"])
    assert len({p.args for p in log if p.name == "place"}) == 19


def test_the_hunter_learns_each_weapon_and_completes_the_quest(world):
    log = percepts(world, "hunter", 3)
    blows = [p for p in log if p.name == "hit" and p.args[0] == "spock86"]
    late = blows[len(blows) // 2 :]
    mighty = [without_serial(p.args[1]) for p in late if p.args[2] == "mighty"]
    assert any(p.args[2] == "weak" for p in blows)
    assert len(mighty) > 0.95 * len(late)
    assert set(mighty) == {monster.id for monster in load_world(world).plan.monsters}
    assert own_events(log)["triumph"] == 1


def test_the_hunter_retreats_when_hurt():
    events = own_events(percepts("paperville", "hunter", 3, ["advantage=2"]))
    assert events["flee"] > 30
    assert events["rest"] > 30
    assert events["die"] < events["flee"] / 10
