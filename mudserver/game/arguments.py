"""A command's arguments: what each form of `usage` can take now, and which of them a line names."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import combinations, islice, pairwise, product

from mudserver.game.commands import Refusal, either
from mudserver.game.senses import Sensation

MAX_COMMANDS = 10_000
MAX_WORDS = 16
_FILLERS = ("a", "an", "the", "my", "at", "to", "from", "on", "onto", "in", "into", "with", "up")

Candidates = Mapping[str, Collection[str]]  # for each argument's name, and for `*`


def candidates(sensations: Iterable[Sensation], vocabulary: Iterable[str] = ()) -> Candidates:
    """Return what each one-word sensation lists. `*` is any word that is sensed or given."""
    words = dict.fromkeys(vocabulary)
    listed = {"*": words}
    for name, args in sensations:
        for word in args:
            words[word] = None
        if len(args) == 1:
            listed.setdefault(name, {})[args[0]] = None
    return listed


def every_command(
    usage: Iterable[str], sensations: Iterable[Sensation], vocabulary: Iterable[str] = ()
) -> list[str]:
    """Return each form with each choice of arguments, up to MAX_COMMANDS.

    >>> every_command(["go exit", "rest"], [("exit", ("up",)), ("exit", ("west",))])
    ['go up', 'go west', 'rest']
    """
    listed = candidates(sensations, vocabulary)
    commands = (
        " ".join((verb, *args))
        for verb, *form in map(str.split, usage)
        for args in product(*(listed.get(name, ()) for name in form))
    )
    return list(dict.fromkeys(islice(commands, MAX_COMMANDS)))


def understand(
    text: str, forms: Sequence[Sequence[str]], listed: Candidates, fillers: Iterable[str] = ()
) -> tuple[str, ...] | None:
    """Return the arguments that the words after a verb name, whether or not they suit it.

    >>> listed = {"food": ["iced_bun"], "pet": ["cat"], "*": ["iced_bun", "cat", "iced_tea"]}
    >>> understand("the iced to my cat", [["food", "pet"]], listed)
    ('iced_bun', 'cat')
    >>> understand("tea to cat", [["food", "pet"]], listed)
    ('iced_tea', 'cat')
    """
    exact = tuple(text.split())
    if len(exact) in map(len, forms) and all(word in listed["*"] for word in exact):
        return exact
    if len(words := _words(text)) > MAX_WORDS:
        return None
    idle = {*_FILLERS, *fillers}
    if idle.issuperset(words) and not all(forms):
        return ()
    readings = [
        [
            _closest(words[start:end], argument, listed, idle)
            for argument, (start, end) in zip(form, pairwise((0, *cuts, len(words))), strict=True)
        ]
        for form in forms
        if form
        for cuts in combinations(range(1, len(words)), len(form) - 1)
    ]
    whole = (reading for reading in readings if all(names for _, names in reading))
    best = min(whole, key=lambda reading: sum(distance for distance, _ in reading), default=[])
    for _, names in best:
        if len(names) > 1:
            choices = (name.replace("_", " ") for name in names[:8])
            raise Refusal("ambiguous", f"Which do you mean: {either(choices)}?")
    return tuple(names[0] for _, names in best) or None


def _closest(
    phrase: list[str], argument: str, listed: Candidates, idle: set[str]
) -> tuple[int, list[str]]:
    """Return the names that a phrase fits best: whole, by some words, or by their beginnings.

    Of those that fit equally well, the argument's own candidates come first.
    """
    fitting: dict[int, list[str]] = {}
    for name in listed["*"]:
        parts = _words(name)
        said = [word for word in phrase if word in parts or not (word in idle or word == argument)]
        if said and all(_begins_any(word, parts) for word in said):
            looseness = (said != parts) + (not set(said) <= set(parts))
            unsuitable = name not in listed.get(argument, ())
            fitting.setdefault(2 * looseness + unsuitable, []).append(name)
    return min(fitting.items(), default=(0, []))


def _begins_any(word: str, parts: list[str]) -> bool:
    """A number must be given whole: `b1` is not short for `b12`."""
    return word in parts or (word.isalpha() and any(part.startswith(word) for part in parts))


def _words(text: str) -> list[str]:
    return re.sub(r"_|\b-", " ", text.lower().replace("'", "")).split()
