"""Streams that meet in one model name their activities alike."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from mudserver.percepts import Percept
from review.core.stream import Stream

COMPLETE = "complete"


def named_alike(streams: Sequence[Stream], learned: Iterable[Hashable] = ()) -> list[Stream]:
    """Where transitions vary among the streams, or in what is learned, show them in all names."""
    names = (it.name for it in learned if isinstance(it, Percept) and "+" in it.name)
    endings = {ending.lower(): ending for ending in (name.rpartition("+")[2] for name in names)}
    richest_last = sorted(streams, key=lambda stream: len(stream.transitions))
    spelled = {each.lower(): each for stream in richest_last for each in stream.transitions}
    spelled |= endings if COMPLETE in endings else {}

    def renamed(stream: Stream) -> Stream:
        if len(spelled) < 2 or len(stream.transitions) != 1:
            return stream
        ending = f"+{spelled[stream.transitions[0].lower()]}"
        alphabet = [
            Percept(0.0, "E", it.name + ending, ())
            if isinstance(it, Percept) and it.kind == "E"
            else it
            for it in stream.alphabet
        ]
        return replace(stream, alphabet=alphabet, transitions=[*spelled.values()])

    return [*map(renamed, streams)]
