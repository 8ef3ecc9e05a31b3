"""The `wanderer` command."""

import secrets
import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from mudserver.common.command_line import reported_as
from mudserver.common.durations import seconds
from mudserver.common.version import VERSION
from mudserver.percepts import LogWriter, Percept

app = App(
    name="wanderer",
    help="A bot that plays Paperville and records its percepts.",
    version=VERSION,
    default_parameter=Parameter(negative=()),
)


@app.command
def run(
    *,
    duration: str,
    out: Path,
    host: str = "127.0.0.1",
    port: int = 4000,
    append: bool = False,
    policy: str | None = None,
    seed: int | None = None,
    name: str = "spock",
) -> None:
    """Play on a server, over telnet, at the server's pace.

    Args:
        duration: Game time to play, such as 90s, 10m or 24h.
        out: The log to write; gzipped if it ends in .gz. It is never overwritten.
        host: The server's address.
        port: The server's port.
        append: Add episodes to an existing log.
        policy: A policy's name, or module:name for your own. By default, the game's usual one.
        seed: Seeds the policy. By default a fresh one, which the log records.
        name: The name to play under.
    """
    from wanderer.remote import record

    record(
        host=host,
        port=port,
        duration=seconds(duration),
        out=out,
        append=append,
        policy=policy,
        seed=_or_fresh(seed),
        name=name,
    )


@app.command(name="simulate")
def simulate_(
    *,
    out: Path,
    world: str = "paperville",
    duration: str | None = None,
    percepts: int | None = None,
    games: int | None = None,
    append: bool = False,
    policy: str | None = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
) -> None:
    """Play in this process, without waiting. The same seed gives the same bytes.

    Args:
        out: The log to write; gzipped if it ends in .gz. It is never overwritten.
        world: paperville, wumpus or a world file.
        duration: Stop after this much game time, such as 90s, 10m or 24h.
        percepts: Stop after this many percepts.
        games: Stop after this many games, in a world whose games end.
        append: Add episodes to an existing log.
        policy: random (Paperville's default), brawler, hunter, explorer, or your own module:name.
        seed: Seeds the world and the policy. By default a fresh one, which the log records.
        settings: KEY=VALUE, to override a setting of the world, such as respawn=60. Repeatable.
    """
    from wanderer.simulate import simulate

    seed = _or_fresh(seed)
    batches = simulate(
        world,
        seed=seed,
        policy=policy,
        duration=None if duration is None else seconds(duration),
        percepts=percepts,
        games=games,
        settings=settings or (),
    )
    first = next(batches)  # so that a policy that cannot start leaves no file behind
    written = 0
    with LogWriter(out, append=append) as log:
        for batch in chain([first], batches):
            log.write(batch)
            written += list(map(type, batch)).count(Percept)
    print(f"Wrote {written:,} percepts to {out}, with --seed {seed}.", file=sys.stderr)


def _or_fresh(seed: int | None) -> int:
    # A fixed default would make every day the same day, which flatters any predictor.
    return secrets.randbelow(10**9) if seed is None else seed


def main() -> None:
    with reported_as("wanderer"):
        app()
