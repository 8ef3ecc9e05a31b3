"""A comparison of agents as a report: its learning curves and its tables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import cycle

from mudserver.common.version import VERSION
from review.report.blocks import (
    Aside,
    Block,
    Cell,
    Column,
    Figure,
    Report,
    Section,
    Table,
    paragraph,
    said,
)
from review.report.charts import PALETTE, Axis, Plot, Poster, Series
from review.report.contents import FOUND, METHOD
from review.report.counting import counted
from review.report.statistics import FEWEST, estimate, holm
from review.study.comparison import Comparison

RATE = ",.2f"
KINDS_SHOWN = 16
WORLDS_NAMED = 3
MARGINS = f"A margin (±) is half a 95% confidence interval over runs, and needs {FEWEST} of them."


def comparison_report(found: Comparison, facts: Mapping[str, str], title: str = "") -> Report:
    figures = [figure for measure in found.patterns for figure in _curves(found, measure)]
    known = [*filter(all, facts.items()), ("Paperville", VERSION)]
    record = Table("record", "What a repeat needs", [Column("What"), Column("Value")], known)
    tables = [rates(found), *_differences(found), *_kinds(found)]
    sections = [
        Section(FOUND, [*_opening(found), *figures, *tables]),
        Section(METHOD, [record, _runs(found)]),
    ]
    worlds = found.worlds
    where = ", ".join(worlds) if 0 < len(worlds) <= WORLDS_NAMED else counted(len(worlds), "world")
    title = title or f"{counted(len(found.agents), 'agent')} compared"
    runs = counted(sum(map(len, found.agents.values())), "run")
    subtitle = f"{runs} of {found.spelled(found.length)}" + f" in {where}" * bool(worlds)
    poster = Poster("headline", [figure.drawing for figure in figures], title, subtitle)
    return Report(title, subtitle, sections, poster, found.cautions)


def rates(found: Comparison) -> Table:
    columns = [Column("Agent"), Column("Runs", ",")]
    rows: dict[str, list[Cell]] = {name: [name, len(runs)] for name, runs in found.agents.items()}
    for measure in found.patterns:
        columns += [Column(measure.title() + part, RATE) for part in ("", ", second half")]
        for name, row in rows.items():
            row += [found.overall(name, measure), found.second_half(name, measure)]
    if found.by_games:  # which tells apart two agents that always win
        columns.append(Column("Commands", ",.1f"))
        for name, row in rows.items():
            row.append(found.overall(name, "commands"))
    note = "".join(f"{m.title()}: {' or '.join(its)}. " for m, its in found.patterns.items())
    return Table("rates", f"Times {_unit(found)}", columns, [*rows.values()], note + MARGINS)


def _unit(found: Comparison) -> str:
    return "a game" if found.by_games else "an hour"


def _opening(found: Comparison) -> Iterator[Block]:
    late = {name: mean for name in found.agents if (mean := found.second_half(name, "wanted"))}
    ranked = sorted(late, key=lambda name: -late[name].mean)
    if ranked:
        most = late[ranked[0]].spelled(RATE)
        lead = "In the second half of a run, <code>{}</code> got what is wanted <b>{} times {}</b>."
        rest = (said("<code>{}</code> got {}.", n, late[n].spelled(RATE)) for n in ranked[1:])
        yield paragraph([said(lead, ranked[0], most, _unit(found)), *rest])
    yield Aside(
        "Each line is an agent's mean over its runs, and its band is the 95% confidence interval. "
        "Every policy plays the same seeds, and begins each run afresh."
    )


def _curves(found: Comparison, measure: str) -> Iterator[Figure]:
    unit, scale = ("Games", 1) if found.by_games else ("Hours", 1)
    if not found.by_games and found.length < 2:
        unit, scale = "Minutes", 60
    series = []
    for colour, name in zip(cycle(PALETTE), found.agents):
        if curve := found.curve(name, measure):
            x, y = [end * scale for end in curve], [each.mean for each in curve.values()]
            margins = [each.margin for each in curve.values()]
            series.append(Series(x, y, colour, name, margins=margins))
    patterns = " or ".join(found.patterns[measure])
    up = Axis(f"{patterns}, {_unit(found)}", from_zero=True)
    plot = Plot(Axis(f"{unit} played"), up, series)
    if series:
        yield Figure(measure, f"What is {measure}: {patterns}", plot)


def _differences(found: Comparison) -> Iterator[Table]:
    policies = found.experiment.policy
    if len(policies) < 2 or found.experiment.seeds < FEWEST:
        return
    first, *others = ([found.late(r, "wanted") or 0 for r in found.agents[p]] for p in policies)
    gaps = [estimate(b - a for a, b in zip(first, other, strict=True)) for other in others]
    rows = list(zip(policies[1:], gaps, holm([gap.p for gap in gaps]), strict=True))
    columns = [Column("Policy"), Column("Difference", f"+{RATE}"), Column("p", "p")]
    title = f"Each policy less {policies[0]}: wanted {_unit(found)}, in the second half"
    note = "Two-sided t-tests, paired by seed, with Holm's correction."
    yield Table("differences", title, columns, rows, note)


def _kinds(found: Comparison) -> Iterator[Table]:
    totals = [sum((run.kinds for run in runs), Counter[str]()) for runs in found.agents.values()]
    kinds = sum(totals, Counter[str]()).most_common(KINDS_SHOWN)
    rows: list[list[Cell]] = [[kind, *(total[kind] for total in totals)] for kind, _ in kinds]
    columns = [Column("Percept"), *(Column(name, ",") for name in found.agents)]
    if len(rows) > 1:
        yield Table("kinds", "What each agent got most, over all its runs", columns, rows)


def _runs(found: Comparison) -> Table:
    rows: list[list[Cell]] = [
        [name, run.log.name, run.length, run.overall("wanted"), found.late(run, "wanted")]
        for name, runs in found.agents.items()
        for run in runs
    ]
    numbers = "Games" if found.by_games else "Hours", "Wanted", "Wanted, second half"
    columns = [Column("Agent"), Column("Log"), *(Column(each, RATE) for each in numbers)]
    return Table("runs", "Each run", columns, rows, folded=True)
