"""Makes a schema ready to be matched against beliefs, in which the player may be in any place."""

from collections.abc import Container, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, product, repeat
from typing import NamedTuple

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.matching import bound_by, filler, query, variables_in
from mudserver.rules.rule import Count, Rule, Words
from review.core.tuning import BAD_LUCK, GUESS
from review.planner.aims import Aims
from review.planner.usage import Usage
from review.worldmodel.outcomes import FEW
from review.worldmodel.records import ANY_WORD
from review.worldmodel.scene import Scene
from review.worldmodel.schemas import LIKELY, Schema, without
from review.worldmodel.steps import without_player
from review.worldmodel.theory import SURE
from review.worldmodel.writing import ANY as SOME
from review.worldmodel.writing import substituted

# Facts that only the matcher sees.
AT, NOTABLE, WORD = "\0at", "\0notable", "\0word"
ANY = "\0any"  # in a negated pattern
MOST_MATCHERS = 2000
UNLIMITED = 1 << 30


class Lifted(NamedTuple):
    schema: Schema
    matcher: "Matcher"


class Matcher:
    """A rule's conditions and effects, compiled. Rules that differ only in chance share one."""

    def __init__(self, schema: Schema, rule: Rule, clears: Sequence[Words], scene: Scene) -> None:
        unnamed = [(f"{WORD} {' '.join(words)}", it, words) for it, words in _unnamed(rule, schema)]
        self.vocabulary = [(name, (word,)) for name, _, words in unnamed for word in words]
        binders: list[Words] = [(name, argument) for name, argument, _ in unnamed]
        rule, place, elsewhere = _placed(rule, scene, schema.walks)
        needs, arguments = rule.when, rule.on[len(rule.on) - len(schema.arguments) :]
        if place:
            named = {*chain(arguments, *needs, *rule.unless, *rule.comparisons)}
            is_free = not (schema.walks or elsewhere or named & {*place}) and "?" in place[0]
            binders.append((NOTABLE if is_free else AT, *place))
        relaxed = replace(rule, when=(*needs, *binders), unless=(), counts=())
        variables = variables_in([SELF, *bound_by(relaxed)])
        self.names = {it[0] for it in relaxed.when}
        self.match = query(relaxed, (SELF,), variables)
        self.new = [it for it in variables_in(chain(*rule.then)) if it not in variables]
        self.new_kinds = [
            " ".join(it[1] for it in rule.then if it[0] == "+" and it[2:] == (new,))
            for new in self.new
        ]
        self.where = filler([("", *arguments), ("", *place), *elsewhere], variables)
        self.needs = filler(needs, variables)
        self.near = [at for at, it in enumerate(needs) if it not in schema.far]
        limits = [(it, 0, 0) for it in rule.unless]
        limits += (
            (it.of, it.number, UNLIMITED) if it.reached else (it.of, 0, it.number - 1)
            for it in rule.counts
        )
        self.bounds = [(least, most, it in schema.far) for it, least, most in limits]
        self.limits = filler((_opened(it, variables) for it, _, _ in limits), variables)
        self.clears = filler((_opened(it, variables) for it in clears), variables)
        then = (("=", "=", *it[1:]) if _uses_up(it) else it for it in rule.then)
        self.effects = filler(then, [*variables, *self.new])


