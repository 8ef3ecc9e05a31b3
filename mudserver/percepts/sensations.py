"""Which sensations are open, by the log format's reading of `+` and `-`."""

from collections.abc import Iterable

from mudserver.percepts.percept import Header, Percept

Sensation = tuple[str, tuple[str, ...]]  # a name and its arguments


class Tracker:
    """The open sensations are a set, which each header empties.

    So a `+` of what is open changes nothing, and nor does a `-` of what is not.

    >>> rain, sun = Percept(0, "+", "rain", ()), Percept(0, "+", "sun", ())
    >>> [*Tracker([rain, sun, rain, Percept(1, "-", "rain", ())]).open]
    [('sun', ())]
    """

    def __init__(self, entries: Iterable[object] = ()) -> None:
        self.header: Header | None = None
        self.open: dict[Sensation, Percept] = {}  # in the order opened, each with its `+`
        self.follow(entries)

    def follow(self, entries: Iterable[object]) -> None:
        """Take headers and percepts. Any other symbol is an event, and so changes nothing."""
        for entry in entries:
            if isinstance(entry, Percept):
                if entry.kind == "+":
                    self.open[entry.name, entry.args] = entry
                elif entry.kind == "-":
                    self.open.pop((entry.name, entry.args), None)
            elif isinstance(entry, Header):
                self.header, self.open = entry, {}

    def is_coherent(self, symbol: object) -> bool:
        """Say whether a game could send it next: only what is open closes, and the rest opens."""
        if not isinstance(symbol, Percept) or symbol.kind not in "+-":
            return True
        return ((symbol.name, symbol.args) in self.open) == (symbol.kind == "-")

    def copy(self) -> "Tracker":
        other = Tracker()
        other.header, other.open = self.header, self.open.copy()
        return other
