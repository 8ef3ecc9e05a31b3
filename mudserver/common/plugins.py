"""A user's own policy or predictor, given as `module:name`."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from mudserver.common.errors import UserError


def import_named(reference: str) -> Callable[..., Any]:
    """Import `module:name`, looking in the current folder too, where users keep their own."""
    module, _, name = reference.partition(":")
    if "" not in sys.path:
        sys.path.append("")
    try:
        found: Callable[..., Any] = getattr(import_module(module), name)
    except Exception as error:  # importing runs the user's code
        raise UserError(f"cannot load {reference}: {error}") from error
    if not callable(found):
        raise UserError(f"{reference} is not a class or a function")
    return found
