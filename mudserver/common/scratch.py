"""A hidden folder for unfinished files. If its writer is killed, the next one clears it away."""

import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fnmatch import fnmatch
from functools import cache
from pathlib import Path
from typing import BinaryIO

NAME = ".paperville-{}.partial"
LOCK = "lock"  # held for as long as the folder's writer lives
# On Windows, a file that is moved out of a private folder would stay private.
MODE = 0o777 if sys.platform == "win32" else 0o700


@contextmanager
def scratch_in(folder: Path) -> Iterator[Path]:
    clear_abandoned(folder)
    while True:  # another process may take it for abandoned, until it is locked
        scratch = folder / NAME.format(secrets.token_hex(8))
        scratch.mkdir(MODE)
        try:
            if lock := _new_lock(scratch / LOCK):
                with lock:
                    yield scratch
                return
        finally:
            shutil.rmtree(scratch, ignore_errors=True)


@cache  # a sweep writes thousands of files into one folder
def clear_abandoned(folder: Path) -> None:
    for scratch in folder.glob(NAME.format("*")):
        with suppress(OSError):  # it is in use, or another user's
            if not (scratch / LOCK).exists():
                scratch.rmdir()
            elif sys.platform == "win32":
                (scratch / LOCK).unlink()  # which fails while it is open
                shutil.rmtree(scratch)
            else:
                with (scratch / LOCK).open("r+b") as lock:
                    _take(lock)
                    shutil.rmtree(scratch)


def is_scratch(name: object) -> bool:
    """Say whether this is such a folder, or is in one."""
    return fnmatch(str(name), f"*{NAME.format('*')}*")


def _new_lock(path: Path) -> BinaryIO | None:
    try:
        lock = path.open("xb")
    except FileNotFoundError:
        return None
    with suppress(OSError):  # some file systems have no locks, and then nothing is cleared
        _take(lock, wait=True)
    if path.exists():
        return lock
    lock.close()
    return None


def _take(lock: BinaryIO, wait: bool = False) -> None:
    if sys.platform != "win32":
        import fcntl

        fcntl.flock(lock, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
