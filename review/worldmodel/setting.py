"""What is known of a world as a whole, by which each of its verbs is learned."""

from collections.abc import Iterable, Sequence

from mudserver.rules.facts import Fact
from review.worldmodel.background import Background, Sign, sign_of
from review.worldmodel.experience import Example
from review.worldmodel.scene import Scene
from review.worldmodel.steps import Effect


class Setting:
    """A learner that `is_eager` guesses from a few examples, since it can test its guesses."""

    def __init__(
        self,
        scene: Scene,
        background: Background,
        situations: Sequence[Example],
        is_eager: bool = False,
    ) -> None:
        self.is_eager = is_eager
        self.scene, self.situations, self._background = scene, situations, background
        self.refusals, self.usual_events = background.refusals(), background.usual_events()
        self.noise = background.noise()
        self.ways, self.exits = scene.atlas.relations(), scene.atlas.labels()

    def recalled(self, places: Iterable[Iterable[Fact]]) -> list[Fact]:
        """Return what is remembered of other places, but for their exits."""
        return [fact for facts in places for fact in facts if fact[1] not in self.exits]

    def luck(self, sign: Sign) -> float:
        """Return the chance that such an effect comes whatever is attempted: 1 if it is noise."""
        return 1 if sign in self.noise else self._background.coincidence(sign)

    def shows(self, effect: Effect) -> bool:
        """Say whether an effect shows that an attempt did something."""
        return not 0 < self.noise.get(sign_of(effect), 0) < 0.5

    def changed(self, effects: Sequence[Effect]) -> bool:
        return any(it[0] != "E" and self.shows(it) for it in effects)

    def worked(self, effects: Sequence[Effect], changes_things: bool) -> bool:
        """Where a world tells of failures, all else has worked. Elsewhere, something must show."""
        if self.refusals:
            return self.refusals.isdisjoint(map(sign_of, effects))
        return self.changed(effects) if changes_things else any(map(self.shows, effects))
