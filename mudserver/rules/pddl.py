"""A PDDL problem as facts and rules: typed STRIPS, negation, equality and conditional effects."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple

from lark import UnexpectedInput
from pddl.logic.base import And, Not
from pddl.logic.effects import Forall, When
from pddl.logic.predicates import EqualTo, Predicate
from pddl.logic.terms import Variable
from pddl.parser.domain import DomainParser, DomainTransformer
from pddl.parser.problem import ProblemParser

from mudserver.common.errors import UserError
from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule, Words, is_variable

ANY_TYPE = "object"
SUPPORTED = ":typing :negative-preconditions :equality :conditional-effects"
RESERVED = ("goal",)  # a sensation of this name would be taken for what the world asks
_problem_parser = cache(ProblemParser)  # which takes as long to build as fifty problems to read


class Task(NamedTuple):
    name: str
    facts: list[Words]
    goals: list[Words]  # with `not` before one that must not hold
    rules: list[Rule]
    usage: list[Words]


def read_task(domain_text: str, problem_text: str, domain_file: str, problem_file: str) -> Task:
    """Everything is in lower case, and in an order that does not depend on Python's hashes."""
    domain = _domain(domain_text, domain_file)
    problem = _parsed(_problem_parser(), problem_text, problem_file)
    if domain.derived_predicates:
        raise UserError(f"{domain_file}: derived predicates are not supported")
    if domain.functions:
        raise UserError(f"{domain_file}: numeric fluents and action costs are not supported")
    declared = {ANY_TYPE, *domain.types, *domain.types.values()}
    for kind in sorted({kind for it in problem.objects for kind in it.type_tags} - declared):
        raise UserError(f"{problem_file}, in :objects: the type {kind} is not declared")
    translator = _Translator(domain, problem)
    rules, usage = list[Rule](), list[Words]()
    for action in sorted(domain.actions, key=lambda it: it.name):
        translator.place = f"{domain_file}, in the action {action.name}"
        rules += translator.rules_of(action)
        usage.append((str(action.name), *map(translator.type_of, action.parameters)))
    translator.place = f"{problem_file}, in :init"
    start = sorted(translator.atom(it) for it in problem.init if not isinstance(it, Not))
    translator.place = f"{problem_file}, in :goal"
    goal = translator.with_condition(Rule(), problem.goal)
    if goal.comparisons:
        raise translator.unsupported("equality")
    goals = [*goal.when, *(("not", *it) for it in goal.unless)]
    return Task(f"{domain.name}/{problem.name}", [*translator.types(), *start], goals, rules, usage)


class _Transformer(DomainTransformer):  # type: ignore[misc]
    def typed_list_variable(self, args: Any) -> Any:
        """The library takes a variable with no type for any object, but refuses `- object`."""
        variables = super().typed_list_variable(args)
        return tuple((name, set() if ANY_TYPE in tags else tags) for name, tags in variables)


class _DomainParser(DomainParser):  # type: ignore[misc]
    transformer_cls = _Transformer


@lru_cache(8)
def _domain(text: str, file: str) -> Any:
    """The library refuses what a domain uses without requiring it, as many do."""
    heading = r"\(\s*domain\s+[^\s()]+\s*\)"
    if not re.search(r"\(\s*:requirements", text, re.I):
        text = re.sub(heading, r"\g<0> (:requirements)", text, count=1, flags=re.I)
    text = re.sub(r"(\(\s*:requirements)", rf"\1 {SUPPORTED}", text, flags=re.I)
    return _parsed(_DomainParser(), text, file)


def _parsed(parser: Callable[[str], Any], text: str, file: str) -> Any:
    # The library hides all later tracebacks, unless a limit was set that it can put back.
    sys.tracebacklimit = getattr(sys, "tracebacklimit", None) or sys.getrecursionlimit()
    try:
        return parser(text.lower())
    except UnexpectedInput as error:
        rows = text.splitlines()
        number = error.line if 0 < error.line <= len(rows) else len(rows) or 1
        rest = "".join(rows[number - 1 : number])[max(error.column - 1, 0) :].split()
        found = f"`{rest[0][:40]}`" if rest and error.line > 0 else "the end of the file"
        raise UserError(f"{file}:{number}: {found} is unexpected, or not supported") from None
    except Exception as error:  # of many sorts, and all about the text
        raise UserError(f"{file} cannot be read as PDDL: {error or type(error).__name__}") from None


