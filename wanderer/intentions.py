"""What a policy meant by a command, kept until the game's percept of that command comes back."""

from collections import deque

from mudserver.percepts import Header, Intended, Percept


class Intentions:
    """Only the log gets what `marked` returns. A policy perceives the bare percept."""

    def __init__(self, header: Header) -> None:
        self._header = header
        self.waiting = deque[str]()  # several where a server keeps no turns, and lags

    def marked(self, percept: Percept) -> Percept:
        """Return a percept as the log is to have it."""
        header, waiting = self._header, self.waiting
        is_own = percept.kind == "A" and percept.args[:1] == (header.player,)
        if not (waiting and is_own) or percept.name in header.automatic:
            return percept
        intention = waiting.popleft()
        return Intended.of(percept, intention) if intention else percept
