"""Poor's (2007) experiments, with the models that have come since."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from mudserver.catalog import load_world
from mudserver.common.durations import seconds
from review.core.options import Protocol
from review.predictors.specs import parse_specs
from review.report.blocks import Block, Figure, Report, Section, Table, said, titled
from review.report.comparison import comparison, rankings
from review.report.contents import COMPARED, FOUND, LEARNING, METHOD
from review.report.counting import counted
from review.report.grid import AVERAGE, BITS, Grid
from review.report.learning import learning, running_score
from review.report.models import model_sections
from review.report.overview import code, glossary, headline, lead_in_words, poster
from review.report.record import caveats, record
from review.report.winners import each_log
from review.study.brawler import brawler_in_words, brawler_section
from review.study.findings import tally, verdict_table
from review.study.logs import Recipe
from review.study.options import MAX_DAYS, Design
from review.study.thesis_findings import DAY, FINDINGS, WINDOWS, Evidence
from review.sweep.sweep import Sweep

THESIS_MODELS = ("vomm:order=2..15", f"lut:window={','.join(map(str, WINDOWS))}")
# On tuning seeds, ppm is best at order 3 and kneser-ney at 8, with serial numbers or without.
LATER_MODELS = ("hybrid", "ppm:order=2..5", "kneser-ney:order=4,6,8,10,12")
# A brawler's day is long, so few settings are run. On a tuning seed, no other does 0.002 better.
BRAWLER_MODELS = ("hybrid", "vomm:order=8", "lut:window=0,0.01", "kneser-ney:order=8")
BASELINES = ("ctw:order=2,4,8", "lz78", "lz-ms", "pst:order=2,4,8")
DAYS_BY_KIND, BRAWLER_DAYS = 5, 2
BY_KIND, BRAWLER = "by-kind", "brawler"
CITATION = "Poor (2007), An Analysis of Learning Algorithms in Complex Stochastic Environments"
# Our counterparts of the thesis's figures and tables, in its order.
COUNTERPARTS = {
    "Figure": """
        vomm-context-tree vomm-summary vomm-order-scores vomm-order-ends vomm-order-lengths
        vomm-order-logs vomm-order-actual-by-predicted vomm-order-leverage
        vomm-order-leverage-of-length lut-window-scores lut-window-shortest lut-window-begins
        lut-window-ends lut-window-logs lut-window-actual-by-predicted lut-window-leverage
        lut-window-leverage-of-length
    """,
    "Table": """
        vomm-order-estimates vomm-order-fit vomm-order-variance vomm-order-effects
        lut-window-estimates lut-window-fit lut-window-variance lut-window-effects
    """,
}
SOURCES = {
    name: f"Thesis {word} {number}"
    for word, names in COUNTERPARTS.items()
    for number, name in enumerate(names.split(), 1)
}


class Thesis:
    def __init__(self, design: Design, out: Path) -> None:
        self._out, self._duration = out, seconds(design.duration)
        self._world = design.world or "paperville"
        usual = THESIS_MODELS + LATER_MODELS * (not design.thesis_only)
        self._specs = parse_specs((design.model or usual) + BASELINES * design.baselines)

        self._brawler_specs = parse_specs(design.model or BRAWLER_MODELS)

        def recipe(name: str, seed: int, percepts: int | None = None) -> Recipe:
            return Recipe(
                path=out / "logs" / f"{name}.jsonl.gz",
                world=self._world,
                settings=design.set,
                policy=design.policy,
                seed=seed,
                duration=None if percepts else self._duration,
                percepts=percepts,
            )

        seeds = range(design.seed, design.seed + design.days)
        self._days = [recipe(f"day-{seed}", seed) for seed in seeds]
        sizes = enumerate(design.size_series, design.seed + MAX_DAYS)
        self._sizes = [recipe(f"size-{size}", seed, size) for seed, size in sizes]
        self._goes_further = any(spec.name == "hybrid" for spec in self._specs)
        is_dungeon = load_world(self._world, design.set).header.game == "dungeon"
        brawling = self._goes_further and is_dungeon and design.policy in (None, "random")
        self._brawls = [
            replace(recipe(f"{BRAWLER}-{seed}", seed), policy=BRAWLER)
            for seed in seeds[: BRAWLER_DAYS * brawling]
        ]
        self.recipes = [*self._days, *self._sizes, *self._brawls]

    def sweeps(self) -> list[Sweep]:
        out, days = self._out, [day.path for day in self._days]
        in_thesis = [spec for spec in self._specs if spec.name in ("vomm", "lut")]
        runs = dict.fromkeys(days, self._specs) | {size.path: in_thesis for size in self._sizes}
        sweeps = [Sweep(out, runs, root=out)]
        if self._goes_further:
            runs = dict.fromkeys(days[:DAYS_BY_KIND], self._specs)
            sweeps.append(Sweep(out / BY_KIND, runs, Protocol(identity="kind"), root=out))
        if self._brawls:
            runs = {day.path: self._brawler_specs for day in self._brawls}
            sweeps.append(Sweep(out / BRAWLER, runs, root=out))
        return sweeps

    def report(self, sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Report:
        main, *others = sweeps
        size_series = [size.path.relative_to(self._out).as_posix() for size in self._sizes]
        grid = Grid(main.results, main.protocol, size_series)
        by_kind, brawls = (
            [Grid(s.results, s.protocol) for s in others if s.results and s.folder.name == name]
            for name in (BY_KIND, BRAWLER)
        )
        evidence = Evidence(grid, self._duration)
        verdicts = FINDINGS.judge(evidence, tuned_world=self._world == "paperville")
        figures = headline(grid)
        days = counted(grid.logs, "simulated day" if self._duration == DAY else "simulated log")
        scope = f"{days} of {Path(self._world).stem.capitalize()}"
        runs = counted(sum(len(sweep.results) for sweep in sweeps), "run")
        found: list[Block] = [
            Markup(" ").join([lead_in_words(grid), *_against_vomm(grid)]),
            glossary(grid),
            *(sentence for each in by_kind for sentence in _lead_by_kind(each)),
            *(brawler_in_words(grid, each) for each in brawls),
            tally(verdicts, "thesis"),
        ]
        origin = (
            f"The thesis is {CITATION}. Its world is unpublished, so Paperville was built to "
            "resemble it. A finding marked calibrated is one that the world and the bot's pace "
            "were tuned to, so its agreement is no evidence; the others came out as they did."
        )
        sections = [
            Section(FOUND, [*found, *figures]),
            Section("The thesis's findings", [origin, verdict_table(verdicts, "thesis")]),
            Section(COMPARED, [*comparison(grid), *each_log(grid)]),
            *(Section("Without serial numbers", _without_serials(each)) for each in by_kind),
            *(Section("A bot that fights", list(brawler_section(grid, each))) for each in brawls),
            *model_sections(grid, regress_all=False),
            Section(LEARNING, list(learning(grid))),
            Section(METHOD, list(record(sweeps, facts))),
        ]
        subtitle = f"{runs} over {scope}, after Poor (2007)"
        caption = f"Each model predicts the next percept, from nothing learned, in {scope}"
        title = "Learning to anticipate a dungeon"
        sections = [Section(heading, list(map(_sourced, blocks))) for heading, blocks in sections]
        return Report(title, subtitle, sections, poster(grid, figures, caption), caveats(sweeps))


def _sourced(block: Block) -> Block:
    if isinstance(block, Figure | Table) and block.name in SOURCES:
        return replace(block, source=SOURCES[block.name])
    return block


def _against_vomm(grid: Grid) -> Iterator[str]:
    """Say how soon the winner passed the thesis's Markov model."""
    best = grid.leaders(AVERAGE)[0]
    if "vomm" not in grid.families or best.name == "vomm" or not grid.alike:
        return
    vomm, curve = grid.family("vomm").best(AVERAGE), running_score(best, AVERAGE)
    target = vomm.mean(AVERAGE)
    behind = max((at for at, score in enumerate(curve.y) if score < target), default=-1)
    if behind < len(curve.y) - 2:
        count = curve.x[behind + 1]
        words = (
            "Within {:,.0f} percepts, <b>{:.1%} of a log</b>, {} had passed the {:.3f} that the "
            "best of the thesis's Markov models reaches over the whole of it."
        )
        yield said(words, count, count / curve.x[-1], code(best), target)


