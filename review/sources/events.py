"""What tables and XES share: how rows become episodes of events, with sensations on the side."""

import warnings
from collections.abc import Hashable, Iterable, Sequence
from functools import reduce
from unicodedata import normalize

import numpy as np
import pandas as pd

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.options import Reading
from review.core.stream import BEGIN, PERCEPT, SENSE, Clock, Indices, Stream, make_steps
from review.sources.dates import Texts
from review.sources.lifecycle import COMPLETE
from review.sources.ordering import Ordering
from review.sources.rows import Rows, quoted


def stream_of_rows(rows: Rows, reading: Reading) -> Stream:
    """Order cases by first appearance, and their events by time."""
    if not len(rows.lines):
        raise UserError(f"{rows.source} holds no events")
    rows, transitions = _with_lifecycle(rows, reading)
    _filled(rows, rows.activity[0], "activity; give it one, or remove it")
    activities, names = pd.factorize(_joined([rows.columns[name] for name in rows.activity]))
    _warn_of_near_twins(rows.source, names)
    alphabet: list[Hashable] = [Percept(0.0, "E", name, ()) for name in names]
    cases = _cases(rows)
    clock: Clock = "none"
    how_timed, is_local = "no time", False
    if rows.time:
        order, times = Ordering(rows, cases, reading).sort()
        cases, micros = cases[order], times.micros[order]
        clock, how_timed, is_local = times.clock, times.how, times.is_local
    else:
        order = np.argsort(cases, kind="stable")
        cases = cases[order]
        micros = (np.arange(1, len(cases) + 1) - np.searchsorted(cases, cases)) * MICROS
    firsts = np.flatnonzero(np.diff(cases, prepend=-1))

    # Each part holds a role, the events at which it has steps, and the steps' symbols.
    parts = [(BEGIN, firsts, firsts * 0), (PERCEPT, np.arange(len(order)), activities[order])]
    openings = []
    for name in rows.features:
        codes, values = pd.factorize(rows.columns[name])
        filled = np.flatnonzero((values != "")[codes[order]])
        sensed = len(alphabet) + 2 * codes[order][filled]  # what ends it comes just after it
        for value in values:
            alphabet += Percept(0.0, "+", name, (value,)), Percept(0.0, "-", name, (value,))
        is_first, is_new = np.diff(cases[filled], prepend=-1) != 0, np.diff(sensed, prepend=-1) != 0
        changes = np.flatnonzero(is_new & ~is_first)
        parts.append((SENSE, filled[changes], sensed[changes - 1] + 1))
        openings.append((SENSE, filled[is_new | is_first], sensed[is_new | is_first]))
    roles, places, symbols = zip(*parts, *openings, strict=True)
    events, sizes = np.concatenate(places), [len(part) for part in places]
    steps = make_steps(np.repeat(roles, sizes), np.concatenate(symbols), micros[events])
    lines = rows.lines[order[events]]
    steps["micros"][: len(firsts)] = lines[: len(firsts)] = 0
    by_event = np.argsort(events, kind="stable")
    naming = [rows.label] if rows.label else rows.case
    labels = _joined([rows.columns[name][order[firsts]] for name in naming]) if naming else ()
    how_cased = (
        "cases by trace" if rows.label else f"case {quoted(naming)}" if naming else "no case"
    )
    return Stream(
        rows.source,
        alphabet,
        steps[by_event],
        clock=clock,
        cases=list(labels) if any(labels) else (),
        lines=lines[by_event],
        how_read=f"{how_cased}; activity {quoted(rows.activity)}; {how_timed}",
        is_local=is_local,
        transitions=transitions,
    )


def _with_lifecycle(rows: Rows, reading: Reading) -> tuple[Rows, Sequence[str]]:
    """Make the transition part of the activity, where it varies. With none, XES says complete."""
    filled = {
        it: np.where(rows.columns[it] == "", COMPLETE, rows.columns[it]) for it in rows.lifecycle
    }
    rows = rows._replace(columns={**rows.columns, **filled})
    if reading.activity:
        return rows, ()
    transitions = {it.lower(): it for column in filled.values() for it in pd.unique(column)}
    if len(transitions) > 1:
        rows = rows._replace(activity=[*rows.activity, *filled])
    return rows, [*transitions.values()] or [COMPLETE]


def _cases(rows: Rows) -> Indices:
    """Number the cases by their cells, and not by joined names, which two cases could share."""
    cases = np.zeros(len(rows.lines), np.intp)
    for name in rows.case:
        codes, values = pd.factorize(_filled(rows, name, "case; mend it, or give --case none"))
        cases = pd.factorize(cases * len(values) + codes)[0] if cases.any() else codes
    return cases


def _joined(parts: Sequence[Texts]) -> Texts:
    return reduce(lambda whole, part: np.where(part == "", whole, whole + "+" + part), parts)


def _filled(rows: Rows, name: str, lack: str) -> Texts:
    if (empty := rows.columns[name] == "").any():
        rows.refuse(empty.argmax(), f"this event has no {lack}")
    return rows.columns[name]


def _warn_of_near_twins(source: str, names: Iterable[str]) -> None:
    firsts: dict[str, str] = {}
    for name in names:
        twin = firsts.setdefault(normalize("NFKC", name).casefold().rstrip("."), name)
        if twin != name and len(name) > 1:
            warnings.warn(f"{source}: {twin!r} and {name!r} count as two activities", stacklevel=2)
            return
