"""The files that a user's own model reads, since its scores depend on them as on its source."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from pathlib import Path
from typing import Any

Stamps = dict[str, list[int]]  # each file's size and time, by its path

_SYSTEM = (sys.prefix, sys.base_prefix, "/dev", "/proc", "/sys")
_CODE = (".py", ".pyc", ".nbi", ".nbc")

# For the whole process, since a model may read a file only once, as it is imported.
_read: Stamps = {}
_written: set[str] = set()  # such as a model's own log, which is no input
_noting = ContextVar("noting", default=False)  # another thread may be reading a log


@contextmanager
def noting_reads() -> Iterator[None]:
    _install_hook()
    token = _noting.set(True)
    try:
        yield
    finally:
        _noting.reset(token)


def files_read() -> Stamps:
    return {path: stamp for path, stamp in [*_read.items()] if path not in _written}


def are_unchanged(stamps: Stamps) -> bool:
    return all(_stamp(path) == stamp for path, stamp in stamps.items())


@cache
def _install_hook() -> None:
    sys.addaudithook(_note)  # which can never be removed


def _note(event: str, arguments: tuple[Any, ...]) -> None:
    if event != "open" or not _noting.get() or isinstance(arguments[0], int):
        return
    path = Path(os.fsdecode(arguments[0])).absolute()
    if arguments[2] & (os.O_WRONLY | os.O_RDWR):
        _written.add(str(path))
    elif path.suffix not in _CODE and not any(map(path.is_relative_to, _SYSTEM)):
        _read.setdefault(str(path), _stamp(str(path)))


def _stamp(path: str) -> list[int]:
    try:
        status = Path(path).stat()
    except (OSError, ValueError):
        return []
    return [status.st_size, status.st_mtime_ns]
