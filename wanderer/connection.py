"""A bot's telnet connection: a percept log comes in, and commands go out in turns."""

import asyncio
import re
from time import perf_counter
from typing import Self

import telnetlib3
from telnetlib3.telopt import DO, TM

from mudserver.net.lines import plain
from mudserver.percepts import Entry, Header, LogParser

CONNECT_SECONDS = 5.0
LOGIN_SECONDS = 15.0  # the server may first ask an old connection whether it still wants the name
SILENCE_SECONDS = 10.0  # half of them before the server is asked for a sign of life
CATCH_UP_SECONDS = 0.2  # the most lateness that shorter pauses make up for
CHUNK_BYTES = 1 << 16
MAX_GREETING_BYTES = 1 << 20

# On a line of its own or after a prompt, but never within speech: that is quoted or indented.
_HEADER = re.compile(rb'^(?:[\w>][^"{\n]*)?(\{.*"percept_log".*\n)', re.MULTILINE)
_TURN = b"\r\n"  # a blank line


class Lost(Exception):
    """The connection could not be made, or has ended. The message says why."""


class Refused(Lost):
    """Something answered, but did not let the bot in."""


class Connection:
    """The server keeps the bot's time if its header offers to. Otherwise the bot keeps its own."""

    def __init__(self, reader: telnetlib3.TelnetReader, writer: telnetlib3.TelnetWriter) -> None:
        self._reader = reader
        self._writer = writer
        self._parser = LogParser("the server's output")
        self._unread = b""
        self._header: Header
        self._turn_due = 0.0  # in real time
        self._asked: float | None = None  # when the first unanswered command went
        self._probed = False  # and not yet answered
        self.has_turn = False
        writer.set_iac_callback(TM, self._answered)

    @classmethod
    async def open(cls, host: str, port: int) -> Self:
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                reader, writer = await telnetlib3.open_connection(
                    host, port, encoding=False, connect_maxwait=0.1, send_environ=()
                )
        except (OSError, UnicodeError) as error:
            raise Lost(_cause(error)) from None
        writer.slc_simulated = False  # which would have each byte scanned in Python
        return cls(reader, writer)

    async def log_in(self, name: str) -> None:
        """Enter the game, and skip the prose that comes before the log."""
        header = await self._next_header(f"{name}\r\npercepts json\r\n")
        if header.turns:
            # The game ran on while the bot came in, so the log begins again at its first turn.
            self._unread = self._unread.partition(b"\n")[2]
            header = await self._next_header("pause 0\r\npercepts json\r\n")
        self._header, self._turn_due = header, perf_counter()

    async def _next_header(self, typed: str) -> Header:
        """Type these lines, and skip all that comes before a header."""
        self._writer.write(typed.encode())
        skipped = self._unread
        try:
            while not (found := _HEADER.search(skipped)):
                if len(skipped) > MAX_GREETING_BYTES:
                    raise Lost("no percepts")
                if not (data := await self._read(perf_counter() + LOGIN_SECONDS)):
                    raise Lost("no answer")
                skipped += data
        except Lost as lost:
            last_words = skipped.decode(errors="replace").strip().splitlines()
            raise Refused(plain(last_words[-1][:200]) if last_words else str(lost)) from None
        (header,) = LogParser(self._parser.source).feed(found[1])
        assert isinstance(header, Header), "the parser refuses any other beginning"
        self._unread = skipped[found.start(1) :]
        return header

    @property
    def keeps_turns(self) -> bool:
        return self._header.turns

    def send(self, command: str | None, pause: float) -> None:
        """Send a command, if any, and begin a pause of so many game seconds."""
        self.has_turn = False
        now, real_pause = perf_counter(), pause / (self._header.speed or 1)
        typed = "" if command is None else f"{plain(command)}\r\n"
        if self._header.turns:
            typed += f"pause {pause:.6f}\r\n"
            self._turn_due = now + real_pause
        else:
            self._turn_due = max(self._turn_due, now - CATCH_UP_SECONDS) + real_pause
        if typed:
            self._asked = self._asked or now
            self._writer.write(typed.encode(errors="replace"))

    async def receive(self) -> list[Entry]:
        """Return the next entries. A line that gives no answer when one is due is dead."""
        data, self._unread = self._unread, b""
        if self._header.turns:
            data = data or await self._await_turn()
            self.has_turn = b"\n" + _TURN in b"\n" + self._parser.tail + data
        else:
            data = data or await self._read(self._turn_due)
            self.has_turn = perf_counter() >= self._turn_due
            if data:
                self._asked = None
            elif self._asked and perf_counter() > self._asked + SILENCE_SECONDS:
                raise Lost("no answer")
        return self._parser.feed(data)

    def close(self) -> None:
        self._writer.close()

    async def _await_turn(self) -> bytes:
        """The game may be waiting for another bot, so silence alone is no sign of a dead line."""
        self._probed = False
        while not (
            data := await self._read(max(self._turn_due, perf_counter()) + SILENCE_SECONDS / 2)
        ):
            if self._probed:
                raise Lost("no answer")
            self._probed = True
            self._writer.iac(DO, TM)  # a timing mark, which every telnet must answer
        return data

    def _answered(self, command: bytes) -> None:
        self._probed = self._probed and command == DO  # which is the server's own question

    async def _read(self, deadline: float) -> bytes:
        """Return nothing if the deadline comes first."""
        try:
            async with asyncio.timeout(deadline - perf_counter()) as timer:
                data = await self._reader.read(CHUNK_BYTES)
        except OSError as error:
            if timer.expired():
                return b""
            raise Lost(_cause(error)) from None
        if not data:
            raise Lost("the server closed the connection")
        return data


def _cause(error: Exception) -> str:
    if isinstance(error, ConnectionRefusedError):
        return "the connection was refused"
    return str(error) or "no answer"
