from collections import Counter
from random import Random

import pytest

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept
from tests.support import percept
from wanderer.policies import Player
from wanderer.simulate import simulate


def commands(*percepts, **header):
    policy = Player(None).begin(Header(1, "ann86", game="anyone's", **header), Random(1))
    for text in percepts:
        policy.perceive(percept(text))
    return Counter(policy.act() for _ in range(2000))


def test_an_argument_is_a_word_of_an_open_one_word_sensation():
    drawn = commands(
        *("+ block a", "+ block b", "+ block c", "- block c", "+ block d e", "E block f"),
        usage=("stack block block", "go exit", "rest"),
    )
    assert drawn.keys() == {"stack a a", "stack a b", "stack b a", "stack b b", "rest"}
    assert 900 < drawn["rest"] < 1100


def test_a_star_is_any_word_for_as_long_as_some_sensation_has_it():
    drawn = commands("+ on a b", "+ clear a", "+ up c", "- on a b", "- ghost d", usage=("take *",))
    assert drawn.keys() == {"take clear", "take a", "take up", "take c"}


def test_with_no_usage_a_verb_takes_no_argument_or_any_word():
    assert commands("+ lit", verbs=("rub",)).keys() == {"rub", "rub lit"}


def test_with_no_candidates_it_gives_a_bare_verb():
    assert commands(usage=("go exit", "take *")).keys() == {"go", "take"}


def test_a_header_with_no_commands_is_refused():
    with pytest.raises(UserError, match="no usage or verbs"):
        commands()


def test_it_plays_the_wumpus_world():
    log = [e for batch in simulate("wumpus", seed=1, policy="random", games=200) for e in batch]
    events = {entry.name for entry in log if isinstance(entry, Percept) and entry.kind == "E"}
    assert log[0].policy == "random"
    assert events >= {"go", "grab", "climb", "die", "miss"}
