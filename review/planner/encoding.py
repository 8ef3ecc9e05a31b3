"""From ground operators to the kernels' arrays. What never changes is left out of them."""

from collections import defaultdict
from collections.abc import Container, Hashable, Iterable, Sequence
from itertools import chain

import numpy as np

from mudserver.rules.facts import Fact
from review.core.tuning import PAUSE, PENALTY
from review.planner.arrays import CONDITION, NOWHERE, OPERATOR, Task
from review.planner.grounding import UNKNOWN, Grounding, Limit, Operator
from review.planner.roads import Roads
from review.worldmodel.beliefs import Beliefs
from review.worldmodel.places import Place
from review.worldmodel.schemas import LIKELY

Bounded = tuple[tuple[int, ...], int, int]  # atoms, of which so few and so many must hold
Span = tuple[int, int]
LEAST_COST = 0.1


class Encoding:
    """A move to one of the `ends` is no road, and a plan may finish at any of the `stops`."""

    def __init__(
        self,
        grounding: Grounding,
        beliefs: Beliefs,
        goals: Sequence[Limit],
        stops: Iterable[Place],
        ends: Container[Place],
    ) -> None:
        self._grounding, self._successors = grounding, beliefs.successors
        self.atoms = self._changing(beliefs)
        self._limits: dict[Bounded, int] = {}
        self._known: dict[Limit, list[int] | None] = {}
        self.goals = [self._condition(it) for it in goals]
        needs = ((it, self._conditions(it)) for it in grounding.operators)
        self._needs = {it: its for it, its in needs if its is not None}
        self._groups = defaultdict[Hashable, list[Operator]](list)
        for it in self._needs:
            if not (it.schema.is_guess or it.schema.is_probe):
                self._groups[_occasion(it), it.place].append(it)
        self._heeded = self._heeded_facts()
        roads = {it: None for it in self._needs if self._is_road(it) and it.lands not in ends}
        self.operators = [it for it in self._needs if it not in roads]
        used = (place for it in self.operators for place in (it.place, it.lands) if place)
        self.roads = Roads([*dict.fromkeys([beliefs.here, *stops, *used])], [*roads])
        self._numbers: list[int] = []
        self.task = self._task()

    def _changing(self, beliefs: Beliefs) -> dict[Fact, int]:
        grounding, facts = self._grounding, [*beliefs.due]
        for it in grounding.operators:
            for pattern in it.clears:
                it.deletes += grounding.matching(pattern, it.place)
            for word in it.used_up:
                it.deletes += grounding.reachable.mentions.get(word, ())
            if it.deletes:
                it.deletes = [fact for fact in it.deletes if fact in grounding.where]
            facts += it.adds
            facts += it.deletes
        return {fact: at for at, fact in enumerate(dict.fromkeys(facts))}

    def _condition(self, limit: Limit) -> list[int] | None:
        """Return none if it always holds, or None if it never does."""
        if limit not in self._known:
            pattern, least, most, place = limit
            matching = self._grounding.matching(pattern, place)
            if most and not least:
                matching = [it for it in matching if it not in self._successors]
            members = tuple([self.atoms[it] for it in matching if it in self.atoms])
            fixed = len(matching) - len(members)
            least, most = max(least - fixed, 0), min(most - fixed, len(members))
            if least > most:
                self._known[limit] = None
            elif (least, most) == (0, len(members)):
                self._known[limit] = []
            elif (least, len(members)) == (1, 1):
                self._known[limit] = [*members]
            else:
                number = self._limits.setdefault((members, least, most), len(self._limits))
                self._known[limit] = [len(self.atoms) + number]
        return self._known[limit]

    def _conditions(self, operator: Operator) -> list[int] | None:
        atoms = self.atoms
        needs = [atoms[it] for it in operator.needs if it in atoms]
        for limit in operator.limits:
            if (its := self._condition(limit)) is None:
                return None
            needs += its
        return [*dict.fromkeys(needs)]

    def _siblings(self, occasion: Hashable, place: Place | None) -> list[Operator]:
        its = self._groups.get((occasion, place), [])
        return its + self._groups.get((occasion, None), []) if place else its

    def _is_road(self, it: Operator) -> bool:
        if not it.schema.walks or it.schema.is_guess or it.lands is UNKNOWN or self._needs[it]:
            return False
        return not any(
            its.is_avoided
            or its.is_wanted
            or (_is_likely(its) and (its.adds or not self._heeded.isdisjoint(its.deletes)))
            for its in self._siblings(_occasion(it), it.place)
        )

    def _heeded_facts(self) -> set[Fact]:
        """Return those that matter to a goal, or to any step but the one that brings them."""
        facts = [*self.atoms]
        named = [[it] for it in facts] + [[facts[at] for at in its] for its, *_ in self._limits]
        heeded = {fact for its in self.goals for at in its or () for fact in named[at]}
        for it, needs in self._needs.items():
            heeded.update(fact for at in needs for fact in named[at] if fact not in it.adds)
        return heeded

    def _span(self, values: Iterable[int]) -> Span:
        start = len(self._numbers)
        self._numbers += values
        return start, len(self._numbers)

    def _task(self) -> Task:
        atoms, places, span = self.atoms, self.roads.places, self._span
        first_place = len(atoms) + len(self._limits)
        users: list[list[int]] = [[] for _ in range(first_place + len(places))]
        makers: list[list[int]] = [[] for _ in users]
        more, fewer = self._helping()
        rows, variants = [], self._variants()
        for number, (it, siblings, risk) in enumerate(self._with_siblings()):
            needs, schema = self._needs[it], it.schema
            adds, deletes = [atoms[f] for f in it.adds], [atoms[f] for f in it.deletes]
            place = places[it.place] if it.place else NOWHERE
            lands = places[it.lands] if it.lands else NOWHERE
            helps = [*adds, first_place + lands] if it.lands else [*adds]
            for atom in adds if more else ():
                helps += more.get(atom, ())
            for atom in deletes if fewer else ():
                helps += () if atom in adds else fewer.get(atom, ())
            for condition in (*needs, first_place + place) if it.place else needs:
                users[condition].append(number)
            for condition in helps:
                makers[condition].append(number)
            chance, delay = schema.rule.chance, schema.delay / PAUSE
            duration = bool(schema.verb) + schema.seconds // PAUSE
            cost = max((duration + PENALTY * risk) / chance + delay, LEAST_COST)
            amount, alike = variants.get(it, (NOWHERE, (0, 0)))
            spans = span(needs), amount, span(adds), span(deletes), span(helps), siblings, alike
            flags = chance > LIKELY, it.is_wanted, it.is_avoided
            rows.append((*spans, place, lands, duration, delay, chance, cost, schema.risk, *flags))
        plain: Bounded = (), 0, 0
        bounds = chain([plain] * len(atoms), self._limits, [plain] * len(places))
        conditions = [
            (span(members), span(its_users), span(its_makers), least, most)
            for (members, least, most), its_users, its_makers in zip(
                bounds, users, makers, strict=True
            )
        ]
        return Task(
            np.array(rows, OPERATOR),
            np.array(conditions, CONDITION),
            np.array(self._numbers, np.int32),
            self.roads.distances,
            len(atoms),
            first_place,
            PENALTY,
        )

    def _variants(self) -> dict[Operator, tuple[int, Span]]:
        """For each that needs a number's value, return that atom and the others of its rule."""
        counters = self._grounding.counters
        groups = defaultdict[Hashable, dict[int, int]](dict)
        for number, it in enumerate(self.operators) if counters else ():
            amounts = (fact for fact in it.needs if fact[0] in counters and fact in self.atoms)
            if amount := next(amounts, None):
                groups[id(it.schema), it.place][number] = self.atoms[amount]
        return {
            self.operators[number]: (atom, span)
            for group in groups.values()
            for span in [self._span(group)]
            for number, atom in group.items()
        }

    def _helping(self) -> tuple[dict[int, list[int]], dict[int, list[int]]]:
        """Return the limits that each atom helps by beginning, and those that it does by ending."""
        more, fewer = dict[int, list[int]](), dict[int, list[int]]()
        for number, (members, least, most) in enumerate(self._limits, len(self.atoms)):
            for helped in [more] * (least > 0) + [fewer] * (most < len(members)):
                for atom in members:
                    helped.setdefault(atom, []).append(number)
        return more, fewer

    def _with_siblings(self) -> Iterable[tuple[Operator, Span, float]]:
        """Yield each with the chance of what is avoided, where that needs no more than it does."""
        index = {it: at for at, it in enumerate(self.operators)}
        known: dict[Hashable, tuple[Span, list[Operator]]] = {}
        for it in self.operators:
            key = None if it.schema.is_probe else _occasion(it), it.place
            if key not in known:
                siblings = self._siblings(*key)
                numbers = [index[each] for each in siblings if each in index]
                known[key] = self._span(numbers), [each for each in siblings if each.is_avoided]
            span, feared = known[key]
            risk = max(it.schema.risk, it.is_avoided)
            for each in feared:
                if {*self._needs[it]}.issuperset(self._needs[each]):
                    risk = max(risk, each.schema.rule.chance)
            yield it, span, risk


def _is_likely(operator: Operator) -> bool:
    return operator.schema.rule.chance > LIKELY


def _occasion(operator: Operator) -> Hashable:
    """What happens by itself is alone."""
    return (operator.schema.verb, operator.arguments) if operator.schema.verb else id(operator)
