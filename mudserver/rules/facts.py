"""The facts that hold, indexed for matching. They keep their order, so a game can be repeated."""

from collections.abc import Callable, Hashable, Iterable
from operator import itemgetter
from typing import Any

Arguments = tuple[str, ...]
Fact = tuple[str, Arguments]  # a name and its arguments, as a sensation has
Index = dict[Hashable, dict[Arguments, None]]


def index_name(name: str, arity: int, known: Iterable[int]) -> str:
    """Name the index that finds a relation's facts by the arguments at these places."""
    return f"{name}/{arity}/{','.join(map(str, known))}"


def _anywhere(arguments: Arguments) -> tuple[()]:
    return ()


class Facts(dict[str, Index]):
    """Each index, by its name. One is built when it is first asked for, and then kept up.

    >>> facts = Facts([("on", ("b1", "b2"))])
    >>> [*facts[index_name("on", 2, [1])]["b2"]]
    [('b1', 'b2')]
    """

    def __init__(self, held: Iterable[Fact] = ()) -> None:
        self.held: dict[Fact, None] = {}
        self.mentions: dict[str, dict[Fact, None]] = {}  # by each word in their arguments
        self._indexes: dict[str, list[tuple[int, Callable[[Arguments], Any], Index]]] = {}
        for fact in held:
            self.add(fact)

    def __missing__(self, wanted: str) -> Index:
        name, arity, known = wanted.rsplit("/", 2)
        key_of = itemgetter(*map(int, known.split(","))) if known else _anywhere
        index: Index = {}
        for its_name, arguments in self.held:
            if its_name == name and len(arguments) == int(arity):
                index.setdefault(key_of(arguments), {})[arguments] = None
        self._indexes.setdefault(name, []).append((int(arity), key_of, index))
        self[wanted] = index
        return index

    def add(self, fact: Fact) -> None:
        name, arguments = fact
        self.held[fact] = None
        for word in arguments:
            self.mentions.setdefault(word, {})[fact] = None
        for arity, key_of, index in self._indexes.get(name, ()):
            if arity == len(arguments):
                index.setdefault(key_of(arguments), {})[arguments] = None

    def remove(self, fact: Fact) -> None:
        name, arguments = fact
        del self.held[fact]
        for word in arguments:
            discard(self.mentions, word, fact)
        for arity, key_of, index in self._indexes.get(name, ()):
            if arity == len(arguments):
                discard(index, key_of(arguments), arguments)


def discard(groups: dict[Any, dict[Any, None]], key: Hashable, member: Hashable) -> None:
    """Take a member from its group, and leave no empty group behind."""
    if group := groups.get(key):
        group.pop(member, None)
        if not group:
            del groups[key]
