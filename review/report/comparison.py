"""Models against each other, each at its best setting, paired by log."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from review.report.blocks import Block, Cell, Column, Figure, Notice, Table
from review.report.charts import GREY, Bar, Bars
from review.report.counting import spelled_share
from review.report.grid import (
    ACCURACY,
    AVERAGE,
    BITS,
    KIND_NAMES,
    OWN,
    SCORE_NAMES,
    STATES,
    WORLD,
    Grid,
    Setting,
    ranked,
)
from review.report.statistics import FEWEST, differences, holm

ALL_PAIRS = 5  # with more models than this, only the best is compared with the rest


def ranking(grid: Grid, score: str, name: str, log: str = "") -> Figure:
    bars = []
    for setting in grid.contenders(score):
        found = setting.score(score)
        text = f"{found.mean:.2f}" if score == BITS else f"{found.mean:.3f}"
        bars.append(Bar(setting.model, found.mean, found.margin, setting.colour, text))
    if score == BITS:
        finite = {setting.name for setting in grid.leaders(BITS)}
        endless = [name for name in grid.families if name not in finite]
        bars += [Bar(name, 0, None, GREY, "∞ (a known percept got 0)") for name in endless]
    title = f"{SCORE_NAMES[score]}, at the best settings"
    label = f"{SCORE_NAMES[score]}, {'lower' if score == BITS else 'higher'} is better"
    if log:
        title = label = f"{SCORE_NAMES[score]} on {log}"
    note = grid.intervals
    if score == BITS and (share := grid.settings[0].uncoded_share):
        note += f" Bits leave out the {spelled_share(share)} of percepts that were new."
    return Figure(name, title, Bars(label, bars), note)


def rankings(grid: Grid, prefix: str = "") -> list[Figure]:
    """Rank by the main measure, and by bits or, where no model's are finite, the other measure."""
    second = BITS if grid.leaders(BITS) else ACCURACY if grid.measure == AVERAGE else AVERAGE
    names = {score: f"{prefix}best-{score.replace('_', '-')}" for score in (grid.measure, second)}
    return [ranking(grid, score, name) for score, name in names.items()]


def comparison(grid: Grid, prefix: str = "") -> Iterator[Block]:
    best = dict.fromkeys([*grid.contenders(grid.measure), *grid.contenders(BITS)])
    note = "A model has two rows where its fewest bits come at another setting. " * (
        len(best) > len(grid.contenders(grid.measure))
    )
    rows = ranked(best, grid.measure)
    title = "The best settings" if len(grid.settings) > 1 else f"Scores of {rows[0].model}"
    yield _scores(grid, rows, f"{prefix}best-settings", title, note)
    if grid.has_origins:
        yield _by_origin(grid, rows, prefix)
    if len(grid.kinds) > 1:
        yield _by_kind(grid, prefix)
    for score in (grid.measure, BITS):
        yield from _paired(grid, score, prefix)
    if len(grid.settings) > len(best):
        table = _scores(grid, grid.settings, f"{prefix}all-settings", "Every setting")
        yield replace(table, folded=True)
    notes = (
        f"A note on {setting.name} in runs.csv: {note}."
        for setting in grid.settings
        for note in setting.results[0].measures.scores.get("notes", ())
    )
    yield from map(Notice, dict.fromkeys(notes))


def _scores(
    grid: Grid, settings: Sequence[Setting], name: str, title: str, note: str = ""
) -> Table:
    scores = AVERAGE, ACCURACY, BITS
    columns = [Column("Model"), *(Column(SCORE_NAMES[score], ".4f") for score in scores)]
    columns += [Column("Share given 0", ".4f"), Column("States", ",")]
    rows: list[list[Cell]] = []
    for setting in settings:
        found = (_found(setting, score) for score in scores)
        rows.append(
            [setting.model, *found, setting.mean("zero_share"), round(setting.mean(STATES))]
        )
    return Table(name, title, columns, rows, note + grid.intervals)


def _by_origin(grid: Grid, settings: Sequence[Setting], prefix: str) -> Table:
    shown = [(WORLD, AVERAGE), (WORLD, ACCURACY), (WORLD, BITS), (OWN, AVERAGE), (OWN, BITS)]
    headings = (f"{origin.capitalize()}: {SCORE_NAMES[score].lower()}" for origin, score in shown)
    rows: list[list[Cell]] = [
        [setting.model, *(_found(setting, score, origin) for origin, score in shown)]
        for setting in settings
    ]
    return Table(
        f"{prefix}best-by-origin",
        "The world's percepts, apart from the player's own commands",
        [Column("Model"), *(Column(heading, ".4f") for heading in headings)],
        rows,
        "A player who chooses at random costs every model the same bits, whatever it has learned.",
    )


def _found(setting: Setting, score: str, kind: str | None = None) -> Cell:
    if setting.values(score, kind):
        return setting.score(score, kind)
    missed_known = setting.mean("zero_share", kind) > setting.mean("novel_share", kind)
    return math.inf if missed_known else None


def _by_kind(grid: Grid, prefix: str) -> Table:
    columns = [Column("Model"), *(Column(KIND_NAMES[kind], ".4f") for kind in grid.kinds)]
    rows: list[list[Cell]] = [
        [setting.model, *(setting.score(grid.measure, kind) for kind in grid.kinds)]
        for setting in grid.contenders(grid.measure)
    ]
    title = f"{SCORE_NAMES[grid.measure]} for each kind of percept"
    return Table(f"{prefix}best-by-kind", title, columns, rows)


def _paired(grid: Grid, score: str, prefix: str) -> Iterator[Block]:
    settings = grid.contenders(score)
    pairs = list(combinations(settings, 2))
    if len(settings) > ALL_PAIRS:
        pairs = pairs[: len(settings) - 1]
    samples = {(a, b): differences(a.values(score), b.values(score)) for a, b in pairs}
    samples = {pair: sample for pair, sample in samples.items() if len(sample) >= FEWEST}
    if not samples:
        if pairs and score != BITS:
            folds = f"or one with --folds {FEWEST} or more"
            if grid.logs > 1:
                folds = "since among several each counts once, whatever its folds"
            yield Notice(f"Too few runs for paired comparisons: they need {FEWEST} logs, {folds}.")
        return
    leads = [a.lead(b, score) for a, b in samples]
    rows = []
    for ((a, b), sample), lead, p in zip(
        samples.items(), leads, holm([lead.p for lead in leads]), strict=True
    ):
        wins = sum(gap < 0 if score == BITS else gap > 0 for gap in sample)
        rows.append((a.model, b.model, lead, f"{wins} of {lead.size}", lead.t, p))
    columns = [
        Column("Model"),
        Column("Against"),
        Column("Difference", "+.4f"),
        Column(f"{grid.unit.capitalize()}s won", "s"),
        Column("t", ",.1f"),
        Column("p", "p"),
    ]
    overlap = "Nadeau and Bengio's correction for their overlap and " * (grid.unit == "fold")
    yield Table(
        f"{prefix}paired-{score.replace('_', '-')}",
        f"Paired comparisons of {SCORE_NAMES[score].lower()}",
        columns,
        rows,
        f"Two-sided t-tests on the difference in each {grid.unit}, with {overlap}Holm's "
        "correction. Best settings are picked on these same results, which favours models with "
        "many settings.",
    )
