"""What bare and awkward clients send, byte by byte."""

import re
import socket
import time
from types import SimpleNamespace

import pytest
from telnetlib3 import telopt
from telnetlib3.telopt import DO, DONT, ECHO, EOR, GA, GMCP, IAC, NAWS, SB, SE, SGA, TM, WILL, WONT

from mudserver.net import limits, telnet
from mudserver.percepts import Header
from tests.mudserver.game.dungeon.test_locks import KEEP
from tests.mudserver.net.harness import PROMPT, Client


def looks(text):
    return text.count("Exits:")


def message(text):
    return IAC + SB + GMCP + text.encode() + IAC + SE


def rooms_sent(client):
    return [value for package, value in client.gmcp() if package == "Room.Info"]


def test_a_client_that_never_negotiates_gets_bare_text_with_crlf(server):
    client = server.player("ann")
    client.ask("look", "help")
    opening, _, rest = client.raw.partition(b"Welcome")
    assert opening == IAC + DO + NAWS + IAC + WILL + EOR + IAC + WILL + GMCP
    assert not re.search(rb"[\xff\x1b]|[^\r]\n", rest)


@pytest.mark.parametrize("end", [b"\n", b"\r", b"\r\0", b"\r\n"])
def test_each_line_end_gives_one_command_even_when_split_across_packets(server, end):
    client = server.player("ann")
    client.send(b"look" + end[:1]).until(PROMPT)
    reply = client.ask(end[1:], b"look" + end)
    assert looks(reply) == 1
    assert len(re.findall(PROMPT, reply)) == 2  # the look's and the marker's


def test_lines_sent_before_negotiation_ends_run_in_order(server):
    client = Client(server.port).send("ann", "get sword", "drop sword").negotiate()
    client.until("(?s)You pick up.*You drop")


def test_a_script_that_closes_its_end_gets_all_its_answers(server):
    client = Client(server.port).send(b"ann\nlook\nlook\nget sword")
    client.socket.shutdown(socket.SHUT_WR)
    text = client.until_closed()
    assert looks(text) == 3
    assert "You pick up" in text


@pytest.mark.parametrize("typed", [b"x\blook", b"x\x7flook", "я\blook".encode(), b"\x1b[Alook"])
def test_editing_keys(server, typed):
    assert looks(server.player("ann").ask(typed + b"\r\n")) == 1


@pytest.mark.parametrize(
    "typed", ["loя".encode() + IAC + telopt.EC + b"ok", b"say no" + IAC + telopt.EL + b"look"]
)
def test_telnet_erases_a_character_or_the_line(server, typed):
    assert looks(server.player("ann").ask(typed + b"\r\n")) == 1


def test_are_you_there_is_answered_without_spoiling_a_line_or_a_log(server):
    client = server.player("ann").send(b"lo" + IAC + telopt.AYT)
    client.until(r"the server is here.\r\n.*" + PROMPT)
    assert looks(client.ask("ok")) == 1
    client.send("percepts json").until("percept_log")
    client.send(IAC + telopt.AYT).until_bytes(IAC + telopt.NOP)
    assert client.text.count("the server is here") == 1


def test_text_is_utf8_whatever_the_client_says(server):
    ann, bob = server.player("ann"), server.player("bob")
    environ = telopt.NEW_ENVIRON
    bob.ask(IAC + WILL + environ, IAC + SB + environ + b"\0\0LANG\1ru_RU.KOI8-R" + IAC + SE)
    ann.ask("say я", b"say a\xe4b" + IAC + IAC + b"c\r\n")
    bob.until('(?s)"я".*"a\ufffdb\ufffdc"')


def test_speech_carries_no_escape_markup_or_percept(server):
    ann, bob, bot = server.player("ann"), server.player("bob"), server.player("bot")
    bot.send("percepts json").until("percept_log")
    forged = '{"t":9.0,"kind":"E","name":"forged","args":[]}'
    ann.ask("say \x1b[2J\x1b]0;x\x07\x9b31mhi |r{red}<b>", f"say {'x' * 60} {forged}", "get sword")
    heard = bob.until("forged.*\n")
    assert '"hi |r{red}<b>"' in heard
    assert "\x1b" not in heard
    assert "\n{" not in heard
    bot.until('"get"')
    assert "forged" not in bot.text


