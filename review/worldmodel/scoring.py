"""Scores rules on logs that they were not learned from."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import count
from typing import Any

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.rule import Rule
from review.worldmodel.outcomes import SURE
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import USED_UP, Scene
from review.worldmodel.simulation import Firing, Replay, came
from review.worldmodel.steps import Effect, Step, shape_of


@dataclass
class Score:
    """Of one verb's commands in other logs."""

    verb: str
    is_deterministic: bool = True  # as far as the logs that were learned from show
    successes: int = 0
    expected: int = 0  # of those, how many were expected to work
    foretold: int = 0  # and had just the changes that were foretold
    failures: int = 0
    foreseen: int = 0

    @property
    def shares(self) -> dict[str, float | None]:
        parts = {
            "expected": (self.expected, self.successes),
            "foretold": (self.foretold, self.successes),
            "foreseen": (self.foreseen, self.failures),
        }
        return {name: part / whole if whole else None for name, (part, whole) in parts.items()}


def scores(book: Rulebook, steps: Iterable[Step]) -> list[Score]:
    """Foretell each command from the likely rules, before seeing what came of it."""
    setting, found = book.setting, dict[str, Score]()
    replay = Replay(book, (it for it in book.at_once if not it.fails))
    only_tell = {it.shape for it in book.verbs if it.operators and not it.changes_things}
    for step in steps:
        if not (step.is_command and (attempt := step.attempt)):
            replay.apply(step)
            continue
        replay.begin(step)
        works, changes = _foretold(replay, attempt)
        works &= bool(changes or setting.refusals or shape_of(attempt) in only_tell)
        change = replay.apply(step)
        effects = [
            it for it in change.effects if not (change.moved and replay.scene.is_scenery(it[1]))
        ]
        score = found.setdefault(attempt[0], Score(attempt[0]))
        if change.is_refused or not setting.worked(effects, shape_of(attempt) not in only_tell):
            score.failures += 1
            score.foreseen += not works
        else:
            actual = _net([*filter(setting.shows, effects)], change.before)
            score.successes += 1
            score.expected += works
            score.foretold += works and len(changes) == len(actual) and came(changes, actual)
    for rule in book.at_once:
        is_by_chance = rule.chance < SURE and any(kind != "E" for kind, *_ in rule.then)
        if is_by_chance and rule.on[1] in found and not rule.restates:
            found[rule.on[1]].is_deterministic = False
    return [*found.values()]


def _foretold(replay: Replay, attempt: Fact) -> tuple[bool, list[Effect]]:
    """Return whether a command is expected to work, and its likely changes."""
    lasts, facts = replay.scene.atlas.lasts, replay.scene.facts

    def counts(rule: Rule) -> bool:
        """Where the map lasts, a rule for each exit stands in for the verb's rule of the map."""
        return lasts if rule.entry else not rule.restates or (rule.remembers and not lasts)

    def likely(fired: list[Firing]) -> list[Effect]:
        chosen = ((it, words) for it, words in fired if counts(it.rule) and it.rule.chance > 0.5)
        return [effect for it, words in chosen for effect in it.effects(words)]

    fired = replay.fire(attempt, ())
    rules = [it.rule for it in dict(fired)]
    is_sure = any(it.chance >= SURE and not it.entry for it in rules)
    works = is_sure or sum(it.chance for it in filter(counts, rules)) > 0.5
    effects = likely(replay.fire(attempt, likely(fired)))
    if works and not effects and shape_of(attempt) in replay.book.setting.ways:
        effects = [
            it for each, words in fired if each.rule.chance >= SURE for it in each.effects(words)
        ]
        effects += (("+", it) for it in _somewhere(replay.scene))
    gone = [args[0] for _, (name, args) in effects if name == USED_UP and args]
    effects += (("-", fact) for word in gone for fact in facts.mentions.get(word, ()))
    return works, _net([*filter(replay.book.setting.shows, effects)], facts.held)


def _somewhere(scene: Scene) -> Iterator[Fact]:
    """An exit that was never taken leads to a place that, like a new thing, may have any name."""
    for name, arity, player in scene.place_shapes:
        words = (f"?place{at}" for at in count())
        yield name, tuple(SELF if at == player else next(words) for at in range(arity))


def _net(effects: Sequence[Effect], held: Collection[Fact]) -> list[Effect]:
    """Return the changes that show. A fact that both ends and begins holds."""
    begun = {fact: None for kind, fact in effects if kind == "+"}
    ended = {fact: None for kind, fact in effects if kind == "-" and fact not in begun}
    return [
        *(("-", it) for it in ended if it in held),
        *(("+", it) for it in begun if it not in held),
    ]


def total(found: Iterable[Score], name: str = "all") -> Score:
    its = [*found]
    counts = (
        sum(column) for column in zip(*((*asdict(it).values(),)[2:] for it in its), strict=True)
    )
    return Score(name, all(it.is_deterministic for it in its), *counts)


def summary(found: Sequence[Score]) -> dict[str, Any]:
    """Return the counts and their shares, in all and for each verb."""

    def entry(score: Score) -> dict[str, Any]:
        shares = {f"{name}_share": share for name, share in score.shares.items()}
        counts = {key.removeprefix("is_"): it for key, it in asdict(score).items() if key != "verb"}
        return counts | shares

    return entry(total(found)) | {"verbs": {it.verb: entry(it) for it in found}}
