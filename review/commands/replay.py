"""`review replay`: one offline page that tells the story of a log."""

import os
import re
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

from mudserver.common.command_line import File, Files
from mudserver.common.errors import UserError, printable
from mudserver.common.files import write_whole
from mudserver.common.shell import shell_line
from review.commands.shared import (
    DEFAULT_MODELS,
    Flag,
    Models,
    ReadingOptions,
    progress_bar,
    read_files,
    read_logs,
)
from review.core.options import Reading
from review.study.options import Patterns

if TYPE_CHECKING:
    from review.core.stream import Stream

MAX_MODELS = 8
# Near the top of each page.
SIGNATURE = b'<meta name="generator" content="review replay">'
ORIGIN = re.compile(rb'<meta name="log" content="(\d+) (\w+) (-?\d+) (\w+)">')
HEAD_BYTES = 1024


def replay(
    file: File,
    /,
    *,
    out: Path,
    model: Models = None,
    replace: Flag = False,
    learn: Files | None = None,
    want: Patterns = (),
    avoid: Patterns = (),
    reading: ReadingOptions = None,
) -> None:
    """Write a page that says what happened in a log, and steps through it.

    Args:
        file: A bot's log, a person's recorded play, or an event log.
        out: The page, such as day.html. It takes the place of an earlier page of this log.
        replace: Let it take the place of any other file of that name.
        learn: A log that teaches the world. With this or either of the next two, the page opens
            with a debrief, as it does anyway for a short log that tells its aims.
        want: A pattern to bring about, as for `review debrief`.
        avoid: A pattern to keep from happening, likewise.
    """
    from review.predictors.specs import parse_specs
    from review.replay.debriefing import Debriefer
    from review.replay.intentions import read_intentions
    from review.replay.origin import Origin
    from review.replay.page import replay_page

    specs = list(dict.fromkeys(parse_specs(model or DEFAULT_MODELS)))
    if len(specs) > MAX_MODELS:
        raise UserError(f"a page has room for {MAX_MODELS} models; this is {len(specs)}")
    for log in (file, *(learn or ())):
        _check_free(out, log, replace)
    # What the reader doubts, such as a cut last line, belongs on the page too.
    with warnings.catch_warnings(record=True) as doubts:
        [stream] = read_files([file], reading or Reading())
    for doubt in doubts:
        warnings.warn(doubt.message, stacklevel=1)
    if not len(stream):
        raise UserError(f"{stream.source} holds no percepts")
    if out.exists() and not replace:
        _check_same_log(out, file, stream)
    origin, notices = Origin.of(file, stream), [str(doubt.message) for doubt in doubts]
    intentions = read_intentions(file, stream)
    debriefer = Debriefer(stream, read_logs(learn), want, avoid)
    with progress_bar("Reviewing", len(specs) * len(stream.steps)) as advance:
        page = replay_page(stream, specs, notices, advance, origin, intentions, debriefer)
    write_whole(out, page.encode())
    print(printable(f"Wrote {out}. Open it in a browser."), file=sys.stderr)


def replay_command(file: Path, reading: Reading) -> str:
    """Return the command that makes a file's page, as a shell takes it.

    >>> print(replay_command(Path("ward 3.csv"), Reading(time_format="day-first")))
    review replay "ward 3.csv" --out "ward 3.html" --time-format=day-first
    """
    names = str(file), f"{Path(file.name.removesuffix('.gz')).stem}.html"
    source, page = (f"./{name}" if name.startswith("-") else name for name in names)
    options = [
        f"--{name.replace('_', '-')}={each}"
        for name, value in asdict(reading).items()
        if value != getattr(Reading, name)
        for each in (value if isinstance(value, tuple) else [value])
    ]
    return printable(shell_line(["review", "replay", source, "--out", page, *options]))


def _check_free(out: Path, file: Path, replace: bool) -> None:
    file.stat()
    folder = out.resolve().parent
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise UserError(f"--out {out}: {folder} is not a folder that can be written")
    if not out.exists():
        return
    if not out.is_file() or out.samefile(file):
        raise UserError(
            f"--out {out} is the input, or no plain file: name a page, such as day.html"
        )
    if not (replace or SIGNATURE in _head(out)):
        raise UserError(f"{out} is not a replay page: choose another --out, or give --replace")


def _check_same_log(out: Path, file: Path, stream: "Stream") -> None:
    from review.replay.origin import Origin

    way_out = "choose another --out, or give --replace"
    if not (noted := ORIGIN.search(_head(out))):
        raise UserError(f"{out} is a page that does not say which log it shows: {way_out}")
    size, of_bytes, latest, of_percepts = map(bytes.decode, noted.groups())
    if not Origin(int(size), of_bytes, int(latest), of_percepts).is_start_of(file, stream):
        raise UserError(f"{out} is the page of another log: {way_out}")


def _head(page: Path) -> bytes:
    with page.open("rb") as file:
        return file.read(HEAD_BYTES)
