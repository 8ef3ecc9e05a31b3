"""What-ifs: the hybrid's chances if the player waits, against those in copies of the game."""

import math
import pickle
import statistics
import sys
import warnings
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import review
from benchmarks.measure import REPORTED_SEED, cpu_seconds, yardstick
from benchmarks.play import played
from benchmarks.rows import Row
from mudserver.catalog import load_world
from mudserver.percepts import MICROS, Entry, Percept
from mudserver.percepts.pattern import Pattern
from review.core.stream import Stream

SEEDS = range(REPORTED_SEED + 20, REPORTED_SEED + 23)  # some before these were tuned on
COPIES, SAMPLES = 400, 200


class WhatIf(NamedTuple):
    """In a new game, the player types `before`, in which a number is so many seconds' pause."""

    before: str
    supposed: str
    seconds: float
    pattern: str

    def __str__(self) -> str:
        return f"{self.before} | {self.supposed} | {self.pattern} within {self.seconds} s"


WALL = WhatIf("", "go up", 1, "E go SELF up")  # no bot tries an exit that is not there
SWORD = "get sword, equip sword"
TROLL = "go east, go east, go north"
SHEARS = "go east, get shears, equip shears, go east, go north"
PEAK = "go south, go south, go east, go east"
BUCKET = "go south, go east, get bucket, equip bucket, go west, go south, go east, go east"
WATCHROOM = "go north, go up"
NET = "go north, go east, get net, go west, go south"
SHOP = "go south, go west"
FLOUR = f"{SHOP}, buy flour, go east, go north"

# For each world: who plays the log, for how many hours, and the questions.
WORLDS = {
    "paperville": (
        "brawler",
        24,
        [
            WALL,
            WhatIf(PEAK, "", 60, "E die SELF"),
            WhatIf(BUCKET, "attack dragon", 60, "E die SELF"),
            WhatIf(SHEARS, "attack troll", 60, "E die troll*"),
            WhatIf(f"{SWORD}, {TROLL}", "attack troll", 60, "E die SELF"),
            WhatIf("get sword", "drop sword", 240, "E decay sword*"),
            WhatIf("get sword", "drop sword", 60, "E decay sword*"),
            WhatIf("get sword", "drop sword", 120, "E decay sword*"),
            WhatIf("", "get sword", 45, "E spawn sword*"),
            WhatIf("", "get sword", 45, "E spawn shears*"),
            WhatIf(SHEARS, "attack troll", 60, "+ preface"),
            WhatIf(SHEARS, "attack troll", 60, "+ forecast"),
            WhatIf(SHEARS, "attack troll", 11, "E die troll*"),
            WhatIf(f"{SWORD}, go west", "attack goblin", 5, "E die goblin*"),
            WhatIf(f"{SWORD}, go west", "attack goblin", 300, "E spawn goblin*"),
            WhatIf("go west", "attack goblin", 60, "E die SELF"),
            WhatIf(TROLL, "attack troll", 15, "E die SELF"),
            WhatIf(TROLL, "", 60, "E die SELF"),
            WhatIf(
                "go east",
                "get shears, equip shears, go east, go north, attack troll",
                60,
                "E die SELF",
            ),
            WhatIf("", "go north", 1, "+ accepts Library* treasure"),
        ],
    ),
    "lighthouse": (
        "random",
        12,
        [
            WhatIf("5", "go west", 1, "E fail SELF go flooded"),
            WhatIf("55", "go west", 1, "+ location SELF Causeway"),
            WhatIf("55", "go west", 60, "E swept SELF"),
            WhatIf("20", "wait", 25, "E ebb sea"),
            WhatIf("20", "wait", 35, "- locked Jetty west"),
            WhatIf("700", "wait", 240, "E lose SELF"),
            WhatIf(NET, "fish", 1, "E catch SELF"),
            WhatIf("", "fish", 1, "E catch SELF"),
            WhatIf(WATCHROOM, "pull lever", 50, "E clang sea"),
            WhatIf(f"{WATCHROOM}, pull lever, go down, go south", "go down", 1, "E go SELF down"),
            WhatIf(f"{WATCHROOM}, go up", "close shutter", 60, "E bang shutter"),
        ],
    ),
    "bakery": (
        "random",
        12,
        [
            WhatIf(SHOP, "buy sugar", 1, "+ coins SELF 0"),
            WhatIf(SHOP, "buy flour, buy sugar", 1, "E fail SELF buy too_poor"),
            WhatIf(f"{SHOP}, sweep, 5", "wait", 20, "- swept Shop"),
            WhatIf(f"{SHOP}, sweep, go east, 30", "go west, sweep", 1, "E sweep SELF"),
            WhatIf("go north", "shake tree", 1, "+ apple"),
            WhatIf("go north", "", 60, "E lay hen"),
            WhatIf(f"{FLOUR}, knead flour", "bake dough", 20, "+ bun"),
            WhatIf(f"{FLOUR}, knead flour", "bake dough", 60, "E smoke clock"),
            WhatIf("", "pay Bailiff", 1, "E pay SELF"),
        ],
    ),
}


