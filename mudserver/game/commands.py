"""Verbs, and how a typed line finds one: by name, by alias or by an unambiguous prefix."""

from collections.abc import Callable, Iterable, Sequence
from difflib import get_close_matches
from functools import lru_cache
from inspect import cleandoc
from typing import Any, Generic, NamedTuple, Self, TypeVar

from mudserver.game.lexicon import PUNCTUATION
from mudserver.game.prose import Line, line

Rule = TypeVar("Rule", bound=Callable[..., object])


class Refusal(Exception):
    """A command fails. The `cause` is one word of ours, for percepts; the `message` is prose."""

    def __init__(self, cause: str, message: str) -> None:
        self.cause = cause
        self.message = message


class Verb(NamedTuple):
    name: str
    usage: str
    aliases: tuple[str, ...]
    help: str  # its first line is its summary
    forms: tuple[str, ...]  # for a header's `usage`; none if it only informs or speaks


def either(words: Iterable[str], joiner: str = "or") -> str:
    """Join words as a sentence would.

    >>> either(["get", "go", "grin"])
    'get, go or grin'
    """
    *others, last = words
    return f"{', '.join(others)} {joiner} {last}" if others else last


@lru_cache(maxsize=256)
def commands_for(verb: str, objects: tuple[str, ...]) -> tuple[str, ...]:
    """Return the verb with each object.

    >>> commands_for("go", ("up", "west"))
    ('go up', 'go west')
    """
    return tuple(f"{verb} {each}" for each in objects)


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """Return a suggestion with a space before it, or nothing.

    >>> did_you_mean("atack", ["attack", "drop"])
    ' Did you mean attack?'
    """
    return _suggestion(word[:40], tuple(dict.fromkeys(known)))


@lru_cache(maxsize=256)  # a bot can make one mistake thousands of times
def _suggestion(word: str, known: tuple[str, ...]) -> str:
    close = get_close_matches(word, known, n=1, cutoff=0.65)
    return f" Did you mean {close[0]}?" if close else ""


class Verbs(Generic[Rule]):
    """A game's verbs. A rule's docstring is its help.

    >>> verbs = Verbs()
    >>> @verbs.verb("go DIRECTION", "walk", "n=north")
    ... def go(): "Walk to the next room."
    >>> verbs.parse("WAL west")[::2], verbs.parse("n")[::2]
    (('go', 'west'), ('go', 'north'))
    """

    def __init__(self) -> None:
        self._verbs: dict[str, Verb] = {}
        self._words: dict[str, tuple[str, Rule, str]] = {}
        self._particles: dict[str, dict[str, str]] = {}  # "put", "down" and the verb that they mean

    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self

    def verb(
        self, usage: str, *aliases: str, acts: bool = False, takes: Sequence[str] = ("",)
    ) -> Callable[[Rule], Rule]:
        """Register a rule under the first word of `usage`, which is for people to read.

        An alias `n=north` brings its object. In one like `put down`, the object may come between.
        A verb that `acts` on the world is listed in headers, once for each thing that it `takes`.
        """

        def register(rule: Rule) -> Rule:
            name = usage.split()[0]
            words = {word: rest for word, _, rest in (alias.partition("=") for alias in aliases)}
            forms = tuple(f"{name} {arguments}".rstrip() for arguments in takes) if acts else ()
            self._verbs[name] = Verb(name, usage, tuple(words), cleandoc(rule.__doc__ or ""), forms)
            for word, rest in {name: "", **words}.items():
                first, _, particle = word.partition(" ")
                if particle:
                    self._particles.setdefault(first, {})[particle] = name
                else:
                    self._words[word] = (name, rule, rest)
            return rule

        return register

    @lru_cache(maxsize=1024)  # noqa: B019 (bots repeat themselves, and tables are few)
    def parse(self, text: str) -> tuple[str, Rule, str]:
        """Return the verb's name, its rule and the rest of the line, or raise a Refusal."""
        word, *rest = text.split(maxsplit=1) or [""]
        if rest and (particles := self._particles.get(word.lower())):
            words = rest[0].lower().split()
            for end in 0, -1:
                if meant := particles.get(words[end].rstrip(PUNCTUATION)):
                    del words[end]
                    return meant, self._words[meant][1], " ".join(words)
        name, rule, implied = self._words.get(word) or self._complete(word.lower())
        return name, rule, implied or (rest[0].rstrip() if rest else "")

    def acting(self) -> tuple[str, ...]:
        return tuple(verb.name for verb in self._verbs.values() if verb.forms)

    def usage(self) -> tuple[str, ...]:
        return tuple(form for verb in self._verbs.values() for form in verb.forms)

    def help(self) -> dict[str, str]:
        """Return the help on each verb: a summary line, any detail, then how to type it."""
        return {
            verb.name: f"{verb.help}\nUsage: {verb.usage}"
            + (f" (also {', '.join(verb.aliases)})" if verb.aliases else "")
            for verb in self._verbs.values()
        }

    def explain(self, topic: str = "") -> list[Line]:
        """Return the help on one verb, or with no topic a line for each."""
        if topic:
            return [line(text) for text in self.help()[self.parse(topic)[0]].split("\n")]
        width = max(len(verb.usage) * bool(verb.help) for verb in self._verbs.values()) + 2
        return [
            Line(
                (("exit", verb.usage.ljust(width)), ("plain", verb.help.split("\n")[0])),
                indent=width,
            )
            for verb in self._verbs.values()
        ]

    def _complete(self, word: str) -> tuple[str, Rule, str]:
        if word not in self._words:
            word = word.rstrip(PUNCTUATION)
        if word in self._words:
            return self._words[word]
        begun = [known for known in self._words if word and known.startswith(word)]
        meanings = {self._words[known]: known for known in reversed(begun)}
        if len(meanings) == 1:
            return next(iter(meanings))
        if meanings:
            raise Refusal("ambiguous", f"Do you mean {either(sorted(meanings.values()))}?")
        suggestion = did_you_mean(word, self._words) or " Type `help` for a list."
        raise Refusal("unknown_verb", f"That is not a command.{suggestion}")
