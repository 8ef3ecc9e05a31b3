"""Conditions for an outcome that too few examples bear out, for a learner that can test them."""

from collections.abc import Iterator
from dataclasses import replace

from mudserver.percepts.pattern import SELF
from review.worldmodel.conditions import Condition, Conditions, Conjunction
from review.worldmodel.outcomes import FEW, MOSTLY, Draft
from review.worldmodel.rows import Rows, evidence, share
from review.worldmodel.table import Literal

MOST_GUESSES = 2


def guessed(conditions: Conditions, draft: Draft, rows: Rows) -> list[Draft]:
    draft = _explained(conditions, draft)
    is_event = any(it.kind == "E" for it in draft.then) and draft.hits != rows
    is_settled = draft.hits == draft.met and draft.hits.bit_count() > FEW / 2
    return [*_parted(conditions, draft, rows)] if is_event and not is_settled else [draft]


def rivals(conditions: Conditions, draft: Draft, rows: Rows) -> Iterator[Draft]:
    """Yield it without each condition in turn, and with another if exceptions then need one."""
    is_useful = (
        draft.hits == draft.met and not draft.given and any(it.kind != "-" for it in draft.then)
    )
    for condition in draft.conditions if is_useful else ():
        others = tuple(it for it in draft.conditions if it != condition)
        if not (misses := conditions.meeting(others, rows) & ~draft.hits):
            yield replace(draft, conditions=others)
            continue
        fitting = (
            it for it in _at_hand(conditions, draft.hits) if not conditions.rows[it] & misses
        )
        widest = sorted(
            fitting, key=lambda it: (-conditions.rows[it].bit_count(), it.form == "when")
        )
        for other in [it for it in widest if it != condition and _is_of_arguments(conditions, it)][
            :MOST_GUESSES
        ]:
            yield replace(draft, conditions=(*others, other))


def unfenced(
    conditions: Conditions, draft: Draft, needs: Conjunction, failures: Rows
) -> Draft | None:
    """Return it with the plainest of its verb's needs, if its own conditions do for the rest."""
    places = conditions.table.places
    plain = [it for it in needs if it.form == "when" and places.isdisjoint(it.literal.constants)]
    both = (*plain, *draft.conditions)
    if not draft.conditions or len(plain) == len(needs) or conditions.meeting(both, failures):
        return None
    return replace(draft, conditions=both)


def _explained(conditions: Conditions, draft: Draft) -> Draft:
    """Put a few cases down to the simplest facts that part them from nearly all the others."""
    misses = draft.met & ~draft.hits
    if draft.is_unconditional or not 0 < min(misses.bit_count(), draft.hits.bit_count()) <= FEW / 2:
        return draft
    at_hand, guesses, left = _at_hand(conditions, draft.hits), list[Condition](), misses
    while left and at_hand and len(guesses) < MOST_GUESSES:
        best = min(at_hand, key=lambda it: (conditions.rows[it] & left).bit_count())
        if share(conditions.rows[best], left) > 1 / 2:
            break
        guesses.append(best)
        left &= conditions.rows[best]
    if share(left, misses) > 1 - MOSTLY:
        return draft
    return replace(draft, conditions=(*draft.conditions, *guesses), met=draft.hits | left)


def _parted(conditions: Conditions, draft: Draft, rows: Rows) -> Iterator[Draft]:
    """Neither count on an event nor fear it as much, with arguments unlike those it has had."""
    hits, met = draft.hits, draft.met
    likely = {
        it: evidence(its, met, hits) + (not hits & ~its)
        for it, its in conditions.rows.items()
        if it.form == "when" and _is_of_arguments(conditions, it)
        if None not in it.literal.slots and it not in draft.conditions
        if share(its, rows) < MOSTLY and 2 * share(its, hits) > 1
    }
    if not likely or likely[best := max(likely, key=likely.__getitem__)] < 1:
        yield draft
        return
    for side in best, best._replace(form="unless"):
        if (its := conditions.rows.get(side, 0)) & hits:
            yield replace(
                draft, conditions=(*draft.conditions, side), met=met & its, hits=hits & its
            )


def _at_hand(conditions: Conditions, hits: Rows) -> list[Condition]:
    """Return what held at all these of the arguments, of the place, or as a state."""
    table = conditions.table
    return [
        it
        for it in conditions.common_to(hits)
        if min(it.literal.terms, default=-1) < table.arity or max(it.literal.terms) < table.near
        if None not in it.literal.slots
        if it.form in ("when", "unless") and table.places.isdisjoint(it.literal.constants)
        if it.literal.terms or _is_state(conditions, it.literal)
    ]


def _is_of_arguments(conditions: Conditions, condition: Condition) -> bool:
    arity = conditions.table.arity
    return max(condition.literal.terms, default=arity) < arity


def _is_state(conditions: Conditions, literal: Literal) -> bool:
    """Say whether it has no arguments, or is the one value of a sensation that always has one."""
    any_ = literal._replace(slots=tuple(it if it == SELF else None for it in literal.slots))
    always = conditions.rows.get(Condition("when", any_)) == conditions.table.all
    return not literal.constants or (
        always and Condition("at least", any_, 2) not in conditions.rows
    )
