"""Open sensations, and the `-` and `+` percepts that keep them equal to what can be perceived."""

from collections.abc import Iterable

from mudserver.percepts import Percept, Sensation

Sensations = dict[Sensation, None]  # an ordered set, which merges without hashing again


class Senses:
    """One observer's open sensations, in the order opened.

    >>> senses = Senses()
    >>> west, up, east = (("exit", (way,)) for way in ("west", "up", "east"))
    >>> _ = senses.update(dict.fromkeys([west, up]), 0.0)
    >>> [str(p) for p in senses.update(dict.fromkeys([up, east]), 1.0)]
    ['- exit west', '+ exit east']
    """

    def __init__(self) -> None:
        self.open: Sensations = {}

    def update(self, now: Sensations, t: float) -> list[Percept]:
        """Use up all that can now be perceived, and return what ends, then what begins."""
        known, percepts = self.open, []
        for sensation in tuple(known):
            if now.pop(sensation, "gone"):
                del known[sensation]
                percepts.append(Percept(t, "-", sensation[0], sensation[1]))
        for name, args in now:
            percepts.append(Percept(t, "+", name, args))
        known |= now
        return percepts

    def apply(self, ended: Iterable[Sensation], begun: Sensations) -> None:
        """Take a difference that has been worked out for several observers at once."""
        for sensation in ended:
            del self.open[sensation]
        self.open.update(begun)
