"""The one guard against loops: a step that keeps coming to nothing is set aside, ever longer."""

from collections.abc import Hashable

from review.core.tuning import BAD_LUCK, LEAST_DOUBT, LEAST_LUCK, PATIENCE, SLOWLY
from review.planner.grounding import Operator
from review.worldmodel.live import LiveModel
from review.worldmodel.theory import SURE


class Setbacks:
    def __init__(self, model: LiveModel) -> None:
        self._model = model
        self.version = 0
        self._runs: dict[Hashable, tuple[float, int]] = {}  # its chance as they began, and misses
        self._until: dict[Hashable, int] = {}

    def note(self, operator: Operator, came_true: bool) -> None:
        key, schema = _key(operator), operator.schema
        chance, misses = self._runs.pop(key, (1 if schema.is_guess else schema.rule.chance, 0))
        if came_true:
            return
        self._runs[key] = chance, misses + 1
        # In many tries at what is left to chance, some long run is to be expected.
        occasions = max(schema.rule.support * chance, 1) if chance < SURE else 1
        if (luck := occasions * max(1 - chance, LEAST_DOUBT) ** (misses + 1)) < BAD_LUCK:
            self.version += 1
            # It grows more slowly than luck dwindles, or a fair coin would be put off for ever.
            pause = PATIENCE * (BAD_LUCK / max(luck, LEAST_LUCK)) ** SLOWLY
            self._until[key] = self._model.commands + int(pause)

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
