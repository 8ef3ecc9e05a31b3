"""The driver that plays over telnet, at the server's pace, and can be left alone for days."""

import asyncio
import logging
import math
import os
import time
from contextlib import closing
from datetime import timedelta
from pathlib import Path

from msgspec.structs import replace
from rich.console import Console

from mudserver.common.errors import UserError
from mudserver.game.base import player_id
from mudserver.net.stopping import stop_requests
from mudserver.percepts import MICROS, Entry, Header, LogWriter
from wanderer.connection import Connection, Lost, Refused
from wanderer.intentions import Intentions
from wanderer.policies import Options, Player, Policy, players
from wanderer.policies.base import next_command, next_pause, policy_random
from wanderer.progress import progress_bar

START_SECONDS = 3.0  # for a server that was started at the same moment
FIRST_RETRY_SECONDS, LONGEST_RETRY_SECONDS = 0.1, 15.0
FLUSH_SECONDS = 0.25
LONGEST_PAUSE = 3600 * MICROS  # a longer one is asked for in parts
LATE = (
    "The bot is late: the game has gone on without it, as it does beside a player in real time. "
    "That time does not count toward --duration."
)


class Bot:
    """Plays one policy into one log, until its own pauses add up to `duration` game seconds."""

    def __init__(self, log: LogWriter, duration: float, player: Player, seed: int) -> None:
        self.played = self.percepts = self.episodes = 0
        self.late = 0  # the game time that went by without it, while it was connected
        self.duration = round(duration * MICROS)
        self._log = log
        self.player = player
        self._seed = seed
        self._random = policy_random(seed)
        self._policy: Policy
        self._intentions: Intentions
        self._due: int | None = None  # the server's time at the turn asked for, once that is known

    async def play(self, connection: Connection) -> None:
        """Alternate pauses and commands just as the simulator does, each in a turn of its own."""
        self._due = None
        await self._turn(connection, None, 0)
        while self.played < self.duration:
            policy = self._policy
            due = self.played + round(next_pause(policy) * MICROS)
            while self.played < (end := min(due, self.duration)):
                await self._turn(connection, None, min(end - self.played, LONGEST_PAUSE))
            if due < self.duration and policy is self._policy:
                command = next_command(policy)
                self._intentions.waiting.append(self.player.intention)
                await self._turn(connection, command, 0)

    async def _turn(self, connection: Connection, command: str | None, pause: int) -> None:
        if self._due is not None:
            self._due += pause
        connection.send(command, pause / MICROS)
        while not connection.has_turn:
            self._perceive(await connection.receive())
        if connection.keeps_turns:
            self._intentions.waiting.clear()  # every answer has come
        self.played += pause
        self._log.flush()  # the policy comes next, and may think for long

    def _perceive(self, entries: list[Entry]) -> None:
        for entry in entries:
            if isinstance(entry, Header):
                self._begin_episode(entry)
                continue
            self._log.write([self._intentions.marked(entry)])
            self.percepts += 1
            self._policy.perceive(entry)
            now = round(entry.t * MICROS)
            if self._due is not None:
                self.late += max(0, now - self._due)
            self._due = max(now, self._due or 0)

    def _begin_episode(self, header: Header) -> None:
        self._policy = self.player.begin(header, self._random)
        self._intentions = Intentions(header)
        self._log.write([self.player.signed(replace(header, turns=False), self._seed)])
        self.episodes += 1


def record(
    *,
    host: str,
    port: int,
    duration: float,
    out: str | os.PathLike[str],
    append: bool,
    policy: str | None,
    seed: int,
    name: str,
    options: Options | None = None,
) -> None:
    """Record `duration` game seconds of play, or until Ctrl-C or SIGTERM."""
    if not 0 < duration < math.inf:
        raise UserError("--duration must be more than 0")
    if not 0 < port < 65536:
        raise UserError("--port must be from 1 to 65535")
    player_id(name)
    (player,) = players([policy], options or {})
    logging.getLogger("telnetlib3").setLevel(logging.CRITICAL)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    existed = os.path.lexists(out)
    log = LogWriter(out, append=append)
    bot = Bot(log, duration, player, seed)
    try:
        with log:
            asyncio.run(_run(bot, log, console, host, port, name))
    finally:
        if not existed and not bot.episodes:
            Path(out).unlink(missing_ok=True)
    if bot.episodes:
        player.end()
        ending = "Recorded" if bot.played >= bot.duration else "Stopped early, with"
        console.print(f"{ending} {_status(bot)} in {out}")
    if bot.late >= MICROS:
        console.print(
            f"The bot was late for {_clock(bot.late)} more, in which it gave no commands."
        )


async def _run(bot: Bot, log: LogWriter, console: Console, host: str, port: int, name: str) -> None:
    with stop_requests() as stop:
        jobs = (
            _stay_connected(bot, console, host, port, name),
            _tend(bot, log, console),
            stop.wait(),
        )
        done, pending = await asyncio.wait(
            [asyncio.create_task(job) for job in jobs], return_when=asyncio.FIRST_COMPLETED
        )
        for task in pending:
            task.cancel()
        await asyncio.gather(*pending, return_exceptions=True)
        await asyncio.gather(*done)


async def _stay_connected(bot: Bot, console: Console, host: str, port: int, name: str) -> None:
    """Once the bot has been in the game, it never gives up."""
    give_up, delay = time.monotonic() + START_SECONDS, FIRST_RETRY_SECONDS
    while True:
        played = bot.played
        try:
            with closing(await Connection.open(host, port)) as connection:
                await connection.log_in(name)
                console.print(f"Playing as {name} on {host}:{port}")
                await bot.play(connection)
                return
        except Lost as lost:
            if bot.played > played:
                delay = FIRST_RETRY_SECONDS
            if bot.episodes:
                console.print(f"Not connected ({lost}); trying again in {delay:g} s")
            elif isinstance(lost, Refused):
                raise UserError(f"{host}:{port} did not let {name} in: {lost}") from None
            elif time.monotonic() > give_up:
                raise UserError(
                    f"cannot connect to {host}:{port}: {lost}. Is mudserver running there?"
                ) from None
        await asyncio.sleep(delay)
        if bot.episodes:
            delay = min(2 * delay, LONGEST_RETRY_SECONDS)


async def _tend(bot: Bot, log: LogWriter, console: Console) -> None:
    """Keep the log flushed and show progress: a bar on a terminal, else a line each twentieth."""
    bar = progress_bar(console)
    task, reported, warned = bar.add_task("", total=bot.duration, doing=""), 0, False
    with bar:
        while True:
            await asyncio.sleep(FLUSH_SECONDS)
            log.flush()
            if bot.late >= MICROS and not warned:
                warned = True
                console.print(LATE)
            doing = bot.player.intention
            bar.update(task, completed=bot.played, description=_status(bot), doing=doing)
            bar.refresh()
            if bar.disable and (twentieths := 20 * bot.played // bot.duration) > reported:
                reported = twentieths
                console.print(f"{5 * twentieths}%: {_status(bot)}{doing and f'; {doing}'}")


def _status(bot: Bot) -> str:
    return f"{bot.percepts:,} percepts over {_clock(bot.played)} of game time"


def _clock(micros: int) -> timedelta:
    return timedelta(seconds=micros // MICROS)
