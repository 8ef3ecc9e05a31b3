"""Telnet, in line mode and UTF-8, with window size, prompt marks and GMCP."""

import asyncio
import socket
import struct
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import cast

import msgspec
from telnetlib3 import telopt
from telnetlib3.telopt import DO, ECHO, EOR, GA, GMCP, IAC, NAWS, SB, SE, TM, WILL, WONT

from mudserver.game.prose import Line, line
from mudserver.net.limits import Allowance
from mudserver.net.lines import ERASE_CHARACTER, ERASE_LINE
from mudserver.net.link import Link, Message
from mudserver.net.negotiation import NEVER_OURS, NEVER_OURS_BUT_ECHO, Negotiator
from mudserver.net.session import Session
from mudserver.net.terminal import render

NEGOTIATION_SECONDS = 0.1
SUBNEGOTIATION_SECONDS = 2
LINGER_SECONDS = 2
# Bytes of telnet commands, which telnetlib3 takes singly. Dragging a window sends 900 a second.
COMMAND_RATE, COMMAND_BURST = 2048, 16 * 1024
NARROWEST, WIDEST = 20, 120  # longer rows are hard to read


class TelnetLink(Link):
    """Our text is UTF-8, which never holds the byte IAC, so it needs no escaping."""

    def __init__(self, transport: asyncio.Transport, writer: Negotiator) -> None:
        super().__init__(transport)
        self._writer = writer
        self._width = 80
        self._prompt: Line | None = None  # the latest
        self._at_prompt = self._logging = self._closed = False
        self._prompt_mark = b""
        writer.set_iac_callback(telopt.AYT, self._say_here)
        writer.set_ext_callback(NAWS, self._resize)
        writer.set_ext_callback(GMCP, self._take_message)

    def negotiated(self) -> None:
        """Take up what the client has agreed to. One that never answers gets bare text."""
        options = self._writer.local_option
        if not self.answers_probes:
            self.answers_probes = self.colour = True
            if self._at_prompt and not self._logging:
                self._write(IAC + GA)
        self._prompt_mark = IAC + (telopt.CMD_EOR if options.enabled(EOR) else GA)
        self.takes_messages = options.enabled(GMCP)

    def show(self, lines: Sequence[Line], prompt: Line | None, messages: Sequence[Message]) -> None:
        parts = [
            b"".join((IAC, SB, GMCP, package.encode(), b" ", msgspec.json.encode(value), IAC, SE))
            for package, value in messages
        ]
        if lines or prompt:
            if self._at_prompt:
                parts.append(b"\r\n")
            for each in lines:
                parts += render(each, self._width, self.colour), b"\r\n"
            if prompt:
                self._prompt = prompt
                parts += render(prompt, self._width, self.colour), self._prompt_mark
            self._at_prompt, self._logging = prompt is not None, False
        self._write(b"".join(parts))

    def send_log(self, data: bytes) -> None:
        if not self._logging:
            # A script's own line end is not echoed, so the prompt may still begin this line.
            data, self._logging = b"\n" + data, True
        self._write(data.replace(b"\n", b"\r\n"))

    def line_entered(self) -> None:
        # Enter is not echoed with a password, nor into a script's pipe.
        if self.answers_probes and self._writer.always_wont is NEVER_OURS:
            self._at_prompt = False

    def hide_typing(self, hidden: bool) -> None:
        self._writer.always_wont = NEVER_OURS_BUT_ECHO if hidden else NEVER_OURS
        if not self._closed:
            self._writer.iac(WILL if hidden else WONT, ECHO)

    def probe(self) -> None:
        if self.answers_probes:
            self._writer.iac(DO, TM)

    def close(self) -> None:
        self._closed = True
        # Closing with input unread would reset the connection, and lose our last words.
        with suppress(OSError):
            if self.transport.can_write_eof():
                self.transport.write_eof()
            else:
                self.transport.close()
        self._lingering = asyncio.create_task(self._linger())

    async def _linger(self) -> None:
        try:
            await asyncio.sleep(LINGER_SECONDS)
        finally:  # which comes sooner if the server stops
            self.transport.abort()

    def _write(self, data: bytes) -> None:
        if not self._closed and self.is_writable():
            self.transport.write(data)

    def _say_here(self, command: bytes) -> None:
        if self._logging:  # where any text would spoil the log
            self._write(IAC + telopt.NOP)
        else:
            self.show([line("Yes, the server is here.", "hint")], self._prompt, ())

    def _take_message(self, package: str, body: object) -> None:
        package = package.lower()
        if package == "core.ping" and self._writer.local_option.enabled(GMCP):
            self._write(IAC + SB + GMCP + b"Core.Ping" + IAC + SE)
        elif package.startswith("core.supports.") and isinstance(body, list):
            named = any(str(module).lower().partition(" ")[0] == "room" for module in body)
            if named or package.endswith(".set"):
                self.follows_room_convention = named and not package.endswith(".remove")

    def _resize(self, rows: int, columns: int) -> None:
        # A row that fills the last column makes some terminals leave a blank one.
        self._width = min(max((columns or 80) - 1, NARROWEST), WIDEST)


