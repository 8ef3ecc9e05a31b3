"""When a log's player got what is wanted, met what is avoided, and gave a command."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from mudserver.common.errors import UserError
from mudserver.percepts import Header, Percept, read_log, without_serial
from mudserver.percepts.pattern import SELF, Pattern

MEASURES = ("wanted", "avoided", "commands")


class Tally:
    """Moments and lengths are hours played or, by games, the game's number from 1."""

    def __init__(
        self, log: Path, want: Sequence[str], avoid: Sequence[str], limit: float, by_games: bool
    ) -> None:
        self.log, self.length = log, 0.0
        self.worlds: set[str] = set()
        self.kinds = Counter[str]()  # of the wanted percepts
        self.unmet = {*want}
        self._moments: dict[str, list[float]] = {measure: [] for measure in MEASURES}
        latest = None
        for header, game, hours, percept in _played(log):
            if (moment := game if by_games else hours) > limit:
                self.length = limit
                break
            if header is not latest:
                latest, player = header, header.player
                wanted = {text: Pattern(text, player) for text in want}
                avoided = [Pattern(text, player) for text in avoid]
                self.worlds.update(filter(None, [header.world]))
            is_own = percept.kind == "A" and percept.args[:1] == (player,)
            if is_command := is_own and percept.name not in header.automatic:
                self._moments["commands"].append(moment)
            if is_command or not by_games:  # the game that opens as a player leaves is not played
                self.length = moment
            if any(pattern.matches(percept) for pattern in avoided):
                self._moments["avoided"].append(moment)
            if met := [text for text, pattern in wanted.items() if pattern.matches(percept)]:
                self._moments["wanted"].append(moment)
                self.unmet.difference_update(met)
                words = (SELF if word == player else without_serial(word) for word in percept.args)
                self.kinds[" ".join((percept.kind, percept.name, *words))] += 1

    def overall(self, measure: str) -> float:
        return self._count(measure, self.length) / self.length

    def rate(self, measure: str, start: float, end: float) -> float | None:
        """Return the count an hour or a game, if the log covers over half of that stretch."""
        if self.length <= (start + end) / 2:
            return None
        end = min(end, self.length)
        before = self._count(measure, start) if start else 0
        return (self._count(measure, end) - before) / (end - start)

    def _count(self, measure: str, until: float) -> int:
        return bisect(self._moments[measure], until)


def _played(log: Path) -> Iterator[tuple[Header, int, float, Percept]]:
    """Yield each percept after its header, its game's number and the hours played in all games."""
    header, game, played, simulation = Header(1), 0, 0.0, None
    offset: float | None = None  # from the episode's clock to the time played
    for entry in read_log(log):
        if isinstance(entry, Percept):
            offset = played - entry.t if offset is None else offset
            played = max(played, entry.t + offset)
            yield header, game, played / 3600, entry
            continue
        if not entry.player:
            raise UserError(f"{log} does not say whose percepts it holds: it has no `self`")
        header, game = entry, game + 1
        simulation = None if entry.speed else entry.simulation or simulation
        if not simulation:
            offset = None  # a server's clock also runs while its player is away
        elif entry.simulation or simulation.moves or len(simulation.worlds) > 1:
            offset = played  # otherwise a lone world has gone on to its next game, on one clock
