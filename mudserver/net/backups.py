"""The commands that back up and restore characters. Each imports what it needs, for `--help`."""

import os
import sys
from contextlib import closing, suppress
from itertools import count
from pathlib import Path

from mudserver.common.command_line import File
from mudserver.common.errors import UserError, printable
from mudserver.common.files import Changes
from mudserver.common.privacy import note_input


def backup(*, data: Path, out: Path) -> None:
    """Copy the registered characters into one file, even while the server runs.

    Args:
        data: The server's folder.
        out: The file to write. It is never overwritten.
    """
    from mudserver.net.database import NAME

    if out.exists():
        raise UserError(f"{out} exists: choose another name")
    (data / NAME).stat()
    note_input(data / NAME)
    with Changes() as changes, changes.draft(out) as draft:
        characters = _copy(data / NAME, draft)
    print(printable(f"Wrote {characters} to {out}."), file=sys.stderr)


def restore(file: File, /, *, data: Path) -> None:
    """Put a backup in the place of a stopped server's characters, which are kept beside it.

    Args:
        file: A backup, or a copy of characters.sqlite.
        data: The server's folder.
    """
    from mudserver.net.database import beside, claimed

    file.stat()
    with claimed(data) as path, Changes() as changes:
        note_input(path)
        with changes.draft(path) as draft:
            report = f"Restored {_copy(file, draft)}."
            if sys.platform != "win32":
                with suppress(PermissionError):  # root may restore for the server's own user
                    os.chown(draft, path.stat().st_uid, path.stat().st_gid)
        if path.stat().st_size:  # as they are, since they may be too damaged to read
            kept = next(it for n in count(1) if not (it := data / f"replaced-{n}.sqlite").exists())
            for ending in "", "-wal":
                if beside(path, ending).exists():
                    changes.write(beside(kept, ending), beside(path, ending).read_bytes())
            report += f" What was there is now {kept}."
        for ending in "-wal", "-shm":
            changes.delete(beside(path, ending))
    print(printable(report), file=sys.stderr)


def _copy(source: Path, draft: Path) -> str:
    """Make a sound copy that stands alone, and say how many characters it holds."""
    import sqlite3

    from mudserver.net import database

    with database.explained(f"cannot copy {source}"), closing(sqlite3.connect(draft)) as copy:
        with_log = database.beside(source, "-wal").exists() and not database.has_foreign_log(source)
        with closing(database.reader(source, with_log=with_log)) as db:
            database.checked_version(db, source)
            db.backup(copy)
        copy.execute("PRAGMA journal_mode = DELETE")
        copy.execute(f"PRAGMA application_id = {database.UNFOLLOWED}")
        if copy.execute("PRAGMA integrity_check").fetchall() != [("ok",)]:
            raise UserError(f"{source} is damaged: restore an earlier backup")
        (characters,) = copy.execute("SELECT count(*) FROM characters").fetchone()
    return f"{characters:,} character{'s' * (characters != 1)}"
