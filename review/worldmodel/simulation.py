"""Applies rules to logs, to count how often each came true and to score what they foretell."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts
from mudserver.rules.matching import Binding, bound_by, filler, query, variables_in
from mudserver.rules.rule import Rule, is_whole_thing
from review.worldmodel.atlas import ways_out
from review.worldmodel.experience import kinds_of
from review.worldmodel.outcomes import MOSTLY, SURE
from review.worldmodel.places import Place
from review.worldmodel.rulebook import DIFFERENCE, Rulebook
from review.worldmodel.scene import USED_UP, Transition
from review.worldmodel.steps import Effect, Step, shape_of, without_player


class Compiled:
    """A rule that is ready to fire. A new thing stays a variable in the effects that it gives."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.supposes = rule, {name for _, name, *_ in rule.given}
        self.fired = self.right = 0
        self.first: int | None = None
        self.exception: int | None = None
        conditions = replace(rule, given=())
        bound = [*dict.fromkeys([SELF, *bound_by(conditions)])]
        named = variables_in(word for effect in (*rule.given, *rule.then) for word in effect[1:])
        new = [it for it in named if it not in bound]
        self._new = tuple(f"{it} {id(self)}" for it in new)  # apart from those of other rules
        facts = [(USED_UP, it[1]) if is_whole_thing(it) else it[1:] for it in rule.then]
        self._fill, self._kinds = filler(facts, [*bound, *new]), [it[0] for it in rule.then]
        self._fill_given = filler([it[1:] for it in rule.given], [*bound, *new])
        self.conditions = filler(rule.when, bound)
        # Of the percepts that must come, for it to have come true.
        self.names = {name for name, *_ in facts if name != USED_UP and not rule.is_lenient}
        self.match = query(conditions, (SELF, *rule.on[2:]), bound)

    def is_given(self, binding: Binding, events: Collection[Effect]) -> bool:
        return came([("E", it) for it in self._fill_given(binding + self._new)], events)

    def note(self, index: int, came_true: bool) -> None:
        self.fired += 1
        if came_true:
            self.right += 1
            self.first = index if self.first is None else self.first
        elif self.exception is None:
            self.exception = index

    def record(self) -> Rule:
        chance = self.right / self.fired if self.fired else 0.0
        # What only seemed sure or likely in the sample is not shown.
        expected = 0.5 if self.rule.section == DIFFERENCE else MOSTLY * (self.rule.chance >= SURE)
        section = self.rule.section if chance >= expected or self.rule.entry else None
        return replace(
            self.rule,
            section=section,
            chance=chance,
            support=self.fired,
            first=self.first,
            exception=self.exception,
        )

    def effects(self, binding: Binding) -> list[Effect]:
        try:
            return [*zip(self._kinds, self._fill(binding + self._new), strict=False)]
        except UserError:  # it sums what is no number
            return [("E", (USED_UP, ()))]  # which never comes


Firing = tuple[Compiled, Binding]


def came(
    effects: Sequence[Effect], among: Collection[Effect], named: dict[str, str] | None = None
) -> bool:
    """Say whether they are all among the others, with some word for each new thing."""
    for at, (kind, (name, args)) in enumerate(effects):
        if effects[at] in among:
            continue
        for other in among if any(word[:1] == "?" for word in args) else ():
            if other[0] == kind and other[1][0] == name and len(other[1][1]) == len(args):
                wider, pairs = dict(named or {}), zip(args, other[1][1], strict=True)
                fits = all(b == (wider.setdefault(a, b) if a[:1] == "?" else a) for a, b in pairs)
                if fits and came(effects[at + 1 :], among, wider):
                    return True
        return False
    return True


