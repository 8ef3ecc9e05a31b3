"""What an attempt brings at once, by the learned rules, or why they cannot say."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from random import Random

from mudserver.percepts.pattern import SELF
from mudserver.rules.facts import Fact
from mudserver.rules.matching import query
from mudserver.rules.rule import Rule
from review.foresight.rollouts.situation import Effects, Situation, filled, numbered, renamed
from review.worldmodel.experience import Example
from review.worldmodel.outcomes import SURE
from review.worldmodel.places import Place
from review.worldmodel.rulebook import Rulebook
from review.worldmodel.scene import GOAL
from review.worldmodel.simulation import Firing, Replay, came
from review.worldmodel.steps import Effect, Step, names_verb, shape_of, without_player
from review.worldmodel.verbs import Verb
from review.worldmodel.writing import tidied


class NoGroundError(Exception):
    """Its arguments are an attempt or a sensation, and why the log cannot say what comes of it."""


def is_refused(attempt: Fact, effects: Sequence[Effect]) -> bool:
    return any(kind == "E" and names_verb(fact, attempt) for kind, fact in effects)


class Attempts:
    def __init__(self, book: Rulebook) -> None:
        atlas = book.setting.scene.atlas
        self._book, self.chart = book, atlas.chart()
        self._led_to = defaultdict[object, Counter[Place]](Counter)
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
        if not fired:  # a rare failure may be what is left of a likely success, but not of none
            refusals = [it for it in refusals if it[0].rule.chance > 0.5]
        if not (fired or listed or attempt[0] in self.inquiries):
            failures = self._failures(attempt, now)
            if failures and not refusals:  # for a cause that no rule gives
                return [random.choice(failures)]
        draws = _Draws(random)
        effects = draws.effects(fired, listed)
        unsure = [
            it for it in fired if it[0].rule.entry and it[0].rule.chance < SURE and not listed
        ]
        for rule, words in unsure:  # where it then leads is drawn below
            effects += (it for it in rule.effects(words) if it not in effects)
        if not (effects or listed) and refusals:
            return refusals[0][0].effects(refusals[0][1])
        if not (effects or listed):
            return self._unruled(attempt, now, random)
        more = [it for it in self._fire(attempt, [*listed, *effects], now) if it[0].supposes]
        effects = _in_order([*effects, *draws.effects(more, listed)])
        return self._diverted(attempt, effects, now, random) if unsure else effects

    def note(self, step: Step, now: Situation) -> None:
        """Learn from a step that is about to be applied."""
        if step.attempt and step.attempt in self.chart.get(now.place, ()):
            place = now.destination(step.effects) or now.place
            self._led_to[_way(step.attempt, step.effects, now)][place] += 1

    def _diverted(
        self, attempt: Fact, effects: list[Effect], now: Situation, random: Random
    ) -> list[Effect]:
        """The map has one end for each way, but an event such as a slip may lead to another."""
        ends, place = self._led_to.get(_way(attempt, effects, now)), now.destination(effects)
        if not (ends and place):
            return effects
        (other,) = random.choices([*ends], [*ends.values()])
        if other == now.place:
            return [it for it in effects if it[0] == "E"]
        return [*renamed(effects, dict(zip(place, other, strict=True)))]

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

    def _unruled(self, attempt: Fact, now: Situation, random: Random) -> list[Effect]:
        """The rules bring nothing, which is doubtful if no like try has come to nothing."""
        outcomes: dict[Effects, None] = {}
        for tried in self._like_tries(attempt, now):
            if not tried.effects:
                return []
            outcomes[filled(numbered(tried.effects, tried.args), without_player(attempt))] = None
        if failures := [it for it in outcomes if is_refused(attempt, it)]:
            return [*random.choice(failures)]
        if len(outcomes) > 1:
            raise NoGroundError(("A", attempt), "it always does something, but no rule says what")
        return [effect for only in outcomes for effect in only]

    def _commands(self, attempt: Fact) -> list[Verb]:
        return [it for it in self._book.verbs if it.shape == shape_of(attempt) and it.is_command]

    def _like_tries(self, attempt: Fact, now: Situation) -> Iterator[Example]:
        """Yield those in this place, on things of which all was sensed that is of these."""
        words = without_player(attempt)
        names = [{name for name, _ in now.facts.mentions.get(it, ())} - {GOAL} for it in words]
        for tried in (it for verb in self._commands(attempt) for it in verb.as_sensed):
            had = ({name for name, args in tried.facts if it in args} for it in tried.args)
            if tried.place == now.place and all(map(set.issubset, names, had)):
                yield tried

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
        verbs = self._commands(attempt)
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
        if self._may_commute(attempt, now):
            raise NoGroundError(("A", attempt), "it has been tried so only in another order")
        if not (operators or any(self._like_tries(attempt, now))):
            raise NoGroundError(("A", attempt), "it has never worked, nor been tried so")
        return [it for each in tries for it in each.effects if is_refused(attempt, [it])]

    def _may_commute(self, attempt: Fact, now: Situation) -> bool:
        """Say whether it would work with its words reversed, and never failed in this."""
        verb, (actor, *words) = attempt[0], attempt[1] or (SELF,)
        rules = [it.cautious for each in self._commands(attempt) for it in each.operators]
        with self._replay.remembering_for(attempt):
            works = any(_holds(it, (verb, (actor, *reversed(words))), now) for it in rules)
        return works and not any(self._like_tries(attempt, now))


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


def _way(attempt: Fact, effects: Sequence[Effect], now: Situation) -> object:
    return now.place, attempt, frozenset(fact for kind, fact in effects if kind == "E")


def _holds(rule: Rule, attempt: Fact, now: Situation) -> bool:
    return bool(query(rule, (SELF, *rule.on[2:]), ())(now.facts, (SELF, *attempt[1])))


def _in_order(effects: list[Effect]) -> list[Effect]:
    return sorted(dict.fromkeys(effects), key=lambda it: "E-+".index(it[0]))
