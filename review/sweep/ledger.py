"""Finds which runs are still to do, has them done, and writes their files."""

import csv
import io
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from review.evaluation.summary import cell, distinct_names, file_stem
from review.predictors.specs import MODELS, Spec, passes
from review.sources import format_of
from review.sweep.data_files import are_unchanged
from review.sweep.fingerprints import Sources, digest, own_sources, scoring_digest
from review.sweep.jobs import NAME_MARK, Finished, Input, Job, Log, work
from review.sweep.results import Result
from review.sweep.store import Store
from review.sweep.sweep import Sweep
from review.sweep.workers import Failure, attempt

Answers = Iterator[tuple[Job, list[Finished] | Failure]]
Mapper = Callable[[Callable[[Job], Any], list[list[Job]]], Answers]


def carry_out(
    sweeps: Sequence[Sweep],
    store: Store,
    mapper: Mapper,
    advance: Callable[[float], object] = lambda runs: None,
) -> None:
    """Fill in each sweep's results and failures, and write its runs.csv and summary files."""
    sources = cache(lambda name: {} if name in MODELS else own_sources(name))
    ledgers = [_Ledger(sweep, store, sources) for sweep in sweeps]
    groups = [(group, ledger) for ledger in ledgers for group in ledger.jobs()]
    owners = {job: ledger for group, ledger in groups for job in group}
    advance(sum(map(len, sweeps)) - sum(len(job.specs) for job in owners))
    # The longest first, so that no core is left alone with one at the end.
    groups.sort(key=lambda item: -len(item[0]) * item[0][0].input.log.path.stat().st_size)
    for job, answer in mapper(work, [group for group, _ in groups]):
        owners[job].enter(job, answer)
        advance(len(job.specs))
    for ledger in ledgers:
        ledger.close()


class _Ledger:
    """One sweep's runs, as they come in from the store and from the workers."""

    def __init__(self, sweep: Sweep, store: Store, sources: Callable[[str], Sources]) -> None:
        self._sweep, self._store, self._sources = sweep, store, sources
        self._stems = dict(zip(sweep.specs, distinct_names(list(sweep.specs)), strict=True))
        self._results: dict[tuple[Path, Spec], Result] = {}
        self._failures: set[str] = set()
        self._warned: set[str] = set()
        store.claim(sweep.folder / "runs.csv")

    def jobs(self) -> Iterator[list[Job]]:
        """Take what the store has, and yield the jobs that remain for each log."""
        sweep = self._sweep
        test = Log.at(sweep.protocol.test) if sweep.protocol.test else None
        for path, specs in sweep.specs.items():
            log = attempt(Log.at, path, sweep.root and path.relative_to(sweep.root).as_posix())
            if isinstance(log, Failure):
                self._failures.add(log.cause)
                continue
            source = Input(log, test, replace(sweep.protocol, test=None), sweep.reading)
            missing = []
            for spec in dict.fromkeys(specs):
                kept = self._store.get(self._key(source, spec), Finished)
                if kept and are_unchanged(kept.data_files):
                    self._take(log, spec, kept)
                    sweep.reused += 1
                else:
                    missing.append(spec)
            if missing:
                yield [Job(source, each, self._sources(each[0].name)) for each in passes(missing)]

    def enter(self, job: Job, answer: list[Finished] | Failure) -> None:
        log = job.input.log
        if isinstance(answer, Failure):
            model = job.specs[0].text if len(job.specs) == 1 else job.specs[0].name
            named = answer.cause.startswith((log.name, (job.input.test or log).name))
            self._failures.add(answer.cause if named else f"{log.name}, {model}: {answer.cause}")
            return
        for spec, finished in zip(job.specs, answer, strict=True):
            self._store.put(self._key(job.input, spec), finished)
            self._take(log, spec, finished)

    def close(self) -> None:
        sweep = self._sweep
        asked = dict.fromkeys((path, spec) for path, specs in sweep.specs.items() for spec in specs)
        sweep.results = [self._results[run] for run in asked if run in self._results]
        sweep.failures = sorted(self._failures)
        path = sweep.folder / "runs.csv"
        if sweep.results:
            self._store.write(path, _as_csv(sweep.results, sweep.protocol.test).encode())
        else:
            self._store.replace({}, [path])  # an earlier sweep's would be taken for this one's

    def _key(self, source: Input, spec: Spec) -> str:
        # A file's name has a say in how it is read.
        logs = [
            (log.digest, log.path.suffix, attempt(format_of, log.path, source.reading.format))
            for log in filter(None, (source.log, source.test))
        ]
        model = spec.name, sorted(spec.parameters.items()), self._sources(spec.name)
        return digest(scoring_digest(), logs, source.protocol, source.reading, model)

    def _take(self, log: Log, spec: Spec, finished: Finished) -> None:
        notices = [notice.replace(NAME_MARK, log.name) for notice in finished.warnings]
        self._results[log.path, spec] = Result(
            log.name, log.digest, spec.text, spec.name, spec.parameters, finished.measures, notices
        )
        names = map(str, filter(None, [log.name, self._sweep.protocol.test]))
        self._sweep.how_read |= {
            n: how for n, how in zip(names, finished.how_read, strict=False) if how
        }
        stem = file_stem(self._stems[log.path], spec.text)
        folder, packed = self._sweep.folder / "summaries", finished.files.items()
        files = {folder / f"{stem}.{end}": zlib.decompress(it) for end, it in packed}
        # An earlier run's episodes would be taken for this one's.
        self._store.replace(files, [folder / f"{stem}.episodes.csv"])
        for notice in notices:
            if notice not in self._warned:
                self._warned.add(notice)
                warnings.warn(notice, stacklevel=1)


def _as_csv(results: Sequence[Result], test: Path | None) -> str:
    """Return a row a run, with the keys of `review run --json`, nested ones joined by dots."""
    rows = []
    for result in results:
        scores = dict(result.measures.scores)
        notes = "; ".join(scores.pop("notes", ()))
        scores.pop("by_fold", None)
        for grouping in "by_kind", "by_origin":
            for name, part in scores.pop(grouping, {}).items():
                scores |= {f"{grouping}.{name}.{key}": value for key, value in part.items()}
        row = {"file": cell(result.file), "model": cell(result.model), **scores}
        row["notes"] = cell(notes)
        if test:
            row["test"] = cell(str(test))
        rows.append(row)
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()
