"""How the game's own attempts add up, which no rule can say, since the sum is not sensed.

A victim's state changes as it has after the same blows in other bouts or, failing those, after as
many like blows in that state, as in a semi-Markov model.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import takewhile
from math import inf
from random import Random

from mudserver.rules.facts import Fact
from mudserver.rules.numbers import number
from mudserver.rules.rule import Rule
from review.foresight.rollouts.situation import Effects, Situation, filled, numbered
from review.worldmodel.experience import kinds_of
from review.worldmodel.steps import Effect, Step, shape_of

SHRINKAGE = 200  # blows, which is how much the odds in all settings with the same signs count for


class Blows:
    """An attempt's first word is its actor, and its last the victim."""

    def __init__(self, timed: Sequence[Rule]) -> None:
        self._timed = timed
        self.bouts: set[str] = set()  # names of the facts that last while blows are dealt
        self.worn: set[str] = set()  # and of those that blows change in their victim
        self._telling: set[str] = set()  # and of the signs that have come with such a change
        self._plural: set[str] = set()  # relations in which one actor has had several things
        self._signs = defaultdict[object, Counter[Effects]](Counter)  # such as a hit or a miss
        self._wear = defaultdict[object, Counter[Effects]](Counter)

    def note(self, attempt: Fact, effects: Sequence[Effect], now: Situation) -> None:
        words = attempt[1]
        if not (words and effects and effects[0][0] == "E"):
            return
        names = Counter(name for name, _ in now.about(words[0]))
        self._plural.update(name for name, count in names.items() if count > 1)
        sign, *rest = effects
        self._signs[self._setting(attempt, now)][numbered([sign], words)] += 1
        # Whatever names another thing is left to the rules.
        made = (args[0] for kind, (_, args) in rest if kind == "+" and len(args) == 1)
        others = {*made, *(it for it in now.facts.mentions if kinds_of(it, now.facts))} - {*words}
        others.update(now.place, now.destination(rest) or ())
        wear = [
            (kind, (name, args))
            for kind, (name, args) in rest
            if (args[:1] == words[-1:] or {*args} == {*words}) and others.isdisjoint(args)
        ]
        self.worn.update(name for kind, (name, _) in wear if kind == "+")
        self._telling.update([sign[1][0]] if wear else [])
        outcome = numbered([*wear, *now.used_up(words[-1:], rest)], words)
        alike, whether, what = self._keys(attempt, sign[1], now)
        for key in *alike, *whether, *(what if wear else ()):
            self._wear[key][outcome] += 1

    def count(self, step: Step, effects: Sequence[Effect], now: Situation) -> None:
        """Keep each victim's tally, after a step."""
        if step.is_automatic and step.attempt and effects and effects[0][1][0] in self._telling:
            actor, victim = step.attempt[1][0], step.attempt[1][-1]
            blow = effects[0][1], frozenset(self._values(actor, now, worn=False))
            now.blows[victim] = *now.blows.get(victim, ()), blow
        for victim in [*now.blows]:
            its = [(kind, name) for kind, (name, args) in effects if args[:1] == (victim,)]
            changes = any(kind == "+" and name in self.worn for kind, name in its)
            if any(kind != "E" and name in self.bouts for kind, name in its):
                del now.blows[victim]
                # A blow that both ends a bout and changes its victim leaves it as good as new.
                now.scars = {it: t for it, t in now.scars.items() if t > now.t and it != victim}
                if not changes:
                    now.scars[victim] = now.t + self._recovery()
            elif changes:
                now.blows[victim] += (None,)

    def _recovery(self) -> float:
        """A state is a rung on a hidden scale, so what it takes to clear is allowed once more."""
        heals = (it for it in self._timed if any(name in self.worn for _, name, *_ in it.then))
        return 2 * max((it.within or inf for it in heals), default=inf)

    def is_fighting(self, word: str, now: Situation) -> bool:
        return any(name in self.bouts for name, _ in now.facts.mentions.get(word, ()))

    def draw(self, attempt: Fact, now: Situation, random: Random) -> Effects | None:
        """Return its effects on the two, or None if the log has none like it."""
        if not (signs := self._signs.get(self._setting(attempt, now))):
            return None
        if random.random() * (signs.total() + SHRINKAGE) < SHRINKAGE:
            peers = [it for it in self._signs.values() if it.keys() == signs.keys()]
            (signs,) = random.choices(peers, [it.total() for it in peers])
        sign = filled(_drawn(signs, random), attempt[1])
        alike, whether, what = (
            [self._wear[key] for key in keys if key in self._wear]
            for keys in self._keys(attempt, sign[0][1], now)
        )
        if alike:
            return *sign, *filled(_drawn(alike[0], random), attempt[1])
        # None has held out so long in this state, so go by the others.
        by_count = len(whether) > 1
        if not whether or not any([_drawn(whether[0], random)] if by_count else whether[0]):
            return sign
        return (*sign, *filled(_drawn(what[0], random), attempt[1])) if what else None

    def _keys(self, attempt: Fact, sign: Fact, now: Situation) -> tuple[list[object], ...]:
        """Return, the closest first: the like blows, and those that say if and how it gives way."""
        words, taken = attempt[1], now.blows.get(attempt[1][-1], ())
        count = sum(it == sign for it, _ in filter(None, takewhile(bool, reversed(taken))))
        each = Counter((numbered([("E", it)], words), how) for it, how in filter(None, taken))
        tally, is_scarred = frozenset(each.items()), now.scars.get(words[-1], -inf) > now.t
        blow = numbered([("E", sign)], words), *(kinds_of(it, now.facts) for it in words)
        state = frozenset(self._values(words[-1], now, worn=True))
        manner = frozenset(self._values(words[0], now, worn=False))
        return (
            [
                (blow, state, tally, manner, is_scarred),
                (blow, state, count, manner),
                (blow, state, count),
            ],
            [(blow, count), blow],
            [(blow, state), (shape_of(attempt), state)],
        )

    def _values(self, word: str, now: Situation, worn: bool) -> list[Fact]:
        return [
            (name, args[1:])
            for name, args in now.about(word)
            if (name in self.worn) == worn
            and (worn or not (kinds_of(args[-1], now.facts) or number(args[-1]) is not None))
        ]

    def _setting(self, attempt: Fact, now: Situation) -> object:
        """Return the kinds of its words, and of what its actor only ever has one of, as a tool."""
        words = attempt[1]
        tools = (
            kind
            for name, args in now.about(words[0])
            if name not in self._plural and args[-1] not in (*words, *now.place)
            for kind in kinds_of(args[-1], now.facts)
        )
        return shape_of(attempt), *(kinds_of(it, now.facts) for it in words), frozenset(tools)


def _drawn(counts: Counter[Effects], random: Random) -> Effects:
    return random.choices([*counts], [*counts.values()])[0]
