"""Models by name: `vomm:order=2..15`, `lut:window=0,0.01`, or a user's own `module:name`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from itertools import product
from math import prod
from typing import TYPE_CHECKING, Any

from mudserver.common.errors import UserError

if TYPE_CHECKING:  # `--help` lists MODELS, and must not load numpy
    from review.predictors.base import Predictor

# Imported on demand, since compiled models are slow to load.
MODELS = {
    "vomm": "vomm.Vomm",
    "lut": "lut.Lut",
    "hybrid": "hybrid.Hybrid",
    "onasi": "onasi.Onasi",
    "ipam": "ipam.Ipam",
    "kneser-ney": "baselines.kneser_ney.KneserNey",
    "ppm": "baselines.ppm.Ppm",
    "ctw": "baselines.ctw.Ctw",
    "lz78": "baselines.lz78.Lz78",
    "lz-ms": "baselines.lz_ms.LzMs",
    "pst": "baselines.pst.Pst",
}
MAX_RUNS = 10_000  # from one spec


@dataclass(frozen=True)
class Spec:
    """One model with one value for each parameter."""

    text: str
    name: str  # a key of MODELS, or `module:name`
    parameters: Mapping[str, Any] = field(hash=False)  # for ours, with the defaults filled in

    def build(self) -> "Predictor":
        if self.name in MODELS:
            return model_class(self.name)(**self.parameters)
        from review.predictors.plugin import Plugin

        return Plugin(self.name, dict(self.parameters))

    @property
    def shared_parameter(self) -> str | None:
        return model_class(self.name).shared_parameter if self.name in MODELS else None


def model_class(name: str) -> "type[Predictor]":
    module, _, attribute = MODELS[name].rpartition(".")
    model: type[Predictor] = getattr(import_module(f"review.predictors.{module}"), attribute)
    return model


def parse_specs(texts: Iterable[str]) -> list[Spec]:
    """Expand ranges and lists into one spec for each run.

    >>> [spec.text for spec in parse_specs(["vomm:order=2..3", "lut"])]
    ['vomm:order=2', 'vomm:order=3', 'lut']
    """
    return [spec for text in texts for spec in _parse(text)]


def only_spec(specs: Sequence[Spec]) -> Spec:
    if len(specs) > 1:
        raise UserError(f"give one model, with no range or list; this is {len(specs)}")
    return specs[0]


def passes(specs: Iterable[Spec]) -> list[list[Spec]]:
    """Group the distinct specs into those that one pass over a stream can score together."""
    groups: dict[object, list[Spec]] = {}
    for spec in dict.fromkeys(specs):
        shared = spec.shared_parameter
        others = [item for item in spec.parameters.items() if item[0] != shared]
        groups.setdefault((spec.name, *others) if shared else spec, []).append(spec)
    return list(groups.values())


def build_together(specs: Sequence[Spec]) -> "Predictor":
    """Build the one model whose outcomes have a column for each spec of a pass."""
    shared = specs[0].shared_parameter
    if shared is None:
        return specs[0].build()
    model = max(specs, key=lambda spec: spec.parameters[shared]).build()
    model.report_at([spec.parameters[shared] for spec in specs])
    return model


def _parse(text: str) -> list[Spec]:
    name, *settings = (part.strip() for part in text.split(":"))
    if name.lower() in MODELS:
        name = name.lower()
    elif settings and "=" not in settings[0]:
        name = f"{name}:{settings.pop(0)}"
    else:
        raise UserError(
            f"unknown model {name!r}; choose from {', '.join(MODELS)}, "
            "or give your own as module:name"
        )
    choices: dict[str, Sequence[object]] = {}
    for setting in settings:
        key, equals, values = (part.strip() for part in setting.partition("="))
        if not equals or key in choices:
            raise UserError(f"in {text!r}, give each parameter once, as in vomm:order=7")
        choices[key] = [value for part in values.split(",") for value in _expand(part.strip())]
    if prod(map(len, choices.values())) > MAX_RUNS:
        raise UserError(f"{text!r} asks for more than the limit of {MAX_RUNS:,} runs")
    return [_spec(name, dict(zip(choices, row, strict=True))) for row in product(*choices.values())]


def _expand(value: str) -> Sequence[object]:
    if ".." not in value:
        return [value]
    bounds = re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", value)
    if not bounds or not 0 <= int(bounds[2]) - int(bounds[1]) < MAX_RUNS:
        raise UserError(
            f"a range rises through at most {MAX_RUNS:,} whole numbers, as in 2..15; got {value!r}"
        )
    return range(int(bounds[1]), int(bounds[2]) + 1)


def _spec(name: str, given: Mapping[str, object]) -> Spec:
    text = ":".join([name, *(f"{key}={value}" for key, value in given.items())])
    values = {key: _as_number(value) for key, value in given.items()}
    if name in MODELS:
        model = model_class(name)
        values = model.defaults() | {key: model.checked(key, values[key]) for key in values}
    return Spec(text, name, values)


def _as_number(value: object) -> object:
    for number in (int, float):
        try:
            return number(str(value))
        except ValueError:
            continue
    return value
