import pytest

from mudserver.common.errors import UserError
from mudserver.percepts import Percept
from mudserver.percepts.pattern import Pattern

BLOW = Percept(0, "E", "hit", ("ann", "troll[5]", "Red Pen"))


@pytest.mark.parametrize(
    "text",
    ["E", "* hit", "E hit SELF", "E h*t * t*l*]", "E hit ann troll[5] 'Red Pen'", " E  hit *n*n* "],
)
def test_these_match(text):
    assert Pattern(text, "ann").matches(BLOW)


@pytest.mark.parametrize(
    "text", ["A hit", "E hi", "E hit troll*", "E hit * troll5", "E hit an*nn", "E hit * * * *"]
)
def test_these_do_not(text):
    assert not Pattern(text, "ann").matches(BLOW)


def test_another_symbol_is_an_event():
    assert Pattern("E 'git p*'").matches("git pull")


@pytest.mark.parametrize("text", ["", "hit ann", "E 'hit", "E hit SELF", "E " + "*" * 10_000, None])
def test_mistakes_are_refused(text):
    with pytest.raises(UserError):
        Pattern(text)
