"""The kernel's explanations in JSON's types. They are read by columns, since a trace has many."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from review.core.kernel import Array
from review.core.stream import Mask
from review.predictors.base import Trace
from review.predictors.hybrid.groups import GROUPS
from review.predictors.hybrid.state import MAX_WORDS, NOBODY
from review.predictors.hybrid.vocabulary import Vocabulary

Item = TypeVar("Item")
GROUP_NAMES = np.array([group.name for group in GROUPS], object)


def explained(explanations: Array, vocabulary: Vocabulary, names: Sequence[str]) -> Trace:
    """Return each percept's `context` and `drivers`."""
    recent = explanations["recent"][:, ::-1]
    held = recent != NOBODY
    contexts = _in_rows([names[symbol] for symbol in recent[held].tolist()], held)

    spelled = np.arange(MAX_WORDS) < explanations["length"][:, np.newaxis]
    reasons = explanations["reasons"]
    groups, margins = reasons["groups"][spelled], reasons["margins"][spelled].astype(float)
    driving = margins > 0
    named = zip(
        GROUP_NAMES[groups[driving]].tolist(), margins[driving].round(2).tolist(), strict=True
    )
    drivers = [
        {"favourite": favourite, "chance": chance, "because": dict(because)}
        for favourite, chance, because in zip(
            _each(vocabulary.shown, reasons["favourite"][spelled]),
            reasons["probability"][spelled].tolist(),
            _in_rows([*named], driving),
            strict=True,
        )
    ]
    return {"context": contexts, "drivers": _in_rows(drivers, spelled)}


def predicted(explanations: Array, vocabulary: Vocabulary) -> list[list[tuple[str, float]]]:
    """Return the likeliest percepts before each, with their probabilities."""
    chances = explanations["likeliest"]["probability"]
    listed = chances > 0
    words, lengths = (explanations["likeliest"][field][listed] for field in ("words", "length"))
    words[np.arange(MAX_WORDS) > lengths[:, np.newaxis]] = 0  # left by earlier searches
    spellings: list[bytes] = words.view(f"V{words.itemsize * MAX_WORDS}").ravel().tolist()
    names = {
        spelling: str(vocabulary.percept(np.frombuffer(spelling, words.dtype).tolist()))
        for spelling in set(spellings)
    }
    pairs = zip(map(names.__getitem__, spellings), chances[listed].tolist(), strict=True)
    return _in_rows([*pairs], listed)


def _each(name: Callable[[int], str], numbers: Array) -> list[str]:
    """Name the numbers, working out each distinct one once."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return list(np.array([*map(name, distinct.tolist())], object)[places].tolist())


def _in_rows(items: list[Item], mask: Mask) -> list[list[Item]]:
    """Give the items that a mask picked out of a table back to their rows."""
    ends = mask.sum(axis=1).cumsum().tolist()
    return [items[start:end] for start, end in pairwise([0, *ends])]
