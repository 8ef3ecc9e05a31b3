"""Reading a TextWorld game's `.json`, and the `.z8` beside it."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from mudserver.common.errors import UserError, printable
from mudserver.game.world import WORLD_FORMAT
from mudserver.textworld import grounding
from mudserver.textworld.plan import DIRECTIONS, PLAYER, Action, Quest, TextWorldPlan, Thing, Way
from mudserver.textworld.story import require_sound

MAX_LOGIC = 500_000  # characters; TextWorld's own have 30,000, and its parser is slow


class _Variable(msgspec.Struct):
    name: str


class _Proposition(msgspec.Struct):
    name: Annotated[str, msgspec.Meta(pattern=r"^[\w/]+\Z")]
    arguments: Annotated[list[_Variable], msgspec.Meta(min_length=1)]


class _Condition(msgspec.Struct):
    preconditions: list[_Proposition]


class _Event(msgspec.Struct):
    condition: _Condition


class _Quest(msgspec.Struct):
    win_events: list[_Event]
    fail_events: list[_Event]
    reward: int
    optional: bool = False
    repeatable: bool = False


class _Entity(msgspec.Struct):
    type: str
    name: str | None = None
    desc: str | None = None


class _Knowledge(msgspec.Struct):
    logic: str


class _Game(msgspec.Struct):
    world: list[_Proposition]
    quests: list[_Quest]
    infos: list[tuple[str, _Entity]]
    KB: _Knowledge
    objective: str | None = None
    version: Literal[1] = 1


def load(path: Path, settings: Sequence[str]) -> TextWorldPlan:
    source = path.with_suffix(".json") if path.suffix.lower() == ".z8" else path
    if settings:
        raise UserError(f"--set {settings[0]}: a TextWorld game has no settings")
    if not source.is_file():
        raise UserError(f"{path} needs {source.name} beside it, as TextWorld writes it")
    try:
        game = msgspec.json.decode(source.read_bytes(), type=_Game)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise UserError(f"{source} is not a TextWorld game: {error}") from None
    story = b"" if source == path else require_sound(path)
    try:
        from textworld.logic import GameLogic
    except ImportError:
        advice = 'from a clone, run pip install ".[textworld]"'
        raise UserError(f"{path} needs the extra textworld: {advice}") from None
    try:
        if len(game.KB.logic) > MAX_LOGIC:
            raise UserError(f"its logic is over {MAX_LOGIC:,} characters, the limit")
        return _plan(game, GameLogic.parse(game.KB.logic), path.stem, story)
    except Exception as error:  # the parser's errors have no base, and the parts may not agree
        cause = f"it does not define {error}" if isinstance(error, KeyError) else str(error)
        raise UserError(f"{source} cannot be played: {' '.join(cause.split())[:200]}") from None


def _plan(game: _Game, logic: Any, name: str, story: bytes) -> TextWorldPlan:
    entities = dict(game.infos)
    words = _words(entities)

    def facts_of(propositions: list[_Proposition]) -> tuple[str, ...]:
        return tuple(
            " ".join((each.name, *(words[variable.name] for variable in each.arguments)))
            for each in propositions
        )

    def conditions(events: list[_Event]) -> tuple[tuple[str, ...], ...]:
        return tuple(facts_of(event.condition.preconditions) for event in events)

    things, members = {}, defaultdict(list)
    for key, entity in sorted(entities.items()):
        types = tuple(kind.name for kind in logic.types.get(entity.type).supertypes)
        things[words[key]] = Thing(printable(entity.name or ""), types, entity.desc or "")
        for kind in types:
            members[kind].append(words[key])
    facts = facts_of(game.world)
    if sum(f"at {PLAYER} {room}" in facts for room in members["r"]) != 1:
        raise UserError("its player must be in one room")
    rules = [rule for _, rule in sorted(logic.rules.items()) if rule.command_template]
    templates = {rule: grounding.template(logic, rule) for rule in rules}
    wordings = {each.form: each.wording for each in templates.values()}
    for each in templates.values():
        if each.wording != (other := wordings[each.form]):
            raise UserError(f"`{each.wording}` and `{other}` would be one command")
    acting = [rule for rule in rules if templates[rule].acts]
    titles = {word: thing.title for word, thing in things.items()}
    actions = tuple(grounding.actions(logic, acting, facts, members, titles))
    return TextWorldPlan(
        format=WORLD_FORMAT,
        game="textworld",
        name=name,
        objective=game.objective or "",
        things=things,
        ways=_ways(members["r"], facts, actions),
        facts=facts,
        actions=actions,
        templates=tuple(dict.fromkeys(templates.values())),
        quests=tuple(
            Quest(
                conditions(it.win_events),
                conditions(it.fail_events),
                it.reward,
                it.optional,
                it.repeatable,
            )
            for it in game.quests
        ),
        story=story,
    )


def _words(entities: dict[str, _Entity]) -> dict[str, str]:
    """Make each name one word. Where there is none, or it is shared, the id serves or is added."""
    words = {
        key: "_".join(re.findall(r"\w+", (entity.name or "").lower().replace("'", "")))
        for key, entity in entities.items()
    }
    uses = Counter([*words.values(), *DIRECTIONS])
    return {
        key: word if word and uses[word] == 1 else "_".join(re.findall(r"\w+", f"{word} {key}"))
        for key, word in words.items()
    }


def _ways(
    rooms: Sequence[str], facts: Sequence[str], actions: Sequence[Action]
) -> dict[str, tuple[Way, ...]]:
    def room_in(facts: Sequence[str]) -> str:
        return next(fact.split()[2] for fact in facts if fact.startswith(f"at {PLAYER} "))

    links = (fact.split()[1:] for fact in facts if fact.startswith("link "))
    doors = {(room, beyond): door for room, door, beyond in links}
    ways: dict[str, tuple[Way, ...]] = dict.fromkeys(rooms, ())
    for direction in DIRECTIONS:
        for action in actions:
            if action.command == f"go {direction}":
                room, beyond = room_in(action.needs), room_in(action.gives)
                ways[room] += (Way(direction, beyond, doors.get((room, beyond))),)
    return ways
