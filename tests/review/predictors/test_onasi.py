import json
from collections import Counter
from itertools import product
from random import Random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mudserver.common.errors import UserError
from mudserver.percepts import Header
from review.core.stream import Stream
from review.evaluation.views import own_actions
from review.predictors.onasi import Onasi
from review.predictors.onasi.features import MAX_OPEN
from review.predictors.onasi.gain import best_feature, disorder
from review.predictors.onasi.graph import START
from review.predictors.onasi.merge import merge
from tests.support import percept, run
from wanderer.simulate import simulate

PLAIN = {"history": 0, "split": 0, "merge": 0}


def play(model, *steps, learn=True):
    """Play an episode of steps such as "floor=gold air=still > grab", or with no action."""
    model.begin_episode()
    sensed = []
    for step in steps:
        situation, _, action = step.partition(">")
        for sensation in sensed:
            model.sense(percept(f"- {sensation}"))
        sensed = [pair.replace("=", " ") for pair in situation.split()]
        for sensation in sensed:
            model.sense(percept(f"+ {sensation}"))
        if action:
            (model.learn if learn else model.observe)(action.strip())
    return model


def expected(model, *steps):
    return play(model, *steps, learn=False).predict()


def described(model, merged):
    return [dict(s.description) for s in model.graph.states.values() if s.merged == merged]


def accuracy(model, stream):
    ties = model.replay(stream)[0]["ties"]
    return np.where(ties > 0, 1 / np.maximum(ties, 1), 0).mean()


# The paper lists each state with the action that led to it. It starts in S1.
SEQUENCE = "1>a1 2>a2 3>a1 1>a1 2>a2 3>a2 1>a2 4>a2 3>a2 1"


def test_section_3_1_the_initial_model():
    model = play(Onasi(**PLAIN), *(f"at={step}" for step in SEQUENCE.split()))
    assert model.predict() == {"a1": 2 / 3, "a2": 1 / 3}
    assert model.states == 4


def test_section_3_2_the_previous_action_changes_the_prediction():
    model = play(Onasi(split=0, merge=0), *(f"at={step}" for step in SEQUENCE.split()))
    assert model.predict() == {"a2": 1.0}
    after_an_action = [state for state in described(model, False) if "(action 1 ago)" in state]
    assert (len(after_an_action), model.states) == (5, 6)


def table_4(**parameters):
    """Gold tells the three previous states apart, and the lamp does so only in part."""
    model = Onasi(**PLAIN | {"split": 0.6, "visits": 10} | parameters)
    for previous, a2, a3 in (
        ("lamp=on gold=0", 2, 1),
        ("lamp=off gold=1", 1, 1),
        ("lamp=on gold=2", 1, 4),
    ):
        for action in ["a2"] * a2 + ["a3"] * a3:
            play(model, f"{previous} > a1", f"at=S1 > {action}")
    return model


def test_section_4_4_splitting():
    model = table_4()
    [stump] = [state.whole.stump for state in model.graph.states.values() if state.whole.stump]
    assert stump.feature == "gold"
    assert stump.sides["0"] == stump.sides["1"] != stump.sides["2"]
    assert model.states == 3 + 2
    assert expected(model, "lamp=on gold=0 > a1", "at=S1") == {"a2": 0.6, "a3": 0.4}
    assert expected(model, "lamp=off gold=1 > a1", "at=S1") == {"a2": 0.6, "a3": 0.4}
    assert expected(model, "lamp=on gold=2 > a1", "at=S1") == {"a2": 0.2, "a3": 0.8}
    # P2 with P1, then P2 with P3: the entropy of both clusters, weighted by size.
    assert (disorder([3, 2]) + disorder([1, 4])) / 10 == pytest.approx(0.846, abs=5e-4)
    assert (disorder([2, 1]) + disorder([2, 5])) / 10 == pytest.approx(0.880, abs=5e-4)


@pytest.mark.parametrize("threshold", [{"visits": 11}, {"split": 0.59}, {"split": 0}])
def test_a_state_just_short_of_a_threshold_stays_whole(threshold):
    model = table_4(**threshold)
    assert expected(model, "lamp=on gold=2 > a1", "at=S1") == {"a2": 0.4, "a3": 0.6}


