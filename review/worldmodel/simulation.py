"""Applies rules to logs, to count how often each came true and to score what they foretell."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from copy import deepcopy
from dataclasses import replace

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact
from mudserver.rules.matching import Binding, bound_by, filler, query, variables_in
from mudserver.rules.rule import Rule, is_whole_thing
from review.worldmodel.atlas import ways_out
from review.worldmodel.experience import kinds_of
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import USED_UP, Transition
from review.worldmodel.steps import Effect, Step, shape_of, without_player
from review.worldmodel.table import EVENT


class Compiled:
    """A rule that is ready to fire. A new thing stays a variable in the effects that it gives."""

    def __init__(self, rule: Rule) -> None:
        self.rule, self.supposes = rule, {it[1] for it in rule.given}
        self.fired = self.right = 0
        self.first: int | None = None
        self.exception: int | None = None
        events = tuple((EVENT + name, *words) for _, name, *words in rule.given)
        conditions = replace(rule, when=rule.when + events, given=())
        bound = [*dict.fromkeys([SELF, *bound_by(conditions)])]
        named = variables_in(word for effect in rule.then for word in effect[1:])
        self._new = tuple(it for it in named if it not in bound)
        facts = [(USED_UP, it[1]) if is_whole_thing(it) else it[1:] for it in rule.then]
        self._fill, self._kinds = filler(facts, [*bound, *self._new]), [it[0] for it in rule.then]
        self.match = query(conditions, (SELF, *rule.on[2:]), bound)

    def note(self, index: int, came_true: bool) -> None:
        self.fired += 1
        if came_true:
            self.right += 1
            self.first = index if self.first is None else self.first
        elif self.exception is None:
            self.exception = index

    def record(self) -> Rule:
        chance = self.right / self.fired if self.fired else 0.0
        return replace(
            self.rule, chance=chance, support=self.fired, first=self.first, exception=self.exception
        )

    def effects(self, binding: Binding) -> list[Effect]:
        try:
            return [*zip(self._kinds, self._fill(binding + self._new), strict=False)]
        except UserError:  # it sums what is no number
            return []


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
        self._subjects = defaultdict[object, dict[int, None]](dict)  # arguments whose kinds matter
        # By verb, and by exit or kind: those that need only what is open, memory, or events.
        self._index = defaultdict[object, tuple[list[Compiled], ...]](lambda: ([], [], []))
        for it in self.compiled:
            verb, entry = (it.rule.on[1], len(it.rule.on) - 2), it.rule.entry
            needs = 2 if it.supposes else it.rule.remembers
            gate: object = entry and entry[:2]
            for name, *args in () if entry or it.rule.remembers else it.rule.when:
                if len(args) == 1 and args[0] != SELF and args[0] in it.rule.on[2:]:
                    self._subjects[verb][at := it.rule.on[2:].index(args[0])] = None
                    gate = at, name
            self._index[verb, gate][needs].append(it)
        self.remembering = {it.shape for it in book.verbs if it.remembering}

    def fire(self, attempt: Fact, events: Iterable[Fact]) -> list[Firing]:
        """Return the firings of the rules of its verb and its exit, given these events."""
        verb, given = (attempt[0], len(attempt[1])), (SELF, *attempt[1])
        fired = []
        gates: list[object] = [None, (self.scene.place, without_player(attempt))]
        for at in self._subjects.get(verb, ()):
            gates += [(at, kind) for kind in kinds_of(attempt[1][at], self.scene.facts)]
        for gate in gates:
            if (verb, gate) not in self._index:
                continue
            plain, remembering, supposing = self._index[verb, gate]
            fired += self._matched(plain, given, [])
            if remembering:
                fired += self._matched(remembering, given, self._remembered(attempt))
            told = {name: None for name, _ in events} if supposing else {}
            if supposing := [it for it in supposing if it.supposes <= told.keys()]:
                extra = [(EVENT + name, args) for name, args in events]
                extra += (
                    self._remembered(attempt) if any(it.rule.remembers for it in supposing) else ()
                )
                fired += self._matched(supposing, given, extra)
        return fired

    def _matched(self, rules: list[Compiled], given: Arguments, extra: list[Fact]) -> list[Firing]:
        facts = self.scene.facts
        extra = extra and [fact for fact in dict.fromkeys(extra) if fact not in facts.held]
        for fact in extra:
            facts.add(fact)
        fired = [(it, binding) for it in rules for binding in it.match(facts, given)]
        for fact in extra:
            facts.remove(fact)
        return fired

    def begin(self, step: Step) -> None:
        if step.is_opening:
            self.scene.apply(Step(step.index, step.t, None, [], is_opening=True))
        self.scene.advance(step.t)

    def apply(self, step: Step) -> Transition:
        change = self.scene.apply(step)
        if step.is_command and step.attempt and not change.is_refused:
            self.book.remote.apply(self.scene, step.attempt, step.t)
        return change

    def _remembered(self, attempt: Fact) -> list[Fact]:
        scene = self.scene
        facts = ways_out(scene.atlas.chart(), scene.place, self.book.setting.ways)
        if shape_of(attempt) in self.remembering:
            facts += (fact for there in scene.remembered for fact in there)
        return facts


def counted(book: Rulebook, steps: Iterable[Step], first_log: int) -> Rulebook:
    """Give each rule of what comes at once its exact record in the logs that it is from."""
    replay = Replay(book, [*book.at_once, *(it.at_once for it in book.later if it.at_once)])
    replay.scene.minds_scenery = bool(replay.remembering) or not replay.scene.atlas.lasts
    for step in steps:
        if not step.attempt:
            replay.apply(step)
            continue
        replay.begin(step)
        fired = replay.fire(step.attempt, [it for kind, it in step.effects if kind == "E"])
        actual = {*step.effects, *replay.apply(step).effects}
        for it, binding in fired:
            if step.index >= it.rule.since:
                effects = it.effects(binding)
                if it.rule.is_lenient:
                    held = replay.scene.facts.held
                    effects = [each for each in effects if not _is_so(each, effects, held)]
                it.note(step.index, actual.issuperset(effects) or came(effects, actual))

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


def _is_so(effect: Effect, effects: Sequence[Effect], held: Collection[Fact]) -> bool:
    """Say whether a change is in force among the facts, whether or not it showed."""
    kind, fact = effect
    return (
        fact in held if kind == "+" or ("+", fact) in effects else kind == "-" and fact not in held
    )
