"""The file of a saved model: a zip of `model.json` and the raw bytes of each array.

A checksum ties the members together, so that a file that has been unpacked, edited and packed again
is refused.
"""

import json
import zlib
from ast import literal_eval
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Annotated, Any
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo, is_zipfile

import msgspec
import numpy as np

from mudserver.common.errors import UserError
from mudserver.common.files import written_whole
from mudserver.common.version import VERSION
from review.core.kernel import Array
from review.predictors.fields import Fields, columns, require

FORMAT_VERSION = 3
MANIFEST, CHECKSUM = "model.json", "checksum"
CHUNK_BYTES = 1 << 20
# What a wrong type, shape, name or number in a file may raise.
_DAMAGE = (
    *(BadZipFile, zlib.error, EOFError, OSError, SyntaxError, RuntimeError),
    *(ValueError, LookupError, TypeError, AttributeError, OverflowError),
)


class Manifest(msgspec.Struct, kw_only=True):
    paperville_model: int = FORMAT_VERSION
    version: str = VERSION  # of the product that saved it
    model: str
    model_version: Annotated[int, msgspec.Meta(ge=1)] = 1  # of its fields
    parameters: dict[str, Any]
    alphabet: list[Any]
    unlearned: list[int]  # symbols that have only been observed or sensed
    view: str | None = None  # the options that decided what it saw
    witness: list[float] | None = None  # its highest probabilities when it was saved
    values: Fields = {}
    arrays: dict[str, tuple[str, tuple[int, ...]]] = {}  # type and shape


def write_archive(path: Path, manifest: Manifest, fields: Fields) -> None:
    if path.exists() and path.stat().st_size and not _is_archive(path):
        raise UserError(f"{path} exists and is not a saved model: choose another name")
    arrays = {name: value for name, value in fields.items() if isinstance(value, np.ndarray)}
    manifest.values = {name: value for name, value in fields.items() if name not in arrays}
    manifest.arrays = {name: (array.dtype.str, array.shape) for name, array in arrays.items()}
    text = json.dumps(msgspec.structs.asdict(manifest), separators=(",", ":"))
    try:
        with written_whole(path) as file, ZipFile(file, "w", ZIP_DEFLATED, True, 1) as archive:
            for name, array in {MANIFEST: np.frombuffer(text.encode(), np.uint8), **arrays}.items():
                with archive.open(name, "w", force_zip64=True) as member:
                    member.write(_bytes(np.ascontiguousarray(array)))
            archive.writestr(ZipInfo(CHECKSUM), checksum(archive))
    except OSError as error:
        raise UserError(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def opened(path: Path) -> Iterator[tuple[ZipFile, Manifest]]:
    """Open a saved model. Whatever then proves unsound in it is reported as damage."""
    path.stat()
    try:
        if not _is_archive(path):
            raise UserError(f"{path} is not a saved model, or is cut short")
        with ZipFile(path) as archive:
            stated = json.loads(archive.read(MANIFEST))
            if stated["paperville_model"] > FORMAT_VERSION:
                raise UserError(f"{path} was saved by a newer Paperville: upgrade to load it")
            require(
                archive.read(CHECKSUM) == checksum(archive),
                "it has been changed since it was saved",
            )
            if stated["paperville_model"] == 1:
                stated["values"] = {**stated["numbers"], "dump": stated["dump"]}
            yield archive, msgspec.convert(stated, Manifest)
    except _DAMAGE as error:
        if isinstance(error, UserError) and str(error).startswith(str(path)):
            raise
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise UserError(f"{path} is damaged: {cause}") from None


def read_fields(archive: ZipFile, manifest: Manifest) -> Fields:
    fields = dict(manifest.values)
    for name, (layout, shape) in manifest.arrays.items():
        dtype = _format_1_dtype(layout) if manifest.paperville_model == 1 else np.dtype(layout)
        require(not dtype.hasobject, f"{name} holds no numbers")
        fields |= columns(name, _read_array(archive, name, shape, dtype))
    return _from_format_1(fields) if manifest.paperville_model == 1 else fields


def checksum(archive: ZipFile) -> bytes:
    """Sum up the members' own checksums, against which each is verified as it is read."""
    members = (member for member in archive.infolist() if member.filename != CHECKSUM)
    listing = "".join(sorted(f"{member.filename} {member.CRC}\n" for member in members))
    return b"%08x" % zlib.crc32(listing.encode())


def _is_archive(path: Path) -> bool:
    if not is_zipfile(path):
        return False
    with ZipFile(path) as archive:
        return MANIFEST in archive.namelist()


def _bytes(array: Array) -> memoryview:
    return array.reshape(-1).view(np.uint8).data


def _read_array(archive: ZipFile, name: str, shape: tuple[int, ...], dtype: np.dtype) -> Array:
    require(
        archive.getinfo(name).file_size == prod(shape) * dtype.itemsize,
        f"{name} has the wrong size",
    )
    array = np.empty(shape, dtype)
    content = _bytes(array)
    with archive.open(name) as member:
        for start in range(0, len(content), CHUNK_BYTES):
            content[start : start + CHUNK_BYTES] = member.read(CHUNK_BYTES)
    return array


def _format_1_dtype(layout: str) -> np.dtype:
    """Format 1 stored whole records, as in "[('count', '<i4')] in 1 dimension(s)"."""
    described = literal_eval(layout.rpartition(" in ")[0])
    plain = len(described) == 1 and not described[0][0]
    dtype: np.dtype = np.lib.format.descr_to_dtype(described[0][1] if plain else described)
    return dtype


def _from_format_1(old: Fields) -> Fields:
    """It named fields by private attributes, and kept a tree's spare room."""
    fields = {name.lstrip("_"): value for name, value in old.items()}
    for name in fields:
        tree, found, _ = name.partition("tree.nodes.")
        if found:
            fields[name] = fields[name][: fields[f"{tree}tree.used.nodes"].item()]
    return fields
