"""What tables and XES share: how rows become episodes of events, with sensations on the side."""

import warnings
from collections.abc import Hashable, Iterable
from unicodedata import normalize

import numpy as np
import pandas as pd

from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Percept
from review.core.options import Reading
from review.core.stream import BEGIN, PERCEPT, SENSE, Clock, Stream, make_steps
from review.sources.dates import Texts
from review.sources.ordering import Ordering, Rows


def stream_of_rows(rows: Rows, reading: Reading) -> Stream:
    """Order cases by first appearance, and their events by time and then by row."""
    if not len(rows.lines):
        raise UserError(f"{rows.source} holds no events")
    joined = _filled(rows, rows.activity[0], "activity; give it one, or remove it")
    for part in (rows.columns[name] for name in rows.activity[1:]):
        joined = np.where(part == "", joined, joined + "+" + part)
    activities, names = pd.factorize(joined)
    _warn_of_near_twins(rows.source, names)
    alphabet: list[Hashable] = [Percept(0.0, "E", name, ()) for name in names]
    cases = np.zeros_like(activities)
    if rows.case:
        cases, _ = pd.factorize(_filled(rows, rows.case[0], "case; mend it, or give --case none"))
    clock: Clock = "none"
    if rows.time:
        order, times = Ordering(rows, cases, reading).sort()
        cases, micros, clock = cases[order], times.micros[order], times.clock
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
    labels = rows.columns[rows.case[-1]][order[firsts]].tolist() if rows.case else ()
    labels = labels if any(labels) else ()
    steps, lines = steps[by_event], lines[by_event]
    return Stream(rows.source, alphabet, steps, clock=clock, cases=labels, lines=lines)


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