def test_splitting_repeats_while_a_part_qualifies():
    model = Onasi(history=0, split=0.6, merge=0)
    for _ in range(20):
        for door in "abcd":
            play(model, f"door={door} > enter", f"at=hall > {door}")
    for door in "abcd":
        assert expected(model, f"door={door} > enter", "at=hall") == {door: 1.0}


def test_a_split_that_gains_nothing_is_not_made():
    model = Onasi(history=0, split=0.6, merge=0, visits=12)
    for door, action in ["ax", "ay", "bx", "by"] * 3:
        play(model, f"door={door} > enter", f"at=hall > {action}")
    assert model.states == 3


def test_section_5_4_merging():
    """The paper's figure of counts is not to hand: these are equivalent, with M_min 0.75."""
    model = Onasi(history=0, split=0, merge=0.75, every=13)
    s1, s2, s3 = "air=still gold=0 arrows=0", "air=still gold=1 arrows=1", "air=breeze gold=0"
    for state, a1, a2 in ((s1, 3, 1), (s2, 4, 1), (s3, 2, 2)):
        for action in ["a1"] * a1 + ["a2"] * a2:
            assert not described(model, True)
            play(model, "at=P > enter", f"{state} > {action}", "at=N > leave")
    model.begin_episode()

    assert described(model, True) == [{"air": ("still",), "arrows": ("0", "1"), "gold": ("0", "1")}]
    assert model.states == 4
    for combination in (s1, s2, "air=still gold=0 arrows=1"):
        assert expected(model, combination) == {"a1": 7 / 9, "a2": 2 / 9}
    assert expected(model, s3) == {"a1": 0.5, "a2": 0.5}
    for outside in ("air=still gold=2 arrows=0", "air=still gold=0", f"{s1} lamp=on"):
        assert expected(model, outside) == {}

    before, after, _, merged = model.graph.states.values()
    sources = Counter()
    for (previous, _, _), times in (*merged.whole.paths.items(), *after.whole.paths.items()):
        sources[previous] += times
    assert (sources[before.id], sources[merged.id]) == (9, 9)


def test_an_exact_state_takes_precedence_over_a_merged_one():
    model = Onasi(history=0, split=0, every=4)
    for step in ("a=0 b=0 > x", "a=1 b=1 > x", "a=0 b=1 > x", "a=0 b=1 > y"):
        play(model, step)
    assert expected(model, "a=1 b=0") == {"x": 1.0}
    assert model.explain("x")["match"] == "merged"
    assert expected(model, "a=0 b=1") == {"x": 0.5, "y": 0.5}
    assert model.explain("x")["match"] == "exact"


def test_what_a_merged_state_gets_wrong_becomes_an_exact_state():
    model = Onasi(history=0, split=0, every=2)
    for step in ("a=0 b=0 > x", "a=1 b=1 > x", "a=0 b=1 > y"):
        play(model, step)
    assert expected(model, "a=0 b=1") == {"y": 1.0}
    assert expected(model, "a=1 b=0") == {"x": 1.0}


def test_a_merged_state_allows_a_feature_to_be_absent_if_a_member_lacked_it():
    model = Onasi(history=0, split=0, every=2)
    play(play(model, "a=0 breeze > x"), "a=1 > x")
    assert expected(model, "a=0") == expected(model, "a=1 breeze") == {"x": 1.0}
    assert expected(model, "breeze") == {}


STEPS = st.builds(
    "{} {} > {}".format,
    st.sampled_from(["a=0", "a=1", "a=2", ""]),
    st.sampled_from(["b=0", "b=1", "b=0 b=1", "c"]),
    st.sampled_from("xxyz"),
)
EPISODES = st.lists(st.lists(STEPS, min_size=1, max_size=8), min_size=4, max_size=20)
PARAMETERS = st.fixed_dictionaries(
    {
        "history": st.integers(0, 2),
        "split": st.sampled_from([0.5, 0.7, 1]),
        "visits": st.integers(1, 4),
        "merge": st.sampled_from([0.4, 0.9]),
        "every": st.integers(1, 4),
    }
)


