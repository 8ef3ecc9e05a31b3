"""Which telnet options we take, and all that we use of telnetlib3's insides, each with its reason.

Its server is not used: that passes text through a reader and a task, and cannot bound negotiation.
"""

import asyncio

from telnetlib3.stream_writer import Option, TelnetWriter
from telnetlib3.telopt import BINARY, DO, DONT, ECHO, EOR, GMCP, NAWS, SB, TM, WILL, WONT

# Refusing all else keeps the client's own line editing and echo, and its codec out of our hands.
_OPTIONS = {bytes([code]) for code in range(256)}
NEVER_OURS = _OPTIONS - {BINARY, EOR, GMCP, TM}
NEVER_OURS_BUT_ECHO = NEVER_OURS - {ECHO}
NEVER_THEIRS = _OPTIONS - {BINARY, NAWS, TM}


class Negotiator(TelnetWriter):
    """Answers each request for a change, and nothing else, so that no loop can start.

    RFC 1143 requires the answers below, which telnetlib3 omits. A timing mark is a question, and
    never an option that is on.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        super().__init__(transport, protocol=None, server=True)
        self.always_wont, self.always_dont = NEVER_OURS, NEVER_THEIRS

    @property
    def in_command(self) -> bool:
        """Whether a command is unfinished. `is_oob` cannot say: it holds for a last byte too."""
        return bool(self.iac_received) or self.cmd_received in (DO, DONT, WILL, WONT, SB)

    def handle_dont(self, opt: bytes) -> None:
        if opt != TM and self.local_option.enabled(opt):
            self.iac(WONT, opt)

    def handle_wont(self, opt: bytes) -> None:
        if opt != TM and self.remote_option.enabled(opt):
            self.iac(DONT, opt)
        super().handle_wont(opt)

    def handle_will(self, opt: bytes) -> None:
        if opt in self.always_dont:
            self.remote_option.pop(opt, None)  # or only the first offer would be refused aloud
        super().handle_will(opt)

    def close(self) -> None:
        """Its options call back to it, and would keep its 12 KB until a full collection."""
        super().close()
        self.local_option = self.remote_option = self.pending_option = Option("closed", self.log)
