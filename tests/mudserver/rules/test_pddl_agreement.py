"""A PDDL problem plays as it does in unified-planning's simulator."""

import pytest

from benchmarks.agreement import Disagreement, compare

DOMAIN = """
(define (domain stage)
  (:requirements :strips :typing :negative-preconditions :equality :conditional-effects)
  (:types spot thing - object  actor prop - thing  lamp - prop)
  (:constants wings - spot)
  (:predicates (at ?x - thing ?s - spot) (holds ?a - actor ?p - prop) (lit ?l - lamp)
               (seen ?a - actor))
  (:action cross
    :parameters (?a - actor ?from ?to - spot)
    :precondition (and (at ?a ?from) (not (= ?from ?to)))
    :effect (and (not (at ?a ?from)) (at ?a ?to)
                 (forall (?p - prop) (when (holds ?a ?p) (and (not (at ?p ?from)) (at ?p ?to))))))
  (:action lift
    :parameters (?a - actor ?p - prop ?s - spot)
    :precondition (and (at ?a ?s) (at ?p ?s) (not (holds ?a ?p)))
    :effect (and (forall (?other - actor) (not (holds ?other ?p))) (holds ?a ?p)))
  (:action switch
    :parameters (?l - lamp)
    :precondition (not (at ?l wings))
    :effect (and (when (lit ?l) (not (lit ?l))) (when (not (lit ?l)) (lit ?l))))
  (:action bow
    :parameters (?a - actor ?l - lamp ?s ?t - spot)
    :precondition (and (at ?a ?s) (at ?l ?t) (= ?s ?t))
    :effect (when (lit ?l) (seen ?a))))
"""
PROBLEM = """
(define (problem matinee) (:domain stage)
  (:objects Ann bob - actor  skull - prop  torch - lamp  apron - spot)
  (:init (at Ann wings) (at bob apron) (at skull wings) (at torch wings))
  (:goal (and (seen Ann) (not (lit torch)))))
"""
STEPS = 400
pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning:unified_planning")


@pytest.fixture
def problem(tmp_path):
    (tmp_path / "domain.pddl").write_text(DOMAIN)
    (tmp_path / "matinee.pddl").write_text(PROBLEM)
    return tmp_path / "matinee.pddl"


def test_random_play_agrees_at_every_step(problem):
    tally = compare(problem, seed=1, steps=STEPS, list_every=10)
    assert tally["lists"] == STEPS / 10
    assert 0.4 < tally["successes"] / STEPS < 0.7
    assert tally["wins"] >= 2


@pytest.mark.parametrize(
    ("right", "wrong", "complaint"),
    [
        ("(not (= ?from ?to))", "", "the valid commands"),
        ("(not (holds ?a ?p))", "", "whether .*lift.* succeeds"),
        ("(forall (?p - prop)", "(forall (?p - lamp)", "the state after .*cross"),
    ],
)
def test_a_broken_rule_is_noticed(problem, right, wrong, complaint):
    (broken := problem.with_name("broken.pddl")).write_text(DOMAIN.replace(right, wrong))
    with pytest.raises(Disagreement, match=complaint):
        compare(problem, seed=1, steps=STEPS, list_every=STEPS, settings=[f"domain={broken}"])
