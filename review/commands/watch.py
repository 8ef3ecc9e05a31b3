"""`review watch`: follow a growing log in the terminal."""

import signal
from typing import Literal

from mudserver.common.command_line import File
from review.commands.shared import DEFAULT_MODELS, Flag, Models, ReadingOptions
from review.core.options import Protocol, Reading


def watch(
    file: File,
    /,
    *,
    model: Models = None,
    predict: Literal["percepts", "actions"] = "percepts",
    player: str | None = None,
    identity: Literal["literal", "kind"] = "literal",
    load: File | None = None,
    once: Flag = False,
    reading: ReadingOptions = None,
) -> None:
    """Follow a growing log: what comes, what each model expected, scores and surprises.

    Surprises are those of the last model.

    Args:
        file: A bot's log or a person's recorded play. It need not exist yet.
        predict: Predict every percept, or the player's own actions.
        player: Predict the actions that this other player is seen to take.
        identity: With kind, drop serial numbers before any model sees them.
        load: Watch with a model that `review run --save` kept.
        once: Show the file as it stands, and stop.
    """
    from review.predictors.saved import saved_spec
    from review.predictors.specs import parse_specs
    from review.watch.watcher import Watcher

    protocol = Protocol(predict=predict, player=player, identity=identity)
    specs = parse_specs(model or (() if load else DEFAULT_MODELS))
    specs += [saved_spec(load, protocol)] if load else []
    watcher = Watcher(file, specs, protocol, reading or Reading())
    if once:
        watcher.print_once()
    else:
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so the screen is restored
        watcher.follow()
