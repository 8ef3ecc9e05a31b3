"""What is worth trying. A trial's value is a guess at the chance that it shows something new.

For an attempt that has never worked, that is the chance that its verb takes such an argument at
all, times the share of its possible needs that the trial would test. For one that works, it is how
often it has paid to vary the same thing: the argument, the place, or a fact about the player.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

from review.foresight.planner.features import Feature, levels
from review.foresight.planner.records import UNTRIED, Refusal, TrackRecord
from review.foresight.planner.situation import (
    ANY,
    BARE,
    OWN,
    THING,
    Fact,
    Place,
    Situation,
    Sort,
    Subject,
)

Variation = tuple[str, Sort, str]  # a verb, the sort of its argument, and what a trial varied

MOST_COUNTED = 3  # of a fact: more than this is nothing new
# The chance that a verb with no known use takes no argument, a thing, a word of a sort that other
# verbs take, or any other word.
NOTHING, A_THING, A_USED_WORD, ANY_WORD = 0.15, 0.08, 0.02, 0.006
SECOND_USE = 0.1  # multiplies those for a verb that has a use
NOT_UNDERSTOOD = 0.03  # and for an argument that the attempt did not repeat
PLACE_MATTERS = 0.8
PRIOR_PAYOFF = 0.02  # that varying something pays, before it has been tried
SECOND_LOOK = 1 / 8  # what a second try under a fact is worth, since the first can be unlucky
NEW_ARGUMENT, NEW_PLACE = " argument", " place"  # what a trial varies, if not some fact


class Curiosity:
    def __init__(self) -> None:
        self.subjects: dict[Sort, list[tuple[Subject, Place | None]]] = {BARE.sort: [(BARE, None)]}
        self.worked: dict[Hashable, tuple[str, Subject, Place]] = {}  # each, and where first
        self.worked_in: dict[tuple[str, Sort], dict[Place, None]] = {}
        self.scenes: dict[Place, int] = {}  # the local features of each place when last seen
        self._fixtures: dict[Place, int] = {}  # those that have always been there
        # Features of the player: those that hold, that ever have, and that survive a move.
        self._own = self._ever_own = self._portable = 0
        self._portable_names: set[str] = set()
        self._bits: dict[Feature, int] = {}
        self._masks: dict[tuple[Fact, int], int] = {}
        self._by_name: dict[str, int] = {}  # the bits of the features about the player
        self._homes: dict[Hashable, set[Place | None]] = {}  # of each subject; None if it is held
        self._records: dict[tuple[Hashable, ...], TrackRecord] = {}
        self._first_worked_in: dict[str, Place] = {}  # of each verb that has a use
        self._sorts_taken: set[Sort] = set()
        self._refusals: defaultdict[str, Counter[Refusal]] = defaultdict(Counter)
        self._trials: Counter[Variation] = Counter()
        self._findings: dict[Variation, float] = {}
        # What the latest attempt varied, its record, and the features that were new to it.
        self._latest: tuple[list[Variation], TrackRecord, int] | None = None

    def notice(self, situation: Situation, arriving: bool) -> None:
        place, own, local = situation.place, 0, 0
        for item in situation.facts.items():
            if (mask := self._masks.get(item)) is None:
                mask = self.mask(*item)
            if item[0][0] == OWN:
                own |= mask
            else:
                local |= mask
        self._own, self.scenes[place] = own, local
        self._ever_own |= own
        if arriving and own & ~self._portable:
            self._portable_names.update(self._names(own))
        self._portable = sum(self._by_name[name] for name in self._portable_names)
        self._fixtures[place] = self._fixtures.get(place, local) & local
        for subject in situation.subjects.values():
            home = None if subject.sort[0] == OWN else place
            homes = self._homes.setdefault(subject.key, set())
            # A thing that can be carried is the same wherever it is put down.
            if home not in homes and not (homes and self._is_carried(subject)):
                homes.add(home)
                self.subjects.setdefault(subject.sort, []).append((subject, home))

    def tried(self, verb: str, subject: Subject, place: Place, refusal: Refusal | None) -> None:
        """Note an attempt in the situation last noticed, with the refusal if it changed nothing."""
        now, sort = self.circumstance(place), subject.sort
        varied = self._varied(verb, subject, place, now)
        anywhere = self._records.setdefault((verb, subject.key), TrackRecord())
        if not anywhere.successes:
            varied = varied if not anywhere.tries and (verb, sort) in self.worked_in else []
        elif NEW_PLACE in varied and self._findings.get((verb, sort, NEW_PLACE), 0) > 2:
            varied = [NEW_PLACE]  # which is far the likeliest cause of any finding
        variations = [(verb, sort, each) for each in varied]
        self._trials.update(variations)
        self._latest = variations, anywhere, now & ~(anywhere.seen if anywhere.successes else 0)
        anywhere.add(now, refusal)
        self._records.setdefault((verb, subject.key, place), TrackRecord()).add(now, refusal)
        if refusal is None:
            self._first_worked_in.setdefault(verb, place)
            self._sorts_taken.add(sort)
            self.worked_in.setdefault((verb, sort), {})[place] = None
            self.worked.setdefault((verb, subject.key), (verb, subject, place))
        else:
            self._refusals[verb][refusal] += 1

    def found_something(self, worth_repeating: bool) -> None:
        """Credit whatever the latest attempt varied, once."""
        if self._latest:
            (variations, record, new), self._latest = self._latest, None
            for variation in variations:
                self._findings[variation] = self._findings.get(variation, 0) + 1 / len(variations)
            if worth_repeating and variations:
                record.retest_under(new)

    def forget_failures(self, verb: str) -> None:
        """Give a new start to a verb's attempts that have never worked."""
        records = self._records.items()
        self._records = {k: r for k, r in records if k[0] != verb or k[:2] in self.worked}

    def value(self, verb: str, subject: Subject, place: Place, circumstance: int) -> float:
        anywhere = self.record(verb, subject)
        here = self._records.get((verb, subject.key, place), UNTRIED)
        alike_worked_in = self.worked_in.get((verb, subject.sort), ())
        if here.successes or (anywhere.successes and not here.tries):
            return self._value_of_varying(verb, subject, place, circumstance, here)
        right_place = place in alike_worked_in and subject.sort[:1] == (OWN,)
        if alike_worked_in and not here.tries and (right_place or not anywhere.tries):
            return self.payoff(verb, subject.sort, NEW_ARGUMENT) / (1 + anywhere.tries / 8)
        if subject is BARE and self._first_worked_in.get(verb) == place and not anywhere.successes:
            return PRIOR_PAYOFF / (1 + here.tries) ** 2  # perhaps its argument was never needed
        features = (self._ever_own | circumstance).bit_count() + 1
        homes = self._homes.get(subject.key, {None})
        places = len(homes) if place in homes else len(self.scenes) * (1 if None in homes else 4)
        share = PLACE_MATTERS / places * here.untested(circumstance, features)
        if anywhere.successes:  # so this is probably just the wrong place for what is held
            return share * (A_THING if None in homes else 1)
        share += (1 - PLACE_MATTERS) * anywhere.untested(circumstance, features)
        if refusal := here.refusal or anywhere.refusal:
            share *= self._encouragement(verb, refusal)
        return share * self._plausibility(verb, subject.sort)

    def promise(self, verb: str, sort: Sort) -> float:
        """Return about the most that a trial of this verb on this sort could be worth."""
        varied = (NEW_PLACE, *self._by_name) if (verb, sort) in self.worked_in else ()
        payoffs = [self.payoff(verb, sort, each) for each in varied]
        return max([self._plausibility(verb, sort), *payoffs])

    def payoff(self, verb: str, sort: Sort, varied: str) -> float:
        key = verb, sort, varied
        findings, trials = self._findings.get(key, 0), self._trials.get(key, 0)
        if varied == NEW_ARGUMENT:
            return (findings + 1) / (trials + 2) / 2
        return float((findings + PRIOR_PAYOFF) / (trials + 2) ** (1 if findings >= 1 else 1.3))

    def record(self, verb: str, subject: Subject, *place: Place) -> TrackRecord:
        return self._records.get((verb, subject.key, *place), UNTRIED)

    def has_use_for(self, verbs: Sequence[str]) -> bool:
        return all(verb in self._first_worked_in for verb in verbs)

    def could_travel_with(self, feature: Feature) -> bool:
        """Say whether the player has had a feature, and has moved with others of its name."""
        return bool(mask := self.mask(*feature)) and not mask & ~(self._portable & self._ever_own)

    def circumstance(self, place: Place, after_travel: bool = False) -> int:
        """Return the features that a trial there would be under, less the place's fixtures."""
        own = self._own & self._portable if after_travel else self._own
        return own | self.scenes[place] & ~self._fixtures[place]

    def mask(self, fact: Fact, count: int) -> int:
        """Return the bits of the features that hold when there are so many of a fact."""
        key = fact, min(count, MOST_COUNTED)
        if (mask := self._masks.get(key)) is None:
            features = () if ANY in fact else levels(*key)
            mask = sum(self._bits.setdefault(each, 1 << len(self._bits)) for each in features)
            self._masks[key] = mask
            if fact[0] == OWN:
                self._by_name[name_of(fact)] = self._by_name.get(name_of(fact), 0) | mask
        return mask

    def _is_carried(self, subject: Subject) -> bool:
        return (*subject.label, (OWN, THING), ()) in self._homes

    def _varied(self, verb: str, subject: Subject, place: Place, circumstance: int) -> list[str]:
        if not (anywhere := self._records.get((verb, subject.key))):
            return [NEW_ARGUMENT]
        names = self._names(circumstance & ~anywhere.seen)
        return names if (verb, subject.key, place) in self._records else [NEW_PLACE, *names]

    def _names(self, features: int) -> list[str]:
        return [name for name, bits in self._by_name.items() if features & bits] if features else []

    def _value_of_varying(
        self, verb: str, subject: Subject, place: Place, circumstance: int, here: TrackRecord
    ) -> float:
        anywhere, sort = self.record(verb, subject), subject.sort
        if here.streak > 2 or circumstance in here.failed_under:
            return self.payoff(verb, sort, NEW_PLACE) / 100 / (1 + here.streak) ** 3
        # A few more successes tell the true needs from what merely held the first time.
        value = PRIOR_PAYOFF / anywhere.tries if anywhere.successes < 3 else 1e-6 / (1 + here.tries)
        for varied in self._varied(verb, subject, place, circumstance):
            value = max(value, self.payoff(verb, sort, varied))
        for varied in self._names(circumstance & anywhere.seen & ~anywhere.seen_twice):
            value = max(value, SECOND_LOOK * self.payoff(verb, sort, varied))
        return value

    def _encouragement(self, verb: str, refusal: Refusal) -> float:
        """A rare refusal suggests that the attempt was nearly right."""
        if not refusal.understood:
            return NOT_UNDERSTOOD
        refusals = self._refusals[verb]
        rarity = refusals.total() / refusals[refusal]
        return min(rarity, 3.0 if verb in self._first_worked_in else 20.0)

    def _plausibility(self, verb: str, sort: Sort) -> float:
        if sort == BARE.sort:
            chance = NOTHING
        elif THING in sort:
            chance = A_THING
        else:
            chance = A_USED_WORD if sort in self._sorts_taken else ANY_WORD
        if verb not in self._first_worked_in:
            return chance
        return chance / 2 if (verb, sort) in self.worked_in else chance * SECOND_USE


def name_of(fact: Fact) -> str:
    """Return the name by which facts are pooled. Those that give a thing's kind share one."""
    return THING if fact[1] in fact[2:] else fact[1]
