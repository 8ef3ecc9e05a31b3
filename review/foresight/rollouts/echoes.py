"""Events from afar that come a steady time after another, as a gate clangs after its lever.

No timer is learned for one, since what it tells of is out of sight.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule
from review.foresight.rollouts.reactions import MOST_OUTLASTED, Meetings, reaction
from review.worldmodel.delays import Seconds
from review.worldmodel.places import is_passing
from review.worldmodel.steps import Step, shape_of
from review.worldmodel.timers import Timer

OPENING: Fact = ("\0opening", ())  # an event that stands for a game's beginning
MOST_EVENTS = 20  # that are looked into, the commonest
APART = 1e7  # seconds between games, so that no delay spans two


def with_echoes(timers: list[Timer], steps: Sequence[Step]) -> list[Timer]:
    """Add a timer for each, in place of any that explains less by its own last coming."""
    times, alone, games = defaultdict[Fact, list[float]](list), set[Fact](), list[list[float]]()
    for step in steps:
        events = [fact for kind, fact in step.effects if kind == "E"]
        if step.is_opening or not games:
            zero = games[-1][1] + APART - step.t if games else 0.0
            games.append([zero + step.t] * 2)
            events.append(OPENING)
        games[-1][1] = zero + step.t
        for name, args in events:
            words = (f"?x{at}" if is_passing(it, ()) else it for at, it in enumerate(args))
            times[name, tuple(words)].append(zero + step.t)
        if not step.attempt and len(events) == len(step.effects):
            alone.update(it for it in events if it in times and SELF not in it[1])
    rules = (rule for timer in timers if timer.cue[0] != "clock" for rule in timer.rules)
    timed = {name for rule in rules for _, name, *_ in rule.then}
    untimed = [it for it in times if it in alone and it[0] not in timed]
    for event in sorted(untimed, key=lambda it: -len(times[it]))[:MOST_EVENTS]:
        echoes = [*_timers_of(event, times, np.array(games))]
        rivals = [it for it in timers if ("E", event[0], *event[1]) in it.rules[0].then]
        if sum(it.bits for it in echoes) > sum(it.bits for it in rivals):
            timers = [*(it for it in timers if it not in rivals), *echoes]
    return timers


def _timers_of(event: Fact, times: dict[Fact, list[float]], games: Seconds) -> Iterator[Timer]:
    """Take the cause that explains it best, and then any that explains most of the rest."""
    heard = np.array(times[event])
    longest = MOST_OUTLASTED * float(np.diff(games).sum()) / len(heard)
    while True:
        causes = {
            cause: Meetings(np.array(starts), heard, games)
            for cause, starts in times.items()
            if cause != event and len(heard) <= 2 * len(starts) <= 4 * len(times[event])
        }
        delays = {it: delay for it in causes if (delay := reaction([causes[it]], longest))}
        if not delays:
            return
        least, most, bits = delays[cause := max(delays, key=lambda it: delays[it].bits)]
        given, then = (("E", name, *args) for name, args in (cause, event))
        rule = Rule(given=(given,), then=(then,), after=least, within=most)
        yield Timer(("clock", shape_of(cause)), [rule], bits, set(), frozenset(), None)
        heard = heard[~causes[cause].follow(least, most)]
