"""The one guard against loops: a step that keeps coming to nothing is set aside, ever longer."""

from collections.abc import Hashable
from math import log

from review.planner.grounding import Operator
from review.planner.tuning import BAD_LUCK, PATIENCE
from review.worldmodel.live import LiveModel

SURE = 0.99


class Setbacks:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self.version = 0
        self._misses: dict[Hashable, int] = {}  # in a row
        self._until: dict[Hashable, int] = {}

    def note(self, operator: Operator, came_true: bool) -> None:
        if came_true:
            self._misses.pop(_key(operator), None)
            return
        key = _key(operator)
        misses = self._misses[key] = self._misses.get(key, 0) + 1
        chance = 1 if operator.schema.is_guess else operator.schema.rule.chance
        excess = misses - log(BAD_LUCK) / log(1 - min(chance, SURE))
        if excess >= 0:
            self.version += 1
            self._until[key] = self._model.commands + int(4 ** min(excess + 1.5, 8))

    def is_barred(self, operator: Operator) -> bool:
        return _key(operator) in self._until

    def any(self) -> bool:
        self._until = {
            key: until for key, until in self._until.items() if until > self._model.commands
        }
        return bool(self._until)


class Retry:
    """A search that has failed waits ever longer, or else for new rules."""

    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self._version, self._soonest, self._latest, self._pause = -1, 0, 0, PATIENCE

    def is_due(self, after_learning: bool) -> bool:
        model = self._model
        has_learned = after_learning and self._version != model.version
        return model.commands >= (self._soonest if has_learned else self._latest)

    def fail(self, operators: int) -> None:
        self._version = self._model.version
        self._soonest = self._model.commands + operators // PATIENCE**2
        self._latest = self._soonest + self._pause
        self._pause += self._pause // 4


def _key(it: Operator) -> Hashable:
    """What it is, in terms that outlast a change of rules."""
    rule = it.schema.rule
    hope: Hashable = tuple(effect[:2] for effect in rule.then) or tuple(it.adds)
    context = it.needs if it.schema.is_guess else () if it.command else rule.when
    return it.command, it.place, hope, *context