class Replay:
    """Goes through logs with a model's idea of places, and finds the rules that bear on a step."""

    def __init__(self, book: Rulebook, rules: Iterable[Rule]) -> None:
        self.book, self.scene = book, deepcopy(book.setting.scene)
        self.compiled = [*map(Compiled, rules)]
        self.remembering = {it.shape for it in book.verbs if it.remembering}
        self.has_map = False  # among its facts, so that the map need not be added for each rule
        self._charted: set[Place] = set()
        self._subjects = defaultdict[object, dict[int, None]](dict)  # arguments whose kinds matter
        self._index = defaultdict[object, list[Compiled]](list)  # by verb, and by exit or kind
        self._verbs_remembering = {it.rule.on[1] for it in self.compiled if it.rule.remembers}
        for it in self.compiled:
            verb, entry = (it.rule.on[1], len(it.rule.on) - 2), it.rule.entry
            gate: object = entry and entry[:2]
            for name, *args in () if entry or it.rule.remembers else it.rule.when:
                if len(args) == 1 and args[0] != SELF and args[0] in it.rule.on[2:]:
                    self._subjects[verb][at := it.rule.on[2:].index(args[0])] = None
                    gate = at, name
            self._index[verb, gate].append(it)

    def fire(self, attempt: Fact, events: Collection[Effect]) -> list[Firing]:
        """Return the firings of the rules of its verb and its exit, given these events."""
        verb, facts, index = (attempt[0], len(attempt[1])), self.scene.facts, self._index
        of_exit = index.get((verb, (self.scene.place, without_player(attempt))), ())
        rules = [*index.get((verb, None), ()), *of_exit]
        for at in self._subjects.get(verb, ()):
            for kind in kinds_of(attempt[1][at], facts):
                rules += index.get((verb, (at, kind)), ())
        names = {name for _, (name, _) in events}
        rules = [it for it in rules if it.supposes <= names]
        if self.has_map or attempt[0] not in self._verbs_remembering:
            return _firings(rules, facts, attempt, events)
        fired = _firings([it for it in rules if not it.rule.remembers], facts, attempt, events)
        with self.remembering_for(attempt):
            return fired + _firings(
                [it for it in rules if it.rule.remembers], facts, attempt, events
            )

    def begin(self, step: Step) -> None:
        if step.is_opening:
            self.scene.begin()
            self._charted.clear()
        self.scene.advance(step.t)

    def apply(self, step: Step) -> Transition:
        change = self.scene.apply(step)
        if step.is_command and step.attempt and not change.is_refused:
            self.book.remote.apply(self.scene, step.attempt, step.t)
        return change

    def skim(self, step: Step) -> None:
        """Keep up only with what is open and the ways out, which is all that most rules need."""
        scene = self.scene
        scene.skim(step)
        if scene.place not in self._charted:
            self._charted.add(scene.place)
            for fact in ways_out(scene.atlas.chart(), scene.place, self.book.setting.ways):
                scene.facts.add(fact)

    @contextmanager
    def remembering_for(self, attempt: Fact) -> Iterator[None]:
        scene = self.scene
        known = ways_out(scene.atlas.chart(), scene.place, self.book.setting.ways)
        if shape_of(attempt) in self.remembering:
            known += self.book.setting.recalled(scene.remembered)
        extra = [fact for fact in dict.fromkeys(known) if fact not in scene.facts.held]
        for fact in extra:
            scene.facts.add(fact)
        yield
        for fact in extra:
            scene.facts.remove(fact)


def _firings(
    rules: list[Compiled], facts: Facts, attempt: Fact, events: Collection[Effect]
) -> list[Firing]:
    given = SELF, *attempt[1]
    return [
        (it, binding)
        for it in rules
        for binding in it.match(facts, given)
        if not it.supposes or it.is_given(binding, events)
    ]


def counted(book: Rulebook, steps: Iterable[Step], first_log: int) -> Rulebook:
    """Give each rule of what comes at once its exact record in the logs that it is from."""
    replay = Replay(book, [*book.at_once, *(it.at_once for it in book.later if it.at_once)])
    replay.has_map = not replay.remembering and replay.scene.atlas.lasts
    apply = replay.skim if replay.has_map else replay.apply
    for step in steps:
        replay.begin(step)
        fired = replay.fire(step.attempt, step.effects) if step.attempt else ()
        apply(step)
        index, actual, facts = step.index, step.effects, replay.scene.facts
        names = {name for _, (name, _) in actual}
        for it, binding in fired:
            if index >= it.rule.since:
                it.note(index, it.names <= names and _holds(it, binding, actual, facts))

    def placed(rule: Rule) -> Rule:
        steps = (
            it if it is not None and it < first_log else None for it in (rule.first, rule.exception)
        )
        return replace(rule, first=next(steps), exception=next(steps))

    records = {id(it.rule): placed(it.record()) for it in replay.compiled}
    at_once = [rule for it in book.at_once if (rule := records[id(it)]).chance]
    later = [
        replace(placed(it), at_once=it.at_once and records[id(it.at_once)]) for it in book.later
    ]
    return replace(
        book, at_once=at_once, later=later, by_themselves=[*map(placed, book.by_themselves)]
    )


def _holds(rule: Compiled, binding: Binding, actual: list[Effect], facts: Facts) -> bool:
    """Say whether its effects came, by what was perceived and by the facts that were left."""
    effects, missing = rule.effects(binding), []
    for effect in effects:
        if effect in actual:
            continue
        kind, fact = effect
        if fact[0] == USED_UP:
            is_so = kind == "-" and fact[1][0] not in facts.mentions
        else:
            should_hold = kind == "+" or ("+", fact) in effects
            is_so = kind != "E" and rule.rule.is_lenient and (fact in facts.held) == should_hold
        if not is_so:
            missing.append(effect)
    return not missing or came(missing, actual)
