"""Sends a sweep's jobs to a Dask scheduler, with all that they need: workers share no disk."""

import logging
import sys
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, Self

from mudserver.common.errors import UserError
from mudserver.common.files import write_whole
from review.sweep.fingerprints import OURS, Sources
from review.sweep.jobs import Job, Log
from review.sweep.workers import Answer, Failure, attempt

CONNECT_SECONDS = 10

_installing = threading.Lock()
_installed: list[tuple[Sources, tempfile.TemporaryDirectory[str]]] = []  # on a worker


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UserError("--cluster needs Dask: pip install 'paperville[cluster]'") from None
        for logger in ("distributed", "distributed.client"):  # they log tracebacks
            logging.getLogger(logger).setLevel(logging.CRITICAL)
        self._address = address
        self._dask: Any = distributed
        try:
            # A client that fails on a malformed address hangs on exit, then prints a traceback.
            self._dask.comm.get_address_host_port(address)
        except ValueError:
            raise UserError(f"--cluster is an address, tcp://HOST:PORT; got {address}") from None
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise UserError(f"no Dask scheduler answers at {address}: {error}") from None
        if not self._client.nthreads():
            print(f"Waiting for a worker to join {address}.", file=sys.stderr)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def map(
        self, function: Callable[[Job], Answer], groups: Sequence[Sequence[Job]]
    ) -> Iterator[tuple[Job, Answer | Failure]]:
        @cache
        def content(log: Log | None) -> Any:
            # As a task, the scheduler keeps it. Scattered data would die with its worker.
            with warnings.catch_warnings(action="ignore"):  # that the task is large
                return log and self._client.submit(bytes, zlib.compress(log.path.read_bytes(), 1))

        jobs = {}
        for job in (job for group in groups for job in group):
            contents = [content(job.input.log), content(job.input.test)]
            arguments = function, job, *contents
            jobs[self._client.submit(attempt, _work_afar, *arguments, pure=False)] = job
        for future in self._dask.as_completed(jobs, loop=self._client.loop):
            answer = attempt(future.result)
            if isinstance(answer, Failure) and self._client.status != "running":
                raise UserError(f"lost the scheduler at {self._address}; run this again to resume")
            yield jobs.pop(future), answer


def _work_afar(
    function: Callable[[Job], Answer], job: Job, log: bytes, test: bytes | None
) -> Answer:
    if job.sources:
        _install(job.sources)
    with tempfile.TemporaryDirectory() as folder:

        def unpacked(sent: Log, content: bytes) -> Log:
            path = Path(tempfile.mkdtemp(dir=folder), f"log{''.join(sent.path.suffixes)}")
            path.write_bytes(zlib.decompress(content))
            return replace(sent, path=path)

        source = replace(job.input, log=unpacked(job.input.log, log))
        if source.test and test:
            source = replace(source, test=unpacked(source.test, test))
        return function(replace(job, input=source))


def _install(sources: Sources) -> None:
    """Make a user's own model importable, in place of any version that an earlier sweep sent."""
    with _installing:
        if _installed and _installed[-1][0] == sources:
            return
        folder = tempfile.TemporaryDirectory()
        for name, text in sources.items():
            write_whole(Path(folder.name, name), text)
        packages = {name.partition("/")[0].partition(".")[0] for name in sources} - set(OURS)
        for module in [name for name in list(sys.modules) if name.partition(".")[0] in packages]:
            del sys.modules[module]
        sys.path.insert(0, folder.name)
        _installed.append((sources, folder))
