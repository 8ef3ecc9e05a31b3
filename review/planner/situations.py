"""Draws situations that could be brought about, in which to look for something worth trying."""

from collections import Counter, defaultdict
from collections.abc import Callable, Container, Hashable, Iterator, Sequence
from functools import cache
from heapq import nsmallest
from math import inf
from random import Random
from typing import NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Words
from review.core.tuning import PLACES, SITUATIONS
from review.planner.arguments import Arguments
from review.planner.arrays import PLACE
from review.planner.grounding import UNKNOWN
from review.planner.plans import Plan, Plans
from review.worldmodel.features import Codebook, View
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.records import Form
from review.worldmodel.steps import Shape, shape_of

MOST_RELAXED = 4000  # facts, among which to draw arguments


class Situation(NamedTuple):
    plan: Plan
    place: Place  # to go to then
    cost: float  # of both
    form: Form | None = None  # of the command that it was made for
    arguments: Words = ()


class Situations:
    """It favours facts of a sort that has seldom held while it was trying things."""

    def __init__(self) -> None:
        self._times, self._names = Counter[Hashable](), Counter[tuple[str, bool]]()
        self._places = Counter[Place]()

    def note(self, view: View) -> None:
        self._times.update({it for fact in view.facts for it in _sorts(fact, view.kinds.get)})
        self._names.update({(name, args == view.place) for name, args in view.facts})
        self._places[view.place] += 1

    def drawn(
        self, plans: Plans, harmful: Container[str], final: Container[Shape], random: Random
    ) -> Iterator[Situation]:
        """`harmful` verbs are kept from what the goals name, and `final` ones end the game."""
        targets, rarity = self._targets(plans, harmful, final), self._rarities(plans)
        usual = self._times.total() // (len(self._times) or 1)
        weights = [1 / (1 + (usual if isinstance(it, str) else self._times[it])) for it in targets]
        for _ in range(SITUATIONS):
            plan, count = plans.empty, random.randint(len(plans.roads.places) < 2, 2)
            for sort in random.choices([*targets], weights, k=count) if targets else ():
                self._times[sort] += 1  # since some are never seen to hold
                marked = np.zeros(len(plans.operators), np.bool_)
                marked[random.choice(targets[sort])] = True
                plan = plans.extended(plan, marked) or plan
            onward = _onward(plans, plan)  # each drawn in proportion to its place's rarity
            yield from nsmallest(PLACES, onward, lambda it: random.expovariate(rarity[it.place]))

    def _rarities(self, plans: Plans) -> dict[Place, float]:
        """Each sort of fact is shared among the places that have it, or that it names."""
        places = plans.roads.places
        rarity = {it: 1 / (1 + self._places[it]) / len(places) for it in places}
        having = defaultdict[tuple[str, bool], dict[Place, None]](dict)
        for (name, args), where in plans.beliefs.where.items():
            for place in places.keys() & (where or [args]):
                having[name, args == place][place] = None
        for sort, its in having.items():
            for place in its:
                rarity[place] = max(rarity[place], 1 / (1 + self._names[sort]) / len(its))
        return rarity

    def _targets(
        self, plans: Plans, harmful: Container[str], final: Container[Shape]
    ) -> dict[Hashable, list[int]]:
        """Group the commands by the rarest thing that each would bring about, or else by verb."""
        groups, times = defaultdict[Hashable, list[int]](list), self._times.__getitem__
        precious = {word for _, args in plans.goals for word in args}
        kinds, believed = cache(plans.kinds), plans.beliefs.where
        rarest = cache(lambda fact: min(_sorts(fact, kinds), key=times))
        for number in np.flatnonzero(plans.costs[1] < inf).tolist():
            it = plans.operators[number]
            if not (command := it.command) or it.lands or shape_of(command) in final:
                continue
            if it.schema.rule.then and (
                command[0] not in harmful or precious.isdisjoint(command[1])
            ):
                sorts = (rarest(fact) for fact in it.adds if fact not in believed)
                groups[min(sorts, key=times, default=it.schema.verb)].append(number)
        return groups


