import asyncio
import shutil
import sqlite3
import time
from contextlib import closing

import pytest
from telnetlib3.telopt import DO, ECHO, IAC, TM, WILL, WONT

from benchmarks.server_process import ServerProcess
from mudserver.catalog import built_in_worlds
from mudserver.common.errors import UserError
from mudserver.net import database
from mudserver.net.characters import Attempts, Characters
from tests.mudserver.net.harness import PASSWORD, PROMPT, Client


@pytest.fixture
def keeper(start, tmp_path):
    return start(data=tmp_path, answer_seconds=0.05)


def log_in(client, name):
    client.send(name).until("Password: ")
    client.send(PASSWORD).until(PROMPT)
    return client


@pytest.mark.parametrize("name", ["../ann", "ann bob", "<b>", "9", "a" * 25, '{"t":0}', "я"])
def test_a_bad_name_is_asked_for_again(server, name):
    client = server.connect()
    assert "A name is a letter" in client.send(name).until("name\\? ")
    client.enter("ann")


def test_a_live_client_keeps_its_name(server):
    ann = server.connect().negotiate().enter("ann")
    stranger = server.connect().send("ANN")
    ann.until_bytes(IAC + DO + TM)
    ann.send(IAC + WONT + TM)
    stranger.until(r"(?s)already playing.*name\? ")
    assert "Bob: 1 point\r" in stranger.ask("bob", "score")
    assert "Exits" in ann.ask("look")


def test_a_person_at_a_bare_client_keeps_the_name_by_pressing_enter(server):
    ann = server.player("ann")
    stranger = server.connect().send("ann")
    ann.until("Press Enter")
    ann.send("")
    stranger.until("already playing")


def test_a_scripts_commands_are_not_taken_for_another_name(keeper):
    keeper.player("ann")
    keeper.pose_as = "192.0.2.1"
    last_words = keeper.connect().send("ann", "look").until_closed()
    assert last_words.strip() == "Someone is already playing under that name."


def test_a_bare_client_cannot_lose_its_name_to_another_address(keeper):
    ann = keeper.player("ann")
    keeper.pose_as = "192.0.2.1"
    keeper.connect().send("ann").until("already playing")
    assert "Press Enter" not in ann.ask()


def test_one_of_several_takes_over_from_a_dead_connection(keeper):
    dead = keeper.connect().negotiate().enter("ann")
    first, second = keeper.connect(), keeper.connect()
    keeper.inside(lambda: (first.send("ann"), second.send("ann")))
    assert "taken over" in dead.until_closed()
    endings = [client.until(f"{PROMPT}|already playing") for client in (first, second)]
    assert sorted("already" in ending for ending in endings) == [False, True]


def test_a_password_is_hidden_and_stored_only_as_argon2(keeper, tmp_path, capsys):
    ann = keeper.player("ann").register()
    assert ann.raw.index(IAC + WILL + ECHO) < ann.raw.index(b"Password: ")
    assert ann.raw.index(b"Password again: ") < ann.raw.index(IAC + WONT + ECHO)
    assert PASSWORD not in ann.ask("!") + ann.text + capsys.readouterr().out
    stored = b"".join(path.read_bytes() for path in tmp_path.iterdir())
    assert b"$argon2id$" in stored
    assert PASSWORD.encode() not in stored


def test_registering_explains_each_slip(keeper):
    ann = keeper.player("ann")
    assert "`register` alone" in ann.ask("register secret")
    reply = ann.ask("register", "short", PASSWORD, "different", "")
    assert all(words in reply for words in ("under 8", "differ", "Nothing has changed"))
    assert not keeper.inside(lambda: keeper.hub.is_registered("ann86"))


def test_a_blank_second_password_cancels(keeper):
    reply = keeper.player("ann").ask("register", PASSWORD, "")
    assert "Nothing has changed" in reply
    assert not keeper.inside(lambda: keeper.hub.is_registered("ann86"))


def test_a_blank_password_goes_back_to_the_name(keeper):
    keeper.player("ann").register()
    stranger = keeper.connect().send("ann", "")
    stranger.until(r"(?s)taken.*name\? ")
    assert "Bob" in stranger.ask("bob", "score")


def test_a_name_keeps_the_case_in_which_it_was_registered(keeper):
    keeper.player("McCoy").register().send("quit").until_closed()
    returned = log_in(keeper.connect(), "mCCOY")
    assert "Welcome back, McCoy." in returned.text
    assert "McCoy: " in returned.ask("score")


def test_a_name_stored_with_no_spelling_keeps_the_next(tmp_path):
    with closing(Characters(tmp_path, "a")) as store:
        assert [store.spelling("ann86", name) for name in ("Ann", "ANN")] == ["Ann", "Ann"]


def test_a_guest_hears_of_registering_only_where_it_can(keeper, server):
    assert "`register`" in keeper.player("ann").text
    assert "`register`" not in server.player("ann").text


def test_registering_needs_a_data_folder(server):
    assert "--data" in server.player("ann").ask("register")


def test_no_password_crosses_the_network_in_clear(keeper):
    keeper.player("ann").register().send("quit").until_closed()
    keeper.pose_as = "192.0.2.1"
    for reply in (
        keeper.player("bob").ask("register"),
        keeper.connect().send("ann", PASSWORD).until_closed(),
    ):
        assert "TLS" in reply
        assert "Password:" not in reply


