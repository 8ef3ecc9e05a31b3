"""What a command costs the server, beside a telnetlib3 server that only echoes lines."""

import asyncio
import statistics
import sys
import time
from collections.abc import Iterator
from itertools import cycle, islice

import psutil

from benchmarks.measure import REPORTED_SEED
from benchmarks.rows import Peer, Row
from benchmarks.server_process import ServerProcess, routes
from mudserver.game.chart import OPPOSITE

PLAYERS, COMMANDS, REPEATS = 50, 200, 3
ECHO_SERVER = """
import asyncio, sys, telnetlib3

async def echo(reader, writer):
    while line := await reader.readline():
        writer.write(line)

async def main():
    server = await telnetlib3.create_server("127.0.0.1", 0, shell=echo, connect_maxwait=0.1)
    print(f"serving telnet://127.0.0.1:{server.sockets[0].getsockname()[1]}", file=sys.stderr)
    await asyncio.Future()

asyncio.run(main())
"""
# Agree to window size and prompt marks, as a real client does, and so get colour.
NEGOTIATION = b"\xff\xfb\x1f\xff\xfd\x19"


class Player:
    async def connect(self, port: int, first: bytes) -> None:
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", port, limit=1 << 24)
        self.writer.write(first)

    async def type(self, commands: list[str], reply: bytes) -> None:
        for command in commands:
            self.writer.write(f"{command}\r\n".encode())
            await self.reader.readuntil(reply)


async def cpu_a_command(
    server: ServerProcess, players: list[Player], scripts: list[list[str]], reply: bytes
) -> float:
    """Each player sends a command and awaits its reply, one at a time, so nothing is batched."""
    process = psutil.Process(server.process.pid)
    before = sum(process.cpu_times()[:2])
    for commands in zip(*(islice(cycle(script), COMMANDS) for script in scripts), strict=True):
        for player, command in zip(players, commands, strict=True):
            await player.type([command], reply)
    return (sum(process.cpu_times()[:2]) - before) / (PLAYERS * COMMANDS)


async def costs(echo: ServerProcess, mud: ServerProcess) -> list[float]:
    ways = list(islice(cycle([way for way in routes("paperville") if way]), PLAYERS))
    echoers, players = [Player() for _ in ways], [Player() for _ in ways]
    for number, (echoer, player, way) in enumerate(zip(echoers, players, ways, strict=True)):
        await echoer.connect(echo.port, b"")
        await player.connect(mud.port, NEGOTIATION)
        await player.type([f"player{number}", *way], b"Exits")
    there_and_back = [[OPPOSITE[way[-1]], way[-1]] for way in ways]
    runs = [
        (
            await cpu_a_command(echo, echoers, [["look"]] * PLAYERS, b"look"),
            await cpu_a_command(mud, players, [["look"]] * PLAYERS, b"Exits"),
            await cpu_a_command(mud, players, there_and_back, b"Exits"),
        )
        for _ in range(REPEATS)
    ]
    return [statistics.median(column) for column in zip(*runs, strict=True)]


async def first_prompt(port: int) -> float:
    began, player = time.perf_counter(), Player()
    await player.connect(port, b"")
    await player.reader.readuntil(b"name?")
    return time.perf_counter() - began


def rows() -> Iterator[Row]:
    began = time.perf_counter()
    # A slow clock keeps monsters from blocking the moves that are being timed.
    options = "--seed", REPORTED_SEED, "--speed", 0.001, "--limit.command-burst", 10_000
    with ServerProcess(*options, "--web-port", 0) as mud:
        yield Row("Start", time.perf_counter() - began, "s")
        idle = psutil.Process(mud.process.pid).memory_info().rss / 2**20
        yield Row("Idle memory", idle, "MiB", at_most=60)
        wait = asyncio.run(first_prompt(mud.port))
        yield Row("First prompt, with no negotiation", wait, "s", at_most=0.15)
        with ServerProcess(command=(sys.executable, "-c", ECHO_SERVER)) as echo:
            line, look, move = asyncio.run(costs(echo, mud))
    peer = Peer("telnetlib3's line echo", line * 1e6)
    yield Row("CPU for `look`, with 50 players", look * 1e6, "µs", at_most=3, peer=peer)
    yield Row("CPU for a move", move * 1e6, "µs", at_most=8, peer=peer)
