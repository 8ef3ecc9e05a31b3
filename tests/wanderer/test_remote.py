"""`wanderer run`, over real telnet."""

import hashlib
import json
import re
import signal
import socket
import socketserver
import subprocess
import threading
import time
from contextlib import closing, contextmanager

import pytest

from benchmarks.server_process import ServerProcess
from mudserver.catalog import load_world
from mudserver.common.errors import UserError
from mudserver.percepts import MICROS, Header, Intended, Percept, read_log
from tests.mudserver.net.harness import PATIENCE, LocalServer
from tests.support import installed, run
from wanderer import connection, remote
from wanderer.policies.base import next_pause, policy_random
from wanderer.policies.random import RandomPolicy


@contextmanager
def serving(*world, **options):
    server = LocalServer(*world, **options)
    try:
        yield server
    finally:
        server.stop()


def record(port, out, duration=600, append=False, policy=None, options=None):
    remote.record(
        host="127.0.0.1",
        port=port,
        duration=duration,
        out=out,
        append=append,
        policy=policy,
        seed=3,
        name="spock",
        options=options,
    )
    return list(read_log(out))


def start_bot(port, out):
    words = [installed("wanderer"), "run", "--port", str(port), "--duration", "7d", "--out", out]
    return subprocess.Popen(words, stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    give_up = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < give_up
        time.sleep(0.02)


def headers_in(path):
    return path.read_bytes().count(b"percept_log") if path.exists() else 0


def timed(entries):
    return [(entry.t, str(entry)) for entry in entries if isinstance(entry, Percept)]


def test_an_hour_over_telnet_loses_nothing_and_equals_the_same_play_in_process(tmp_path):
    """The policy, run in process from the moment at which the bot joined, must give the same."""
    with serving(speed=5000, record=tmp_path) as server:
        header, *percepts = record(server.port, tmp_path / "bot.jsonl", duration=3600)
    assert (header.policy, header.policy_seed, header.speed) == ("random", 3, 5000)
    (recorded,) = tmp_path.glob("spock86-*")
    recorded = timed(read_log(recorded))
    first = next(
        n for n, each in enumerate(percepts) if str(each).split()[::2][:2] == ["A", "spock86"]
    )
    played = timed(percepts[first:])
    assert recorded[recorded.index(played[0]) :][: len(played)] == played

    game = load_world().new_game(1)
    game.advance(round(recorded[0][0] * MICROS))
    policy = RandomPolicy(game.join("spock"), policy_random(3))
    expected = []

    def perceive():
        for percept in game.collect().get("spock86", ()):
            if isinstance(percept, Percept):
                expected.append(percept)
                policy.perceive(percept)

    perceive()
    next_pause(policy)
    game.advance(round(percepts[first].t * MICROS))
    while game.now <= round(percepts[-1].t * MICROS):
        perceive()
        game.command("spock86", policy.act())
        perceive()
        game.advance(game.now + round(next_pause(policy) * MICROS))
    perceive()
    expected = timed(expected)
    assert expected[expected.index(played[0]) :][: len(played)] == played
    assert 3500 < percepts[-1].t - percepts[0].t <= 3600


class Steady(RandomPolicy):
    """Pauses for two seconds each time, and takes long over its fifth command."""

    commands = 0

    def pause(self):
        return 2

    def act(self):
        self.commands += 1
        time.sleep(1.2 * (self.commands == 5))
        return super().act()


def commands(entries, player="spock86"):
    return [
        entry.t
        for entry in entries
        if isinstance(entry, Percept)
        and (entry.kind, entry.args[:1]) == ("A", (player,))
        and entry.name != "strike"
    ]


def test_a_bot_waits_out_another_that_is_slow_and_neither_loses_a_turn(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.6)
    with serving(speed=1000) as server:
        other = server.connect().send("other", "percepts json", "pause 0")
        other.until(r"}\r\n\r\n")
        threading.Timer(1.2, other.send, ["pause 1000000"]).start()
        entries = record(server.port, tmp_path / "log.jsonl", 61, policy=f"{__name__}:Steady")
    assert headers_in(tmp_path / "log.jsonl") == 1
    assert [round(t - entries[1].t, 6) for t in commands(entries)] == list(range(2, 61, 2))


def test_beside_a_person_a_late_bot_says_so_and_still_plays_its_time(tmp_path, capsys):
    with serving(speed=100) as server:
        server.player("ann")
        entries = record(server.port, tmp_path / "log.jsonl", 61, policy=f"{__name__}:Steady")
    times = commands(entries)
    assert len(times) == 30
    assert times[4] - times[3] > 50
    said = capsys.readouterr().err
    assert "does not count toward --duration" in said
    assert re.search(r"over 0:01:01 of game time.*\nThe bot was late for 0:0\d:\d\d more", said)


def test_each_wumpus_game_is_an_episode(tmp_path):
    with serving("wumpus", speed=5000) as server:
        entries = record(server.port, tmp_path / "log.jsonl.gz")
    headers = [entry for entry in entries if isinstance(entry, Header)]
    assert len(headers) > 5
    assert {(header.policy, header.speed) for header in headers} == {("wumpus", 5000)}


def test_it_plays_anyones_game_and_records_the_policys_options(tmp_path):
    games, out = "tests.wanderer.games", tmp_path / "log.jsonl"
    with serving(f"{games}:Dice", speed=5000) as server:
        assert "E win spock86" in map(str, record(server.port, out, duration=200))
        options = {"learn": [out]}
        header, *_ = record(server.port, tmp_path / "2", 1, False, f"{games}:learning", options)
    digest = hashlib.sha256(out.read_bytes()).hexdigest()[:16]
    assert [each.digest for each in header.learn] == [digest]


def test_a_restart_begins_a_new_episode_and_sigterm_stops_cleanly(tmp_path):
    out = tmp_path / "log.jsonl"
    with ServerProcess("--speed", 100) as server:
        bot = start_bot(server.port, out)
        wait_for(lambda: headers_in(out) == 1)
        server.process.kill()
    try:
        with ServerProcess("--speed", 100, "--port", server.port):
            wait_for(lambda: headers_in(out) == 2)
    finally:
        bot.terminate()
    errors = bot.communicate(timeout=PATIENCE)[1]
    assert bot.returncode == 0
    assert "trying again" in errors
    assert f"Stopped early, with {len(timed(read_log(out))):,} percepts" in errors


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_percepts_reach_the_file_while_the_bot_waits(tmp_path, stop):
    out = tmp_path / "log.jsonl"
    with serving(speed=0.01) as server:
        bot = start_bot(server.port, out)
        try:
            wait_for(lambda: headers_in(out))
            server.connect().send("spock").until("already playing")
        finally:
            bot.send_signal(stop)
        assert "Traceback" not in bot.communicate(timeout=PATIENCE)[1]
    assert Percept(0, "+", "player", ("spock86",)) in list(read_log(out))


def test_a_half_dead_connection_is_given_up_and_does_not_hold_the_name(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.5)
    out = tmp_path / "log.jsonl"
    with serving(speed=1000, answer_seconds=0.1) as server:

        def cut_the_line():
            wait_for(lambda: "spock86" in server.hub.playing and server.game.now > 200 * MICROS)
            server.inside(server.hub.playing["spock86"].link.transport.pause_reading)

        threading.Thread(target=cut_the_line).start()
        record(server.port, out, duration=2000)
    assert headers_in(out) >= 2


@contextmanager
def serving_without_turns(answers):
    """Yield the port of a server that knows only a name and `percepts json`, and what it hears."""
    heard = []

    class Visit(socketserver.StreamRequestHandler):
        def handle(self):
            self.wfile.write(b"Name: ")
            assert [self.rfile.readline().strip() for _ in "12"] == [b"spock", b"percepts json"]
            self.wfile.write(b'{"self": "spock86", "percept_log": 1, "speed": 200}\n')
            began = time.monotonic()
            for typed in self.rfile:
                heard.append(verb := typed.split()[0].decode())
                t = 200 * (time.monotonic() - began)
                attempt = json.dumps({"t": t, "kind": "A", "name": verb, "args": ["spock86"]})
                self.wfile.write(f"{attempt}\n".encode() * answers)

    with socketserver.TCPServer(("127.0.0.1", 0), Visit) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server.server_address[1], heard
        finally:
            server.shutdown()


def test_the_bot_keeps_its_own_time_on_a_server_that_offers_no_turns(tmp_path):
    began = time.monotonic()
    with serving_without_turns(answers=True) as (port, heard):
        _, *percepts = record(port, tmp_path / "log.jsonl", duration=100)
    assert time.monotonic() - began > 0.9 * 100 / 200
    assert len(percepts) > 10
    assert [percept.name for percept in percepts] == heard[: len(percepts)]
    assert "pause" not in heard


class Telling(RandomPolicy):
    def act(self):
        self.intention = super().act()
        return self.intention


@pytest.mark.parametrize("turns", [True, False])
def test_each_command_keeps_its_intention(tmp_path, turns):
    with serving(speed=5000) if turns else serving_without_turns(answers=True) as server:
        port, duration = (server.port, 1800) if turns else (server[0], 100)
        record(port, tmp_path / "log.jsonl", duration, policy=Telling)
    header, *percepts = read_log(tmp_path / "log.jsonl", intentions=True)
    attempts = [it for it in percepts if it.kind == "A" and it.args[0] == header.player]
    own = [it for it in attempts if it.name not in header.automatic]
    assert len(own) == sum(isinstance(it, Intended) for it in percepts) > 10
    assert all(it.intention.split()[0] == it.name for it in own)


def test_without_turns_a_line_that_leaves_commands_unanswered_is_given_up(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "SILENCE_SECONDS", 0.05)
    with serving_without_turns(answers=False) as (port, _):
        assert len(record(port, tmp_path / "log.jsonl", duration=40)) > 1


@pytest.mark.parametrize("speech", ['Bob says, "> {}"', "* Bob > {}", "  {}"])
def test_a_header_that_someone_speaks_is_not_taken_for_the_servers(speech):
    assert not connection._HEADER.search(speech.format('{"percept_log":1}').encode() + b"\r\n")


def test_append_mends_a_cut_and_nothing_is_overwritten(tmp_path):
    out = tmp_path / "log.jsonl"
    out.write_bytes(before := b'{"percept_log":1}\n{"t":0.0,"ki')
    with serving(speed=5000) as server:
        with pytest.raises(UserError, match="exists"):
            record(server.port, out)
        assert out.read_bytes() == before
        first, second, *_ = record(server.port, out, duration=60, append=True)
    assert (first.player, second.player) == (None, "spock86")


def test_a_run_that_cannot_start_says_why_and_leaves_no_file(tmp_path, monkeypatch):
    monkeypatch.setattr(remote, "START_SECONDS", 0)
    out = tmp_path / "log.jsonl.gz"
    with closing(socket.socket()) as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(UserError, match="Is mudserver running"):
            record(deaf.getsockname()[1], out)
    with serving(data=tmp_path / "data") as server:
        for policy, cause in ("nonesuch", "no policy"), ("wumpus", "cannot play"):
            with pytest.raises(UserError, match=cause):
                record(server.port, out, policy=policy)
        server.player("spock").register()
        with pytest.raises(UserError, match="That name is registered"):
            record(server.port, out)
    assert not out.exists()


def test_a_full_disk_is_a_clear_error_and_the_log_reads(tmp_path):
    resource = pytest.importorskip("resource")
    out = tmp_path / "log.jsonl"
    with serving(speed=5000) as server:
        failed = run(
            *("wanderer", "run", "--port", server.port, "--duration", "24h", "--out", out),
            check=False,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000)),
        )
    assert "cannot write" in failed.stderr
    assert len(list(read_log(out))) > 100
