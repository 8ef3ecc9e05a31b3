"""How fast the planner learns a world from nothing, beside the bots that were written for it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import ceil
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from mudserver.catalog import load_world
from mudserver.common.durations import seconds
from mudserver.common.version import VERSION
from mudserver.percepts import Header, read_log, without_serial
from mudserver.percepts.pattern import SELF, Pattern
from review.report.blocks import Aside, Block, Cell, Column, Figure, Report, Section, Table, said
from review.report.charts import PALETTE, Axis, Plot, Poster, Series
from review.report.contents import FOUND, METHOD
from review.report.counting import counted
from review.report.statistics import estimate
from review.study.logs import Recipe
from review.study.options import Design
from review.sweep.sweep import Sweep
from review.worldmodel import rules

HOUR = 3600
PERIODS = 24  # into which a life is cut
RULES_SHOWN = 16
# For each game, what the planner wants unless it is told, and whom it is set against.
GAMES = {
    "dungeon": ("E offer SELF", ("hunter", "brawler")),
    "wumpus": ("E grab SELF", ("wumpus",)),
}
DEATH = "E die SELF"
_FACTS = (Column("What"), Column("Value"))


class Life(NamedTuple):
    """How often what is wanted and what is avoided came, an hour, in each period of one log."""

    wanted: list[float]
    avoided: list[float]
    kinds: Counter[str]  # of the wanted percepts


class PlannerStudy:
    def __init__(self, design: Design, out: Path) -> None:
        source = design.world or "paperville"
        world = load_world(source, design.set)
        usual, rivals = GAMES[str(world.header.game)]
        self._world, self._seconds = world.name, seconds(design.duration)
        self._want, self._avoid = design.want or (usual,), design.avoid or (DEATH,)
        self.recipes = [
            Recipe(
                path=out / "logs" / f"{policy}-{seed}.jsonl.gz",
                world=source,
                settings=design.set,
                policy=policy,
                want=self._want if policy == "planner" else (),
                avoid=self._avoid if policy == "planner" else (),
                seed=seed,
                duration=self._seconds,
            )
            for policy in ("planner", *rivals)
            for seed in range(design.seed, design.seed + design.lives)
        ]

    def sweeps(self) -> list[Sweep]:
        return []

    def report(self, sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Report:
        lives: dict[str, list[Life]] = {}
        for recipe in self.recipes:
            lives.setdefault(str(recipe.policy), []).append(self._life(recipe.path))
        want, avoid = " or ".join(self._want), " or ".join(self._avoid)
        figures = [
            Figure("wanted", f"What it wants: {want}", self._curves(lives, "wanted", want)),
            Figure("avoided", f"What it avoids: {avoid}", self._curves(lives, "avoided", avoid)),
        ]
        known = [*facts.items(), ("Paperville", VERSION)]
        sections = [
            Section(FOUND, [*self._opening(lives), *figures, _rates(lives), _kinds(lives)]),
            Section("What its log teaches", list(_rules_of(self.recipes[0].path))),
            Section(METHOD, [Table("record", "What a repeat needs", _FACTS, known)]),
        ]
        title, runs = "A bot that teaches itself the game", counted(len(lives["planner"]), "run")
        subtitle = f"{runs} of {_hours(self._seconds)} in {self._world}, from nothing"
        poster = Poster("headline", [each.drawing for each in figures], title, subtitle)
        return Report(title, subtitle, sections, poster)

    def _life(self, log: Path) -> Life:
        life = Life([0.0] * PERIODS, [0.0] * PERIODS, Counter())
        hourly = HOUR * PERIODS / self._seconds
        for entry in read_log(log):
            if isinstance(entry, Header):
                player = entry.player
                want = [Pattern(text, player) for text in self._want]
                avoid = [Pattern(text, player) for text in self._avoid]
                continue
            period = min(PERIODS, max(1, ceil(PERIODS * entry.t / self._seconds))) - 1
            life.avoided[period] += hourly * any(each.matches(entry) for each in avoid)
            if any(each.matches(entry) for each in want):
                life.wanted[period] += hourly
                words = (SELF if word == player else without_serial(word) for word in entry.args)
                life.kinds[" ".join((entry.kind, entry.name, *words))] += 1
        return life

    def _curves(self, lives: Mapping[str, Sequence[Life]], field: str, pattern: str) -> Plot:
        hours = [self._seconds / HOUR * (period + 1) / PERIODS for period in range(PERIODS)]
        series = []
        for colour, (policy, its) in zip(PALETTE, lives.items(), strict=False):
            curves = [getattr(life, field) for life in its]
            means = list(map(fmean, zip(*curves, strict=True)))
            ours = policy == "planner"
            if ours:
                series += [Series(hours, curve, colour, style="faint") for curve in curves]
            series.append(Series(hours, means, colour, policy, style="bold" if ours else "line"))
        return Plot(Axis("Hours played"), Axis(f"{pattern}, an hour", from_zero=True), series)

    def _opening(self, lives: Mapping[str, Sequence[Life]]) -> Iterator[Block]:
        late = {policy: fmean(_late(each.wanted) for each in its) for policy, its in lives.items()}
        ours = late.pop("planner")
        rival = max(late, key=late.__getitem__)
        yield said(
            "In the second half of its time, the planner got what it wanted <b>{:,.1f} times an "
            "hour</b>, {} the {:,.1f} of the scripted <code>{}</code>. It met what it avoids "
            "{:.2f} times an hour.",
            ours,
            "more than" if ours > late[rival] else "against",
            late[rival],
            rival,
            fmean(_late(each.avoided) for each in lives["planner"]),
        )
        curve = list(map(fmean, zip(*(each.wanted for each in lives["planner"]), strict=True)))
        # From then on as a whole, so that one lucky hour is not taken for having learned.
        onward = [total / (n + 1) for n, total in enumerate(accumulate(reversed(curve)))][::-1]
        level = (n for n in range(PERIODS) if min(curve[n], onward[n]) >= late[rival] > 0)
        if ours > late[rival] and (period := next(level, None)) is not None:
            yield said("It drew level within {}.", _hours(self._seconds * (period + 1) / PERIODS))
        yield Aside(
            "The planner is told only its verbs, what to want and what to avoid. It works out the "
            "rest from its percepts as it plays. The other bots were written for this game. Each "
            "line is a mean over seeds, and the faint ones are the planner's single runs."
        )


def _late(rates: Sequence[float]) -> float:
    return fmean(rates[PERIODS // 2 :])


def _hours(time: float) -> str:
    return f"{time / HOUR:.3g} h"


def _rates(lives: Mapping[str, Sequence[Life]]) -> Table:
    rows: list[list[Cell]] = [
        [
            policy,
            estimate([_late(each.wanted) for each in its]).within(float("inf")),
            min(_late(each.wanted) for each in its),
            fmean(_late(each.avoided) for each in its),
        ]
        for policy, its in lives.items()
    ]
    numbers = Column("Wanted", ",.1f"), Column("In its worst run", ",.1f"), Column("Avoided", ".2f")
    note = "A margin (±) is half a 95% confidence interval over seeds, where there are enough."
    return Table(
        "rates", "Times an hour, in the second half", [Column("Bot"), *numbers], rows, note
    )


def _kinds(lives: Mapping[str, Sequence[Life]]) -> Table:
    totals = [sum((each.kinds for each in its), Counter[str]()) for its in lives.values()]
    kinds = sum(totals, Counter[str]()).most_common(RULES_SHOWN)
    rows: list[list[Cell]] = [[kind, *(total[kind] for total in totals)] for kind, _ in kinds]
    columns = [Column("Percept"), *(Column(policy.title(), ",") for policy in lives)]
    return Table("kinds", "What each bot got most, over all its runs", columns, rows)


def _rules_of(log: Path) -> Iterator[Block]:
    yield said("These are the first rules that <code>review rules</code> finds in {}.", log.name)
    rows = [[str(rule)] for rule in rules(log)[:RULES_SHOWN] if rule.section]
    yield Table("rules", "What attempts lead to", [Column("Rule")], rows)
