"""Simulates a study's logs on every core, and keeps those that it has already made."""

import sys
import tempfile
import warnings
from collections.abc import Callable, Sequence
from contextlib import nullcontext, redirect_stdout
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

from mudserver.common.errors import UserError
from mudserver.percepts import LogWriter
from review.sweep.data_files import Stamps, are_unchanged, files_read, noting_reads
from review.sweep.fingerprints import code_digest, digest, file_digest, own_sources
from review.sweep.store import Store
from review.sweep.workers import Failure, Workers
from wanderer.policies import POLICIES
from wanderer.provenance import RECORDED
from wanderer.series import Series
from wanderer.simulate import simulate


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A log, by the arguments of `simulate` that make it."""

    path: Path
    world: str | tuple[str, ...]
    seed: int
    policy: str | None = None
    want: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    learn: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    duration: float | None = None
    percepts: int | None = None
    games: int | None = None
    moves: int | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        del given["path"]
        options = {name: [*value] for name in RECORDED if (value := given.pop(name))}
        return given | {"options": options} if options else given

    @property
    def own_code(self) -> list[str]:
        """The policy and the games that are given as `module:name`."""
        worlds = [self.world] if isinstance(self.world, str) else self.world
        names = [self.policy or "", *(world for world in worlds if not Path(world).is_file())]
        return [name for name in names if ":" in name]


class Receipt(NamedTuple):
    """What is kept of a simulation, beside its log."""

    digest: str
    files_read: Stamps  # by a user's own code, such as a policy's weights
    warnings: list[str]


def make_logs(
    recipes: Sequence[Recipe], store: Store, workers: Workers, advance: Callable[[float], object]
) -> None:
    kinds = {recipe: replace(recipe, path=Path(), seed=0) for recipe in recipes}
    sources = {kind: _sources(kind) for kind in dict.fromkeys(kinds.values())}
    for recipe in recipes:
        store.claim(recipe.path)
    keys = {recipe: digest(recipe.arguments, sources[kinds[recipe]]) for recipe in recipes}
    kept = {recipe: it for recipe in recipes if (it := _kept(recipe, store, keys[recipe]))}
    advance(len(kept))
    missing = [recipe for recipe in recipes if recipe not in kept]
    missing.sort(key=lambda r: (_is_built_in(r), -(r.percepts or r.duration or 0)))  # slowest first
    for recipe, made in workers.map(_simulated, [[recipe] for recipe in missing]):
        if isinstance(made, Failure):
            raise UserError(f"cannot simulate {recipe.path.name}: {made.cause}")
        log, kept[recipe] = made
        store.write(recipe.path, log)
        store.put(keys[recipe], kept[recipe])
        advance(1)
    for text in dict.fromkeys(text for recipe in recipes for text in kept[recipe].warnings):
        warnings.warn(text, stacklevel=2)


def world_hashes(recipes: Sequence[Recipe]) -> dict[str, str | None]:
    """Name the worlds of a series by their files, since their own names may be the same."""
    hashes = {}
    for worlds, settings in dict.fromkeys((recipe.world, recipe.settings) for recipe in recipes):
        series = Series(worlds, settings, ())
        for source, world in zip(series.sources, series.worlds, strict=True):
            hashes[source if len(series.worlds) > 1 else world.name] = world.header.world_hash
    return hashes


def _is_built_in(recipe: Recipe) -> bool:
    return recipe.policy is None or recipe.policy in POLICIES


def _sources(recipe: Recipe) -> str:
    """Hash what a log depends on, beyond its arguments."""
    simulate(**recipe.arguments)  # raises any mistake before the work begins
    worlds = [world.header for world in Series(recipe.world, recipe.settings, ()).worlds]
    learned = [file_digest(Path(log)) for log in recipe.learn]
    packages = "mudserver", "wanderer", *([] if _is_built_in(recipe) else ["review"])
    return digest(worlds, learned, [*map(own_sources, recipe.own_code)], code_digest(*packages))


def _kept(recipe: Recipe, store: Store, key: str) -> Receipt | None:
    receipt = store.get(key, Receipt)
    is_there = receipt and recipe.path.is_file() and receipt.digest == file_digest(recipe.path)
    return receipt if receipt and is_there and are_unchanged(receipt.files_read) else None


def _simulated(recipe: Recipe) -> tuple[bytes, Receipt]:
    """Workers leave the study's folder alone, since they may outlive a study that is killed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, recipe.path.name)
        with (
            LogWriter(path) as log,
            warnings.catch_warnings(record=True) as caught,
            redirect_stdout(sys.stderr),  # what a policy prints is no part of the results
            noting_reads() if recipe.own_code else nullcontext(),
        ):
            for batch in simulate(**recipe.arguments):
                log.write(batch)
        read, said = files_read() if recipe.own_code else {}, [str(w.message) for w in caught]
        return path.read_bytes(), Receipt(file_digest(path), read, said)
