"""TextWorld's rules, made into every action that could ever apply, so that a step is a look-up."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mudserver.common.errors import UserError
from mudserver.textworld.plan import DIRECTIONS, Action, Template

MAX_ACTIONS = 500_000
_PLACEHOLDER = re.compile(r"\{(.+?)\}")

Binding = dict[str, str]  # a word for each placeholder, by its name


def template(logic: Any, rule: Any) -> Template:
    """Placeholders and directions are arguments. A template's other words say nothing more."""
    types = {placeholder.name: placeholder.type for placeholder in rule.placeholders}

    def kind(match: re.Match[str]) -> str:
        inform = logic.inform7.types.get(types[match[1]])
        return str(inform.kind if inform else match[1]).removesuffix("-like").upper()

    verb, *arguments = _command(rule).split()
    names = ("exit" if word in DIRECTIONS else types[word[1:-1]] for word in arguments)
    wording = re.sub("|".join(DIRECTIONS), "DIRECTION", rule.command_template)
    acts = set(rule.preconditions) != set(rule.postconditions)
    return Template(" ".join((verb, *names)), _PLACEHOLDER.sub(kind, wording), acts)


def actions(
    logic: Any,
    rules: Sequence[Any],
    facts: Sequence[str],
    members: Mapping[str, Sequence[str]],
    titles: Mapping[str, str],
) -> Iterator[Action]:
    """Ground rules, given the first facts, the words of each type, and each word's title."""
    added = [predicate for rule in rules for predicate in rule.added]
    room = MAX_ACTIONS
    for rule in rules:
        needs, gives = (
            [" ".join((each.name, *(f"{{{name}}}" for name in each.names))) for each in predicates]
            for predicates in (rule.preconditions, rule.postconditions)
        )
        command, reversible = _command(rule), rule.name in logic.reverse_rules
        for binding in _bindings(rule, added, facts, members, room):
            room -= 1
            yield Action(
                command.format_map(binding),
                rule.command_template.format_map({key: titles[it] for key, it in binding.items()}),
                tuple([fact.format_map(binding) for fact in needs]),
                tuple([fact.format_map(binding) for fact in gives]),
                reversible,
            )


def _command(rule: Any) -> str:
    if not rule.command_template.isprintable():
        raise UserError(f"the command of its rule {rule.name} is not plain text")
    verb, *words = rule.command_template.split()
    kept = (word for word in words if word in DIRECTIONS or _PLACEHOLDER.fullmatch(word))
    return " ".join((verb, *kept))


def _bindings(
    rule: Any,
    added: Sequence[Any],
    facts: Sequence[str],
    members: Mapping[str, Sequence[str]],
    most: int,
) -> list[Binding]:
    """What no rule adds must hold at the start. Any other placeholder ranges over its type."""

    def may_be_same(one: Any, other: Any) -> bool:
        pairs = zip(one.types, other.types, strict=False)
        return one.name == other.name and all({*members[a]} & {*members[b]} for a, b in pairs)

    tables = []  # each of some placeholders' names, and the rows of words that they may take
    for need in rule.preconditions:
        if not any(may_be_same(need, each) for each in added):
            allowed = [{*members[name]} for name in need.types]
            rows = (fact.split()[1:] for fact in facts if fact.startswith(f"{need.name} "))
            fit = (row for row in rows if len(row) == len(allowed))
            tables.append(
                (need.names, [row for row in fit if all(map(set.__contains__, allowed, row))])
            )
    for placeholder in rule.placeholders:
        if not any(placeholder.name in names for names, _ in tables):
            tables.append(((placeholder.name,), [[word] for word in members[placeholder.type]]))
    bindings: list[Binding] = [{}]
    for names, choices in tables:
        if len(bindings) * len(choices) > most:
            raise UserError(f"its rules allow over {MAX_ACTIONS:,} actions, the limit")
        parts = [dict(zip(names, row, strict=True)) for row in choices]
        bindings = [
            joined
            for binding in bindings
            for part in parts
            if (joined := binding | part) == part | binding
            and len({*joined.values()}) == len(joined)  # no two placeholders are one thing
        ]
    return bindings