def test_attempts_are_limited_across_connections(start, tmp_path):
    server = start(data=tmp_path, password_attempts=4)
    ann = server.player("ann").register()
    assert "registered" in server.connect().send("ann", "percepts json").until_closed()
    assert server.connect().send("ann", *"abcde").until_closed().count("Wrong password") == 3
    assert "five minutes" in server.connect().send("ann", "f", PASSWORD).until_closed()
    assert "Exits" in ann.ask("look")


def test_attempts_lapse_and_concern_one_name_and_address(monkeypatch):
    attempts = Attempts(1)
    monkeypatch.setattr("time.monotonic", lambda: 0)
    tries = [("here", "ann"), ("here", "ann"), ("here", "bob"), ("there", "ann")]
    assert [attempts.admit(*each) for each in tries] == [True, False, True, True]
    monkeypatch.setattr("time.monotonic", lambda: 301)
    assert attempts.admit("here", "ann")


def test_leaving_or_taking_over_duplicates_no_item(keeper):
    first = keeper.player("ann").register()
    first.ask("get sword", "north")
    second = log_in(keeper.connect(), "Ann")
    assert "taken over" in first.until_closed()
    second.send("quit").until_closed()
    third = log_in(keeper.connect(), "ann")
    assert "The Library" in third.text
    assert "sword" not in third.ask("look")
    assert third.ask("drop all").count("You drop") == 1


def test_progress_that_could_not_be_saved_is_saved_later(keeper, tmp_path):
    ann = keeper.player("ann").register()
    with closing(sqlite3.connect(tmp_path / "characters.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        ann.send("get sword", "quit").until_closed()
        assert "sword" not in keeper.inside(lambda: str(keeper.hub.characters.load("ann86")))
    assert "sword" in log_in(keeper.connect(), "ann").ask("inventory")
    assert "sword" in keeper.inside(lambda: str(keeper.hub.characters.load("ann86")))


def test_progress_that_could_not_be_saved_is_saved_on_stopping(keeper, tmp_path):
    ann = keeper.player("ann").register()
    with closing(sqlite3.connect(tmp_path / "characters.sqlite")) as other:
        other.execute("BEGIN IMMEDIATE")
        ann.send("get sword", "quit").until_closed()
    keeper.stop()
    with closing(Characters(tmp_path, "paperville")) as characters:
        assert characters.load("ann86")["carried"] == ["sword"]


def test_what_a_player_was_shown_survives_a_kill(tmp_path):
    with ServerProcess("--data", tmp_path) as server:
        ann, bob = (Client(server.port).enter(name).register() for name in ("ann", "bob"))
        ann.ask("get sword", "drop sword")
        bob.send("get sword").until("You pick up")
        server.process.kill()
    with ServerProcess("--data", tmp_path) as server:
        assert "You drop" not in log_in(Client(server.port), "ann").ask("drop sword")
        assert "You drop" in log_in(Client(server.port), "bob").ask("drop sword")


@pytest.mark.parametrize("burst", [20, 2])
def test_a_copy_of_a_live_servers_file_is_a_backup(start, tmp_path, monkeypatch, burst):
    monkeypatch.setattr(database, "CHECKPOINT_BURST", burst)
    start(data=tmp_path / "live").player("ann").register().ask("get sword")
    time.sleep(0.8 * (burst == 2))  # a busy server's file is that far behind
    (tmp_path / "backup").mkdir()
    shutil.copy(tmp_path / "live/characters.sqlite", tmp_path / "backup")
    ann = start(data=tmp_path / "backup").connect().send("ann", PASSWORD)
    assert "sword" in ann.ask("inventory").rpartition("carry")[2]


def test_progress_belongs_to_one_world(tmp_path):
    with closing(Characters(tmp_path, "paperville")) as characters:
        characters.save({"ann86": b'{"room":"Library"}'})
        assert characters.load("ann86") == {"room": "Library"}
    with closing(Characters(tmp_path, "wumpus")) as characters:
        assert characters.load("ann86") is None


def test_a_store_that_cannot_be_used_is_named_and_left_alone(tmp_path):
    path = tmp_path / "characters.sqlite"
    with closing(Characters(tmp_path, "a")), pytest.raises(UserError, match="another server"):
        Characters(tmp_path, "a")
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA user_version").fetchone() == (1,)
        db.execute("PRAGMA user_version = 2")
    with pytest.raises(UserError, match="schema version 2"):
        Characters(tmp_path, "a")
    path.write_text("some other kind of file")
    with pytest.raises(UserError, match="not a database"):
        Characters(tmp_path, "a")
    assert path.read_text() == "some other kind of file"


@pytest.mark.parametrize("world", built_in_worlds())
def test_a_character_returns_in_every_world(start, tmp_path, world):
    server = start(world, data=tmp_path)
    server.player("ann").register().send("quit").until_closed()
    assert "Welcome back" in log_in(server.connect(), "ann").text


def test_a_newcomer_who_leaves_as_the_name_falls_free_leaves_no_ghost(server):
    server.player("ann")
    server.connect().send("ann").until("in use")
    holder = server.hub.playing["ann86"]
    (newcomer,) = server.hub._sessions - {holder}

    def both_leave():
        holder.close()
        asyncio.get_running_loop().call_soon(newcomer.close)

    server.inside(both_leave)
    assert "in use" not in server.player("ann").text
