"""What happened, in a few sentences. Each states only what was counted, or what clearly holds."""

from collections.abc import Iterator, Sequence

import numpy as np

from review.core.stream import Indices
from review.replay.accounts import Account
from review.replay.learning import LEAST_PERCEPTS
from review.replay.log import Log, counted, in_words, percent, shown

QUOTE = "\0"  # sets a log's own words apart in a sentence; `shown` leaves none in them


def tell(log: Log, accounts: Sequence[Account]) -> list[str]:
    """Return the paragraphs."""
    paragraphs = [*_extent(log), *_frequencies(log)], _foresight(log, accounts)
    return [" ".join(sentences) for sentences in paragraphs]


def _quoted(text: str) -> str:
    return f"{QUOTE}{text}{QUOTE}"


def _extent(log: Log) -> Iterator[str]:
    count, sizes = counted(len(log), log.noun), np.bincount(log.episodes)
    if (episodes := int(np.count_nonzero(sizes))) > 1:
        count += f" in {counted(episodes, log.episode_noun)}"
    if log.clock == "date":
        first, last = (
            log.time(int(row))[:10] for row in (log.micros.argmin(), log.micros.argmax())
        )
        count += f", from {first} to {last}" if first != last else f", on {first}"
    elif log.clock == "elapsed" and log.elapsed[-1] >= 0.1:
        count += f", over {in_words(log.elapsed[-1])}{' in all' * (episodes > 1)}"
    yield f"The log holds {count}."
    if episodes > 2:
        stops = np.cumsum(sizes := sizes[sizes > 0])
        median = f"The median {log.episode_noun} has {np.median(sizes):,g} of them"
        length = float(np.median(log.elapsed[stops - 1] - log.elapsed[stops - sizes]))
        timed = log.clock != "none" and length >= 0.1
        yield f"{median}, and the median length is {in_words(length)}." if timed else f"{median}."


def _frequencies(log: Log) -> Iterator[str]:
    heads, names = log.heads
    if log.own.any():
        who = _quoted(shown(*log.players)) if len(log.players) == 1 else "The players"
        yield f"{who} gave {counted(int(log.own.sum()), 'command')}{_extremes(log, heads[log.own])}."
    events = heads[np.array([kind == "E" for kind, _ in names])[heads]]
    if log.noun == "percept" and len(events):
        yield f"There {'was' if len(events) == 1 else 'were'} {counted(len(events), 'event')}{_extremes(log, events)}."
    elif not log.own.any():
        yield f"They have {counted(len(np.unique(heads)), 'name')}{_extremes(log, heads)}."


def _extremes(log: Log, heads: Indices) -> str:
    """Name the commonest and the rarest, as the end of a sentence."""
    found, counts = np.unique(heads, return_counts=True)

    def named(count: int) -> str:
        first, *others = found[counts == count]
        kind, name = log.heads[1][first]
        text = _quoted(shown(f"{kind} {name}" if kind in "+-" else name))
        times = {1: "once", 2: "twice"}.get(count, f"{count:,} times")
        if others:
            return f"{text} and {counted(len(others), 'other')} ({times} each)"
        return f"{text} ({times})"

    if counts.min() == counts.max():
        return f": {named(counts.max())}"
    return f": most often {named(counts.max())}, and least often {named(counts.min())}"


def _foresight(log: Log, accounts: Sequence[Account]) -> Iterator[str]:
    best, *others = sorted(accounts, key=lambda account: -account.scores["accuracy"])
    rest = [f"{_quoted(each.name)} {percent(each.scores['accuracy'])}" for each in others]
    listed = f"; {', '.join(rest[:-1])}{' and ' * (len(rest) > 1)}{rest[-1]}" if rest else ""
    name, learning = _quoted(best.name), best.learning
    yield (
        f"Starting from nothing, {name} foresaw {percent(best.scores['accuracy'])} of "
        f"{log.subject} as its first guess{listed}."
    )
    if learning is None:
        yield f"It takes at least {LEAST_PERCEPTS} of them to tell whether anything was learned."
        return
    name = name if others else "It"
    guessing = f"always guessing the commonest would get {percent(learning.base_rate)}"
    late = f"In the second half {name.replace('It', 'it') if not others else name} got {percent(learning.final)}"
    if not learning.has_skill:
        yield f"{late}, and {guessing}: there is no clear sign that it learned any more than that."
    elif learning.learned_by is None:
        yield f"{late}, where {guessing}. Its accuracy had not settled by halfway."
    else:
        span = log.span_before(int(log.world[learning.learned_by]))
        yield f"{late}, where {guessing}. It had made most of that gain after {span}."
