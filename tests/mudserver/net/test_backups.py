"""A backup comes back as it was made, whatever a crash has left beside the database."""

import asyncio
import shutil
import sqlite3
from contextlib import closing

import pytest

from benchmarks.server_process import ServerProcess
from mudserver.common.errors import UserError
from mudserver.net.backups import backup, restore
from mudserver.net.characters import Characters
from tests.mudserver.net.harness import PASSWORD, Client
from tests.support import ROOT, run

FILE = "characters.sqlite"
STEP = b'{"step":%d}'


def saved_in(folder):
    with closing(Characters(folder, "a")) as store:
        found = store.load("ann86")["step"]
    with closing(sqlite3.connect(folder / FILE)) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
    return found


@pytest.fixture
def crashed(tmp_path):
    """What a busy server leaves when it is killed, and beside that a copy from its first save."""

    async def play():
        with closing(Characters(tmp_path / "live", "a")) as store:
            store.save({"ann86": STEP % 0})
            shutil.copy(tmp_path / "live" / FILE, tmp_path / "copy")
            for step in range(1, 100):
                store.save({"ann86": STEP % step, f"other{step}": b" " * 999})
            return shutil.copytree(tmp_path / "live", tmp_path / "crashed")

    folder = asyncio.run(play())
    assert (folder / f"{FILE}-wal").stat().st_size
    return folder


def test_a_crash_loses_nothing(crashed):
    assert saved_in(crashed) == 99


def test_a_copy_put_back_by_hand_gets_nothing_from_a_stale_log(crashed, tmp_path):
    shutil.copy(tmp_path / "copy", crashed / FILE)
    backup(data=crashed, out=tmp_path / "backup")
    assert saved_in(crashed) == 0
    restore(tmp_path / "backup", data=tmp_path / "new")
    assert saved_in(tmp_path / "new") == 0


def test_a_restore_keeps_what_it_replaces(crashed, tmp_path):
    restore(tmp_path / "copy", data=crashed)
    assert saved_in(crashed) == 0
    restore(crashed / "replaced-1.sqlite", data=crashed)
    assert saved_in(crashed) == 99


def test_a_log_that_an_earlier_release_left_is_replayed(tmp_path):
    (live := tmp_path / "live").mkdir()
    shutil.copy(ROOT / "tests/released/0.2.0" / FILE, live)
    with closing(sqlite3.connect(live / FILE)) as db:
        db.execute("PRAGMA journal_mode = WAL")
        db.execute("INSERT INTO progress VALUES ('ann86', 'a', ?)", [STEP % 7])
        db.commit()
        shutil.copytree(live, tmp_path / "crashed")
    assert saved_in(tmp_path / "crashed") == 7


@pytest.mark.parametrize(
    "damage",
    [lambda it: b"", lambda it: b"text", lambda it: it[:9000], lambda it: it[:4096].ljust(len(it))],
    ids=["empty", "no database", "cut", "overwritten"],
)
def test_a_bad_backup_is_refused(crashed, tmp_path, damage):
    (copy := tmp_path / "copy").write_bytes(damage(copy.read_bytes()))
    with pytest.raises(UserError, match="copy"):
        restore(copy, data=crashed)
    assert saved_in(crashed) == 99


def test_back_up_play_kill_and_restore(tmp_path):
    data, out = tmp_path / "data", tmp_path / "backup"
    with ServerProcess("--data", data) as server:
        ann = Client(server.port).enter("ann").register()
        ann.ask("get sword")
        assert "1 character" in run("mudserver", "backup", "--data", data, "--out", out).stderr
        ann.ask("drop sword")
        with pytest.raises(UserError, match="another server"):
            restore(out, data=data)
        server.process.kill()
    assert out.stat().st_mode == (data / FILE).stat().st_mode
    run("mudserver", "restore", out, "--data", data)
    with ServerProcess("--data", data) as server:
        assert "You drop" in Client(server.port).send("ann", PASSWORD).ask("drop sword")
