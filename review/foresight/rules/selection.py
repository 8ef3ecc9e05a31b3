"""Keeps the drafts that say something of the attempt, and joins those that come together."""

from dataclasses import replace

from review.foresight.covering import counts
from review.foresight.rules.drafts import Draft

SETTLED = 20  # examples, after which two bodies that have always agreed are taken as one
LEAST_HITS = 4  # of a change that is unlikely
LEAST_CHANCE = 0.05  # of an outcome that other verbs have too


def selected(drafts: list[Draft]) -> list[Draft]:
    drafts = merged([draft for draft in drafts if not _refines(draft, drafts)])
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


def merged(drafts: list[Draft]) -> list[Draft]:
    joined: dict[object, Draft] = {}
    for draft in drafts:
        body = draft.written()[0]
        # Effects with different terms are kept apart until those have long come together.
        settled = draft.met.bit_count() >= SETTLED and not draft.frame.anchors
        same = [draft.conditions.items()] if settled else [body.on.args, *body[1:]]
        came = draft.hits if draft.sure else draft.came
        form = draft.frame, draft.given, draft.entry, draft.within
        key = *map(frozenset, same), form, draft.met, came
        if (kept := joined.get(key)) is None:
            joined[key] = draft
        else:
            joined[key] = replace(kept, then=kept.then + draft.then)
    return list(joined.values())


def _is_caused(draft: Draft, drafts: list[Draft]) -> bool:
    """Sensations come and go by themselves, and some will do so just as an attempt is made."""
    hits, size = counts(draft.met, draft.came)
    specific = draft.specific
    if draft.likely:  # by three standard errors, where nothing else speaks for it
        return specific or draft.has_event or draft.sure or (2 * hits - size) ** 2 > 9 * size
    if draft.has_event:
        return specific or hits >= LEAST_CHANCE * size
    side_effect = any(
        other.has_event and not other.likely and not draft.hits & ~other.came
        for other in drafts
        if other.frame is draft.frame
    )
    rare = hits < max(LEAST_CHANCE * size, LEAST_HITS)
    return specific and not (side_effect or rare or draft.frame.anchors)
