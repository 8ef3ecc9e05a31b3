"""Learns how a durative action ends: a command with all that it sets going, such as a fight."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule
from review.worldmodel.conditions import Conditions, Conjunction
from review.worldmodel.delays import rounded_out
from review.worldmodel.effects import Effects, Template
from review.worldmodel.experience import Example
from review.worldmodel.operators import Outcome
from review.worldmodel.outcomes import MOSTLY, Draft
from review.worldmodel.rows import Rows, evidence, members, share
from review.worldmodel.setting import Setting
from review.worldmodel.steps import Shape
from review.worldmodel.table import Table
from review.worldmodel.verbs import attempt_pattern
from review.worldmodel.writing import Writer, tidied

LEAST_TIMES = 3
LEAST_SHARE = 0.1  # of the endings, that is worth a rule
LEAST_BITS = 12  # by which a tool must matter


def activity_rules(shape: Shape, examples: Sequence[Example], setting: Setting) -> Iterator[Rule]:
    """Say how it ends for each kind of argument, of the times that the player let it run."""
    table = Table(examples, (1 << len(examples)) - 1, setting.scene, depth=1)
    conditions, writer = Conditions(table), Writer(table)
    endings = defaultdict[Rows, tuple[Template, ...]](tuple)
    for template, rows in Effects(table, table.all).rows.items():
        is_near = not template.makes and max(template.terms, default=-1) < table.near
        if is_near and template[:2] not in setting.usual_events:
            endings[rows] += (template,)
    for case in _cases(conditions, max(endings, key=int.bit_count, default=0)):
        met = conditions.meeting(case, table.all)
        for came, then in endings.items():
            if (came & met).bit_count() >= LEAST_TIMES and share(came, met) >= LEAST_SHARE:
                _, most = rounded_out(0, max(examples[row].most for row in members(came & met)))
                rule = Outcome.of(writer, Draft(case, then, met, came & met)).rule
                yield tidied(replace(rule, on=attempt_pattern(shape), within=most))


def _cases(conditions: Conditions, usual: Rows) -> Iterator[Conjunction]:
    """Yield each kind of argument, with the tool that was mostly used or any that matters."""
    rows, table = conditions.rows, conditions.table
    kinds = conditions.kinds(0) if table.arity else ()
    held = (at for at, term in enumerate(table.terms) if term.source and SELF in term.source.slots)
    tools = [tool for term in held for tool in conditions.kinds(term)]
    cases: list[Conjunction] = [(kind,) for kind in kinds]
    for case in cases or [()]:
        met = conditions.meeting(case, table.all)
        if favourite := next((it for it in tools if share(rows[it], met) >= MOSTLY), None):
            yield *case, favourite
            continue
        yield case
        for tool in tools:
            if max(evidence(rows[tool], met, ending) for ending in (usual, ~usual)) > LEAST_BITS:
                yield *case, tool
