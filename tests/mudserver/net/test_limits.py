import socket
import struct
import time

import pytest

from mudserver.common.errors import UserError
from mudserver.net.limits import Limits
from tests.mudserver.net.harness import Client


def test_a_long_line_is_refused_and_the_next_runs(server):
    reply = server.player("ann").ask("say " + "x" * 5000, "look")
    assert reply.count("limit is 1,024 bytes") == 1
    assert "xxx" not in reply
    assert "Exits" in reply


@pytest.mark.parametrize("unit", [b"x", b"\0", b"\xff\xf1", b"look\n"])
def test_a_flood_ends_that_connection_alone(server, unit):
    ann, bob = server.player("ann"), server.player("bob")
    assert "limit is" in ann.send(unit * 100_000).until_closed()
    assert "Exits" in bob.ask("look")


def test_a_pasted_script_runs_in_full(server):
    assert server.player("ann").ask(*["look"] * 400).count("Exits") == 400


def test_pastes_are_taken_in_turn(server):
    ann, bob = server.player("ann"), server.player("bob")
    server.inside(lambda: (ann.send(*["say a"] * 200), bob.send("say b")))
    assert ann.until('"b"').count('"a"') < 5


def test_the_command_rate_is_in_game_time(start):
    server = start(speed=50, command_rate=1, command_burst=2)
    ann = server.player("ann")
    began = server.game.now
    reply = ann.ask(*["look"] * 10)
    assert reply.count("Too fast") == 1
    assert reply.count("Exits") == 10
    assert server.game.now - began > 7e6


def test_a_client_that_stops_reading_during_a_fight_is_dropped_alone(start):
    server = start(output_bytes=10_000, command_burst=10_000)
    ann, bob = server.player("ann"), server.player("bob")
    ann.socket.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    stalled = server.hub.playing["ann86"].link.transport.get_extra_info("socket")
    stalled.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    ann.ask("west", "attack goblin")
    bob.ask("west")
    for _ in range(20):
        bob.ask(*["say " + "x" * 1000] * 50)
        if "ann86" not in server.hub.playing:
            break
    assert list(server.hub.playing) == ["bob86"]
    assert "Exits" in bob.ask("look")


def test_a_reset_frees_the_name(server):
    ann, bob = server.player("ann"), server.player("bob")
    bob.ask("percepts on")
    ann.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    ann.send(*["look"] * 300).socket.close()
    bob.until("- player ann86")
    assert "in use" not in server.player("ann").text


def test_connections_in_all(start):
    server = start(connections=2)
    ann, _ = server.player("ann"), server.connect()
    assert "limit is 2 connections" in Client(server.port).send("cat").until_closed()
    ann.send("quit").until_closed()
    server.player("cat")


def test_connections_from_one_address_are_limited_except_from_this_machine(start):
    server = start(address_connections=1)
    server.player("ann"), server.player("bob")
    server.pose_as = "192.0.2.1"
    server.player("cat")
    assert "from your address" in Client(server.port).until_closed()


def test_time_to_log_in_and_no_limit_on_idling(start):
    server = start(login_seconds=0.5)
    ann = Client(server.port).enter("ann")
    assert "too long to log in" in Client(server.port).until_closed()
    time.sleep(0.05)
    assert "Exits" in ann.ask("look")


def test_a_limit_must_be_positive():
    with pytest.raises(UserError, match=r"--limit\.line-bytes"):
        Limits(line_bytes=0)


def test_a_bystander_in_a_rush_gets_every_percept_in_order(server):
    players = [server.player(f"p{number}") for number in range(12)]
    watcher = server.player("watcher").send("percepts json")
    watcher.until("percept_log")
    for player in players:
        player.send(*["north", "south"] * 10)
    for player in players:
        player.ask()
    watcher.send("look").until('"look".*\n')
    opened = set()
    for percept in watcher.log()[1:]:
        if percept.kind in "+-":
            assert ((percept.name, percept.args) in opened) == (percept.kind == "-")
            opened ^= {(percept.name, percept.args)}
    assert opened == {(each.name, each.args) for each in server.game.sensations("watcher86")}
    assert sum(each.kind == "E" and each.name == "go" for each in watcher.log()[1:]) == 12 * 10
