"""A command's arguments: what each form of `usage` can take now, and which of them a line names."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice, product, zip_longest

from mudserver.game.commands import Refusal, either
from mudserver.game.lexicon import Lexicon, words_of
from mudserver.percepts import Sensation

MAX_COMMANDS = 10_000
MAX_CHOICES = 8  # in a question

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
    nouns = (name for form in forms for name in form)  # as in `the red cup`
    lexicon, words = Lexicon({it: [it] for it in listed["*"]}, [*fillers, *nouns]), words_of(text)
    by_misfits: dict[int, dict[tuple[str, ...], None]] = {}
    for form in forms:
        for reading in lexicon.readings(words, len(form)):
            misfits = sum(
                it not in listed.get(name, ()) for name, it in zip(form, reading, strict=True)
            )
            by_misfits.setdefault(misfits, {})[reading] = None
    _, best = min(by_misfits.items(), default=(0, {}))
    require_one([it.replace("_", " ") for it in reading] for reading in best)
    return next(iter(best), None)


def require_one(readings: Iterable[Iterable[str]]) -> None:
    """Ask about the first argument on which readings differ, each given as its things' titles."""
    for titles in zip_longest(*readings, fillvalue="nothing more"):
        if len(choices := [*dict.fromkeys(titles)]) > 1:
            raise Refusal("ambiguous", f"Which do you mean: {either(choices[:MAX_CHOICES])}?")