class TelnetProtocol(asyncio.Protocol):
    """Leaves telnet's commands to telnetlib3, and hands the text to a session as it comes."""

    def __init__(self, open_session: Callable[[Link], Session]) -> None:
        self._allowance = Allowance(COMMAND_RATE, COMMAND_BURST)
        self._open_session = open_session
        self._unfinished: asyncio.TimerHandle | None = None
        self._text = bytearray()  # found between the commands of a packet

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport = cast(asyncio.Transport, transport)
        with suppress(OSError):
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        self._writer = Negotiator(transport)
        self._writer.set_iac_callback(telopt.EC, lambda _: self._text.extend(ERASE_CHARACTER))
        self._writer.set_iac_callback(telopt.EL, lambda _: self._text.extend(ERASE_LINE))
        self._link = TelnetLink(transport, self._writer)
        for command, option in (DO, NAWS), (WILL, EOR), (WILL, GMCP):
            self._writer.iac(command, option)
        self._session = self._open_session(self._link)
        asyncio.get_running_loop().call_later(NEGOTIATION_SECONDS, self._session.greet)

    def data_received(self, data: bytes) -> None:
        if self._session.closed:
            return
        if self._unfinished or IAC in data:
            data = self._take_commands(data)
        self._session.receive(data)

    def eof_received(self) -> bool:  # True keeps our half open
        if self._session.closed or self._link.encrypted:
            return False
        self._session.end_input()
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        self._session.close()
        self._writer.close()

    def _take_commands(self, data: bytes) -> bytes:
        """Carry out the telnet commands in `data`, and return the text between them."""
        self._text, position = bytearray(), 0
        is_flood = data.count(IAC) > COMMAND_BURST  # to take even that much would delay the others
        while position < len(data):
            if not self._writer.in_command:
                self._watch_unfinished()
                start, position = position, data.find(IAC, position)
                self._text += data[start : position if position >= 0 else None]
                if position < 0:
                    break
            if is_flood or self._allowance.spend():
                limit = f"the limit is {COMMAND_RATE:,} bytes a second"
                self._session.refuse(f"Too much input that is telnet negotiation: {limit}.")
                return b""
            byte = data[position : position + 1]
            position += 1
            with suppress(ValueError, struct.error, RecursionError):  # a malformed one is ignored
                if self._writer.feed_byte(byte):
                    self._text += byte
        self._watch_unfinished()
        if self._link.is_writable() and (self._writer.local_option or self._writer.remote_option):
            self._link.negotiated()
            if self._session.view:
                self._session.view.follow_link()
            if not any(self._writer.pending_option.values()):
                self._session.greet()
        return bytes(self._text)

    def _watch_unfinished(self) -> None:
        """An unclosed subnegotiation would swallow every later command."""
        if not self._writer.in_command:
            if self._unfinished:
                self._unfinished.cancel()
            self._unfinished = None
        elif not self._unfinished:
            self._unfinished = asyncio.get_running_loop().call_later(
                SUBNEGOTIATION_SECONDS, self._session.refuse, "A telnet command was never finished."
            )
