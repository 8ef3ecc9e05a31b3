"""The commands for people who build worlds. Each imports what it needs, to keep `--help` quick."""

import sys
from pathlib import Path

from mudserver.common.command_line import NameOrFile
from mudserver.common.errors import UserError, printable
from mudserver.common.files import written_whole
from mudserver.common.shell import shell_word


def check(file: NameOrFile) -> None:
    """Report the mistakes in a world file, each with its line, and then try playing it.

    Args:
        file: A world file, the name of a built-in world, or your own game as module:name.
    """
    from mudserver.building.trial import try_game
    from mudserver.catalog import load_world

    world = load_world(file)
    try:
        tried = try_game(world)
    except UserError as fault:
        raise UserError(f"{file}: {fault}") from None
    print(printable(f"{file}: no mistakes in {world.name}."))
    print(tried, file=sys.stderr)


def map_(*, world: NameOrFile = "paperville") -> None:
    """Draw a world's rooms, a level at a time; ^ and v mark ways up and down, and # a lock.

    Args:
        world: A built-in world's name, or a world file.
    """
    from mudserver.catalog import load_world

    if not (rows := load_world(world).plan.draw()):
        raise UserError(f"{world} has no fixed map: each game lays out its own")
    print("\n".join(rows))


def generate(*, out: Path, rooms: int = 19, seed: int = 0, locks: int = 0) -> None:
    """Write a world file with its own rooms, weapons and monsters.

    Args:
        out: The file to write. It is never overwritten.
        rooms: How many rooms, from 2 to 100,000.
        seed: The same seed and size give the same world.
        locks: How many locked doors the quest must pass: up to 15, and two fewer than the rooms.
    """
    from mudserver.building import generator

    text = generator.as_toml(generator.generate(rooms, seed, locks))
    if out.exists():
        raise UserError(f"{out} exists: choose another name")
    with written_whole(out) as file:
        file.write(text.encode())
    command = f"mudserver --world {shell_word(str(out))}"
    print(f"Wrote {rooms:,} rooms. Play them with: {command}", file=sys.stderr)
