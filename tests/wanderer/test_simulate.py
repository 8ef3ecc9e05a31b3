import os

import pytest
from msgspec.structs import replace

from mudserver.common.durations import seconds
from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept, read_log
from tests.support import run
from wanderer.simulate import simulate

OWN_POLICY = """
class Pacer:
    def __init__(self, player, random): self.turns = 0
    def perceive(self, percept): pass
    def pause(self): return 10
    def act(self):
        self.turns += 1
        return "north" if self.turns % 2 else "south"

class Mute(Pacer):
    def act(self): return None
"""


def log(*world, **options):
    return [entry for batch in simulate(*world, seed=1, **options) for entry in batch]


@pytest.mark.parametrize("policy", ["random", "brawler", "hunter", "explorer"])
def test_a_seed_gives_the_same_bytes_in_any_process(tmp_path, policy):
    paths = [tmp_path / "1.jsonl.gz", tmp_path / "2.jsonl.gz"]
    for path in paths:
        options = ["--duration", "1h", "--seed", 3, "--policy", policy, "--out", path]
        run("wanderer", "simulate", *options, env={**os.environ, "PYTHONHASHSEED": path.name[0]})
    assert paths[0].read_bytes() == paths[1].read_bytes()


def test_it_stops_at_the_first_limit():
    hour = log(duration=3600)
    assert 3590 < hour[-1].t <= 3600
    assert log(duration=3600, percepts=4500)[1:] == hour[1:4501]
    assert log(duration=3600, percepts=10**6)[1:] == hour[1:]


def test_each_game_is_an_episode():
    games = log("wumpus", games=30)
    assert sum(isinstance(entry, Header) for entry in games) == 30
    assert log("wumpus", games=31)[: len(games) + 1][-1] == replace(games[0], simulation=None)


def test_a_log_is_added_to_but_never_overwritten(tmp_path):
    command = [
        "wanderer",
        "simulate",
        "--percepts",
        50,
        "--set",
        "decay=9",
        "--out",
        tmp_path / "log",
    ]
    run(*command)
    assert "--append" in run(*command, check=False).stderr
    run(*command, "--append")
    entries = list(read_log(tmp_path / "log"))
    first, second = entries[0], entries[51]
    assert (first.policy, first.settings, len(entries)) == ("random", ("decay=9",), 102)
    assert first.seed != second.seed


def test_a_users_own_policy(tmp_path):
    (tmp_path / "mine.py").write_text(OWN_POLICY)
    command = ["wanderer", "simulate", "--duration", "35s", "--policy"]
    run(*command, "mine:Pacer", "--out", "log", cwd=tmp_path)
    percepts = [entry for entry in read_log(tmp_path / "log") if isinstance(entry, Percept)]
    steps = [(percept.t, percept.args[1]) for percept in percepts if percept.kind == "A"]
    assert steps == [(10, "north"), (20, "south"), (30, "north")]
    assert "not None" in run(*command, "mine:Mute", "--out", "no", cwd=tmp_path, check=False).stderr
    assert not (tmp_path / "no").exists()


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({}, "give --duration, --percepts or --moves"),
        ({"percepts": 0}, "more than 0"),
        ({"games": 3}, "never ends"),
        ({"percepts": 1, "policy": "hunted"}, "choose random, brawler"),
        ({"percepts": 1, "policy": "nowhere:Bot"}, "cannot load"),
        ({"percepts": 1, "policy": "hunter", "world": "wumpus"}, "cannot play wumpus"),
    ],
)
def test_mistakes_are_raised_before_any_play(options, complaint):
    with pytest.raises(UserError, match=complaint):
        simulate(seed=1, **options)


@pytest.mark.parametrize(
    ("policy", "complaint"),
    [("builtins:object", r"must take \(player, random\)"), ("builtins:slice", "pause and act")],
)
def test_a_policy_of_the_wrong_shape(policy, complaint):
    with pytest.raises(UserError, match=complaint):
        log(policy=policy, percepts=1)


@pytest.mark.parametrize("duration", ["", "0", "-1h", "soon", "5ms", "1y", "nan", "1h30"])
def test_a_bad_duration(duration):
    with pytest.raises(UserError, match="such as 90s"):
        seconds(duration)
