"""What the planner is told to want and to avoid."""

import shlex
from collections.abc import Iterable, Iterator, Sequence
from difflib import get_close_matches
from functools import lru_cache

from mudserver.percepts import Percept
from mudserver.percepts.pattern import SELF, Pattern, words_of
from mudserver.percepts.percept import KINDS
from mudserver.rules.rule import Words
from review.worldmodel.schemas import Schema
from review.worldmodel.steps import Effect, effect_of
from review.worldmodel.theory import Expectation

WIN, LOSE = "E win SELF", "E lose SELF"


class Aims:
    def __init__(self, want: Sequence[str], avoid: Sequence[str]) -> None:
        self.want = want
        self._wanted = [Pattern(it, SELF) for it in want or [WIN]]
        self._avoided = [Pattern(it, SELF) for it in (*avoid, LOSE)]
        named = {shlex.split(it)[0] for it in (*want, *avoid, LOSE)}
        self.kinds = {*KINDS} if "*" in named else named  # of percept
        self.judge = lru_cache(4096)(self._judge)
        self.wants_to_win = self.judge(("E", ("win", SELF)))[0]
        self.was_met = False
        self._unmet = dict(zip(want or [WIN], self._wanted, strict=True))
        self._names: dict[str, None] = {}  # of the percepts so far, while some want is unmet

    def note(self, percept: Percept, player: str) -> None:
        if self._unmet and percept.kind in self.kinds:
            self._names[f"{percept.kind} {percept.name}"] = None
            kind, (name, args) = effect_of(words_of(percept), player)
            if self.judge((kind, (name, *args)))[0]:
                mine, self.was_met = Percept(0.0, percept.kind, name, args), True
                self._unmet = {text: it for text, it in self._unmet.items() if not it.matches(mine)}

    def complaints(self) -> Iterator[str]:
        """Tell of each pattern that was given as a want, and that nothing has matched."""
        for text in self._unmet if self.want else ():
            name = " ".join(shlex.split(text)[:2])
            alike = [] if name in self._names else get_close_matches(name, self._names, 1, 0.8)
            yield f"nothing matched the want {text!r}" + "".join(
                f". Did you mean {it!r}?" for it in alike
            )

    def worth(self, percepts: Iterable[tuple[str, Words]]) -> tuple[bool, bool]:
        """Say whether any of these is wanted, and whether any is avoided."""
        is_wanted = is_avoided = False
        for percept in percepts:
            if percept[0] in self.kinds:
                wanted, avoided = self.judge(percept)
                is_wanted, is_avoided = is_wanted or wanted, is_avoided or avoided
        return is_wanted, is_avoided

    def worst(self, expected: Expectation) -> Schema | None:
        """Return the likeliest of these rules to bring what is avoided."""
        feared = (it for it, binding in expected if self.worth(it.effects(binding, it.new))[1])
        return max(feared, key=lambda it: it.rule.chance, default=None)

    def of_effects(self, effects: Iterable[Effect]) -> tuple[bool, bool]:
        return self.worth((kind, (name, *args)) for kind, (name, args) in effects)

    def _judge(self, words: tuple[str, Words]) -> tuple[bool, bool]:
        kind, (name, *args) = words
        percept = Percept(0.0, kind, name, tuple(args))  # type: ignore[arg-type]
        return (
            any(it.matches(percept) for it in self._wanted),
            any(it.matches(percept) for it in self._avoided),
        )