@pytest.mark.parametrize("request_line", ["GET / HTTP/1.1", f"POST /{'x' * 2000} HTTP/1.1"])
def test_http_gets_a_clean_close(server, request_line):
    client = Client(server.port).send(request_line, "Host: localhost", "", "ann", "say hello")
    assert "hp" not in client.until_closed()


def test_a_thing_that_is_not_there(server):
    reply = server.player("ann").ask("get 2.sword")
    assert "You pick up" not in reply
    assert "nothing like that" in reply or "no such thing" in reply


def test_typing_stays_visible_and_in_line_mode(server):
    client = server.connect().send(IAC + DO + ECHO, IAC + DO + SGA).enter("ann")
    assert IAC + WONT + ECHO in client.raw
    assert IAC + WONT + SGA in client.raw
    assert IAC + WILL + ECHO not in client.raw


def test_other_options_are_refused(server):
    client = server.connect()
    for option in telopt.LINEMODE, telopt.CHARSET, telopt.MCCP3_COMPRESS:
        client.send(IAC + WILL + option, IAC + DO + option)
        client.until_bytes(IAC + DONT + option + IAC + WONT + option)
    assert looks(client.enter("ann").ask("look")) == 1


@pytest.mark.parametrize(
    ("on", "off", "yes", "no", "option"),
    [(DO, DONT, WILL, WONT, GMCP), (DO, DONT, WILL, WONT, EOR), (WILL, WONT, DO, DONT, NAWS)],
)
def test_each_change_of_an_option_is_answered_and_nothing_else(server, on, off, yes, no, option):
    client = server.player("ann")
    for request, answers in (on, []), (on, []), (off, [no]), (off, []), (on, [yes]), (off, [no]):
        before = len(client.raw)
        client.ask(IAC + request + option)
        assert re.findall(b"\xff([\xfb-\xfe])" + option, client.raw[before:]) == answers


def test_a_refusal_is_not_answered_and_every_unwanted_offer_is(server):
    client = server.player("ann")
    client.ask(IAC + DONT + GMCP, IAC + WONT + NAWS, (IAC + WILL + SGA) * 2)
    assert IAC + WONT + GMCP not in client.raw
    assert IAC + DONT + NAWS not in client.raw
    assert client.raw.count(IAC + DONT + SGA) == 2


def test_a_window_can_be_dragged_for_a_minute(server, monkeypatch):
    now = time.monotonic()
    monkeypatch.setattr(limits, "time", SimpleNamespace(monotonic=lambda: now))
    client = server.player("ann").negotiate()
    for _ in range(60):
        now += 1
        client.ask((IAC + SB + NAWS + b"\0\x20\0\x0a" + IAC + SE) * 100)
    assert "\r\na single enormous sheet" in client.ask("look")


def test_ctrl_c_gets_the_timing_mark_that_telnet_waits_for(server):
    client = server.player("ann")
    client.ask((IAC + telopt.IP + IAC + DO + TM) * 2)
    assert client.raw.count(IAC + WILL + TM) == 2


@pytest.mark.parametrize(("answer", "mark"), [(DO, telopt.CMD_EOR), (DONT, GA)])
def test_prompts_end_in_a_mark(server, answer, mark):
    client = server.connect().send(IAC + answer + EOR, "ann")
    client.until_bytes(b"> " + IAC + mark)


def test_colour_and_wrapping_follow_the_window(server):
    client = server.connect().negotiate(40).enter("ann")

    def widest(text):
        return max(map(len, re.sub(r"\x1b\[.*?m", "", text).split("\r\n")))

    assert "\x1b[" in (reply := client.ask("look"))
    assert 30 < widest(reply) < 40
    client.negotiate(100).ask("colour off")
    assert "\x1b[" not in (reply := client.ask("look"))
    assert 80 < widest(reply) < 100


@pytest.mark.parametrize(
    "junk",
    [
        SB + IAC + SE,
        SB + NAWS + b"\1" + IAC + SE,
        SB + GMCP + b"\xc3 {" + IAC + SE,
        pytest.param(SB + GMCP + b"Core.Hello " + b"[" * 3000 + IAC + SE, id="nested"),
        SB + GMCP + b"Core.Supports.Set [1, null]" + IAC + SE,
        WONT + TM,
        b"\0",
    ],
)
def test_a_malformed_telnet_command_is_ignored(server, junk):
    assert looks(server.player("ann").ask(b"lo" + IAC + junk + b"ok\r\n")) == 1


