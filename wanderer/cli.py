"""The `wanderer` command."""

import gc
import os
import secrets
import sys
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from mudserver.common.command_line import File, Files, reported_as
from mudserver.common.durations import seconds
from mudserver.common.errors import UserError
from mudserver.common.version import VERSION
from mudserver.game.base import player_id
from mudserver.percepts import LogWriter
from wanderer.repeat import first_header, repeated
from wanderer.series import Series
from wanderer.simulate import Run, lineup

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
        want: For the planner, a pattern to bring about instead of a win, such as "E offer SELF".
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
    world: Annotated[list[str] | None, Parameter(consume_multiple=1)] = None,
    duration: str | None = None,
    percepts: int | None = None,
    games: int | None = None,
    moves: int | None = None,
    append: bool = False,
    policy: str | None = None,
    bot: list[str] | None = None,
    seed: int | None = None,
    settings: Annotated[list[str] | None, Parameter(name="--set")] = None,
    at: list[str] | None = None,
    want: Patterns = None,
    avoid: Patterns = None,
    learn: Files | None = None,
    repeat: File | None = None,
) -> None:
    """Play in this process, without waiting. The same seed gives the same bytes.

    Args:
        out: The log to write; gzipped if it ends in .gz. It is never overwritten. With several
            bots, it holds {name}, as in '{name}.jsonl'.
        world: paperville (the default), wumpus or any other world. Repeat it, or use wildcards,
            for a game in each, and round again until a limit.
        duration: Stop after this much game time, such as 90s, 10m or 24h.
        percepts: Stop after this many percepts.
        games: Stop after this many games. With no limit, each world is played once.
        moves: Cut each game short after this many commands from each bot.
        append: Add episodes to an existing log.
        policy: random (most games' default), brawler, hunter, explorer, planner, or module:name.
        bot: NAME=POLICY, in place of --policy. Repeat it for several bots in one world.
        seed: Seeds the world and the policy. By default a fresh one, which the log records.
        settings: KEY=VALUE, to override a setting of the world, such as respawn=60. Repeatable.
        at: TIME:KEY=VALUE, to do so unannounced in mid-run, such as 12h:respawn=60. Repeatable.
        want: For the planner, a pattern to bring about instead of a win, such as "E offer SELF".
        avoid: And one to keep from happening, such as "E die SELF". Repeatable.
        learn: A log for it to learn from first. Repeatable.
        repeat: Run again the simulation that began this log, from its header.
    """
    bots = [_name_and_policy(each) for each in bot or ()]
    if repeat:
        if any((duration, percepts, games, moves, seed is not None, settings, at, want, avoid)):
            raise UserError(
                "--repeat takes its options from the log: give only --world or --learn for files "
                "that have moved, and --world, --policy or --bot for code that you trust"
            )
        header, named = first_header(repeat), {policy, *(its for _, its in bots)}
        run = repeated(repeat, header, world or (), set(filter(None, named)), learn or ())
    else:
        series = Series(world or "paperville", settings or (), at or ())
        options = _given(want=want, avoid=avoid, learn=learn)
        limits = None if duration is None else seconds(duration), percepts, games, moves
        run = Run(series, lineup(policy, bots), options, _or_fresh(seed), *limits)
    names = [each.name for each in run.bots]
    if (bots or repeat) and "{name}" in str(out):
        _write(run, {name: Path(str(out).replace("{name}", name)) for name in names}, append)
    else:
        if repeat and len(names) > 1:
            names = [name for name in names if player_id(name) == header.player]
        if len(names) != 1:
            raise UserError('each bot writes a log of its own: give --out "{name}.jsonl"')
        _write(run, {names[0]: out}, append)


def _name_and_policy(bot: str) -> tuple[str, str]:
    name, _, policy = bot.partition("=")
    if not policy:
        raise UserError(f"--bot {bot}: write NAME=POLICY, such as ann=hunter")
    return name, policy


def _write(run: Run, paths: dict[str, Path], append: bool) -> None:
    batches = iter(run)
    first = next(batches)  # so that a policy that cannot start leaves no file behind
    if sys.stderr.isatty():
        from wanderer.progress import with_progress

        batches = with_progress(run, batches)
    with ExitStack() as closing:
        logs = {}
        with ExitStack() as undo:  # nor does one of several logs that cannot be opened
            for name, path in paths.items():
                is_new = not os.path.lexists(path)
                logs[name] = closing.enter_context(LogWriter(path, append=append))
                if is_new:
                    undo.callback(path.unlink)
                    undo.callback(logs[name].close)
            undo.pop_all()
        for each in chain([first], batches):
            for name, log in logs.items():
                log.write(each[name])
    for bot in run.bots:
        if bot.name in paths:
            wrote = f"Wrote {bot.percepts:,} percepts to {paths[bot.name]}"
            print(f"{wrote}, with --seed {run.seed}.", file=sys.stderr)


def _given(**options: object) -> dict[str, object]:
    return {name: value for name, value in options.items() if value}


def _or_fresh(seed: int | None) -> int:
    # A fixed default would make every day the same day, which flatters any predictor.
    return secrets.randbelow(10**9) if seed is None else seed


def main() -> None:
    gc.set_threshold(100_000)  # a planner makes many objects for each plan, and few cycles
    with reported_as("wanderer"):
        app()
