"""How a user's mistake reaches the terminal: a short message, and no traceback."""

import os
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from io import TextIOWrapper

from mudserver.common.errors import UserError, printable


@contextmanager
def reported_as(program: str) -> Iterator[None]:
    """Wrap a command's whole run, so that warnings and mistakes become lines on standard error."""

    def say(level: str, message: object) -> None:
        lines = "\n".join(map(printable, str(message).split("\n")))
        print(f"{program}: {level}: {lines}", file=sys.stderr)

    warnings.showwarning = lambda message, *_, **__: say("warning", message)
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
