"""Other ways to see a stream: by kind, as the player's actions, with ends, or reordered."""

import re
from collections.abc import Hashable
from dataclasses import replace
from random import Random

import numpy as np
from msgspec import structs

from mudserver.common.errors import UserError
from mudserver.percepts import Percept, without_serial
from review.core.stream import BEGIN, END, PERCEPT, SENSE, Indices, Stream, kind_of, make_steps

LISTED = 20  # players, in a message


def by_kind(stream: Stream) -> Stream:
    """Drop serial numbers from arguments, so that `goblin12` and `goblin13` are one `goblin`."""

    def plain(symbol: Hashable) -> Hashable:
        if not isinstance(symbol, Percept):
            return symbol
        return Percept(0.0, symbol.kind, symbol.name, tuple(map(without_serial, symbol.args)))

    ids: dict[Hashable, int] = {}
    merged = np.array([ids.setdefault(plain(symbol), len(ids)) for symbol in stream.alphabet])
    steps = stream.steps.copy()
    named = steps["role"] != BEGIN
    steps["symbol"][named] = merged[steps["symbol"][named]]
    headers = [
        structs.replace(header, player=header.player and without_serial(header.player))
        for header in stream.headers
    ]
    seen = replace(stream, alphabet=list(ids), steps=steps, headers=headers)
    return replace(seen, taken_from=stream.origin)


def find_player(stream: Stream, name: object) -> str:
    """Return the identifier of the one actor who has this name, with its serial or without."""
    percepts = [symbol for symbol in stream.alphabet if isinstance(symbol, Percept) and symbol.args]
    actors = dict.fromkeys(percept.args[0] for percept in percepts if percept.kind == "A")
    name = str(name)
    stem = re.compile(rf"{re.escape(name)}[0-9]*", re.IGNORECASE)
    found = [name] if name in actors else [*filter(stem.fullmatch, actors)]
    if len(found) == 1:
        return found[0]
    # Monsters act too. The players are those who are sensed as the same sort of thing as `self`.
    selves = {(header.player,) for header in stream.headers}
    sensed = [percept for percept in percepts if percept.kind == "+" and len(percept.args) == 1]
    sorts = {percept.name for percept in sensed if percept.args in selves}
    alike = {percept.args[0] for percept in sensed if percept.name in sorts}
    players = found or [actor for actor in actors if actor in alike] or [*actors]
    listed = ", ".join(players[:LISTED]) + ", ..." * (len(players) > LISTED) or "none"
    problem = f"several are called {name}" if found else f"no {name} is seen to act"
    raise UserError(f"in {stream.source}, {problem}. The players: {listed}")


def played_by(stream: Stream, player: str) -> Stream:
    """Take another for the `self` of every episode, and so of every model."""
    whole, places = stream.origin
    headers = [structs.replace(header, player=player) for header in whole.headers]
    return replace(stream, headers=headers, taken_from=(replace(whole, headers=headers), places))


def own_actions(stream: Stream) -> Stream:
    """Keep the player's own commands to predict, with sensations on the side."""
    if not stream.own.any():
        raise UserError(
            f"{stream.source} has no actions of its own player: those are A percepts whose first "
            'argument is the "self" of the header, and whose name is not among its "automatic"'
        )
    sensation = np.array([kind_of(symbol) in "+-" for symbol in stream.alphabet])
    steps = stream.steps.copy()
    steps["role"][stream.positions[sensation[stream.symbols]]] = SENSE
    sensing = replace(stream, steps=steps, taken_from=stream.origin)
    return sensing[stream.own | (steps["role"] != PERCEPT)]


def with_ends(stream: Stream) -> Stream:
    """Add the percept `END` after each episode that has any."""
    lengths = _episode_lengths(stream)
    ends = (stream.begins + lengths)[lengths > 1]
    alphabet = list(dict.fromkeys([*stream.alphabet, END]))
    added = make_steps(PERCEPT, alphabet.index(END), stream.steps["micros"][ends - 1])
    return replace(
        stream.inserted(ends, added),
        alphabet=alphabet,
        closed_size=stream.closed_size and stream.closed_size + 1,
    )


def shuffled(stream: Stream, seed: int) -> Stream:
    """Reorder whole episodes."""
    places = list(range(len(stream.begins)))
    Random(seed).shuffle(places)
    return stream[np.argsort(np.repeat(places, _episode_lengths(stream)), kind="stable")]


def _episode_lengths(stream: Stream) -> Indices:
    return np.diff(stream.begins, append=len(stream.steps))
