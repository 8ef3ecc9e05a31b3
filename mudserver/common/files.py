"""Writing a file whole, so that no interruption or power cut leaves half of it."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place and permissions of `path` once it is on the disk."""
    target = path.resolve()  # a link stays a link
    unfinished = target.with_name(f".{os.getpid()}.{target.name[:50]}.partial")
    try:
        with unfinished.open("wb") as file:
            if target.exists():
                shutil.copymode(target, unfinished)
            yield file
            file.flush()
            os.fsync(file.fileno())
        unfinished.replace(target)
    finally:
        unfinished.unlink(missing_ok=True)


def write_whole(path: Path, content: bytes) -> None:
    """Write a file, with any folders that it needs. An equal one is left alone."""
    if not (path.is_file() and path.read_bytes() == content):
        path.parent.mkdir(parents=True, exist_ok=True)
        with written_whole(path) as file:
            file.write(content)
