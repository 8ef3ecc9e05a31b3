"""All that the planner has learned from its steps, as one vocabulary reads them."""

from collections import Counter
from collections.abc import Hashable, Sequence

from review.foresight.planner.activity import Activity
from review.foresight.planner.curiosity import Curiosity
from review.foresight.planner.features import lift
from review.foresight.planner.memory import Memory
from review.foresight.planner.model import ActionModel
from review.foresight.planner.operators import AVOIDED, MOVED, RESTARTED, WANTED, Condition, Example
from review.foresight.planner.records import Refusal
from review.foresight.planner.situation import (
    AT,
    BARE,
    OWN,
    Facts,
    Senses,
    Situation,
    Subject,
    difference,
)
from review.foresight.planner.steps import Command, Step
from review.foresight.planner.vocabulary import Vocabulary

LOOK_SECONDS = 10.0  # seconds between looks at a place where nothing changes
USUAL_TOLERANCE = 0.05
BOLDER_AFTER, FEARLESS_AFTER = 60, 460  # fruitless commands, between which the tolerance grows


class Knowledge:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self.senses = Senses(vocabulary)
        self.model = ActionModel()
        self.memory = Memory()
        self.curiosity = Curiosity()
        self.now = 0.0
        self.commands = self.wins = self.episodes = 0
        self.initial_facts: Facts = {}  # the player's own facts when it began
        self.activity: Activity | None = None
        self.outcome: Facts = {}  # of the latest command
        self.inert: Counter[Command] = Counter()  # commands that have never done anything
        self.failed_steps: Counter[Hashable] = Counter()  # by purpose, since the last win
        self._effective: set[Command] = set()
        self._ambient = {name for name, _, _ in vocabulary.ambient}
        self._seen: set[Hashable] = set()  # facts gained, ways taken, and events in activities
        self._gains: set[Hashable] = set()  # of each verb
        self._fruitless = 0  # commands since anything was won, suffered or found

    @property
    def situation(self) -> Situation:
        return self.senses.situation

    @property
    def tolerance(self) -> float:
        """The greatest risk that is worth a command. It grows, since a fear may be mistaken."""
        excess = max(0, self._fruitless - BOLDER_AFTER)
        return USUAL_TOLERANCE + excess / (FEARLESS_AFTER - BOLDER_AFTER)

    def is_safe(self, command: Command) -> bool:
        hazard = self.model.hazard(command, self.situation.facts)
        return not hazard or hazard.chance <= self.tolerance

    def recovered(self) -> list[Condition]:
        """Return what the player began with, and has been seen to get back by waiting."""
        regained = {each.changes[0] for each in self.model.waits.operators}
        return [(fact, 1, True) for fact in self.initial_facts if (fact, 1) in regained]

    def observe(self, step: Step) -> None:
        before = self.situation
        command, subjects = self._as_meant(step)
        self.senses.update(step)
        after, self.now = self.situation, step.time
        to = None if after.place == before.place else after.place
        changes = self._changes(step, before, moved=to is not None)
        described = [fact for subject in subjects for fact in subject.facts]
        example = Example(command, before.place, before.facts, changes, to, described=described)
        self.wins += step.wanted
        if step.wanted or step.opening:
            self.failed_steps.clear()
        self._fruitless = 0 if step.wanted or step.avoided else self._fruitless + bool(command)
        self.episodes += step.opening
        activity = self.activity
        if activity and activity.observe(step, changes):
            self.activity = None
            if whole := activity.whole(step, changes, self.model.sequels):
                self.model.add_sequel(whole)
        busy = bool(activity and activity.eventful)
        if not self.memory.sites:
            self.initial_facts = {fact: n for fact, n in after.facts.items() if fact[0] == OWN}
        elif command:
            self._note_attempt(step, example, subjects, before)
        elif not step.opening:
            self.model.add_wait(example, before.digest, busy)
        if command or busy or (activity and not self.activity):
            self._note_findings(step, example, activity if busy else None)
        self._look(step, before, busy)

    def _as_meant(self, step: Step) -> tuple[Command, list[Subject]]:
        """Return the command with a label for each argument, and what those stand for."""
        # A refusal need not repeat the argument.
        words = step.typed if step.typed and not (step.changed or step.wanted) else step.command
        if words and words[0] in self.vocabulary.intransitive:
            words = words[:1]
        subjects = [self._subject(word, self.situation) for word in words[1:]]
        return (*words[:1], *(subject.label[0] for subject in subjects)), subjects

    def _subject(self, word: str, situation: Situation) -> Subject:
        label = self.senses.label(word)
        return situation.subjects.get(word) or Subject((label,), (OWN, AT), (), label)

    def _changes(self, step: Step, before: Situation, moved: bool) -> Facts:
        if step.avoided:  # what else it brings is nothing to plan for
            return {AVOIDED: 1}
        changes = difference(before.facts, self.situation.facts) if step.changed else {}
        if step.command and self._ambient:
            changes = {fact: n for fact, n in changes.items() if fact[1] not in self._ambient}
        if moved:
            changes = {MOVED: 1} | {fact: n for fact, n in changes.items() if fact[0] == OWN}
        if step.opening:
            changes = {RESTARTED: 1} | changes
        return {WANTED: 1} | changes if step.wanted else changes

    def _note_attempt(
        self, step: Step, example: Example, subjects: Sequence[Subject], before: Situation
    ) -> None:
        command, changes, refusal = example.command, example.changes, None
        self.commands += 1
        self.outcome = changes
        self.model.add_command(example, before.digest)
        if changes:
            self._note_effective(command)
            if step.typed and step.typed[0] not in self.vocabulary.intransitive:
                # It did something, but not as it was told.
                meant = self._subject(step.typed[1], before) if step.typed[1:] else BARE
                self._note_effective((step.typed[0], *meant.label))
                self.curiosity.tried(step.typed[0], meant, before.place, Refusal(False))
            if not (self.activity and self.activity.eventful):
                self._begin_activity(step, example)
        else:
            arguments = set(step.command[1:])
            events = [tuple(word for word in each if word not in arguments) for each in step.events]
            refusal = Refusal(step.typed is None, tuple(events))
            if command not in self._effective:
                self.inert[command] += 1
        if len(subjects) <= 1:
            subject = subjects[0] if subjects else BARE
            self.curiosity.tried(command[0], subject, before.place, refusal)

    def _note_effective(self, command: Command) -> None:
        self._effective.add(command)
        self.inert.pop(command, None)

    def _begin_activity(self, step: Step, example: Example) -> None:
        command, changes = example.command, example.changes
        gains = {(command[0], lift(fact, command)) for fact, n in changes.items() if n > 0}
        stayed = changes.keys().isdisjoint((MOVED, AVOIDED, RESTARTED))
        novel = not gains <= self._gains
        self.activity = Activity(step, example, novel) if stayed and gains else None
        self._gains |= gains

    def _note_findings(self, step: Step, example: Example, ongoing: Activity | None) -> None:
        # What a fight does to the player is no finding about the fight.
        incidental = OWN if ongoing and not step.command else None
        seen: set[Hashable] = {
            f for f, n in example.changes.items() if n > 0 and f[0] != incidental
        }
        if step.command and example.to:
            seen.add((example.place, example.to))
        if ongoing:
            label = self.senses.label
            seen.update(tuple(map(label, each)) for each in step.events if ongoing.concerns(each))
        if not seen <= self._seen:
            self._seen |= seen
            self._fruitless = 0
            self.curiosity.found_something(worth_repeating=ongoing is not None)

    def _look(self, step: Step, before: Situation, busy: bool) -> None:
        after, site = self.situation, self.memory.sites.get(before.place)
        if site and step.avoided:
            site.disturbed = True
        if step.changed or not site or step.time >= site.looked + LOOK_SECONDS:
            arriving = after.place != before.place or not site
            self.memory.look(after, step.time, unattended=arriving or not (step.command or busy))
            self.curiosity.notice(after, arriving or not after.place)
