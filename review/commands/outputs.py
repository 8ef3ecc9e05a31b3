"""The files that `review run --out` writes. Another run's results are never lost by accident."""

from collections.abc import Mapping
from contextlib import AbstractContextManager
from filecmp import cmp
from pathlib import Path
from typing import BinaryIO

from mudserver.common.errors import UserError
from mudserver.common.files import write_whole, written_whole


def new_trace(stem: Path) -> AbstractContextManager[BinaryIO]:
    """Open a file that becomes the run's trace, unless `write_outputs` refuses meanwhile."""
    return written_whole(_trace_path(stem))


def write_outputs(
    stem: Path, texts: Mapping[str, str], trace: BinaryIO | None, replace: bool
) -> None:
    """Write a run's files, by their endings. The same results may be written again."""
    contents = {Path(f"{stem}.{ending}"): text.encode() for ending, text in texts.items()}
    trace_path, episodes_path = _trace_path(stem), Path(f"{stem}.episodes.csv")
    if not all(path.is_file() and path.read_bytes() == new for path, new in contents.items()):
        # These are not always written, and an earlier run's would be taken for this one's.
        leftovers = {trace_path, episodes_path} - contents.keys()
        for path in filter(Path.exists, [*contents, *sorted(leftovers)]):
            if not replace and (path in leftovers or path.read_bytes() != contents[path]):
                raise _taken(path)
        for path in leftovers:
            path.unlink(missing_ok=True)
    for path, content in contents.items():
        write_whole(path, content)
    if trace and trace_path.exists() and not replace:
        trace.flush()
        if not cmp(trace.name, trace_path, False):
            raise _taken(trace_path)


def _trace_path(stem: Path) -> Path:
    return Path(f"{stem}.trace.jsonl")


def _taken(path: Path) -> UserError:
    return UserError(f"{path} holds other results: choose another --out, or give --replace")
