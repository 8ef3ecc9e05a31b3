"""A browser's visit, which outlasts a reload or a dropped WebSocket."""

import asyncio
import secrets
from collections import deque
from collections.abc import Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

import msgspec
from websockets import CloseCode, ConnectionClosed
from websockets.asyncio.server import ServerConnection, broadcast

from mudserver.game.prose import Line, line, with_commands_styled
from mudserver.net.link import Link, Message
from mudserver.net.session import Session

BEAT_SECONDS = 3  # a page cannot see pings, so it is sent idle frames
MISSED_BEATS = 3  # and after so many it takes the connection for dead
REPLAY_BYTES = 64 * 1024
BUTTON = b"\x01"  # begins a command that was not typed
ENDED = b'{"ended":true}'
MOVED = b'{"ended":true,"moved":true}'  # for a tab whose copy has resumed the visit
MISSING = "Some earlier text is missing above: the server keeps only the latest for your return."


class WebLink(Link):
    """Each frame to the page is one JSON object. Each frame from it is a line.

    The page gets a secret token, with which a later socket can take this one's place. That socket
    is sent the recent frames that the page has missed, and then the state of the panes. Frames
    say how many lines have been received, so that the page sends again just those that were lost.
    """

    colour = takes_messages = has_panes = answers_probes = True

    def __init__(
        self,
        socket: ServerConnection,
        open_session: Callable[[Link], Session],
        visits: "dict[str, WebLink]",
    ) -> None:
        super().__init__(socket.transport)
        self._token, self._visits = secrets.token_hex(16), visits
        visits[self._token] = self
        self._socket: ServerConnection | None = socket
        self._tasks: set[asyncio.Task[None]] = set()
        self._timer: asyncio.TimerHandle | None = None  # for the next beat, or the end of grace
        self._recent: deque[bytes] = deque()
        self._recent_bytes = self._frames = self._received = 0
        self._prompt: Line | None = None
        self._hidden = False
        self._panes: dict[str, object] = {}
        self._session = open_session(self)
        if not self._session.closed:
            self._welcome()
            self._session.greet()

    def resume(self, socket: ServerConnection, frames_seen: int) -> None:
        self._hang_up(MOVED)
        self._socket, self.transport = socket, socket.transport
        self._welcome()
        forgotten = self._frames - len(self._recent)
        for number, frame in enumerate(self._recent, forgotten + 1):
            if number > frames_seen:
                self._write(frame)
        if frames_seen < forgotten:  # said last, where the player is looking
            self.show([line(MISSING, "danger")], None, ())
        self.show((), self._prompt, list(self._panes.items()))
        self.hide_typing(self._hidden)
        self._session.heard()

    async def listen(self, socket: ServerConnection) -> None:
        """Pass on what comes from a socket, for as long as it is the page's."""
        session = self._session
        try:
            while True:
                frame = await socket.recv(decode=False)
                if socket is not self._socket:
                    break
                self._received += 1
                take = session.press if frame.startswith(BUTTON) else session.receive
                take(frame + b"\n")
                await asyncio.sleep(0)  # recv does not yield while frames are waiting
        except ConnectionClosed:
            pass
        finally:
            if socket is self._socket:
                self._socket = None
                if session.view and socket.close_code != CloseCode.NORMAL_CLOSURE:
                    self._set_timer(session.hub.limits.grace_seconds, session.close)
                else:
                    session.close()

    def show(self, lines: Sequence[Line], prompt: Line | None, messages: Sequence[Message]) -> None:
        self._prompt = prompt or self._prompt
        self._panes.update(each for each in messages if not each[0].startswith("Percept."))
        styled = [with_commands_styled(line) for line in lines if not line.mapped]
        self._send(lines=styled, prompt=prompt, messages=messages, colour=self.colour)

    def send_log(self, data: bytes) -> None:
        rows = [Line((("plain", row),), indent=2) for row in data.decode().splitlines()]
        self.show(rows, None, ())

    def line_entered(self) -> None:
        """The page keeps its prompt apart from the prose."""

    def hide_typing(self, hidden: bool) -> None:
        self._hidden = hidden
        self._send(hidden=hidden)

    def probe(self) -> None:
        async def ping(socket: ServerConnection) -> None:
            with suppress(ConnectionClosed):
                await (await socket.ping())
                self._session.heard()

        if self._socket:
            self._start(ping(self._socket))

    def close(self) -> None:
        del self._visits[self._token]
        self._hang_up(ENDED)

    def _welcome(self) -> None:
        self._write(self._frame(token=self._token, patience=BEAT_SECONDS * MISSED_BEATS))
        self._set_timer(BEAT_SECONDS, self._beat)

    def _beat(self) -> None:
        self._write(self._frame())
        self._set_timer(BEAT_SECONDS, self._beat)

    def _hang_up(self, last_frame: bytes) -> None:
        if self._timer:
            self._timer.cancel()
        if self._socket:
            self._write(last_frame)
            self._start(self._socket.close())
            self._socket = None

    def _send(self, **fields: object) -> None:
        self._frames += 1
        frame = self._frame(number=self._frames, **fields)
        self._recent.append(frame)
        self._recent_bytes += len(frame)
        while self._recent_bytes > REPLAY_BYTES:
            self._recent_bytes -= len(self._recent.popleft())
        self._write(frame)

    def _frame(self, **fields: object) -> bytes:
        return msgspec.json.encode({**fields, "received": self._received})

    def _write(self, frame: bytes) -> None:
        if self._socket and self.is_writable():
            broadcast([self._socket], frame.decode())  # it never waits

    def _set_timer(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
