"""Saved models: a zip of `model.json` and the raw bytes of each array. Loading runs no code.

A model's state is its arrays, NamedTuples of them, and numbers; one in plain Python gives JSON
through `_dump` and `_restore`. All else is rebuilt by interning the alphabet again.

Kernels trust their arrays, so a checksum ties the members together: a file that has been unpacked,
edited and packed again is refused.
"""

import json
import os
import zlib
from collections.abc import Hashable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo, is_zipfile

import msgspec
import numpy as np

from mudserver.common.errors import UserError
from mudserver.common.files import written_whole
from mudserver.common.version import VERSION
from mudserver.percepts import Percept
from review.core.kernel import Array
from review.core.options import Protocol
from review.predictors.base import Predictor
from review.predictors.plugin import Plugin
from review.predictors.specs import MODELS, Spec, model_class

FORMAT_VERSION = 1
MANIFEST, CHECKSUM = "model.json", "checksum"
CHUNK_BYTES = 1 << 20
SCRATCH = (
    "_step",
    "_outcome",
    "_search",
)  # they carry nothing from one call to the next
_DAMAGE = (BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError)


class _Manifest(msgspec.Struct):
    paperville_model: int
    version: str  # of the product that saved it
    model: str
    parameters: dict[str, Any]
    alphabet: list[Any]
    unlearned: list[int]  # symbols that have only been observed or sensed
    numbers: dict[str, int | float | bool]
    arrays: dict[str, tuple[str, tuple[int, ...]]]  # the type and the shape of each
    dump: Any
    view: str | None = None  # see `hold_to_view`


def save(model: Predictor, path: str | os.PathLike[str]) -> None:
    """Keep a model whole, even in the middle of an episode. Only a saved model is overwritten."""
    check_savable(name_of(model))
    target = Path(path).resolve()
    if target.exists() and target.stat().st_size and not _is_saved_model(target):
        raise UserError(f"{path} exists and is not a saved model: choose another name")
    state = _state(model)
    arrays = {key: value for key, value in state.items() if isinstance(value, np.ndarray)}
    manifest = _Manifest(
        paperville_model=FORMAT_VERSION,
        version=VERSION,
        model=name_of(model),
        parameters=model.parameters,
        alphabet=list(map(_encoded, model.alphabet)),
        unlearned=[symbol for symbol, learned in enumerate(model._learned) if not learned],
        numbers={key: value for key, value in state.items() if key not in arrays},
        arrays={key: (_layout(array), array.shape) for key, array in arrays.items()},
        dump=model._dump() if hasattr(model, "_dump") else None,
        view=vars(model).get("view"),
    )
    text = json.dumps(msgspec.structs.asdict(manifest), separators=(",", ":"))
    members = {key: _bytes(np.ascontiguousarray(arrays[key])) for key in arrays}
    try:
        with (
            written_whole(target) as file,
            ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive,
        ):
            for name, content in {MANIFEST: memoryview(text.encode()), **members}.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    member.write(content)
            archive.writestr(ZipInfo(CHECKSUM), checksum(archive))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


def load(path: str | os.PathLike[str]) -> Predictor:
    """Return a saved model, ready to go on from where it stopped."""
    with _opened(Path(path)) as (archive, manifest):
        model = model_class(manifest.model)(**manifest.parameters)
        for symbol in manifest.alphabet:
            model._intern(_decoded(symbol))
        model._learned[:] = b"\1" * len(manifest.alphabet)
        for symbol in manifest.unlearned:
            model._learned[symbol] = False
        fresh, state = _state(model), dict[str, Any](manifest.numbers)
        arrays = {key: value for key, value in fresh.items() if isinstance(value, np.ndarray)}
        layouts = {key: layout for key, (layout, _) in manifest.arrays.items()}
        if (
            layouts != {key: _layout(array) for key, array in arrays.items()}
            or state.keys() != fresh.keys() - arrays.keys()
            or len(model.alphabet) != len(manifest.alphabet)
        ):
            raise ValueError(f"it is not laid out as {manifest.model} is")
        for key, (_, shape) in manifest.arrays.items():
            state[key] = _read_array(archive, key, shape, arrays[key].dtype)
        for name, value in list(vars(model).items()):
            setattr(model, name, _rebuilt(name, value, state))
        if hasattr(model, "_restore"):
            model._restore(manifest.dump)
    vars(model)["view"] = manifest.view
    return model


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
    with _opened(path) as (_, manifest):
        text = f"{spec_text(manifest.model, manifest.parameters)} from {path.name}"
    _check_view(path, manifest.view, protocol)
    return SavedSpec(text, manifest.model, manifest.parameters, path)


