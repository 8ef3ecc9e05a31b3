"""The rules as they stand in mid-play. A verb is learned again when it has surprised."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact, Facts
from mudserver.rules.matching import Binding
from mudserver.rules.rule import Rule, Words, is_variable, is_whole_thing
from review.core.tuning import AGEING, FREE_LESSONS, GROWTH, HARMFUL_AGEING, SLOWING
from review.worldmodel.experience import Example, kinds_in
from review.worldmodel.scene import USED_UP, Scene, Transition
from review.worldmodel.schemas import Schema, bound, of_operator
from review.worldmodel.steps import Shape, shape_of, without_player
from review.worldmodel.verbs import Verb
from review.worldmodel.writing import substituted

SURE = 0.95
MOST_WORDS = 32  # that an argument is known to have been

Expectation = list[tuple[Schema, Binding]]


@dataclass
class _Lessons:
    schemas: list[Schema] = field(default_factory=list)
    taken: int = 0
    surprises: int = 0  # since the last
    attempts: int = 0
    learned_at: int = 0  # attempts
    age: int = 0  # in commands of any verb, at the last
    has_harmed: bool = False  # since then

    def is_due(self, age: int) -> bool:
        has_grown = self.schemas and self.attempts > GROWTH * self.learned_at
        is_old = age > (HARMFUL_AGEING if self.has_harmed else AGEING) * self.age
        enough = 1 if is_old else SLOWING ** max(self.taken - FREE_LESSONS, 0)
        return bool(has_grown) or self.surprises >= enough


class Theory:
    def __init__(self) -> None:
        self.lessons = defaultdict[Shape, _Lessons](_Lessons)

    @property
    def schemas(self) -> list[Schema]:
        return [it for lessons in self.lessons.values() for it in lessons.schemas]

    def expect(self, command: Fact, facts: Facts, recalled: Callable[[], Facts]) -> Expectation:
        if not (lessons := self.lessons.get(shape_of(command))):
            return []
        args = without_player(command)
        return [
            (schema, binding)
            for schema in lessons.schemas
            if not schema.is_guess
            for binding in schema.matches(recalled() if schema.far else facts, args)
        ]

    def judge(self, command: Fact, change: Transition, expected: Expectation, worked: bool) -> None:
        lessons = self.lessons[shape_of(command)]
        lessons.attempts += 1
        if not worked:
            is_surprise = any(it.rule.chance >= SURE for it, _ in expected if it.proved)
        else:
            is_surprise = not expected or not (change.moved or _is_foreseen(change, expected))
        lessons.surprises += is_surprise

    def doubt(self, command: Fact, times: int = 1, did_harm: bool = False) -> None:
        lessons = self.lessons[shape_of(command)]
        lessons.surprises += times
        lessons.has_harmed |= did_harm

    def refresh(self, learn: Callable[[Shape], list[Verb]], age: int) -> bool:
        """Learn again the verbs that are due. Say whether any rule has changed."""
        has_changed = False
        for shape, lessons in self.lessons.items():
            if lessons.is_due(age):
                lessons.taken += lessons.surprises > 0
                lessons.surprises, lessons.learned_at, lessons.age = 0, lessons.attempts, age
                lessons.schemas = [it for verb in learn(shape) for it in _schemas(verb)]
                has_changed, lessons.has_harmed = True, False
        return has_changed


def _schemas(verb: Verb) -> Iterator[Schema]:
    setting, examples = verb.setting, verb.table.examples
    worked = [it.args for row, it in enumerate(examples) if verb.trials.successes >> row & 1]
    words = [[*dict.fromkeys(its)][-MOST_WORDS:] for its in zip(*worked, strict=True)]
    made = cache(lambda: _made(verb.as_sensed))
    places = {name for name, *_ in setting.scene.place_shapes}
    walks = verb.shape in setting.scene.atlas.relations()
    for operator in verb.operators:
        guesses = [Schema(bound(it), is_guess=True) for it in verb.rivals(operator)]
        loosest = dict.fromkeys(verb.loosest(operator)) if setting.scene.goals else ()
        guesses += (Schema(bound(it), is_guess=True, is_long_shot=True) for it in loosest)
        for schema in *of_operator(operator), *guesses:
            rule = _of_any_thing(schema.rule, examples)
            if walks:
                rule = replace(rule, then=tuple(it for it in rule.then if it[1] not in places))
                if not (schema.proved or rule.then):
                    continue
            far = _far(rule, setting.scene, walks) if verb.remembering else []
            schema = replace(schema, rule=rule, far=far, words=words, walks=walks)
            yield replace(schema, made=made()) if schema.new else schema


def _made(examples: Sequence[Example]) -> list[str]:
    """Return the words that have come into view with a command, the commonest first."""
    counts = Counter[str]()
    for it in examples[::-1]:
        if came := [word for kind, (_, args) in it.effects if kind == "+" for word in args]:
            before = {word for _, args in it.facts for word in args}
            counts.update(word for word in dict.fromkeys(came) if word not in before)
    return [word for word, _ in counts.most_common(MOST_WORDS)]


def _of_any_thing(rule: Rule, examples: Sequence[Example]) -> Rule:
    """A thing that it has used up will not be there again, so put any of its kind in its place."""
    spent = [it[1] for it in rule.then if is_whole_thing(it) and not is_variable(it[1])]
    for at, thing in enumerate(spent):
        facts = (fact for it in examples for fact in it.facts)
        if kinds := kinds_in(thing, facts):
            rule = replace(rule, when=(*rule.when, (kinds[0], thing)))
            rule = substituted(rule, {thing: f"?spent{at}"})
    return rule


def _far(rule: Rule, scene: Scene, walks: bool) -> list[Words]:
    """Return the conditions that name nothing at hand, and with those all that memory can break.

    Such a rule is matched against all that is remembered, except of other places' exits.
    """
    conditions = [it for it in (*rule.when, *rule.unless) if not scene.is_place((it[0], it[1:]))]
    far = [it for it in conditions if {SELF, *rule.on[2:]}.isdisjoint(it[1:])]
    bars = (it for it in conditions if it in rule.unless and not (walks and it[1:] == rule.on[3:]))
    return [*dict.fromkeys((*far, *bars))] if far else []


def _is_foreseen(change: Transition, expected: Expectation) -> bool:
    """Say whether all that came was possible, and each sure change that could show came."""
    came = {(kind, (name, *args)) for kind, (name, args) in change.effects if name != USED_UP}
    before, unexplained, gone = {(name, *args) for name, args in change.before}, set(came), set()
    for schema, binding in expected:
        effects = schema.effects(binding, schema.new)
        for kind, words in effects:
            if kind == "-" and len(words) == 1 and words not in before:
                gone.add(words[0])
            fits = {it for it in came if it[0] == kind and _fits(words, it[1], schema.new)}
            unexplained -= fits
            could_show = kind == "E" or (words in before) == (kind == "-")
            is_undone = kind == "-" and ("+", words) in effects
            if not fits and could_show and not is_undone and schema.rule.chance > SURE:
                return False
    return all(kind == "-" and not gone.isdisjoint(words[1:]) for kind, words in unexplained)


def _fits(pattern: Words, words: Words, new: list[str]) -> bool:
    return pattern == words or (
        bool(new)
        and len(pattern) == len(words)
        and all(a == b or a in new for a, b in zip(pattern, words, strict=True))
    )
