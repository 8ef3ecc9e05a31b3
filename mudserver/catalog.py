"""Finding a world, reading its file, and varying it with `--set`."""

import hashlib
import os
import re
import tomllib
from collections.abc import Sequence
from functools import cache
from importlib.metadata import EntryPoints, entry_points
from importlib.resources import files
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, get_origin

import msgspec

from mudserver.common.errors import UserError
from mudserver.common.plugins import import_named
from mudserver.common.version import VERSION
from mudserver.game.base import Game
from mudserver.game.commands import did_you_mean, either
from mudserver.game.proofreading import proofread, report
from mudserver.game.solo import Solo
from mudserver.game.world import WORLD_FORMAT, Mistake, Plan, Table, Variable, World
from mudserver.percepts import Header
from mudserver.percepts.percept import FORMAT_VERSION
from mudserver.world_files import MAX_FILE_BYTES, read_tables, read_text

# A name is the `game` of a world file, and gives a Game or a Solo.
# An ending gives a function that takes such a file's path and the `--set` list, and returns a Plan.
GAMES = {
    "dungeon": "mudserver.game.dungeon.engine:Dungeon",
    "wumpus": "mudserver.game.wumpus.engine:WumpusWorld",
    "rules": "mudserver.game.rules.engine:RulesGame",
    ".pddl": "mudserver.rule_files:pddl_plan",
}
ENTRY_POINTS = "mudserver.games"  # by which installed packages add to that table
_REFERENCE = re.compile(r"[\w.]+:\w+")
# Keys added since the first release, at their defaults. A world that uses none keeps its hash.
_UNUSED_KEYS = re.compile(rb',"(aims":null|locks":\{\}|keys":\[\]|relock":120\.0(?=[,}]))')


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
    path = Path(source)
    if _REFERENCE.fullmatch(source) and not path.is_file():
        game = _playable(import_named(source), source)
        name = source.partition(":")[2].lower()
        tables = {"format": WORLD_FORMAT, "game": source, "name": name, "settings": {}}
        plan = _with_settings(tables, game, settings)
    else:
        if source not in built_in_worlds():
            _require_file(path)
        loader = _offered(path.suffix.lower()) if path.suffix not in ("", ".toml") else None
        plan = loader(path, settings) if loader else varied(_read(source), settings)
        game = _playable(_offered(plan.game), plan.game)
    aims = plan.aims or plan.usual_aims
    header = Header(
        FORMAT_VERSION,
        world=plan.name,
        game=plan.game,
        world_hash=_digest(plan),
        world_want=aims.want,
        world_avoid=aims.avoid,
        settings=tuple(settings),
        version=VERSION,
    )
    return World(plan, header, game.engine if issubclass(game, Solo) else game)


def _digest(plan: Plan) -> str:
    """Aims are left out, since a world plays the same with any."""
    encoded = msgspec.json.encode(msgspec.structs.replace(plan, aims=None))
    return hashlib.sha256(_UNUSED_KEYS.sub(b"", encoded)).hexdigest()[:16]


def varied(plan: Plan, settings: Sequence[str]) -> Plan:
    """Return a plan with each `KEY=VALUE` applied."""
    if not settings:
        return plan
    tables = {"settings": {}} | msgspec.to_builtins(plan)
    return _with_settings(tables, _offered(plan.game), settings)


@cache
def _installed() -> EntryPoints:
    return entry_points(group=ENTRY_POINTS)


def _offered(name: str) -> Any:
    """Return what we, or an installed package, offer by a name. It is never itself imported."""
    if name in GAMES:
        return resolve_name(GAMES[name])
    for entry in _installed().select(name=name):
        try:
            return entry.load()
        except Exception as error:  # importing runs the package's code
            raise UserError(f"cannot load {entry.value}, for {name}: {error}") from error
    return None


def _playable(game: Any, name: str) -> Any:
    if not (isinstance(game, type) and issubclass(game, Game | Solo)):
        raise UserError(f"{name} is no game: it must be a subclass of Solo or Game")
    if missing := sorted(game.__abstractmethods__):
        raise UserError(f"the game {name} needs a method called {either(missing, 'and')}")
    return game


def _require_file(path: Path) -> None:
    if not path.is_file():
        choices = either([*built_in_worlds(), "a file", "your own module:name"])
        raise UserError(f"no world {path}: give {choices}")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise UserError(f"{path} is over {MAX_FILE_BYTES >> 20} MiB, the limit for a world")


def _read(source: str) -> Plan:
    is_built_in = source in built_in_worlds()
    text = read_text(files("worlds") / f"{source}.toml" if is_built_in else Path(source))
    tables = read_tables(text, source)
    if tables.get("game") == "rules":
        from mudserver.rule_files import include_parts

        include_parts(tables, source, text)
    plan = _checked(tables)
    if isinstance(plan, list):
        raise UserError(report(plan, source, text))
    return plan


def _checked(tables: dict[str, Any]) -> Plan | list[Mistake]:
    version, name = tables.get("format"), tables.get("game")
    if isinstance(version, int) and version > WORLD_FORMAT:
        return [Mistake(("format",), f"format {version} needs a newer release of Paperville")]
    if version != WORLD_FORMAT:
        return [Mistake(("format",), f"a world file begins with: format = {WORLD_FORMAT}")]
    if not (isinstance(name, str) and name[:1] != "." and (game := _offered(name))):
        names = [each for each in (*GAMES, *sorted(_installed().names)) if each[0] != "."]
        return [Mistake(("game",), f"game must be {either(map(repr, names))}")]
    return _proofread(tables, _plan_type(_playable(game, name)))


def _plan_type(game: Any) -> Any:
    """A game that names no `plan_type` has only `Settings`, if that."""
    return getattr(game, "plan_type", None) or Variable[getattr(game, "Settings", Table)]  # type: ignore[misc]


def _proofread(tables: dict[str, Any], plan_type: Any) -> Plan | list[Mistake]:
    defaults: dict[str, Any] = {"settings": {}} if get_origin(plan_type) is Variable else {}
    return proofread(defaults | tables, plan_type)


def _with_settings(tables: dict[str, Any], game: Any, settings: Sequence[str]) -> Plan:
    for setting in settings:
        _set(tables, setting)
    # Once, since one setting may make sense only with another.
    plan = _proofread(tables, _plan_type(game))
    if isinstance(plan, list):
        source = f"--set {', '.join(settings)}" if settings else tables["game"]
        raise UserError(f"{source}: {plan[0].message}")
    return plan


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