def hold_to_view(model: Predictor, protocol: Protocol) -> Predictor:
    """Note how a model sees its streams, or refuse if it has learned from seeing them otherwise."""
    _check_view(name_of(model), vars(model).get("view"), protocol)
    vars(model)["view"] = protocol.view
    return model


def _check_view(model: object, view: str | None, protocol: Protocol) -> None:
    if view not in (None, protocol.view):
        raise UserError(f"{model} learned with {view}; give the same to go on from it")


def checksum(archive: ZipFile) -> bytes:
    """Sum up the members' own checksums, against which each is verified as it is read."""
    members = (member for member in archive.infolist() if member.filename != CHECKSUM)
    listing = "".join(sorted(f"{member.filename} {member.CRC}\n" for member in members))
    return b"%08x" % zlib.crc32(listing.encode())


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


def _is_saved_model(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


@contextmanager
def _opened(path: Path) -> Iterator[tuple[ZipFile, _Manifest]]:
    """Open a saved model. Whatever then proves unsound in it is reported as damage."""
    path.stat()
    try:
        if not _is_saved_model(path):
            raise UserError(f"{path} is not a saved model, or is cut short")
        with ZipFile(path) as archive:
            fields = json.loads(archive.read(MANIFEST))
            if fields["paperville_model"] > FORMAT_VERSION or fields["model"] not in MODELS:
                raise UserError(f"{path} was saved by a newer Paperville: upgrade to load it")
            if archive.read(CHECKSUM) != checksum(archive):
                raise ValueError("it has been changed since it was saved")
            yield archive, msgspec.convert(fields, _Manifest)
    except (*_DAMAGE, OSError) as error:
        if str(error).startswith(str(path)):
            raise
        raise UserError(f"{path} is damaged: {error}") from None


def _state(model: Predictor) -> dict[str, Any]:
    """Return the model's arrays and numbers, by names such as `tree.nodes`."""
    if hasattr(model, "_dump"):
        return {"_micros": model._micros}
    skipped = (*SCRATCH, *model.parameters)
    held = ((name, value) for name, value in vars(model).items() if name not in skipped)
    return dict(leaf for name, value in held for leaf in _leaves(name, value))


def _leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, np.ndarray | int | float | np.generic):
        yield name, value.item() if isinstance(value, np.generic) else value
    for field in getattr(value, "_fields", ()):
        yield from _leaves(f"{name}.{field}", getattr(value, field))


def _rebuilt(name: str, fresh: Any, state: Mapping[str, Any]) -> Any:
    if hasattr(fresh, "_fields"):
        parts = fresh._asdict().items()
        return fresh._make(_rebuilt(f"{name}.{field}", part, state) for field, part in parts)
    return state.get(name, fresh)


def _layout(array: Array) -> str:
    return f"{array.dtype.descr} in {array.ndim} dimension(s)"


def _bytes(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _read_array(archive: ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    if archive.getinfo(name).file_size != prod(shape) * dtype.itemsize:
        raise ValueError(f"{name} has the wrong size")
    array = np.empty(shape, dtype)
    content = _bytes(array)
    with archive.open(name) as member:
        for start in range(0, len(content), CHUNK_BYTES):
            content[start : start + CHUNK_BYTES] = member.read(CHUNK_BYTES)
    return array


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
