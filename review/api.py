"""The Python interface, which the package `review` exports."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import KINDS, MICROS, Header, Percept
from review.core.options import Protocol, Reading
from review.core.stream import BEGIN, PERCEPT, Stream
from review.evaluation import checks
from review.evaluation.plan import Leg, plan
from review.evaluation.run import run_all
from review.foresight import cases
from review.foresight.forecast import Forecast
from review.foresight.snapshot import as_finished, snapshot_time
from review.predictors.base import Predictor
from review.predictors.plugin import Plugin, Predicts
from review.predictors.saved import hold_to_view, load, name_of, save, spec_text
from review.predictors.specs import MODELS, Spec, model_class, only_spec, parse_specs
from review.sources.data import Data, stream_of, streams_of

if TYPE_CHECKING:
    from pandas import DataFrame

__all__ = [
    "Forecast",
    "Header",
    "Percept",
    "Predictor",
    "Stream",
    "UserError",
    "check",
    "forecast_cases",
    "load",
    "predictor",
    "read",
    "save",
    "score",
    "score_episodes",
    "score_percepts",
]

# A spec, a class to start afresh, or an instance, which goes on from what it has learned.
Model: TypeAlias = str | Callable[[], Predicts] | Predicts

_READING = [option.name for option in fields(Reading)]
_PROTOCOL = [option.name for option in fields(Protocol)]


def read(path: Data, **options: Any) -> Stream:
    """Read a log, a table, a DataFrame, XES or text. The options are the fields of `Reading`."""
    _refuse_unknown(options, _READING)
    return stream_of(path, _reading(options))


def predictor(spec: str, /, **parameters: object) -> Predictor:
    """Build a model that has learned nothing.

    >>> predictor("vomm:order=3").parameters == predictor("vomm", order=3).parameters
    True
    """
    named = only_spec(parse_specs([spec]))
    if named.name in MODELS:
        parameters = {key: model_class(named.name).checked(key, v) for key, v in parameters.items()}
    return replace(named, parameters={**named.parameters, **parameters}).build()


def score(data: Data, *models: Model, **options: Any) -> "DataFrame":
    """Score models, and return a row for each run, with the keys of `review run --json`.

    The options are the fields of `Protocol` and of `Reading`.

    >>> score(list("xxyz" * 100), "vomm:order=1..2")[["model", "average_probability"]].round(2)
              model  average_probability
    0  vomm:order=1                 0.74
    1  vomm:order=2                 0.99
    """
    import pandas as pd

    protocol, folds = _plan(data, options, *models)
    specs = _specs(models, protocol)
    scores = {run.spec: run.scores() for run, _ in run_all(specs, folds)}
    frame = pd.DataFrame([scores[spec] for spec in specs])
    return frame.astype({"bits": float, "escape_bits": float})


def score_percepts(data: Data, model: Model, **options: Any) -> "DataFrame":
    """Score one model as `score` does, and return a row for each percept that was scored.

    >>> score_percepts(["a", "b", "a", "b"], "vomm:order=1").probability.tolist()
    [0.0, 0.0, 0.5, 1.0]
    """
    import pandas as pd

    protocol, folds = _plan(data, options, model)
    ((run, _),) = run_all([only_spec(_specs([model], protocol))], folds)
    steps = np.concatenate([leg.stream.steps for leg in run.legs])
    scored = np.concatenate([leg.scored for leg in run.legs if leg.scored is not None])
    at = np.flatnonzero(steps["role"] == PERCEPT)[scored]
    episodes = np.cumsum(steps["role"] == BEGIN)
    alphabet = np.fromiter(run.alphabet, object, len(run.alphabet))
    return pd.DataFrame(
        {
            "episode": episodes[at] - episodes[0],
            "t": steps["micros"][at] / MICROS,
            "kind": pd.Series(np.array(KINDS, object)[run.kinds], dtype=str),
            "percept": pd.Series(alphabet[run.symbols], dtype=object),
            "probability": run.probability,
            "accuracy": run.credit,
            "confidence": run.outcomes["confidence"].astype(float),
            "novel": run.novel,
            **{name: column for name, column in run.places.items() if name != "episode"},
        }
    )


def score_episodes(data: Data, model: Model, **options: Any) -> "DataFrame":
    """Score one model as `score` does, and return a row for each episode that was scored.

    >>> score_episodes([["a", "b"], ["a", "b"], ["a", "c"]], "vomm").accuracy.tolist()
    [0.0, 1.0, 0.5]
    """
    import pandas as pd

    protocol, folds = _plan(data, options, model)
    ((run, _),) = run_all([only_spec(_specs([model], protocol))], folds)
    return pd.DataFrame(run.episodes())


def forecast_cases(
    finished: Data,
    open: Data,
    model: Model = "hybrid",
    *,
    now: object = None,
    samples: int = cases.SAMPLES,
    seed: int = 0,
    **options: Any,
) -> "DataFrame":
    """Learn finished cases, and return a row for each open one, as `review forecast --open` does.

    `now` is the time of the snapshot, as text, a number or a datetime; or "case". The options are
    the fields of `Reading`.
    """
    import pandas as pd

    _refuse_unknown(options, _READING)
    done, running = streams_of([finished, open], _reading(options), _learned(model))
    typed = None if now is None else str(now)
    moment = snapshot_time(typed, running, [done], _reading(options))
    learned = only_spec(_specs([model], Protocol())).build()
    learned.replay(as_finished(done, moment), scoring=False)
    return pd.DataFrame(cases.forecast_cases(learned, running, moment, samples, seed)[0])


def check(model: Model) -> None:
    """Put a model through the checks that all of ours pass, and raise if it fails any."""
    checks.check(only_spec(_specs([model])))


@dataclass(frozen=True, eq=False)
class _Given(Spec):
    """A class or an instance in the place of a name. Each is a run of its own."""

    make: Callable[[], object] = field(default=object)

    __eq__, __hash__ = object.__eq__, object.__hash__

    def build(self) -> Predictor:
        model = self.make()
        return model if isinstance(model, Predictor) else Plugin(self.text, {}, lambda: model)


def _specs(models: Sequence[Model], protocol: Protocol | None = None) -> list[Spec]:
    if not models:
        raise UserError('give a model to score, such as "vomm:order=7" or "hybrid"')
    specs: list[Spec] = []
    for model in models:
        if isinstance(model, str):
            specs += parse_specs([model])
        elif isinstance(model, type) or (callable(model) and not hasattr(model, "predict")):
            specs.append(_Given(getattr(model, "__name__", repr(model)), "", {}, make=model))
        else:
            name = type(model).__name__
            if isinstance(model, Predictor):
                name = spec_text(name_of(model), model.parameters)
            specs.append(_Given(name, "", {}, make=partial(_continued, model, protocol)))
    return specs


def _continued(model: Model, protocol: Protocol | None) -> object:
    """Return an instance to go on from, or a copy where it will be asked for more than once."""
    if protocol is None or protocol.folds:
        model = deepcopy(model)
    return hold_to_view(model, protocol) if protocol and isinstance(model, Predictor) else model


def _plan(data: Data, options: dict[str, Any], *models: Model) -> tuple[Protocol, list[list[Leg]]]:
    _refuse_unknown(options, [*_PROTOCOL, *_READING])
    reading, test = _reading(options), options.get("test")
    protocol = Protocol(**{name: options[name] for name in _PROTOCOL if name in options})
    stream, *held_out = streams_of(
        [data] if test is None else [data, test], reading, _learned(*models)
    )
    return protocol, plan(stream, protocol, *held_out)


def _learned(*models: Model) -> list[Hashable]:
    return [symbol for model in models if isinstance(model, Predictor) for symbol in model.alphabet]


def _reading(options: dict[str, Any]) -> Reading:
    given = {name: options[name] for name in _READING if name in options}
    features = given.pop("features", None) or ()
    for name, value in given.items():  # a list of columns, a column's number or a ZoneInfo
        if value is not None:
            given[name] = ",".join(map(str, value if isinstance(value, list | tuple) else [value]))
    return Reading(**given, features=(features,) if isinstance(features, str) else tuple(features))


def _refuse_unknown(options: Iterable[str], known: Sequence[str]) -> None:
    for name in options:
        if name not in known:
            raise UserError(f"unknown option {name!r}; the options are: {', '.join(known)}")
