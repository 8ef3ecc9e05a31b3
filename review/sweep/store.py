"""A sweep's folder: the files that it writes, and the runs that it has finished."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TypeVar

import msgspec

from mudserver.common.errors import UserError
from mudserver.common.files import Changes, make_folder, write_whole
from mudserver.common.privacy import restrict

Value = TypeVar("Value")


class Store:
    """Keys must change whenever the answer could. Files that no sweep wrote are never touched."""

    def __init__(self, out: Path) -> None:
        if out.is_file():
            raise UserError(f"{out} is a file; --out names a folder")
        self.out, self._cache, self._list = out, out / ".cache", out / ".written"
        self._ours = self._listed()
        if self._ours:
            restrict(self._list)

    def get(self, key: str, kind: type[Value]) -> Value | None:
        """Return what was kept, or None if that is missing or damaged."""
        try:
            restrict(self._cache / key)  # its log may have been made private since
            return msgspec.msgpack.decode((self._cache / key).read_bytes(), type=kind)
        except (FileNotFoundError, msgspec.DecodeError, UnicodeDecodeError):
            return None

    def put(self, key: str, value: object) -> None:
        write_whole(self._cache / key, msgspec.msgpack.encode(value))

    def claim(self, path: Path) -> None:
        """List a file as ours, before it is written."""
        name = self._name(path)
        if name in self._ours:
            return
        if path.exists() and name not in self._listed():  # another sweep may be at work here
            raise UserError(f"{path} would be overwritten: move it, or choose another --out")
        make_folder(self.out)
        with self._list.open("a", encoding="utf-8") as file:
            restrict(self._list)
            print(name, file=file)
        self._ours.add(name)

    def write(self, path: Path, content: bytes) -> None:
        self.replace({path: content})

    def replace(self, files: Mapping[Path, bytes], earlier: Iterable[Path] = ()) -> None:
        """Write these files, and delete those earlier ones that are ours: all of it, or none."""
        stale = {self._name(path) for path in earlier if path not in files and path.exists()}
        gone = stale and stale & self._listed()
        with Changes() as changes:
            for path, content in files.items():
                self.claim(path)
                changes.write(path, content)
            for name in gone:
                changes.delete(self.out / name)
        if gone:
            self._ours = self._listed() - gone
            write_whole(self._list, "".join(f"{name}\n" for name in sorted(self._ours)).encode())

    def _name(self, path: Path) -> str:
        return path.relative_to(self.out).as_posix()

    def _listed(self) -> set[str]:
        return set(self._list.read_text("utf-8").splitlines()) if self._list.exists() else set()
