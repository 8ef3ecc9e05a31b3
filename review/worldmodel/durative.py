"""How a durative action such as a fight ends, for each kind of argument and each tool."""

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact
from mudserver.rules.rule import Rule, Words
from review.core.tuning import DOUBT, TOO_UNLIKELY
from review.worldmodel.experience import Example, kinds_in, kinds_of
from review.worldmodel.precursors import Precursors
from review.worldmodel.scene import Scene, Transition
from review.worldmodel.schemas import Schema, apart, of_operator, without
from review.worldmodel.setting import Setting
from review.worldmodel.steps import Effect, Shape, shape_of, without_player
from review.worldmodel.verbs import Verb, attempt_pattern
from review.worldmodel.waits import Activity
from review.worldmodel.writing import joined

MOST_EXAMPLES = 48  # in a case, the latest

BAD, GIVEN_UP = "bad", "given up"  # endings, of which nothing more need be learned

Kinds = tuple[tuple[str, ...], ...]  # of each argument
Tools = tuple[tuple[str, str], ...]  # each relation to the player, with the kind of thing in it


@dataclass
class Case:
    examples: deque[Example] = field(default_factory=lambda: deque(maxlen=MOST_EXAMPLES))
    size: int = 0
    schemas: list[Schema] = field(default_factory=list)
    learned_at: int = 0

    @property
    def risk(self) -> float:
        """A few good endings do not rule out a bad one."""
        return self._share(BAD)

    @property
    def loss(self) -> float:
        """The chance that it comes to no good."""
        return self._share(BAD, GIVEN_UP)

    @property
    def headway(self) -> float:
        """How much comes of one: of one given up, the changes to its arguments."""
        return fmean(len(it.effects) * (it.ending != BAD) for it in self.examples)

    def _share(self, *endings: str) -> float:
        times = sum(it.ending in endings for it in self.examples)
        return (times + DOUBT) / (len(self.examples) + 1)

    def has_changed(self) -> int:
        """Return how many of the latest were lost in a row, if that is too many for luck."""
        losses = [it.ending in (BAD, GIVEN_UP) for it in self.examples]
        run = next((n for n, is_lost in enumerate(reversed(losses)) if not is_lost), 0)
        chance = (sum(losses) - run + 1) / (len(losses) - run + 2)
        return run if chance**run < TOO_UNLIKELY else 0


