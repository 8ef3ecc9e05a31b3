"""The counterparts of the ONASI paper's figures and tables."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from review.report.blocks import Block, Cell, Column, Figure, Table
from review.report.charts import GREY, PALETTE, Axis, Bar, Bars, Plot, Series
from review.report.curves import Curve
from review.report.grid import ACCURACY, SCORE_NAMES, STATES, Grid, Setting
from review.report.learning import running_score
from review.study.onasi_findings import (
    BEST_MERGE,
    BEST_SPLIT,
    Evidence,
    as_in_the_paper,
    model,
    one_sided_p,
)

INITIAL, IMPROVED, FULL = PALETTE[0], PALETTE[2], PALETTE[1]
IN_PAPER = {"initial": 0.8897, "improved": 0.9277}


def headline(found: Evidence) -> Iterator[Block]:
    stages = stages_of(found.online)
    curves = []
    for label, setting in stages.items():
        curves.append(running_score(setting, ACCURACY, f"{setting.mean(ACCURACY):.3f}  {label}"))
    yield Figure(
        "onasi-learning",
        "Accuracy, as the models learn",
        Plot(Axis("Moves so far"), Axis("Accuracy so far"), curves),
        "The improved model adds the previous action; the full one also splits and merges states.",
        "Paper Figure 4",
    )
    sizes = {label: each.mean(STATES) for label, each in stages.items()}
    bars = [Bar(label, n, None, stages[label].colour, f"{n:,.0f}") for label, n in sizes.items()]
    yield Figure("onasi-sizes", "Size at the end", Bars("States", bars), "", "Paper Table 3")


def features(found: Evidence, names: Sequence[str]) -> Iterator[Block]:
    yield "Features are added in the order in which the log first shows them."
    initial, improved = found.by_features(0), found.by_features(1)
    for score in (ACCURACY, STATES):
        lines = [
            _line(initial, score, INITIAL, "initial"),
            _line(improved, score, IMPROVED, "improved"),
        ]
        title = f"{SCORE_NAMES[score]} as features are added"
        plot = Plot(Axis("Features"), Axis(SCORE_NAMES[score]), lines)
        yield Figure(f"onasi-features-{score}", title, plot)
    rows: list[list[Cell]] = []
    for name, *pair in zip(["none", *names], initial.settings, improved.settings, strict=True):
        states = (round(setting.mean(STATES)) for setting in pair)
        rows.append([name, *(setting.mean(ACCURACY) for setting in pair), *states])
    columns = [Column("Feature added")]
    for score, form in ((ACCURACY, ".2%"), (STATES, ",")):
        columns += [Column(f"{SCORE_NAMES[score]}, {stage}", form) for stage in IN_PAPER]
    yield Table("onasi-features", "Each feature", columns, rows, source="Paper Tables 1 to 3")
    stages = stages_of(found.online) | {
        "ipam, for comparison": found.online.family("ipam").settings[0]
    }
    columns = [Column("Model"), Column("Spec"), Column("Accuracy", ".2%")]
    columns += [Column("In the paper", ".2%"), Column("States", ",")]
    models = [
        (label, each.model, each.mean(ACCURACY), IN_PAPER.get(label), round(each.mean(STATES)))
        for label, each in stages.items()
    ]
    yield Table("onasi-models", "Initial against improved", columns, models)


def splitting(found: Evidence) -> Iterator[Block]:
    yield "A state is split when its likeliest action has a probability of at most A_max."
    yield from _thresholds({"split": (found.by_split, FULL)}, "A_max", first_figure=8)


def merging(found: Evidence) -> Iterator[Block]:
    yield "A state may be merged when its likeliest action has a probability of at least M_min."
    curves = {
        "merged": (found.by_merge(), PALETTE[4]),
        "split too": (found.by_merge(BEST_SPLIT), FULL),
    }
    yield from _thresholds(curves, "M_min", first_figure=13)


def matched_pairs(found: Evidence) -> Iterator[Block]:
    yield (
        "Each fold of games is scored by a model that has learned the other 19 and then stopped "
        "learning. Folds share most of what they learn from, so the paper's test overstates its "
        "certainty. The intervals here, and the last column, allow for that."
    )
    lines = []
    for label, setting in stages_of(found.folded).items():
        scores = list(setting.values(ACCURACY).values())
        lines.append(Series(range(1, len(scores) + 1), scores, setting.colour, label))
    plot = Plot(Axis("Fold"), Axis("Accuracy"), lines)
    yield Figure("onasi-folds", "Accuracy in each fold", plot)
    leads = {"improved": found.over_folds(), "full": found.over_folds(BEST_SPLIT, BEST_MERGE)}
    colours = {"improved": IMPROVED, "full": FULL}
    bars = [
        Bar(label, lead.mean, lead.margin, colours[label], f"{lead.mean:+.4f}")
        for label, lead in leads.items()
    ]
    bars.append(Bar("paper's improved", 0.0399, None, GREY, "+0.0399"))
    chart = Bars("Gain in accuracy", bars)
    yield Figure("onasi-fold-gains", "Gain over the initial model", chart, found.folded.intervals)
    rows: list[Sequence[Cell]] = [
        ("The paper's improved model", 3.99, 0.672, 26.6, 19, "< 0.0001", None)
    ]
    for label, lead in leads.items():
        points = 100 * lead.mean, lead.deviation and 100 * lead.deviation
        plain = as_in_the_paper(lead)
        test = plain.t, lead.size - 1, one_sided_p(plain), one_sided_p(lead)
        rows.append((f"Our {label} model", *points, *test))
    columns = [
        Column("Against the initial model"),
        Column("Mean difference, points", ".2f"),
        Column("Standard deviation", ".3f"),
        Column("t", ".1f"),
        Column("Degrees of freedom", ","),
        Column("One-sided p", "p"),
        Column("Allowing for overlap", "p"),
    ]
    yield Table("onasi-t-test", "Matched-pairs t-test", columns, rows, source="Paper section 5.6")


def stages_of(grid: Grid) -> dict[str, Setting]:
    return {
        "initial": replace(model(grid, history=0), colour=INITIAL),
        "improved": replace(model(grid), colour=IMPROVED),
        "full": replace(model(grid, split=BEST_SPLIT, merge=BEST_MERGE), colour=FULL),
    }


def _thresholds(
    curves: dict[str, tuple[Curve, str]], symbol: str, first_figure: int
) -> Iterator[Block]:
    """Plot accuracy and size against a threshold. Each curve begins with the step turned off."""
    (first, _), *_ = curves.values()
    values = first.values[1:]
    columns, cells = [Column(symbol, "g")], []
    for number, score in enumerate((ACCURACY, STATES), first_figure):
        base = first.settings[0].mean(score)
        lines = [Series([values[0], values[-1]], [base, base], GREY, "off", style="dashed")]
        for label, (curve, colour) in curves.items():
            on = Curve(curve.grid, curve.settings[1:], curve.parameter)
            lines.append(_line(on, score, colour, label))
            heading = f"{SCORE_NAMES[score]}, {label}"
            columns.append(Column(heading, ".2%" if score == ACCURACY else ",.0f"))
            cells.append([setting.mean(score) for setting in curve.settings])
        plot = Plot(Axis(symbol), Axis(SCORE_NAMES[score]), lines)
        title, name = f"{SCORE_NAMES[score]} against {symbol}", f"onasi-{first.parameter}-{score}"
        yield Figure(name, title, plot, "", f"Paper Figure {number}")
    rows = list(zip(["off", *values], *cells, strict=True))
    yield Table(f"onasi-{first.parameter}", f"Each value of {symbol}", columns, rows)


def _line(curve: Curve, score: str, colour: str, label: str) -> Series:
    return Series(curve.values, [each.mean(score) for each in curve.settings], colour, label)
