"""Simulates a study's logs on every core, and keeps those that it has already made."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.percepts import LogWriter
from review.sweep.fingerprints import code_digest, digest, file_digest, own_sources
from review.sweep.store import Store
from review.sweep.workers import Failure, Workers
from wanderer.simulate import simulate


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """A log, by the arguments of `simulate` that make it."""

    path: Path
    world: str
    seed: int
    policy: str | None = None
    want: tuple[str, ...] = ()
    avoid: tuple[str, ...] = ()
    settings: tuple[str, ...] = ()
    duration: float | None = None
    percepts: int | None = None
    games: int | None = None

    @property
    def arguments(self) -> dict[str, Any]:
        given = {name: value for name, value in asdict(self).items() if value is not None}
        del given["path"]
        options = {name: value for name in ("want", "avoid") if (value := given.pop(name))}
        return given | {"options": options} if options else given


def make_logs(
    recipes: Sequence[Recipe], store: Store, workers: Workers, advance: Callable[[float], object]
) -> None:
    for recipe in recipes:
        simulate(**recipe.arguments)  # raises any mistake before the work begins
    for recipe in recipes:
        store.claim(recipe.path)
    keys = {recipe: _key(recipe) for recipe in recipes}
    missing = [
        recipe
        for recipe, key in keys.items()
        if not recipe.path.is_file() or store.get(key, str) != file_digest(recipe.path)
    ]
    advance(len(recipes) - len(missing))
    missing.sort(key=lambda r: (not r.want, -(r.percepts or r.duration or 0)))  # slowest first
    for recipe, made in workers.map(_simulated, [[recipe] for recipe in missing]):
        if isinstance(made, Failure):
            raise UserError(f"cannot simulate {recipe.path.name}: {made.cause}")
        store.write(recipe.path, made)
        store.put(keys[recipe], file_digest(recipe.path))
        advance(1)


def world_hashes(recipes: Sequence[Recipe]) -> dict[str | None, str | None]:
    worlds = dict.fromkeys((recipe.world, recipe.settings) for recipe in recipes)
    headers = (load_world(*world).header for world in worlds)
    return {header.world: header.world_hash for header in headers}


def _key(recipe: Recipe) -> str:
    world = load_world(recipe.world, recipe.settings).header
    policy = own_sources(recipe.policy) if recipe.policy and ":" in recipe.policy else None
    packages = "mudserver", "wanderer", *(["review"] if recipe.want else [])
    return digest(recipe.arguments, world, policy, code_digest(*packages))


def _simulated(recipe: Recipe) -> bytes:
    """Workers leave the study's folder alone, since they may outlive a study that is killed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, recipe.path.name)
        with LogWriter(path) as log:
            for batch in simulate(**recipe.arguments):
                log.write(batch)
        return path.read_bytes()
