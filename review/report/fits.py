"""A model's regression on its parameters and the number of percepts, in tables and plots."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np

from review.report.blocks import Block, Cell, Column, Figure, Heading, Table
from review.report.charts import GREY, PALETTE, Axis, Plot, Series
from review.report.counting import counted
from review.report.curves import LENGTH, Curve, title_of
from review.report.grid import SCORE_NAMES
from review.report.logs import of_one_source
from review.report.regression import Fit, Leverage
from review.report.statistics import ALPHA, FEWEST, TooFew, spelled_p

LOG_LENGTH = "log10(number of percepts)"
MAX_LEVELS = 65
Shape = Literal["lines", "logarithms", "levels"]
TEST = (Column("F ratio", ",.2f"), Column("Prob > F", "p"))
SQUARES = (Column("Source"), Column("Degrees of freedom", ","), Column("Sum of squares", ".6g"))


def fit(curve: Curve, *, all_logs: bool, shape: Shape = "lines") -> Fit:
    """Fit straight lines, as the thesis does, or else logarithms or a level for each setting."""
    runs = [r for s in curve.settings for r in (s.all_results if all_logs else s.results)]
    if len({run.file for run in runs}) < FEWEST or not of_one_source(runs):
        raise TooFew(f"it needs {FEWEST} logs or more, all of one source")
    values = np.array([run.parameters.get(curve.parameter, 0) for run in runs], float)
    lengths = np.array([run.percepts for run in runs], float)
    if shape == "levels":
        terms = {f"{curve.parameter} {value}": values == value for value in curve.values[1:]}
    elif shape == "logarithms":
        terms = {f"log(1 + {curve.parameter})": np.log1p(values - min(0, values.min()))}
    else:
        terms = {title_of(curve.parameter): values}
    terms |= {LENGTH: lengths} if shape == "lines" else {LOG_LENGTH: np.log10(lengths)}
    scores = [run.measures.scores[curve.grid.measure] for run in runs]
    return Fit(scores, terms, [run.file for run in runs])


def regression(curve: Curve, *, all_logs: bool) -> Iterator[Block]:
    found = fit(curve, all_logs=all_logs)
    name, score = curve.settings[0].name, SCORE_NAMES[curve.grid.measure]
    stem = f"{name}-{curve.parameter}"
    yield Heading(f"Regression on {curve.parameter}")
    yield _in_words(found, score)
    colour = curve.settings[0].colour
    yield Figure(
        f"{stem}-actual-by-predicted",
        "Actual by predicted",
        _plot(found, found.leverage(), f"Predicted {score.lower()}", score, colour),
        "A dot is a run. The fit is significant at 5% where its confidence curves cross the mean: "
        f"{spelled_p(found.effect().p)}.",
    )
    for term in found.terms:
        yield Figure(
            f"{stem}-leverage{'-of-length' * (term == LENGTH)}",
            f"Leverage of {_plain(term)}",
            _plot(found, found.leverage(term), f"{term}, leverage", f"{score}, leverage", colour),
            f"Both axes are cleared of any other term's effect: {spelled_p(found.effect(term).p)}.",
        )
    yield Figure(
        f"{stem}-residuals",
        "What the straight lines miss",
        _residuals(found, score, colour),
        "Were straight lines right, the dots would scatter evenly around zero, with no shape.",
    )
    yield from _tables(found, stem)
    yield _shapes(curve, all_logs)


def _in_words(found: Fit, score: str) -> str:
    terms = " and ".join(map(_plain, found.terms))
    words = (
        f"Straight lines in {terms} explain {found.r_squared:.0%} of the variation in "
        f"{score.lower()} over {counted(found.size, 'run')}."
    )
    for term in found.terms:
        slope = found.coefficients[term]
        if slope.p_by_log is not None and (slope.p < ALPHA) != (slope.p_by_log < ALPHA):
            words += (
                f" The slope in {_plain(term)} has {spelled_p(slope.p)} if runs are taken as "
                f"independent, but {spelled_p(slope.p_by_log)} when each log counts once."
            )
    return words


def _plain(term: str) -> str:
    return term.partition(" (")[0].lower()


def estimates(found: Fit, name: str, title: str, terms: Sequence[str] = ()) -> Table:
    columns = [
        Column("Term"),
        Column("Estimate", ".4g"),
        Column("Standard error", ".3g"),
        Column("t ratio", ".2f"),
        Column("Prob > |t|", "p"),
        Column("Standard error, by log", ".3g"),
        Column("Prob > |t|, by log", "p"),
    ]
    rows = [(term, *found.coefficients[term]) for term in terms or found.coefficients]
    note = (
        "The usual errors take every run as independent, although runs on one log are not. "
        "Those by log come from leaving out one log at a time"
    )
    ending = "." if rows[0][-1] is not None else ", and these logs are too few for that."
    return Table(name, title, columns, rows, note + ending)


def _tables(found: Fit, stem: str) -> Iterator[Table]:
    yield estimates(found, f"{stem}-estimates", "Parameter estimates")
    summary = {
        "R²": found.r_squared,
        "R², adjusted": found.adjusted_r_squared,
        "Root mean square error": math.sqrt(found.variance),
        "Mean of response": found.mean,
        "Observations": found.size,
    }
    columns = [Column(heading, ".4f") for heading in summary]
    yield Table(f"{stem}-fit", "Summary of fit", columns, [list(summary.values())])
    whole = found.effect()
    rows: list[Sequence[Cell]] = [
        ("Model", whole.freedom, whole.squares, whole.squares / whole.freedom, whole.f, whole.p),
        ("Error", found.freedom, found.error_squares, found.variance, "", ""),
        ("Total", found.size - 1, found.total_squares, "", "", ""),
    ]
    columns = [*SQUARES, Column("Mean square", ".6g"), *TEST]
    yield Table(f"{stem}-variance", "Analysis of variance", columns, rows)
    rows = [(term, *found.effect(term)) for term in found.terms]
    yield Table(f"{stem}-effects", "Effect tests", [*SQUARES, *TEST], rows)


def _shapes(curve: Curve, all_logs: bool) -> Table:
    shapes: dict[Shape, str] = {
        "lines": "Straight lines",
        "logarithms": "Logarithms of both terms",
        "levels": f"A level for each {curve.parameter}, and the logarithm of the length",
    }
    rows: list[Sequence[Cell]] = []
    for shape, words in shapes.items():
        if shape == "levels" and len(curve.values) > MAX_LEVELS:
            continue
        try:
            found = fit(curve, all_logs=all_logs, shape=shape)
            figures = found.r_squared, found.adjusted_r_squared, math.sqrt(found.variance)
            rows.append((words, len(found.terms), *figures))
        except TooFew:
            rows.append((f"{words} (too few runs)", None, None, None, None))
    headings = ("R²", "R², adjusted", "Root mean square error")
    columns = [Column("Shape"), Column("Terms", ","), *(Column(each, ".4f") for each in headings)]
    name = f"{curve.settings[0].name}-{curve.parameter}-shapes"
    note = "What curves explain beyond lines is shape, although the tables above call it error."
    return Table(name, "The same runs, fitted with curves", columns, rows, note)


def _plot(found: Fit, leverage: Leverage, x: str, y: str, colour: str) -> Plot:
    along, line = leverage.along.tolist(), leverage.line.tolist()
    series = [
        Series(leverage.x.tolist(), leverage.y.tolist(), colour, style="dots"),
        Series([along[0], along[-1]], [found.mean] * 2, GREY, "mean", style="dashed"),
        Series(along, line, PALETTE[1], "fit", style="line", margins=leverage.margin.tolist()),
    ]
    return Plot(Axis(x), Axis(y), series)


def _residuals(found: Fit, score: str, colour: str) -> Plot:
    x = found.fitted.tolist()
    series = [
        Series(x, (found.response - found.fitted).tolist(), colour, style="dots"),
        Series([min(x), max(x)], [0, 0], GREY, style="dashed"),
    ]
    return Plot(Axis(f"Predicted {score.lower()}"), Axis("Actual less predicted"), series)
