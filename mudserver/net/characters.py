"""Registered characters: their passwords and progress, in SQLite."""

import asyncio
import sqlite3
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import argon2
import msgspec

from mudserver.game.base import Progress
from mudserver.net.database import Database

LOCKOUT_SECONDS = 300


class Characters:
    """One server's store. A character has one password, and its own progress in each world."""

    def __init__(self, folder: Path, world: str) -> None:
        self._world = world
        self._hasher = argon2.PasswordHasher()
        # One at a time, since each hash takes 64 MiB.
        self._hashing = ThreadPoolExecutor(1)
        self._db = Database(folder)

    def close(self) -> None:
        self._hashing.shutdown(cancel_futures=True)
        self._db.close()

    def __contains__(self, player: str) -> bool:
        return self._password_hash(player) is not None

    async def register(self, player: str, name: str, password: str) -> None:
        hashed = await asyncio.wrap_future(
            self._hashing.submit(self._hasher.hash, _normal(password))
        )
        with self._db.transaction() as db:
            db.execute("REPLACE INTO characters VALUES (?, ?)", (player, hashed))
            db.execute("REPLACE INTO names VALUES (?, ?)", (player, name))

    def spelling(self, player: str, typed: str) -> str:
        """Return a name as it was registered. One that has no spelling yet takes this one."""
        if row := self._db.row("SELECT name FROM names WHERE player = ?", player):
            return row[0]
        with suppress(sqlite3.Error), self._db.transaction() as db:
            db.execute("INSERT INTO names VALUES (?, ?)", (player, typed))
        return typed

    async def has_password(self, player: str, password: str) -> bool:
        hashed = self._password_hash(player) or ""
        try:
            return await asyncio.wrap_future(
                self._hashing.submit(self._hasher.verify, hashed, _normal(password))
            )
        except argon2.exceptions.VerifyMismatchError:
            return False

    def load(self, player: str) -> Progress | None:
        query = "SELECT json FROM progress WHERE player = ? AND world = ?"
        row = self._db.row(query, player, self._world)
        return msgspec.json.decode(row[0], type=Progress) if row else None

    def save(self, progress: dict[str, bytes]) -> None:
        """Store each player's JSON in one transaction, so that no item is ever in two hands."""
        rows = [(player, self._world, json.decode()) for player, json in progress.items()]
        with self._db.transaction() as db:
            db.executemany("REPLACE INTO progress VALUES (?, ?, ?)", rows)

    def _password_hash(self, player: str) -> str | None:
        query = "SELECT password_hash FROM characters WHERE player = ?"
        row = self._db.row(query, player)
        return row[0] if row else None


def _normal(password: str) -> str:
    """Keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password)


class Attempts:
    """Counts recent passwords tried for each name from each address."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._recent: dict[tuple[str, str], tuple[int, float]] = {}  # oldest first

    def admit(self, address: str, player: str) -> bool:
        """Count an attempt before it is checked, so that many connections gain nothing."""
        now = time.monotonic()
        while self._recent and self._recent[oldest := next(iter(self._recent))][1] <= now:
            del self._recent[oldest]
        count, lapse = self._recent.get((address, player), (0, now + LOCKOUT_SECONDS))
        self._recent[address, player] = count + 1, lapse
        return count < self._limit

    def clear(self, address: str, player: str) -> None:
        self._recent.pop((address, player), None)
