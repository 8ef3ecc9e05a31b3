"""Puts the most useful rules first."""

from collections.abc import Iterable

from review.foresight.rules.rule import Rule


def ranked(rules: list[Rule]) -> list[Rule]:
    return sorted(rules, key=lambda rule: -(rule.chance**2) * rule.support)


def most_useful(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that the table shows."""
    return list(rules)[:40]
