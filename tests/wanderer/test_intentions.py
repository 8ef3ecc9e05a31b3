"""A policy's intention reaches its log, and nothing that learns."""

from itertools import chain

import pytest

import review
from mudserver.percepts import Header, Intended, Percept, encode, read_log
from review.core.stream import Stream
from wanderer import simulate
from wanderer.intentions import Intentions
from wanderer.policies.brawler import Brawler


class Telling(Brawler):
    """Gives its command as its intention, except when it walks."""

    def perceive(self, percept):
        assert type(percept) is Percept
        super().perceive(percept)

    def act(self):
        command = super().act()
        self.intention = None if command.startswith("go") else command
        return command


def played(policy, **limits):
    return [*chain.from_iterable(simulate(seed=3, policy=policy, **limits))]


def test_only_a_bots_own_commands_keep_intentions():
    run = [*simulate(seed=3, bots={"ann": Telling, "bob": "brawler"}, duration=900)]
    (header, *ann), bob = ([it for each in run for it in each[name]] for name in ("ann", "bob"))
    attempts = [it for it in ann if it.kind == "A" and it.args[0] == header.player]
    assert {"strike", "go", "get"} <= {it.name for it in attempts}
    told = [it for it in attempts if it.name not in ("go", *header.automatic)]
    assert [it.intention.split()[0] for it in told] == [it.name for it in told]
    assert sum(isinstance(it, Intended) for it in ann) == len(told)
    assert b"intention" not in encode(bob)


def test_an_intention_changes_nothing_else(tmp_path):
    told, silent = played(Telling, percepts=5000), played(Brawler, percepts=5000)
    assert told[1:] == silent[1:]
    (log := tmp_path / "log.jsonl").write_bytes(encode(told))
    assert encode([*read_log(log)][1:]) == encode(silent[1:])
    assert encode([*read_log(log, intentions=True)]) == log.read_bytes()
    model = review.predictor("vomm")
    for percept in told[1:]:
        model.learn(percept)
    assert {*map(type, [*model.alphabet, *Stream.of(told).alphabet])} == {Percept}


@pytest.mark.parametrize(
    ("intention", "kept"),
    [
        ("x" * 2_000_000, "x" * 399 + "…"),
        ("\0" * 400, (r"\x00" * 100)[:399] + "…"),
        ("a\n\x1b[2J\ud800\u202e", r"a\n\x1b[2J\ud800\u202e"),
        ('{"percept_log":1}', '{"percept_log":1}'),
        ("percept_log", "percept_log"),
        (7, "7"),
    ],
    ids=range(6),
)
def test_an_odd_intention_leaves_the_log_readable(tmp_path, intention, kept):
    policy = type("Odd", (Brawler,), {"intention": intention})
    (log := tmp_path / "log.jsonl").write_bytes(encode(played(policy, moves=3)))
    entries = read_log(log, intentions=True)
    assert [it.intention for it in entries if isinstance(it, Intended)] == [kept] * 3


def test_an_intention_that_is_not_text_is_an_unknown_key(tmp_path):
    line = '{"t":0,"kind":"A","name":"go","args":["me"],"intention":[1]}'
    (log := tmp_path / "log.jsonl").write_text(f'{{"percept_log":1}}\n{line}\n')
    assert [*map(type, read_log(log, intentions=True))] == [Header, Percept]


def test_commands_in_flight_keep_their_own_intentions():
    intentions = Intentions(Header(1, "me"))
    intentions.waiting += "first", "", "third"
    walk = Percept(0, "A", "go", ("me",))
    marked = [getattr(intentions.marked(walk), "intention", None) for _ in range(4)]
    assert marked == ["first", None, "third", None]
