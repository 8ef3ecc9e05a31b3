"""A world's parts, with their settings filled in and their text parsed."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from mudserver.common.errors import UserError
from mudserver.game.commands import did_you_mean
from mudserver.game.rules.tables import Command, Part, Thing
from mudserver.game.world import Mistake, Path
from mudserver.rules.parser import Passage, parse_facts, parse_rule, passages
from mudserver.rules.rule import Rule, Words

_SETTING = re.compile(r"\$([A-Za-z_]\w*)")


class Origin(NamedTuple):
    """Where something is written."""

    path: Path
    quote: str = ""
    part: str = ""  # the name of an included file

    def mistake(self, message: str) -> Mistake:
        if not self.part:
            return Mistake(self.path, message, self.quote)
        place = f"`{self.quote}`" if self.quote else ".".join(map(str, self.path))
        return Mistake(("include",), f"in {self.part}, at {place}: {message}")


class Written(NamedTuple):
    rule: Rule
    passage: Passage
    origin: Origin


class Source:
    """The last part is the world's own, and overrides the entries of those that it includes."""

    def __init__(self, parts: Sequence[Part], goals: str) -> None:
        self.mistakes: list[Mistake] = []
        self.facts: dict[Words, Origin] = {}
        self.goals: dict[Words, Origin] = {}
        self.rules: list[Written] = []
        self.senses: list[Written] = []
        self.hidden: dict[str, Origin] = {}
        self.things: dict[str, Thing] = {}
        self.commands: dict[Words, tuple[Command, Origin]] = {}
        self.descriptions: dict[Words, tuple[str, Origin]] = {}
        self._settings = {key: it for part in parts for key, it in part.settings.items()}
        self._used: set[str] = set()
        # A world's own refusals come first, so that they may stand in for those that it includes.
        for part in reversed(parts):
            self._read(part, "" if part is parts[-1] else part.name)
        self._read_facts(goals, Origin(("goals",)), self.goals)
        for key in [key for key in parts[-1].settings if key not in self._used]:
            problem = f"nothing uses the setting ${key}.{did_you_mean(key, self._used)}"
            self.mistakes.append(Mistake(("settings", key), problem))

    def _read(self, part: Part, name: str) -> None:
        self._read_facts(part.facts, Origin(("facts",), part=name), self.facts)
        self.rules += self._written(part.rules, Origin(("rules",), part=name), True)
        self.senses += self._written(part.senses, Origin(("senses",), part=name), False)
        self.hidden |= dict.fromkeys(part.hidden, Origin(("hidden",), part=name))
        for word, thing in part.things.items():
            self.things.setdefault(word, thing)
            self._read_facts(
                thing.facts, Origin(("things", word, "is"), part=name), self.facts, word
            )
        for usage, command in part.usages.items():
            origin = Origin(("commands", usage), part=name)
            self.commands.setdefault(tuple(usage.split()), (command, origin))
        for pattern, text in part.descriptions.items():
            origin = Origin(("descriptions", pattern), part=name)
            with self._noting(origin):
                for fact in parse_facts(self._filled(pattern)):
                    self.descriptions.setdefault(fact, (self._filled(text), origin))

    def _read_facts(
        self, text: str, origin: Origin, facts: dict[Words, Origin], *subject: str
    ) -> None:
        for line in text.splitlines():
            with self._noting(here := origin._replace(quote=line.strip())):
                facts |= {
                    (name, *subject, *rest): here for name, *rest in parse_facts(self._filled(line))
                }

    def _written(self, page: str, origin: Origin, needs_then: bool) -> Iterator[Written]:
        for text, first_line, prose, onlookers in passages(page):
            with self._noting(here := origin._replace(quote=first_line)):
                passage = Passage(
                    self._filled(text), first_line, *map(self._filled, (prose, onlookers))
                )
                if not text:
                    raise UserError("this prose has no rule above it")
                yield Written(parse_rule(passage.text, needs_then), passage, here)

    def _filled(self, text: str) -> str:
        def value(found: re.Match[str]) -> str:
            if (key := found[1]) not in self._settings:
                raise UserError(f"there is no setting {key}.{did_you_mean(key, self._settings)}")
            self._used.add(key)
            setting = self._settings[key]
            return (
                f"{setting:f}".rstrip("0").rstrip(".") if type(setting) is float else str(setting)
            )

        return _SETTING.sub(value, text)

    @contextmanager
    def _noting(self, origin: Origin) -> Iterator[None]:
        try:
            yield
        except UserError as error:
            self.mistakes.append(origin.mistake(str(error)))
