"""Which things a person's words name, however loosely they are typed."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from itertools import combinations, islice, pairwise, product

FILLERS = frozenset("the a an my some to at with on onto in into from for of up and".split())  # noqa: SIM905
PUNCTUATION = '.,;:!?"'  # around a word, and no part of it
MAX_WORDS, MAX_READINGS = 16, 200
WHOLE_NAME, WHOLE_WORDS, BEGINNINGS = range(3)  # how loosely a phrase fits a thing


def words_of(text: str) -> list[str]:
    """
    >>> words_of("The Cat's iced_bun, -2.5.")
    ['the', 'cats', 'iced', 'bun', '-2.5']
    """
    spaced = re.sub(r"_|\b-", " ", text.lower().replace("'", ""))
    return [*filter(None, (word.strip(PUNCTUATION) for word in spaced.split()))]


def way_in(text: str) -> str:
    """Return what is left to name a direction. Most fillers stay, since `up` is one.

    >>> way_in("to the North.")
    'north'
    """
    return " ".join(word for word in words_of(text) if word not in ("to", "towards", "the"))


class Lexicon:
    """The things that a player could mean, each with all that it is called.

    >>> lexicon = Lexicon({"b7": ["iced bun"], "t2": ["iced tea"], "cat": ["cat", "puss"]})
    >>> lexicon.readings(words_of("the iced to my puss"), 2)
    [('b7', 'cat'), ('t2', 'cat')]
    """

    def __init__(self, called: Mapping[str, Iterable[str]], fillers: Iterable[str] = ()) -> None:
        self._names = {thing: [*map(words_of, names)] for thing, names in called.items()}
        self.words = {it: {w for name in names for w in name} for it, names in self._names.items()}
        self.fillers = FILLERS.union(fillers)

    def meanings(self, phrase: Sequence[str]) -> tuple[int, list[str]]:
        """Return the things that a phrase fits best, after how loosely it does."""
        fitting: dict[int, list[str]] = {}
        for thing, known in self.words.items():
            said = [word for word in phrase if word in known or word not in self.fillers]
            if said and said in self._names[thing]:
                fitting.setdefault(WHOLE_NAME, []).append(thing)
            elif not self.fillers.issuperset(said) and all(_begins(it, known) for it in said):
                looseness = WHOLE_WORDS if known.issuperset(said) else BEGINNINGS
                fitting.setdefault(looseness, []).append(thing)
        return min(fitting.items(), default=(WHOLE_NAME, []))

    def readings(self, words: Sequence[str], count: int) -> list[tuple[str, ...]]:
        """Return the closest ways to take some words as so many arguments, in their order."""
        if not count or len(words) > MAX_WORDS:
            return [()] * (not count and self.fillers.issuperset(words))
        meant = cache(lambda start, stop: self.meanings(words[start:stop]))
        by_looseness: dict[int, list[list[list[str]]]] = {}
        for cuts in combinations(range(1, len(words)), count - 1):
            fits = [meant(*span) for span in pairwise([0, *cuts, len(words)])]
            if all(things for _, things in fits):
                looseness = sum(each for each, _ in fits)
                by_looseness.setdefault(looseness, []).append([things for _, things in fits])
        _, closest = min(by_looseness.items(), default=(0, []))
        found = (reading for choices in closest for reading in product(*choices))
        return [*dict.fromkeys(islice(found, MAX_READINGS))]


def _begins(word: str, known: set[str]) -> bool:
    """A number must be given whole: `b1` is not short for `b12`."""
    return word in known or (word.isalpha() and any(it.startswith(word) for it in known))
