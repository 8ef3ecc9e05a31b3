"""Goes through some logs again, with a model's rules held still, and judges each command."""

from collections.abc import Hashable, Sequence

from mudserver.percepts import without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.core.stream import Stream
from review.debrief.advice import Adviser
from review.debrief.allowance import Allowance
from review.debrief.detours import Detours
from review.debrief.escapes import Escapes
from review.debrief.findings import Debrief, Mistake, Moment, spelled
from review.debrief.hindsight import Hindsight
from review.debrief.lapses import Lapses
from review.debrief.refusals import is_foreseeable_refusal, of_refusal
from review.debrief.risks import of_risk
from review.debrief.tools import ToolRecords
from review.worldmodel.scene import GOAL, WIN
from review.worldmodel.steps import Effect, Step, shape_of

LOSE: Effect = ("E", ("lose", (SELF,)))


def debrief(
    logs: Sequence[Stream], lessons: Sequence[Stream], want: Sequence[str], avoid: Sequence[str]
) -> Debrief:
    return judged(Hindsight(logs, lessons, want, avoid), Allowance())


def judged(hindsight: Hindsight, allowance: Allowance) -> Debrief:
    model, games = hindsight.model, [*hindsight.games()]
    model.settle()
    _, (opening, *_) = games[0]
    if any(fact[0] == GOAL for _, fact in opening.effects):
        model.forget_places()  # or to look for what a goal names would seem a detour
    found = Debrief(hindsight.want, hindsight.avoid, hindsight.has_lessons, hindsight.headers)
    tools = ToolRecords(model)
    for episode, steps in games:
        adviser = Adviser(model, hindsight.aims, hindsight.headers[episode], allowance)
        _Judge(hindsight, adviser, tools, found, episode).review(steps)
    _note_what_had_been_seen(found.mistakes)
    found.mistakes.sort(key=lambda it: it.gravity, reverse=True)
    return found


def _note_what_had_been_seen(mistakes: list[Mistake]) -> None:
    seen: dict[Hashable, Moment] = {}
    mistakes.sort(key=lambda it: it.when)
    for it in mistakes:
        it.seen_at = seen.get(it.verdict.habit)
        if it.harm or it.verdict.is_plain_to_see:
            seen.setdefault(it.verdict.habit, it.when)
            seen.setdefault(it.last_habit, it.when)


def _by_kind(percept: Fact) -> str:
    name, args = percept
    return spelled((name, tuple(map(without_serial, args))))


class _Judge:
    """Of one game."""

    def __init__(
        self,
        hindsight: Hindsight,
        adviser: Adviser,
        tools: ToolRecords,
        found: Debrief,
        episode: int,
    ) -> None:
        model, aims = self._model, self._aims = hindsight.model, hindsight.aims
        self._adviser, self._tools, self._found, self._episode = adviser, tools, found, episode
        self._detours, self._lapses = Detours(model, adviser), Lapses(model, aims, adviser)
        self._escapes = Escapes(model, tools, adviser)
        self._mistakes: dict[int, Mistake] = {}  # by step
        self._unjudged: set[int] = set()  # refusals with no better command, unless a detour's
        self._risky: Mistake | None = None  # whose outcome is still to come
        self._begun: Fact | None = None  # the command of the activity that is under way
        self._answers: list[Fact] = []  # to what the player has asked since its last command

    def review(self, steps: Sequence[Step]) -> None:
        for step in steps:
            when = Moment(step.index, step.t, self._episode)
            if step.is_command and step.attempt:
                self._before(step, step.attempt, when)
            elif step.is_own:
                self._answers += (fact for kind, fact in step.effects if kind == "E")
            self._model.take(step)
            self._after(step, when)
        detours = self._detours.mistakes(is_won=any(WIN in it.effects for it in steps))
        mistakes = {it.when.step: it for it in detours} | self._mistakes
        self._found.mistakes += mistakes.values()
        self._found.unjudged += len(self._unjudged - mistakes.keys())

    def _before(self, step: Step, command: Fact, when: Moment) -> None:
        model, adviser, did = self._model, self._adviser, self._adviser.typed(command)
        self._found.commands += 1
        if adviser.has_goals:
            self._detours.note(when, command)
        # Within an activity that is blamed already, to begin it again is only a refusal.
        verdict = None if self._risky else self._tools.verdict(command, step.t, adviser)
        verdict = verdict or of_risk(model, self._aims, command, step.t, adviser)
        if not verdict and adviser.has_goals and LOSE in step.effects:
            verdict = self._detours.of_last(command, step.t)
        if verdict:
            told = [spelled(it) for it in self._answers if {*it[1]} & {*command[1]} - {SELF}]
            self._risky = self._mistakes[step.index] = Mistake(when, did, verdict, told[-1:])
        elif is_foreseeable_refusal(model, step, command):
            if verdict := of_refusal(model, step, command, adviser):
                self._mistakes[step.index] = Mistake(when, did, verdict)
            else:
                self._unjudged.add(step.index)
        elif not adviser.has_goals:
            self._lapses.before(step, when, did, has_gained=bool(self._found.gains))
        self._answers.clear()

    def _after(self, step: Step, when: Moment) -> None:
        if lapse := self._lapses.after():
            self._mistakes[step.index] = lapse
        if stay := self._escapes.after(step, when):
            if self._risky:
                self._risky.way_out = stay.verdict.better
            else:
                self._risky = self._mistakes[stay.when.step] = stay
        self._note_outcomes(step, when)
        if not self._model.duratives.under_way():
            if self._begun and not (step.is_command or self._aims.of_effects(step.effects)[1]):
                self._found.feats.append((when, _by_kind(self._begun)))
                if self._risky and self._risky.verdict.risk:
                    self._risky.has_ended_well = True
            self._risky = self._begun = self._escapes.habit = None
        elif step.is_command and step.attempt and shape_of(step.attempt) in self._model.duratives:
            self._begun = step.attempt

    def _note_outcomes(self, step: Step, when: Moment) -> None:
        attempt = [("A", step.attempt)] if step.attempt else []
        for kind, (name, args) in (*attempt, *step.effects):
            is_wanted, is_avoided = self._aims.worth([(kind, (name, *args))])
            if not (is_wanted or is_avoided):
                continue
            percept = _by_kind((name, args))
            (self._found.harms if is_avoided else self._found.gains).append((when, percept))
            if is_avoided and self._risky:
                self._risky.harm, self._risky.last_habit = percept, self._escapes.habit
