"""What goes on whatever is attempted, and which events only say that an attempt has failed."""

from collections import defaultdict
from dataclasses import dataclass, field
from math import log2

from mudserver.percepts.pattern import SELF
from review.worldmodel.scene import Transition
from review.worldmodel.steps import Effect, names_verb

Sign = tuple[str, str, int]  # an effect's kind, name and arity

ENOUGH = 50  # attempts, before anything can be seen to go on regardless
COINCIDENCE = 0.01  # the chance that what happens by itself does so just as an attempt is made


def sign_of(effect: Effect) -> Sign:
    return effect[0], effect[1][0], len(effect[1][1])


@dataclass(slots=True)
class _Record:
    by_verb: defaultdict[str, int] = field(default_factory=lambda: defaultdict(int))
    tied: int = 0  # times that it named only the attempt's arguments
    alone: int = 0  # times that nothing changed with it
    naming: int = 0  # times that it named the verb

    @property
    def times(self) -> int:
        return sum(self.by_verb.values())

    @property
    def names_failed_verbs(self) -> bool:
        # Beside noise, an event that names several verbs may seem to come with changes.
        is_idle = len(self.by_verb) > 1 or 2 * self.alone > self.times
        return is_idle and self.naming > 0.9 * self.times


class Background:
    def __init__(self) -> None:
        self._tries = defaultdict[str, int](int)
        self._records = defaultdict[Sign, _Record](_Record)
        self._spontaneous: set[Sign] = set()
        self._moves, self._at_moves = 0, set[Sign]()

    def note(self, change: Transition) -> None:
        if change.moved:  # which hides some of what goes on, as scenery
            self._moves += 1
            self._at_moves.update(map(sign_of, change.step.effects))
            return
        if not (attempt := change.step.attempt):
            self._spontaneous.update(map(sign_of, change.effects * (not change.step.is_opening)))
            return
        verb, given = attempt[0], set(attempt[1])
        self._tries[verb] += 1
        is_alone = not change.effects or change.effects[-1][0] == "E"
        for kind, (name, args) in change.effects:
            record = self._records[kind, name, len(args)]
            record.by_verb[verb] += 1
            if kind == "E":
                record.alone += is_alone
                record.naming += names_verb((name, args), attempt)
            if given.issuperset(args):
                record.tied += len(args) > (SELF in args)

    def noise(self) -> dict[Sign, float]:
        """Return the signs that come no more with one verb than another, with their chances."""
        total = sum(self._tries.values())
        if total < ENOUGH or len(self._tries) < 2:
            return {}
        noise, rare = dict[Sign, float](), dict[Sign, float]()
        for sign, record in self._records.items():
            times = record.times
            occasions = total + self._moves * (sign not in self._at_moves)
            expected = {verb: times * self._tries[verb] / occasions for verb in record.by_verb}
            dependence = sum(n * log2(n / expected[verb]) for verb, n in record.by_verb.items())
            if (
                5 * max(record.tied, record.naming) < 4 * times
                and dependence < len(self._tries) + 6
            ):
                (noise if len(record.by_verb) > 1 else rare)[sign] = min(times / total, 0.99)
            elif times < 3:
                rare[sign] = times / total
        # Where most is noise, what is too rare to judge is likely to be so too.
        is_mostly_noise = 2 * len(noise) > len(self._records) - len(rare)
        return noise | rare if is_mostly_noise else noise

    def usual_events(self) -> set[tuple[str, str]]:
        """Return the events that mostly come with no change, and so do not tell how things end."""
        records = self._records.items()
        return {sign[:2] for sign, it in records if 4 * it.alone > it.times}

    def coincidence(self, sign: Sign) -> float:
        return COINCIDENCE * (sign in self._spontaneous)

    def has_refusal(self, change: Transition) -> bool:
        """Say whether it has an event of failure, whatever others changed at the same time."""
        attempt = change.step.attempt
        for effect in change.effects:
            if attempt and effect[0] == "E" and names_verb(effect[1], attempt):
                record = self._records.get(sign_of(effect))
                if record and record.names_failed_verbs:
                    return True
        return False

    def refusals(self) -> set[Sign]:
        """Return the events that name their verb or follow several, and come with no change."""
        noise, refusals = self.noise(), set()
        for sign, it in self._records.items():
            follows_several = len(it.by_verb) > 1 and it.alone == it.times and sign not in noise
            if it.names_failed_verbs or follows_several:
                refusals.add(sign)
        return refusals
