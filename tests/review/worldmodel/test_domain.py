import pytest
from pddl import parse_domain
from unified_planning.io import PDDLReader

from benchmarks.domains import atoms, is_playable
from benchmarks.play import played
from benchmarks.practice import practice
from mudserver.catalog import load_world
from mudserver.percepts import Header, Percept, encode
from tests.support import public_data, run

DOMAIN = """(define (domain post) (:requirements :strips :typing :conditional-effects)
  (:types letter parcel - mail van place)
  (:constants office - place)
  (:predicates (at ?m - mail ?p - place) (parked ?v - van ?p - place) (in ?m - mail ?v - van)
               (road ?a ?b - place) (stamped ?m - mail) (dusty ?m - mail))
  (:action stamp :parameters (?m - letter) :precondition (at ?m office) :effect (stamped ?m))
  (:action load :parameters (?m - mail ?v - van ?p - place)
    :precondition (and (at ?m ?p) (parked ?v ?p))
    :effect (and (not (at ?m ?p)) (in ?m ?v) (not (dusty ?m))))
  (:action unload :parameters (?m - mail ?v - van ?p - place)
    :precondition (and (in ?m ?v) (parked ?v ?p)) :effect (and (at ?m ?p) (not (in ?m ?v))))
  (:action drive :parameters (?v - van ?a ?b - place)
    :precondition (and (parked ?v ?a) (road ?a ?b))
    :effect (and (not (parked ?v ?a)) (parked ?v ?b))))"""
PROBLEM = """(define (problem round) (:domain post)
  (:objects l1 l2 - letter p1 p2 - parcel v1 v2 - van farm mill - place)
  (:init (at l1 farm) (at l2 office) (at p1 mill) (at p2 farm) (dusty p1) (dusty l1) (dusty p2)
         (parked v1 office) (parked v2 mill) (road office farm) (road farm mill) (road mill office))
  (:goal (and (stamped l1) (at l1 mill) (at l2 mill) (at p1 office) (at p2 office))))"""


def exported(log, folder):
    (path := folder / "log.jsonl").write_bytes(encode(log))
    done = run("review", "rules", path, "--pddl", afresh=True)
    (domain := folder / "learned.pddl").write_text(done.stdout)
    return domain, done.stderr


@pytest.mark.parametrize(("seed", "valid"), [(1, 0.5), (2, 0.5), (3, 1)])
def test_a_domain_is_learned_whole_and_plays_its_own_problems(tmp_path, seed, valid):
    (tmp_path / "domain.pddl").write_text(DOMAIN)
    (problem := tmp_path / "round.pddl").write_text(PROBLEM)
    domain, omissions = exported(practice([problem] * 3, seed, 300, valid, once=True), tmp_path)
    assert atoms(domain.read_text(), problem) == atoms(DOMAIN, problem)
    assert is_playable(domain, problem) and not omissions
    games = [load_world(problem, it).new_game(1) for it in ([], [f"domain={domain}"])]
    true, learned = (sorted(game.actions(game.join("me"))) for game in games)
    assert true == learned


def test_a_public_domain(tmp_path):
    folder = public_data("amlgym/childsnack/learning")
    problems = sorted(folder.glob("p*.pddl"))
    domain, _ = exported(practice(problems, 1, 100, once=True), tmp_path)
    ours, true = (atoms(it.read_text(), problems[0]) for it in (domain, folder / "domain.pddl"))
    assert ours == true and is_playable(domain, problems[0])


@pytest.mark.parametrize("world", ["paperville", "bakery", "wumpus"])
def test_it_says_what_it_cannot_express(tmp_path, world):
    domain, omissions = exported(played("random", 1, 3, world), tmp_path)
    assert "go" in {action.name for action in parse_domain(domain).actions}
    assert PDDLReader().parse_problem(str(domain)).actions
    assert omissions and all(it.startswith("not in the domain: ") for it in omissions.splitlines())


def test_any_words_become_names(tmp_path):
    log = [Header(1, "me")]
    for t in range(1, 40):
        verb, sign = ("and", "+") if t % 2 else ("AND", "-")
        log += [Percept(t, "A", verb, ("me",)), Percept(t, sign, "not (so)", ("me", "9 é;"))]
    domain, _ = exported(log, tmp_path)
    assert (
        len(parse_domain(domain).actions)
        == len(PDDLReader().parse_problem(str(domain)).actions)
        == 2
    )
    assert (
        "no other option" in run("review", "rules", domain, "--pddl", "--json", check=False).stderr
    )
