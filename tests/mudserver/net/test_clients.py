"""Real clients, in a terminal, read as their users see them."""

import os
import re
import time

import pexpect
import pyte
import pytest

from tests.mudserver.net.harness import PASSWORD, PATIENCE
from tests.support import program

COLUMNS, ROWS = 70, 200


class Terminal:
    def __init__(self, name, *args, home):
        self.screen = pyte.Screen(COLUMNS, ROWS)
        self._stream = pyte.ByteStream(self.screen)
        environment = {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8", "HOME": str(home)}
        self.child = pexpect.spawn(
            program(name),
            list(map(str, args)),
            dimensions=(ROWS, COLUMNS),
            env=environment,
            cwd=home,
        )

    @property
    def text(self):
        return "\n".join(row.rstrip() for row in self.screen.display).rstrip()

    def type(self, line):
        self.child.send(f"{line}\r")
        return self

    def until(self, pattern):
        give_up = time.monotonic() + PATIENCE
        while not re.search(pattern, self.text):
            assert time.monotonic() < give_up, f"no {pattern!r} in:\n{self.text}"
            try:
                self._stream.feed(self.child.read_nonblocking(1 << 16, 1))
            except pexpect.TIMEOUT:
                continue
        return self

    def colour_of(self, word):
        row = next(number for number, row in enumerate(self.screen.display) if word in row)
        return self.screen.buffer[row][self.screen.display[row].index(word)].fg


@pytest.fixture
def terminal(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{os.environ['PATH']}:/usr/games")  # where Debian puts tintin++
    opened = []

    def terminal(*command):
        opened.append(Terminal(*command, home=tmp_path))
        return opened[-1]

    yield terminal
    for each in opened:
        each.child.close(force=True)


def test_telnet_takes_a_weapon_and_kills_a_monster_while_another_watches(start, terminal):
    server = start(speed=20)
    watcher = terminal("telnet", "127.0.0.1", server.port).until("name\\?").type("bob")
    watcher.until("hp >").type("west").until("Margin Lane")
    ann = terminal("telnet", "127.0.0.1", server.port).until("name\\?").type("Ann").until("hp >")
    ann.type("percepts on").type("get sword").until("You pick up").type("equip sword")
    ann.type("west").type("attack goblin").until(r"\| E (die|kill) .*goblin")
    watcher.until(r"(?s)Ann arrives.*Ann attacks.*goblin dies")


CLIENTS = {
    "telnet": "telnet 127.0.0.1 {port}",
    "netcat": "nc 127.0.0.1 {port}",
    "plink": "plink -batch -telnet -P {port} 127.0.0.1",
    "TinyFugue": "tf5 -v 127.0.0.1 {port}",
    "tintin++": "tt++ -G connect.tin",
}


@pytest.mark.parametrize("name", CLIENTS)
def test_a_visit(start, terminal, tmp_path, name):
    server = start(data=tmp_path / "data")
    (tmp_path / "connect.tin").write_text(f"#session mud 127.0.0.1 {server.port}\n")
    client = terminal(*CLIENTS[name].format(port=server.port).split())
    client.until("What is your name\\?").type("ann").until("hp >")
    client.child.send("get swo")
    client.until("get swo").type("rd").until("You pick up")
    assert client.text.count("You pick up") == 1
    if name != "netcat":
        assert client.colour_of("Tip:") != "default"
        assert "\ufffd" not in client.text
        client.type("register").until("Password:").type(PASSWORD)
        client.until("Password again:").type(PASSWORD).until("You are registered")
        assert PASSWORD not in client.text
    client.child.send("say visible aga")
    client.until("say visible aga").type("in").until('You say, "visible again"')


def test_telnet_keeps_its_name_by_itself(server, terminal):
    terminal("telnet", "127.0.0.1", server.port).until("name\\?").type("ann").until("hp >")
    server.connect().send("ann").until("already playing")


def test_tintin_gets_gmcp(server, terminal, tmp_path):
    (tmp_path / "gmcp.tin").write_text(
        "#event {IAC WILL GMCP} {#send {\\xFF\\xFD\\xC9\\}}\n"
        "#event {IAC SB GMCP} {#showme GOT %0 %1}\n"
        f"#session mud 127.0.0.1 {server.port}\n"
    )
    client = terminal("tt++", "-G", "gmcp.tin").until("name\\?").type("ann").until("hp >")
    client.type("north").until(r"GOT Room.Info.*Library")
    client.until(r"GOT Char.Vitals.*\{hp\}").until(
        r"GOT Percept.Event.*\{kind\}\{A\}\{name\}\{go\}"
    )
