"""Sending bystanders their output, behind the replies that players are waiting for."""

import asyncio
from collections import OrderedDict
from time import perf_counter

import structlog

from mudserver.game.base import Output
from mudserver.net.view import View

ROUND_SECONDS = 0.004  # of sending, and then of rest

log = structlog.get_logger()


class Courier:
    """Takes at most half the server's time. In a crowd, each write just carries more."""

    def __init__(self) -> None:
        self._waiting: OrderedDict[View, None] = OrderedDict()
        self._round: asyncio.TimerHandle | None = None

    def queue(self, view: View, outputs: list[Output]) -> None:
        view.unsent += outputs
        self._waiting[view] = None
        if not self._round:
            self._round = asyncio.get_running_loop().call_later(ROUND_SECONDS, self._send_round)

    def flush(self, view: View) -> None:
        """Send a player all that waits for it, now."""
        self._waiting.pop(view, None)
        try:
            if view.unsent:
                view.show()
        except Exception:
            log.exception("output failed", player=view.player)

    def _send_round(self) -> None:
        end = perf_counter() + ROUND_SECONDS
        while self._waiting and perf_counter() < end:
            self.flush(next(iter(self._waiting)))
        loop = asyncio.get_running_loop()
        self._round = loop.call_later(ROUND_SECONDS, self._send_round) if self._waiting else None
