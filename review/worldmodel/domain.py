"""A model as a PDDL domain, with the types that the logs' problems gave their objects."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from mudserver.percepts import Header
from mudserver.rules.matching import bound_by
from mudserver.rules.pddl_writing import ANY_TYPE, Action, Signature, domain_text
from mudserver.rules.rule import Rule, is_whole_thing
from review.worldmodel.operators import Operator
from review.worldmodel.outcomes import SURE
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import GOAL
from review.worldmodel.steps import Step
from review.worldmodel.verbs import Verb
from review.worldmodel.writing import joined, tidied

Thing = tuple[int, str]  # a word, with the step that opened its game


def as_pddl(
    book: Rulebook, steps: Sequence[Step], headers: Sequence[Header]
) -> tuple[str, list[str]]:
    """Return the domain, and a line for each thing that it could not express."""
    usages = {(name, len(args)): args for it in headers for name, *args in map(str.split, it.usage)}
    types = _Types(steps, {name for args in usages.values() for name in args})
    actions, omissions = [], []
    for verb in book.verbs:
        if not verb.is_command:
            omissions += [f"{verb.on[1]}: all of it, since it is not the player's command"] * bool(
                verb.operators
            )
            continue
        for operator in verb.operators:
            action = Action(
                _without_needless(operator, book), [*_conditional(verb, operator, omissions)]
            )
            arguments = [it for it in verb.on[2:] if it.startswith("?")]
            actions.append(
                types.typed(
                    action,
                    dict(
                        zip(arguments, usages.get((verb.on[1], len(arguments)), ()), strict=False)
                    ),
                )
            )
    if timed := len(book.later) + sum(it.within is not None for it in book.by_themselves):
        omissions.append(f"what takes time, or happens out of sight: {timed:,} of the rules")
    name = next((it.world.partition("/")[0] for it in headers if it.world), "learned")
    predicates = [
        it for it in types.relations if not (it[1] == 1 and it[0] in (ANY_TYPE, *types.parents))
    ]
    text, more = domain_text(Signature(name, predicates, types.parents, types.of_word), actions)
    return text, [*dict.fromkeys([*more, *omissions])]


def _without_needless(operator: Operator, book: Rulebook) -> Rule:
    """An attempt whose one effect held already is no failure, unless the world has said so."""
    rule = operator.strips
    adds = [it[1:] for it in rule.then if it[0] == "+"]
    if len(adds) > 1 or (book.setting.refusals and {*adds} & {*operator.proved.unless}):
        return rule
    return replace(rule, unless=tuple(it for it in rule.unless if it not in adds))


def _conditional(verb: Verb, operator: Operator, omissions: list[str]) -> Iterator[Rule]:
    if operator.cautious.chance < SURE:
        omissions.append(f"{verb.on[1]}: that it works only {operator.cautious.record}")
    for outcome in [*operator.outcomes, *verb.plainly(operator)]:
        rule = outcome.rule
        changes = tuple(it for it in rule.then if it[0] != "E" and it not in operator.strips.then)
        if changes and not any(map(is_whole_thing, changes)):
            if rule.chance >= SURE:
                when = tuple(it for it in rule.when if it not in operator.strips.when)
                yield replace(rule, when=when, then=changes)
            else:
                omissions.append(
                    f"{verb.on[1]}: by chance, {tidied(joined(Rule(verb.on), rule)).clauses()[-1]}"
                )


class _Types:
    """A type is a one-word sensation that never changes, and is a thing's first or names an
    argument in `usage`. A world in which some argument's sensation does change has no types."""

    def __init__(self, steps: Iterable[Step], named: set[str]) -> None:
        self.relations: dict[tuple[str, int], None] = {}
        self._members = defaultdict[str, set[Thing]](set)
        firsts, changing = dict[Thing, str](), set[str]()
        for step in steps:
            for kind, (name, args) in step.effects:
                if name == GOAL and args and kind != "E":
                    name, *rest = args[args[0] == "not" :] or [GOAL]
                    self.relations[name, len(rest)] = None
                elif kind != "E":
                    self.relations[name, len(args)] = None
                    if len(args) == 1 and step.is_opening:
                        self._members[name].add((step.index, args[0]))
                        firsts.setdefault((step.index, args[0]), name)
                    elif len(args) == 1:
                        changing.add(name)
        is_typed = named and named <= self._members.keys() - changing
        kinds = {*firsts.values(), *named} - changing - {ANY_TYPE} if is_typed else set()
        order = sorted(
            (it for it in self._members if it in kinds), key=lambda it: len(self._members[it])
        )
        self.parents = {
            kind: next((it for it in order[at + 1 :] if self._includes(it, kind)), ANY_TYPE)
            for at, kind in enumerate(order)
        }
        self.of_word = {word: kind for (_, word), kind in firsts.items() if kind in kinds}
        self._static = self._members.keys() - changing if is_typed else set()

    def typed(self, action: Action, declared: dict[str, str]) -> Action:
        """Give each parameter its narrowest type, and drop the conditions that this implies."""
        rule, types = action.rule, {}
        for variable in bound_by(rule):
            kinds = [declared.get(variable), *(it[0] for it in rule.when if it[1:] == (variable,))]
            if known := [it for it in self.parents if it in kinds]:
                types[variable] = known[0]
        when = (
            it
            for it in rule.when
            if not (
                len(it) == 2
                and it[0] in self._static
                and (it[0] == ANY_TYPE or (it[1] in types and self._includes(it[0], types[it[1]])))
            )
        )
        return action._replace(rule=replace(rule, when=tuple(when)), types=types)

    def _includes(self, wider: str, kind: str) -> bool:
        return self._members[wider] >= self._members[kind]
