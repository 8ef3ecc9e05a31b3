"""The files that a world of rules draws on: the parts that it includes, or a PDDL domain."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from mudserver.common.errors import UserError
from mudserver.game.commands import did_you_mean
from mudserver.game.proofreading import proofread, report
from mudserver.game.rules.plan import RulesPlan
from mudserver.game.rules.tables import Command, Part
from mudserver.game.world import WORLD_FORMAT, Mistake
from mudserver.rules.rule import spelled
from mudserver.world_files import read_tables, read_text

PARTS = files("worlds") / "parts"
DOMAIN = "domain.pddl"


def include_parts(tables: dict[str, Any], source: str, text: str) -> None:
    """Put each part in place of its name: a built-in one, or a file in the world's own folder."""
    names, parts = tables.get("include", []), []
    built_in = {file.name.removesuffix(".toml"): file for file in PARTS.iterdir()}
    for name in dict.fromkeys(map(str, names if isinstance(names, list) else [names])):
        path = Path(source).parent / name
        if name in built_in:
            parts.append(_part(name, read_text(built_in[name]), name))
        elif name.endswith(".toml") and path.name == name and path.is_file():
            parts.append(_part(name, read_text(path), str(path)))
        else:
            advice = did_you_mean(name, built_in) or " Name a .toml file in the same folder."
            mistake = Mistake(("include",), f"there is no {name} to include.{advice}")
            raise UserError(report([mistake], source, text))
    tables["include"] = parts


def _part(name: str, text: str, source: str) -> dict[str, Any]:
    tables = read_tables(text, source)
    if isinstance(mistakes := proofread(tables, Part), list):
        raise UserError(report(mistakes, source, text))
    return tables | {"name": name}


def pddl_plan(path: Path, settings: Sequence[str]) -> RulesPlan:
    from mudserver.rules.pddl import read_task  # which is slow to import

    domain = path.with_name(DOMAIN)
    for setting in settings:
        key, _, value = (part.strip() for part in setting.partition("="))
        if key != "domain" or not value:
            raise UserError(f"--set {setting}: a PDDL problem's only setting is domain=FILE")
        domain = Path(value)
    if not domain.is_file():
        raise UserError(
            f"{path} needs its domain, and there is no {domain}: give --set domain=FILE"
        )
    if path.samefile(domain):
        raise UserError(f"{path} is a domain: give one of its problems")
    task = read_task(read_text(domain), read_text(path), str(domain), str(path))
    # As a part, it is not searched for slips of the pen: a problem may well leave a predicate out.
    part = Part(
        name=domain.name,
        facts="\n".join(map(spelled, task.facts)),
        rules="\n".join(map(str, task.rules)),
        usages={" ".join(usage): Command() for usage in task.usage},
    )
    goals = "\n".join(map(spelled, task.goals))
    return RulesPlan(
        format=WORLD_FORMAT, game="rules", name=task.name, goals=goals, include=(part,)
    )
