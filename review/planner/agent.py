"""Gives each command: the next of a plan that still holds, or else the first of a new one."""

from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from review.planner.aims import Aims
from review.planner.decisions import Decisions
from review.planner.execution import WAIT, Execution, Purpose
from review.planner.grounding import Operator
from review.planner.usage import Usage
from review.worldmodel.beliefs import STAND_IN
from review.worldmodel.live import LiveModel
from review.worldmodel.outcomes import FEW, SURE
from review.worldmodel.scene import Transition
from review.worldmodel.steps import Shape, shape_of

MOST_DECISIONS = 4  # for one command


class Agent:
    def __init__(self, model: LiveModel, aims: Aims) -> None:
        self.model, self._aims = model, aims
        self.execution: Execution | None = None
        self._decisions = Decisions(model, aims)
        self._put_off: Execution | None = None  # for an experiment on the way
        self._command: Fact | None = None
        self._is_idle = False
        self._taken_as: dict[str, Shape] = {}  # of the verbs that were given alone

    def begin(self, usage: Usage, random: Random) -> None:
        self._usage, self.execution = usage, None
        self._decisions.begin(usage, random)

    def choose(self, now: float) -> Fact:
        self.review()
        self.model.is_experiment = False
        chosen = self._chosen(now)
        self._command, self._is_idle = chosen or self._idle(), not chosen
        return self._command

    def review(self) -> None:
        """See how the latest command went."""
        model, decisions, execution = self.model, self._decisions, self.execution
        model.flush()
        command, change, self._command, model.latest = self._command, model.latest, None, None
        if not command:
            return
        if not change or model.is_experiment:
            self.execution = None if model.worked else self._put_off
        self._put_off = None
        if not change:  # the world has not answered
            return
        typed, command = command, change.step.attempt or command  # a game may fill in an argument
        if len(typed[1]) < len(command[1]):
            self._taken_as[typed[0]] = shape_of(command)
        gains = decisions.caution.gains
        if did_harm := decisions.caution.note(command, change, model.is_experiment):
            model.theory.doubt(command, did_harm=True)
        if model.is_experiment and model.worked:
            decisions.curiosity.experiments.appraiser.note_success(command, did_harm)
        if model.worked and not self._is_idle:
            is_wanted = self._aims.of_effects(change.step.effects)[0]
            is_planned = bool(execution and execution.purpose == Purpose.PLANNING)
            decisions.routines.note(command, change, is_wanted, is_planned)
        if execution and execution.current:
            self._judge(execution.current.operator, command, change)
        if decisions.caution.gains > gains and (encore := decisions.curiosity.encore(command)):
            self._put_off, self.execution = self.execution, encore

    def _judge(self, operator: Operator, command: Fact, change: Transition) -> None:
        schema = operator.schema
        came_true = self.model.worked and self._came_true(operator, change)
        if not (came_true and schema.is_unseen):
            self._decisions.setbacks.note(operator, came_true)
        is_chancy = schema.rule.chance < SURE and schema.rule.support > FEW
        if schema.is_guess or not (came_true or is_chancy):
            self.model.theory.doubt(command)
        missing = (it for it in operator.adds if it not in self.model.scene.facts.held)
        is_misnamed = schema.new and any(STAND_IN not in "".join(args) for _, args in missing)
        if not came_true or (is_misnamed and not (schema.seconds or schema.delay)):
            self.execution = None

    def _chosen(self, now: float) -> Fact | None:
        model, decisions, execution = self.model, self._decisions, self.execution
        if model.duratives.under_way():
            if model.duratives.is_by_choice:
                return None
            self.execution = None
        elif execution and decisions.is_due(now, execution.purpose):
            self.execution = None
        elif execution and execution.is_journey and (detour := decisions.curiosity.on_the_way()):
            self._put_off, self.execution = execution, detour
        for _ in range(MOST_DECISIONS):
            is_fresh = not self.execution
            execution = self.execution = self.execution or decisions.decide(now)
            command = execution.next(model, now, decisions.setbacks)
            if command == WAIT:
                self.execution = execution if execution.steps else None
                return None
            if command and self._may_give(command, execution, is_fresh):
                model.is_experiment = not execution.current
                return command
            if is_fresh and execution.steps and not command:
                decisions.setbacks.note(execution.steps[0].operator, came_true=False)
            self.execution = None
        return None

    def _may_give(self, command: Fact, execution: Execution, is_fresh: bool) -> bool:
        """A risk that an older plan meets may not have been foreseen."""
        caution = self._decisions.caution
        if not execution.current:
            return execution.purpose == Purpose.ESCAPING or caution.allows(command)
        return is_fresh or not caution.risk(command)

    def _idle(self) -> Fact:
        """Return a command that changes nothing and, if there is one, does not fail."""

        def harm(verb: str) -> tuple[float, ...]:
            record = self.model.records[self._taken_as.get(verb, (verb, 1, 0))]
            changes = (record.changes + record.endings) / (record.successes or 1)
            # Now and then, something else changes just as a command is given.
            return max(changes, 1 - SURE), record.refusals / (record.tries or 1), changes

        if self.execution:
            self.execution.current = None
        bare = [form.verb for form in self._usage.forms if not form.kinds] or self._usage.verbs
        return min(bare, key=harm), (SELF,)

    def _came_true(self, operator: Operator, change: Transition) -> bool:
        schema, scene = operator.schema, self.model.scene
        if schema.walks:
            return scene.place != operator.place
        if schema.seconds or schema.is_unseen:
            return True
        came = {(kind, name) for kind, (name, _) in change.effects}
        events = (effect[:2] for effect in schema.rule.then if effect[0] == "E")
        missing = [it for it in operator.adds if it not in scene.facts.held]
        return came.issuperset(events) and all(
            ("+", name) in came and (schema.new or STAND_IN in "".join(args))
            for name, args in missing
        )


def warm_up() -> None:
    decisions = Decisions(LiveModel(is_bad=bool), Aims((), ()))
    decisions.begin(Usage(["wait"], bare_takes_a_word=False), Random(0))
    decisions.warm_up()
