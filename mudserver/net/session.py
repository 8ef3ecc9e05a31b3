"""One connection, from greeting to close: its lines wait here, and are taken in turn."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine, Sequence

import structlog

from mudserver.common.errors import UserError, printable
from mudserver.game.prose import Line, line
from mudserver.net.hub import Hub
from mudserver.net.limits import Allowance
from mudserver.net.lines import LineSplitter
from mudserver.net.link import Link
from mudserver.net.view import View

# Bytes that are part of no command: padding and over-long lines.
WASTE_RATE, WASTE_BURST = 1024, 16 * 1024
PIECE_BYTES = 4096
FIRST_PAUSE_SECONDS = 2  # for a program to show that it takes turns, before it hurries anyone

log = structlog.get_logger()
Dialogue = Callable[["Session"], Coroutine[None, None, None]]
Interpreter = Callable[["Session", View, str], None]  # carries out a player's line


class Session:
    """A line goes to the dialogue that is asking for one, if there is one, or else to the game."""

    def __init__(self, hub: Hub, link: Link, greeting: Dialogue, interpret: Interpreter) -> None:
        self.hub = hub
        self.link = link
        self._greeting, self._interpret = greeting, interpret
        self.view: View | None = None  # once in the game
        self.closed = False
        self.name = self.last_command = ""
        limits = hub.limits
        link.output_limit = limits.output_bytes
        self._loop = asyncio.get_running_loop()
        self._splitter = LineSplitter(limits.line_bytes)
        self._commands = Allowance(limits.command_rate * hub.speed, limits.command_burst)
        self._waste = Allowance(WASTE_RATE, WASTE_BURST)
        self._waiting: deque[str | None] = deque()
        self._next: asyncio.Handle | None = None
        self._arriving: asyncio.TimerHandle | None = None
        self._dialogue: asyncio.Task[None] | None = None
        self._answer: asyncio.Future[str] | None = None
        self._sign_of_life: asyncio.Event | None = None
        self._greeted = self._paused = self._input_ended = self._slowed = False
        self._login_timer = self._loop.call_later(
            limits.login_seconds,
            self.refuse,
            f"You took too long to log in: the limit is {limits.login_seconds:g} seconds.",
        )
        if refusal := hub.connect(self):
            self.refuse(refusal)

    # What the link reports.

    def greet(self) -> None:
        if not self._greeted and not self.closed:
            self._greeted = True
            self.converse(self._greeting)

    def receive(self, data: bytes) -> None:
        self.heard()
        most = self.hub.limits.waiting_commands
        for start in range(0, len(data), PIECE_BYTES):  # a flood is refused early
            self._waiting += self._splitter.feed(data[start : start + PIECE_BYTES])
            if len(self._waiting) > most:
                self.refuse(f"Too many commands at once: the limit is {most:,}.", "too_many")
            wasted, self._splitter.wasted = self._splitter.wasted, 0
            if self.closed or (wasted and not self._tolerates(wasted)):
                return
        if self._waiting:
            self.greet()
            if not self._next:
                self._take_line()

    def press(self, command: bytes) -> None:
        """Take a button's command, unless it could pass for the answer to a question."""
        if self._dialogue or self._waiting:
            if self._tolerates(len(command)):
                self.link.show(
                    [line("That button came too soon: nothing was done.", "danger")], None, ()
                )
        else:
            self.receive(command)

    def end_input(self) -> None:
        """The client will send no more: answer what it has sent, then close."""
        self._input_ended = True
        self._waiting += self._splitter.finish()
        if self._waiting or self._dialogue:
            self.greet()
            self._continue()
        else:
            self.close()

    def heard(self) -> None:
        if self._sign_of_life:
            self._sign_of_life.set()
            self._sign_of_life = None

    def _tolerates(self, wasted_bytes: int) -> bool:
        if self._waste.spend(wasted_bytes):
            limit = self.hub.limits.line_bytes
            self.refuse(f"Too much input that is no command: a line's limit is {limit:,} bytes.")
        return not self.closed

    # What dialogues and commands use.

    @property
    def typed_ahead(self) -> bool:
        return any(self._waiting)

    def converse(self, dialogue: Dialogue) -> None:
        """Hold back commands until `dialogue`, which may `ask`, is over."""

        async def run() -> None:
            try:
                await dialogue(self)
            except Exception as error:
                log.exception("a dialogue failed")
                apology = "Something went wrong in the server. Please try again."
                self.refuse(_explained(error) or apology, "error")
            self._dialogue = None
            self._continue()

        self._dialogue = self._loop.create_task(run())

    async def ask(self, question: str, *lines: Line) -> str:
        prompt = line(question, wraps=False)
        if self.view:
            self.view.show()
            self.view.question = prompt
        self.link.show(lines, prompt, ())
        self._answer = self._loop.create_future()
        self._continue()
        try:
            return await self._answer
        finally:
            if self.view:
                self.view.question = None

    def enter(self, name: str, player: str, notes: Sequence[Line], advice: Sequence[Line]) -> None:
        """The `advice` follows the game's opening, which can fill a small screen."""
        self._login_timer.cancel()
        self.link.show(notes, None, ())
        self.name = name
        self.view = self.hub.join(self, name, player)
        self.view.show(*advice, prompting=True)
        self._arriving = self._loop.call_later(FIRST_PAUSE_SECONDS, self._play_in_real_time)
        self._note_reading()

    def pause(self, seconds: float) -> None:
        self._paused = True
        if self._arriving:
            self._arriving.cancel()
        self.hub.clock.request_turn(seconds, self._wake)

    async def is_alive(self) -> bool:
        """Say whether the client, or else the person at it, answers in time."""
        seconds = self.hub.limits.answer_seconds
        if not self.link.answers_probes:
            seconds *= 2
        if not (sign := self._sign_of_life):
            sign = self._sign_of_life = asyncio.Event()
            self.link.probe()
            if self.view and not self.link.answers_probes:
                warning = f"Someone wants your name. Press Enter within {seconds:g} s to keep it."
                self.view.show(line(warning, "danger"))
        try:
            async with asyncio.timeout(seconds):  # wait_for can swallow the asker's cancellation
                await sign.wait()
        except TimeoutError:
            return False
        return not self.closed

    def refuse(self, message: str, cause: str = "bad_input") -> None:
        """Say why, and close."""
        if self.view and self.view.mode == "json" and not self.closed:
            self.view.fail("connection", cause, message)
        self.close(message)

    def close(self, last_words: str = "") -> None:
        if self.closed:
            return
        self.closed = True
        for pending in self._next, self._login_timer, self._arriving, self._dialogue:
            if pending:
                pending.cancel()
        self._waiting.clear()
        self.heard()
        self.hub.clock.forget(self._wake)
        self.hub.disconnect(self)
        if self.view:
            self.hub.leave(self.view, last_words or "connection closed")
        if last_words and not (self.view and self.view.mode == "json"):
            self.link.show([line(last_words, "hint")], None, ())
        self.link.close()

    # Taking lines.

    def _continue(self) -> None:
        """Go to the back of the loop's queue, so that a long paste delays no one else."""
        if (self._waiting or self._input_ended) and not self._next and not self.closed:
            self._next = self._loop.call_soon(self._take_line)

    def _note_reading(self) -> None:
        """A player who is left with prose, once its lines are done, takes no turns."""
        if self.view and self.view.mode != "json" and not self._waiting and not self.closed:
            self._play_in_real_time()

    def _play_in_real_time(self) -> None:
        self.hub.clock.keep_up_with(self._wake)

    def _wake(self) -> None:
        assert self.view
        self._paused = False
        self.view.show()
        self.link.send_log(b"\n")
        self._continue()

    def _take_line(self) -> None:
        self._next = None
        if self._paused or (self._dialogue and not self._answer):
            return
        if not self._waiting:
            if self._input_ended:
                self.close()
        elif delay := self._commands.spend():
            self._slow_down(delay)
        else:
            self.link.line_entered()
            self._obey(self._waiting.popleft())
            self._note_reading()
            self._continue()

    def _slow_down(self, delay: float) -> None:
        if self.view and not self._slowed:
            rate = self.hub.limits.command_rate
            warning = f"Too fast: the limit is {rate:g} commands a second, so yours will wait."
            self.view.show(line(warning, "danger"))
        self._slowed = True
        self._next = self._loop.call_later(delay, self._take_line)

    def _obey(self, text: str | None) -> None:
        if text is None:
            complaint = f"That line is too long: the limit is {self.hub.limits.line_bytes:,} bytes."
            if self.view:
                self.view.fail("connection", "line_too_long", complaint)
            else:
                self.refuse(complaint)
        elif self._answer:
            answer, self._answer = self._answer, None
            answer.set_result(text)
        elif self.view:
            try:
                self._interpret(self, self.view, text)
            except Exception as error:
                log.exception("a command failed", player=self.view.player)
                self.hub.deliver()
                apology = "That went wrong, and has been logged."
                self.view.fail("connection", "error", _explained(error) or apology)


def _explained(error: Exception) -> str:
    is_mistake = isinstance(error, UserError)
    return f"This world has a mistake: {printable(str(error))}" if is_mistake else ""
