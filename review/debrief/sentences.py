"""A debrief in plain sentences: what was meant to happen, what did, why, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta

from review.debrief.findings import Debrief, Mistake, Moment
from review.report.counting import counted

MOST_HABITS, MOST_KINDS, MOST_TIMES = 5, 4, 3  # so that it fits one screen
FEW_COMMANDS = 2000  # from which alone too little is learned


def clock(when: Moment, found: Debrief) -> str:
    time = str(timedelta(seconds=int(when.t)))
    return f"episode {when.episode}, {time}" if found.episodes > 1 else time


def opening(found: Debrief) -> Iterator[str]:
    want = " or ".join(f'"{it}"' for it in found.want) if found.want else "a win"
    avoid = " or ".join(f'"{it}"' for it in found.avoid) if found.avoid else "a loss"
    yield f"The aim was {want}, without {avoid}."
    if found.gains:
        yield f"What went well: {_tally(found.gains)}, first at {clock(found.gains[0][0], found)}."
    else:
        yield "Nothing that was wanted came."
    if found.harms:
        yield f"What went wrong: {_tally(found.harms)}, at {_times([*dict(found.harms)], found)}."
        if unexplained := len(found.harms) - sum(bool(it.harm) for it in found.mistakes):
            yield f"It finds no mistake behind {unexplained:,} of those."
    mistakes = counted(len(found.mistakes), "mistake") if found.mistakes else "no mistake"
    yield f"In {counted(found.commands, 'command')}, it finds {mistakes}."
    if found.unjudged:
        yield f"At {counted(found.unjudged, 'refusal')}, it knew no better way toward the aim."


def account(habit: Sequence[Mistake], found: Debrief) -> Iterator[str]:
    """Tell of the gravest of some like mistakes."""
    it, *others = habit
    outcome = f' This time it led to "{it.harm}".' if it.harm else ""
    yield f'"{it.did}" {it.verdict.wrong}.{outcome}'
    yield f'Better: "{it.verdict.better}". {it.verdict.gain}'
    warned = [each for each in habit if each.seen_at]
    if others:
        times = _times(sorted(each.when for each in habit), found)
        yield f"A habit: {len(habit):,} times, at {times}."
    if warned and (first := warned[0].seen_at):
        when = f"{counted(len(warned), 'time')} after" if others else "after"
        yield f"You did it {when} you had seen it go wrong, at {clock(first, found)}."
    elif it.verdict.risk:
        yield "You could not yet have known that from your own play."


def closing(found: Debrief) -> Iterator[str]:
    if (more := len(found.habits) - MOST_HABITS) > 0:
        yield f"--json lists them all, with {counted(more, 'more habit')} and the rules."
    if not (found.want or found.gains or found.harms or found.mistakes):
        yield "Unless the aim is to win, say what it is with --want and --avoid."
    if not found.has_lessons and found.commands < FEW_COMMANDS:
        yield "It judges only what it knows, and this log teaches little. For one to --learn from:"
        yield '  wanderer simulate --world WORLD --policy planner --want "..." --avoid "..." \\'
        yield "    --duration 24h --out life.jsonl"


def lines(found: Debrief) -> Iterator[str]:
    yield from opening(found)
    shown = found.habits[:MOST_HABITS]
    width = max((len(clock(it[0].when, found)) for it in shown), default=0)
    for habit in shown:
        yield ""
        for number, line in enumerate(account(habit, found)):
            yield f"{'' if number else clock(habit[0].when, found):{width}}  {line}"
    if rest := [*closing(found)]:
        yield from ("", *rest)


def _tally(outcomes: Sequence[tuple[Moment, str]]) -> str:
    counts = Counter(it for _, it in outcomes)
    named = [f'"{it}" {counted(n, "time")}' for it, n in counts.most_common(MOST_KINDS)]
    rest = counts.total() - sum(n for _, n in counts.most_common(MOST_KINDS))
    return ", ".join(named) + f" and {rest:,} more" * bool(rest)


def _times(moments: Sequence[Moment], found: Debrief) -> str:
    rest = len(moments) - MOST_TIMES
    return "; ".join(clock(it, found) for it in moments[:MOST_TIMES]) + " and later" * (rest > 0)
