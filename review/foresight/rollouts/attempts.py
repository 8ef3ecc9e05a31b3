"""What an attempt brings at once, by the learned rules, or why they cannot say."""

from collections.abc import Sequence
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.matching import query
from mudserver.rules.rule import Rule
from review.foresight.rollouts.situation import Situation
from review.worldmodel.experience import Example
from review.worldmodel.outcomes import SURE
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import GOAL
from review.worldmodel.simulation import Firing, Replay, came
from review.worldmodel.steps import Effect, Step, names_verb, shape_of, without_player
from review.worldmodel.writing import tidied


class NoGroundError(Exception):
    """Its arguments are an attempt or a sensation, and why the log cannot say what comes of it."""


def is_refused(attempt: Fact, effects: Sequence[Effect]) -> bool:
    return any(kind == "E" and names_verb(fact, attempt) for kind, fact in effects)


class Attempts:
    def __init__(self, book: Rulebook) -> None:
        atlas = book.setting.scene.atlas
        self._book, self.chart = book, atlas.chart()
        # As in scoring: where the map lasts, a rule for each exit stands in for the verb's own.
        rules = (
            it
            for it in book.at_once
            if (atlas.lasts if it.entry else not it.restates or (it.remembers and not atlas.lasts))
        )
        self._replay = Replay(book, rules)
        self.inquiries: dict[str, bool] = {}  # commands that only inform: whether percepts answer

    def outcome(self, step: Step, now: Situation, random: Random) -> list[Effect]:
        """Draw its effects, but for those that the step lists already."""
        attempt, listed = step.attempt, step.effects
        assert attempt
        if is_refused(attempt, listed):
            return []
        fired = self._fire(attempt, (), now)
        refusals = sorted(
            (it for it in fired if it[0].rule.fails), key=lambda it: -it[0].rule.chance
        )
        fired = [it for it in fired if not it[0].rule.fails]
        if not (fired or listed or attempt[0] in self.inquiries):
            failures = self._failures(attempt, now)
            if failures and not refusals:  # for a cause that no rule gives
                return [random.choice(failures)]
        draws = _Draws(random)
        effects = draws.effects(fired, listed)
        if not (effects or listed) and refusals:
            return refusals[0][0].effects(refusals[0][1])
        more = [it for it in self._fire(attempt, [*listed, *effects], now) if it[0].supposes]
        return _in_order([*effects, *draws.effects(more, listed)])

    def consequences(
        self, attempt: Fact, effects: Sequence[Effect], now: Situation
    ) -> list[Effect]:
        """Return the rest of each rule that tells of, or supposes, a later event of a blow."""
        events, more = [it for it in effects[1:] if it[0] == "E"], list[Effect]()
        for rule, words in self._fire(attempt, effects, now) if events else ():
            then = rule.effects(words)
            if rule.rule.chance > 0.5 if rule.supposes else any(it in then for it in events):
                more += (it for it in then if it not in effects)
        return _in_order(more)

    def _fire(self, attempt: Fact, events: Sequence[Effect], now: Situation) -> list[Firing]:
        scene = self._replay.scene
        scene.facts, scene.place = now.facts, now.place
        scene.remembered = tuple(map(dict.fromkeys, now.away.values()))
        fired = self._replay.fire(attempt, [it for it in events if it[0] == "E"])
        # What others do, as in `go ?x ?y`, is no rule for the player.
        player = [it == SELF for it in attempt[1]]
        return [it for it in fired if [word == SELF for word in it[0].rule.on[2:]] == player]

    def _failures(self, attempt: Fact, now: Situation) -> list[Effect]:
        """Where no rule gives it an effect, return the events with which the verb has failed.

        Between its cautious and its proved conditions, the log cannot say whether it fails.
        """
        verbs = [it for it in self._book.verbs if it.shape == shape_of(attempt) and it.is_command]
        if not (tries := [it for verb in verbs for it in verb.as_sensed]):
            raise NoGroundError(("A", attempt), "the log has no such attempt")
        operators = [it for verb in verbs for it in verb.operators]
        with self._replay.remembering_for(attempt):
            if any(_holds(it.cautious, attempt, now) for it in operators):
                return []  # it works, and does nothing that shows
            loose = [it.cautious for it in operators if _holds(it.proved, attempt, now)]
        if loose:
            needs = "   ".join(tidied(loose[0]).clauses()[:-1])
            raise NoGroundError(
                ("A", attempt), f"the log shows only `{needs}`, and no like failure"
            )
        if not (operators or any(_is_like(it, attempt, now) for it in tries)):
            raise NoGroundError(("A", attempt), "it has never worked, nor been tried so")
        return [it for each in tries for it in each.effects if is_refused(attempt, [it])]


class _Draws:
    """Lays the rules' chances end to end round a circle, so that rival outcomes never both come."""

    def __init__(self, random: Random) -> None:
        self._point = random.random()

    def effects(self, fired: list[Firing], listed: Sequence[Effect]) -> list[Effect]:
        effects: list[Effect] = []
        for rule, words in fired:
            then, chance = rule.effects(words), rule.rule.chance
            told = [it for it in then if came([it], listed)]
            comes, self._point = self._point < chance, (self._point - chance) % 1
            if told and any(word[:1] == "?" for _, (_, args) in told for word in args):
                continue  # its new thing is listed, under a name of the user's
            if (any(it[0] == "E" for it in told) or chance >= SURE) if listed else comes:
                effects += (it for it in then if it not in told)
        return effects


def _is_like(tried: Example, attempt: Fact, now: Situation) -> bool:
    """Say whether it was tried in this place, on things that had all that these have."""
    for word, other in zip(without_player(attempt), tried.args, strict=True):
        had = {name for name, args in tried.facts if other in args} | {GOAL}
        if any(name not in had for name, _ in now.facts.mentions.get(word, ())):
            return False
    return tried.place == now.place


def _holds(rule: Rule, attempt: Fact, now: Situation) -> bool:
    return bool(query(rule, (SELF, *rule.on[2:]), ())(now.facts, (SELF, *attempt[1])))


def _in_order(effects: list[Effect]) -> list[Effect]:
    return sorted(dict.fromkeys(effects), key=lambda it: "E-+".index(it[0]))
