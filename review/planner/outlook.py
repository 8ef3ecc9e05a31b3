"""Keeps what it takes to plan, for as long as that stays true."""

from dataclasses import dataclass, field, replace
from enum import Enum, auto

from review.planner.aims import Aims
from review.planner.lifting import Lifted, Lifter, bolder, meets, unbarred, wider
from review.planner.plans import Plans
from review.planner.setbacks import Setbacks
from review.planner.usage import Usage
from review.worldmodel.live import LiveModel


class Mood(Enum):
    """What it plans with, beside the rules that it trusts."""

    PLAIN = auto()
    CURIOUS = auto()  # activities whose endings are unknown, and verbs on other kinds of thing
    BOLD = auto()  # guesses


@dataclass
class _Outlook:
    schemas: list[Lifted] = field(default_factory=list)
    plans: Plans | None = None
    # What each of those was made from, and the moment from which the plans start.
    rules: object = None
    world: object = None
    moment: object = None


class Outlooks:
    def __init__(self, model: LiveModel, aims: Aims) -> None:
        self._model, self._aims, self._lifter = model, aims, Lifter(aims)
        self._outlooks = {mood: _Outlook() for mood in Mood}
        self.now = 0.0

    def begin(self, usage: Usage, setbacks: Setbacks) -> None:
        self._usage, self._setbacks = usage, setbacks

    def plans(self, mood: Mood = Mood.PLAIN) -> Plans:
        model, scene, setbacks = self._model, self._model.scene, self._setbacks
        if mood == Mood.CURIOUS and scene.goals and not model.duratives:
            mood = Mood.PLAIN
        outlook = self._outlooks[mood]
        self._lift(outlook, mood)
        moment = self.now, model.commands, model.news, outlook.rules, setbacks, setbacks.version
        if outlook.plans and moment == outlook.moment:
            return outlook.plans
        places = model.memory.in_mind()
        beliefs = model.beliefs(places, self.now, is_hopeful=mood == Mood.BOLD or not scene.goals)
        if mood == Mood.BOLD:
            model.memory.pairings.suppose(beliefs)
        world, plans = (outlook.rules, [*scene.goals], {*places}, model.map_version), outlook.plans
        if not (plans and world == outlook.world and plans.covers(beliefs)):
            plans = Plans(model, beliefs, places, outlook.schemas, self._aims)
        plans.begin(model, beliefs, self.now, setbacks.is_barred if setbacks.any() else None)
        outlook.plans, outlook.world, outlook.moment = plans, world, moment
        return plans

    def _lift(self, outlook: _Outlook, mood: Mood) -> None:
        model, is_bold = self._model, mood == Mood.BOLD
        schemas, hunches = model.schemas(), model.hunches() if is_bold else []
        rules = (
            model.version,
            self._usage.forms,
            {name for name, _ in model.scene.goals},
            [*model.scene.goals][-1:],
            [it.rule for it in hunches],
        )
        if rules == outlook.rules:
            return
        schemas = [it for it in schemas if mood == Mood.CURIOUS or not it.is_probe]
        trusted = [it for it in schemas if not it.is_guess]
        if is_bold:
            schemas = [it for it in schemas if not it.is_long_shot or meets(it, model.scene.goals)]
            guesses = *bolder(trusted), *unbarred(trusted)
            trusted = [*schemas, *guesses, *(replace(it, is_guess=True) for it in hunches)]
        elif mood == Mood.CURIOUS and not model.scene.goals:
            trusted += wider(it for it in model.theory.schemas if not it.is_guess)
        outlook.rules, outlook.schemas = (
            rules,
            self._lifter.lifted(trusted, self._usage, model.scene),
        )
