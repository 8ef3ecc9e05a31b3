"""Series of worlds, several bots, changes in mid-run, and repeating a run."""

import json
import os
from collections import Counter
from pathlib import Path

import pytest

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.percepts import Header, encode, read_log
from tests.support import ROOT, run
from tests.wanderer.games import Metronome
from wanderer import series, simulate
from wanderer.cli import app

DICE, METRONOME, WANTING, LEARNING = (
    f"tests.wanderer.games:{name}" for name in ("Dice", "Metronome", "wanting", "learning")
)
CAVE = 'format = 1\ngame = "wumpus"\nname = "{}"\n'


@pytest.fixture(autouse=True)
def caves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "b", "a", "c":
        Path(f"{name}.toml").write_text(CAVE.format(name))


def wanderer(line, *more):
    command, given, _ = app.parse_args(["simulate", *line.split(), *more], exit_on_error=False)
    command(*given.args, **given.kwargs)


def episodes(batches):
    found = []
    for entry in (entry for batch in batches for entry in batch):
        found.append([entry]) if isinstance(entry, Header) else found[-1].append(entry)
    return found


def logs(*world, **options):
    rounds = list(simulate(*world, seed=1, **options))
    return {name: episodes(each[name] for each in rounds) for name in options["bots"]}


def commands(episode):
    header, *percepts = episode
    own = (each for each in percepts if each.kind == "A" and each.args[0] == header.player)
    return [each for each in own if each.name not in header.automatic]


def test_a_series_goes_round_in_order_and_loads_each_world_once(monkeypatch):
    loads = []
    monkeypatch.setattr(series, "load_world", lambda *it: loads.append(it) or load_world(*it))
    once = episodes(simulate(["c.toml", "*.toml"], seed=1))
    assert [episode[0].world for episode in once] == [*"cabc"]
    assert len(loads) == 3
    headers = [episode[0] for episode in episodes(simulate("*.toml", seed=1, games=7))]
    assert [header.world for header in headers] == [*"abcabca"]
    assert [header.simulation is None for header in headers] == [False] + [True] * 6


@pytest.mark.parametrize(
    ("domain", "options"),
    [
        ("domain.pddl", "--world *.pddl"),
        ("domain.pddl", "--world domain.pddl p1.pddl p2.pddl"),  # as a shell expands it
        ("lamp.pddl", "--world *.pddl --set domain=lamp.pddl"),
    ],
)
def test_a_wildcard_passes_over_the_domain(domain, options):
    action = "(:action rub :parameters () :precondition (and) :effect (lit))"
    Path(domain).write_text(f"(define (domain lamp) (:predicates (lit)) {action})")
    for name in "p1", "p2":
        problem = f"(define (problem {name}) (:domain lamp) (:init) (:goal (lit)))"
        Path(f"{name}.pddl").write_text(problem)
    wanderer(f"{options} --out log")
    assert ["E win spock86" in map(str, game) for game in episodes([read_log("log")])] == [True] * 2


def test_each_game_has_a_seed_of_its_own_which_lays_it_out():
    runs = [episodes(simulate("*.toml", seed=seed, games=20)) for seed in (1, 2)]
    assert len({episode[0].seed for run in runs for episode in run}) == 40
    for header, *percepts in runs[0]:
        game = load_world(f"{header.world}.toml").new_game(header.seed)
        player = game.join("spock")
        opening = game.sensations(player)
        assert percepts[: len(opening)] == opening


def test_moves_cut_a_game_short_and_it_just_stops():
    games = episodes(simulate(DICE, seed=1, moves=3, games=60))
    won = [game for game in games if game[-1].name == "win"]
    assert len(games) == 60
    assert 0 < len(won) < 60
    assert {len(commands(game)) for game in won} == {1, 2, 3}
    assert {len(commands(game)) for game in games if game[-1].name != "win"} == {3}
    assert len(episodes(simulate("paperville", seed=1, moves=5))) == 1


def test_limits_count_over_the_whole_series():
    games = episodes(simulate(seed=1, policy=Metronome, moves=10, duration=35.5))
    assert [len(commands(game)) for game in games] == [10, 10, 10, 5]
    assert {commands(game)[0].t for game in games} == {1}
    assert (
        sum(len(game) - 1 for game in episodes(simulate("*.toml", seed=1, percepts=5000))) == 5000
    )


def test_one_factory_plays_every_game_and_is_told_of_no_change():
    def factory(player, random):
        return Metronome(player, random)

    told = []
    factory.begin = told.append
    list(simulate(seed=1, policy=factory, moves=2, games=3, at=["1s:respawn=5"]))
    assert len(told) == 3
    assert {(each.world_hash, each.settings, each.simulation) for each in told} == {
        (load_world().header.world_hash, (), None)
    }


