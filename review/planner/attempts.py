"""What each command is worth as an experiment, in one situation."""

from collections import Counter, defaultdict
from itertools import chain, islice
from random import Random
from typing import NamedTuple

import numpy as np

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Words
from review.core.kernel import Array
from review.core.tuning import (
    ATTEMPTS,
    DOUBT,
    FAMILIAR,
    GOOD,
    HORIZON,
    ON_GOAL,
    PATIENCE,
    REPEATED,
    SATIETY,
    SIDE_EFFECT,
)
from review.planner.arguments import Arguments
from review.planner.caution import Caution
from review.worldmodel.features import Features, View
from review.worldmodel.live import LiveModel
from review.worldmodel.records import ANY_WORD, Form
from review.worldmodel.steps import Shape, shape_of


class Attempt(NamedTuple):
    value: float
    price: float  # in commands, with its risk
    command: Fact
    features: Features

    @property
    def worth(self) -> float:
        return self.value / self.price


class Pool:
    """The attempts of one form that have been thought of in one situation, the best first."""

    def __init__(self, form: Form, view: View, suggested: Words = (), handled: Words = ()) -> None:
        """`handled` are the things that it took pains over, to bring the situation about."""
        self.form, self._view, self._arguments = form, view, Arguments(form, view)
        # Each is known by its features, and by whether it names a goal's thing.
        self.attempts: dict[tuple[Features, bool], Words] = {}
        self.is_whole, self._handled = False, handled
        self._first = [suggested] * (bool(suggested) and view.mentions.keys() >= {*suggested})

    def grow(self, goal_words: dict[str, None], random: Random) -> None:
        view, self.is_whole = self._view, self._arguments.are_few
        good = [*islice(self.attempts.values(), GOOD)] or self._first
        drawn = self._arguments.all()
        if not self.is_whole:
            drawn = chain(good, self._arguments.drawn(good, (*self._handled, *goal_words), random))
        for args in drawn:
            key = view.arguments(args) | view.context, not goal_words.keys().isdisjoint(args)
            self.attempts.setdefault(key, args)

    def rank(self, values: Array) -> None:
        items, order = [*self.attempts.items()], np.argsort(-values, kind="stable")
        self.attempts = dict(items[it] for it in order[: None if self.is_whole else ATTEMPTS // 2])


class Appraiser:
    def __init__(self, model: LiveModel, caution: Caution) -> None:
        self._model, self._caution = model, caution
        self._taken = Counter[tuple[str, Features]]()
        self._spent = defaultdict[Shape, float](float)  # on each, when it might have earned
        self._goal = ""  # the relation of the first that is unmet
        self._for_goal = Counter[tuple[str, str]]()  # uses of each verb, for each such relation
        self._goal_words: dict[str, None] = {}

    def refresh(self) -> None:
        model, goals = self._model, self._model.scene.goals
        pending = [it for it in model.agenda if it not in model.scene.facts.held]
        self._goal = pending[0][0] if pending else ""
        self._goal_words = dict.fromkeys(args[0] for _, args in pending if args)
        self._precious = {args[0] for _, args in goals if args}
        self._hints = model.records.hints()
        self._working = {shape[0] for shape, it in model.records.items() if it.successes}

    def take(self, attempt: Attempt, cost: float) -> None:
        """The `cost` is in commands that might have earned."""
        verb, _ = attempt.command
        self._taken[verb, attempt.features] += 1
        self._spent[shape_of(attempt.command)] += cost

    def note_success(self, command: Fact, did_harm: bool) -> None:
        """Take an experiment that has worked."""
        if not self._goal_words.keys().isdisjoint(command[1]):
            self._for_goal[self._goal, command[0]] += HORIZON if did_harm else 1

    def best(self, pool: Pool, random: Random) -> Attempt | None:
        (verb, kinds), model, caution = pool.form, self._model, self._caution
        shape = verb, len(kinds) + 1, 0
        if model.records[shape].ends_games and not caution.is_stuck:
            return None
        for _ in range(2):  # generations, if there are too many to consider them all
            if not pool.is_whole:
                pool.grow(self._goal_words, random)
            if not pool.attempts:
                return None
            pool.rank(values := self._values(pool, is_durative=shape in model.duratives))
            if pool.is_whole:
                break
        risk = DOUBT if shape in model.duratives else caution.usual_risk(verb)
        (features, _), args = next(iter(pool.attempts.items()))
        return Attempt(
            float(values.max()), 1 + caution.penalty * risk, (verb, (SELF, *args)), features
        )

    def _values(self, pool: Pool, is_durative: bool) -> Array:
        (verb, kinds), records = pool.form, self._model.records
        features, on_goal = zip(*pool.attempts, strict=True)
        trials, arguments = records.trials[pool.form], pool.attempts.values()
        working, firsts, effects = trials.prospects(
            features, len(kinds), records.codebook, self._hints[kinds]
        )
        # How an activity ends is tried case by case, on the frontier.
        values: Array = firsts if is_durative else firsts + SIDE_EFFECT * effects
        if len(kinds) > 1:
            values *= [REPEATED if len({*it}) < len(it) else 1 for it in arguments]
        if verb in self._caution.harms:  # what the goals name is not to be played with
            values *= [self._precious.isdisjoint(it) for it in arguments]
        values *= self._interest(pool.form)
        if any(on_goal):
            # Some verb must meet the goal, and it may be one that is known only on other things.
            hope = np.array(on_goal) / (1 + self._for_goal[self._goal, verb]) ** 2
            unmet = records.codebook.of_arguments & ~trials.harmless
            values += ON_GOAL * hope * working * [bool(it & unmet) for it in features]
        values *= [REPEATED ** self._taken[verb, it] for it in features]
        return values

    def _interest(self, form: Form) -> float:
        """A world may ignore an argument, so a verb is first tried alone."""
        (verb, kinds), trials = form, self._model.records.trials[form]
        interest = 1 / (1 + self._spent[verb, len(kinds) + 1, 0] / SATIETY) ** 2
        if verb not in self._working:
            return interest * (1 if kinds or trials.tries > PATIENCE else ON_GOAL)
        is_familiar = trials.successes or {*kinds} <= {ANY_WORD}
        return interest * (FAMILIAR if is_familiar else 1)
