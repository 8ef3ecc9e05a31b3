"""Sends a sweep's jobs to a Dask scheduler, with all that they need: workers share no disk."""

import logging
import sys
import tempfile
import threading
import warnings
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, Self

from mudserver.common.errors import UserError
from mudserver.common.files import write_whole
from review.sweep.fingerprints import OURS, Sources
from review.sweep.jobs import Job, Log
from review.sweep.workers import Answer, Failure, attempt

CONNECT_SECONDS = 10
STUCK_SECONDS = 5  # with no run under way, while a worker is paused

_installing = threading.Lock()
_installed: list[tuple[Sources, tempfile.TemporaryDirectory[str]]] = []  # on a worker


class Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise UserError('--cluster needs Dask: pip install "paperville[cluster]"') from None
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
            jobs[self._client.submit(attempt, _work_remotely, *arguments, pure=False)] = job
        finished: SimpleQueue[Any] = SimpleQueue()
        for future in jobs:
            future.add_done_callback(finished.put)
        while jobs:
            future = self._next(finished)
            answer = attempt(future.result)
            if isinstance(answer, Failure):
                self._check_scheduler()
                if answer.cause.startswith(self._dask.KilledWorker.__name__):
                    limit = _memory_limit(future.exception().last_worker.memory_limit)
                    answer = Failure(f"each worker that took it died, perhaps at {limit}")
            yield jobs.pop(future), answer

    def _next(self, finished: SimpleQueue[Any]) -> Any:
        """Dask pauses a worker that nears its memory limit, and would wait for it for ever."""
        stuck_for = 0
        while True:
            with suppress(Empty):
                return finished.get(timeout=1)
            self._check_scheduler()
            workers = self._client.scheduler_info(n_workers=-1).get("workers", {}).values()
            paused = [worker for worker in workers if worker["status"] == "paused"]
            busy = any(worker["metrics"]["task_counts"].get("executing") for worker in workers)
            stuck_for = stuck_for + 1 if paused and not busy else 0
            if stuck_for >= STUCK_SECONDS:
                raise UserError(
                    f"Dask has paused a worker near {_memory_limit(paused[0]['memory_limit'])}; "
                    "start the workers with more, and run this again to resume"
                )

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise UserError(f"lost the scheduler at {self._address}; run this again to resume")


def _memory_limit(size: int) -> str:
    return f"its --memory-limit of {size / 2**20:,.0f} MiB" if size else "the end of its memory"


def _work_remotely(
    function: Callable[[Job], Answer], job: Job, log: bytes, test: bytes | None
) -> Answer:
    if job.sources:
        _install(job.sources)
    with tempfile.TemporaryDirectory() as folder:

        def unpacked(sent: Log, content: bytes) -> Log:
            path = Path(tempfile.mkdtemp(dir=folder), sent.path.name)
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
