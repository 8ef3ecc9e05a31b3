"""How much harm it has seen each verb do, and how much risk it will take."""

from collections import Counter

from mudserver.rules.facts import Fact
from review.core.tuning import HORIZON, IDLE_RISK, PATIENCE, PENALTY
from review.planner.aims import Aims
from review.worldmodel.features import Features, View
from review.worldmodel.live import LiveModel
from review.worldmodel.scene import Transition
from review.worldmodel.steps import without_player


class Caution:
    def __init__(self, model: LiveModel, aims: Aims) -> None:
        self._model, self._aims = model, aims
        self.gains = 0  # commands that brought what it wants
        self._gained = self._progressed = 0  # when it last did that, and last got anywhere at all
        self._perilous: tuple[int, set[str]] = -1, set()
        self._tries, self.harms = Counter[str](), Counter[str]()
        self._harmful: dict[str, Features] = {}  # of the arguments, at each harm that a verb did

    def begin(self) -> None:
        self._progressed = self._model.commands

    def note(self, command: Fact, change: Transition, is_experiment: bool) -> bool:
        """Say whether it did harm."""
        (is_wanted, did_harm), verb = self._aims.of_effects(change.effects), command[0]
        if is_wanted:
            self.gains, self._gained = self.gains + 1, self._model.commands
        if is_wanted or (change.moved and change.left is None):
            self._progressed = self._model.commands
        self._tries[verb] += is_experiment or did_harm
        if did_harm:
            view = View(change.before, change.origin, None, self._model.records.codebook)
            features = view.arguments(without_player(command))
            self._harmful[verb] = self._harmful.get(verb, features) & features
            self.harms[verb] += 1
        return did_harm

    @property
    def is_stuck(self) -> bool:
        stalled = self._model.commands - self._progressed
        return self.is_starved or (self._aims.was_met and stalled > PATIENCE)

    @property
    def is_starved(self) -> bool:
        """Whether it has long got nowhere, so that guesses must leave room for other things."""
        return self._model.commands - self._progressed > 2 * HORIZON

    @property
    def most_risk(self) -> float:
        """Of one wanted percept. It rises while it gets nowhere, since a fear may be mistaken."""
        stalled = self._model.commands - self._progressed
        if self._model.records.final:  # and more slowly, if it can just begin again
            stalled = max(self._model.commands - self._gained - HORIZON, 0)
        return (PATIENCE + stalled) / PENALTY

    @property
    def idle_risk(self) -> float:
        return self.most_risk * IDLE_RISK

    @property
    def penalty(self) -> float:
        """A game whose goals it cannot meet is as good as lost already."""
        return PATIENCE / self.most_risk if self._model.scene.goals else PENALTY

    def usual_risk(self, verb: str) -> float:
        return self.harms[verb] / (self._tries[verb] + 2)

    def risk(self, command: Fact) -> float:
        """Return what the rules say of it now."""
        if not self._is_perilous(command[0]):
            return 0.0
        worst = self._aims.worst(self._model.expect(command))
        return worst.rule.chance if worst else 0.0

    def _is_perilous(self, verb: str) -> bool:
        """Say whether any rule may give it an effect that is avoided, as one from a log may."""
        if self._perilous[0] != self._model.version:
            rules = (it.rule for it in self._model.theory.schemas)
            feared = (it for it in rules if self._aims.worth((e[0], e[1:]) for e in it.then)[1])
            self._perilous = self._model.version, {it.on[1] for it in feared}
        return verb in self._perilous[1] or verb in self.harms

    def allows(self, experiment: Fact) -> bool:
        """A rule may be too broad, if the arguments lack what they had at every harm."""
        lacking = self._harmful.get(experiment[0], 0) & ~self._model.view.arguments(
            without_player(experiment)
        )
        return self.risk(experiment) <= (self.most_risk if lacking else self.idle_risk)
