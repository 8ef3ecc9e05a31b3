"""Chooses the next trial: one at hand, or a better one that is worth the way there."""

from collections import Counter
from collections.abc import Hashable, Iterator, Sequence
from heapq import nlargest
from itertools import chain, product
from random import Random
from typing import NamedTuple

from review.foresight.planner.curiosity import SECOND_LOOK, name_of
from review.foresight.planner.features import Feature, levels
from review.foresight.planner.operators import MILESTONES, Condition, Operator, holds
from review.foresight.planner.plans import Plan, Plans
from review.foresight.planner.situation import (
    ANY,
    BARE,
    LOCAL,
    OWN,
    THING,
    Fact,
    Place,
    Subject,
    alike,
    at,
)
from review.foresight.planner.steps import PAUSE, WAIT

SAMPLED = 80  # trials elsewhere that are drawn at a time
GOALS = 24  # the best of them, which a search chooses among
WORTH_LEAVING = 1.3  # times the value of the best trial at hand
LOOK_AROUND_CHANCE = 0.1  # of weighing trials elsewhere while those at hand are still good
# A journey serves for several trials. So the search takes each to last this many commands, which
# makes the journey count for less.
TRIALS_A_VISIT = 3.3
RETRY_AFTER = 1000  # commands, after which a trial that could not be made gets another chance
ADDRESS_WORTH = 0.1  # the value of a first trial at a place that something held names
HOARD_WORTH = 3.0  # what one more kind of thing in hand is worth, in trials


class Trial(NamedTuple):
    value: float
    verb: str
    subject: Subject
    place: Place | None  # None for wherever the subject is
    under: tuple[Feature, ...] = ()  # what to bring about first


