"""Applies the JSON of `review rules` to a log, word by word, as the manual says."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from mudserver.percepts import Entry, Header

Words = tuple[str, ...]
Binding = dict[str, str]
Rule = dict[str, Any]


class Moment(NamedTuple):
    step: int
    attempt: Words
    before: dict[str, set[Words]]  # the open sensations, by name
    effects: set[Words]


def moments(log: Sequence[Entry]) -> Iterator[Moment]:
    """Yield each attempt. What is open before it holds only until the next is asked for."""

    def words(step: int) -> Words:
        it = log[step]
        return it.kind, it.name, *("SELF" if arg == player else arg for arg in it.args)

    for step, entry in enumerate(log):
        if isinstance(entry, Header):
            player, before = entry.player, defaultdict(set)
        elif entry.kind == "A":
            stop = step + 1
            while (
                stop < len(log)
                and getattr(log[stop], "t", None) == entry.t
                and log[stop].kind != "A"
            ):
                stop += 1
            yield Moment(step, words(step), before, set(map(words, range(step + 1, stop))))
        elif entry.kind != "E":
            (set.add if entry.kind == "+" else set.discard)(before[entry.name], words(step)[1:])


def matches(pattern: Sequence[str], among: Iterable[Words], binding: Binding) -> Iterator[Binding]:
    for words in among:
        wider = dict(binding)
        if len(words) == len(pattern) and all(
            word == (wider.setdefault(it, word) if it.startswith("?") else it)
            for it, word in zip(pattern, words, strict=True)
        ):
            yield wider


def firings(rule: Rule, moment: Moment) -> list[Binding]:
    if rule["on"][1] != moment.attempt[1]:
        return []
    found = list(matches(rule["on"], [moment.attempt], {}))
    for pattern in rule["if"]:
        found = [b for it in found for b in matches(pattern, moment.before.get(pattern[0], ()), it)]
    for pattern in rule["unless"]:
        found = [
            it for it in found if not list(matches(pattern, moment.before.get(pattern[0], ()), it))
        ]
    return found


def came(rule: Rule, moment: Moment, binding: Binding) -> bool:
    found = [binding]
    for pattern in rule["then"]:
        found = [b for it in found for b in matches(pattern, moment.effects, it)]
    return bool(found)


def records(rules: Sequence[Rule], log: Sequence[Entry]) -> list[tuple[int, int]]:
    """Return how often each rule was right, and how often it fired."""
    outcomes = Counter(
        (number, came(rule, moment, binding))
        for moment in moments(log)
        for number, rule in enumerate(rules)
        for binding in firings(rule, moment)
    )
    return [(outcomes[n, True], outcomes[n, True] + outcomes[n, False]) for n in range(len(rules))]


def exact_share(rules: Sequence[Rule], log: Sequence[Entry]) -> float:
    """Return the share of attempts whose effects are just those of the likely rules that fire."""
    verdicts = [
        moment.effects
        == {
            tuple(binding.get(word, word) for word in effect)
            for rule in rules
            if rule["chance"] > 0.5
            for binding in firings(rule, moment)
            for effect in rule["then"]
        }
        for moment in moments(log)
    ]
    return sum(verdicts) / len(verdicts)
