"""The progress line of both drivers, on a terminal."""

from collections.abc import Iterator
from time import monotonic

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn, TimeRemainingColumn
from rich.table import Column

from wanderer.simulate import Batches, Run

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


def with_progress(run: Run, batches: Iterator[Batches]) -> Iterator[Batches]:
    """Pass on a simulation's batches."""
    shown = 0.0
    with progress_bar(Console(stderr=True)) as bar:
        task = bar.add_task("", total=1, doing="")
        for each in batches:
            yield each
            if monotonic() > shown + REFRESH_SECONDS:
                status = f"{sum(bot.percepts for bot in run.bots):,} percepts"
                if (game := min(bot.episodes for bot in run.bots)) > 1:
                    status += f", game {game:,}"
                doing = "; ".join(filter(None, (bot.player.intention for bot in run.bots)))
                bar.update(task, completed=run.share_done, description=status, doing=doing)
                bar.refresh()
                shown = monotonic()
