"""Rules as a page of text, in sections, with each table a line for each state."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from mudserver.rules.rule import Rule, spelled
from review.foresight.rules.ranking import LEADS

OTHERS = "Other rules"
INDENT = " " * 6
SMALL_MAP = 20  # exits


def lines(
    rules: Sequence[Rule], width: int | None, brief: bool = True
) -> Iterator[tuple[str, bool]]:
    """Yield each line, and whether it is a heading. With no width, a rule has one line.

    All but a large map in brief can be read back by `parse_rules`.
    """
    for number, (section, group) in enumerate(groupby(rules, lambda rule: rule.section)):
        if number:
            yield "", False
        yield section or OTHERS, True
        its = list(group)
        is_table = brief and section == LEADS and len(its) > SMALL_MAP
        for line in (_tables if is_table else _listed)(its, width):
            yield line, False


def _listed(rules: Sequence[Rule], width: int | None) -> Iterator[str]:
    for rule in rules:
        yield from _folded([*rule.clauses(), f"({rule.record})"], width)


def _tables(rules: Sequence[Rule], width: int | None) -> Iterator[str]:
    states: dict[tuple[str, str], list[str]] = {}
    for rule in sorted(rules, key=lambda rule: (rule.first is None, rule.first)):
        assert rule.entry
        old, arguments, new = rule.entry
        provisos = [spelled(it) for it in rule.when if not set(old) <= set(it[1:])]
        provisos += [f"unless {spelled(it)}" for it in rule.unless]
        provisos += map(str, rule.counts)
        provisos += [rule.record] * (rule.chance < 1)
        step = spelled((*arguments, "to", *new)) + f" ({', '.join(provisos)})" * bool(provisos)
        states.setdefault((spelled(rule.on[1:2]), spelled(old)), []).append(step)
    labels = {(verb, old): f"{verb} from {old}:" for verb, old in states}
    longest = min(max(map(len, labels.values()), default=0), 30)
    verbs = [verb for verb, _ in states]
    for state in sorted(states, key=lambda state: verbs.index(state[0])):
        *steps, last = states[state]
        parts = [labels[state].ljust(longest), *(f"{step}," for step in steps), last]
        yield from _folded(parts, width, " ", " " * (longest + 3))


def _folded(
    parts: list[str], width: int | None, gap: str = "   ", indent: str = INDENT
) -> list[str]:
    """Join parts, and break lines between them where possible."""
    folded = ["  " + parts[0]]
    for part in parts[1:]:
        if width is None or len(folded[-1] + gap + part) <= width:
            folded[-1] += gap + part
        else:
            # Break after a comma rather than within a percept.
            glued = part.replace(" ", "\0").replace(",\0", ", ")
            pieces = textwrap.wrap(
                glued,
                width,
                initial_indent=indent,
                subsequent_indent=indent + "  ",
                break_long_words=False,
                break_on_hyphens=False,
            )
            folded += [piece.replace("\0", " ") for piece in pieces]
    return folded
