"""Rules as a page of text, in sections, with each table a line for each state."""

import textwrap
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby
from math import floor

from mudserver.common.errors import printable
from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule, spelled
from review.worldmodel.change import Change
from review.worldmodel.rulebook import LEADS, SMALL_MAP
from review.worldmodel.scoring import Score, total

OTHERS = "Other rules"
CHANGES = "What has changed"
INDENT = " " * 6


def lines(
    rules: Sequence[Rule], width: int | None, brief: bool = True, changes: Sequence[Change] = ()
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
    if changes:
        yield from (("", False), (CHANGES, True))
    for change in changes:  # as comments, since they are no longer rules
        how = "began to hold" if change.began else "stopped holding"
        when = f"{timedelta(seconds=int(change.t))} (line {change.step + 1:,})"
        yield f"  # At {when}, this {how}:", False
        yield f"  #   {'   '.join(change.rule.clauses())}", False


def score_lines(found: Sequence[Score]) -> Iterator[str]:
    sure = [it for it in found if it.is_deterministic]
    rows = [*found, *[total(sure, "all without *")] * (0 < len(sure) < len(found)), total(found)]
    names = [printable(it.verb) + "*" * (it in found and not it.is_deterministic) for it in rows]
    width = max(map(len, names))
    yield f"{'':{width}}  successes  expected  foretold   failures  foreseen"
    for name, row in zip(names, rows, strict=True):
        expected, foretold, foreseen = map(_percent, row.shares.values())
        works = f"{row.successes:10,}{expected:>10}{foretold:>10}"
        yield f"{name:{width}} {works} {row.failures:10,}{foreseen:>10}"
    yield "\nA success is expected if the rules said that it would work, and foretold if they gave"
    yield "its changes exactly." + " A verb with * has changes that come by chance." * (
        len(sure) < len(found)
    )


def _percent(share: float | None) -> str:
    """Round down, so that 100% means all."""
    return "-" if share is None else f"{floor(round(1000 * share, 6)) / 10:.1f}%"


def _listed(rules: Sequence[Rule], width: int | None) -> Iterator[str]:
    for rule in rules:
        record = f"({rule.record})" if rule.on or not rule.entry else f"# {spelled(rule.entry.old)}"
        yield from _folded([*rule.clauses(), record], width)


def _tables(rules: Sequence[Rule], width: int | None) -> Iterator[str]:
    shared: dict[str, set[str]] = {}  # what all of a verb's exits need is in its own rule
    for rule in rules:
        shared.setdefault(rule.on[1], {*_provisos(rule)}).intersection_update(_provisos(rule))
    states: dict[tuple[str, str], list[str]] = {}
    for rule in sorted(rules, key=lambda rule: (rule.first is None, rule.first)):
        assert rule.entry
        old, arguments, new = rule.entry
        provisos = [it for it in _provisos(rule) if it not in shared[rule.on[1]]]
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


def _provisos(rule: Rule) -> list[str]:
    assert rule.entry
    when = [
        spelled(it) for it in rule.when if tuple(w for w in it[1:] if w != SELF) != rule.entry.old
    ]
    return [*when, *(f"unless {spelled(it)}" for it in rule.unless), *map(str, rule.counts)]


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
