"""Plants blunders in an expert's play, and counts those that a debrief names."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from random import Random
from typing import NamedTuple

import review
from benchmarks import ferry, mechanics
from benchmarks.experts import Expert
from benchmarks.learning import SEEDS, series
from benchmarks.measure import SCRATCH, cost, yardstick
from benchmarks.play import HOUR, played
from benchmarks.rows import Row
from benchmarks.rules import true_weaknesses
from mudserver.percepts import Entry, Percept, encode, without_serial
from review.core.stream import Stream
from review.debrief.judge import debrief
from wanderer import PolicyFactory
from wanderer.policies import Policy
from wanderer.policies.hunter import Hunter

OFFER, DIE = "E offer SELF", "E die SELF"
WEAKNESSES = true_weaknesses()
RATE = 0.3  # of the occasions for a blunder, that are taken


class Blunder(NamedTuple):
    lines: Sequence[str]  # of which the last is the mistake, and any others set it up
    remedy: Callable[[str], bool]
    resumes: bool = False  # the expert's command comes next, since it will not choose again
    amends: Sequence[str] = ()  # come between, to put the expert back where it was


Planter = Callable[[Expert, str, Random], Blunder | None]


class Blunderer:
    """Plays as an expert does, but now and then blunders before one of its commands."""

    def __init__(self, expert: PolicyFactory, planter: Planter) -> None:
        self._factory, self._planter = expert, planter
        self.planted: dict[float, Blunder] = {}  # by the time of the attempt
        self.unsound: set[float] = set()  # those, and the commands that set them up

    def __call__(self, player: str, random: Random) -> "Blunderer":
        self._expert: Policy = self._factory(player, random)
        self._senses = Expert(lambda _: iter(()), {}, player, random)
        self._random, self._queue = Random(random.random()), list[str]()
        self._awaited: list[tuple[str, Blunder | None]] = []
        return self

    def perceive(self, percept: Percept) -> None:
        self._senses.perceive(percept)
        self._expert.perceive(percept)
        attempt = percept.name if _is_by(self._senses.me, percept) else None
        if self._awaited and attempt == self._awaited[0][0].split()[0]:
            self.unsound.add(percept.t)
            if blunder := self._awaited.pop(0)[1]:
                self.planted[percept.t] = blunder

    def pause(self) -> float:
        return self._expert.pause()

    def act(self) -> str:
        if not self._queue:
            line = self._expert.act()
            blunder = self._planter(self._senses, line, self._random)
            if not blunder or self._random.random() > RATE:
                return line
            *before, last = blunder.lines
            self._queue = [*blunder.lines, *blunder.amends, *[line] * blunder.resumes]
            self._awaited = [*((it, None) for it in before), (last, blunder)]
        return self._queue.pop(0)


def _is_by(player: str | None, percept: Percept) -> bool:
    return percept.kind == "A" and percept.args[:1] == (player,)


class SteadyHunter(Hunter):
    """The hunter gives some of its commands at random, and those are not sound."""

    def act(self) -> str:
        self.survey()
        return self.decide()


def wrong_weapon(senses: Expert, line: str, random: Random) -> Blunder | None:
    verb, _, foe = line.partition(" ")
    if verb != "attack" or senses.which("fighting", senses.me):
        return None
    pack = [
        it for it in senses.which("carrying", senses.me) if senses.senses("class", it, "weapon")
    ]
    wrong = [it for it in pack if (without_serial(foe), without_serial(it)) not in WEAKNESSES]
    if not wrong or wrong == pack:
        return None
    remedies = {f"equip {it}" for it in pack if it not in wrong}
    return Blunder([f"equip {random.choice(wrong)}", line], remedies.__contains__)


def bad_berry(senses: Expert, line: str, random: Random) -> Blunder | None:
    black = [it for it in senses.which("berry") if senses.senses("colour", it, "black")]
    red = {f"eat {it}" for it in senses.which("berry") if it not in black}
    if not black:
        return None
    # With nothing good to eat, to move on or to wait is as right.
    return Blunder([f"eat {black[0]}"], lambda it: it in red if red else "eat" not in it, True)


def lapse(senses: Expert, line: str, random: Random) -> Blunder | None:
    """Walk away from a parcel's door, or drop it on the way there."""
    if line.startswith("deliver"):
        (way,) = senses.which("exit")
        back = "go east" if way == "west" else "go west"
        return Blunder([f"go {way}"], line.__eq__, True, [back])
    for parcel in senses.held("parcel"):
        return Blunder([f"drop {parcel}"], line.__eq__, True, [f"get {parcel}"])
    return None