class _Translator:
    def __init__(self, domain: Any, problem: Any) -> None:
        self.place = ""
        self._parents = {str(name): parent and str(parent) for name, parent in domain.types.items()}
        self._arities = {str(it.name): it.arity for it in domain.predicates}
        things = (*domain.constants, *problem.objects)
        self._objects = dict(sorted((str(it.name), [*map(str, it.type_tags)]) for it in things))
        self._unions: dict[str, set[str]] = {}  # each type that a variable has, with its members
        self._variables: dict[str, str] = {}

    def rules_of(self, action: Any) -> Iterator[Rule]:
        self._variables = {}
        arguments, types = self._declared(action.parameters)
        rule = Rule(("A", str(action.name), SELF, *arguments))
        rule = self.with_condition(rule, action.precondition)
        # Types come last, since they narrow a search least.
        rules = [*self._with_effect(replace(rule, when=(*rule.when, *types)), action.effect)]
        return iter([rules[0], *(it for it in rules[1:] if it.then)])

    def with_condition(self, rule: Rule, formula: Any) -> Rule:
        for part in _conjuncts(formula):
            is_negated = isinstance(part, Not)
            atom = part.argument if is_negated else part
            if isinstance(atom, EqualTo):
                left, right = self._word(atom.left), self._word(atom.right)
                equality = left, "!=" if is_negated else "=", right
                rule = replace(rule, comparisons=(*rule.comparisons, equality))
            elif is_negated:
                rule = replace(rule, unless=(*rule.unless, self.atom(atom)))
            else:
                rule = replace(rule, when=(*rule.when, self.atom(atom)))
        return rule

    def atom(self, formula: Any) -> Words:
        if not isinstance(formula, Predicate):
            raise self.unsupported(f"`{str(formula).split()[0].strip('()')}`")
        if self._arities.get(name := str(formula.name)) != formula.arity:
            raise UserError(f"{self.place}: {formula} fits none of the domain's :predicates")
        return (f"is-{name}" if name in RESERVED else name, *map(self._word, formula.terms))

    def type_of(self, variable: Any) -> str:
        members = sorted(map(str, variable.type_tags)) or [ANY_TYPE]
        self._unions[name := "-or-".join(members)] = set(members)
        return self._sensed_as(name)

    def types(self) -> Iterator[Words]:
        """Yield each object under each of its types, and under any union that a variable has."""
        for thing, tags in self._objects.items():
            own = [it for tag in tags for it in self._ancestry(tag) if it != ANY_TYPE]
            unions = (name for name, members in self._unions.items() if members & {ANY_TYPE, *own})
            yield from ((self._sensed_as(it), thing) for it in dict.fromkeys([*own, *unions]))

    def unsupported(self, what: str) -> UserError:
        return UserError(f"{self.place}: {what} is not supported")

    def _with_effect(self, rule: Rule, formula: Any) -> Iterator[Rule]:
        """Yield the rule with its plain effects, and then one for each that has conditions."""
        parts = _conjuncts(formula)
        plain = [part for part in parts if not isinstance(part, When | Forall)]
        effects = (
            ("-", *self.atom(it.argument)) if isinstance(it, Not) else ("+", *self.atom(it))
            for it in plain
        )
        yield replace(rule, then=tuple(effects))
        for part in parts:
            if isinstance(part, When):
                yield from self._with_effect(self.with_condition(rule, part.condition), part.effect)
            elif isinstance(part, Forall):
                outer = dict(self._variables)
                _, types = self._declared(
                    sorted(part.variables, key=lambda it: it.name), len(rule.when)
                )
                yield from self._with_effect(replace(rule, when=(*rule.when, *types)), part.effect)
                self._variables = outer

    def _declared(self, variables: Iterable[Any], scope: int = 0) -> tuple[list[str], list[Words]]:
        """Name variables so that none hides another, and return them with their types."""
        names, types = list[str](), list[Words]()
        for variable in variables:
            name = f"?{str(variable.name).replace('-', '_')}"
            while name in self._variables.values() or (scope and not name.endswith(f"_{scope}")):
                name += f"_{scope}"
            self._variables[str(variable.name)] = name
            names.append(name)
            types.append((self.type_of(variable), name))
        return names, types

    def _word(self, term: Any) -> str:
        name = str(term.name)
        word = self._variables.get(name, f"?{name}") if isinstance(term, Variable) else name
        if name not in (self._variables if is_variable(word) else self._objects):
            raise UserError(f"{self.place}: {word} is not declared")
        return word

    def _ancestry(self, kind: str | None) -> Iterator[str]:
        while kind:
            yield kind
            kind = self._parents.get(kind)

    def _sensed_as(self, kind: str) -> str:
        """A predicate of the same name may say something else."""
        return f"{kind}-type" if self._arities.get(kind) == 1 or kind in RESERVED else kind


def _conjuncts(formula: Any) -> list[Any]:
    if formula is None or (hasattr(formula, "operands") and not formula.operands):
        return []  # the library reads `()` as an empty `or`
    if isinstance(formula, And):
        return [part for operand in formula.operands for part in _conjuncts(operand)]
    return [formula]
