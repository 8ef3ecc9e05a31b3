import json

import pytest
from websockets import CloseCode, InvalidStatus
from websockets.datastructures import Headers
from websockets.http11 import Request
from websockets.sync.client import connect

from mudserver.net.browser import REPLAY_BYTES
from mudserver.net.web import is_own_page


def socket_to(server, origin=None, **options):
    return connect(f"ws://127.0.0.1:{server.web_port}/play", origin=origin, proxy=None, **options)


def prose(socket):
    """Return all the text sent until the server closes."""
    lines = (line for frame in socket for line in json.loads(frame).get("lines", ()))
    return "\n".join("".join(text for _, text in spans) for spans, *_ in lines)


@pytest.mark.parametrize(
    ("host", "origin", "local", "allowed"),
    [
        ("localhost:80", "http://localhost:80", True, True),
        ("[::1]:80", "http://[::1]:80", True, True),
        ("localhost:80", None, True, True),
        ("mud.example", "https://mud.example", False, True),
        ("localhost:80", "http://localhost:81", True, False),
        ("localhost:80", "null", True, False),
        ("localhost:80", "http://[", True, False),
        ("mud.example", "https://mud.example.evil.example", False, False),
        ("rebound.example", "http://rebound.example", True, False),
    ],
)
def test_origins(host, origin, local, allowed):
    headers = Headers({"Host": host} | ({"Origin": origin} if origin else {}))
    assert is_own_page(Request("/play", headers), local=local) == allowed


@pytest.mark.parametrize(
    ("host", "origin", "allowed"),
    [
        ("mud.example", None, True),
        ("mud.example", "https://mud.example", True),
        ("127.0.0.1:8000", "https://mud.example", True),
        ("localhost:8000", "http://localhost:8000", True),
        ("mud.example", "http://mud.example", False),
        ("mud.example", "https://elsewhere.example", False),
        ("rebound.example", "http://rebound.example", False),
    ],
)
def test_origins_behind_a_proxy(host, origin, allowed):
    headers = Headers({"Host": host} | ({"Origin": origin} if origin else {}))
    request = Request("/play", headers)
    assert is_own_page(request, local=True, proxies=["https://mud.example"]) == allowed


def test_another_sites_page_is_refused(server):
    with pytest.raises(InvalidStatus, match="403"):
        socket_to(server, "http://elsewhere.example")


def test_the_same_rules_hold_as_for_telnet(start, tmp_path):
    server = start(data=tmp_path)
    server.pose_as = "192.0.2.1"
    with socket_to(server) as socket:
        socket.send("ann")
        while "hp" not in socket.recv():
            pass
        server.connect().send("ann").until("already playing")
        for text in "x" * 2000, "register", "say \x1b[2Jhi", "quit":
            socket.send(text)
        text = prose(socket)
    assert all(words in text for words in ("too long", "TLS", '"hi"', "Farewell"))


def enter(socket, name):
    """Return the token with which a page can come back."""
    token = json.loads(socket.recv())["token"]
    socket.send(name)
    while "hp" not in socket.recv():
        pass
    return token


def test_a_button_that_crosses_a_password_prompt_is_ignored(start, tmp_path):
    server = start(data=tmp_path)
    with socket_to(server) as socket:
        enter(socket, "ann")
        for text in "register", "\x01go north", "\x01go north", "", "quit":
            socket.send(text)
        text = prose(socket)
    assert "Nothing has changed" in text
    assert text.count("That button came too soon") == 2
    assert not server.inside(lambda: server.hub.is_registered("ann86"))


def test_only_its_token_resumes_a_visit_and_the_old_socket_is_closed(server):
    with socket_to(server) as first:
        token = enter(first, "ann")
        with socket_to(server, subprotocols=[f"resume.{'0' * 32}.0"]) as stranger:
            assert list(stranger) == ['{"ended":true}']
        with socket_to(server, subprotocols=[f"resume.{token}.0"]) as second:
            assert list(first)[-1] == '{"ended":true,"moved":true}'
            second.send("quit")
            assert "Exits" in prose(second)
    with socket_to(server, subprotocols=[f"resume.{token}.0"]) as late:
        assert not prose(late)


def test_a_long_absence_replays_only_so_much_and_says_so(server):
    bob = server.player("bob")
    with socket_to(server) as first:
        token = enter(first, "ann")
        first.close(CloseCode.GOING_AWAY)
    for start in range(0, 150, 10):  # in small frames, since each is kept or forgotten whole
        bob.ask(*[f"say {number} {'x' * 900}" for number in range(start, start + 10)])
        server.inside(server.hub.playing["ann86"].view.show)
    with socket_to(server, subprotocols=[f"resume.{token}.0"]) as second:
        second.send("quit")
        replayed = "".join(second)
    assert len(replayed) < 1.1 * REPLAY_BYTES
    assert "Room.Map" in replayed
    assert replayed.index("149 xxx") < replayed.index("earlier text is missing")


def test_a_program_that_closes_its_socket_leaves_at_once(server):
    bob = server.player("bob")
    with socket_to(server) as socket:
        enter(socket, "ann")
    bob.until("Ann folds up")
