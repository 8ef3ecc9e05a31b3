"""A percept's words as one string, such as `E die SELF` or `+ fighting * troll*`."""

import shlex
from collections.abc import Hashable

from mudserver.common.errors import UserError
from mudserver.percepts.percept import KINDS, Percept

SELF = "SELF"
MAX_CHARACTERS = 10_000


class Pattern:
    """`SELF` is the player, `*` matches within a word, and arguments left off match anything.

    >>> Pattern("E hit SELF troll*", "me").matches(Percept(0, "E", "hit", ("me", "troll5", "weak")))
    True
    """

    def __init__(self, text: str, player: str | None = None) -> None:
        self._words = [word.split("*") for word in _split(text, player, (*KINDS, "*"))]

    def matches(self, symbol: Hashable) -> bool:
        """Any symbol that is no percept counts as an event of that name."""
        words = words_of(symbol)
        return len(words) >= len(self._words) and all(map(_fits, self._words, words))


def parse_percept(text: str, player: str | None = None, t: float = 0.0) -> Percept:
    """Read a percept that is written as a pattern is.

    >>> parse_percept('E "Release A" SELF', "ann")
    Percept(t=0.0, kind='E', name='Release A', args=('ann',))
    """
    kind, name, *args = _split(text, player, KINDS, least=2)
    return Percept(t, next(each for each in KINDS if each == kind), name, tuple(args))


def words_of(symbol: Hashable) -> tuple[str, ...]:
    if isinstance(symbol, Percept):
        return symbol.kind, symbol.name, *symbol.args
    return "E", str(symbol)


def _split(text: str, player: str | None, kinds: tuple[str, ...], least: int = 1) -> list[str]:
    if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
        raise UserError(f"a pattern is text of at most {MAX_CHARACTERS:,} characters: {text!r:.80}")
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise UserError(f"cannot split {text!r} into words: {str(error).lower()}") from None
    if len(words) < least or words[0] not in kinds:
        raise UserError(
            f"{text!r} must begin with A, E, + or -, and then a name, as in 'E die SELF'"
        )
    if SELF in words[2:] and player is None:
        raise UserError(f"{text!r} needs a player, and no header has named one: give the player")
    return [*words[:2], *(player if player and word == SELF else word for word in words[2:])]


def _fits(parts: list[str], word: str) -> bool:
    """Match the parts between stars from left to right, which never has to go back."""
    if len(parts) == 1:
        return word == parts[0]
    first, *middle, last = parts
    at, stop = len(first), len(word) - len(last)
    for part in middle:
        if (found := word.find(part, at, stop)) < 0:
            return False
        at = found + len(part)
    return at <= stop and word.startswith(first) and word.endswith(last)
