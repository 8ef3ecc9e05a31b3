"""The world model of a player in mid-game, which must always say what holds and what works."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import takewhile

from mudserver.rules.facts import Fact
from review.core.tuning import FIRST_TIMING, MOST_UNTIMED, TIMING_GROWTH
from review.worldmodel.beliefs import Beliefs
from review.worldmodel.concealment import Covers, unconcealed
from review.worldmodel.durative import Duratives
from review.worldmodel.experience import kinds_in
from review.worldmodel.features import View
from review.worldmodel.memory import Memory
from review.worldmodel.model import WorldModel
from review.worldmodel.naming import named_by, reified
from review.worldmodel.places import Place
from review.worldmodel.precursors import RECOVERED
from review.worldmodel.records import Form, Records
from review.worldmodel.scene import WIN, Transition
from review.worldmodel.schemas import Schema, after_command, of_timer
from review.worldmodel.setting import Setting
from review.worldmodel.steps import Effect, Shape, Step, shape_of, without_player
from review.worldmodel.theory import Expectation, Theory
from review.worldmodel.timers import Timer, timers
from review.worldmodel.trail import Trail
from review.worldmodel.verbs import Verb
from review.worldmodel.waits import Cue, is_stay
from review.worldmodel.walls import Walls

ROUTINE = 200  # successes of a verb, after which only its experiments are described


class LiveModel(WorldModel):
    """It learns by the same code as `rules` does, but keeps what it has until that surprises it."""

    def __init__(self, is_bad: Callable[[Sequence[Effect]], bool]) -> None:
        self._is_bad = is_bad
        self.forms: Sequence[Form] = ()
        self._named: set[str] = set()  # the sensations that commands name
        self.version = 0  # of the schemas
        self.news = 0  # counts the steps that showed something which no command had done
        self.is_experiment = False  # whether the command that is about to come is one
        self.latest: Transition | None = None  # the latest command's
        self.worked = self._is_settled = False
        super().__init__()

    def _start(self, place_shapes: tuple[Shape, ...]) -> None:
        super()._start(place_shapes)
        self.memory, self.theory = Memory(self.scene, self.remote), Theory()
        self.records = Records()
        self.duratives = Duratives(self.scene, self._is_bad)
        self.commands, self.now, self.goals_close = 0, 0.0, False
        self.dull_places = 0  # in a row, in this game, that showed no new sort of fact
        self.given = Counter[Fact]()  # how often each command has worked in this game
        self._joint_goals: set[Fact] = set()
        self._timers, self._time_at = list[Timer](), float(FIRST_TIMING)
        self._schemas: list[Schema] | None = None
        self._remote_rules = 0
        self._view: View | None = None
        self._covers = Covers()
        self._deed: Fact | None = None
        self._last_command: Fact | None = None  # if it worked, and nothing has come since
        self._walls, self.trail = Walls(), Trail()

    def settle(self) -> None:
        """Learn all that there is to, and keep those rules whatever comes after."""
        self._time_at, self._early = 0, None
        self.schemas()
        self._is_settled = True

    def schemas(self) -> list[Schema]:
        if self._is_settled:
            return self._schemas or []
        is_stale = self.theory.refresh(self._verbs, self.commands)
        is_stale |= self.duratives.refresh(self._setting)
        if self.commands >= self._time_at:
            growth = TIMING_GROWTH + self.commands / MOST_UNTIMED  # as each look costs more
            self._time_at = self.commands + min(self.commands * growth, MOST_UNTIMED)
            waits = (it for it in self._waits.examples() if _is_planned_by(it[0]))
            self._timers, is_stale = timers(waits, self._setting()), True
        remote = [*self.remote.rules()]
        if self._schemas is None or is_stale or len(remote) != self._remote_rules:
            schemas, mains = self.duratives.applied_to(self.theory.schemas), self._mains
            schemas += (it for timer in self._timers for it in of_timer(timer, mains))
            schemas += (it for rule in remote for it in after_command(rule, mains, is_far=True))
            self._remote_rules, self._schemas = len(remote), schemas
            self.version += 1
        return self._schemas

    def hunches(self) -> list[Schema]:
        """Return what some commands may do out of sight, on too little evidence for a rule."""
        rules, mains = self.remote.hunches(), self._mains
        return [it for rule in rules for it in after_command(rule, mains, is_far=True)]

    def beliefs(self, places: Sequence[Place], now: float, is_hopeful: bool) -> Beliefs:
        timers = (it for it in self.schemas() if it.delay and it.rule.when)
        timed = [names for it in timers for names in _foretold(it)]
        beliefs = self.memory.beliefs(places, now, timed, is_hopeful)
        if self.duratives:
            beliefs.where[RECOVERED] = None
            beliefs.due[RECOVERED] = self.duratives.precursors.recovered_at(now)
        return beliefs

    def forget_places(self) -> None:
        """Keep the rules, but nothing of where things are."""
        self.flush()
        self.scene.atlas.forget()
        self.memory.forget()

    def expect(self, command: Fact) -> Expectation:
        return self.theory.expect(command, self.scene.facts, self.memory.recalled)

    def walls(self) -> set[tuple[Place, Fact]]:
        """Return the moves that have come to nothing against the rules, with all as it now is."""
        return self._walls.standing(self.memory, self.theory)

    @property
    def agenda(self) -> list[Fact]:
        """The goals to meet now: where each is met for good, up to the first that has not held.

        One that has held and stayed open must hold together with those after it.
        """
        goals = [*self.scene.goals]
        unmet = (n for n, it in enumerate(goals) if it not in self._joint_goals)
        return goals[: 1 + next(unmet, len(goals))] if self.goals_close else goals

    @property
    def map_version(self) -> object:
        return self.scene.atlas.version, self.walls()

    @property
    def view(self) -> View:
        view, scene = self._view, self.scene
        if not view or view.facts is not scene.open or view.deed != self._deed:
            view = self._view = View(scene.open, scene.place, self._deed, self.records.codebook)
        return view

    @property
    def _mains(self) -> list[Schema]:
        return [it for it in self.theory.schemas if it.proved]

    def _setting(self) -> Setting:
        # With no untried attempts to go by, the player's habits are not taken for needs.
        setting = Setting(self.scene, self._background, (), is_eager=True)
        setting.ways = {}  # so that a move's conditions hold of exits that were never taken too
        return setting

    def _verbs(self, shape: Shape) -> list[Verb]:
        examples = self.attempts[shape, "player"].examples()
        if shape in self._covers.verbs:
            examples = [
                replace(it, effects=unconcealed(it.effects, it.facts, it.args)) for it in examples
            ]
        return self.verbs(shape, "player", examples, self._setting())

    def take(self, step: Step) -> None:
        super().take(step)
        if not (step.is_command and step.attempt and self._early and self.latest):
            return
        if names := named_by(step.attempt, self.latest, self._named) - self._named:
            self._named |= names
            self._start_again(self.scene.place_shapes)

    def _learn(self, step: Step) -> Transition:
        step = reified(step, self._named) if self._named else step
        scene, command = self.scene, step.attempt if step.is_command else None
        if step.is_opening:
            self._begin_game()
        goals, names, self._last_command = len(scene.goals), len(scene.names), None
        if command:
            scene.advance(step.t)
            is_telling = self.is_experiment or self.records[shape_of(command)].successes <= ROUTINE
            expected, view = self.expect(command), self.view if is_telling else None
        change = super()._learn(step)
        self.now = step.t
        if change.moved and change.left is None:
            is_dull = len(scene.names) == names and not step.is_opening
            self.dull_places = (self.dull_places + 1) * is_dull
        self.goals_close |= len(scene.goals) < goals and not step.is_opening
        joint = self._joint_goals
        joint.update(takewhile(lambda it: it in joint or it in scene.facts.held, scene.goals))
        if command:
            self._judge(command, change, expected)
            if view:
                self.records.describe(command, change, view, self.forms)
        self.duratives.note(change, self._waits.finished)
        if scene.open is not change.before:
            self.memory.note(change)
            self.news += bool(change.news or change.fresh or not step.attempt)
        return change

    def _judge(self, command: Fact, change: Transition, expected: Expectation) -> None:
        self.latest, self.worked = change, self.records.has_worked(change)
        self.commands += 1
        self.records.count(command, change, self.worked)
        for each in self._covers.note(command, change):
            self.theory.doubt(each, times=ROUTINE)
        if shape_of(command) in self._covers.verbs:
            effects = unconcealed(change.effects, change.before, command[1])
            if any(it[0] == "-" for it in change.effects if it not in effects):
                self.given = Counter({it: n for it, n in self.given.items() if it[1] != command[1]})
            change = replace(change, effects=effects)
        self.theory.judge(command, change, expected, self.worked)
        if self.worked:
            self._note_success(command, change)
        elif command == self.trail.way_back():  # so it has lost the way
            self.trail.begin()
        if change.origin and any(it.walks and it.proved for it, _ in expected):
            self._walls.note(command, change)

    def _note_success(self, command: Fact, change: Transition) -> None:
        record, mentions = self.records[shape_of(command)], self.scene.facts.mentions
        is_decisive = WIN in change.step.effects or self._is_bad(change.effects)
        self._last_command = None if is_decisive else command
        if not self.scene.place_shapes:
            self.trail.note(command, change, self.scene.open)
        if not change.moved:
            self.memory.note_success(command, change.step.t)
            if not self.given[command]:
                kinds = (kinds_in(it, change.before) for it in without_player(command))
                self.records.sorts.add((command[0], *(it[0] if it else "" for it in kinds)))
                record.searches += 1
                record.findings += any(
                    _is_thing(word, mentions.get(word, ())) for word in change.fresh
                )
            if change.effects and self.scene.open is change.before:  # so it may work out of sight
                self._deed = command
        self.given[command] += 1

    def _begin_game(self) -> None:
        if self._last_command:
            self.records[shape_of(self._last_command)].endings += 1
        if not self.scene.atlas.lasts:
            self._walls.clear()
        self.given, self._deed, self._joint_goals = Counter(), None, set()
        self.memory.begin()
        self.trail.begin()
        self._covers.begin()


def _is_planned_by(cue: Cue) -> bool:
    """A plan's timers run wherever the player is, and an activity has schemas of its own."""
    return cue[0] != "activity" and not is_stay(cue)


def _foretold(timer: Schema) -> Iterator[set[str]]:
    """Yield each relation that it changes, and all those of each thing that it makes."""
    then = timer.rule.then
    yield from ({effect[1]} for effect in then)
    yield from ({it[1] for it in then if it[2:3] == (new,)} for new in timer.new)


def _is_thing(word: str, facts: Iterable[Fact]) -> bool:
    """Unlike a mere value, it is the subject of several facts."""
    return sum(args[0] == word for _, args in facts) > 1
