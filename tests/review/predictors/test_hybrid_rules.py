"""The hybrid learns a world's rules among distractions, and a frozen one speaks for all it saw."""

from random import Random

import numpy as np
import pytest

from benchmarks.weaknesses import (
    HOUR,
    first_hits,
    play,
    swapped_world,
    when_right_and_wrong,
    with_distractions,
)
from mudserver.percepts import Header
from review.core.stream import Stream
from review.predictors.hybrid import Hybrid
from tests.support import percept


def test_it_learns_each_weakness_among_distractions_and_learns_a_change(tmp_path):
    hybrid = Hybrid()
    hits = first_hits(hybrid, with_distractions(play(1001, hours=5), 1001))
    right, wrong = when_right_and_wrong(hits, since=3 * HOUR)
    assert right > 0.9
    assert wrong < 0.03
    hits = first_hits(hybrid, play(1002, hours=3, world=swapped_world(tmp_path)))
    changed = [hit for hit in hits if hit.monster.startswith(("goblin", "blot"))]
    assert next(hit for hit in changed if hit.mighty).expected < 0.5  # it was not told
    right, wrong = when_right_and_wrong(changed, since=HOUR)
    assert right > 0.8
    assert wrong < 0.05


def chance_of_the_outcome(scene, trials=1500, distractions=12):
    """Play scenes, each of sensations, an attempt and its outcome. Score the later outcomes."""
    random, entries, outcomes, is_open = Random(1), [], [], set()
    for t in range(trials):
        for omen in random.sample(range(distractions), 3):
            is_open ^= {omen}
            entries.append(percept(f"{'+' if omen in is_open else '-'} omen{omen} me", t))
        sensations, *deed = scene(random, t)
        entries += [percept(f"+ {text}", t + 0.2) for text in sensations]
        entries += [percept(text, t + 0.4) for text in deed]
        outcomes.append(len(entries))
        entries += [percept(f"- {text}", t + 0.6) for text in sensations]
    stream = Stream.of([percept("+ player me"), *entries])
    return Hybrid().replay(stream, ranking=False)[0]["probability"][outcomes[-300:]].mean()


def a_key_among_several(random, n):
    metals = ["gold", "iron", "brass", "tin", "lead"]
    lock, keys = random.choice(metals), random.sample(metals, 2)
    sensations = [f"{lock}door door{n}"]
    for metal in keys:
        sensations += f"{metal}key {metal}{n}", f"carrying me {metal}{n}"
    return sensations, f"A open me door{n}", "E opened me" if lock in keys else "E stuck me"


def two_levers(random, n):
    left, right = random.choice(["up", "down"]), random.choice(["in", "out"])
    sound = "hum" if (left, right) == ("up", "in") else "clank"
    return [f"left {left}", f"right {right}"], "A press me", f"E sound {sound}"


def a_quality_of_what_is_held(random, n):
    sharp = random.random() < 0.5
    sensations = [f"axe axe{n}", f"axe spare{n}", f"holding me axe{n}"]
    sensations.append(f"sharp axe{n}" if sharp else f"sharp spare{n}")
    return sensations, "A chop me", "E felled me" if sharp else "E dented me"


def the_toss_of_a_coin(random, n):
    return ["left up"], "A toss me", random.choice(["E heads me", "E tails me"])


@pytest.mark.parametrize("scene", [a_key_among_several, two_levers, a_quality_of_what_is_held])
def test_it_finds_the_sensations_that_matter(scene):
    assert chance_of_the_outcome(scene) > 0.95


def test_it_finds_them_among_a_hundred_others():
    assert chance_of_the_outcome(two_levers, distractions=200) > 0.95


def test_it_finds_no_rule_where_there_is_none():
    assert chance_of_the_outcome(the_toss_of_a_coin) == pytest.approx(0.5, abs=0.03)


def test_it_expects_a_bell_when_it_is_due_whatever_comes_between():
    random, t, entries = Random(2), 0.0, []
    while t < 8000:
        entries.append(percept(f"A {random.choice(['look', 'sit', 'hum'])} me", t := t + 2))
    entries += [percept("E bell", t + 0.5) for t in range(40, 8000, 40)]
    entries.sort(key=lambda entry: entry.t)
    outcomes, _ = Hybrid().replay(Stream.of(entries), ranking=False)
    bells = [row for row, entry in enumerate(entries) if entry.name == "bell"]
    assert outcomes["probability"][bells[100:]].mean() > 0.9  # one percept in 21 is a bell


def cases_that_end_unfinished():
    """Four in five are approved, but the last tenth of the log is cut short."""
    random, entries = Random(3), []
    for number in range(3000):
        verdict = "approve" if random.random() < 0.8 else "refuse"
        entries += [Header(1), "open", "check", "cut" if number >= 2700 else verdict]
    return Stream.of(entries)


def test_a_running_model_follows_a_change_and_a_frozen_one_speaks_for_all_that_it_saw():
    hybrid = Hybrid()
    outcomes, _ = hybrid.replay(cases_that_end_unfinished())
    assert outcomes["probability"][3 * 2750 + 2] > 0.9
    hybrid.begin_episode()
    hybrid.observe("open")
    hybrid.observe("check")
    assert hybrid.probability("approve") == pytest.approx(0.72, abs=0.1)
    hybrid.begin_episode()
    hybrid.learn("open")
    hybrid.learn("check")
    assert hybrid.probability("cut") > 0.9
    hybrid.begin_episode()
    hybrid.learn("open")
    with hybrid.imagining():
        hybrid.observe("check")
        assert hybrid.probability("cut") > 0.9


@pytest.mark.parametrize(("long", "short"), [(40, 10), (700, 300), (2700, 300)])
def test_a_frozen_model_is_not_swayed_by_an_unbroken_last_run(long, short):
    cases = [[Header(1), "open", "check", "close"]] * long + [[Header(1), "open", "close"]] * short
    hybrid = Hybrid()
    hybrid.replay(Stream.of(entry for case in cases for entry in case))
    hybrid.begin_episode()
    hybrid.observe("open")
    assert hybrid.probability("check") == pytest.approx(long / (long + short), abs=0.06)


def test_a_frozen_model_scores_a_case_alike_wherever_it_stands():
    hybrid = Hybrid()
    hybrid.replay(cases_that_end_unfinished())
    thrice = Stream.of([Header(1), "open", "check", "refuse"] * 3)
    outcomes, _ = hybrid.replay(thrice, learning=False)
    assert np.array_equal(outcomes[1:6], outcomes[4:])  # until it observes, it is running


def test_a_running_model_follows_a_change_in_how_episodes_begin():
    entries = [each for n in range(3020) for each in (Header(1), "ab"[n >= 3000], "c")]
    assert Hybrid().replay(Stream.of(entries))[0]["probability"][-2] > 0.95


def test_a_rule_stays_learned_when_its_subject_proves_to_last():
    random, entries = Random(4), []
    for _ in range(400):
        mode = random.randrange(2)
        entries += [Header(1), percept(f"+ mode{mode} me"), percept("A ask me", 1)]
        entries.append(percept(f"E say{mode} me", 1))
    assert Hybrid().replay(Stream.of(entries))[0]["probability"][152::3].min() > 0.9
