"""A debrief in plain sentences: what was meant to happen, what did, why, and what to do next."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from mudserver.common.shell import shell_line
from review.debrief.findings import Advice, Debrief, Mistake, Moment
from review.report.counting import clock_face, counted, how_often

MOST_HABITS, MOST_KINDS, MOST_TIMES = 5, 4, 3  # so that it fits one screen
FEW_COMMANDS = 2000  # from which alone too little is learned


def clock(when: Moment, found: Debrief) -> str:
    time = clock_face(int(when.t))
    return f"episode {when.episode}, {time}" if len(found.headers) > 1 else time


def opening(found: Debrief) -> Iterator[str]:
    want = " or ".join(f'"{it}"' for it in found.want) if found.want else "a win"
    avoid = " or ".join(f'"{it}"' for it in found.avoid) if found.avoid else "a loss"
    yield f"The aim was {want}, without {avoid}."
    if found.gains:
        yield f"What went well: {_tally(found.gains, found)}."
    elif found.feats:
        yield f"Nothing that was wanted came, but this ended well: {_tally(found.feats, found)}."
    else:
        yield "Nothing that was wanted came."
    if found.harms:
        yield f"What went wrong: {_tally(found.harms, found)}."
        if unexplained := len(found.harms) - sum(bool(it.harm) for it in found.mistakes):
            which = "that" if len(found.harms) == 1 else f"{unexplained:,} of those"
            yield f"It finds no mistake behind {which}."
    mistakes = counted(len(found.mistakes), "mistake") if found.mistakes else "no mistake"
    yield f"In {counted(found.commands, 'command')}, it finds {mistakes}."
    if found.unjudged:
        yield f"At {counted(found.unjudged, 'refusal')}, it knew no better way toward the aim."


def account(habit: Sequence[Mistake], found: Debrief) -> Iterator[str]:
    """Tell of the gravest of some like mistakes, and then of the rest."""
    it, *others = habit
    yield from incident(it, found)
    if not others:
        return
    times = _times(sorted(each.when for each in habit), found)
    told = f"A habit: {how_often(len(habit))}, at {times}."
    warned = [each for each in habit if each.seen_at]
    if warned and not it.seen_at:
        told += f" You did it {how_often(len(warned))} after you had seen it go wrong."
    yield told
    # The first time that the player should have known, if there is more to say of it.
    again = min(warned, key=lambda each: each.when, default=it)
    if again.verdict.risk and again.verdict.better != it.verdict.better:
        better = _better(again.verdict.advice)
        yield " ".join([f"Again at {clock(again.when, found)}.", *_told(again), better])


def incident(it: Mistake, found: Debrief) -> Iterator[str]:
    verdict = it.verdict
    yield f'"{it.did}" {verdict.wrong}.' if it.did else f"You {verdict.wrong}."
    yield from _told(it)
    stayed = [f'You stayed to the end, though "{it.way_out}" was at hand.'] * bool(it.way_out)
    lucky = ["This time it ended well."] * it.has_ended_well
    if outcome := [f'This time it led to "{it.harm}".'] * bool(it.harm) + stayed + lucky:
        yield " ".join(outcome)
    yield f"{_better(verdict.advice)} {verdict.gain}".rstrip()
    if it.seen_at:
        yield f"You had seen it go wrong at {clock(it.seen_at, found)}."
    elif (verdict.risk or verdict.is_news) and not it.told:
        yield "You could not yet have known that from your own play."


def closing(found: Debrief) -> Iterator[str]:
    if (more := len(found.habits) - MOST_HABITS) > 0:
        yield f"--json lists them all, with {counted(more, 'more habit')} and the rules."
    if not (found.want or found.gains or found.harms or found.mistakes):
        yield "Unless the aim is to win, say what it is with --want and --avoid."
    yield from lack_of_lessons(found)


def lack_of_lessons(found: Debrief) -> list[str]:
    """Say how to get a log to learn from, and give the command, if one is needed."""
    if found.has_lessons or found.commands >= FEW_COMMANDS:
        return []
    header = found.headers[0]
    # A log may be a stranger's, and any other name than a plain one could be that of code to run.
    world = header.world if header.world and header.world.isidentifier() else "WORLD"
    command = ["wanderer", "simulate", "--world", world, "--policy", "planner"]
    options = ("--set", header.settings), ("--want", found.want), ("--avoid", found.avoid)
    command += (word for option, values in options for it in values for word in (option, it))
    return [
        "It judges only what it knows, and this log teaches little. For one to --learn from:",
        shell_line([*command, "--duration", "24h", "--out", "life.jsonl"]),
    ]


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


def _told(mistake: Mistake) -> list[str]:
    return [f'You had just been told "{it}".' for it in mistake.told]


def _better(advice: Advice) -> str:
    """A first step says little without what it is for."""
    later = advice.deeds[not advice.is_move :]
    return f'Better: "{advice.line}"' + "".join(f', on the way to "{it}"' for it in later[:1]) + "."


def _tally(outcomes: Sequence[tuple[Moment, str]], found: Debrief) -> str:
    counts = Counter(it for _, it in outcomes)
    named = [f'"{it}" {how_often(n)}' for it, n in counts.most_common(MOST_KINDS)]
    rest = counts.total() - sum(n for _, n in counts.most_common(MOST_KINDS))
    times = _times([*dict(outcomes)], found)
    return ", ".join(named) + f" and {rest:,} more" * bool(rest) + f", at {times}"


def _times(moments: Sequence[Moment], found: Debrief) -> str:
    """An episode is named only once."""
    games = []
    for _, (first, *later) in groupby(moments[:MOST_TIMES], lambda it: it.episode):
        games.append(", ".join([clock(first, found), *(clock_face(int(it.t)) for it in later)]))
    return "; ".join(games) + " and later" * (len(moments) > MOST_TIMES)