class Lifter:
    def __init__(self, aims: Aims) -> None:
        self._aims = aims
        self._matchers: dict[Hashable, Matcher] = {}

    def lifted(self, schemas: Sequence[Schema], usage: Usage, scene: Scene) -> list[Lifted]:
        if len(self._matchers) > MOST_MATCHERS:
            self._matchers.clear()
        self._goals = [(name, *args) for name, args in scene.goals]
        found, merged = list[Lifted](), set[Schema]()
        for schema in schemas:
            if schema in merged or self._is_negligible(schema, schemas):
                continue
            rule = schema.rule
            clearing = (
                [it for it in schemas if not it.is_guess and _only_clears(it.rule, rule)]
                if schema.proved
                else []
            )
            clears = tuple(effect[1:] for it in clearing for effect in it.rule.then)
            merged.update(clearing)
            for it in _typed(_counted(rule), schema.arguments, usage):
                parts = it.on, it.when, it.unless, it.counts, it.comparisons, it.then
                key = (
                    *parts,
                    clears,
                    *schema.far,
                    _unnamed(it, schema),
                    schema.walks,
                    scene.place_shapes,
                )
                if key not in self._matchers:
                    self._matchers[key] = Matcher(schema, it, clears, scene)
                found.append(Lifted(schema, self._matchers[key]))
        return found

    def _is_negligible(self, schema: Schema, schemas: Sequence[Schema]) -> bool:
        """To hope for luck is worth it only if that is what something needs."""
        rule = schema.rule
        if schema.proved or schema.new or not rule.on or rule.within or rule.chance > LIKELY:
            return False
        if (
            schema.is_guess
            or schema.far
            or any(self._aims.worth((it[0], it[1:]) for it in rule.then))
        ):
            return False
        if rule.support <= FEW or (schema.walks and rule.chance < BAD_LUCK):
            return rule.support > FEW
        others = (it.rule for it in schemas if it.proved or it.rule.chance <= LIKELY)
        needed = [
            *(fact for it in others for fact in it.when if it is not rule and not _is_open(fact)),
            *self._goals,
        ]
        adds = (it[1:] for it in rule.then if it[0] == "+")
        return not any(_may_be(effect, fact) for effect in adds for fact in needed)


def _counted(rule: Rule) -> Rule:
    """`carrying SELF ?any`, if no more is said of that, is a count: one operator serves all."""
    parts = rule.on, *rule.when, *rule.unless, *rule.then, *(it.of for it in rule.counts)
    words = [*chain(*parts, *rule.comparisons)]
    idle = [
        it
        for it in rule.when
        if it[1:-1] == (SELF,) and it[-1].startswith(SOME) and sum(it[-1] in w for w in words) == 1
    ]
    if not idle:
        return rule
    when = tuple(it for it in rule.when if it not in idle)
    return replace(rule, when=when, counts=(*rule.counts, *(Count(it, 1, True) for it in idle)))


def _is_open(fact: Words) -> bool:
    return len(fact) > 1 and all(it[0] == "?" for it in fact[1:]) and "?a" not in "".join(fact)


def _may_be(one: Words, other: Words) -> bool:
    pairs = zip(one, other, strict=False)
    return len(one) == len(other) and all(a == b or "?" in a + b for a, b in pairs)


def _only_clears(outcome: Rule, main: Rule) -> bool:
    """Say whether it just ends whatever fits a pattern, and so needs no operators of its own."""
    if outcome.on != main.on or outcome.chance < SURE or outcome.within or outcome is main:
        return False
    needs = {("-", *it) for it in outcome.when if it not in main.when}
    others = [(it.unless, it.counts, it.comparisons) for it in (outcome, main)]
    return len(needs) == 1 and needs == {*outcome.then} and others[0] == others[1]


def _opened(pattern: Words, variables: Container[str]) -> Words:
    return tuple(it if it in variables or it[0] != "?" else ANY for it in pattern)


def bolder(schemas: Iterable[Schema]) -> Iterator[Schema]:
    """Yield each again without a condition that no failure has proved."""
    for schema in schemas:
        if not (proved := schema.proved):
            continue
        rule = schema.rule
        known = {*proved.when, *proved.unless, *proved.counts, *proved.comparisons}
        conditions = *rule.when, *rule.unless, *rule.counts, *rule.comparisons
        for group in dict.fromkeys(
            _with_its_thing(it, rule) for it in conditions if it not in known
        ):
            if (guess := without(rule, group)).then:
                guess = replace(guess, chance=GUESS * guess.chance)
                yield replace(schema, rule=guess, is_guess=True)


def unbarred(schemas: Sequence[Schema]) -> Iterator[Schema]:
    """Yield each again for when a thing that bars it has been changed, as a door may be opened."""
    changes = dict.fromkeys(
        effect[1]
        for it in schemas
        for effect in it.rule.then
        if effect[0] == "+" and len(effect) == 3 and effect[2] in it.arguments
    )
    for schema in schemas:
        rule = schema.rule
        for bar in rule.unless if schema.proved and schema.proved.unless else ():
            others = tuple(it for it in rule.unless if it != bar)
            for state in product(changes, (it for it in bar if it.startswith(SOME))):
                guess = replace(rule, when=(*rule.when, bar, state), unless=others, chance=GUESS)
                yield replace(schema, rule=guess, is_guess=True)


