import time

import pytest

from mudserver.net import clock, session
from mudserver.percepts import MICROS


def attempts(client):
    return [round(entry.t * MICROS) for entry in client.log()[1:] if entry.kind == "A"]


def bot_with_turn(server, name="bot", pause=0):
    bot = server.connect().send(name, "percepts json", f"pause {pause}")
    bot.until(r"}\r\n\r\n")
    return bot


def test_turns_are_exact_however_slow_the_client(start):
    bot = start(speed=1000).player("bot").send("percepts json", "pause 0")
    bot.until(r"}\r\n\r\n")
    for _ in range(5):
        time.sleep(0.016)  # a tick of Windows' timer, and 16 game seconds
        bot.send("look", "pause 4.000001").until(r"}\r\n\r\n")
    times = attempts(bot)
    assert [time - times[0] for time in times] == [step * 4_000_001 for step in range(5)]


def test_the_game_never_runs_ahead_of_real_time(start):
    began = time.perf_counter()
    server = start(speed=100)
    server.player("bot").send("percepts json", "pause 20").until(r"}\r\n\r\n")
    assert 20 <= server.game.now / MICROS <= 100 * (time.perf_counter() - began)


def test_a_turn_that_lapses_releases_no_time_that_was_saved_up(start):
    server = start(speed=100)
    bot_with_turn(server)
    held_at = server.game.now
    time.sleep(1)
    entered = time.perf_counter()
    ann = server.player("ann")
    time.sleep(clock.LAG_SECONDS + 0.05)
    ann.ask("look")
    passed = (server.game.now - held_at) / MICROS
    assert 0 < passed <= 100 * (time.perf_counter() - entered - clock.LAG_SECONDS)


def test_neither_a_bare_connection_nor_another_bot_hurries_a_turn(start):
    server = start(speed=1000)
    bot_with_turn(server)
    held_at = server.game.now
    server.connect()
    server.connect().send("other", "percepts json", "pause 5").until("percept_log")
    time.sleep(2 * clock.LAG_SECONDS)
    server.inside(server.hub.clock.tick)
    assert server.game.now == held_at


def test_a_bot_that_never_ends_its_turn_keeps_others_waiting_only_up_to_the_limit(start):
    server = start(speed=1000, turn_seconds=0.1)
    bot_with_turn(server)
    held_at = server.game.now
    bot_with_turn(server, "other", 50)
    assert server.game.now >= held_at + 50 * MICROS


def test_a_program_that_takes_no_turns_plays_in_real_time(start, monkeypatch):
    monkeypatch.setattr(session, "FIRST_PAUSE_SECONDS", 0.05)
    server = start(speed=1000)
    bot_with_turn(server)
    held_at = server.game.now
    server.connect().send("watcher", "percepts json")
    bot_with_turn(server, "other", 50)
    assert server.game.now >= held_at + 50 * MICROS


def test_the_time_for_which_the_machine_slept_is_not_made_up(start):
    server = start(speed=1000)
    ann, began, before = server.player("ann"), time.perf_counter(), server.game.now
    server.inside(lambda: time.sleep(1.5))
    ann.ask("look")
    assert (server.game.now - before) / MICROS < 1000 * (time.perf_counter() - began - 0.5)


def test_a_server_that_cannot_keep_up_still_answers(start):
    server = start(speed=1e6)

    def drag():
        time.sleep(0.001)
        server.game.schedule(1, drag)

    server.inside(drag)
    assert "Exits" in server.player("ann").ask("look")


@pytest.mark.parametrize("seconds", ["", "-1", "nan", "inf", "soon"])
def test_a_bad_pause_fails(server, seconds):
    server.player("bot").send("percepts json", f"pause {seconds}").until('"pause","usage"')


@pytest.mark.parametrize("pause", ["pause 0", "pause 0.01"])
def test_a_bot_cannot_stall_a_fast_world_that_others_share(start, pause):
    server = start(speed=100)
    ann, bot = server.player("ann"), server.player("bot").send("percepts json")
    began = server.game.now
    for _ in range(10):
        bot.send(pause)
        time.sleep(0.05)
    ann.ask("look")
    assert server.game.now - began > 100 * (0.45 - clock.LAG_SECONDS) * MICROS
