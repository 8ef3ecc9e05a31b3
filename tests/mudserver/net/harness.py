"""A server in a thread, where a test can reach inside it, and a bare client to talk to it."""

import asyncio
import json
import re
import socket
import threading
import weakref
from contextlib import ExitStack, contextmanager, suppress

from telnetlib3.telopt import DO, GMCP, IAC, NAWS, SB, SE, WILL

from mudserver.catalog import load_world
from mudserver.net.characters import Characters
from mudserver.net.hub import Hub
from mudserver.net.limits import Limits
from mudserver.net.server import FAREWELL_SECONDS, open_session
from mudserver.net.telnet import TelnetProtocol
from mudserver.net.web import serve_web
from mudserver.percepts import LogParser

PATIENCE = 20  # seconds; only a failing test waits this long
PROMPT = r"(?:hp|arrows|points)[^\n]*> "
PASSWORD = "correct horse"

_SUBNEGOTIATION = re.compile(rb"\xff\xfa(.)(.*?)\xff\xf0", re.DOTALL)
_TELNET = re.compile(rb"\xff\xfa.*?(\xff\xf0|\xff?$)|\xff[\xfb-\xfe].?|\xff.?", re.DOTALL)


class Client:
    """Sends what it is told to, and answers no telnet command by itself."""

    def __init__(self, port, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="localhost")
        self.raw = b""
        self._read_to = 0

    @property
    def text(self):
        return _TELNET.sub(b"", self.raw).decode(errors="replace")

    def send(self, *lines):
        """Send bytes as they are, and text as lines."""
        data = (each if isinstance(each, bytes) else f"{each}\r\n".encode() for each in lines)
        self.socket.sendall(b"".join(data))
        return self

    def negotiate(self, width=80, gmcp=False):
        size = width.to_bytes(2) + (24).to_bytes(2)
        return self.send(
            IAC + WILL + NAWS, IAC + SB + NAWS + size + IAC + SE, (IAC + DO + GMCP) * gmcp
        )

    def until(self, pattern):
        """Return the text from the last match up to the end of this one."""
        while not (found := re.compile(pattern).search(self.text, self._read_to)):
            assert self._receive(), f"closed before {pattern!r}: {self.text[self._read_to :]}"
        start, self._read_to = self._read_to, found.end()
        return self.text[start : self._read_to]

    def until_bytes(self, wanted):
        while wanted not in self.raw:
            assert self._receive(), f"closed before {wanted!r}: {self.raw}"

    def until_closed(self):
        while self._receive():
            pass
        return self.text[self._read_to :]

    def ask(self, *lines):
        """Send lines, and return all that comes before the answer to a marker sent after them."""
        return self.send(*lines, "help !").until(r"Repeat your last command.\r\n.*" + PROMPT)

    def enter(self, name):
        self.send(name).until(PROMPT)
        return self

    def register(self):
        self.send("register", PASSWORD, PASSWORD).until("You are registered")
        return self

    def log(self):
        """Return the entries received since `percepts json`."""
        return LogParser("the server").feed(self.raw[self.raw.index(b'{"percept_log"') :])

    def gmcp(self):
        bodies = [body for option, body in _SUBNEGOTIATION.findall(self.raw) if option == GMCP]
        parts = (body.decode().partition(" ") for body in bodies)
        return [(package, json.loads(value or "null")) for package, _, value in parts]

    def _receive(self):
        data = self.socket.recv(1 << 16)
        self.raw += data
        return bool(data)


class LocalServer:
    def __init__(self, world="paperville", *settings, speed=1, data=None, record=None, **limits):
        self.pose_as = None  # an address that new connections will seem to come from
        self.errors = []
        self._clients, self._transports = [], weakref.WeakSet()
        self._open = ExitStack()
        self._loop = asyncio.new_event_loop()
        self._loop.set_exception_handler(lambda _, context: self.errors.append(context))
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self._run(self._start(world, settings, speed, data, record, Limits(**limits)))

    def connect(self):
        self._clients.append(Client(self.port))
        self._clients[-1].until("name\\? ")
        return self._clients[-1]

    def player(self, name):
        return self.connect().enter(name)

    def inside(self, function):
        """Call a function in the server's thread."""

        async def call():
            return function()

        return self._run(call())

    @contextmanager
    def frozen(self):
        """Neither answer nor hang up, like a network that has gone silent."""
        thawed = threading.Event()
        self._loop.call_soon_threadsafe(thawed.wait)
        try:
            yield
        finally:
            thawed.set()

    def stop(self):
        if self._thread.is_alive():
            for client in self._clients:
                client.socket.close()
            self._run(self._stop())
            self._loop.call_soon_threadsafe(self._loop.stop)
            self._thread.join()
            self._loop.close()
        assert not self.errors

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(PATIENCE)

    async def _start(self, world, settings, speed, data, record, limits):
        characters = Characters(data, world) if data else None
        if characters:
            self._open.callback(characters.close)
        self.game = load_world(world, settings).new_game(1)
        self.hub = Hub(self.game, speed=speed, limits=limits, characters=characters, record=record)
        self._open.callback(self.hub.stop)
        telnet = await self._loop.create_server(
            lambda: TelnetProtocol(self._open_session), "127.0.0.1", 0
        )
        self._open.callback(telnet.close)
        self._web = await serve_web(self._open_session, "127.0.0.1", 0, None, title=self.game.title)
        self.port, self.web_port = (s.sockets[0].getsockname()[1] for s in (telnet, self._web))

    async def _stop(self):
        self._open.close()
        self._web.close()
        with suppress(TimeoutError):  # a browser keeps spare connections, on which it says nothing
            await asyncio.wait_for(self._web.wait_closed(), FAREWELL_SECONDS)
        for task in (left := asyncio.all_tasks() - {asyncio.current_task()}):
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
        for transport in list(self._transports):  # left to linger, they would warn in a later test
            transport.abort()
        await asyncio.sleep(0)

    def _open_session(self, link):
        self._transports.add(link.transport)
        link.address = self.pose_as or link.address
        return open_session(self.hub, link)
