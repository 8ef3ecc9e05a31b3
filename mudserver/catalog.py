"""Finding a world, reading its file, and varying it with `--set`."""

import hashlib
import os
import re
import tomllib
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec

from mudserver.common.errors import UserError
from mudserver.common.version import VERSION
from mudserver.game.commands import did_you_mean, either
from mudserver.game.proofreading import proofread, report
from mudserver.game.world import WORLD_FORMAT, Mistake, Plan, World
from mudserver.percepts import Header
from mudserver.percepts.percept import FORMAT_VERSION
from mudserver.world_files import read_tables, read_text

# The `game` of a world file, with the class that plays it, whose `plan_type` reads the file.
GAMES = {
    "dungeon": "mudserver.game.dungeon.engine:Dungeon",
    "wumpus": "mudserver.game.wumpus.engine:WumpusWorld",
    "rules": "mudserver.game.rules.engine:RulesGame",
}
# Keys added since the first release, at their defaults. A world that uses none keeps its hash.
_UNUSED_KEYS = re.compile(rb',"(locks":\{\}|keys":\[\]|relock":120\.0(?=[,}]))')


def built_in_worlds() -> list[str]:
    names = (file.name for file in files("worlds").iterdir())
    return sorted(name.removesuffix(".toml") for name in names if name.endswith(".toml"))


def load_world(
    name_or_file: str | os.PathLike[str] = "paperville", settings: Sequence[str] = ()
) -> World:
    """Read and check a world, with each `KEY=VALUE` of `settings` applied.

    >>> load_world("paperville", ["respawn=60"]).plan.settings.respawn
    60.0
    """
    source = os.fspath(name_or_file)
    plan = _plan(source, settings)
    digest = hashlib.sha256(_UNUSED_KEYS.sub(b"", msgspec.json.encode(plan))).hexdigest()[:16]
    header = Header(
        FORMAT_VERSION,
        world=plan.name,
        game=plan.game,
        world_hash=digest,
        settings=tuple(settings),
        version=VERSION,
    )
    game = resolve_name(GAMES[plan.game])
    return World(plan, header, getattr(game, "engine", game))


def _plan(source: str, settings: Sequence[str]) -> Plan:
    if source.lower().endswith(".pddl") and Path(source).is_file():
        from mudserver.rule_files import pddl_plan

        return pddl_plan(Path(source), settings)
    text = _read(source)
    tables = read_tables(text, source)
    if tables.get("game") == "rules":
        resolve_name("mudserver.rule_files:include_parts")(tables, source, text)
    plan = _checked(tables)
    if isinstance(plan, list):
        raise UserError(report(plan, source, text))
    return _varied(plan, settings) if settings else plan


def _read(source: str) -> str:
    if source in built_in_worlds():
        return (files("worlds") / f"{source}.toml").read_text("utf-8")
    path = Path(source)
    if not path.is_file():
        raise UserError(f"no world {source}: give {either([*built_in_worlds(), 'a file'])}")
    return read_text(path)


def _checked(tables: dict[str, Any]) -> Plan | list[Mistake]:
    version, game = tables.get("format"), tables.get("game")
    if isinstance(version, int) and version > WORLD_FORMAT:
        return [Mistake(("format",), f"format {version} needs a newer release of Paperville")]
    if version != WORLD_FORMAT:
        return [Mistake(("format",), f"a world file begins with: format = {WORLD_FORMAT}")]
    if not isinstance(game, str) or game not in GAMES:
        return [Mistake(("game",), f"game must be {either(map(repr, GAMES))}")]
    return proofread(tables, resolve_name(GAMES[game]).plan_type)


def _varied(plan: Plan, settings: Sequence[str]) -> Plan:
    tables = msgspec.to_builtins(plan)
    for setting in settings:
        _set(tables, setting)
    varied = _checked(tables)  # once, since one setting may make sense only with another
    if isinstance(varied, list):
        raise UserError(f"--set {', '.join(settings)}: {varied[0].message}")
    return varied


def _set(tables: dict[str, Any], setting: str) -> None:
    """Apply `respawn=60`, to the settings, or `monsters.troll.health=5`, to any table."""
    key, equals, value = (part.strip() for part in setting.partition("="))
    if not equals:
        raise UserError(f"--set {setting}: write KEY=VALUE, such as respawn=60")
    *steps, last = key.split(".") if "." in key or key in tables else ("settings", key)
    table: Any = tables
    for step in steps:
        entries = table if isinstance(table, dict) else {str(row["id"]): row for row in table}
        inner = {name: entry for name, entry in entries.items() if _holds_tables(entry)}
        if step not in inner:
            advice = did_you_mean(step, inner)
            raise UserError(f"--set {setting}: there is no table {step}.{advice}")
        table = inner[step]
    if not isinstance(table, dict):
        raise UserError(f"--set {setting}: write {key}.KEY=VALUE")
    try:
        table[last] = tomllib.loads(f"value = {value}")["value"]
    except (tomllib.TOMLDecodeError, RecursionError):
        table[last] = value  # a shell has taken the quotes off


def _holds_tables(entry: object) -> bool:
    if isinstance(entry, list | tuple):
        return all(isinstance(row, dict) and "id" in row for row in entry)
    return isinstance(entry, dict)
