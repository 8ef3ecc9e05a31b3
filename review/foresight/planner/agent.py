"""Chooses each command: to get out of danger, to follow its plan, to try something, or to win."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from review.foresight.planner.execution import WATCH, Execution
from review.foresight.planner.knowledge import Knowledge
from review.foresight.planner.operators import MOVED, RESTARTED, Operator
from review.foresight.planner.plans import Plan, Plans
from review.foresight.planner.situation import ANY, at
from review.foresight.planner.steps import PAUSE, WAIT, Command
from review.foresight.planner.trials import Trials

DANGER = 0.04  # the chance of what is avoided, in one pause, from which it escapes
TRIALS_HALVED_AFTER = 2000  # commands: by then, only half of its time goes on trials
MOST_TRIAL_SHARE = 0.25  # of its time later on, however much trials promise
FINDING_WORTH = 30  # commands that a finding is worth then
TRIAL_BATCH = 30  # commands that it saves up for trials
RESTART_AFTER = 6  # plans that go wrong in a row, after which it ends the episode if it can
ROAM_AFTER = 12  # plans that go wrong in a row, after which it roams for as many commands
MAX_FLIGHTS = 2  # moves, after which a danger is taken to come along, as hunger does
LONGEST_BACK_OFF = 128  # commands between searches for a way to win, while there is none
ESCAPING, RECOVERING, ROAMING = "escaping", "recovering", "roaming"
RESTARTING, TRYING, WINNING = "starting afresh", "trying", "planning"


class Agent:
    def __init__(self, knowledge: Knowledge) -> None:
        self.knowledge = knowledge
        self.purpose = TRYING
        self.plan: Plan = []
        self._plans = Plans(knowledge)
        self._trials = Trials(self._plans)
        self._execution: Execution | None = None
        self._trial_credit = 0.0  # commands that may go on trials
        self._progress = knowledge.wins, knowledge.episodes
        self._flights = 0  # moves in the present escape
        self._setbacks = self._roaming = self._back_off = self._next_search = 0

    def choose(self, verbs: Sequence[str], random: Random) -> Command:
        """Return the words to type."""
        knowledge = self.knowledge
        self._plans.study()
        hazard = knowledge.model.hazard(WAIT, knowledge.situation.facts)
        operator = None
        if self.purpose != ESCAPING:
            self._flights = 0
        elif MOVED in knowledge.outcome:
            self._flights += 1
        if hazard and hazard.chance >= DANGER:
            operator = self._follow(ESCAPING, self._escape(hazard, verbs, random))
        elif self._execution:
            operator = self._execution.next()
        operator = operator or self._replan(verbs, random)
        if operator is not WATCH:
            knowledge.model.expected = operator
        self._update_credit(operator)
        return self._words(operator, random) if operator.command else self._idle(verbs, random)

    def _update_credit(self, operator: Operator) -> None:
        share = 1 / (1 + (self.knowledge.commands / TRIALS_HALVED_AFTER) ** 2)
        earned = max(share, min(MOST_TRIAL_SHARE, self._trials.prospect * FINDING_WORTH))
        if self.purpose == TRYING:
            earned -= 1
        elif operator.delay:
            earned += 0.5  # time spent waiting might as well have gone on trials
        self._trial_credit = min(max(0.0, self._trial_credit + earned), 2 * TRIAL_BATCH)

    def _follow(self, purpose: str, plan: Plan) -> Operator | None:
        self.purpose, self.plan, self._execution = purpose, plan, Execution(plan, self.knowledge)
        return self._execution.next()

    def _replan(self, verbs: Sequence[str], random: Random) -> Operator:
        knowledge = self.knowledge
        if self.purpose == ESCAPING and (operator := self._follow(RECOVERING, self._recover())):
            return operator
        progress = knowledge.wins, knowledge.episodes
        set_back = progress == self._progress and self.purpose in (WINNING, RESTARTING)
        self._setbacks = self._setbacks + set_back if progress == self._progress else 0
        self._progress = progress
        if set_back and not self._setbacks % ROAM_AFTER:
            self._roaming = ROAM_AFTER
        if self._roaming and (operator := self._follow(ROAMING, self._roam(random))):
            return operator
        facts = knowledge.situation.facts
        within_reach = any(
            o.value and o.chance > 0.5 and o.applies(facts) for o in knowledge.model.operators
        )
        credit_needed = 1 if self.purpose == TRYING else TRIAL_BATCH
        curious = self._trial_credit >= credit_needed and not (set_back or within_reach)
        stuck = self._setbacks > RESTART_AFTER
        if within_reach:
            self._next_search = 0
        elif stuck and (operator := self._follow(RESTARTING, self._restart())):
            return operator
        if not curious and (operator := self._follow(WINNING, self._win())):
            return operator
        trial = self._follow(TRYING, self._trials.plan(verbs, random))
        return trial or self._trials.at_hand(verbs, random)

    def _restart(self) -> Plan:
        operators = self.knowledge.model.operators
        ways = [each for each in operators if each.changes[0][0] == RESTARTED]
        return self._plans.to_reach([replace(each, value=1, packed=b"") for each in ways])

    def _recover(self) -> Plan:
        plan = self._plans.to_reach([Operator(WAIT, tuple(self.knowledge.recovered()), value=1)])
        return plan if sum(seconds for _, seconds in plan) < TRIAL_BATCH * PAUSE else []

    def _win(self) -> Plan:
        knowledge = self.knowledge
        if not knowledge.wins or knowledge.commands < self._next_search:
            return []
        plan = self._plans.to_win()
        self._back_off = 0 if plan else min(2 * self._back_off + 2, LONGEST_BACK_OFF)
        self._next_search = knowledge.commands + self._back_off
        waiting = sum(seconds for operator, seconds in plan if not operator.command)
        has_time_for_trials = waiting > TRIAL_BATCH * PAUSE / 2
        return [] if has_time_for_trials and self._trial_credit >= TRIAL_BATCH else plan

    def _roam(self, random: Random) -> Plan:
        """Do anything safe that works, which breaks any loop that wrong rules have made."""
        self._roaming -= 1
        knowledge = self.knowledge
        facts = knowledge.situation.facts
        working = {
            each.command: None
            for each in knowledge.model.operators
            if each.command and each.chance > 0.5 and each.applies(facts)
        }
        for each in knowledge.model.operators:  # and that gives up no thing
            if any(amount < 0 and ANY in fact for fact, amount in each.changes):
                working.pop(each.command, None)
        safe = list(filter(knowledge.is_safe, working))
        return [(Operator(random.choice(safe)), PAUSE)] if safe else []

    def _escape(self, hazard: Operator, verbs: Sequence[str], random: Random) -> Plan:
        """End what is going on, or a cause of the danger, or else leave."""
        knowledge = self.knowledge
        activity, situation = knowledge.activity, knowledge.situation
        ongoing = activity.sustained_by if activity and activity.eventful else []
        ends = [  # each condition that would end the danger, with its value
            *(((fact, 1, False), 2.0) for fact in ongoing),
            *(((fact, least, not enough), 1.0) for fact, least, enough in hazard.conditions),
        ]
        if self._flights < MAX_FLIGHTS:
            ends.append(((at(situation.place), 1, False), 0.5))
        else:  # so get back to how it began
            names = {fact[1] for fact, _, _ in hazard.conditions}
            lost = (fact for fact in knowledge.initial_facts if fact not in situation.facts)
            ends += [((fact, 1, True), 0.5) for fact in lost if fact[1] in names]
        plan = self._plans.to_reach([Operator(WAIT, (end,), value=value) for end, value in ends])
        if plan and plan[0][0].command:
            return plan
        # No rule shows a way out, so give what has helped before, whatever it seemed to need.
        causes = {*ongoing, *(fact for fact, _, enough in hazard.conditions if enough)}
        labels = {(), *(each.label for each in situation.subjects.values())}
        remedies = [
            each
            for each in knowledge.model.operators
            if each.command and not each.seconds and each.command[1:] in labels
            if any(amount < 0 and fact in causes for fact, amount in each.changes)
        ]
        if remedies and random.random() < 0.8:
            (remedy,) = random.choices(remedies, [each.chance for each in remedies])
            return [(Operator(remedy.command), PAUSE)]
        return [(self._trials.at_hand(verbs, random), PAUSE)]

    def _words(self, operator: Operator, random: Random) -> Command:
        """Choose, of each kind that the command names, a thing that is as the operator needs."""
        subjects = self.knowledge.situation.subjects
        needs = {fact: 1 if enough else -1 for fact, _, enough in operator.conditions}

        def word_for(label: str) -> str:
            fits = {
                word: sum(needs.get(fact, 0) for fact in subject.facts) + random.random() / 2
                for word, subject in subjects.items()
                if subject.label == (label,)
            }
            return max(fits, key=fits.__getitem__, default=label.strip())

        return operator.command[0], *map(word_for, operator.command[1:])

    def _idle(self, verbs: Sequence[str], random: Random) -> Command:
        """Return a command that has never done anything, since a policy must give one."""
        inert = self.knowledge.inert
        if command := max((c for c in inert if c[0] in verbs), key=inert.__getitem__, default=None):
            return self._words(Operator(command), random)
        return (random.choice(verbs),)
