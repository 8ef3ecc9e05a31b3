import json

import pytest

import review
from mudserver.common.errors import UserError
from mudserver.percepts import Header, encode
from tests.support import percept, run

PRESENT = ["+ player bob86", "+ player ann86", "+ player ann286", "+ troll troll3"]
ROUND = ["A go bob86 up", "A go ann86 west", "A strike ann86", "A go troll3 up", "A rest ann86"]
ANNS = {"predict": "actions", "player": "ann86"}


def log(player="bob86", more=()):
    texts = [*PRESENT, *more, *ROUND * 10]
    return [Header(1, player, automatic=("strike",)), *map(percept, texts)]


@pytest.mark.parametrize("name", ["ann86", "ann", "Ann"])
def test_only_that_players_commands_are_predicted(name):
    scored = review.score_percepts(log(), "vomm:order=1", predict="actions", player=name)
    assert [*map(str, scored.percept)] == ["A go ann86 west", "A rest ann86"] * 10
    assert scored.probability.iloc[-1] == 1


def test_it_holds_under_every_self_and_in_a_view_of_a_stream():
    stream = review.read(log() + log("ann86") + log("cy86"))
    later = stream[len(log()) :]
    scored = review.score_percepts(later, "vomm:order=1", folds=2, identity="kind", **ANNS)
    assert {*map(str, scored.percept)} == {"A go ann west", "A rest ann"}
    assert len(scored) == 40


def test_a_model_of_one_player_can_be_tried_on_another():
    model = review.predictor("vomm:order=1")
    habit = [percept(text) for text in ("A go cy86 west", "A rest cy86") * 10]
    review.score([Header(1, "cy86"), *habit], model, predict="actions")
    assert review.score_percepts(log(), model, **ANNS).probability[1:].min() == 1


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ({"predict": "actions", "player": "zed"}, "no zed .* players: ann286, bob86, ann86$"),
        ({"predict": "actions", "player": "ann"}, "several .* players: ann286, ann86$"),
        ({"player": "ann86"}, "give --predict actions"),
    ],
)
def test_a_mistake_names_the_players(options, complaint):
    with pytest.raises(UserError, match=complaint):
        review.score(log(more=["A rest ann286"]), "vomm", **options)


def test_the_command_takes_it(tmp_path):
    (tmp_path / "log.jsonl").write_bytes(encode(log()))
    options = "--predict", "actions", "--player", "ann", "--model", "vomm", "--json"
    (scores,) = json.loads(run("review", "run", tmp_path / "log.jsonl", *options).stdout)["runs"]
    assert scores["percepts"] == scores["by_origin"]["own"]["percepts"] == 20
