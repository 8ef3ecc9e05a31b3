"""What every game owes a player, checked on that player's output."""

from collections.abc import Iterable
from copy import copy
from itertools import takewhile
from typing import Self

from mudserver.game.base import Game, Output
from mudserver.game.commands import either
from mudserver.game.prose import Line
from mudserver.percepts import KINDS, MICROS, Header, Percept, Tracker

JUNK = "zqxj"  # a word that is typed, and that no game knows


class Fault(Exception):
    """The game breaks the interface. The message is for whoever wrote it."""


class Audit:
    header: Header

    def __init__(self, player: str) -> None:
        self.player = player
        self.sensed = Tracker()
        self._time = 0.0

    def copy(self) -> Self:
        other = copy(self)
        other.sensed = self.sensed.copy()
        return other

    def take(self, outputs: Iterable[Output], game: Game) -> None:
        for output in outputs:
            if isinstance(output, Header):
                self._begin(output)
            elif not hasattr(self, "header"):
                break
            elif isinstance(output, Percept):
                self._perceive(output, game.now / MICROS)
            elif not isinstance(output, Line):
                raise Fault(f"{output!r} was sent, which is no Percept, Header or Line")
            elif not game.players[self.player].reads:
                raise Fault("prose was sent to a player who does not read")
        if not hasattr(self, "header"):
            raise Fault("a player's output must begin with its header")
        kept = {(percept.name, percept.args) for percept in game.sensations(self.player)}
        for name, args in sorted(kept ^ self.sensed.open.keys()):
            raise Fault(f"`senses` and the percepts disagree on `{' '.join((name, *args))}`")

    def judge(self, line: str, reply: Iterable[Output], *, must_succeed: bool) -> None:
        """Check the reply to a line that was typed when this audit was up to date."""
        episode = takewhile(lambda output: not isinstance(output, Header), reply)
        percepts = [output for output in episode if isinstance(output, Percept)]
        if not line.strip():
            return
        if not percepts or (percepts[0].kind, percepts[0].args[:1]) != ("A", (self.player,)):
            raise Fault("a command's first percept must be its player's attempt")
        attempt, usage = percepts[0], [form.split() for form in self.header.usage]
        forms = [form[1:] for form in usage if form[0] == attempt.name]
        if any(str(percept).startswith(f"E fail {self.player}") for percept in percepts):
            if must_succeed:
                raise Fault("`actions` offered a command that then failed")
        elif not (percepts[1:] or any(self._fits(tuple(line.split()[1:]), it) for it in forms)):
            return  # a game need not say that an attempt has failed
        elif forms and not any(self._fits(attempt.args[1:], form) for form in forms):
            listed = either(f"`{' '.join((attempt.name, *form))}`" for form in forms)
            raise Fault(f"`{attempt}` succeeded, but does not fit the usage {listed}")
        elif usage and not forms and any(percept.kind in "+-" for percept in percepts):
            raise Fault(f"{attempt.name} changed what is sensed, but is not in the header's usage")

    def _fits(self, args: tuple[str, ...], form: list[str]) -> bool:
        return len(args) == len(form) and all(
            name == "*" or (name, (word,)) in self.sensed.open
            for name, word in zip(form, args, strict=True)
        )

    def _begin(self, header: Header) -> None:
        self.header = header
        self.sensed.follow([header])
        if header.player != self.player:
            raise Fault("a header must name its player, as `game.header(player)` does")
        used = {form.split()[0] for form in header.usage}
        if used and header.verbs and (odd := sorted(used ^ set(header.verbs))):
            raise Fault(f"the header's usage and verbs disagree on {either(odd, 'and')}")

    def _perceive(self, percept: Percept, now: float) -> None:
        words = (percept.name, *percept.args) if isinstance(percept.args, tuple) else (None,)
        are_words = all(isinstance(word, str) and word.split() == [word] for word in words)
        if percept.kind not in KINDS or not are_words:
            raise Fault(f"{percept!r} needs a kind, and text of one word for each of its parts")
        if JUNK in str(percept).lower():
            raise Fault(f"typed text got into the percept `{str(percept)[:60]}`")
        if not self._time <= percept.t <= now:
            raise Fault(f"`{percept}` is timed {percept.t:g} s, outside {self._time:g} to {now:g}")
        if not self.sensed.is_coherent(percept):
            state = "open already" if percept.kind == "+" else "not open"
            raise Fault(f"`{percept}` came when that sensation was {state}")
        self._time = percept.t
        self.sensed.follow([percept])
