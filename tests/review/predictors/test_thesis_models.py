"""vomm and lut against plain statements of their definitions."""

from collections import Counter, defaultdict
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mudserver.percepts import Header, Percept
from review.core.options import Protocol
from review.core.stream import Stream
from review.evaluation.plan import plan
from review.evaluation.run import run_all
from review.predictors.lut import Lut
from review.predictors.specs import parse_specs
from review.predictors.vomm import Vomm
from tests.support import percept


def outcome(counts, came):
    if not counts:
        return 0, 0
    most = max(counts.values())
    tied = list(counts.values()).count(most)
    return counts[came] / counts.total(), 1 / tied if counts[came] == most else 0


def vomm_oracle(episodes, order, learned=float("inf")):
    table, outcomes = defaultdict(Counter), []
    for episode in episodes:
        history = ("start",)
        for came in episode:
            contexts = [history[len(history) - n :] for n in range(min(order, len(history)) + 1)]
            matches = [table[context] for context in contexts if context in table]
            outcomes.append(outcome(matches[-1] if matches else None, came))
            for context in contexts if len(outcomes) <= learned else ():
                table[context][came] += 1
            history = (*history, came)[-order - 1 :]
    return outcomes, len(table)


def lut_oracle(episodes, window, recent=False, learned=float("inf")):
    table, outcomes = defaultdict(Counter), []
    for episode in episodes:
        sensed, latest = set(), []
        for came in episode:
            opened = {(p.name, p.args) for p in latest if p.kind == "+"}
            situation = frozenset(sensed & opened if recent else sensed), tuple(latest)
            outcomes.append(outcome(table.get(situation), came))
            if len(outcomes) <= learned:
                table[situation][came] += 1
            if came.kind in "+-":
                (sensed.add if came.kind == "+" else sensed.discard)((came.name, came.args))
            limit, now = round(window * 1e6), round(came.t * 1e6)
            latest = [p for p in (*latest, came) if now - round(p.t * 1e6) < limit]
    return outcomes, len(table)


def generated(seed, episodes, length, words=3):
    random = Random(seed)

    def episode():
        t, sensed = random.choice([0, 1e6]), set()
        for _ in range(random.randint(1, length)):
            t = round(t + random.choice([0, 0, 0, 0.009999, 0.01, 0.1, 1]), 6)
            kind, word = random.choice("AE+"), f"thing{random.randrange(words)}"
            if kind == "+":
                kind = "-" if word in sensed else "+"
                sensed ^= {word}
            yield Percept(t, kind, "see", (word,))

    return [list(episode()) for _ in range(episodes)]


def runs(episodes, *specs, **protocol):
    stream = Stream.of(entry for episode in episodes for entry in (Header(1), *episode))
    return [run for run, _ in run_all(parse_specs(specs), plan(stream, Protocol(**protocol)))]


def assert_equal(run, oracle, start=0):
    outcomes, states = oracle
    assert list(zip(run.probability, run.credit, strict=True)) == outcomes[start:]
    assert run.states == states


@pytest.mark.parametrize(
    ("context", "expected"),
    [("yz", {"x": 1}), ("xx", {"y": 1}), ("y", {"z": 1}), ("z", {"x": 1}), ("zx", {"x": 1})],
)
def test_the_thesis_example(context, expected):
    model = Vomm(order=2)
    for letter in "xxyz" * 5:
        model.learn(letter)
    model.begin_episode()
    for letter in context:
        model.observe(letter)
    assert model.predict() == expected


def test_after_x_alone_the_thesis_example_is_even():
    model = Vomm(order=2)
    for letter in "xxyz" * 5 + "q":
        model.learn(letter)
    model.observe("x")
    assert model.predict() == {"x": 0.5, "y": 0.5}
    assert model.explain("x")["depth"] == 1


@given(st.integers(), st.integers(1, 6), st.sampled_from([1, 3, 30]))
def test_one_pass_of_vomm_equals_the_oracle_at_every_order(seed, count, words):
    episodes = generated(seed, count, 80, words)
    for order, run in enumerate(runs(episodes, "vomm:order=0..5")):
        assert_equal(run, vomm_oracle(episodes, order))


@given(
    st.integers(), st.sampled_from([0, 0.01, 0.1, 2.5, 1000]), st.sampled_from(["all", "recent"])
)
def test_lut_equals_the_oracle(seed, window, sensations):
    episodes = generated(seed, 12, 40, words=2)
    (run,) = runs(episodes, f"lut:window={window}:sensations={sensations}")
    assert_equal(run, lut_oracle(episodes, window, sensations == "recent"))


@pytest.mark.parametrize("words", [2, 400])
def test_the_kernels_equal_the_oracles_while_their_tables_grow(words):
    episodes = generated(5, 3, 15_000, words)
    vomm, lut = runs(episodes, "vomm:order=6", "lut:window=0.1")
    assert len(vomm.symbols) > 15_000
    assert_equal(vomm, vomm_oracle(episodes, 6))
    assert_equal(lut, lut_oracle(episodes, 0.1))


@given(st.integers())
def test_training_stops_learning_but_not_the_context(seed):
    episodes = generated(seed, 8, 60, words=2)
    half = round(sum(map(len, episodes)) / 2)
    vomm, lut = runs(episodes, "vomm:order=3", "lut:window=0.01", train=0.5)
    assert_equal(vomm, vomm_oracle(episodes, 3, learned=half), half)
    assert_equal(lut, lut_oracle(episodes, 0.01, learned=half), half)


def test_a_sensation_opened_twice_stays_open_until_both_close():
    model = Lut(window=0)
    for text in "+ goblin goblin", "+ goblin goblin", "- goblin goblin":
        model.learn(percept(text))
    assert model.probability(percept("- goblin goblin")) == 0.5


def test_a_sensation_on_the_side_joins_the_situation_but_is_never_predicted():
    model = Lut(window=0)
    for weather, action in ("rain", "shelter"), ("sun", "bask"), ("rain", None):
        model.begin_episode()
        model.sense(percept(f"+ {weather}"))
        if action:
            model.learn(action)
    assert model.predict() == {"shelter": 1}
