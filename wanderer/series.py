"""The worlds that a simulation goes round, and the changes that come to them."""

import os
from collections.abc import Sequence
from pathlib import Path

from mudserver.catalog import load_world
from mudserver.common.durations import seconds
from mudserver.common.errors import UserError
from mudserver.common.files import matches
from mudserver.game.world import World
from mudserver.percepts import MICROS
from mudserver.percepts.percept import Source
from wanderer.provenance import discreet

Worlds = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]


class Series:
    """Each world is loaded and tried here, under every change, so that no mistake comes late."""

    def __init__(self, worlds: Worlds, settings: Sequence[str], at: Sequence[str]) -> None:
        self.at = (at,) if isinstance(at, str) else tuple(at)
        changes = _by_time(self.at)
        self.times = list(changes)
        self.sources = _expanded(worlds, settings)
        loaded = {each: _versions(each, settings, changes) for each in dict.fromkeys(self.sources)}
        self.versions = [loaded[source] for source in self.sources]  # before and after each change
        self.worlds = [versions[0] for versions in self.versions]

    def loaded(self) -> tuple[Source, ...]:
        """Return the worlds as a header lists them."""
        pairs = zip(self.sources, self.worlds, strict=True)
        return tuple(Source(discreet(name), world.header.world_hash or "") for name, world in pairs)


def _expanded(worlds: Worlds, settings: Sequence[str]) -> list[str]:
    patterns = [worlds] if isinstance(worlds, str | os.PathLike) else worlds
    if not (sources := [name for pattern in patterns for name in matches(os.fspath(pattern))]):
        raise UserError("give at least one world")
    # A wildcard for PDDL problems finds their domain too, also where a shell has expanded it.
    named = (each.partition("=")[2] for each in settings if each.startswith("domain="))
    domains = {Path(domain).name for domain in ("domain.pddl", *named)}
    return [source for source in sources if Path(source).name not in domains] or sources


def _by_time(at: Sequence[str]) -> dict[int, list[str]]:
    changes: dict[int, list[str]] = {}
    for change in at:
        when, _, setting = change.partition(":")
        if "=" not in setting:
            raise UserError(f"--at {change}: write TIME:KEY=VALUE, such as 12h:respawn=60")
        changes.setdefault(round(seconds(when, "--at") * MICROS), []).append(setting)
    return dict(sorted(changes.items()))


def _versions(source: str, settings: Sequence[str], changes: dict[int, list[str]]) -> list[World]:
    versions = [world := load_world(source, settings)]
    if changes:
        trial = world.new_game(0)
    for together in changes.values():
        settings = [*settings, *together]
        try:
            changed = load_world(source, settings)
            trial.change(changed.plan)
        except UserError as error:
            raise UserError(f"--at cannot change {source}: {error}") from None
        versions.append(changed._replace(header=world.header))  # a new hash would tell the bots
    return versions
