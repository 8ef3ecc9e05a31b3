"""What a model learns from one player holds for another, whatever each is called."""

import json
from functools import cache

import numpy as np
import pytest
from msgspec import structs

import review
from benchmarks.play import played
from mudserver.percepts import Header
from review.core.stream import Stream
from review.predictors.commentary import commentate
from review.predictors.specs import MODELS
from tests.support import percept

pytestmark = pytest.mark.filterwarnings("ignore:.*were cut short")


@cache
def play(name, seed):
    header, *percepts = played("hunter", seed, hours=0.1)
    return structs.replace(header, player=name), *(
        structs.replace(it, args=tuple(name if word == header.player else word for word in it.args))
        for it in percepts
    )


class Follower:
    def __init__(self):
        self.after, self.last = {}, None

    def predict(self):
        return {self.after[self.last]: 1.0} if self.last in self.after else {}

    def learn(self, came):
        self.after[self.last] = self.last = came

    def observe(self, came):
        self.last = came


@pytest.mark.parametrize("model", [*MODELS, Follower])
@pytest.mark.parametrize("view", [{}, {"predict": "actions", "identity": "kind"}])
def test_another_player_is_scored_the_same_under_any_names(model, view):
    alike, unlike = (
        review.score(play(bot, 1), model, test=play(person, 2), **view).iloc[0]
        for bot, person in (("spock86", "spock86"), ("zed3", "ann86"))
    )
    assert alike.average_probability == unlike.average_probability > 0
    assert (alike.accuracy, alike.by_origin) == (unlike.accuracy, unlike.by_origin)


@pytest.mark.parametrize("spec", ["vomm:order=2", "hybrid"])
def test_a_model_speaks_of_the_present_player_even_once_it_is_saved(spec, tmp_path):
    answers = []
    for name in "spock86", "ann86":
        header, *percepts = play(name, 2)
        model, columns = review.predictor(spec), {}
        model.replay(Stream.of([*play("spock86", 1), header, *percepts[:-50]]), trace=columns)
        trace = [*zip(*columns.values(), strict=True)]
        review.save(model, tmp_path / name)
        model = review.load(tmp_path / name)
        for came in percepts[-50:]:
            trace += model.probability(came), [*map(str, model.predict(3))], model.explain(came)
            model.learn(came)
        futures = model.forecast(10, after=["A go SELF west"], wait=True, samples=5).futures
        trace += [[*map(str, future)] for future in futures]
        answers.append(json.dumps(trace[len(play("spock86", 1)) - 1 :]))
    assert "spock86" not in answers[1]
    assert answers[0].replace("spock86", "ann86") == answers[1]


def test_the_first_player_is_somebody_else_in_the_next_ones_log():
    model = review.predictor("vomm:order=0")
    model.begin_episode(Header(1, "spock86"))
    model.learn(percept("E wave spock86"))
    model.begin_episode(Header(1, "ann86"))
    assert model.probability(percept("E wave ann86")) == 1
    assert model.probability(percept("E wave spock86")) == 0


@pytest.mark.parametrize("spec", ["vomm:order=2", "hybrid"])
def test_a_replay_names_each_episodes_own_player(spec):
    stream = Stream.of([*play("spock86", 1), *play("ann86", 2)])
    told = commentate(lambda: review.predictor(spec), stream, None, lambda steps: None)
    assert np.array_equal(told.outcomes, review.predictor(spec).replay(stream)[0][:, 0])
    later = str(told.favourites[told.missed.searchsorted(len(play("spock86", 1))) :])
    assert "ann86" in later and "spock86" not in later
