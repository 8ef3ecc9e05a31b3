"""How fast the planner learns a world from nothing, beside the bots that were written for it."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from mudserver.catalog import load_world
from review.report.blocks import Block, Column, Report, Section, Table, said
from review.study.comparison import Comparison
from review.study.comparison_report import comparison_report
from review.study.options import Design, Experiment
from review.sweep.sweep import Sweep
from review.worldmodel import rules

RULES_SHOWN = 16
# For each game, what the planner wants and avoids unless it is told, and whom it is set against.
GAMES = {
    "dungeon": (("E offer SELF",), ("E die SELF",), ("hunter", "brawler")),
    "wumpus": (("E grab SELF",), ("E die SELF",), ("wumpus",)),
}
ANY_OTHER = (), (), ("random",)


class PlannerStudy:
    def __init__(self, design: Design, out: Path) -> None:
        world = design.world or "paperville"
        want, avoid, rivals = GAMES.get(str(load_world(world, design.set).header.game), ANY_OTHER)
        experiment = Experiment(
            policy=("planner", *rivals),
            world=(world,),
            set=design.set,
            seed=design.seed,
            seeds=design.lives,
            duration=design.duration,
            want=design.want or want,
            avoid=design.avoid or avoid,
        )
        self._comparison = Comparison(experiment, out)
        self.recipes = self._comparison.recipes

    def sweeps(self) -> list[Sweep]:
        return []

    def report(self, sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Report:
        self._comparison.count()
        report = comparison_report(self._comparison, facts, "A bot that teaches itself the game")
        found, method = report.sections
        taught = Section("What its log teaches", list(_rules_of(self.recipes[0].path)))
        return report._replace(sections=[found, taught, method])


def _rules_of(log: Path) -> Iterator[Block]:
    yield said("These are the first rules that <code>review rules</code> finds in {}.", log.name)
    rows = [[str(rule)] for rule in rules(log)[:RULES_SHOWN] if rule.section]
    yield Table("rules", "What attempts lead to", [Column("Rule")], rows)