def _lead_by_kind(grid: Grid) -> Iterator[str]:
    if "hybrid" not in grid.families:
        return
    star = grid.family("hybrid").best(AVERAGE)
    rival = next((each for each in grid.leaders(AVERAGE) if each is not star), None)
    if rival is None:
        return
    thriftiest = next((each for each in grid.leaders(BITS) if each.name != star.name), None)
    bits = ""
    if thriftiest and star.values(BITS):
        figures = star.mean(BITS), thriftiest.mean(BITS), code(thriftiest)
        bits = said(", and it needs <b>{:.2f} bits</b> against the {:.2f} of {}", *figures)
    yield said(
        "The other models take goblin12 and goblin13 for unrelated words. With serial numbers "
        "dropped for all ({}), the lead of {} over {} is <b>{}</b>{}.",
        counted(grid.logs, "log"),
        code(star),
        code(rival),
        star.lead(rival, AVERAGE).spelled("+.3f"),
        bits,
    )


def _without_serials(grid: Grid) -> list[Block]:
    words = (
        f"The first {counted(grid.logs, 'log')} again, under --identity kind: goblin12 becomes "
        "goblin before any model sees it. The task is easier, so compare these scores only with "
        "each other."
    )
    best, *details = comparison(grid, "kind-")
    folded = (replace(each, folded=True) for each in details if isinstance(each, Table))
    return titled("Without serials", [words, *rankings(grid, "kind-"), best, *folded])
