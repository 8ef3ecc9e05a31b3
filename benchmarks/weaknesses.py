"""Whether the hybrid learns the game's central rule: which weapon each monster fears.

A hunter picks its weapons at random, and the model is asked about each fight's first hit in hours
12 to 24. There are three days of Paperville, one of 40 rooms, and one with a dozen meaningless
sensations.
"""

import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from random import Random
from typing import NamedTuple

import review
import worlds
from benchmarks.measure import SCRATCH, cost
from benchmarks.play import HOUR, played
from benchmarks.rows import Row
from mudserver.percepts import Entry, Header, Percept
from review.core.stream import Stream
from wanderer.policies.hunter import Hunter

SEEDS = (1001, 1002, 1003)


class FickleHunter(Hunter):
    """Picks a weapon at random for each fight, where the hunter would take the right one."""

    _choice: str | None = None

    def perceive(self, percept: Percept) -> None:
        super().perceive(percept)
        if percept.kind == "-" and percept.name == "fighting":
            self._choice = None

    def _weapon_for(self, monster: str, arsenal: dict[str, str]) -> str | None:
        if self._choice not in arsenal:
            self._choice = self.random.choice(list(arsenal)) if arsenal else None
        return arsenal.get(self._choice)


class FirstHit(NamedTuple):
    t: float
    monster: str
    mighty: bool
    expected: float  # P(mighty) / (P(mighty) + P(weak)), just before it


def play(seed: int, hours: float, world: str | Path = "paperville") -> list[Entry]:
    return played("benchmarks.weaknesses:FickleHunter", seed, hours, world)


def first_hits(model: review.Predictor, log: Sequence[Entry]) -> list[FirstHit]:
    """Teach a log, and ask about the player's first hit in each fight."""
    stream, hits, taught, asking = Stream.of(log), [], 0, False
    for step, entry in enumerate(log):
        if isinstance(entry, Header):
            player = entry.player
        elif (entry.kind, entry.name, entry.args[:1]) == ("+", "fighting", (player,)):
            asking = True
        elif asking and (entry.kind, entry.name, entry.args[:1]) == ("E", "hit", (player,)):
            model.replay(stream[taught:step], scoring=False)
            taught, asking, (_, monster, force) = step, False, entry.args
            mighty, weak = (
                model.probability(Percept(0, "E", "hit", (player, monster, word)))
                for word in ("mighty", "weak")
            )
            if mighty + weak:
                hits.append(FirstHit(entry.t, monster, force == "mighty", mighty / (mighty + weak)))
    model.replay(stream[taught:], scoring=False)
    return hits


def when_right_and_wrong(hits: Iterable[FirstHit], since: float) -> tuple[float, float]:
    later = [hit for hit in hits if hit.t >= since]
    right, wrong = ([hit.expected for hit in later if hit.mighty == side] for side in (True, False))
    return statistics.mean(right), statistics.mean(wrong)


def with_distractions(log: Sequence[Entry], seed: int) -> list[Entry]:
    """Add a dozen sensations that mean nothing. Each comes or goes about once a minute."""
    random, player = Random(seed), log[0].player
    shapes = [(), (player,), (player, "left"), (player, "right"), ("wind",), ("sky", "grey")]
    is_open = {(f"omen{n}", shapes[n % len(shapes)]): False for n in range(12)}
    mixed, now = [log[0]], 0.0
    for percept in log[1:]:
        if percept.t > now and random.random() < (percept.t - now) / 5:
            sensation = random.choice(list(is_open))
            is_open[sensation] ^= True
            mixed.append(Percept((now + percept.t) / 2, "-+"[is_open[sensation]], *sensation))
        mixed.append(percept)
        now = percept.t
    return mixed


def swapped_world(folder: Path) -> Path:
    """Return Paperville with the weaknesses of the goblin and the blot exchanged."""
    text = Path(worlds.__file__).with_name("paperville.toml").read_text()
    sword, sponge = 'weakness = ["sword"]', 'weakness = ["sponge"]'
    path = folder / "swapped.toml"
    path.write_text(sword.join(part.replace(sword, sponge) for part in text.split(sponge)))
    return path


def rows() -> Iterator[Row]:
    generated = SCRATCH / "generated.toml"
    cost("mudserver", "generate", "--rooms", 40, "--seed", SEEDS[0], "--out", generated)
    days = [*(play(seed, 24) for seed in SEEDS), play(SEEDS[0], 24, generated)]
    days.append(with_distractions(days[0], SEEDS[0]))
    beliefs = (
        when_right_and_wrong(first_hits(review.predictor("hybrid"), log), 12 * HOUR) for log in days
    )
    right, wrong = zip(*beliefs, strict=True)
    yield Row("With the right weapon", right, at_least=0.9)
    yield Row("With a wrong one", wrong, at_most=0.03)
    hits = []
    for seed in SEEDS:
        first_hits(model := review.predictor("hybrid"), play(seed, 12))
        hits += first_hits(model, play(seed + len(SEEDS), 3, swapped_world(SCRATCH)))
    changed = [hit for hit in hits if hit.monster.startswith(("goblin", "blot"))]
    right, wrong = when_right_and_wrong(changed, HOUR)
    yield Row("In hours 2 and 3 after two monsters exchange weaknesses: the right weapon", right)
    yield Row("A wrong one", wrong)
