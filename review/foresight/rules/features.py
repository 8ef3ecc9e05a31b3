"""Fills a frame: finds its terms, and every feature that a condition might use."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from review.core.stream import Indices
from review.foresight.rules.frame import Feature, Frame, Match, sample
from review.foresight.rules.history import PLAYER, History, Relation
from review.foresight.rules.matching import NOTHING, Literal, Rows, bits, is_among

TERMS_BY_DEPTH = (8, 5, 4)  # new terms at each remove from the attempt
MAX_LINKS, MAX_FAN_OUT = 6, 16  # sensations with several matches, through which features may look
MAX_GROUND = 400  # sensations of one relation that are tested word for word
MAX_COUNT = 32
MAX_ROWS_FOR_EACH = 4000


def frame_of(history: History, on: Literal, rows: Rows) -> Frame:
    rows.words[PLAYER] = np.full(len(rows), PLAYER)
    frame = Frame(history, on, rows, dict.fromkeys([PLAYER, *on.variables], ()))
    matches = _describe(frame, [*on.variables, PLAYER]) + list(_unattached(frame))
    _add_equalities(frame)
    links: list[Match] = []
    for depth, limit in enumerate(TERMS_BY_DEPTH):
        terms, others = _add_terms(frame, matches, limit)
        links += others if depth < 2 else []
        matches = _describe(frame, terms)
    for match in links[:MAX_LINKS]:
        _look_through(frame, match)
    return frame


def frame_for_each(parent: Frame, anchor: Literal) -> Frame:
    """Return a frame for effects on everything that matches an anchor."""
    frame, origin = parent.for_each(anchor, MAX_ROWS_FOR_EACH)
    terms, _ = _add_terms(frame, _describe(frame, parent.free(anchor)), TERMS_BY_DEPTH[-1])
    _describe(frame, terms)
    frame.inherit(parent, origin)
    return frame


def _describe(frame: Frame, terms: list[int]) -> list[Match]:
    """Add the features of these terms, and return the matches that have free variables."""
    open_ended = []
    for match in (match for term in terms for match in frame.around(term)):
        frame.add_literal(match.literal, np.bincount(match.rows, minlength=len(frame.rows)))
        if frame.free(match.literal):
            open_ended.append(match)
    return open_ended


def _unattached(frame: Frame) -> Iterator[Match]:
    """Add features that have no term, and yield those that mostly have just one match."""
    for relation in frame.history.sensations:
        assert relation.stop is not None
        ranges = np.searchsorted(frame.rows.attempts, [relation.start, relation.stop])
        for literal, entries in _without_terms(frame, relation, ranges[0] < ranges[1]):
            starts, stops = (
                np.bincount(r, minlength=len(frame.rows) + 1) for r in ranges[:, entries]
            )
            counts = np.cumsum(starts - stops)[:-1]
            frame.add_literal(literal, counts)
            if literal.variables and counts.max() == 1 and counts.mean() > 0.5:
                yield Match(literal, *frame.rows.pairs(literal))


def _without_terms(
    frame: Frame, relation: Relation, relevant: np.ndarray
) -> Iterator[tuple[Literal, Indices]]:
    entries = np.flatnonzero(relevant)
    words = relation.words[entries]
    free = Literal(relation, tuple(next(frame.variables) for _ in range(relation.arity)))
    yield free, entries
    for at in range(relation.arity if relation.arity > 1 else 0):
        for word in frame.constants(relation, at):
            yield frame.renewed(free.replaced({free.args[at]: word})), entries[words[:, at] == word]
    if relation.arity:
        entries = entries[frame.history.lasting[words].all(axis=1) & (words != PLAYER).any(axis=1)]
        # A sensation's entries are next to one another.
        changes = np.diff(relation.words[entries], axis=0).any(axis=1)
        groups = np.split(entries, np.flatnonzero(changes) + 1) if len(entries) else []
        for group in sorted(groups, key=len, reverse=True)[:MAX_GROUND]:
            yield Literal(relation, tuple(relation.words[group[0]].tolist())), group


def _add_equalities(frame: Frame) -> None:
    on = frame.on
    for pair in combinations([*reversed(on.variables), PLAYER], 2):
        frame.add(Feature(1, same=pair), frame.equal(*pair))
    for variable in on.variables:
        for word in frame.constants(on.relation, on.args.index(variable)):
            frame.add(Feature(2, same=(variable, word)), frame.equal(variable, word))


def _add_terms(frame: Frame, matches: list[Match], limit: int) -> tuple[list[int], list[Match]]:
    """Make terms of the matches that are single, first those whose words the effects have.

    Return the terms, and the other matches whose words some sensation describes.
    """
    affected, chosen = _affected(frame)
    ranked = []
    for match in matches:
        relation, args = match.literal
        free = frame.free(match.literal)
        single = len(match.rows) <= 1.02 * frame.rows.marked(match.rows).sum()
        positions = [args.index(variable) for variable in free]
        if all(len(relation.slots[at]) == 1 for at in positions) or _repeats_a_term(frame, match):
            continue
        some = chosen[match.rows]
        keys = relation.words[match.entries[some]][:, positions].T * len(chosen) + match.rows[some]
        relevance = int(is_among(keys, affected).any(axis=0).sum()) if single else 0
        described = any(frame.history.described(relation, at) for at in positions)
        plain = max(args) <= PLAYER
        if relevance or (plain and (described or set(args) & set(frame.on.variables))):
            ranked.append((-relevance, not plain, not described, single, match))
    terms: list[int] = []
    links = []
    for _, has_constant, undescribed, single, match in sorted(ranked, key=lambda it: it[:3]):
        if single and _repeats_a_term(frame, match):  # one that has just been added
            continue
        if single and len(terms) < limit:
            terms += frame.add_term(match)
        elif not has_constant and not undescribed:
            links.append(match)
        if not single and not has_constant and not frame.needs_of(match.literal.args):
            _add_counts(frame, match)
    return terms, links


def _affected(frame: Frame) -> tuple[Indices, np.ndarray]:
    """Return a sorted key for each row and word of an effect, in a sample of rows; and the sample."""
    chosen = sample(np.arange(len(frame.rows)), 1000 / len(frame.rows))
    rows = np.flatnonzero(chosen)
    some, keys = Rows(frame.rows.attempts[rows]), [np.array([NOTHING])]
    for relation in frame.history.effects:
        at, entries = some.pairs(Literal(relation, ()))
        keys.append((relation.words[entries].T * len(chosen) + rows[at]).ravel())
    return np.sort(np.concatenate(keys)), chosen


def _repeats_a_term(frame: Frame, match: Match) -> bool:
    """Say whether a free variable is always a term. The literal that has that term does as well."""
    relation, args = match.literal
    columns = (relation.words[:, args.index(it)][match.entries] for it in frame.free(match.literal))
    return any(
        np.array_equal(words, frame.rows.words[term][match.rows])
        for words in columns
        for term in frame.needs
        if frame.may_be(term, words[:1])
    )


def _add_counts(frame: Frame, match: Match) -> None:
    """Add features for how many sensations match, as a limit on what can be held would need."""
    counts = np.bincount(match.rows, minlength=len(frame.rows))
    for number in np.unique(counts[counts > 1])[-MAX_COUNT:].tolist():
        frame.add_literal(frame.renewed(match.literal), counts, at_least=number)


def _look_through(frame: Frame, link: Match) -> None:
    """Add features such as `holding SELF ?x, key ?x`: that some match of a link is so."""
    if len(link.rows) > MAX_FAN_OUT * max(len(frame.rows), 1000):
        return
    inner, origin = frame.for_each(link.literal, len(link.rows))
    for term in frame.free(link.literal):
        for match in inner.around(term):
            if match.literal.relation is not link.literal.relation or not inner.free(match.literal):
                own = {free: next(frame.variables) for free in frame.free(link.literal)}
                needs = tuple(need.replaced(own) for need in inner.needs_of(match.literal.args))
                level = len(needs) + 1 + (max(match.literal.args) > PLAYER)
                feature = Feature(level, needs, match.literal.replaced(own))
                frame.add(feature, bits(frame.rows.marked(origin[match.rows])))
