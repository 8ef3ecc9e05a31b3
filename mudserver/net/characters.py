"""Registered characters: their passwords and progress, in SQLite."""

import asyncio
import sqlite3
import time
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import argon2
import msgspec

from mudserver.common.errors import UserError
from mudserver.game.base import Progress
from mudserver.net.limits import Allowance

SCHEMA_VERSION = 1
LOCKOUT_SECONDS = 300
CHECKPOINT_RATE, CHECKPOINT_BURST = 2, 20  # each waits for the disk

_SCHEMA = f"""
BEGIN;
CREATE TABLE characters (player TEXT PRIMARY KEY, password_hash TEXT NOT NULL);
CREATE TABLE progress (
    player TEXT REFERENCES characters,
    world TEXT,
    json TEXT NOT NULL,
    PRIMARY KEY (player, world)
);
PRAGMA user_version = {SCHEMA_VERSION};
COMMIT;
"""
# The first release had no such table and ignores it, so the version stands.
_NAMES = "CREATE TABLE IF NOT EXISTS names (player TEXT PRIMARY KEY, name TEXT NOT NULL)"


class Characters:
    """One server's store. A character has one password, and its own progress in each world."""

    def __init__(self, folder: Path, world: str) -> None:
        self._world = world
        self._hasher = argon2.PasswordHasher()
        # One at a time, since each hash takes 64 MiB.
        self._hashing = ThreadPoolExecutor(1)
        self._checkpoints = Allowance(CHECKPOINT_RATE, CHECKPOINT_BURST)
        self._late_checkpoint: asyncio.TimerHandle | None = None
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = folder / "characters.sqlite"
        path.touch(mode=0o600)
        with ExitStack() as opened:
            try:
                # Two servers would each hand out a character's things. A lock dies with its owner.
                lock = opened.enter_context(closing(sqlite3.connect(folder / "lock", timeout=0)))
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
                self._db = opened.enter_context(closing(sqlite3.connect(path, timeout=0.1)))
                self._prepare(path)
            except sqlite3.Error as error:
                if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
                    raise UserError(f"another server is using {folder}") from None
                raise UserError(f"cannot open {path}: {error}") from None
            self._opened = opened.pop_all()

    def _prepare(self, path: Path) -> None:
        (version,) = self._db.execute("PRAGMA user_version").fetchone()
        if version > SCHEMA_VERSION:
            raise UserError(
                f"{path} has schema version {version}, newer than {SCHEMA_VERSION}: "
                "upgrade Paperville"
            )
        # A commit then survives a kill without waiting for the disk, so it can precede each reply.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if version == 0:
            self._db.executescript(_SCHEMA)
        self._db.execute(_NAMES)
        self._checkpoint()

    def _checkpoint(self) -> None:
        """Move commits from the write-ahead log into the file, so that a copy of it is a backup."""
        if self._late_checkpoint:
            return
        if delay := self._checkpoints.spend():
            self._late_checkpoint = asyncio.get_running_loop().call_later(
                delay, self._checkpoint_late
            )
            return
        with suppress(sqlite3.Error):  # on a full disk they stay in the log, and are safe there
            self._db.execute("PRAGMA wal_checkpoint(PASSIVE)")

    def _checkpoint_late(self) -> None:
        self._late_checkpoint = None
        self._checkpoint()

    def close(self) -> None:
        self._hashing.shutdown(cancel_futures=True)
        if self._late_checkpoint:
            self._late_checkpoint.cancel()
        self._opened.close()

    def __contains__(self, player: str) -> bool:
        return self._password_hash(player) is not None

    async def register(self, player: str, name: str, password: str) -> None:
        hashed = await asyncio.wrap_future(
            self._hashing.submit(self._hasher.hash, _normal(password))
        )
        with self._db:
            self._db.execute("REPLACE INTO characters VALUES (?, ?)", (player, hashed))
            self._db.execute("REPLACE INTO names VALUES (?, ?)", (player, name))
        self._checkpoint()

    def spelling(self, player: str, typed: str) -> str:
        """Return a name as it was registered. One that has no spelling yet takes this one."""
        if row := self._db.execute("SELECT name FROM names WHERE player = ?", (player,)).fetchone():
            return str(row[0])
        with suppress(sqlite3.Error), self._db:
            self._db.execute("INSERT INTO names VALUES (?, ?)", (player, typed))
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
        row = self._db.execute(query, (player, self._world)).fetchone()
        return msgspec.json.decode(row[0], type=Progress) if row else None

    def save(self, progress: dict[str, bytes]) -> None:
        """Store each player's JSON in one transaction, so that no item is ever in two hands."""
        rows = [(player, self._world, json.decode()) for player, json in progress.items()]
        with self._db:
            self._db.executemany("REPLACE INTO progress VALUES (?, ?, ?)", rows)
        self._checkpoint()

    def _password_hash(self, player: str) -> str | None:
        query = "SELECT password_hash FROM characters WHERE player = ?"
        row = self._db.execute(query, (player,)).fetchone()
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
