"""Follows a game step by step, whether the steps are real or imagined."""

from collections.abc import Sequence
from copy import copy
from typing import Self

from mudserver.rules.facts import Fact, Facts
from review.foresight.rollouts.alarms import LASTING, Alarm, Alarms, have_rung, keep_up, set_off
from review.foresight.rollouts.attempts import is_refused
from review.foresight.rollouts.precedents import Precedents
from review.foresight.rollouts.situation import Situation, change
from review.worldmodel.places import Place
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import USED_UP
from review.worldmodel.simulation import Compiled, Firing
from review.worldmodel.steps import Effect, Step


class Present:
    def __init__(self, book: Rulebook) -> None:
        self.now, self.precedents = Situation(book.setting.scene), Precedents(book.timers)
        self.alarms: Alarms = {}
        self._timers = [(it.cue, Compiled(rule)) for it in book.timers for rule in it.rules]
        self._remote = [*book.remote.rules()]

    def copy(self) -> Self:
        other = copy(self)
        other.now, other.alarms = self.now.copy(), self.alarms.copy()
        return other

    def perceive(self, step: Step, learning: bool, timing: bool) -> None:
        """Take a real step. Timers are costly to follow, and matter only near the end of a log."""
        if step.is_opening:
            self.now.begin()
            self.alarms.clear()
        if learning:
            self.precedents.note(step, self.now)
        self._settle(step.t)
        origin = self.now.place
        self.take(step, learning, timing)
        if self.now.place != origin:
            self.now.note_move(step, origin)

    def take(self, step: Step, learning: bool = False, timing: bool = True) -> list[Effect]:
        """Apply it, and return those of its effects that show."""
        now, origin, attempt = self.now, self.now.place, step.attempt
        events = [fact for kind, fact in step.effects if kind == "E"]
        worked = attempt and step.is_command and not is_refused(attempt, step.effects)
        command = attempt if worked else None
        moves = now.destination(step.effects) is not None
        # What goes out of view has not ended.
        real = [it for it in step.effects if not (moves and now.is_scenery(it[1]))]
        gone = (args[0] for _, (name, args) in real if name == USED_UP)
        real += [("-", it) for word in gone for it in now.about(word)]
        begun = [*set_off(self._timers, now.facts, command, real)] if timing else []
        effects = now.apply(step.t, step.effects)
        self.precedents.follow(now, effects, learning)
        self.precedents.blows.count(step, effects, now)
        if not timing or (step.is_automatic and len(effects) == 1):  # most blows change nothing
            return effects
        for firing in have_rung(self.alarms, now.place, effects):
            del self.alarms[firing]
        begun += set_off(self._timers, now.facts, None, real)
        self.alarms |= {firing: Alarm(step.t, origin, sort) for firing, sort in begun}
        self._keep_up(now.place, now.facts, effects, step.t)
        if moves and origin:
            self._keep_up(origin, now.seen_from(origin), (), step.t)
        self._act_at_a_distance(command, events)
        return effects

    def happen_in(self, place: Place, effects: Sequence[Effect], t: float) -> None:
        """Believe that another place has changed."""
        facts, was = self.now.seen_from(place), self.now.away.get(place, ())
        done = change(facts, effects)
        kept = [*(it for it in was if it in facts.held), *(it for kind, it in done if kind == "+")]
        self.now.away[place] = tuple(kept)
        begun = set_off(self._timers, facts, None, done)
        self.alarms |= {firing: Alarm(t, place, sort) for firing, sort in begun}
        self._keep_up(place, facts, done, t)

    def _settle(self, t: float) -> None:
        """Believe what must have come out of sight by now. New things are left to each future."""
        for (timer, words), (since, place, _) in [*self.alarms.items()]:
            if place != self.now.place and (due := since + (timer.rule.within or 0)) <= t:
                then = timer.effects(words)
                is_plain = not any(it[:1] == "?" for _, (_, args) in then for it in args)
                if is_plain and (timer, words) in self.alarms:
                    del self.alarms[timer, words]
                    self.happen_in(place, then, due)

    def _act_at_a_distance(self, command: Fact | None, events: list[Fact]) -> None:
        away, t = self.now.away, self.now.t
        for rule in self._remote:
            if command == (rule.on[1], rule.on[2:]):
                ((kind, name, *args),) = rule.then
                for place in [it for it in away if any(args[:1] == [*f[1][:1]] for f in away[it])]:
                    self.happen_in(place, [(kind, (name, tuple(args)))], t)
        for event in events:
            for place, effects in self.precedents.side_effects(event):
                if place in away:
                    self.happen_in(place, [it for it in effects if self.now.is_scenery(it[1])], t)

    def _keep_up(self, place: Place, facts: Facts, effects: Sequence[Effect], t: float) -> None:
        new = Alarm(t, place, LASTING[place == self.now.place])
        keep_up(self.alarms, self._timers, facts, effects, new, self._is_held_off)

    def _is_held_off(self, firing: Firing) -> bool:
        """While blows are dealt, they alone change what blows change."""
        known, (timer, words) = self.precedents.blows, firing
        if timer.names.isdisjoint(known.bouts | known.worn):
            return False
        subjects = (it for _, (_, args) in timer.effects(words) for it in args[:1])
        return any(known.is_fighting(it, self.now) for it in subjects)
