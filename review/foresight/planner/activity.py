"""A command that sets something going, such as a fight, is also one step from start to end."""

from collections import Counter
from collections.abc import Container

from review.foresight.planner.operators import AVOIDED, MOVED, Example
from review.foresight.planner.situation import OWN, Facts
from review.foresight.planner.steps import Command, Step


class Activity:
    """It lasts while all that the command brought about still holds."""

    def __init__(self, step: Step, example: Example, novel: bool) -> None:
        self.sustained_by = [fact for fact, amount in example.changes.items() if amount > 0]
        self.novel = novel  # whether its verb has never brought about the like
        self.eventful = False  # whether events have gone on naming the command's argument
        self.quiet = 0  # pauses since one did
        self._start, self._began = example, step.time
        self._arguments = set(step.command[1:])
        self._changes = Counter(example.changes)

    def concerns(self, event: tuple[str, ...]) -> bool:
        return not self._arguments.isdisjoint(event[1:])

    def observe(self, step: Step, changes: Facts) -> bool:
        """Take in a later step, and say whether that ends it."""
        if not (step.command or step.avoided):
            is_named = any(map(self.concerns, step.events))
            self.quiet = 0 if is_named else self.quiet + 1
            self.eventful |= is_named
            self._changes.update(changes)
        if AVOIDED in changes or MOVED in changes:
            return True
        return any(changes.get(fact, 0) < 0 for fact in self.sustained_by)

    def whole(self, step: Step, changes: Facts, known: Container[Command]) -> Example | None:
        """Return it as one example, given the step that ended it, if it is one to learn from."""
        if AVOIDED in changes:
            outcome = {AVOIDED: 1}
        elif step.command or MOVED in changes:  # broken off
            outcome = {}
        else:
            outcome = {fact: amount for fact, amount in self._changes.items() if amount}
        if self.eventful or self._start.command in known or self._was_productive(outcome, changes):
            seconds = max(step.time - self._began, 1e-3)
            return self._start._replace(changes=outcome, seconds=seconds)
        return None

    def _was_productive(self, outcome: Facts, last: Facts) -> bool:
        """Say whether the player was busy until now, and gained more than a change of state."""
        was_busy = any(fact[0] == OWN and last.get(fact, 0) < 0 for fact in self.sustained_by)
        lost = {fact[1] for fact, amount in outcome.items() if amount < 0}
        return was_busy and AVOIDED not in outcome and any(f[1] not in lost for f in outcome)
