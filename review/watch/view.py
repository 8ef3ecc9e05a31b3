"""A tally as one screen, or as lines. Columns keep their places as the figures change."""

from collections.abc import Hashable, Sequence
from datetime import datetime, timedelta
from itertools import zip_longest

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from mudserver.common.errors import printable
from review.evaluation.scores import Totals, spelled_bits
from review.watch.tally import Arrival, Guess, Tally

MAX_MODELS = 6
MAX_CHARACTERS = 200
DATES = (1e8, 2e11)  # times in this range of seconds are taken to count from 1970


def title(tally: Tally, file: str, status: str) -> Text:
    counts = f"  {tally.percepts:,} percepts, episode {tally.episodes}" if tally.percepts else ""
    return Text.assemble((printable(file), "bold"), counts, (f"  {printable(status)}", "dim"))


def screen(tally: Tally, file: str, status: str, width: int, height: int) -> Group:
    top = title(tally, file, status)
    if not tally.percepts:
        return Group(top)
    top.truncate(width, overflow="ellipsis")
    scores = _scores(tally)
    spare = max(2, height - scores.row_count - 7)  # after the title, headings and gaps
    surprises = min(len(tally.surprises), spare // 4)
    latest = list(tally.latest)[-(spare - spare // 4) :]
    parts: list[RenderableType] = [top, "", scores, "", _latest(tally, latest, width)]
    if surprises:
        parts += ["", _surprises(tally, surprises)]
    return Group(*parts)


def heading(tally: Tally) -> str:
    names = (printable(runner.spec.text) for runner in tally.runners)
    return "\t".join(["time", "came", *(f"{name}\texpected" for name in names)])


def line(arrival: Arrival) -> str:
    pairs = zip(arrival.given, arrival.expected, strict=True)
    cells = (f"{given:.4f}\t{_words(guess[0]) if guess else ''}" for given, guess in pairs)
    return "\t".join([clock(arrival.seconds), _words(arrival.percept), *cells])


def clock(seconds: float) -> str:
    """Show game time in hours, and a table's times as dates.

    >>> clock(90_061.5), clock(1_706_693_400)
    ('25:01:01', '2024-01-31 09:30')
    """
    if DATES[0] <= seconds < DATES[1]:
        return f"{datetime(1970, 1, 1) + timedelta(seconds=seconds):%Y-%m-%d %H:%M}"
    whole = int(abs(seconds))
    return f"{'-' * (seconds < 0)}{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}"


def _scores(tally: Tally) -> Table:
    table = _table()
    table.add_column("model", no_wrap=True, max_width=28)
    for name in ("average", "last 100", "accuracy", "  bits"):
        table.add_column(name, justify="right", no_wrap=True)
    table.add_column("expects next", no_wrap=True, ratio=1)
    for runner in tally.runners:
        guess = runner.guess()
        expects = f"{guess[1]:.2f} {_words(guess[0])}" if guess else "nothing"
        figures = _figures(runner.totals, f"{runner.recent.mean():.3f}")
        table.add_row(_words(runner.spec.text), *figures, expects)
        if 0 < runner.world.percepts < tally.percepts:
            table.add_row("  world only", *_figures(runner.world), style="dim")
    return table


def _figures(totals: Totals, lately: str = "") -> list[str]:
    scores = totals.scores()
    average, accuracy = (f"{scores[key]:.3f}" for key in ("average_probability", "accuracy"))
    return [average, lately, accuracy, spelled_bits(scores)]


def _latest(tally: Tally, arrivals: Sequence[Arrival], width: int) -> Table:
    models, clock_width = len(tally.runners), len(clock(arrivals[-1].seconds))
    spare = width - clock_width - 2 * (models + 1)
    came_width = max(4, min(spare - 12 * models, max(34, spare // (models + 1))))
    model_width = max(4, (spare - came_width) // models)
    table = _table()
    table.add_column("time", no_wrap=True, style="dim", width=clock_width)
    table.add_column("came", no_wrap=True, width=came_width)
    for runner in tally.runners:
        table.add_column(_words(runner.spec.text), no_wrap=True, width=model_width)
    for arrival in arrivals:
        pairs = zip(arrival.given, arrival.expected, strict=True)
        verdicts = (_verdict(arrival.percept, *pair, model_width) for pair in pairs)
        table.add_row(clock(arrival.seconds), _words(arrival.percept), *verdicts)
    return table


def _verdict(came: Hashable, given: float, guess: Guess | None, width: int) -> Text:
    """Show the probability given to what came and, after a miss, what was expected instead."""
    if guess is None:
        return Text("   -", "dim")
    if guess[0] == came or given >= guess[1]:
        return Text(f"{given:.2f}", "green")
    figure, expected = f"{given:.2f} ", _words(guess[0])
    if len(figure + expected) > width:
        expected = _difference(expected, _words(came))
    return Text.assemble((figure, "yellow"), (expected, "dim"))


def _difference(expected: str, came: str) -> str:
    """Leave out the words that agree.

    >>> _difference("A go spock86 west", "A look spock86")
    '…go west'
    """
    pairs = zip_longest(expected.split(" "), came.split(" "))
    differing = " ".join(word for word, other in pairs if word and word != other)
    return f"…{differing}" if differing and differing != expected else expected


def _surprises(tally: Tally, rows: int) -> Table:
    table = _table()
    table.add_column(
        "where" if tally.surprises[0].place else "time", style="dim", max_width=40, overflow="fold"
    )
    name = _words(tally.runners[-1].spec.text)
    table.add_column(f"greatest surprises to {name}", no_wrap=True, ratio=1)
    table.add_column("it gave", justify="right", no_wrap=True, width=7)
    table.add_column("its top guess", justify="right", no_wrap=True)
    for given, doubt, _, seconds, percept, place in tally.surprises[:rows]:
        when = _words(place) or clock(seconds)
        table.add_row(when, _words(percept), f"{given:.2g}", f"{1 - doubt:.2f}")
    return table


def _table() -> Table:
    return Table(box=None, pad_edge=False, expand=True, header_style="bold")


def _words(symbol: Hashable) -> str:
    return printable(str(symbol)[:MAX_CHARACTERS])
