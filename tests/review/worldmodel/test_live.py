from random import Random

import pytest

from mudserver.percepts import Header
from mudserver.rules import parse_rule
from review.worldmodel import theory
from review.worldmodel.live import LiveModel
from review.worldmodel.scene import Scene
from tests.review.worldmodel.test_rules import log_of
from tests.support import percept

STEPS = {"up": (0, 1), "down": (0, -1), "left": (-1, 0), "right": (1, 0)}


def taught(log):
    model = LiveModel(is_bad=lambda effects: False)
    for entry in log:
        model.perceive(entry)
    model.flush()
    return model


def walk(ways):
    """In a field where only the ground underfoot is sensed, which many cells share."""

    def ground(cell):
        random = Random(str(cell))
        return [f"{name} {random.choice('ab')}{name}" for name in ("soil", "plant", "slope", "wet")]

    cell = 0, 0
    yield ";".join(f"+ {it}" for it in ground(cell))
    for way in ways:
        old, cell = ground(cell), (cell[0] + STEPS[way][0], cell[1] + STEPS[way][1])
        pairs = zip(old, ground(cell), strict=True)
        changes = (f"- {a};+ {b}" for a, b in pairs if a != b)
        yield ";".join([f"A go me {way}", f"E go me {way}", *changes])


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_with_no_sense_of_place_it_knows_the_way_back(seed):
    practice = log_of(*walk(Random(seed).choices([*STEPS], k=300)))
    out = ["up", "right", "right", "left", "up"]
    for back, expected in [([], "down"), (["down"], "left"), (["down", "left", "down"], None)]:
        model = taught([*practice, *log_of(*walk(out + back))])
        assert model.trail.way_back() == (expected and ("go", ("SELF", expected)))


def test_a_way_back_that_is_refused_is_given_up():
    practice = log_of(*walk(Random(1).choices([*STEPS], k=300)))
    refused = "A go me down; E fail me go"
    assert taught([*practice, *log_of(*walk(["up"]), refused)]).trail.way_back() is None


def test_a_goal_that_has_held_and_stayed_open_is_not_sought_again_by_itself():
    goals = "+ goal lit lamp; + goal at me hall; + goal has me key; + goal has me coin"
    steps = "A light me; + lit lamp; - goal lit lamp", "A enter me; + at me hall"
    model = taught(log_of(goals, *steps))
    agenda = model.agenda
    for entry in log_of(goals, *steps, "A leave me; - at me hall")[-2:]:
        model.perceive(entry)
    model.flush()
    assert model.agenda == agenda == [("at", ("SELF", "hall")), ("has", ("SELF", "key"))]


def test_a_rule_that_looks_to_memory_is_barred_by_it_too_but_not_by_far_exits():
    def far(conditions):
        return theory._far(parse_rule(f"go ?x {conditions} then nothing"), Scene(), walks=True)

    bars = "unless door ?x gate, locked ?x"
    assert far(f"when exit ?x {bars}") == []
    assert far(f"when exit ?x, lit lamp {bars}") == [("lit", "lamp"), ("door", "?x", "gate")]


def test_a_refusal_is_one_though_somebody_arrives_just_then():
    refused = "A offer me rock; E fail me offer worthless"
    assert not taught(log_of("+ item rock", refused, refused, f"{refused}; + player ann")).worked
    assert taught(log_of("+ item rock", refused, "A offer me rock; E offer me; - item rock")).worked


def test_it_knows_a_refusal_though_something_else_always_changes_with_it():
    log = [Header(1, "me")]
    for t, verb in enumerate(["push", "pull"] * 10):
        lines = f"A {verb} me", f"E fail me {verb}", f"{'+-'[t % 2]} omen"
        log += (percept(it, t) for it in lines)
    assert taught(log).records["pull", 1, 0].successes == 1  # before it had named a second verb
