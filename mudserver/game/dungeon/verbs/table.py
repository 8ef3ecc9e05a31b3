"""The table of verbs, and how their words find things."""

import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TypeVar

from mudserver.game.commands import Refusal, Verbs, did_you_mean, either
from mudserver.game.dungeon.stage import Stage
from mudserver.game.dungeon.things import Player, Room, Thing
from mudserver.game.lexicon import PUNCTUATION

VERBS: Verbs[Callable[[Stage, Player, Room, str], None]] = Verbs()
MAX_NOUNS = 8
_FILLERS = frozenset({"the", "a", "an", "at", "up", "to", "my"})

T = TypeVar("T", bound=Thing)


@lru_cache(maxsize=1024)
def nouns(words: str) -> list[str]:
    """Return the words that name a command's object.

    >>> nouns("at the Paper Tiger"), nouns("page to the librarian")
    (['paper', 'tiger'], ['page'])
    """
    phrase = re.split(" (?:to|with|from|in|into|on) ", words.lower(), maxsplit=1)[0]
    bare = (word.strip(PUNCTUATION) for word in phrase.split())
    return [word for word in bare if word and word not in _FILLERS][:MAX_NOUNS]


def matching(words: str, things: Mapping[str, T]) -> list[T]:
    """Return what `sword12`, `sword`, `red sw`, `2.sword`, `all.sword` or `all` refers to."""
    if identified := things.get(words.lower()):
        return [identified]
    counted = re.fullmatch(r"(all|[0-9]{1,6})[. ](.+)", words.lower())
    which, named = counted.groups() if counted else ("", words)
    if (wanted := nouns(named)) == ["all"]:
        return list(things.values())

    def answering(fits: Callable[[str, str], bool]) -> list[T]:
        return [
            thing
            for thing in things.values()
            if all(any(fits(name, word) for name in _names(thing)) for word in wanted)
        ]

    found = (answering(str.__eq__) or answering(str.startswith)) if wanted else []
    if which == "all":
        return found
    if which:
        return found[int(which) - 1 : int(which)]
    if len(titles := dict.fromkeys(thing.kind.title for thing in found)) > 1:
        raise Refusal("ambiguous", f"Which do you mean: {either(list(titles)[:8])}?")
    return found[:1]


def find(words: str, things: Mapping[str, T], question: str, absent: str) -> list[T]:
    """Return at least one thing, or refuse. With no words, the only candidate is meant."""
    if found := matching(words, things) if words else list(things.values()):
        if words or len(found) == 1:
            return found
        raise Refusal("no_object", question)
    names = (name for thing in things.values() for name in _names(thing))
    close = did_you_mean(words.lower(), names) if words and "." not in words else ""
    raise Refusal("not_found", absent + close)


def _names(thing: Thing) -> list[str]:
    names = thing.kind.title.lower().split()
    return names if isinstance(thing, Player) else [*names, thing.kind.id]
