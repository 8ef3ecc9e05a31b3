"""Turns a draft into a rule, with the exact chance and support of what is written."""

from dataclasses import replace
from itertools import chain

import numpy as np

from mudserver.rules.rule import Count, Entry, Rule, Words
from review.foresight.rules.drafts import Body, Draft
from review.foresight.rules.history import History
from review.foresight.rules.matching import Literal, attempts_like

LETTERS = "xyzuvw"


def rules_of(draft: Draft, others: list[Draft]) -> list[Rule]:
    """Return a draft's rule and, where that counts sensations, a plainer one that does not."""
    history = draft.frame.history
    body, then = draft.written()
    names: dict[int, str] = {}
    rule = _counted(history, body, then, names)
    if draft.entry:
        words = ([history.vocabulary.words[word] for word in part] for part in draft.entry)
        rule = replace(rule, entry=Entry(*map(tuple, words)))
    if draft.within is not None:
        # What always comes at once, and needs no variable but the arguments.
        sure = [
            effect
            for other in others
            if other.frame is draft.frame and other.within is None and not draft.met & ~other.came
            for effect in other.then
            if all(arg >= 0 or arg in body.on.args for arg in effect.args)
        ]
        at_once = _counted(history, body, [*dict.fromkeys(sure)], names)
        rule = replace(rule, within=draft.within, at_once=at_once)
    if body.counts and draft.within is None and not draft.given:
        return [rule, _counted(history, body._replace(counts=()), then, {})]
    return [rule]


def _counted(history: History, body: Body, then: list[Literal], names: dict[int, str]) -> Rule:
    rows = attempts_like(body.on)
    attempts, outcomes = [], []
    for part in np.array_split(np.arange(len(rows)), 1 + len(rows) // (10 * history.batch)):
        fired = body.firings(rows[part])
        attempts.append(fired.attempts)
        outcomes.append(fired.hold_together(then))
    steps, came = history.steps[np.concatenate(attempts)], np.concatenate(outcomes)
    borne_out, exceptions = (
        steps[side & (steps < history.first_log_steps)] for side in (came, ~came)
    )
    first = next(map(int, borne_out), None)
    after = exceptions[exceptions > (first or 0)]

    def words(literal: Literal) -> Words:
        relation, args = literal
        for variable in literal.variables:
            names.setdefault(variable, _name(len(names)))
        spelled = (names[arg] if arg < 0 else history.vocabulary.words[arg] for arg in args)
        return (*filter(None, [relation.kind]), relation.name, *spelled)

    # What is said of the arguments comes before what is said of other things.
    direct = sorted(body.when, key=lambda it: not set(it.variables) <= set(body.on.args))
    return Rule(
        on=words(body.on),
        when=tuple(words(literal) for literal in direct if not literal.relation.kind),
        unless=tuple(map(words, body.unless)),
        given=tuple(words(literal) for literal in direct if literal.relation.kind),
        counts=tuple(Count(words(of), number, reached) for of, number, reached in body.counts),
        then=tuple(map(words, sorted(then, key=lambda it: "E-+".index(it.relation.kind)))),
        chance=int(came.sum()) / max(len(came), 1),
        support=len(came),
        first=first,
        exception=next(map(int, chain(after, exceptions[::-1])), None),
    )


def _name(number: int) -> str:
    return f"?{LETTERS[number]}" if number < len(LETTERS) else f"?x{number + 1}"