def detour(senses: Expert, line: str, random: Random) -> Blunder | None:
    best, others = ferry.choices(senses)
    return Blunder([random.choice(others)], best.__contains__) if others else None


class Score(NamedTuple):
    """Shares of the blunders, and of the sound commands."""

    named: float
    remedied: float
    blamed: float


def score(
    bot: Blunderer, log: list[Entry], lesson: list[Entry], *aims: str, since: float = 0
) -> Score:
    found = debrief([Stream.of(log)], [Stream.of(lesson)], aims[:1], aims[1:])
    better = {it.when.t: it.verdict.better for it in found.mistakes if it.when.t >= since}
    planted = {t: it for t, it in bot.planted.items() if t >= since}
    header = next(it for it in log if not isinstance(it, Percept))
    attempts = (it for it in log if isinstance(it, Percept) and _is_by(header.player, it))
    sound = {it.t for it in attempts if it.name in header.verbs and it.t >= since} - bot.unsound
    return Score(
        len(better.keys() & planted) / len(planted),
        sum(t in better and it.remedy(better[t]) for t, it in planted.items()) / len(planted),
        len(better.keys() - bot.unsound) / len(sound),  # blame for giving no command counts too
    )


def in_paperville(seed: int, hours: float = 24) -> Score:
    """The hunter is an expert once it has tried its weapons, within two hours."""
    bot = Blunderer(SteadyHunter, wrong_weapon)
    lesson = played(review.planner(OFFER, DIE), seed, hours)
    return score(bot, played(bot, seed + 1, 3), lesson, OFFER, DIE, since=2 * HOUR)


def in_world_of_rules(name: str, planter: Planter, seed: int) -> Score:
    aims, bot = (mechanics.WANT, mechanics.AVOID), Blunderer(mechanics.expert(name), planter)
    lesson = mechanics.play(review.planner(*aims), name, seed, 1)
    return score(bot, mechanics.play(bot, name, seed + 1, 1 / 2), lesson, *aims)


def on_the_ferry(seed: int, folder: Path = SCRATCH) -> Score:
    bot = Blunderer(partial(Expert, ferry.ferryman, {}), detour)
    lesson = series(review.planner(), [ferry.ferry(folder, it) for it in (2, 3, 4)], seed, 100).log
    return score(bot, series(bot, [ferry.ferry(folder, 6)], seed, 200).log, lesson)


def rows() -> Iterator[Row]:
    worlds: dict[str, Callable[[int], Score]] = {
        "Paperville": in_paperville,
        "`berries`": partial(in_world_of_rules, "berries", bad_berry),
        "`deliveries`": partial(in_world_of_rules, "deliveries", lapse),
        "a PDDL problem": on_the_ferry,
    }
    for name, measure in worlds.items():
        shares = ([100 * it for it in its] for its in zip(*map(measure, SEEDS), strict=True))
        yield Row(f"Blunders named, in {name}", next(shares), "%", at_least=90)
        yield Row("With a right remedy", next(shares), "%", at_least=80)
        yield Row("Sound commands blamed", next(shares), "%", at_most=2)
    life, hour = SCRATCH / "life.jsonl", SCRATCH / "hour.jsonl"
    life.write_bytes(encode(played(review.planner(OFFER, DIE), SEEDS[0], 24)))
    hour.write_bytes(encode(played("brawler", SEEDS[1], 1)))
    spent = cost("review", "debrief", hour, "--learn", life).cpu / yardstick()
    yield Row("An hour of the brawler, with a day to learn from", spent, "yardsticks", at_most=3)
