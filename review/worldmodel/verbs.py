"""Learns what one verb needs and does, from its examples."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import Literal

from mudserver.percepts.pattern import SELF
from mudserver.rules.rule import Rule, Words
from review.worldmodel.atlas import ways_out
from review.worldmodel.change import Change, change_point
from review.worldmodel.conditions import Conditions, Conjunction
from review.worldmodel.covering import most_saved
from review.worldmodel.effects import Effects
from review.worldmodel.experience import Example
from review.worldmodel.guesses import guessed, rivals, unfenced
from review.worldmodel.operators import Operator, Outcome
from review.worldmodel.outcomes import MOSTLY, SURE, Draft, drafts
from review.worldmodel.preconditions import Bounds, Preconditions, Trials
from review.worldmodel.rows import Rows, bits, evidence, members, rows_where, share, union
from review.worldmodel.scene import USED_UP
from review.worldmodel.setting import Setting
from review.worldmodel.steps import UNSPEAKABLE, Shape, shape_of, without_player
from review.worldmodel.table import Table
from review.worldmodel.universal import on_several
from review.worldmodel.untried import untried
from review.worldmodel.writing import Writer, joined, tidied

MOST_CHANGES = 24
LEAST_EARLY = 25  # examples, that are worth learning from by themselves
MOST_KEYWORDS = 2

Actor = Literal["player", "game", "other"]
Sketch = tuple[Bounds, list[Draft]]  # an operator, still in its table's terms


def attempt_pattern(shape: Shape) -> Words:
    name, arity, player = shape
    args = [f"?a{at}" for at in range(arity - (player >= 0))]
    return "A", name, *args[: max(player, 0)], *[SELF] * (player >= 0), *args[max(player, 0) :]


def forms(
    shape: Shape, examples: list[Example], setting: Setting
) -> Iterator[tuple[Words, list[Example]]]:
    """Set apart a keyword, as in `drop all`: it works, though it names nothing that is sensed."""
    on = attempt_pattern(shape)
    if len(examples[0].args) == 1:
        named = {it.args for it in examples if any(it.args[0] in args for _, args in it.facts)}
        others = (
            it.args for it in examples if it.args not in named and setting.changed(it.effects)
        )
        keywords = [it for it in dict.fromkeys(others) if not it[0].startswith(UNSPEAKABLE)]
        for args in keywords if len(keywords) <= MOST_KEYWORDS < len(named) else ():
            its = [replace(it, args=()) for it in examples if it.args == args]
            yield tuple(args[0] if word == "?a0" else word for word in on), its
            examples = [it for it in examples if it.args != args]
    yield on, examples


class Verb:
    """With `remembering`, its conditions may name what is out of sight."""

    def __init__(
        self,
        on: Words,
        examples: Sequence[Example],
        setting: Setting,
        actor: Actor,
        remembering: bool = False,
    ) -> None:
        self.on, self.setting, self.actor, self.remembering = on, setting, actor, remembering
        self.shape, self.is_command = shape_of((on[1], on[2:])), actor == "player"
        examples = self.as_sensed = [*map(self._without_scenery, examples)]
        self.changes_things = any(setting.changed(it.effects) for it in examples)
        tried: list[tuple[Example, bool | None]] = [
            (it, not self.is_command or setting.worked(it.effects, self.changes_things))
            for it in examples
        ]
        if self.is_command and (successes := [it for it, worked in tried if worked]):
            tried += ((it, None) for it in untried(successes, setting.situations))
            tried.sort(key=lambda it: it[0].index)
        self.trials = Trials(
            *(rows_where(it is one for _, it in tried) for one in (True, False, None))
        )
        focus = self.trials.successes or self.trials.failures
        self.table = Table([self._with_memory(it) for it, _ in tried], focus, setting.scene)
        self.conditions, self.writer = Conditions(self.table), Writer(self.table)
        self.changes: list[Change] = []
        self._outdated: list[tuple[Rows, int]] = []  # rows from before a change, and its index
        self.operators = self._learned()

    def tried(self, conditions: Conjunction = ()) -> Rows:
        return self.conditions.meeting(conditions, self.trials.successes | self.trials.failures)

    @property
    def successes(self) -> int:
        return self.trials.successes.bit_count()

    @property
    def errors(self) -> int:
        """How many failures met its conditions."""
        met = union(self.tried(it.bounds.cautious) for it in self.operators)
        return (met & self.trials.failures).bit_count()

    @property
    def entropy(self) -> float:
        """The bits that its outcomes leave to chance, for each success."""
        found = (it.draft for operator in self.operators for it in operator.outcomes)
        total = sum(bits(it.hits.bit_count(), it.met.bit_count()) for it in found)
        return total / (self.successes or 1)

    def refusals(self) -> list[Outcome]:
        """Return the events that come in place of any effect, each with its conditions."""
        effects = Effects(self.table, self.trials.failures)
        effects.rows = {it: rows for it, rows in effects.rows.items() if it.kind == "E"}
        found = drafts(self.conditions, effects, self.tried(), self.setting.luck)
        return [self._outcome(it, ()) for it in found]

    def plainly(self, operator: Operator) -> list[Outcome]:
        """Return outcomes that name each fact of a thing that is used up, in place of `- ?x`."""
        known, (cautious, *_, rows) = [it.draft.then for it in operator.outcomes], operator.bounds
        if not any(it.name == USED_UP for then in known for it in then):
            return []
        effects = Effects(self.table, rows, whole_things=False)
        found = drafts(self.conditions, effects, rows, self.setting.luck, known)
        outcomes = (self._outcome(it, cautious) for it in found)
        return [it._replace(rule=replace(it.rule, restates=True)) for it in outcomes]

    def rivals(self, operator: Operator) -> Iterator[Rule]:
        """Yield each outcome under other conditions, which fit the examples as well."""
        cautious, *_, rows = operator.bounds
        for draft in (it.draft for it in operator.outcomes if not it.is_on_several):
            for rival in rivals(self.conditions, draft, rows):
                yield joined(operator.cautious, self._outcome(rival, cautious).rule)
            if alone := unfenced(self.conditions, draft, cautious, self.trials.failures):
                yield replace(self._outcome(alone, ()).rule, on=self.on)

    def loosest(self, operator: Operator) -> Iterator[Rule]:
        """Yield what it always does, under each of the least preconditions that would fit."""
        for rival in Preconditions(self.conditions, self.trials, ()).rivals(operator.bounds):
            works = Draft(rival, (), self.tried(rival), operator.bounds.successes)
            cautious = replace(self._outcome(works, ()).rule, on=self.on)
            yield replace(operator, cautious=cautious).merged(operator.always)

    def _without_scenery(self, example: Example) -> Example:
        """Leave out what is now known to be scenery, and where a move led when it went astray."""
        if not example.moved:
            return example
        scene, way = self.setting.scene, None
        if self.is_command and self.shape in self.setting.ways:
            command = self.on[1], (SELF,) * (SELF in self.on) + example.args
            way = scene.atlas.chart(example.chart).get(example.place, {}).get(command)
        effects = [
            (kind, fact)
            for kind, fact in example.effects
            if kind == "E" or not scene.is_scenery(fact)
            if not (way and kind == "+" and scene.is_place(fact) and without_player(fact) != way.to)
        ]
        return (
            example if len(effects) == len(example.effects) else replace(example, effects=effects)
        )

    def _with_memory(self, example: Example) -> Example:
        facts, ways = example.facts, self.setting.ways
        if self.shape in ways:
            chart = self.setting.scene.atlas.chart(example.chart)
            facts = (*facts, *ways_out(chart, example.place, ways))
        if self.remembering:
            facts = (*facts, *self.setting.recalled(example.remembered))
        return example if facts is example.facts else replace(example, facts=facts)

    def _learned(self) -> list[Operator]:
        while True:
            effects = Effects(self.table, self.trials.successes)
            self._excuse_idleness(effects)
            sketches = self._sketches(effects, self.trials)
            claims = [*self._claims(effects, self._early_sketches(effects) + sketches)]
            if len(self.changes) == MOST_CHANGES or not any(map(self._forget_a_change, claims)):
                return [
                    self._operator(effects, it, [*_own(it, found, sketches)])
                    for it, found in sketches
                ]

    def _early_sketches(self, effects: Effects) -> list[Sketch]:
        """Rules from all the examples may explain a change away, but not those of the first few."""
        tried = [*members(self.tried())]
        if len(tried) < 4 * LEAST_EARLY:
            return []
        first_quarter = (1 << tried[len(tried) // 4]) - 1
        early = self._sketches(effects, Trials(*(rows & first_quarter for rows in self.trials)))
        # A beginner's other outcomes may be of its own mistakes.
        return [
            (bounds, [it for it in found if it.is_by_kinds or share(it.hits, it.met) >= SURE])
            for bounds, found in early
        ]

    def _excuse_idleness(self, effects: Effects) -> None:
        """If it acts on each of several things, then to find none is no failure."""
        (successes, failures, _), noise = self.trials, self.setting.noise
        signs = ((rows, (*it[:2], len(it.slots))) for it, rows in effects.rows.items())
        named = union(rows for rows, sign in signs if not 0 < noise.get(sign, 0) < 0.5)
        if self.is_command and not self.setting.refusals and 2 * named.bit_count() < self.successes:
            idle = self.conditions.meeting(
                Preconditions(self.conditions, self.trials, ()).core(successes), failures
            )
            self.trials = Trials(successes | idle, failures & ~idle, 0)

    def _sketches(self, effects: Effects, trials: Trials) -> list[Sketch]:
        successes = trials.successes
        alternatives = [Bounds((), (), (), successes)] * bool(successes)
        if successes and self.is_command:
            usual = (it for it, rows in effects.rows.items() if not successes & ~rows)
            central = {term for it in usual for term in it.terms}
            found = Preconditions(self.conditions, trials, central, self.setting.is_eager)
            # On a map that lasts, each exit may then need more.
            is_charted = self.shape in self.setting.ways and self.setting.scene.atlas.lasts
            alternatives = [found.bounds(successes)] if is_charted else found.alternatives()
        luck, revise = (
            self.setting.luck,
            guessed if self.setting.is_eager and self.is_command else None,
        )
        sketches = [
            (it, [*drafts(self.conditions, effects, it.successes, luck, (), revise)])
            for it in alternatives
        ]
        return [(it, self._with_one_move(effects, it.successes, found)) for it, found in sketches]

    def _with_one_move(self, effects: Effects, rows: Rows, found: list[Draft]) -> list[Draft]:
        """Where some exits go astray, the map is still one outcome, with a chance for each exit."""
        places = {name for name, *_ in self.setting.scene.place_shapes}
        moves = [it for it in found if any(each.name in places for each in it.then)]
        if len(moves) < 2 or self.setting.is_eager or self.shape not in self.setting.ways:
            return found
        then = dict.fromkeys(each for it in moves for each in it.then if each.name in places)
        hits = reduce(and_, map(effects.rows.__getitem__, then), rows)
        if share(hits, rows) <= 1 / 2:
            return found
        ordered = tuple(sorted(then, key=lambda it: it.kind == "+"))
        rest = (replace(it, then=tuple(e for e in it.then if e not in then)) for it in found)
        return [*(it for it in rest if it.then), Draft((), ordered, rows, hits)]

    def _claims(self, effects: Effects, sketches: list[Sketch]) -> Iterator[Draft]:
        """Yield each precondition and outcome, with its record in all the examples."""
        for bounds, outcomes in sketches:
            met = self.tried(bounds.cautious)
            worked = met & self.trials.successes
            usual = next((it.then for it in outcomes if it.hits == bounds.successes), ())
            yield Draft(bounds.telling, usual, met, worked)
            for it in outcomes:
                if not it.given and not any(template.makes for template in it.then):
                    terms = (term for template in it.then for term in template.terms)
                    rows = self.conditions.meeting(
                        it.conditions, worked & self.table.defined(terms)
                    )
                    yield replace(it, met=rows, hits=rows & effects.rows[it.then[0]])
                elif bounds.successes == worked:
                    yield it

    def _forget_a_change(self, claim: Draft) -> bool:
        """Doubt all that was seen of such arguments before a rule changed, and nothing else."""
        if not (found := change_point(claim.met, claim.hits)):
            return False
        (row, began), arity = found, self.table.arity
        # Only the play has changed, if a condition parts the hits about as well as time does.
        by_time = evidence(-1 << row if began else (1 << row) - 1, claim.met, claim.hits)
        if most_saved(self.conditions, claim.met, claim.hits) > MOSTLY * by_time:
            return False
        near = (it for it in claim.conditions if max(it.literal.terms, default=arity) < arity)
        old, example = self.conditions.meeting(near, (1 << row) - 1), self.table.examples[row]
        self.trials = Trials(*(rows & ~old for rows in self.trials))
        self._outdated.append((old, example.index))
        rule = replace(self.writer.rule(claim.conditions, claim.then, claim.given), on=self.on)
        self.changes.append(Change(example.index, example.t, tidied(rule), began))
        return True

    def _operator(self, effects: Effects, bounds: Bounds, found: list[Draft]) -> Operator:
        met = self.tried(bounds.cautious)
        works = Draft(bounds.telling, (), met, met & self.trials.successes)
        cautious, proved = (
            replace(self._outcome(it, bounds.cautious).rule, on=self.on)
            for it in (works, replace(works, conditions=bounds.proved))
        )
        outcomes = [self._outcome(it, bounds.cautious) for it in found]
        for it in on_several(self.writer, effects, bounds.successes, self.setting):
            outcomes.append(
                it._replace(rule=replace(it.rule, remembers=self.remembering, since=cautious.since))
            )
        return Operator(cautious, proved, tuple(outcomes), bounds)

    def _outcome(self, draft: Draft, precondition: Conjunction) -> Outcome:
        rule = Outcome.of(self.writer, draft).rule
        rows = self.conditions.meeting((*precondition, *draft.conditions), self.table.all)
        since = max((index for old, index in self._outdated if old & rows), default=0)
        uses_map = any(it[0] in self.setting.ways.values() for it in (*rule.when, *rule.unless))
        return Outcome(replace(rule, since=since, remembers=self.remembering or uses_map), draft)


def _own(bounds: Bounds, found: list[Draft], sketches: list[Sketch]) -> Iterator[Draft]:
    """Where two ways of working overlap, leave to each the outcome that it nearly always has."""
    for draft in found:
        rivals = (
            (its, it) for its, others in sketches for it in others if {*it.then} == {*draft.then}
        )
        usual = (
            it.hits
            for its, it in rivals
            if share(it.hits, its.successes) >= SURE and its is not bounds
        )
        if share(draft.hits, bounds.successes) >= SURE or draft.hits & ~union(usual):
            yield draft