class Trial:
    """A new game, played up to the question."""

    def __init__(self, world: str, seed: int, question: WhatIf) -> None:
        self.game, self.question = load_world(world).new_game(seed), question
        self.player = self.game.join("spock")
        for line in filter(None, question.before.split(", ")):
            self.game.advance(self.game.now + (int(line) if line.isdigit() else 1) * MICROS)
            if not line.isdigit():
                self.game.command(self.player, line)
        self.log: list[Entry] = self.game.collect()[self.player]

    def truth(self, copies: int) -> tuple[list[Percept], float]:
        """Return the supposed attempts, and the share of copies in which a match follows."""
        pattern, frozen, count = (
            Pattern(self.question.pattern, self.player),
            pickle.dumps(self.game),
            0,
        )
        for seed in range(copies):
            game, attempts, came = pickle.loads(frozen), [], []
            game.random.seed(seed)
            for line in filter(None, self.question.supposed.split(", ")):
                game.command(self.player, line)
                attempt, *came = game.collect()[self.player]
                attempts.append(attempt)
            game.advance(game.now + round(self.question.seconds * MICROS))
            came += game.collect().get(self.player, [])
            count += any(isinstance(it, Percept) and pattern.matches(it) for it in came)
        return attempts, count / copies


def answers(
    world: str, log: Iterable[Entry], questions: Iterable[WhatIf], seed: int, copies: int = COPIES
) -> Iterator[tuple[WhatIf, float, float]]:
    """Learn a log, and yield each question with its chance and the truth."""
    model = review.predictor("hybrid")
    model.replay(Stream.of(log), scoring=False)
    for question in questions:
        trial = Trial(world, seed, question)
        model.replay(Stream.of(trial.log), learning=False, scoring=False)
        after, truth = trial.truth(copies)
        with warnings.catch_warnings(action="ignore"):
            forecast = model.forecast(question.seconds, after=after, wait=True, samples=SAMPLES)
        yield question, forecast.chance(question.pattern), truth


def rows() -> Iterator[Row]:
    means, worsts, missed, declined = [], [], [], []
    for seed in SEEDS:
        found = [
            it
            for world, (policy, hours, questions) in WORLDS.items()
            for it in answers(world, played(policy, seed, hours, world), questions, seed)
        ]
        # To decline is right only for a question that these logs can hold no precedent of.
        errors = [
            float(question != WALL) if math.isnan(chance) else abs(chance - truth)
            for question, chance, truth in found
        ]
        for error, (question, chance, truth) in zip(errors, found, strict=True):
            if error > 0.1:
                print(f"seed {seed}: {chance:.2f} for {truth:.2f}: {question}", file=sys.stderr)
        means.append(statistics.mean(errors))
        worsts.append(max(errors))
        missed.append(sum(it > 0.15 for it in errors))
        declined.append(sum(math.isnan(chance) for _, chance, _ in found))
    what = f"Mean error in the chance of {len(found)} what-ifs"
    yield Row(what, means, at_most=0.05, headline=what)
    yield Row("The worst error", worsts, at_most=0.15)
    yield Row("What-ifs whose error is over 0.15", missed)
    yield Row("What-ifs that are declined", declined)
    model = review.predictor("hybrid")
    model.replay(Stream.of(played("brawler", REPORTED_SEED, 24)), scoring=False)
    for which in "The first what-if of 30 s after a day of `brawler`", "The next":
        share = cpu_seconds(lambda: model.forecast(30, wait=True), repeats=1) / yardstick()
        yield Row(which, share, "yardsticks")
