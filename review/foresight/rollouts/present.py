"""Follows a game step by step, whether the steps are real or imagined."""

from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from itertools import count
from typing import Self

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts
from review.foresight.rollouts.alarms import LASTING, Alarm, Alarms, have_rung, keep_up, set_off
from review.foresight.rollouts.attempts import is_refused
from review.foresight.rollouts.beats import BLUR
from review.foresight.rollouts.echoes import OPENING, with_echoes
from review.foresight.rollouts.lifetimes import Lifetimes
from review.foresight.rollouts.precedents import Precedents
from review.foresight.rollouts.situation import Situation, change, named
from review.foresight.rollouts.spells import Spells, Subject
from review.worldmodel.outcomes import SURE
from review.worldmodel.places import Place
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import USED_UP
from review.worldmodel.simulation import Compiled, Firing
from review.worldmodel.steps import Effect, Step


class Present:
    def __init__(self, book: Rulebook, scenery: set[str], learned: Sequence[Step]) -> None:
        # An event that often fails to come round again has another cause than its last coming.
        timers = [it for it in book.timers if it.cue[0] != "clock" or it.rules[0].chance >= SURE]
        timers = with_echoes(timers, learned)
        self.now, self.precedents = Situation(book.setting.scene, scenery), Precedents(timers)
        self.spells = Spells(Lifetimes(timers, self.precedents.is_side_effect))
        self.alarms: Alarms = {}
        self._timers = [(it.cue, Compiled(rule)) for it in timers for rule in it.rules]
        self._remote = [*book.remote.rules()]
        self._is_timing = True
        self._serials = (f"0{it}" for it in count())  # for things that have only been heard

    def copy(self) -> Self:
        other = copy(self)
        other.now, other.alarms = self.now.copy(), self.alarms.copy()
        other.spells, other._is_timing = self.spells.copy(), True
        return other

    def perceive(self, step: Step, learning: bool, timing: bool) -> None:
        """Take a real step. Timers are costly to follow, and matter only near the end of a log."""
        if step.is_opening:
            self.now.begin(step.t)
            self.spells.begin(self.now)
            begun = set_off(self._timers, self.now.facts, None, [("E", OPENING)])
            self.alarms = {firing: Alarm(step.t, (), sort) for firing, sort in begun}
        self.spells.is_learning, self._is_timing = learning, timing
        self.precedents.note(step, self.now, learning)
        self._settle(step.t)
        if not step.attempt and [kind for kind, _ in step.effects] == ["E"]:
            self._hear(step.effects[0], step.t)
        origin = self.now.place
        self._apply(step, learning)
        if self.now.place != origin:
            self.now.note_move(step, origin)
        self.spells.follow(self.now, step, origin)

    def take(self, step: Step) -> list[Effect]:
        """Take an imagined step, and return those of its effects that show."""
        origin = self.now.place
        effects = self._apply(step, learning=False)
        self.spells.follow(self.now, replace(step, effects=effects), origin)
        return effects

    def _apply(self, step: Step, learning: bool) -> list[Effect]:
        now, origin, attempt, timing = self.now, self.now.place, step.attempt, self._is_timing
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
        self._act_at_a_distance(command, effects)
        if not timing or (step.is_automatic and len(effects) == 1):  # most blows change nothing
            return effects
        for firing in have_rung(self.alarms, now.place, effects):
            del self.alarms[firing]
        begun += set_off(self._timers, now.facts, None, real)
        self.alarms |= {it: Alarm(step.t, self._site(it) or origin, sort) for it, sort in begun}
        for firing in [*filter(self._comes_along, self.alarms)] if moves else ():
            self.alarms[firing] = self.alarms[firing]._replace(place=now.place)
        self._keep_up(now.place, now.facts, effects, step.t)
        if moves and origin:
            self._keep_up(origin, now.seen_from(origin), (), step.t)
        return effects

    def _comes_along(self, firing: Firing) -> bool:
        """Say whether a timer that has been set off will show wherever the player is."""
        sort = self.alarms[firing].sort
        changes = [fact for kind, fact in firing[0].effects(firing[1]) if kind != "E"]
        is_local = not changes or any(it[0] == USED_UP or self.now.is_scenery(it) for it in changes)
        return sort == "clock" or not (is_local or sort in LASTING)

    def _site(self, firing: Firing) -> Place | None:
        """Return the other place in which it makes a thing, if it does."""
        made = (args for kind, (_, args) in firing[0].effects(firing[1]) if kind == "+")
        places = (args[1:] for args in made if args and args[0][:1] == "?")
        return next((it for it in places if it in self.now.away), None)

    def happen_in(self, place: Place, effects: Sequence[Effect], t: float) -> None:
        """Believe that another place has changed."""
        facts, was = self.now.seen_from(place), self.now.away.get(place, ())
        done = change(facts, effects)
        kept = [*(it for it in was if it in facts.held), *(it for kind, it in done if kind == "+")]
        self.now.away[place] = tuple(kept)
        self.spells.believe(self.now, place, effects, t)
        if self._is_timing:
            begun = set_off(self._timers, facts, None, done)
            self.alarms |= {firing: Alarm(t, place, sort) for firing, sort in begun}
            self._keep_up(place, facts, done, t)

    def forget(self, place: Place, things: Iterable[str], t: float) -> None:
        """Believe no longer that they are in that other place."""
        if gone := [("-", (USED_UP, (it,))) for it in things]:
            self.happen_in(place, gone, t)

    def forget_borne(self, vacancy: Subject, first_tick: float) -> None:
        """What other games had there by then, a beat bore, and it will bear others in this."""
        now, place = self.now, vacancy.place
        if now.began + now.soonest.get(place, 0) >= first_tick:
            borne = (it.word for it in self.spells.unseen(place) if it.source() == vacancy)
            self.forget(place, borne, now.began)

    def is_foretold(self, subject: Subject) -> bool:
        """Say whether a timer or a fight has it in hand, so that its spell counts for nothing."""
        for (timer, words), alarm in self.alarms.items():
            for kind, (name, args) in timer.effects(words):
                if subject.is_vacancy:
                    if (kind, name, alarm.place) == ("+", subject.word, subject.place):
                        return True
                elif kind != "E" and args[:1] == (subject.word,):
                    return True
        return self.precedents.blows.is_fighting(subject.word, self.now)

    def _settle(self, t: float) -> None:
        """Believe what must have come out of sight by now. New things are left to each future."""
        for (timer, words), (since, place, _) in [*self.alarms.items()]:
            if place != self.now.place and (due := since + (timer.rule.within or 0)) <= t:
                then = timer.effects(words)
                is_plain = not any(it[:1] == "?" for _, (_, args) in then for it in args)
                if is_plain and (timer, words) in self.alarms:
                    del self.alarms[timer, words]
                    self.happen_in(place, then, due)

    def _hear(self, event: Effect, t: float) -> None:
        """Believe in what a timer makes out of sight, if its bell is heard when it is due."""
        timers = (it for (sort, _), it in self._timers if sort == "holding")
        for timer in (it for it in timers if event[1][0] in it.names):
            least, most = timer.rule.after - BLUR, (timer.rule.within or 0) + BLUR
            for place in [*self.now.away]:
                spells = self.spells.of(place)
                if not (due := {it for it in spells if least <= t - spells[it].latest <= most}):
                    continue
                for words in [*timer.match(self.now.seen_from(place), (SELF,))]:
                    if event in (then := timer.effects(words)) and due.intersection(words):
                        self.happen_in(place, named(then, self._serials), t)

    def _act_at_a_distance(self, command: Fact | None, signs: list[Effect]) -> None:
        away, t = self.now.away, self.now.t
        for rule in self._remote:
            if command == (rule.on[1], rule.on[2:]):
                ((kind, name, *args),) = rule.then
                effect = kind, (name, tuple(args))
                for place, facts in [*away.items()]:
                    subjects = {*place, *(word for _, its in facts for word in its[:1])}
                    # A command that is given in every long absence only seems to do a timer's work.
                    is_timed = self.precedents.is_side_effect
                    if subjects.intersection(args[:1]) and not is_timed(place, effect):
                        self.happen_in(place, [effect], t)
                        self.now.disturbed |= {place}
        for sign in signs:
            for place, effects in self.precedents.side_effects(sign):
                if place in away and (more := [it for it in effects if self.now.is_scenery(it[1])]):
                    self.happen_in(place, more, t)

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
