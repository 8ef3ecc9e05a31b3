"""Sandanayake and Cook's experiments with ONASI, and every predictor on Paperville's hunter."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from mudserver.common.durations import seconds
from review.core.options import Protocol, Reading
from review.evaluation.plan import plan
from review.predictors.onasi import Onasi
from review.predictors.specs import MODELS, parse_specs
from review.report.blocks import (
    Aside,
    Block,
    Figure,
    Heading,
    Report,
    Section,
    or_notice,
    said,
    titled,
)
from review.report.charts import Poster
from review.report.comparison import comparison, rankings
from review.report.contents import FOUND, METHOD
from review.report.counting import counted
from review.report.grid import ACCURACY, STATES, Grid
from review.report.learning import learning
from review.report.overview import glossary, lead_in_words
from review.report.record import caveats, record
from review.report.winners import each_log
from review.sources import read_stream
from review.study import onasi_figures as figures
from review.study.findings import tally, verdict_table
from review.study.logs import Recipe
from review.study.onasi_findings import BEST_SPLIT, FINDINGS, FOLDS, MERGES, SPLITS, Evidence
from review.study.options import Design
from review.sweep.sweep import Sweep

ACTIONS = Protocol(predict="actions")
INITIAL, IMPROVED, FULL = "onasi:history=0:split=0:merge=0", "onasi:split=0:merge=0", "onasi"
HUNTS = 3
CITATION = "Sandanayake and Cook, ONASI: On-line Agent Modeling Using a Scalable Markov Model"
# Every model meets the hunter: these at several settings, and the rest at their defaults.
HUNTER_SETTINGS = {
    "vomm": "vomm:order=1..8",
    "lut": "lut:window=0,0.01,5",
    "onasi": "onasi:history=0..1",
    "ppm": "ppm:order=2..6",
    "kneser-ney": "kneser-ney:order=4..6,8",
}


class OnasiStudy:
    def __init__(self, design: Design, out: Path) -> None:
        self._out, self._count = out, design.games
        self._games = Recipe(
            path=out / "logs" / f"games-{design.seed}.jsonl.gz",
            world=design.world or "wumpus",
            settings=design.set,
            policy=design.policy,
            seed=design.seed,
            games=design.games,
        )
        self._hunts = [
            Recipe(
                path=out / "logs" / f"hunter-{seed}.jsonl.gz",
                world="paperville",
                policy="hunter",
                seed=seed,
                duration=seconds(design.duration),
            )
            for seed in range(design.seed, design.seed + HUNTS)
        ]
        self._hunters = parse_specs(design.model or [HUNTER_SETTINGS.get(m, m) for m in MODELS])
        self._features: list[str] = []
        self.recipes = [self._games, *self._hunts]

    def sweeps(self) -> list[Sweep]:
        out, games = self._out, self._games.path
        [[leg]] = plan(read_stream(games, Reading()), ACTIONS)
        probe = Onasi(history=0, split=0, merge=0)
        probe.replay(leg.stream, scoring=False)
        self._features = list(probe.feature_names)
        splits, merges = (",".join(map(str, values[1:])) for values in (SPLITS, MERGES))
        online = [
            *(INITIAL, IMPROVED, FULL, "ipam"),
            f"onasi:history=0..1:split=0:merge=0:features=0..{len(self._features)}",
            f"onasi:split={splits}:merge=0",
            f"onasi:split=0,{BEST_SPLIT}:merge={merges}",
        ]
        folded = replace(ACTIONS, folds=FOLDS, by_episode=True)
        hunts = {hunt.path: self._hunters for hunt in self._hunts}
        return [
            Sweep(out, {games: parse_specs(online)}, ACTIONS, root=out),
            Sweep(out / "folds", {games: parse_specs([INITIAL, IMPROVED, FULL])}, folded, root=out),
            Sweep(out / "hunter", hunts, replace(ACTIONS, identity="kind"), root=out),
        ]

    def report(self, sweeps: Sequence[Sweep], facts: Mapping[str, str]) -> Report:
        online, folded, hunter = (Grid(sweep.results, sweep.protocol) for sweep in sweeps)
        found = Evidence(online, folded, self._count, len(self._features))
        tuned = self._games.world == "wumpus" and self._games.policy in (None, "wumpus")
        verdicts = FINDINGS.judge(found, tuned_world=tuned)
        opening = or_notice("a summary", _opening(found))
        headline = or_notice("a chart", figures.headline(found))
        headline = titled("ONASI", headline)
        origin = (
            f"The paper is {CITATION}. Its agent is unpublished, so ours is built to resemble it. "
            "A finding marked calibrated is one that the world and the agent were tuned to, so its "
            "agreement is no evidence; the others came out as they did."
        )
        parts = {
            "Features and history": figures.features(found, self._features),
            "Splitting": figures.splitting(found),
            "Merging": figures.merging(found),
            "The matched-pairs test": figures.matched_pairs(found),
        }
        sections = [
            Section(FOUND, [*opening, tally(verdicts, "paper"), *headline]),
            Section("The paper's findings", [origin, verdict_table(verdicts, "paper")]),
            *(
                Section(title, titled("ONASI", or_notice("this", blocks)))
                for title, blocks in parts.items()
            ),
            Section("Every predictor on the hunter", titled("Hunter", _hunter(hunter))),
            Section(METHOD, list(record(sweeps, facts))),
        ]
        title = "Predicting what a player will do"
        runs = counted(sum(len(sweep.results) for sweep in sweeps), "run")
        subtitle = f"{runs} over {self._count:,} games and a hunter, after Sandanayake and Cook"
        panels = [block.drawing for block in headline if isinstance(block, Figure)]
        poster = Poster("headline", panels, title, subtitle)
        return Report(title, subtitle, sections, poster, caveats(sweeps))


def _opening(found: Evidence) -> Iterator[Block]:
    stages = figures.stages_of(found.online)
    accuracy = {stage: setting.mean(ACCURACY) for stage, setting in stages.items()}
    best = max(accuracy, key=accuracy.__getitem__)
    split, merged = found.gains
    yield said(
        "Of ONASI's three models, <b>the {} one predicted best</b>: <b>{:.2%}</b> of the player's "
        "moves. The initial model had {:.2%} (the paper: 88.97%), and the improved one {:.2%} "
        "(92.77%). The full model has {:,.0f} states in place of the improved one's {:,.0f}. "
        "Alone, splitting changes accuracy by {:+.2f} points and merging by {:+.2f}{}.",
        best,
        *(accuracy[stage] for stage in (best, "initial", "improved")),
        *(stages[stage].mean(STATES) for stage in ("full", "improved")),
        split,
        merged,
        ", so our gain comes from merging, where the paper credits splitting"
        * (merged > max(split, 0)),
    )
    yield Aside(
        "ONASI predicts a player's next move from what it did before in the same state. In the "
        "initial model a state is what the player senses, and the improved one adds the previous "
        "move. The full one also splits states whose next move is in doubt, and merges those that "
        "agree."
    )


def _hunter(grid: Grid) -> Iterator[Block]:
    if grid.settings:
        yield said(
            "The hunter plays Paperville with a purpose and some noise. Each model predicts the "
            "hunter's actions, under <code>--predict actions --identity kind</code>."
        )
        yield lead_in_words(grid)
        yield glossary(grid)
        yield from rankings(grid, "hunter-")
        yield from comparison(grid, "hunter-")
        yield from each_log(grid)
        yield Heading("Learning")
        yield from learning(grid)
