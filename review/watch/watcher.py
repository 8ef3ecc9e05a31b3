"""The loop that joins a follower, a tally and a view."""

import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from rich.console import Console, Group
from rich.live import Live

from mudserver.common.errors import UserError
from review.core.options import Protocol, Reading
from review.predictors.specs import Spec
from review.sources import format_of, say_how_read
from review.watch import view
from review.watch.follow import LogFollower, Replaced, WholeFileFollower
from review.watch.tally import MAX_LATEST, Arrival, Tally

PAUSE = 0.25  # seconds between looks at the file


class Watcher:
    def __init__(
        self, path: Path, specs: Sequence[Spec], protocol: Protocol, reading: Reading
    ) -> None:
        if len(specs) > view.MAX_MODELS:
            raise UserError(f"watch shows at most {view.MAX_MODELS} models; got {len(specs)}")
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is not a file: watch follows one log on disk")
        self._path, self._specs, self._protocol, self._reading = path, specs, protocol, reading
        self._console = Console(markup=False, emoji=False, highlight=False)
        self.status = self._how_read = self._said = ""
        self._start()

    def _start(self) -> None:
        path, protocol, reading = self._path, self._protocol, self._reading
        is_log = format_of(path, reading.format) == "log"
        self._follower = (
            LogFollower(path, protocol) if is_log else WholeFileFollower(path, protocol, reading)
        )
        self.tally = Tally(self._specs)
        self.caught_up = False

    @property
    def behind(self) -> bool:
        return 0 < self._follower.share_read < 1

    def look(self, *, last: bool = False, every: bool = False) -> list[Arrival]:
        """Take in the next part of the file. Return its latest percepts, or `every` one."""
        try:
            news = self._follower.news(last)
        except Replaced:
            self._start()
            return self.look(last=last)
        except FileNotFoundError:
            if last:
                raise
            self._follower.share_read = 0
            self.status = "waiting for the file to appear"
            return []
        except UserError as error:
            is_log = isinstance(self._follower, LogFollower)
            if is_log and format_of(self._path, self._reading.format) != "log":
                self._start()  # JSON lines show what they are only once they are written
                return self.look(last=last)
            if last or is_log:
                raise
            self.status = f"waiting for a change: {error}"  # it may be half written
            return []
        arrivals = []
        if news is not None:
            arrivals = self.tally.take(news, len(news) if every else MAX_LATEST)
            self.status, self._how_read = "", news.how_read
        if self.behind:
            self.status = f"catching up, {self._follower.share_read:.0%}"
        elif not self.status.startswith("waiting for a change"):
            self.caught_up = True
            self.status = "following; Ctrl-C stops" if self.tally.percepts else "no percepts yet"
        return arrivals

    def print_once(self) -> None:
        self.look(last=True)
        while self.behind:
            self.look(last=True)
        if not self.tally.percepts:
            raise UserError(f"{self._path} holds no percepts to predict")
        self._print()

    def follow(self) -> None:
        """Follow until Ctrl-C, and leave the last view behind."""
        console = self._console
        with suppress(KeyboardInterrupt):
            if console.is_terminal and not console.is_dumb_terminal:
                self._follow_on_screen()
            else:
                self._follow_in_lines()
        self._print()

    def _follow_on_screen(self) -> None:
        shown: object = None
        with Live(console=self._console, screen=True, auto_refresh=False) as live:
            while True:
                self.look()
                now = (self.tally, self.tally.percepts, self.status, self._console.size)
                if now != shown:
                    live.update(self._screen(self.status), refresh=True)
                    shown = now
                self._rest()

    def _follow_in_lines(self) -> None:
        """Print the view on catching up, and then a line for each percept that comes."""
        shown: Tally | None = None
        said, messages = "", Console(stderr=True, markup=False, emoji=False, highlight=False)
        while True:
            arrivals = self.look(every=shown is self.tally)
            if shown is self.tally:
                print("".join(f"{view.line(each)}\n" for each in arrivals), end="", flush=True)
            elif self.caught_up:
                shown = self.tally
                self._print()
                print(f"\n{view.heading(self.tally)}", flush=True)
            elif self.status != said and not self.behind:
                messages.print(view.title(self.tally, str(self._path), said := self.status))
            self._rest()

    def _rest(self) -> None:
        if not self.behind:
            time.sleep(PAUSE)

    def _screen(self, status: str, spare_lines: int = 0) -> Group:
        width, height = self._console.size
        return view.screen(self.tally, self._path.name, status, width, height - spare_lines)

    def _print(self) -> None:
        if self._how_read != self._said:
            self._said = self._how_read
            say_how_read(self._path, self._said)
        if self.tally.percepts:
            self._console.print(self._screen("", spare_lines=1))