@given(EPISODES, PARAMETERS)
def test_splitting_and_merging_conserve_the_counts(episodes, parameters):
    model, pairs = Onasi(**parameters), Counter()
    for episode in episodes:
        play(model, *episode)
        actions = [model.alphabet.index(step[-1]) for step in episode]
        pairs.update(zip([START, *actions], actions, strict=False))
    model.begin_episode()

    held, left = Counter(), Counter()
    for part in model.graph.parts():
        taken = Counter()
        for (previous, led, action), times in part.paths.items():
            held[led, action] += times
            taken[action] += times
            left[previous, led] += times
        assert (part.counts, part.visits) == (taken, taken.total())
        assert (part.top, part.ties) == (max(taken.values()), [*taken.values()].count(part.top))
    assert held == pairs
    assert left.pop((START, START)) == len(episodes)
    for (previous, led), times in left.items():
        parts = model.graph.states[previous].whole.leaves()
        assert times <= sum(part.counts.get(led, 0) for part in parts)


@pytest.mark.parametrize("seed", range(5))
def test_no_merge_changes_what_is_ranked_first(seed):
    random, model = Random(seed), Onasi(**PLAIN)
    traits = [["a=0", "a=1", "a=2"], ["b=0", "b=1", "b=2"], ["c=0", "c=1", ""], ["d", ""]]
    policy = {" ".join(words): random.choice("xxxxyz") for words in product(*traits)}
    seen = []
    for situation in random.sample(sorted(policy), len(policy)):
        play(model, f"{situation} > {policy[situation]}")
        seen.append(situation)
        if len(seen) % 6 == 0:
            merge(model.graph, 0.9)
            assert all(expected(model, each) == {policy[each]: 1.0} for each in seen)
    assert model.states < len(policy)


@given(EPISODES, PARAMETERS, st.integers(0, 3))
def test_a_restored_model_goes_on_as_the_original(episodes, parameters, cut):
    model, restored = Onasi(**parameters), Onasi(**parameters)
    for episode in episodes[: len(episodes) - cut]:
        play(model, *episode)
    for symbol in model.alphabet:
        restored._intern(symbol)
    restored._restore(json.loads(json.dumps(model._dump())))
    assert restored.predict() == model.predict()
    for each in (model, restored):
        each.learn("x")
        for episode in episodes:
            play(each, *episode)
    assert restored._dump() == model._dump()


@given(
    st.lists(
        st.tuples(st.sampled_from("01-"), st.sampled_from("012-"), st.integers(0, 2)), min_size=1
    )
)
def test_gain_equals_the_papers_equation(rows):
    def gain(column):
        branches = {row[column]: Counter() for row in rows}
        for row in rows:
            branches[row[column]][row[2]] += 1
        after = sum(disorder(counts.values()) for counts in branches.values())
        return (disorder(Counter(row[2] for row in rows).values()) - after) / len(rows)

    gains = {name: gain(n) for n, name in enumerate("ab") if len({row[n] for row in rows}) > 1}
    feature, best = best_feature(
        (tuple((name, (v,)) for name, v in zip("ab", row, strict=False) if v != "-"), row[2], 1)
        for row in rows
    )
    assert (feature is None) == (not gains)
    if gains:
        assert best == pytest.approx(gains[feature]) == pytest.approx(max(gains.values()))


def test_features_follow_from_the_sensations():
    model = Onasi()
    for text in ("+ exit west", "+ exit up", "+ health me hurt", "+ rain", "+ rat rat", "+ rat rat",
                 "- rat rat", "+ mood absent", "+ cat cat", "- cat cat", "- dog dog"):  # fmt: skip
        model.sense(percept(text))
    model.learn(percept("+ place Mill"))
    assert model.explain(None)["features"] == {
        "exit": "up & west",
        "health me": "hurt",
        "rain": "present",
        "rat": "rat",
        "mood": "'absent'",
        "place": "Mill",
        "(action 1 ago)": "+ place Mill",
    }


def test_features_keeps_those_that_appear_first():
    model = play(Onasi(features=2, **PLAIN), "z=0 y=0 x=0 > left")
    assert model.feature_names == ["z", "y"]
    assert expected(model, "z=0 y=0 x=1") == {"left": 1.0}
    assert expected(model, "z=0 y=1 x=0") == {}


def test_sensations_that_never_end_are_refused_at_the_limit():
    model = Onasi()
    for number in range(MAX_OPEN):
        model.sense(percept(f"+ thing{number}"))
    with pytest.raises(UserError, match="2,000 sensations open"):
        model.sense(percept("+ straw"))