@pytest.mark.parametrize("moves", [None, 7])
def test_a_change_comes_on_time_unannounced_and_stays(moves):
    at = ["200s:high=2", "100s:low=4", "100s:high=4", "200s:low=2"]
    games = episodes(simulate(DICE, seed=1, duration=300, moves=moves, settings=["high=1"], at=at))
    began, faces = 0, set()
    for _, *percepts in games:
        faces |= {((began + it.t) // 100, it.args[1]) for it in percepts if it.kind == "E"}
        began += percepts[-1].t if percepts else 0
    assert faces == {(0, "1"), (1, "4"), (2, "2")}
    assert (len(games) == 1) == (moves is None)


def test_a_change_that_never_came_is_mentioned():
    with pytest.warns(UserWarning, match="before the change at 12h"):
        list(simulate(DICE, seed=1, at="12h:low=2"))


def test_bots_see_each_other_and_draw_lots_for_a_shared_moment():
    seen = logs(bots=dict.fromkeys(["ann", "bob", "cy"], Metronome), moves=300)
    orders = {
        tuple(each.args[0] for each in game[1:] if (each.kind, each.name) == ("E", "say"))
        for (game,) in seen.values()
    }
    assert [len(commands(game)) for (game,) in seen.values()] == [300] * 3
    (order,) = orders
    assert all(75 < count < 125 for count in Counter(order[::3]).values())


@pytest.mark.parametrize("world", ["wumpus", "*.toml"])
def test_limits_count_for_each_bot(world):
    bots = {"ann": "wumpus", "bob": "wumpus", "cy": "random"}
    played = logs(world, bots=bots, games=9)
    assert {len(games) for games in played.values()} == {9}
    assert {game[-1].name for games in played.values() for game in games} <= {"climb", "die"}
    assert len({games[0][0].policy_seed for games in played.values()}) == 3
    for games in logs(world, bots=bots, percepts=5000).values():
        assert sum(len(game) - 1 for game in games) == 5000


def test_options_go_to_the_bots_that_take_them():
    options = {"want": ["E win SELF"], "learn": [Path("a.toml")]}
    bots = {"ann": WANTING, "bob": LEARNING, "cy": "random"}
    first, second = (game[0] for game in logs(bots=bots, options=options, moves=1, games=2)["cy"])
    assert first.want == second.want == ("E win SELF",)
    assert ([each.name for each in first.learn], second.learn) == (["a.toml"], ())
    with pytest.raises(UserError, match="--avoid needs a policy that takes it"):
        logs(bots=bots, options=options | {"avoid": ["E die"]}, moves=1)


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("--world wumpus --world none*", "no world none"),
        ("--world paperville --world wumpus --duration 1h", "never ends: give --moves"),
        ("--world wumpus --world paperville --moves 5 --policy hunter", "cannot play wumpus"),
        ("--moves 0", "--moves must be more than 0"),
        ("--moves 1 --at respawn=5", "write TIME:KEY=VALUE"),
        ("--moves 1 --at soon:respawn=5", "--at soon: give a time"),
        ("--moves 1 --at 1h:respwan=5", "--at cannot change paperville.*respwan"),
        ("--moves 1 --at 1h:name=other", "--at cannot change paperville"),
        ("--duration 1h --at 1h:respawn=5", "before the end"),
        ("--moves 1 --bot ann", "write NAME=POLICY"),
        ("--moves 1 --bot ../ann=random", "A name is a letter"),
        ("--moves 1 --bot ann=random --bot Ann=hunter", "a name of its own"),
        ("--moves 1 --bot ann=random --policy hunter", "not both"),
        ("--moves 1 --bot ann=random --bot b=random", "toml exists"),
        ("--repeat a.toml", "not a percept or a header"),
        ("--repeat a.toml --seed 0", "takes its options from the log"),
    ],
)
def test_a_mistake_is_named_and_leaves_no_file(line, complaint):
    with pytest.raises(UserError, match=complaint):
        wanderer(line, "--out", "{name}.toml")
    assert sorted(map(str, Path().iterdir())) == ["a.toml", "b.toml", "c.toml"]


def test_bytes_that_are_not_text_are_spelled_out_in_a_header():
    def factory(avoid):
        return Metronome

    batch = next(simulate(seed=1, moves=1, policy=factory, options={"avoid": "E \udcff"}))
    assert json.loads(encode(batch[:1]))["avoid"] == ["E \\udcff"]


