"""A section for each model that was run at several settings."""

from collections.abc import Iterator

from review.report.blocks import Block, Figure, Heading, Section, or_notice, titled
from review.report.charts import Plot
from review.report.curves import Curve
from review.report.fits import LOG_LENGTH, estimates, fit, regression
from review.report.grid import BITS, SCORE_NAMES, STATES, Family, Grid
from review.report.logs import long_runs, of_one_source
from review.report.statistics import TooFew

TITLES = {
    "vomm": "Variable-order Markov model",
    "lut": "Look-up table",
    "ppm": "Prediction by partial match",
    "kneser-ney": "Kneser-Ney",
}


def model_sections(grid: Grid, *, regress_all: bool) -> Iterator[Section]:
    """The thesis's two models get its figures; any other gets a plainer set."""
    for family in grid.families.values():
        blocks: list[Block] = []
        for parameter in family.numeric:
            curve = Curve(grid, family.along(parameter, grid.measure), parameter)
            if len(curve.settings) < 2:
                continue
            blocks.append(_in_words(curve, family))
            if (family.name, parameter) == ("vomm", "order"):
                blocks += _vomm(curve)
            elif (family.name, parameter) == ("lut", "window"):
                blocks += _lut(curve)
            else:
                blocks += _any_model(curve, regress_all)
        blocks[1:1] = _context_tree(family)
        yield Section(TITLES.get(family.name, family.name), titled(family.name, blocks))


def _in_words(curve: Curve, family: Family) -> str:
    measure, parameter = curve.grid.measure, curve.parameter
    worst, *_, best = sorted(curve.settings, key=lambda setting: setting.mean(measure))
    held = ", ".join(f"{name} {best[name]}" for name in family.parameters if name != parameter)
    return (
        f"{SCORE_NAMES[measure]} runs from {worst.mean(measure):.3f} at {parameter} "
        f"{worst[parameter]:g} to {best.mean(measure):.3f} at {parameter} {best[parameter]:g}"
        f"{held and f', with {held}'}{', as a mean over unlike logs' * (not curve.grid.alike)}."
    )


def _context_tree(family: Family) -> Iterator[Block]:
    drawn = [long_runs(s.results)[0] for s in family.settings if s.results[0].measures.tree]
    if drawn:
        result = max(drawn, key=lambda result: result.parameters["order"])
        assert result.measures.tree
        yield Figure(
            "vomm-context-tree",
            "The top of the context tree",
            result.measures.tree,
            f"Common contexts in {result.file}. Each step to the right looks one percept further "
            "back. A box gives how often its context came, and the likeliest percepts to follow.",
        )


def _vomm(curve: Curve) -> Iterator[Block]:
    yield _scores(curve)
    yield _figure(
        curve,
        "gains",
        "What each further order adds",
        curve.by_step(),
        "A band is the 95% confidence interval of gains paired by "
        f"{curve.grid.unit}." * any(step.margin for step in curve.steps()),
    )
    yield from _one_kind(curve, "-")
    yield from _kinds(curve)
    yield from _size_series(curve.legible(5, 7, 10))
    yield from _lengths(curve.legible(2, 3, 4, 5, 7, 10))
    yield curve.table()
    yield from or_notice("a regression", regression(curve, all_logs=True))


def _lut(curve: Curve) -> Iterator[Block]:
    yield _scores(curve, to_scale=True)
    short = Curve(curve.grid, curve.settings[:5], curve.parameter)
    if len(curve.settings) > len(short.settings):
        plot, note = short.by_log(curve.grid.measure), _logs_note(curve)
        yield _figure(curve, "shortest", "The shortest windows", plot, note)
    yield from _one_kind(short, "+")
    yield from _one_kind(short, "-")
    yield from _kinds(curve)
    yield from _lengths(curve.legible(0.01, 1, 2.5, 3.5, 5, 10, 20))
    yield curve.table()
    yield from or_notice("a regression", regression(curve, all_logs=False))
    if _has_size_series(curve):
        yield Heading("Against the length of the log")
        yield "The thesis never ran this model on short and long logs, so they are fitted apart."
        yield from _size_series(curve.legible(0, 0.01, 1, 2.5, 5, 20))
        yield from or_notice("a regression", _length_alone(curve))


def _length_alone(curve: Curve) -> Iterator[Block]:
    found = fit(curve, all_logs=True, shape="levels")
    if LOG_LENGTH not in found.terms:
        raise TooFew("the logs are all of one length")
    title = "The effect of length over all logs, with a level for each window"
    yield estimates(found, "lut-length-estimates", title, [LOG_LENGTH])


def _any_model(curve: Curve, regress: bool) -> Iterator[Block]:
    yield _scores(curve)
    score = BITS if all(setting.values(BITS) for setting in curve.settings) else STATES
    title = f"{SCORE_NAMES[score]} by {curve.parameter}"
    yield _figure(curve, score, title, curve.by_log(score), _logs_note(curve))
    if regress:
        yield from _kinds(curve)
        yield from _lengths(curve.legible())
    yield curve.table()
    if regress:
        yield from or_notice("a regression", regression(curve, all_logs=True))


def _scores(curve: Curve, *, to_scale: bool = False) -> Figure:
    measure = curve.grid.measure
    title = f"{SCORE_NAMES[measure]} by {curve.parameter}"
    plot = curve.by_log(measure, to_scale=to_scale)
    return _figure(curve, "scores", title, plot, _logs_note(curve))


def _one_kind(curve: Curve, kind: str) -> Iterator[Block]:
    if kind in curve.grid.kinds:
        verb = "begin" if kind == "+" else "end"
        plot = curve.by_log(curve.grid.measure, kind)
        title = f"Sensations that {verb} ({kind}), by {curve.parameter}"
        yield _figure(curve, f"{verb}s", title, plot, _logs_note(curve))


def _kinds(curve: Curve) -> Iterator[Block]:
    if len(curve.grid.kinds) > 1:
        title = f"Each kind of percept, by {curve.parameter}"
        yield _figure(curve, "kinds", title, curve.by_kind(), curve.grid.intervals)


def _lengths(curve: Curve) -> Iterator[Block]:
    if curve.grid.logs > 1 and of_one_source(curve.settings[0].results):
        note = "A dot is a run. Lines that rise and fall together show what is due to the log."
        plot = curve.by_length(all_logs=False)
        yield _figure(curve, "logs", "From log to log", plot, note)


def _size_series(curve: Curve) -> Iterator[Block]:
    if _has_size_series(curve):
        note = "Each run starts from nothing. Lines pass through the mean of the days (faint dots)."
        plot = curve.by_length(all_logs=True)
        yield _figure(curve, "lengths", "From short logs to long", plot, note)


def _has_size_series(curve: Curve) -> bool:
    return any(len(setting.all_results) > len(setting.results) for setting in curve.settings)


def _logs_note(curve: Curve) -> str:
    several = len(curve.settings[0].values(curve.grid.measure)) > 1
    return f"{curve.grid.intervals}{f' A grey line is one {curve.grid.unit}.' * several}"


def _figure(curve: Curve, name: str, title: str, plot: Plot, note: str) -> Figure:
    return Figure(f"{curve.settings[0].name}-{curve.parameter}-{name}", title, plot, note)
