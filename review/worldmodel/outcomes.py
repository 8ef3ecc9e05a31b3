"""Which effects come together, and the fewest conditions under which each such outcome does."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import count, islice
from math import inf

from review.worldmodel.background import Sign
from review.worldmodel.conditions import Condition, Conditions, Conjunction
from review.worldmodel.covering import cover, necessary
from review.worldmodel.effects import Effects, Template
from review.worldmodel.rows import Rows, evidence, share, surprise, union
from review.worldmodel.table import Literal

MOST_OUTCOMES = 100
MOST_SUPPOSITIONS = 3  # events that are tried, as what an outcome is given
SURE = 0.95
MOSTLY = 0.8
FEW = 20  # examples, of which even one is worth a rule
BEYOND_LUCK = 16  # bits

Luck = Callable[[Sign], float]  # the chance that such an effect comes whatever is done


@dataclass(frozen=True)
class Draft:
    """A rule, still in its table's terms."""

    conditions: Conjunction
    then: tuple[Template, ...]
    met: Rows
    hits: Rows
    given: tuple[Template, ...] = ()
    is_by_kinds: bool = False
    rivals: int = 0  # other rules for this outcome
    coverage: float = 1.0  # the share of its occurrences that they all account for
    is_unconditional: bool = False  # it was missing only where it would have changed nothing


def drafts(
    conditions: Conditions,
    effects: Effects,
    rows: Rows,
    luck: Luck,
    known: Container[tuple[Template, ...]] = (),
    revise: Callable[[Conditions, Draft, Rows], list[Draft]] | None = None,
) -> Iterator[Draft]:
    groups = _groups(effects, rows)
    for came, then in groups.items():
        if then in known:
            continue
        among = rows & conditions.table.defined(term for it in then for term in it.terms)
        found = _explained(conditions, effects, among, came, then)
        if _complexity(found):
            options = _given_an_event(conditions, effects, among, came, groups)
            found = min([found, *islice(options, MOST_SUPPOSITIONS)], key=_complexity)
        if revise:
            found = [part for it in found for part in revise(conditions, it, among)]
        chance = min(luck((it.kind, it.name, len(it.slots))) for it in then)
        yield from (it for it in found if _is_borne_out(it, chance))


def partition(rows: Rows, sets: dict[Template, Rows]) -> dict[Rows, tuple[Template, ...]]:
    """Split rows by which of the templates they have."""
    parts: dict[Rows, tuple[Template, ...]] = {rows: ()}
    for template, its in sets.items():
        split = (
            ((part & its, (*has, template)), (part & ~its, has)) for part, has in parts.items()
        )
        parts = {part: has for pair in split for part, has in pair if part}
    return {part: has for part, has in parts.items() if has}


def _groups(effects: Effects, rows: Rows) -> dict[Rows, tuple[Template, ...]]:
    """All that is said of a new thing must be in one rule. The rest group by when they come."""
    came = {it: its & rows for it, its in effects.rows.items() if its & rows}
    groups = defaultdict[Rows, tuple[Template, ...]](tuple)
    for its, templates in _new_things(rows, {it: its for it, its in came.items() if it.makes}):
        made = len({new for it in groups[its] for new in it.new})
        groups[its] += tuple(it.renumbered(made) for it in templates)
    for template, its in came.items():
        groups[its] += (template,) * (not template.makes)
    commonest = sorted(filter(groups.get, groups), key=int.bit_count, reverse=True)[:MOST_OUTCOMES]
    return {
        its: tuple(sorted(groups[its], key=lambda it: "E-+".index(it.kind))) for its in commonest
    }


def _new_things(
    rows: Rows, making: dict[Template, Rows]
) -> Iterable[tuple[Rows, tuple[Template, ...]]]:
    """Yield each description of a new thing, whatever else was made beside it."""
    if any(len(it.new) > 1 for it in making):  # some fact ties them together
        return partition(rows, making).items()
    things: dict[tuple[frozenset[Template], int], tuple[Rows, tuple[Template, ...]]] = {}
    for new in sorted({it.new[0] for it in making}):
        its = {it.renumbered(-new.ordinal): came for it, came in making.items() if new in it.new}
        for came, description in partition(rows, its).items():
            for twin in count():  # the second of a kind in one row is another outcome
                earlier, _ = things.get(key := (frozenset(description), twin), (0, ()))
                things[key], came = (earlier | came, description), earlier & came
                if not came:
                    break
    return things.values()


def _explained(
    conditions: Conditions, effects: Effects, rows: Rows, came: Rows, then: tuple[Template, ...]
) -> list[Draft]:
    is_unconditional = all(not rows & ~came & ~effects.idle(it) for it in then)
    is_needed = is_unconditional and rows != came
    is_unconditional &= not any(effects.is_toggled(it) for it in then)
    for kind, name, slots in then if is_needed else ():
        shows = Condition("when" if kind == "-" else "unless", Literal(name, slots))  # type: ignore[arg-type]
        if conditions.rows.get(shows, 0) & rows == came:
            return [Draft((shows,), then, came, came, is_unconditional=is_unconditional)]
    rules, _, is_by_kinds = cover(conditions, rows, came)
    mets = [conditions.meeting(rule, rows) for rule in rules]
    if (
        len(rules) > 1
        and not is_by_kinds
        and min(share(came, union(mets)), share(union(mets), came)) < SURE
    ):
        # What is left to chance is better told in one rule, unless that would miss most of it.
        met = conditions.meeting(rule := necessary(conditions, rows, came), rows)
        if evidence(met, rows, came) > MOSTLY * evidence(union(mets), rows, came):
            rules, mets = [rule], [met]
    record = is_by_kinds, len(rules) - 1, share(union(mets), came), is_unconditional
    return [
        Draft(it, then, met, met & came, (), *record) for it, met in zip(rules, mets, strict=True)
    ]


def _complexity(found: list[Draft]) -> float:
    """Count the conditions of rules that are sure and complete. Any others are worse."""
    is_sure = all(min(share(it.hits, it.met), it.coverage) >= SURE for it in found)
    return sum(len(it.conditions) + len(it.given) / 2 for it in found) if is_sure else inf


def _given_an_event(
    conditions: Conditions,
    effects: Effects,
    rows: Rows,
    came: Rows,
    groups: dict[Rows, tuple[Template, ...]],
) -> Iterator[list[Draft]]:
    """What is a matter of chance may be sure once an event has come, as a drop is of a death."""
    for its, others in reversed(groups.items()):
        events = [it for it in others if it.kind == "E" and not it.makes]
        if events and its != came and not came & ~its and rows & ~its:
            found = _explained(conditions, effects, rows & its, came, groups[came])
            if _complexity(found) < inf:
                yield [replace(it, given=(events[0],)) for it in found]


def _is_borne_out(draft: Draft, chance: float) -> bool:
    hits, size = draft.hits.bit_count(), draft.met.bit_count()
    if hits == size and (not chance or not draft.conditions or hits >= FEW):
        return True
    if not chance:
        return hits > 2 or size <= FEW
    return surprise(hits, size, chance) > BEYOND_LUCK
