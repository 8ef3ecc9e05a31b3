"""What was found: a few computed sentences and one chart."""

from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from mudserver.common.errors import printable
from review.report.blocks import Figure, counted
from review.report.charts import Axis, Plot, Poster
from review.report.comparison import contenders, rankings
from review.report.grid import AVERAGE, BITS, SCORE_NAMES, WORLD, Grid, Setting, ranked
from review.report.learning import MAX_LINES, long_runs, running_score


def said(template: str, *values: object) -> str:
    """Fill in a sentence that has markup. The values stay text."""
    return Markup(template).format(*(printable(v) if type(v) is str else v for v in values))


def code(setting: Setting) -> str:
    return said("<code>{}</code>", setting.model)


def subject(grid: Grid) -> Setting:
    """Return the setting that a report is about: the hybrid's best, or else the best of all."""
    leaders = grid.leaders(grid.measure)
    return next((setting for setting in leaders if setting.name == "hybrid"), leaders[0])


def lead_in_words(grid: Grid) -> str:
    return Markup(" ").join([*_score(grid), *_bits(grid), *_world(grid), *_catching_up(grid)])


def headline(grid: Grid) -> list[Figure]:
    first, second = rankings(grid)
    if not grid.online:
        return [first, second]
    measure, star = grid.measure, subject(grid)
    leaders = dict.fromkeys([star, *grid.leaders(measure)[:MAX_LINES]])
    curves = [running_score(each, measure, each.name, bold=each is star) for each in leaders]
    curves = [replace(curve, label=f"{curve.y[-1]:.3f}  {curve.label}") for curve in curves]
    plot = Plot(Axis("Percepts so far"), Axis(f"{SCORE_NAMES[measure]} so far"), curves)
    logs = len(long_runs(star))
    which = counted(logs, "log") + f", the longest of {grid.logs}" * (logs < grid.logs)
    note = f"Each model at its best setting, from nothing learned, over {which}."
    note += " Bands are 95% confidence intervals." * (logs > 1)
    return [Figure("running-score", f"{SCORE_NAMES[measure]}, as models learn", plot, note), second]


def poster(grid: Grid, figures: list[Figure], subtitle: str) -> Poster:
    best, *others = contenders(grid, grid.measure)
    measure = SCORE_NAMES[grid.measure].lower()
    title = f"{best.model} predicts with an {measure} of {best.mean(grid.measure):.2f}"
    if others:
        title += f", against {others[0].mean(grid.measure):.2f} for the next best"
    return Poster("headline", [figure.drawing for figure in figures], title, subtitle)


def _score(grid: Grid) -> Iterator[str]:
    measure, star = grid.measure, subject(grid)
    best, *_ = everyone = contenders(grid, measure)
    score = star.score(measure)
    rivals = [setting for setting in everyone if setting is not star]
    alone = star is best and rivals and score.mean > rivals[0].mean(measure)
    yield said(
        "<b>{}</b> {} an {} of <b>{}</b> over {}.",
        code(star),
        "predicted best, with" if alone else "had",
        SCORE_NAMES[measure].lower(),
        score.spelled(),
        counted(score.size, grid.unit),
    )
    vomm = [setting for setting in rivals[1:] if setting.name == "vomm" != star.name]
    roles = ("the best of the rest", "the best of the thesis's Markov models")
    for rival, role in zip([*rivals[:1], *vomm], roles, strict=False):
        lead = star.lead(rival, measure)
        size, side = lead._replace(mean=abs(lead.mean)), "above" if lead.mean > 0 else "below"
        yield said(
            "{} is {} {}, {} ({:.3f}){}.",
            "That" if rival is rivals[0] else "It",
            said("<b>{}</b> {}", size.spelled(), side) if lead.mean else "level with",
            code(rival),
            role,
            rival.mean(measure),
            ", a gap that could be chance" * (0 < size.mean < (size.margin or 0)),
        )


def _bits(grid: Grid) -> Iterator[str]:
    finite = grid.leaders(BITS)
    if not finite:
        return
    star = next((each for each in finite if each.name == "hybrid"), finite[0])
    rival = next((each for each in finite if each is not star), None)
    who = "It" if star is subject(grid) else code(star)
    against = ""
    if rival:
        words = ", against {:.2f} for {}, the fewest of any other model"
        against = said(words, rival.mean(BITS), code(rival))
    yield said("{} needed <b>{:.2f} bits</b> a percept{}.", who, star.mean(BITS), against)


def _world(grid: Grid) -> Iterator[str]:
    if not grid.has_origins:
        return
    score = BITS if any(each.values(BITS, WORLD) for each in grid.settings) else AVERAGE
    best, *others = ranked(grid.settings, score, WORLD)
    rival = next((each for each in others if each.name != best.name), None)
    yield said(
        "On the world's percepts alone, without the player's own commands, {} {}{}.",
        code(best),
        said(
            "needed <b>{:.2f} bits</b>" if score == BITS else "averaged <b>{:.2f}</b>",
            best.mean(score, WORLD),
        ),
        said(", against {:.2f} for {}", rival.mean(score, WORLD), code(rival)) if rival else "",
    )


def _catching_up(grid: Grid) -> Iterator[str]:
    star = subject(grid)
    if not grid.online or grid.measure != AVERAGE or "vomm" not in {*grid.families} - {star.name}:
        return
    target = running_score(grid.family("vomm").best(AVERAGE), AVERAGE).y[-1]
    curve = running_score(star, AVERAGE)
    behind = max((at for at, score in enumerate(curve.y) if score < target), default=-1)
    if behind < len(curve.y) - 2:
        count = curve.x[behind + 1]
        yield said(
            "Within {:,.0f} percepts, <b>{:.1%} of a log</b>, the average probability of {} had "
            "passed what the best vomm reaches over the whole of it.",
            count,
            count / curve.x[-1],
            code(star),
        )
