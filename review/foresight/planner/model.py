"""The action model: the examples worth keeping, and the operators and hazards that they teach."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from review.foresight.planner.induction import LONG_SHOT, Effect, RuleLearner
from review.foresight.planner.operators import AVOIDED, WANTED, Condition, Example, Operator
from review.foresight.planner.situation import ANY, OWN, Fact, Facts
from review.foresight.planner.steps import WAIT, Command

ALWAYS_KEPT = 8  # examples of one command in one situation, and half as many for each doubling
MAX_EXAMPLES = 4000  # examples of a verb, past which only the remarkable are kept
STUDY_EVERY = 100  # unremarkable examples that are worth a new look at the rules
BAD_LUCK = 0.25  # the chance of a run of failures, below which an operator is doubted


class ActionModel:
    def __init__(self) -> None:
        self.expected: Operator | None = None  # what the player is counting on
        self.operators: list[Operator] = []
        self.waits = RuleLearner()
        # Each command has its own, since what one foe needs says little of another.
        self.sequels: defaultdict[Command, RuleLearner] = defaultdict(RuleLearner)
        self._at_once: defaultdict[str, RuleLearner] = defaultdict(RuleLearner)
        self._dangers = RuleLearner()  # of waiting
        self._repeats: Counter[int] = Counter()  # of each command in each situation
        self._luck: dict[Operator, float] = {}  # the chance of each one's present run of failures
        self._hazards: dict[Command, list[Operator]] = {}
        self._limits: dict[str, list[Condition]] = {}
        self._unstudied = 0

    def add_command(self, example: Example, situation: int) -> None:
        self._add(self._at_once[example.command[0]], example, situation)

    def add_sequel(self, example: Example) -> None:
        self._add(self.sequels[example.command], example, hash(frozenset(example.facts.items())))

    def add_wait(self, example: Example, situation: int, busy: bool) -> None:
        """What a place renews is left to its memory, and what an activity brings to its sequel."""
        mishap = AVOIDED in example.changes
        danger = example._replace(changes=example.changes if mishap else {})
        self._add(self._dangers, danger, situation)
        if not (busy or mishap):
            own = {fact: amount for fact, amount in example.changes.items() if fact[0] == OWN}
            self._add(self.waits, example._replace(changes=own), situation)

    def study(self, valued: Iterable[Fact]) -> bool:
        """Bring the rules up to date if that is worth it, and say whether it was.

        Of all that comes by waiting, only what is `valued` or that something needs is learned.
        """
        if self._unstudied < STUDY_EVERY:
            return False
        self._unstudied, self._hazards, self._limits, self._luck = 0, {}, {}, {}
        needs: set[Effect] = {(fact, True) for fact in (WANTED, *valued)} | self.waits.needs
        learners = [*self._at_once.values(), *self.sequels.values()]
        for learner in (*learners, self._dangers):
            learner.study()
            needs |= learner.needs
        needs |= {(fact, not more) for h in self.hazards(WAIT) for fact, _, more in h.conditions}
        self.waits.study(needs)
        self.operators = [each for some in (self.waits, *learners) for each in some.operators]
        return True

    def limits(self, verb: str) -> list[Condition]:
        """Return how much the player may have, such as things in hand, for a verb to work."""
        if (limits := self._limits.get(verb)) is None:
            likely = [each for each in self._at_once[verb].operators if each.chance > 0.5]
            asked = Counter(condition for each in likely for condition in each.conditions)
            limits = self._limits[verb] = [
                (fact, least, enough)
                for (fact, least, enough), count in asked.items()
                if ANY in fact and least > 1 and not enough and 2 * count > len(likely)
            ]
        return limits

    def hazards(self, command: Command) -> list[Operator]:
        if (hazards := self._hazards.get(command)) is None:
            learner = self._at_once[command[0]] if command else self._dangers
            hazards = self._hazards[command] = learner.hazards(command)
        return hazards

    def hazard(self, command: Command, facts: Facts) -> Operator | None:
        """Return the rule by which a command, or a pause, may bring what is avoided."""
        return next((each for each in self.hazards(command) if each.applies(facts)), None)

    def _add(self, learner: RuleLearner, example: Example, situation: int) -> None:
        misled = learner is not self._dangers and self._misled(example)
        if misled or example.seconds:
            learner.doubted.add(example.command)
        if misled or AVOIDED in example.changes or learner.is_new(example):
            self._unstudied = STUDY_EVERY
        elif self._is_due(learner, example, situation):
            self._unstudied += 1
        else:
            return
        learner.add(example)

    def _is_due(self, learner: RuleLearner, example: Example, situation: int) -> bool:
        """The choice goes by the situation and not the outcome, so that chances stay fair."""
        if len(learner.examples) >= MAX_EXAMPLES:
            return False
        key = hash((id(learner), example.command, situation))
        self._repeats[key] = repeats = self._repeats[key] + 1
        return repeats % (1 << (repeats // ALWAYS_KEPT).bit_length()) == 0

    def _misled(self, example: Example) -> bool:
        expected = self.expected
        if not (expected and expected.changes and expected.command == example.command):
            return False
        if expected.delay or bool(expected.seconds) != bool(example.seconds):
            return False
        if expected.achieved(example.changes):
            self._luck[expected] = 1.0
        else:
            self._luck[expected] = self._luck.get(expected, 1.0) * (1 - expected.chance)
        is_long_shot = bool(example.command) and expected.chance <= LONG_SHOT
        return is_long_shot or self._luck[expected] < BAD_LUCK
