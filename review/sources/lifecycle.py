"""Streams that meet in one model name their activities alike."""

from collections.abc import Sequence
from dataclasses import replace

from mudserver.percepts import Percept
from review.core.stream import Stream


def named_alike(streams: Sequence[Stream]) -> list[Stream]:
    """Where transitions vary among the streams, show them in the names of all."""
    richest_last = sorted(streams, key=lambda stream: len(stream.transitions))
    spelled = {each.lower(): each for stream in richest_last for each in stream.transitions}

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