class Durative:
    """One command's activities. A tool is a thing that the player has only one of in that way."""

    def __init__(self, shape: Shape, opens: Words) -> None:
        self.shape = shape
        self.opens = opens  # what holds while it lasts, in the command's variables
        self.cases = defaultdict[Kinds, defaultdict[Tools, Case]](lambda: defaultdict(Case))
        self.changes = Counter[Kinds]()  # times that all it knew of them has been doubted

    def add(self, example: Example, relations: Collection[str]) -> None:
        kinds, tools = case_of(example.args, example.facts, relations)
        cases = self.cases[kinds]
        case = cases[tools]
        case.examples.append(example)
        case.size += 1
        if run := case.has_changed():
            cases.clear()
            self.changes[kinds] += 1
            for each in [*case.examples][-run:]:
                self.add(each, relations)

    def regroup(self, relations: Collection[str]) -> None:
        examples = [
            it for cases in self.cases.values() for c in cases.values() for it in c.examples
        ]
        self.cases.clear()
        for example in sorted(examples, key=lambda it: it.index):
            self.add(example, relations)

    def refresh(self, setting: Callable[[], Setting], relations: Collection[str]) -> bool:
        """Learn again each case that has grown by half. Say whether there was one."""
        stale = [
            (kinds, tools, case)
            for kinds, cases in self.cases.items()
            for tools, case in cases.items()
            if case.size > case.learned_at + min(case.learned_at // 2, MOST_EXAMPLES)
        ]
        for kinds, tools, case in stale:
            guard = _guard(kinds, tools, relations)
            case.learned_at, case.schemas = case.size, [*self._learned(case, guard, setting())]
        return bool(stale)

    @property
    def schemas(self) -> list[Schema]:
        return [it for cases in self.cases.values() for c in cases.values() for it in c.schemas]

    def _learned(self, case: Case, guard: Rule, setting: Setting) -> Iterator[Schema]:
        endings = (it.ending for it in case.examples if it.ending not in (BAD, GIVEN_UP))
        for ending in dict.fromkeys(endings):
            examples = [it for it in case.examples if it.ending == ending]
            seconds = fmean(it.most for it in examples)
            share = (len(examples) + 1) / (len(case.examples) + 1)  # hopeful, while they are few
            verb = Verb(attempt_pattern(self.shape), examples, setting, "game")
            for it in (it for operator in verb.operators for it in of_operator(operator)):
                rule = replace(joined(guard, it.rule), within=None, chance=share * it.rule.chance)
                # Of what comes in some endings only, keep just what is found, such as a prize.
                if it.proved or it.new:
                    yield Schema(rule, seconds=seconds, risk=case.risk)


class Duratives(dict[Shape, Durative]):
    """Each command that has begun an activity."""

    def __init__(self, scene: Scene, is_bad: Callable[[Sequence[Effect]], bool]) -> None:
        self._scene, self._is_bad = scene, is_bad
        self._is_single: dict[str, bool] = {}  # whether each relation to the player has been
        self._opened: dict[Fact, Fact] = {}  # by commands, and still open
        self._is_new = False
        self.precursors = Precursors(scene)
        self._begun: tuple[Fact, Example] | None = None  # the command that began the present one

    @property
    def relations(self) -> list[str]:
        """Those in which the player has tools."""
        return [name for name, is_single in self._is_single.items() if is_single]

    def under_way(self) -> Fact | None:
        """Return the fact that holds while an activity lasts, if one does."""
        names = [it.opens[0] for it in self.values()]
        mine = self._scene.facts.mentions.get(SELF, ()) if names else ()
        return next((it for it in mine if it[0] in names and it[1][0] == SELF), None)

    @property
    def is_by_choice(self) -> bool:
        """Whether the player began the one that is under way, and has had no warning since."""
        return self.under_way() in self._opened.values() and not self.precursors.is_alarming

    def note(self, change: Transition, finished: Activity | None) -> None:
        """An activity is a fact that a command opened, and that the game's own attempts name."""
        step = change.step
        if step.is_opening:
            self._opened.clear()
        for kind, fact in change.effects:
            if kind == "E" or shape_of(fact)[1:] != (2, 0) or fact[1][1] in self._scene.place:
                continue
            if kind == "-":
                self._opened = {by: it for by, it in self._opened.items() if it != fact}
                continue
            self._note_tool(fact)
            if step.is_command and step.attempt:
                self._opened[step.attempt] = fact
        for command, (name, args) in self._opened.items() if step.is_automatic else ():
            if step.attempt and {*args} == {*step.attempt[1]} and shape_of(command) not in self:
                variables = {word: f"?a{at}" for at, word in enumerate(without_player(command))}
                opens = name, *(variables.get(it, it) for it in args)
                self[shape_of(command)] = Durative(shape_of(command), opens)
                self._is_single[name], self._is_new = False, True
        if finished and (durative := self.get(shape_of(finished.command))):
            example = finished.example
            example.ending = BAD if self._is_bad(example.effects) else example.ending
            durative.add(example, self.relations)
        self._watch(change, finished)

    def _watch(self, change: Transition, finished: Activity | None) -> None:
        """Follow the one that is under way, until it ends or is given up at a warning."""
        step, precursors = change.step, self.precursors
        if activity := self.under_way():
            if step.attempt and step.is_command and self._opened.get(step.attempt) == activity:
                args = without_player(step.attempt)
                self._begun = step.attempt, Example(step.index, step.t, args, change.before)
            elif self._begun:
                example = self._begun[1]
                begun = (it for it in change.effects if it[0] == "+")
                news = (it for it in begun if it[1][1][:1] == example.args[:1])
                example.effects = [*example.effects, *news]
            precursors.go_on(step.t)
            return
        if finished:
            precursors.end(step.t, finished.example.ending == BAD)
        elif self._begun and step.is_command and precursors.is_alarming:
            command, example = self._begun
            self[shape_of(command)].add(replace(example, ending=GIVEN_UP), self.relations)
            precursors.end(step.t, is_bad=True)  # so it shows the states that lead to the warning
        self._begun = None
        precursors.rest(step.t)

    def refresh(self, setting: Callable[[], Setting]) -> bool:
        is_new, self._is_new = self._is_new, False
        return sum(it.refresh(setting, self.relations) for it in self.values()) + is_new > 0

    def applied_to(self, schemas: Sequence[Schema]) -> list[Schema]:
        """In place of each schema that begins an activity, return those of the whole of it."""
        kept = []
        for schema in schemas:
            on = schema.rule.on
            if not (durative := self.get(shape_of((on[1], on[2:])))):
                kept.append(schema)
            elif schema.proved:
                kept += self._wholes(durative, schema)
        return kept

    def _wholes(self, durative: Durative, start: Schema) -> Iterator[Schema]:
        tools = tuple((it, SELF, "?tool") for it in self.relations)
        # It may be begun on any kind of thing, until a failure says otherwise.
        kinds = (it for it in start.rule.when if len(it) == 2 and it[1] in start.arguments)
        rule = without(start.rule, {*kinds}.difference(start.proved.when if start.proved else ()))
        for held in Rule(unless=tools), *(Rule(when=(it,)) for it in tools):
            yield Schema(joined(rule, held), words=start.words, is_probe=True)
        for ending in durative.schemas:
            whole = joined(replace(rule, then=()), apart(ending.rule))
            yield replace(ending, rule=whole, words=start.words)

    def _note_tool(self, fact: Fact) -> None:
        (name, (_, thing)), facts = fact, self._scene.facts
        if kinds_of(thing, facts) and self._is_single.get(name, True):
            before = self.relations
            self._is_single[name] = sum(it[0] == name for it in facts.mentions[SELF]) == 1
            for durative in self.values() if before != self.relations else ():
                durative.regroup(self.relations)


def case_of(
    args: Arguments, facts: Sequence[Fact], relations: Collection[str]
) -> tuple[Kinds, Tools]:
    def kinds(word: str) -> tuple[str, ...]:
        return kinds_in(word, facts)[:1]

    held = ((it[0], it[1][1]) for it in facts if it[0] in relations and shape_of(it)[1:] == (2, 0))
    tools = ((name, kind) for name, word in held if word not in args for kind in kinds(word))
    return tuple(map(kinds, args)), tuple(sorted(tools))


def _guard(kinds: Kinds, tools: Tools, relations: Collection[str]) -> Rule:
    when: list[Words] = [(kind, f"?a{at}") for at, its in enumerate(kinds) for kind in its]
    for at, (relation, kind) in enumerate(tools):
        when += (relation, SELF, f"?tool{at}"), (kind, f"?tool{at}")
    empty = (it for it in relations if it not in dict(tools))
    return Rule(when=tuple(when), unless=tuple((it, SELF, "?none") for it in empty))
