"""The world model: percepts in, and at any moment what they have taught."""

from collections import defaultdict

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept
from mudserver.rules.rule import Rule
from review.worldmodel.activities import activity_rules
from review.worldmodel.background import Background
from review.worldmodel.experience import Example, Experience, kinds_of
from review.worldmodel.outcomes import FEW, MOSTLY
from review.worldmodel.places import PlaceFinder
from review.worldmodel.remote import Remote
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import Scene, Transition
from review.worldmodel.setting import Setting
from review.worldmodel.steps import Shape, Step, Stepper, shape_of, without_player
from review.worldmodel.timers import timers
from review.worldmodel.verbs import Actor, Verb, forms
from review.worldmodel.waits import Waits

MAX_VERBS = 500
SETTLED = 2000  # commands that change something, after which the place is not looked for again
MOST_EARLY = 50_000  # steps, likewise
PUZZLING = 0.005  # failures for each success, that may go unexplained by what is in view


class WorldModel:
    """It keeps a bounded sample as it goes, and learns from that when it is asked.

    So a percept costs the same however long the log, and asking changes nothing.
    """

    def __init__(self) -> None:
        self._stepper = Stepper(self.take)
        self._finder = PlaceFinder()
        self._early: list[Step] | None = []  # to learn again from, if it finds another place
        self._reconsider_at = 0
        self._start(())

    def perceive(self, entry: Header | Percept) -> None:
        self._stepper.perceive(entry)

    def flush(self) -> None:
        """Say that no more will come at the time of the latest percept."""
        self._stepper.flush()

    def rules(self) -> list[Rule]:
        """Return all that it has learned so far, with the chances that its sample gives."""
        return self.rulebook().everything()

    def rulebook(self) -> Rulebook:
        setting = Setting(self.scene, self._background, self._situations.examples())
        verbs = [
            verb
            for (shape, actor), experience in self.attempts.items()
            for verb in self.verbs(shape, actor, experience.examples(), setting)
        ]
        # A fight goes otherwise once its blows do.
        changes = [it for verb in verbs if verb.actor == "game" for it in verb.changes]
        waits, activities = [], list[Rule]()
        for (sort, shape), examples in self._waits.examples():
            if sort != "activity":
                waits.append(((sort, shape), examples))
            elif current := [
                it for it in examples if not any(each.outdates(it) for each in changes)
            ]:
                activities += activity_rules(shape, current, setting)
        return Rulebook.of(setting, self.remote, verbs, timers(waits, setting), activities)

    def verbs(
        self, shape: Shape, actor: Actor, examples: list[Example], setting: Setting
    ) -> list[Verb]:
        return [
            self._verb(Verb(on, its, setting, actor), its)
            for on, its in forms(shape, examples, setting)
        ]

    def _verb(self, verb: Verb, examples: list[Example]) -> Verb:
        """Where what is in view leaves much unexplained, try what is remembered too."""
        is_puzzling = verb.errors > PUZZLING * verb.successes + 2
        is_chancy = verb.setting.is_eager and verb.entropy > PUZZLING
        if not ((is_puzzling or is_chancy) and self.scene.place_shapes):
            return verb
        examples = [it for it in examples if it.index >= self.remote.since] or examples
        other = Verb(verb.on, examples, verb.setting, verb.actor, remembering=True)
        if is_puzzling:
            is_better = 2 * other.errors * verb.successes < verb.errors * other.successes
        else:
            is_better = other.successes > FEW and other.entropy < MOSTLY * verb.entropy
        return other if is_better else verb

    def _start(self, place_shapes: tuple[Shape, ...]) -> None:
        self.scene = Scene(place_shapes)
        self.remote = Remote()
        self.attempts = defaultdict[tuple[Shape, Actor], Experience](Experience)
        self._situations = Experience()
        self._background = Background()
        self._waits = Waits(self.scene)

    def take(self, step: Step) -> None:
        change = self._learn(step)
        if (early := self._early) is None:
            return
        early.append(step)
        self._finder.observe(step, change.before)
        is_settled = self._finder.commands >= SETTLED or len(early) >= MOST_EARLY
        # It reconsiders ever more seldom, so that all its fresh starts cost a constant a step.
        if len(early) >= self._reconsider_at or is_settled:
            self._reconsider_at = len(early) * 21 // 20
            if (shapes := self._finder.shapes) != self.scene.place_shapes:
                self._start_again(shapes)
        if is_settled:
            self._early = None

    def _start_again(self, place_shapes: tuple[Shape, ...]) -> None:
        self._start(place_shapes)
        for step in self._early or ():
            self._learn(step)

    def _learn(self, step: Step) -> Transition:
        scene, attempt = self.scene, step.attempt
        scene.advance(step.t)
        args = without_player(attempt) if attempt else ()
        kinds, remembered = tuple([kinds_of(word, scene.facts) for word in args]), scene.remembered
        change = scene.apply(step)
        change.is_refused = change.is_refused or self._background.has_refusal(change)
        self._background.note(change)
        self._waits.note(change)
        worked = step.is_command and not change.is_refused
        self.remote.note(scene, change, worked)
        if not attempt or (step.is_own and not step.is_command):
            return change
        for place, effect in self.remote.apply(scene, attempt, step.t) if worked else ():
            self._waits.assume(change, place, effect)
        example = Example(step.index, step.t, args, change.before, change.effects, change.fresh)
        example.place, example.moved = change.origin, change.moved
        example.chart, example.remembered = scene.atlas.this_game, remembered
        # Each cause of failure is worth a sample of its own.
        signs = (
            change.effects if change.is_refused else [(it[0], it[1][0]) for it in change.effects]
        )
        actor: Actor = "player" if step.is_command else "game" if step.is_automatic else "other"
        # What a move brings depends on where it starts, so a rare place keeps all of its own.
        stratum = kinds, change.origin if scene.atlas.has_moved(shape_of(attempt)) else ()
        self.attempts[shape_of(attempt), actor].add(example, stratum, signs or [None])
        if step.is_command:
            self._situations.add(example, None, ())
        if len(self.attempts) > MAX_VERBS:
            raise UserError(f"its verbs are past the limit of {MAX_VERBS:,}")
        return change
