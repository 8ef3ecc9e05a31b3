"""Follows a plan for as long as it keeps coming true."""

from collections import Counter, deque
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from itertools import chain, islice, product
from math import ceil, inf

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Arguments, Fact, Facts, index_name
from review.core.tuning import PAUSE
from review.planner.grounding import Operator
from review.planner.plans import Plan, Plans
from review.planner.setbacks import Setbacks
from review.worldmodel.beliefs import STAND_IN
from review.worldmodel.live import LiveModel
from review.worldmodel.places import Place

WAIT: Fact = ("", ())


class Purpose(StrEnum):
    PLANNING = "planning"
    GUESSING = "guessing"
    EXPLORING = "exploring"
    TRYING = "trying"
    REPEATING = "repeating"
    ESCAPING = "escaping"
    ENDING = "ending the game"
    WANDERING = "wandering"
    WAITING = "waiting"


@dataclass(eq=False)
class Step:
    operator: Operator
    ready: float = -inf  # in game seconds, if its conditions are to come by themselves
    is_road: bool = False


class Execution:
    """Some steps, and then perhaps an experiment."""

    def __init__(self, purpose: Purpose, steps: list[Step], experiment: Fact | None = None) -> None:
        self.purpose, self.steps, self.experiment = purpose, deque(steps), experiment
        self.current: Step | None = None  # whose command has just been given
        self._unseen: list[Step] = []  # those whose effects come later, or out of sight
        self._bound: dict[str, str] = {}  # the thing that each of the plan's words turned out to be

    @property
    def is_journey(self) -> bool:
        """Whether it is about to walk on toward an experiment, or the frontier."""
        is_curious = self.purpose in (Purpose.TRYING, Purpose.EXPLORING)
        return bool(is_curious and self.steps and self.steps[0].is_road)

    def next(self, model: LiveModel, now: float, setbacks: Setbacks) -> Fact | None:
        """Return a command, or WAIT, or None if it is over or has gone wrong."""
        self.current = None
        while self.steps:
            if self._must_recover(model, now):
                return WAIT
            step = self.steps[0]
            operator, schema = step.operator, step.operator.schema
            if schema.is_unseen and step not in self._unseen:
                self._unseen.append(step)
            if not schema.verb:
                is_last = len(self.steps) == 1 and not self.experiment
                if (is_last or operator.is_wanted) and now < _latest(step):
                    return WAIT
                self.steps.popleft()
                continue
            if operator.place and operator.place != model.scene.place:
                return None
            facts = model.memory.recalled() if schema.far else model.scene.facts
            bound = tuple(self._bound.get(it, it) for it in operator.arguments)
            readings = dict.fromkeys([bound, operator.arguments])
            for arguments in chain.from_iterable(meant(it, facts) for it in readings):
                pairs = zip(operator.arguments, arguments, strict=True)
                if not all(a == b or self._would_serve(a, b, facts) for a, b in pairs):
                    continue
                if schema.matches(facts, arguments) or schema.is_remote:
                    for cause in self._causes(step):
                        setbacks.note(cause.operator, came_true=True)
                    self._bind(operator, arguments)
                    self.current = self.steps.popleft()
                    return schema.verb, (SELF, *arguments)
            return self._wait_for(step, now, setbacks)
        if self.experiment:
            verb, args = self.experiment
            return next(((verb, it) for it in meant(args, model.scene.facts)), None)
        return None

    def _bind(self, operator: Operator, arguments: Arguments) -> None:
        """Where a thing plays a stand-in's part, its own part falls to another of that kind."""
        for word, thing in zip(operator.arguments, arguments, strict=True):
            if word != thing:
                self._bound.setdefault(thing, word)
                self._bound[word] = thing

    def _would_serve(self, stand_in: str, thing: str, facts: Facts) -> bool:
        """Say whether a thing is as the later steps need it, in all that they do not change."""
        operators = [it.operator for it in self.steps]
        keeping = [it for it in operators if stand_in not in it.used_up]
        changed = {fact for it in keeping for fact in (*it.adds, *it.deletes)}
        needed = {fact: True for it in operators for fact in it.needs}
        needed |= {fact: False for it in operators for fact, _, most, _ in it.limits if not most}
        return all(
            ((name, (thing, *args[1:])) in facts.held) == holds
            for (name, args), holds in needed.items()
            if args[:1] == (stand_in,) and STAND_IN not in "".join(args[1:])
            if (name, args) not in changed
        )

    def _must_recover(self, model: LiveModel, now: float) -> bool:
        """It does that before it sets out, since a foe may not wait."""
        commands = (it.operator.schema for it in self.steps if it.operator.schema.verb)
        spare = model.duratives.precursors.recovered_at(now) - now
        return any(it.is_durative for it in islice(commands, max(ceil(spare / PAUSE), 0)))

    def _causes(self, step: Step) -> list[Step]:
        """Return the latest unseen step that was to make this one possible, if there is one."""
        needs = {*step.operator.needs}
        barring = {name for (name, _), *_ in step.operator.limits}
        return [
            it
            for it in self._unseen
            if it is not step
            if not needs.isdisjoint(it.operator.adds)
            or barring & {name for name, _ in it.operator.deletes}
        ][-1:]

    def _wait_for(self, step: Step, now: float, setbacks: Setbacks) -> Fact | None:
        causes = self._causes(step)
        if now < max([step.ready + PAUSE, *map(_latest, causes)]):
            return WAIT
        for cause in causes:
            setbacks.note(cause.operator, came_true=False)
        return None


def steps_of(plans: Plans, plan: Plan, last: Place | None = None) -> list[Step]:
    """Put in the moves between its steps, and then those to a `last` place."""
    here, due, steps = plans.beliefs.here, plans.beliefs.due, list[Step]()
    for number, ready in zip(plan.numbers, plan.ready, strict=True):
        operator = plans.operators[number]
        if operator.place:
            steps += (Step(it, is_road=True) for it in plans.roads.route(here, operator.place))
        is_timed = (
            not operator.command or operator.schema.delay or any(it in due for it in operator.needs)
        )
        steps.append(Step(operator, plans.now + ready * PAUSE if is_timed else -inf))
        here = operator.lands or operator.place or here
    return steps + [Step(it, is_road=True) for it in plans.roads.route(here, last or here)]


def _latest(step: Step) -> float:
    return step.ready + (step.operator.schema.rule.within or 0) + PAUSE


def meant(arguments: Arguments, facts: Facts) -> Iterator[Arguments]:
    """A stand-in may be any thing of its kinds, and the newest is the likeliest."""

    def words(word: str) -> list[str]:
        described, is_stand_in, _ = word.partition(STAND_IN)
        if not (is_stand_in and (kinds := described.split())):
            return [word]
        things = (
            it for kind in kinds for (it,) in reversed(facts[index_name(kind, 1, ())].get((), {}))
        )
        likeness = Counter(things)
        return [it for it, shared in likeness.most_common() if shared == len(kinds)]

    return product(*map(words, arguments))
