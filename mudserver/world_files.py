"""A world's file, as text and as tables."""

import tomllib
from importlib.resources.abc import Traversable
from pathlib import Path
from typing import Any

from mudserver.common.errors import UserError

MAX_FILE_BYTES = 64 << 20


def read_text(path: Traversable) -> str:
    if isinstance(path, Path) and path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, the limit for a world")
    try:
        return path.read_text("utf-8-sig")
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text: save it as UTF-8") from None


def read_tables(text: str, source: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise UserError(f"{source} is not valid TOML: {error}") from None
    except RecursionError:
        raise UserError(f"{source} is nested too deeply to be a world") from None
