"""Fills a frame: finds its terms, and every feature that a condition might use."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from review.core.stream import Indices, Mask
from review.foresight.rules.bitsets import bitset_of
from review.foresight.rules.frame import Feature, Frame, Match
from review.foresight.rules.history import History
from review.foresight.rules.matching import PLAYER, Literal, Relation, Rows
from review.foresight.rules.terms import TermChooser

MAX_TERMS = 6  # new ones at each remove from the attempt
SPARE_TERMS = (8, 4, 2, 0, 0)  # at each, how many there may be though no effect names them
MAX_LINKS, MAX_FAN_OUT = 6, 16  # sensations with several matches, through which features may look
MAX_GROUND = 400  # sensations of one relation that are tested word for word
MAX_COUNT = 32
MAX_ROWS_FOR_EACH = 4000


def frame_of(history: History, on: Literal, rows: Rows) -> Frame:
    rows.words[PLAYER] = np.full(len(rows), PLAYER)
    frame = Frame(history, on, rows, dict.fromkeys([PLAYER, *on.variables], ()))
    matches = _describe(frame, [*on.variables, PLAYER]) + list(_unattached(frame))
    _add_equalities(frame)
    for match in matches:
        _add_counts(frame, match)
    terms = TermChooser(frame)
    links: list[Match] = []
    for spare in SPARE_TERMS:
        added, others = terms.add(matches, MAX_TERMS, spare)
        links += [match for match in others if len(frame.needs_of(match.literal.args)) < 2]
        matches = _describe(frame, added)
    for match in links[:MAX_LINKS]:
        _look_through(frame, match)
    return frame


def frame_for_each(parent: Frame, anchor: Literal) -> Frame:
    """Return a frame for effects on everything that matches an anchor."""
    frame, origin = parent.for_each(anchor, MAX_ROWS_FOR_EACH)
    matches = _describe(frame, parent.free(anchor))
    _describe(frame, TermChooser(frame).add(matches, MAX_TERMS, SPARE_TERMS[1])[0])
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
    size = len(frame.rows)
    for relation in frame.history.sensations:
        ranges = np.searchsorted(frame.rows.attempts, [relation.start, relation.until])
        for literal, entries in _without_terms(frame, relation, ranges[0] < ranges[1]):
            starts, stops = (np.bincount(it, minlength=size + 1) for it in ranges[:, entries])
            counts = np.cumsum(starts - stops)[:size]
            frame.add_literal(literal, counts)
            if literal.variables and counts.max() == 1 and counts.mean() > 0.5:
                yield Match(literal, *frame.rows.pairs(literal))


def _without_terms(
    frame: Frame, relation: Relation, relevant: Mask
) -> Iterator[tuple[Literal, Indices]]:
    entries = np.flatnonzero(relevant)
    words = relation.words[entries]
    free = Literal(relation, tuple(next(frame.variables) for _ in range(relation.arity)))
    yield free, entries
    for at in range(relation.arity if relation.arity > 1 else 0):
        for word in frame.constants(relation, at):
            yield frame.renewed(free.replaced({free.args[at]: word})), entries[words[:, at] == word]
    if relation.arity:
        lasting = frame.history.vocabulary.lasting[words].all(axis=1)
        entries = entries[lasting & (words != PLAYER).any(axis=1)]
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
            feature = Feature(2, same=(variable, word), family=(variable, on.relation))
            frame.add(feature, frame.equal(variable, word))


def _add_counts(frame: Frame, match: Match) -> None:
    """Add features for how many sensations match, as a limit on what can be held would need."""
    if max(match.literal.args) > PLAYER:
        return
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
                frame.add(feature, bitset_of(frame.rows.marked(origin[match.rows])))
