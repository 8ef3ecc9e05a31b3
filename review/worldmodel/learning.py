"""From logs to a counted rulebook, and `review.rules`."""

from collections.abc import Sequence

from mudserver.common.errors import UserError
from mudserver.rules.rule import Rule
from review.core.garbage import collector_paused
from review.core.options import Reading
from review.core.stream import Stream
from review.sources.data import Data, stream_of
from review.worldmodel.model import WorldModel
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.simulation import counted
from review.worldmodel.steps import steps_of


def rules(*data: Data, about: str | None = None) -> list[Rule]:
    """Learn what attempts lead to, from logs' names, streams or lists of percepts.

    Return the rules, the most useful first, or only those that have the word `about`.
    """
    learned = learn([stream_of(each, Reading()) for each in data]).of_attempts()
    return [rule for rule in learned if about is None or rule.mentions(about)]


@collector_paused()
def learn(streams: Sequence[Stream], is_to_print: bool = False) -> Rulebook:
    """A book that is only to be printed leaves out the rules that programs need."""
    if not streams:
        raise UserError("give a log to learn from")
    model, steps = WorldModel(), steps_of(streams)
    for step in steps:
        model.take(step)
    if not model.attempts:
        sources = ", ".join(stream.source for stream in streams)
        raise UserError(f"no attempts in {sources}: rules say what percepts of kind A lead to")
    book = model.rulebook()
    return counted(book.for_people() if is_to_print else book, steps, len(streams[0].steps))
