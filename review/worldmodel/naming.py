"""A command may name a sensation, as `go up` does `up dark`. A rule then needs `is up dark`."""

from collections.abc import Container
from dataclasses import replace

from mudserver.rules.facts import Fact
from review.worldmodel.scene import Transition
from review.worldmodel.steps import Step

IS = "is"


def named_by(command: Fact, change: Transition, known: Container[str]) -> set[str]:
    """Return the sensations that it has named, as an event shows, or those that are like such."""
    values = {args[1:] for name, args in change.before if name == IS and args[0] in known}
    if alike := {name for name, args in change.before if args and args in values}:
        return alike
    told = {word for kind, (_, args) in change.effects if kind == "E" for word in args}
    if change.is_refused or not (words := told.intersection(command[1][1:])):
        return set()
    things = {word for _, args in change.before for word in args}
    return words.intersection(name for name, args in change.before if args) - things


def reified(step: Step, names: Container[str]) -> Step:
    effects = [
        (kind, (IS, (name, *args)) if kind != "E" and name in names else (name, args))
        for kind, (name, args) in step.effects
    ]
    return replace(step, effects=effects)
