"""A PDDL domain in which a ferry takes each car to the next of three ports, and its expert."""

from collections.abc import Iterator
from functools import cache
from itertools import product
from pathlib import Path

from benchmarks.experts import Commands, Expert

PORTS, ABOARD = range(3), 3
DOMAIN = """(define (domain ferry) (:requirements :strips :typing) (:types car port)
(:predicates (moored ?p - port) (at ?c - car ?p - port) (aboard ?c - car) (empty))
(:action sail :parameters (?a ?b - port) :precondition (moored ?a)
 :effect (and (not (moored ?a)) (moored ?b)))
(:action load :parameters (?c - car ?p - port) :precondition (and (moored ?p) (at ?c ?p) (empty))
 :effect (and (aboard ?c) (not (at ?c ?p)) (not (empty))))
(:action land :parameters (?c - car ?p - port) :precondition (and (moored ?p) (aboard ?c))
 :effect (and (at ?c ?p) (empty) (not (aboard ?c)))))"""

State = tuple[int, ...]  # where the ferry is, and then each car


def ferry(folder: Path, cars: int) -> Path:
    (folder / "domain.pddl").write_text(DOMAIN)
    starts, ends = (" ".join(f"(at c{n} p{(n + by) % 3})" for n in range(cars)) for by in (0, 1))
    (path := folder / f"p{cars}.pddl").write_text(
        f"""(define (problem p) (:domain ferry)
        (:objects {" ".join(f"c{n}" for n in range(cars))} - car p0 p1 p2 - port)
        (:init (moored p0) (empty) {starts}) (:goal (and {ends})))"""
    )
    return path


def moves(state: State) -> Iterator[tuple[str, State]]:
    port, *cars = state
    yield from ((f"sail p{port} p{to}", (to, *cars)) for to in PORTS if to != port)
    for car, at in enumerate(cars):
        if at == ABOARD or (at == port and ABOARD not in cars):
            verb, to = ("land", port) if at == ABOARD else ("load", ABOARD)
            yield f"{verb} c{car} p{port}", (port, *cars[:car], to, *cars[car + 1 :])


@cache
def distances(cars: int) -> dict[State, int]:
    """Every move can be undone, so one search from the goal finds them all."""
    found = dict.fromkeys(product(PORTS, *([(car + 1) % 3] for car in range(cars))), 0)
    for state in (queue := [*found]):
        for _, after in moves(state):
            if after not in found:
                found[after] = found[state] + 1
                queue.append(after)
    return found


def choices(bot: Expert) -> tuple[list[str], list[str]]:
    """Return the commands that begin a shortest plan, and the others that work."""
    ports = [bot.which("moored"), *(bot.which("at", car) for car in sorted(bot.which("car")))]
    state = tuple(int(it[0][1:]) if it else ABOARD for it in ports)
    left = distances(len(state) - 1)
    best = [line for line, after in moves(state) if left[after] < left[state]]
    return best, [line for line, _ in moves(state) if line not in best]


def ferryman(bot: Expert) -> Commands:
    while True:
        yield choices(bot)[0][0]
