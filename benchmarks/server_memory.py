"""The server's memory over a game week, with players coming and going."""

import asyncio
from collections.abc import Iterator
from itertools import count
from random import Random

import psutil

from benchmarks.measure import REPORTED_SEED, SCRATCH
from benchmarks.rows import Row
from benchmarks.server_process import ServerProcess
from mudserver.percepts import read_log

SPEED, DAY, PLAYERS = 15_000, 86_400, 8
COMMANDS = (
    *("north", "east", "south", "west", "get all", "drop all", "equip sword", "attack goblin"),
    *("flee", "rest", "look", "map", "who", "score", "percepts on"),
)


async def visit(port: int, number: int, random: Random) -> None:
    """Play under a new name, with new words, and then quit or hang up."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    reading = asyncio.create_task(reader.read())
    writer.write(b"\xff\xfd\xc9" * (number % 2) + f"guest{number}\r\n".encode())  # GMCP for half
    for command in *random.choices(COMMANDS, k=20), f"say I am number {number}":
        await asyncio.sleep(0.005)
        writer.write(f"{command}\r\n".encode())
    if number % 3:
        writer.write(b"quit\r\n")
        await reading
    reading.cancel()
    writer.close()


async def week(server: ServerProcess) -> tuple[list[float], int]:
    numbers, random = count(), Random(REPORTED_SEED)

    async def come_and_go() -> None:
        while True:
            await visit(server.port, next(numbers), random)

    players = [asyncio.create_task(come_and_go()) for _ in range(PLAYERS)]
    process, evenings = psutil.Process(server.process.pid), []
    for _ in range(7):
        await asyncio.sleep(DAY / SPEED)
        evenings.append(process.memory_info().rss / 2**20)
    await asyncio.sleep(0.3)  # so that the last recording ends after the week does
    assert not any(player.done() for player in players)
    return evenings, next(numbers)


def rows() -> Iterator[Row]:
    options = "--speed", SPEED, "--seed", REPORTED_SEED, "--record", SCRATCH / "week"
    with ServerProcess(*options, "--data", SCRATCH / "week-data") as server:
        evenings, visits = asyncio.run(week(server))
    latest = max((SCRATCH / "week").iterdir(), key=lambda path: path.stat().st_mtime)
    yield Row("Days that passed", list(read_log(latest))[-1].t / DAY, at_least=7)
    yield Row("Visits", visits)
    yield Row("Server memory after day 2", evenings[1], "MiB")
    yield Row("Growth from day 2 to day 7", evenings[6] - evenings[1], "MiB", at_most=2)
