"""What one verb has been seen to do, the rules that explain it, and the operators that they give.

A set of examples is an integer with a bit for each.
"""

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import islice
from math import inf
from statistics import fmean, quantiles
from typing import NamedTuple

from review.foresight.planner.covering import cover, exact_pair, meeting
from review.foresight.planner.features import (
    ARGUMENTS,
    Feature,
    being,
    features_of,
    ground,
    grounded,
    levels,
    lift,
    price_given,
)
from review.foresight.planner.operators import (
    AVOIDED,
    MILESTONES,
    MOVED,
    USUALLY,
    WANTED,
    Change,
    Condition,
    Example,
    Operator,
    usual_changes,
)
from review.foresight.planner.situation import ANY, Fact, Place, alike, at
from review.foresight.planner.steps import Command

Effect = tuple[Fact, bool]  # and whether it grows

RECENT_EXAMPLES = 12  # examples that say what comes with an effect
LEAST_CHANCE = 0.02
NEARLY_ALWAYS = 0.9
PAIR_PRICE = 6.0  # bits, for two conditions of which neither helps alone
LONG_SHOT = 0.1  # the most that a command is trusted to work without its conditions
MAX_LONG_SHOTS = 8  # failures, after which it is not trusted at all
MAX_GAMBLES = 7  # failures, after which a sequel is not tried without a condition
PSEUDO_TRIES = 3  # tries that are taken to have gone well, so one mishap forbids nothing


class Case(NamedTuple):
    command: Command
    origin: Place | None = None  # of a move
    to: Place | None = None


class Rule(NamedTuple):
    conditions: dict[Feature, bool]
    hits: int
    tries: int  # among the examples that no earlier rule of its effect covers


@dataclass
class _Theory:
    """The rules of one effect, in order."""

    effect: Effect
    examples: int = 0  # those that have it
    count: int = 0
    cases: dict[Case, int] = field(default_factory=dict)
    scope: int = 0  # the examples of those cases, whether they have it or not
    rules: list[Rule] = field(default_factory=list)
    errors: int = 0  # when the rules were learned
    size: int = 0  # how many examples there were then
    operators: dict[Case, list[Operator]] = field(default_factory=dict)


