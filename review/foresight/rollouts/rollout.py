"""One future of a game in which the player waits: its learned rules, rolled forward."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import count
from math import inf
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import spelled
from review.foresight.rollouts.attempts import Attempts, NoGroundError, is_refused
from review.foresight.rollouts.endings import Endings, Unsure
from review.foresight.rollouts.precedents import HERE, Wait
from review.foresight.rollouts.present import Present
from review.foresight.rollouts.reactions import MOST_OUTLASTED
from review.foresight.rollouts.situation import Effects, filled, named, renamed
from review.foresight.rollouts.spells import CARRIED, Subject
from review.worldmodel.places import Place, is_passing
from review.worldmodel.scene import GOAL, WIN
from review.worldmodel.simulation import Firing
from review.worldmodel.steps import Effect, Step, without_player

LOSS: Effect = ("E", ("lose", (SELF,)))
TOGETHER = 1e-4  # seconds, within which timers ring as one


class Rollout:
    def __init__(self, present: Present, attempts: Attempts, random: Random, serial: int) -> None:
        self._present, self._attempts, self._random = present.copy(), attempts, random
        self._now, self._precedents = self._present.now, present.precedents
        self._serials = count(serial)
        self._rings: dict[tuple[Firing, float], float] = {}
        self._waits: dict[Hashable, Wait] = {}
        self._endings = Endings(self._present, random)
        self._outlasted = Counter[Fact]()
        self._quiet = self._now.t  # until when all that came in view is known
        self._attempt: Fact = ("", ())  # the latest
        self._room = 0  # for more percepts, or turns that show none
        self.unsure: list[Unsure] = []
        self._is_over = self.is_cut = self.has_failed = False

    def after(
        self, steps: Sequence[Step], end: float, longest: int
    ) -> Iterator[tuple[float, Effect]]:
        """Take these steps, and yield what the player perceives from the last until the end."""
        self._room, endings = longest, self._endings
        # What was really perceived is whole, once something is supposed to follow it.
        came = [*self._suppose(steps[0], bool(steps[0].effects and steps[1:]))]
        endings.start_beats()
        for step in steps[1:]:
            deque(self._until(step.t - TOGETHER), 0)
            if step.attempt and not step.effects:
                endings.check_settled(step.attempt, step.t)
                if self.unsure:
                    raise NoGroundError(("A", step.attempt), self.unsure[0].reason)
            came = [*self._suppose(step)]
        yield from came
        if end <= steps[-1].t:
            return
        yield from self._until(end)
        if not (self._is_over or self.is_cut):
            for effects, reason in endings.unsure(end):
                self.unsure.append(Unsure((*named(effects, self._serials),), reason))
            endings.check_lasting(end)

    def _suppose(self, step: Step, is_whole: bool = False) -> Iterator[tuple[float, Effect]]:
        """Take a step as having happened, and yield what it brings beyond what it lists."""
        effects, attempt = list[Effect](), step.attempt
        if attempt and step.is_automatic and not step.effects:
            effects = self._blow(attempt)
        elif attempt and not (step.is_automatic or is_whole):
            effects = self._attempts.outcome(step, self._now, self._random)
        self._quiet = step.t
        self.has_failed = bool(attempt and is_refused(attempt, effects))
        for effect in self._take(replace(step, effects=[*step.effects, *effects]), step.effects):
            if effect not in step.effects:
                yield step.t, effect

    def _until(self, end: float) -> Iterator[tuple[float, Effect]]:
        """Yield all that the player perceives by then."""
        now, alarms = self._now, self._present.alarms
        while not self._is_over:
            rings = {it: self._ring(it) for it in alarms}
            cues = (it for it, (sort, _) in now.waits.items() if sort in self._precedents.fruitful)
            waits = {it: now.waits[it][1] + self._wait(it).seconds for it in cues}
            spells = self._endings.due()
            t = min([*rings.values(), *waits.values(), *spells.values(), inf])
            self.is_cut = t <= end and self._room <= 0
            if t > end or self.is_cut:
                return
            if due := [it for it, at in rings.items() if at <= t + TOGETHER]:
                attempt, effects = None, self._ring_all(due, t)
            elif over := [it for it, at in spells.items() if at == t]:
                attempt, effects = self._end_spell(over[0], t)
            else:
                attempt, effects = self._end_wait(min(waits, key=waits.__getitem__), t)
            t = max(t, now.t)
            if attempt:
                yield t, ("A", attempt)
            is_blow = bool(attempt and not effects)
            effects = self._blow(attempt) if attempt and is_blow else effects
            self._room -= 1 + len(effects)
            if effects:
                step = Step(0, t, attempt, effects, is_automatic=is_blow)
                yield from ((t, it) for it in self._take(step))

    def _ring(self, firing: Firing) -> float:
        """Draw when it rings, if ever, given that it has not been seen to."""
        rule, (since, place, _) = firing[0].rule, self._present.alarms[firing]
        if (firing, since) not in self._rings:
            least, most = rule.after, rule.within or 0.0
            age = self._quiet - since - TOGETHER if place == self._now.place else 0.0
            left = (age <= most) * (1 if age <= least else (most - age) / (most - least or 1))
            comes = self._random.random() * (1 - rule.chance * (1 - left)) < rule.chance * left
            delay = self._random.uniform(max(least, age), most)
            self._rings[firing, since] = since + delay if comes else inf
        return self._rings[firing, since]

    def _ring_all(self, due: list[Firing], t: float) -> list[Effect]:
        present, now, effects = self._present, self._now, list[Effect]()
        for (timer, words), (since, place, _) in [(it, present.alarms[it]) for it in due]:
            then = named(timer.effects(words), self._serials)
            # One whose conditions go on holding does not ring twice.
            self._rings[(timer, words), since] = inf
            if place == now.place:
                effects += then
                continue
            present.happen_in(place, then, t)
            if t >= self._quiet:
                effects += (it for it in then if self._precedents.is_heard(it, now.place))
        beside = [
            it for sign in dict.fromkeys(effects) for it in self._precedents.side_effects(sign)
        ]
        for place, more in beside:
            # What ends a state has only ever come in that state.
            ends = [fact in now.facts.held for kind, fact in more if kind == "-"]
            effects += more if place == now.place and (any(ends) or not ends) else ()
        for place, more in beside:  # a player who is moved by them finds them done
            if place in now.away and place == now.destination(effects):
                present.happen_in(place, [it for it in more if now.is_scenery(it[1])], t)
        return [*dict.fromkeys(effects)]

    def _end_spell(self, subject: Subject, t: float) -> tuple[Fact | None, list[Effect]]:
        attempt, rest = self._anew(self._endings.take(subject))
        if not rest or subject.place in (self._now.place, CARRIED):
            return attempt, rest
        if any(kind != "E" for kind, _ in rest):
            self._present.happen_in(subject.place, named(rest, self._serials), t)
        is_heard = self._present.spells.lifetimes.is_heard
        return None, [it for it in rest if is_heard(it) and t >= self._quiet]

    def _wait(self, cue: Fact) -> Wait:
        sort, since = self._now.waits[cue]
        if (key := (cue, sort, since)) not in self._waits:
            self._waits[key] = self._precedents.draw(sort, self._now.t - since, self._random)
        return self._waits[key]

    def _end_wait(self, cue: Fact, t: float) -> tuple[Fact | None, list[Effect]]:
        effects, now = filled(self._wait(cue).effects, cue[1]), self._now
        now.waits[cue] = now.waits[cue][0], t
        self._outlasted[cue] = 0 if effects or cue == HERE else self._outlasted[cue] + 1
        if self._outlasted[cue] == MOST_OUTLASTED:
            raise NoGroundError(("+", cue), "the log never shows it for nearly so long")
        return self._anew(effects)

    def _anew(self, effects: Effects) -> tuple[Fact | None, list[Effect]]:
        """Return a precedent's attempt and its effects, in which each new thing is another."""
        now = self._now
        new = (args[0] for kind, (_, args) in effects if kind == "+" and len(args) == 1)
        known, place = now.facts.mentions, now.destination(effects) or ()
        names = {it: f"?{it}" for it in new if it not in known and is_passing(it, place)}
        attempts = [fact for kind, fact in renamed(effects, names) if kind == "A"]
        rest = [it for it in renamed(effects, names) if it[0] != "A"]
        return next(iter(attempts), None), rest

    def _blow(self, attempt: Fact) -> list[Effect]:
        if (effects := self._precedents.blows.draw(attempt, self._now, self._random)) is None:
            raise NoGroundError(("A", attempt), "the log has none like it between such things")
        return [*effects, *self._attempts.consequences(attempt, effects, self._now)]

    def _take(self, step: Step, listed: Sequence[Effect] = ()) -> list[Effect]:
        self._attempt = step.attempt or self._attempt
        now, effects = self._now, named(self._with_a_way(step.effects), self._serials)
        place = now.destination(effects)
        if place and now.scenery and not any(now.is_scenery(it) for _, it in listed):
            if place not in now.away:
                raise NoGroundError(("A", self._attempt), f"the log never shows {spelled(place)}")
            for word in self._present.spells.in_doubt(place):
                reason = f"{word} has changed out of sight after such commands, by no known rule"
                raise NoGroundError(("A", self._attempt), reason)
            self._withhold(place, step.t)
            after = now.copy()  # what is dropped on the way stays behind
            after.apply(step.t, [it for it in effects if not now.is_place(it[1])])
            here, there = after.local(), now.away[place]
            effects += [("-", it) for it in here if it not in there] + [("+", it) for it in there]
        effects = self._present.take(replace(step, effects=effects))
        # No rule tells of a win that the goals explain.
        goals = [(args[0], args[1:]) for name, args in now.facts.held if name == GOAL and args]
        if goals and all(it in now.facts.held for it in goals) and WIN not in effects:
            effects.append(WIN)
        self._is_over |= WIN in effects or LOSS in effects
        return effects

    def _withhold(self, place: Place, t: float) -> None:
        """Leave out of a place what may not be there as it was believed to be."""
        for word, reason in [*self._endings.unknown(place, t)]:
            facts = (it for it in self._now.away[place] if it[1][:1] == (word,))
            self.unsure.append(Unsure(tuple(("+", it) for it in facts), reason))
            self._present.forget(place, [word], t)

    def _with_a_way(self, effects: Sequence[Effect]) -> Sequence[Effect]:
        """Send a move to a place that no rule foretells along any way out."""
        place = self._now.destination(effects)
        if not (place and place[0].startswith("?")):
            return effects
        if not (ways := self._attempts.chart.get(self._now.place)):
            raise NoGroundError(("A", self._attempt), "the log shows no way out of this place")
        command = self._random.choice([*ways])
        told = (it for kind, (_, args) in effects if kind == "E" for it in args if it[:1] == "?")
        names = dict(zip(told, without_player(command), strict=False))
        return renamed(effects, names | dict(zip(place, ways[command].to, strict=False)))
