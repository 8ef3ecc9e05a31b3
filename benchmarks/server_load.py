"""Thousands of players in a generated world, while other clients stall, flood and reset."""

import asyncio
import gc
import socket
import statistics
import struct
import time
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from random import Random

import psutil

from benchmarks.measure import REPORTED_SEED, SCRATCH, cost
from benchmarks.rows import Row
from benchmarks.server_process import ServerProcess, routes
from mudserver.net.server import allow_open_files

PLAYERS, CROWD, PAUSE, ACTIONS = 1000, 10_000, 2.0, 12
COMMANDS = "look", "say hello", "go north", "go east", "go south", "go west"
RESET = None
MISBEHAVIOUR = (  # what each pest sends, before it stops reading
    b"help\r\n" * 500,
    b"look\r\n" * 20_000,
    RESET,
    b"x" * 200_000,
    b"\xff\xf1" * 100_000,
    RESET,
    b"look\r\n" * 1500,
)


class Player(asyncio.Protocol):
    """Reads `percepts json`, and times each command until its own attempt comes back."""

    def __init__(self, name: str, keeps_log: bool) -> None:
        self.name = name
        self.closed = asyncio.Event()
        self._log = bytearray() if keeps_log else None
        self._awaited = self._tail = b""
        self._reply: asyncio.Future[float] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        self.transport = transport

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()

    def data_received(self, data: bytes) -> None:
        if self._log is not None:
            self._log += data
        if self._reply and self._awaited in self._tail + data:
            self._reply.set_result(time.perf_counter())
            self._reply = None
        self._tail = data[-len(self._awaited) :]

    async def ask(self, *lines: str) -> float:
        """Return the seconds until the last of these commands is answered."""
        verb = lines[-1].split()[0]
        self._awaited = f'"A","name":"{verb}","args":["{self.name}86"'.encode()
        self._reply, self._tail = asyncio.get_running_loop().create_future(), b""
        began = time.perf_counter()
        self.transport.write("".join(f"{line}\r\n" for line in lines).encode())
        return await asyncio.wait_for(self._reply, 30) - began

    async def wander(self, random: Random) -> list[float]:
        began, replies = time.monotonic() + random.uniform(0, PAUSE), []
        for step in range(ACTIONS):
            await asyncio.sleep(began + step * PAUSE - time.monotonic())
            replies.append(await self.ask(random.choice(COMMANDS)))
        return replies

    def has_every_percept(self, record: Path) -> bool:
        """Compare all that came from its first command on with the server's own record."""
        (path,) = record.glob(f"{self.name}86-*")
        logs = self._log.replace(b"\r", b""), path.read_bytes()
        received, recorded = (
            log[log.index(b'"look","args":["' + self.name.encode()) :] for log in logs
        )
        return received == recorded


async def misbehave(port: int) -> None:
    """Five times a second, another client stalls, floods or resets."""
    kept_open = []
    for number, data in enumerate(cycle(MISBEHAVIOUR)):
        _, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.transport.pause_reading()
        writer.write(f"pest{number}\r\n".encode() + (data or b"look\r\n" * 20))
        await asyncio.sleep(0.2)
        kept_open.append(writer)
        if data is RESET:
            linger = socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0)
            writer.get_extra_info("socket").setsockopt(*linger)
            writer.transport.abort()


async def load(
    what: str, server: ServerProcess, count: int, ways: list[list[str]], record: Path | None = None
) -> list[Row]:
    loop, random, players = asyncio.get_running_loop(), Random(REPORTED_SEED), []
    for number in range(count):
        players.append(player := Player(f"player{number}x", keeps_log=record is not None))
        await loop.create_connection(lambda: players[-1], "127.0.0.1", server.port)
        await player.ask(player.name, *ways[number % len(ways)], "percepts json", "look")
    gc.freeze()  # so that this process's own pauses are not counted as the server's
    process = psutil.Process(server.process.pid)
    process.cpu_percent()
    pests = asyncio.create_task(misbehave(server.port))
    timings = await asyncio.gather(*(player.wander(random) for player in players))
    assert not pests.done(), pests.exception()
    pests.cancel()
    centiles = statistics.quantiles((reply * 1000 for each in timings for reply in each), n=100)
    rows = [
        Row(f"{what}: median reply", centiles[49], "ms"),
        Row(f"{what}: 99th percentile", centiles[98], "ms", at_most=50),
        Row(f"{what}: slowest reply", max(map(max, timings)) * 1000, "ms"),
        Row(f"{what}: CPU", process.cpu_percent(), "% of a core"),
        Row(f"{what}: memory", process.memory_info().rss / 2**20, "MiB"),
    ]
    if record:
        for player in players:
            player.transport.write(b"quit\r\n")
            await player.closed.wait()
        short = sum(not player.has_every_percept(record) for player in players)
        rows.append(Row(f"{what}: players who lost a percept", short, at_most=0))
    return rows


def generated(rooms: int) -> Path:
    world = SCRATCH / f"load{rooms}.toml"
    cost("mudserver", "generate", "--rooms", rooms, "--seed", REPORTED_SEED, "--out", world)
    return world


def crowd() -> list[Row]:
    world, limit = generated(CROWD // 2), ("--limit.connections", 2 * CROWD)
    with ServerProcess("--world", world, "--seed", REPORTED_SEED, *limit) as server:
        return asyncio.run(load(f"{CROWD:,} players, two a room", server, CROWD, routes(world)))


def rows() -> Iterator[Row]:
    allow_open_files(2 * CROWD)
    world, record = generated(PLAYERS // 2), SCRATCH / "load"
    options = "--world", world, "--seed", REPORTED_SEED
    with ServerProcess(*options, "--record", record) as server:
        what = f"{PLAYERS:,} players, two a room"
        yield from asyncio.run(load(what, server, PLAYERS, routes(world), record))
    with ServerProcess(*options) as server:
        yield from asyncio.run(load("Left where they arrive", server, PLAYERS, [[]]))
    yield from crowd()
