"""A job is one pass over one log. It runs the same on this machine and on a cluster."""

import threading
import warnings
import zlib
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path

from msgspec import Struct

from mudserver.common.errors import UserError
from review.core.options import Protocol, Reading
from review.core.stream import Stream
from review.evaluation.plan import Leg, plan
from review.evaluation.run import run_all
from review.evaluation.summary import summarise, texts_of
from review.predictors.specs import Spec
from review.sources import read_stream
from review.sources.lifecycle import named_alike
from review.sweep.data_files import Stamps, files_read, noting_reads
from review.sweep.fingerprints import Sources, digest, file_digest, own_sources, scoring_digest
from review.sweep.measuring import measure
from review.sweep.results import Measures
from review.sweep.workers import Failure, attempt

NAME_MARK = "\0"  # stands for a log's name in a stored warning, since the log may be renamed

_catching_warnings = threading.Lock()


@dataclass(frozen=True)
class Log:
    name: str  # in results and messages
    digest: str
    path: Path = field(compare=False)

    @classmethod
    def at(cls, path: Path, name: str | None = None) -> "Log":
        return cls(name or str(path), file_digest(path), path)


@dataclass(frozen=True)
class Input:
    """All that decides which percepts a model meets."""

    log: Log
    test: Log | None
    protocol: Protocol
    reading: Reading


@dataclass(frozen=True, eq=False)
class Job:
    input: Input
    specs: list[Spec]
    sources: Sources  # of a user's own model
    code: str = field(default_factory=scoring_digest)


class Finished(Struct):
    measures: Measures
    files: dict[str, bytes]  # compressed, by their endings
    warnings: list[str]
    data_files: Stamps  # that a user's own model has read
    how_read: list[str]  # of each leg, where the log comes first and any test second


def work(job: Job) -> list[Finished] | Failure:
    if job.code != scoring_digest():
        raise UserError("a worker has another version of Paperville than the sweep began with")
    if job.sources:
        with noting_reads():
            _check_sources(job.specs[0].name, digest(job.sources))
    prepared = _prepared(job.input)
    if isinstance(prepared, Failure):
        return prepared
    folds, notices = prepared
    finished, how_read = {}, [leg.stream.how_read for leg in folds[0]]
    with noting_reads() if job.sources else nullcontext():
        for run, model in run_all(job.specs, folds):
            summary, data_files = summarise(run), files_read() if job.sources else {}
            texts = texts_of(run, summary, model)
            packed = {ending: zlib.compress(text.encode(), 1) for ending, text in texts.items()}
            finished[run.spec] = Finished(
                measure(run, summary, model), packed, notices, data_files, how_read
            )
    return [finished[spec] for spec in job.specs]


@cache
def _check_sources(model: str, expected: str) -> None:
    """Once a process has imported a user's model, editing it does no harm."""
    if digest(own_sources(model)) != expected:
        raise UserError(f"the source of {model} changed during the sweep: run it again")


@lru_cache(maxsize=1)
def _prepared(source: Input) -> tuple[list[list[Leg]], list[str]] | Failure:
    """Read a log once for all the passes over it that come to this process in a row."""
    logs = [source.log, *filter(None, [source.test])]

    def named(message: str) -> str:
        for log in logs:
            message = message.replace(str(log.path), log.name)
        return message

    def folds() -> list[list[Leg]]:
        stream, *test = named_alike([_read(log, source.reading) for log in logs])
        return plan(stream, source.protocol, *test)

    with _catching_warnings, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        planned = attempt(folds)
    if isinstance(planned, Failure):
        return Failure(named(planned.cause))
    notices = (named(str(each.message)) for each in caught if each.category is UserWarning)
    return planned, [notice.replace(source.log.name, NAME_MARK, 1) for notice in notices]


def _read(log: Log, reading: Reading) -> Stream:
    stream = read_stream(log.path, reading)
    if file_digest(log.path) != log.digest:
        raise UserError(f"{log.path} changed during the sweep: run it again, or on a copy")
    return stream
