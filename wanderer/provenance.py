"""How a header records a policy's options, and the files that a run has read."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from mudserver.percepts.percept import Source

RECORDED = ("want", "avoid", "learn")


def header_keys(options: Mapping[str, object]) -> dict[str, Any]:
    """Return those of the options that a header can hold."""
    keys: dict[str, Any] = {}
    for name in RECORDED:
        given = options.get(name)
        values: Any = given if isinstance(given, list | tuple) else [given]
        if all(isinstance(value, str | os.PathLike) for value in values):
            keys[name] = tuple(map(source if name == "learn" else _encodable, values))
    return keys


def source(file: str | os.PathLike[str]) -> Source:
    """A pipe gets no digest, since it can be read only once."""
    digest = ""
    if os.path.isfile(file):  # noqa: PTH113 (it never raises)
        with Path(file).open("rb") as content:
            digest = hashlib.file_digest(content, "sha256").hexdigest()[:16]
    return Source(discreet(os.fspath(file)), digest)


def discreet(name: str) -> str:
    """Return a file's name with no more of its path than it takes to find it again.

    >>> discreet(str(Path.cwd() / "worlds" / "mine.toml"))
    './worlds/mine.toml'
    """
    path = Path(name)
    for sign, folder in (".", Path.cwd()), ("~", os.path.expanduser("~")):  # noqa: PTH111
        if path.is_absolute() and path.is_relative_to(folder):
            return _encodable(f"{sign}/{path.relative_to(folder).as_posix()}")
    return _encodable(name)


def _encodable(text: object) -> str:
    """A shell passes on bytes that are not UTF-8, which a log cannot hold."""
    return str(text).encode(errors="backslashreplace").decode()