def test_symbols_that_print_alike_are_different_states():
    model = Onasi()
    for symbol in (1, "a", "1", "b", 1):
        model.learn(symbol)
    assert model.predict() == {"a": 1.0}


def test_merges_of_a_model_that_keeps_growing_take_linear_work(monkeypatch):
    sizes = []
    monkeypatch.setattr(
        "review.predictors.onasi.model.merge", lambda graph, _: sizes.append(len(graph.states))
    )
    model = Onasi(every=100)
    for number in range(20_000):
        model.begin_episode()
        model.sense(percept(f"+ case {number}"))
        model.learn("go")
    assert sizes[:3] == [100, 200, 300]
    assert sum(sizes) < 4 * 20_000


def test_splitting_gains_where_the_action_depends_on_the_previous_state():
    random, entries = Random(1001), []
    for _ in range(500):
        door = random.choice(["red", "blue"])
        texts = (f"+ at {door}", "A enter me", f"- at {door}", "+ at hall", f"A paint me {door}")
        entries += [Header(1, "me"), *map(percept, texts)]
    stream = own_actions(Stream.of(entries))
    assert accuracy(Onasi(split=0.6), stream) - accuracy(Onasi(split=0), stream) > 0.2


def test_the_papers_findings_hold_on_2000_games():
    log = [entry for batch in simulate("wumpus", seed=1001, games=2000) for entry in batch]
    stream = own_actions(Stream.of(log))
    improved, merged = Onasi(split=0, merge=0), Onasi(split=0)
    initial, better, smaller = (accuracy(m, stream) for m in (Onasi(**PLAIN), improved, merged))
    assert initial >= 0.85
    assert better - initial >= 0.02
    assert better - smaller <= 0.005
    assert merged.states <= 0.55 * improved.states


def test_rules_leave_out_what_does_not_matter():
    model = Onasi(history=0, every=4)
    for floor, action in (("gold", "grab"), ("ladder", "climb")):
        for air in ("still", "breeze"):
            play(model, f"floor={floor} air={air} > {action}")
    model.begin_episode()
    assert "  if   floor is gold\n  then grab (100%)\n" in model.export()["rules.txt"]


def test_the_graph_has_each_transition_and_each_part():
    lines = table_4().export()["dot"].splitlines()
    assert '  start -> s0 [label="(3)\\l"];' in lines
    assert '  s3 -> s1 [label="a1 (5)\\l"];' in lines
    assert any("if gold was not 0 or 1\\l\\la3 (80%)" in line for line in lines)


def test_any_text_stays_text_in_the_graph():
    model = Onasi(history=0)
    model.learn('"];\\N &lt;\x1b\n')
    assert r'\"];\\N &amp;lt;\\x1b\\n (100%)\l"' in model.export()["dot"]


def test_review_run_writes_the_graph_the_rules_and_the_trace(tmp_path):
    log = tmp_path / "games.jsonl"
    run("wanderer", "simulate", "--world", "wumpus", "--games", 120, "--seed", 1, "--out", log)
    options = "--predict", "actions", "--model", "onasi", "--out", tmp_path, "--trace"
    run("review", "run", log, *options)
    [dot], [rules], [trace] = (
        tmp_path.glob(f"*.{end}") for end in ("overview.dot", "txt", "trace.jsonl")
    )
    assert dot.read_text("utf-8").count("State ") == 20
    assert "then A grab spock86 (100%)" in rules.read_text("utf-8")
    lines = [json.loads(line) for line in trace.read_text("utf-8").splitlines()]
    assert {line["match"] for line in lines} == {"none", "exact", "merged"}


def test_the_feature_columns_of_a_table_are_features(tmp_path):
    table, random = tmp_path / "cases.csv", Random(1)
    sizes = enumerate(random.choices(["big", "small"], k=300))
    rows = (f"{case},open,{size}\n{case},{size} check,\n" for case, size in sizes)
    table.write_text("case,activity,size\n" + "".join(rows))
    options = "--features", "size", "--model", "onasi:split=0:features=0,all", "--json"
    blind, seeing = json.loads(run("review", "run", table, *options).stdout)["runs"]
    assert blind["accuracy"] < 0.8 < 0.98 < seeing["accuracy"]
