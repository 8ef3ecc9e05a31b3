"""The kernel's explanations in JSON's types. They are read by columns, since a trace has many."""

from collections.abc import Callable, Sequence

import numpy as np

from review.core.kernel import Array
from review.predictors.base import Trace
from review.predictors.expectations import in_rows
from review.predictors.hybrid.groups import GROUPS
from review.predictors.hybrid.state import MAX_WORDS, NOBODY
from review.predictors.hybrid.vocabulary import Vocabulary

GROUP_NAMES = np.array([group.name for group in GROUPS], object)


def explained(explanations: Array, vocabulary: Vocabulary, names: Sequence[str]) -> Trace:
    """Return each percept's `context` and `drivers`."""
    recent = explanations["recent"][:, ::-1]
    held = recent != NOBODY
    contexts = in_rows([names[symbol] for symbol in recent[held].tolist()], held)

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
            in_rows([*named], driving),
            strict=True,
        )
    ]
    return {"context": contexts, "drivers": in_rows(drivers, spelled)}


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
    return in_rows([*pairs], listed)


def _each(name: Callable[[int], str], numbers: Array) -> list[str]:
    """Name the numbers, working out each distinct one once."""
    distinct, places = np.unique(numbers, return_inverse=True)
    return list(np.array([*map(name, distinct.tolist())], object)[places].tolist())
