"""Game time from real time, with exact turns for bots."""

import asyncio
import math
from collections.abc import Callable
from time import perf_counter

import structlog

from mudserver.game.base import Game
from mudserver.percepts import MICROS

SLICE_SECONDS = 0.01  # the longest that catching up may keep connections waiting
LAG_SECONDS = 0.2  # the most delay that is made up, and that turns may cause a player in real time
ASSURED_SPEED = 100  # that such a player gets whatever bots do, unless the server's own is less
TURNS_SHARE = 0.1  # of that speed, given up so that a bot that was late can earn its turns again

log = structlog.get_logger()
Waker = Callable[[], None]  # stands for a client, and tells it that its turn has come


class Clock:
    """Moves a game on at `speed` times real time, and never faster than that for long.

    At speed 1000 a bot's pause is shorter than a timer's tick or a round trip. So a bot asks for a
    turn: the game stops at exactly that time and waits for it. A turn lapses only when another
    player has run out of patience, which the game time that passes earns back.
    """

    def __init__(
        self,
        game: Game,
        speed: float,
        turn_seconds: float,
        deliver: Callable[[], None],
    ) -> None:
        self._game = game
        self._speed = speed
        self._turn_seconds = turn_seconds
        self._deliver = deliver
        self._origin = 0.0  # the real time of game time 0, had the game never been delayed
        self._set_origin(perf_counter(), game.now)
        self._turns: dict[Waker, int] = {}  # the game time at which each comes
        self._next_turn: float = math.inf
        self._holding: set[Waker] = set()  # whose turn it is
        self._in_real_time: set[Waker] = set()  # the players who take no turns
        self._patience_ends = 0.0  # the real time at which the others will have waited enough
        self._latest_turn = game.now
        self._timer: asyncio.TimerHandle | None = None
        self._timer_due = math.inf

    def request_turn(self, seconds: float, wake: Waker) -> None:
        """End `wake`'s turn, if it has one, and call it at its next, `seconds` from now."""
        if wake not in self._holding:
            self.tick()  # so that the pause counts from the present
        if not self._turns and not self._in_real_time and self._holding <= {wake}:
            self._renew_patience()  # no one has been kept waiting
        self._release(wake)
        self._turns[wake] = due = self._game.now + round(seconds * MICROS)
        self._next_turn = min(self._next_turn, due)
        self.tick()

    def keep_up_with(self, wake: Waker) -> None:
        """Note that a client plays in real time, until it asks for a turn."""
        if wake not in self._in_real_time:
            first = not self._in_real_time
            self._holding.discard(wake)
            self._in_real_time.add(wake)
            if first:
                self._renew_patience()
            self.arm()

    def forget(self, wake: Waker) -> None:
        self._release(wake)
        self._drop_turns([wake])
        self.arm()

    def tick(self) -> None:
        """Bring the game up to the present, or as near as turns and one slice of work allow."""
        now = perf_counter()
        if self._holding and self._held_until() <= now:
            self._holding.clear()
            self._set_origin(now, self._game.now)  # or the game would leap over the client's play
        if not self._holding:
            # What a slow or sleeping machine has lost stays lost.
            if self._real(due := self._next_due()) < now - LAG_SECONDS:
                self._set_origin(now - LAG_SECONDS, due)
            present = (now - self._origin) * self._speed * MICROS
            self._advance(int(min(present, self._next_turn)), now + SLICE_SECONDS)
        self._deliver()
        if self._next_turn <= self._game.now:
            self._begin_turns(now)
        self.arm()

    def arm(self) -> None:
        """Make sure of a tick when the next thing falls due."""
        due = self._held_until() if self._holding else self._real(self._next_due())
        if due < self._timer_due:
            self.stop()
            self._timer_due = due
            self._timer = asyncio.get_running_loop().call_later(
                due - perf_counter(), self._on_timer
            )

    def stop(self) -> None:
        if self._timer:
            self._timer.cancel()

    def _on_timer(self) -> None:
        self._timer_due = math.inf
        self.tick()

    def _next_due(self) -> float:
        event = self._game.next_due()
        return self._next_turn if event is None else min(event, self._next_turn)

    def _real(self, game_time: float) -> float:
        return self._origin + game_time / (self._speed * MICROS)

    def _set_origin(self, real_time: float, game_time: float) -> None:
        self._origin = real_time - game_time / (self._speed * MICROS)

    def _advance(self, until: int, deadline: float) -> None:
        while (due := self._game.next_due()) is not None and due <= until:
            try:
                self._game.advance(due)
            except Exception:
                log.exception("an event failed")
            if perf_counter() > deadline:
                return
        self._game.advance(until)

    def _begin_turns(self, now: float) -> None:
        woken = [wake for wake, due in self._turns.items() if due <= self._game.now]
        self._drop_turns(woken)
        longest_wait, slowest_speed = self._tolerance()
        earned = (self._game.now - self._latest_turn) / (slowest_speed * MICROS)
        self._patience_ends = min(max(self._patience_ends + earned, now), now + longest_wait)
        self._latest_turn = self._game.now
        for wake in woken:
            self._holding.add(wake)
            wake()

    def _drop_turns(self, wakers: list[Waker]) -> None:
        for wake in wakers:
            self._turns.pop(wake, None)
        self._next_turn = min(self._turns.values(), default=math.inf)

    def _release(self, wake: Waker) -> None:
        if wake in self._holding:
            self._holding.remove(wake)
            self._forgive_delay()
        if wake in self._in_real_time:
            self._in_real_time.remove(wake)
            if not self._in_real_time:
                self._renew_patience()

    def _forgive_delay(self) -> None:
        earliest = perf_counter() - LAG_SECONDS
        self._set_origin(max(earliest, self._real(self._game.now)), self._game.now)

    def _held_until(self) -> float:
        return self._patience_ends if self._in_real_time or self._turns else math.inf

    def _renew_patience(self) -> None:
        self._patience_ends = perf_counter() + self._tolerance()[0]

    def _tolerance(self) -> tuple[float, float]:
        """Return the longest wait, and the slowest speed, that the players will put up with."""
        if self._in_real_time:
            return LAG_SECONDS, (1 - TURNS_SHARE) * min(self._speed, ASSURED_SPEED)
        return self._turn_seconds, min((1 - TURNS_SHARE) * self._speed, 1 / self._turn_seconds)
