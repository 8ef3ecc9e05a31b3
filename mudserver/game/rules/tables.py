"""What a file of rules holds, whether it is a world or a part that worlds include."""

from collections.abc import Iterable

from msgspec import field

from mudserver.game.world import Mistake, Table

Setting = str | int | float


class Thing(Table, frozen=True, omit_defaults=True):
    """A room, a creature or an item; or a kind, whose prose serves all that are made of it."""

    facts: str = field(default="", name="is")  # each with this thing as its first argument
    title: str = ""
    description: str = ""
    aliases: tuple[str, ...] = ()  # other words that a player may call it by


class Command(Table, frozen=True, omit_defaults=True):
    help: str = ""
    aliases: tuple[str, ...] = ()
    refusal: str = ""  # read where no rule fires
    button: bool = True


class Part(Table, frozen=True, kw_only=True, omit_defaults=True):
    name: str = ""
    facts: str = ""
    rules: str = ""
    senses: str = ""
    hidden: tuple[str, ...] = ()
    things: dict[str, Thing] = field(default_factory=dict)
    usages: dict[str, Command] = field(default_factory=dict, name="commands")
    descriptions: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Setting] = field(default_factory=dict)

    def mistakes(self) -> Iterable[Mistake]:
        return ()  # they are found in the world that includes it
