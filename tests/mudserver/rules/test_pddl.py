import os
import subprocess
import sys

import pytest

from mudserver.catalog import load_world
from mudserver.common.errors import UserError

DOMAIN = """(define (domain Post) ; a comment
  (:requirements :strips :typing :adl :derived-predicates :action-costs)
  (:types letter card - mail box)
  (:constants Office - box)
  (:predicates (in ?m - mail ?b - box) (box ?b - box) (goal ?b - box) (then))
  (:action Post-It :parameters (?the-mail - (either letter card) ?b - box)
    :precondition (and (box ?b) (not (in ?the-mail ?b)))
    :effect (and (in ?the-mail ?b) (then)))
  (:action idle :parameters (?x) :precondition () :effect ()))
"""
PROBLEM = """(define (problem one) (:domain post)
  (:objects L1 - letter c1 - card b1 b2 - box)
  (:init (box b1) (goal b1))
  (:goal (and (in l1 b1) (not (in c1 b1)))))
"""


@pytest.fixture
def problem(tmp_path):
    (tmp_path / "domain.pddl").write_text(DOMAIN)
    (tmp_path / "one.pddl").write_text(PROBLEM)
    return tmp_path / "one.pddl"


def test_a_variable_may_be_declared_an_object(problem):
    def opening():
        game = load_world(problem).new_game(1)
        return game.header(me := game.join("ann")).usage, game.actions(me)

    untyped = opening()
    problem.with_name("domain.pddl").write_text(DOMAIN.replace("(?x)", "(?x - object)"))
    assert opening() == untyped


def test_all_is_sensed_in_lower_case_and_no_name_is_taken_for_another(problem):
    game = load_world(problem).new_game(1)
    me = game.join("ann")
    assert game.header(me).usage == ("idle object", "post-it card-or-letter box-type")
    assert {str(it)[2:] for it in game.sensations(me)} > {
        *("letter l1", "mail l1", "object l1", "box-type office", "box b1", "is-goal b1"),
        *("goal in l1 b1", "goal not in c1 b1"),
    }
    assert [it for it in game.actions(me) if "post" in it] == ["post-it c1 b1", "post-it l1 b1"]
    game.collect()
    game.command(me, "idle b2")
    game.command(me, "post-it l1 b1")
    assert [*map(str, game.collect()[me][:5])] == [
        *("A idle ann86 b2", "A post-it ann86 l1 b1", "E win ann86", "+ in l1 b1", "+ then"),
    ]


def test_the_world_does_not_depend_on_pythons_hashes(problem):
    code = f"from mudserver.catalog import *; print(load_world({str(problem)!r}).header.world_hash)"
    other = subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | {"PYTHONHASHSEED": "5"}
    )
    assert other.decode().strip() == load_world(problem).header.world_hash


@pytest.mark.parametrize("required", ["", "(:requirements :strips)"])
def test_a_domain_need_not_list_what_it_requires(problem, required):
    world = load_world(problem)
    problem.with_name("domain.pddl").write_text(DOMAIN.replace(DOMAIN.split("\n")[1], required))
    assert load_world(problem).plan == world.plan


def test_a_domain_may_be_elsewhere(problem):
    moved = problem.with_name("domain.pddl").rename(problem.with_name("post.pddl"))
    with pytest.raises(UserError, match="--set domain=FILE"):
        load_world(problem)
    assert load_world(problem, [f"domain={moved}"]).name == "post/one"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("(and (box ?b)", "(or (box ?b)", "in the action post-it: `or` is not supported"),
        ("(box ?b) (not", "(exists (?c - box) (box ?c)) (not", "`exists` is not supported"),
        ("(box ?b) (not", "(imply (then) (box ?b)) (not", "`imply` is not supported"),
        ("(box ?b) (not", "(box ?c) (not", "?c is not declared"),
        ("(box ?b) (not", "(box ?b ?b) (not", "fits none of the domain's :predicates"),
        ("  (:action idle", "(:derived (then) (box office)) (:action idle", "derived predicates"),
        ("  (:action Post", "(:functions (total-cost)) (:action Post", "action costs"),
        ("(:action idle", "(:durative-action idle", "domain.pddl:9: `:durative-action`"),
        (":effect ()))", ":effect ()", "domain.pddl:9: "),
        ("(box b1) (goal", "(box b9) (goal", "one.pddl, in :init: b9 is not declared"),
        ("b2 - box)", "b2 - bin)", "the type bin is not declared"),
    ],
)
def test_the_rest_is_refused_by_name(problem, old, new, message):
    assert (DOMAIN + PROBLEM).count(old) == 1
    problem.with_name("domain.pddl").write_text(DOMAIN.replace(old, new))
    problem.write_text(PROBLEM.replace(old, new))
    with pytest.raises(UserError) as raised:
        load_world(problem)
    assert message in str(raised.value)
    assert sys.tracebacklimit > 100
