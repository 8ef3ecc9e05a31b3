"""What one player is sent: prose with a prompt, GMCP messages, or a percept log."""

from collections.abc import Sequence
from typing import cast

from msgspec.structs import replace

from mudserver.game.base import Game, Output, Place, Vitals
from mudserver.game.prose import Line, Span, Style, line
from mudserver.net.link import Link, Message
from mudserver.net.recording import Recording
from mudserver.percepts import MICROS, Entry, Header, Percept, encode

_WAY_BACK = line("A percept log follows in place of prose, until you type `percepts off`.", "hint")


def prompt(vitals: Vitals) -> Line:
    """Return the prompt, coloured by how near death is.

    >>> print(prompt(Vitals(7, 20, "tired")), end="|")
    7/20 hp, tired > |
    """
    current, most = _health(vitals)
    if most == 1:
        return line(f"{vitals.condition} > ".lstrip(), wraps=False)
    share = current / most
    style: Style = "good" if share > 2 / 3 else "thing" if share > 1 / 3 else "danger"
    health: Span = style, f"{current}/{most} hp"
    rest: Span = "plain", f", {vitals.condition} > " if vitals.condition else " > "
    return Line((health, rest), wraps=False)


def _health(vitals: Vitals) -> tuple[int, int]:
    """Clients know 1 of 1 as alive or dead, with nothing between to show."""
    return (vitals.health or 0, vitals.max_health) if vitals.max_health else (1, 1)


def _beside_prose(entries: Sequence[Entry]) -> list[Line]:
    return [line(f"| {entry}", "hint") for entry in entries if isinstance(entry, Percept)]


def _room_info(place: Place, area: str, *, conventional: bool) -> dict[str, object]:
    """Mappers want `exits` to say where each leads. Any other client gets a list."""
    leads = {way.direction: way.beyond for way in place.exits}
    return {
        "id": place.id,
        "num": place.number,
        "name": place.title,
        "area": area,
        "exits": {way.bearing: way.beyond for way in place.exits} if conventional else list(leads),
        "leads": leads,
        "locked": [way.direction for way in place.exits if way.locked],
    }


class View:
    """The game's output waits in `unsent`. Whatever is shown, that goes first."""

    def __init__(
        self, link: Link, game: Game, player: str, speed: float, recording: Recording | None
    ) -> None:
        self.link = link
        self.player = player
        self.unsent: list[Output] = []
        self.mode = "off"  # of `percepts`: off, on or json
        self.question: Line | None = None  # stands in for the prompt
        self._game = game
        self._speed = speed
        self._recording = recording
        self._messaging = link.takes_messages
        self._sent: dict[str, object] = {}  # the latest of each package that gives a state

    def show(self, *lines: Line, prompting: bool = False) -> None:
        outputs, self.unsent = self.unsent, []
        entries = self._entries(outputs)
        if self._recording and entries:
            self._recording.write(entries)
        if self.mode == "json":
            if entries:
                self.link.send_log(encode(entries))
                if self.link.has_panes:
                    self.link.show((), self._prompt(), self._messages(entries))
            return
        prose = [output for output in outputs if isinstance(output, Line)]
        prose += lines
        if self.mode == "on":
            prose += _beside_prose(entries)
        messages = self._messages(entries) if self._messaging else []
        if prose or prompting:
            self.link.show(prose, self._prompt(), messages)
        elif messages:
            self.link.show((), None, messages)

    def fail(self, verb: str, cause: str, message: str) -> None:
        """Say why the server itself has refused something: in a log, as a percept."""
        if self.mode == "json":
            now = self._game.now / MICROS
            self.unsent.append(Percept(now, "E", "fail", (self.player, verb, cause)))
        self.show(line(message, "danger"))

    def set_mode(self, mode: str) -> None:
        self.show(*([_WAY_BACK] if mode == "json" and self.link.has_panes else []))
        self.mode = mode
        self._game.set_reading(self.player, mode != "json")
        self.follow_link()
        if mode == "json":
            self.link.send_log(encode(self._opening()))
        elif mode == "on":
            sensed = _beside_prose(self._opening())
            self.show(line("Percepts are on. These sensations are open:"), *sensed)
        else:
            self.show(line("Percepts are off."))

    def follow_link(self) -> None:
        """Start or stop messages: a quick client is in the game before it has agreed to GMCP."""
        wanted = self.link.takes_messages and (self.mode != "json" or self.link.has_panes)
        if wanted and not self._messaging:
            self.show()
            self._sent.clear()
            self.link.show((), None, self._messages(self._opening()))
        elif wanted and (changed := self._messages(())):
            self.link.show((), None, changed)
        self._messaging = wanted

    def close(self) -> None:
        if self._recording:
            self._recording.close()

    def _prompt(self) -> Line:
        return self.question or prompt(self._game.vitals(self.player))

    def _opening(self) -> list[Entry]:
        return self._entries([self._game.header(self.player), *self._game.sensations(self.player)])

    def _entries(self, outputs: list[Output]) -> list[Entry]:
        if set(map(type, outputs)) <= {Percept}:  # as in a crowd of bots, where it matters
            return cast(list[Entry], outputs)
        return [
            replace(output, speed=self._speed, turns=self.mode == "json")
            if isinstance(output, Header)
            else output
            for output in outputs
            if not isinstance(output, Line)
        ]

    def _messages(self, entries: Sequence[Entry]) -> list[Message]:
        messages: list[Message] = [
            ("Percept.Header" if isinstance(entry, Header) else "Percept.Event", entry)
            for entry in entries
        ]
        states = self._states()
        messages += [each for each in states.items() if each[1] != self._sent.get(each[0])]
        self._sent = states
        return messages

    def _states(self) -> dict[str, object]:
        game, player, link = self._game, self.player, self.link
        states: dict[str, object] = {}
        if place := game.place(player):
            conventional = link.follows_room_convention
            states["Room.Info"] = _room_info(place, game.title, conventional=conventional)
        vitals = game.vitals(player)
        health, most = _health(vitals)
        states["Char.Vitals"] = {"hp": health, "maxhp": most, "condition": vitals.condition}
        if link.has_panes:
            states |= {"Room.Map": game.map(player), "Char.Shortcuts": game.shortcuts(player)}
        return states
