"""Writing files whole and together, so that no full disk or interruption leaves half of them."""

import glob
import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO

from mudserver.common.errors import UserError
from mudserver.common.privacy import restrict
from mudserver.common.scratch import clear_abandoned, is_scratch, scratch_in


class Changes:
    """Files to write and to delete. They all take effect as the `with` block ends, or none does."""

    def __init__(self) -> None:
        self._open = ExitStack()
        self._scratches: dict[Path, Path] = {}  # one beside the files of each folder
        self._numbers = count()
        self._drafts: dict[Path, Path | None] = {}  # what takes each file's place

    def __enter__(self) -> "Changes":
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        with self._open:
            if not failure:
                self._commit()

    @contextmanager
    def draft(self, path: Path) -> Iterator[Path]:
        """Yield a name at which to make the file that takes the place and permissions of `path`."""
        target = _plain(path).resolve()  # a link stays a link
        with _blaming(path):
            draft = self._spare_name(target)
            yield draft
            with draft.open("r+b") as file:
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            restrict(draft, target)
        self._drafts[target] = draft

    def write(self, path: Path, content: bytes) -> None:
        """Write a file, with any folders that it needs. An equal one is kept."""
        make_folder(path.parent)
        if path.is_file() and path.read_bytes() == content:
            restrict(path)
        else:
            with self.draft(path) as draft:
                draft.write_bytes(content)

    def delete(self, path: Path) -> None:
        if _plain(path).exists():
            self._drafts[path.parent.resolve() / path.name] = None

    def _spare_name(self, beside: Path) -> Path:
        if beside.parent not in self._scratches:
            self._scratches[beside.parent] = self._open.enter_context(scratch_in(beside.parent))
        return self._scratches[beside.parent] / str(next(self._numbers))

    def _commit(self) -> None:
        """All the old files leave before a new one comes, so not even a kill can mix the two."""
        alone = len(self._drafts) == 1  # then one rename does it all
        with ExitStack() as undo:
            for target, draft in self._drafts.items():
                if not (alone and draft):
                    with _blaming(target), suppress(FileNotFoundError):
                        aside = target.replace(self._spare_name(target))
                        undo.callback(aside.replace, target)
            for target, draft in self._drafts.items():
                if draft:
                    with _blaming(target):
                        draft.replace(target)
                    if not alone:
                        undo.callback(target.unlink)
            undo.pop_all()


@contextmanager
def written_whole(path: Path) -> Iterator[BinaryIO]:
    """Yield a new file, which takes the place and permissions of `path` once it is on the disk."""
    with Changes() as changes, changes.draft(path) as draft, draft.open("wb") as file:
        yield file


def write_whole(path: Path, content: bytes) -> None:
    with Changes() as changes:
        changes.write(path, content)


def make_folder(path: Path) -> None:
    """Have a folder ready for outputs, and any above it."""
    if not path.is_dir():
        missing = [folder for folder in (path, *path.parents) if not folder.exists()]
        path.mkdir(parents=True, exist_ok=True)
        for folder in missing:
            restrict(folder)
    clear_abandoned(path.resolve())


def matches(name: str) -> list[str]:
    """Expand `*` and `?`, as Windows' shells do not. A file's own name is left alone."""
    pattern = name.replace("[", "[[]")
    found = [] if os.path.lexists(name) else glob.glob(pattern)  # noqa: PTH207 (it may be absolute)
    return sorted(found) or [name]


def _plain(path: Path) -> Path:
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is no plain file, and cannot be replaced: choose another name")
    return path


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    """Have an error name the file that was meant, in place of its draft or of none."""
    try:
        yield
    except OSError as error:
        if error.errno and (not error.filename or is_scratch(error.filename)):
            error.filename = str(path)
        raise
