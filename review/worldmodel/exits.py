"""The map as a rule for each exit, which needs no memory to apply."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Entry, Rule, Words
from review.worldmodel.covering import cover
from review.worldmodel.operators import Operator, Outcome
from review.worldmodel.outcomes import SURE
from review.worldmodel.places import Place
from review.worldmodel.rows import Rows
from review.worldmodel.steps import UNSPEAKABLE, shape_of, without_player
from review.worldmodel.verbs import Verb
from review.worldmodel.writing import joined, substituted, tidied


def exit_rules(verb: Verb, operator: Operator, outcome: Outcome) -> list[Rule]:
    """Return them if the outcome is a move by a map that lasts, or else none."""
    atlas = verb.setting.scene.atlas
    relation = verb.setting.ways.get(verb.shape)
    way = next((it for it in outcome.rule.when if it[0] == relation), None)
    if not (way and atlas.lasts and verb.is_command):
        return []
    arguments = tuple(it for it in verb.on[2:] if it != SELF)
    size = (len(way) - 1 - len(arguments)) // 2  # of a place
    if way[1 + size : -size] != arguments:
        return []
    general = replace(joined(operator.cautious, outcome.rule), remembers=verb.remembering)
    rows = defaultdict[tuple[Place, Place], Rows](int)
    for row, example in enumerate(verb.table.examples):
        rows[example.place, example.args] |= 1 << row
    met = verb.tried(operator.bounds.cautious)
    rules: list[Rule] = []
    for place, ways in atlas.chart().items():
        for command, it in ways.items():
            words = *place, *(args := without_player(command)), *it.to
            if shape_of(command) != verb.shape or any(w.startswith(UNSPEAKABLE) for w in words):
                continue
            here = rows[place, args] & verb.tried()
            rule = substituted(general, dict(zip(way[1:], words, strict=True)))
            if rule.chance < SURE and (taken := here & outcome.draft.met):
                weight = verb.table.weight
                rule = replace(rule, chance=weight(taken & outcome.draft.hits) / weight(taken))
            rule = _without_the_settled(
                replace(rule, entry=Entry(place, args, it.to), support=it.taken),
                verb,
                here,
                way[0],
            )
            rules += (
                tidied(joined(rule, guard)) for guard in _guards(verb, here & met, rule, way, words)
            )
    return rules


def _guards(verb: Verb, rows: Rows, rule: Rule, way: Words, words: Words) -> Iterator[Rule]:
    """Yield the rule under what this exit alone needs, such as a lit lamp."""
    for conditions in cover(verb.conditions, rows, verb.trials.successes).rules:
        guard = substituted(verb.writer.rule(conditions), dict(zip(way[1:], words, strict=True)))
        when = tuple(it for it in guard.when if it[0] != way[0])
        yield replace(
            rule, when=when, unless=guard.unless, counts=guard.counts, comparisons=guard.comparisons
        )


def _without_the_settled(rule: Rule, verb: Verb, here: Rows, relation: str) -> Rule:
    """Leave out what has always been so at this exit, such as that it is there."""

    def rows_of(fact: Words) -> Rows | None:
        is_ground = not any(word.startswith("?") or word == SELF for word in fact[1:])
        return verb.table.held.get((fact[0], fact[1:]), 0) & here if is_ground else None

    places = {name for name, *_ in verb.setting.scene.place_shapes}
    return replace(
        rule,
        when=tuple(
            it for it in rule.when if it[0] != relation and (it[0] in places or rows_of(it) != here)
        ),
        unless=tuple(it for it in rule.unless if rows_of(it) != 0),
    )


def unmapped(verb: Verb, rule: Rule) -> Iterator[Rule]:
    """Yield what a rule of the map says of an exit that was never taken, if exits are sensed."""
    relation = verb.setting.ways.get(verb.shape)
    when = tuple(it for it in rule.when if it[0] != relation)
    bound = {*chain(*when, rule.on)}
    is_sensed = any(it[1:] == rule.on[3:] for it in when if len(it) > 1)
    if when != rule.when and is_sensed and not verb.remembering:
        unknown = {word for it in rule.when for word in it[1:]} - bound
        if (then := tuple(it for it in rule.then if unknown.isdisjoint(it))) and then != rule.then:
            yield tidied(replace(rule, when=when, then=then, remembers=False, restates=True))
