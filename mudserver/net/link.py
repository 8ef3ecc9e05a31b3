"""What a session needs of a connection, whether telnet or WebSocket."""

import asyncio
import ipaddress
from abc import ABC, abstractmethod
from collections.abc import Sequence

import structlog

from mudserver.game.prose import Line

log = structlog.get_logger()
Message = tuple[str, object]  # a GMCP package's name, and its JSON


def is_loopback(host: str) -> bool:
    """Say whether a name or address can only mean this machine.

    >>> [is_loopback(host) for host in ("localhost", "::ffff:127.0.0.1", "192.0.2.7", "")]
    [True, True, False, False]
    """
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Link(ABC):
    """No method waits, so that one slow client can never hold up another."""

    colour = False
    takes_messages = False
    follows_room_convention = False  # it asked for GMCP's `Room` module, as mappers do
    has_panes = False  # for a map and buttons, beside the prose
    answers_probes = False
    output_limit: int

    def __init__(self, transport: asyncio.Transport) -> None:
        self.transport = transport
        # A peer that resets at once has no address.
        self.address: str = (transport.get_extra_info("peername") or ("",))[0]
        self.encrypted = transport.get_extra_info("ssl_object") is not None

    def is_writable(self) -> bool:
        """Drop a client that has left too much unread. The session hears of that later."""
        transport = self.transport
        if not transport.is_closing() and transport.get_write_buffer_size() > self.output_limit:
            log.warning("dropping a client that does not read", address=self.address)
            transport.abort()
        return not transport.is_closing()

    @abstractmethod
    def show(self, lines: Sequence[Line], prompt: Line | None, messages: Sequence[Message]) -> None:
        """Send prose and messages. With no prompt, the one on the screen stays, if it can."""

    @abstractmethod
    def send_log(self, data: bytes) -> None:
        """Send whole lines of a percept log."""

    @abstractmethod
    def hide_typing(self, hidden: bool) -> None: ...

    @abstractmethod
    def probe(self) -> None:
        """Ask the client program for a sign of life, which reaches `Session.heard`."""

    @abstractmethod
    def close(self) -> None:
        """Close after the last output, or within seconds if the client does not take it."""

    @abstractmethod
    def line_entered(self) -> None:
        """Note that the player's Enter has moved the cursor off the prompt."""
