"""Chooses the rules that a person would want first, by their shape and counts alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from mudserver.rules.rule import Rule
from review.foresight.covering import counts
from review.foresight.rules.bitsets import likely, union
from review.foresight.rules.drafts import Draft
from review.foresight.rules.kinds import paired
from review.foresight.rules.matching import Literal

SECTIONS = {  # with the most rules that each shows
    (DIFFERENCE := "What makes the difference"): 10,
    (LATER := "What comes later"): 12,
    (APPEARS := "What appears"): 12,
    (FAILS := "What comes to nothing"): 12,
    (DOES := "What each attempt does"): 20,
    (LEADS := "Where each attempt leads"): 120,
}
MAX_BY_VERB = 4  # rules that say what it does
MAX_RULES = 250  # past which only essential rules are kept


class Placed(NamedTuple):
    rule: Rule
    section: str | None
    worth: tuple[float, ...]
    essential: bool = False  # kept however many rules there are


def most_useful(rules: Iterable[Rule]) -> list[Rule]:
    """Return the rules that the table shows."""
    return [rule for rule in rules if rule.section]


def ranked(placed: list[Placed]) -> list[Rule]:
    """Fill each section with its best rules. The others follow, the likely ones first."""
    placed = sorted(placed, key=lambda it: it.worth, reverse=True)
    shown = [
        it
        for section, limit in SECTIONS.items()
        for it in [it for it in placed if it.section == section][:limit]
    ]
    taken = set(map(id, shown))
    others = [it._replace(section=None) for it in placed if id(it) not in taken]
    others.sort(key=lambda it: (not it.essential, it.rule.chance <= 0.5))
    room = max(MAX_RULES - len(shown), sum(it.essential for it in others))
    return [replace(it.rule, section=it.section) for it in shown + others[:room]]


def is_essential(draft: Draft) -> bool:
    """Say whether a rule is sure, or of a table that is its verb's own, as a clock's is not."""
    if draft.entry:
        return bool(draft.entry[1]) or draft.specific or len(draft.frame.history.attempts) == 1
    return draft.sure


def sections(
    drafts: list[Draft], minor: bool
) -> Iterator[tuple[Draft, str | None, tuple[float, ...]]]:
    """Yield each of a verb's drafts with the section that may show it, and its worth there.

    Those of a minor form are never shown.
    """
    outline = _Outline(drafts)
    for draft in sorted(drafts, key=_precedence, reverse=True):
        section = None if minor else outline.place(draft)
        attempts, history = draft.frame.on.relation.start, draft.frame.history
        acts = bool(history.commands[attempts[0]] or history.by_others[attempts[0]])
        first: dict[str | None, tuple[int, ...]] = {
            DOES: (len(attempts), -int(attempts[0])),  # a verb's rules stay together
            DIFFERENCE: (acts, draft.then[0] in outline.matched, draft.came.bit_count()),
            APPEARS: (bool(draft.given),),
            LATER: (len(draft.conditions),),
        }
        yield draft, section, (*first.get(section, ()), draft.hits.bit_count())


def _precedence(draft: Draft) -> tuple[int, ...]:
    """Of rules for the same effect, the first is shown."""
    telling = draft.likely or bool(draft.conditions)
    return bool(draft.given), draft.likely, telling, draft.hits.bit_count()


def _subject(draft: Draft) -> list[Literal]:
    """Return its first effect, or what gives its new thing's kind, which may take several."""
    if draft.thing and draft.thing.relation.arity > 1:
        return [effect for effect in draft.then if draft.frame.free(effect)]
    return [draft.thing or draft.then[0]]


def _matched(drafts: list[Draft]) -> set[Literal]:
    """Return the effects that come mostly of pairs, in which each kind has its own partner."""
    matched = set()
    for effect in {draft.then[0] for draft in drafts if paired(draft.conditions)}:
        its = [draft for draft in drafts if draft.then[0] == effect and paired(draft.conditions)]
        kinds = {kind for draft in its for kind in paired(draft.conditions)}
        if len(kinds) > 1.5 * len(its) and likely(its[0].came, union(it.hits for it in its)):
            matched.add(effect)
    return matched


class _Outline:
    """Places one verb's drafts, and leaves out repeats."""

    def __init__(self, drafts: list[Draft]) -> None:
        at_once = [draft for draft in drafts if draft.within is None]
        self.changes = [draft for draft in at_once if draft.changes and not draft.frame.anchors]
        self.has_events = any(draft.has_event for draft in at_once)
        self.matched = _matched(at_once)
        entries = [draft for draft in drafts if draft.entry]
        self.has_table = bool(entries)
        self.reliable = sum(it.hits.bit_count() - 0.8 * it.met.bit_count() for it in entries) > 0
        self.placed: dict[str, list[Draft]] = {section: [] for section in SECTIONS}

    def place(self, draft: Draft) -> str | None:
        if section := self._section(draft):
            self.placed[section].append(draft)
        return section

    def _section(self, draft: Draft) -> str | None:
        hits, size = counts(draft.met, draft.came)
        all_hits, all_size = counts(draft.frame.all, draft.came)
        told = draft.has_event or not self.has_events  # events tell of changes more briefly
        if draft.entry:
            return LEADS if self.reliable and is_essential(draft) else None
        if draft.within is not None:
            return LATER
        if (draft.likely or draft.specific) and self._fails(draft):
            return FAILS
        main_rule = draft.changes and hits == all_hits
        telling = 2 * all_hits * size < hits * all_size or paired(draft.conditions)
        if draft.likely and telling and told and not (main_rule or draft.given):
            return None if self._repeats(draft) else DIFFERENCE
        subjects = [_subject(it) for its in self.placed.values() for it in its]
        if _subject(draft) in subjects and (draft.thing or not draft.likely):
            return None
        if draft.thing:
            return APPEARS if draft.likely or told else None
        main = told and 2 * hits > all_hits and (draft.likely or draft.specific)
        # That a thing's kind goes with it needs no line for each kind.
        parting = all(it.relation.kind == "-" and it.relation.arity == 1 for it in draft.then)
        wanted = main or (draft.sure and not self.has_table and (told or not parting))
        return DOES if wanted and len(self.placed[DOES]) < MAX_BY_VERB else None

    def _repeats(self, draft: Draft) -> bool:
        """Say whether it narrows a rule that is shown, or tells what comes for want of a pair."""
        effect = draft.then[0]
        rivals = [it for it in self.matched if it.relation is effect.relation]
        if rivals and effect not in rivals:
            return True
        shown = (it.conditions.items() for it in self.placed[DIFFERENCE])
        return any(it <= draft.conditions.items() for it in shown)

    def _fails(self, draft: Draft) -> bool:
        """Say whether it is an event that all but never comes with a change, where others do."""
        if draft.changes or draft.frame.anchors or not self.changes:
            return False
        together = max((draft.came & it.came).bit_count() for it in self.changes)
        return together <= 0.02 * draft.came.bit_count()
