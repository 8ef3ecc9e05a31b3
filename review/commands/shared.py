"""What the subcommands share: groups of options, reading files, and the progress bar."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mudserver.common.command_line import only_match
from review.core.options import Protocol, Reading
from review.predictors.specs import MODELS

if TYPE_CHECKING:
    from review.core.stream import Stream

DEFAULT_MODELS = ("vomm:order=7", "lut:window=0.01", "hybrid")
_MODEL_HELP = (
    f"One of {', '.join(MODELS)}, or your own `module:name`, with any parameters, as in "
    "`vomm:order=2..15` or `lut:window=0,0.01`. Repeat it for more. "
    f"By default: `{'`, `'.join(DEFAULT_MODELS)}`."
)

Models = Annotated[list[str] | None, Parameter(negative=(), help=_MODEL_HELP)]
Flag = Annotated[bool, Parameter(negative=())]
ProtocolOptions = Annotated[Protocol | None, Parameter(name="*", group="Evaluation", negative=())]
ReadingOptions = Annotated[Reading | None, Parameter(name="*", group="Reading files", negative=())]


def given_protocol(options: Protocol | None) -> Protocol:
    if options and options.test:
        return replace(options, test=Path(only_match(str(options.test))))
    return options or Protocol()


def read_files(
    files: "Sequence[Path | Stream]", reading: Reading, saved_model: Path | None = None
) -> "list[Stream]":
    """Read all that one model will meet, and say how each table that is new was taken."""
    from review.predictors.saved import saved_alphabet
    from review.sources import say_how_read
    from review.sources.data import streams_of

    streams = streams_of(files, reading, saved_alphabet(saved_model) if saved_model else ())
    for file, stream in zip(files, streams, strict=True):
        if isinstance(file, Path):
            say_how_read(file, stream.how_read)
    return streams


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Show a bar on a terminal's standard error, and yield the function that advances it."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    hidden = not console.is_terminal
    with Progress(console=console, transient=True, disable=hidden, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda amount: bar.advance(task, amount)


def read_logs(files: "Sequence[Path] | None") -> "list[Stream]":
    from review.sources import read_stream

    return [read_stream(it, Reading()) for it in files or ()]
