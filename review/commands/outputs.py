"""The files that `review run --out` writes. Another run's results are never lost by accident."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from filecmp import cmp
from pathlib import Path
from typing import BinaryIO

from mudserver.common.errors import UserError
from mudserver.common.files import Changes
from mudserver.common.privacy import restrict


@contextmanager
def new_trace(changes: Changes, stem: Path) -> Iterator[BinaryIO]:
    """Open a file that becomes the run's trace, unless `write_outputs` refuses meanwhile."""
    with changes.draft(_trace_path(stem)) as draft, draft.open("wb") as file:
        yield file


def write_outputs(
    changes: Changes, stem: Path, texts: Mapping[str, str], trace: BinaryIO | None, replace: bool
) -> None:
    """Write a run's files, by their endings. The same results may be written again."""
    contents = {Path(f"{stem}.{ending}"): text.encode() for ending, text in texts.items()}
    trace_path, episodes_path = _trace_path(stem), Path(f"{stem}.episodes.csv")
    # These are not always written, and an earlier run's would be taken for this one's.
    leftovers = [*filter(Path.exists, sorted({trace_path, episodes_path} - contents.keys()))]
    changed = [
        path for path, new in contents.items() if not (path.is_file() and path.read_bytes() == new)
    ]
    if changed and not replace and (taken := [*filter(Path.exists, changed), *leftovers]):
        raise _taken(taken[0])
    if trace and trace_path.exists() and not replace:
        trace.flush()
        if not cmp(trace.name, trace_path, False):
            raise _taken(trace_path)
    for path in leftovers:
        if changed:
            changes.delete(path)
        else:
            restrict(path)
    for path, content in contents.items():
        changes.write(path, content)


def _trace_path(stem: Path) -> Path:
    return Path(f"{stem}.trace.jsonl")


def _taken(path: Path) -> UserError:
    return UserError(f"{path} holds other results: choose another --out, or give --replace")
