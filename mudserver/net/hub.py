"""Where sessions meet the game: who is connected, who is playing, and whose output is whose."""

import sqlite3
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import msgspec
import structlog

from mudserver.game.base import Game
from mudserver.game.prose import Line
from mudserver.net.characters import Attempts, Characters
from mudserver.net.clock import Clock
from mudserver.net.courier import Courier
from mudserver.net.limits import Limits
from mudserver.net.link import Link, is_loopback
from mudserver.net.recording import Recording
from mudserver.net.view import View

log = structlog.get_logger()


class Visitor(Protocol):
    """A session, as the hub and other sessions see it."""

    link: Link

    async def is_alive(self) -> bool: ...

    def refuse(self, message: str, cause: str = ...) -> None: ...

    def close(self, last_words: str = ...) -> None: ...


class Hub:
    def __init__(
        self,
        game: Game,
        *,
        speed: float,
        limits: Limits,
        characters: Characters | None = None,
        record: Path | None = None,
    ) -> None:
        self.game = game
        self.speed = speed
        self.limits = limits
        self.characters = characters
        self.record = record
        self.attempts = Attempts(limits.password_attempts)
        self.clock = Clock(game, speed, limits.turn_seconds, self.deliver)
        self.playing: dict[str, Visitor] = {}
        self._views: dict[str, View] = {}
        self._courier = Courier()
        self._sessions: set[Visitor] = set()
        self._from_address: Counter[str] = Counter()
        self._kept: dict[str, bytes] = {}  # the latest progress of each registered player here
        self._unsaved: dict[str, bytes] = {}
        self._save_failing = self._stopping = False

    def connect(self, session: Visitor) -> str | None:
        """Count a new session, and return why it cannot stay, if it cannot."""
        address, most = session.link.address, self.limits.address_connections
        self._sessions.add(session)
        self._from_address[address] += 1
        if len(self._sessions) > self.limits.connections:
            return f"The server is full: its limit is {self.limits.connections:,} connections."
        if self._from_address[address] > most and not is_loopback(address):
            return f"Too many connections from your address: the limit is {most:,}."
        return None

    def disconnect(self, session: Visitor) -> None:
        address = session.link.address
        self._sessions.remove(session)
        self._from_address[address] -= 1
        if not self._from_address[address]:
            del self._from_address[address]

    def join(self, session: Visitor, name: str, player: str) -> View:
        self.clock.tick()
        registered = self.is_registered(player)
        progress = None
        if player in self._unsaved:
            progress = msgspec.json.decode(self._unsaved[player])
        elif self.characters and registered:
            progress = self.characters.load(player)
        self.game.join(name, reads=True, progress=progress)
        recording = Recording(self.record, player) if self.record else None
        view = self._views[player] = View(session.link, self.game, player, self.speed, recording)
        self.playing[player] = session
        if registered:
            self.keep(player)
        self.deliver()
        if not any(isinstance(output, Line) for output in view.unsent):
            view.mode = "on"  # a game with no prose is played by its percepts
        log.info("joined", player=player, address=session.link.address)
        return view

    def play(self, player: str, text: str) -> None:
        self.clock.tick()
        self.game.command(player, text)
        self.deliver()

    def leave(self, view: View, cause: str) -> None:
        player = view.player
        self._courier.flush(view)
        view.close()
        del self.playing[player], self._views[player]
        self._save([player])
        keeps = self._kept.pop(player, None) is not None
        try:
            if not self._stopping:
                self.game.leave(player, keeps=keeps)
        except Exception:
            log.exception("leaving failed", player=player)
        self.deliver()
        log.info("left", player=player, cause=cause)

    def is_registered(self, player: str) -> bool:
        return self.characters is not None and player in self.characters

    def keep(self, player: str) -> None:
        """Save a player's progress from now on."""
        self._kept[player] = b""
        self._save([player])

    def deliver(self) -> None:
        """Pass on the game's output, once the progress that it shows is saved."""
        collected = self.game.collect()
        if self._kept:
            self._save(collected)
        for player, outputs in collected.items():
            if view := self._views.get(player):
                self._courier.queue(view, outputs)
        self.clock.arm()

    def stop(self) -> None:
        """Close every session. The world ends too, so no one need leave it."""
        self._stopping = True
        for session in list(self._sessions):
            session.close("The server is stopping. Farewell.")
        self._save(())  # a last try, for those who left while saving failed
        self.clock.stop()

    def _save(self, players: Iterable[str]) -> None:
        for player in self._kept.keys() & players:
            try:
                progress = msgspec.json.encode(self.game.progress(player))
            except Exception:
                log.exception("progress failed", player=player)
                continue
            if progress != self._kept[player]:
                self._kept[player] = self._unsaved[player] = progress
        if self._unsaved and self.characters:
            try:
                self.characters.save(self._unsaved)
                self._unsaved, self._save_failing = {}, False
            except sqlite3.Error as error:
                if not self._save_failing:
                    log.error("cannot save characters, and will keep trying", cause=str(error))
                self._save_failing = True
