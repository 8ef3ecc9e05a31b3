"""Run OLAM on each problem named, under a Python that has it. It imports nothing of ours.

    python -P olam_driver.py OUT.json MOVES PROBLEM...

It leaves files in the current folder.
"""

import json
import resource
import sys
from pathlib import Path
from unittest.mock import patch

from amlgym.util.util import empty_domain
from olam.modeling.PDDLenv import PDDLEnv
from olam.OLAM import OLAM
from unified_planning.io import PDDLReader
from unified_planning.shortcuts import SequentialSimulator


def cpu_so_far() -> float:
    """Count the children too, since it plans with Fast Downward."""
    used = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(it.ru_utime + it.ru_stime for it in used)


def learn(problem: Path, moves: int) -> dict[str, object]:
    domain = str(problem.with_name("domain.pddl"))
    simulator = SequentialSimulator(PDDLReader().parse_problem(domain, str(problem)))
    signatures = empty_domain(domain)
    # Its trajectory leaves out the commands that failed.
    with patch.object(PDDLEnv, "step", autospec=True, side_effect=PDDLEnv.step) as step:
        began = cpu_so_far()
        learned, _ = OLAM(signatures).run(simulator, max_steps=moves)
        return {"domain": learned, "commands": step.call_count, "cpu": cpu_so_far() - began}


if __name__ == "__main__":
    out, moves, *problems = sys.argv[1:]
    learn(Path(problems[0]), int(moves))  # to warm up
    Path(out).write_text(json.dumps([learn(Path(it), int(moves)) for it in problems]))
