"""What is known after the play: a world model of all the logs, and the aims to judge by."""

from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import Header
from review.core.garbage import collector_paused
from review.core.stream import BEGIN, Stream
from review.planner.aims import Aims
from review.worldmodel.live import LiveModel
from review.worldmodel.naming import IS
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.simulation import counted
from review.worldmodel.steps import Step, steps_of


class Hindsight:
    """Aims that are not given are the first that a header has: a bot's own, or else its world's."""

    @collector_paused()
    def __init__(
        self,
        logs: Sequence[Stream],
        lessons: Sequence[Stream] = (),
        want: Sequence[str] = (),
        avoid: Sequence[str] = (),
    ) -> None:
        for log in (*logs, *lessons):
            if not all(it.player for it in headers_of([log])):
                cause = "does not say whose percepts it holds: it has no `self`"
                raise UserError(f"{log.source} {cause}")
        self.headers, self.has_lessons = headers_of(logs), bool(lessons)
        headers = [*self.headers, *headers_of(lessons)]
        self.want = want or next(filter(None, (it.want or it.world_want for it in headers)), ())
        self.avoid = avoid or next(filter(None, (it.avoid or it.world_avoid for it in headers)), ())
        self.aims, self._logs, self._steps = Aims(self.want, self.avoid), logs, steps_of(logs)
        if not any(it.is_command for it in self._steps):
            sources = ", ".join(it.source for it in logs)
            raise UserError(f"no commands of the player's in {sources}")
        self.model = LiveModel(is_bad=lambda effects: self.aims.of_effects(effects)[1])
        for step in steps_of(lessons):
            self.model.take(step)
        before = sum(len(it.steps) for it in lessons)  # the model tells what is later by its index
        for step in self._steps:
            self.model.take(replace(step, index=before + step.index) if before else step)

    def games(self) -> Iterator[tuple[int, list[Step]]]:
        """Yield the steps of each episode that has any, with its number."""
        roles = np.concatenate([it.steps["role"] for it in self._logs])
        starts = np.flatnonzero(roles == BEGIN).tolist()
        for number, game in groupby(self._steps, lambda it: bisect(starts, it.index) - 1):
            yield number, [*game]

    @collector_paused()
    def rulebook(self) -> Rulebook | None:
        """Return what `review rules` would learn from the logs, if the model has just that.

        Ask before they are judged, which shows them to the model again.
        """
        if self.has_lessons or IS in self.model.scene.names:
            return None
        return counted(self.model.rulebook(), self._steps, len(self._logs[0].steps))


def headers_of(logs: Sequence[Stream]) -> list[Header]:
    return [log.headers[it] for log in logs for it in log.steps["symbol"][log.begins]]
