"""`review forecast`: what is likely to follow the end of a log, or each of some open cases."""

from json import dumps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter

from mudserver.common.command_line import File, Files
from mudserver.common.durations import seconds
from mudserver.common.errors import UserError
from review.commands.shared import Flag, ReadingOptions, progress_bar, read_files
from review.core.options import Protocol, Reading

if TYPE_CHECKING:
    from review.core.stream import Stream
    from review.predictors.base import Predictor

# A percept may begin with a dash, as `- mood SELF tired` does.
Percepts = Annotated[list[str] | None, Parameter(negative=(), allow_leading_hyphen=True)]


def forecast(
    files: Files | None = None,
    /,
    *,
    model: str | None = None,
    load: File | None = None,
    after: Percepts = None,
    within: str | None = None,
    wait: Flag = False,
    player: str | None = None,
    open: File | None = None,
    now: str | None = None,
    samples: int | None = None,
    seed: int = 0,
    json: Flag = False,
    out: Path | None = None,
    replace: Flag = False,
    reading: ReadingOptions = None,
) -> None:
    """Say what is likely to happen, and when.

    Args:
        files: What to learn. The forecast goes on from the end of the last.
        model: The predictor, as `review run` takes it. By default, hybrid.
        load: Go on from a model that `review run --save` kept.
        after: Suppose that this happens first, as in "A attack SELF goblin7". Repeat it for more.
        within: How far to look, such as 30s, 10m or 7d. By default, 30s.
        wait: Suppose that the player gives no more commands.
        player: Who that is, where no header says.
        open: Take the files' cases as finished, and forecast each case of this one to its end.
        now: When those were open: by default the latest time in that file. With `case`, each is
            taken at its own latest event.
        samples: How many futures to imagine. By default 200, or 100 for each open case.
        seed: Repeats a forecast.
        json: Print one JSON object in place of the table.
        out: Also write the forecast to this CSV file.
        replace: Let it take the place of a file of that name.
    """
    from review.commands import forecast_outputs as outputs
    from review.foresight.cases import SAMPLES, forecast_cases
    from review.foresight.forecast import checked_horizon, checked_request
    from review.foresight.snapshot import as_finished, snapshot_time
    from review.predictors.base import FUTURES

    files, reading = files or [], reading or Reading()
    if open and (after or within or wait or player):
        raise UserError(
            "--open forecasts to each case's end: give no --after, --within, --wait or --player"
        )
    if now and not open:
        raise UserError("--now is the time of the cases in --open: give that too")
    if model and load:
        raise UserError("give --model or --load, not both")
    if not (files or load):
        raise UserError("give a file to learn from, or --load a saved model")
    samples = (SAMPLES if open else FUTURES) if samples is None else samples
    horizon = seconds(within or "30s", "--within")
    checked_request(checked_horizon(horizon), samples, seed)  # before any work
    if out:
        outputs.check_free(out, [*files, *filter(None, [open, load])], replace)

    streams = read_files([*files, open] if open else files, reading, load)
    timed = all(stream.clock != "none" for stream in streams)
    if open:
        cases = streams.pop()
        moment = snapshot_time(now, cases, streams, reading)
        learned = _learn([as_finished(it, moment) for it in streams], model or "hybrid", load)
        with progress_bar("Forecasting", len(cases.begins)) as advance:
            rows, notes = forecast_cases(learned, cases, moment, samples, seed, advance)
        result, table = {"forecasts": rows, "notes": notes}, outputs.of_cases(rows, timed)
    else:
        learned = _learn(streams, model or "hybrid", load)
        seen = learned.forecast(
            horizon, after=after or (), samples=samples, seed=seed, wait=wait, player=player
        )
        known = {word for it in learned.alphabet for word in getattr(it, "args", ())}
        known.update(word for it in after or () for word in it.split())
        result, table = outputs.of_percepts(seen, horizon, samples, timed, known)
    if out:
        outputs.write_csv(out, table)
    if json:
        print(dumps(result, separators=(",", ":")))
    else:
        outputs.show(table)


def _learn(streams: "list[Stream]", spec: str, load: Path | None) -> "Predictor":
    from review.predictors import saved
    from review.predictors.specs import only_spec, parse_specs

    named = only_spec(parse_specs([spec]))
    model = saved.hold_to_view(saved.load(load), Protocol()) if load else named.build()
    with progress_bar("Learning", sum(len(stream.steps) for stream in streams)) as advance:
        for stream in streams:
            if not len(stream):
                raise UserError(f"{stream.source} holds no percepts")
            model.replay(stream, scoring=False, advance=advance)
    return model