def suited(
    plans: Plans, forms: Sequence[Form], codebook: Codebook, random: Random
) -> Iterator[Situation]:
    """Draw arguments that could be closely related, and plan to relate them in those ways."""
    forms, reachable = [it for it in forms if len(it.kinds) > 1], plans.grounding.reachable.held
    if not forms or len(reachable) > MOST_RELAXED:
        return
    relaxed = View([it for it in reachable if not it[0].startswith("\0")], (), None, codebook)

    def facts_of(args: Words) -> list[Fact]:
        named = dict.fromkeys(fact for word in args for fact in relaxed.mentions[word])
        return [it for it in named if {*args, SELF}.issuperset(it[1])]

    def richness(args: Words) -> int:
        return len({name for name, _ in facts_of(args)}) + len({*args})

    for form in random.choices(forms, k=SITUATIONS // 2):
        if (arguments := Arguments(form, relaxed)).exist:
            args = max(arguments.drawn((), (), random), key=richness)
            if (plan := _for_most(plans, facts_of(args), random)).numbers:
                yield Situation(plan, plans.place_after(plan), plan.cost, form, args)


def at_hand(plans: Plans, final: Container[Shape], random: Random) -> list[Situation]:
    """Shuffle those that are one journey away, or one command that does not end the game."""
    found = [*_onward(plans, plans.empty)]
    for number in np.flatnonzero(plans.costs[1] < inf).tolist():
        it = plans.operators[number]
        if it.command and it.schema.proved and shape_of(it.command) not in final:
            is_apt = it.place in (None, plans.beliefs.here) and (
                it.adds or it.deletes or it.arguments
            )
            if is_apt and (plan := plans.improved([number], settled=1)).numbers and plan.wait < 1:
                found.append(Situation(plan, plans.place_after(plan), plan.cost))
    return random.sample(found, len(found))


def view_of(situation: Situation, plans: Plans, model: LiveModel) -> View:
    """Return what would be sensed there."""
    plan, place, *_ = situation
    beliefs, where = plans.beliefs, plans.grounding.where
    holds = zip(plans.atoms, plan.end.holds.tolist(), strict=True)
    holding = [fact for fact, it in holds if it and fact not in beliefs.due]
    # What has been picked up on the way is sensed with all that is known of it.
    along = {word for it in holding if it not in beliefs.where and not where[it] for word in it[1]}
    facts = (*(it for it in beliefs.where if it not in plans.atoms), *holding)
    sensed = [it for it in facts if plans.is_sensed(it, place) or along.intersection(it[1][:1])]
    done = (plans.operators[it] for it in reversed(plan.numbers))
    deeds = (it.command for it in done if not (it.lands or it.adds or it.deletes))
    deed = next(filter(None, deeds), model.view.deed)
    return View([*model.scene.place_facts(place), *sensed], place, deed, model.records.codebook)


def _for_most(plans: Plans, facts: list[Fact], random: Random) -> Plan:
    """Plan for one fact of each relation, or for as many of those as can hold together."""
    changing = [it for it in facts if it in plans.atoms and it not in plans.goals]
    one_each = {it[0]: it for it in random.sample(changing, len(changing))}
    plan, conditions = plans.empty, list[int]()
    for fact in sorted(one_each.values(), key=lambda it: -len(it[1])):
        if better := plans.to_reach([*conditions, plans.atoms[fact]]):
            plan, conditions = better, [*conditions, plans.atoms[fact]]
    return plan


def _sorts(fact: Fact, kinds: Callable[[str], Sequence[str] | None]) -> Iterator[Hashable]:
    """Yield it with each kind of its first thing in place of that, and no other thing named."""
    name, args = fact
    things = [it for it in args if it != SELF and kinds(it)]
    slots = tuple(None if it in things else it for it in args)
    for kind in (kinds(things[0]) or ()) if things else [""]:
        yield name, kind, slots


def _onward(plans: Plans, plan: Plan) -> Iterator[Situation]:
    distances = plans.task.distances[int(plan.end.totals[PLACE])].tolist()
    for place, distance in zip(plans.roads.places, distances, strict=True):
        if distance < inf and place is not UNKNOWN and (distance or plan.numbers):
            yield Situation(plan, place, plan.cost + distance)
