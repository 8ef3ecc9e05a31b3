"""Rules that bring a new thing, which several effects describe together."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from review.core.stream import Mask
from review.foresight.rules.bitsets import likely
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.matching import NOTHING, Literal, Rows, is_among
from review.foresight.rules.templates import FEW, NEW, Occurrences


def describe(
    template: Literal, drafts: list[Draft], found: Occurrences, left: dict[Occurrences, Mask]
) -> None:
    """Add to each draft the effects that always name its new thing, which need no other rules."""
    frame, things = found.frame, found.words[template.args.index(NEW)]
    # Where a row has several such things, one stands for them all.
    thing, words = next(frame.variables), np.full(len(frame.rows), NOTHING)
    words[found.rows] = things
    rows = Rows(frame.rows.attempts, frame.rows.words | {thing: words})
    wider = replace(frame, rows=rows, needs=frame.needs | {thing: ()})
    for draft in drafts:
        draft.then = [template.replaced({NEW: thing})]
    keys = np.sort(things * len(rows) + found.rows)
    for effect in left:
        at = np.flatnonzero(words[effect.rows] != NOTHING)
        naming, chosen = np.zeros((2, len(at)), np.bool_)
        for column in effect.words:
            naming |= is_among(column[at] * len(rows) + effect.rows[at], keys)
            chosen |= column[at] == words[effect.rows[at]]
        left[effect][at[naming]] = False
        about = replace(effect[at[chosen]], frame=wider)
        for draft in drafts if len(about) else []:
            for other, fits in islice(about.templates(about.among(draft.hits)), FEW):
                always = about.examples(fits) == draft.hits and NEW not in other.args
                if always and thing in other.args and other not in draft.then:
                    draft.then.append(other)


def given_an_event(
    search: Search, template: Literal, positives: int, events: list[Draft]
) -> Iterator[Draft]:
    """Yield rules for a thing that comes only with an event that is hard to foresee.

    What a monster leaves is sure, given that the blow kills it.
    """
    carriers = [event for event in events if not positives & ~event.came and not event.sure]
    if carriers:
        carrier = min(carriers, key=lambda event: event.came.bit_count())
        examples = carrier.came & search.frame.defined(template.args)
        for conditions in search.cover(examples, positives):
            draft = Draft.of(search.frame, conditions, template, positives)
            if conditions and likely(met := draft.met & carrier.came, positives):
                yield replace(draft, met=met, given=carrier.then[0])
