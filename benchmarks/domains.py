"""How close the domains of `review rules --pddl` come to AMLGym's true ones.

PAPERVILLE_DATA names a folder that holds amlgym/DOMAIN/learning and amlgym/DOMAIN/solving.

The log has up to 100 commands in each of a domain's ten `learning` problems. Half are valid, and
favour the verbs least used. The same domains were used in tuning, with other commands.
"""

import os
from collections.abc import Iterator
from pathlib import Path

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost
from benchmarks.practice import practice
from benchmarks.rows import Row
from mudserver.catalog import load_world
from mudserver.percepts import encode
from mudserver.rules.pddl import read_task

COMMANDS = 100  # in each problem
SEEDS = range(REPORTED_SEED, REPORTED_SEED + 3)


def atoms(domain: str, problem: Path) -> set[tuple[str, ...]]:
    """Return every precondition and effect of every action, types aside."""
    task, found = read_task(domain, problem.read_text(), "domain", str(problem)), set()
    types = {word for usage in task.usage for word in usage[1:]}
    for rule in task.rules:
        places = {variable: str(at) for at, variable in enumerate(rule.on)}
        needed = [it for it in rule.when if it[0] not in types]
        for part, its in ("when", needed), ("unless", rule.unless), ("then", rule.then):
            found |= {(rule.on[1], part, *(places.get(word, word) for word in it)) for it in its}
    return found


def is_playable(domain: Path, problem: Path) -> bool:
    """Say whether both libraries read it, and it gives a game in which something can be done."""
    from pddl import parse_domain
    from unified_planning.io import PDDLReader

    parse_domain(domain)
    PDDLReader().parse_problem(str(domain), str(problem))
    game = load_world(problem, [f"domain={domain}"]).new_game(1)
    return bool(game.actions(game.join("me")))


def rows() -> Iterator[Row]:
    folders = sorted(Path(os.environ.get("PAPERVILLE_DATA", ""), "amlgym").glob("*/learning"))
    precisions, recalls, playable = [], [], 0
    for seed in SEEDS if folders else ():
        pairs = []
        for folder in folders:
            problems, log = sorted(folder.glob("p*.pddl")), SCRATCH / "practice.jsonl"
            log.write_bytes(encode(practice(problems, seed, COMMANDS, once=True)))
            (domain := SCRATCH / f"{folder.parent.name}-{seed}.pddl").write_text(
                cost("review", "rules", log, "--pddl").output
            )
            playable += is_playable(domain, folder.with_name("solving") / "p0.pddl")
            pairs.append(
                [atoms(it.read_text(), problems[0]) for it in (domain, folder / "domain.pddl")]
            )
        precisions.append(sum(len(ours & true) / len(ours) for ours, true in pairs) / len(pairs))
        recalls.append(sum(len(ours & true) / len(true) for ours, true in pairs) / len(pairs))
    if folders:
        yield Row(f"Mean precision, over {len(folders)} domains", precisions, at_least=0.92)
        yield Row("Mean recall", recalls, at_least=0.98)
        made = len(folders) * len(SEEDS)
        yield Row(f"Domains that are read and played, of {made}", playable, at_least=made)
