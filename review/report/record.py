"""How the results were made: what a repeat needs, what failed, and what the scores mean."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from typing import Any

from mudserver.common.version import VERSION
from review.report.blocks import Block, Column, Table
from review.report.logs import copies, truncated
from review.sweep.fingerprints import scoring_digest
from review.sweep.sweep import Sweep

MAX_WARNINGS = 10
MEANINGS = (
    "Average probability is the mean probability given to the percept that came, with 0 for no "
    "prediction. Accuracy is the share of percepts that were the first guess, with ties shared. "
    "Bits are the mean of -log2 of that probability, over percepts that had been learned. A margin "
    "(±) is half a 95% confidence interval by Student's t, in which each log counts once. It "
    "needs three logs or folds, and is left out where it would run past a score's possible values."
)
ORIGINS = " The world's percepts are all but the player's own commands, which may be mere chance."


def caveats(sweeps: Sequence[Sweep]) -> list[str]:
    """Name the runs that failed, and the logs that are damaged, doubtful or given twice."""
    causes = dict.fromkeys(cause for sweep in sweeps for cause in sweep.failures)
    notices = [f"Failed: {' '.join(cause.splitlines())}" for cause in causes]
    for sweep in sweeps:
        left_out = truncated(sweep.results)
        for result in sorted(sweep.results, key=lambda result: not result.is_cut):
            fate = " It is left out of every mean and test." * (result.file in left_out)
            notices += [f"{warning}.{fate}" for warning in result.warnings]
    notices = list(dict.fromkeys(notices))
    if len(notices) > MAX_WARNINGS:
        notices[MAX_WARNINGS:] = [f"And {len(notices) - MAX_WARNINGS:,} more."]
    if causes:
        notices.append("Models are compared only on logs that they all finished.")
    if repeated := copies(sweeps[0].results):
        pairs = "; ".join(f"{file} repeats {first}" for file, first in repeated.items())
        notices.append(f"Copies of a log count once in this report: {pairs}.")
    return notices


def record(sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Iterator[Block]:
    yield MEANINGS + ORIGINS * any("by_origin" in r.measures.scores for r in sweeps[0].results)
    known = {**facts, "Paperville": VERSION, "Scoring code, SHA-256": scoring_digest()}
    columns = [Column("What"), Column("Value")]
    note = "Beside this page are runs.csv, and folders of summaries, figures and tables."
    yield Table("record", "What a repeat needs", columns, list(known.items()), note)
    logs: dict[str, tuple[str, int, str]] = {}
    for result in (result for sweep in sweeps for result in sweep.results):
        logs.setdefault(result.file, (result.file, result.percepts, result.log_digest))
    columns = [Column("Log"), Column("Percepts scored", ","), Column("SHA-256")]
    test = sweeps[0].protocol.test
    note = f"Each log was learned, and the percepts scored are those of {test}." if test else ""
    yield Table("logs", "The logs", columns, list(logs.values()), note, folded=True)


def as_options(*groups: Any) -> list[str]:
    """Return the command-line words for whatever differs from the defaults.

    >>> from review.core.options import Protocol
    >>> as_options(Protocol(folds=20, by_episode=True))
    ['--folds', '20', '--by-episode']
    """
    words = []
    for group in groups:
        for field in fields(group):
            value, option = getattr(group, field.name), f"--{field.name.replace('_', '-')}"
            if value != getattr(type(group)(), field.name):
                for each in value if isinstance(value, list | tuple) else [value]:
                    words += [option] if each is True else [option, str(each)]
    return words