def test_a_telnet_command_may_be_split_across_packets(server):
    client = server.player("ann")
    for byte in IAC + SB + NAWS + b"\0\x20\0\x0a" + IAC + SE:
        client.send(bytes([byte]))
        time.sleep(0.005)
    assert "\r\na single enormous sheet" in client.ask("look")


@pytest.mark.parametrize(("size", "message"), [(10, "never finished"), (1 << 20, "Too much input")])
def test_an_unclosed_subnegotiation_is_bounded(server, monkeypatch, size, message):
    monkeypatch.setattr(telnet, "SUBNEGOTIATION_SECONDS", 0.05)
    client = server.player("ann").send(IAC + SB + GMCP + b"x" * size, "look")
    assert message in client.until_closed()


def test_gmcp_carries_percepts_room_and_vitals(server):
    client = server.connect().negotiate(gmcp=True).enter("ann")
    client.ask("north")
    messages = client.gmcp()
    assert (messages[0][0], messages[0][1]["self"]) == ("Percept.Header", "ann86")
    attempts = [value for _, value in messages if value.get("kind") == "A"]
    assert [(each["name"], each["args"]) for each in attempts[:1]] == [("go", ["ann86", "north"])]
    rooms = rooms_sent(client)
    assert [room["name"] for room in rooms] == ["Paperville", "The Library"]
    assert "south" in rooms[1]["exits"]
    (vitals,) = (value for package, value in messages if package == "Char.Vitals")
    assert vitals["hp"] == vitals["maxhp"] > 0


@pytest.mark.parametrize("ping", ["Core.Ping", "core.ping 120"])
def test_a_ping_is_answered_once_gmcp_is_agreed(server, ping):
    client = server.player("ann")
    client.ask(message(ping))
    assert not client.gmcp()
    client.negotiate(gmcp=True).ask(message(ping))
    assert client.raw.count(message("Core.Ping")) == 1


@pytest.mark.parametrize(
    ("world", "area", "way"),
    [("paperville", "Paperville", "north"), ("wumpus", "The Wumpus World", "up")],
)
def test_a_mapper_learns_where_exits_lead(start, world, area, way):
    client = start(world).connect().negotiate(gmcp=True).enter("ann")
    client.ask(message('Core.Supports.Set ["Char 1", "Room 1"]'))
    client.ask("n", message('Core.Supports.Add ["Comm 1"]'))
    listed, first, second = rooms_sent(client)
    assert listed["exits"] == list(listed["leads"])
    assert first["exits"]["n"] == listed["leads"][way] == second["num"] != first["num"]
    assert (second["exits"]["s"], second["area"]) == (first["num"], area)
    client.ask(message('Core.Supports.Remove ["Room"]'))
    assert isinstance(rooms_sent(client)[-1]["exits"], list)


def test_gmcp_says_which_exits_are_locked(start, tmp_path):
    (tmp_path / "keep.toml").write_text(KEEP)
    client = start(tmp_path / "keep.toml").connect().negotiate(gmcp=True).enter("ann")
    client.ask("east", "get all", "west", "unlock")
    assert [room["locked"] for room in rooms_sent(client)] == [["north"], [], ["north"], []]


def test_gmcp_agreed_late_begins_with_the_open_sensations(server):
    client = server.player("ann").negotiate(gmcp=True)
    client.ask()
    header, *rest = client.gmcp()
    assert header[0] == "Percept.Header"
    opened = [value["args"] for package, value in rest if value.get("kind") == "+"]
    assert opened == [list(each.args) for each in server.game.sensations("ann86")]


def test_percepts_json_is_a_log_and_nothing_else(server):
    client = server.connect().negotiate(gmcp=True).enter("ann")
    client.ask("get sword")
    client.raw, sensations = b"", server.game.sensations("ann86")
    client.send("percepts json", "", "help", "xyzzy", "x" * 2000, "register", "say hi", "quit")
    client.until_closed()
    assert client.raw.lstrip().startswith(b'{"percept_log"')
    header, *percepts = client.log()
    assert isinstance(header, Header)
    assert (header.player, header.speed) == ("ann86", 1)
    assert percepts[: len(sensations)] == sensations
    failures = [each.args[2] for each in percepts if each.name == "fail"]
    assert failures == ["unknown_verb", "line_too_long", "no_data"]
