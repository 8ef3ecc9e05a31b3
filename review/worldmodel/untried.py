"""Attempts that the player might have made, and never did.

Where a player seldom fails, they stand in for failures, as in Muggleton's learning from positive
data (1996): what always held when it acted, and seldom otherwise, is likely to be needed.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.worldmodel.experience import Example

MOST_UNTRIED = 500
MODELS = 20  # successes, that show what the arguments are like

Part = tuple[str, int]  # a relation, and a slot in it


def untried(successes: Sequence[Example], situations: Sequence[Example]) -> Iterator[Example]:
    """Draw words that play none, one or all of the parts that the real arguments always have."""
    random, models = Random(0), [(it.args, _parts(it.facts)) for it in successes[:MODELS]]
    usual: list[list[Part] | None] = []
    for at in range(len(successes[0].args)):
        first, *others = played = [parts.get(args[at], {}) for args, parts in models]
        usual.append(
            [it for it in first if all(it in its for its in others)] if any(played) else None
        )
    for number in range(min(MOST_UNTRIED, 4 * len(situations))):
        situation, real = random.choice(situations), random.choice(successes)
        parts, choices = _parts(situation.facts) if usual else {}, []
        for always, word in zip(usual, real.args, strict=True):
            if always is None:  # such words are never sensed
                choices.append([word])
                continue
            wanted = random.sample(always, min(len(always), (0, 1, 1, len(always))[number % 4]))
            choices.append([it for it, its in parts.items() if all(map(its.__contains__, wanted))])
        if all(choices):
            args = tuple(map(random.choice, choices))
            yield replace(situation, args=args, effects=(), fresh=(), moved=False, weight=0)


def _parts(facts: Iterable[Fact]) -> dict[str, dict[Part, None]]:
    parts: dict[str, dict[Part, None]] = {}
    for name, args in facts:
        for at, word in enumerate(args):
            parts.setdefault(word, {})[name, at] = None
    parts.pop(SELF, None)
    return parts
