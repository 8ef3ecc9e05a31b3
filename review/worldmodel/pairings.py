"""Some relations show only while both their things are in view, as a key's fit to a lock may.

Of two things that were never seen together, such a relation is unknown, and so it may hold.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.worldmodel.beliefs import Beliefs
from review.worldmodel.scene import Scene, Transition

Kinds = Mapping[str, set[str]]  # of each thing
MOST_COMPANIONS = 1000  # of one thing, that are remembered


class Pairings:
    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._kinds: dict[str, tuple[set[str], set[str]]] = {}  # that each end has always had
        self._others: set[str] = set()  # relations that change, or that show in some other way
        self._seen_with = defaultdict[str, set[str]](set)

    def begin(self) -> None:
        self._seen_with.clear()

    def note(self, change: Transition) -> None:
        scene = self._scene
        pairs = [it for it in scene.open if len(it[1]) == 2 and it[0] not in self._others]
        if not (scene.place and (pairs or self._kinds)):
            return
        kinds, labels = _kinds_in(scene.open), scene.atlas.labels()
        stayed = kinds.keys() & _kinds_in(change.before)
        self._others.update(name for _, (name, args) in change.effects if stayed >= {*args})
        for name, words in pairs:
            is_local = not {SELF, *scene.place}.isdisjoint(words) or words[:1] in labels
            if is_local or not kinds.keys() >= {*words}:
                self._others.add(name)
            else:
                first, second = self._kinds.get(name) or (kinds[words[0]], kinds[words[1]])
                self._kinds[name] = first & kinds[words[0]], second & kinds[words[1]]
        self._kinds = {name: it for name, it in self._kinds.items() if name not in self._others}
        for first, _ in self._kinds.values():
            for word in _having(first, kinds):
                if len(self._seen_with[word]) < MOST_COMPANIONS:
                    self._seen_with[word].update(kinds)

    def suppose(self, beliefs: Beliefs) -> None:
        """Believe in each that may hold, where its second thing is."""
        kinds = _kinds_in(beliefs.where)
        for name, (first, second) in self._kinds.items():
            for word in _having(first, kinds):
                for other in _having(second, kinds):
                    if other not in self._seen_with[word]:
                        places = beliefs.where[min(kinds[other] & second), (other,)]
                        beliefs.where.setdefault((name, (word, other)), places)


def _kinds_in(facts: Iterable[Fact]) -> Kinds:
    kinds: dict[str, set[str]] = {}
    for name, args in facts:
        if len(args) == 1:
            kinds.setdefault(args[0], set()).add(name)
    return kinds


def _having(some: set[str], kinds: Kinds) -> Iterator[str]:
    return (word for word, its in kinds.items() if some and some <= its)
