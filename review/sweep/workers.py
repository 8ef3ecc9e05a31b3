"""Processes on this machine's cores. One that dies costs only the task that it held."""

import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, NamedTuple, Self, TypeVar

from mudserver.common.errors import UserError

Task = TypeVar("Task")
Answer = TypeVar("Answer")

MAX_WORKERS = 60 if os.name == "nt" else 1024  # Windows cannot wait on more


class Failure(NamedTuple):
    cause: str


def attempt(function: Callable[..., Answer], *arguments: object) -> Answer | Failure:
    """Call a function, and put into words whatever goes wrong."""
    try:
        return function(*arguments)
    except UserError as error:
        return Failure(str(error))
    except OSError as error:
        return Failure(f"{error.filename}: {error.strerror}" if error.filename else str(error))
    except Exception as error:
        return Failure(f"{type(error).__name__}: {error}")


class Workers:
    """A pool that starts its processes as they are needed, and keeps them until it is left."""

    def __init__(self, count: int | None = None) -> None:
        if count is not None and not 1 <= count <= MAX_WORKERS:
            raise UserError(f"--workers is from 1 to {MAX_WORKERS}; got {count}")
        self._count = count or min(_cores(), MAX_WORKERS)
        self._processes: dict[Any, BaseProcess] = {}  # by our end of its pipe

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for pipe in list(self._processes):
            self._end(pipe)

    def map(
        self, function: Callable[[Task], Answer], groups: Sequence[Sequence[Task]]
    ) -> Iterator[tuple[Task, Answer | Failure]]:
        """Keep each process to one group while it can, so that their input is read once."""
        fresh = deque(deque(group) for group in groups if group)
        busy: dict[Any, tuple[Task, deque[Task]]] = {}

        def assign(pipe: Any, group: deque[Task] | None = None) -> None:
            if not group:
                others = (rest for _, rest in busy.values())
                group = fresh.popleft() if fresh else max(others, key=len, default=None)
            if group:
                pipe = pipe or self._start()
                busy[pipe] = group.popleft(), group
                with suppress(OSError):  # it has died, as reading from it will show
                    pipe.send((function, busy[pipe][0]))

        for pipe in [*self._processes, *[None] * (self._count - len(self._processes))]:
            assign(pipe)
        while busy:
            ready: Any = wait(list(busy))[0]
            task, group = busy.pop(ready)
            try:
                answer = ready.recv()
            except (EOFError, OSError):
                answer = Failure(f"its process died with status {self._end(ready, patience=1)}")
                ready = None
            assign(ready, group)
            yield task, answer

    def _start(self) -> Any:
        spawn = multiprocessing.get_context("spawn")
        ours, theirs = spawn.Pipe()
        process = spawn.Process(target=_serve, args=(theirs,))
        with theirs, _deaf_to_interrupts():
            process.start()
            self._processes[ours] = process
        return ours

    def _end(self, pipe: Any, patience: float = 0) -> int | None:
        process = self._processes.pop(pipe)
        process.join(patience)
        process.kill()
        process.join()
        pipe.close()
        return process.exitcode


def _serve(pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    with suppress(EOFError, OSError):  # the sweep has gone
        while True:
            pipe.send(attempt(*pipe.recv()))


@contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """A process inherits this, so that Ctrl-C during its start-up prints no traceback."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
