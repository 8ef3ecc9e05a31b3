"""A user's mistake, and a user's text made safe to show."""

JOINERS = "\u200c\u200d"  # invisible, but Persian and emoji need them


class UserError(ValueError):
    """Bad input. The message names the cause and, where it can, the fix."""


def printable(text: str) -> str:
    r"""Spell out the characters that a terminal would obey or hide.

    >>> print(printable("go\x1b[2J"))
    go\x1b[2J
    """
    if text.isprintable():
        return text
    return "".join(
        c if c.isprintable() or c in JOINERS else c.encode("unicode_escape").decode() for c in text
    )