def test_several_bots_need_several_logs():
    with pytest.raises(UserError, match="a log of its own"):
        wanderer("--moves 1 --bot ann=random --bot bob=random --out log")


def test_a_series_too_long_for_a_header_is_refused():
    with pytest.raises(UserError, match="a header's limit"):
        simulate(["a.toml"] * 12_000, seed=1)


def test_a_header_alone_gives_the_same_bytes_in_another_process():
    line = "--bot ann=hunter --bot bob=random --moves 200 --duration 1h --set decay=9"
    wanderer(f"{line} --at 20m:respawn=5 --out {{name}}.jsonl")
    Path("header").write_bytes(Path("bob.jsonl").read_bytes().partition(b"\n")[0])
    environment = {**os.environ, "PYTHONHASHSEED": "1"}
    run("wanderer", "simulate", "--repeat", "header", "--out", "new-{name}", env=environment)
    wanderer("--repeat header --out one")
    for old, new in ("ann.jsonl", "new-ann"), ("bob.jsonl", "new-bob"), ("bob.jsonl", "one"):
        assert Path(old).read_bytes() == Path(new).read_bytes()


def test_random_play_is_the_same_whatever_the_hash_seed():
    for name in "12":
        options = "--world", "wumpus", "--policy", "random", "--games", 20, "--seed", 1
        run(
            "wanderer",
            "simulate",
            *options,
            "--out",
            name,
            env=os.environ | {"PYTHONHASHSEED": name},
        )
    assert Path("1").read_bytes() == Path("2").read_bytes()


@pytest.mark.parametrize(("file", "option"), [("a.toml", "--world"), ("b.toml", "--learn")])
def test_a_file_that_is_missing_moved_or_changed(file, option):
    again = f"--repeat log --policy {LEARNING}"
    files = f"--world={Path.cwd() / 'a.toml'}", f"--learn={Path.cwd() / 'b.toml'}"
    wanderer(f"--policy {LEARNING} --moves 5 --out log", *files)
    assert os.fsencode(Path.cwd()) not in Path("log").read_bytes()
    moved = Path(file).rename("moved.toml")
    with pytest.raises(UserError, match=f"{file}, which is missing.*{option}"):
        wanderer(f"{again} --out new")
    wanderer(f"{again} {option} {moved} --out new")
    assert Path("new").read_bytes() == Path("log").read_bytes()
    moved.write_text(CAVE.format("other"))
    with pytest.raises(UserError, match=r"moved\.toml has changed"):
        wanderer(f"{again} {option} {moved} --out newer")


def test_files_are_found_beside_the_log(monkeypatch, tmp_path):
    wanderer("--world *.toml --out log")
    monkeypatch.chdir(ROOT)
    wanderer("--repeat", str(tmp_path / "log"), "--out", str(tmp_path / "new"))
    assert (tmp_path / "new").read_bytes() == (tmp_path / "log").read_bytes()


def test_code_is_repeated_once_the_user_has_named_it():
    wanderer(f"--world {DICE} --world a.toml --policy {METRONOME} --moves 3 --out log")
    wanderer(f"--repeat log --world {DICE} --policy {METRONOME} --out new")
    assert Path("new").read_bytes() == Path("log").read_bytes()


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"worlds": [{"name": "trap:Game", "digest": ""}]}, "add --world trap:Game"),
        ({"bots": [["ann", "trap:Bot"]]}, "add --policy trap:Bot"),
        ({"bots": [["../ann", None]]}, "A name is a letter"),
        ({"at": ["1s:game=trap:Game"]}, "--at cannot change"),
        ({"worlds": [{"name": os.devnull, "digest": ""}]}, "missing"),
        ({"worlds": []}, "at least one world"),
        ({"games": -1}, "more than 0"),
    ],
)
def test_a_strangers_header_runs_no_code(keys, complaint):
    Path("trap.py").write_text("open('sprung', 'w').close()")
    wanderer("--world wumpus --out log")
    header = json.loads(Path("log").read_text().partition("\n")[0])
    header["simulation"] |= keys
    Path("log").write_text(json.dumps(header))
    with pytest.raises(UserError, match=complaint):
        wanderer("--repeat log --out {name}")
    assert not Path("sprung").exists()


def test_a_policy_that_only_python_could_give_is_not_passed_off_as_ours():
    class Hunter(Metronome):
        pass

    header = next(simulate(seed=1, policy=Hunter, moves=1))[0]
    Path("log").write_bytes(encode([header]))
    with pytest.raises(UserError, match="only its Python program"):
        wanderer("--repeat log --out new")
