"""The `wanderer` command."""

import secrets
import sys
from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from mudserver.common.command_line import Files, NameOrFile, reported_as
from mudserver.common.durations import seconds
from mudserver.common.version import VERSION
from mudserver.percepts import LogWriter, Percept

app = App(
    name="wanderer",
    help="A bot that plays Paperville and records its percepts.",
    version=VERSION,
    default_parameter=Parameter(negative=()),
)
# A pattern may begin with a dash, as `- locked north` does.
Patterns = Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)]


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
    want: Patterns = None,
    avoid: Patterns = None,
    learn: Files | None = None,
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
        want: For the planner, a pattern to bring about, such as "E offer SELF". Repeatable.
        avoid: And one to keep from happening, such as "E die SELF". Repeatable.
        learn: A log for it to learn from first. Repeatable.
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
        options=_given(want=want, avoid=avoid, learn=learn),
    )


@app.command(name="simulate")
def simulate_(
    *,
    out: Path,
    world: NameOrFile = "paperville",
    duration: str | None = None,
    percepts: int | None = None,
    games: int | None = None,
    append: bool = False,
    policy: str | None = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    want: Patterns = None,
    avoid: Patterns = None,
    learn: Files | None = None,
) -> None:
    """Play in this process, without waiting. The same seed gives the same bytes.

    Args:
        out: The log to write; gzipped if it ends in .gz. It is never overwritten.
        world: paperville, wumpus or a world file.
        duration: Stop after this much game time, such as 90s, 10m or 24h.
        percepts: Stop after this many percepts.
        games: Stop after this many games, in a world whose games end.
        append: Add episodes to an existing log.
        policy: random (Paperville's default), brawler, hunter, explorer, planner, or module:name.
        seed: Seeds the world and the policy. By default a fresh one, which the log records.
        settings: KEY=VALUE, to override a setting of the world, such as respawn=60. Repeatable.
        want: For the planner, a pattern to bring about, such as "E offer SELF". Repeatable.
        avoid: And one to keep from happening, such as "E die SELF". Repeatable.
        learn: A log for it to learn from first. Repeatable.
    """
    from wanderer.policies import Player
    from wanderer.simulate import simulate

    seed, game_time = _or_fresh(seed), None if duration is None else seconds(duration)
    player = Player(policy, _given(want=want, avoid=avoid, learn=learn))
    batches = simulate(
        world,
        seed=seed,
        policy=player,
        duration=game_time,
        percepts=percepts,
        games=games,
        settings=settings or (),
    )
    first = next(batches)  # so that a policy that cannot start leaves no file behind
    if sys.stderr.isatty():
        from wanderer.progress import with_progress

        batches = with_progress(batches, player, game_time, percepts, games)
    written = 0
    with LogWriter(out, append=append) as log:
        for batch in chain([first], batches):
            log.write(batch)
            written += list(map(type, batch)).count(Percept)
    print(f"Wrote {written:,} percepts to {out}, with --seed {seed}.", file=sys.stderr)


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value}


def _or_fresh(seed: int | None) -> int:
    # A fixed default would make every day the same day, which flatters any predictor.
    return secrets.randbelow(10**9) if seed is None else seed


def main() -> None:
    with reported_as("wanderer"):
        app()
