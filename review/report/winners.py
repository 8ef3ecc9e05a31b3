"""Each log's own scores and winner, which a mean over unlike logs would hide."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice

from markupsafe import Markup

from review.report.blocks import Cell, Column, Table, paragraph, said
from review.report.counting import counted
from review.report.errors import costliest, errors_in_words
from review.report.grid import ACCURACY, AVERAGE, BITS, SCORE_NAMES, Grid, Setting

MAX_MODELS, MAX_NAMED, MAX_UNFOLDED = 6, 4, 8
NOTABLE = 0.01  # the least share of the percepts that an opening speaks of
BY = {AVERAGE: "average probability", ACCURACY: "accuracy", BITS: "bits"}


def winner(grid: Grid, score: str) -> Setting | None:
    """Return the best setting, unless it has no rival or is level with one."""
    first = grid.contenders(score)[:2]
    if len(grid.settings) < 2 or not first:
        return None
    return first[0] if len({each.mean(score) for each in first}) == len(first) else None


def dissenters(grid: Grid) -> dict[str, Setting]:
    """Return each other score by which a rival beats the leader, with the best such rival."""
    best = grid.contenders(grid.measure)[0]
    found = {}
    for score in AVERAGE, ACCURACY, BITS:
        contenders = grid.contenders(score)
        rivals = [each for each in contenders if each.name != best.name or len(grid.families) == 1]
        if rivals:
            ours = best.mean(score) if best.values(score) else math.inf
            theirs = rivals[0].mean(score)
            if theirs < ours if score == BITS else theirs > ours:
                found[score] = rivals[0]
    return found


def zeros_in_words(setting: Setting) -> str:
    """Average probability hardly shows them, and bits leave out those of new percepts."""
    share = setting.mean("zero_share")
    return f"It gave {share:.0%} of the percepts probability 0." if share >= NOTABLE else ""


def each_log(grid: Grid) -> Iterator[Table]:
    if len(grid.apart) < 2:
        return
    for score in (grid.measure, BITS):
        scored = {each.name for log in grid.apart.values() for each in log.leaders(score)}
        names = [each.name for each in grid.leaders(grid.measure) if each.name in scored]
        names = names[:MAX_MODELS]
        rows: list[list[Cell]] = []
        for file, log in grid.apart.items():
            run = log.settings[0].results[0]
            scores = {setting.name: setting.mean(score) for setting in log.leaders(score)}
            best = winner(log, score)
            name = f"{file} (cut short)" if run.is_cut else file
            rows.append([name, best.model if best else None, run.percepts, *map(scores.get, names)])
        columns = [Column("Log"), Column("Best"), Column("Percepts", ",")]
        if names:
            yield Table(
                f"each-log-{score.replace('_', '-')}",
                f"{SCORE_NAMES[score]} on each log",
                [*columns, *(Column(name, ".4f") for name in names)],
                rows,
                "Each model is at its best setting for that log.",
                folded=score == BITS or len(rows) > MAX_UNFOLDED,
            )
    if not grid.alike and len(grid.apart) > len(named_logs(grid)):
        leaders = {file: log.leaders(grid.measure)[0] for file, log in grid.apart.items()}
        yield Table(
            "each-log-errors",
            "The percepts that cost most on each log",
            [Column("Log"), Column("Model"), Column("Lost most on")],
            [[file, best.model, ", ".join(costliest(best))] for file, best in leaders.items()],
            folded=len(leaders) > MAX_UNFOLDED,
        )


def winners_in_words(grid: Grid) -> Iterator[str]:
    """Open a report on unlike logs."""
    logs = longest_first(grid).values()
    telling = [log for log in logs if not log.is_too_small]

    def tally(settings: Iterable[Setting | None], verb: str) -> str:
        wins = Counter(it.name if len(grid.families) > 1 else it.model for it in settings if it)
        if not wins:
            return ""
        (first, count), *others = wins.most_common(MAX_NAMED)
        return said(
            "<b><code>{}</code></b> {} on {} of the {} logs{}.",
            first,
            verb,
            "each" if count == len(logs) else count,
            len(logs),
            Markup().join(said(", <code>{}</code> on {}", *other) for other in others),
        )

    winners, dissents = [winner(log, grid.measure) for log in telling], [*map(dissenters, telling)]
    if any(dissents):
        yield said("<b>The scores disagree.</b>")
        yield tally(winners, f"led by {BY[grid.measure]}")
        scores: dict[str, list[str]] = {}  # that have the same dissenters
        for score, name in BY.items():
            if better := tally((each.get(score) for each in dissents), "beat the leading setting"):
                scores.setdefault(better, []).append(name)
        yield from (said("By {}, {}", " and ".join(by), better) for better, by in scores.items())
    else:
        yield tally(winners, "predicted best")
    yield "These logs differ in source or in length, so a mean over them stands for none of them."


def logs_in_words(grid: Grid) -> Iterator[str]:
    """Yield a paragraph for each of the longest of some unlike logs."""
    for file, log in named_logs(grid).items():
        best = log.leaders(grid.measure)[0]
        score = said(
            "On {} ({}{}), <code>{}</code> had an {} of <b>{:.3f}</b>.",
            file,
            counted(best.percepts, "percept"),
            ", too few to show much" * log.is_too_small,
            best.model,
            BY[grid.measure],
            best.mean(grid.measure),
        )
        yield paragraph([score, errors_in_words(best), zeros_in_words(best)])


def named_logs(grid: Grid) -> dict[str, Grid]:
    return dict(islice(longest_first(grid).items(), MAX_NAMED))


def longest_first(grid: Grid) -> dict[str, Grid]:
    """Return each log that the models are compared on, alone."""
    runs = sorted(grid.settings[0].results, key=lambda result: -result.percepts)
    return {run.file: grid.apart[run.file] for run in runs}
