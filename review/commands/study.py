"""`review study`: repeat a paper's experiments, from simulating the logs to the report."""

from collections.abc import Sequence
from dataclasses import asdict
from json import dumps
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mudserver.common.errors import printable
from mudserver.common.shell import shell_line
from mudserver.common.version import VERSION
from review.commands.shared import progress_bar
from review.commands.sweep import Bench, set_up, sweep_and_report, write_report
from review.study.options import Design, Experiment

if TYPE_CHECKING:
    from review.study.logs import Recipe

STUDIES = {
    "thesis": "review.study.thesis:Thesis",
    "onasi": "review.study.onasi:OnasiStudy",
    "planner": "review.study.planner:PlannerStudy",
}
RECORD_FORMAT = 1


def study(
    *,
    out: Path = Path("study"),
    cluster: str | None = None,
    workers: int | None = None,
    design: Annotated[Design | None, Parameter(name="*", group="Design", negative=())] = None,
) -> None:
    """Repeat the thesis or the ONASI paper, or watch the planner learn. Run it again to resume.

    Args:
        out: A folder for report.html, runs.csv, the logs, summaries, figures and tables.
        cluster: The address of a Dask scheduler, whose workers then do the runs.
        workers: How many processes to use on this machine. By default, one for each core.
    """
    from review.report.record import as_options
    from review.study.study import Study

    design = design or Design()
    chosen: Study = resolve_name(STUDIES[design.paper])(design, out)
    command = shell_line(["review", "study", *as_options(design)])
    with set_up(out, workers, cluster) as bench:
        facts = simulate_and_record(chosen.recipes, design, command, bench)
        if sweeps := chosen.sweeps():
            sweep_and_report(sweeps, lambda: chosen.report(sweeps, facts), bench)
        else:
            print(printable(str(write_report(chosen.report(sweeps, facts), bench))))


def simulate_and_record(
    recipes: Sequence["Recipe"], design: Design | Experiment, command: str, bench: Bench
) -> dict[str, str]:
    """Make the logs, write study.json, and return what the report says that a repeat needs."""
    from review.study.logs import make_logs, world_hashes
    from review.sweep.fingerprints import file_digest, scoring_digest

    worlds = world_hashes(recipes)
    with progress_bar("Simulating", len(recipes)) as advance:
        make_logs(recipes, bench.store, bench.local, advance)
    record = {
        "paperville_study": RECORD_FORMAT,
        "command": command,
        "version": VERSION,
        "scoring_code": scoring_digest(),
        "design": asdict(design),
        "worlds": worlds,
        "logs": {r.path.name: r.arguments | {"sha256": file_digest(r.path)} for r in recipes},
    }
    text = dumps(record, indent=2, default=str)
    bench.store.write(bench.store.out / "study.json", f"{text}\n".encode())
    return {
        "Command": command,
        "Worlds, with their hashes": ", ".join(f"{w} {h}" for w, h in worlds.items()),
        "Seeds": ", ".join(dict.fromkeys(str(recipe.seed) for recipe in recipes)),
    }
