"""Keeps the drafts that say something of the attempt, and joins those that come together."""

from dataclasses import replace

from review.foresight.covering import evidence
from review.foresight.rules.conditions import counts
from review.foresight.rules.drafts import Draft
from review.foresight.rules.matching import Literal

SETTLED = 20  # examples, after which two contexts that have always agreed are taken as one
LEAST_CHANCE = 0.05  # of an outcome that other verbs have too
SURE = 0.9


def selected(drafts: list[Draft]) -> list[Draft]:
    drafts = _merged([draft for draft in drafts if not _refines(draft, drafts)])
    return [draft for draft in drafts if draft.entry or _is_caused(draft, drafts)]


def _refines(draft: Draft, drafts: list[Draft]) -> bool:
    """Say whether an unlikely rule only adds conditions to another rule for the same effect."""
    return not draft.likely and any(
        other.then[0] == draft.then[0]
        and other.frame is draft.frame
        and other.conditions
        and not other.given
        and draft.met & other.met == draft.met != other.met
        for other in drafts
    )


def _merged(drafts: list[Draft]) -> list[Draft]:
    merged: dict[object, Draft] = {}
    for draft in drafts:
        context = draft.written()[0]
        # Effects with different terms are kept apart until those have long come together.
        settled = draft.met.bit_count() >= SETTLED and not draft.frame.anchors
        same = [draft.conditions.items()] if settled else [context.on.args, *context[1:]]
        came = draft.hits if draft.sure else draft.came
        key = (*map(frozenset, same), draft.given, draft.frame, draft.met, came)
        if (kept := merged.get(key)) is None:
            merged[key] = draft
        else:
            merged[key] = replace(kept, then=kept.then + draft.then)
    return list(merged.values())


def _is_caused(draft: Draft, drafts: list[Draft]) -> bool:
    """Sensations come and go by themselves, and some will do so just as an attempt is made."""
    hits, size = counts(draft.met, draft.came)
    peculiar = any(_is_peculiar(draft, effect) for effect in draft.then)
    if draft.likely:
        return peculiar or draft.has_event or hits >= SURE * size or _surely_likely(hits, size)
    if draft.has_event:
        return peculiar or hits >= LEAST_CHANCE * size
    side_effect = any(
        other.has_event and not other.likely and not draft.hits & ~other.came
        for other in drafts
        if other.frame is draft.frame
    )
    rare = hits < LEAST_CHANCE * size
    return peculiar and not (side_effect or rare or draft.frame.anchors)


def _surely_likely(hits: int, size: int) -> bool:
    return evidence(hits, size, size, 2 * size) > 20


def _is_peculiar(draft: Draft, effect: Literal) -> bool:
    """Say whether an effect names an argument, or comes far more often than with other verbs."""
    on, relation = draft.frame.on, effect.relation
    if set(effect.args) & set(on.variables):
        return True
    mine, others = len(on.relation.start), draft.frame.history.size - len(on.relation.start)
    came = relation.start[effect.fitting()]
    with_mine = int((on.relation.start[on.relation.start.searchsorted(came) % mine] == came).sum())
    return with_mine * others > 4 * mine * (len(came) - with_mine + 1)
