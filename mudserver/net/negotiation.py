"""Which telnet options we take, and the answers that RFC 1143 requires and telnetlib3 omits."""

from telnetlib3.stream_writer import TelnetWriter
from telnetlib3.telopt import BINARY, DONT, ECHO, EOR, GMCP, NAWS, TM, WONT

# Refusing all else keeps the client's own line editing and echo, and its codec out of our hands.
_OPTIONS = {bytes([code]) for code in range(256)}
NEVER_OURS = _OPTIONS - {BINARY, EOR, GMCP, TM}
NEVER_OURS_BUT_ECHO = NEVER_OURS - {ECHO}
NEVER_THEIRS = _OPTIONS - {BINARY, NAWS, TM}


class Negotiator(TelnetWriter):
    """Answers each request for a change, and nothing else, so that no loop can start.

    A timing mark is a question, and never an option that is on.
    """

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
