"""Learns from all the logs, and then goes through one of them again with its rules held still."""

from bisect import bisect
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import Header, without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.stream import BEGIN, Stream
from review.debrief.advice import Adviser
from review.debrief.detours import Detours
from review.debrief.findings import Debrief, Mistake, Moment, Verdict
from review.debrief.risks import Risks
from review.planner.aims import Aims
from review.worldmodel.live import LiveModel
from review.worldmodel.scene import GOAL, WIN
from review.worldmodel.steps import Step, names_verb, shape_of, steps_of


def debrief(
    logs: Sequence[Stream], lessons: Sequence[Stream], want: Sequence[str], avoid: Sequence[str]
) -> Debrief:
    """Aims that are not given are those of the first header that names any."""
    for log in (*logs, *lessons):
        if not all(it.player for it in _headers(log)):
            raise UserError(f"{log.source} does not say whose percepts it holds: it has no `self`")
    headers = [it for log in (*logs, *lessons) for it in _headers(log)]
    want = want or next((it.want for it in headers if it.want), ())
    avoid = avoid or next((it.avoid for it in headers if it.avoid), ())
    aims, steps = Aims(want, avoid), steps_of(logs)
    if not any(it.is_command for it in steps):
        raise UserError(f"no commands of the player's in {', '.join(it.source for it in logs)}")
    model = LiveModel(is_bad=lambda effects: aims.of_effects(effects)[1])
    for step in steps_of([*lessons, *logs]):
        model.take(step)
    model.settle()
    if any(fact[0] == GOAL for _, fact in steps[0].effects):
        model.forget_places()  # or to look for what a goal names would seem a detour
    episodes = sum(len(_headers(it)) for it in logs)
    judge = _Judge(model, aims, Debrief(want, avoid, bool(lessons), episodes))
    for episode, game in _games(logs, steps):
        judge.review(episode, headers[episode], game)
    return judge.conclude()


def _headers(log: Stream) -> list[Header]:
    return [log.headers[it] for it in log.steps["symbol"][log.steps["role"] == BEGIN]]


def _games(logs: Sequence[Stream], steps: Sequence[Step]) -> Iterator[tuple[int, list[Step]]]:
    """Yield the steps of each episode that has any, with its number."""
    starts = np.flatnonzero(np.concatenate([it.steps["role"] for it in logs]) == BEGIN).tolist()
    for number, game in groupby(steps, lambda it: bisect(starts, it.index) - 1):
        yield number, [*game]


class _Judge:
    def __init__(self, model: LiveModel, aims: Aims, found: Debrief) -> None:
        self._model, self._aims, self._found = model, aims, found
        self._risks = Risks(model, aims)

    def review(self, episode: int, header: Header, steps: Sequence[Step]) -> None:
        model, found = self._model, self._found
        adviser = Adviser(model, self._aims, header)
        detours, mistakes = Detours(model, adviser), dict[int, Mistake]()
        risky: Mistake | None = None  # whose outcome is still to come
        for step in steps:
            when = Moment(step.index, step.t, episode)
            if step.is_command and (command := step.attempt):
                found.commands += 1
                did = adviser.typed(command)
                if adviser.has_goals:
                    detours.note(when, did)
                if verdict := self._of_failure(step, command, adviser):
                    mistakes[step.index] = Mistake(when, did, verdict)
                elif verdict := self._risks.verdict(command, step.t, adviser):
                    risky = mistakes[step.index] = Mistake(when, did, verdict)
            model.take(step)
            for outcomes, percept in self._outcomes(step):
                outcomes.append((when, percept))
                if risky and outcomes is found.harms:
                    risky.harm = percept
            risky = risky if model.duratives.under_way() else None
        is_won = any(WIN in it.effects for it in steps)
        found.mistakes += (
            {it.when.step: it for it in detours.mistakes(is_won)} | mistakes
        ).values()

    def conclude(self) -> Debrief:
        mistakes, seen = self._found.mistakes, dict[Hashable, Moment]()
        mistakes.sort(key=lambda it: it.when)
        for it in mistakes:
            it.seen_at = seen.get(it.verdict.habit)
            if it.harm or it.verdict.is_plain_to_see:
                seen.setdefault(it.verdict.habit, it.when)
        mistakes.sort(key=lambda it: it.gravity, reverse=True)
        return self._found

    def _of_failure(self, step: Step, command: Fact, adviser: Adviser) -> Verdict | None:
        """A refusal is bad luck where a rule said that the command might work."""
        model, (verb, args) = self._model, command
        refusals = [it for kind, it in step.effects if kind == "E" and names_verb(it, command)]
        rules = [it.text for it in model.theory.schemas if it.verb == verb and it.proved]
        is_refused = refusals and model.records[shape_of(command)].refusals
        if not (is_refused and rules) or model.expect(command):
            return None
        if not (advice := adviser.toward_aims(step.t)) or advice.command == command:
            self._found.unjudged += 1
            return None
        cause = " ".join(it for it in refusals[0][1] if it not in (SELF, verb, *args))
        wrong = "could not work" + f' ("{cause}")' * bool(cause)
        better, gain = adviser.typed(advice.command), "It leads toward what is wanted."
        return Verdict((verb, cause), wrong, better, gain, rules, lost=1, is_plain_to_see=True)

    def _outcomes(self, step: Step) -> Iterator[tuple[list[tuple[Moment, str]], str]]:
        attempt = [("A", step.attempt)] if step.attempt else []
        for kind, (name, args) in (*attempt, *step.effects):
            is_wanted, is_avoided = self._aims.worth([(kind, (name, *args))])
            if is_wanted or is_avoided:
                words = (without_serial(it) for it in args if it != SELF)
                outcomes = self._found.harms if is_avoided else self._found.gains
                yield outcomes, " ".join([name, *words])
