"""Effects on each of several things that no term names, such as everyone in a lift."""

from collections.abc import Iterator
from itertools import islice

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.conditions import Search
from review.foresight.rules.drafts import Draft
from review.foresight.rules.frame import CONSTANT_AFTER, Frame
from review.foresight.rules.matching import PLAYER, Literal, Relation, Rows
from review.foresight.rules.templates import FEW, NEW, Occurrences

SAMPLE = 200  # effects from which an anchor is chosen
MOST = 0.9  # of which it must name the thing


def anchor_for(effect: Occurrences, left: Mask) -> Literal | None:
    """Return a sensation that has a match for each thing affected, unless one template will do."""
    left = left & ~effect.any_new
    if not left.any():
        return None
    for template, fits in islice(effect.templates(left), 1):
        # That only one thing has ended so far is no reason to think that only it can.
        doubtful = effect.relation.kind == "-" and max(template.args, default=PLAYER) > PLAYER
        if fits.sum() == left.sum() and (not doubtful or fits.sum() >= CONSTANT_AFTER):
            return None
    some = effect[np.flatnonzero(left)[:: 1 + left.sum() // SAMPLE]]
    return min(_anchors(some), key=lambda it: it[0], default=(0, None))[1]


def for_each(effect: Occurrences, search: Search, left: Mask) -> list[Draft]:
    """Return rules that fire for each match of a frame's anchor, and mark what they explain."""
    found = Occurrences.of(search.frame, effect.relation)
    own = [term for term in search.frame.needs if term not in effect.frame.needs]
    unexplained = np.isin(found.entries, effect.entries[left & ~effect.any_new])
    named = np.any([found.fit(at, term) for at in range(len(found.words)) for term in own], axis=0)
    drafts = []
    for template, _ in islice(found.templates(unexplained & named, first=own), FEW):
        fits = found.fitting(template)
        if (fits & unexplained).any() and NEW not in template.args and {*own} & {*template.args}:
            positives, fresh = found.examples(fits), found.examples(fits & unexplained)
            examples = search.frame.defined(template.args) & ~(positives ^ fresh)
            unexplained &= ~np.isin(found.entries, found.entries[fits])
            for conditions in search.cover(examples, fresh, search.hints(template)):
                drafts.append(Draft.of(search.frame, conditions, template, positives))
    if effect.relation.kind == "+" and not any(draft.likely for draft in drafts):
        return []
    left &= effect.any_new | np.isin(effect.entries, found.entries[unexplained])
    return [draft for draft in drafts if not draft.is_coincidence]


def _anchors(some: Occurrences) -> Iterator[tuple[float, Literal]]:
    """Yield sensations that give the words which no one term does, each with its cost.

    For a sensation's end it is that sensation. Otherwise, the fewer its matches the better.
    """
    frame = some.frame
    rows = frame.rows[some.rows]
    cases = np.arange(len(rows))
    if some.relation.kind == "-":
        for relation in frame.history.sensations:
            if relation.key == some.relation.key:
                anchor = _bound(frame, relation, rows, some.words, cases)
                if frame.free(anchor) and rows.holds(anchor).any():
                    yield 0.0, anchor
        return
    for words in some.words:
        if _term_for(frame, rows, words, cases) is not None or (words == words[0]).all():
            continue
        probe = Rows(rows.attempts, rows.words | {NEW: words})
        for relation in frame.history.sensations:
            for at, slot in enumerate(relation.slots):
                if np.isin(words, slot, kind="table").mean() < MOST:
                    continue
                args = (NEW if i == at else next(frame.variables) for i in range(relation.arity))
                found, entries = probe.pairs(Literal(relation, tuple(args)))
                if (share := probe.marked(found).mean()) >= MOST:
                    columns = list(relation.words[entries].T)
                    anchor = _bound(frame, relation, rows[found], columns, found)
                    if frame.free(anchor):  # missing a case is far worse than a few more matches
                        yield len(rows.pairs(anchor)[0]) / share**20, anchor


def _bound(
    frame: Frame, relation: Relation, rows: Rows, columns: list[Indices], cases: Indices
) -> Literal:
    """Return a literal with a term where one fits every case, and free variables elsewhere."""
    terms = (_term_for(frame, rows, words, cases) for words in columns)
    return Literal(relation, tuple(next(frame.variables) if t is None else t for t in terms))


def _term_for(frame: Frame, rows: Rows, words: Indices, cases: Indices) -> int | None:
    """Return the first term that is the word in some row of each case."""
    size = len(np.unique(cases))
    fitting = (t for t in frame.needs if len(np.unique(cases[rows.words[t] == words])) == size)
    return next(fitting, None)
