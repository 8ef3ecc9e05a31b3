"""What happened, in a few sentences. Each states only what was counted, or what clearly holds."""

from collections.abc import Iterator, Sequence

import numpy as np

from review.core.stream import Indices
from review.replay.accounts import Account
from review.replay.journey import Journey
from review.replay.log import Log, in_words, percent, shown
from review.replay.turns import Turn
from review.report.counting import LEAST_PERCEPTS, counted, how_often

QUOTE = "\0"  # sets a log's own words apart in a sentence; `shown` leaves none in them


def tell(
    log: Log, accounts: Sequence[Account], journey: Journey | None, turns: Sequence[Turn]
) -> list[str]:
    """Return the paragraphs."""
    happenings = [*_extent(log), *_frequencies(log), *_travels(journey), *_turn(log, turns)]
    paragraphs = happenings, _scores(log, accounts)
    return [" ".join(sentences) for sentences in paragraphs]


def _quoted(text: str) -> str:
    return f"{QUOTE}{text}{QUOTE}"


def _extent(log: Log) -> Iterator[str]:
    count, sizes = counted(len(log), log.noun), np.bincount(log.episodes)
    if (episodes := int(np.count_nonzero(sizes))) > 1:
        count += f" in {counted(episodes, log.episode_noun)}"
    if log.clock == "date":
        first = log.time(int(log.micros.argmin())).split()[0]
        last = log.time(int(log.micros.argmax())).split()[0]
        count += f", from {first} to {last}" if first != last else f", on {first}"
    elif log.clock == "elapsed" and log.elapsed[-1] >= 0.1:
        count += f", over {in_words(log.elapsed[-1])}{' in all' * (episodes > 1)}"
    yield f"The log holds {count}."
    if episodes > 2:
        stops = np.cumsum(sizes := sizes[sizes > 0])
        median = f"The median {log.episode_noun} has {np.median(sizes):,.10g} of them"
        length = float(np.median(log.elapsed[stops - 1] - log.elapsed[stops - sizes]))
        timed = log.clock != "none" and length >= 0.1
        yield f"{median}, and the median length is {in_words(length)}." if timed else f"{median}."


def _frequencies(log: Log) -> Iterator[str]:
    groups, heads = log.grouped(lambda words: words[:2])
    names = [shown(f"{kind} {name}" if kind in "+-" else name) for kind, name in heads]
    commands, events = groups[log.own], groups[log.kinds == "E"]
    if len(commands):
        who = _quoted(shown(*log.players)) if len(log.players) == 1 else "The players"
        yield f"{who} gave {counted(len(commands), 'command')}: {_extremes(commands, names)}."
    if 0 < len(events) < len(log):
        there = "There was" if len(events) == 1 else "There were"
        yield f"{there} {counted(len(events), 'event')}: {_extremes(events, names)}."
    elif not len(commands):
        have = f"{log.noun}s have" if len(log) > 1 else f"{log.noun} has"
        yield f"The {have} {counted(len(np.unique(groups)), 'name')}: {_extremes(groups, names)}."


def _extremes(groups: Indices, names: Sequence[str]) -> str:
    """Name the commonest and the rarest."""
    found, counts = np.unique(groups, return_counts=True)

    def named(count: int) -> str:
        first, *others = (_quoted(names[group]) for group in found[counts == count])
        times = how_often(count)
        if others:
            rest = others[0] if len(others) == 1 else f"{len(others):,} others"
            return f"{first} and {rest} ({times} each)"
        return f"{first} ({times})"

    if counts.min() == counts.max():
        return named(counts.max())
    return f"most often {named(counts.max())}, and least often {named(counts.min())}"


def _travels(journey: Journey | None) -> Iterator[str]:
    if journey:
        visits = _extremes(np.array(journey.visits), journey.names)
        yield f"There were {len(journey.names):,} places visited: {visits}."


def _turn(log: Log, turns: Sequence[Turn]) -> Iterator[str]:
    for turn in turns[:1]:
        before = f"had come {how_often(turn.before)}" if turn.before else "had never come"
        yield (
            f"The sharpest turn was after {log.span_before(turn.row)}: {_quoted(turn.text)} "
            f"{before}, and then it came {how_often(turn.since)}."
        )


def _scores(log: Log, accounts: Sequence[Account]) -> Iterator[str]:
    best, *others = sorted(accounts, key=lambda account: -account.scores["accuracy"])
    name, learning = _quoted(best.name), best.learning
    rest = [f"{percent(each.scores['accuracy'])} for {_quoted(each.name)}" for each in others]
    against = " and ".join(filter(None, (", ".join(rest[:-1]), *rest[-1:])))
    if not best.scores["accuracy"]:
        yield f"No model foresaw any of {log.subject} with its first guess."
        return
    yield (
        f"Starting from nothing, {name} foresaw {percent(best.scores['accuracy'])} of "
        f"{log.subject} with its first guess{', against ' * bool(rest)}{against}."
    )
    if learning is None:
        yield f"It takes at least {LEAST_PERCEPTS} of them to tell whether anything was learned."
        return
    yield (
        f"In the second half {name} got {percent(learning.final)}, where always guessing the "
        f"commonest would get {percent(learning.base_rate)}."
    )
    if not learning.has_skill:
        yield "So there is no clear sign that it learned anything more."
    elif best.learned_at is None:
        yield "Its accuracy did not settle within the first third of the log."
    else:
        yield f"It had learned most of that after {log.span_before(best.learned_at)}."
