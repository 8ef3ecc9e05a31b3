"""Commands to show to a user, whose shell may be a POSIX one, cmd or PowerShell."""

import re
import shlex
from collections.abc import Iterable

_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["$`!]|\\(\\|\n|$)')


def shell_word(word: str) -> str:
    r"""Prefer double quotes, the only ones that cmd knows.

    >>> print(*map(shell_word, ["a.csv", "Ann's day", r"logs\a.csv", "$5"]))
    a.csv "Ann's day" "logs\a.csv" '$5'
    """
    posix = shlex.quote(word)
    return posix if posix == word or _SPECIAL_IN_DOUBLE_QUOTES.search(word) else f'"{word}"'


def shell_line(words: Iterable[str]) -> str:
    return " ".join(map(shell_word, words))