class Trials:
    def __init__(self, plans: Plans) -> None:
        self._plans, self._knowledge = plans, plans.knowledge
        self._curiosity = plans.knowledge.curiosity
        self._pursued: Counter[Hashable] = Counter()  # how often it has set out for each trial
        self._known_limits: set[tuple[str, Condition]] = set()
        self._retry_at = 0
        self.prospect = 0.0  # what trials elsewhere were last worth, allowing for the way

    def at_hand(self, verbs: Sequence[str], random: Random) -> Operator:
        """Return the best trial that is safe to make now, or else the least."""
        knowledge, value = self._knowledge, self._curiosity.value
        situation = knowledge.situation
        now, place = self._curiosity.circumstance(situation.place), situation.place
        subjects = {each.key: each for each in (BARE, *situation.subjects.values())}.values()
        ready = [verb for verb in verbs if holds(self._readiness(verb), situation.facts)]
        trials = [
            Trial(value(verb, subject, place, now), verb, subject, place)
            for verb in ready or verbs
            for subject in ((BARE,) if verb in knowledge.vocabulary.intransitive else subjects)
        ]
        random.shuffle(trials)
        trials.sort(key=lambda trial: -trial.value)
        safe = (each for each in trials if knowledge.is_safe((each.verb, *each.subject.label)))
        return self._as_goal(next(safe, trials[-1]))

    def plan(self, verbs: Sequence[str], random: Random) -> Plan:
        near = self.at_hand(verbs, random)
        if near.value >= self.prospect and random.random() >= LOOK_AROUND_CHANCE:
            return [(near, PAUSE)]
        if self._knowledge.commands >= self._retry_at:
            self._pursued, self._retry_at = Counter(), self._knowledge.commands + RETRY_AFTER
        drawn = nlargest(GOALS, self._further(verbs, random), key=lambda trial: trial.value)
        far = {self._as_goal(t): t for t in drawn if t.value > WORTH_LEAVING * near.value}
        goals = list(far)
        if not (self._knowledge.wins and self._curiosity.has_use_for(verbs)):
            goals += self._hoards(HOARD_WORTH * max([near.value, *(g.value for g in goals[2:3])]))
        plan = self._plans.to_reach(goals)
        self._pursued.update(far[goal][1:] for goal in self._plans.out_of_reach if goal in far)
        if not plan or (plan[0][0].command and not self._knowledge.is_safe(plan[0][0].command)):
            self.prospect = near.value / 1.5
            return [(near, PAUSE)]
        goal, seconds = plan[-1]
        self.prospect = goal.value * seconds / sum(each for _, each in plan)
        if self.prospect <= near.value:
            return [(near, PAUSE)]
        if goal in far:
            self._pursued[far[goal][1:]] += 1
        return plan

    def _further(self, verbs: Sequence[str], random: Random) -> Iterator[Trial]:
        """Draw trials anywhere. One that is set out for again and again cannot really be made."""
        lacking, intransitive = self._lacking(), self._knowledge.vocabulary.intransitive
        for trial in chain(
            self._at_random(verbs, lacking, random),
            self._by_analogy(verbs, random),
            self._under_new_facts(verbs, lacking, random),
            self._at_addresses(verbs),
        ):
            if trial.subject is BARE or trial.verb not in intransitive:
                times = self._pursued.get(trial[1:], 0)
                yield trial._replace(value=trial.value / (1 + times) ** 2) if times else trial

    def _lacking(self) -> list[Feature]:
        """Return the features that the player could gain, and take along to a trial."""
        situation, curiosity = self._knowledge.situation, self._curiosity
        facts, held = situation.facts, curiosity.circumstance(situation.place)
        one_more = (levels(fact, facts.get(fact, 0) + 1)[-1] for fact in self._attainable())
        passing = {fact[1] for fact, _, _ in self._knowledge.recovered()}  # states that wear off
        return [
            (fact, count)
            for fact, count in one_more
            if curiosity.could_travel_with((fact, count)) and fact[1] not in passing
            if curiosity.mask(fact, count) & ~held
        ]

    def _at_random(
        self, verbs: Sequence[str], lacking: Sequence[Feature], random: Random
    ) -> Iterator[Trial]:
        curiosity = self._curiosity
        kinds = [(verb, sort) for verb in verbs for sort in curiosity.subjects]
        weights = [curiosity.promise(*kind) ** 0.5 for kind in kinds]
        places = list(curiosity.scenes)
        for verb, sort in random.choices(kinds, weights, k=SAMPLED):
            subject, home = random.choice(curiosity.subjects[sort])
            place = random.choice(places) if home is None else home
            best = self._trial(verb, subject, place)
            for extra in random.choices(lacking, k=2) if lacking else ():
                trial = self._trial(verb, subject, place, extra)
                best = trial if trial.value > WORTH_LEAVING * best.value else best
            yield best

    def _by_analogy(self, verbs: Sequence[str], random: Random) -> Iterator[Trial]:
        """Try what is held where others of its sort have worked."""
        curiosity = self._curiosity
        for (verb, sort), places in curiosity.worked_in.items():
            for subject, home in curiosity.subjects.get(sort, ()) if verb in verbs else ():
                if home is None and not curiosity.record(verb, subject).successes:
                    yield self._trial(verb, subject, random.choice(list(places)))

    def _under_new_facts(
        self, verbs: Sequence[str], lacking: Sequence[Feature], random: Random
    ) -> Iterator[Trial]:
        """Try again what has worked, with one more thing true of the player."""
        curiosity = self._curiosity
        masks = [curiosity.mask(*each) for each in lacking]
        payoffs: dict[Hashable, list[float]] = {}
        for verb, subject, place in curiosity.worked.values():
            if (kind := (verb, subject.sort)) not in payoffs:
                payoffs[kind] = [curiosity.payoff(*kind, name_of(f)) / n for f, n in lacking]
            record = curiosity.record(verb, subject)
            weights = [
                (payoff * (1 if mask & ~record.seen else SECOND_LOOK)) ** 2
                if mask & ~(record.seen & record.seen_twice)
                else 0
                for payoff, mask in zip(payoffs[kind], masks, strict=True)
            ]
            if verb in verbs and any(weights):
                trial = self._trial(verb, subject, place, *random.choices(lacking, weights))
                # What stood there may only have been passing through.
                yield trial._replace(place=None) if subject.sort == (LOCAL, THING) else trial

    def _at_addresses(self, verbs: Sequence[str]) -> Iterator[Trial]:
        """Try each verb at a place that is named by something held, such as a parcel."""
        situation, curiosity = self._knowledge.situation, self._curiosity
        names = {name for name, _, _ in self._knowledge.vocabulary.addresses}
        for fact in (each for each in situation.facts if each[0] == OWN and each[1] in names):
            named = [each for each in situation.subjects.values() if each.label == fact[2:3]]
            places = [each for each in curiosity.scenes if fact[-1] in each[1:]]
            for verb, subject, place in product(verbs, [BARE, *named[:1]], places):
                if curiosity.mask(fact, 1) & ~curiosity.record(verb, subject, place).seen:
                    yield Trial(ADDRESS_WORTH, verb, subject, place, ((fact, 1),))

    def _trial(self, verb: str, subject: Subject, place: Place, *under: Feature) -> Trial:
        curiosity, effort = self._curiosity, 1
        circumstance = curiosity.circumstance(place, after_travel=True)
        if subject.sort[:1] == (OWN,) and subject.facts:
            circumstance |= curiosity.mask(subject.facts[0], 1)
        for fact, count in under:
            circumstance, effort = circumstance | curiosity.mask(fact, count), effort * count
        value = curiosity.value(verb, subject, place, circumstance) / effort
        return Trial(value, verb, subject, place, under)

    def _as_goal(self, trial: Trial) -> Operator:
        # A thing need only be there: it will often have changed since it was first seen.
        facts = trial.subject.facts[: 1 if THING in trial.subject.sort else None]
        there = () if trial.place is None else (at(trial.place),)
        needs = [*((fact, 1) for fact in (*there, *facts)), *trial.under]
        conditions = *((fact, least, True) for fact, least in needs), *self._readiness(trial.verb)
        command = trial.verb, *trial.subject.label
        return Operator(command, conditions, chance=1 / TRIALS_A_VISIT, value=trial.value)

    def _readiness(self, verb: str) -> list[Condition]:
        """A trial is fair only if there is room for it, and the player is fresh for any sequel."""
        model = self._knowledge.model
        limits = model.limits(verb)
        if not self._known_limits.issuperset((verb, each) for each in limits):
            self._known_limits.update((verb, each) for each in limits)
            self._curiosity.forget_failures(verb)
        starts_things = any(command[0] == verb for command in model.sequels)
        return [*limits, *self._knowledge.recovered()] if starts_things else limits

    def _attainable(self) -> dict[Fact, None]:
        return {
            fact: None
            for each in self._knowledge.model.operators
            if each.command and each.chance > 0.5 and not each.to
            for fact, amount in each.changes
            if amount > 0 and fact[0] == OWN and fact not in MILESTONES and ANY not in fact
        }

    def _hoards(self, worth: float) -> list[Operator]:
        """Each trial tests more while more is held, so gather one of every kind, losing none."""
        facts, most = self._knowledge.situation.facts, self._knowledge.memory.most
        kinds = [fact for fact in self._attainable() if alike(fact) in most and alike(fact) != fact]
        kept = [(fact, 1, True) for fact in kinds if fact in facts]
        return [
            Operator(WAIT, ((fact, 1, True), *kept), chance=1 / TRIALS_A_VISIT, value=worth)
            for fact in kinds
            if fact not in facts
        ]
