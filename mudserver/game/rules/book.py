"""A world, compiled. Every game of it shares one book, and none changes it."""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from mudserver.game.rules.operators import (
    PLAYERS,
    WIN,
    Choice,
    Operator,
    Triggers,
    choices_of,
    conditions_of,
)
from mudserver.game.rules.source import Source
from mudserver.game.rules.tables import Command
from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.matching import Query, query
from mudserver.rules.parser import Passage
from mudserver.rules.rule import Rule, Words, is_variable

GOAL, ANY_WORD = "goal", "*"
SEE, SENSE = "see", "sense"
NAMEABLE = "? "  # the relation that lists the words which a player could give, while that is asked


class Form:
    """A verb with so many arguments."""

    def __init__(self, usage: Words, command: Command, choices: list[Choice]) -> None:
        self.verb, *self.kinds = usage
        self.command = command
        choices = sorted(choices, key=lambda choice: not choice.refuses)
        self.has_refusals = choices[0].refuses
        self.choices = [choice for choice in choices if not choice.conditions.given]
        self.sequels = [choice for choice in choices if choice.conditions.given]

    @cached_property
    def openings(self) -> list[tuple[Choice, Query, bool]]:
        """Each finds the arguments with which a player meets a choice's conditions.

        The flag says that some argument is in no condition, and so is any word that is NAMEABLE.
        """
        found = []
        for choice in (it for it in self.choices if not it.surely_refuses):
            conditions, arguments = choice.conditions, choice.conditions.on[3:]
            tied = {SELF, *(word for fact in conditions.when for word in fact[1:])}
            loose = [(NAMEABLE, it) for it in arguments if is_variable(it) and it not in tied]
            conditions = replace(conditions, when=(*conditions.when, *loose))
            found.append((choice, query(conditions, (SELF,), arguments), bool(loose)))
        return found


class Derived(NamedTuple):
    name: str
    find: Query  # takes a player


class Book:
    def __init__(self, source: Source) -> None:
        self.things, self.hidden = source.things, {PLAYERS, *source.hidden}
        self.descriptions = {pattern: text for pattern, (text, _) in source.descriptions.items()}
        facts = [(name, tuple(words)) for name, *words in source.facts]
        self.facts: list[Fact] = [fact for fact in facts if SELF not in fact[1]]
        self.personal: list[Fact] = [(PLAYERS, (SELF,)), *(it for it in facts if SELF in it[1])]
        self.goals = [(GOAL, goal) for goal in source.goals]

        operators = [Operator(rule, passage) for rule, passage, _ in source.rules]
        if source.goals:
            operators.append(Operator(_winning([*source.goals]), Passage("", "goals")))
        choices = choices_of(operators)
        effects = [effect for operator in operators for effect in operator.rule.then]
        self.events = {name for kind, name, *_ in effects if kind == "E"}
        self.takes_time = any(operator.rule.within is not None for operator in operators)
        self.relations = {name for name, _ in facts} | {it[1] for it in effects if it[0] == "+"}
        self.kinds = {kind for operator in operators for kind in operator.new_kinds}
        named = (word for it in operators for word in it.rule.on[3:] if not is_variable(word))
        titles = (
            word
            for thing in self.things.values()
            for it in (thing.title, *thing.aliases)
            for word in it.lower().split()
        )
        self.spellings = {*titles, *self.kinds, *map(without_serial, self.things)}  # of things
        self.constants = dict.fromkeys(named)  # which a command may name, sensed or not

        self.triggers = Triggers()
        self._index_rules(choices)
        self._index_senses([written.rule for written in source.senses])
        self._index_forms(choices, {usage: it for usage, (it, _) in source.commands.items()})

    def _index_rules(self, choices: list[Choice]) -> None:
        self.reactions: dict[str, list[Choice]] = {}  # to each event
        self.standing: dict[str, Choice] = {}  # those that fire by themselves, by their keys
        for choice in (it for it in choices if not it.conditions.on):
            if choice.conditions.given:
                self.reactions.setdefault(choice.conditions.given[0][1], []).append(choice)
                continue
            self.standing[choice.key] = choice
            self.triggers.add(choice.conditions, choice.variables, choice)
        self.order = {choice: place for place, choice in enumerate(self.standing.values())}

    def _index_senses(self, rules: list[Rule]) -> None:
        self.sees: list[Query] = []  # with none, all is in view
        self.derived: list[Derived] = []
        for rule in rules:
            _, verb, _, *words = rule.on
            conditions = replace(conditions_of(rule), on=rule.on[:3])
            if verb == SEE:
                self.sees.append(query(conditions, (SELF,), words))
            else:
                self.derived.append(Derived(words[0], query(conditions, (SELF,), words[1:])))
                # A fact of that name could hide whether this sensation is open.
                conditions = replace(conditions, unless=(*conditions.unless, tuple(words)))
            anyone = replace(conditions, when=(*conditions.when, (PLAYERS, SELF)))
            self.triggers.add(anyone, [SELF], None)

    def _index_forms(self, choices: list[Choice], commands: dict[Words, Command]) -> None:
        grouped = defaultdict[tuple[str, int], list[Choice]](list)
        for choice in (it for it in choices if it.conditions.on):
            grouped[choice.conditions.on[1], len(choice.conditions.on[3:])].append(choice)
        listed = {(usage[0], len(usage[1:])): usage for usage in reversed(commands)}
        self.forms: dict[tuple[str, int], Form] = {}
        for (verb, count), its in grouped.items():
            usage = listed.get((verb, count)) or (
                verb,
                *(self._kind(its, at) for at in range(count)),
            )
            self.forms[verb, count] = Form(usage, commands.get(usage, Command()), its)

    def _kind(self, choices: list[Choice], place: int) -> str:
        """Name an argument after a one-word sensation that it needs in order to work."""
        needs = [
            [name for name, *words in it.conditions.when if words == [it.conditions.on[3 + place]]]
            for it in choices
            if not it.surely_refuses
        ]
        shared = (name for name in needs[0] if all(name in it for it in needs)) if needs else ()
        return next((name for name in shared if name not in self.hidden), ANY_WORD)


def _winning(goals: list[Words]) -> Rule:
    wanted = tuple(goal for goal in goals if goal[0] != "not")
    unwanted = tuple(goal[1:] for goal in goals if goal[0] == "not")
    return Rule(when=wanted, unless=unwanted, then=(("E", WIN, SELF),))
