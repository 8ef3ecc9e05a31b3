"""What a command writes is open to no one who could not read all of its inputs.

A umask would be simpler, but it would also close the caches that users share, and it cannot tell
which group an output has, or that it lies in the same private folder as its input.
"""

import os
import stat
from pathlib import Path
from typing import NamedTuple


class _Barrier(NamedTuple):
    """Something that keeps people from an input: its own mode, or that of a folder above it."""

    folder: Path | None
    group: int | None  # whose members it lets through


_barriers: set[_Barrier] = set()  # for the whole process, which is one command


def note_input(path: Path) -> None:
    if not os.path.exists(path):  # noqa: PTH110 (it never raises: reading the input will)
        return
    if not (path.is_file() or path.is_dir()):  # what comes down a pipe may be anything
        _barriers.add(_Barrier(None, None))
        return
    real = path.resolve()
    _note(real, None, stat.S_IRGRP, stat.S_IROTH)
    for folder in real.parents:
        _note(folder, folder, stat.S_IXGRP, stat.S_IXOTH)


def _note(path: Path, folder: Path | None, for_group: int, for_others: int) -> None:
    status = path.stat()
    if not status.st_mode & for_group:
        _barriers.add(_Barrier(folder, None))
    elif not status.st_mode & for_others:
        _barriers.add(_Barrier(folder, status.st_gid))


def restrict(output: Path, place: Path | None = None) -> None:
    """Take away what permissions an output should not have, here or at the place it will go."""
    above, status = (place or output).resolve().parents, output.stat()
    groups = {barrier.group for barrier in _barriers if barrier.folder not in above}
    closed = stat.S_IRWXO * bool(groups) | stat.S_IRWXG * bool(groups - {status.st_gid})
    if status.st_mode & closed:
        output.chmod(stat.S_IMODE(status.st_mode) & ~closed)
