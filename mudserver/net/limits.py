"""What one client may ask of the server."""

import math
import time
from dataclasses import dataclass, fields

from mudserver.common.errors import UserError


@dataclass(frozen=True)
class Limits:
    """Past a limit, that client alone is refused.

    Parameters
    ----------
    line_bytes
        The longest line.
    command_rate
        Commands a game second, once the burst is spent.
    command_burst
        Commands that may run at once.
    waiting_commands
        Commands that may wait their turn.
    output_bytes
        Output that a client may leave unread.
    connections
        Connections in all.
    address_connections
        Connections from one address other than this machine.
    login_seconds
        Time to log in.
    answer_seconds
        Time for a guest's client to show that it is there, when another asks for its name.
    grace_seconds
        Time for a browser to come back after a reload or a dropped connection.
    turn_seconds
        Time for which a bot's turn may keep other bots waiting.
    password_attempts
        Wrong passwords for one name from one address in five minutes.
    """

    line_bytes: int = 1024
    command_rate: float = 50
    command_burst: int = 500
    waiting_commands: int = 2000
    output_bytes: int = 512 * 1024
    connections: int = 2000
    address_connections: int = 100
    login_seconds: float = 120
    answer_seconds: float = 5
    grace_seconds: float = 60
    turn_seconds: float = 60
    password_attempts: int = 5

    def __post_init__(self) -> None:
        for field in fields(self):
            if not 0 < getattr(self, field.name) < math.inf:
                raise UserError(f"--limit.{field.name.replace('_', '-')} must be above 0")


class Allowance:
    """A token bucket: `burst` at once, and `rate` more each real second."""

    def __init__(self, rate: float, burst: float) -> None:
        self._rate = rate
        self._burst = self._left = burst
        self._counted = time.monotonic()

    def spend(self, amount: float = 1) -> float:
        """Spend and return 0, or spend nothing and return the seconds until there is enough."""
        now = time.monotonic()
        self._left = min(self._burst, self._left + (now - self._counted) * self._rate)
        self._counted = now
        if self._left < amount:
            return (amount - self._left) / self._rate
        self._left -= amount
        return 0
