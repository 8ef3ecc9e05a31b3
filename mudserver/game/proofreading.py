"""The mistakes in a world file, in a builder's words and with their lines."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any, Protocol, TypeVar

import msgspec

from mudserver.game.commands import did_you_mean, either
from mudserver.game.world import Mistake, Path

MAX_MISTAKES = 20
_STEP = r"""[\w-]+|"[^"]*"|'[^']*'"""
_KEY = rf"(?:{_STEP})(?:\.(?:{_STEP}))*"
_TYPE_NAMES = {
    "array": "a list",
    "bool": "true or false",
    "float": "a number",
    "int": "a whole number",
    "object": "a table",
    "object | null": "a table",
    "str": "text",
}


class Checkable(Protocol):
    def mistakes(self) -> Iterable[Mistake]: ...


Checked = TypeVar("Checked", bound=Checkable)


def proofread(tables: dict[str, Any], plan_type: type[Checked]) -> Checked | list[Mistake]:
    """Return the plan, or its first mistakes. Unknown keys are taken out, to find the rest."""
    mistakes = list(
        islice(_unknown_keys(tables, msgspec.inspect.type_info(plan_type)), MAX_MISTAKES + 1)
    )
    try:
        plan = msgspec.convert(tables, plan_type)
    except msgspec.ValidationError as error:
        return [*mistakes, _bad_value(_with_key(str(error), tables, plan_type))]
    return [*mistakes, *islice(plan.mistakes(), MAX_MISTAKES + 1)] or plan


def report(mistakes: list[Mistake], source: str, text: str) -> str:
    """Return a line for each mistake, as compilers write them, causes before consequences."""
    lines = _lines_of_keys(text)

    def line_of(path: Path) -> int:
        return lines.get(path) or (line_of(path[:-1]) if path else 1)

    def quoted_line(path: Path, quote: str) -> int:
        first = line_of(path)
        below = enumerate(text.split("\n")[first - 1 :], first) if quote else ()
        lines = [(row.strip() != quote, number) for number, row in below if quote in row]
        return min(lines)[1] if lines else first

    rows = [
        f"{source}:{quoted_line(path, quote)}: {message}"
        for path, message, quote in mistakes[:MAX_MISTAKES]
    ]
    if len(mistakes) > MAX_MISTAKES:
        rows.append("and more")
    return "\n".join([f"{source} has mistakes", *rows] if len(rows) > 1 else rows)


def _unknown_keys(
    data: object, expected: msgspec.inspect.Type, *path: str | int
) -> Iterator[Mistake]:
    match data, expected:
        case _, msgspec.inspect.UnionType(types=options):
            for option in options:
                yield from _unknown_keys(data, option, *path)
        case [*entries], msgspec.inspect.VarTupleType(
            item_type=msgspec.inspect.StructType() as entry_type
        ):
            for index, entry in enumerate(entries):
                yield from _unknown_keys(entry, entry_type, *path, index)
        case dict() as entries, msgspec.inspect.DictType(value_type=entry_type):
            for key, entry in entries.items():
                yield from _unknown_keys(entry, entry_type, *path, key)
        case dict() as table, msgspec.inspect.StructType(fields=fields):
            known = {field.encode_name: field.type for field in fields}
            for key, value in list(table.items()):
                if key not in known:
                    del table[key]
                    advice = did_you_mean(key, known) or f" The keys are {either(known, 'and')}."
                    yield Mistake((*path, key), f"unknown key {key!r}.{advice}")
                elif not isinstance(value, str):
                    yield from _unknown_keys(value, known[key], *path, key)


def _with_key(problem: str, tables: dict[str, Any], plan_type: type) -> str:
    """Say which entry of a table is meant, where msgspec says only `$.things[...]`."""
    for name in re.findall(r"`\$\.(\w+)\[\.\.\.\]", problem):
        for key, entry in tables[name].items():
            try:
                msgspec.convert(tables | {name: {key: entry}}, plan_type)
            except msgspec.ValidationError as error:
                if str(error) == problem:
                    return problem.replace("[...]", f"[{key!r}]", 1)
    return problem


def _bad_value(problem: str) -> Mistake:
    """Reword msgspec's message, which ends in a path such as `$.rooms[3].title`."""
    message, _, where = problem.partition(" - at `$")
    steps = re.findall(r"\.(\w+)|\['(.*?)'\]|\[(\d+)\]", where)
    path = [int(index) if index else name or key for name, key, index in steps]
    message = message.replace("Object missing required field", "missing key")
    message = re.sub(r"`(.*?)`", lambda name: _TYPE_NAMES.get(name[1], repr(name[1])), message)
    key = next((f"{step}: " for step in reversed(path) if isinstance(step, str)), "")
    return Mistake(tuple(path), key + message[0].lower() + message[1:])


def _lines_of_keys(text: str) -> dict[Path, int]:
    """Find the line of each table and key, which tomllib does not keep."""
    lines: dict[Path, int] = {}
    last: dict[str, int] = {}  # the position of the latest table in each list
    table: Path = ()
    for number, row in enumerate(text.split("\n"), 1):
        if heading := re.match(rf"\s*(\[\[?)\s*({_KEY})\s*\]", row):
            name, *inner = _steps(heading[2])
            if heading[1] == "[[" and not inner:
                last[name] = last.get(name, -1) + 1
            table = (name, last[name], *inner) if name in last else (name, *inner)
            lines.setdefault(table, number)
        elif key := re.match(rf"\s*({_KEY})\s*=", row):
            lines.setdefault((*table, *_steps(key[1])), number)
    return lines


def _steps(key: str) -> list[str]:
    return [step.strip("\"'") for step in re.findall(_STEP, key)]
