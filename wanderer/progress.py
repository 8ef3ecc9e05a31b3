"""The progress line of both drivers, on a terminal."""

from collections.abc import Iterator
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from mudserver.common.errors import printable
from mudserver.percepts import Entry, Percept
from wanderer.policies import Player

REFRESH_SECONDS = 0.1


def progress_bar(console: Console) -> Progress:
    """Its task has a description, and a field `doing` for what the policy is trying to do."""
    doing = Column(no_wrap=True, overflow="ellipsis", ratio=1)
    return Progress(
        BarColumn(bar_width=10),
        TextColumn("{task.description}", markup=False),
        TimeRemainingColumn(),
        TextColumn("{task.fields[doing]}", markup=False, table_column=doing),
        console=console,
        auto_refresh=False,
        transient=True,
        expand=True,
        disable=not console.is_terminal,
    )


def with_progress(
    batches: Iterator[list[Entry]], player: Player, *limits: float | None
) -> Iterator[list[Entry]]:
    """Pass on a simulation's batches. Its limits are of seconds, percepts and games."""
    percepts = games = 0
    time = shown = 0.0
    with progress_bar(Console(stderr=True)) as bar:
        task = bar.add_task("", total=1, doing="")
        for batch in batches:
            yield batch
            times = [entry.t for entry in batch if isinstance(entry, Percept)]
            percepts, games = percepts + len(times), games + len(batch) - len(times)
            time = times[-1] if times else time
            if monotonic() > shown + REFRESH_SECONDS:
                done = zip((time, percepts, games), limits, strict=True)
                share = max(each / limit for each, limit in done if limit)
                status, doing = f"{percepts:,} percepts", printable(player.intention)
                bar.update(task, completed=share, description=status, doing=doing, refresh=True)
                shown = monotonic()