def meets(schema: Schema, goals: Iterable[Fact]) -> bool:
    adds = [it[1:] for it in schema.rule.then if it[0] == "+"]
    return any(_may_be(effect, (name, *args)) for name, args in goals for effect in adds)


def _with_its_thing(condition: object, rule: Rule) -> tuple[object, ...]:
    """Half of `carrying SELF ?any, key ?any` would multiply the operators by all that it fits."""
    if not isinstance(condition, tuple) or condition not in rule.when:
        return (condition,)
    things = {it for it in condition if it.startswith(SOME)}.difference(*rule.then)
    return tuple(it for it in rule.when if it == condition or things.intersection(it))


def wider(schemas: Iterable[Schema]) -> Iterator[Schema]:
    """Yield each again without what it says of an argument's kind: to try, and not to build on."""
    for schema in schemas:
        kinds = [
            it
            for it in schema.rule.when
            if it[1:2] and it[1] in schema.arguments and not variables_in(it[2:])
        ]
        if schema.proved and kinds and not schema.walks:
            rule = replace(without(schema.rule, kinds), chance=GUESS)
            if {*schema.arguments} <= {*chain(*rule.when)}:
                yield replace(schema, rule=replace(rule, then=()), is_guess=True)


def _uses_up(effect: Words) -> bool:
    return len(effect) == 2 and effect[0] == "-" and effect[1].startswith("?")


def _typed(rule: Rule, arguments: Words, usage: Usage) -> Iterator[Rule]:
    """Yield it for each form of its command. What all the candidates have in common, it lacks."""
    if not rule.on:
        yield rule
        return
    if rule.on[1] not in usage.verbs:
        return
    forms = [
        [(kind, it) for kind, it in zip(form.kinds, arguments, strict=True) if kind != ANY_WORD]
        for form in usage.forms
        if (form.verb, len(form.kinds)) == (rule.on[1], len(arguments))
    ]
    if not forms or any({*rule.when}.issuperset(it) for it in forms):
        yield rule
    else:
        yield from (replace(rule, when=tuple(dict.fromkeys((*rule.when, *it)))) for it in forms)


def _placed(rule: Rule, scene: Scene, walks: bool) -> tuple[Rule, Words, list[Words]]:
    """Take out what it says of the player's place: where that is, and where it is not."""

    def places(conditions: Sequence[Words]) -> list[Words]:
        facts = ((it[0], it[1:]) for it in conditions)
        return [without_player(it) for it in facts if scene.is_place(it)]

    def others(conditions: Sequence[Words]) -> tuple[Words, ...]:
        return tuple(it for it in conditions if not scene.is_place((it[0], it[1:])))

    for other in places(rule.when)[1:]:
        pairs = zip(other, places(rule.when)[0], strict=False)
        same = (sorted(pair, key=lambda it: it[0] != "?") for pair in pairs)
        rule = substituted(rule, {a: b for a, b in same if a[0] == "?"})
    here, elsewhere = places(rule.when), places(rule.unless)
    if not here and (walks or elsewhere):
        here = [tuple(f"?here{at}" for at in range(len(scene.place)))]
    rule = replace(rule, when=others(rule.when), unless=others(rule.unless))
    known = {*chain(*here, *rule.when, rule.on)}
    excluded = [("", *it) for it in elsewhere if known.issuperset(variables_in(it))]
    return rule, here[0] if here else (), excluded


def _unnamed(rule: Rule, schema: Schema) -> tuple[tuple[str, Words], ...]:
    """An argument that no condition names is one of the words that it has been."""
    named, used = {*chain(*rule.when)}, {*chain(*rule.then, *rule.unless, *rule.comparisons)}
    return tuple(
        (argument, (*words,) if schema.walks or argument in used else (*words[-1:],))
        for argument, words in zip(schema.arguments, chain(schema.words, repeat(())), strict=False)
        if argument[0] == "?" and argument not in named
    )
