"""One future of a game in which the player waits: its learned rules, rolled forward."""

from collections import Counter, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, count, pairwise
from math import inf
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import spelled
from review.foresight.rollouts.attempts import Attempts, NoGroundError, is_refused
from review.foresight.rollouts.lifetimes import Spell
from review.foresight.rollouts.precedents import HERE, MOST_OUTLASTED, Wait
from review.foresight.rollouts.present import Present
from review.foresight.rollouts.situation import Effects, filled, renamed
from review.foresight.rollouts.spells import CARRIED, Subject
from review.worldmodel.places import is_passing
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
        self._spell_ends: dict[tuple[Subject, Spell], tuple[float, Effects]] = {}
        self._outlasted = Counter[Fact]()
        self._quiet = self._now.t  # until when all that came in view is known
        self._attempt: Fact = ("", ())  # the latest
        self._room = 0  # for more percepts, or turns that show none
        self._is_over = self.is_cut = self.has_failed = False

    def after(
        self, steps: Sequence[Step], end: float, longest: int
    ) -> Iterator[tuple[float, Effect]]:
        """Take these steps, and yield what the player perceives from the last until the end."""
        self._room = longest
        for step, following in pairwise(steps):
            deque(chain(self._suppose(step), self._until(following.t - TOGETHER)), 0)
        yield from self._suppose(steps[-1])
        if end > steps[-1].t:
            yield from self._until(end)

    def _suppose(self, step: Step) -> Iterator[tuple[float, Effect]]:
        """Take a step as having happened, and yield what it brings beyond what it lists."""
        effects, attempt = list[Effect](), step.attempt
        if attempt and step.is_automatic and not step.effects:
            effects = self._blow(attempt)
        elif attempt and not step.is_automatic:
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
            spells = {it: self._spell_end(*it)[0] for it in self._present.spells.running().items()}
            t = min([*rings.values(), *waits.values(), *spells.values(), inf])
            self.is_cut = t <= end and self._room <= 0
            if t > end or self.is_cut:
                return
            if due := [it for it, at in rings.items() if at <= t + TOGETHER]:
                attempt, effects = None, self._ring_all(due, t)
            elif over := [it for it, at in spells.items() if at == t]:
                attempt, effects = self._end_spell(*over[0])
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
            then = self._named(timer.effects(words))
            # One whose conditions go on holding does not ring twice.
            self._rings[(timer, words), since] = inf
            if place == now.place:
                effects += then
                continue
            present.happen_in(place, then, t)
            if t >= self._quiet:
                effects += (it for it in then if self._precedents.is_heard(it, now.place))
        for sign in dict.fromkeys(effects):
            for place, more in self._precedents.side_effects(sign):
                effects += more if place == now.place else ()
        return [*dict.fromkeys(effects)]

    def _spell_end(self, subject: Subject, spell: Spell) -> tuple[float, Effects]:
        """Draw when and how it ends, given that it had not when its place was last seen."""
        if (subject, spell) not in self._spell_ends:
            spells, since = self._present.spells, self._random.uniform(spell.earliest, spell.latest)
            age = max(spells.last_seen(subject.place) - since, 0)
            seconds, effects = spells.lifetimes.survival(spell.sort).draw(age, self._random)
            self._spell_ends[subject, spell] = since + seconds, effects
        return self._spell_ends[subject, spell]

    def _end_spell(self, subject: Subject, spell: Spell) -> tuple[Fact | None, list[Effect]]:
        (t, effects), (place, word, is_vacancy) = self._spell_ends[subject, spell], subject
        self._spell_ends[subject, spell] = inf, ()
        if self._present.is_foretold(subject):
            return None, []
        attempt, rest = self._anew(filled(effects, (f"?{word}" if is_vacancy else word,)))
        is_heard = all(kind == "E" for kind, _ in effects) and t >= self._quiet
        if is_heard or place in (self._now.place, CARRIED):
            return attempt, rest
        self._present.happen_in(place, self._named(rest), t)
        return None, []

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
        now, effects = self._now, self._named(self._with_a_way(step.effects))
        place = now.destination(effects)
        if place and now.scenery and not any(now.is_scenery(it) for _, it in listed):
            if place not in now.away:
                raise NoGroundError(("A", self._attempt), f"the log never shows {spelled(place)}")
            for word in self._present.spells.in_doubt(place):
                reason = f"{word} has changed out of sight after such commands, by no known rule"
                raise NoGroundError(("A", self._attempt), reason)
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

    def _named(self, effects: Sequence[Effect]) -> list[Effect]:
        """Name each new thing after its kind."""
        names: dict[str, str] = {}
        for kind, (name, args) in effects:
            if kind == "+" and len(args) == 1 and args[0][:1] == "?":
                names.setdefault(args[0], name)
        unknown = (it for _, (_, args) in effects for it in args if it[:1] == "?")
        names = {
            it: f"{names.get(it, 'new')}{next(self._serials)}" for it in dict.fromkeys(unknown)
        }
        return [*renamed(effects, names)] if names else [*effects]
