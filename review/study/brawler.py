"""A finding of our own: how the models fare once the bot changes its world."""

from collections.abc import Iterator
from dataclasses import replace

from markupsafe import Markup

from review.report.blocks import Block, Cell, Column, Table, said, titled
from review.report.comparison import comparison, rankings
from review.report.counting import counted
from review.report.grid import AVERAGE, WORLD, Grid, Setting

PREFIX = "brawler-"


def brawler_in_words(usual: Grid, brawls: Grid) -> str:
    change = "<code>{}</code> from {:.2f} to <b>{:.2f}</b>"
    changes = [
        said(change, now.name, before.mean(AVERAGE), now.mean(AVERAGE))
        for before, now in _pairs(usual, brawls)
        if now.name in ("hybrid", "vomm", "lut")
    ]
    return said(
        "The thesis's bot hardly changes its world. With a random bot that picks things up and "
        "fights ({}), the average probability goes for {}.",
        counted(brawls.logs, "log"),
        Markup("; for ").join(changes),
    )


def brawler_section(usual: Grid, brawls: Grid) -> Iterator[Block]:
    yield (
        "Most of the random bot's commands only inform, as look does, so it meets the same "
        "situations all day. The brawler has no aim or memory either, but it takes, drops, kills "
        "and offers things, and each that replaces one has a new name. This experiment is ours, "
        "and nothing was calibrated for it. More happens for each of the brawler's commands, so "
        "its dice are a smaller share of the percepts; the world's scores leave them out."
    )
    rows: list[list[Cell]] = [
        [pair[0].name, *(each.score(AVERAGE, part) for part in (None, WORLD) for each in pair)]
        for pair in _pairs(usual, brawls)
    ]
    headings = "Random bot", "Brawler", "World: random bot", "World: brawler"
    columns = [Column("Model"), *(Column(heading, ".4f") for heading in headings)]
    title = "Average probability under the two bots, at each model's best setting"
    yield Table(f"{PREFIX}against-random", title, columns, rows)
    yield from titled("Brawler", rankings(brawls, PREFIX))
    tables = (each for each in comparison(brawls, PREFIX) if isinstance(each, Table))
    yield from titled("Brawler", (replace(table, folded=True) for table in tables))


def _pairs(usual: Grid, brawls: Grid) -> list[tuple[Setting, Setting]]:
    """Return each model's best setting under the usual bot and under the brawler."""
    leaders = (each for each in brawls.leaders(AVERAGE) if each.name in usual.families)
    return [(usual.family(each.name).best(AVERAGE), each) for each in leaders]
