"""The arguments to consider for a command: all of them, or else a few of which much holds."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import product
from math import prod
from random import Random

from mudserver.rules.rule import Words
from review.core.tuning import AGAIN, ATTEMPTS, DRAWS, INHERITED, LOOKS
from review.worldmodel.features import View
from review.worldmodel.records import ANY_WORD, Form


class Arguments:
    """Those of one form in one situation."""

    def __init__(self, form: Form, view: View) -> None:
        self._form, self._view = form, view
        self._choices = [view.words if it == ANY_WORD else view.of_kind(it) for it in form.kinds]
        self.exist = all(self._choices)
        self.are_few = len(form.kinds) < 2 or prod(map(len, self._choices)) <= ATTEMPTS

    def all(self) -> Iterator[Words]:
        return product(*self._choices)

    def drawn(self, good: Sequence[Words], salient: Words, random: Random) -> Iterator[Words]:
        """Keep a part of some `good` ones, or else some `salient` words, and fill in the rest."""
        salient = tuple(it for it in salient if it in self._slots)
        for _ in range(DRAWS):
            parent = random.choice(good) if good and random.random() < INHERITED else ()
            kept = {at: word for at, word in enumerate(parent) if random.random() < INHERITED}
            for word in () if parent else random.sample(salient, min(len(salient), 2)):
                if random.random() < INHERITED:
                    kept[random.choice(self._slots[word])] = word
            yield _drawn(kept, self._choices, self._slots, self._relations, self._view, random)

    @cached_property
    def _slots(self) -> dict[str, list[int]]:
        slots: dict[str, list[int]] = {}
        for at, words in enumerate(self._choices):
            for word in words:
                slots.setdefault(word, []).append(at)
        return slots

    @cached_property
    def _relations(self) -> dict[str, list[Words]]:
        """The facts that name nothing but possible arguments."""
        fitting = {
            name: [it for it in facts if all(map(self._slots.__contains__, it))]
            for name, facts in self._view.relations.items()
            if name not in self._form.kinds
        }
        return {name: facts for name, facts in fitting.items() if facts}


def _drawn(
    args: dict[int, str],
    choices: Sequence[Sequence[str]],
    slots: dict[str, list[int]],
    relations: dict[str, list[Words]],
    view: View,
    random: Random,
) -> Words:
    """Join in one fact of each relation in turn, through a word already chosen if it can."""
    names = random.sample([*relations], len(relations))
    for name in names * 2:
        if len(args) == len(choices):
            break
        near = (it for word in args.values() for it in view.mentions.get(word, ()))
        linked = [words for its, words in near if its == name]
        for _ in range(LOOKS):
            joined = dict(args)
            for word in random.choice(linked or relations[name]):
                free = [at for at in slots.get(word, ()) if at not in joined]
                if free and (word not in joined.values() or random.random() < AGAIN):
                    joined[random.choice(free)] = word
                elif word not in joined.values():
                    break
            else:
                if len(joined) > len(args):
                    args = joined
                    break
    return tuple(args.get(at) or random.choice(words) for at, words in enumerate(choices))
