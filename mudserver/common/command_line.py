"""What the commands share: files named by wildcards, and a short message for a user's mistake."""

import atexit
import gc
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from io import TextIOWrapper
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, Token

from mudserver.common.errors import UserError, printable
from mudserver.common.files import matches
from mudserver.common.privacy import note_input


def _inputs(name: str) -> list[str]:
    """Return the files that a name stands for, and keep all outputs as private as they are."""
    names = matches(name)
    for each in names:
        note_input(Path(each))
    return names


def only_match(name: str) -> str:
    first, *others = _inputs(name)
    if others:
        raise UserError(f"{name} matches {1 + len(others)} files; name just one")
    return first


def _files(_: object, tokens: Sequence[Token]) -> list[Path]:
    return [Path(name) for token in tokens for name in _inputs(token.value)]


def _file(kind: type[Path | str], tokens: Sequence[Token]) -> Path | str:
    return kind(only_match(tokens[0].value))


# For what a command reads, and never for what it writes.
Files = Annotated[list[Path], Parameter(converter=_files, negative=())]
File = Annotated[Path, Parameter(converter=_file)]
NameOrFile = Annotated[str, Parameter(converter=_file)]


@contextmanager
def reported_as(program: str) -> Iterator[None]:
    """Wrap a command's whole run, so that warnings and mistakes become lines on standard error."""

    def say(level: str, message: object) -> None:
        lines = "\n".join(map(printable, str(message).split("\n")))
        print(f"{program}: {level}: {lines}", file=sys.stderr)

    warnings.showwarning = lambda message, *_, **__: say("warning", message)
    atexit.register(gc.freeze)  # or Python would search all that is left for cycles, just to exit
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has gone, as `head` does; Python would complain again while exiting.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except UserError as error:
        say("error", error)
        sys.exit(1)
    except OSError as error:
        say("error", f"{error.filename}: {error.strerror}" if error.filename else error)
        sys.exit(1)
    except MemoryError:
        say("error", "out of memory")
        sys.exit(1)
