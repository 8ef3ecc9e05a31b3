import json
from collections import Counter, defaultdict

import pytest

import review
from mudserver.common.errors import UserError
from tests.support import percept, run, write_log

WORDS = [str(number**2 % 101 % 5) for number in range(300)]


class Markov:
    def __init__(self):
        self.followers, self.last = defaultdict(Counter), None

    def predict(self):
        counts = self.followers.get(self.last) or self.followers["any"]
        return {symbol: count / counts.total() for symbol, count in counts.items()}

    def learn(self, symbol):
        self.followers[self.last][symbol] += 1
        self.followers["any"][symbol] += 1
        self.last = symbol


class FullMarkov(Markov):
    def observe(self, symbol):
        self.last = symbol

    def begin_episode(self):
        self.last = None

    @property
    def states(self):
        return len(self.followers)


@pytest.mark.parametrize("protocol", [{}, {"train": 0.1}, {"test": WORDS[::-1]}])
def test_a_users_markov_model_scores_as_ours_does(protocol):
    runs = review.score(WORDS, FullMarkov, "vomm:order=1", **protocol)
    keys = ["percepts", "average_probability", "accuracy", "zero_share", "states"]
    assert runs.loc[0, keys].tolist() == pytest.approx(runs.loc[1, keys].tolist())


def test_two_methods_are_enough_until_learning_must_stop():
    assert review.score(WORDS, Markov).accuracy[0] == review.score(WORDS, FullMarkov).accuracy[0]
    with pytest.raises(UserError, match=r"Markov cannot stop learning: give it observe"):
        review.score(WORDS, Markov, train=0.5)


def test_it_hears_of_episodes_sensations_and_real_times(tmp_path):
    heard = []

    class Listener(Markov):
        def begin_episode(self):
            heard.append("begin")

        def sense(self, percept):
            heard.append(("sense", percept.t))

        def learn(self, percept):
            heard.append(("learn", percept.t))

    steps = [percept("+ rain", 1.5), percept("A go spock86", 2.25), percept("A go spock86", 9)]
    review.score(write_log(tmp_path / "day.jsonl", steps), Listener, predict="actions")
    assert heard[-4:] == ["begin", ("sense", 1.5), ("learn", 2.25), ("learn", 9)]


def predicting(prediction):
    return type("Fixed", (), {"predict": lambda _: prediction, "learn": lambda *_: None})


def test_it_may_name_what_it_has_never_seen():
    model = predicting({"a": 0.5, "b": 0.25})
    assert review.score_percepts(["a", "b", "c"], model).probability.tolist() == [0.5, 0.25, 0]
    assert review.score(["a", "b", "c"], model).escape_bits[0] == (0 + 1 + 2) / 3


@pytest.mark.parametrize(
    ("prediction", "message"),
    [
        (None, "it returned None"),
        (["a"], r"it returned \['a'\]"),
        ({"a": "much"}, "it returned"),
        ({"a": 2, "b": 1}, "they sum to 3"),
        ({"a": -0.5}, "one is -0.5"),
        ({"a": float("nan")}, "they sum to nan"),
    ],
)
def test_an_invalid_distribution_is_refused(prediction, message):
    with pytest.raises(UserError, match=rf"Fixed.predict\(\) must return .*{message}"):
        review.score(WORDS, predicting(prediction))


def test_it_can_be_put_through_the_shared_checks():
    class Forgetful(FullMarkov):
        observe = Markov.learn

    review.check(FullMarkov)
    with pytest.raises(UserError, match="frozen means frozen"):
        review.check(Forgetful())


def test_it_cannot_be_saved(tmp_path):
    with pytest.raises(UserError, match="would run its code"):
        review.save(review.predictor("tests.review.predictors.test_plugin:Markov"), tmp_path / "m")


MINE = """\
class Repeat:
    def __init__(self, trust=1):
        self.trust, self.last = trust, None

    def predict(self):
        return {self.last: 1 / (1 / self.trust)}

    def learn(self, percept):
        self.last = percept

class Idle: ...
"""


@pytest.fixture
def review_mine(tmp_path):
    (tmp_path / "mine.py").write_text(MINE)
    (tmp_path / "words.txt").write_text("a\na\n")
    return lambda model, **options: run(
        "review", "run", "words.txt", "--json", "--model", model, cwd=tmp_path, **options
    )


def test_it_joins_a_run_from_the_current_folder_with_parameters(review_mine):
    runs = json.loads(review_mine("mine:Repeat:trust=0.5,1").stdout)["runs"]
    assert [each["average_probability"] for each in runs] == [0.25, 0.5]


@pytest.mark.parametrize(
    ("model", "said"),
    [
        ("mine:Repeat:trust=0", ["predict() raised ZeroDivisionError", "mine.py, line 6"]),
        ("mine:Repeat:doubt=1", ["unexpected keyword argument 'doubt'"]),
        ("mine:Idle", ["has no predict()"]),
        ("mine:Absent", ["cannot load mine:Absent"]),
    ],
)
def test_its_faults_are_named_without_a_traceback(review_mine, model, said):
    message = review_mine(model, check=False).stderr
    assert all(part in message for part in said), message
