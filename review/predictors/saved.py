"""Saving and loading models. Loading runs no code from the file, and trusts no index in it."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from operator import index
from pathlib import Path
from types import NoneType
from typing import Any

import numpy as np

from mudserver.common.errors import UserError
from mudserver.percepts import Percept
from review.core.options import Protocol
from review.predictors.alias import Alias
from review.predictors.archive import Manifest, opened, read_fields, write_archive
from review.predictors.audit import Audit
from review.predictors.base import Predictor
from review.predictors.fields import require
from review.predictors.plugin import Plugin
from review.predictors.specs import MODELS, Spec, model_class
from review.predictors.timing import Timing

WITNESSES = 3


def save(model: Predictor, path: str | os.PathLike[str]) -> None:
    """Keep a model whole, even in the middle of an episode. Only a saved model is overwritten."""
    check_savable(name_of(model))
    manifest = Manifest(
        model=name_of(model),
        model_version=1 + len(model.upgrades),
        parameters=model.parameters,
        alphabet=list(map(_encoded, model.alphabet)),
        unlearned=[symbol for symbol, learned in enumerate(model._learned) if not learned],
        view=vars(model).get("view"),
        witness=_witness(model),
    )
    fields = model._dump() | model._caught_up().dump()
    fields |= {"micros": model._micros, "player": model.player}
    fields |= model._audit.dump() if model._audit else {}
    write_archive(Path(path), manifest, fields)


def load(path: str | os.PathLike[str]) -> Predictor:
    """Return a saved model, ready to go on from where it stopped."""
    with opened(Path(path)) as (archive, manifest):
        model = model_class(_known(path, manifest))(**manifest.parameters)
        for symbol in manifest.alphabet:
            model._intern(_decoded(symbol))
        require(len(model.alphabet) == len(manifest.alphabet), "a symbol is listed twice")
        model._learned[:] = b"\1" * len(manifest.alphabet)
        for symbol in manifest.unlearned:
            model._learned[symbol] = False
        fields = read_fields(archive, manifest)
        model._micros, model._room = index(fields["micros"]), 0
        model._timing = Timing.restored(fields, model.alphabet)
        model._audit = model._audit and Audit.restored(fields)
        first = model._timing.header.player
        model._alias = Alias(first, fields.get("player", first))
        require({*map(type, model._alias)} in ({str}, {NoneType}), "its player has no name")
        upgrades = model.upgrades[manifest.model_version - 1 :]
        for upgrade in upgrades:
            fields = upgrade(fields)
        model._restore(fields)
        model._catch_up()
        if manifest.witness is not None and not upgrades:
            then, now = manifest.witness, _witness(model)
            same = len(then) == len(now) and np.allclose(then, now, rtol=1e-4)
            require(same, "it does not predict as it did when it was saved")
    vars(model)["view"] = manifest.view
    return model


def _witness(model: Predictor) -> list[float]:
    """Return a few of its probabilities. They show up code that reads the same fields otherwise."""
    return list(model.predict(WITNESSES).values())


def _known(path: object, manifest: Manifest) -> str:
    name = manifest.model
    if name not in MODELS or manifest.model_version > 1 + len(model_class(name).upgrades):
        raise UserError(f"{path} was saved by a newer Paperville: upgrade to load it")
    return name


@dataclass(frozen=True)
class SavedSpec(Spec):
    """A run that starts from a saved model, in place of nothing learned."""

    path: Path

    def build(self) -> Predictor:
        return load(self.path)

    @property
    def shared_parameter(self) -> None:
        return None


def saved_spec(path: Path, protocol: Protocol) -> Spec:
    """Describe a saved model as the start of a run."""
    with opened(path) as (_, manifest):
        text = f"{spec_text(_known(path, manifest), manifest.parameters)} from {path.name}"
    _check_view(path, manifest.view, protocol)
    return SavedSpec(text, manifest.model, manifest.parameters, path)


def saved_alphabet(path: Path) -> list[Hashable]:
    with opened(path) as (_, manifest):
        return [*map(_decoded, manifest.alphabet)]


def hold_to_view(model: Predictor, protocol: Protocol) -> Predictor:
    """Note how a model sees its streams, or refuse if it has learned from seeing them otherwise."""
    _check_view(name_of(model), vars(model).get("view"), protocol)
    vars(model)["view"] = protocol.view
    return model


def _check_view(model: object, view: str | None, protocol: Protocol) -> None:
    if view not in (None, protocol.view):
        raise UserError(f"{model} learned with {view}; give the same to go on from it")


def spec_text(name: str, parameters: Mapping[str, Any]) -> str:
    """Spell a model as `--model` takes it, without the parameters that have their defaults."""
    defaults = model_class(name).defaults() if name in MODELS else {}
    settings = (f"{key}={value}" for key, value in parameters.items() if value != defaults.get(key))
    return ":".join((name, *settings))


def check_savable(name: str) -> None:
    if name not in MODELS:
        raise UserError(f"{name} cannot be saved, since loading it would run its code")


def name_of(model: Predictor) -> str:
    title = type(model).__name__
    ours = (name for name, home in MODELS.items() if home.endswith(f".{title}"))
    if isinstance(model, Plugin):
        return model.name
    return next((name for name in ours if model_class(name) is type(model)), title)


def _encoded(symbol: Any) -> Any:
    if isinstance(symbol, np.number | np.bool_ | np.character):
        symbol = symbol.item()
    if symbol is None or type(symbol) in (str, int, float, bool):
        return symbol
    if type(symbol) is tuple:
        return list(map(_encoded, symbol))
    if type(symbol) is bytes:
        return {"bytes": symbol.hex()}
    if type(symbol) is Percept:
        return {"percept": _encoded((symbol.kind, symbol.name, *symbol.args))}
    raise UserError(
        f"cannot save the symbol {symbol!r:.80}, a {type(symbol).__name__}; symbols that can be "
        "saved are percepts, strings, numbers, bytes, None, and tuples of these"
    )


def _decoded(stored: Any) -> Hashable:
    match stored:
        case {"percept": [kind, name, *args]}:
            return Percept(0.0, kind, name, tuple(args))
        case {"bytes": digits}:
            return bytes.fromhex(digits)
        case list():
            return tuple(map(_decoded, stored))
    symbol: Hashable = stored
    return symbol
