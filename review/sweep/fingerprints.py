"""Hashes of what a result depends on: a file's content, our code, and a user's own."""

import ast
import hashlib
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from importlib.util import find_spec
from pathlib import Path

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named

Sources = dict[str, bytes]  # by path, from the folder that they are imported from

OURS = ("review", "wanderer", "mudserver", "worlds")
PRESENTATION = ("review/commands/", "review/report/", "review/study/")


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()


def file_digest(path: Path) -> str:
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is not a plain file")
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_digest(*packages: str) -> str:
    """Hash the source of some of our packages, apart from what only presents results."""
    sources: Sources = {}
    for package in packages:
        sources |= _sources(Path(str(files(package))))
    return digest([item for item in sources.items() if not item[0].startswith(PRESENTATION)])


def scoring_digest() -> str:
    return code_digest("review", "mudserver.percepts", "mudserver.common")


def own_sources(reference: str) -> Sources:
    """Return the code behind `module:name`: its package, and the user's others that it imports."""
    import_named(reference)
    named = reference.partition(":")[0].partition(".")[0]
    libraries = [sysconfig.get_path(name) for name in ("purelib", "platlib")]
    sources: Sources = {}
    waiting, seen = [named], {named, *OURS, *sys.stdlib_module_names}
    while waiting:
        name = waiting.pop()
        for path in _locations(name):
            if name == named or not any(map(path.is_relative_to, libraries)):
                found = _sources(path)
                sources |= found
                imported = {module for text in found.values() for module in _imports(text)}
                waiting += sorted(imported - seen)
                seen |= imported
    return sources


def _locations(name: str) -> list[Path]:
    spec = None if name == "__main__" else find_spec(name)
    if spec is None:
        return []
    if spec.submodule_search_locations:
        return [Path(folder) for folder in spec.submodule_search_locations]
    return [Path(spec.origin)] if spec.origin and spec.has_location else []


def _sources(path: Path) -> Sources:
    """Read a module or a package, the same on every system."""
    found = path.rglob("*.py") if path.is_dir() else [path]
    names = sorted(file.relative_to(path.parent).as_posix() for file in found if file.is_file())
    return {name: (path.parent / name).read_bytes().replace(b"\r\n", b"\n") for name in names}


def _imports(source: bytes) -> Iterator[str]:
    try:
        tree = ast.parse(source)
    except (SyntaxError, ValueError):
        return
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]