class RuleLearner:
    def __init__(self) -> None:
        self.examples: list[Example] = []
        self.operators: list[Operator] = []
        self.needs: set[Effect] = set()  # what their conditions ask for
        self.doubted: set[Command] = set()  # whose operators have misled
        self._columns: dict[Feature, int] = {}
        self._theories: dict[Effect, _Theory] = {}
        self._replaced: dict[Fact, None] = {}  # facts that go when another of their name comes
        self._studied = 0  # examples

    def add(self, example: Example) -> None:
        bit, columns = 1 << len(self.examples), self._columns
        self.examples.append(example)
        for feature in features_of(example):
            columns[feature] = columns.get(feature, 0) | bit
        for effect, case in _effects(example):
            theory = self._theories.setdefault(effect, _Theory(effect))
            theory.examples |= bit
            theory.count += 1
            theory.cases[case] = theory.cases.get(case, 0) | bit

    def is_new(self, example: Example) -> bool:
        """Say whether the command did something that it has never done."""
        theories = self._theories
        return any(
            e not in theories or case not in theories[e].cases for e, case in _effects(example)
        )

    def study(self, only: Set[Effect] | None = None) -> None:
        """Learn again the rules that have begun to err, of all effects or of some."""
        if self._studied == (size := len(self.examples)):
            return
        self._studied = size
        main = self._main([t for e, t in self._theories.items() if only is None or e in only])
        for theory in main:
            doubted = [case for case in theory.cases if case.command in self.doubted]
            allowed = theory.errors * (1 if doubted else 1.25)
            if size >= 2 * theory.size or self._errors(theory) > allowed:
                self._learn(theory)
            for case in theory.cases if theory.effect[0] != AVOIDED else ():
                if case not in theory.operators or case.command in self.doubted:
                    theory.operators[case] = list(self._operators(theory, case))
        self.doubted.clear()
        self.operators = [each for t in main for some in t.operators.values() for each in some]
        self.needs = {(fact, more) for each in self.operators for fact, _, more in each.conditions}

    def hazards(self, command: Command) -> list[Operator]:
        """Return the chances of what is avoided. The first that applies is the one that counts."""
        theory = self._theories.get((AVOIDED, True))
        return [
            Operator(command, conditions, chance=rule.hits / (rule.tries + PSEUDO_TRIES))
            for rule in (theory.rules if theory else ())
            if (conditions := grounded(rule.conditions, command)) is not None
        ]

    @property
    def _are_sequels(self) -> bool:
        return self.examples[0].seconds > 0

    def _main(self, theories: list[_Theory]) -> list[_Theory]:
        """Leave out each effect that simply comes with a commoner one, and needs no rules."""
        main: list[_Theory] = []
        self._replaced = {}
        for theory in sorted(theories, key=lambda each: -each.count):
            # Commands that have never had an effect say nothing of when it comes.
            theory.scope = (1 << len(self.examples)) - 1 if theory.effect[0] == AVOIDED else 0
            for case in theory.cases:
                theory.scope |= self._tries(case)
            leaders = (each for each in main if each.effect[0] not in (AVOIDED, MOVED))
            leader = next((each for each in leaders if self._comes_with(theory, each)), None)
            if theory.effect[0] in MILESTONES or not leader:
                main.append(theory)
            elif _replaces(leader.effect, theory.effect):
                self._replaced[theory.effect[0]] = None
        return main

    def _comes_with(self, theory: _Theory, leader: _Theory) -> bool:
        if theory.examples & leader.examples != theory.examples:
            return False
        fact, grows = theory.effect
        possible = leader.examples & theory.scope
        if not grows:
            possible &= self._columns.get((fact, 1), 0)
        return theory.count >= NEARLY_ALWAYS * possible.bit_count()

    def _learn(self, theory: _Theory) -> None:
        hits, theory.rules = theory.examples, []
        deliberate = self.examples[0].command and theory.effect[0] != AVOIDED
        for conditions, tries in self._cover(theory.scope, hits):
            while deliberate and (pair := exact_pair(self._columns, tries, hits, PAIR_PRICE)):
                met = meeting(self._columns, tries, pair)
                theory.rules.append(Rule(conditions | pair, met.bit_count(), met.bit_count()))
                tries &= ~met
            if tries & hits:
                theory.rules.append(Rule(conditions, (tries & hits).bit_count(), tries.bit_count()))
        theory.errors, theory.size, theory.operators = self._errors(theory), len(self.examples), {}

    def _cover(self, examples: int, hits: int) -> Iterator[tuple[dict[Feature, bool], int]]:
        """Yield conditions, each with the examples that it is the first to cover."""
        for conditions, met in cover(self._columns, examples, hits, price_given(hits.bit_count())):
            for feature in [each for each, enough in conditions.items() if enough and each[1] > 1]:
                conditions = self._loosened(conditions, feature, examples & ~hits)
            yield conditions, met & examples
            examples &= ~met

    def _loosened(
        self, conditions: dict[Feature, bool], feature: Feature, misses: int
    ) -> dict[Feature, bool]:
        """Ask for no more of a fact than it takes to keep out the same failures."""
        others = {each: enough for each, enough in conditions.items() if each != feature}
        misses = meeting(self._columns, misses, others)
        let_in = misses & self._columns[feature]
        least = next(each for each in levels(*feature) if misses & self._columns[each] == let_in)
        return others | {least: True}

    def _errors(self, theory: _Theory) -> int:
        expected = 0
        for rule in theory.rules:
            if 2 * rule.hits >= rule.tries:
                expected |= meeting(self._columns, theory.scope, rule.conditions)
        return (expected ^ theory.examples).bit_count()

    def _tries(self, case: Case) -> int:
        return self._columns[being(case.command, case.origin)]

    def _operators(self, theory: _Theory, case: Case) -> Iterator[Operator]:
        command, left = case.command, self._tries(case)
        for rule in theory.rules:
            tries = meeting(self._columns, left, rule.conditions)
            hits, left = tries & theory.cases[case], left & ~tries
            # A rule may hold of a verb on the whole, while each argument has needs of its own.
            uneven = command and 0 < hits.bit_count() < NEARLY_ALWAYS * tries.bit_count()
            prior = rule.hits / rule.tries if command else 0.0
            for more, part in self._cover(tries, hits) if uneven else [({}, tries)]:
                chance = ((part & hits).bit_count() + prior) / (part.bit_count() + 1)
                if part & hits and chance >= LEAST_CHANCE:
                    asked = rule.conditions | more
                    yield self._operator(theory, case, part, asked, chance)
                    if self._are_sequels:
                        yield from self._gambles(theory, case, part, asked, chance)
                    for quicker, quick in self._short_cuts(part & hits):
                        yield self._operator(theory, case, quick, asked | quicker, chance)
        if command and not self._are_sequels:
            yield from self._long_shot(theory, case)

    def _long_shot(self, theory: _Theory, case: Case) -> Iterator[Operator]:
        """A condition may be a coincidence, which only a try without it can show."""
        asked = theory.rules[0].conditions
        kept = {each: True for each, enough in asked.items() if enough and ARGUMENTS[0] in each[0]}
        tries = self._tries(case)
        without = tries & ~meeting(self._columns, tries, asked)
        failures = meeting(self._columns, without & ~theory.examples, kept).bit_count()
        if kept != asked and failures < MAX_LONG_SHOTS:
            chance = LONG_SHOT * PSEUDO_TRIES / (PSEUDO_TRIES + failures)
            yield self._operator(theory, case, theory.cases[case], kept, chance)

    def _gambles(
        self, theory: _Theory, case: Case, tries: int, asked: dict[Feature, bool], chance: float
    ) -> Iterator[Operator]:
        """Yield a sequel's operator without each condition that only a few failures stand for."""
        for dropped in asked:
            others = {feature: enough for feature, enough in asked.items() if feature != dropped}
            without = meeting(self._columns, self._tries(case), others) & ~tries
            if (failures := (without & ~theory.examples).bit_count()) < MAX_GAMBLES:
                yield self._operator(theory, case, tries, others, chance / (1.3 + failures / 4))

    def _short_cuts(self, hits: int) -> Iterator[tuple[dict[Feature, bool], int]]:
        """Yield the conditions, if there are any, under which a sequel is over far sooner."""
        seconds = {n: self.examples[n].seconds for n in _latest(hits if self._are_sequels else 0)}
        if len(seconds) > 3:
            slow = quantiles(seconds.values(), n=10)[-1]
            quick = sum(1 << number for number, each in seconds.items() if each < slow / 2.5)
            for conditions, met in islice(self._cover(hits, quick), 1) if quick else ():
                if conditions and (met & quick).bit_count() >= USUALLY * met.bit_count():
                    yield conditions, met

    def _operator(
        self, theory: _Theory, case: Case, tries: int, asked: dict[Feature, bool], chance: float
    ) -> Operator:
        command, origin, to = case
        aim = ground(theory.effect[0], command)
        recent = [
            self.examples[n] for n in islice(_latest(tries & theory.cases[case]), RECENT_EXAMPLES)
        ]
        # A commoner gain has rules of its own, which this one's must not be a way around.
        certain = chance >= NEARLY_ALWAYS and not self._are_sequels
        common = inf if to or certain else 1.2 * theory.cases[case].bit_count()
        changes = tuple(
            (fact, amount)
            for fact, amount in usual_changes(aim, recent)
            if amount < 0 or alike(fact) == aim or self._times(fact, command) <= common
        )
        changes += tuple(self._displaced(changes))
        conditions = [] if origin is None else [(at(origin), 1, True)]
        conditions += self._used_up(changes, command, theory.examples)
        conditions += grounded(asked, command) or ()
        mishaps = self._theories.get((AVOIDED, True))
        seconds = fmean(each.seconds for each in recent)
        risked = (tries & mishaps.examples).bit_count() if seconds and mishaps else 0
        return Operator(
            command,
            tuple(dict.fromkeys(conditions)),
            changes,
            chance,
            to,
            value=float(aim == WANTED),
            seconds=seconds,
            risk=risked / (tries.bit_count() + PSEUDO_TRIES),
        )

    def _displaced(self, changes: Sequence[Change]) -> Iterator[Change]:
        """Yield whatever else a gain has been seen to take the place of, for any argument."""
        gains = {fact[:2] for fact, amount in changes if amount > 0 and ANY not in fact}
        named = {fact for fact, _ in changes}
        for fact in self._replaced:
            if fact[:2] in gains and fact not in named:
                yield fact, -1

    def _times(self, gain: Fact, command: Command) -> int:
        return self._theories[lift(gain, command), True].cases.get(Case(command), 0).bit_count()

    def _used_up(self, changes: Sequence[Change], command: Command, hits: int) -> list[Condition]:
        """What an effect uses up it also needs, though no failure may have shown that yet."""
        needs: list[Condition] = []
        for fact, amount in changes:
            for _, least in levels(fact, -amount)[::-1] if ANY not in fact else ():
                if not hits & ~self._columns.get((lift(fact, command), least), 0):
                    needs.append((fact, least, True))
                    break
        return needs


def _effects(example: Example) -> Iterator[tuple[Effect, Case]]:
    """Only the effect of moving says where to, so that the others hold in any place."""
    command, stay = example.command, Case(example.command)
    for fact, amount in example.changes.items():
        case = Case(command, example.place, example.to) if fact == MOVED else stay
        yield (lift(fact, command), amount > 0), case


def _replaces(gain: Effect, loss: Effect) -> bool:
    """Say whether one fact grows as a particular other of its name falls."""
    (new, new_grows), (old, old_grows) = gain, loss
    is_particular = set(old).isdisjoint((ANY, *ARGUMENTS))
    return new_grows and not old_grows and new[:2] == old[:2] and is_particular


def _latest(examples: int) -> Iterator[int]:
    """Yield the number of each example, the latest first."""
    while examples:
        yield (number := examples.bit_length() - 1)
        examples ^= 1 << number
