"""The learned timers that are running, each with its words, its start and its place."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts
from review.worldmodel.places import Place
from review.worldmodel.simulation import Compiled, Firing, came
from review.worldmodel.steps import Effect
from review.worldmodel.waits import Cue

LASTING = ("holding", "presence")  # cues that must go on holding; the others only set a timer off


class Alarm(NamedTuple):
    since: float
    place: Place
    sort: str


Alarms = dict[Firing, Alarm]
Timers = Sequence[tuple[Cue, Compiled]]


def set_off(
    timers: Timers, facts: Facts, command: Fact | None, effects: Sequence[Effect]
) -> Iterator[tuple[Firing, str]]:
    """Yield what a step sets going by ending a fact, by its command or by an event."""
    names = {(kind, name) for kind, (name, _) in effects}
    for (sort, (name, *_)), timer in timers:
        if sort == "command" and command and command[0] == name:
            yield from (((timer, it), sort) for it in timer.match(facts, (SELF, *command[1])))
        elif ({"lacking": "-", "clock": "E"}.get(sort), name) in names:
            lacks = [("-", (it, tuple(args))) for it, *args in timer.rule.unless if it == name]
            if sort == "lacking" and lacks and not any(came([it], effects) for it in lacks):
                continue  # another door has opened
            found = timer.match(facts, (SELF,))
            yield from (((timer, it), sort) for it in found if timer.is_given(it, effects))


def keep_up(
    alarms: Alarms,
    timers: Timers,
    facts: Facts,
    effects: Sequence[Effect],
    new: Alarm,
    is_held_off: Callable[[Firing], bool],
) -> None:
    """Start and stop the timers of a place that run while their conditions hold.

    The sort of `new` is "presence" if the player is there.
    """
    running = {
        (timer, words): sort
        for (sort, _), timer in timers
        if sort in ("holding", new.sort)
        for words in timer.match(facts, (SELF,))
        if not is_held_off((timer, words))
    }
    for firing, alarm in [*alarms.items()]:
        is_lapsed = alarm.place == new.place and alarm.sort in LASTING and firing not in running
        if is_lapsed and (is_held_off(firing) or not _goes_on(firing, timers, facts)):
            del alarms[firing]
    for (timer, words), sort in running.items():
        if old := alarms.get((timer, words)):
            alarms[timer, words] = old._replace(place=new.place) if new.sort != "holding" else old
        elif not timer.supposes or timer.is_given(words, effects):
            alarms[timer, words] = new._replace(sort=sort)


def _goes_on(firing: Firing, timers: Timers, facts: Facts) -> bool:
    """Say whether its cue still holds. Its other conditions were learned of how a wait begins."""
    timer, words = firing
    sort, (name, *_) = next(cue for cue, it in timers if it is timer)
    cues = [it for it in timer.conditions(words) if it[0] == name]
    return sort == "holding" and bool(cues) and all(it in facts.held for it in cues)


def have_rung(alarms: Alarms, place: Place, effects: Sequence[Effect]) -> list[Firing]:
    """Return those whose work shows in a step, as when the player comes back to find it done."""
    rung = []
    for (timer, words), alarm in alarms.items():
        if alarm.place == place:
            then = timer.effects(words)
            signs = [it for it in then if it[0] == "+"] or [it for it in then if it[0] == "E"]
            rung += [(timer, words)] * bool(signs and came(signs, effects))
    return rung
