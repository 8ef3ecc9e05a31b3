"""The characters' SQLite file, kept so that a copy of it can always be put back.

After a crash, SQLite replays the write-ahead log onto whatever file then has the database's name.
So the log is emptied as soon as it can be, and each commit bears a mark that names the state which
it follows. A log that does not follow the file is dropped.
"""

import asyncio
import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

import structlog

from mudserver.common.errors import UserError
from mudserver.net.limits import Allowance

NAME = "characters.sqlite"
SCHEMA_VERSION = 1
CHECKPOINT_RATE, CHECKPOINT_BURST = 2, 20  # each waits for the disk
BUSY_MILLISECONDS = 100

# A mark is two numbers below this: that of the state which it follows, and its own. It is kept as
# the `application_id` in the file's header, which can be read even where the rest is unsound.
STATES = 2**15
UNFOLLOWED = STATES - 1  # a backup's number, which no running server draws
MARK_BYTES = slice(68, 72)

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

log = structlog.get_logger()


class Database:
    def __init__(self, folder: Path) -> None:
        self._checkpoints = Allowance(CHECKPOINT_RATE, CHECKPOINT_BURST)
        self._late_checkpoint: asyncio.TimerHandle | None = None
        with ExitStack() as opened:
            path = opened.enter_context(claimed(folder))
            with explained(f"cannot open {path}"):
                if has_foreign_log(path):
                    log.warning("dropping the write-ahead log of a file that was replaced")
                    beside(path, "-wal").unlink()
                self._db = opened.enter_context(
                    closing(sqlite3.connect(path, timeout=BUSY_MILLISECONDS / 1000))
                )
                self._prepare(path)
            self._opened = opened.pop_all()

    def row(self, query: str, *values: str) -> tuple[str, ...] | None:
        found: tuple[str, ...] | None = self._db.execute(query, values).fetchone()
        return found

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        with self._db:
            self._db.execute("BEGIN IMMEDIATE")
            self._db.execute(f"PRAGMA application_id = {self._mark}")
            yield self._db
        if not self._late_checkpoint:
            self._checkpoint_soon()

    def close(self) -> None:
        if self._late_checkpoint:
            self._late_checkpoint.cancel()
        self._opened.close()

    def _prepare(self, path: Path) -> None:
        version = checked_version(self._db, path)
        # A commit then survives a kill without waiting for the disk, so it can precede each reply.
        self._db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        if version == 0:
            self._db.executescript(_SCHEMA)
        self._db.execute(_NAMES)
        self._mark = _mark_of(self._db)
        self._checkpoint()
        with suppress(sqlite3.Error), self.transaction():
            pass  # so that no later commit follows an unmarked file, or a backup

    def _checkpoint_soon(self) -> None:
        self._late_checkpoint = None
        if delay := self._checkpoints.spend():
            loop = asyncio.get_running_loop()
            self._late_checkpoint = loop.call_later(delay, self._checkpoint_soon)
        else:
            self._checkpoint()

    def _checkpoint(self) -> None:
        """Move the commits into the file, and empty the log. No reader is waited for."""
        self._db.execute("PRAGMA busy_timeout = 0")
        with suppress(sqlite3.Error):  # on a full disk they stay in the log, and are safe there
            is_blocked, *_ = self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
            if not is_blocked:
                own = 1 + secrets.randbelow(UNFOLLOWED - 1)
                self._mark = _mark_of(self._db) % STATES * STATES + own
        self._db.execute(f"PRAGMA busy_timeout = {BUSY_MILLISECONDS}")


@contextmanager
def claimed(folder: Path) -> Iterator[Path]:
    """Keep other servers from a folder, where each would hand out a character's things."""
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as held:
        with explained(f"cannot lock {folder}", busy=f"another server is using {folder}"):
            lock = held.enter_context(closing(sqlite3.connect(folder / "lock", timeout=0)))
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")  # it dies with us
        (folder / NAME).touch(mode=0o600)
        yield folder / NAME


def has_foreign_log(path: Path) -> bool:
    """Say whether the write-ahead log beside a file was left by another that had its name."""
    if not (beside(path, "-wal").exists() and path.stat().st_size):
        return False
    # The file closes last, since closing it drops SQLite's locks. Reading holds checkpoints off.
    with path.open("rb") as file, closing(reader(path, with_log=True)) as db:
        db.execute("BEGIN")
        logged = _mark_of(db)
        own = int.from_bytes(file.read(MARK_BYTES.stop)[MARK_BYTES], signed=True)
    return logged != own and logged // STATES != own % STATES


def reader(path: Path, *, with_log: bool) -> sqlite3.Connection:
    how = "mode=ro" if with_log else "immutable=1"
    return sqlite3.connect(f"{path.resolve().as_uri()}?{how}", uri=True)


def beside(path: Path, ending: str) -> Path:
    """Name one of a database's other files, which lie where a link to it leads."""
    return Path(f"{path.resolve()}{ending}")


def checked_version(db: sqlite3.Connection, path: Path) -> int:
    version: int = db.execute("PRAGMA user_version").fetchone()[0]
    if version > SCHEMA_VERSION:
        raise UserError(
            f"{path} has schema version {version}, newer than {SCHEMA_VERSION}: upgrade Paperville"
        )
    return version


@contextmanager
def explained(failure: str, busy: str = "") -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        is_busy = error.sqlite_errorcode == sqlite3.SQLITE_BUSY
        raise UserError(busy if busy and is_busy else f"{failure}: {error}") from None


def _mark_of(db: sqlite3.Connection) -> int:
    mark: int = db.execute("PRAGMA application_id").fetchone()[0]
    return mark
