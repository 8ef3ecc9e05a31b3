"""What the tests of sweeps, reports and studies share."""

import csv
from random import Random

from review.core.options import Protocol, Reading
from review.predictors.specs import parse_specs
from review.sweep.ledger import carry_out
from review.sweep.store import Store
from review.sweep.sweep import Sweep
from review.sweep.workers import attempt
from tests.support import percept, write_log

# A user's own model: it gives `share` to a repeat of the last percept.
REPEATER = """
class Repeater:
    def __init__(self, share=0.5):
        self.share, self.last = share, None

    def predict(self):
        return {} if self.last is None else {self.last: self.share}

    def learn(self, percept):
        self.last = percept
"""


def walk(path, seed, steps=150, rooms=("hall1", "yard2", "cave3")):
    """Write the log of a random walk, which has every kind of percept."""
    random, here, percepts = Random(seed), rooms[0], []
    for step in range(steps):
        there = random.choice(rooms)
        lines = [f"A go spock86 {there}", f"E go spock86 {there}", f"- in {here}", f"+ in {there}"]
        percepts += [percept(line, step) for line in lines[: 1 if there == here else 4]]
        here = there
    return write_log(path, percepts)


def walks(folder, count, **options):
    return [walk(folder / f"{n}.jsonl", n, 150 + 30 * n, **options) for n in range(count)]


class InThisProcess:
    def map(self, function, groups):
        return ((task, attempt(function, task)) for group in groups for task in group)


def swept(out, logs, *models, reading=None, **protocol):
    specs = dict.fromkeys(logs, parse_specs(models))
    sweep = Sweep(out, specs, Protocol(**protocol), reading or Reading())
    carry_out([sweep], Store(out), InThisProcess().map)
    return sweep


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def contents(out):
    """Return every file that a user is meant to see."""
    files = (path for path in out.rglob("[!.]*") if path.is_file() and ".cache" not in path.parts)
    return {path.relative_to(out).as_posix(): path.read_bytes() for path in files}
