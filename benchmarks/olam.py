"""The planner beside OLAM (Lamanna et al., IJCAI 2021), each learning from one AMLGym problem.

PAPERVILLE_DATA is as for `domains`. OLAM pins its dependencies and brings PyTorch, so it needs an
environment of its own, whose Python PAPERVILLE_OLAM names:

    python -m venv ../olam && ../olam/bin/pip install olam==1.0.4
    PAPERVILLE_OLAM=../olam/bin/python python -m benchmarks olam
"""

import os
import re
import shutil
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import chain
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import msgspec

import review
from benchmarks.domains import atoms
from benchmarks.learning import SEEDS
from benchmarks.measure import REPORTED_SEED, SCRATCH, cost
from benchmarks.rows import Peer, Row
from mudserver.percepts import Percept, encode
from review.commands.rules import rules
from wanderer import simulate

# OLAM stops by itself within this many, except in tpp, where it is still trying after 780.
MOVES = 300


class Learned(msgspec.Struct):
    domain: str  # as PDDL
    commands: int
    cpu: float


class Score(NamedTuple):
    precision: float
    recall: float
    commands: float
    cpu: float


def first_problems() -> list[Path]:
    data = Path(os.environ.get("PAPERVILLE_DATA", ""), "amlgym").absolute()
    return sorted(data.glob("*/learning/p0.pddl"))


def theirs(python: str, problems: Sequence[Path]) -> list[Learned]:
    driver, out = Path(__file__).with_name("olam_driver.py"), SCRATCH / "olam.json"
    env = os.environ | {"PYTHONHASHSEED": str(REPORTED_SEED)}  # it chooses in the order of sets
    # Without -P, the driver's `import olam` would find this file.
    cost(python, "-P", driver, out, MOVES, *problems, cwd=SCRATCH, env=env)
    return msgspec.json.decode(out.read_bytes(), type=list[Learned])


def ours(problem: Path, seed: int) -> Learned:
    began, log = time.process_time(), SCRATCH / "first-problem.jsonl"
    run = simulate(problem, seed=seed, policy=review.planner(), moves=MOVES, games=1)
    log.write_bytes(encode(entries := [*chain.from_iterable(run)]))
    with redirect_stdout(StringIO()) as domain, redirect_stderr(StringIO()):
        rules([log], pddl=True)
    cpu = time.process_time() - began
    commands = sum(isinstance(it, Percept) and it.kind == "A" for it in entries)
    return Learned(domain.getvalue(), commands, cpu)


def score(learned: Learned, problem: Path) -> Score:
    # No percept tells that a thing is a constant, so the problem declares those that no rule names.
    true_domain, text = problem.with_name("domain.pddl").read_text(), problem.read_text()
    for constants in re.findall(r"\(:constants([^)]*)\)", true_domain):
        if constants.split()[0] not in re.findall(r"[\w-]+", learned.domain):
            text = text.replace("(:objects", f"(:objects {constants}")
    (whole := SCRATCH / "problem.pddl").write_text(text)
    found, true = atoms(learned.domain, whole), atoms(true_domain, problem)
    right = len(found & true)
    return Score(right / max(len(found), 1), right / len(true), learned.commands, learned.cpu)


def compared(what: str, mine: Sequence[Score], peer: Score, judged: bool = False) -> Iterator[Row]:
    precision, recall, commands, cpu = zip(*mine, strict=True)
    least, most = (1, 0.2) if judged else (None, None)
    yield Row(f"{what}: precision", precision, at_least=least, peer=Peer("OLAM", peer.precision))
    yield Row(f"{what}: recall", recall, at_least=least, peer=Peer("OLAM", peer.recall))
    yield Row(f"{what}: commands", commands, peer=Peer("OLAM", peer.commands))
    yield Row(f"{what}: CPU", cpu, "s", at_most=most, peer=Peer("OLAM", peer.cpu))


def mean(scores: Sequence[Score]) -> Score:
    return Score(*map(fmean, zip(*scores, strict=True)))


def rows() -> Iterator[Row]:
    python, problems = shutil.which(os.environ.get("PAPERVILLE_OLAM", "")), first_problems()
    if not (python and problems):
        needs = "PAPERVILLE_OLAM to name a Python that has olam, and PAPERVILLE_DATA to hold amlgym"
        print(f"Skipping olam, which needs {needs}.", file=sys.stderr)
        return
    ours(problems[0], 0)  # to warm up
    by_domain = [[score(ours(it, seed), it) for seed in SEEDS] for it in problems]
    peers = [*map(score, theirs(str(Path(python).absolute()), problems), problems)]
    by_seed = [*map(mean, zip(*by_domain, strict=True))]
    yield from compared(f"Mean of {len(problems)} domains", by_seed, mean(peers), judged=True)
    for problem, mine, peer in zip(problems, by_domain, peers, strict=True):
        yield from compared(problem.parents[1].name, mine, peer)
