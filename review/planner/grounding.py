"""From schemas to the operators that might ever apply, were nothing used up on the way."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact, Facts, index_name
from mudserver.rules.matching import Binding
from mudserver.rules.numbers import is_sum, number
from mudserver.rules.rule import Rule
from review.core.tuning import FEW_VALUES, MOST_OPERATORS, MOST_VALUES
from review.planner.aims import Aims
from review.planner.lifting import ANY, AT, NOTABLE, Lifted, Matcher
from review.worldmodel.beliefs import STAND_IN, Beliefs, Regrowth
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place
from review.worldmodel.portability import CAME, STAYED, is_fixed
from review.worldmodel.precursors import RECOVERED
from review.worldmodel.schemas import Schema
from review.worldmodel.steps import without_player

UNKNOWN: Place = ("\0unknown",)  # where an exit leads that was never taken
ANYWHERE = "\0anywhere"  # a word for the place, where that does not matter

Limit = tuple[Fact, int, int, Place | None]  # so few and so many must match, as sensed from there


@dataclass(slots=True, eq=False)
class Operator:
    schema: Schema
    arguments: Arguments
    place: Place | None
    lands: Place | None
    needs: list[Fact]
    limits: list[Limit]
    adds: list[Fact]
    deletes: list[Fact]
    used_up: list[str]
    clears: Sequence[Fact] = ()  # patterns, of which it ends every match
    is_wanted: bool = False
    is_avoided: bool = False

    @property
    def command(self) -> Fact | None:
        return (self.schema.verb, (SELF, *self.arguments)) if self.schema.verb else None


class Grounding:
    def __init__(
        self,
        model: LiveModel,
        beliefs: Beliefs,
        places: Sequence[Place],
        schemas: Sequence[Lifted],
        aims: Aims,
    ) -> None:
        self._model, self._aims, self._here = model, aims, beliefs.here
        self._chart = model.scene.atlas.with_ways_back()
        self._held, self.where, self.reachable = beliefs.where, dict(beliefs.where), Facts()
        known = {args[0] for _, args in beliefs.where if args}
        self._awaited = {args[0] for _, args in model.scene.goals if args} - known
        self._known = known.union(*places)
        self._walls = model.walls()
        self._habit = model.memory.portability.habit
        self.operators: list[Operator] = []
        self._values = Counter[str]()
        self.counters = _counters(schemas, model.scene.goals)
        for fact in chain(self.where, self._aids(places, schemas)):
            self.reachable.add(fact)
        for it in beliefs.regrowths:
            self._regrow(it)
        self._fixpoint(schemas)

    def matching(self, pattern: Fact, place: Place | None) -> list[Fact]:
        name, words = pattern
        known = [at for at, word in enumerate(words) if word != ANY]
        if len(known) == len(words):
            found = [pattern] if pattern in self.where else []
        else:
            key = words[known[0]] if len(known) == 1 else tuple(words[at] for at in known)
            index = self.reachable[index_name(name, len(words), known)]
            found = [(name, args) for args in index.get(key, ())]
        return [it for it in found if not (place and (at := self.where[it])) or place in at]

    def _aids(self, places: Sequence[Place], schemas: Sequence[Lifted]) -> Iterable[Fact]:
        """What works anywhere is put only in places that a goal or a carried thing names."""
        along = (fact for fact, where in self.where.items() if not where)
        named = {word for _, args in chain(self._model.scene.goals, along) for word in args}
        notable = [it for it in places if named.issuperset(it)]
        return dict.fromkeys(
            chain(
                ((AT, it) for it in places),
                ((NOTABLE, it) for it in [(ANYWHERE,) * len(self._here), *notable]),
                *(it.matcher.vocabulary for it in schemas),
            )
        )

    def _regrow(self, regrowth: Regrowth) -> None:
        place, facts, bars, delay, needs_absence = regrowth
        for fact in facts:
            if fact not in self.where:
                self.where[fact] = [place]
                self.reachable.add(fact)
        schema = Schema(Rule(after=delay, within=delay))
        limits: list[Limit] = [(it, 0, 0, None) for it in bars]
        beside = [it for it in self._chart.get(place, {}).values() if it != place]
        for stand in beside if needs_absence else [None]:
            self.operators.append(Operator(schema, (), stand, None, [], limits, facts, [], []))

    def _fixpoint(self, schemas: Sequence[Lifted]) -> None:
        done: list[set[Binding]] = [set() for _ in schemas]
        self._grown: set[str] = set()
        grown = None
        while grown is None or grown:
            for (schema, matcher), its in zip(schemas, done, strict=True):
                if grown is not None and grown.isdisjoint(matcher.names):
                    continue
                with suppress(UserError):  # it matches in too many ways, or does sums on words
                    for binding in matcher.match(self.reachable, (SELF,)):
                        if binding not in its and self._ground(schema, matcher, binding):
                            its.add(binding)
                            if len(self.operators) > MOST_OPERATORS:
                                return
            grown, self._grown = self._grown, set()

    def _ground(self, schema: Schema, matcher: Matcher, binding: Binding) -> bool:
        """Say whether there is any place from which all that it needs can be sensed."""
        (_, arguments), (_, at), *elsewhere = matcher.where(binding)
        needs = matcher.needs(binding)
        places = [at] if at and at[0] != ANYWHERE else None
        if self._here:
            places = self._sensing([needs[it] for it in matcher.near], places)
        needs += [RECOVERED] * schema.is_durative
        for place in [None] if places is None else places:
            if ("", place) not in elsewhere:
                operator = Operator(schema, arguments, place, None, needs, [], [], [], [])
                there = binding
                if place and len(place) == 1 and ANYWHERE in binding:  # which its needs have fixed
                    there = tuple(place[0] if it == ANYWHERE else it for it in binding)
                if self._complete(operator, matcher, there):
                    self.operators.append(operator)
        return places != []

    def _sensing(self, needs: list[Fact], places: list[Place] | None) -> list[Place] | None:
        for fact in needs:
            if (its := self.where[fact]) and its != places and not self._comes_along(fact, needs):
                places = its if places is None else [it for it in places if it in its]
        return places

    def _comes_along(self, fact: Fact, needs: list[Fact]) -> bool:
        """What is said of a thing comes with it, unless such facts never have."""
        if not (fact[1] and any(fact[1][0] in it[1] and not self.where[it] for it in needs)):
            return False
        habit = self._habit(fact)
        return not (is_fixed(habit) or (habit == STAYED and not _is_held(fact, needs)))

    def _complete(self, it: Operator, matcher: Matcher, binding: Binding) -> bool:
        """Fill in its effects and limits, and say whether it is worth having."""
        schema, place, scene = it.schema, it.place, self._model.scene
        if schema.walks and place and (command := it.command):
            it.lands = self._chart.get(place, {}).get(command, UNKNOWN)
            if (place, command) in self._walls:
                return False
        new = list[str]()
        for n, kinds in enumerate(matcher.new_kinds):
            new.append(self._name_for(kinds, it, new) or f"{kinds}{STAND_IN}{place}{n}")
        effects = matcher.effects((*binding, *new) if new else binding)
        for kind, words in effects:
            if kind == "=":
                it.used_up.append(words[1])
            elif kind == "E" or ANYWHERE in words:
                continue
            elif not scene.is_place(fact := (words[0], words[1:])):
                (it.adds if kind == "+" else it.deletes).append(fact)
            elif kind == "+":
                it.lands = to if (to := without_player(fact)) in scene.atlas.places else UNKNOWN
        for fact in it.adds:
            # One atom stands for a fact in all its places, so it would seem to hold here already.
            if not schema.verb and place and place not in (self._held.get(fact) or [place]):
                return False
            if not self._reach(fact, None if schema.is_remote else it.lands or place):
                return False
        if matcher.bounds:
            patterns = zip(matcher.limits(binding), matcher.bounds, strict=True)
            for pattern, (least, most, is_far) in patterns:
                is_anywhere = is_far or self._comes_along(pattern, it.needs)
                it.limits.append(
                    (pattern, least, most, None if is_anywhere else place or self._here)
                )
        it.clears = matcher.clears(binding)
        if "A" in self._aims.kinds and schema.verb:
            effects.append(("A", (schema.verb, SELF, *it.arguments)))
        if "+" in self._aims.kinds and it.lands:
            effects += (("+", (name, *args)) for name, args in scene.place_facts(it.lands))
        it.is_wanted, it.is_avoided = self._aims.worth(effects)
        # What happens by itself needs nobody there, but a want must be perceived.
        own = (each for each in effects if SELF in each[1] or len(each[1]) == 1)
        if not schema.verb and (not it.is_wanted or self._aims.worth(own)[0]):
            it.place = None
        return True

    def _name_for(self, kinds: str, maker: Operator, taken: list[str]) -> str | None:
        """A goal may name what is not yet made, and a word of no kind is only drawn from those
        that there are, as a fare's destination is. Either is a name that it has had before."""
        names = self._awaited if kinds else (self._awaited | self._known) - {*(maker.place or ())}
        return next((it for it in maker.schema.made if it in names and it not in taken), None)

    def _reach(self, fact: Fact, place: Place | None) -> bool:
        """Count a fact as reachable, unless it is a number that has gone far enough."""
        if fact in self.where:
            if place and (places := self.where[fact]) and place not in places:
                self.where[fact] = [*places, place]
            return True
        name = fact[0]
        if name in self.counters:
            if self._values[name] >= self.counters[name]:
                return False
            self._values[name] += 1
        is_local = place and self._habit(fact) != CAME
        self.where[fact] = [place] if place and is_local else None
        self.reachable.add(fact)
        self._grown.add(name)
        return True


def _is_held(fact: Fact, needs: list[Fact]) -> bool:
    return any(SELF in args and fact[1][0] in args for _, args in needs)


def _counters(schemas: Sequence[Lifted], goals: Iterable[Fact]) -> dict[str, int]:
    """Return how many values to allow each fact that sums change."""
    rules = [it.schema.rule for it in schemas]
    names = {it[1] for rule in rules for it in rule.then if any(map(is_sum, it))}
    tested = {name for name, _ in goals}
    for rule in rules if names else ():
        compared = {*chain(*rule.comparisons)}
        for name, *words in rule.when:
            if any(it in compared or number(it) is not None for it in words):
                tested.add(name)
    return {name: MOST_VALUES if name in tested else FEW_VALUES for name in names}
