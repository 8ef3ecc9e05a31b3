"""What was found: a few computed sentences, the words to read them by, and the first charts."""

from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from review.report.blocks import Aside, Figure, paragraph, said
from review.report.charts import Axis, Plot, Poster
from review.report.comparison import ranking, rankings
from review.report.counting import LEAST_PERCEPTS, counted
from review.report.errors import errors_chart, errors_in_words
from review.report.grid import AVERAGE, BITS, SCORE_NAMES, WORLD, Grid, Setting, ranked
from review.report.learning import MAX_LINES, running_score
from review.report.winners import (
    BY,
    NOTABLE,
    dissenters,
    logs_in_words,
    named_logs,
    winner,
    winners_in_words,
    zeros_in_words,
)

ERRORS_ON_LOG = "errors-on-log-"
GLOSSES = {
    "hybrid": "is Paperville's own model, which mixes recent context, the situation and time",
    "vomm": "predicts what followed the longest recent run that it has met before",
    "lut": "predicts what followed exactly this situation",
    "ppm": "blends what followed recent runs of several lengths",
    "kneser-ney": "is a smoothed n-gram model",
    "onasi": "predicts what was done before in this state",
    "ipam": "predicts what has lately followed the last one",
}


def code(setting: Setting) -> str:
    return said("<code>{}</code>", setting.model)


def lead_in_words(grid: Grid) -> str:
    if not grid.alike:
        return paragraph(winners_in_words(grid))
    if grid.is_too_small:
        few = said(
            "<b>With only {}, this shows very little</b>: a score needs {} or more.",
            counted(grid.settings[0].percepts, "percept"),
            LEAST_PERCEPTS,
        )
        return paragraph([few, *_score(grid)])
    return paragraph([*_score(grid), *_dissent(grid), *_bits(grid), *_world(grid)])


def errors_of_each_log(grid: Grid) -> list[str]:
    """Return the paragraphs that follow the lead."""
    if not grid.alike:
        return list(logs_in_words(grid))
    best = grid.leaders(grid.measure)[0]
    return [*filter(None, [errors_in_words(best, code(best))])]


def glossary(grid: Grid) -> Aside:
    """Say what a newcomer needs in order to read the opening."""
    percept = "one event or symbol"
    if grid.kinds != ["E"]:
        percept = "an attempt, an event, or a sensation that begins or ends"
    measure = "the mean probability that it gave to the one that came"
    if grid.measure != AVERAGE:
        measure = "the share of its first guesses that were right"
    leaders = [setting.name for setting in grid.leaders(grid.measure)]
    named = [name for place, name in enumerate(leaders) if place < 2 or name == "hybrid"]
    glosses = [
        said("<code>{}</code> {}.", each, GLOSSES[each]) for each in named if each in GLOSSES
    ]
    words = said(
        "A <i>percept</i> is one entry of a log: {}. A model predicts each before seeing it, and "
        "its <i>{}</i> is {}. <i>Bits</i> measure its surprise, so fewer are better. ",
        percept,
        SCORE_NAMES[grid.measure].lower(),
        measure,
    )
    return Aside(words + Markup(" ").join(glosses))


def headline(grid: Grid) -> list[Figure]:
    """Chart the very scores that the opening gives."""
    if not grid.alike:
        logs = list(enumerate(named_logs(grid).items(), 1))
        errors = [
            errors_chart(log.leaders(grid.measure)[0], f"{ERRORS_ON_LOG}{number}", file)
            for number, (file, log) in logs
        ]
        return errors + [
            ranking(log, grid.measure, f"best-on-log-{number}", file)
            for number, (file, log) in logs
            if len(grid.settings) > 1
        ]
    bars = rankings(grid) if len(grid.settings) > 1 else []
    if grid.is_too_small:  # bits would leave out much of what little there is
        del bars[1:]
    if not grid.online:
        return bars
    measure = grid.measure
    leaders = grid.leaders(measure)[:MAX_LINES]
    curves = [running_score(each, measure, each.name, bold=each is leaders[0]) for each in leaders]
    curves = [replace(curve, label=f"{curve.y[-1]:.3f}  {curve.label}") for curve in curves]
    plot = Plot(Axis("Percepts so far"), Axis(f"{SCORE_NAMES[measure]} so far"), curves)
    note = "Each model at its best setting, from" if len(grid.settings) > 1 else "From"
    note += f" nothing learned, over {counted(grid.logs, 'log')}."
    note += " Bands are 95% confidence intervals." * any(curves[0].margins)
    title = f"{SCORE_NAMES[measure]}, as learning goes on"
    return [Figure("running-score", title, plot, note), *bars[1:]]


def poster(grid: Grid, figures: list[Figure], subtitle: str) -> Poster:
    best, *others = grid.contenders(grid.measure)
    measure = SCORE_NAMES[grid.measure].lower()
    title = f"{best.model} predicts with an {measure} of {best.mean(grid.measure):.2f}"
    if others:
        title += f", against {others[0].mean(grid.measure):.2f} for the next best"
    if not grid.alike:
        title = f"{SCORE_NAMES[grid.measure]} on unlike logs"
        figures = [figure for figure in figures if not figure.name.startswith(ERRORS_ON_LOG)]
    return Poster("headline", [figure.drawing for figure in figures[:2]], title, subtitle)


def _score(grid: Grid) -> Iterator[str]:
    measure = grid.measure
    best, *rivals = grid.contenders(measure)
    score = best.score(measure)
    is_alone = winner(grid, measure) is best
    verb = "had"
    if is_alone and not grid.is_too_small:
        verb = "led with" if dissenters(grid) else "predicted best, with"
    yield said(
        "<b>{}</b> {} an {} of <b>{}</b> over {}.",
        code(best),
        verb,
        SCORE_NAMES[measure].lower(),
        score.spelled(),
        counted(score.size, grid.unit),
    )
    yield zeros_in_words(best)
    if not rivals:
        return
    lead = best.lead(rivals[0], measure)
    theirs = rivals[0].values(measure)
    wins = sum(value > theirs[log] for log, value in best.values(measure).items())
    yield said(
        "Its score is {} {}, the next best ({:.3f}){}{}.",
        said("<b>{}</b> above", lead.spelled()) if is_alone else "level with",
        code(rivals[0]),
        rivals[0].mean(measure),
        ", a gap that could be chance" * (0 < lead.mean < (lead.margin or 0)),
        f"; it led in {wins} of the {lead.size} {grid.unit}s" * (0 < wins < lead.size),
    )


def _dissent(grid: Grid) -> Iterator[str]:
    best = grid.contenders(grid.measure)[0]
    losses = [
        said(
            "to {} on {} ({} against {:.3f})",
            code(rival),
            BY[score],
            f"{best.mean(score):.3f}" if best.values(score) else "∞",
            rival.mean(score),
        )
        for score, rival in dissenters(grid).items()
    ]
    if losses:
        yield said("But <b>the scores disagree</b>: it loses {}.", Markup(", and ").join(losses))


def _bits(grid: Grid) -> Iterator[str]:
    if not grid.leaders(BITS):
        return
    best, *rivals = grid.leaders(BITS)
    who = "It" if best is grid.leaders(grid.measure)[0] else code(best)
    against = ""
    if rivals:
        words = ", against {:.2f} for {}, the next fewest"
        against = said(words, rivals[0].mean(BITS), code(rivals[0]))
    yield said("{} needed <b>{:.2f} bits</b> a percept{}.", who, best.mean(BITS), against)
    if best.uncoded_share >= NOTABLE:
        yield f"That leaves out the {best.uncoded_share:.0%} of percepts that were new."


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
