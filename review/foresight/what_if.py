"""Answers a what-if in a game by the rules that a model's journal teaches."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from mudserver.percepts import MICROS, Header, Percept, without_serial
from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule
from review.core.garbage import collector_paused
from review.core.stream import timed
from review.foresight.rollouts.attempts import Attempts, NoGroundError
from review.foresight.rollouts.present import Present
from review.foresight.rollouts.rollout import Rollout
from review.foresight.rollouts.situation import scenery_in
from review.predictors.base import Predictor
from review.predictors.timing import Request
from review.predictors.timing.journal import Journal
from review.worldmodel.model import WorldModel
from review.worldmodel.outcomes import SURE
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.simulation import counted
from review.worldmodel.steps import UNSPEAKABLE, Effect, Step, Stepper

STALE = 1.2  # times as many steps, after which the rules are learned again
TIMED_STEPS = 5000  # the latest, in which a timer that is still running may have begun
BLANK = Step(0, 0.0, None, [], is_opening=True)  # an episode that has no percept yet


class Doubt(NamedTuple):
    note: str
    percept: Percept  # the attempt's success, or the sensation's end


class Future(NamedTuple):
    percepts: list[Hashable]
    is_cut: bool = False
    has_failed: bool = False  # the last attempt that was supposed
    doubt: Doubt | None = None  # where it came to something that has no precedent
    unsure: Sequence[Doubt] = ()  # what it may or may not hold, though the rest stands


def what_if(model: Predictor, request: Request) -> list[Future] | None:
    """Return futures in which the player waits, or None where rules have nothing to say.

    They go on from what the model has observed in imagination. If the player is not to wait, they
    hold only what comes at once.
    """
    timing = model._caught_up()
    journal, header, alphabet = timing.journal, timing.header, model.alphabet
    if not (journal and header.verbs and request.player == model.player):
        return None
    supposed = [timed(alphabet[symbol], micros) for micros, symbol, _ in timing.imagined]
    steps, present, attempts = _oracle_of(journal, alphabet).suppose(header, supposed)
    if not steps:
        return None
    end, random = (model.micros + request.micros * request.wait) / MICROS, Random(request.seed)
    # Serial numbers grow with the log, so these are unused.
    serial = 10 ** len(str(len(alphabet)))

    def spell(t: float, effect: Effect) -> Percept:
        kind, (name, args) = effect
        names = {SELF: model.player, model.player: header.player}
        words = (names.get(it) or it.removeprefix(UNSPEAKABLE) for it in args)
        return Percept(t, kind, name, tuple(words))  # type: ignore[arg-type]

    def future() -> Future:
        rollout, percepts = Rollout(present, attempts, random, serial), list[Hashable]()
        try:
            for effect in rollout.after(steps, end, request.longest):
                percepts.append(spell(*effect))
        except NoGroundError as error:
            (kind, fact), reason = error.args
            note = f"no ground to say what comes of `{spell(0, (kind, fact))}`: {reason}"
            in_doubt = spell(0, ("E" if kind == "A" else "-", fact))
            return Future(percepts, True, doubt=Doubt(note, in_doubt))
        unsure = [
            Doubt(f"no ground to say if `{_unnamed(effects)}` comes: {reason}", spell(0, it))
            for effects, reason in rollout.unsure
            for it in effects
        ]
        return Future(percepts, rollout.is_cut, rollout.has_failed, unsure=unsure)

    return [future() for _ in range(request.samples)]


class Oracle:
    """The rules, and the game as it stands. The latest step is held back: it may not be whole."""

    @collector_paused()
    def __init__(self, journal: Journal, alphabet: Sequence[Hashable]) -> None:
        self.cuts, self.learned_from, self._read = journal.cuts, len(journal.steps), 0
        self._steps: list[Step] = []
        self._is_blank = True
        self._stepper, self._to_learn = Stepper(lambda it: _join(self._steps, it)), bytearray()
        self._read_on(journal, alphabet)
        model = WorldModel()
        for step in (learned := [it for it in self._steps if self._to_learn[it.index]]):
            model.take(step)
        book = _with_exact_chances(model.rulebook(), learned)
        self._present = Present(book, scenery_in(self._steps, model.scene), learned)
        self._attempts = Attempts(book)

    @collector_paused()
    def catch_up(self, journal: Journal, alphabet: Sequence[Hashable]) -> None:
        self._read_on(journal, alphabet)
        inquiries = self._attempts.inquiries
        for step in self._steps:
            if step.attempt and step.is_own and not step.is_command:
                inquiries[step.attempt[0]] = inquiries.get(step.attempt[0]) or bool(step.effects)
        whole, self._steps = self._steps[:-1], self._steps[-1:]
        for at, step in enumerate(whole, -len(whole)):
            if is_to_learn := bool(self._to_learn[step.index]):
                self._attempts.note(step, self._present.now)
            self._present.perceive(step, is_to_learn, at >= -TIMED_STEPS)

    def suppose(
        self, header: Header, supposed: Iterable[Any]
    ) -> tuple[list[Step], Present, Attempts]:
        """Return the steps that are yet to be taken, and from where, by which rules.

        There are none if the last only asks for information, of which no rule tells.
        """
        more: list[Step] = []
        stepper, steps = Stepper(more.append), [BLANK] if self._is_blank else [*self._steps]
        for entry in header, *supposed:
            stepper.perceive(entry)
        stepper.flush()
        for step in more:
            _join(steps, replace(step, is_opening=False))
        last, present = steps[-1], self._present
        if steps[0].is_opening:
            present = present.copy()
            present.perceive(replace(BLANK, t=steps[0].t), False, True)
        asks = last.attempt and self._attempts.inquiries.get(last.attempt[0]) and not last.effects
        return [] if asks else steps, present, self._attempts

    def _read_on(self, journal: Journal, alphabet: Sequence[Hashable]) -> None:
        for entry, is_to_learn in journal.entries(alphabet, self._read):
            self._to_learn.append(is_to_learn)
            self._stepper.perceive(entry)
            self._is_blank = isinstance(entry, Header)
        self._stepper.flush()
        self._read = len(self._to_learn)


_oracles = WeakKeyDictionary[Journal, Oracle]()


def _oracle_of(journal: Journal, alphabet: Sequence[Hashable]) -> Oracle:
    oracle = _oracles.get(journal)
    if not oracle or oracle.cuts < journal.cuts or len(journal.steps) > STALE * oracle.learned_from:
        oracle = _oracles[journal] = Oracle(journal, alphabet)
    oracle.catch_up(journal, alphabet)
    return oracle


def _with_exact_chances(book: Rulebook, steps: Sequence[Step]) -> Rulebook:
    """Count what commands bring by chance, since the model's sample holds few of a rare one."""
    verbs = {(it.on[1], len(it.on)) for it in book.verbs if it.is_command}
    sure, chancy = list[Rule](), list[Rule]()
    for rule in book.at_once:
        is_chancy = rule.chance < SURE and not rule.fails and (rule.on[1], len(rule.on)) in verbs
        (chancy if is_chancy else sure).append(rule)
    if chancy:
        chancy = counted(replace(book, at_once=chancy, later=[]), steps, 0).at_once
    return replace(book, at_once=[*sure, *chancy])


def _unnamed(effects: Sequence[Effect]) -> str:
    """Spell the first without serial numbers, which differ from future to future."""
    kind, (name, args) = effects[0]
    return " ".join([kind, name, *map(without_serial, args)])


def _join(steps: list[Step], step: Step) -> None:
    """Add a step, which may be only the rest of the one before."""
    if steps and step.t == steps[-1].t and not (step.attempt or step.is_opening):
        steps[-1] = replace(steps[-1], effects=[*steps[-1].effects, *step.effects])
    else:
        steps.append(step)
